//! What can be told of a model's properties without a snapshot.

use std::sync::Arc;

use hypermon_specs::logic::{ModelFormula, Operator};
use hypermon_specs::{Diagnostic, ModelSettings, ModelSpec, Unlogged};
use hypermon_strategy::{Error, GaveUp, Limit, Limits, Model, Options, StateSet, Strategies, check};

pub(super) fn reads_costs(formula: &ModelFormula) -> bool {
    use Operator::{Budget, Cut, CutRules, Obstruction};
    formula.parts().iter().any(|part| matches!(part.operator, Budget(_) | Cut(_) | CutRules(_) | Obstruction(_)))
}

/// The agents whose strategies it asks about, each once.
pub(super) fn strategists(formula: &ModelFormula) -> Vec<&str> {
    let mut agents = Vec::new();
    for part in formula.parts() {
        match &part.operator {
            Operator::Ability(ability) => agents.extend(&ability.coalition.agents),
            Operator::Budget(budget) => agents.extend(&budget.agents),
            Operator::Rules(rules) => agents.extend(&rules.agents),
            Operator::Commitment(commitment) => agents.extend(commitment.prefix.iter().flat_map(|one| &one.agents)),
            Operator::Obstruction(obstruction) => agents.extend(&obstruction.agents),
            Operator::Capable(capable) => agents.extend(&capable.agents),
            Operator::PathAbility(ability) => agents.extend(&ability.coalition.agents),
            Operator::Binding(binding) => agents.extend(binding.bound.iter().map(|(agent, _)| agent)),
            _ => {}
        }
    }
    let mut names: Vec<&str> = agents.into_iter().map(|agent| agent.text.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

pub(super) fn options(settings: &ModelSettings) -> Options {
    let usual = Limits::default();
    let limits = Limits {
        states: settings.max_states.map_or(usual.states, |most| most.min(u64::from(u32::MAX - 1)) as u32),
        memory: settings.max_bytes.map_or(usual.memory, |most| usize::try_from(most).unwrap_or(usize::MAX)),
        work: settings.max_work,
    };
    let strategies = if settings.owned { Strategies::Owned } else { Strategies::Any };
    Options { strategies, subjective: settings.subjective, limits, ..Options::default() }
}

/// The reason, and the line that lifts the limit.
pub(super) fn advice(gave_up: &GaveUp) -> String {
    let unit = match gave_up.limit {
        Limit::States => "states",
        Limit::Memory => "MiB",
        Limit::Work => "steps",
        Limit::Precision => return gave_up.to_string(),
    };
    format!("{gave_up}; a `limit N {unit}` line raises the limit")
}

/// Refuses a model that lacks an agent, a variable, an event or a resource that the spec names.
pub(super) fn validate(spec: &ModelSpec, model: &Arc<Model>) -> Result<(), Diagnostic> {
    let nowhere = StateSet::empty(model.state_count());
    for property in &spec.properties {
        if let Err(Error::Invalid(mistake)) = check(model, &property.formula, &nowhere, &options(&spec.settings)) {
            return Err(mistake);
        }
    }
    if let Some(Unlogged::Only(names)) = spec.tracking().map(|tracking| &tracking.unlogged)
        && let Some(name) = names.iter().find(|name| !model.events().any(|event| event == name.text))
    {
        let error = Diagnostic::new(format!("the model has no event `{}`", name.text), name.span.clone());
        return Err(error.suggesting(&name.text, model.events()));
    }
    Ok(())
}
