//! Following a strategy through the model, to show a run that wins or one that loses.

use std::hash::Hash;

use super::team::Team;
use crate::evidence::step_along;
use crate::logic::Inquiry;
use crate::solver::uniform::{BlindGame, Picks};
use crate::solver::{ANY, Horizon, Objective, Outcome, Round};
use crate::{Edge, GaveUp, IndexMap, Path, PathEnd, Row, StateId, StateSet, Strategy};

/// The most rows in a strategy's table.
pub(crate) const MAX_ROWS: usize = 10_000;
pub(crate) const MAX_MARKED_EDGES: usize = 1_000;
const MAX_DEAD_ENDS: usize = 10;
/// How far a winning strategy is followed. It is known to win, so this only bounds the illustration.
pub(crate) const MAX_FOLLOWED: usize = 50_000;
pub(crate) const VISIT_WORK: usize = 8;

/// A breadth-first tree over states, each paired with what a strategy remembers there.
struct Tree<M> {
    /// Each node's parent and the label of the edge from it.
    nodes: IndexMap<(StateId, M), (u32, u32)>,
}

impl<M: Hash + Eq> Tree<M> {
    fn new(root: (StateId, M)) -> Self {
        Self { nodes: IndexMap::from_iter([(root, (0, 0))]) }
    }

    fn add(&mut self, parent: usize, outcome: Outcome, memory: M) {
        self.nodes.entry((outcome.target, memory)).or_insert((parent as u32, outcome.label));
    }

    fn state(&self, node: usize) -> StateId {
        self.nodes.get_index(node).map_or(0, |((state, _), _)| *state)
    }

    fn path(&self, mut node: usize) -> Vec<Edge> {
        let mut edges = Vec::new();
        while node > 0 {
            let (parent, label) = self.nodes[node];
            edges.push(Edge { source: self.state(parent as usize), label, target: self.state(node) });
            node = parent as usize;
        }
        edges.reverse();
        edges
    }
}

pub(crate) fn edge(source: StateId, outcome: Outcome) -> Option<Edge> {
    (!outcome.is_repeat()).then_some(Edge { source, label: outcome.label, target: outcome.target })
}

impl Inquiry<'_> {
    pub(in crate::logic) fn show_path(&mut self, edges: Vec<Edge>, end: PathEnd) {
        if end == PathEnd::DeadEnd {
            self.dead_ends.push(edges.last().map_or(self.reason.state, |edge| edge.target));
        }
        if !edges.is_empty() || end != PathEnd::Decided {
            let steps = edges.into_iter().map(|edge| step_along(&self.context.model, edge)).collect();
            self.reason.path = Some(Path { steps, end });
        }
    }

    /// How a run ends in a state that repeats.
    pub(in crate::logic) fn repetition(&self, state: StateId) -> PathEnd {
        if self.context.model.edges(state).len() == 0 { PathEnd::DeadEnd } else { PathEnd::Stalls }
    }

    /// Shows a run whose `last` step decides the matter, and goes on to explain the operands there.
    fn show_decided(&mut self, mut edges: Vec<Edge>, source: StateId, last: Outcome) {
        edges.extend(edge(source, last));
        self.show_path(edges, if last.is_repeat() { self.repetition(source) } else { PathEnd::Decided });
        self.follow_all(last.target);
    }

    /// Shows a winning strategy, with a shortest run to its goal or else to a stall.
    ///
    /// In a state with some memory, `step` adds its rows and gives the outcomes, each with the next memory.
    pub(in crate::logic) fn show_win<M: Hash + Eq>(
        &mut self,
        objective: &Objective,
        memory: M,
        mut step: impl FnMut(StateId, &M, &mut Vec<Row>) -> Result<Vec<(Outcome, M)>, GaveUp>,
    ) -> Result<(), GaveUp> {
        if !objective.is_open(self.reason.state) {
            self.follow_all(self.reason.state);
            return Ok(());
        }
        let mut tree = Tree::new((self.reason.state, memory));
        let mut strategy = Strategy::default();
        let mut arrival = None;
        let mut stall = None;
        let mut node = 0;
        while node < MAX_FOLLOWED
            && let Some((&(state, ref memory), _)) = tree.nodes.get_index(node)
        {
            self.context.meter.spend(VISIT_WORK)?;
            for (outcome, memory) in step(state, memory, &mut strategy.rows)? {
                if strategy.edges.len() < MAX_MARKED_EDGES {
                    strategy.edges.extend(edge(state, outcome));
                }
                match outcome.is_repeat().then(|| self.repetition(state)) {
                    Some(PathEnd::Stalls) => stall = stall.or(Some(node)),
                    Some(_) if self.dead_ends.len() < MAX_DEAD_ENDS => self.dead_ends.push(state),
                    _ => {}
                }
                if objective.goal.contains(outcome.target) {
                    arrival = arrival.or(Some((node, outcome)));
                } else {
                    tree.add(node, outcome, memory);
                }
            }
            node += 1;
        }
        strategy.abridged = node < tree.nodes.len() || strategy.rows.len() > MAX_ROWS;
        strategy.rows.truncate(MAX_ROWS);
        self.reason.strategy = Some(strategy);
        match (stall, arrival) {
            (Some(node), _) => self.show_path(tree.path(node), PathEnd::Stalls),
            (None, Some((node, last))) => self.show_decided(tree.path(node), tree.state(node), last),
            (None, None) => {}
        }
        Ok(())
    }

    /// Shows a run that misses the objective while the team follows one strategy: as short as can be, or else a lasso.
    /// No strategy wins outside `won`, so every such state has an outcome outside it.
    pub(in crate::logic) fn show_loss(
        &mut self,
        team: &Team,
        objective: &Objective,
        won: &StateSet,
    ) -> Result<(), GaveUp> {
        if !objective.is_open(self.reason.state) {
            self.follow_all(self.reason.state);
            return Ok(());
        }
        let meter = &self.context.meter;
        let won = if objective.horizon == Horizon::Next { &objective.goal } else { won };
        let is_fatal = |target| objective.horizon == Horizon::Next || !objective.safe.contains(target);
        let mut picks = Picks::new();
        let mut round = Round::default();
        let mut losing_outcomes = |state| -> Result<Vec<Outcome>, GaveUp> {
            team.round_under(&picks, state, &mut round, meter)?;
            let losing = |option| round.outcomes(option).filter(|outcome| !won.contains(outcome.target));
            let stalls_or_dies = |option| losing(option).any(|outcome| outcome.is_repeat() || is_fatal(outcome.target));
            let options = (0..round.options.len() as u32).filter(|&option| losing(option).next().is_some());
            let Some(option) = options.min_by_key(|&option| stalls_or_dies(option)) else { return Ok(Vec::new()) };
            for (seat, &action) in round.picks.row(option).iter().enumerate().filter(|&(_, &action)| action != ANY) {
                picks.insert((seat, team.observation(seat, state)), action);
            }
            Ok(losing(option).collect())
        };

        // Where nothing is fatal, only a lasso can lose.
        let may_die =
            objective.horizon != Horizon::Reach || !objective.safe.or(&objective.goal).complement().is_empty();
        let mut tree = Tree::new((self.reason.state, ()));
        let mut node = 0;
        while may_die && node < tree.nodes.len() {
            meter.spend(VISIT_WORK)?;
            meter.afford(48 * tree.nodes.len())?;
            let state = tree.state(node);
            let outcomes = losing_outcomes(state)?;
            if let Some(&last) = outcomes.iter().find(|outcome| is_fatal(outcome.target)) {
                self.show_decided(tree.path(node), state, last);
                return Ok(());
            }
            if outcomes.is_empty() {
                self.show_path(tree.path(node), PathEnd::Stalls);
                return Ok(());
            }
            for outcome in outcomes {
                tree.add(node, outcome, ());
            }
            node += 1;
        }

        let mut state = self.reason.state;
        let mut edges = Vec::new();
        let mut places = IndexMap::default();
        let end = loop {
            if let Some(&first) = places.get(&state) {
                break PathEnd::Loops(first);
            }
            places.insert(state, edges.len());
            let next = losing_outcomes(state)?.into_iter().min_by_key(|outcome| !places.contains_key(&outcome.target));
            let Some(next) = next.and_then(|outcome| edge(state, outcome)) else { break self.repetition(state) };
            edges.push(next);
            state = next.target;
        };
        self.show_path(edges, end);
        self.follow_all(state);
        Ok(())
    }
}

/// Outcomes for a strategy that remembers nothing.
pub(crate) fn memoryless(outcomes: impl Iterator<Item = Outcome>) -> Vec<(Outcome, ())> {
    outcomes.map(|outcome| (outcome, ())).collect()
}
