//! Statistical properties: makes a sample of each trace that ends, and gives it to a test of independence.

mod claim;
mod concerns;
mod examiner;
mod sampler;
mod trial;
mod verdict;

use hypermon_traces::{Appointment, Examiner};

use examiner::SampleExaminer;

/// The [kind](hypermon_traces::Appoint) of these properties.
pub fn statistical_properties(appointment: &mut Appointment<'_>) -> Vec<Box<dyn Examiner>> {
    let mut examiners: Vec<Box<dyn Examiner>> = Vec::new();
    let Some(scope) = appointment.scope() else { return examiners };
    for property in &scope.independences {
        examiners.push(Box::new(SampleExaminer::new(appointment, scope, property)));
    }
    examiners
}
