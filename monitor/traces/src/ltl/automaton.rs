//! The deterministic automaton of one part, whose states say true, false or not known yet. It reads one *letter* per
//! step, which says which atoms hold, and a transition is built when it is first taken.

use hashbrown::{HashMap, HashSet};
use hypermon_specs::{Expr, Formula, TraceTerm};
use smallvec::SmallVec;

use super::{AtomId, Bdd, FALSE, Ltl, Meaning, Proposition, TRUE, TooLarge};

const NODE_BUDGET: usize = 2_000_000;
/// Up to this many atoms, transitions are kept in a table rather than a map.
const TABLE_ATOMS: usize = 6;
const CACHED_TRANSITIONS: usize = 1 << 20;
const EXPLORED_STATES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct State(u32);

impl State {
    const FALSE: Self = Self(0);
    const TRUE: Self = Self(1);
    pub const START: Self = Self(2);
    const UNBUILT: Self = Self(u32::MAX);

    #[inline]
    pub fn verdict(self) -> Option<bool> {
        (self.0 <= Self::TRUE.0).then_some(self == Self::TRUE)
    }
}

/// One bit per atom of the automaton, in order.
type Letter = SmallVec<[u64; 1]>;

pub(crate) struct Automaton {
    ltl: Ltl,
    pub atoms: Vec<AtomId>,
    /// Per variable, its bit in a letter.
    bits: Vec<usize>,
    residues: Vec<Bdd>,
    states: HashMap<Bdd, State>,
    table: Vec<State>,
    cache: HashMap<(State, Letter), State>,
}

impl Automaton {
    pub fn new(formula: &Formula, atom: &mut impl FnMut(&Expr<TraceTerm>) -> Proposition) -> Self {
        let mut ltl = Ltl::new(NODE_BUDGET);
        let start = ltl.start(formula, true, atom);
        let mut atoms = Vec::new();
        let mut bits = Vec::new();
        for meaning in &ltl.meanings {
            bits.push(atoms.len());
            if let Meaning::Atom(id) = meaning {
                atoms.push(*id);
            }
        }
        let states = HashMap::from([(FALSE, State::FALSE), (TRUE, State::TRUE)]);
        Self { ltl, atoms, bits, residues: vec![FALSE, TRUE, start], states, table: Vec::new(), cache: HashMap::new() }
    }

    #[inline]
    pub fn step(&mut self, state: State, holds: impl Fn(AtomId) -> bool) -> Result<State, TooLarge> {
        let word = |atoms: &[AtomId]| atoms.iter().rev().fold(0, |word, &atom| word << 1 | u64::from(holds(atom)));
        if self.atoms.len() > u64::BITS as usize {
            return self.step_by_cache(state, self.atoms.chunks(64).map(word).collect());
        }
        self.step_on(state, word(&self.atoms))
    }

    /// Takes a letter with one bit for each of at most 64 atoms, the first lowest.
    #[inline(always)]
    pub fn step_on(&mut self, state: State, letter: u64) -> Result<State, TooLarge> {
        if self.atoms.len() > TABLE_ATOMS {
            return self.step_by_cache(state, [letter].into());
        }
        let place = (state.0 as usize) << self.atoms.len() | letter as usize;
        match self.table.get(place) {
            Some(&next) if next != State::UNBUILT => Ok(next),
            _ => self.fill_table(place, state, letter),
        }
    }

    #[cold]
    fn fill_table(&mut self, place: usize, state: State, letter: u64) -> Result<State, TooLarge> {
        self.table.resize(self.table.len().max(place + 1), State::UNBUILT);
        self.table[place] = self.build(state, &[letter])?;
        Ok(self.table[place])
    }

    fn step_by_cache(&mut self, state: State, letter: Letter) -> Result<State, TooLarge> {
        let key = (state, letter);
        if let Some(&next) = self.cache.get(&key) {
            return Ok(next);
        }
        if self.cache.len() >= CACHED_TRANSITIONS {
            self.cache.clear();
        }
        let next = self.build(state, &key.1)?;
        self.cache.insert(key, next);
        Ok(next)
    }

    #[cold]
    fn build(&mut self, state: State, letter: &[u64]) -> Result<State, TooLarge> {
        let bits = &self.bits;
        let value =
            |variable: u32| Some(letter[bits[variable as usize] / 64] >> (bits[variable as usize] % 64) & 1 == 1);
        let residue = self.ltl.progress(self.residues[state.0 as usize], &value);
        if self.ltl.bdds.is_exhausted() {
            return Err(TooLarge);
        }
        if let Some(&known) = self.states.get(&residue) {
            return Ok(known);
        }
        let decided = self.ltl.decide(residue)?;
        let next = self.states.get(&decided).copied().unwrap_or_else(|| {
            self.residues.push(residue);
            State(self.residues.len() as u32 - 1)
        });
        self.states.insert(residue, next);
        Ok(next)
    }

    /// The verdict on the finite word that led to `state`.
    pub fn end(&self, state: State) -> State {
        if self.ltl.holds_at_end(self.residues[state.0 as usize]) { State::TRUE } else { State::FALSE }
    }
}

impl Ltl {
    /// Whether some word decides `start` as true while it runs, and whether one does at the latest when it ends.
    /// Both are assumed if there are too many states to look at.
    pub fn can_come_true(&mut self, start: Bdd) -> (bool, bool) {
        let mut seen = HashSet::new();
        let mut pending = vec![start];
        let mut at_end = false;
        while let Some(residue) = pending.pop() {
            let transition = self.transition(residue);
            let Some(outcomes) = self.bdds.outcomes(vec![transition], 1, 16 * EXPLORED_STATES) else {
                return (true, true);
            };
            for outcome in outcomes {
                match self.decide(outcome[0]) {
                    Ok(FALSE) => {}
                    Ok(next) if next != TRUE && seen.len() < EXPLORED_STATES => {
                        at_end |= self.holds_at_end(next);
                        if seen.insert(next) {
                            pending.push(next);
                        }
                    }
                    _ => return (true, true),
                }
            }
        }
        (false, at_end)
    }
}
