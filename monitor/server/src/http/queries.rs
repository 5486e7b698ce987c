//! The routes that say where things stand.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use hypermon_output::Tally;
use hypermon_output::json::Entry;
use hypermon_specs::printable;

use super::{Json, Refusal, Shared, access};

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
    let report = context.report().await?;
    let tallies = Tally::all(report.verdicts, &report.problems);
    Ok(Json(tallies.iter().map(Entry::Verdict).collect::<Vec<_>>()).into_response())
}
