//! Runs the parts that read one trace, once per trace, and tells which sides of a component the trace may stand for.

use std::convert::Infallible;

use super::parts::Cursor;
use crate::cell::Cell;
use crate::ltl::{Automaton, TooLarge};
use crate::plan::atoms::{Mask, Operand, Test, members};
use crate::plan::goal::PartId;
use crate::plan::{Component, Plan};
use crate::store::{Change, Store, TraceIndex};

const UNREAD: u32 = u32::MAX;

pub(crate) struct Admission {
    parts: Vec<PartId>,
    /// Per trace, its place among those that have been read. With a shortlist they are few.
    places: Vec<u32>,
    /// For each of those, one for each of `parts`.
    cursors: Vec<Cursor>,
}

impl Admission {
    pub fn new(plan: &Plan) -> Self {
        Self { parts: plan.lone_parts(), places: Vec::new(), cursors: Vec::new() }
    }

    /// Returns the places in `changes` of those that may have qualified their trace for a side.
    pub fn advance(
        &mut self,
        plan: &Plan,
        automata: &mut [Automaton],
        store: &Store,
        changes: &[Change],
    ) -> Result<Vec<usize>, TooLarge> {
        let mut may_qualify: Vec<bool> = changes.iter().map(|change| change.from == 0 || change.ended).collect();
        if !self.parts.is_empty() {
            self.run_parts(plan, automata, store, changes, &mut may_qualify)?;
        }
        Ok((0..changes.len()).filter(|&place| may_qualify[place]).collect())
    }

    /// Moves each changed trace through each part, and sets `decided` for the changes that gave a part its verdict.
    ///
    /// Most changes are one event, so the atoms are first tested on the newest rows of the whole batch. That gives each
    /// change a *letter*, with one bit per atom, and the step is then one look-up in a table.
    fn run_parts(
        &mut self,
        plan: &Plan,
        automata: &mut [Automaton],
        store: &Store,
        changes: &[Change],
        decided: &mut [bool],
    ) -> Result<(), TooLarge> {
        let stride = self.parts.len();
        self.places.resize(store.traces.len(), UNREAD);
        for change in changes {
            if self.places[change.trace] == UNREAD {
                self.places[change.trace] = (self.cursors.len() / stride) as u32;
                self.cursors.resize(self.cursors.len() + stride, Cursor::START);
            }
        }
        let newest_rows: Vec<&[Cell]> = changes.iter().map(|change| change.newest_row(store)).collect();
        let mut letters = vec![0; changes.len()];
        for (place, &part) in self.parts.iter().enumerate() {
            let automaton = &mut automata[part];
            let has_letters = plan.parts[part].awaits == 0
                && automaton.timers().is_empty()
                && automaton.atoms.len() <= u64::BITS as usize;
            letters.fill(0);
            if has_letters {
                for &atom in automaton.atoms.iter().rev() {
                    append_atom(&mut letters, &plan.atoms.list[atom].test, store, changes, &newest_rows);
                }
            }
            for ((change, &letter), decided) in changes.iter().zip(&letters).zip(&mut *decided) {
                let cursor = &mut self.cursors[self.places[change.trace] as usize * stride + place];
                match cursor.state.verdict() {
                    Some(_) => continue,
                    None if has_letters && !change.ended && cursor.step + 1 == change.to => {
                        cursor.state = automaton.step_on(cursor.state, letter)?;
                        cursor.step += u32::from(cursor.state.verdict().is_none());
                    }
                    None => cursor.advance(plan, part, automaton, store, |_| change.trace)?,
                }
                *decided |= cursor.state.verdict().is_some();
            }
        }
        Ok(())
    }

    pub fn cursor(&self, trace: TraceIndex, part: PartId) -> Option<&Cursor> {
        let place = self.parts.binary_search(&part).ok()?;
        self.cursors.get(self.places[trace] as usize * self.parts.len() + place)
    }

    pub fn sides(&self, component: &Component, store: &Store, trace: TraceIndex) -> Mask {
        sides(component, store, trace, |part| self.cursor(trace, part)?.state.verdict())
    }

    /// The last step at which a part that `component` asks of `side` was decided for `trace`.
    pub fn decided_at(&self, component: &Component, side: usize, trace: TraceIndex) -> u32 {
        let cursors = component.admission[side].parts().into_iter().filter_map(|part| self.cursor(trace, part));
        cursors.filter(|cursor| cursor.state.verdict().is_some()).map(|cursor| cursor.step).max().unwrap_or(0)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.places[..]) + size_of_val(&self.cursors[..])
    }
}

/// The sides of `component` for which `trace` has met all that is asked of it alone, given its parts' verdicts.
pub(super) fn sides(
    component: &Component,
    store: &Store,
    trace: TraceIndex,
    verdict: impl Fn(PartId) -> Option<bool>,
) -> Mask {
    let mut sides = 0;
    for ((side, var), condition) in members(component.vars).enumerate().zip(&component.admission) {
        let ready = component.awaits & 1 << var == 0 || store.has_ended(trace);
        let is_met = condition.evaluate(&mut |part| Ok::<_, Infallible>(verdict(part))) == Ok(Some(true));
        sides |= Mask::from(ready && is_met) << side;
    }
    sides
}

/// Shifts into each letter whether `test` holds in its row.
fn append_atom(letters: &mut [u64], test: &Test<Operand>, store: &Store, changes: &[Change], rows: &[&[Cell]]) {
    let append = |letter: &mut u64, holds: bool| *letter = *letter << 1 | u64::from(holds);
    let rows = letters.iter_mut().zip(rows);
    if let Some((column, cell)) = test.column_and_constant() {
        return rows.for_each(|(letter, row)| append(letter, row[column] == cell));
    }
    for ((letter, row), change) in rows.zip(changes) {
        append(letter, test.holds(&store.values, |operand| store.read(change.trace, row, operand.term)));
    }
}
