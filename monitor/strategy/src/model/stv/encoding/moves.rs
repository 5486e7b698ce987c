//! The agents' transitions as relations, and their asynchronous product.

use hypermon_specs::Diagnostic;

use super::domains::Domains;
use super::order::Fields;
use super::terms::Calculator;
use crate::diagram::{Cases, FieldId, Set, Space, next};
use crate::model::AgentId;
use crate::model::encoded::Part;
use crate::model::stv::automaton::{Events, slot};
use crate::model::stv::syntax::{Module, Transition};
use crate::model::stv::term::UNDEFINED;
use crate::{Error, GaveUp, IndexMap};

/// One transition of one agent.
pub(super) struct Move {
    pub enabled: Set,
    /// Where it fires: it is enabled, and so are enough partners.
    pub fires: Set,
    /// On the next copies of `writes`.
    effect: Set,
    writes: Vec<FieldId>,
    /// Where its guard cannot be computed, and where an assignment cannot.
    pub guard_faults: Vec<(Set, Diagnostic)>,
    pub faults: Vec<(Set, Diagnostic)>,
    /// Where it gives the variable in some slot a value that has no code yet.
    pub escapes: Vec<(Set, usize, i32)>,
}

/// A field's values as a term reads them.
pub(super) fn numbers(space: &Space, fields: &Fields, domains: &Domains, slot: usize) -> Result<Cases<i32>, GaveUp> {
    Cases::of_field(space, fields.variables[slot], domains.values[slot].iter().map(|value| value.unwrap_or(UNDEFINED)))
}

pub(super) fn of_agent(space: &Space, module: &Module, fields: &Fields, domains: &Domains) -> Result<Vec<Move>, Error> {
    let mut calculator = Calculator { space, variables: hashbrown::HashMap::new(), faults: Vec::new() };
    for (slot, &symbol) in module.variables.iter().enumerate() {
        calculator.variables.insert(symbol, numbers(space, fields, domains, slot)?);
    }
    module.transitions.iter().map(|one| of_transition(&mut calculator, module, fields, domains, one)).collect()
}

fn of_transition(
    calculator: &mut Calculator<'_>,
    module: &Module,
    fields: &Fields,
    domains: &Domains,
    transition: &Transition,
) -> Result<Move, Error> {
    let space = calculator.space;
    let mut enabled = space.is(fields.location, transition.from as u32)?;
    if let Some(guard) = &transition.guard {
        enabled = enabled.and(&calculator.truth(guard, &enabled)?)?;
    }
    let guard_faults = std::mem::take(&mut calculator.faults);

    let mut updates = IndexMap::default();
    updates.insert(fields.location, space.is(next(fields.location), transition.to as u32)?);
    for (symbol, &field) in module.variables.iter().zip(&fields.variables) {
        if !module.persistent.contains(symbol) {
            updates.insert(field, space.is(next(field), 0)?);
        }
    }
    let mut escapes = Vec::new();
    for (symbol, term) in &transition.assignments {
        let (slot, mut update) = (slot(module, *symbol), space.none());
        for (&number, set) in calculator.value(term, &enabled)?.iter() {
            match domains.values[slot].get_index_of(&Some(number)) {
                Some(code) => update = update.or(&set.and(&space.is(next(fields.variables[slot]), code as u32)?)?)?,
                None => escapes.push((set.clone(), slot, number)),
            }
        }
        updates.insert(fields.variables[slot], update);
    }
    space.tick()?;
    Ok(Move {
        effect: updates.values().try_fold(space.all(), |effect, update| effect.and(update))?,
        writes: updates.into_keys().collect(),
        fires: enabled.clone(),
        enabled,
        guard_faults,
        faults: std::mem::take(&mut calculator.faults),
        escapes,
    })
}

/// One part for each private transition and each shared event, in the order in which the file first has them.
pub(super) fn product(
    space: &Space,
    modules: &[Module],
    events: &Events,
    fields: &[Fields],
    moves: &mut [Vec<Move>],
) -> Result<Vec<Part>, GaveUp> {
    let mut parts = Vec::new();
    let mut is_made = vec![false; events.names.len()];
    for (agent, module) in modules.iter().enumerate() {
        for (index, transition) in module.transitions.iter().enumerate() {
            let (parties, quorum) = match transition.quorum.and_then(|_| events.names.get_index_of(&transition.event)) {
                None => (vec![(agent, vec![index])], 1),
                Some(event) if std::mem::replace(&mut is_made[event], true) => continue,
                Some(event) => {
                    let party = |&agent: &AgentId| (agent, sharing(&modules[agent], &transition.event));
                    (events.agents[event].iter().map(party).collect(), events.quorums[event])
                }
            };
            parts.push(joint(space, &transition.event, &parties, quorum, fields, moves)?);
            space.tick()?;
        }
    }
    Ok(parts)
}

fn sharing(module: &Module, event: &str) -> Vec<usize> {
    let shares =
        |&index: &usize| module.transitions[index].quorum.is_some() && module.transitions[index].event == event;
    (0..module.transitions.len()).filter(shares).collect()
}

/// Each party that has one of its transitions enabled takes one, provided that `quorum` parties have.
fn joint(
    space: &Space,
    event: &str,
    parties: &[(AgentId, Vec<usize>)],
    quorum: usize,
    fields: &[Fields],
    moves: &mut [Vec<Move>],
) -> Result<Part, GaveUp> {
    let (mut relation, mut all_writes) = (space.all(), Vec::new());
    let quorum = quorum.clamp(1, parties.len() + 1);
    let mut at_least = vec![space.none(); quorum + 1];
    at_least[0] = space.all();
    for (agent, indices) in parties {
        let (step, own) = (fields[*agent].step, &moves[*agent]);
        let mut writes: Vec<FieldId> = indices.iter().flat_map(|&index| &own[index].writes).copied().collect();
        writes.sort_unstable();
        writes.dedup();
        let (mut ready, mut taken) = (space.none(), space.none());
        for &index in indices {
            let Move { enabled, effect, writes: changed, .. } = &own[index];
            let kept: Vec<FieldId> = writes.iter().copied().filter(|field| !changed.contains(field)).collect();
            let frame = space.unchanged(&kept)?.and(&space.is(step, index as u32 + 1)?)?;
            taken = taken.or(&enabled.and(effect)?.and(&frame)?)?;
            ready = ready.or(enabled)?;
        }
        let idle = space.unchanged(&writes)?.and(&space.is(step, 0)?)?.minus(&ready)?;
        relation = relation.and(&taken.or(&idle)?)?;
        for count in (1..=quorum).rev() {
            at_least[count] = at_least[count].or(&at_least[count - 1].and(&ready)?)?;
        }
        all_writes.extend(writes);
    }
    for (agent, indices) in parties {
        for &index in indices {
            moves[*agent][index].fires = moves[*agent][index].enabled.and(&at_least[quorum])?;
        }
    }
    all_writes.sort_unstable();
    let agents = parties.iter().map(|&(agent, _)| agent).collect();
    Ok(Part {
        event: event.into(),
        label: None,
        relation: relation.and(&at_least[quorum])?,
        agents,
        writes: all_writes,
    })
}
