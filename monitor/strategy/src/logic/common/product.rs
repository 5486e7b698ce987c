//! A game on positions that pair a state with something more: an automaton's state, a belief or the clocks.

use std::hash::Hash;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::runs::{MAX_FOLLOWED, MAX_MARKED_EDGES, MAX_ROWS, VISIT_WORK, edge};
use super::team::Team;
use crate::limits::Meter;
use crate::logic::Inquiry;
use crate::solver::uniform::BlindGame;
use crate::solver::worklist::Successors;
use crate::solver::{ANY, Game, Outcome, Round};
use crate::{Edge, GaveUp, IndexMap, PathEnd, Rows, StateId, Strategy};

/// The most events that a row quotes to tell one visit of a state from another.
const QUOTED_EVENTS: usize = 6;
/// What finding a position's number takes, in steps of work and in bytes.
const LOOKUP_WORK: usize = 8;
const LOOKUP_BYTES: usize = 40;

pub(crate) type Position = u32;

/// Positions are added in order. One that has no option is decided.
#[derive(Default)]
pub(crate) struct Product {
    pub states: Vec<StateId>,
    /// By position, where its options end.
    ends: Vec<u32>,
    /// Their targets are positions, and their labels the model's.
    pub options: Rows<Outcome>,
    /// By option, its number in the team's round.
    pub origins: Vec<u32>,
}

impl Product {
    /// Gives the next position an option.
    pub fn add_option(&mut self, origin: u32, outcomes: &[Outcome], meter: &Meter) -> Result<(), GaveUp> {
        self.options.push(outcomes.iter().copied());
        self.origins.push(origin);
        meter.spend(LOOKUP_WORK * (1 + outcomes.len()))
    }

    /// Completes the next position.
    pub fn add_position(&mut self, state: StateId) {
        self.states.push(state);
        self.ends.push(self.options.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    /// Its size while `met` positions have numbers.
    pub fn bytes(&self, met: usize) -> usize {
        let is_numbered = self.options.items().len() < Rows::<Outcome>::CAPACITY / 4;
        if is_numbered {
            2 * self.options.bytes() + 8 * self.origins.len() + LOOKUP_BYTES * met
        } else {
            usize::MAX / 2
        }
    }

    pub fn options_of(&self, position: Position) -> Range<u32> {
        position.checked_sub(1).map_or(0, |before| self.ends[before as usize])..self.ends[position as usize]
    }

    /// The outcome as a step of the model.
    pub fn step(&self, outcome: Outcome) -> Outcome {
        Outcome { target: self.states[outcome.target as usize], ..outcome }
    }
}

impl Game for Product {
    fn round(&self, position: Position, round: &mut Round, meter: &Meter) -> Result<(), GaveUp> {
        round.clear();
        for option in self.options_of(position) {
            round.options.push(self.options.row(option).iter().copied());
        }
        meter.spend(1 + round.options.items().len())
    }
}

impl Successors for Product {
    fn successors(&self, position: Position) -> impl Iterator<Item = Position> {
        self.options_of(position).flat_map(|option| self.options.row(option)).map(|outcome| outcome.target)
    }
}

impl Inquiry<'_> {
    /// Shows a shortest run to a node that `is_end`, and gives that node. If there is none, it shows a lasso.
    ///
    /// A node stands for a state, and `next` gives its steps in the model, each with the node that it leads to.
    pub(in crate::logic) fn show_course<N: Hash + Eq + Copy>(
        &mut self,
        start: N,
        is_end: impl Fn(N) -> bool,
        mut next: impl FnMut(N) -> Result<Vec<(Outcome, N)>, GaveUp>,
    ) -> Result<Option<N>, GaveUp> {
        let meter = &self.context.meter;
        // Each node's parent and the step from it.
        let mut tree = IndexMap::from_iter([(start, (0, Outcome::repeat(self.reason.state)))]);
        let mut links = Rows::default();
        while let Some((&node, _)) = tree.get_index(links.len()) {
            meter.spend(VISIT_WORK)?;
            meter.afford(64 * tree.len() + 2 * links.bytes())?;
            let mut at = links.len();
            if is_end(node) {
                let mut steps = Vec::new();
                while at > 0 {
                    steps.push(tree[at].1);
                    at = tree[at].0;
                }
                steps.reverse();
                self.show_steps(&steps, None);
                return Ok(Some(node));
            }
            let steps = next(node)?.into_iter().map(|(step, target)| {
                let entry = tree.entry(target);
                let index = entry.index();
                entry.or_insert((at, step));
                (step, index)
            });
            links.push(steps);
        }
        if let Some((steps, first)) = lasso(&links) {
            self.show_steps(&steps, Some(first));
        }
        Ok(None)
    }

    fn show_steps(&mut self, steps: &[Outcome], loops_from: Option<usize>) {
        let mut state = self.reason.state;
        let mut edges = Vec::new();
        for &step in steps {
            edges.extend(edge(state, step));
            state = step.target;
        }
        let end = match loops_from.map(|first| steps[..first].iter().filter(|step| !step.is_repeat()).count()) {
            Some(first) if first < edges.len() => PathEnd::Loops(first),
            None if !steps.last().is_some_and(|last| last.is_repeat()) => PathEnd::Decided,
            _ => self.repetition(state),
        };
        self.show_path(edges, end);
    }

    /// Shows the strategy that takes the `chosen` option of each position.
    pub(in crate::logic) fn show_plan(
        &mut self,
        team: &Team,
        product: &Product,
        start: Position,
        chosen: impl Fn(Position) -> Option<u32>,
    ) -> Result<(), GaveUp> {
        let meter = &self.context.meter;
        let mut tree: IndexMap<Position, (usize, Option<Edge>)> = IndexMap::from_iter([(start, (0, None))]);
        let mut strategy = Strategy::default();
        let mut visits = Vec::new();
        let mut round = Round::default();
        let mut at = 0;
        while at < MAX_FOLLOWED
            && let Some((&position, _)) = tree.get_index(at)
        {
            let state = product.states[position as usize];
            if let Some(option) = chosen(position) {
                team.round(state, &mut round, meter)?;
                visits.push((at, state, round.picks.row(product.origins[option as usize]).to_vec()));
                for &outcome in product.options.row(option) {
                    let taken = edge(state, product.step(outcome));
                    tree.entry(outcome.target).or_insert((at, taken));
                    if strategy.edges.len() < MAX_MARKED_EDGES
                        && taken.is_some_and(|new| !strategy.edges.contains(&new))
                    {
                        strategy.edges.extend(taken);
                    }
                }
            }
            at += 1;
        }
        let mut first_picks = HashMap::new();
        let mut needs_memory = HashSet::new();
        for (_, state, picks) in &visits {
            if *first_picks.entry(*state).or_insert(picks) != picks {
                needs_memory.insert(*state);
            }
        }
        for (visit, state, picks) in &visits {
            let when = match needs_memory.contains(state) {
                true => format!("in {}, {}", team.model.describe(*state), history(team, &tree, *visit)),
                false if first_picks.remove(state).is_some() => format!("in {}", team.model.describe(*state)),
                false => continue,
            };
            for (seat, &pick) in picks.iter().enumerate() {
                if pick != ANY && team.menu(seat, team.observation(seat, *state)).len() > 1 {
                    strategy.rows.push(team.row(seat, when.clone(), pick, Some(*state)));
                }
            }
        }
        strategy.abridged = at < tree.len() || strategy.rows.len() > MAX_ROWS;
        strategy.rows.truncate(MAX_ROWS);
        self.reason.strategy = Some(strategy);
        Ok(())
    }
}

/// The last steps of a shortest run to a node of the tree.
fn history(team: &Team, tree: &IndexMap<Position, (usize, Option<Edge>)>, mut at: usize) -> String {
    let mut events = Vec::new();
    while at > 0 && events.len() < QUOTED_EVENTS {
        events.push(tree[at].1.map_or("a stall", |edge| team.model.event(edge.label)));
        at = tree[at].0;
    }
    events.extend((at > 0).then_some("..."));
    events.reverse();
    if events.is_empty() { "as at the start".to_owned() } else { format!("as after {}", events.join(", ")) }
}

/// Steps from node 0 into a cycle and around it, with the index at which the cycle starts.
fn lasso(links: &Rows<(Outcome, usize)>) -> Option<(Vec<Outcome>, usize)> {
    // The nodes on the way, each with how many of its links have been tried.
    let mut way: IndexMap<usize, usize> = IndexMap::from_iter([(0, 0)]);
    let mut is_exhausted = vec![false; links.len()];
    loop {
        let (&node, tried) = way.last_mut()?;
        *tried += 1;
        let Some(&(_, target)) = links.row(node as u32).get(*tried - 1) else {
            is_exhausted[node] = true;
            way.pop();
            continue;
        };
        if let Some(first) = way.get_index_of(&target) {
            return Some((way.iter().map(|(&node, tried)| links.row(node as u32)[tried - 1].0).collect(), first));
        }
        if !is_exhausted[target] {
            way.insert(target, 0);
        }
    }
}
