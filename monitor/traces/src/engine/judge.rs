//! Judges one tuple at a time, as the fallback must, and says so when that gets costly.

use hashbrown::HashMap;

use super::parts::Cursor;
use crate::ltl::{Automaton, TooLarge};
use crate::matches::Tuple;
use crate::plan::atoms::members;
use crate::plan::explain::reason;
use crate::plan::goal::{Condition, PartId};
use crate::plan::{Method, Plan};
use crate::store::{Store, TraceIndex};
use crate::thresholds;

/// A run this long is remembered, so that long traces are not read again as they grow.
const LONG_RUN: u32 = if thresholds::ARE_TINY { 2 } else { 256 };
const REMEMBERED_RUNS: usize = 1 << 20;
/// About a second's work.
const FIRST_WARNING: u64 = 50_000_000;

pub(crate) struct Judge {
    property: String,
    /// Why no index serves.
    reason: &'static str,
    long_runs: HashMap<(PartId, Tuple), Cursor>,
    /// The steps read so far.
    pub work: u64,
    next_warning: u64,
}

impl Judge {
    pub fn new(property: &str, method: &Method) -> Self {
        let reason = match method {
            Method::Fallback(obstacle) => reason(*obstacle),
            _ => "its index does not serve for these traces",
        };
        Self { property: property.into(), reason, long_runs: HashMap::new(), work: 0, next_warning: FIRST_WARNING }
    }

    /// The step by which `condition` came true, if it has. `traces` has one trace per variable.
    pub fn decided_at(
        &mut self,
        condition: &Condition,
        plan: &Plan,
        automata: &mut [Automaton],
        store: &Store,
        traces: &[TraceIndex],
    ) -> Result<Option<u32>, TooLarge> {
        let mut last_step = 0;
        let verdict = condition.evaluate(&mut |part| {
            let read = || members(plan.parts[part].vars).map(|var| traces[var]);
            let are_long = read().all(|trace| store.trace(trace).steps >= LONG_RUN);
            let key = are_long.then(|| (part, read().collect::<Tuple>()));
            let mut cursor = key.as_ref().and_then(|key| self.long_runs.get(key)).cloned().unwrap_or(Cursor::START);
            let from = cursor.step;
            cursor.advance(plan, part, &mut automata[part], store, |var| traces[var])?;
            self.work += 1 + u64::from(cursor.step.saturating_sub(from));
            let was_remembered = from > 0;
            let has_room = self.long_runs.len() < REMEMBERED_RUNS;
            if let Some(key) = key
                && (was_remembered || cursor.step >= LONG_RUN && has_room)
            {
                self.long_runs.insert(key, cursor.clone());
            }
            if cursor.state.verdict().is_some() {
                last_step = last_step.max(cursor.step);
            }
            Ok(cursor.state.verdict())
        })?;
        if self.work >= self.next_warning {
            self.next_warning *= 8;
            let Self { property, reason, .. } = self;
            let millions = self.work / 1_000_000;
            let traces = store.traces.len();
            tracing::warn!(
                "`{property}` compares traces tuple by tuple, because {reason}, and its cost is climbing: \
                 {millions} million steps so far for {traces} traces"
            );
        }
        Ok((verdict == Some(true)).then_some(last_step))
    }

    pub fn bytes(&self) -> usize {
        self.long_runs.allocation_size()
    }
}
