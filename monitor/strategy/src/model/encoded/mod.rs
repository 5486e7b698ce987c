//! Models as decision diagrams: sets of states and relations between them, of which none is listed.
//!
//! A format lays out its fields and fills in an [`Encoded`]. An [`Excerpt`] lists some or all of it as a `Model`.

mod excerpt;
mod listed;
mod steps;

use std::sync::Arc;

use hypermon_specs::Value;

use super::flaws::Flaws;
use super::{ABSENT, ActionId, Agent, AgentId, Choice, Code, Labels, Model, Variable, VariableId};
use crate::GaveUp;
use crate::diagram::{Cases, FieldId, Point, Set, Space};
use crate::wording::assignments;
pub(crate) use excerpt::Excerpt;
pub(crate) use steps::{Part, Steps};

pub(crate) struct Encoded {
    pub space: Space,
    /// Those that make up a state.
    pub fields: Vec<FieldId>,
    pub variables: Vec<Variable>,
    /// By variable.
    pub readings: Vec<Reading>,
    pub agents: Vec<Agent>,
    /// By agent.
    pub views: Vec<View>,
    /// By agent. The agents past its end only observe.
    pub actors: Vec<Actor>,
    /// All actions, and the labels that are known without listing an edge.
    pub labels: Labels,
    pub steps: Steps,
    pub initial: Set,
    pub states: Set,
    pub may_stall: bool,
    pub flaws: Flaws,
    /// If this was made of a listed model: that model, and the point of each of its states.
    pub listed: Option<(Arc<Model>, Vec<Point>)>,
}

/// How to find a variable's code in a state.
pub(crate) enum Reading {
    /// A field's code, plus an offset.
    Field(FieldId, Code),
    Cases(Cases<Code>),
}

/// Which states look the same to an agent.
#[derive(Clone)]
pub(crate) enum View {
    Fields(Vec<FieldId>),
    /// Those that a chain of confusions joins, each by one of these views, without leaving the set.
    Common(Vec<Vec<FieldId>>, Set),
}

/// An agent that takes part in steps.
pub(crate) struct Actor {
    /// What it does along an edge, as an index into `choices`.
    pub step: FieldId,
    pub choices: Vec<Option<Choice>>,
    /// What its strategy picks, as an index into `actions`.
    pub pick: FieldId,
    pub actions: Vec<ActionId>,
    /// The picks that it has for each observation: all, and those that it owns.
    pub menus: [Set; 2],
}

impl Actor {
    /// Where it picks this action.
    pub fn picking(&self, space: &Space, action: ActionId) -> Result<Set, GaveUp> {
        match self.actions.iter().position(|&known| known == action) {
            Some(code) => space.is(self.pick, code as u32),
            None => Ok(space.none()),
        }
    }
}

impl Encoded {
    pub fn state_count(&self) -> u128 {
        self.count(&self.states)
    }

    pub fn count(&self, states: &Set) -> u128 {
        self.space.count(states, &self.fields)
    }

    pub fn edge_count(&self) -> Result<u128, GaveUp> {
        if let Some((model, _)) = &self.listed {
            return Ok(model.edge_count() as u128);
        }
        let mut edges = 0u128;
        for part in &self.steps.parts {
            let count = self.space.count(&part.relation.and(&self.states)?, &self.fields_of(part));
            edges = edges.saturating_add(count);
            self.space.tick()?;
        }
        Ok(edges)
    }

    /// The fields that tell a part's edges apart.
    fn fields_of(&self, part: &Part) -> Vec<FieldId> {
        let steps = part.agents.iter().map(|&agent| self.actors[agent].step);
        let targets = part.writes.iter().map(|&field| crate::diagram::next(field));
        self.fields.iter().copied().chain(steps).chain(targets).collect()
    }

    /// The state in a point that may also describe a step.
    pub fn state_in(&self, point: &Point) -> Point {
        let mut state = self.space.origin();
        self.fields.iter().for_each(|&field| state[field] = point[field]);
        state
    }

    /// The set of just this state.
    pub fn only(&self, state: &Point) -> Result<Set, GaveUp> {
        self.space.like(state, &self.fields)
    }

    pub fn code(&self, variable: VariableId, state: &Point) -> Code {
        match &self.readings[variable] {
            Reading::Field(field, offset) => state[*field] + offset,
            Reading::Cases(cases) => {
                cases.iter().find(|(_, set)| self.space.contains(set, state)).map_or(ABSENT, |(&code, _)| code)
            }
        }
    }

    pub fn codes(&self, variable: VariableId) -> Result<Cases<Code>, GaveUp> {
        match &self.readings[variable] {
            Reading::Field(field, offset) => {
                Cases::of_field(&self.space, *field, (*offset..).take(self.space.size(*field)))
            }
            Reading::Cases(cases) => Ok(cases.clone()),
        }
    }

    pub fn values(&self, variable: VariableId) -> Result<Cases<Value>, GaveUp> {
        self.codes(variable)?.map(|&code| self.variables[variable].values[code as usize].clone())
    }

    /// Adds a variable that says where a condition holds.
    pub fn add_condition(&mut self, name: String, holds: &Set) {
        self.variables.push(Variable { name, values: vec![false.into(), true.into()], described: false });
        self.readings.push(Reading::Cases(Cases::either(holds, 1, 0)));
    }

    /// The fields that an agent sees. A common view has none of its own.
    pub fn seen(&self, agent: AgentId) -> &[FieldId] {
        match &self.views[agent] {
            View::Fields(fields) => fields,
            View::Common(..) => &[],
        }
    }

    /// The bits of a state that lie outside these fields.
    pub fn bits_beside(&self, seen: &[FieldId]) -> Result<Set, GaveUp> {
        let hidden: Vec<FieldId> = self.fields.iter().copied().filter(|field| !seen.contains(field)).collect();
        self.space.bits(&hidden)
    }

    /// The states that an agent cannot tell from one of `states`.
    pub fn lookalikes(&self, agent: AgentId, states: &Set) -> Result<Set, GaveUp> {
        let (views, within) = match &self.views[agent] {
            View::Fields(seen) => return states.exists(&self.bits_beside(seen)?)?.and(&self.states),
            View::Common(views, within) => (views, within),
        };
        let hidden = views.iter().map(|seen| self.bits_beside(seen)).collect::<Result<Vec<_>, _>>()?;
        let mut joined = states.and(within)?;
        loop {
            let before = joined.clone();
            for bits in &hidden {
                joined = joined.exists(bits)?.and(within)?;
                self.space.tick()?;
            }
            if joined == before {
                return joined.or(states);
            }
        }
    }

    /// False may also mean that there are too many states to tell.
    pub fn sees_everything(&self, agent: AgentId) -> Result<bool, GaveUp> {
        let seen = self.seen(agent);
        if seen.len() == self.fields.len() {
            return Ok(true);
        }
        let observations = self.space.count(&self.states.exists(&self.bits_beside(seen)?)?, seen);
        Ok(observations < u128::MAX && observations == self.state_count())
    }

    /// What an agent sees in a state, in words; `None` if it sees the state itself.
    pub fn view(&self, agent: AgentId, state: &Point) -> Option<String> {
        let value = |&id: &VariableId| {
            let (variable, code) = (&self.variables[id], self.code(id, state));
            (code != ABSENT).then(|| (variable.name.as_str(), &variable.values[code as usize]))
        };
        let seen = assignments(self.agents[agent].sees.as_ref()?.iter().filter_map(value));
        Some(if seen.is_empty() { "nothing".to_owned() } else { seen })
    }
}
