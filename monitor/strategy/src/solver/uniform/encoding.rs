//! The demands on a winning strategy as clauses, added only where attempts went wrong.
//!
//! A variable says that a state is reached or that an action is picked. Every clause holds for every winning strategy,
//! so unsatisfiable clauses mean that there is none, and each failed attempt breaks a new clause, so the search ends.

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use hashbrown::{HashMap, HashSet};

use super::attempt::Attempt;
use super::{BlindGame, Picks, Search, Seat};
use crate::limits::Meter;
use crate::solver::{ANY, Action};
use crate::{GaveUp, IndexMap, StateId};

/// What a conflict, a literal in a clause and a propagation cost, in plain steps.
const CONFLICT_WORK: u64 = 2_000;
const LITERAL_WORK: usize = 16;
const PROPAGATION_WORK: usize = 2;

/// Stops the solver after a number of conflicts.
struct Allowance(u64);

impl Callbacks for Allowance {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.0 = self.0.saturating_sub(matches!(kind, ClauseKind::Learnt).into());
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}

pub(super) struct Encoding<'a, G> {
    search: &'a Search<G>,
    meter: &'a Meter,
    solver: Solver<Allowance>,
    reached: IndexMap<StateId, Lit>,
    /// The states whose steps have their clauses.
    described: HashSet<StateId>,
    /// How many of `reached`, from the front, are described for certain.
    frontier: usize,
    /// A variable for each action on the menu of an observation.
    picked: HashMap<(Seat, u32), Vec<Lit>>,
    literals: usize,
}

impl<'a, G: BlindGame> Encoding<'a, G> {
    pub fn new(search: &'a Search<G>, starts: &[StateId], meter: &'a Meter) -> Self {
        let solver = Solver::new(SolverOpts::default(), Allowance(0));
        let mut encoding = Self {
            search,
            meter,
            solver,
            reached: IndexMap::default(),
            described: HashSet::new(),
            frontier: 0,
            picked: HashMap::new(),
            literals: 0,
        };
        for &start in starts {
            let reached = encoding.reached(start);
            encoding.clause(vec![reached]);
        }
        encoding
    }

    /// Rules out the way in which an attempt failed.
    pub fn learn(&mut self, attempt: &Attempt) -> Result<(), GaveUp> {
        // Doubling the described part each time keeps the attempts few.
        let quota = 2 * self.described.len();
        for &state in &attempt.blamed {
            self.describe(state, &attempt.picks)?;
        }
        while self.described.len() < quota
            && let Some((&state, _)) = self.reached.get_index(self.frontier)
        {
            self.frontier += 1;
            self.describe(state, &attempt.picks)?;
        }
        for cycle in &attempt.cycles {
            let mut clause = vec![!self.reached(cycle[0].0)];
            for &(state, step) in cycle {
                for pick in self.picks_that_keep(state, self.search.game.needs(step), &attempt.picks) {
                    clause.push(!pick);
                }
            }
            self.clause(clause);
        }
        Ok(())
    }

    fn variable(&mut self, preferred: lbool, is_decision: bool) -> Lit {
        self.literals += 4;
        Lit::new(self.solver.new_var(preferred, is_decision), true)
    }

    fn clause(&mut self, mut literals: Vec<Lit>) {
        self.literals += literals.len();
        self.solver.add_clause_reuse(&mut literals);
    }

    fn reached(&mut self, state: StateId) -> Lit {
        if let Some(&known) = self.reached.get(&state) {
            return known;
        }
        let fresh = self.variable(lbool::FALSE, true);
        self.reached.insert(state, fresh);
        fresh
    }

    /// The picks that keep an edge.
    fn picks_that_keep(&mut self, state: StateId, needs: &[Action], hints: &Picks) -> Vec<Lit> {
        let game = &self.search.game;
        let pick = |(seat, action): (Seat, &Action)| {
            let key = (seat, game.observation(seat, state));
            let menu = game.menu(seat, key.1);
            if !self.picked.contains_key(&key) {
                let variables = self.exactly_one(menu, hints.get(&key).copied());
                self.picked.insert(key, variables);
            }
            self.picked[&key][menu.binary_search(action).expect("an edge's action is on the menu")]
        };
        needs.iter().enumerate().filter(|&(_, &action)| action != ANY).map(pick).collect()
    }

    /// A variable for each action, of which exactly one is true, in Sinz's sequential encoding.
    fn exactly_one(&mut self, menu: &[Action], hint: Option<Action>) -> Vec<Lit> {
        let preference = |action| if hint == Some(action) { lbool::TRUE } else { lbool::UNDEF };
        let picks: Vec<Lit> = menu.iter().map(|&action| self.variable(preference(action), true)).collect();
        self.clause(picks.clone());
        let mut earlier = picks[0];
        for &pick in &picks[1..] {
            let so_far = self.variable(lbool::UNDEF, false);
            self.clause(vec![!earlier, !pick]);
            self.clause(vec![!earlier, so_far]);
            self.clause(vec![!pick, so_far]);
            earlier = so_far;
        }
        picks
    }

    /// Adds the clauses for a state: if it is reached, every kept edge is allowed and reaches its target, and unless
    /// the play may stay here, some edge is kept.
    fn describe(&mut self, state: StateId, hints: &Picks) -> Result<(), GaveUp> {
        if !self.described.insert(state) {
            return Ok(());
        }
        let search = self.search;
        let before = self.literals;
        let here = self.reached(state);
        let mut ways_on = Vec::new();
        for (outcome, needs) in search.game.edges(state) {
            let kept = self.picks_that_keep(state, needs, hints);
            let mut clause: Vec<Lit> = kept.iter().chain([&here]).map(|&literal| !literal).collect();
            if !search.allows(state, outcome.target) {
                self.clause(clause);
            } else if !search.is_surely_won(outcome.target) {
                clause.push(self.reached(outcome.target));
                self.clause(clause);
            }
            ways_on.push(kept);
        }
        let may_repeat = (search.game.may_stall() || ways_on.is_empty()) && search.allows(state, state);
        if !may_repeat && !ways_on.iter().any(Vec::is_empty) {
            let clause = ways_on.iter().map(|kept| self.all_of(kept)).chain([!here]).collect();
            self.clause(clause);
        }
        self.meter.spend(LITERAL_WORK * (self.literals - before))?;
        self.meter.afford(32 * self.literals)
    }

    /// A literal that implies all of these.
    fn all_of(&mut self, literals: &[Lit]) -> Lit {
        if let [only] = literals {
            return *only;
        }
        let all = self.variable(lbool::UNDEF, true);
        for &literal in literals {
            self.clause(vec![!all, literal]);
        }
        all
    }

    /// The picks in the described states that a solution reaches.
    pub fn solve(&mut self) -> Result<Option<Picks>, GaveUp> {
        let conflicts = self.solver.num_conflicts();
        let propagations = self.solver.num_propagations();
        self.solver.cb_mut().0 = self.meter.left() / CONFLICT_WORK + 1;
        let result = self.solver.solve_limited(&[]);
        self.meter.spend(((self.solver.num_conflicts() - conflicts) * CONFLICT_WORK) as usize)?;
        self.meter.spend((self.solver.num_propagations() - propagations) as usize * PROPAGATION_WORK)?;
        if result == lbool::FALSE {
            return Ok(None);
        }
        if result != lbool::TRUE {
            return Err(self.meter.exhausted());
        }
        self.meter.spend(self.literals)?;
        let game = &self.search.game;
        let is_true = |literal: &Lit| self.solver.value_lit(*literal) == lbool::TRUE;
        let mut picks = Picks::new();
        for &state in self.described.iter().filter(|&state| is_true(&self.reached[state])) {
            for (_, needs) in game.edges(state) {
                for seat in (0..needs.len()).filter(|&seat| needs[seat] != ANY) {
                    let key = (seat, game.observation(seat, state));
                    picks.entry(key).or_insert_with(|| {
                        let chosen = self.picked[&key].iter().position(is_true);
                        game.menu(seat, key.1)[chosen.expect("a solution picks one action")]
                    });
                }
            }
        }
        Ok(Some(picks))
    }
}
