//! The sentences that every kind of output shares. They hold users' text as it is, so each output escapes them.

pub use hypermon_outcome::words::*;
use hypermon_outcome::{Finding, Grade, Kind, Verdict};

use super::{model, privacy, statistics};

/// The verdict in plain words, to follow the property's name.
pub fn summary(verdict: &Verdict) -> String {
    if let Some(model) = &verdict.model {
        return model::summary(verdict, model);
    }
    if let Some(shown) = &verdict.statistics {
        return statistics::summary(shown);
    }
    let traces = counted(verdict.traces, "trace");
    let involved = number(verdict.involved);
    let outcome = match (verdict.grade(), verdict.kind) {
        (Grade::Violated, Kind::Counting) => format!("violated by {involved} of {traces}"),
        (Grade::Violated | Grade::Accepted, _) => format!("violated, involving {involved} of {traces}"),
        (Grade::Found, _) => format!("found, involving {involved} of {traces}"),
        (Grade::GaveUp, _) => format!("undecided after {traces}"),
        (Grade::NoExample, _) => format!("no example in {traces}"),
        (Grade::NotJudged, _) => format!("not judged yet, after {traces}"),
        (Grade::Passed | Grade::Doubtful, Kind::Counting) => format!("holds for every one of {traces}"),
        (Grade::Passed | Grade::Doubtful, _) => format!("no violation in {traces}"),
    };
    format!("{outcome} ({})", counted(verdict.events, "event"))
}

/// A word or two, for a badge.
pub fn label(grade: Grade, verdict: &Verdict) -> &'static str {
    match grade {
        Grade::Violated => "Violated",
        Grade::Accepted => "Accepted",
        Grade::GaveUp => "Undecided",
        Grade::Found => "Found",
        Grade::NoExample => "No example",
        Grade::NotJudged if verdict.traces == 0 => "No events yet",
        Grade::NotJudged => "Not judged",
        Grade::Doubtful if verdict.vacuous => "Vacuous",
        Grade::Doubtful => "Doubtful",
        Grade::Passed if verdict.kind == Kind::Forall => "No violation",
        Grade::Passed if verdict.kind == Kind::Statistical => "No leak found",
        Grade::Passed => "Holds",
    }
}

/// Each with its kind, by which a spec can allow it.
pub fn concerns(verdict: &Verdict) -> Vec<String> {
    verdict.concerns.iter().map(|concern| format!("{} [{}]", concern.message, concern.kind.name())).collect()
}

/// How far a pass was put to the test, in one line.
pub fn coverage(verdict: &Verdict) -> Option<String> {
    verdict.coverage.as_ref()?.sentence(verdict.traces)
}

/// What narrows the verdict, besides its concerns.
pub fn caveats(verdict: &Verdict) -> Vec<String> {
    let gave_up = verdict.gave_up.as_ref().map(|reason| format!("the check gave up: {reason}"));
    if let Some(model) = &verdict.model {
        return gave_up.into_iter().chain(model::caveats(verdict, model)).collect();
    }
    if let Some(shown) = &verdict.statistics {
        return statistics::caveats(verdict, shown);
    }
    let evicted = (verdict.evicted > 0)
        .then(|| format!("{} evicted, and not compared with later ones", counted(verdict.evicted, "trace")));
    let mut caveats: Vec<String> = [gave_up, evicted, tuples_left_out(verdict)].into_iter().flatten().collect();
    caveats.extend(verdict.meetings.iter().flat_map(privacy::caveats));
    caveats
}

/// There is a finding only for a tuple with a new trace, so more involved traces than a tuple holds may form others.
fn tuples_left_out(verdict: &Verdict) -> Option<String> {
    let variables = verdict.variables.filter(|&variables| variables > 1 && verdict.involved > variables)?;
    Some(
        match variables {
            _ if verdict.meetings.is_some() => {
                "the findings name every fix that met another, but not every pair of fixes"
            }
            2 => "the findings name every involved trace, but may leave out pairs among them",
            _ => "the findings name every involved trace, but may leave out tuples among them",
        }
        .into(),
    )
}

/// What a finding shows, to follow the property's name.
pub fn headline(finding: &Finding) -> String {
    if let Some(shown) = &finding.model {
        return model::headline(finding, shown);
    }
    if let Some(leak) = &finding.leak {
        return leak.headline.clone();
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
