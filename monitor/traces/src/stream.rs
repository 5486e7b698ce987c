//! What shaping makes of records, and all that engines, learners and stores ever see of them.

use std::sync::Arc;

use hypermon_specs::Value;

use crate::Print;

/// One event of one trace.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    pub trace: u64,
    pub source: &'a Arc<str>,
    pub line: u64,
    /// Under `step every`, its interval since the run began. Intervals never go back.
    pub interval: Option<u64>,
    /// The event's time, or else the clock's.
    pub time: f64,
    /// One value for each of the scope's [`kept_slots`](crate::kept_slots).
    pub values: &'a [Value],
    /// Those of the values, or none if they have not been worked out.
    pub prints: &'a [Print],
}

impl Step<'_> {
    #[inline(always)]
    pub fn print(&self, column: usize) -> Print {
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
    fn begin(&mut self, trace: u64, key: &[Value]);
    fn step(&mut self, step: &Step<'_>);
    fn end(&mut self, trace: u64);
    /// Under `step every`: each running trace has empty steps up to and including this interval.
    fn pad(&mut self, _interval: u64) {}
    /// The windows before the one that holds this time are complete.
    fn close_windows(&mut self, _time: f64) {}
}

/// Listens to the shaped streams beside the trace engine.
pub trait Observer {
    fn stream(&mut self, scope: usize) -> Option<&mut dyn Stream>;
}

impl Observer for () {
    fn stream(&mut self, _: usize) -> Option<&mut dyn Stream> {
        None
    }
}

pub(crate) struct Both<'a, S>(pub &'a mut S, pub Option<&'a mut dyn Stream>);

impl<S: Stream> Both<'_, S> {
    #[inline]
    fn second(&mut self, tell: impl FnOnce(&mut dyn Stream)) {
        if let Some(stream) = &mut self.1 {
            tell(*stream);
        }
    }
}

impl<S: Stream> Stream for Both<'_, S> {
    fn begin(&mut self, trace: u64, key: &[Value]) {
        self.0.begin(trace, key);
        self.second(|stream| stream.begin(trace, key));
    }

    #[inline(always)]
    fn step(&mut self, step: &Step<'_>) {
        self.0.step(step);
        self.second(|stream| stream.step(step));
    }

    fn end(&mut self, trace: u64) {
        self.0.end(trace);
        self.second(|stream| stream.end(trace));
    }

    fn pad(&mut self, interval: u64) {
        self.0.pad(interval);
        self.second(|stream| stream.pad(interval));
    }

    fn close_windows(&mut self, time: f64) {
        self.0.close_windows(time);
        self.second(|stream| stream.close_windows(time));
    }
}
