//! The concerns that follow from how far a property was put to the test.

use hypermon_outcome::words::{counted, number};
use hypermon_outcome::{Concern, Coverage, Kind, ValueCoverage, Verdict};
use hypermon_specs::{ConcernKind, Scope};
use hypermon_stored::{Counters, Presence};

pub(crate) fn concerns(scope: &Scope, verdict: &Verdict, counters: &Counters) -> Vec<Concern> {
    let Some(coverage) = &verdict.coverage else { return Vec::new() };
    let mut concerns = always_null(coverage, counters);
    concerns.extend(untested(scope, verdict, coverage));
    concerns.extend(null_identifiers(verdict, coverage, counters));
    concerns.extend(unread_events(scope, verdict, coverage));
    concerns.extend(overdue(verdict, coverage));
    concerns
}

fn overdue(verdict: &Verdict, coverage: &Coverage) -> Option<Concern> {
    let seen = format!(
        "{} would violate `{}` by a deadline that ran out in silence, but a replay takes a silent trace to be waiting",
        counted(coverage.overdue, "trace"),
        verdict.property
    );
    let advice = "end idle traces with a line such as `end after 1m`, or pass --end-traces";
    (coverage.overdue > 0).then(|| Concern::new(ConcernKind::Overdue, seen, advice))
}

fn untested(scope: &Scope, verdict: &Verdict, coverage: &Coverage) -> Option<Concern> {
    if verdict.vacuous {
        let seen = format!("no two traces were ever comparable for `{}`, so its pass is vacuous", verdict.property);
        let advice = match scope.clock.step_every {
            Some(_) => "see that the traces overlap in time, and that their times are in one zone",
            None => "ask less of a partner, or give it more runs with the same inputs",
        };
        return Some(Concern::new(ConcernKind::Vacuous, seen, advice));
    }
    let premise = coverage.premise.as_ref().filter(|_| !coverage.compares && coverage.tested == Some(0))?;
    let seen = format!("no trace met the premise {premise}, so nothing was asked of any");
    Some(Concern::new(ConcernKind::FalsePremise, seen, "check the premise, or give it an input in which it holds"))
}

/// A field that is never filled has a concern of its own, or is `optional`.
fn is_filled(field: &str, counters: &Counters) -> bool {
    counters.fields.get(field).is_none_or(|&presence| presence == Presence::Filled)
}

fn always_null(coverage: &Coverage, counters: &Counters) -> Vec<Concern> {
    let mut concerns = Vec::new();
    for value in coverage.values.iter().filter(|value| !value.filled) {
        let sources =
            if value.computed_from.is_empty() { std::slice::from_ref(&value.value) } else { &value.computed_from };
        if sources.iter().all(|field| is_filled(field, counters)) {
            let advice = match value.computed_from.is_empty() {
                true => "the records that have it are not among those that the lines let through".into(),
                false => format!("see that `{}` has the form that it expects", sources.join("`, `")),
            };
            let seen = format!("`{}` is null in every event", value.value);
            concerns.push(Concern::new(ConcernKind::AlwaysNull, seen, advice));
        }
    }
    concerns
}

/// A blank among other identifiers may be a choice, as on a ballot. All of them blank, or one mostly so, is a gap.
fn null_identifiers(verdict: &Verdict, coverage: &Coverage, counters: &Counters) -> Option<Concern> {
    let identifiers = || coverage.values.iter().filter(|value| value.null_in.is_some());
    if !identifiers().any(|value| value.filled) {
        return None;
    }
    let is_mostly_null = |nulls: &u64| 2 * nulls > verdict.traces;
    let is_known = |value: &&ValueCoverage| value.filled || is_filled(&value.value, counters);
    let mostly_null =
        identifiers().filter(is_known).find_map(|value| Some((value.null_in.filter(is_mostly_null)?, value)));
    let (count, what) = match (coverage.unidentified, mostly_null) {
        (0, None) => return None,
        (0, Some((nulls, value))) => (nulls, format!("`{}`", value.value)),
        (count, _) => (count, "identifier".into()),
    };
    let seen = format!(
        "{} of {} had no {what}, and the nulls count as equal",
        number(count),
        counted(verdict.traces, "trace")
    );
    let advice = "fill in the blanks, as under merged cells, leave them out with `where`, or name them with `??`";
    Some(Concern::new(ConcernKind::NullIdentifiers, seen, advice))
}

fn unread_events(scope: &Scope, verdict: &Verdict, coverage: &Coverage) -> Option<Concern> {
    if coverage.unread_events == 0 || (!coverage.compares && verdict.kind != Kind::Counting && has_later_reader(scope))
    {
        return None;
    }
    let seen = format!(
        "{} had other values than the first of its trace, which is all that `{}` reads",
        counted(coverage.unread_events, "later event"),
        verdict.property
    );
    let advice = "make each event a trace with `trace by $row`, add `G`, or say `first(FIELD)` if that is meant";
    Some(Concern::new(ConcernKind::UnreadEvents, seen, advice))
}

/// Beside one that follows whole traces, a rule on one first event is plainly about how traces begin.
fn has_later_reader(scope: &Scope) -> bool {
    !scope.observed.is_empty() || scope.properties.iter().any(|property| property.body.reads_later_steps())
}
