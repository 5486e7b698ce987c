//! Shaping by a plain program, where a record only has to find its trace. Any thread can do that for a trace that has
//! begun.

use std::sync::Arc;

use hypermon_specs::Value;
use hypermon_stored::Doubts;

use super::run::Record;
use super::{Frames, Shaper};
use crate::cell::Print;
use crate::thresholds::BATCH;
use crate::{Step, Stream, TraceId};

/// Lets a trace begin, and holds its step back.
struct Beginning<'a, S> {
    stream: &'a mut S,
    trace: Option<TraceId>,
}

impl<S: Stream> Stream for Beginning<'_, S> {
    fn begin(&mut self, trace: TraceId, key: &[Value]) {
        self.stream.begin(trace, key);
    }

    fn step(&mut self, step: &Step<'_>) {
        self.trace = Some(step.trace);
    }

    fn end(&mut self, trace: TraceId) {
        self.stream.end(trace);
    }
}

impl Shaper {
    pub fn is_plain(&self) -> bool {
        self.program.is_plain() && self.program.key.is_some()
    }

    /// The trace of each frame, or [`TraceId::NEVER`] if it takes [`Shaper::place`] to tell.
    pub fn traces_of(&self, frames: &Frames) -> Vec<TraceId> {
        let key = self.program.key_columns().unwrap_or_default();
        let width = frames.columns.len();
        let mut traces = Vec::with_capacity(frames.records.len());
        for (values, prints) in frames.values.chunks(BATCH * width).zip(frames.prints.chunks(BATCH * width)) {
            let guesses = self.runs.guess(&self.program, prints, BATCH);
            for (frame, guess) in values.chunks_exact(width).zip(prints.chunks_exact(width)).zip(guesses) {
                traces.push(self.runs.open_trace(key, frame, guess).unwrap_or(TraceId::NEVER));
            }
        }
        traces
    }

    /// The trace of one frame, which `stream` is told of if it begins. The step is the caller's to add.
    pub fn place(
        &mut self,
        (source, line): (&Arc<str>, u64),
        (values, prints): (&mut [Value], &mut [Print]),
        stream: &mut impl Stream,
        doubts: &mut Doubts,
    ) -> Option<TraceId> {
        let mut record = Record { values, prints, source, line, row: 0, time: self.now(), guess: u32::MAX };
        let mut beginning = Beginning { stream, trace: None };
        self.runs.take(&self.program, &mut record, &mut beginning, doubts);
        beginning.trace
    }
}
