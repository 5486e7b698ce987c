//! Placing the agents' fields so that those which change together lie close.

use super::domains::Domains;
use crate::Interner;
use crate::diagram::{FieldId, Layout};
use crate::model::AgentId;
use crate::model::stv::automaton::{Events, slot};
use crate::model::stv::syntax::{Module, Transition};

#[derive(Clone, Default)]
pub(super) struct Fields {
    /// 0 if the agent takes no part in an edge, or else its transition's position plus 1.
    pub step: FieldId,
    pub pick: FieldId,
    pub location: FieldId,
    pub variables: Vec<FieldId>,
}

/// Agents with many partners come first. What such an agent notes about one partner lies with that partner.
pub(super) fn lay_out(modules: &[Module], events: &Events, domains: &[Domains]) -> (Layout, Vec<Fields>) {
    let partners = |agent: AgentId, transitions: &mut dyn Iterator<Item = &Transition>| -> Interner<AgentId> {
        let shared = transitions.filter_map(|one| one.quorum.and_then(|_| events.names.get_index_of(&one.event)));
        shared.flat_map(|event| &events.agents[event]).copied().filter(|&other| other != agent).collect()
    };
    let degrees: Vec<usize> =
        (0..modules.len()).map(|agent| partners(agent, &mut modules[agent].transitions.iter()).len()).collect();
    let mut guests = vec![Vec::new(); modules.len()];
    let mut residents = vec![Vec::new(); modules.len()];
    for (agent, module) in modules.iter().enumerate() {
        for &symbol in &module.variables {
            let sets = |transition: &&Transition| transition.assignments.iter().any(|(set, _)| *set == symbol);
            let setters = partners(agent, &mut module.transitions.iter().filter(sets));
            match setters.first().filter(|&&host| setters.len() == 1 && degrees[host] < degrees[agent]) {
                Some(&host) => guests[host].push((agent, slot(module, symbol))),
                None => residents[agent].push((agent, slot(module, symbol))),
            }
        }
    }

    let mut order: Vec<AgentId> = (0..modules.len()).collect();
    order.sort_by_key(|&agent| std::cmp::Reverse(degrees[agent]));
    let mut layout = Layout::default();
    let unplaced = |module: &Module| Fields { variables: vec![0; module.variables.len()], ..Fields::default() };
    let mut fields: Vec<Fields> = modules.iter().map(unplaced).collect();
    for agent in order {
        let module = &modules[agent];
        fields[agent].location = layout.state_field(module.locations.len());
        fields[agent].pick = layout.step_field(module.transitions.len());
        fields[agent].step = layout.step_field(module.transitions.len() + 1);
        for &(owner, slot) in residents[agent].iter().chain(&guests[agent]) {
            fields[owner].variables[slot] = layout.state_field(domains[owner].values[slot].len());
        }
    }
    (layout, fields)
}
