//! Parity games: Even wins a play whose largest priority seen infinitely often is even.

mod normal_form;
mod pgsolver;
mod subgame;
mod symbolic;
mod tangles;
mod zielonka;

use crate::limits::Meter;
use crate::{GaveUp, Limits, Rows, StateSet};
use subgame::Subgame;

type Node = u32;

/// The algorithm that solves parity games. All are exact; they differ in which games make them slow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ParitySolver {
    /// Zielonka's recursive algorithm.
    #[default]
    Zielonka,
    /// Tangle learning.
    Tangles,
    /// Zielonka's algorithm on decision diagrams.
    Symbolic,
    /// Zielonka's algorithm on the game's normal form.
    NormalForm,
}

/// A game in which every node has a successor.
pub struct ParityGame {
    priorities: Vec<u32>,
    odd_owns: Vec<bool>,
    successors: Rows<Node>,
    /// The nodes' ids in a file; empty if they are their positions.
    ids: Vec<u32>,
}

/// Who wins from each node, and how.
pub struct ParitySolution {
    pub(crate) odd_wins: StateSet,
    /// The winning move from each node whose owner wins.
    pub(crate) moves: Vec<Node>,
    odd_owns: Vec<bool>,
    ids: Vec<u32>,
}

impl ParityGame {
    pub(crate) fn empty() -> Self {
        Self { priorities: Vec::new(), odd_owns: Vec::new(), successors: Rows::default(), ids: Vec::new() }
    }

    pub(crate) fn push(&mut self, priority: u32, odd_owns: bool, successors: impl IntoIterator<Item = Node>) {
        self.priorities.push(priority);
        self.odd_owns.push(odd_owns);
        self.successors.push(successors);
    }

    pub(crate) fn len(&self) -> usize {
        self.priorities.len()
    }

    /// What it takes to hold the game and solve it.
    pub(crate) fn footprint(&self) -> usize {
        let numbered = self.successors.items().len() < Rows::<Node>::CAPACITY / 2;
        if numbered { 2 * self.successors.bytes() + 28 * self.len() } else { usize::MAX }
    }

    pub fn solve(self, solver: ParitySolver, limits: &Limits) -> Result<ParitySolution, GaveUp> {
        let meter = Meter::new(limits, self.len() + self.successors.items().len(), 0);
        self.solve_with(solver, &meter)
    }

    pub(crate) fn solve_with(mut self, solver: ParitySolver, meter: &Meter) -> Result<ParitySolution, GaveUp> {
        meter.during("solving the parity game", || {
            meter.afford(self.footprint())?;
            let (odd_wins, moves) = match solver {
                ParitySolver::Zielonka => self.solve_listed(zielonka::solve, meter)?,
                ParitySolver::Tangles => self.solve_listed(tangles::solve, meter)?,
                ParitySolver::Symbolic => symbolic::solve(&self, &meter.remaining(self.footprint()))?,
                ParitySolver::NormalForm => {
                    meter.afford(self.footprint().saturating_mul(4))?;
                    let (mut normal, places) = self.normalise();
                    let (odd_wins, moves) = normal.solve_listed(zielonka::solve, meter)?;
                    places.restore(&odd_wins, &moves)
                }
            };
            let Self { odd_owns, ids, .. } = self;
            Ok(ParitySolution { odd_wins, moves, odd_owns, ids })
        })
    }

    /// The nodes that Odd wins, and the winning moves. This uses up the priorities and the edges.
    fn solve_listed(
        &mut self,
        algorithm: fn(&mut Subgame<'_>) -> Result<(), GaveUp>,
        meter: &Meter,
    ) -> Result<(StateSet, Vec<Node>), GaveUp> {
        let (priorities, successors) = (std::mem::take(&mut self.priorities), std::mem::take(&mut self.successors));
        let mut game = Subgame::new(priorities, &self.odd_owns, successors, meter);
        algorithm(&mut game)?;
        Ok(game.into_winners_and_moves())
    }
}
