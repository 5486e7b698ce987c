//! How a finding's cause shows itself. That is finer than the cause, so that no accepted problem can grow unseen.

use hypermon_outcome::{Finding, Origin, Symptoms, WitnessTrace, words};
use hypermon_specs::{FILE, ROW, TIME, Value};

use crate::causes::{Causes, culprits};
use crate::names::Sort;
use crate::roles::{Field, Roles};

impl Causes {
    pub fn symptoms(&self, finding: &Finding) -> Symptoms {
        let listed = match self.roles(&finding.property) {
            Some(roles) if finding.partners.is_some() => vec![exposed_values(roles, finding)],
            Some(roles) => of_tuple(roles, finding),
            None => vec![self.of_other_kind(finding)],
        };
        Symptoms { listed: listed.into_iter().collect(), is_partial: self.blind_spot(finding).is_some() }
    }

    /// A redacted field that could tell this property's leaks apart. Its hashes change from run to run, so no
    /// baseline can tell them apart by it.
    pub fn blind_spot(&self, finding: &Finding) -> Option<&str> {
        let Some(roles) = self.roles(&finding.property) else {
            let state = finding.model.as_ref()?.state.as_ref()?;
            return state.values.iter().find_map(|(name, _)| self.redacted(name));
        };
        let mut telling: Vec<&Field> = roles.shared.iter().map(|test| &test.field).chain(&roles.report_by).collect();
        if finding.partners.is_some() || finding.witness.len() == 1 {
            telling.extend(roles.fields.iter().flatten());
        }
        telling.retain(|field| field.sort < Sort::Object);
        if !roles.problem_by.is_empty() {
            telling = roles.problem_by.iter().collect();
        }
        telling.into_iter().find(|field| field.is_redacted).map(|field| &*field.name)
    }

    /// For a statistical leak its stratum. For a model its state, or the event that it cannot make.
    fn of_other_kind(&self, finding: &Finding) -> String {
        if let Some(shown) = &finding.leak {
            return shown.leak.stratum.as_ref().map_or("in all samples".into(), |stratum| format!("given {stratum}"));
        }
        let Some((model, state)) = finding.model.as_ref().and_then(|model| Some((model, model.state.as_ref()?))) else {
            let steps = finding.witness.iter().filter_map(WitnessTrace::deciding_step);
            let values = steps.flat_map(|step| finding.fields.iter().zip(&step.values));
            let values = values.filter(|(name, _)| self.redacted(name).is_none());
            return list(values.map(|(name, value)| (name.as_str(), value)));
        };
        let values = list(state.values.iter().map(|(name, value)| (name.as_str(), value)));
        // A learned state's name is only its number.
        if model.origin == Origin::Learned { values } else { format!("{}: {values}", state.name) }
    }
}

fn is_position(field: &str) -> bool {
    [ROW, TIME, FILE].contains(&field)
}

fn list<'a>(values: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    let spell = |(name, value)| format!("{name} = {}", words::value(value));
    let mut parts: Vec<String> = values.filter(|(name, _)| !is_position(name)).map(spell).collect();
    parts.sort_unstable();
    parts.join(", ")
}

fn of_tuple(roles: &Roles, finding: &Finding) -> Vec<String> {
    let differing = roles.compared.iter().filter(|test| roles.applies(test, finding));
    let mut symptoms: Vec<String> = differing.map(|test| format!("{} differs", test.field.name)).collect();
    // `problem by` leaves the shared values out of the cause.
    for test in roles.shared.iter().filter(|_| !roles.problem_by.is_empty()) {
        let pattern = roles.shared_value(test, finding).and_then(|value| test.field.pattern(&value));
        symptoms.extend(pattern.map(|pattern| format!("{} = {pattern}", test.field.name)));
    }
    for step in finding.witness.iter().filter_map(WitnessTrace::deciding_step) {
        for (field, value) in roles.fields.iter().zip(&step.values) {
            let Some(field) = field.as_ref().filter(|field| !is_position(&field.name)) else { continue };
            let is_shared = roles.shared.iter().any(|test| test.field.name == field.name);
            let is_compared = roles.compared.iter().any(|test| test.field.name == field.name);
            // Other answers, such as a page's text, are new in every run.
            let is_one_of_few = field.sort == Sort::Code || matches!(value, Value::Null | Value::Bool(_));
            if !is_shared && (is_one_of_few || !is_compared) {
                symptoms.extend(field.pattern(value).map(|pattern| format!("{} = {pattern}", field.name)));
            }
        }
    }
    symptoms
}

/// Each set of values with too few partners, or too many, is a leak of its own.
fn exposed_values(roles: &Roles, finding: &Finding) -> String {
    let mut steps = Vec::new();
    for step in culprits(finding).iter().flat_map(|trace| &trace.steps) {
        let fields = roles.fields.iter().zip(&step.values).filter_map(|(field, value)| Some((field.as_ref()?, value)));
        let telling = fields.filter(|(field, _)| !field.is_redacted && field.sort != Sort::Party);
        steps.push(list(telling.map(|(field, value)| (&*field.name, value))));
    }
    steps.join("; ")
}
