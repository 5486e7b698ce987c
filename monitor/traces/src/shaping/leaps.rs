//! Keeps one wrongly dated record from moving the clock, which would make all later ones late or evict them.
//!
//! A *leap* is a time far beyond the clock. Its record is taken like any other, but the clock follows only once the
//! next record bears the leap out.

use std::sync::Arc;

use hypermon_specs::{Clock, ConcernKind};
use hypermon_stored::{self as stored, Doubts};

use super::run::Record;

const DAY: f64 = 86_400.0;
/// Machines' clocks may differ by this much, and no `step every`, `window` or `end after` makes a shorter gap a leap.
const SKEW: f64 = 300.0;
/// A gap of this many steps, windows or idle periods is a leap.
const PERIODS: f64 = 3.0;
/// A leap of this much that is not borne out is a wrong date, rather than a log out of order.
const WRONG_DATE: f64 = 30.0 * DAY;
/// This many records in a row past the wall clock show that the log's time zone has changed.
const STREAK: u32 = 10;
/// After this many idle seconds, no record is expected to contradict a leap.
const PATIENCE: f64 = 5.0;

/// Where a time lies, seen from the wall clock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Era {
    Past,
    /// No further ahead than a wrong time zone explains.
    Tomorrow,
    Future,
}

impl Era {
    /// A wall clock at 0 has not been told yet.
    fn of(time: f64, wall: f64) -> Self {
        if wall == 0.0 || time <= wall + SKEW {
            Self::Past
        } else if time <= wall + DAY {
            Self::Tomorrow
        } else {
            Self::Future
        }
    }
}

/// A time that waits to be borne out. The very first is one too.
#[derive(Clone, Debug)]
struct Leap {
    time: f64,
    source: Arc<str>,
    line: u64,
    /// The idle seconds since it came.
    idle: f64,
}

/// Records in a row that are dated tomorrow, while the clock is not.
#[derive(Clone, Copy, Debug)]
struct Streak {
    since: f64,
    records: u32,
}

/// What is remembered from one record to the next.
#[derive(Clone, Debug, Default)]
struct Pending {
    leap: Option<Leap>,
    streak: Option<Streak>,
    /// The latest time that was neither borne out nor counted as wrong.
    farthest: Option<f64>,
}

/// Decides how far each record moves `newest`, the newest time that is trusted.
pub(super) struct Leaps {
    /// A longer gap is a leap. `None` if no line depends on the clock.
    horizon: Option<f64>,
    /// No shorter gap is a leap, wherever the wall clock is.
    safe_gap: f64,
    /// Whether only `retain` depends on the clock, so that no step or window has closed by it.
    may_go_back: bool,
    pending: Pending,
}

fn raise(newest: &mut Option<f64>, time: f64) -> f64 {
    *newest.insert(newest.map_or(time, |newest| newest.max(time)))
}

fn horizon(clock: &Clock, retain: Option<f64>) -> Option<f64> {
    // A log that is to be sorted whole may leap at every record.
    if clock.lateness == Some(f64::INFINITY) {
        return Some(f64::INFINITY);
    }
    let periods = [clock.step_every, clock.window, clock.end_after];
    let shortest =
        periods.into_iter().flatten().reduce(f64::min).or(clock.lateness).or(clock.has_periods.then_some(0.0));
    let by_lines = shortest.map(|seconds| SKEW.max(PERIODS * seconds));
    let by_retention = retain.map(|seconds| seconds / 2.0);
    by_lines.into_iter().chain(by_retention).reduce(f64::min)
}

impl Leaps {
    pub fn new(clock: &Clock, retain: Option<f64>) -> Self {
        let horizon = horizon(clock, retain);
        let safe_gap = horizon.map_or(f64::INFINITY, |horizon| horizon.min(SKEW));
        Self { horizon, safe_gap, may_go_back: !clock.is_running(), pending: Pending::default() }
    }

    pub fn save(&self) -> stored::Leaps {
        let Pending { leap, streak, farthest } = self.pending.clone();
        stored::Leaps {
            leap: leap.map(|Leap { time, source, line, idle }| stored::Leap { time, source, line, idle }),
            streak: streak.map(|streak| (streak.since, streak.records)),
            farthest,
        }
    }

    pub fn restore(&mut self, saved: stored::Leaps) {
        self.pending = Pending {
            leap: saved.leap.map(|stored::Leap { time, source, line, idle }| Leap { time, source, line, idle }),
            streak: saved.streak.map(|(since, records)| Streak { since, records }),
            farthest: saved.farthest,
        };
    }

    /// The time that waits to be borne out.
    pub fn waiting(&self) -> Option<f64> {
        self.pending.leap.as_ref().map(|leap| leap.time)
    }

    fn is_leap(&self, from: f64, to: f64, wall: f64) -> bool {
        let Some(horizon) = self.horizon else { return false };
        to > from + horizon || (to > from + SKEW && Era::of(to, wall) > Era::of(from, wall))
    }

    /// Moves `newest` as far as this record warrants. A record from the future gets the clock's time instead of its own.
    #[inline]
    pub fn admit(&mut self, newest: &mut Option<f64>, wall: f64, record: &mut Record<'_>, doubts: &mut Doubts) {
        match newest {
            Some(newest) if self.pending.leap.is_none() && (record.time - *newest).abs() <= self.safe_gap => {
                *newest = newest.max(record.time);
                self.pending.streak = None;
            }
            _ => self.examine(newest, wall, record, doubts),
        }
    }

    #[inline(never)]
    fn examine(&mut self, newest: &mut Option<f64>, wall: f64, record: &mut Record<'_>, doubts: &mut Doubts) {
        let time = record.time;
        let streak = self.pending.streak.take();
        if let Some(leap) = self.pending.leap.take() {
            self.judge(&leap, time, newest, wall, doubts);
        }
        let era = Era::of(time, wall);
        if self.may_go_back && era == Era::Past && newest.is_some_and(|newest| Era::of(newest, wall) == Era::Future) {
            *newest = Some(time);
        }
        match *newest {
            Some(clock) if !self.is_leap(clock, time, wall) => _ = raise(newest, time),
            Some(clock) if era == Era::Future && Era::of(clock, wall) < era => {
                record.doubt(ConcernKind::Future, &past_the_wall_clock(time, wall), doubts);
                record.time = clock;
            }
            Some(clock) if Era::of(clock, wall) < era => {
                let mut streak = streak.unwrap_or(Streak { since: time, records: 0 });
                streak.records += 1;
                if streak.records >= STREAK && time >= streak.since + SKEW {
                    raise(newest, streak.since);
                    return self.examine(newest, wall, record, doubts);
                }
                record.doubt(ConcernKind::Future, &past_the_wall_clock(time, wall), doubts);
                self.pending.streak = Some(streak);
            }
            None if self.horizon.is_none() => *newest = Some(time),
            _ => self.pending.leap = Some(Leap { time, source: record.source.clone(), line: record.line, idle: 0.0 }),
        }
    }

    /// Of two times in a row, the later bears out the earlier. The leap stands if that brings the clock near it.
    fn judge(&mut self, leap: &Leap, next: f64, newest: &mut Option<f64>, wall: f64, doubts: &mut Doubts) {
        let clock = raise(newest, leap.time.min(next));
        if !self.is_leap(clock, leap.time, wall) {
            raise(newest, leap.time);
        } else if Era::of(leap.time, wall) > Era::of(clock, wall) {
            doubts.note(ConcernKind::Future, &leap.source, leap.line, &past_the_wall_clock(leap.time, wall));
        } else if leap.time >= clock + WRONG_DATE {
            let reason = format!("it is dated {} after the event that follows it", span(leap.time - next));
            doubts.note(ConcernKind::Future, &leap.source, leap.line, &reason);
        } else {
            raise(&mut self.pending.farthest, leap.time);
        }
    }

    /// Lets silence bear out a leap that is plausible.
    pub fn pass_idle_time(&mut self, newest: &mut Option<f64>, wall: f64, idle: f64) {
        let Some(leap) = &mut self.pending.leap else { return };
        let waited = leap.idle;
        leap.idle += idle;
        let is_current = (leap.time - wall).abs() <= SKEW;
        let is_plausible = match *newest {
            Some(clock) => leap.idle >= PATIENCE && leap.time < clock + WRONG_DATE,
            None => Era::of(leap.time, wall) == Era::Past,
        };
        if is_current || is_plausible {
            raise(newest, leap.time + waited);
            self.pending.leap = None;
        }
    }

    /// At the end of the input nothing can come late any more, so every time counts that is not known to be wrong.
    pub fn finish(&mut self, newest: &mut Option<f64>) {
        let Pending { leap, farthest, .. } = std::mem::take(&mut self.pending);
        for time in leap.map(|leap| leap.time).into_iter().chain(farthest) {
            raise(newest, time);
        }
    }

    /// When a record is due in a merge, where an outlier must not hold up the rest of its source.
    /// `next` is the time of the record after it.
    pub fn due(&self, time: f64, next: Option<f64>, newest: Option<f64>, wall: f64) -> f64 {
        if newest.is_some_and(|clock| !self.is_leap(clock, time, wall)) {
            return time;
        }
        if newest.is_some_and(|clock| Era::of(clock, wall) < Era::Future) && Era::of(time, wall) == Era::Future {
            return f64::NEG_INFINITY;
        }
        next.filter(|&next| self.is_leap(next, time, wall)).unwrap_or(time)
    }
}

fn past_the_wall_clock(time: f64, wall: f64) -> String {
    format!("it is dated {} past this machine's clock", span(time - wall))
}

fn span(seconds: f64) -> String {
    let units = [(365.25 * DAY, "years"), (DAY, "days"), (3600.0, "hours")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds >= 2.0 * length).unwrap_or((60.0, "minutes"));
    format!("{:.0} {unit}", seconds / length)
}
