//! Sorts records into runs by key.

use hashbrown::HashMap;
use hypermon_specs::{ConcernKind, Value};
use hypermon_stored::Doubts;

use super::ops::TraceOp;
use super::program::Program;
use super::reorder::{Agenda, Due};
use super::run::{Key, Progress, Record, Run};
use super::summary::{Aggregates, Tally};
use crate::cell::Print;
use crate::directory::Directory;
use crate::long_list::LongList;
use crate::{Stream, TraceId};

pub(super) struct Runs {
    directory: Directory,
    /// One for each place in `runs`.
    heads: Vec<Head>,
    runs: LongList<Option<Run>>,
    vacant: Vec<u32>,
    /// Under `end after`, when to look again whether a key has gone idle.
    deadlines: Agenda<Key>,
    /// By the print of its key, each trace that ended as idle: the key, and until when it would have gone on.
    expired: HashMap<Print, (Key, f64)>,
    pub next_trace: TraceId,
    pub aggregates: Aggregates,
}

/// All that most records need to know of their run.
#[derive(Clone, Copy)]
struct Head {
    /// That of its key.
    print: Print,
    /// Its trace, if each record simply becomes that trace's next step.
    open_trace: TraceId,
}

const NOT_OPEN: TraceId = TraceId::NEVER;
const VACANT: Head = Head { print: Print::NULL, open_trace: NOT_OPEN };

fn print_of(key: &[Value]) -> Print {
    Print::of_all(key.iter().map(Print::of))
}

#[inline(always)]
fn key_print(columns: &[usize], prints: &[Print]) -> Print {
    Print::of_all(columns.iter().map(|&column| prints[column]))
}

impl Runs {
    pub fn new(program: &Program) -> Self {
        Self {
            directory: Directory::default(),
            heads: Vec::new(),
            runs: LongList::default(),
            vacant: Vec::new(),
            deadlines: Agenda::default(),
            expired: HashMap::new(),
            next_trace: TraceId::FIRST,
            aggregates: Aggregates::new(program.keyed_tallies.iter().map(|&(_, method)| method)),
        }
    }

    /// For each of the `count` frames in `prints`, where its run most likely is.
    pub fn guess(&self, program: &Program, prints: &[Print], count: usize) -> Vec<u32> {
        let Some(columns) = &program.key else { return vec![u32::MAX; count] };
        let width = program.columns.len();
        let frames = prints[..count * width].chunks_exact(width);
        match columns[..] {
            [column] => self.directory.guess(frames.map(|prints| prints[column])),
            _ => self.directory.guess(frames.map(|prints| key_print(columns, prints))),
        }
    }

    /// The trace of which a frame simply is the next step, if `guess` leads to one.
    #[inline(always)]
    pub fn open_trace(&self, columns: &[usize], (values, prints): (&[Value], &[Print]), guess: u32) -> Option<TraceId> {
        let trace = self.heads.get(guess as usize)?.open_trace;
        let key = || columns.iter().map(|&column| &values[column]);
        (trace != NOT_OPEN && self.has_key(guess, key_print(columns, prints), key)).then_some(trace)
    }

    #[inline(never)]
    pub fn take(&mut self, program: &Program, record: &mut Record<'_>, stream: &mut impl Stream, doubts: &mut Doubts) {
        self.resume(program, record, Progress::default(), stream, doubts);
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
        let Some(place) = self.place_for(program, record, doubts) else { return };
        let Some(run) = &mut self.runs[place as usize] else { return };
        if program.clock.end_after.is_some_and(|idle| record.time >= run.touched + idle) {
            let fresh = Run::new(std::mem::take(&mut run.key), program, record.time);
            self.aggregates.trace_bytes -= run.tally_bytes();
            std::mem::replace(run, fresh).end(stream);
        }
        if program.trusts_order && record.time < run.touched {
            record.doubt(ConcernKind::OutOfOrder, "it is dated before an earlier event of its trace", doubts);
        }
        run.touched = if record.time > run.touched { record.time } else { run.touched };
        run.take(program, record, &mut progress, (&mut self.next_trace, &mut self.aggregates), stream, doubts);
        if program.is_plain() {
            self.heads[place as usize].open_trace = run.trace().unwrap_or(NOT_OPEN);
        }
        if program.key.is_none() || (progress.ending && progress.copies == 0) {
            self.end(place, program.key.is_some(), stream);
        }
        if progress.copies > 0 {
            self.take_copies(program, record, progress, stream, doubts);
        }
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

    #[inline(always)]
    fn place_for(&mut self, program: &Program, record: &Record<'_>, doubts: &mut Doubts) -> Option<u32> {
        let Some(columns) = &program.key else {
            return Some(self.hold(Print::NULL, Run::new(Key::from_buf([record.row.into()]), program, record.time)));
        };
        let print = key_print(columns, record.prints);
        match self.has_key(record.guess, print, || columns.iter().map(|&column| &record.values[column])) {
            true => Some(record.guess),
            false => self.find_or_begin(program, columns, record, doubts),
        }
    }

    #[inline(always)]
    fn has_key<'a, K: Iterator<Item = &'a Value>>(&self, place: u32, print: Print, key: impl Fn() -> K) -> bool {
        let is_same = |run: &Run| key().zip(&run.key).all(|(own, other)| own == other);
        self.heads.get(place as usize).is_some_and(|head| head.print == print && print != VACANT.print)
            && (print.is_exact() || self.runs[place as usize].as_ref().is_some_and(is_same))
    }

    #[inline(never)]
    fn find_or_begin(
        &mut self,
        program: &Program,
        columns: &[usize],
        record: &Record<'_>,
        doubts: &mut Doubts,
    ) -> Option<u32> {
        let (print, key) = (key_print(columns, record.prints), || columns.iter().map(|&column| &record.values[column]));
        if let Some(place) = self.directory.find(print, |place| self.has_key(place, print, key)) {
            return Some(place);
        }
        if key().any(Value::is_null) {
            record.doubt(ConcernKind::NoKey, "a field of `trace by` is missing or null", doubts);
            return None;
        }
        if let Some(idle) = program.clock.end_after {
            if self.expired.remove(&print).is_some_and(|(_, until)| record.time < until) {
                let reason = "its trace had ended as idle, so it begins another; `order by time` can wait for it";
                record.doubt(ConcernKind::OutOfOrder, reason, doubts);
            }
            self.deadlines.add(Due { time: record.time + idle, number: record.row, item: key().cloned().collect() });
        }
        Some(self.list(print, Run::new(key().cloned().collect(), program, record.time)))
    }

    fn hold(&mut self, print: Print, run: Run) -> u32 {
        let place = self.vacant.pop().unwrap_or_else(|| {
            self.heads.push(VACANT);
            self.runs.push(None);
            self.runs.len() as u32 - 1
        });
        (self.heads[place as usize].print, self.runs[place as usize]) = (print, Some(run));
        place
    }

    /// Holds a run so that its key finds it.
    fn list(&mut self, print: Print, run: Run) -> u32 {
        self.aggregates.trace_bytes += run.tally_bytes();
        let place = self.hold(print, run);
        self.directory.add(print, place);
        place
    }

    #[inline(never)]
    fn end(&mut self, place: u32, is_listed: bool, stream: &mut impl Stream) {
        self.release(place, is_listed).into_iter().for_each(|run| run.end(stream));
    }

    fn release(&mut self, place: u32, is_listed: bool) -> Option<Run> {
        let run = self.runs[place as usize].take()?;
        let Head { print, .. } = std::mem::replace(&mut self.heads[place as usize], VACANT);
        if is_listed {
            self.directory.remove(print, place);
        }
        self.vacant.push(place);
        self.aggregates.trace_bytes -= run.tally_bytes();
        Some(run)
    }

    /// Ends the traces that have had no record for `idle` seconds.
    pub fn expire(&mut self, now: f64, idle: f64, stream: &mut impl Stream) {
        while let Some(due) = self.deadlines.next_until(now) {
            let print = print_of(&due.item);
            let place = self.directory.find(print, |place| self.has_key(place, print, || due.item.iter()));
            let Some((place, Some(run))) = place.map(|place| (place, &self.runs[place as usize])) else {
                continue;
            };
            match run.touched + idle {
                time if time > now => self.deadlines.add(Due { time, ..due }),
                time => {
                    self.expired.insert(print, (due.item, time));
                    self.end(place, true, stream);
                }
            }
        }
    }

    fn take_all(&mut self) -> impl Iterator<Item = (Print, Run)> + use<> {
        (self.directory, self.vacant) = Default::default();
        self.aggregates.trace_bytes = 0;
        let all = std::mem::take(&mut self.heads).into_iter().zip(std::mem::take(&mut self.runs).into_items());
        all.filter_map(|(head, run)| Some((head.print, run?)))
    }

    pub fn end_all(&mut self, stream: &mut impl Stream) {
        let mut traces: Vec<TraceId> = self.take_all().filter_map(|(_, run)| run.trace()).collect();
        traces.sort_unstable();
        traces.into_iter().for_each(|trace| stream.end(trace));
    }

    /// Forgets the runs of evicted traces, and those without a trace that are no newer than `until`.
    pub fn forget(&mut self, is_evicted: impl Fn(TraceId) -> bool, until: f64) {
        for place in 0..self.runs.len() {
            if self.runs[place].as_ref().is_some_and(|run| run.trace().map_or(run.touched <= until, &is_evicted)) {
                self.release(place as u32, true);
            }
        }
        if self.vacant.len() * 3 > self.runs.len() {
            self.take_all().for_each(|(print, run)| _ = self.list(print, run));
        }
        self.expired = self.expired.drain().filter(|(_, (_, time))| *time > until).collect();
    }

    pub fn iter(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().flatten()
    }

    pub fn save_expired(&self) -> Vec<(Vec<Value>, f64)> {
        self.expired.values().map(|(key, until)| (key.to_vec(), *until)).collect()
    }

    pub fn restore_expired(&mut self, saved: Vec<(Vec<Value>, f64)>) {
        for (key, until) in saved {
            self.expired.insert(print_of(&key), (key.into_iter().collect(), until));
        }
    }

    pub fn restore(&mut self, run: Run, end_after: Option<f64>) {
        if let Some(idle) = end_after {
            self.deadlines.add(Due {
                time: run.touched + idle,
                number: run.trace().unwrap_or(TraceId::FIRST).0,
                item: run.key.clone(),
            });
        }
        self.list(print_of(&run.key), run);
    }

    pub fn bytes(&self, program: &Program) -> usize {
        self.directory.bytes()
            + self.heads.capacity() * size_of::<Head>()
            + self.runs.bytes()
            + self.expired.allocation_size()
            + self.aggregates.bytes()
            + (self.runs.len() - self.vacant.len()) * program.trace_tallies.len() * size_of::<Tally>()
            + (self.runs.len() - self.vacant.len()) * program.cells.len() * size_of::<Value>()
            + self.deadlines.iter().len() * size_of::<Due<Key>>()
    }
}
