//! Questions that the traces, as they are shaped, could never answer with a no.

use hypermon_outcome::{Concern, Verdict};
use hypermon_specs::{
    Bound, Comparison, ConcernKind, Expr, Formula, Function, Line, Property, Quantifier, Scope, Summary, TraceTerm,
};

pub(crate) fn concerns(scope: &Scope, verdict: &Verdict) -> Vec<Concern> {
    let property = scope.properties.iter().find(|property| *property.name == *verdict.property);
    let Some(property) = property.filter(|_| verdict.coverage.is_some()) else { return Vec::new() };
    let name = &property.name;
    let is_stepped = scope.clock.step_every.is_some();
    let mut concerns = Vec::new();
    if is_met_by_oneself(property) {
        let seen = format!("each trace is its own partner, so nothing could violate `{name}`");
        concerns.push(Concern::new(ConcernKind::Undecidable, seen, "ask for 2 partners or more"));
    }
    if !is_stepped && verdict.events == verdict.traces && property.body.has(&is_next) {
        let seen = format!("`{name}` asks about a next step, and no trace has a second event");
        concerns.push(Concern::new(ConcernKind::NoStep, seen, "`trace by` what the events of a run share"));
    }
    if !is_stepped && verdict.events == verdict.traces && reads_earlier_events(scope, property) {
        let seen = format!("`{name}` counts or looks back within a trace, and no trace has a second event");
        let advice = "`trace by` what the events of a run share, or give the aggregate a key with `by`";
        concerns.push(Concern::new(ConcernKind::NoStep, seen, advice));
    }
    let measures_at_each_step = |part: &Formula| part.is_temporal() && part.has(&measures_between_traces);
    if !is_stepped && verdict.events > verdict.traces && property.body.has(&measures_at_each_step) {
        let seen =
            format!("`{name}` compares the n-th position of one trace with the n-th of another, whatever their times");
        concerns.push(Concern::new(ConcernKind::UnalignedSteps, seen, "use `no_meeting`, or add a `step every` line"));
    }
    concerns
}

fn is_next(formula: &Formula) -> bool {
    matches!(formula, Formula::Next(_) | Formula::WeakNext(_))
}

/// Not if a later line may have dropped those, as `where count(failed) == 5` does.
fn reads_earlier_events(scope: &Scope, property: &Property) -> bool {
    let slots = scope.sources_of(property.slots());
    let may_drop = |line: &Line| matches!(line, Line::Where(_) | Line::DropRepeats(_));
    let summarises_the_trace = |line: &Line| match line {
        Line::Summarise(_, Summary::Aggregate(aggregate)) if aggregate.by.is_some() => false,
        Line::Summarise(slot, _) => slots.contains(slot),
        _ => false,
    };
    property.body.has(&|part| matches!(part, Formula::Past(..)))
        || scope.lines.iter().rev().take_while(|line| !may_drop(line)).any(summarises_the_trace)
}

fn measures_between_traces(formula: &Formula) -> bool {
    fn measures(expr: &Expr<TraceTerm>) -> bool {
        let spans_traces = || expr.leaves().windows(2).any(|pair| pair[0].var() != pair[1].var());
        (matches!(expr, Expr::Call(Function::Distance, _)) && spans_traces()) || expr.operands().any(measures)
    }
    matches!(formula, Formula::Atom(expr) if measures(expr))
}

/// Whether it asks for one partner with equal values, as `k_anonymity(1, x)` does.
fn is_met_by_oneself(property: &Property) -> bool {
    fn is_likeness(formula: &Formula) -> bool {
        match formula {
            Formula::Atom(Expr::Compare(Comparison::Equal, sides)) => {
                let [left, right] =
                    sides.each_ref().map(|side| side.map(|term| (term.slot(), std::mem::discriminant(term))));
                left == right
            }
            Formula::And(_) | Formula::Always(_) => formula.operands().iter().all(is_likeness),
            _ => false,
        }
    }
    matches!(property.quantifier, Quantifier::Counting { bound: Bound::AtLeast(0 | 1), .. })
        && is_likeness(&property.body)
}
