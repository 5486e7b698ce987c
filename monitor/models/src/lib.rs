//! Model properties: learns or tracks each model from the shaped stream, and hands snapshots of it to a checker.

mod checker;
mod conformance;
mod digest;
mod explain;
mod file;
mod formula;
mod handoff;
mod history;
mod learner;
mod snapshot;
mod tracker;
mod watched;

use std::sync::Arc;

use hypermon_traces::{Appointment, Examiner};

use watched::ModelExaminer;

/// The [kind](hypermon_traces::Appoint) of these properties. A model's properties share one examiner.
pub fn model_properties(appointment: &mut Appointment<'_>) -> Vec<Box<dyn Examiner>> {
    let mut examiners: Vec<Box<dyn Examiner>> = Vec::new();
    for model in appointment.spec.models.iter().filter(|model| model.scope == appointment.place) {
        examiners.push(Box::new(ModelExaminer::new(Arc::new(model.clone()), appointment.scope(), appointment.options)));
    }
    examiners
}
