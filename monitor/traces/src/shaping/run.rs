//! The records of one key since its last end, and the lines that need to know a record's trace.

use std::sync::Arc;

use hypermon_specs::{ConcernKind, Memory, Value, nanos};
use hypermon_stored as stored;
use hypermon_stored::Doubts;

use super::identity::Remap;
use super::ops::{OrderedOp, RecordOp, TraceOp};
use super::program::Program;
use super::roster::KeyInFrame;
use super::summary::{Aggregates, Tally};
use crate::cell::Print;
use crate::{Step, Stream, TraceId};

const MAX_REPEAT: i64 = 10_000_000;

/// A frame on its way through the ordered stage.
pub(super) struct Record<'a> {
    pub values: &'a mut [Value],
    /// One for each value.
    pub prints: &'a mut [Print],
    pub source: &'a Arc<str>,
    pub line: u64,
    pub row: u64,
    pub time: f64,
    /// Where its run most likely is.
    pub guess: u32,
}

impl Record<'_> {
    #[inline(always)]
    pub fn key<'a>(&'a self, columns: &'a [usize]) -> KeyInFrame<'a> {
        KeyInFrame { columns, values: self.values, prints: self.prints }
    }

    #[inline(always)]
    pub fn step(&self, program: &Program, trace: TraceId) -> Step<'_> {
        let (values, prints) = (&self.values[..program.kept], &self.prints[..program.kept]);
        Step {
            trace,
            source: self.source,
            line: self.line,
            interval: None,
            time: self.time,
            values,
            prints,
            echoes: &[],
        }
    }

    pub fn set(&mut self, column: usize, value: Value) {
        (self.prints[column], self.values[column]) = (Print::of(&value), value);
    }

    /// Whether the record goes on.
    pub fn apply(&mut self, op: &RecordOp, doubts: &mut Doubts) -> bool {
        let outcome = op.apply(self.values);
        op.targets().iter().for_each(|&column| self.prints[column] = Print::of(&self.values[column]));
        op.doubt_miss(self.values, (self.source, self.line), doubts);
        outcome.inspect_err(|(kind, reason)| self.doubt(*kind, reason, doubts)) == Ok(true)
    }

    /// Whether the record goes on to the next line.
    pub fn passes(
        &mut self,
        op: &OrderedOp,
        progress: &mut Progress,
        aggregates: &mut Aggregates,
        doubts: &mut Doubts,
    ) -> bool {
        match *op {
            OrderedOp::Record(ref op) => return self.apply(op, doubts),
            OrderedOp::Repeat(ref expr) => match expr.evaluate(&|&column| self.values[column].clone()) {
                Value::Int(1) => {}
                Value::Int(count @ 0..=MAX_REPEAT) => {
                    progress.copies = count as u32;
                    return false;
                }
                _ => {
                    self.doubt(ConcernKind::BadRepeat, "`repeat` needs a whole number from 0 to 10,000,000", doubts);
                    return false;
                }
            },
            OrderedOp::Aggregate { slot, key, .. } if self.values[key].is_null() => self.set(slot, Value::Null),
            OrderedOp::Aggregate { slot, of, key, tally } => {
                let (value, is_too_late) =
                    aggregates.keyed[tally].add(&self.values[key], nanos(self.time), &self.values[of]);
                self.set_aggregate(slot, value, is_too_late, doubts);
            }
        }
        true
    }

    fn set_aggregate(&mut self, column: usize, value: Value, is_too_late: bool, doubts: &mut Doubts) {
        self.set(column, value);
        if is_too_late {
            let reason =
                "it came more than a window late, so its aggregate may be wrong; `order by time` can wait for it";
            self.doubt(ConcernKind::OutOfOrder, reason, doubts);
        }
    }

    pub fn doubt(&self, kind: ConcernKind, reason: &str, doubts: &mut Doubts) {
        doubts.note(kind, self.source, self.line, reason);
    }
}

#[derive(Clone, Debug)]
pub(super) struct Run {
    state: RunState,
    /// The time of its newest record.
    pub touched: f64,
    pub cells: Box<[Value]>,
    pub tallies: Box<[Tally]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum RunState {
    /// No step yet; it has passed this many `start when` lines.
    Waiting(u32),
    Trace(TraceId),
    Dropped,
}

/// How far a record has come through the lines that need its trace.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub line: usize,
    /// Whether an earlier line has made this the trace's last event.
    pub ending: bool,
    /// If not 0, the remaining lines are to run this many times.
    pub copies: u32,
}

impl Run {
    pub fn new(program: &Program, touched: f64) -> Self {
        let cells = vec![Value::Null; program.cells.len()].into();
        let tallies = program.trace_tallies.iter().map(|&(_, method)| Tally::new(method)).collect();
        Self { state: RunState::Waiting(0), touched, cells, tallies }
    }

    /// What a plain program's run would be. Its records have no time, so no later one can be out of order with them.
    pub fn plain(trace: TraceId) -> Self {
        Self { state: RunState::Trace(trace), touched: f64::MIN, cells: Box::default(), tallies: Box::default() }
    }

    /// What its tallies hold besides themselves.
    pub fn tally_bytes(&self) -> usize {
        self.tallies.iter().map(Tally::bytes).sum()
    }

    pub fn save(&self, key: &[Value]) -> stored::Run {
        let state = match self.state {
            RunState::Waiting(lines) => stored::RunState::Waiting(lines),
            RunState::Trace(trace) => stored::RunState::Trace(trace),
            RunState::Dropped => stored::RunState::Dropped,
        };
        stored::Run { key: key.to_vec(), state, touched: self.touched, cells: self.cells.to_vec() }
    }

    pub fn restore(saved: &stored::Run, cells: &Remap, tallies: Box<[Tally]>) -> Self {
        let state = match saved.state {
            stored::RunState::Waiting(lines) => RunState::Waiting(lines),
            stored::RunState::Trace(trace) => RunState::Trace(trace),
            stored::RunState::Dropped => RunState::Dropped,
        };
        Self { state, touched: saved.touched, cells: cells.apply(&saved.cells).into(), tallies }
    }

    #[inline(always)]
    pub fn trace(&self) -> Option<TraceId> {
        if let RunState::Trace(trace) = self.state { Some(trace) } else { None }
    }

    pub fn end(self, stream: &mut impl Stream) {
        self.trace().into_iter().for_each(|trace| stream.end(trace));
    }

    /// Makes the record a step, unless the run is dropped. The first begins its trace, and only that fetches the `key`.
    #[inline(always)]
    pub fn step<'a>(
        &mut self,
        program: &Program,
        record: &Record<'_>,
        key: impl FnOnce() -> &'a [Value],
        next_trace: &mut TraceId,
        stream: &mut impl Stream,
    ) {
        if let RunState::Waiting(_) = self.state {
            stream.begin(*next_trace, key());
            self.state = RunState::Trace(*next_trace);
            *next_trace = next_trace.next();
        }
        if let RunState::Trace(trace) = self.state {
            stream.step(&record.step(program, trace));
        }
    }

    /// Whether the record goes on after the lines that need its trace.
    #[inline(never)]
    pub fn passes_lines(
        &mut self,
        program: &Program,
        record: &mut Record<'_>,
        progress: &mut Progress,
        aggregates: &mut Aggregates,
        doubts: &mut Doubts,
    ) -> bool {
        for op in &program.stateful[progress.line..] {
            progress.line += 1;
            let read = |&column: &usize| record.values[column].clone();
            match op {
                // The records of a trace that `start when` has dropped reach no line below that.
                TraceOp::Ordered(OrderedOp::Aggregate { .. })
                    if self.state == RunState::Dropped
                        && program.stateful[..progress.line].iter().any(|op| matches!(op, TraceOp::Start(..))) => {}
                TraceOp::Ordered(op) => {
                    if !record.passes(op, progress, aggregates, doubts) {
                        return false;
                    }
                }
                &TraceOp::Past { slot, past, operands: [first, last], cell } => {
                    let mut memory = self.cells[cell].holds();
                    let holds = past.step(&mut memory, record.values[first].holds(), record.values[last].holds());
                    self.cells[cell] = memory.into();
                    record.set(slot, holds.into());
                }
                &TraceOp::Recently { slot, period, of, cell } => {
                    let now = nanos(record.time);
                    let mut newest = if let Value::Int(time) = self.cells[cell] { Some(time) } else { None };
                    if record.values[of].holds() {
                        newest = newest.max(Some(now));
                        self.cells[cell] = newest.into();
                    }
                    record.set(slot, (newest >= Some(now.saturating_sub(period.0))).into());
                }
                &TraceOp::Aggregate { slot, of, tally } => {
                    let (_, method) = program.trace_tallies[tally];
                    let tally = &mut self.tallies[tally];
                    let now = nanos(record.time);
                    let is_too_late = tally.is_too_late(method, now);
                    aggregates.trace_bytes -= tally.bytes();
                    let value = tally.add(method, now, &record.values[of]);
                    aggregates.trace_bytes += tally.bytes();
                    record.set_aggregate(slot, value, is_too_late, doubts);
                }
                TraceOp::Start(earlier, expr) if self.state == RunState::Waiting(*earlier) => {
                    self.state = if expr.holds(&read) { RunState::Waiting(earlier + 1) } else { RunState::Dropped };
                }
                TraceOp::Start(..) => {}
                TraceOp::End(expr) => progress.ending |= expr.holds(&read),
                TraceOp::Remember { slot, memory, expr, cell } => {
                    let (value, cell) = (expr.evaluate(&read), &mut self.cells[*cell]);
                    let before = cell.clone();
                    if !value.is_null() && (*memory != Memory::First || before.is_null()) {
                        *cell = value;
                    }
                    record.set(*slot, if *memory == Memory::Previous { before } else { cell.clone() });
                }
                TraceOp::DropRepeats { exprs, first_cell } => {
                    let values = [Value::Bool(true)].into_iter().chain(exprs.iter().map(|expr| expr.evaluate(&read)));
                    let differs = |(cell, value): (&mut Value, Value)| std::mem::replace(cell, value) != *cell;
                    if self.cells[*first_cell..].iter_mut().zip(values).map(differs).filter(|&differs| differs).count()
                        == 0
                    {
                        return false;
                    }
                }
            }
        }
        true
    }
}
