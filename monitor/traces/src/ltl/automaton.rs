//! The deterministic automaton of one part, whose states say true, false or not known yet. It reads one *letter* per
//! step, which says which atoms hold, and a transition is built when it is first taken.

use hashbrown::{HashMap, HashSet};
use hypermon_specs::{Expr, Formula, TraceTerm};
use smallvec::SmallVec;

use super::deadline::Timer;
use super::history::History;
use super::{AtomId, Bdd, ClockEvent, FALSE, Ltl, Meaning, Proposition, TRUE, TooLarge};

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

#[derive(Clone)]
pub(crate) struct Automaton {
    ltl: Ltl,
    pub atoms: Vec<AtomId>,
    /// For each of those, its variable.
    variables: Vec<usize>,
    /// Per state, what is left of the formula, and what its past formulas remember.
    contents: Vec<(Bdd, History)>,
    states: HashMap<(Bdd, History), State>,
    table: Vec<State>,
    cache: HashMap<(State, Letter), State>,
    /// By state, timer and the number of its clocks, where an event leads and which clocks it leaves.
    clock_cache: HashMap<(State, usize, usize, ClockEvent), (State, u64)>,
}

impl Automaton {
    pub fn new(formula: &Formula, atom: &mut impl FnMut(&Expr<TraceTerm>) -> Proposition) -> Self {
        let mut ltl = Ltl::new(NODE_BUDGET);
        let start = ltl.start(formula, true, atom);
        let mut atoms = Vec::new();
        let mut variables = Vec::new();
        for (variable, meaning) in ltl.meanings.iter().enumerate() {
            if let Meaning::Atom(id) = meaning {
                atoms.push(*id);
                variables.push(variable);
            }
        }
        Self {
            contents: vec![(FALSE, History::new()), (TRUE, History::new()), (start, vec![false; ltl.pasts.len()])],
            ltl,
            atoms,
            variables,
            states: HashMap::new(),
            table: Vec::new(),
            cache: HashMap::new(),
            clock_cache: HashMap::new(),
        }
    }

    /// One for each `F within`. After each step, each must be told to start a clock.
    pub fn timers(&self) -> &[Timer] {
        &self.ltl.timers
    }

    /// Moves `state` on by an event among the `running` clocks of a timer. The result has a bit for each rank that
    /// still matters after it, and the caller must drop the other clocks.
    pub fn tell_clocks(
        &mut self,
        state: &mut State,
        timer: usize,
        running: usize,
        event: ClockEvent,
    ) -> Result<u64, TooLarge> {
        let key = (*state, timer, running, event);
        let (next, needed) = match self.clock_cache.get(&key) {
            Some(&known) => known,
            None => {
                let (residue, history) = self.contents[state.0 as usize].clone();
                let (residue, needed) = self.ltl.after_clock_event(residue, timer, running, event)?;
                let outcome = (self.state_of(residue, history)?, needed);
                self.clock_cache.insert(key, outcome);
                outcome
            }
        };
        *state = next;
        Ok(needed)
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
        let (residue, mut history) = self.contents[state.0 as usize].clone();
        let mut values = vec![false; self.ltl.meanings.len()];
        for (bit, &variable) in self.variables.iter().enumerate() {
            values[variable] = letter[bit / 64] >> (bit % 64) & 1 == 1;
        }
        self.ltl.recall(&mut history, &mut values);
        let residue = self.ltl.progress(residue, &|variable| Some(values[variable as usize]));
        self.state_of(residue, history)
    }

    fn state_of(&mut self, residue: Bdd, history: History) -> Result<State, TooLarge> {
        // Histories take no nodes, so they are held to the budget here.
        self.ltl.bdds.charge(self.contents.len() * self.ltl.pasts.len());
        if self.ltl.bdds.is_exhausted() {
            return Err(TooLarge);
        }
        let content = (residue, history);
        if let Some(&known) = self.states.get(&content) {
            return Ok(known);
        }
        let state = match self.ltl.decide(residue)? {
            FALSE => State::FALSE,
            TRUE => State::TRUE,
            _ => {
                self.contents.push(content.clone());
                State(self.contents.len() as u32 - 1)
            }
        };
        self.states.insert(content, state);
        Ok(state)
    }

    /// The verdict on the finite word that led to `state`.
    pub fn end(&self, state: State) -> State {
        if self.ltl.holds_at_end(self.contents[state.0 as usize].0) { State::TRUE } else { State::FALSE }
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
