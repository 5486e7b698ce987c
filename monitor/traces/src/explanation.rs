//! What can be said of a property before any event: its plan, its cost, and what it could ever find.

use hypermon_specs::{Property, Quantifier, Scope, Value};

use crate::compare::{Comparer, traces_can_end};
use crate::join::route::{Route, passes};
use crate::plan::explain::{Cost, Explainer};
use crate::plan::join::{Edge, JoinPlan, Target};
use crate::plan::{Method, Plan};
use crate::shard::Spread;
use crate::store::{Cell, Store, TraceIndex};
use crate::{Monitor, Options, Step, Stream, TraceId};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    pub property: String,
    pub formula: String,
    pub cost: Cost,
    pub plan: Vec<String>,
    /// How a cluster spreads it, or why it cannot.
    pub shard: String,
    /// Which verdicts it can reach, in words.
    pub verdicts: String,
    /// Ways in which it probably does not mean what its author does.
    pub warnings: Vec<String>,
}

impl Monitor {
    /// One per trace property, scope by scope.
    pub fn explain(&self) -> Vec<Explanation> {
        let mut explanations = Vec::new();
        for (scope, (_, comparer)) in self.spec.scopes.iter().zip(&self.scopes) {
            let decided_by_empty_steps = scope.clock.step_every.map(|_| judge_empty_traces(scope, &self.options));
            for (place, (property, watched)) in scope.properties.iter().zip(&comparer.properties).enumerate() {
                let plan = watched.plan();
                let explainer = Explainer { plan, scope, property, layout: &comparer.store.layout };
                let (verdicts, undecidable) = verdicts(property, plan, traces_can_end(scope, &self.options));
                let mut warnings: Vec<String> =
                    undecidable.then(|| format!("`{}` {verdicts}", property.name)).into_iter().collect();
                if let (Some(empty), Quantifier::Forall) = (&decided_by_empty_steps, &property.quantifier)
                    && (empty.properties[place].standing.involved > 0 || empty_step_meets_any_event(plan, &empty.store))
                {
                    warnings.push(format!(
                        "an empty step of `step every`, in which every field is null, would violate `{}`; \
                         guard the comparison with `!= null`, or state what must not happen, as in `G !(distance(...) < 50)`",
                        property.name
                    ));
                }
                let formula =
                    format!("{}: {}", quantifier(scope, property), property.body.spell(&|term| explainer.term(term)));
                let shard = Spread::of(scope, property, plan, &comparer.store.layout).describe(scope);
                let (property, cost, plan) = (property.name.clone(), plan.cost(), explainer.lines());
                explanations.push(Explanation { property, formula, cost, plan, shard, verdicts, warnings });
            }
        }
        explanations
    }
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

/// What the scope's properties make of traces that hold nothing but empty steps.
fn judge_empty_traces(scope: &Scope, options: &Options) -> Comparer {
    let mut comparer = Comparer::new(scope, options);
    let (source, values) = ("".into(), vec![Value::Null; comparer.store.step_columns.len()]);
    for trace in 0..scope.properties.iter().map(|property| property.variables.len().min(4) as u64).max().unwrap_or(0) {
        let trace = TraceId(trace);
        comparer.begin(trace, &[]);
        comparer.step(&Step {
            trace,
            source: &source,
            line: 0,
            interval: Some(0),
            time: 0.0,
            values: &values,
            prints: &[],
        });
    }
    comparer.pad(u32::MAX.into());
    comparer.settle(true);
    comparer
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
