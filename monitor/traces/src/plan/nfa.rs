//! The nondeterministic automaton of the parts that span traces, with the proof that it judges as they do.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::Obstacle;
use crate::ltl::{AtomId, Bdd, FALSE, Ltl, Meaning, TRUE, TooLarge};

const MAX_STATES: usize = 128;
const MAX_CUBES: usize = 1024;
const MAX_CHECKED: usize = 4096;

/// Atoms, each with its value.
pub(crate) type Guard = Vec<(AtomId, bool)>;

pub(crate) struct NfaState {
    residue: Bdd,
    /// Whether the end of a trace accepts here.
    pub accepts_end: bool,
    /// Per target, the guards that lead there. `None` accepts.
    pub edges: BTreeMap<Option<usize>, Vec<Guard>>,
    guard_of: BTreeMap<Option<usize>, Bdd>,
}

impl From<TooLarge> for Obstacle {
    fn from(_: TooLarge) -> Self {
        Self::TooLarge
    }
}

/// The automaton for all of `parts` coming true. State 0 is the start.
pub(crate) fn build(
    ltl: &mut Ltl,
    parts: &[Bdd],
    temporal_parts: usize,
    can_end: bool,
) -> Result<Vec<NfaState>, Obstacle> {
    let start = parts.iter().rev().fold(TRUE, |rest, &part| ltl.bdds.and(part, rest));
    let state =
        |residue, accepts_end| NfaState { residue, accepts_end, edges: BTreeMap::new(), guard_of: BTreeMap::new() };
    let mut states = vec![state(start, false)];
    let mut numbers: HashMap<_, _> = HashMap::from([(start, 0)]);
    let mut next = 0;
    let mut dropped_any = false;
    while next < states.len() {
        let transition = ltl.transition(states[next].residue);
        for cube in ltl.bdds.cover(transition, MAX_CUBES).ok_or(Obstacle::TooLarge)? {
            let atom = |&(variable, value): &(u32, bool)| match ltl.meanings[variable as usize] {
                Meaning::Atom(atom) => Some((atom, value)),
                _ => None,
            };
            let guard: Guard = cube.iter().filter_map(atom).collect();
            let (letter, obligations): (Vec<_>, Vec<_>) = cube.into_iter().partition(|literal| atom(literal).is_some());
            let residue = ltl.bdds.cube(obligations.into_iter());
            let target = match ltl.decide(residue)? {
                FALSE => {
                    dropped_any = true;
                    continue;
                }
                TRUE => None,
                _ => Some(*numbers.entry(residue).or_insert_with(|| {
                    states.push(state(residue, can_end && ltl.holds_at_end(residue)));
                    states.len() - 1
                })),
            };
            states[next].edges.entry(target).or_default().push(guard);
            let letter = ltl.bdds.cube(letter.into_iter());
            let known = states[next].guard_of.entry(target).or_insert(FALSE);
            *known = ltl.bdds.or(*known, letter);
        }
        if states.len() > MAX_STATES {
            return Err(Obstacle::TooLarge);
        }
        next += 1;
    }
    // The check can take exponential time, and is needless if not even all states together are bound to accept,
    // unless an end could be judged by a dropped state or by a part that was decided before the others.
    let any_state = states.iter().fold(FALSE, |any, state| ltl.bdds.or(any, state.residue));
    if (can_end && (dropped_any || temporal_parts > 1)) || ltl.decide(any_state)? == TRUE {
        check_exactness(ltl, &states, parts, can_end)?;
    }
    drop_hopeless_edges(&mut states);
    Ok(states)
}

/// Runs the subset construction beside the parts' own automata, on all letters. They can part ways because
/// a set of states may be bound to accept while no one of them is, as in `X a | X !a`.
fn check_exactness(ltl: &mut Ltl, states: &[NfaState], parts: &[Bdd], can_end: bool) -> Result<(), Obstacle> {
    let mut pending = vec![(vec![0], parts.to_vec())];
    let mut seen = HashSet::new();
    let mut checked = 0;
    while let Some((subset, residues)) = pending.pop() {
        let mut guards: BTreeMap<Option<usize>, Bdd> = BTreeMap::new();
        for (&target, &guard) in subset.iter().flat_map(|&state: &usize| &states[state].guard_of) {
            let known = guards.entry(target).or_insert(FALSE);
            *known = ltl.bdds.or(*known, guard);
        }
        let functions =
            residues.iter().map(|&residue| ltl.transition(residue)).chain(guards.values().copied()).collect();
        for outcome in ltl.bdds.outcomes(functions, parts.len(), 4 * MAX_CHECKED).ok_or(Obstacle::TooLarge)? {
            let (residues, taken) = outcome.split_at(parts.len());
            let residues = residues.iter().map(|&residue| ltl.decide(residue)).collect::<Result<Vec<_>, _>>()?;
            let targets: Vec<_> =
                guards.keys().zip(taken).filter(|(_, taken)| **taken == TRUE).map(|(to, _)| *to).collect();
            let accepted = targets.contains(&None);
            let subset: Vec<usize> = targets.into_iter().flatten().collect();
            let accepts_end = accepted || subset.iter().any(|&state| states[state].accepts_end);
            if accepted != residues.iter().all(|&residue| residue == TRUE)
                || (can_end && accepts_end != residues.iter().all(|&residue| ltl.holds_at_end(residue)))
            {
                return Err(Obstacle::Inexact);
            }
            let finished = accepted || (subset.is_empty() && residues.contains(&FALSE));
            if !finished && seen.insert((subset.clone(), residues.clone())) {
                pending.push((subset, residues));
            }
            checked += 1;
            if checked > 4 * MAX_CHECKED || seen.len() > MAX_CHECKED {
                return Err(Obstacle::TooLarge);
            }
        }
    }
    Ok(())
}

fn drop_hopeless_edges(states: &mut [NfaState]) {
    let reach = reachability(states);
    let accepts = |state: &NfaState| state.accepts_end || state.edges.contains_key(&None);
    let leads_to_acceptance =
        |from: usize| (0..states.len()).any(|to| (to == from || reach[from][to]) && accepts(&states[to]));
    let hopeful: Vec<bool> = (0..states.len()).map(leads_to_acceptance).collect();
    for state in states {
        state.edges.retain(|target, _| target.is_none_or(|target| hopeful[target]));
    }
}

/// Whether one or more edges lead from one state to another.
pub(crate) fn reachability(states: &[NfaState]) -> Vec<Vec<bool>> {
    let from = |start: usize| {
        let mut reached = vec![false; states.len()];
        let mut pending = vec![start];
        while let Some(state) = pending.pop() {
            for &target in states[state].edges.keys().flatten() {
                if !reached[target] {
                    reached[target] = true;
                    pending.push(target);
                }
            }
        }
        reached
    };
    (0..states.len()).map(from).collect()
}

/// Automata of one state, each of which accepts every tuple that `states` does: one for the last edge of an accepting
/// path, one for its first, and one for that by which it leaves the start.
pub(crate) fn gates(states: &[NfaState]) -> Vec<NfaState> {
    let gate = |guards: Vec<&Vec<Guard>>, is_at_any_step: bool| {
        let mut edges = BTreeMap::from([(None, guards.into_iter().flatten().cloned().collect::<Vec<_>>())]);
        if is_at_any_step {
            edges.insert(Some(0), vec![Guard::new()]);
        }
        NfaState { residue: TRUE, accepts_end: false, edges, guard_of: BTreeMap::new() }
    };
    let start = &states[0];
    let mut gates = Vec::new();
    if !states.iter().any(|state| state.accepts_end) {
        gates.push(gate(states.iter().filter_map(|state| state.edges.get(&None)).collect(), true));
    }
    gates.push(gate(start.edges.values().collect(), false));
    if start.edges.contains_key(&Some(0)) && !start.accepts_end {
        gates
            .push(gate(start.edges.iter().filter(|(to, _)| **to != Some(0)).map(|(_, guards)| guards).collect(), true));
    }
    gates
}
