//! Reading variables and observations out of packed global states.

use hypermon_specs::{Diagnostic, Value};

use super::automaton::{Automaton, LocalId};
use super::packing::Field;
use super::syntax::File;
use super::term::{Symbol, Term, UNDEFINED};
use crate::model::{ABSENT, ActionId, Agent, AgentId, Code, Observation, States, Variable, VariableId};
use crate::{Interner, Rows, StateId, StateSet};

pub(super) struct PackedStates {
    fields: Vec<Field>,
    keys: Vec<u64>,
    words: usize,
    storage: Vec<Storage>,
    /// For each agent: all its picks, and those that it owns.
    menus: Vec<[Rows<ActionId>; 2]>,
}

enum Storage {
    /// The agents that have the variable, each with a code per local state. The last to define it counts.
    Local(Vec<(AgentId, Vec<Code>)>),
    Condition(StateSet),
}

/// The states, with the variables and agents that describe them.
pub(super) struct Described {
    pub states: PackedStates,
    pub variables: Vec<Variable>,
    pub agents: Vec<Agent>,
    by_symbol: Vec<Option<VariableId>>,
}

impl Described {
    pub fn new(file: &File, automata: &[Automaton<'_>], fields: Vec<Field>, keys: Vec<u64>, words: usize) -> Self {
        let menus = automata.iter().map(|automaton| [false, true].map(|owned| automaton.menus(owned))).collect();
        let states = PackedStates { fields, keys, words, storage: Vec::new(), menus };
        let mut all =
            Self { states, variables: Vec::new(), agents: Vec::new(), by_symbol: vec![None; file.symbols.len()] };
        for (agent, automaton) in automata.iter().enumerate() {
            let name = automaton.module.name.text.clone();
            let mut sees = vec![all.add_location(file.location_name(agent), agent, automaton)];
            for &symbol in &automaton.module.variables {
                let (bare, owners) = (&file.symbols[symbol], file.owners(symbol));
                sees.push(all.add_variable(file.variable_name(agent, symbol), symbol, &[agent], automata));
                if owners.len() > 1 && owners.last() == Some(&agent) {
                    all.add_variable(bare.clone(), symbol, &owners, automata);
                }
            }
            all.agents.push(Agent {
                name,
                alias: None,
                sees: Some(sees),
                observations: automaton.locals.len(),
                remembers: false,
            });
        }
        all
    }

    fn add(&mut self, variable: Variable, storage: Storage) -> VariableId {
        self.variables.push(variable);
        self.states.storage.push(storage);
        self.variables.len() - 1
    }

    fn add_location(&mut self, name: String, agent: AgentId, automaton: &Automaton<'_>) -> VariableId {
        let locations = automaton.module.locations.iter().map(|location| Value::parse(location));
        let values = std::iter::once(Value::Null).chain(locations).collect();
        let codes = automaton.locals.iter().map(|local| local.location as Code + 1).collect();
        self.add(Variable { name, values, described: true }, Storage::Local(vec![(agent, codes)]))
    }

    fn add_variable(
        &mut self,
        name: String,
        symbol: Symbol,
        owners: &[AgentId],
        automata: &[Automaton<'_>],
    ) -> VariableId {
        let mut numbers: Interner<Option<i32>> = Interner::from_iter([None]);
        let mut codes_of = |agent: AgentId| {
            let slot = automata[agent].module.variables.get_index_of(&symbol).expect("an owner has the variable");
            automata[agent].locals.iter().map(|local| numbers.insert_full(local.values[slot]).0 as Code).collect()
        };
        let storage = Storage::Local(owners.iter().map(|&agent| (agent, codes_of(agent))).collect());
        let values = numbers.iter().map(|number| Value::Int(number.unwrap_or(UNDEFINED).into())).collect();
        let id = self.add(Variable { name, values, described: owners.len() == 1 }, storage);
        *self.by_symbol[symbol].insert(id)
    }

    /// Adds a variable that says where `term` holds.
    pub fn add_condition(&mut self, name: String, term: &Term) -> Result<(), Diagnostic> {
        let mut holds = StateSet::empty(self.states.keys.len() / self.states.words);
        for state in 0..holds.universe() as StateId {
            let value =
                |variable: VariableId| &self.variables[variable].values[self.states.code(variable, state) as usize];
            let read = |symbol: Symbol| match self.by_symbol[symbol].map(value) {
                Some(Value::Int(number)) => *number as i32,
                _ => UNDEFINED,
            };
            if term.evaluate(&read)? != 0 {
                holds.insert(state);
            }
        }
        let variable = Variable { name, values: vec![false.into(), true.into()], described: false };
        self.add(variable, Storage::Condition(holds));
        Ok(())
    }
}

impl PackedStates {
    #[inline]
    fn local(&self, agent: AgentId, state: StateId) -> LocalId {
        self.fields[agent].get(&self.keys[state as usize * self.words..])
    }
}

impl States for PackedStates {
    fn name(&self, state: StateId) -> String {
        format!("s{state}")
    }

    fn code(&self, variable: VariableId, state: StateId) -> Code {
        match &self.storage[variable] {
            Storage::Local(owners) => {
                let mut codes = owners.iter().rev().map(|(agent, codes)| codes[self.local(*agent, state) as usize]);
                codes.find(|&code| code != ABSENT).unwrap_or(ABSENT)
            }
            Storage::Condition(holds) => holds.contains(state).into(),
        }
    }

    fn observation(&self, agent: AgentId, state: StateId) -> Observation {
        self.local(agent, state)
    }

    fn menu(&self, agent: AgentId, observation: Observation, owned: bool) -> &[ActionId] {
        let menus = &self.menus[agent][usize::from(owned)];
        if (observation as usize) < menus.len() { menus.row(observation) } else { &[] }
    }

    fn bytes(&self) -> usize {
        8 * self.keys.len()
    }
}
