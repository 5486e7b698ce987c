//! Whether the values and events that a formula names are ones that the model has.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use hypermon_specs::logic::{ModelFormula, Name, Operator};
use hypermon_specs::{Comparison, Expr, Value, nearest};
use hypermon_specs::{ConcernKind, is_slip};

use super::{Review, expressions, spelled};
use crate::StateId;
use crate::model::{ABSENT, Making, VariableId};
use crate::spelling::listed;

/// By variable and code, whether some state has that value. Each takes a pass over the states, so it is made on demand.
#[derive(Default)]
pub(super) struct Ranges(RefCell<HashMap<VariableId, Rc<[bool]>>>);

/// A variable that is compared with a constant.
pub(super) struct Test<'a> {
    pub name: &'a Name,
    pub constant: &'a Value,
    pub is_equality: bool,
}

impl<'a> Test<'a> {
    fn of(one: &'a Expr<Name>, other: &'a Expr<Name>, is_equality: bool) -> Option<Self> {
        match (one, other) {
            (Expr::Leaf(name), Expr::Constant(constant)) | (Expr::Constant(constant), Expr::Leaf(name)) => {
                Some(Self { name, constant, is_equality })
            }
            _ => None,
        }
    }
}

pub(super) fn tests(expression: &Expr<Name>) -> Vec<Test<'_>> {
    match expression {
        Expr::Compare(comparison, sides) => {
            let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
            Vec::from_iter(Test::of(&sides[0], &sides[1], is_equality))
        }
        Expr::In(needle, list) => list.iter().filter_map(|item| Test::of(needle, item, true)).collect(),
        _ => Vec::new(),
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Int(_) | Value::Big(_) | Value::Float(_) => "a number",
        Value::Text(_) => "text",
    }
}

impl<'a> Review<'a> {
    pub(super) fn variable(&self, name: &str) -> Option<VariableId> {
        self.model.variables.iter().position(|variable| variable.name == name)
    }

    /// The values that some state gives a variable.
    pub(super) fn occurring(&self, variable: VariableId) -> impl Iterator<Item = &'a Value> + Clone + use<'a> {
        let (model, mut ranges) = (self.model, self.ranges.0.borrow_mut());
        let values = &model.variables[variable].values;
        let range = ranges.entry(variable).or_insert_with(|| {
            let mut occurs = vec![false; values.len()];
            for state in 0..model.state_count() as StateId {
                occurs[model.states.code(variable, state) as usize] = true;
            }
            occurs.into()
        });
        let range = Rc::clone(range);
        values.iter().enumerate().filter(move |&(code, _)| range[code]).map(|(_, value)| value)
    }

    /// The values that the model names for a variable, whether or not a run gets to them.
    fn declared(&self, variable: VariableId) -> impl Iterator<Item = &'a Value> + Clone + use<'a> {
        self.model.variables[variable].values.iter().filter(|value| !value.is_null())
    }

    /// A few of a variable's values, to choose from.
    pub(super) fn choices(&self, variable: VariableId) -> String {
        listed(self.occurring(variable).map(Value::literal))
    }

    /// Whether the formula has a condition that no state changes, and that this value would. `None` is any value.
    pub(super) fn forbids(&self, formula: &ModelFormula, name: &str, value: Option<&Value>) -> bool {
        let Some(variable) = self.variable(name) else { return false };
        let expressions = expressions(formula);
        let is_compared =
            expressions.iter().flat_map(|expression| tests(expression)).any(|test| test.name.text == name);
        let is_condition = |expression: &Expr<Name>| match expression {
            Expr::Leaf(leaf) => leaf.text == name && !is_compared,
            _ => tests(expression).iter().any(|test| test.name.text == name) && expression.leaves().len() == 1,
        };
        let mut conditions = expressions.iter().filter(|expression| is_condition(expression));
        conditions.any(|condition| {
            let truth = |value: &Value| condition.holds(&|_| value.clone());
            let mut truths = self.occurring(variable).map(truth);
            let Some(usual) = truths.next() else { return false };
            truths.all(|truth| truth == usual) && value.is_none_or(|value| truth(value) != usual)
        })
    }

    /// The mistakes that are ones wherever they stand in the formula.
    pub(super) fn names(&mut self, formula: &ModelFormula) {
        for expression in expressions(formula) {
            tests(expression).iter().for_each(|test| self.test(expression, test));
            match expression {
                Expr::Compare(_, sides) => self.compared_variables(expression, sides),
                Expr::Not(_) | Expr::And(_) | Expr::Or(_) => {
                    expression.operands().for_each(|operand| self.bare(operand))
                }
                _ => {}
            }
        }
        self.conditions(formula);
    }

    fn conditions(&mut self, formula: &ModelFormula) {
        match &formula.operator {
            Operator::Atom(atom) => self.bare(atom),
            Operator::Modality(modality) => modality.event.iter().for_each(|event| self.event(&event.text)),
            _ => {}
        }
        // The atoms of `H` stand for their values.
        let takes_values = matches!(formula.operator, Operator::Uncertainty(_));
        for operand in formula.operands() {
            if !(takes_values && matches!(operand.operator, Operator::Atom(_))) {
                self.conditions(operand);
            }
        }
    }

    fn test(&mut self, expression: &Expr<Name>, test: &Test<'_>) {
        let (name, constant) = (&test.name.text, test.constant);
        let Some(variable) = self.variable(name) else { return };
        if self.is_never_set(variable) {
            return self.report_never_set(name, variable);
        }
        let declared = self.declared(variable);
        let Some(example) = declared.clone().next() else { return };
        if (constant.is_null() && self.model.is_observed()) || declared.clone().any(|value| value == constant) {
            return;
        }
        let text = spelled(expression);
        let words =
            declared.clone().filter_map(|value| if let Value::Text(word) = value { Some(word.as_str()) } else { None });
        if !declared.clone().any(|value| type_of(value) == type_of(constant)) {
            let (has, wanted, choices) = (type_of(example), type_of(constant), self.choices(variable));
            let message = format!(
                "`{text}` compares {has} with {wanted}, so no state changes its answer; `{name}` is one of {choices}"
            );
            self.report(ConcernKind::TypeMismatch, message);
        } else if let Value::Text(word) = constant
            && test.is_equality
        {
            let literal = constant.literal();
            if !self.model.is_observed() {
                let advice = match nearest(word, words.clone()) {
                    Some(meant) => format!("did you mean {meant:?}?"),
                    None => format!("write one of {}", listed(declared.map(Value::literal))),
                };
                self.report(ConcernKind::ImpossibleValue, format!("{name} has no location {literal}; {advice}"));
            } else if let Some(meant) = words.clone().find(|known| is_slip(word, known)) {
                self.report(ConcernKind::NearMiss, format!("`{name}` is never {literal}; did you mean {meant:?}?"));
            }
        }
    }

    fn compared_variables(&mut self, expression: &Expr<Name>, sides: &[Expr<Name>; 2]) {
        let [Expr::Leaf(left), Expr::Leaf(right)] = sides else { return };
        let types = |name: &Name| {
            let mut types: Vec<&str> = self.declared(self.variable(&name.text)?).map(type_of).collect();
            types.sort_unstable();
            types.dedup();
            (!types.is_empty()).then_some(types)
        };
        if let Some((left, right)) = types(left).zip(types(right))
            && !left.iter().any(|one| right.contains(one))
        {
            let (text, left, right) = (spelled(expression), left[0], right[0]);
            let message = format!(
                "`{text}` compares {left} with {right}, so no state changes its answer; compare like with like"
            );
            self.report(ConcernKind::TypeMismatch, message);
        }
    }

    /// A variable that stands as a condition.
    fn bare(&mut self, condition: &Expr<Name>) {
        let Expr::Leaf(Name { text: name, .. }) = condition else { return };
        let Some(variable) = self.variable(name) else { return };
        let absent = &self.model.variables[variable].values[ABSENT as usize];
        let values = self.occurring(variable);
        if values.clone().all(|value| matches!(value, Value::Text(_)) && value.holds()) {
            let choices = self.choices(variable);
            let message = format!("`{name}` is text, which always counts as true; compare it with one of {choices}");
            self.report(ConcernKind::TypeMismatch, message);
        } else if absent.holds() && values.clone().any(|value| std::ptr::eq(value, absent)) {
            let message = format!(
                "`{name}` reads as -1 where it has no value, which counts as true; list it in `PERSISTENT`, or write `{name} == 1`"
            );
            self.report(ConcernKind::UnsetValue, message);
        } else if self.is_never_set(variable) {
            self.report_never_set(name, variable);
        }
    }

    fn is_never_set(&self, variable: VariableId) -> bool {
        let variable = &self.model.variables[variable];
        match self.model.making {
            Making::Listed => variable.values.len() == 1,
            Making::Explored => self.model.flaws.never_set.contains(&variable.name),
            Making::Observed => false,
        }
    }

    fn report_never_set(&mut self, name: &str, variable: VariableId) {
        let advice = if self.model.is_explored() { "set it in a transition" } else { "give it a 1 under `Labelling`" };
        let message = format!("nothing in the model changes `{name}` from {}; {advice}", self.choices(variable));
        self.report(ConcernKind::ImpossibleValue, message);
    }

    fn event(&mut self, name: &str) {
        if self.model.events().any(|event| event == name) {
            return;
        }
        // Other tools write an event's data after its name.
        let has_data = |event: &str| event.split(['(', ' ', '!']).next() == Some(name);
        if let Some(meant) = self.model.events().find(|event| is_slip(name, event) || has_data(event)) {
            self.report(
                ConcernKind::NearMiss,
                format!("no transition has the event `{name}`; did you mean `{meant}`?"),
            );
        }
    }

    /// A field that the log lacks hides nothing from an agent, and shows it nothing.
    pub(super) fn empty_variables(&mut self) {
        let model = self.model;
        for variable in model.variables.iter().filter(|_| model.is_observed() && model.state_count() > 0) {
            if variable.values.len() == 1 {
                let name = &variable.name;
                let message =
                    format!("`{name}` is null in every state; check its spelling, or take it off the `state` line");
                self.report(ConcernKind::UnsetValue, message);
            }
        }
    }
}
