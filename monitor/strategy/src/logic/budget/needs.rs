//! The least budgets with which a team wins from each state. With several resources there can be many.

use crate::amount::{add_to, within};
use crate::limits::Meter;
use crate::logic::common::team::Team;
use crate::solver::{Game, Horizon, Objective, Outcome, Round, worklist};
use crate::{Amount, GaveUp, ParityGame, ParitySolver, StateId, StateSet};

pub(super) type Budget = Vec<Amount>;

/// The least budgets that suffice, sorted. None is within another.
type Front = Vec<Budget>;

/// A budget is a small allocation, which costs about this many plain steps.
const BUDGET_WORK: usize = 8;

pub(super) struct PricedGame {
    pub team: Team,
    pub objective: Objective,
    /// What the team pays, by label.
    pub costs: Vec<Budget>,
}

pub(super) struct Needs {
    pub fronts: Vec<Front>,
    /// Under [`Horizon::Reach`], every budget that was ever on a state's front, with the time it got there.
    pub history: Vec<Vec<(u64, Budget)>>,
}

impl PricedGame {
    pub fn cost(&self, outcome: Outcome) -> &[Amount] {
        if outcome.is_repeat() { &[] } else { &self.costs[outcome.label as usize] }
    }

    /// Leaves out the budgets that are not within `cap`.
    pub fn needs(&self, cap: &[Amount], meter: &Meter) -> Result<Needs, GaveUp> {
        let Objective { horizon, goal, .. } = &self.objective;
        let states = goal.universe();
        let budget_bytes = 40 + 8 * cap.len();
        meter.afford(states * (48 + budget_bytes))?;
        let free = if *horizon == Horizon::Stay { self.affordable_for_ever(meter)? } else { goal.clone() };
        let start = |state| Vec::from_iter(free.contains(state).then(|| vec![Amount::ZERO; cap.len()]));
        let mut needs =
            Needs { fronts: (0..states as StateId).map(start).collect(), history: vec![Vec::new(); states] };
        let mut step = Step { priced: self, cap, meter, round: Round::default() };
        if *horizon == Horizon::Next {
            needs.fronts =
                (0..states as StateId).map(|state| step.front(state, &needs.fronts)).collect::<Result<_, _>>()?;
            return Ok(needs);
        }
        let open = if *horizon == Horizon::Stay { free.minus(goal) } else { self.objective.open() };
        let mut time = 0;
        let mut kept = states;
        worklist::update_until_stable(&*self.team.model, &open, meter, |state| {
            let front = step.front(state, &needs.fronts)?;
            let old = &mut needs.fronts[state as usize];
            kept = kept + front.len() - old.len();
            if *horizon == Horizon::Reach {
                time += 1;
                for budget in front.iter().filter(|budget| old.binary_search(budget).is_err()) {
                    needs.history[state as usize].push((time, budget.clone()));
                    kept += 1;
                }
            }
            meter.afford(kept * budget_bytes)?;
            let has_changed = *old != front;
            *old = front;
            Ok(has_changed)
        })?;
        Ok(needs)
    }

    /// Where the team can stay safe and pay only finitely often. Elsewhere the need would be counted up to the cap.
    fn affordable_for_ever(&self, meter: &Meter) -> Result<StateSet, GaveUp> {
        let states = self.objective.goal.universe() as u32;
        // After the states come a node per state that stands for paying to enter it, then the options.
        let enter = |outcome| {
            let is_free = self.cost(outcome).iter().all(|&amount| amount == Amount::ZERO);
            if is_free { outcome.target } else { states + outcome.target }
        };
        let mut game = ParityGame::empty();
        let mut options = crate::Rows::default();
        let mut round = Round::default();
        for state in 0..states {
            round.clear();
            if self.objective.is_open(state) {
                self.team.round(state, &mut round, meter)?;
            }
            let first = 2 * states + options.len() as u32;
            match round.options.len() as u32 {
                0 => game.push((!self.objective.goal.contains(state)).into(), false, [state]),
                count => game.push(0, false, first..first + count),
            }
            for option in 0..round.options.len() as u32 {
                options.push(round.outcomes(option).map(enter));
            }
            meter.afford(4 * options.bytes())?;
        }
        for state in 0..states {
            game.push(1, false, [state]);
        }
        for targets in options.iter() {
            game.push(0, true, targets.iter().copied());
        }
        let solution = game.solve_with(ParitySolver::default(), meter)?;
        Ok(StateSet::matching(states as usize, |state| !solution.odd_wins.contains(state)))
    }
}

struct Step<'a> {
    priced: &'a PricedGame,
    cap: &'a [Amount],
    meter: &'a Meter,
    round: Round,
}

impl Step<'_> {
    /// What a state needs, given what its successors do.
    fn front(&mut self, state: StateId, fronts: &[Front]) -> Result<Front, GaveUp> {
        self.priced.team.round(state, &mut self.round, self.meter)?;
        let forced = self.covering(vec![vec![Amount::ZERO; self.cap.len()]], &self.round.forced, fronts)?;
        let mut any = Vec::new();
        for outcomes in self.round.options.iter() {
            any.extend(self.covering(forced.clone(), outcomes, fronts)?);
        }
        self.least(any)
    }

    /// Raises `front` until it is enough for each of the outcomes as well.
    fn covering(&self, mut front: Front, outcomes: &[Outcome], fronts: &[Front]) -> Result<Front, GaveUp> {
        for &outcome in outcomes {
            let later = &fronts[outcome.target as usize];
            self.meter.spend(BUDGET_WORK * front.len() * later.len())?;
            self.meter.afford(64 * front.len() * later.len())?;
            let mut raised = Vec::new();
            for so_far in &front {
                for afterwards in later {
                    let mut need = afterwards.clone();
                    add_to(&mut need, self.priced.cost(outcome));
                    for (amount, &other) in need.iter_mut().zip(so_far) {
                        *amount = other.max(*amount);
                    }
                    if within(&need, self.cap) {
                        raised.push(need);
                    }
                }
            }
            front = self.least(raised)?;
        }
        Ok(front)
    }

    /// Drops each budget that another one is within.
    fn least(&self, mut budgets: Vec<Budget>) -> Result<Front, GaveUp> {
        budgets.sort_unstable();
        let mut front = Front::new();
        for budget in budgets {
            self.meter.spend(front.len())?;
            if !front.iter().any(|lesser| within(lesser, &budget)) {
                front.push(budget);
            }
        }
        Ok(front)
    }
}
