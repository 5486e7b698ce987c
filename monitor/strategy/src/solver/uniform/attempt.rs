//! Playing out some picks depth first, making the missing ones greedily.

use super::{BlindGame, Picks, Search};
use crate::limits::Meter;
use crate::solver::{ANY, Horizon, Outcome, Round};
use crate::{GaveUp, IndexMap, StateId};

/// A hash lookup and a round cost about this many plain steps.
const VISIT_WORK: usize = 8;
const MAX_CYCLES: usize = 64;

pub(super) struct Attempt {
    pub picks: Picks,
    /// The states met, each with its depth while it is on the path.
    pub visits: IndexMap<StateId, Option<u32>>,
    /// The states on the paths to failures.
    pub blamed: Vec<StateId>,
    /// Cycles that never reach the goal: a state and the steps back to it.
    pub cycles: Vec<Vec<(StateId, Outcome)>>,
    path: Vec<Frame>,
    /// How much of `path` is already in `blamed`.
    blamed_depth: usize,
    /// The steps still to try, from all states on the path.
    steps: Vec<Outcome>,
    /// After a failure, the attempt goes on for a while to find others.
    stop_at: usize,
}

struct Frame {
    state: StateId,
    visit: usize,
    /// Where its steps start in [`Attempt::steps`].
    first_step: usize,
    /// The step being tried.
    taken: Outcome,
}

impl Attempt {
    pub fn run(
        search: &Search<impl BlindGame>,
        starts: &[StateId],
        picks: Picks,
        meter: &Meter,
    ) -> Result<Self, GaveUp> {
        let mut attempt = Self {
            picks,
            visits: IndexMap::default(),
            blamed: Vec::new(),
            cycles: Vec::new(),
            path: Vec::new(),
            blamed_depth: 0,
            steps: Vec::new(),
            stop_at: usize::MAX,
        };
        let mut round = Round::default();
        let mut starts = starts.iter().copied();
        while attempt.visits.len() < attempt.stop_at
            && let Some(state) = attempt.next_step().or_else(|| starts.next())
        {
            match attempt.visits.get(&state) {
                None => attempt.enter(search, state, &mut round, meter)?,
                Some(&Some(depth))
                    if search.objective.horizon == Horizon::Reach && attempt.cycles.len() < MAX_CYCLES =>
                {
                    let cycle = &attempt.path[depth as usize..];
                    meter.spend(cycle.len())?;
                    attempt.cycles.push(cycle.iter().map(|frame| (frame.state, frame.taken)).collect());
                    attempt.blame();
                }
                Some(_) => {}
            }
        }
        Ok(attempt)
    }

    pub fn failed(&self) -> bool {
        !self.blamed.is_empty()
    }

    /// Backs up to the next step to try, and gives its target.
    fn next_step(&mut self) -> Option<StateId> {
        loop {
            let frame = self.path.last_mut()?;
            if self.steps.len() > frame.first_step {
                frame.taken = self.steps.pop()?;
                return Some(frame.taken.target);
            }
            self.visits[frame.visit] = None;
            self.path.pop();
            self.blamed_depth = self.blamed_depth.min(self.path.len());
        }
    }

    fn blame(&mut self) {
        self.blamed.extend(self.path[self.blamed_depth..].iter().map(|frame| frame.state));
        self.blamed_depth = self.path.len();
        self.stop_at = self.stop_at.min(2 * self.visits.len() + 16);
    }

    fn enter(
        &mut self,
        search: &Search<impl BlindGame>,
        state: StateId,
        round: &mut Round,
        meter: &Meter,
    ) -> Result<(), GaveUp> {
        meter.spend(VISIT_WORK)?;
        meter.afford(48 * self.visits.len() + 32 * self.picks.len())?;
        let (visit, _) = self.visits.insert_full(state, Some(self.path.len() as u32));
        self.path.push(Frame { state, visit, first_step: self.steps.len(), taken: Outcome::repeat(state) });

        search.game.round_under(&self.picks, state, round, meter)?;
        let allowed = |outcomes: &[Outcome]| outcomes.iter().all(|outcome| search.allows(state, outcome.target));
        // Lower is better: no stall, then the nearest to the goal, then the fewest states left to try.
        let badness = |outcomes: &[Outcome]| {
            let undecided = outcomes.iter().filter(|outcome| !search.is_surely_won(outcome.target));
            let furthest = undecided.clone().map(|outcome| search.upper.rank(outcome.target)).max();
            (outcomes.iter().any(|outcome| outcome.is_repeat()), furthest, undecided.count())
        };
        let viable = round.options.iter().zip(0..).filter(|(outcomes, _)| allowed(outcomes));
        let best = viable.min_by_key(|(outcomes, _)| badness(outcomes)).filter(|_| allowed(&round.forced));
        let Some((_, option)) = best else {
            self.blame();
            return Ok(());
        };
        for (seat, &action) in round.picks.row(option).iter().enumerate().filter(|&(_, &action)| action != ANY) {
            self.picks.insert((seat, search.game.observation(seat, state)), action);
        }
        self.steps.extend(round.outcomes(option).filter(|outcome| !search.is_surely_won(outcome.target)));
        Ok(())
    }
}
