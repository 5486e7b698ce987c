//! A formula of the μ-calculus in negation normal form, with variables tied to their binders.

use hypermon_specs::Diagnostic;
use hypermon_specs::logic::{Fixpoint, Modality, ModelFormula, Name, Operator};

use crate::Error;
use crate::logic::{Answer, Context};

pub(super) type PartId = usize;

pub(super) enum Part {
    /// A subformula of another logic, by its position among the operands.
    Given { operand: usize, negated: bool },
    /// The refuter picks the next part if `all` must hold, and otherwise the prover does.
    Junction { all: bool, parts: Vec<PartId> },
    /// `matches` says, by label, which edges count.
    Step { all: bool, matches: Vec<bool>, body: PartId, text: String },
    /// Even for a greatest fixpoint, and at least the priority of any fixpoint inside.
    Fixpoint { priority: u32, body: PartId },
}

pub(super) struct Compiler<'a> {
    context: &'a Context,
    pub parts: Vec<Part>,
    pub operands: Vec<Answer>,
    /// The enclosing fixpoints, each with whether it stands under an odd number of negations.
    binders: Vec<(&'a str, PartId, bool)>,
    /// The highest priority inside the fixpoint being compiled.
    highest: u32,
}

impl<'a> Compiler<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, parts: Vec::new(), operands: Vec::new(), binders: Vec::new(), highest: 0 }
    }

    fn add(&mut self, part: Part) -> PartId {
        self.parts.push(part);
        self.parts.len() - 1
    }

    pub fn compile(&mut self, formula: &'a ModelFormula, negated: bool) -> Result<PartId, Error> {
        let part = match &formula.operator {
            Operator::Not(operand) => return self.compile(operand, !negated),
            Operator::Fixpoint(fixpoint) => return self.fixpoint(fixpoint, negated),
            Operator::Recursion(name) => return Ok(self.binder(name, negated)?),
            Operator::And(operands) | Operator::Or(operands) => {
                let parts = operands.iter().map(|operand| self.compile(operand, negated)).collect::<Result<_, _>>()?;
                Part::Junction { all: matches!(formula.operator, Operator::And(_)) != negated, parts }
            }
            Operator::Modality(modality) => {
                let matches = self.matches(modality);
                let body = self.compile(&modality.body, negated)?;
                Part::Step { all: modality.every != negated, matches, body, text: formula.text() }
            }
            _ => {
                self.operands.push(self.context.everywhere(formula)?);
                Part::Given { operand: self.operands.len() - 1, negated }
            }
        };
        Ok(self.add(part))
    }

    fn fixpoint(&mut self, fixpoint: &'a Fixpoint, negated: bool) -> Result<PartId, Error> {
        let id = self.add(Part::Fixpoint { priority: 0, body: 0 });
        self.binders.push((&fixpoint.variable.text, id, negated));
        let outside = std::mem::take(&mut self.highest);
        let body = self.compile(&fixpoint.body, negated)?;
        self.binders.pop();
        let parity = u32::from(fixpoint.greatest == negated);
        let priority = self.highest + (self.highest + parity) % 2;
        self.highest = outside.max(priority);
        self.parts[id] = Part::Fixpoint { priority, body };
        Ok(id)
    }

    fn binder(&self, name: &Name, negated: bool) -> Result<PartId, Diagnostic> {
        let error =
            |fault: &str| Diagnostic::new(format!("the fixpoint variable `{}` {fault}", name.text), name.span.clone());
        match self.binders.iter().rfind(|(bound, ..)| *bound == name.text) {
            Some(&(_, id, polarity)) if polarity == negated => Ok(id),
            Some(_) => Err(error("is negated, so the fixpoint may not exist")),
            None => Err(error("stands inside an operator of another logic").with_help(
                "only `!`, `&`, `|`, `->`, `<event>`, `[event]` and fixpoints may lie between it and its binder",
            )),
        }
    }

    fn matches(&self, modality: &Modality) -> Vec<bool> {
        let is_match = |event: &str| modality.event.as_ref().is_none_or(|name| name.text == event);
        let matches: Vec<bool> = self.context.model.events().map(is_match).collect();
        if let Some(name) = modality.event.as_ref().filter(|_| !matches.contains(&true)) {
            self.context.warn(format!("no edge of the model has the event `{}`", name.text));
        }
        matches
    }
}
