//! For a counting property with no temporal operator, which reads only the first and the last step of a trace.

use hypermon_outcome::{Finding, Identifier};
use hypermon_specs::{Expr, Property, Scope, TraceTerm, Value};

use crate::store::{Store, TraceIndex};

pub(super) struct Ends {
    reads_last: bool,
    /// Each with its spelling.
    identifiers: Vec<(String, Expr<TraceTerm>)>,
}

impl Ends {
    pub fn of(scope: &Scope, property: &Property) -> Option<Self> {
        let is_of_the_end = |term: &TraceTerm| matches!(term, TraceTerm::Last(..) | TraceTerm::Length(_));
        let identifiers = property.anonymity().unwrap_or_default().identifiers;
        (!property.body.has_temporal()).then(|| Self {
            reads_last: property.body.terms().iter().any(is_of_the_end),
            identifiers: identifiers.into_iter().map(|value| (scope.spell_argument(&value), value)).collect(),
        })
    }

    /// Marks the step that was read in the finding about `trace`, and adds the identifiers.
    pub fn point_out(&self, finding: &mut Finding, store: &Store, trace: TraceIndex) {
        for shown in &mut finding.witness {
            // The last step stays even if it was not read, since baselines know a counting finding by it.
            shown.steps.drain(1..shown.steps.len().max(2) - 1);
            if !self.reads_last {
                shown.step = shown.steps[0].step;
            }
        }
        finding.step = finding.witness.iter().map(|shown| shown.step).max().unwrap_or(0);
        for (name, value) in &self.identifiers {
            let value = value.evaluate(&|&term| read_end(store, trace, term));
            finding.identifiers.push(Identifier { name: name.clone(), value });
        }
    }
}

/// The value of a term outside any temporal operator.
pub(super) fn read_end(store: &Store, trace: TraceIndex, term: TraceTerm) -> Value {
    let at = |step: u32, slot| store.values.value(store.row(trace, step)[store.layout.column(slot)]);
    match term {
        TraceTerm::Field(_, slot) => at(0, slot),
        TraceTerm::Last(_, slot) => at(store.trace(trace).steps - 1, slot),
        TraceTerm::Length(_) => store.length(trace).into(),
        TraceTerm::Identity(_) => store.trace(trace).id.0.into(),
    }
}
