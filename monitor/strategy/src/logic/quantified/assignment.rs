//! The strategies in force at some point of a formula.

use std::sync::Arc;

use crate::solver::Action;
use crate::{AgentId, IndexMap, StateId};

#[derive(Default)]
pub(crate) struct Assignment {
    /// Those of the enclosing quantifiers, outermost first.
    pub(super) variables: Vec<(String, Candidate)>,
    /// Each agent that an enclosing `bind` has named, with a position in `variables`.
    pub(super) bound: Vec<(AgentId, usize)>,
    /// The bytes of the games that the quantifiers keep as evidence, and of the one solved last.
    pub(super) kept_bytes: usize,
    pub(super) latest_bytes: usize,
}

/// The strategy that a quantifier is trying.
#[derive(Clone)]
pub(super) enum Candidate {
    /// The choices that runs have needed so far, by observation. It stands for all the strategies that make them.
    Table(IndexMap<u32, Choice>),
    /// The observations that offer a choice, and the action in each.
    Rules(Arc<IndexMap<u32, StateId>>, Arc<[Action]>),
}

#[derive(Clone, Copy)]
pub(super) struct Choice {
    /// A state with this observation.
    pub state: StateId,
    /// A position in the menu.
    pub taken: usize,
    pub offered: usize,
}

impl Candidate {
    pub fn pick(&mut self, state: StateId, observation: u32, menu: &[Action]) -> Option<Action> {
        match self {
            _ if menu.len() < 2 => menu.first().copied(),
            Self::Table(table) => {
                Some(menu[table.entry(observation).or_insert(Choice { state, taken: 0, offered: menu.len() }).taken])
            }
            Self::Rules(situations, picks) => Some(picks[situations.get_index_of(&observation)?]),
        }
    }

    /// The table that differs in the latest choice that has another action left.
    pub fn next_table(self) -> Option<Self> {
        let Self::Table(mut table) = self else { return None };
        loop {
            let (_, latest) = table.last_mut()?;
            latest.taken += 1;
            if latest.taken < latest.offered {
                return Some(Self::Table(table));
            }
            table.pop();
        }
    }
}
