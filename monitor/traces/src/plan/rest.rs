//! What the members of an accepting group must still satisfy together, and the index that finds them.

use hypermon_specs::Expr;

use super::atoms::{Atoms, Mask, Operand, Test, members};
use super::check::{Check, Place};
use super::constraint::{self, Constraint, Strips};
use super::guards::Demand;
use super::sieve::Sieve;
use crate::cell::{Cell, Interner};
use crate::store::Term;

/// One value that a trace brings to an accepting group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Source {
    /// The marked step at which it is read; otherwise the accepting one.
    pub mark: Option<usize>,
    /// Several terms make a tuple, which only `!=` compares.
    pub terms: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Index {
    /// Two sides and at most one `!=`: two values per side say all.
    Summary,
    /// Two sides and anything else: a tree of bounding boxes.
    Boxes,
    /// Three or more sides: a search among distinct values.
    Search,
}

#[derive(Debug)]
pub(crate) struct Rest {
    /// Its place among its join's.
    pub id: usize,
    pub sources: Vec<Vec<Source>>,
    /// The cheap ones first.
    pub checks: Vec<Check>,
    pub index: Index,
    /// Per side of two, what a member of the other side demands of this side's values.
    pub constraints: [Vec<Constraint>; 2],
    pub strips: [Option<Strips>; 2],
    pub sieve: Option<Sieve>,
    /// Per index into the sources, whether on every side it is only tested for equality with the same index.
    pub opaque: Vec<bool>,
    /// Whether swapping two sides changes nothing.
    pub symmetric: bool,
}

impl Rest {
    pub fn new<'a>(
        id: usize,
        demands: impl Iterator<Item = (Option<usize>, &'a Demand)>,
        atoms: &Atoms,
        vars: Mask,
    ) -> Self {
        let side_of = |operand: &Operand| members(vars).take_while(|&var| var != operand.var).count();
        let mut tests = Vec::new();
        for (mark, demand) in demands {
            tests.push(match demand {
                Demand::Atom(atom, holds) => {
                    let test = atoms.list[*atom]
                        .test
                        .map(|operand| (side_of(operand), Source { mark, terms: vec![operand.term] }));
                    (test, *holds, vec![*atom])
                }
                Demand::Differ(equalities) => {
                    let mut operands: Vec<&Operand> =
                        equalities.iter().flat_map(|&atom| atoms.list[atom].test.leaves()).collect();
                    operands.sort_by_key(|operand| operand.var);
                    let tuple = |half: &[&Operand]| {
                        (side_of(half[0]), Source { mark, terms: half.iter().map(|operand| operand.term).collect() })
                    };
                    let (left, right) = operands.split_at(equalities.len());
                    (Test::Equal(tuple(left), tuple(right)), false, equalities.clone())
                }
            });
        }
        tests.sort_by_key(|(test, ..)| matches!(test, Test::Other(_)));
        let mut sources = vec![Vec::new(); vars.count_ones() as usize];
        for (side, source) in tests.iter().flat_map(|(test, ..)| test.leaves()) {
            sources[*side].push(source.clone());
        }
        for sources in &mut sources {
            sources.sort();
            sources.dedup();
        }
        let place = |(side, source): &(usize, Source)| Place {
            side: *side,
            index: sources[*side].partition_point(|known| known < source),
        };
        let check = |(test, holds, atoms): (Test<_>, _, _)| {
            let test = test.map(place);
            Check { sides: test.leaves().iter().fold(0, |mask, place| mask | 1 << place.side), test, holds, atoms }
        };
        let checks: Vec<Check> = tests.into_iter().map(check).collect();
        let index = match &checks[..] {
            _ if sources.len() > 2 => Index::Search,
            [] | [Check { test: Test::Equal(..), holds: false, .. }] => Index::Summary,
            _ => Index::Boxes,
        };
        let constraints = [0, 1].map(|side| match index {
            Index::Search => Vec::new(),
            _ => checks.iter().filter_map(|check| constraint::recognise(check, side)).collect(),
        });
        let symmetric = sources[0] == sources[1] && checks.iter().all(|check| is_symmetric(&check.test));
        let opaque = only_equated(&sources, &checks);
        let mut strips = constraints.each_ref().map(|constraints| Strips::new(constraints));
        // A member can then stand for both sides at once, in one forest that both must find their way in.
        if sources[0] == sources[1] && strips[0] != strips[1] {
            strips = [None; 2];
        }
        let sieve = Sieve::new(&constraints[1], sources[0] == sources[1]);
        Self { id, sources, checks, index, constraints, strips, sieve, opaque, symmetric }
    }

    /// Whether a trace is sure to fail it when it stands for every side.
    pub fn needs_two_traces(&self) -> bool {
        let source = |place: &Place| &self.sources[place.side][place.index];
        self.checks.iter().any(|check| match (&check.test, check.holds) {
            (Test::Equal(left, right), false) | (Test::Less { left, right, or_equal: false }, true) => {
                source(left) == source(right)
            }
            _ => false,
        })
    }

    /// Whether two members, of side 0 and side 1, satisfy it.
    #[inline]
    pub fn admits(&self, values: &Interner, members: [&[Cell]; 2]) -> bool {
        self.checks
            .iter()
            .all(|check| check.test.holds(values, |place| members[place.side][place.index]) == check.holds)
    }
}

fn only_equated(sources: &[Vec<Source>], checks: &[Check]) -> Vec<bool> {
    let mut opaque = vec![true; sources.iter().map(Vec::len).max().unwrap_or(0)];
    for check in checks {
        let equates_same_index = matches!(&check.test, Test::Equal(left, right) if left.index == right.index);
        if !equates_same_index {
            for place in check.test.leaves() {
                opaque[place.index] = false;
            }
        }
    }
    opaque
}

fn is_symmetric(test: &Test<Place>) -> bool {
    match test {
        Test::Equal(left, right) => left.index == right.index,
        Test::Other(Expr::Compare(_, sides)) => sides
            .iter()
            .all(|side| matches!(side, Expr::Constant(_)) || constraint::distance(side).is_some_and(|[a, b]| a == b)),
        _ => false,
    }
}
