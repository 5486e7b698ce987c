//! The game on beliefs: the sets of worlds in which the run may be, with its goal still open.

use std::collections::{BTreeMap, BTreeSet};

use super::conditions::{Conditions, Fate};
use super::worlds::{Assignments, Worlds};
use crate::limits::Meter;
use crate::logic::common::product::{Position, Product};
use crate::logic::common::team::Team;
use crate::solver::{Game, Horizon, Outcome, Round};
use crate::{GaveUp, Interner, StateId, StateSet};

/// `None` once the goal is missed in some world. It is met in all if none is left.
type Belief = Option<BTreeSet<u32>>;

/// A state, and one choice of the members' capacities.
pub(super) struct Start {
    pub state: StateId,
    pub capacities: Vec<usize>,
    pub position: Position,
    pub world: u32,
}

pub(super) struct Beliefs {
    pub team: Team,
    pub worlds: Worlds,
    pub conditions: Conditions,
    pub product: Product,
    beliefs: Interner<Belief>,
    belief_bytes: usize,
    positions: Interner<(StateId, u32)>,
}

impl Beliefs {
    pub fn new(team: Team, worlds: Worlds, conditions: Conditions) -> Self {
        let (product, beliefs, positions) = Default::default();
        Self { team, worlds, conditions, product, beliefs, belief_bytes: 0, positions }
    }

    pub fn fate(&self, position: Position) -> Fate {
        match &self.beliefs[self.positions[position as usize].1 as usize] {
            None => Fate::Lost,
            Some(open) if open.is_empty() => Fate::Won,
            Some(_) => Fate::Open,
        }
    }

    pub fn explore(
        &mut self,
        assignments: &Assignments,
        wanted: &StateSet,
        meter: &Meter,
    ) -> Result<Vec<Start>, GaveUp> {
        let members = self.team.members.clone();
        let share = |assignment: &[usize]| members.iter().map(|&member| assignment[member]).collect::<Vec<_>>();
        let mut starts = Vec::new();
        for capacities in assignments.0.iter().map(|assignment| share(assignment)).collect::<Interner<_>>() {
            meter.spend(4 * assignments.0.len() + 32 * wanted.len())?;
            meter.afford(self.bytes().saturating_add((starts.len() + wanted.len()) * (128 + 8 * members.len())))?;
            let world = self.worlds.first(assignments.matching(|assignment| share(assignment) == capacities));
            for state in wanted.iter() {
                let mut belief = Some(BTreeSet::new());
                match self.conditions.horizon() {
                    Horizon::Next => belief = Some(BTreeSet::from([world])),
                    _ => self.arrive(&mut belief, state, world),
                }
                starts.push(Start {
                    state,
                    capacities: capacities.clone(),
                    position: self.position(state, belief),
                    world,
                });
            }
        }
        let mut round = Round::default();
        while let Some(&(state, belief)) = self.positions.get_index(self.product.len()) {
            if let Some(worlds) = self.beliefs[belief as usize].clone().filter(|open| !open.is_empty()) {
                self.team.round(state, &mut round, meter)?;
                for option in 0..round.options.len() as u32 {
                    self.add_option(state, &worlds, &round, option, meter)?;
                }
            }
            self.product.add_position(state);
            meter.afford(self.bytes())?;
        }
        Ok(starts)
    }

    /// Leaves out an option that the members' capacities forbid.
    fn add_option(
        &mut self,
        state: StateId,
        worlds: &BTreeSet<u32>,
        round: &Round,
        option: u32,
        meter: &Meter,
    ) -> Result<(), GaveUp> {
        let mut by_target = BTreeMap::new();
        for step in round.outcomes(option) {
            for &world in worlds {
                if let Some(world) = self.worlds.after(&self.team.model, world, state, step, meter)? {
                    let (_, belief) = by_target.entry(step.target).or_insert((step.label, Some(BTreeSet::new())));
                    self.arrive(belief, step.target, world);
                }
            }
        }
        if by_target.is_empty() {
            return Ok(());
        }
        let outcome = |(target, (label, belief))| Outcome { target: self.position(target, belief), label };
        let outcomes: Vec<Outcome> = by_target.into_iter().map(outcome).collect();
        self.product.add_option(option, &outcomes, meter)
    }

    fn arrive(&self, belief: &mut Belief, state: StateId, world: u32) {
        match (self.conditions.fate(state, self.worlds.knowledge(world)), &mut *belief) {
            (Fate::Lost, _) => *belief = None,
            (Fate::Open, Some(open)) => open.extend([world]),
            _ => {}
        }
    }

    fn position(&mut self, state: StateId, belief: Belief) -> Position {
        let bytes = 128 + 12 * belief.as_ref().map_or(0, BTreeSet::len);
        let (belief, is_new) = self.beliefs.insert_full(belief);
        self.belief_bytes += if is_new { bytes } else { 0 };
        self.positions.insert_full((state, belief as u32)).0 as Position
    }

    fn bytes(&self) -> usize {
        self.product.bytes(self.positions.len()) + self.worlds.bytes() + self.belief_bytes
    }
}
