//! Traces as plain values, which is how they leave one store and enter another.

use std::sync::Arc;

use hypermon_specs::Nanos;
use hypermon_stored as stored;

use super::layout::STEP;
use super::{Cell, Store, TraceIndex};
use crate::Step;
use crate::thresholds::BATCH;

fn step_of<'a>(trace: &'a stored::Trace, step: &'a stored::Step, stepped: bool) -> Step<'a> {
    Step {
        trace: trace.id,
        source: &trace.sources[step.source as usize],
        line: step.line,
        interval: stepped.then_some(step.step),
        time: trace.touched,
        values: &step.values,
        prints: &[],
        echoes: &[],
    }
}

impl Store {
    pub fn export(&self, index: TraceIndex, involved_in: Vec<u32>) -> stored::Trace {
        let trace = self.trace(index);
        let values = |row: &[Cell]| self.step_columns.iter().map(|&column| self.values.value(row[column])).collect();
        let mut sources: Vec<Arc<str>> = Vec::new();
        let mut steps = Vec::with_capacity(self.rows(index).len());
        for (row, number) in self.rows(index).zip(0..) {
            let (source, line) = self.position(row);
            if sources.last() != Some(source) {
                sources.push(source.clone());
            }
            let step = self.shown_step(self.row_step(row).unwrap_or(number));
            steps.push(stored::Step { step, source: sources.len() as u32 - 1, line, values: values(row) });
        }
        stored::Trace {
            id: trace.id,
            key: self.key(index),
            sources,
            steps,
            length: self.length(index),
            ended: trace.ended,
            touched: trace.touched,
            involved_in,
        }
    }

    /// Adds a whole trace. Nothing may read the store until [`Store::finish_import`].
    pub fn import(&mut self, saved: &stored::Trace) -> TraceIndex {
        let index = self.begin(saved.id, &saved.key);
        for steps in saved.steps.chunks(BATCH) {
            for step in steps {
                self.queue_row(&step_of(saved, step, self.stepped), step.step);
            }
            self.enter(|_, _, _| {});
            self.forget_recent_rows();
        }
        self.traces[index].ended = saved.ended;
        if !saved.ended && !self.layout.deadlines.is_empty() {
            self.silence.wake_by(saved.id, Nanos::MIN);
        }
        index
    }

    /// Turns the imported intervals into steps, given each trace's length.
    pub fn finish_import(&mut self, lengths: &[u64]) {
        if self.stepped {
            let events = self.indexes().flat_map(|index| self.rows(index)).map(|row| row[STEP].0);
            let mut intervals: Vec<u64> =
                events.chain(lengths.iter().filter_map(|length| length.checked_sub(1))).collect();
            intervals.sort_unstable();
            intervals.dedup();
            for interval in intervals {
                self.step_of(interval);
            }
            for row in self.traces.iter_mut().flat_map(|trace| trace.rows.chunks_exact_mut(self.width)) {
                row[STEP].0 = self.timeline.step(row[STEP].0).into();
            }
        }
        for (trace, length) in self.traces.iter_mut().zip(lengths) {
            trace.steps = length.checked_sub(1).map_or(0, |last| self.timeline.step(last) + 1);
        }
        self.align_ids();
    }

    /// The ids that come next follow the newest, whatever was left out before it.
    pub(super) fn align_ids(&mut self) {
        if let Some(newest) = self.traces.iter().map(|trace| trace.id).max() {
            self.id_offset = newest.0.wrapping_sub(self.traces.len() as u64 - 1);
        }
        let is_stray = |index: &TraceIndex| self.trace(*index).id.0.wrapping_sub(self.id_offset) != u64::from(index.0);
        self.strays = self.indexes().filter(is_stray).map(|index| (self.trace(index).id, index)).collect();
    }
}
