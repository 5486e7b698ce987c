//! The examiners of properties that compare traces: tuples for `forall` and `exists`, and counts of partners.

mod counting;
mod coverage;
mod docket;
mod ends;
mod explanation;
mod fixes;
mod meetings;
mod newer;
mod overdue;
mod remedies;
mod score;
mod tuples;
mod windows;
mod witness;

use hypermon_specs::{Property, Quantifier, Scope};

use crate::examiner::{Appointment, Examiner};
use crate::ltl::Automaton;
use crate::options::Options;
use crate::plan::{Plan, Purpose};
use crate::store::Layout;
use counting::CountingExaminer;
pub(crate) use coverage::premise_plan;
pub(crate) use fixes::cut_now;
pub(crate) use score::Score;
use tuples::TupleExaminer;

/// The [kind](crate::Appoint) of these properties. Stored traces name their examiners by place, in written order.
pub fn trace_properties(appointment: &mut Appointment<'_>) -> Vec<Box<dyn Examiner>> {
    let mut examiners: Vec<Box<dyn Examiner>> = Vec::new();
    let Some(scope) = appointment.scope() else { return examiners };
    let identities = crate::shaping::identity::Identities::new(scope);
    for (place, property) in scope.properties.iter().enumerate() {
        let docket = docket::Docket::new(appointment, place, identities.property(scope, property));
        examiners.push(match property.quantifier {
            Quantifier::Forall | Quantifier::Exists => Box::new(TupleExaminer::new(docket, appointment.layout)),
            Quantifier::Counting { bound, by } => {
                Box::new(CountingExaminer::new(docket, bound, by, appointment.layout))
            }
        });
    }
    examiners
}

/// The search for the tuples that decide a property, or for a counting property's partners.
pub(crate) fn plan_of(
    scope: &Scope,
    property: &Property,
    options: &Options,
    layout: &mut Layout,
) -> (Plan, Vec<Automaton>) {
    let is_counting = matches!(property.quantifier, Quantifier::Counting { .. });
    let purpose = Purpose {
        variables: property.variables.len(),
        body_holds: property.quantifier != Quantifier::Forall,
        traces_can_end: is_counting || options.lets_traces_end(scope),
        undivided: is_counting,
    };
    Plan::new(&property.body, purpose, layout)
}
