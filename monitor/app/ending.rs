//! How a replay ends, for the command and the library alike.

use anyhow::Result;
use hypermon_adapters::{Source, sample_field_names};
use hypermon_audit::{Strictness, refusal, warnings};
use hypermon_core::Monitor;
use hypermon_outcome::{Problem, Status, Verdict};
use hypermon_problems::Ledger;
use hypermon_specs::{ConcernKind, Spec};

/// The sources whose fields are sampled for a suggestion.
const SAMPLED_SOURCES: usize = 5;

/// Fails where a clean verdict would be hollow.
pub(crate) fn verdicts(monitor: &Monitor, sources: &[Source], strict: bool) -> Result<Vec<Verdict>> {
    let (spec, verdicts) = (monitor.spec(), monitor.verdicts());
    let strictness = if strict { Strictness::Strict } else { Strictness::Usual };
    let sampled = sources.iter().take(SAMPLED_SOURCES);
    let field_names = || sampled.flat_map(|source| sample_field_names(source, &spec.input)).collect();
    refusal(spec, monitor.counters(), &verdicts, strictness, field_names)?;
    Ok(verdicts)
}

/// What was amiss with the input. The other concerns stand with their verdicts.
pub(crate) fn input_warnings(empty_sources: &[Source], verdicts: &[Verdict]) -> Vec<String> {
    let mut texts: Vec<String> =
        empty_sources.iter().map(|source| format!("{} holds no records", source.name())).collect();
    for warning in warnings(verdicts) {
        if warning.property.is_none() || warning.concern.kind == ConcernKind::Vacuous {
            texts.push(warning.to_string());
        }
    }
    texts
}

pub(crate) fn problems(ledger: &Ledger, spec: &Spec) -> Vec<Problem> {
    let mut problems = ledger.problems(spec);
    // A model's findings may all have been cleared.
    problems.retain(|problem| problem.findings > 0);
    for problem in &mut problems {
        // No one resolves anything in a replay, so nothing has come back.
        (problem.status, problem.episode) = (Status::Open, 1);
    }
    problems
}
