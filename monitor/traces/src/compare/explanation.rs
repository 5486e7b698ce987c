//! What can be said of a property before any event: its plan, its cost, and what it could ever find.

use std::sync::Arc;

use hypermon_outcome::{Concern, Explanation};
use hypermon_specs::{ConcernKind, Property, Quantifier, Scope, Spec, Value};
use hypermon_stored::TraceId;

use super::docket::Docket;
use super::trace_properties;
use crate::examiner::Occasion;
use crate::join::route::{Route, passes};
use crate::options::Judging;
use crate::panel::Panel;
use crate::plan::explain::Explainer;
use crate::plan::join::{Edge, JoinPlan, Target};
use crate::plan::{Method, Plan};
use crate::spread::Spread;
use crate::store::{Cell, Layout, Store, TraceIndex};
use crate::stream::{Step, Stream};

pub(super) fn explain(docket: &Docket, plan: &Plan, layout: &Layout) -> Explanation {
    let scope = docket.scope();
    let property = docket.property();
    let explainer = Explainer { plan, scope, property, layout };
    let mut warnings: Vec<String> = undecidable(docket, plan).into_iter().map(|concern| concern.message).collect();
    if scope.clock.step_every.is_some() && property.quantifier == Quantifier::Forall {
        let empty_store = || Store::new(Arc::new(layout.clone()));
        if fails_on_empty_steps(docket) || empty_step_meets_any_event(plan, &with_an_empty_trace(empty_store())) {
            warnings.push(format!(
                "an empty step of `step every`, in which every field is null, would violate `{}`; \
                 guard the comparison with `!= null`, or state what must not happen, as in `G !(distance(...) < 50)`",
                property.name
            ));
        }
    }
    let is_measured = |slot: &usize| scope.slots[*slot].measured;
    if docket.options.judging == Judging::Promptly && property.slots().iter().any(is_measured) {
        warnings.push(format!(
            "`{}` measures redacted positions: no output shows them, but the saved state of a daemon or a cluster holds them",
            property.name
        ));
    }
    Explanation {
        property: property.name.clone(),
        formula: format!("{}: {}", quantifier(scope, property), property.body.spell(&|term| explainer.term(term))),
        verdicts: verdicts(property, plan, docket.options.lets_traces_end(scope)).0,
        cost: plan.cost().to_string(),
        shard: Spread::of(scope, property, plan, layout).describe(scope),
        plan: [scope.describe_lines_behind(property), explainer.lines()].concat(),
        warnings,
    }
}

/// The concern of a property that no input could decide.
pub(super) fn undecidable(docket: &Docket, plan: &Plan) -> Option<Concern> {
    let (words, is_undecidable) = verdicts(docket.property(), plan, docket.options.lets_traces_end(docket.scope()));
    let (seen, advice) = words.split_once("; ").unwrap_or((&words, "see whether the formula says what was meant"));
    is_undecidable.then(|| Concern::new(ConcernKind::Undecidable, format!("`{}` {seen}", docket.name), advice))
}

fn quantifier(scope: &Scope, property: &Property) -> String {
    let variables = &property.variables;
    match property.quantifier {
        Quantifier::Forall => format!("forall {}", variables.join(", ")),
        Quantifier::Exists => format!("exists {}", variables.join(", ")),
        Quantifier::Counting { bound, by } => {
            let bound = match bound {
                hypermon_specs::Bound::AtLeast(count) => count.to_string(),
                hypermon_specs::Bound::AtMost(count) => format!("at most {count}"),
            };
            let by = by.map(|slot| format!(" by {}", scope.slots[slot].name)).unwrap_or_default();
            format!("forall {} exists {bound} {}{by}", variables[0], variables[1])
        }
    }
}

/// The verdicts in words, and whether `unknown` is the only one.
fn verdicts(property: &Property, plan: &Plan, traces_can_end: bool) -> (String, bool) {
    let (decided, never) = match property.quantifier {
        Quantifier::Forall => ("violated", "true"),
        Quantifier::Exists => ("satisfied", "false"),
        Quantifier::Counting { .. } => {
            return ("is true or false at the end of the input, or of each window".into(), false);
        }
    };
    match plan.reachable {
        (true, _) => (format!("can be {decided} at any step; it is never {never}, since more traces may come"), false),
        (false, true) if traces_can_end => {
            (format!("can be {decided} only when a trace ends; it is never {never}, since more traces may come"), false)
        }
        (false, true) => {
            let fix = "add `end when` or `end after`, or pass --end-traces";
            (
                format!("can never be decided: only a trace's end could show it {decided}, and no trace ends; {fix}"),
                true,
            )
        }
        (false, false) => (format!("can never be decided: no traces could show it {decided}"), true),
    }
}

/// Whether traces that hold nothing but empty steps would violate the property.
fn fails_on_empty_steps(docket: &Docket) -> bool {
    let property = docket.property();
    let scope = Scope { properties: vec![property.clone()], ..docket.scope().clone() };
    let spec = Arc::new(Spec { scopes: vec![scope], models: Vec::new(), ..(*docket.spec).clone() });
    let mut panel = Panel::new(&spec, Some(0), &docket.options, &[trace_properties]);
    let values = vec![Value::Null; panel.traces.store.step_columns.len()];
    let source = Arc::default();
    for trace in (0..property.variables.len().min(4) as u64).map(TraceId) {
        panel.begin(trace, &[]);
        panel.step(&empty_step(trace, &source, &values));
    }
    panel.pad(u32::MAX.into());
    panel.judge(Occasion::Lull);
    !panel.outbox.findings.is_empty()
}

fn with_an_empty_trace(mut store: Store) -> Store {
    let values = vec![Value::Null; store.step_columns.len()];
    store.begin(TraceId::FIRST, &[]);
    store.queue_step(&empty_step(TraceId::FIRST, &Arc::default(), &values));
    store.enter(|_, _, _| {});
    store
}

fn empty_step<'a>(trace: TraceId, source: &'a Arc<str>, values: &'a [Value]) -> Step<'a> {
    Step { trace, source, line: 0, interval: Some(0), time: 0.0, values, prints: &[], echoes: &[] }
}

/// Whether a comparison that no key guards accepts an empty step beside an ordinary event, as `!=` does.
fn empty_step_meets_any_event(plan: &Plan, empty: &Store) -> bool {
    let accepts = |join: &JoinPlan, edge: &Edge, side: usize| {
        let Target::Accept { rest } = edge.target else { return false };
        let (rest, route) =
            (&join.rests[rest], Route { plan: join, atoms: &plan.atoms, store: empty, trace: TraceIndex(0) });
        let row = empty.row(route.trace, 0);
        let cell = |place: &crate::plan::check::Place| match &rest.sources[place.side][place.index] {
            source if place.side == side && source.mark.is_none() => empty.read(route.trace, row, source.terms[0]),
            _ => Cell::count(place.side as u64 + 1),
        };
        let mut filters = edge.filters.iter().filter(|filter| filter.side == side);
        let reads_a_field = rest.sources[side]
            .iter()
            .any(|source| source.mark.is_none() && matches!(source.terms[0], crate::store::Term::Column(_)));
        edge.variants[0].key.is_empty()
            && reads_a_field
            && filters.all(|filter| passes(filter, route, row))
            && rest.checks.iter().all(|check| check.test.holds(&empty.values, cell) == check.holds)
    };
    plan.components().any(|component| match &component.method {
        Method::Join(join) => join.edges().any(|edge| (0..join.sides).any(|side| accepts(join, edge, side))),
        _ => false,
    })
}
