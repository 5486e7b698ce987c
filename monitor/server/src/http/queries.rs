//! The routes that read.

use std::convert::Infallible;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use hypermon_output::Tally;
use hypermon_output::json::Entry;
use hypermon_specs::printable;
use serde::Deserialize;

use super::{Json, Refusal, Shared, access};
use crate::feed::Announced;

const FINDINGS_PER_PAGE: usize = 1_000;

pub(super) async fn dashboard(State(context): Shared) -> Html<String> {
    let reading = context.handle.reading();
    Html(hypermon_report::html::live_page(&reading.title, &reading.spec, &reading.generation))
}

/// Anyone may ask, but a cause can name files and servers, so it is only for those with the token.
pub(super) async fn health(State(context): Shared, headers: HeaderMap) -> (StatusCode, String) {
    let Some(trouble) = context.handle.health.trouble() else { return (StatusCode::OK, "ok\n".into()) };
    let is_known = context.settings.token.as_ref().is_none_or(|token| access::bears(&headers, token));
    let cause = if is_known { &trouble } else { "send the token to see why" };
    (StatusCode::SERVICE_UNAVAILABLE, format!("unwell: {}\n", printable(cause)))
}

pub(super) async fn verdicts(State(context): Shared) -> Result<Response, Refusal> {
    let verdicts = context.answer(context.handle.report()).await?.verdicts;
    let tallies: Vec<_> = verdicts.into_iter().map(|verdict| Tally { verdict, accepted: 0 }).collect();
    Ok(Json(tallies.iter().map(Entry::Verdict).collect::<Vec<_>>()).into_response())
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Selection {
    after: u64,
    limit: Option<usize>,
    follow: bool,
}

pub(super) async fn findings(
    State(context): Shared,
    selection: Result<Query<Selection>, QueryRejection>,
) -> Result<Response, Refusal> {
    let Query(Selection { after, limit, follow }) =
        selection.map_err(|error| Refusal::bad_request(error.body_text()))?;
    if !follow {
        let page = context.handle.feed.after(after, limit.unwrap_or(FINDINGS_PER_PAGE));
        return Ok(([(header::CONTENT_TYPE, "application/json")], Announced::array(&page)).into_response());
    }
    let stream = futures_util::stream::unfold((after, limit.unwrap_or(usize::MAX)), move |(after, left)| {
        let context = context.clone();
        async move {
            let most = Some(left.min(FINDINGS_PER_PAGE)).filter(|&most| most > 0)?;
            let findings = context.stopping.run_until_cancelled(context.handle.feed.next_after(after, most)).await?;
            let lines = Announced::lines(&findings);
            Some((Ok::<_, Infallible>(lines), (findings.last()?.cursor, left - findings.len())))
        }
    });
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(stream)).into_response())
}
