//! Games of imperfect information, with memoryless strategies that pick one action per observation.
//!
//! A team that saw everything wins at least as often, and one that picked blindly at most as often. Both bounds are
//! fixpoints. Between them, a greedy strategy is tried, and a SAT solver repairs it until it wins or nothing can.

mod attempt;
mod encoding;

use hashbrown::HashMap;

use super::{Action, Game, Horizon, Objective, Outcome, Region, Round, attractor};
use crate::limits::Meter;
use crate::{GaveUp, StateId, StateSet};
use attempt::Attempt;
use encoding::Encoding;

/// A member's position in the team.
pub(crate) type Seat = usize;

/// An action for some of the members' observations.
pub(crate) type Picks = HashMap<(Seat, u32), Action>;

/// A game whose members cannot tell some states apart: those with the same observation.
pub(crate) trait BlindGame: Game {
    fn observation(&self, seat: Seat, state: StateId) -> u32;
    /// The actions that a member can pick from, in order.
    fn menu(&self, seat: Seat, observation: u32) -> &[Action];
    /// Each edge, with the action that every member must pick to keep it, or [`super::ANY`].
    fn edges(&self, state: StateId) -> impl Iterator<Item = (Outcome, &[Action])>;
    /// The actions that keep an outcome of a round.
    fn needs(&self, outcome: Outcome) -> &[Action];
    /// Whether picks that keep no edge are valid.
    fn may_stall(&self) -> bool;
    /// Like [`Game::round`], with only the options that agree with `picks`.
    fn round_under(&self, picks: &Picks, state: StateId, round: &mut Round, meter: &Meter) -> Result<(), GaveUp>;
}

/// The game in which the team sticks to `picks`, and must win however the other picks are made.
struct Committed<'a, G>(&'a G, &'a Picks);

impl<G: BlindGame> Game for Committed<'_, G> {
    fn round(&self, state: StateId, round: &mut Round, meter: &Meter) -> Result<(), GaveUp> {
        self.0.round_under(self.1, state, round, meter)?;
        if round.blocked {
            round.clear();
        }
        round.concede();
        Ok(())
    }
}

/// A winning strategy. Whatever it leaves unpicked makes no difference.
#[derive(Clone, Default)]
pub(crate) struct Strategy {
    pub picks: Picks,
    /// The states in which it has to choose, in the order met.
    pub reached: Vec<StateId>,
}

pub(crate) struct Search<G> {
    pub game: G,
    pub objective: Objective,
    /// Where a team that saw everything would win.
    pub upper: Region,
    /// `upper`, less the states already shown to lose.
    hopeful: StateSet,
    /// The lower bound, once it is worked out: the states from which every strategy wins.
    surely_won: Option<StateSet>,
    /// The last strategy that `winners` found, which evidence often asks for again.
    newest: Option<Strategy>,
}

impl<G: BlindGame> Search<G> {
    pub fn new(game: G, objective: Objective, meter: &Meter) -> Result<Self, GaveUp> {
        let upper = attractor::solve(&game, &objective, meter)?;
        Ok(Self { game, objective, hopeful: upper.won.clone(), upper, surely_won: None, newest: None })
    }

    /// Works out the lower bound, which spares later searches the states where no choice matters.
    pub fn bound_from_below(&mut self, meter: &Meter) -> Result<(), GaveUp> {
        if self.surely_won.is_none() && self.objective.horizon != Horizon::Next {
            self.surely_won = Some(self.won_by(&Picks::new(), meter)?);
        }
        Ok(())
    }

    fn won_by(&self, picks: &Picks, meter: &Meter) -> Result<StateSet, GaveUp> {
        Ok(attractor::solve(&Committed(&self.game, picks), &self.objective, meter)?.won)
    }

    fn is_surely_won(&self, state: StateId) -> bool {
        self.surely_won.as_ref().unwrap_or(&self.objective.goal).contains(state)
    }

    /// Whether a winning strategy might take this step.
    fn allows(&self, source: StateId, target: StateId) -> bool {
        match self.objective.horizon {
            Horizon::Next => self.objective.goal.contains(target),
            Horizon::Reach => source != target && self.hopeful.contains(target),
            Horizon::Stay => self.hopeful.contains(target),
        }
    }

    /// Those of `wanted` from each of which some strategy wins.
    pub fn winners(&mut self, wanted: &StateSet, meter: &Meter) -> Result<StateSet, GaveUp> {
        let mut candidates: Vec<StateId> = wanted.and(&self.hopeful).iter().collect();
        if candidates.is_empty() || self.objective.horizon == Horizon::Next {
            return Ok(self.upper.won.clone());
        }
        let before = meter.spent();
        self.bound_from_below(meter)?;
        let fixpoint_cost = meter.spent() - before;
        let mut last_fixpoint = meter.spent();
        let mut won = self.surely_won.clone().unwrap_or_else(|| self.objective.goal.clone());

        // A win decides the states after it and a loss those before it, so a scattered order needs fewest tries.
        candidates.sort_unstable_by_key(|state| state.wrapping_mul(0x9e37_79b1));
        for state in candidates {
            if won.contains(state) || !self.hopeful.contains(state) {
                continue;
            }
            if meter.spent() - last_fixpoint > 2 * fixpoint_cost {
                if let Some(strategy) = self.newest.take() {
                    won = won.or(&self.won_by(&strategy.picks, meter)?);
                }
                let narrowed = Objective { safe: self.hopeful.clone(), ..self.objective.clone() };
                self.hopeful = attractor::solve(&self.game, &narrowed, meter)?.won;
                last_fixpoint = meter.spent();
            }
            match self.find(&[state], meter)? {
                Some(strategy) => {
                    for &reached in &strategy.reached {
                        won.insert(reached);
                    }
                    self.newest = Some(strategy);
                }
                None => self.hopeful.remove(state),
            }
        }
        Ok(won)
    }

    /// One strategy that wins from all of `starts`.
    pub fn find(&self, starts: &[StateId], meter: &Meter) -> Result<Option<Strategy>, GaveUp> {
        meter.spend(starts.len())?;
        if !starts.iter().all(|&start| self.hopeful.contains(start)) {
            return Ok(None);
        }
        if let Some(known) = self.newest.as_ref().filter(|known| known.reached.get(..1) == Some(starts)) {
            return Ok(Some(known.clone()));
        }
        let matters = |&start: &StateId| self.objective.horizon == Horizon::Next || !self.is_surely_won(start);
        let starts: Vec<StateId> = starts.iter().copied().filter(matters).collect();
        meter.during("the search for a strategy", || {
            let mut attempt = Attempt::run(self, &starts, Picks::new(), meter)?;
            let mut encoding = None;
            while attempt.failed() {
                let encoding = encoding.get_or_insert_with(|| Encoding::new(self, &starts, meter));
                encoding.learn(&attempt)?;
                let Some(picks) = encoding.solve()? else { return Ok(None) };
                attempt = Attempt::run(self, &starts, picks, meter)?;
            }
            Ok(Some(Strategy { picks: attempt.picks, reached: attempt.visits.into_keys().collect() }))
        })
    }
}
