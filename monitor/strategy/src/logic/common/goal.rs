//! Temporal operators as objectives.

use hypermon_specs::logic::{Goal, Temporal};

use crate::logic::{Answer, Context};
use crate::solver::{Horizon, Objective};
use crate::{Error, StateSet};

/// A truth value for each state.
pub(crate) trait Truths: Clone {
    fn and(&self, other: &Self) -> Self;
    fn not(&self) -> Self;
    /// False in as many states.
    fn nowhere(&self) -> Self;
}

impl Truths for StateSet {
    fn and(&self, other: &Self) -> Self {
        Self::and(self, other)
    }

    fn not(&self) -> Self {
        self.complement()
    }

    fn nowhere(&self) -> Self {
        Self::empty(self.universe())
    }
}

impl Truths for bool {
    fn and(&self, other: &Self) -> Self {
        *self && *other
    }

    fn not(&self) -> Self {
        !*self
    }

    fn nowhere(&self) -> Self {
        false
    }
}

/// `first` and `last` are the same for an operator with one operand.
pub(crate) fn objective<T: Truths>(temporal: Temporal, first: &T, last: &T) -> Objective<T> {
    let (horizon, goal, safe) = match temporal {
        Temporal::Next => (Horizon::Next, last.clone(), last.nowhere()),
        Temporal::Eventually => (Horizon::Reach, last.clone(), last.nowhere().not()),
        Temporal::Always => (Horizon::Stay, last.nowhere(), last.clone()),
        Temporal::Until => (Horizon::Reach, last.clone(), first.clone()),
        Temporal::WeakUntil => (Horizon::Stay, last.clone(), first.clone()),
        Temporal::Release => (Horizon::Stay, first.and(last), last.clone()),
    };
    Objective { horizon, goal, safe }
}

/// The objective met by exactly the runs that miss this one.
pub(crate) fn opposite<T: Truths>(objective: &Objective<T>) -> Objective<T> {
    let safe = objective.goal.not();
    match objective.horizon {
        Horizon::Next => Objective { horizon: Horizon::Next, goal: safe, safe: objective.safe.clone() },
        Horizon::Reach => Objective { horizon: Horizon::Stay, goal: safe.and(&objective.safe.not()), safe },
        Horizon::Stay => Objective { horizon: Horizon::Reach, goal: safe.and(&objective.safe.not()), safe },
    }
}

/// The goal's objective, and its evaluated operands.
pub(in crate::logic) fn evaluate(context: &Context, goal: &Goal) -> Result<(Objective, Vec<Answer>), Error> {
    let operands = goal.operands.iter().map(|operand| context.everywhere(operand)).collect::<Result<Vec<_>, _>>()?;
    Ok((objective(goal.temporal, &operands[0].holds, &operands[operands.len() - 1].holds), operands))
}
