//! Fixpoints of any monotone step, by looking at a state again whenever a successor changes.

use std::collections::VecDeque;

use super::{Horizon, Objective, Region};
use crate::limits::Meter;
use crate::{GaveUp, Rows, StateId, StateSet};

const HUB_DEGREE: usize = 64;

/// What a step may depend on, besides the state itself.
pub(crate) trait Successors {
    fn successors(&self, state: StateId) -> impl Iterator<Item = StateId>;
}

/// Calls `update` on the `open` states until it reports no more changes.
pub(crate) fn update_until_stable(
    graph: &impl Successors,
    open: &StateSet,
    meter: &Meter,
    mut update: impl FnMut(StateId) -> Result<bool, GaveUp>,
) -> Result<(), GaveUp> {
    let links: usize = open.iter().map(|state| 1 + graph.successors(state).count()).sum();
    meter.afford(if links > Rows::<StateId>::CAPACITY { usize::MAX } else { 4 * links + 8 * open.universe() })?;
    let backwards = |state| graph.successors(state).chain([state]).map(move |target| (target, state));
    let dependants = Rows::grouping(open.universe(), || open.iter().flat_map(backwards));

    // States with many successors wait for the others, or each step along a chain would look at them again.
    let hubs = StateSet::matching(open.universe(), |state| graph.successors(state).nth(HUB_DEGREE).is_some());
    let mut queues = [open.minus(&hubs), open.and(&hubs)].map(|states| states.iter().collect::<VecDeque<_>>());
    let mut queued = open.clone();
    while let Some(state) = queues.iter_mut().find_map(VecDeque::pop_back) {
        queued.remove(state);
        if update(state)? {
            meter.spend(dependants.row(state).len())?;
            for &dependant in dependants.row(state) {
                if !queued.contains(dependant) {
                    queued.insert(dependant);
                    queues[usize::from(hubs.contains(dependant))].push_front(dependant);
                }
            }
        }
    }
    Ok(())
}

/// Solves a game given only `forces`, which says whether the team can make the next state one of a set.
pub(crate) fn region(
    graph: &impl Successors,
    objective: &Objective,
    meter: &Meter,
    mut forces: impl FnMut(StateId, &StateSet) -> Result<bool, GaveUp>,
) -> Result<Region, GaveUp> {
    let mut region = Region::start(objective, meter)?;
    let open = objective.open();
    match objective.horizon {
        Horizon::Next => {
            region.won = StateSet::empty(open.universe());
            for state in open.iter() {
                if forces(state, &objective.goal)? {
                    region.win(state);
                }
            }
        }
        Horizon::Reach => update_until_stable(graph, &open, meter, |state| {
            let wins = !region.won.contains(state) && forces(state, &region.won)?;
            if wins {
                region.win(state);
            }
            Ok(wins)
        })?,
        Horizon::Stay => {
            region.won = region.won.or(&open);
            update_until_stable(graph, &open, meter, |state| {
                let loses = region.won.contains(state) && !forces(state, &region.won)?;
                if loses {
                    region.won.remove(state);
                }
                Ok(loses)
            })?;
        }
    }
    Ok(region)
}
