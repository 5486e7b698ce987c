//! What a run so far says about the agents' capacities, and what it tells each agent.

use crate::limits::Meter;
use crate::model::annotations::Capacities;
use crate::solver::Outcome;
use crate::{AgentId, GaveUp, Interner, Model, StateId, StateSet};

/// Every way to give each agent one of its capacities.
pub(super) struct Assignments(pub Vec<Vec<usize>>);

impl Assignments {
    pub fn new(capacities: &Capacities, meter: &Meter) -> Result<Self, GaveUp> {
        let agents = capacities.of_agent.len();
        let count = capacities.of_agent.iter().fold(1usize, |count, own| count.saturating_mul(own.len()));
        meter.spend(count.saturating_mul(agents))?;
        meter.afford(if count > u32::MAX as usize { usize::MAX } else { count * (48 + 16 * agents) })?;
        let mut all = vec![Vec::new()];
        for own in &capacities.of_agent {
            all = all
                .iter()
                .flat_map(|before| own.iter().map(move |&capacity| [&before[..], &[capacity]].concat()))
                .collect();
        }
        Ok(Self(all))
    }

    pub fn matching(&self, test: impl Fn(&[usize]) -> bool) -> StateSet {
        StateSet::matching(self.0.len(), |assignment| test(&self.0[assignment as usize]))
    }
}

/// A world is a list of sets of assignments: those that allow the run, then those that each knower cannot rule out.
pub(super) struct Worlds {
    knowers: Vec<AgentId>,
    /// By label, the assignments that allow its actions.
    allowing: Vec<StateSet>,
    worlds: Interner<Vec<StateSet>>,
    /// The bytes of one set.
    set_bytes: usize,
}

impl Worlds {
    pub fn new(
        model: &Model,
        capacities: &Capacities,
        assignments: &Assignments,
        knowers: Vec<AgentId>,
        meter: &Meter,
    ) -> Result<Self, GaveUp> {
        let set_bytes = 64 + assignments.0.len() / 8;
        meter.afford(set_bytes.saturating_mul(model.labels.labels.len()))?;
        let mut allowing = Vec::new();
        for label in &model.labels.labels {
            meter.spend(assignments.0.len() * label.choices.len())?;
            allowing.push(assignments.matching(|assignment| {
                label.choices.iter().all(|choice| capacities.actions[assignment[choice.agent]].contains(&choice.action))
            }));
        }
        Ok(Self { knowers, allowing, worlds: Interner::default(), set_bytes })
    }

    pub fn bytes(&self) -> usize {
        self.set_bytes * (self.allowing.len() + self.worlds.len() * (2 + self.knowers.len()))
    }

    /// The world in which nobody has learned anything, and one of `possible` is in force.
    pub fn first(&mut self, possible: StateSet) -> u32 {
        let ignorance = vec![StateSet::full(possible.universe()); self.knowers.len()];
        self.worlds.insert_full([vec![possible], ignorance].concat()).0 as u32
    }

    /// By knower, the assignments that it cannot rule out.
    pub fn knowledge(&self, world: u32) -> &[StateSet] {
        &self.worlds[world as usize][1..]
    }

    /// `None` if no assignment allows the step after the run so far.
    pub fn after(
        &mut self,
        model: &Model,
        world: u32,
        state: StateId,
        step: Outcome,
        meter: &Meter,
    ) -> Result<Option<u32>, GaveUp> {
        if step.is_repeat() {
            return Ok(Some(world));
        }
        meter.spend(self.set_bytes / 8 * (1 + self.knowers.len() * model.edges(state).len()))?;
        let before = &self.worlds[world as usize];
        let mut after = vec![before[0].and(&self.allowing[step.label as usize])];
        if after[0].is_empty() {
            return Ok(None);
        }
        for (&knower, believed) in self.knowers.iter().zip(&before[1..]) {
            // It sees where the step led and what it did itself.
            let action = |label| model.label(label).choices[knower].action;
            let mut explaining = StateSet::empty(believed.universe());
            for edge in
                model.edges(state).filter(|edge| edge.target == step.target && action(edge.label) == action(step.label))
            {
                explaining = explaining.or(&self.allowing[edge.label as usize]);
            }
            after.push(believed.and(&explaining));
        }
        Ok(Some(self.worlds.insert_full(after).0 as u32))
    }
}
