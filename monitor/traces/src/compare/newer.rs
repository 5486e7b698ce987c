//! Searches among only the traces that began after a fix.
//!
//! An engine names one partner for each trace. If that is an older trace, the tuple is dropped, and the engine would
//! never tell that a newer one does as well. So each cut has an engine that has not seen the older traces.

use hypermon_stored::Cut;

use super::docket::Docket;
use super::plan_of;
use crate::engine::{Decision, Engine};
use crate::ltl::TooLarge;
use crate::store::{Change, Store};

/// Each costs up to as much as the property's own engine. The leak of an earlier fix still shows among the traces
/// that are newer than the oldest of these.
const MOST_CUTS: usize = 8;

#[derive(Default)]
pub(super) struct NewerEngines(Vec<(Cut, Engine)>);

impl NewerEngines {
    /// Gives each recent cut an engine. Unless they are all about to read the store again, a new cut must be of now.
    pub fn follow(&mut self, docket: &Docket, store: &Store) {
        let mut known = std::mem::take(&mut self.0);
        for fix in docket.fixes.list.iter().rev().filter(|_| docket.variables.len() > 1) {
            let is_same = |(cut, _): &(Cut, Engine)| cut.first_new == fix.cut.first_new;
            let has_older = store.traces.iter().any(|trace| fix.cut.is_older(trace.id));
            if !has_older || self.0.iter().any(is_same) || self.0.len() == MOST_CUTS {
                continue;
            }
            self.0.push(known.iter().position(is_same).map(|place| known.swap_remove(place)).unwrap_or_else(|| {
                let plan = plan_of(docket.scope(), docket.property(), &docket.options, &mut (*store.layout).clone());
                (fix.cut.clone(), Engine::new(&docket.name, plan, &docket.options.crew))
            }));
        }
    }

    pub fn advance(&mut self, store: &Store, changes: &[Change]) -> Result<(), TooLarge> {
        for (cut, engine) in &mut self.0 {
            let is_newer = |change: &Change| !cut.is_older(store.trace(change.trace).id);
            engine.advance(store, &changes.iter().copied().filter(is_newer).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Only a live monitor has fixes, so it always sweeps.
    pub fn search(&mut self, store: &Store, in_full: bool) -> Result<(), TooLarge> {
        for (_, engine) in &mut self.0 {
            engine.sweep_joins(store);
            engine.run_fallbacks(store, in_full)?;
        }
        Ok(())
    }

    /// Forgets every trace.
    pub fn reset(&mut self) {
        self.0.iter_mut().for_each(|(_, engine)| engine.reset());
    }

    pub fn take_decisions(&mut self) -> impl Iterator<Item = Decision> {
        self.0.iter_mut().flat_map(|(_, engine)| engine.decisions.drain(..))
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|(_, engine)| engine.bytes()).sum()
    }
}
