//! The checker's copy of a learned model, with the log line behind each state and step.

use std::sync::Arc;

use hashbrown::HashSet;
use hypermon_outcome::Citation;
use hypermon_specs::Learning;
use hypermon_strategy::{Edge, Evidence, LabelId, Model, ModelBuilder, Move};

use crate::history;
use crate::snapshot::{Growth, LearnedMove, Place};

/// Of the steps that a strategy allows besides the run that is shown.
const MOST_CITED_STEPS: usize = 100;

pub(crate) struct Learned {
    builder: ModelBuilder,
    /// Per move.
    labels: Vec<LabelId>,
    /// In the builder's order.
    states: Vec<Place>,
    edges: Vec<Place>,
    pub unsent_edges: u64,
}

impl Learned {
    pub fn new(learning: &Learning) -> Self {
        let histories = learning.remembering.iter().map(|&agent| history::variable(&learning.agents[agent].0));
        let mut builder = ModelBuilder::new(learning.state.iter().map(|(name, _)| name.clone()).chain(histories));
        builder.resources(learning.costs.len());
        learning.agents.iter().for_each(|(name, sees)| _ = builder.agent(name, sees));
        for (&agent, variable) in learning.remembering.iter().zip(learning.state.len()..) {
            builder.history(agent, variable);
        }
        Self { builder, labels: Vec::new(), states: Vec::new(), edges: Vec::new(), unsent_edges: 0 }
    }

    pub fn grow(&mut self, growth: Growth) {
        let width = growth.state_values.len().checked_div(growth.states.len()).unwrap_or(0);
        for state in 0..growth.states.len() {
            self.builder.state(&growth.state_values[state * width..][..width]);
        }
        self.states.extend(growth.states);
        growth.initial.into_iter().for_each(|state| _ = self.builder.initial(state));
        self.unsent_edges += growth.unsent_edges;
        for LearnedMove { event, choices, cost, payer } in &growth.moves {
            let choices: Vec<_> = choices.iter().map(|(agent, action)| (*agent, action.as_str())).collect();
            self.labels.push(self.builder.label(&Move { event, choices: &choices, cost, payer: *payer }));
        }
        for ([source, step, target], place) in growth.edges {
            if self.builder.labelled_edge(Edge { source, label: self.labels[step as usize], target }) {
                self.edges.push(place);
            }
        }
    }

    pub fn model(&self) -> Arc<Model> {
        Arc::new(self.builder.build())
    }

    fn place_of(&self, edge: &Edge) -> Option<&Place> {
        self.edges.get(self.builder.edge_number(edge)?)
    }

    /// Writes into the evidence where its states and steps were seen, and lists those lines.
    pub fn cite(&self, model: &Model, evidence: &mut Evidence) -> Vec<Citation> {
        let spell = |Place { file, line }: &Place| Some(format!("{file}:{line}"));
        let (mut edges, mut allowed) = (Vec::new(), Vec::new());
        for reason in &mut evidence.reasons {
            for step in reason.path.iter_mut().flat_map(|path| &mut path.steps).chain(&mut reason.cuts) {
                step.seen_at = self.place_of(&step.edge).and_then(spell);
                edges.push(step.edge);
            }
            allowed.extend(reason.strategy.iter().flat_map(|strategy| &strategy.edges).take(MOST_CITED_STEPS));
        }
        evidence.states.iter_mut().for_each(|(&state, view)| view.seen_at = spell(&self.states[state as usize]));

        let citation =
            |from, state, Place { file, line }: &Place| Citation { from, state, file: file.clone(), line: *line };
        let of_state = |state: u32| citation(None, state, &self.states[state as usize]);
        let of_edge = |edge: Edge| {
            Some(citation(Some((edge.source, model.event(edge.label).to_owned())), edge.target, self.place_of(&edge)?))
        };
        let mut met = HashSet::new();
        let steps = edges.into_iter().chain(allowed).filter(|&edge| met.insert(edge)).filter_map(of_edge);
        let others = evidence.states.keys().copied().filter(|&state| state != evidence.state).map(of_state);
        [of_state(evidence.state)].into_iter().chain(steps).chain(others).collect()
    }
}
