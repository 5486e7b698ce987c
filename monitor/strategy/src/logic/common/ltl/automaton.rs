//! A deterministic parity automaton, made from the tableau on demand by Safra's trees with Piterman's compact names.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::tableau::{Letter, State, Tableau};
use crate::limits::Meter;
use crate::{GaveUp, Interner};

/// Even, and above twice the nodes of any tree that fits in memory.
const TOP_PRIORITY: u32 = 1 << 30;
const QUIET_PRIORITY: u32 = 1;

/// Each state of the tableau, with the nodes that hold it from the root down. An older node has a smaller name.
type Tree = BTreeMap<State, Vec<u32>>;

/// A state of the automaton.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Memory {
    tree: u32,
    /// Of the step that led here. A run is accepted if the largest that recurs is even.
    pub priority: u32,
}

impl Memory {
    pub const REJECTED: Self = Self { tree: u32::MAX, priority: 1 };
    pub const ACCEPTED: Self = Self { tree: u32::MAX, priority: 0 };
    pub const START: Self = Self { tree: 0, priority: QUIET_PRIORITY };

    pub fn is_decided(self) -> bool {
        self.tree == u32::MAX
    }
}

pub(super) struct Automaton {
    tableau: Tableau,
    trees: Interner<Tree>,
    steps: HashMap<(u32, Letter), Memory>,
    tree_bytes: usize,
}

impl Automaton {
    pub fn new(tableau: Tableau) -> Self {
        let trees = Interner::from_iter([Tree::from([(State::START, vec![0])])]);
        Self { tableau, trees, steps: HashMap::new(), tree_bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.tableau.bytes() + self.tree_bytes + 96 * self.steps.len()
    }

    /// `memory` is not decided.
    pub fn step(&mut self, memory: Memory, letter: Letter, meter: &Meter) -> Result<Memory, GaveUp> {
        if let Some(&known) = self.steps.get(&(memory.tree, letter)) {
            return Ok(known);
        }
        let old = &self.trees[memory.tree as usize];
        let names = old.values().flatten().max().map_or(0, |last| last + 1);
        let mut tree = Tree::new();
        for (&state, nodes) in old {
            for (target, is_accepting) in self.tableau.step(state, letter, meter)? {
                meter.spend(32 + nodes.len())?;
                let mut nodes = nodes.clone();
                nodes.extend(is_accepting.then(|| names + nodes[nodes.len() - 1]));
                // A state belongs to the oldest branch that claims it, as deep as it gets there.
                if tree
                    .get(&target)
                    .is_none_or(|known| nodes.iter().chain([&u32::MAX]).lt(known.iter().chain([&u32::MAX])))
                {
                    tree.insert(target, nodes);
                }
            }
        }
        let next = if tree.is_empty() {
            Memory::REJECTED
        } else if tree.keys().any(|state| state.owes_nothing()) {
            Memory::ACCEPTED
        } else {
            let priority = prune(&mut tree, names);
            let bytes = 768 + tree.values().map(|nodes| 128 + 8 * nodes.len()).sum::<usize>();
            let (tree, is_new) = self.trees.insert_full(tree);
            self.tree_bytes += if is_new { bytes } else { 0 };
            Memory { tree: tree as u32, priority }
        };
        self.steps.insert((memory.tree, letter), next);
        meter.afford(self.bytes())?;
        Ok(next)
    }
}

/// Removes the descendants of each node that they cover, closes the gaps among the names, and gives the step's priority.
/// The oldest node that was covered or has died decides it.
fn prune(tree: &mut Tree, old_names: u32) -> u32 {
    let mut is_alive = vec![false; 2 * old_names as usize];
    let mut has_own_state = is_alive.clone();
    for nodes in tree.values() {
        nodes.iter().for_each(|&node| is_alive[node as usize] = true);
        has_own_state[nodes[nodes.len() - 1] as usize] = true;
    }
    let priority = match (0..old_names).find(|&node| !has_own_state[node as usize]) {
        Some(covered) if is_alive[covered as usize] => TOP_PRIORITY - 2 * covered - 2,
        Some(dead) => TOP_PRIORITY - 2 * dead - 1,
        None => QUIET_PRIORITY,
    };
    for nodes in tree.values_mut() {
        if let Some(covered) = nodes.iter().position(|&node| !has_own_state[node as usize]) {
            nodes.truncate(covered + 1);
        }
    }
    let mut names: Vec<u32> = tree.values().flatten().copied().collect();
    names.sort_unstable();
    names.dedup();
    for node in tree.values_mut().flatten() {
        *node = names.partition_point(|name| name < node) as u32;
    }
    priority
}
