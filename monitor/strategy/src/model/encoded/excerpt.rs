//! Listing some states and edges of an encoded model, for whatever needs a `Model`.

use super::steps::Part;
use super::{Encoded, View};
use crate::diagram::{FieldId, Point, Set, next};
use crate::model::{
    ActionId, AgentId, Code, Edge, Graph, Label, Labels, Making, Model, Observation, States, Variable, VariableId,
};
use crate::{GaveUp, Interner, Limits, Rows, StateId};

/// What a listed edge takes while the excerpt grows.
const EDGE_BYTES: usize = 56;

/// States are numbered in the order in which they are added.
pub(crate) struct Excerpt<'a> {
    model: &'a Encoded,
    pub points: Interner<Point>,
    labels: Labels,
    edges: Interner<Edge>,
    most_states: u32,
}

impl<'a> Excerpt<'a> {
    pub fn new(model: &'a Encoded, limits: &Limits) -> Self {
        let labels = model.labels.clone();
        Self { model, points: Interner::default(), labels, edges: Interner::default(), most_states: limits.states }
    }

    /// All of a model, the initial states first.
    pub fn whole(model: &'a Encoded, limits: &Limits) -> Result<Self, GaveUp> {
        let mut excerpt = Self::new(model, limits);
        excerpt.afford(model.state_count(), model.edge_count()?)?;
        excerpt.add_states(&model.initial)?;
        excerpt.add_edges_from(&model.states)?;
        Ok(excerpt)
    }

    /// Counts come cheap, so what cannot fit is refused before any of it is listed.
    fn afford(&self, states: u128, edges: u128) -> Result<(), GaveUp> {
        if states > self.most_states.into() {
            return Err(GaveUp::states(self.most_states));
        }
        let Encoded { space, variables, agents, .. } = self.model;
        let state_bytes = 64 + 4 * (space.origin().len() + variables.len() + 4 * agents.len());
        let bytes = (states * state_bytes as u128).saturating_add(edges.saturating_mul(EDGE_BYTES as u128));
        space.meter.during("listing the states", || space.afford(usize::try_from(bytes).unwrap_or(usize::MAX)))
    }

    pub fn state(&mut self, point: &Point) -> StateId {
        self.points.insert_full(self.model.state_in(point)).0 as StateId
    }

    pub fn add_states(&mut self, states: &Set) -> Result<(), GaveUp> {
        let model = self.model;
        self.afford(model.count(states), 0)?;
        model.space.each(states, &model.fields, &mut |point| {
            self.state(point);
            Ok(())
        })
    }

    /// Adds every edge that leaves `sources`, with its ends.
    pub fn add_edges_from(&mut self, sources: &Set) -> Result<(), GaveUp> {
        let model = self.model;
        self.add_states(sources)?;
        for part in &model.steps.parts {
            let (edges, fields) = (part.relation.and(sources)?, model.fields_of(part));
            let count = model.space.count(&edges, &fields).saturating_add(self.edges.len() as u128);
            self.afford(self.points.len() as u128, count)?;
            model.space.each(&edges, &fields, &mut |point| {
                self.edge(part, point);
                self.afford(self.points.len() as u128, count)
            })?;
            model.space.tick()?;
        }
        Ok(())
    }

    /// Adds the edge that a point of a part's relation stands for.
    pub fn edge(&mut self, part: &Part, point: &Point) -> Edge {
        let mut target = point.clone();
        part.writes.iter().for_each(|&field| target[field] = point[next(field)]);
        let edge = Edge { source: self.state(point), label: self.label(part, point), target: self.state(&target) };
        self.edges.insert(edge);
        edge
    }

    /// Adds only the label of such an edge.
    pub fn label(&mut self, part: &Part, point: &Point) -> u32 {
        part.label.unwrap_or_else(|| {
            let actors = part.agents.iter().map(|&agent| &self.model.actors[agent]);
            let choices = actors.filter_map(|actor| actor.choices[point[actor.step] as usize]).collect();
            self.labels.label(Label { event: part.event.clone(), choices, costs: Vec::new() })
        })
    }

    /// The model of what was added, with one more variable for each of the `conditions`.
    ///
    /// Agents have the observations and the menus that they have in the whole model.
    pub fn finish(&self, conditions: &[(&str, &Set)]) -> Model {
        let Self { model, points, .. } = self;
        let mut variables = model.variables.clone();
        let column = |variable| points.iter().map(|point| model.code(variable, point)).collect();
        let mut listing = Listing { codes: (0..variables.len()).map(column).collect(), ..Listing::default() };
        for &(name, set) in conditions {
            variables.push(Variable { name: name.into(), values: vec![false.into(), true.into()], described: false });
            listing.codes.push(points.iter().map(|point| model.space.contains(set, point).into()).collect());
        }
        let mut agents = model.agents.clone();
        for (id, agent) in agents.iter_mut().enumerate() {
            let (observations, examples) = self.observe(id);
            agent.observations = examples.len();
            listing.observations.push(observations);
            listing.menus.push([0, 1].map(|owned| self.menus(id, owned, &examples)));
        }
        let is_initial = |&state: &StateId| model.space.contains(&model.initial, &points[state as usize]);
        Model {
            annotations: Default::default(),
            graph: Graph::new(points.len(), self.edges.iter().copied().collect()),
            labels: self.labels.clone(),
            states: Box::new(listing),
            variables,
            agents,
            initial: (0..points.len() as StateId).filter(is_initial).collect(),
            may_stall: model.may_stall,
            making: Making::Explored,
            flaws: model.flaws.clone(),
        }
    }

    /// Each state's observation, and a state for each observation.
    fn observe(&self, agent: AgentId) -> (Vec<Observation>, Vec<usize>) {
        let leaders = match &self.model.views[agent] {
            View::Fields(seen) => self.leaders(seen, |_| true),
            View::Common(views, within) => self.common_leaders(views, within),
        };
        let mut examples = Interner::default();
        let observations = leaders.into_iter().map(|leader| examples.insert_full(leader).0 as Observation).collect();
        (observations, examples.into_iter().collect())
    }

    /// For each state that `counts`, the first such state that agrees with it on `seen`. The others lead themselves.
    fn leaders(&self, seen: &[FieldId], counts: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut firsts = hashbrown::HashMap::new();
        let mut leaders = Vec::new();
        for (state, point) in self.points.iter().enumerate() {
            let view: Vec<u32> = seen.iter().map(|&field| point[field]).collect();
            leaders.push(if counts(state) { *firsts.entry(view).or_insert(state) } else { state });
        }
        leaders
    }

    fn common_leaders(&self, views: &[Vec<FieldId>], within: &Set) -> Vec<usize> {
        let inside: Vec<bool> = self.points.iter().map(|point| self.model.space.contains(within, point)).collect();
        let mut parents: Vec<usize> = (0..self.points.len()).collect();
        for seen in views {
            for (state, leader) in self.leaders(seen, |state| inside[state]).into_iter().enumerate() {
                let (one, other) = (root(&mut parents, state), root(&mut parents, leader));
                parents[one.max(other)] = one.min(other);
            }
        }
        (0..parents.len()).map(|state| root(&mut parents, state)).collect()
    }

    fn menus(&self, agent: AgentId, owned: usize, examples: &[usize]) -> Rows<ActionId> {
        let mut menus = Rows::default();
        let Some(actor) = self.model.actors.get(agent) else { return menus };
        for &example in examples {
            let mut point = self.points[example].clone();
            let offered = actor.actions.iter().zip(0..).filter(|&(_, code)| {
                point[actor.pick] = code;
                self.model.space.contains(&actor.menus[owned], &point)
            });
            let mut menu: Vec<ActionId> = offered.map(|(&action, _)| action).collect();
            menu.sort_unstable();
            menus.push(menu);
        }
        menus
    }
}

fn root(parents: &mut [usize], mut state: usize) -> usize {
    while parents[state] != state {
        parents[state] = parents[parents[state]];
        state = parents[state];
    }
    state
}

#[derive(Default)]
struct Listing {
    codes: Vec<Vec<Code>>,
    observations: Vec<Vec<Observation>>,
    menus: Vec<[Rows<ActionId>; 2]>,
}

impl States for Listing {
    fn name(&self, state: StateId) -> String {
        format!("s{state}")
    }

    fn code(&self, variable: VariableId, state: StateId) -> Code {
        self.codes[variable][state as usize]
    }

    fn observation(&self, agent: AgentId, state: StateId) -> Observation {
        self.observations[agent][state as usize]
    }

    fn menu(&self, agent: AgentId, observation: Observation, owned: bool) -> &[ActionId] {
        let menus = &self.menus[agent][usize::from(owned)];
        if (observation as usize) < menus.len() { menus.row(observation) } else { &[] }
    }

    fn bytes(&self) -> usize {
        self.codes.iter().chain(&self.observations).map(|column| 4 * column.len()).sum()
    }
}
