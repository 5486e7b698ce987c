//! From records to the shaped stream. This module is the ordered stage, which keeps the clock.

pub(crate) mod identity;
mod leaps;
mod numeric;
mod ops;
mod plain;
mod prepare;
mod prepared;
mod program;
mod reorder;
mod repeats;
mod roster;
mod run;
mod runs;
mod saved;
mod stepper;
mod summary;

use std::sync::Arc;

use hypermon_specs::{ConcernKind, Value};
use hypermon_stored::Doubts;
use smallvec::SmallVec;

pub use prepare::{Preparer, redact};
pub(crate) use prepared::Frames;
pub use prepared::Prepared;
pub use program::kept_slots;
pub(crate) use program::{Program, compared_slots};
pub(crate) use stepper::interval;

use crate::cell::Print;
use crate::options::Closing;
use crate::thresholds::BATCH;
use crate::{Options, Stream, TraceId};
use leaps::Leaps;
use reorder::{Agenda, Due, HeldRecord};
use run::Record;
use runs::Runs;
use stepper::Stepper;

pub(crate) struct Shaper {
    pub program: Arc<Program>,
    closing: Closing,
    clock: ClockState,
    leaps: Leaps,
    held: Agenda<HeldRecord>,
    runs: Runs,
    stepper: Option<Stepper>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ClockState {
    /// The newest time of any record but a leap, moved on while idle.
    newest: Option<f64>,
    /// The newest time that has reached the traces.
    now: Option<f64>,
    /// What stands in for event time while no record has had one.
    wall: f64,
}

impl Shaper {
    pub fn new(program: Arc<Program>, options: &Options) -> Self {
        let stepper = program.clock.step_every.map(|seconds| Stepper::new(seconds, program.clock.time));
        Self {
            leaps: Leaps::new(&program.clock, program.retain),
            runs: Runs::new(&program),
            program,
            closing: options.closing,
            clock: ClockState::default(),
            held: Agenda::default(),
            stepper,
        }
    }

    pub fn now(&self) -> f64 {
        let first = || self.leaps.waiting().map_or(self.clock.wall, |first| first.min(self.clock.wall));
        self.clock.now.unwrap_or_else(first)
    }

    pub fn next_trace(&self) -> TraceId {
        self.runs.next_trace
    }

    /// When the first frame not yet taken is due in a merge. One that has no time is due at once.
    pub fn next_time(&self, frames: &Frames) -> Option<f64> {
        let time_at = |place: usize| {
            (place < frames.records.len()).then(|| self.time_of(&frames.values[place * frames.columns.len()..]))
        };
        let Some(time) = time_at(frames.taken)? else { return Some(f64::NEG_INFINITY) };
        Some(self.leaps.due(time, time_at(frames.taken + 1).flatten(), self.clock.newest, self.clock.wall))
    }

    #[inline]
    fn is_due(&self, frames: &Frames, until: f64) -> bool {
        frames.taken < frames.records.len()
            && (until == f64::INFINITY || self.next_time(frames).is_some_and(|time| time <= until))
    }

    #[inline]
    fn time_of(&self, frame: &[Value]) -> Option<f64> {
        frame[self.program.clock.time?].as_f64()
    }

    /// Takes frames up to the first that is later than `until`.
    pub fn take(
        &mut self,
        batch: (&Arc<str>, &[u64], u64),
        frames: &mut Frames,
        until: f64,
        stream: &mut impl Stream,
        doubts: &mut Doubts,
    ) {
        let ((source, lines, first_row), program) = (batch, self.program.clone());
        doubts.add(&std::mem::take(&mut frames.doubts));
        frames.work_out_prints();
        while self.is_due(frames, until) {
            let (place, width) = (frames.taken, frames.columns.len());
            if place >= frames.guesses.len() {
                let count = BATCH.min(frames.records.len() - place);
                frames.guesses.resize(place, u32::MAX);
                frames.guesses.extend(self.runs.guess(&program, &frames.prints[place * width..], count));
            }
            if let Some(columns) = program.plain_key()
                && self.take_next_steps(columns, (source, lines), frames, stream) > 0
            {
                continue;
            }
            let (values, prints) = (&mut frames.values[place * width..], &mut frames.prints[place * width..]);
            let (values, prints, number) = (&mut values[..width], &mut prints[..width], frames.records[place]);
            let (line, row, guess) = (lines[number as usize], first_row + u64::from(number), frames.guesses[place]);
            let mut record = Record { values, prints, source, line, row, time: self.now(), guess };
            frames.taken += 1;
            if let Some(column) = program.row {
                record.set(column, row.into());
                if !program.numbered.iter().all(|op| record.apply(op, doubts)) {
                    continue;
                }
            }
            match self.time_of(record.values) {
                Some(time) => self.take_timed(&mut Record { time, ..record }, stream, doubts),
                None if program.clock.is_running() => {
                    record.doubt(ConcernKind::NoTime, "it has no time; a `time` line can name the field", doubts)
                }
                None => self.runs.take(&program, &mut record, stream, doubts),
            }
        }
        self.tell_time(stream);
        self.take_dropped(doubts);
    }

    /// The clock, if deadlines pass by it in silence. In a replay they do not, since a trace's next event may be anywhere
    /// in its input.
    fn clock_of_deadlines(&self) -> Option<f64> {
        self.clock.now.filter(|_| self.program.has_deadlines && self.closing == Closing::ByClock)
    }

    fn tell_time(&self, stream: &mut impl Stream) {
        if let Some(now) = self.clock_of_deadlines() {
            stream.pass_time(now);
        }
    }

    fn take_dropped(&mut self, doubts: &mut Doubts) {
        if let Some(stepper) = &mut self.stepper {
            doubts.add(&std::mem::take(&mut stepper.dropped));
        }
    }

    #[inline(never)]
    fn take_timed(&mut self, record: &mut Record<'_>, stream: &mut impl Stream, doubts: &mut Doubts) {
        self.update_newest(stream, |leaps, clock| leaps.admit(&mut clock.newest, clock.wall, record, doubts));
        let Some(lateness) = self.program.clock.lateness else {
            return self.take_ordered(record, stream, doubts);
        };
        let newest = self.clock.newest.unwrap_or(f64::MIN);
        if record.time < newest - lateness {
            let reason = format!(
                "it came {:.3} s behind the newest event, which is later than `order by time` waits",
                newest - record.time
            );
            record.doubt(ConcernKind::OutOfOrder, &reason, doubts);
        }
        let item = HeldRecord { source: record.source.clone(), line: record.line, frame: record.values.to_vec() };
        self.held.add(Due { time: record.time, number: record.row, item });
        self.release_held(newest - lateness, stream, doubts);
    }

    /// Lets `update` move the newest time. Unless records are held back, the traces' clock follows at once.
    #[inline(always)]
    fn update_newest(&mut self, stream: &mut impl Stream, update: impl FnOnce(&mut Leaps, &mut ClockState)) {
        let first = self.leaps.waiting();
        update(&mut self.leaps, &mut self.clock);
        if let (Some(newest), None) = (self.clock.newest, self.program.clock.lateness) {
            // The clock starts at the first record, and goes back only if that was in the future.
            self.clock.now = self.clock.now.or(first).map(|now| now.min(newest));
            self.move_clock(newest, stream);
        }
    }

    fn release_held(&mut self, until: f64, stream: &mut impl Stream, doubts: &mut Doubts) {
        while let Some(Due { time, number: row, item: HeldRecord { source, line, mut frame } }) =
            self.held.next_until(until)
        {
            let prints = &mut frame.iter().map(Print::of).collect::<SmallVec<[Print; 8]>>();
            let mut record = Record { values: &mut frame, prints, source: &source, line, row, time, guess: u32::MAX };
            self.move_clock(self.clock.newest.map_or(time, |newest| newest.min(time)), stream);
            self.take_ordered(&mut record, stream, doubts);
        }
    }

    fn take_ordered(&mut self, record: &mut Record<'_>, stream: &mut impl Stream, doubts: &mut Doubts) {
        let closed = |seconds: f64| {
            self.closing == Closing::ByClock && interval(record.time, seconds) < interval(self.now(), seconds)
        };
        if self.program.clock.step_every.is_some_and(closed) {
            return record.doubt(
                ConcernKind::Late,
                "its interval had closed; `order by time within` can wait for it",
                doubts,
            );
        }
        if self.program.clock.window.is_some_and(closed) {
            record.doubt(ConcernKind::Late, "its window had closed; `order by time within` can wait for it", doubts);
        }
        if let Some(now) = self.clock_of_deadlines().filter(|&now| record.time < now) {
            stream.lag_behind(now);
        }
        self.runs.aggregates.free_idle_keys(record.time.min(self.now()));
        match &mut self.stepper {
            Some(stepper) => self.runs.take(&self.program, record, stepper, doubts),
            None => self.runs.take(&self.program, record, stream, doubts),
        }
    }

    fn move_clock(&mut self, time: f64, stream: &mut impl Stream) {
        let before = *self.clock.now.get_or_insert(time);
        if time <= before {
            return;
        }
        self.clock.now = Some(time);
        self.expire(stream);
        let entered = |seconds: f64| {
            Some(interval(time, seconds))
                .filter(|&now| self.closing == Closing::ByClock && now > interval(before, seconds))
        };
        let (step, window) =
            (self.program.clock.step_every.and_then(entered), self.program.clock.window.and_then(entered));
        if let Some(step) = step {
            self.close_intervals(step - 1, stream);
        }
        if window.is_some() {
            stream.close_windows(time);
        }
    }

    fn expire(&mut self, stream: &mut impl Stream) {
        match (self.program.clock.end_after.zip(self.clock.now), &mut self.stepper) {
            (Some((idle, now)), Some(stepper)) => self.runs.expire(now, idle, stepper),
            (Some((idle, now)), None) => self.runs.expire(now, idle, stream),
            (None, _) => {}
        }
    }

    fn close_intervals(&mut self, last: i64, stream: &mut impl Stream) {
        // A trace that may yet turn out to have ended at its last event gets no steps after it.
        let pads = self.program.clock.end_after.is_none();
        self.stepper.iter_mut().for_each(|stepper| stepper.release(last, pads, stream));
    }

    /// Tells the wall clock's time, and moves event time on by `idle` seconds.
    pub fn advance(&mut self, wall: f64, idle: f64, stream: &mut impl Stream, doubts: &mut Doubts) {
        self.clock.wall = wall;
        if idle > 0.0 {
            self.update_newest(stream, |leaps, clock| leaps.pass_idle_time(&mut clock.newest, wall, idle));
        }
        if let Some(newest) = self.clock.newest.filter(|_| idle > 0.0) {
            self.clock.newest = Some(newest + idle);
            let until = newest + idle - self.program.clock.lateness.unwrap_or(0.0);
            self.release_held(until, stream, doubts);
            if self.clock.now.is_some() {
                self.move_clock(until, stream);
            }
            self.tell_time(stream);
        }
        self.take_dropped(doubts);
    }

    pub fn finish(&mut self, end_traces: bool, stream: &mut impl Stream, doubts: &mut Doubts) {
        self.update_newest(stream, |leaps, clock| leaps.finish(&mut clock.newest));
        self.release_held(f64::INFINITY, stream, doubts);
        self.expire(stream);
        if let Some(seconds) = self.program.clock.step_every {
            self.close_intervals(interval(self.now(), seconds), stream);
            // No other trace gets empty steps up to a record that is wrongly dated.
            self.stepper.iter_mut().for_each(|stepper| stepper.release(i64::MAX, false, stream));
        }
        self.take_dropped(doubts);
        if end_traces {
            self.runs.end_all(stream);
        } else if self.program.has_deadlines && self.closing == Closing::AtEnd {
            self.clock.now.into_iter().for_each(|now| stream.stop_clock(now));
        }
    }

    /// The traces with an event that the stream has not seen yet, which must not be evicted.
    pub fn pending_traces(&self) -> hashbrown::HashSet<TraceId> {
        self.stepper.iter().flat_map(Stepper::traces).collect()
    }

    pub fn forget(&mut self, is_evicted: impl Fn(TraceId) -> bool, until: f64) {
        self.runs.forget(is_evicted, until);
        self.runs.aggregates.forget(until);
    }

    pub fn bytes(&self) -> usize {
        let held = size_of::<Due<HeldRecord>>() + self.program.columns.len() * size_of::<Value>();
        self.runs.bytes(&self.program)
            + (self.held.iter().len() + self.stepper.as_ref().map_or(0, Stepper::held_steps)) * held
    }
}
