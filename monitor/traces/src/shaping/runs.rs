//! Sorts records into traces by key, and runs the lines that need to know a record's trace.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use hypermon_specs::{Memory, Value};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::program::{Program, TraceOp};
use super::reorder::{Agenda, Due};
use super::skips::Skips;
use crate::warm::{BATCH, touch};
use crate::{SkipKind, Step, Stream};

const MAX_REPEAT: i64 = 10_000_000;

type Key = SmallVec<[Value; 1]>;

/// Where a record came from, and when.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub source: &'a Arc<str>,
    pub line: u64,
    pub row: u64,
    pub time: f64,
}

/// The records of one key since its last end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Run {
    key: Key,
    state: RunState,
    /// The time of its newest record.
    touched: f64,
    pub cells: Box<[Value]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum RunState {
    /// No step yet; it has passed this many `start when` lines.
    Waiting(u32),
    Trace(u64),
    Dropped,
}

#[derive(Default)]
pub(super) struct Runs {
    table: HashTable<Run>,
    hasher: DefaultHashBuilder,
    /// Under `end after`, when to look again whether a key has gone idle.
    deadlines: Agenda<Key>,
    /// By the hash of its key, the time until which a trace that ended as idle would have gone on.
    expired: HashMap<u64, f64>,
    pub next_trace: u64,
}

fn hash<'a>(hasher: &DefaultHashBuilder, key: impl IntoIterator<Item = &'a Value>) -> u64 {
    let mut state = hasher.build_hasher();
    key.into_iter().for_each(|value| value.hash(&mut state));
    state.finish()
}

enum Next {
    Done,
    /// The lines from `resume` on are to run this many times.
    Copies {
        count: i64,
        resume: usize,
    },
}

impl Runs {
    /// Runs the lines from `from` on. `ending` tells that an earlier one has made this the trace's last event.
    #[inline]
    pub fn take(
        &mut self,
        program: &Program,
        (frame, origin): (&mut [Value], Origin<'_>),
        (from, mut ending): (usize, bool),
        stream: &mut impl Stream,
        skips: &mut Skips,
    ) {
        let fresh = |key| Run {
            key,
            state: RunState::Waiting(0),
            touched: origin.time,
            cells: vec![Value::Null; program.cells.len()].into(),
        };
        let next = match &program.key {
            None => {
                let mut run = fresh(Key::from_buf([origin.row.into()]));
                let next = run.take(program, (frame, origin), (from, &mut ending), &mut self.next_trace, stream, skips);
                run.end(stream);
                next
            }
            Some(columns) if columns.iter().any(|&column| frame[column].is_null()) => {
                return skips.note(
                    SkipKind::NoKey,
                    origin.source,
                    origin.line,
                    "a field of `trace by` is missing or null",
                );
            }
            Some(columns) => {
                let (hasher, key) = (&self.hasher, || columns.iter().map(|&column| &frame[column]));
                let mut entry = match self.table.entry(
                    hash(hasher, key()),
                    |run| run.key.iter().eq(key()),
                    |run| hash(hasher, &run.key),
                ) {
                    Entry::Occupied(entry) => entry,
                    Entry::Vacant(entry) => {
                        if let Some(idle) = program.clock.end_after {
                            if self.expired.remove(&hash(hasher, key())).is_some_and(|until| origin.time < until) {
                                let reason = "its trace had ended as idle, so it begins another; `order by time` can wait for it";
                                skips.note(SkipKind::OutOfOrder, origin.source, origin.line, reason);
                            }
                            self.deadlines.add(Due {
                                time: origin.time + idle,
                                number: origin.row,
                                item: key().cloned().collect(),
                            });
                        }
                        entry.insert(fresh(key().cloned().collect()))
                    }
                };
                let run = entry.get_mut();
                if program.clock.end_after.is_some_and(|idle| origin.time >= run.touched + idle) {
                    let key = std::mem::take(&mut run.key);
                    std::mem::replace(run, fresh(key)).end(stream);
                }
                run.touched = run.touched.max(origin.time);
                let next = run.take(program, (frame, origin), (from, &mut ending), &mut self.next_trace, stream, skips);
                if ending && matches!(next, Next::Done) {
                    entry.remove().0.end(stream);
                }
                next
            }
        };
        if let Next::Copies { count, resume } = next {
            self.take_copies(program, (frame, origin), (resume, ending), count, stream, skips);
        }
    }

    pub fn warm(&self, program: &Program, frames: &[Value], stream: &impl Stream) {
        let width = program.columns.len().max(1);
        let mut runs: SmallVec<[&Run; BATCH]> = SmallVec::new();
        if let Some(columns) = &program.key {
            let likely = |frame: &[Value]| {
                self.table.find(hash(&self.hasher, columns.iter().map(|&column| &frame[column])), |_| true)
            };
            runs.extend(frames.chunks_exact(width).filter_map(likely));
        }
        touch(runs.iter().map(|run| run.key.len() as u64 ^ run.touched.to_bits() ^ run.cells.len() as u64));
        stream.expect(&runs.iter().filter_map(|run| run.trace()).collect::<SmallVec<[u64; BATCH]>>(), frames, width);
    }

    #[cold]
    fn take_copies(
        &mut self,
        program: &Program,
        (frame, origin): (&mut [Value], Origin<'_>),
        (from, ending): (usize, bool),
        count: i64,
        stream: &mut impl Stream,
        skips: &mut Skips,
    ) {
        (1..=count)
            .for_each(|copy| self.take(program, (frame, origin), (from, ending && copy == count), stream, skips));
    }

    /// Ends the traces that have had no record for `idle` seconds.
    pub fn expire(&mut self, now: f64, idle: f64, stream: &mut impl Stream) {
        while let Some(due) = self.deadlines.next_until(now) {
            let Ok(entry) = self.table.find_entry(hash(&self.hasher, &due.item), |run| run.key == due.item) else {
                continue;
            };
            match entry.get().touched + idle {
                time if time > now => self.deadlines.add(Due { time, ..due }),
                time => {
                    self.expired.insert(hash(&self.hasher, &due.item), time);
                    entry.remove().0.end(stream);
                }
            }
        }
    }

    pub fn end_all(&mut self, stream: &mut impl Stream) {
        let mut traces: Vec<u64> = self.table.drain().filter_map(|run| run.trace()).collect();
        traces.sort_unstable();
        traces.into_iter().for_each(|trace| stream.end(trace));
    }

    /// Forgets the runs of evicted traces, and those without a trace that are no newer than `until`.
    pub fn forget(&mut self, is_evicted: impl Fn(u64) -> bool, until: f64) {
        self.table.retain(|run| !run.trace().map_or(run.touched <= until, &is_evicted));
        self.expired = self.expired.drain().filter(|&(_, time)| time > until).collect();
        self.table.shrink_to_fit(|run| hash(&self.hasher, &run.key));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Run> {
        self.table.iter()
    }

    pub fn restore(&mut self, run: Run, end_after: Option<f64>) {
        if let Some(idle) = end_after {
            self.deadlines.add(Due {
                time: run.touched + idle,
                number: run.trace().unwrap_or(0),
                item: run.key.clone(),
            });
        }
        self.table.insert_unique(hash(&self.hasher, &run.key), run, |run| hash(&self.hasher, &run.key));
    }

    pub fn bytes(&self, program: &Program) -> usize {
        self.table.allocation_size()
            + self.expired.allocation_size()
            + self.table.len() * program.cells.len() * size_of::<Value>()
            + self.deadlines.iter().len() * size_of::<Due<Key>>()
    }
}

impl Run {
    fn trace(&self) -> Option<u64> {
        if let RunState::Trace(trace) = self.state { Some(trace) } else { None }
    }

    fn end(self, stream: &mut impl Stream) {
        self.trace().into_iter().for_each(|trace| stream.end(trace));
    }

    #[inline]
    fn take(
        &mut self,
        program: &Program,
        (frame, origin): (&mut [Value], Origin<'_>),
        (from, ending): (usize, &mut bool),
        next_trace: &mut u64,
        stream: &mut impl Stream,
        skips: &mut Skips,
    ) -> Next {
        for (place, op) in program.stateful.iter().enumerate().skip(from) {
            let read = |&column: &usize| frame[column].clone();
            match op {
                TraceOp::Record(op) => match op.apply(frame) {
                    Ok(true) => {}
                    Ok(false) => return Next::Done,
                    Err(reason) => {
                        skips.note(SkipKind::NoTime, origin.source, origin.line, &reason);
                        return Next::Done;
                    }
                },
                TraceOp::Repeat(expr) => match expr.evaluate(&read) {
                    Value::Int(0) => return Next::Done,
                    Value::Int(1) => {}
                    Value::Int(count @ 2..=MAX_REPEAT) => return Next::Copies { count, resume: place + 1 },
                    _ => {
                        skips.note(
                            SkipKind::BadRepeat,
                            origin.source,
                            origin.line,
                            "`repeat` needs a whole number from 0 to 10,000,000",
                        );
                        return Next::Done;
                    }
                },
                TraceOp::Start(earlier, expr) if self.state == RunState::Waiting(*earlier) => {
                    self.state = if expr.holds(&read) { RunState::Waiting(earlier + 1) } else { RunState::Dropped };
                }
                TraceOp::Start(..) => {}
                TraceOp::End(expr) => *ending |= expr.holds(&read),
                TraceOp::Remember { slot, memory, expr, cell } => {
                    let (value, cell) = (expr.evaluate(&read), &mut self.cells[*cell]);
                    let before = cell.clone();
                    if !value.is_null() && (*memory != Memory::First || before.is_null()) {
                        *cell = value;
                    }
                    frame[*slot] = if *memory == Memory::Previous { before } else { cell.clone() };
                }
                TraceOp::DropRepeats { exprs, first_cell } => {
                    let values = [Value::Bool(true)].into_iter().chain(exprs.iter().map(|expr| expr.evaluate(&read)));
                    let differs = |(cell, value): (&mut Value, Value)| std::mem::replace(cell, value) != *cell;
                    if self.cells[*first_cell..].iter_mut().zip(values).map(differs).filter(|&differs| differs).count()
                        == 0
                    {
                        return Next::Done;
                    }
                }
            }
        }
        if let RunState::Waiting(_) = self.state {
            stream.begin(*next_trace, &self.key);
            self.state = RunState::Trace(*next_trace);
            *next_trace += 1;
        }
        if let RunState::Trace(trace) = self.state {
            let Origin { source, line, time, .. } = origin;
            stream.step(&Step { trace, source, line, interval: None, time, values: &frame[..program.kept] });
        }
        Next::Done
    }
}
