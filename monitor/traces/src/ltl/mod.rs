//! LTL over independent propositions: progression, satisfiability and lazily built automata.
//!
//! What is left of a formula after some steps is a *residue*: a monotone function of obligations,
//! each of which says that a subformula holds from the next step on.

mod automaton;
mod bdd;
mod deadline;
mod history;
mod satisfiable;

use hashbrown::HashMap;
use hypermon_specs::{Expr, Formula, TraceTerm, index_type};

pub(crate) use automaton::{Automaton, State};
pub(crate) use bdd::{Bdd, FALSE, TRUE};
use bdd::{Bdds, Variable};
pub(crate) use deadline::ClockEvent;
use deadline::{Clock, Timer};
use history::PastFormula;

index_type! {
    /// A comparison's place among the atoms of its plan.
    pub(crate) struct AtomId(usize);
}

/// What a comparison is as a proposition.
#[derive(Clone, Copy)]
pub(crate) enum Proposition {
    Constant(bool),
    Atom(AtomId, bool),
}

/// The budget for a property's automata ran out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TooLarge;

/// An interned formula in negation normal form. Its negation is the id with the lowest bit flipped.
type NodeId = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Constant(bool),
    Literal(Variable, bool),
    And(Vec<NodeId>),
    Or(Vec<NodeId>),
    Next(Variable),
    Until(NodeId, NodeId),
    Release(NodeId, NodeId),
    /// An `F within` under one of its clocks, or its negation.
    Within {
        timer: usize,
        clock: Clock,
        holds: bool,
    },
}

const TRUE_NODE: NodeId = 0;

/// What a variable of the decision diagrams stands for.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Atom(AtomId),
    /// A past formula holds at this step.
    Past,
    /// A strong obligation fails if there is no next step.
    Obligation {
        node: NodeId,
        strong: bool,
        negation: Variable,
    },
    /// An `U` put off its right side once more.
    Postponed,
}

#[derive(Clone)]
pub(crate) struct Ltl {
    pub bdds: Bdds,
    pub meanings: Vec<Meaning>,
    nodes: Vec<Node>,
    node_ids: HashMap<Node, NodeId>,
    atom_variables: HashMap<AtomId, Variable>,
    obligations: HashMap<(NodeId, bool), Variable>,
    postponements: HashMap<NodeId, Variable>,
    expansions: HashMap<(NodeId, bool), Bdd>,
    satisfiable: HashMap<Bdd, bool>,
    pasts: Vec<PastFormula>,
    timers: Vec<Timer>,
}

impl Ltl {
    pub fn new(budget: usize) -> Self {
        Self {
            bdds: Bdds::new(budget),
            meanings: Vec::new(),
            nodes: vec![Node::Constant(true), Node::Constant(false)],
            node_ids: HashMap::new(),
            atom_variables: HashMap::new(),
            obligations: HashMap::new(),
            postponements: HashMap::new(),
            expansions: HashMap::new(),
            satisfiable: HashMap::new(),
            pasts: Vec::new(),
            timers: Vec::new(),
        }
    }

    /// The residue before the first step of `formula`, or of its negation.
    pub fn start(
        &mut self,
        formula: &Formula,
        holds: bool,
        atom: &mut impl FnMut(&Expr<TraceTerm>) -> Proposition,
    ) -> Bdd {
        let node = self.add(formula, atom) ^ usize::from(!holds);
        let obligation = self.obligation(node, true);
        self.bdds.literal(obligation, true)
    }

    // Variables are made in written order, which keeps each next to those that it depends on.
    fn add(&mut self, formula: &Formula, atom: &mut impl FnMut(&Expr<TraceTerm>) -> Proposition) -> NodeId {
        let operands: Vec<NodeId> = formula.operands().iter().map(|operand| self.add(operand, atom)).collect();
        let not = |node: NodeId| node ^ 1;
        match (formula, &operands[..]) {
            (Formula::Atom(expr), _) => match atom(expr) {
                Proposition::Constant(value) => TRUE_NODE ^ usize::from(!value),
                Proposition::Atom(id, holds) => {
                    if !self.atom_variables.contains_key(&id) {
                        let variable = self.add_variable(Meaning::Atom(id));
                        self.atom_variables.insert(id, variable);
                    }
                    let variable = self.atom_variables[&id];
                    self.intern(Node::Literal(variable, true), Node::Literal(variable, false)) ^ usize::from(!holds)
                }
            },
            (Formula::And(_), all) => self.and(all.to_vec()),
            (Formula::Or(_), any) => not(self.and(any.iter().copied().map(not).collect())),
            (Formula::Not(_), &[a]) => not(a),
            (Formula::Implies(_), &[a, b]) => not(self.and(vec![a, not(b)])),
            (Formula::Iff(_), &[a, b]) => {
                let ways = vec![not(self.and(vec![a, not(b)])), not(self.and(vec![not(a), b]))];
                self.and(ways)
            }
            (Formula::Next(_), &[a]) => self.next(a),
            (Formula::WeakNext(_), &[a]) => not(self.next(not(a))),
            (Formula::Eventually(_), &[a]) => self.until(TRUE_NODE, a),
            (Formula::Always(_), &[a]) => not(self.until(TRUE_NODE, not(a))),
            (Formula::Until(_), &[a, b]) => self.until(a, b),
            (Formula::Release(_), &[a, b]) => not(self.until(not(a), not(b))),
            (Formula::WeakUntil(_), &[a, b]) => {
                let neither = self.and(vec![not(a), not(b)]);
                not(self.until(not(b), neither))
            }
            (Formula::Past(past, _), operands) => self.past(*past, operands),
            (Formula::Within(deadline, _), &[a]) => self.within(*deadline, a),
            _ => unreachable!("an operator has its number of operands"),
        }
    }

    fn intern(&mut self, node: Node, negation: Node) -> NodeId {
        *self.node_ids.entry(node.clone()).or_insert_with(|| {
            self.nodes.extend([node, negation]);
            self.nodes.len() - 2
        })
    }

    fn and(&mut self, operands: Vec<NodeId>) -> NodeId {
        let negations = operands.iter().map(|operand| operand ^ 1).collect();
        self.intern(Node::And(operands), Node::Or(negations))
    }

    fn next(&mut self, operand: NodeId) -> NodeId {
        let strong = self.obligation(operand, true);
        let weak = self.obligation(operand ^ 1, false);
        self.intern(Node::Next(strong), Node::Next(weak))
    }

    fn until(&mut self, left: NodeId, right: NodeId) -> NodeId {
        let node = self.intern(Node::Until(left, right), Node::Release(left ^ 1, right ^ 1));
        self.obligation(node, true);
        if !self.postponements.contains_key(&node) {
            let variable = self.add_variable(Meaning::Postponed);
            self.postponements.insert(node, variable);
        }
        node
    }

    fn add_variable(&mut self, meaning: Meaning) -> Variable {
        self.meanings.push(meaning);
        self.bdds.add_variable(matches!(meaning, Meaning::Atom(_) | Meaning::Past))
    }

    fn obligation(&mut self, node: NodeId, strong: bool) -> Variable {
        if let Some(&known) = self.obligations.get(&(node, strong)) {
            return known;
        }
        let variable = self.meanings.len() as Variable;
        self.add_variable(Meaning::Obligation { node, strong, negation: variable + 1 });
        self.add_variable(Meaning::Obligation { node: node ^ 1, strong: !strong, negation: variable });
        self.obligations.extend([((node, strong), variable), ((node ^ 1, !strong), variable + 1)]);
        variable
    }

    /// A formula as a function of this step's propositions and of obligations.
    fn expand(&mut self, node: NodeId, marking_postponements: bool) -> Bdd {
        if let Some(&known) = self.expansions.get(&(node, marking_postponements)) {
            return known;
        }
        let expansion = match self.nodes[node].clone() {
            Node::Constant(value) => [FALSE, TRUE][usize::from(value)],
            Node::Literal(variable, value) => self.bdds.literal(variable, value),
            Node::Within { timer, clock, holds } => self.expand_within(timer, clock, holds, marking_postponements),
            Node::Next(obligation) => self.bdds.literal(obligation, true),
            Node::And(operands) => operands.iter().rev().fold(TRUE, |rest, &operand| {
                let operand = self.expand(operand, marking_postponements);
                self.bdds.and(operand, rest)
            }),
            Node::Or(operands) => operands.iter().rev().fold(FALSE, |rest, &operand| {
                let operand = self.expand(operand, marking_postponements);
                self.bdds.or(operand, rest)
            }),
            Node::Until(left, right) => {
                let [left, right] = [left, right].map(|operand| self.expand(operand, marking_postponements));
                let later =
                    [Some(self.obligations[&(node, true)]), marking_postponements.then(|| self.postponements[&node])];
                let later = self.bdds.cube(later.into_iter().flatten().map(|variable| (variable, true)));
                let waiting = self.bdds.and(left, later);
                self.bdds.or(right, waiting)
            }
            Node::Release(left, right) => {
                let [left, right] = [left, right].map(|operand| self.expand(operand, marking_postponements));
                let later = self.bdds.literal(self.obligations[&(node, false)], true);
                let released = self.bdds.or(left, later);
                self.bdds.and(right, released)
            }
        };
        self.expansions.insert((node, marking_postponements), expansion);
        expansion
    }

    /// Rebuilds a residue from its leaves up. `combine` gets an obligation and its rebuilt low and high branch.
    fn fold(
        &mut self,
        residue: Bdd,
        done: &mut HashMap<Bdd, Bdd>,
        combine: &mut impl FnMut(&mut Self, Variable, Bdd, Bdd) -> Bdd,
    ) -> Bdd {
        if let Some(&known) = done.get(&residue) {
            return known;
        }
        let Some((variable, low, high)) = self.bdds.branches(residue) else { return residue };
        let [low, high] = [low, high].map(|branch| self.fold(branch, done, combine));
        let result = combine(self, variable, low, high);
        done.insert(residue, result);
        result
    }

    /// Puts `replacement(formula)` in the place of each obligation.
    fn substitute(&mut self, residue: Bdd, mut replacement: impl FnMut(&mut Self, NodeId) -> Bdd) -> Bdd {
        self.fold(residue, &mut HashMap::new(), &mut |ltl, variable, low, high| {
            let Meaning::Obligation { node, .. } = ltl.meanings[variable as usize] else { return low };
            let replacement = replacement(ltl, node);
            let met = ltl.bdds.and(replacement, high);
            ltl.bdds.or(low, met)
        })
    }

    /// The next residue as a function of the step's propositions.
    pub fn transition(&mut self, residue: Bdd) -> Bdd {
        self.substitute(residue, |ltl, node| ltl.expand(node, false))
    }

    /// The residue after one step, without building the transition for the other letters.
    fn progress(&mut self, residue: Bdd, letter: &impl Fn(Variable) -> Option<bool>) -> Bdd {
        self.substitute(residue, |ltl, node| {
            let expansion = ltl.expand(node, false);
            ltl.bdds.restrict(expansion, letter)
        })
    }

    fn negate(&mut self, residue: Bdd) -> Bdd {
        let mut done = HashMap::from([(FALSE, TRUE), (TRUE, FALSE)]);
        self.fold(residue, &mut done, &mut |ltl, variable, not_low, not_high| {
            let Meaning::Obligation { negation, .. } = ltl.meanings[variable as usize] else { return not_low };
            let unmet = ltl.bdds.literal(negation, true);
            let fails_high = ltl.bdds.or(unmet, not_high);
            ltl.bdds.and(not_low, fails_high)
        })
    }

    /// `TRUE` or `FALSE` if every infinite continuation agrees, and otherwise the residue itself.
    pub fn decide(&mut self, residue: Bdd) -> Result<Bdd, TooLarge> {
        let negation = self.negate(residue);
        let decided = if !self.is_satisfiable(residue) {
            FALSE
        } else if !self.is_satisfiable(negation) {
            TRUE
        } else {
            residue
        };
        if self.bdds.is_exhausted() { Err(TooLarge) } else { Ok(decided) }
    }

    /// Whether the residue holds if there is no next step.
    pub fn holds_at_end(&self, mut residue: Bdd) -> bool {
        while let Some((variable, low, high)) = self.bdds.branches(residue) {
            let weak = matches!(self.meanings[variable as usize], Meaning::Obligation { strong: false, .. });
            residue = if weak { high } else { low };
        }
        residue == TRUE
    }
}
