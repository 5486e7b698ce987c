//! Proven bounds on the least probability of a goal. Lower bounds are rounded down and upper ones up.

use std::cmp::Ordering;

use hypermon_specs::Comparison;

use super::chain::{Chain, Knapsack};
use crate::limits::Meter;
use crate::probability::Probability;
use crate::solver::{Horizon, Objective, worklist};
use crate::{GaveUp, StateId, StateSet};

pub(super) struct Bounds {
    pub low: Vec<Probability>,
    pub high: Vec<Probability>,
    /// Where the probability is exactly 0, and exactly 1. Elsewhere it is neither, however the bounds were rounded.
    pub never: StateSet,
    pub surely: StateSet,
    /// Under a limit on steps, the upper bounds with one step fewer.
    pub high_before: Option<Vec<Probability>>,
}

impl Bounds {
    fn between(never: StateSet, surely: StateSet) -> Self {
        let value = |is_one| if is_one { Probability::ONE } else { Probability::ZERO };
        let states = 0..never.universe() as StateId;
        let low = states.clone().map(|state| value(surely.contains(state))).collect();
        let high = states.map(|state| value(!never.contains(state))).collect();
        Self { low, high, never, surely, high_before: None }
    }

    /// Knows only where the probability is 0 or 1. Cycles then leave one fixpoint, which [`Bounds::tighten`] nears.
    pub fn unlimited(chain: &Chain, objective: &Objective, meter: &Meter) -> Result<Self, GaveUp> {
        let model = &*chain.model;
        let staying = |goal: StateSet, safe: StateSet, step: &dyn Fn(StateId, &StateSet) -> bool| {
            let region =
                worklist::region(model, &Objective { horizon: Horizon::Stay, goal, safe }, meter, |state, inside| {
                    meter.spend(1 + 2 * model.edges(state).len())?;
                    Ok(step(state, inside))
                });
            region.map(|region| region.won)
        };
        let is_uncut = |state, inside: &StateSet| chain.must_reach(state, inside) && chain.weak_edge(state).is_none();
        let open = objective.open();
        // Almost every run that stays safe for ever comes to where it cannot fail.
        let goal = match objective.horizon {
            Horizon::Stay => staying(objective.goal.clone(), open.clone(), &is_uncut)?,
            _ => objective.goal.clone(),
        };
        let open = open.minus(&goal);
        let never = staying(open.or(&goal).complement(), open.clone(), &|state, inside| chain.confines(state, inside))?;
        let surely = staying(goal, open.minus(&never), &is_uncut)?;
        Ok(Self::between(never, surely))
    }

    /// One sweep. Says whether any bound moved.
    pub fn tighten(&mut self, chain: &Chain, meter: &Meter) -> Result<bool, GaveUp> {
        let mut sack = Knapsack::default();
        let mut has_moved = false;
        for at in (0..self.low.len()).rev() {
            if self.low[at] < self.high[at] {
                let low = Probability::rounded_down(chain.step(at as StateId, &self.low, &mut sack, meter)?);
                let high = Probability::rounded_up(chain.step(at as StateId, &self.high, &mut sack, meter)?);
                has_moved |= (low, high) != (self.low[at], self.high[at]);
                (self.low[at], self.high[at]) = (low, high);
            }
        }
        meter.spend(self.low.len())?;
        Ok(has_moved)
    }

    /// For a goal that is judged after at most so many steps.
    pub fn limited(chain: &Chain, objective: &Objective, steps: usize, meter: &Meter) -> Result<Self, GaveUp> {
        let open = objective.open();
        let met = if objective.horizon == Horizon::Stay { objective.goal.or(&open) } else { objective.goal.clone() };
        let mut bounds = Self::between(met.complement(), met);
        let mut sack = Knapsack::default();
        for _ in 0..steps {
            meter.spend(open.universe())?;
            let Self { low, high, never, surely, .. } = &bounds;
            let mut next = Self {
                low: low.clone(),
                high: high.clone(),
                never: never.clone(),
                surely: surely.clone(),
                high_before: None,
            };
            for state in open.iter() {
                next.low[state as usize] = Probability::rounded_down(chain.step(state, low, &mut sack, meter)?);
                next.high[state as usize] = Probability::rounded_up(chain.step(state, high, &mut sack, meter)?);
            }
            // Rounding keeps an upper bound of 0 and a lower bound of 1 exact.
            next.never = StateSet::matching(open.universe(), |state| next.high[state as usize] == Probability::ZERO);
            next.surely = StateSet::matching(open.universe(), |state| next.low[state as usize] == Probability::ONE);
            let is_stable = next.low == *low && next.high == *high;
            bounds = Self { high_before: Some(bounds.high), ..next };
            if is_stable {
                break;
            }
        }
        Ok(bounds)
    }

    /// `None` if the bounds do not settle it.
    pub fn compare(&self, state: StateId, comparison: Comparison, threshold: Probability) -> Option<bool> {
        let is_inner = !self.never.contains(state) && !self.surely.contains(state);
        let order = |bound: Probability| match threshold {
            Probability::ZERO if is_inner => Ordering::Greater,
            Probability::ONE if is_inner => Ordering::Less,
            _ => bound.cmp(&threshold),
        };
        let passes = |bound: Probability| comparison.holds(&(order(bound) as i64).into(), &0i64.into());
        let [low, high] = [self.low[state as usize], self.high[state as usize]].map(passes);
        (low == high).then_some(low)
    }
}
