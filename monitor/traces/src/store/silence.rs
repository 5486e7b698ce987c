//! How long each trace has been silent, so that a live monitor sees a deadline pass without the trace's next event.
//!
//! A trace whose events come late is measured by its own time: that of its newest event, and what the clock has gained
//! since that came. So a source that lags gets its whole deadline too.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;
use hypermon_specs::{Nanos, Period, nanos};
use hypermon_stored as stored;

use super::{Store, TraceIndex};
use crate::TraceId;

#[derive(Default)]
pub(crate) struct Silence {
    /// The time up to which the stream is complete. A replay never says, since its input may be in any order.
    now: Option<Nanos>,
    /// What the clock last read. Steps do not move it, since one may be wrongly dated.
    newest: Option<Nanos>,
    /// What the clock read at the end of a replay.
    pub stopped_at: Option<Nanos>,
    /// The traces that may have a deadline ahead.
    watches: HashMap<TraceId, Watch>,
    /// Their alarms in order, among others that have been moved since.
    alarms: BinaryHeap<Reverse<(Nanos, TraceId)>>,
}

pub(super) struct Watch {
    /// How far behind `newest` the trace's last step came.
    lag: Nanos,
    /// When to look at it again.
    alarm: Nanos,
}

impl Silence {
    /// Takes a step, from which the soonest deadline is `period` away.
    #[inline(never)]
    pub(super) fn hear(&mut self, trace: TraceId, time: f64, Period(period): Period) {
        let time = nanos(time);
        let came_at = self.newest.map_or(time, |newest| newest.max(time));
        let lag = came_at.saturating_sub(time);
        let watch = self.wake_by(trace, came_at.saturating_add(period));
        // A trace that catches up reaches its earlier deadlines that much sooner.
        let caught_up = std::mem::replace(&mut watch.lag, lag).saturating_sub(lag);
        if caught_up > 0 {
            let alarm = watch.alarm.saturating_sub(caught_up);
            self.wake_by(trace, alarm);
        }
    }

    pub fn lag_behind(&mut self, now: f64) {
        self.newest = Some(nanos(now));
    }

    /// Has the trace looked at as soon as the clock is past `alarm`, if not before.
    pub(super) fn wake_by(&mut self, trace: TraceId, alarm: Nanos) -> &mut Watch {
        let watch = self.watches.entry(trace).or_insert(Watch { lag: 0, alarm: Nanos::MAX });
        if alarm < watch.alarm {
            watch.alarm = alarm;
            if self.now.is_some() {
                self.alarms.push(Reverse((alarm, trace)));
            }
        }
        watch
    }

    /// Has engines read a replay that is over as if the stream were complete, or again as it is.
    pub fn count_until_stop(&mut self, counts: bool) {
        self.now = self.stopped_at.filter(|_| counts);
    }

    pub fn save(&self) -> stored::Silence {
        let lagging = self.watches.iter().filter(|(_, watch)| watch.lag > 0);
        stored::Silence { newest: self.newest, lags: lagging.map(|(&trace, watch)| (trace, watch.lag)).collect() }
    }

    pub fn restore(&mut self, saved: &stored::Silence) {
        self.newest = saved.newest;
        for &(trace, lag) in &saved.lags {
            self.wake_by(trace, Nanos::MIN).lag = lag;
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.watches.allocation_size() + self.alarms.capacity() * size_of::<(Nanos, TraceId)>()
    }
}

impl Store {
    /// The time of a step. Only for a scope with deadlines, in which every step has one.
    pub fn time_of(&self, trace: TraceIndex, step: u32) -> Nanos {
        self.layout.time.map_or(0, |column| nanos(self.values.number(self.row(trace, step)[column])))
    }

    /// The time of a step, or else the earliest that it can still have.
    pub fn earliest_time_of(&self, index: TraceIndex, step: u32) -> Nanos {
        let trace = self.trace(index);
        match self.silence.now {
            _ if step < trace.steps => self.time_of(index, step),
            Some(now) if !self.has_ended(index) => {
                now.saturating_sub(self.silence.watches.get(&trace.id).map_or(0, |watch| watch.lag))
            }
            _ => Nanos::MIN,
        }
    }

    /// Says that the stream is complete up to `now`, and returns the running traces in which a deadline may have
    /// passed. Nothing may be queued.
    pub fn pass_time(&mut self, now: f64) -> Vec<TraceIndex> {
        let now = nanos(now);
        let silence = &mut self.silence;
        if silence.now.replace(now).is_none() {
            silence.alarms.extend(silence.watches.iter().map(|(&id, watch)| Reverse((watch.alarm, id))));
        }
        silence.newest = Some(now);
        let mut woken = Vec::new();
        while let Some(&Reverse((alarm, id))) = self.silence.alarms.peek()
            && alarm < now
        {
            self.silence.alarms.pop();
            let Some(watch) = self.silence.watches.get_mut(&id).filter(|watch| watch.alarm == alarm) else { continue };
            watch.alarm = Nanos::MAX;
            let running = self.find(id).filter(|&trace| !self.has_ended(trace));
            woken.extend(running);
            match running.and_then(|trace| self.time_to_next_deadline(trace)) {
                Some(wait) => _ = self.silence.wake_by(id, now.saturating_add(wait)),
                None => _ = self.silence.watches.remove(&id),
            }
        }
        woken
    }

    /// How long it is until the next deadline that any step of the trace could have set.
    fn time_to_next_deadline(&self, index: TraceIndex) -> Option<Nanos> {
        let trace = self.trace(index);
        let now = self.earliest_time_of(index, trace.steps);
        let mut waits = Vec::new();
        for period in &self.layout.deadlines {
            let wait_after = |time: Nanos| time.saturating_add(period.0).saturating_sub(now);
            let mut first = 0;
            let mut end = trace.steps;
            while first < end {
                let middle = first + (end - first) / 2;
                if wait_after(self.time_of(index, middle)) < 0 { first = middle + 1 } else { end = middle }
            }
            // If the steps are out of order the search may miss one, but none is later than `touched`.
            waits.push(wait_after(if first < trace.steps { self.time_of(index, first) } else { nanos(trace.touched) }));
        }
        waits.into_iter().filter(|&wait| wait >= 0).min()
    }
}
