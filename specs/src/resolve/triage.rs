//! The lines `show`, `problem by`, `epoch by` and `severity`.

use std::collections::HashMap;

use super::Resolver;
use crate::syntax::{Name, Node, StatementKind};
use crate::{Comparison, Diagnostic, Expr, Formula, Property, Quantifier, Severity, Span, TraceTerm, nearest};

#[derive(Default)]
pub(super) struct Severities {
    /// From the lines without `for`.
    of_blocks: HashMap<String, Severity>,
    named: Vec<(Name, Severity)>,
}

impl Severities {
    /// Inner scopes come first, so theirs stand.
    pub fn give_default(&mut self, properties: &[String], severity: Option<Severity>) {
        let Some(severity) = severity else { return };
        for property in properties {
            self.of_blocks.entry(property.clone()).or_insert(severity);
        }
    }

    pub fn finish(self, properties: &[String]) -> Result<HashMap<String, Severity>, Diagnostic> {
        let mut named = HashMap::new();
        for (Name { text, span }, severity) in self.named {
            if !properties.iter().any(|property| **property == *text) {
                let error = Diagnostic::new(format!("there is no property `{text}`"), span);
                return Err(match nearest(&text, properties.iter().map(String::as_str)) {
                    Some(meant) => error.with_help(format!("did you mean `{meant}`?")),
                    None => error,
                });
            }
            if named.insert(text.to_string(), severity).is_some() {
                return Err(Diagnostic::new(format!("`{text}` already has a severity"), span).with_help("keep one"));
            }
        }
        Ok(self.of_blocks.into_iter().chain(named).collect())
    }
}

impl Resolver {
    pub(super) fn triage_line(&mut self, kind: &StatementKind, items: &[Node], span: &Span) -> Result<(), Diagnostic> {
        let exprs = self.field_values(items)?;
        let slots: Vec<_> = exprs.into_iter().map(|expr| self.slot_for(expr, span)).collect();
        let triage = &mut self.draft.triage;
        match kind {
            StatementKind::Show => triage.show.extend(slots),
            StatementKind::ProblemBy => triage.problem_by = slots,
            _ => {
                triage.epoch_by = slots;
                self.draft.epoch_line = items.first().cloned();
            }
        }
        Ok(())
    }

    pub(super) fn severity_line(&mut self, words: &[Name]) -> Result<(), Diagnostic> {
        let Name { text, span } = &words[0];
        let Some(severity) = Severity::ALL.into_iter().find(|level| level.name() == &**text) else {
            return Err(Diagnostic::new(format!("`{text}` is no severity"), span.clone())
                .with_help(format!("there are {}", Severity::ALL.map(Severity::name).join(", "))));
        };
        match &words[1..] {
            [] => self.draft.severity = Some(severity),
            properties => self.severities.named.extend(properties.iter().map(|name| (name.clone(), severity))),
        }
        Ok(())
    }

    /// Makes the property ask that its traces begin in one epoch. Engines and shard keys need know no more of epochs.
    pub(super) fn within_epochs(&mut self, mut property: Property) -> Result<Property, Diagnostic> {
        let Some(line) = self.draft.epoch_line.clone().filter(|_| property.variables.len() > 1) else {
            return Ok(property);
        };
        if self.draft.clock.step_every.is_some() {
            return Err(line
                .error("under `step every` a trace may begin with an empty step, which is in no epoch")
                .with_help("compare the field in the formula, as in `G (p.version == q.version -> ...)`"));
        }
        let is_cut = self.draft.clock.window.is_some() && matches!(property.quantifier, Quantifier::Counting { .. });
        let mut conditions = Vec::new();
        for mut slot in self.draft.triage.epoch_by.clone() {
            if is_cut {
                // In each window a trace has another first step.
                slot = self.remember("first", Expr::Leaf(slot), &line)?;
            }
            for other in 1..property.variables.len() {
                let sides = [0, other].map(|var| Expr::Leaf(TraceTerm::Field(var, slot)));
                conditions.push(Formula::Atom(Expr::Compare(Comparison::Equal, Box::new(sides))));
            }
        }
        property.body = if property.quantifier == Quantifier::Forall {
            let premise = if conditions.len() == 1 { conditions.remove(0) } else { Formula::And(conditions) };
            Formula::Implies(Box::new([premise, property.body]))
        } else {
            conditions.push(property.body);
            Formula::And(conditions)
        };
        Ok(property)
    }
}
