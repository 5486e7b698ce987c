//! Models: graphs whose edges carry agents' choices and whose states carry values and observations.
//!
//! A format supplies a [`Graph`], its [`Labels`] and an implementation of [`States`]. It knows no logic.

pub(crate) mod annotations;
mod aut;
mod builder;
mod cgs;
pub(crate) mod encoded;
mod file;
mod flaws;
mod graph;
mod ispl;
mod read;
mod stv;
mod table;

use hypermon_specs::logic::Name;
use hypermon_specs::{Diagnostic, Value};

use crate::amount::add_to;
use crate::wording::assignments;
use crate::{Amount, Interner, Rows, StateId, StateSet};
use annotations::Annotations;
pub use builder::{ModelBuilder, Move};
pub(crate) use file::EncodedFile;
pub use file::ModelFile;
use flaws::Flaws;
pub(crate) use flaws::MOST_FLAWS;
pub(crate) use graph::Graph;
pub use graph::{Edge, LabelId};
pub use read::{ModelFormat, read_model};
pub(crate) use read::{encode_model, format_of};

/// An agent's position in its model, from 0.
pub type AgentId = usize;
pub(crate) type ActionId = u32;
pub(crate) type VariableId = usize;
/// Stands for all the states that look the same to one agent.
pub(crate) type Observation = u32;
/// An index into [`Variable::values`].
pub(crate) type Code = u32;

/// The code of a variable that is unset, which descriptions leave out.
pub(crate) const ABSENT: Code = 0;

/// What a format knows about its states, in whatever way it packs them.
pub(crate) trait States: Send + Sync {
    fn name(&self, state: StateId) -> String;
    fn code(&self, variable: VariableId, state: StateId) -> Code;
    /// Below [`Agent::observations`].
    fn observation(&self, agent: AgentId, state: StateId) -> Observation;
    /// What the agent may pick, sorted and without repeats. With `owned`, only what it owns.
    fn menu(&self, agent: AgentId, observation: Observation, owned: bool) -> &[ActionId];
    fn bytes(&self) -> usize;
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub values: Vec<Value>,
    /// False for one that is computed from others.
    pub described: bool,
}

#[derive(Clone)]
pub(crate) struct Agent {
    pub name: String,
    /// A second name that formulas may use.
    pub alias: Option<String>,
    /// `None` if it sees which state it is in.
    pub sees: Option<Vec<VariableId>>,
    pub observations: usize,
    /// Whether what it sees includes its history.
    pub remembers: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Label {
    pub event: String,
    pub choices: Vec<Choice>,
    /// Each with the agent that pays it; every coalition pays those that name none.
    pub costs: Vec<(Option<AgentId>, Vec<Amount>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Choice {
    pub agent: AgentId,
    pub action: ActionId,
    /// Whether the agent can refuse it even under [`crate::Strategies::Owned`].
    pub owned: bool,
}

/// The labels of a model's edges, and the names of the actions in them.
#[derive(Clone, Default)]
pub(crate) struct Labels {
    pub labels: Interner<Label>,
    pub actions: Interner<String>,
    /// How many numbers a cost has; 0 in a model without costs.
    pub resources: usize,
}

impl Labels {
    pub fn action(&mut self, name: &str) -> ActionId {
        self.actions.get_index_of(name).unwrap_or_else(|| self.actions.insert_full(name.to_owned()).0) as ActionId
    }

    pub fn label(&mut self, label: Label) -> LabelId {
        self.labels.insert_full(label).0 as LabelId
    }
}

/// Where a model's states come from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Making {
    /// A file lists them.
    #[default]
    Listed,
    /// They are all that a file's transitions reach.
    Explored,
    /// They were seen, so the system may have others.
    Observed,
}

/// An immutable model, from [`read_model`] or a [`ModelBuilder`].
pub struct Model {
    pub(crate) graph: Graph,
    pub(crate) labels: Labels,
    pub(crate) states: Box<dyn States>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) agents: Vec<Agent>,
    pub(crate) initial: Vec<StateId>,
    /// Whether a choice that leaves no edge makes the state repeat. If not, it is no choice.
    pub(crate) may_stall: bool,
    pub(crate) making: Making,
    pub(crate) flaws: Flaws,
    pub(crate) annotations: Annotations,
}

impl Model {
    pub fn state_count(&self) -> usize {
        self.graph.state_count()
    }

    pub fn edge_count(&self) -> usize {
        self.graph.edge_count()
    }

    pub(crate) fn is_observed(&self) -> bool {
        self.making == Making::Observed
    }

    pub(crate) fn is_explored(&self) -> bool {
        self.making == Making::Explored
    }

    pub fn initial_states(&self) -> StateSet {
        StateSet::of(self.state_count(), self.initial.iter().copied())
    }

    pub fn all_states(&self) -> StateSet {
        StateSet::full(self.state_count())
    }

    /// The edges that leave a state.
    #[inline]
    pub fn edges(&self, state: StateId) -> impl ExactSizeIterator<Item = Edge> + Clone + '_ {
        self.graph.edges(state)
    }

    /// The name of the event on edges with this label.
    pub fn event(&self, label: LabelId) -> &str {
        &self.label(label).event
    }

    /// The event of each label, in order of [`LabelId`].
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.labels.labels.iter().map(|label| label.event.as_str())
    }

    pub fn state_name(&self, state: StateId) -> String {
        self.states.name(state)
    }

    /// The variables that are set in a state.
    pub fn values(&self, state: StateId) -> impl Iterator<Item = (&str, &Value)> {
        self.values_of((0..self.variables.len()).filter(|&variable| self.variables[variable].described), state)
    }

    fn values_of(
        &self,
        variables: impl Iterator<Item = VariableId>,
        state: StateId,
    ) -> impl Iterator<Item = (&str, &Value)> {
        variables.filter_map(move |id| {
            let variable = &self.variables[id];
            let code = self.states.code(id, state);
            (code != ABSENT).then(|| (variable.name.as_str(), &variable.values[code as usize]))
        })
    }

    /// A state's name, with its values.
    pub fn describe(&self, state: StateId) -> String {
        match assignments(self.values(state)) {
            values if values.is_empty() => self.state_name(state),
            values => format!("{} ({values})", self.state_name(state)),
        }
    }

    /// What an agent sees in a state, in words.
    pub(crate) fn view(&self, agent: AgentId, state: StateId) -> String {
        let Some(sees) = &self.agents[agent].sees else { return self.state_name(state) };
        let seen = assignments(self.values_of(sees.iter().copied(), state));
        if seen.is_empty() { "nothing".to_owned() } else { seen }
    }

    pub(crate) fn states_by_observation(&self, agent: AgentId) -> Rows<StateId> {
        let observed =
            || (0..self.state_count() as StateId).map(|state| (self.states.observation(agent, state), state));
        Rows::grouping(self.agents[agent].observations, observed)
    }

    /// Whether the agent can tell every two states apart.
    pub(crate) fn sees_everything(&self, agent: AgentId) -> bool {
        let mut met = StateSet::empty(self.agents[agent].observations);
        (0..self.state_count() as StateId).all(|state| {
            let observation = self.states.observation(agent, state);
            let is_new = !met.contains(observation);
            met.insert(observation);
            is_new
        })
    }

    pub(crate) fn label(&self, label: LabelId) -> &Label {
        &self.labels.labels[label as usize]
    }

    pub(crate) fn action_name(&self, action: ActionId) -> &str {
        &self.labels.actions[action as usize]
    }

    /// The cost of each label to the agents that `pays` accepts.
    pub(crate) fn costs(&self, pays: impl Fn(AgentId) -> bool) -> Vec<Vec<Amount>> {
        let total = |label: &Label| {
            let mut total = vec![Amount::ZERO; self.labels.resources];
            let paid = label.costs.iter().filter(|(payer, _)| payer.is_none_or(&pays));
            for (_, cost) in paid {
                add_to(&mut total, cost);
            }
            total
        };
        self.labels.labels.iter().map(total).collect()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.graph.bytes() + self.states.bytes() + self.annotations.bytes()
    }
}

/// The agent of this name, or else the one with it as its alias.
pub(crate) fn find_agent(agents: &[Agent], name: &Name) -> Option<AgentId> {
    let by_name = agents.iter().position(|agent| agent.name == name.text);
    by_name.or_else(|| agents.iter().position(|agent| agent.alias.as_ref() == Some(&name.text)))
}

/// The error for a formula that names an agent or a variable that the model lacks.
pub(crate) fn unknown<'a>(kind: &str, name: &Name, known: impl Iterator<Item = &'a str> + Clone) -> Diagnostic {
    let listed = crate::spelling::listed(known.clone());
    let help = if listed.is_empty() { format!("it has no {kind}s") } else { format!("it has {listed}") };
    let error = Diagnostic::new(format!("the model has no {kind} `{}`", name.text), name.span.clone());
    error.with_help(help).suggesting(&name.text, known)
}
