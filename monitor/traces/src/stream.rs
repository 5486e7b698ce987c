//! What shaping makes of records, and all that engines, learners and stores ever see of them.

use std::sync::Arc;

use hypermon_specs::Value;

use crate::TraceId;
use crate::cell::Print;

/// One event of one trace.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    pub trace: TraceId,
    pub source: &'a Arc<str>,
    pub line: u64,
    /// Under `step every`, its interval since the run began. Intervals never go back.
    pub interval: Option<u64>,
    /// The event's time, or else the clock's.
    pub time: f64,
    /// One value for each of the scope's [`kept_slots`](crate::kept_slots).
    pub values: &'a [Value],
    /// Those of the values, or none if they have not been worked out.
    pub(crate) prints: &'a [Print],
    /// For each value, whether it is an echo of the step just before in the stream. It is empty if that is not known.
    pub(crate) echoes: &'a [bool],
}

impl Step<'_> {
    #[inline(always)]
    pub(crate) fn print(&self, column: usize) -> Print {
        match self.prints.get(column) {
            Some(&print) => print,
            None => work_out(&self.values[column]),
        }
    }
}

#[inline(never)]
fn work_out(value: &Value) -> Print {
    Print::of(value)
}

/// Takes the shaped stream of one scope.
pub trait Stream {
    /// Precedes a trace's steps. Ids are never used twice.
    fn begin(&mut self, trace: TraceId, key: &[Value]);
    fn step(&mut self, step: &Step<'_>);
    fn end(&mut self, trace: TraceId);
    /// Under `step every`: each running trace has empty steps up to and including this interval.
    fn pad(&mut self, _interval: u64) {}
    /// The windows before the one that holds this time are complete.
    fn close_windows(&mut self, _time: f64) {}
    /// In a live scope with deadlines: the clock has reached this time.
    fn pass_time(&mut self, _now: f64) {}
    /// In such a scope: the next step lags behind the clock, which stands at this time. No deadline passes by that.
    fn lag_behind(&mut self, _now: f64) {}
    /// In a replay with deadlines: the input is over, and its clock stands at this time.
    fn stop_clock(&mut self, _now: f64) {}
}
