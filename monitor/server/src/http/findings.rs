//! The routes under `/v1/findings`.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use hypermon_output::json;
use serde::Deserialize;

use super::{Refusal, Shared};
use crate::feed::Announced;

const FINDINGS_PER_PAGE: usize = 1_000;
const JSON: [(header::HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/json")];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Selection {
    after: u64,
    limit: Option<usize>,
    follow: bool,
    property: Option<String>,
    problem: Option<String>,
}

impl Selection {
    fn has(&self, finding: &Announced) -> bool {
        self.property.as_deref().is_none_or(|property| *finding.property == *property)
            && self.problem.as_deref().is_none_or(|problem| finding.is_of_problem(problem))
    }
}

pub(super) async fn list(
    State(context): Shared,
    selection: Result<Query<Selection>, QueryRejection>,
) -> Result<Response, Refusal> {
    let Query(selection) = selection.map_err(|error| Refusal::bad_request(error.body_text()))?;
    // An empty list would pass for good news.
    if let Some(name) = selection.property.as_ref().filter(|name| !context.handle.reading().spec.order.contains(name)) {
        return Err(Refusal::new(StatusCode::NOT_FOUND, format!("the spec has no property `{name}`")));
    }
    if !selection.follow {
        let most = selection.limit.unwrap_or(FINDINGS_PER_PAGE);
        let page = context.handle.feed.select(selection.after, most, |finding| selection.has(finding));
        return Ok((JSON, Announced::array(&page)).into_response());
    }
    let start = (selection.after, selection.limit.unwrap_or(usize::MAX));
    let selection = Arc::new(selection);
    let stream = futures_util::stream::unfold(start, move |(after, left)| {
        let (context, selection) = (context.clone(), selection.clone());
        async move {
            let most = Some(left.min(FINDINGS_PER_PAGE)).filter(|&most| most > 0)?;
            let mut findings =
                context.stopping.run_until_cancelled(context.handle.feed.next_after(after, most)).await?;
            let last = findings.last()?.cursor;
            findings.retain(|finding| selection.has(finding));
            Some((Ok::<_, Infallible>(Announced::lines(&findings)), (last, left - findings.len())))
        }
    });
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(stream)).into_response())
}

pub(super) async fn one(State(context): Shared, Path(id): Path<String>) -> Result<Response, Refusal> {
    let gone = || Refusal::new(StatusCode::NOT_FOUND, "no finding that is kept has this id");
    let finding = context.handle.feed.find(&id).ok_or_else(gone)?;
    Ok((JSON, json::escape(&finding.json).into_owned()).into_response())
}
