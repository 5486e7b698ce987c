//! LTL as a Büchi automaton whose states are what a run still owes. Its steps are made on demand, for letters that occur.

use hashbrown::HashMap;
use hypermon_specs::logic::{PathFormula, Temporal};

use crate::limits::Meter;
use crate::{GaveUp, Interner};

/// The most operands of a goal, and the most formulas that can be owed.
pub(super) const MOST: usize = 128;

/// A bit for each operand that holds in a state.
pub(super) type Letter = u128;
/// A bit for each formula of [`Tableau::owable`].
type Debts = u128;

/// A formula in which only operands are negated. Its parts are positions in [`Tableau::nodes`].
#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Operand(usize, bool),
    All(Vec<usize>),
    Any(Vec<usize>),
    Next(usize),
    Until(usize, usize),
    Release(usize, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct State {
    owed: Debts,
    /// The eventualities are awaited in turn, so that one kind of accepting step serves them all.
    awaited: usize,
}

/// One way to satisfy a formula now.
#[derive(Clone, Copy, Default)]
struct Way {
    owed: Debts,
    /// The eventualities that it puts off.
    postponed: Debts,
}

#[derive(Default)]
pub(super) struct Tableau {
    nodes: Interner<Node>,
    /// The nodes that the formula depends on; the rest are negations that it never needs.
    used: Interner<usize>,
    /// The whole formula comes first.
    owable: Interner<usize>,
    /// By letter and node.
    ways: HashMap<Letter, Vec<Vec<Way>>>,
    way_count: usize,
}

impl State {
    pub const START: Self = Self { owed: 1, awaited: 0 };

    /// Whether every run from here is accepted.
    pub fn owes_nothing(self) -> bool {
        self.owed == 0
    }
}

impl Tableau {
    /// `None` if the formula is too large.
    pub fn new(formula: &PathFormula) -> Option<Self> {
        let mut tableau = Self::default();
        let [root, _] = tableau.normalize(formula);
        let mut used = Interner::from_iter([root]);
        tableau.owable.insert(root);
        let mut next = 0;
        while let Some(&node) = used.get_index(next) {
            next += 1;
            match &tableau.nodes[node] {
                Node::Operand(..) => {}
                Node::All(parts) | Node::Any(parts) => used.extend(parts),
                &Node::Next(part) => {
                    used.insert(part);
                    tableau.owable.insert(part);
                }
                &(Node::Until(first, last) | Node::Release(first, last)) => {
                    used.extend([first, last]);
                    tableau.owable.insert(node);
                }
            }
        }
        tableau.used = used;
        (tableau.owable.len() <= MOST).then_some(tableau)
    }

    fn node(&mut self, node: Node) -> usize {
        self.nodes.insert_full(node).0
    }

    /// The nodes of a formula and of its negation.
    fn normalize(&mut self, formula: &PathFormula) -> [usize; 2] {
        let truth = [self.node(Node::All(Vec::new())), self.node(Node::Any(Vec::new()))];
        let not = |[holds, fails]: [usize; 2]| [fails, holds];
        match formula {
            &PathFormula::Operand(operand) => [true, false].map(|holds| self.node(Node::Operand(operand, holds))),
            PathFormula::Not(part) => not(self.normalize(part)),
            PathFormula::And(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.normalize(part)).collect();
                self.all(&parts)
            }
            PathFormula::Or(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| not(self.normalize(part))).collect();
                not(self.all(&parts))
            }
            PathFormula::Implies(sides) => {
                let [premise, claim] = [self.normalize(&sides[0]), self.normalize(&sides[1])];
                not(self.all(&[premise, not(claim)]))
            }
            PathFormula::Iff(sides) => {
                let [left, right] = [self.normalize(&sides[0]), self.normalize(&sides[1])];
                let (both, neither) = (self.all(&[left, right]), self.all(&[not(left), not(right)]));
                not(self.all(&[not(both), not(neither)]))
            }
            PathFormula::Temporal(temporal, parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.normalize(part)).collect();
                let (first, last) = (parts[0], parts[parts.len() - 1]);
                match temporal {
                    Temporal::Next => last.map(|part| self.node(Node::Next(part))),
                    Temporal::Eventually => self.until(truth, last),
                    Temporal::Always => not(self.until(truth, not(last))),
                    Temporal::Until => self.until(first, last),
                    Temporal::Release => not(self.until(not(first), not(last))),
                    Temporal::WeakUntil => {
                        let neither = self.all(&[not(first), not(last)]);
                        not(self.until(not(last), neither))
                    }
                }
            }
        }
    }

    fn all(&mut self, parts: &[[usize; 2]]) -> [usize; 2] {
        let side = |side: usize| parts.iter().map(|part| part[side]).collect();
        [self.node(Node::All(side(0))), self.node(Node::Any(side(1)))]
    }

    fn until(&mut self, first: [usize; 2], last: [usize; 2]) -> [usize; 2] {
        [self.node(Node::Until(first[0], last[0])), self.node(Node::Release(first[1], last[1]))]
    }

    /// The ways to satisfy each node. A node's parts come before it.
    fn expand(&self, letter: Letter, meter: &Meter) -> Result<Vec<Vec<Way>>, GaveUp> {
        let debt = |node: usize| self.owable.get_index_of(&node).map_or(0, |bit| 1 << bit);
        let mut ways: Vec<Vec<Way>> = Vec::new();
        for (id, node) in self.nodes.iter().enumerate() {
            let own = match *node {
                _ if !self.used.contains(&id) => Vec::new(),
                Node::Operand(operand, holds) => {
                    Vec::from_iter(((letter >> operand & 1 == 1) == holds).then(Way::default))
                }
                Node::All(ref parts) => conjoin(parts.iter().map(|&part| &ways[part][..]), meter)?,
                Node::Any(ref parts) => cheapest(parts.iter().flat_map(|&part| ways[part].iter().copied()), meter)?,
                Node::Next(part) => vec![Way { owed: debt(part), postponed: 0 }],
                Node::Until(first, last) => {
                    let later = ways[first].iter().map(|way| way.and(Way { owed: debt(id), postponed: debt(id) }));
                    cheapest(ways[last].iter().copied().chain(later), meter)?
                }
                Node::Release(first, last) => {
                    let released = [&ways[first][..], &[Way { owed: debt(id), postponed: 0 }]].concat();
                    conjoin([&ways[last][..], &released].into_iter(), meter)?
                }
            };
            ways.push(own);
        }
        Ok(ways)
    }

    /// The states that can follow, each with whether the step is accepting.
    pub fn step(&mut self, state: State, letter: Letter, meter: &Meter) -> Result<Vec<(State, bool)>, GaveUp> {
        if !self.ways.contains_key(&letter) {
            let ways = self.expand(letter, meter)?;
            self.way_count += ways.iter().map(|ways| 1 + ways.len()).sum::<usize>();
            self.ways.insert(letter, ways);
        }
        let owed = (0..self.owable.len()).filter(|bit| state.owed >> bit & 1 == 1);
        let ways = conjoin(owed.map(|bit| &self.ways[&letter][self.owable[bit]][..]), meter)?;
        let follow = |way: Way| match way.postponed >> state.awaited {
            0 => (State { owed: way.owed, awaited: 0 }, true),
            ahead => (State { owed: way.owed, awaited: state.awaited + ahead.trailing_zeros() as usize }, false),
        };
        Ok(ways.into_iter().map(follow).collect())
    }

    pub fn bytes(&self) -> usize {
        2 * size_of::<Way>() * self.way_count
    }
}

impl Way {
    fn and(self, other: Self) -> Self {
        Self { owed: self.owed | other.owed, postponed: self.postponed | other.postponed }
    }

    fn is_within(self, other: Self) -> bool {
        self.owed & !other.owed == 0 && self.postponed & !other.postponed == 0
    }
}

/// The ways to satisfy all of several formulas.
fn conjoin<'a>(parts: impl Iterator<Item = &'a [Way]>, meter: &Meter) -> Result<Vec<Way>, GaveUp> {
    let mut ways = vec![Way::default()];
    for part in parts {
        ways = cheapest(ways.iter().flat_map(|way| part.iter().map(|other| way.and(*other))), meter)?;
    }
    Ok(ways)
}

/// Leaves out each way that asks all that another does.
fn cheapest(ways: impl Iterator<Item = Way>, meter: &Meter) -> Result<Vec<Way>, GaveUp> {
    let mut kept: Vec<Way> = Vec::new();
    for way in ways {
        meter.spend(4 + kept.len())?;
        if !kept.iter().any(|other| other.is_within(way)) {
            kept.retain(|&other| !way.is_within(other));
            kept.push(way);
        }
    }
    Ok(kept)
}
