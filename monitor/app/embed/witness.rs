//! What a finding shows, as typed values.

use std::collections::BTreeMap;

use hypermon_outcome as outcome;

/// A field's value. Text that spells a number is that number, and a whole number is never a `Float`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// The field is null or missing.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// The digits of a whole number outside `i64`.
    BigInt(String),
    /// A finite number that is not whole.
    Float(f64),
    /// Also a list or an object, as JSON.
    Text(String),
}

/// One trace of a finding.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// The variable that it stands for, such as `p`.
    pub variable: String,
    /// Its values of `trace by`.
    pub key: Vec<Value>,
    /// The number of the step at which its share in the finding was decided.
    pub decided_at: u64,
    /// The first step and those that lead up to the deciding one, in order.
    pub steps: Vec<Step>,
}

/// One step of a [`Trace`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// Its place in the trace, from 0.
    pub number: u64,
    /// The input and the line or row of its event. An empty step of `step every` has none.
    pub source: Option<(String, u64)>,
    /// In seconds since 1970, if the spec reads time.
    pub time: Option<f64>,
    /// The fields that the property reads, and those of `show` and `problem by`.
    pub values: BTreeMap<String, Value>,
}

/// Why one subformula holds or fails in one state of a model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reason {
    /// The reasons for its subformulas follow it, and have a greater depth.
    pub depth: usize,
    /// The subformula.
    pub formula: String,
    /// The variables that are set in the state.
    pub state: BTreeMap<String, Value>,
    /// Whether the subformula holds there.
    pub holds: bool,
    /// One sentence.
    pub summary: String,
    /// The first rows of the strategy that shows it, if one does.
    pub strategy: Vec<Choice>,
    /// The events of the run that shows it, if one does.
    pub run: Vec<String>,
}

/// One row of a strategy. Of several that apply, the first counts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// Who chooses.
    pub agent: String,
    /// What the agent sees, or a rule's guard.
    pub when: String,
    /// What the agent does then.
    pub action: String,
}

fn value(value: &hypermon_specs::Value) -> Value {
    match value {
        hypermon_specs::Value::Null => Value::Null,
        hypermon_specs::Value::Bool(truth) => Value::Bool(*truth),
        hypermon_specs::Value::Int(number) => Value::Int(*number),
        hypermon_specs::Value::Big(digits) => Value::BigInt(digits.to_string()),
        hypermon_specs::Value::Float(number) => Value::Float(*number),
        hypermon_specs::Value::Text(text) => Value::Text(text.to_string()),
    }
}

pub(super) fn trace(trace: &outcome::WitnessTrace, fields: &[String]) -> Trace {
    Trace {
        variable: trace.variable.to_string(),
        key: trace.key.iter().map(value).collect(),
        decided_at: trace.step,
        steps: trace.steps.iter().map(|shown| step(shown, fields)).collect(),
    }
}

fn step(step: &outcome::WitnessStep, fields: &[String]) -> Step {
    let mut values: BTreeMap<_, _> = step.shown.iter().map(|(name, shown)| (name.to_string(), value(shown))).collect();
    values.extend(fields.iter().cloned().zip(step.values.iter().map(value)));
    Step { number: step.step, source: step.file.as_deref().map(String::from).zip(step.line), time: step.time, values }
}

pub(super) fn reasons(evidence: &outcome::evidence::Evidence) -> Vec<Reason> {
    let mut reasons = Vec::new();
    for reason in &evidence.reasons {
        let variables = evidence.states.get(&reason.state).into_iter().flat_map(|state| &state.values);
        let rows = reason.strategy.iter().flat_map(|strategy| &strategy.rows).cloned();
        reasons.push(Reason {
            depth: reason.depth,
            formula: reason.formula.clone(),
            state: variables.map(|(name, set)| (name.clone(), value(set))).collect(),
            holds: reason.holds,
            summary: reason.summary.clone(),
            strategy: rows.map(|row| Choice { agent: row.agent, when: row.when, action: row.action }).collect(),
            run: reason.steps().map(|step| step.event.clone()).collect(),
        });
    }
    reasons
}
