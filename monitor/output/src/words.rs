//! The sentences that every kind of output shares. They hold users' text as it is, so each output escapes them.

pub use hypermon_outcome::words::*;
use hypermon_outcome::{Finding, Kind, Truth, Verdict};

use super::model;

/// What a verdict comes to for the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Violated,
    GaveUp,
    /// An `exists` property has an example.
    Found,
    /// An `exists` property has none, or a property has yet to be judged.
    Open,
    Passed,
}

impl Standing {
    pub fn of(verdict: &Verdict) -> Self {
        match (verdict.verdict, verdict.kind) {
            (Truth::False, _) => Self::Violated,
            (Truth::True, Kind::Exists) => Self::Found,
            _ if verdict.gave_up.is_some() => Self::GaveUp,
            (Truth::True, _) | (Truth::Unknown, Kind::Forall) => Self::Passed,
            (Truth::Unknown, _) => Self::Open,
        }
    }
}

/// The verdict in plain words, to follow the property's name.
pub fn summary(verdict: &Verdict) -> String {
    if let Some(standing) = &verdict.model {
        return model::summary(verdict, standing);
    }
    let traces = counted(verdict.traces, "trace");
    let involved = number(verdict.involved);
    let outcome = match (Standing::of(verdict), verdict.kind) {
        (Standing::Violated, Kind::Counting) => format!("violated by {involved} of {traces}"),
        (Standing::Violated, _) => format!("violated, involving {involved} of {traces}"),
        (Standing::Found, _) => format!("found, involving {involved} of {traces}"),
        (Standing::GaveUp, _) => format!("undecided after {traces}"),
        (Standing::Open, Kind::Exists) => format!("no example in {traces}"),
        (Standing::Open, _) => format!("not judged yet, after {traces}"),
        (Standing::Passed, Kind::Counting) => format!("holds for every one of {traces}"),
        (Standing::Passed, _) => format!("no violation in {traces}"),
    };
    format!("{outcome} ({})", counted(verdict.events, "event"))
}

/// What narrows the verdict.
pub fn caveats(verdict: &Verdict) -> Vec<String> {
    let gave_up = verdict.gave_up.as_ref().map(|reason| format!("the check gave up: {reason}"));
    if let Some(standing) = &verdict.model {
        return gave_up.into_iter().chain(model::caveats(verdict, standing)).collect();
    }
    let vacuous = verdict.vacuous.then(|| "no two traces were ever comparable, so this pass says nothing".to_owned());
    let evicted = (verdict.evicted > 0)
        .then(|| format!("{} evicted, and not compared with later ones", counted(verdict.evicted, "trace")));
    [gave_up, vacuous, evicted].into_iter().flatten().collect()
}

/// What a finding shows, to follow the property's name.
pub fn headline(finding: &Finding) -> String {
    if let Some(shown) = &finding.model {
        return model::headline(finding, shown);
    }
    if let Some(partners) = finding.partners {
        let (found, bound) = (counted(partners.found, "partner"), number(partners.bound));
        return if partners.at_most {
            format!("a trace has at least {found}, and may have at most {bound}")
        } else {
            format!("a trace has {found}, and needs {bound}")
        };
    }
    let subject = match (finding.witness.len(), is_single_step(finding)) {
        (0, _) => return "violated".into(),
        (count, true) => counted(count as u64, "event"),
        (count, false) => format!("{} at step {}", counted(count as u64, "trace"), finding.step),
    };
    format!("{} by {subject}", if finding.kind == Kind::Exists { "shown" } else { "violated" })
}

/// Whether each trace has just one event, as under `trace by $row`.
pub fn is_single_step(finding: &Finding) -> bool {
    finding.witness.iter().all(|trace| trace.length == 1)
}

/// The fields whose values at `step` are not the same in all the traces that show that step.
pub fn differing(finding: &Finding, step: u64) -> Vec<usize> {
    let events: Vec<_> =
        finding.witness.iter().filter_map(|trace| trace.steps.iter().find(|event| event.step == step)).collect();
    let differs =
        |field: &usize| events.windows(2).any(|pair| pair[0].values.get(*field) != pair[1].values.get(*field));
    (0..finding.fields.len()).filter(differs).collect()
}
