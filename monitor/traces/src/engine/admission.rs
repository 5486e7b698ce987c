//! Runs the parts that read one trace, once per trace, and tells for which sides that qualifies it.

use std::convert::Infallible;

use super::Change;
use super::parts::Cursor;
use crate::ltl::{Automaton, TooLarge};
use crate::plan::atoms::{Mask, members};
use crate::plan::goal::PartId;
use crate::plan::{Component, Plan};
use crate::store::{Store, TraceIndex};
use crate::warm::touch;

pub(crate) struct Admission {
    parts: Vec<PartId>,
    /// Per trace, one for each of `parts`.
    cursors: Vec<Cursor>,
}

impl Admission {
    pub fn new(plan: &Plan) -> Self {
        Self { parts: plan.lone_parts(), cursors: Vec::new() }
    }

    pub fn warm(&self, changes: &[Change]) {
        touch(
            changes
                .iter()
                .filter_map(|change| Some(self.cursors.get(change.trace as usize * self.parts.len())?.step.into())),
        );
    }

    /// Reads what is new of a trace, and tells whether that decided a part.
    #[inline]
    pub fn advance(
        &mut self,
        plan: &Plan,
        automata: &mut [Automaton],
        store: &Store,
        trace: TraceIndex,
    ) -> Result<bool, TooLarge> {
        if self.parts.is_empty() {
            return Ok(false);
        }
        let start = trace as usize * self.parts.len();
        if self.cursors.len() < start + self.parts.len() {
            self.cursors.resize(start + self.parts.len(), Cursor::START);
        }
        let (newest, running) = (store.trace(trace).steps - 1, !store.has_ended(trace));
        let (row, mut decided) = (store.row(trace, newest), false);
        for (&part, cursor) in self.parts.iter().zip(&mut self.cursors[start..]) {
            match cursor.state.verdict() {
                Some(_) => continue,
                None if running && cursor.step == newest && plan.parts[part].awaits == 0 => {
                    cursor.read_one(plan, &mut automata[part], store, trace, row)?;
                }
                None => cursor.advance(plan, part, &mut automata[part], store, |_| trace)?,
            }
            decided |= cursor.state.verdict().is_some();
        }
        Ok(decided)
    }

    pub fn cursor(&self, trace: TraceIndex, part: PartId) -> Option<Cursor> {
        let place = self.parts.binary_search(&part).ok()?;
        Some(self.cursors[trace as usize * self.parts.len() + place])
    }

    /// The sides of `component` for which `trace` has met all that is asked of it alone.
    pub fn sides(&self, component: &Component, store: &Store, trace: TraceIndex) -> Mask {
        let mut verdict =
            |part| Ok::<_, Infallible>(self.cursor(trace, part).and_then(|cursor| cursor.state.verdict()));
        let mut sides = 0;
        for ((side, var), condition) in members(component.vars).enumerate().zip(&component.admission) {
            let ready = component.awaits & 1 << var == 0 || store.has_ended(trace);
            sides |= Mask::from(ready && condition.evaluate(&mut verdict) == Ok(Some(true))) << side;
        }
        sides
    }

    /// The last step at which a part that `component` asks of `side` was decided for `trace`.
    pub fn decided_at(&self, component: &Component, side: usize, trace: TraceIndex) -> u32 {
        let cursors = component.admission[side].parts().into_iter().filter_map(|part| self.cursor(trace, part));
        cursors.filter(|cursor| cursor.state.verdict().is_some()).map(|cursor| cursor.step).max().unwrap_or(0)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.cursors[..])
    }
}
