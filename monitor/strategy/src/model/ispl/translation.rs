//! ISPL's formulas as model formulas that mean what MCMAS means.
//!
//! Where the two differ, a formula reads a condition that is added to the model: a dead end does not repeat, and only
//! fair states count. A group that knows something is one more agent, which only observes.

use hypermon_specs::logic::{
    Ability, Coalition, Fixpoint, Goal, Knowledge, Modality, ModelFormula, Name, Operator, Temporal,
};
use hypermon_specs::{Diagnostic, Expr, Span};

use super::claim::{Claim, Form, Knower};
use super::syntax::File;
use crate::diagram::{FieldId, Set};
use crate::model::encoded::{Encoded, View};
use crate::model::{Agent, AgentId, unknown};
use crate::wording::grouped;
use crate::{Error, IndexMap, Interner};

pub(super) const DEAD_END: &str = "(a dead end)";
pub(super) const FAIR: &str = "(on a fair run)";
/// Some operators repeat an operand, so nesting them doubles a formula.
const MAX_PARTS: usize = 20_000;

pub(super) fn fairness_name(index: usize) -> String {
    format!("(fairness condition {})", index + 1)
}

pub(super) struct Translation<'a> {
    pub file: &'a File,
    pub model: &'a mut Encoded,
    pub atoms: &'a IndexMap<String, Set>,
    /// The agents as they observe. In the model they see everything, since MCMAS's strategies do.
    pub observers: Vec<(Agent, Vec<FieldId>)>,
    /// By agent, the actions that it may take.
    pub allowed: Vec<Set>,
    pub has_dead_ends: bool,
    pub fair: Set,
}

/// Makes the parts of a formula that stand for one piece of text.
struct Parts<'a>(&'a Span);

impl Parts<'_> {
    fn of(&self, operator: Operator) -> ModelFormula {
        ModelFormula { operator, span: self.0.clone() }
    }

    fn name(&self, text: &str) -> Name {
        Name { text: text.to_owned(), span: self.0.clone() }
    }

    /// An atom that is shown as the condition that it reads.
    fn condition(&self, name: &str, holds: bool) -> ModelFormula {
        let (leaf, text) = (Expr::Leaf(self.name(name)), if holds { name.to_owned() } else { format!("!{name}") });
        let operator = Operator::Atom(if holds { leaf } else { Expr::Not(Box::new(leaf)) });
        ModelFormula { operator, span: Span::whole(self.0.path(), &text) }
    }

    fn not(&self, operand: ModelFormula) -> ModelFormula {
        self.of(Operator::Not(Box::new(operand)))
    }

    fn and(&self, one: ModelFormula, other: ModelFormula) -> ModelFormula {
        self.of(Operator::And(vec![one, other]))
    }

    fn or(&self, one: ModelFormula, other: ModelFormula) -> ModelFormula {
        self.of(Operator::Or(vec![one, other]))
    }

    fn ability(&self, agents: Vec<Name>, dual: bool, temporal: Temporal, operands: Vec<ModelFormula>) -> ModelFormula {
        self.of(Operator::Ability(Ability { coalition: Coalition { agents, dual }, goal: Goal { temporal, operands } }))
    }

    fn knows(&self, observer: &str, fact: ModelFormula) -> ModelFormula {
        self.of(Operator::Knowledge(Knowledge { agent: self.name(observer), fact: Box::new(fact) }))
    }

    /// `nu Z. f & <*> mu Y. (f & (Z & c | <*> Y))`, with one conjunct for each of the fairness conditions `c`.
    fn fairly_always(&self, always: &ModelFormula, conditions: usize) -> ModelFormula {
        let variable = |name| self.of(Operator::Recursion(self.name(name)));
        let step = |body| self.of(Operator::Modality(Modality { every: false, event: None, body: Box::new(body) }));
        let fixpoint = |greatest, name, body| {
            self.of(Operator::Fixpoint(Fixpoint { greatest, variable: self.name(name), body: Box::new(body) }))
        };
        let mut conjuncts = vec![always.clone()];
        for index in 0..conditions {
            let met = self.and(variable("Z"), self.condition(&fairness_name(index), true));
            conjuncts.push(step(fixpoint(false, "Y", self.and(always.clone(), self.or(met, step(variable("Y")))))));
        }
        fixpoint(true, "Z", self.of(Operator::And(conjuncts)))
    }
}

impl Translation<'_> {
    /// A formula that must hold in every fair initial state.
    pub fn question(&mut self, claim: &Claim) -> Result<ModelFormula, Error> {
        let formula = self.formula(claim)?;
        Ok(self.if_fair(&Parts(&claim.span), formula))
    }

    fn has_unfair_states(&self) -> bool {
        self.fair != self.model.states
    }

    fn if_fair(&self, parts: &Parts<'_>, formula: ModelFormula) -> ModelFormula {
        if self.has_unfair_states() { parts.or(parts.condition(FAIR, false), formula) } else { formula }
    }

    fn formula(&mut self, claim: &Claim) -> Result<ModelFormula, Error> {
        let parts = &Parts(&claim.span);
        let mut operands = claim.operands.iter().map(|operand| self.formula(operand)).collect::<Result<Vec<_>, _>>()?;
        let formula = match &claim.form {
            Form::Atom(name) if self.atoms.contains_key(&name.text) => {
                parts.of(Operator::Atom(Expr::Leaf(name.clone())))
            }
            Form::Atom(name) => return Err(unknown("condition", name, self.atoms.keys().map(String::as_str)).into()),
            Form::Not => parts.not(operands.remove(0)),
            Form::And => parts.of(Operator::And(operands)),
            Form::Or => parts.of(Operator::Or(operands)),
            Form::Implies => {
                let last = operands.pop();
                let premises = operands.into_iter().map(|premise| Parts(&premise.span.clone()).not(premise));
                parts.of(Operator::Or(premises.chain(last).collect()))
            }
            Form::Every(temporal) | Form::Some(temporal) => {
                let is_some = matches!(claim.form, Form::Some(_));
                match self.file.fairness.len() {
                    0 => self.paths(parts, Vec::new(), is_some, *temporal, operands),
                    conditions => self.fair_paths(parts, conditions, is_some, *temporal, operands),
                }
            }
            Form::Can(group, temporal) => {
                let members = self.file.members(group)?;
                self.admit_strategies(&members, &claim.span)?;
                let names = members.iter().map(|&member| parts.name(&self.file.agents[member].name.text)).collect();
                self.paths(parts, names, false, *temporal, operands)
            }
            Form::Knows(knower, name) => self.knowledge(parts, *knower, name, operands.remove(0))?,
        };
        if formula.parts().len() > MAX_PARTS {
            let message = format!("written out for dead ends and fairness, this has over {} parts", grouped(MAX_PARTS));
            return Err(Diagnostic::new(message, claim.span.clone()).into());
        }
        Ok(formula)
    }

    /// A run that ends meets `A`'s goal unless it has failed already, and never meets that of `E` or of a group.
    fn paths(
        &self,
        parts: &Parts<'_>,
        agents: Vec<Name>,
        is_some: bool,
        temporal: Temporal,
        mut operands: Vec<ModelFormula>,
    ) -> ModelFormula {
        let (is_every, ends, goes_on) =
            (agents.is_empty() && !is_some, parts.condition(DEAD_END, true), parts.condition(DEAD_END, false));
        let plain = |operands| parts.ability(agents, is_some, temporal, operands);
        match (temporal, is_every) {
            _ if !self.has_dead_ends => plain(operands),
            (Temporal::Next, true) => parts.or(ends, plain(operands)),
            (Temporal::Next, false) => parts.and(goes_on, plain(operands)),
            (Temporal::Always, false) => plain(vec![parts.and(operands.remove(0), goes_on)]),
            (Temporal::Eventually, true) => plain(vec![parts.or(operands.remove(0), ends)]),
            (Temporal::Until, true) => {
                let (goal, safe) = (operands.remove(1), operands.remove(0));
                plain(vec![safe.clone(), parts.or(goal, parts.and(safe, ends))])
            }
            _ => plain(operands),
        }
    }

    fn fair_paths(
        &self,
        parts: &Parts<'_>,
        conditions: usize,
        is_some: bool,
        temporal: Temporal,
        mut operands: Vec<ModelFormula>,
    ) -> ModelFormula {
        let last = operands.remove(operands.len() - 1);
        let (temporal, last) = match (temporal, is_some) {
            (Temporal::Always, true) => return parts.fairly_always(&last, conditions),
            (Temporal::Eventually, false) => return parts.not(parts.fairly_always(&parts.not(last), conditions)),
            (Temporal::Until, false) => {
                let comes = parts.not(parts.fairly_always(&parts.not(last.clone()), conditions));
                operands.push(self.if_fair(parts, last));
                return parts.and(parts.ability(Vec::new(), false, Temporal::WeakUntil, operands), comes);
            }
            (_, false) => (temporal, self.if_fair(parts, last)),
            (_, true) if self.has_unfair_states() => (temporal, parts.and(last, parts.condition(FAIR, true))),
            (_, true) => (temporal, last),
        };
        operands.push(last);
        parts.ability(Vec::new(), is_some, temporal, operands)
    }

    /// Refuses the cases in which MCMAS's strategies are not the checker's.
    fn admit_strategies(&self, members: &[AgentId], span: &Span) -> Result<(), Error> {
        let refuse = |message: &str| Err(Diagnostic::new(message, span.clone()).into());
        if members.is_empty() {
            return refuse("ATL for an empty group is not supported; write it with `A`");
        }
        if !self.file.fairness.is_empty() {
            return refuse("ATL under `Fairness` is not supported");
        }
        let Encoded { space, actors, steps, states, fields, .. } = &*self.model;
        let others = (0..actors.len()).filter(|agent| !members.contains(agent)).map(|agent| actors[agent].step);
        let replies = space.bits(&Vec::from_iter(others.chain(fields.iter().copied().map(crate::diagram::next))))?;
        let choices =
            self.allowed.iter().try_fold(states.clone(), |all, allowed| all.and(allowed))?.exists(&replies)?;
        if !choices.minus(&steps.parts[0].relation.exists(&replies)?)?.is_empty() {
            return refuse("ATL is not supported where every outcome of a group's choice leaves a variable's range");
        }
        Ok(())
    }

    fn knowledge(
        &mut self,
        parts: &Parts<'_>,
        knower: Knower,
        name: &Name,
        fact: ModelFormula,
    ) -> Result<ModelFormula, Diagnostic> {
        let fact = self.if_fair(parts, fact);
        let is_one = matches!(knower, Knower::Agent | Knower::Obliged);
        let members = if is_one { vec![self.file.agent(name)?] } else { self.file.members(name)? };
        if members.is_empty() {
            return Err(Diagnostic::new(format!("the group `{}` has no members", name.text), name.span.clone()));
        }
        Ok(match knower {
            Knower::Agent | Knower::Everybody => {
                let mut each = Vec::new();
                for member in members {
                    let title = self.file.agents[member].name.text.clone();
                    each.push(parts.knows(&self.pooling(title, &[member]), fact.clone()));
                }
                if each.len() == 1 { each.remove(0) } else { parts.of(Operator::And(each)) }
            }
            Knower::Distributed => parts.knows(&self.pooling(format!("group {} together", name.text), &members), fact),
            Knower::Common => {
                let views = members.iter().map(|&member| self.observers[member].1.clone()).collect();
                let shared = |variable: &usize| members.iter().all(|&member| self.sees(member).contains(variable));
                let sees = self.sees(members[0]).iter().copied().filter(shared).collect();
                let view = View::Common(views, self.fair.clone());
                parts.knows(&self.observer(format!("group {} in common", name.text), sees, view), fact)
            }
            Knower::Obliged => {
                let is_red = parts.condition(&format!("{}.RedStates", name.text), true);
                parts.knows(&self.pooling("an outsider".to_owned(), &[]), parts.or(is_red, fact))
            }
        })
    }

    fn sees(&self, agent: AgentId) -> &[usize] {
        self.observers[agent].0.sees.as_deref().unwrap_or_default()
    }

    /// An observer who sees all that any of the members sees.
    fn pooling(&mut self, title: String, members: &[AgentId]) -> String {
        let sees: Interner<usize> = members.iter().flat_map(|&member| self.sees(member)).copied().collect();
        let fields: Interner<FieldId> = members.iter().flat_map(|&member| &self.observers[member].1).copied().collect();
        self.observer(title, sees.into_iter().collect(), View::Fields(fields.into_iter().collect()))
    }

    /// The name by which a formula finds an observer. Its title may be that of an agent, so the name is another.
    fn observer(&mut self, title: String, sees: Vec<usize>, view: View) -> String {
        let alias = format!("({title})");
        if !self.model.agents.iter().any(|agent| agent.alias.as_ref() == Some(&alias)) {
            let (alias, sees) = (Some(alias.clone()), Some(sees));
            self.model.agents.push(Agent { name: title, alias, sees, observations: 0, remembers: false });
            self.model.views.push(view);
        }
        alias
    }
}
