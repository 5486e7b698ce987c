//! Solvers for games on graphs. They know neither models nor formulas, only the traits here.

pub(crate) mod attractor;
pub(crate) mod parity;
pub(crate) mod uniform;
pub(crate) mod worklist;

use crate::limits::Meter;
use crate::{GaveUp, Rows, StateId, StateSet};

pub(crate) type Action = u32;

/// The pick of a player whose choice makes no difference.
pub(crate) const ANY: Action = Action::MAX;

/// A team that plays against everyone else.
pub(crate) trait Game {
    /// Describes one step from `state`.
    fn round(&self, state: StateId, round: &mut Round, meter: &Meter) -> Result<(), GaveUp>;
}

/// Where a step may lead. The label means nothing to a solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub target: StateId,
    pub label: u32,
}

impl Outcome {
    const NO_EDGE: u32 = u32::MAX;

    /// A state that has no edge left repeats.
    pub fn repeat(state: StateId) -> Self {
        Self { target: state, label: Self::NO_EDGE }
    }

    pub fn is_repeat(self) -> bool {
        self.label == Self::NO_EDGE
    }
}

/// One step: the team takes an option, then the opponent takes one of its outcomes or a forced one.
/// A team with no option loses.
#[derive(Default)]
pub(crate) struct Round {
    pub forced: Vec<Outcome>,
    pub options: Rows<Outcome>,
    /// For each option, each member's action.
    pub picks: Rows<Action>,
    /// Whether some picks were left out as not valid.
    pub blocked: bool,
    /// Working space for the game, while it lists the options: the edges that it has yet to sort, and the picks so far.
    pub scratch_edges: Vec<Outcome>,
    pub scratch_picks: Vec<Action>,
}

impl Round {
    pub fn clear(&mut self) {
        self.forced.clear();
        self.options.clear();
        self.picks.clear();
        self.blocked = false;
    }

    /// What can follow if the team takes this option.
    pub fn outcomes(&self, option: u32) -> impl Iterator<Item = Outcome> + '_ {
        self.forced.iter().chain(self.options.row(option)).copied()
    }

    /// The best that the team can make sure of; `None` if it has no option.
    #[inline]
    pub fn value<T: Ord + Copy>(&self, best: T, value: impl Fn(StateId) -> T) -> Option<T> {
        let worst =
            |outcomes: &[Outcome]| outcomes.iter().fold(best, |worst, outcome| worst.min(value(outcome.target)));
        Some(self.options.iter().map(worst).max()?.min(worst(&self.forced)))
    }

    /// Hands the choice among the options to the opponent.
    pub fn concede(&mut self) {
        let has_option = self.options.len() > 0;
        self.forced.extend(self.options.items());
        self.options.clear();
        if has_option {
            self.options.push([]);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Horizon {
    /// Be in `goal` after one step.
    Next,
    /// Reach `goal`, and be in `safe` until then.
    Reach,
    /// Be in `safe` for ever, or until `goal`.
    Stay,
}

/// What the team plays for.
#[derive(Clone)]
pub(crate) struct Objective<T = StateSet> {
    pub horizon: Horizon,
    pub goal: T,
    pub safe: T,
}

impl Objective {
    /// The states in which a play that starts there is still undecided.
    pub fn open(&self) -> StateSet {
        match self.horizon {
            Horizon::Next => StateSet::full(self.goal.universe()),
            _ => self.safe.minus(&self.goal),
        }
    }

    pub fn is_open(&self, state: StateId) -> bool {
        self.horizon == Horizon::Next || self.safe.contains(state) && !self.goal.contains(state)
    }
}

/// The states from which the team wins.
#[derive(Clone)]
pub(crate) struct Region {
    pub won: StateSet,
    /// Under [`Horizon::Reach`], the order in which states were won; the goal's come first, as 0.
    ranks: Vec<u32>,
    latest: u32,
}

impl Region {
    /// Where the search for a fixpoint starts.
    fn start(objective: &Objective, meter: &Meter) -> Result<Self, GaveUp> {
        let ranked = if objective.horizon == Horizon::Reach { objective.goal.universe() } else { 0 };
        meter.afford(4 * ranked)?;
        Ok(Self { won: objective.goal.clone(), ranks: vec![0; ranked], latest: 0 })
    }

    fn unranked(won: StateSet) -> Self {
        Self { won, ranks: Vec::new(), latest: 0 }
    }

    #[inline]
    fn win(&mut self, state: StateId) {
        self.won.insert(state);
        if let Some(rank) = self.ranks.get_mut(state as usize) {
            self.latest += 1;
            *rank = self.latest;
        }
    }

    pub fn rank(&self, state: StateId) -> u32 {
        self.ranks.get(state as usize).copied().unwrap_or(0)
    }

    /// Whether a team that allows only such steps from won states wins.
    pub fn advances(&self, objective: &Objective, source: StateId, target: StateId) -> bool {
        match objective.horizon {
            Horizon::Next => objective.goal.contains(target),
            Horizon::Reach => self.won.contains(target) && self.rank(target) < self.rank(source),
            Horizon::Stay => self.won.contains(target),
        }
    }
}
