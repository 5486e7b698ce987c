//! `GET /v1/status`: the verdicts, and all else that their reader must know of the daemon.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use hypermon_outcome::Problem;
use hypermon_output::Tally;
use serde::Serialize;

use super::metrics::SKIP_KINDS;
use super::{Json, Refusal, Shared};

#[derive(Serialize)]
pub(super) struct Status {
    generation: String,
    verdicts: Vec<Tally>,
    problems: Vec<Problem>,
    id_suffixes: BTreeMap<Arc<str>, String>,
    records: u64,
    skipped: BTreeMap<&'static str, u64>,
    dropped_messages: u64,
    reload_failure: Option<String>,
    trouble: Option<String>,
}

pub(super) async fn status(State(context): Shared) -> Result<Json<Status>, Refusal> {
    let handle = &context.handle;
    let report = context.report().await?;
    let skipped = SKIP_KINDS.iter().map(|&kind| (kind.name(), report.counters.doubted(kind)));
    Ok(Json(Status {
        // Read after the report, so that verdicts under a new spec never come with the old generation.
        generation: handle.reading().generation.clone(),
        skipped: skipped.filter(|&(_, count)| count > 0).collect(),
        verdicts: Tally::all(report.verdicts, &report.problems),
        problems: report.problems,
        id_suffixes: report.id_suffixes,
        records: report.counters.records,
        dropped_messages: handle.meters.dropped_messages.get(),
        reload_failure: report.reload_failure,
        trouble: handle.health.trouble(),
    }))
}
