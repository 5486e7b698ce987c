//! What one aggregate knows of one trace or key.

use std::cmp::Ordering;
use std::collections::VecDeque;

use hashbrown::HashMap;
use hypermon_specs::{Measure, Nanos, Period, Value};

use super::sum::Sum;

/// What an aggregate computes, whatever it reads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Method {
    pub measure: Measure,
    pub within: Option<Period>,
}

#[derive(Clone, Debug)]
pub(crate) struct Tally {
    pub total: Total,
    /// Under `within`, the events that count, by time. They stay for a second period, for the sake of late events.
    /// `lowest` and `highest` keep only those that no later one beats.
    pub events: VecDeque<(Nanos, Value)>,
    /// How many of `events` lie before the window, and so are not in `total`.
    pub outside: usize,
    /// The time of the newest event, whether or not it counted.
    pub newest: Nanos,
    /// The time of the newest event that has been let go.
    pub forgotten: Nanos,
}

#[derive(Clone, Debug)]
pub(crate) enum Total {
    Count(u64),
    /// Each value with how often it occurs.
    Values(HashMap<Value, u64>),
    Sum(Sum),
    /// Only without a window.
    Extreme(Value),
}

impl Total {
    fn add(&mut self, value: &Value) {
        match self {
            Self::Count(count) => *count += 1,
            Self::Values(values) => *values.entry(value.clone()).or_default() += 1,
            Self::Sum(sum) => sum.add(value),
            Self::Extreme(_) => {}
        }
    }

    fn remove(&mut self, value: &Value) {
        match self {
            Self::Count(count) => *count -= 1,
            Self::Values(values) => match values.get_mut(value) {
                Some(occurrences @ 2..) => *occurrences -= 1,
                _ => _ = values.remove(value),
            },
            Self::Sum(sum) => sum.remove(value),
            Self::Extreme(_) => {}
        }
    }
}

impl Method {
    fn counts(self, value: &Value) -> bool {
        match self.measure {
            Measure::Count => value.holds(),
            Measure::Distinct => !value.is_null(),
            _ => matches!(value, Value::Int(_) | Value::Float(_) | Value::Big(_)),
        }
    }

    fn seeks_extreme(self) -> bool {
        matches!(self.measure, Measure::Lowest | Measure::Highest)
    }

    fn beats(self, number: &Value, other: &Value) -> bool {
        number.order(other) == Some(if self.measure == Measure::Lowest { Ordering::Less } else { Ordering::Greater })
    }
}

impl Tally {
    pub fn new(method: Method) -> Self {
        let total = match method.measure {
            Measure::Count => Total::Count(0),
            Measure::Distinct => Total::Values(HashMap::new()),
            Measure::Sum | Measure::Mean => Total::Sum(Sum::ZERO),
            Measure::Lowest | Measure::Highest => Total::Extreme(Value::Null),
        };
        Self { total, events: VecDeque::new(), outside: 0, newest: Nanos::MIN, forgotten: Nanos::MIN }
    }

    /// Whether an event at this time is too late for its window to be what its author means.
    pub fn is_too_late(&self, method: Method, time: Nanos) -> bool {
        method.within.is_some_and(|Period(period)| {
            time < self.newest.saturating_sub(period) || time.saturating_sub(period) < self.forgotten
        })
    }

    /// Takes an event, and gives the aggregate's value at it.
    pub fn add(&mut self, method: Method, time: Nanos, value: &Value) -> Value {
        self.newest = self.newest.max(time);
        match (method.within, &mut self.total) {
            (Some(period), _) => self.add_to_window(method, period, time, value),
            (None, _) if !method.counts(value) => {}
            (None, Total::Extreme(best)) if best.is_null() || method.beats(value, best) => *best = value.clone(),
            (None, total) => total.add(value),
        }
        match &self.total {
            Total::Count(count) => (*count).into(),
            Total::Values(values) => (values.len() as u64).into(),
            Total::Sum(sum) if method.measure == Measure::Mean => sum.mean(),
            Total::Sum(sum) => sum.total(),
            Total::Extreme(best) => self.events.get(self.outside).map_or(best, |(_, first)| first).clone(),
        }
    }

    fn add_to_window(&mut self, method: Method, Period(period): Period, time: Nanos, value: &Value) {
        self.open_window_after(time.saturating_sub(period));
        if method.counts(value) {
            self.insert(method, time, value);
        }
        let stale = self.newest.saturating_sub(period).saturating_sub(period);
        while self.outside > 0
            && let Some((time, _)) = self.events.pop_front_if(|(time, _)| *time <= stale)
        {
            self.forgotten = self.forgotten.max(time);
            self.outside -= 1;
        }
    }

    /// Makes `total` that of the events after `opening`. For a late event the edge moves back.
    fn open_window_after(&mut self, opening: Nanos) {
        while let Some((time, value)) = self.events.get(self.outside)
            && *time <= opening
        {
            self.total.remove(value);
            self.outside += 1;
        }
        while self.outside > 0 && self.events[self.outside - 1].0 > opening {
            self.outside -= 1;
            self.total.add(&self.events[self.outside].1);
        }
    }

    fn insert(&mut self, method: Method, time: Nanos, value: &Value) {
        let mut place = self.events.len();
        if self.events.back().is_some_and(|&(newest, _)| newest > time) {
            place = self.events.partition_point(|&(known, _)| known <= time);
        }
        if method.seeks_extreme() {
            if self.events.get(place).is_some_and(|(_, later)| !method.beats(value, later)) {
                return;
            }
            while place > 0 && !method.beats(&self.events[place - 1].1, value) {
                place -= 1;
                self.events.remove(place);
            }
            self.outside = self.outside.min(place);
        }
        self.total.add(value);
        self.events.insert(place, (time, value.clone()));
    }

    /// An estimate of what it holds besides itself.
    pub fn bytes(&self) -> usize {
        let values = if let Total::Values(values) = &self.total { values.allocation_size() } else { 0 };
        values + self.events.capacity() * size_of::<(Nanos, Value)>()
    }
}
