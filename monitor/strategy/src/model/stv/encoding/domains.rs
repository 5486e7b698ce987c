//! The values that each variable may take. STV declares none, so they are taken from an agent's local states, or
//! guessed from its assignments if it has too many of those.
//!
//! A guess that is too small is found out: a reachable step then leaves it, and the model is encoded again.

use crate::Interner;
use crate::model::stv::automaton::{Automaton, slot};
use crate::model::stv::syntax::Module;
use crate::model::stv::term::{Kind, Term, UNDEFINED};

/// The most values of one variable.
pub(super) const MAX_VALUES: usize = 1 << 12;
/// How many computed values a variable gets at first.
const FIRST_GUESS: usize = 16;
/// The most combinations of values on which one assignment is tried at a time.
const MAX_TRIALS: usize = 1 << 12;

/// One agent's variables, in the order of [`Module::variables`].
pub(super) struct Domains {
    /// The first is always `None`, for a variable that is not defined.
    pub values: Vec<Interner<Option<i32>>>,
    rooms: Vec<usize>,
}

impl Domains {
    pub fn new(automaton: &mut Automaton<'_>) -> Self {
        automaton.survey();
        let (module, start) = (automaton.module, &automaton.locals[0].values);
        if automaton.private.len() == automaton.locals.len() {
            let met = |slot: usize| {
                [None].into_iter().chain(automaton.locals.iter().map(|local| local.values[slot])).collect()
            };
            let values: Vec<Interner<Option<i32>>> = (0..start.len()).map(met).collect();
            if values.iter().all(|values| values.len() <= MAX_VALUES) {
                return Self { values, rooms: vec![0; start.len()] };
            }
        }
        let values = start.iter().map(|&value| Interner::from_iter([None, value])).collect();
        let mut domains = Self { values, rooms: vec![FIRST_GUESS; start.len()] };
        for (symbol, term) in module.transitions.iter().flat_map(|transition| &transition.assignments) {
            domains.values[slot(module, *symbol)].extend(term.number().map(Some));
        }
        domains.guess(module);
        domains
    }

    /// Takes in a value that was missing, and makes room for more. False if the variable has too many already.
    pub fn widen(&mut self, slot: usize, value: i32) -> bool {
        self.values[slot].insert(Some(value));
        self.rooms[slot] = (2 * self.values[slot].len()).min(MAX_VALUES);
        self.values[slot].len() <= MAX_VALUES
    }

    /// Adds what the assignments make of the values so far, while there is room.
    pub fn guess(&mut self, module: &Module) {
        let assignments = || module.transitions.iter().flat_map(|transition| &transition.assignments);
        let mut tried = vec![0; assignments().count()];
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for ((symbol, term), tried) in assignments().zip(&mut tried) {
                let (target, reads) = (slot(module, *symbol), slots_read(module, term));
                let combinations = reads.iter().fold(1usize, |all, &read| all.saturating_mul(self.values[read].len()));
                // With one variable, only its new values can give anything new.
                let first = if reads.len() == 1 || *tried == combinations { *tried } else { 0 };
                *tried = combinations;
                let trials =
                    if self.values[target].len() < self.rooms[target] { combinations.min(MAX_TRIALS) } else { 0 };
                let results: Vec<i32> = (first..trials).filter_map(|at| self.trial(module, term, &reads, at)).collect();
                for result in results {
                    has_grown |=
                        self.values[target].len() < self.rooms[target] && self.values[target].insert(Some(result));
                }
            }
        }
    }

    fn trial(&self, module: &Module, term: &Term, reads: &[usize], mut combination: usize) -> Option<i32> {
        let mut values = vec![None; self.values.len()];
        for &read in reads {
            values[read] = self.values[read][combination % self.values[read].len()];
            combination /= self.values[read].len();
        }
        let read = |symbol| module.variables.get_index_of(&symbol).and_then(|slot| values[slot]).unwrap_or(UNDEFINED);
        term.evaluate(&read).ok()
    }
}

fn slots_read(module: &Module, term: &Term) -> Vec<usize> {
    let read = |part: &Term| {
        if let Kind::Variable(symbol) = part.kind { module.variables.get_index_of(&symbol) } else { None }
    };
    term.parts().into_iter().filter_map(read).collect::<Interner<usize>>().into_iter().collect()
}
