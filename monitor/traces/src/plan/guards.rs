//! Sorts what a guard asks into one-trace filters, an equality key, and the rest.

use std::collections::BTreeMap;

use super::atoms::{Atoms, Mask, Operand, Test, members};
use super::nfa::Guard;
use crate::ltl::AtomId;
use crate::store::Term;

/// A demand across traces that no hash key covers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Demand {
    Atom(AtomId, bool),
    /// At least one of these equalities between the same two traces fails.
    Differ(Vec<AtomId>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SortedGuard {
    /// Per side, guards on its own trace, one of which must pass.
    pub filters: Vec<Vec<Guard>>,
    /// Per side, terms that must equal those of every other side.
    pub keys: Vec<Vec<Term>>,
    pub rest: Vec<Demand>,
}

impl SortedGuard {
    /// Whether one event of one trace could pass both guards.
    pub fn overlaps(&self, other: &Self) -> bool {
        let agree = |a: &Guard, b: &Guard| a.iter().all(|&(atom, value)| !b.contains(&(atom, !value)));
        self.filters
            .iter()
            .zip(&other.filters)
            .any(|(ours, theirs)| ours.iter().any(|a| theirs.iter().any(|b| agree(a, b))))
    }
}

/// As few guards as will do for the disjunction of `guards`.
pub(crate) fn sort(guards: &[Guard], atoms: &Atoms, vars: Mask) -> Vec<SortedGuard> {
    let mut sorted: Vec<SortedGuard> = guards.iter().map(|guard| sort_one(guard, atoms, vars)).collect();
    for side in 0..vars.count_ones() as usize {
        let mut merged: BTreeMap<SortedGuard, Vec<Guard>> = BTreeMap::new();
        for mut guard in sorted {
            let filter = std::mem::take(&mut guard.filters[side]);
            merged.entry(guard).or_default().extend(filter);
        }
        let rejoin = |(mut guard, mut filter): (SortedGuard, Vec<Guard>)| {
            filter.sort();
            guard.filters[side] = filter;
            guard
        };
        sorted = merged.into_iter().map(rejoin).collect();
    }
    merge_differences(sorted, atoms)
}

fn sort_one(guard: &Guard, atoms: &Atoms, vars: Mask) -> SortedGuard {
    let on = |var: usize| guard.iter().copied().filter(|(atom, _)| atoms.list[*atom].vars == 1 << var).collect();
    let across: Guard = guard.iter().copied().filter(|(atom, _)| atoms.list[*atom].vars.count_ones() > 1).collect();
    let (keys, rest) = split_keys(&across, atoms, vars);
    let demand = |(atom, value): (AtomId, bool)| match atoms.list[atom].test {
        Test::Equal(..) if !value => Demand::Differ(vec![atom]),
        _ => Demand::Atom(atom, value),
    };
    let mut rest: Vec<Demand> = rest.into_iter().map(demand).collect();
    rest.sort();
    SortedGuard { filters: members(vars).map(|var| vec![on(var)]).collect(), keys, rest }
}

/// The key per side that the equalities in `guard` give, and the literals that it does not cover.
pub(crate) fn split_keys(guard: &Guard, atoms: &Atoms, vars: Mask) -> (Vec<Vec<Term>>, Guard) {
    let sides = vars.count_ones() as usize;
    // Operands that must all be equal, with the literals that say so.
    let mut classes: Vec<(Vec<Operand>, Guard)> = Vec::new();
    let mut rest = Guard::new();
    for &(atom, value) in guard {
        let (Test::Equal(left, right), true) = (&atoms.list[atom].test, value) else {
            rest.push((atom, value));
            continue;
        };
        // With three or more traces, `p.k == q.k & q.k == r.k` chains into one column.
        let mut operands = vec![*left, *right];
        let mut literals = vec![(atom, value)];
        let is_linked = |known: &[Operand]| sides > 2 && (known.contains(left) || known.contains(right));
        for (more_operands, more_literals) in classes.extract_if(.., |(known, _)| is_linked(known)) {
            operands.extend(more_operands);
            literals.extend(more_literals);
        }
        operands.sort();
        operands.dedup();
        classes.push((operands, literals));
    }
    classes.sort();
    let mut keys = vec![Vec::new(); sides];
    for (operands, literals) in classes {
        if operands.iter().map(|operand| operand.var).eq(members(vars)) {
            for (key, operand) in keys.iter_mut().zip(operands) {
                key.push(operand.term);
            }
        } else {
            rest.extend(literals);
        }
    }
    (keys, rest)
}

/// Joins guards that differ only in which one `!=` they ask for, so that many outputs cost one look-up.
fn merge_differences(guards: Vec<SortedGuard>, atoms: &Atoms) -> Vec<SortedGuard> {
    let ways_to_split = |guard: &SortedGuard| -> Vec<((SortedGuard, Mask), AtomId)> {
        let split = |(place, demand): (usize, &Demand)| {
            let Demand::Differ(differ) = demand else { return None };
            let mut others = guard.clone();
            others.rest.remove(place);
            Some(((others, atoms.list[differ[0]].vars), differ[0]))
        };
        guard.rest.iter().enumerate().filter_map(split).collect()
    };
    let mut sharers: BTreeMap<(SortedGuard, Mask), usize> = BTreeMap::new();
    for (others, _) in guards.iter().flat_map(ways_to_split) {
        *sharers.entry(others).or_default() += 1;
    }
    let mut merged: BTreeMap<_, Vec<AtomId>> = BTreeMap::new();
    let mut result = Vec::new();
    for guard in guards {
        match ways_to_split(&guard).into_iter().max_by_key(|(others, _)| sharers[others]) {
            Some((others, atom)) => merged.entry(others).or_default().push(atom),
            None => result.push(guard),
        }
    }
    for ((mut guard, _), differ) in merged {
        guard.rest.push(Demand::Differ(differ));
        result.push(guard);
    }
    result
}
