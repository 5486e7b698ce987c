//! The transitions of an STV model that never fire, and what each would lead to.

use hashbrown::{HashMap, HashSet};
use hypermon_specs::Value;

use super::automaton::Events;
use super::syntax::{File, Module, Transition};
use crate::model::AgentId;
use crate::model::flaws::{Unused, UnusedPart};
use crate::spelling::listed;

/// What became of each of one agent's transitions.
pub(super) struct Usage {
    pub fired: Vec<bool>,
    /// Whether it is shared and its guard holds in some local state.
    pub offered: Vec<bool>,
}

impl Usage {
    fn fired_transitions<'a>(&self, module: &'a Module) -> impl Iterator<Item = &'a Transition> {
        module.transitions.iter().zip(&self.fired).filter(|(_, fired)| **fired).map(|(transition, _)| transition)
    }
}

/// Joins unused transitions, so that the links between them stay few.
#[derive(PartialEq, Eq, Hash)]
enum Junction<'a> {
    Location(AgentId, usize),
    Event(&'a str),
}

#[derive(Default)]
struct Collector<'a> {
    unused: Unused,
    junctions: HashMap<Junction<'a>, u32>,
}

impl<'a> Collector<'a> {
    fn add(&mut self, part: UnusedPart) -> u32 {
        self.unused.parts.push(part);
        self.unused.parts.len() as u32 - 1
    }

    fn junction(&mut self, junction: Junction<'a>) -> u32 {
        if let Some(&known) = self.junctions.get(&junction) {
            return known;
        }
        let part = self.add(UnusedPart::default());
        self.junctions.insert(junction, part);
        part
    }
}

pub(super) fn find(file: &File, events: &Events, usages: &[Usage]) -> Unused {
    let fired_events: HashSet<&str> = usages
        .iter()
        .zip(&file.modules)
        .flat_map(|(usage, module)| usage.fired_transitions(module))
        .filter(|one| one.quorum.is_some())
        .map(|one| &*one.event)
        .collect();
    let mut collector = Collector::default();
    for (agent, (usage, module)) in usages.iter().zip(&file.modules).enumerate() {
        let reached: HashSet<usize> = usage.fired_transitions(module).map(|one| one.to).chain([module.start]).collect();
        let offered = &usage.offered;
        for (index, transition) in module.transitions.iter().enumerate().filter(|&(index, _)| !usage.fired[index]) {
            let is_shared = transition.quorum.is_some();
            // An agent may well be ready for an event in more cases than come up.
            let is_spare = is_shared && offered[index] && fired_events.contains(&*transition.event);
            let complaint = (reached.contains(&transition.from) && !is_spare)
                .then(|| (transition.span.clone(), complaint(file, events, agent, transition, offered[index])));
            let part = collector.add(UnusedPart { effects: effects(file, agent, transition), complaint });
            if !reached.contains(&transition.from) {
                let source = collector.junction(Junction::Location(agent, transition.from));
                collector.unused.leads_to.push((source, part));
            }
            if !reached.contains(&transition.to) {
                let target = collector.junction(Junction::Location(agent, transition.to));
                collector.unused.leads_to.push((part, target));
            }
            if is_shared && !fired_events.contains(&*transition.event) {
                let event = collector.junction(Junction::Event(&transition.event));
                collector.unused.leads_to.extend([(part, event), (event, part)]);
            }
        }
    }
    collector.unused
}

/// By every name under which a formula may read them.
fn effects(file: &File, agent: AgentId, transition: &Transition) -> Vec<(String, Option<Value>)> {
    let module = &file.modules[agent];
    let (owner, target) = (&module.name.text, Value::parse(&module.locations[transition.to]));
    let mut effects = vec![(owner.clone(), Some(target.clone())), (format!("{owner}.at"), Some(target))];
    for (symbol, term) in &transition.assignments {
        let (name, value) = (&file.symbols[*symbol], term.number().map(|number| Value::Int(number.into())));
        effects.extend([(name.clone(), value.clone()), (format!("{owner}.{name}"), value)]);
    }
    effects
}

fn complaint(file: &File, events: &Events, agent: AgentId, transition: &Transition, is_offered: bool) -> String {
    let module = &file.modules[agent];
    let (event, location) = (&transition.event, &module.locations[transition.from]);
    let shared = transition.quorum.and_then(|_| events.names.get_index_of(event)).filter(|_| is_offered);
    let cause = match (shared, &transition.guard) {
        (Some(shared), _) => {
            let partners = events.agents[shared].iter().filter(|&&partner| partner != agent);
            let partners = listed(partners.map(|&partner| &file.modules[partner].name.text));
            format!(
                "it cannot be made at `{location}` together with {partners}; check their guards and order of events"
            )
        }
        (None, guard) => {
            let guard = guard.as_ref().map_or("", |guard| guard.span.as_str());
            format!("`{guard}` never holds at `{location}`; change the guard, or remove the transition")
        }
    };
    format!("{}'s `{event}` never fires, because {cause}", module.name.text)
}
