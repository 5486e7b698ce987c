//! The part that each value plays in a property's violations, as its formula tells.

use std::sync::Arc;

use hypermon_outcome::{Finding, WitnessStep};
use hypermon_specs::{Comparison, Expr, Formula, Property, Quantifier, Scope, SlotId, TraceTerm, Value};

use crate::names::Sort;
use crate::pattern::pattern;

#[derive(Default)]
pub(crate) struct Roles {
    /// What the traces of a violation agree in, such as the request. In the order of their names.
    pub shared: Vec<Test>,
    /// The comparisons across traces that make it a violation, such as those of the answers. The most telling first.
    pub compared: Vec<Test>,
    /// In the order of [`Finding::fields`], with `None` for those of `epoch by`.
    pub fields: Vec<Option<Field>>,
    pub report_by: Vec<Field>,
    pub problem_by: Vec<Field>,
    slots: Vec<SlotId>,
}

#[derive(Clone)]
pub(crate) struct Field {
    pub name: Arc<str>,
    pub sort: Sort,
    pub is_redacted: bool,
}

/// An atom that reads several traces.
pub(crate) struct Test {
    pub field: Field,
    atom: Expr<TraceTerm>,
    /// Whether it holds in a violation.
    holds: bool,
    /// Whether it stands under a temporal operator, and so is read at the deciding step and not at the first.
    is_temporal: bool,
}

impl Field {
    fn of(scope: &Scope, slots: &[SlotId]) -> Self {
        let mut names: Vec<&str> = slots.iter().map(|&slot| scope.slots[slot].name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        Self {
            name: names.join(", ").into(),
            sort: names.iter().map(|name| Sort::of(name)).max().unwrap_or(Sort::Other),
            is_redacted: slots.iter().any(|&slot| scope.slots[slot].redacted || scope.slots[slot].measured),
        }
    }

    pub fn pattern(&self, value: &Value) -> Option<String> {
        if self.is_redacted { None } else { pattern(self.sort, value) }
    }
}

impl Roles {
    pub fn of(scope: &Scope, property: &Property) -> Self {
        let fields = |slots: &[SlotId]| slots.iter().map(|&slot| Field::of(scope, &[slot])).collect();
        let mut roles = Self {
            slots: property.slots(),
            report_by: fields(&scope.report_by),
            problem_by: fields(&scope.triage.problem_by),
            ..Self::default()
        };
        let field = |&slot| (!scope.triage.epoch_by.contains(&slot)).then(|| Field::of(scope, &[slot]));
        roles.fields = roles.slots.iter().map(field).collect();
        if property.quantifier == Quantifier::Forall {
            roles.read(scope, &property.body, Some(false), false);
        }
        // Neither order is the written one, so that reordering a list renames no problem.
        roles.shared.sort_by(|a, b| a.field.name.cmp(&b.field.name));
        roles.compared.sort_by_key(|test| (test.field.sort, test.field.name.clone()));
        roles
    }

    /// `holds` is the truth that `formula` has in a violation, if the formula around it tells.
    fn read(&mut self, scope: &Scope, formula: &Formula, holds: Option<bool>, is_temporal: bool) {
        let Formula::Atom(atom) = formula else {
            for (place, operand) in formula.operands().iter().enumerate() {
                let holds = match (formula, place) {
                    (Formula::Not(_), _) | (Formula::Implies(_), 0) => holds.map(|holds| !holds),
                    (Formula::Iff(_), _) => None,
                    _ => holds,
                };
                self.read(scope, operand, holds, is_temporal || formula.is_temporal());
            }
            return;
        };
        let terms = atom.leaves();
        let slots: Vec<SlotId> = terms.iter().filter_map(|term| term.slot()).collect();
        let spans_traces = terms.iter().any(|term| term.var() != terms[0].var());
        if !spans_traces || slots.is_empty() || slots.iter().all(|slot| scope.triage.epoch_by.contains(slot)) {
            return;
        }
        let is_equality = matches!(atom, Expr::Compare(Comparison::Equal, _));
        let is_inequality = matches!(atom, Expr::Compare(Comparison::NotEqual, _));
        let holds = holds.unwrap_or(!is_equality);
        let test = Test { field: Field::of(scope, &slots), atom: atom.clone(), holds, is_temporal };
        let is_shared = if holds { is_equality } else { is_inequality };
        if is_shared { self.shared.push(test) } else { self.compared.push(test) }
    }

    /// Whether the finding's witness is as the test has it in a violation.
    pub fn applies(&self, test: &Test, finding: &Finding) -> bool {
        test.atom.holds(&|term| self.term(test, finding, *term)) == test.holds
    }

    /// What the traces of the finding agree in, if they do.
    pub fn shared_value(&self, test: &Test, finding: &Finding) -> Option<Value> {
        let mut sides = test.atom.operands().map(|side| side.evaluate(&|term| self.term(test, finding, *term)));
        sides.next().filter(|first| sides.next().as_ref() == Some(first))
    }

    fn term(&self, test: &Test, finding: &Finding, term: TraceTerm) -> Value {
        let Some(trace) = finding.witness.get(term.var()) else { return Value::Null };
        let value = |step: Option<&WitnessStep>| {
            let place = self.slots.iter().position(|&slot| Some(slot) == term.slot())?;
            step?.values.get(place).cloned()
        };
        let steps = &trace.steps;
        match term {
            TraceTerm::Field(..) if test.is_temporal => value(trace.deciding_step()).unwrap_or_default(),
            TraceTerm::Field(..) => value(steps.first()).unwrap_or_default(),
            TraceTerm::Last(..) => value(steps.last()).unwrap_or_default(),
            TraceTerm::Length(_) => trace.length.into(),
            TraceTerm::Identity(_) => trace.trace.into(),
        }
    }
}
