//! The operations on sets. Any that makes nodes can reach the memory limit.

use oxidd::bcdd::BCDDFunction;
use oxidd::util::OutOfMemory;
use oxidd::{BooleanFunction, BooleanFunctionQuant, BooleanOperator, Function, FunctionSubst, Manager, Subst};

use crate::{GaveUp, Limit};

/// Equal sets are the same diagram, so comparing two takes no time.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Set(pub(super) BCDDFunction);

/// Replaces some fields by others.
pub(crate) struct Renaming(pub(super) Option<Subst<BCDDFunction>>);

pub(super) fn made(result: Result<BCDDFunction, OutOfMemory>) -> Result<Set, GaveUp> {
    let reason = "the decision diagrams need more memory than is allowed";
    result.map(Set).map_err(|_| GaveUp { limit: Limit::Memory, reason: reason.into() })
}

impl Set {
    pub fn is_empty(&self) -> bool {
        !self.0.satisfiable()
    }

    pub fn not(&self) -> Self {
        Self(self.0.not().expect("a complement is a mark on an edge, and makes no node"))
    }

    pub fn and(&self, other: &Self) -> Result<Self, GaveUp> {
        made(self.0.and(&other.0))
    }

    pub fn or(&self, other: &Self) -> Result<Self, GaveUp> {
        made(self.0.or(&other.0))
    }

    pub fn minus(&self, other: &Self) -> Result<Self, GaveUp> {
        self.and(&other.not())
    }

    pub fn iff(&self, other: &Self) -> Result<Self, GaveUp> {
        made(self.0.equiv(&other.0))
    }

    pub fn meets(&self, other: &Self) -> Result<bool, GaveUp> {
        Ok(!self.and(other)?.is_empty())
    }

    /// What holds for some value of `bits`.
    pub fn exists(&self, bits: &Self) -> Result<Self, GaveUp> {
        made(self.0.exists(&bits.0))
    }

    /// `and`, then `exists`, without the diagram between them.
    pub fn and_exists(&self, other: &Self, bits: &Self) -> Result<Self, GaveUp> {
        made(self.0.apply_exists(BooleanOperator::And, &other.0, &bits.0))
    }

    pub fn renamed(&self, renaming: &Renaming) -> Result<Self, GaveUp> {
        match &renaming.0 {
            Some(substitution) => made(self.0.substitute(substitution)),
            None => Ok(self.clone()),
        }
    }

    /// The first bit that it reads, and what is left if that is 0 or 1. `None` if it is empty or full.
    pub(super) fn split(&self) -> Option<(u32, [Self; 2])> {
        let (high, low) = self.0.cofactors()?;
        let level = self.0.with_manager_shared(|manager, edge| manager.get_node(edge).level());
        Some((level, [Self(low), Self(high)]))
    }
}
