//! States listed one by one, for the models that are not generated from a description.

use hypermon_specs::Value;

use super::flaws::Flaws;
use super::{
    ActionId, Agent, AgentId, Code, Edge, Graph, Labels, Making, Model, Observation, States, Variable, VariableId,
};
use crate::{Interner, Rows, StateId};

/// A model under construction.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub states: usize,
    /// Empty if states go by their numbers.
    pub names: Vec<String>,
    pub columns: Vec<Column>,
    pub agents: Vec<Agent>,
    pub labels: Labels,
    pub initial: Vec<StateId>,
    pub may_stall: bool,
    pub making: Making,
}

/// One variable's value in each state.
#[derive(Clone)]
pub(super) struct Column {
    name: String,
    values: Interner<Value>,
    pub codes: Vec<Code>,
}

impl Column {
    /// A variable that counts as unset where it is `absent`.
    pub fn new(name: String, absent: Value) -> Self {
        Self { name, values: Interner::from_iter([absent]), codes: Vec::new() }
    }

    pub fn encode(&mut self, value: &Value) -> Code {
        self.values.get_index_of(value).unwrap_or_else(|| self.values.insert_full(value.clone()).0) as Code
    }

    pub fn push(&mut self, value: &Value) {
        let code = self.encode(value);
        self.codes.push(code);
    }

    pub fn finish(self) -> (Variable, Vec<Code>) {
        (Variable { name: self.name, values: self.values.into_iter().collect(), described: true }, self.codes)
    }

    /// As [`Column::finish`] on a copy, without copying the index of its values.
    pub fn copy_finished(&self) -> (Variable, Vec<Code>) {
        let values = self.values.iter().cloned().collect();
        (Variable { name: self.name.clone(), values, described: true }, self.codes.clone())
    }
}

impl Draft {
    pub fn finish(mut self, edges: Vec<Edge>) -> Model {
        let columns = self.columns.drain(..).map(Column::finish).collect();
        self.finish_with(columns, edges)
    }

    pub fn finish_with(mut self, columns: Vec<(Variable, Vec<Code>)>, edges: Vec<Edge>) -> Model {
        let (variables, codes) = columns.into_iter().unzip();
        let mut table = Table { names: self.names, codes, observations: Vec::new(), menus: Vec::new() };
        for agent in &mut self.agents {
            let (observations, count) = match &agent.sees {
                Some(sees) => observe(sees.iter().map(|&variable| &table.codes[variable][..]), self.states),
                None => ((0..self.states as Observation).collect(), self.states),
            };
            agent.observations = count;
            table.observations.push(observations);
        }
        let mut offers = vec![Vec::new(); self.agents.len()];
        for edge in &edges {
            for choice in &self.labels.labels[edge.label as usize].choices {
                offers[choice.agent].push((table.observation(choice.agent, edge.source), choice.action));
            }
        }
        for (mut offers, agent) in offers.into_iter().zip(&self.agents) {
            offers.sort_unstable();
            offers.dedup();
            table.menus.push(Rows::grouping(agent.observations, || offers.iter().copied()));
        }
        let Self { labels, agents, initial, may_stall, making, .. } = self;
        let graph = Graph::new(self.states, edges);
        Model {
            graph,
            labels,
            states: Box::new(table),
            variables,
            agents,
            initial,
            may_stall,
            making,
            flaws: Flaws::default(),
            annotations: Default::default(),
        }
    }
}

/// Numbers the distinct rows of some columns, and counts them.
fn observe<'a>(columns: impl Iterator<Item = &'a [Code]>, states: usize) -> (Vec<Observation>, usize) {
    let mut observations = vec![0; states];
    let mut count = 1;
    for column in columns {
        let mut pairs = Interner::default();
        for (observation, &code) in observations.iter_mut().zip(column) {
            *observation = pairs.insert_full((*observation, code)).0 as Observation;
        }
        count = pairs.len();
    }
    (observations, count)
}

struct Table {
    names: Vec<String>,
    codes: Vec<Vec<Code>>,
    observations: Vec<Vec<Observation>>,
    menus: Vec<Rows<ActionId>>,
}

impl States for Table {
    fn name(&self, state: StateId) -> String {
        self.names.get(state as usize).cloned().unwrap_or_else(|| state.to_string())
    }

    fn code(&self, variable: VariableId, state: StateId) -> Code {
        self.codes[variable][state as usize]
    }

    fn observation(&self, agent: AgentId, state: StateId) -> Observation {
        self.observations[agent][state as usize]
    }

    fn menu(&self, agent: AgentId, observation: Observation, _owned: bool) -> &[ActionId] {
        self.menus[agent].row(observation)
    }

    fn bytes(&self) -> usize {
        self.codes.iter().chain(&self.observations).map(|column| 4 * column.len()).sum()
    }
}
