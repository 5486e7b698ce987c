//! Sorts records into runs by key.

use hashbrown::HashMap;
use hypermon_specs::{ConcernKind, Value};
use hypermon_stored::{self as stored, Doubts};

use super::ops::TraceOp;
use super::program::Program;
use super::reorder::{Agenda, Due};
use super::roster::{Key, KeyInFrame, Roster, print_of};
use super::run::{Progress, Record, Run};
use super::summary::{Aggregates, Tally};
use crate::cell::Print;
use crate::long_list::LongList;
use crate::{Stream, TraceId};

const NO_KEY: &str = "a field of `trace by` is missing or null";

pub(super) struct Runs {
    roster: Roster,
    /// One for each of the roster's places. A plain program has none, since a key and its trace are all that it knows.
    runs: LongList<Option<Run>>,
    /// Under `end after`, when to look again whether a key has gone idle.
    deadlines: Agenda<Key>,
    /// By the print of its key, each trace that ended as idle: the key, and until when it would have gone on.
    expired: HashMap<Print, (Key, f64)>,
    pub next_trace: TraceId,
    pub aggregates: Aggregates,
}

impl Runs {
    pub fn new(program: &Program) -> Self {
        Self {
            roster: Roster::default(),
            runs: LongList::default(),
            deadlines: Agenda::default(),
            expired: HashMap::new(),
            next_trace: TraceId::FIRST,
            aggregates: Aggregates::new(program.keyed_tallies.iter().map(|&(_, method)| method)),
        }
    }

    pub fn make_room(&mut self, runs: usize) {
        self.roster.make_room(runs);
    }

    /// For each of the `count` frames in `prints`, where its run most likely is.
    pub fn guess(&self, program: &Program, prints: &[Print], count: usize) -> Vec<u32> {
        let Some(columns) = &program.key else { return vec![u32::MAX; count] };
        let width = program.columns.len();
        self.roster.guess(columns, prints[..count * width].chunks_exact(width))
    }

    /// For a plain program: the trace of a key, if `guess` leads to one.
    #[inline(always)]
    pub fn guessed_trace(&self, key: KeyInFrame<'_>, guess: u32) -> Option<TraceId> {
        if self.roster.has_at(guess, key) { self.roster.trace(guess) } else { None }
    }

    /// For a plain program: the trace of a record, which `stream` is told of if it begins. The step is the caller's to add.
    pub fn plain_trace(
        &mut self,
        key: KeyInFrame<'_>,
        stream: &mut impl Stream,
        doubt: impl FnOnce(ConcernKind, &str),
    ) -> Option<TraceId> {
        if let Some(place) = self.roster.find(key) {
            return self.roster.trace(place);
        }
        if key.has_null() {
            doubt(ConcernKind::NoKey, NO_KEY);
            return None;
        }
        let place = self.roster.add(key.to_key(), key.print());
        let trace = self.next_trace;
        self.next_trace = trace.next();
        self.roster.set_trace(place, trace);
        stream.begin(trace, self.roster.key(place));
        Some(trace)
    }

    #[inline(never)]
    pub fn take(&mut self, program: &Program, record: &mut Record<'_>, stream: &mut impl Stream, doubts: &mut Doubts) {
        let Some(columns) = program.plain_key() else {
            return self.resume(program, record, Progress::default(), stream, doubts);
        };
        let doubt = |kind, reason: &str| record.doubt(kind, reason, doubts);
        if let Some(trace) = self.plain_trace(record.key(columns), stream, doubt) {
            stream.step(&record.step(program, trace));
        }
    }

    #[inline(always)]
    fn resume(
        &mut self,
        program: &Program,
        record: &mut Record<'_>,
        mut progress: Progress,
        stream: &mut impl Stream,
        doubts: &mut Doubts,
    ) {
        while progress.line < program.untraced
            && let TraceOp::Ordered(op) = &program.stateful[progress.line]
        {
            progress.line += 1;
            if !record.passes(op, &mut progress, &mut self.aggregates, doubts) {
                return self.take_copies(program, record, progress, stream, doubts);
            }
        }
        match &program.key {
            Some(columns) => self.take_by_key(program, columns, record, &mut progress, stream, doubts),
            None => self.take_alone(program, record, &mut progress, stream, doubts),
        }
        if progress.copies > 0 {
            self.take_copies(program, record, progress, stream, doubts);
        }
    }

    #[inline(always)]
    fn take_by_key(
        &mut self,
        program: &Program,
        columns: &[usize],
        record: &mut Record<'_>,
        progress: &mut Progress,
        stream: &mut impl Stream,
        doubts: &mut Doubts,
    ) {
        let is_guessed = self.roster.has_at(record.guess, record.key(columns));
        let place = if is_guessed { Some(record.guess) } else { self.find_or_begin(program, columns, record, doubts) };
        let Some(place) = place else { return };
        let Some(run) = &mut self.runs[place as usize] else { return };
        if program.clock.end_after.is_some_and(|idle| record.time >= run.touched + idle) {
            self.aggregates.trace_bytes -= run.tally_bytes();
            std::mem::replace(run, Run::new(program, record.time)).end(stream);
        }
        if program.trusts_order && record.time < run.touched {
            record.doubt(ConcernKind::OutOfOrder, "it is dated before an earlier event of its trace", doubts);
        }
        run.touched = if record.time > run.touched { record.time } else { run.touched };
        if program.stateful.is_empty() || run.passes_lines(program, record, progress, &mut self.aggregates, doubts) {
            run.step(program, record, || self.roster.key(place), &mut self.next_trace, stream);
        }
        if progress.ending && progress.copies == 0 {
            self.end(place, stream);
        }
    }

    /// For a program in which each record is a trace.
    #[inline(always)]
    fn take_alone(
        &mut self,
        program: &Program,
        record: &mut Record<'_>,
        progress: &mut Progress,
        stream: &mut impl Stream,
        doubts: &mut Doubts,
    ) {
        let mut run = Run::new(program, record.time);
        if program.stateful.is_empty() || run.passes_lines(program, record, progress, &mut self.aggregates, doubts) {
            let key = [record.row.into()];
            run.step(program, record, || &key, &mut self.next_trace, stream);
        }
        self.aggregates.trace_bytes -= run.tally_bytes();
        run.end(stream);
    }

    #[inline(never)]
    fn take_copies(
        &mut self,
        program: &Program,
        record: &mut Record<'_>,
        Progress { line, ending, copies }: Progress,
        stream: &mut impl Stream,
        doubts: &mut Doubts,
    ) {
        for copy in 1..=copies {
            let progress = Progress { line, ending: ending && copy == copies, copies: 0 };
            self.resume(program, record, progress, stream, doubts);
        }
    }

    #[inline(never)]
    fn find_or_begin(
        &mut self,
        program: &Program,
        columns: &[usize],
        record: &Record<'_>,
        doubts: &mut Doubts,
    ) -> Option<u32> {
        let key = record.key(columns);
        if let Some(place) = self.roster.find(key) {
            return Some(place);
        }
        if key.has_null() {
            record.doubt(ConcernKind::NoKey, NO_KEY, doubts);
            return None;
        }
        if let Some(idle) = program.clock.end_after {
            if self.expired.remove(&key.print()).is_some_and(|(_, until)| record.time < until) {
                let reason = "its trace had ended as idle, so it begins another; `order by time` can wait for it";
                record.doubt(ConcernKind::OutOfOrder, reason, doubts);
            }
            self.deadlines.add(Due { time: record.time + idle, number: record.row, item: key.to_key() });
        }
        let place = self.roster.add(key.to_key(), key.print());
        self.hold(place, Run::new(program, record.time));
        Some(place)
    }

    /// Takes the place that the roster has just given.
    fn hold(&mut self, place: u32, run: Run) {
        self.aggregates.trace_bytes += run.tally_bytes();
        if place as usize == self.runs.len() {
            self.runs.push(Some(run));
        } else {
            self.runs[place as usize] = Some(run);
        }
    }

    fn run(&self, place: u32) -> Option<&Run> {
        self.runs.get(place as usize)?.as_ref()
    }

    fn trace(&self, place: u32) -> Option<TraceId> {
        self.run(place).map_or_else(|| self.roster.trace(place), Run::trace)
    }

    #[inline(never)]
    fn end(&mut self, place: u32, stream: &mut impl Stream) {
        self.trace(place).into_iter().for_each(|trace| stream.end(trace));
        self.release(place);
    }

    fn release(&mut self, place: u32) {
        self.roster.remove(place);
        if let Some(run) = self.runs.get_mut(place as usize).and_then(Option::take) {
            self.aggregates.trace_bytes -= run.tally_bytes();
        }
    }

    /// Ends the traces that have had no record for `idle` seconds.
    pub fn expire(&mut self, now: f64, idle: f64, stream: &mut impl Stream) {
        while let Some(due) = self.deadlines.next_until(now) {
            let Some(place) = self.roster.find_key(&due.item) else { continue };
            let Some(run) = self.run(place) else { continue };
            match run.touched + idle {
                time if time > now => self.deadlines.add(Due { time, ..due }),
                time => {
                    self.expired.insert(print_of(&due.item), (due.item, time));
                    self.end(place, stream);
                }
            }
        }
    }

    pub fn end_all(&mut self, stream: &mut impl Stream) {
        let mut traces: Vec<TraceId> = self.roster.places().filter_map(|place| self.trace(place)).collect();
        self.roster = Roster::default();
        self.runs = LongList::default();
        self.aggregates.trace_bytes = 0;
        traces.sort_unstable();
        traces.into_iter().for_each(|trace| stream.end(trace));
    }

    /// Forgets the runs of evicted traces, and those without a trace that are no newer than `until`.
    pub fn forget(&mut self, is_evicted: impl Fn(TraceId) -> bool, until: f64) {
        let is_forgotten = |&place: &u32| match self.trace(place) {
            Some(trace) => is_evicted(trace),
            None => self.run(place).is_some_and(|run| run.touched <= until),
        };
        let forgotten: Vec<u32> = self.roster.places().filter(is_forgotten).collect();
        forgotten.into_iter().for_each(|place| self.release(place));
        if self.roster.is_sparse() {
            self.roster = std::mem::take(&mut self.roster).closed_up();
            for run in std::mem::take(&mut self.runs).into_items().flatten() {
                self.runs.push(Some(run));
            }
        }
        self.expired = self.expired.drain().filter(|(_, (_, time))| *time > until).collect();
    }

    /// In the order of [`Runs::save`].
    pub fn iter(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().flatten()
    }

    pub fn save(&self) -> Vec<stored::Run> {
        let mut saved = Vec::with_capacity(self.roster.len());
        for place in self.roster.places() {
            let key = self.roster.key(place);
            saved.extend(match self.run(place) {
                Some(run) => Some(run.save(key)),
                None => self.roster.trace(place).map(|trace| Run::plain(trace).save(key)),
            });
        }
        saved
    }

    pub fn save_expired(&self) -> Vec<(Vec<Value>, f64)> {
        self.expired.values().map(|(key, until)| (key.to_vec(), *until)).collect()
    }

    pub fn restore_expired(&mut self, saved: Vec<(Vec<Value>, f64)>) {
        for (key, until) in saved {
            self.expired.insert(print_of(&key), (key.into_iter().collect(), until));
        }
    }

    pub fn restore(&mut self, program: &Program, key: Key, run: Run) {
        let print = print_of(&key);
        if program.plain_key().is_some() {
            // Under such a program, a run without a trace is as good as none.
            if let Some(trace) = run.trace() {
                let place = self.roster.add(key, print);
                self.roster.set_trace(place, trace);
            }
            return;
        }
        if let Some(idle) = program.clock.end_after {
            let number = run.trace().unwrap_or(TraceId::FIRST).0;
            self.deadlines.add(Due { time: run.touched + idle, number, item: key.clone() });
        }
        let place = self.roster.add(key, print);
        self.hold(place, run);
    }

    pub fn bytes(&self, program: &Program) -> usize {
        self.roster.bytes()
            + self.runs.bytes()
            + self.expired.allocation_size()
            + self.aggregates.bytes()
            + self.roster.len() * program.trace_tallies.len() * size_of::<Tally>()
            + self.roster.len() * program.cells.len() * size_of::<Value>()
            + self.deadlines.iter().len() * size_of::<Due<Key>>()
    }
}
