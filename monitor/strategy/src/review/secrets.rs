//! Whether there was a secret to keep.

use hashbrown::HashSet;
use hypermon_specs::ConcernKind;
use hypermon_specs::logic::{ModelFormula, Operator, Uncertainty};
use hypermon_specs::{Expr, Value};

use super::Review;
use crate::model::ABSENT;
use crate::{StateId, StateSet};

/// The facts that a verdict needs agents not to know. Nobody knows what is false.
#[derive(Default)]
pub(super) struct Secrets {
    /// One is enough: a formula may well list more secrets than come up.
    any_is_true: bool,
    /// What to say of the first that is false wherever it is read.
    first_false: Option<String>,
}

impl Review<'_> {
    pub(super) fn secret(&mut self, fact: &ModelFormula, states: &StateSet) {
        self.impossible_values(fact);
        if self.secrets.any_is_true {
            return;
        }
        match self.holding(fact, &self.model.all_states()) {
            Some(holding) if holding.and(states).is_empty() => {
                let (place, advice) = if holding.is_empty() {
                    ("", self.other_values(fact))
                } else if self.model.is_observed() {
                    (" where it is read", "keep the value in later states, with `let` and `latest(...)`".to_owned())
                } else if *states == self.model.initial_states() {
                    (
                        " in the initial state",
                        "to ask about every state, write `AG (...)` around the formula".to_owned(),
                    )
                } else {
                    (" where it is read", "check the premise, and that the variable is `PERSISTENT`".to_owned())
                };
                let message =
                    format!("the secret `{}` is never true{place}, so nobody could know it; {advice}", fact.text());
                self.secrets.first_false.get_or_insert(message);
            }
            _ => self.secrets.any_is_true = true,
        }
    }

    pub(super) fn secrets_never_true(&mut self) {
        if let Some(message) =
            self.secrets.first_false.take().filter(|_| !self.secrets.any_is_true && self.found.is_empty())
        {
            self.report(ConcernKind::TrivialQuestion, message);
        }
    }

    pub(super) fn uncertainty(
        &mut self,
        formula: &ModelFormula,
        syntax: &Uncertainty,
        wanted: bool,
        states: &StateSet,
    ) {
        let passes =
            |count: usize| syntax.comparison.holds(&(count as f64).log2().into(), &Value::from(syntax.bits)) == wanted;
        if !passes(usize::MAX) {
            return;
        }
        if passes(1) && syntax.bits <= 0.0 {
            let message = format!(
                "any agent meets the bound of `{}`, since 0 bits is certainty; ask for at least 1",
                formula.text()
            );
            return self.report(ConcernKind::TrivialQuestion, message);
        }
        let [ModelFormula { operator: Operator::Atom(Expr::Leaf(name)), .. }] = &syntax.secrets[..] else { return };
        let (Some(variable), Ok(agent)) = (self.variable(&name.text), self.context.agent(&syntax.agent)) else {
            return;
        };
        let (model, values) = (self.model, &self.model.variables[variable].values);
        // What follows counts states, of which an excerpt lacks most.
        if self.oracle.is_some() {
            return;
        }
        // In a game structure the absent value is a plain 0.
        let absent = &values[ABSENT as usize];
        if *absent == Value::Int(0) || !self.occurring(variable).any(|value| std::ptr::eq(value, absent)) {
            return;
        }
        let observations = model.agents[agent].observations;
        let (mut met, mut counts, mut may_be_unset) =
            (HashSet::new(), vec![0; observations], vec![false; observations]);
        for state in 0..model.state_count() as StateId {
            let (observation, code) =
                (model.states.observation(agent, state) as usize, model.states.code(variable, state));
            may_be_unset[observation] |= code == ABSENT;
            counts[observation] += usize::from(code != ABSENT && met.insert((observation, code)));
        }
        let rests_on_unset = |state: StateId| {
            let observation = model.states.observation(agent, state) as usize;
            may_be_unset[observation] && passes(counts[observation] + 1) && !passes(counts[observation].max(1))
        };
        if let Some(state) = states.iter().find(|&state| rests_on_unset(state)) {
            let (name, view) = (&name.text, model.view(agent, state));
            let advice = if model.is_observed() {
                format!("add `where {name} != null`")
            } else {
                "list it in `PERSISTENT`".to_owned()
            };
            let message = format!(
                "{} is in enough doubt on seeing {view} only because `{name}` may have no value; {advice}",
                syntax.agent.text
            );
            self.report(ConcernKind::UnsetValue, message);
        }
    }
}
