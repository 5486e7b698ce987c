//! From a property to the searches that find its deciding tuples. A plan depends on the formula alone, not on data.
//!
//! `goal` splits the formula into parts and clauses, and `atoms` turns its comparisons into tests on cells. For the
//! parts that span traces, `nfa` builds an automaton, `guards` sorts what each edge asks, and `join` puts the two
//! together. What no hash key covers is a `rest`, for whose index `constraint` and `sieve` find bounds.

pub(crate) mod atoms;
pub(crate) mod check;
pub(crate) mod constraint;
pub(crate) mod explain;
pub(crate) mod goal;
mod guards;
pub(crate) mod join;
mod nfa;
pub(crate) mod premise;
pub(crate) mod rest;
pub(crate) mod sieve;

use hypermon_specs::{Expr, Formula, TraceTerm, Value};

use crate::ltl::{Automaton, Bdd, Ltl, Proposition, TRUE};
use crate::store::{Layout, Term};
use atoms::{Atoms, Mask, members, normalise};
use goal::{Condition, Part, PartId, Splitter};
use join::JoinPlan;

/// Planning gives way to the fallback long before it would delay the start.
const PLANNING_BUDGET: usize = 100_000;

/// Why tuples must be compared one by one. `explain.rs` puts each in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    RestOnCycle,
    ForkOnCycle,
    UnevenParts,
    Inexact,
    TooLarge,
    Past,
    Deadline,
}

pub(crate) struct Plan {
    pub variables: usize,
    pub atoms: Atoms,
    pub parts: Vec<Part>,
    /// The whole goal as one component, for judging a tuple outright. Its method means nothing.
    pub whole: Component,
    /// A tuple decides the property if it meets every component of some clause.
    pub clauses: Vec<Vec<Component>>,
    /// Whether a tuple can meet the goal while its traces run, and whether one can once they end.
    pub reachable: (bool, bool),
    /// The column that deadlines are measured in.
    pub time: Option<usize>,
}

/// Variables that a clause ties together, as the sides of one search.
pub(crate) struct Component {
    pub vars: Mask,
    /// Per side, what its trace must satisfy alone.
    pub admission: Vec<Condition>,
    /// The variables whose traces must have ended.
    pub awaits: Mask,
    /// What the traces must satisfy together, the cheap conditions first.
    pub joint: Vec<Condition>,
    /// Per side, terms that all sides share at their first step.
    pub first_keys: Vec<Vec<Term>>,
    pub method: Method,
    /// For two sides that have no join, or one that grows: joins that every match is among the matches of.
    pub gates: Vec<JoinPlan>,
}

pub(crate) enum Method {
    /// One variable: admission is all there is.
    Lone,
    Join(JoinPlan),
    Fallback(Obstacle),
}

/// What a plan is for.
#[derive(Clone, Copy)]
pub(crate) struct Purpose {
    pub variables: usize,
    /// The value of the body that is looked for.
    pub body_holds: bool,
    pub traces_can_end: bool,
    /// Counting needs each clause as one search, even where nothing ties its two variables.
    pub undivided: bool,
}

impl Plan {
    /// The plan, and an automaton for each of its parts.
    pub fn new(body: &Formula, purpose: Purpose, layout: &mut Layout) -> (Self, Vec<Automaton>) {
        let mut splitter = Splitter::default();
        let goal = splitter.condition(body, purpose.body_holds, &is_constantly_true);
        let parts = splitter.parts;
        let mut atoms = Atoms::default();
        let mut proposition = |expr: &Expr<TraceTerm>| atoms.proposition(expr, layout);
        let automata: Vec<Automaton> =
            parts.iter().map(|part| Automaton::new(&part.formula, &mut proposition)).collect();
        for timer in automata.iter().flat_map(Automaton::timers) {
            layout.add_deadline(timer.deadline);
        }
        let mut planner = Planner { parts: &parts, atoms: &mut atoms, layout, purpose };
        let mut clauses: Vec<Vec<Component>> =
            goal.clauses(&parts).iter().map(|clause| planner.clause(clause)).collect();
        let is_dead =
            |component: &Component| matches!(&component.method, Method::Join(join) if join.states[0].edges.is_empty());
        clauses.retain(|clause| !clause.iter().any(is_dead));
        let (running, ended) = planner.reachable(&goal, true);
        let reachable = (running && !clauses.is_empty(), ended && (!clauses.is_empty() || !purpose.traces_can_end));
        let whole = planner.component(planner.all_vars(), goal.conjuncts(), |_, _| (Method::Lone, Vec::new()));
        (Self { variables: purpose.variables, atoms, parts, whole, clauses, reachable, time: layout.time }, automata)
    }

    pub fn components(&self) -> impl Iterator<Item = &Component> {
        self.clauses.iter().flatten()
    }

    /// The parts that read one trace alone.
    pub fn lone_parts(&self) -> Vec<PartId> {
        PartId::all(self.parts.len()).filter(|&part| self.parts[part].vars.count_ones() == 1).collect()
    }
}

/// Those of `conditions` that are a single part, each with the value that it must have.
fn literals(conditions: &[Condition]) -> Vec<(PartId, bool)> {
    let mut literals = Vec::new();
    for condition in conditions {
        if let Condition::Part(part, holds) = condition {
            literals.push((*part, *holds));
        }
    }
    literals
}

/// For a formula that reads no event. Its variables are taken to stand for different traces.
fn is_constantly_true(formula: &Formula) -> bool {
    let mut ltl = Ltl::new(PLANNING_BUDGET * 10);
    let value = |term: &TraceTerm| if let TraceTerm::Identity(var) = *term { (var as u64).into() } else { Value::Null };
    let start = ltl.start(formula, true, &mut |expr| Proposition::Constant(expr.holds(&value)));
    ltl.decide(start).is_ok_and(|decided| decided == TRUE)
}

struct Planner<'a> {
    parts: &'a [Part],
    atoms: &'a mut Atoms,
    layout: &'a mut Layout,
    purpose: Purpose,
}

impl Planner<'_> {
    fn all_vars(&self) -> Mask {
        Mask::MAX >> (Mask::BITS as usize - self.purpose.variables)
    }

    /// Splits the variables into components, such that no condition reads two of them.
    fn clause(&mut self, conditions: &[Condition]) -> Vec<Component> {
        let mut groups: Vec<Mask> = members(self.all_vars()).map(|var| 1 << var).collect();
        let mut ties: Vec<Mask> = conditions.iter().map(|condition| condition.vars(self.parts)).collect();
        if self.purpose.undivided {
            ties.push(self.all_vars());
        }
        for tie in ties.into_iter().filter(|&tie| tie != 0) {
            let mut merged = 0;
            for group in groups.extract_if(.., |group| *group & tie != 0) {
                merged |= group;
            }
            groups.push(merged);
        }
        groups.sort_by_key(|group| group.trailing_zeros());
        let component = |vars: Mask| {
            let within = conditions.iter().filter(|condition| condition.vars(self.parts) & !vars == 0);
            self.component(vars, within.cloned().collect(), |planner, joint| planner.method(vars, joint))
        };
        groups.into_iter().map(component).collect()
    }

    fn component(
        &mut self,
        vars: Mask,
        conditions: Vec<Condition>,
        method: impl FnOnce(&mut Self, &[Condition]) -> (Method, Vec<JoinPlan>),
    ) -> Component {
        let parts = self.parts;
        let (mut joint, lone): (Vec<_>, Vec<_>) =
            conditions.into_iter().partition(|condition| condition.vars(parts).count_ones() > 1);
        joint.sort_by_key(|condition| condition.parts().iter().any(|&part| parts[part].temporal));
        let on = |var: usize| {
            Condition::All(lone.iter().filter(|one| one.vars(parts) & !(1 << var) == 0).cloned().collect())
        };
        let (method, gates) = method(self, &joint);
        let literals = literals(&joint);
        let mut first_step = Vec::new();
        for &(part, holds) in &literals {
            self.first_step_literals(&parts[part].formula, holds, &mut first_step);
        }
        Component {
            vars,
            admission: members(vars).map(on).collect(),
            awaits: literals.iter().fold(0, |mask, &(part, _)| mask | parts[part].awaits),
            first_keys: guards::split_keys(&first_step, self.atoms, vars).0,
            joint,
            method,
            gates,
        }
    }

    /// The method, and the gates.
    fn method(&mut self, vars: Mask, joint: &[Condition]) -> (Method, Vec<JoinPlan>) {
        let states = match literals(joint) {
            _ if vars.count_ones() == 1 => return (Method::Lone, Vec::new()),
            literals if literals.len() < joint.len() => Err(Obstacle::TooLarge),
            literals => self.automaton(vars, &literals),
        };
        let states = match states {
            Ok(states) => states,
            Err(obstacle) => return (Method::Fallback(obstacle), Vec::new()),
        };
        let join = JoinPlan::new(&states, self.atoms, vars);
        let mut gates = Vec::new();
        if vars.count_ones() == 2 && !join.as_ref().is_ok_and(|join| !join.grows) {
            gates.extend(nfa::gates(&states).into_iter().flat_map(|gate| JoinPlan::new(&[gate], self.atoms, vars)));
        }
        (join.map_or_else(Method::Fallback, Method::Join), gates)
    }

    fn start(&mut self, ltl: &mut Ltl, part: PartId, holds: bool) -> Bdd {
        ltl.start(&self.parts[part].formula, holds, &mut |expr| self.atoms.proposition(expr, self.layout))
    }

    fn automaton(&mut self, vars: Mask, literals: &[(PartId, bool)]) -> Result<Vec<nfa::NfaState>, Obstacle> {
        let has = |test: fn(&Formula) -> bool| literals.iter().any(|&(part, _)| self.parts[part].formula.has(&test));
        if has(Formula::is_past) {
            return Err(Obstacle::Past);
        }
        if has(Formula::is_deadline) {
            return Err(Obstacle::Deadline);
        }
        // Every trace has a first step, but after it a part would wait for traces that it does not read.
        if literals.iter().any(|&(part, _)| self.parts[part].temporal && self.parts[part].vars != vars) {
            return Err(Obstacle::UnevenParts);
        }
        let mut ltl = Ltl::new(PLANNING_BUDGET);
        let mut starts: Vec<Bdd> = literals.iter().map(|&(part, holds)| self.start(&mut ltl, part, holds)).collect();
        let temporal_parts = literals.iter().filter(|&&(part, _)| self.parts[part].temporal).count();
        if starts.is_empty() {
            starts.push(ltl.start(&Formula::And(vec![]), true, &mut |_| Proposition::Constant(true)));
        }
        nfa::build(&mut ltl, &starts, temporal_parts, self.purpose.traces_can_end)
    }

    /// Adds comparisons across traces that must have this value at the first step if `formula` is to be `holds`.
    fn first_step_literals(&mut self, formula: &Formula, holds: bool, out: &mut nfa::Guard) {
        let operands = formula.operands();
        let signed: Vec<(&Formula, bool)> = match (formula, holds) {
            (Formula::Atom(expr), _) => {
                let (normal, asserted) = normalise(expr);
                if let Proposition::Atom(atom, _) = self.atoms.proposition(&normal, self.layout)
                    && self.atoms.list[atom].vars.count_ones() > 1
                {
                    out.push((atom, asserted == holds));
                }
                return;
            }
            (Formula::Not(inner), _) => vec![(inner, !holds)],
            (Formula::And(_) | Formula::Always(_), true) | (Formula::Or(_) | Formula::Eventually(_), false) => {
                operands.iter().map(|operand| (operand, holds)).collect()
            }
            (Formula::Implies(_), false) => vec![(&operands[0], true), (&operands[1], false)],
            (Formula::Release(_), true) | (Formula::Until(_) | Formula::WeakUntil(_), false) => {
                vec![(&operands[1], holds)]
            }
            _ => return,
        };
        for (operand, holds) in signed {
            self.first_step_literals(operand, holds, out);
        }
    }

    /// Whether `condition` could be `holds` while traces run, and once they end, taking its parts one by one.
    fn reachable(&mut self, condition: &Condition, holds: bool) -> (bool, bool) {
        match condition {
            Condition::Part(part, _) if self.parts[*part].formula.has(&Formula::is_deadline) => (true, true),
            Condition::Part(part, sign) if self.parts[*part].temporal => {
                let mut ltl = Ltl::new(PLANNING_BUDGET);
                let start = self.start(&mut ltl, *part, *sign == holds);
                ltl.can_come_true(start)
            }
            Condition::Part(part, _) => (self.parts[*part].awaits == 0, true),
            Condition::Iff(_) => (true, true),
            Condition::All(list) | Condition::Any(list) => {
                let needs_all = matches!(condition, Condition::All(_)) == holds;
                let join = |a: bool, b: bool| if needs_all { a && b } else { a || b };
                let mut while_running = needs_all;
                let mut once_ended = needs_all;
                for operand in list {
                    let (running, ended) = self.reachable(operand, holds);
                    while_running = join(while_running, running);
                    once_ended = join(once_ended, ended);
                }
                (while_running, once_ended)
            }
        }
    }
}
