//! The checker's copy of a learned model, with the log line behind each state and step.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hypermon_specs::Learning;
use hypermon_strategy::{Edge, Evidence, Model, ModelBuilder, Move};
use hypermon_traces::Citation;

use crate::models::snapshot::{Growth, LearnedMove, Place};

/// Of the steps that a strategy allows besides the run that is shown.
const MOST_CITED_STEPS: usize = 100;

pub(in crate::models) struct Learned {
    builder: ModelBuilder,
    moves: Vec<LearnedMove>,
    states: Vec<Place>,
    edges: HashMap<Edge, Place>,
    pub unsent_edges: u64,
}

impl Learned {
    pub fn new(learning: &Learning) -> Self {
        let mut builder = ModelBuilder::new(learning.state.iter().map(|(name, _)| name));
        builder.resources(learning.costs.len());
        learning.agents.iter().for_each(|(name, sees)| _ = builder.agent(name, sees));
        Self { builder, moves: Vec::new(), states: Vec::new(), edges: HashMap::new(), unsent_edges: 0 }
    }

    pub fn grow(&mut self, growth: Growth) -> Arc<Model> {
        for (values, place) in growth.states {
            self.builder.state(&values);
            self.states.push(place);
        }
        growth.initial.into_iter().for_each(|state| _ = self.builder.initial(state));
        self.unsent_edges += growth.unsent_edges;
        self.moves.extend(growth.moves);
        self.edges.reserve(growth.edges.len());
        for ([source, label, target], place) in growth.edges {
            let LearnedMove { event, choices, cost, payer } = &self.moves[label as usize];
            let choices: Vec<_> = choices.iter().map(|(agent, action)| (*agent, action.as_str())).collect();
            let (edge, _) = self.builder.edge(source, &Move { event, choices: &choices, cost, payer: *payer }, target);
            self.edges.entry(edge).or_insert(place);
        }
        Arc::new(self.builder.build())
    }

    /// Writes into the evidence where its states and steps were seen, and lists those lines.
    pub fn cite(&self, model: &Model, evidence: &mut Evidence) -> Vec<Citation> {
        let spell = |Place { file, line }: &Place| Some(format!("{file}:{line}"));
        let (mut edges, mut allowed) = (Vec::new(), Vec::new());
        for reason in &mut evidence.reasons {
            for step in reason.path.iter_mut().flat_map(|path| &mut path.steps).chain(&mut reason.cuts) {
                step.seen_at = self.edges.get(&step.edge).and_then(spell);
                edges.push(step.edge);
            }
            allowed.extend(reason.strategy.iter().flat_map(|strategy| &strategy.edges).take(MOST_CITED_STEPS));
        }
        evidence.states.iter_mut().for_each(|(&state, view)| view.seen_at = spell(&self.states[state as usize]));

        let citation =
            |from, state, Place { file, line }: &Place| Citation { from, state, file: file.clone(), line: *line };
        let of_state = |state: u32| citation(None, state, &self.states[state as usize]);
        let of_edge = |edge: Edge| {
            Some(citation(Some((edge.source, model.event(edge.label).to_owned())), edge.target, self.edges.get(&edge)?))
        };
        let mut met = HashSet::new();
        let steps = edges.into_iter().chain(allowed).filter(|&edge| met.insert(edge)).filter_map(of_edge);
        let others = evidence.states.keys().copied().filter(|&state| state != evidence.state).map(of_state);
        [of_state(evidence.state)].into_iter().chain(steps).chain(others).collect()
    }
}
