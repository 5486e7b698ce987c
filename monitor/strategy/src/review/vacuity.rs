//! Whether each part of a formula was put to the test.

use hypermon_specs::ConcernKind;
use hypermon_specs::logic::{Binding, Modality, ModelFormula, Operator, PathAbility, PathGoal};
use hypermon_specs::{Expr, nearest};

use super::values::tests;
use super::{Question, Review, expressions, is_plain};
use crate::StateSet;
use crate::spelling::listed;

impl Review<'_> {
    /// The verdict needs the formula's truth to be `wanted`, and reads it in at most these `states`.
    pub(super) fn vacuity(&mut self, formula: &ModelFormula, wanted: bool, states: &StateSet) {
        let mut states = states;
        let everywhere = self.model.all_states();
        match &formula.operator {
            Operator::Not(operand) => return self.vacuity(operand, !wanted, states),
            Operator::Or(operands) if wanted => return self.alternatives(operands, wanted, states),
            Operator::And(operands) if !wanted => return self.alternatives(operands, wanted, states),
            Operator::Or(_) | Operator::And(_) => {}
            // Neither truth of a side is the one that helps.
            Operator::Iff(_) | Operator::Chance(_) => return,
            Operator::PathAbility(PathAbility { goal, .. }) | Operator::Binding(Binding { goal, .. }) => {
                return self.path_premises(goal, wanted);
            }
            // One that has its body's place was made of another operator, so the user wrote none of its conditions.
            Operator::Fixpoint(fixpoint) if fixpoint.body.span.as_str() == formula.span.as_str() => return,
            Operator::Uncertainty(uncertainty) => return self.uncertainty(formula, uncertainty, wanted, states),
            Operator::Degree(degree) if degree.comparison.holds(&0.0.into(), &1.0.into()) => return,
            Operator::Knowledge(knowledge) => {
                if !wanted {
                    self.secret(&knowledge.fact, states);
                }
                states = &everywhere;
            }
            Operator::Modality(modality) => {
                self.event_premise(formula, modality, wanted);
                states = &everywhere;
            }
            _ => states = &everywhere,
        }
        for operand in formula.operands() {
            self.vacuity(operand, wanted, states);
        }
    }

    /// Any one of the operands settles the matter, so the conditions among them may leave the rest unread.
    fn alternatives(&mut self, operands: &[ModelFormula], wanted: bool, states: &StateSet) {
        let has_claim = operands.iter().any(|operand| premise(operand).is_none() && !is_plain(operand));
        let is_condition = |operand: &&ModelFormula| premise(operand).is_some() || (has_claim && is_plain(operand));
        let (conditions, claims): (Vec<_>, Vec<_>) = operands.iter().partition(is_condition);
        // `f -> false` only forbids `f`.
        let only_forbids = claims.iter().all(|claim| is_constant(claim));
        let mut open = states.clone();
        for condition in conditions.into_iter().filter(|_| !only_forbids) {
            let Some(holding) = self.holding(condition, &open) else { continue };
            let left = if wanted { open.minus(&holding) } else { holding };
            if left.is_empty() {
                return self.report_settled(condition, wanted, states);
            }
            premise(condition).into_iter().for_each(|premise| self.impossible_values(premise));
            open = left;
        }
        for claim in claims {
            self.vacuity(claim, wanted, &open);
        }
    }

    fn path_premises(&mut self, goal: &PathGoal, wanted: bool) {
        for premise in goal.shape.premises().into_iter().filter(|_| wanted).map(|operand| &goal.operands[operand]) {
            if self.holding(premise, &self.model.all_states()).is_some_and(|holding| holding.is_empty()) {
                let (text, advice) = (premise.text(), self.other_values(premise));
                let message = format!("the premise `{text}` never holds, so the rest was not tested; {advice}");
                self.report(ConcernKind::FalsePremise, message);
            }
        }
    }

    fn report_settled(&mut self, condition: &ModelFormula, wanted: bool, states: &StateSet) {
        let everywhere = self.model.all_states();
        let holding = self.holding(condition, &everywhere).unwrap_or_else(|| everywhere.clone());
        let varies = !holding.is_empty() && holding != everywhere;
        let (subject, never) = match premise(condition) {
            Some(premise) => (format!("the premise `{}`", premise.text()), "never holds"),
            None => (format!("`{}`", condition.text()), if wanted { "always holds" } else { "never holds" }),
        };
        let is_unbracketed = premise(condition).is_some_and(|premise| matches!(premise.operator, Operator::Ability(_)));
        let (place, advice) = if is_unbracketed {
            ("", "a prefix binds tighter than `->`, so write `AG (f -> g)` with its brackets".to_owned())
        } else if varies && *states == self.model.initial_states() {
            (" in the initial state", "to ask about every state, write `AG (...)` around the formula".to_owned())
        } else if varies {
            (" where it is read", "weaken it, or check traces that get that far".to_owned())
        } else {
            ("", self.other_values(condition))
        };
        self.report(
            ConcernKind::FalsePremise,
            format!("{subject} {never}{place}, so the rest was not tested; {advice}"),
        );
    }

    /// What to write in a condition that never holds.
    pub(super) fn other_values(&self, condition: &ModelFormula) -> String {
        for test in expressions(condition).into_iter().flat_map(tests) {
            if let Some(variable) = self.variable(&test.name.text)
                && !self.occurring(variable).any(|value| value == test.constant)
            {
                return format!("`{}` is one of {}", test.name.text, self.choices(variable));
            }
        }
        let advice =
            if self.model.is_observed() { "check a log in which it happens" } else { "let the model get there" };
        format!("change it, or {advice}")
    }

    /// A model from a file has all its values, so a premise or a secret that names another is wrong.
    pub(super) fn impossible_values(&mut self, condition: &ModelFormula) {
        if self.model.is_observed() {
            return;
        }
        for test in expressions(condition).into_iter().flat_map(tests) {
            let Some(variable) = self.variable(&test.name.text).filter(|_| test.is_equality) else { continue };
            if !self.occurring(variable).any(|value| value == test.constant) {
                let (name, literal, choices) = (&test.name.text, test.constant.literal(), self.choices(variable));
                self.report(
                    ConcernKind::ImpossibleValue,
                    format!("`{name}` is never {literal}; write one of {choices}"),
                );
            }
        }
    }

    /// `[event] f` says "if the event happens, then `f`".
    fn event_premise(&mut self, formula: &ModelFormula, modality: &Modality, wanted: bool) {
        let Some(name) = &modality.event else { return };
        let model = self.model;
        if modality.every != wanted || is_constant(&modality.body) || model.events().any(|event| event == name.text) {
            return;
        }
        let advice = match nearest(&name.text, model.events()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("the model has {}", listed(model.events())),
        };
        let message =
            format!("no transition has the event `{}`, so `{}` was not tested; {advice}", name.text, formula.text());
        self.report(ConcernKind::FalsePremise, message);
    }

    /// A formula that follows no transition says nothing of what comes after the initial state.
    pub(super) fn only_the_start(&mut self, question: &Question<'_>) {
        let everywhere = self.model.all_states();
        if question.formula.looks_ahead() || *question.states != self.model.initial_states() {
            return;
        }
        if self.holding(question.formula, &everywhere).is_some_and(|holding| holding != everywhere) {
            let message = "the formula speaks only of the initial state, and fails in others; to ask about every state, write `AG (...)` around it";
            self.report(ConcernKind::TrivialQuestion, message.to_owned());
        }
    }
}

/// The left side of `->`, which is stored as its negation with the same place.
fn premise(operand: &ModelFormula) -> Option<&ModelFormula> {
    match &operand.operator {
        Operator::Not(premise) if premise.span.as_str() == operand.span.as_str() => Some(premise),
        _ => None,
    }
}

fn is_constant(formula: &ModelFormula) -> bool {
    matches!(formula.operator, Operator::Atom(Expr::Constant(_)))
}
