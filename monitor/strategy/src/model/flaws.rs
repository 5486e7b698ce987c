//! What is wrong with a model itself, whatever is asked of it.

use hypermon_specs::ConcernKind;
use hypermon_specs::{Span, Value};

use super::Model;
use crate::spelling::listed;
use crate::{Mistake, Rows, StateSet};

/// The most flaws of one kind that are told.
pub(crate) const MOST_FLAWS: usize = 5;

#[derive(Clone, Default)]
pub(crate) struct Flaws {
    /// Those that no formula excuses.
    pub certain: Vec<Mistake>,
    pub unused: Unused,
    /// The variables that no transition sets.
    pub never_set: Vec<String>,
}

/// The parts of a model that no run uses.
///
/// Some are meant: a step into an error is unused just because the model is right.
#[derive(Clone, Default)]
pub(crate) struct Unused {
    pub parts: Vec<UnusedPart>,
    /// Pairs of positions in `parts`: if the first were used, the second might be.
    pub leads_to: Vec<(u32, u32)>,
}

#[derive(Clone, Default)]
pub(crate) struct UnusedPart {
    /// The variables that it would set, each with its value unless that is computed.
    pub effects: Vec<(String, Option<Value>)>,
    /// What to say of it, unless it only follows from another part.
    pub complaint: Option<(Span, String)>,
}

impl Flaws {
    /// Those that stand, given which values the formula `forbids`.
    pub fn mistakes(&self, mut forbids: impl FnMut(&str, Option<&Value>) -> bool) -> Vec<Mistake> {
        let Unused { parts, leads_to } = &self.unused;
        let is_forbidden =
            |part: u32| parts[part as usize].effects.iter().any(|(variable, value)| forbids(variable, value.as_ref()));
        let mut meant = StateSet::matching(parts.len(), is_forbidden);
        spread(&mut meant, &Rows::grouping(parts.len(), || leads_to.iter().map(|&(from, to)| (to, from))));
        spread(&mut meant, &Rows::grouping(parts.len(), || leads_to.iter().copied()));

        let unmeant = meant.complement();
        let complaints = unmeant.iter().filter_map(|part| parts[part as usize].complaint.as_ref());
        let dead = complaints.take(MOST_FLAWS).map(|(span, text)| mistake_at(ConcernKind::DeadTransition, span, text));
        self.certain.iter().cloned().chain(dead).collect()
    }

    /// For a model whose file lists its states.
    pub(super) fn of_listed(model: &Model, path: &str) -> Self {
        let mut reached = model.initial_states();
        let mut agenda = model.initial.clone();
        while let Some(state) = agenda.pop() {
            for edge in model.edges(state) {
                if !reached.contains(edge.target) {
                    reached.insert(edge.target);
                    agenda.push(edge.target);
                }
            }
        }
        // A number that an `.aut` file leaves unused is no state to its author.
        let is_described = |&state: &u32| !model.variables.is_empty() || model.edges(state).len() > 0;
        let unreached = reached.complement();
        let names = listed(unreached.iter().filter(is_described).map(|state| model.state_name(state)));
        if names.is_empty() {
            return Self::default();
        }
        let states = if names.contains(',') { "states" } else { "state" };
        let message = format!(
            "{path}: no run reaches the {states} {names}; check the initial state, and add a transition that leads there"
        );
        Self { certain: vec![Mistake::new(ConcernKind::Unreachable, message)], ..Self::default() }
    }
}

pub(super) fn mistake_at(kind: ConcernKind, span: &Span, text: &str) -> Mistake {
    Mistake::new(kind, format!("{}:{}: {text}", span.path(), span.line()))
}

/// Adds all that `next` leads to.
pub(super) fn spread(set: &mut StateSet, next: &Rows<u32>) {
    let mut agenda: Vec<u32> = set.iter().collect();
    while let Some(member) = agenda.pop() {
        for &other in next.row(member) {
            if !set.contains(other) {
                set.insert(other);
                agenda.push(other);
            }
        }
    }
}
