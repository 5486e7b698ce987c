//! The conditions that a rule can test, by size. Of those that hold in the same situations, only a smallest is kept.

use hashbrown::HashSet;
use hypermon_specs::Value;

use crate::limits::Meter;
use crate::{AgentId, GaveUp, Interner, Model, StateId, StateSet};

pub(crate) const ALWAYS: &str = "true";

pub(crate) struct Guard {
    /// The situations in which it holds.
    pub holds: StateSet,
    pub text: String,
    /// Whether it needs no parentheses as an operand.
    is_tight: bool,
}

pub(crate) struct Guards {
    /// By size, from 0.
    pub by_size: Vec<Vec<Guard>>,
    met: HashSet<StateSet>,
    situations: usize,
}

impl Guards {
    /// The atoms over what an agent sees, or with none, over all variables. Each situation is given by one of its states.
    pub fn new(model: &Model, agent: Option<AgentId>, situations: &[StateId], meter: &Meter) -> Result<Self, GaveUp> {
        let mut guards =
            Self { by_size: vec![Vec::new(), Vec::new()], met: HashSet::new(), situations: situations.len() };
        guards.add(StateSet::full(situations.len()), true, || ALWAYS.to_owned(), meter)?;
        let seen = agent
            .and_then(|agent| model.agents[agent].sees.clone())
            .unwrap_or_else(|| (0..model.variables.len()).collect());
        for id in seen {
            let variable = &model.variables[id];
            let values: Vec<&Value> =
                situations.iter().map(|&state| &variable.values[model.states.code(id, state) as usize]).collect();
            let is_flag = |value: &Value| matches!(value, Value::Null | Value::Bool(_) | Value::Int(0 | 1));
            if variable.values.iter().all(is_flag) {
                let holds = StateSet::matching(values.len(), |at| values[at as usize].holds());
                guards.add(holds, true, || variable.name.clone(), meter)?;
                continue;
            }
            for value in Interner::from_iter(values.iter().copied()) {
                meter.spend(values.len())?;
                let holds = StateSet::matching(values.len(), |at| values[at as usize] == value);
                guards.add(holds, false, || format!("{} == {}", variable.name, value.literal()), meter)?;
            }
        }
        Ok(guards)
    }

    /// Adds a guard of the largest size, unless an equivalent one is known.
    fn add(
        &mut self,
        holds: StateSet,
        is_tight: bool,
        text: impl FnOnce() -> String,
        meter: &Meter,
    ) -> Result<(), GaveUp> {
        meter.spend(16 + self.situations / 64)?;
        if !holds.is_empty() && self.met.insert(holds.clone()) {
            self.by_size.last_mut().expect("there are atoms").push(Guard { holds, text: text(), is_tight });
        }
        meter.afford(self.bytes())
    }

    pub fn bytes(&self) -> usize {
        self.met.len() * (200 + self.situations / 4)
    }

    /// Makes the guards of every size up to this one.
    pub fn grow_to(&mut self, size: usize, meter: &Meter) -> Result<(), GaveUp> {
        while self.by_size.len() <= size {
            let smaller = std::mem::replace(&mut self.by_size, vec![Vec::new()]);
            self.combine(&smaller, meter)?;
            self.by_size.splice(..0, smaller);
        }
        Ok(())
    }

    fn combine(&mut self, smaller: &[Vec<Guard>], meter: &Meter) -> Result<(), GaveUp> {
        let operands = smaller.len() - 1;
        let operand = |guard: &Guard| if guard.is_tight { guard.text.clone() } else { format!("({})", guard.text) };
        for guard in &smaller[operands] {
            self.add(guard.holds.complement(), true, || format!("!{}", operand(guard)), meter)?;
        }
        for left_size in 1..=operands / 2 {
            for left in &smaller[left_size] {
                for right in &smaller[operands - left_size] {
                    let both = || format!("{} & {}", operand(left), operand(right));
                    self.add(left.holds.and(&right.holds), false, both, meter)?;
                    let either = || format!("{} | {}", operand(left), operand(right));
                    self.add(left.holds.or(&right.holds), false, either, meter)?;
                }
            }
        }
        Ok(())
    }
}
