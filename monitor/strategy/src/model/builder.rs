//! Building a model in memory, a state and an edge at a time.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use hypermon_specs::Value;

use super::table::{Column, Draft};
use super::{Agent, AgentId, Choice, Code, Edge, Label, LabelId, Making, Model};
use crate::{Amount, Interner, StateId};

/// Collects states and edges. Adding one again changes nothing, and ids stay the same in every model built.
///
/// ```
/// use hypermon_strategy::{ModelBuilder, Move};
///
/// let mut builder = ModelBuilder::new(["precinct", "vote"]);
/// let voter = builder.agent("voter", &[0, 1]);
/// let before = builder.state(&["A".into(), Default::default()]);
/// let after = builder.state(&["A".into(), "yes".into()]);
/// builder.initial(before);
/// builder.edge(before, &Move { event: "cast", choices: &[(voter, "yes")], ..Move::default() }, after);
/// assert_eq!(builder.build().edge_count(), 1);
/// ```
#[derive(Clone)]
pub struct ModelBuilder {
    draft: Draft,
    by_codes: HashTable<StateId>,
    hasher: DefaultHashBuilder,
    codes: Vec<Code>,
    initial: Interner<StateId>,
    edges: Interner<Edge>,
}

/// What happens along an edge.
#[derive(Clone, Copy, Debug, Default)]
pub struct Move<'a> {
    /// What `<event> f` matches.
    pub event: &'a str,
    /// The agents that take part, each once, with its action. Any of them can refuse the edge by choosing otherwise.
    pub choices: &'a [(AgentId, &'a str)],
    /// One amount per resource; those left out are 0.
    pub cost: &'a [Amount],
    /// If set, the cost counts only against the budget of a coalition with this agent.
    pub payer: Option<AgentId>,
}

impl ModelBuilder {
    /// For a model whose states are the distinct tuples of these variables' values.
    pub fn new(variables: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let columns = variables.into_iter().map(|name| Column::new(name.into(), Value::Null)).collect();
        Self {
            draft: Draft { columns, may_stall: true, ..Draft::default() },
            by_codes: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
            codes: Vec::new(),
            initial: Interner::default(),
            edges: Interner::default(),
        }
    }

    /// Gives the model costs in this many resources, which `budget` and `cut` need.
    pub fn resources(&mut self, count: usize) {
        self.draft.labels.resources = count;
    }

    /// Adds an agent that sees the variables at these positions.
    pub fn agent(&mut self, name: &str, sees: &[usize]) -> AgentId {
        self.draft.agents.push(Agent {
            name: name.to_owned(),
            alias: None,
            sees: Some(sees.to_vec()),
            observations: 0,
            remembers: false,
        });
        self.draft.agents.len() - 1
    }

    /// Lets an agent also see the variable at this position, which holds all that it has seen before.
    pub fn history(&mut self, agent: AgentId, variable: usize) {
        let agent = &mut self.draft.agents[agent];
        agent.sees.get_or_insert_default().push(variable);
        agent.remembers = true;
    }

    /// The state with these values. New states are numbered in order from 0.
    ///
    /// # Panics
    /// Unless there is one value per variable.
    pub fn state(&mut self, values: &[Value]) -> StateId {
        let Self { draft, by_codes, hasher, codes, .. } = self;
        assert_eq!(values.len(), draft.columns.len(), "a state has one value per variable");
        codes.clear();
        codes.extend(draft.columns.iter_mut().zip(values).map(|(column, value)| column.encode(value)));
        let codes_of = |state: StateId| draft.columns.iter().map(move |column| column.codes[state as usize]);
        let mix = |hash: u64, code: Code| hasher.hash_one((hash, code));
        let hash = codes.iter().copied().fold(0, mix);
        if let Some(&known) = by_codes.find(hash, |&state| codes_of(state).eq(codes.iter().copied())) {
            return known;
        }
        let state = draft.states as StateId;
        by_codes.insert_unique(hash, state, |&state| codes_of(state).fold(0, mix));
        for (column, code) in draft.columns.iter_mut().zip(codes) {
            column.codes.push(*code);
        }
        draft.states += 1;
        state
    }

    /// Makes a state initial, and says whether that is news.
    pub fn initial(&mut self, state: StateId) -> bool {
        self.initial.insert(state)
    }

    /// Adds an edge, and says whether it is new. Evidence cites edges by the value returned.
    pub fn edge(&mut self, source: StateId, step: &Move<'_>, target: StateId) -> (Edge, bool) {
        let edge = Edge { source, label: self.label(step), target };
        (edge, self.labelled_edge(edge))
    }

    /// The label of the edges along which this happens.
    pub fn label(&mut self, step: &Move<'_>) -> LabelId {
        let labels = &mut self.draft.labels;
        let choice = |&(agent, action): &(AgentId, &str)| Choice { agent, action: labels.action(action), owned: true };
        let choices = step.choices.iter().map(choice).collect();
        let costs = Vec::from_iter((!step.cost.is_empty()).then(|| (step.payer, step.cost.to_vec())));
        labels.label(Label { event: step.event.to_owned(), choices, costs })
    }

    /// Adds an edge with a label from [`ModelBuilder::label`], and says whether it is new.
    pub fn labelled_edge(&mut self, edge: Edge) -> bool {
        self.edges.insert(edge)
    }

    /// How many edges were added before this one.
    pub fn edge_number(&self, edge: &Edge) -> Option<usize> {
        self.edges.get_index_of(edge)
    }

    pub fn state_count(&self) -> usize {
        self.draft.states
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// The model so far, in time about linear in its size. Every state counts as reachable.
    pub fn build(&self) -> Model {
        let columns = self.draft.columns.iter().map(Column::copy_finished).collect();
        let draft = Draft {
            states: self.draft.states,
            agents: self.draft.agents.clone(),
            labels: self.draft.labels.clone(),
            initial: self.initial.iter().copied().collect(),
            may_stall: self.draft.may_stall,
            making: Making::Observed,
            ..Draft::default()
        };
        draft.finish_with(columns, self.edges.iter().copied().collect())
    }
}
