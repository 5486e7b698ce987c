//! One agent's local states and moves, worked out as the product reaches them.

use hashbrown::{HashMap, HashSet};
use hypermon_specs::Diagnostic;

use super::syntax::{Module, Transition};
use super::term::{Symbol, UNDEFINED};
use crate::model::{ActionId, AgentId, Choice, Label, LabelId, Labels};
use crate::wording::grouped;
use crate::{Interner, Rows};

pub(super) type LocalId = u32;

/// The most local states of one agent.
const MAX_LOCALS: usize = 1 << 22;
/// How many local states are explored ahead of the product, to learn how few bits they need.
const SURVEY: usize = 1 << 15;
/// The target of a move whose assignment fails. That is an error only if the move ever fires.
pub(super) const FAULTY: LocalId = LocalId::MAX;

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub location: usize,
    /// In the order of [`Module::variables`].
    pub values: Box<[Option<i32>]>,
}

#[derive(Clone, Copy)]
pub(super) struct LocalMove {
    /// A private move's label, or the index of a shared move's event.
    pub event: u32,
    pub transition: u32,
    pub target: LocalId,
}

/// The shared events of all agents.
#[derive(Default)]
pub(super) struct Events {
    pub names: Interner<String>,
    pub quorums: Vec<usize>,
    pub agents: Vec<Vec<AgentId>>,
}

impl Events {
    pub fn collect(modules: &[Module]) -> Self {
        let mut events = Self::default();
        for (agent, module) in modules.iter().enumerate() {
            for transition in &module.transitions {
                let Some(quorum) = transition.quorum else { continue };
                let (event, _) = events.names.insert_full(transition.event.clone());
                events.quorums.resize(events.names.len(), 0);
                events.agents.resize(events.names.len(), Vec::new());
                events.quorums[event] = events.quorums[event].max(quorum);
                if events.agents[event].last() != Some(&agent) {
                    events.agents[event].push(agent);
                }
            }
        }
        events
    }

    /// The length of a bit set of events.
    pub fn words(&self) -> usize {
        self.names.len().div_ceil(64)
    }
}

pub(super) struct Automaton<'a> {
    pub module: &'a Module,
    pub locals: Interner<Local>,
    /// What the agent chooses in each transition.
    pub choices: Vec<Choice>,
    /// For each transition, whether the product has taken it.
    pub fired: Vec<bool>,
    /// For each transition, [`LocalMove::event`].
    events: Vec<u32>,
    leaving: Rows<u32>,
    event_words: usize,
    /// The tables below have a row for each local state expanded so far.
    pub private: Rows<LocalMove>,
    /// Sorted by event.
    pub shared: Rows<LocalMove>,
    /// The events of `shared`, as bit sets.
    pub enabled: Rows<u64>,
    /// Local states in which a guard fails.
    faults: HashMap<LocalId, Diagnostic>,
}

impl<'a> Automaton<'a> {
    pub fn new(agent: AgentId, module: &'a Module, events: &Events, labels: &mut Labels) -> Result<Self, Diagnostic> {
        let choice = |transition: &Transition| {
            let owned = transition.quorum.is_none() || transition.local_name == transition.event;
            Choice { agent, action: labels.action(&transition.local_name), owned }
        };
        let choices: Vec<Choice> = module.transitions.iter().map(choice).collect();
        let event = |(transition, &choice): (&Transition, &Choice)| -> LabelId {
            match transition.quorum.and_then(|_| events.names.get_index_of(&transition.event)) {
                Some(shared) => shared as u32,
                None => {
                    labels.label(Label { event: transition.event.clone(), choices: vec![choice], costs: Vec::new() })
                }
            }
        };
        let sources = || module.transitions.iter().zip(0..).map(|(transition, index)| (transition.from as u32, index));
        Ok(Self {
            module,
            locals: Interner::from_iter([start(module)?]),
            events: module.transitions.iter().zip(&choices).map(event).collect(),
            choices,
            fired: vec![false; module.transitions.len()],
            leaving: Rows::grouping(module.locations.len(), sources),
            event_words: events.words(),
            private: Rows::default(),
            shared: Rows::default(),
            enabled: Rows::default(),
            faults: HashMap::new(),
        })
    }

    /// How many bits hold any of its local states.
    pub fn survey(&mut self) -> u32 {
        while self.private.len() < self.locals.len() && self.locals.len() <= SURVEY {
            self.expand_next();
        }
        let most = if self.locals.len() <= SURVEY { self.locals.len() } else { MAX_LOCALS };
        most.next_power_of_two().ilog2()
    }

    /// Makes the rows of a local state that the product has reached.
    #[inline]
    pub fn reach(&mut self, local: LocalId) -> Result<(), Diagnostic> {
        while self.private.len() <= local as usize {
            self.expand_next();
            if self.locals.len() > MAX_LOCALS {
                let name = &self.module.name;
                let message = format!("agent `{}` has more than {} local states", name.text, grouped(MAX_LOCALS));
                return Err(Diagnostic::new(message, name.span.clone()));
            }
        }
        if self.faults.is_empty() { Ok(()) } else { self.faults.get(&local).cloned().map_or(Ok(()), Err) }
    }

    fn expand_next(&mut self) {
        let id = self.private.len();
        let (mut private, mut shared) = (Vec::new(), Vec::new());
        let mut enabled = vec![0; self.event_words];
        for &index in self.leaving.row(self.locals[id].location as u32) {
            let (transition, local) = (&self.module.transitions[index as usize], &self.locals[id]);
            let read = |symbol| read(self.module, &local.values, symbol);
            match transition.guard.as_ref().map_or(Ok(1), |guard| guard.evaluate(&read)) {
                Ok(0) => continue,
                Ok(_) => {}
                Err(fault) => drop(self.faults.insert(id as LocalId, fault)),
            }
            let target =
                step(self.module, local, transition).map_or(FAULTY, |next| self.locals.insert_full(next).0 as LocalId);
            let found = LocalMove { event: self.events[index as usize], transition: index, target };
            if transition.quorum.is_some() {
                enabled[found.event as usize / 64] |= 1 << (found.event % 64);
                shared.push(found);
            } else {
                private.push(found);
            }
        }
        shared.sort_by_key(|found| found.event);
        self.private.push(private);
        self.shared.push(shared);
        self.enabled.push(enabled);
    }

    /// Why a move's target is [`FAULTY`].
    #[cold]
    pub fn fault(&self, local: LocalId, faulty: &LocalMove) -> Diagnostic {
        let transition = &self.module.transitions[faulty.transition as usize];
        step(self.module, &self.locals[local as usize], transition).err().expect("a faulty move fails every time")
    }

    /// For each expanded local state, the names that the agent can pick.
    pub fn menus(&self, only_owned: bool) -> Rows<ActionId> {
        let mut menus = Rows::default();
        for (private, shared) in self.private.iter().zip(self.shared.iter()) {
            let choices = private.iter().chain(shared).map(|found| self.choices[found.transition as usize]);
            let mut menu: Vec<_> =
                choices.filter(|choice| choice.owned || !only_owned).map(|choice| choice.action).collect();
            menu.sort_unstable();
            menu.dedup();
            menus.push(menu);
        }
        menus
    }

    /// For each transition, whether it is shared and its guard holds in some local state.
    pub fn offered(&self) -> Vec<bool> {
        let mut offered = vec![false; self.fired.len()];
        self.shared.items().iter().for_each(|shared| offered[shared.transition as usize] = true);
        offered
    }

    /// The variable that has taken the most values, and how many.
    pub fn busiest_variable(&self) -> Option<(usize, Symbol)> {
        let count = |slot: usize| self.locals.iter().map(|local| local.values[slot]).collect::<HashSet<_>>().len();
        self.module.variables.iter().enumerate().map(|(slot, &symbol)| (count(slot), symbol)).max()
    }

    pub fn bytes(&self) -> usize {
        let local = 48 + 8 * self.module.variables.len();
        local * self.locals.len() + self.private.bytes() + self.shared.bytes() + self.enabled.bytes()
    }
}

fn read(module: &Module, values: &[Option<i32>], symbol: Symbol) -> i32 {
    module.variables.get_index_of(&symbol).and_then(|slot| values[slot]).unwrap_or(UNDEFINED)
}

pub(super) fn slot(module: &Module, symbol: Symbol) -> usize {
    module.variables.get_index_of(&symbol).expect("a module lists what it declares or sets")
}

fn start(module: &Module) -> Result<Local, Diagnostic> {
    let mut values: Box<[Option<i32>]> = vec![None; module.variables.len()].into();
    module.persistent.iter().for_each(|&symbol| values[slot(module, symbol)] = Some(0));
    for (symbol, term) in &module.initial {
        values[slot(module, *symbol)] = Some(term.evaluate(&|symbol| read(module, &values, symbol))?);
    }
    Ok(Local { location: module.start, values })
}

fn step(module: &Module, old: &Local, transition: &Transition) -> Result<Local, Diagnostic> {
    let mut values: Box<[Option<i32>]> = vec![None; module.variables.len()].into();
    module.persistent.iter().map(|&symbol| slot(module, symbol)).for_each(|slot| values[slot] = old.values[slot]);
    for (symbol, term) in &transition.assignments {
        values[slot(module, *symbol)] = Some(term.evaluate(&|symbol| read(module, &old.values, symbol))?);
    }
    Ok(Local { location: transition.to, values })
}
