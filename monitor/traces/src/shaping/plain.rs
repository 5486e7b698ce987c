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
        match *self.program.key_columns().unwrap_or_default() {
            // With the number of columns known, a look-up has no loop.
            [column] => self.traces_by(&[column], frames),
            ref key => self.traces_by(key, frames),
        }
    }

    #[inline(always)]
    fn traces_by(&self, key: &[usize], frames: &Frames) -> Vec<TraceId> {
        let width = frames.columns.len();
        let mut traces = vec![TraceId::NEVER; frames.records.len()];
        let batches = frames.values.chunks(BATCH * width).zip(frames.prints.chunks(BATCH * width));
        for ((values, prints), traces) in batches.zip(traces.chunks_mut(BATCH)) {
            let guesses = self.runs.guess(&self.program, prints, traces.len());
            let frames = values.chunks_exact(width).zip(prints.chunks_exact(width));
            for ((frame, &guess), trace) in frames.zip(&guesses).zip(traces) {
                *trace = self.runs.open_trace(key, frame, guess).unwrap_or(TraceId::NEVER);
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
