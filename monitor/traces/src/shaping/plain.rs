//! Shaping by a plain program, where a record only has to find its trace. Any thread can do that for a trace that has
//! begun.

use std::sync::Arc;

use hypermon_stored::Doubts;

use super::roster::KeyInFrame;
use super::{Frames, Shaper};
use crate::thresholds::BATCH;
use crate::{Step, Stream, TraceId};

impl Shaper {
    pub fn is_plain(&self) -> bool {
        self.program.plain_key().is_some()
    }

    /// For so many traces in all.
    pub fn make_room(&mut self, traces: usize) {
        self.runs.make_room(traces);
    }

    /// The trace of each frame, or [`TraceId::NEVER`] if it takes [`Shaper::place`] to tell.
    pub fn traces_of(&self, frames: &Frames) -> Vec<TraceId> {
        match *self.program.plain_key().unwrap_or_default() {
            // With the number of columns known, a look-up has no loop.
            [column] => self.traces_by(&[column], frames),
            ref columns => self.traces_by(columns, frames),
        }
    }

    #[inline(always)]
    fn traces_by(&self, columns: &[usize], frames: &Frames) -> Vec<TraceId> {
        let width = frames.columns.len();
        let mut traces = vec![TraceId::NEVER; frames.records.len()];
        let batches = frames.values.chunks(BATCH * width).zip(frames.prints.chunks(BATCH * width));
        for ((values, prints), traces) in batches.zip(traces.chunks_mut(BATCH)) {
            let guesses = self.runs.guess(&self.program, prints, traces.len());
            let frames = values.chunks_exact(width).zip(prints.chunks_exact(width));
            for (((values, prints), &guess), trace) in frames.zip(&guesses).zip(traces) {
                *trace =
                    self.runs.guessed_trace(KeyInFrame { columns, values, prints }, guess).unwrap_or(TraceId::NEVER);
            }
        }
        traces
    }

    /// The trace of one frame, which `stream` is told of if it begins. The step is the caller's to add.
    pub fn place(
        &mut self,
        (source, lines): (&Arc<str>, &[u64]),
        (frames, frame): (&Frames, usize),
        stream: &mut impl Stream,
        doubts: &mut Doubts,
    ) -> Option<TraceId> {
        let first = frame * frames.columns.len();
        let columns = self.program.plain_key()?;
        let key = KeyInFrame { columns, values: &frames.values[first..], prints: &frames.prints[first..] };
        let doubt = |kind, reason: &str| doubts.note(kind, source, lines[frames.records[frame] as usize], reason);
        self.runs.plain_trace(key, stream, doubt)
    }

    /// Takes frames for as long as each is simply the next step of its trace, and returns how many that were.
    #[inline(never)]
    pub(super) fn take_next_steps(
        &self,
        columns: &[usize],
        batch: (&Arc<str>, &[u64]),
        frames: &mut Frames,
        stream: &mut impl Stream,
    ) -> usize {
        match *columns {
            // With the number of columns known, a look-up has no loop.
            [column] => self.take_next_steps_by(&[column], batch, frames, stream),
            _ => self.take_next_steps_by(columns, batch, frames, stream),
        }
    }

    #[inline(always)]
    fn take_next_steps_by(
        &self,
        columns: &[usize],
        (source, lines): (&Arc<str>, &[u64]),
        frames: &mut Frames,
        stream: &mut impl Stream,
    ) -> usize {
        let (first, width, kept, time) = (frames.taken, frames.columns.len(), self.program.kept, self.now());
        let values = frames.values[first * width..].chunks_exact(width);
        let prints = frames.prints[first * width..].chunks_exact(width);
        let origins = frames.records[first..].iter().zip(&frames.guesses[first..]);
        for ((values, prints), (&number, &guess)) in values.zip(prints).zip(origins) {
            let Some(trace) = self.runs.guessed_trace(KeyInFrame { columns, values, prints }, guess) else { break };
            let (line, values, prints) = (lines[number as usize], &values[..kept], &prints[..kept]);
            // The frame before the first may not have become a step.
            let echoes = frames.echoes.get(frames.taken * width..).filter(|_| frames.taken > first).unwrap_or_default();
            stream.step(&Step { trace, source, line, interval: None, time, values, prints, echoes });
            frames.taken += 1;
        }
        frames.taken - first
    }
}
