//! Shows a trace's share in a finding, from the store alone.

use std::sync::Arc;

use hypermon_outcome::{WitnessStep, WitnessTrace};
use hypermon_specs::{Property, Quantifier, Scope, Value};

use crate::options::Options;
use crate::shaping::redact;
use crate::store::{Cell, Layout, Store, TraceIndex};

/// Which columns a property's findings show.
pub(super) struct Showing {
    pub fields: Arc<[String]>,
    columns: Vec<usize>,
    report_by: Vec<usize>,
    shown: Vec<(Arc<str>, usize)>,
    pub time: Option<usize>,
    /// How many steps before the deciding one.
    lead: u32,
    /// The places among the fields of the coordinates that are kept only to be measured, and the key that hides them.
    measured: Vec<usize>,
    secret: [u8; 32],
    shows_arrivals: bool,
}

impl Showing {
    pub fn new(scope: &Scope, property: &Property, layout: &Layout, options: &Options) -> Self {
        let lead = if matches!(property.quantifier, Quantifier::Counting { .. }) { 11 } else { 3 };
        let mut slots = property.slots();
        for slot in scope.aggregates_to_show(property) {
            if !slots.contains(&slot) {
                slots.push(slot);
            }
        }
        Self {
            fields: slots.iter().map(|&slot| scope.slots[slot].name.clone()).collect(),
            columns: slots.iter().map(|&slot| layout.column(slot)).collect(),
            report_by: scope.report_by.iter().map(|&slot| layout.column(slot)).collect(),
            shown: scope
                .triage
                .carried()
                .map(|slot| (scope.slots[slot].name.as_str().into(), layout.column(slot)))
                .collect(),
            time: scope.clock.time.map(|slot| layout.column(slot)),
            lead,
            measured: (0..slots.len()).filter(|&place| scope.slots[slots[place]].measured).collect(),
            secret: options.secret,
            shows_arrivals: options.shows_arrivals && scope.clock.time.is_none(),
        }
    }

    /// `step` may lie past the end of a trace that only some parts read.
    pub fn trace(&self, store: &Store, index: TraceIndex, variable: &Arc<str>, step: u32, new: bool) -> WitnessTrace {
        let trace = store.trace(index);
        let step = step.min(trace.steps - 1);
        let values = |row: &[Cell], columns: &[usize]| -> Vec<Value> {
            columns.iter().map(|&column| store.values.value(row[column])).collect()
        };
        let show = |step: u32| {
            let (row, position) = (store.row(index, step), store.event(index, step).map(|row| store.position(row)));
            let mut compared = values(row, &self.columns);
            for &place in &self.measured {
                compared[place] = redact(&self.secret, &compared[place]);
            }
            WitnessStep {
                step: store.shown_step(step),
                file: position.map(|(file, _)| file.clone()),
                line: position.map(|(_, line)| line),
                time: self.time.and_then(|column| store.values.value(row[column]).as_f64()),
                values: compared,
                shown: self
                    .shown
                    .iter()
                    .map(|(name, column)| (name.clone(), store.values.value(row[*column])))
                    .collect(),
            }
        };
        let some_event = store.event(index, step).unwrap_or(&trace.rows);
        WitnessTrace {
            variable: variable.clone(),
            trace: trace.id.0,
            new,
            key: store.key(index),
            length: store.length(index),
            ended: store.has_ended(index),
            step: store.shown_step(step),
            // A clock that nobody has told the time stands at zero.
            arrived: Some(trace.touched).filter(|&clock| self.shows_arrivals && clock > 0.0),
            group: values(some_event, &self.report_by),
            steps: [0].into_iter().chain(step.saturating_sub(self.lead).max(1)..=step).map(show).collect(),
        }
    }
}
