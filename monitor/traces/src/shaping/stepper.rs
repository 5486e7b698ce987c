//! Turns events into clock intervals, of which each keeps a trace's last event: `step every`.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hypermon_specs::{ConcernKind, Value};
use hypermon_stored::{self as stored, Doubts};

use super::identity::Remap;
use crate::{Step, Stream, TraceId};

/// Holds a stream back until its intervals are closed.
#[derive(Clone, Debug, Default)]
pub(super) struct Stepper {
    seconds: f64,
    /// The interval of step 0.
    origin: Option<i64>,
    begun: Vec<(TraceId, Vec<Value>)>,
    steps: Vec<HeldStep>,
    ended: Vec<TraceId>,
    /// Per trace, its newest place in `steps`, which the next event most likely replaces.
    newest: HashMap<TraceId, usize>,
    /// The place of the time among a step's values.
    time_column: Option<usize>,
    /// The events that have given way since these were last taken.
    pub dropped: Doubts,
}

#[derive(Clone, Debug)]
struct HeldStep {
    trace: TraceId,
    source: Arc<str>,
    line: u64,
    time: f64,
    values: Vec<Value>,
}

impl HeldStep {
    /// Notes that an event with these values takes its place, unless only their times differ.
    fn give_way(&self, values: &[Value], time_column: Option<usize>, dropped: &mut Doubts) {
        let differs = |column: usize| Some(column) != time_column && self.values[column] != values[column];
        if (0..values.len()).any(differs) {
            dropped.note(ConcernKind::DroppedInStep, &self.source, self.line, "a later event took its step");
        }
    }
}

/// The number of the epoch-aligned interval that holds `time`.
pub(crate) fn interval(time: f64, seconds: f64) -> i64 {
    let nearest = (time / seconds).round();
    // A time such as 0.3 is on a boundary of 100 ms, though not as a double.
    let on_boundary = (nearest * seconds - time).abs() <= time.abs() * f64::EPSILON * 2.0;
    (if on_boundary { nearest } else { (time / seconds).floor() }) as i64
}

impl Stepper {
    pub fn held_steps(&self) -> usize {
        self.steps.len()
    }

    pub fn new(seconds: f64, time_column: Option<usize>) -> Self {
        Self { seconds, time_column, ..Self::default() }
    }

    /// Passes on the intervals up to `last`. If it `pads`, running traces get empty steps up to there.
    pub fn release(&mut self, last: i64, pads: bool, stream: &mut impl Stream) {
        let (seconds, mut steps) = (self.seconds, std::mem::take(&mut self.steps));
        let place = |step: &HeldStep| (interval(step.time, seconds), step.trace);
        steps.sort_by_cached_key(place);
        self.steps = steps.split_off(steps.partition_point(|step| place(step).0 <= last));
        self.newest.clear();
        self.origin = self.origin.or(steps.first().map(|step| place(step).0));
        let Some(origin) = self.origin else { return };
        // A trace begins with its first step, and ends after its last.
        let unfinished: HashSet<TraceId> = self.traces().collect();
        let mut unbegun = unfinished.clone();
        if !unbegun.is_empty() {
            steps.iter().for_each(|step| _ = unbegun.remove(&step.trace));
        }
        for (trace, key) in self.begun.extract_if(.., |(trace, _)| !unbegun.contains(trace)) {
            stream.begin(trace, &key);
        }
        let mut steps = steps.into_iter().peekable();
        while let Some(step) = steps.next() {
            if let Some(next) = steps.peek().filter(|next| place(next) == place(&step)) {
                step.give_way(&next.values, self.time_column, &mut self.dropped);
                continue;
            }
            let HeldStep { trace, source, line, time, values } = &step;
            let interval = Some(place(&step).0.abs_diff(origin));
            stream.step(&Step {
                trace: *trace,
                source,
                line: *line,
                interval,
                time: *time,
                values,
                prints: &[],
                echoes: &[],
            });
        }
        self.ended.extract_if(.., |trace| !unfinished.contains(trace)).for_each(|trace| stream.end(trace));
        if pads {
            stream.pad(last.abs_diff(origin));
        }
    }

    pub fn traces(&self) -> impl Iterator<Item = TraceId> {
        self.steps.iter().map(|step| step.trace)
    }

    pub fn save(&self) -> stored::Stepper {
        let mut steps = Vec::new();
        for HeldStep { trace, source, line, time, values } in self.steps.iter().cloned() {
            steps.push(stored::HeldStep { trace, source, line, time, values });
        }
        let Self { seconds, origin, .. } = *self;
        stored::Stepper { seconds, origin, begun: self.begun.clone(), steps, ended: self.ended.clone() }
    }

    pub fn restore(saved: stored::Stepper, columns: &Remap, time_column: Option<usize>) -> Self {
        let stored::Stepper { seconds, origin, begun, steps, ended } = saved;
        let mut stepper = Self { seconds, origin, begun, ended, time_column, ..Self::default() };
        for stored::HeldStep { trace, source, line, time, values } in steps {
            stepper.newest.insert(trace, stepper.steps.len());
            stepper.steps.push(HeldStep { trace, source, line, time, values: columns.apply(&values) });
        }
        stepper
    }
}

impl Stream for Stepper {
    fn begin(&mut self, trace: TraceId, key: &[Value]) {
        self.begun.push((trace, key.to_vec()));
    }

    fn step(&mut self, step: &Step<'_>) {
        let place = self.newest.entry(step.trace).or_insert(self.steps.len());
        match self
            .steps
            .get_mut(*place)
            .filter(|held| interval(held.time, self.seconds) == interval(step.time, self.seconds))
        {
            Some(held) => {
                held.give_way(step.values, self.time_column, &mut self.dropped);
                held.values.clone_from_slice(step.values);
                (held.source, held.line, held.time) = (step.source.clone(), step.line, step.time);
            }
            None => {
                *place = self.steps.len();
                let Step { trace, line, time, .. } = *step;
                self.steps.push(HeldStep {
                    trace,
                    source: step.source.clone(),
                    line,
                    time,
                    values: step.values.to_vec(),
                });
            }
        }
    }

    fn end(&mut self, trace: TraceId) {
        self.ended.push(trace);
    }
}
