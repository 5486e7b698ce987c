//! A parity game from which attractors are removed, and put back, in stack order.

use std::hint::black_box;
use std::ops::Range;

use super::Node;
use crate::limits::Meter;
use crate::{GaveUp, Rows, StateSet};

/// Nodes are renumbered by falling priority, so the highest left is the first bit of a set that stays in the cache.
pub(super) struct Subgame<'a> {
    pub meter: &'a Meter,
    /// Each node's number in the original game.
    originals: Vec<Node>,
    successors: Rows<Node>,
    predecessors: Rows<Node>,
    odd_priority: StateSet,
    odd_owns: StateSet,
    present: StateSet,
    /// The removed nodes, in order.
    pub trail: Vec<Node>,
    /// Where each removed node is on the trail.
    places: Vec<u32>,
    /// For whom each removed node was removed.
    odd_wins: StateSet,
    moves: Vec<Node>,
    /// For a node with many successors, where one that was present was last seen.
    watches: Vec<u32>,
}

/// The highest priorities left, as far down as their parity lasts, and all that they attract.
pub(super) struct Top {
    pub odd: bool,
    /// Where the nodes with those priorities are on the trail. The attracted ones follow.
    pub seeds: Range<usize>,
    /// No node before this one is left.
    pub below: Node,
}

impl<'a> Subgame<'a> {
    pub fn new(priorities: Vec<u32>, odd_owns: &[bool], unsorted: Rows<Node>, meter: &'a Meter) -> Self {
        let count = priorities.len();
        let mut keys: Vec<u64> = (0..count).map(|node| u64::from(!priorities[node]) << 32 | node as u64).collect();
        keys.sort_unstable();
        let odd_priority = StateSet::matching(count, |node| keys[node as usize] >> 32 & 1 == 0);
        let originals: Vec<Node> = keys.iter().map(|&key| key as Node).collect();
        drop((keys, priorities));
        let mut places = vec![0; count];
        for (&original, node) in originals.iter().zip(0..) {
            places[original as usize] = node;
        }
        let mut successors = Rows::with_capacity(count, unsorted.items().len());
        for batch in originals.chunks(64) {
            warm(&unsorted, batch);
            for &original in batch {
                successors.push(unsorted.row(original).iter().copied());
            }
        }
        drop(unsorted);
        for target in successors.items_mut() {
            *target = places[*target as usize];
        }
        let backwards =
            || successors.iter().zip(0..).flat_map(|(row, node)| row.iter().map(move |&target| (target, node)));
        Self {
            meter,
            predecessors: Rows::grouping(count, backwards),
            successors,
            odd_priority,
            odd_owns: StateSet::matching(count, |node| odd_owns[originals[node as usize] as usize]),
            originals,
            present: StateSet::full(count),
            trail: Vec::with_capacity(count),
            places,
            odd_wins: StateSet::empty(count),
            moves: vec![0; count],
            watches: vec![0; count],
        }
    }

    /// By the nodes' original numbers.
    pub fn into_winners_and_moves(self) -> (StateSet, Vec<Node>) {
        let Self { originals, odd_wins, moves, places: mut original_moves, .. } = self;
        for (&original, chosen) in originals.iter().zip(moves) {
            original_moves[original as usize] = originals[chosen as usize];
        }
        let odd_wins = StateSet::of(originals.len(), odd_wins.iter().map(|node| originals[node as usize]));
        (odd_wins, original_moves)
    }

    pub fn successors(&self, node: Node) -> Result<&[Node], GaveUp> {
        let successors = self.successors.row(node);
        self.meter.spend(successors.len())?;
        Ok(successors)
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Where a play can go from a removed node, if the given player makes the moves set for it.
    pub fn moves_for(&self, odd: bool, node: Node) -> &[Node] {
        if self.odd_owns(node) == odd {
            std::slice::from_ref(&self.moves[node as usize])
        } else {
            self.successors.row(node)
        }
    }

    pub fn odd_owns(&self, node: Node) -> bool {
        self.odd_owns.contains(node)
    }

    pub fn odd_wins(&self, node: Node) -> bool {
        self.odd_wins.contains(node)
    }

    /// Where a node is on the trail, if it has been removed.
    pub fn place(&self, node: Node) -> Option<usize> {
        (!self.present.contains(node)).then(|| self.places[node as usize] as usize)
    }

    pub fn set_move(&mut self, node: Node, target: Node) {
        self.moves[node as usize] = target;
    }

    /// The highest node left, given that none before `from` is.
    pub fn highest(&self, from: Node) -> Result<Option<Node>, GaveUp> {
        let found = self.present.first_from(from);
        self.meter.spend((found.map_or(self.places.len(), |node| node as usize) - from as usize) / 256)?;
        Ok(found)
    }

    #[inline]
    pub fn remove(&mut self, node: Node, odd: bool) {
        self.present.remove(node);
        self.places[node as usize] = self.trail.len() as u32;
        self.trail.push(node);
        if odd { self.odd_wins.insert(node) } else { self.odd_wins.remove(node) }
    }

    /// Removes the top of what is left, starting at the `highest` node.
    pub fn remove_top(&mut self, highest: Node) -> Result<Top, GaveUp> {
        let odd = self.odd_priority.contains(highest);
        let start = self.trail.len();
        let mut below = highest;
        while let Some(node) = self.highest(below)?.filter(|&node| self.odd_priority.contains(node) == odd) {
            self.remove(node, odd);
            below = node + 1;
        }
        let seeds = start..self.trail.len();
        self.attract(start, odd)?;
        Ok(Top { odd, seeds, below })
    }

    /// Puts back the trail from `start` on, except what `keep` accepts by whether Odd won it.
    pub fn restore(&mut self, start: usize, keep: impl Fn(bool) -> bool) -> Result<(), GaveUp> {
        self.meter.spend(self.trail.len() - start)?;
        let mut kept = start;
        for place in start..self.trail.len() {
            let node = self.trail[place];
            if keep(self.odd_wins(node)) {
                self.trail[kept] = node;
                self.places[node as usize] = kept as u32;
                kept += 1;
            } else {
                self.present.insert(node);
            }
        }
        self.trail.truncate(kept);
        Ok(())
    }

    /// Removes every node from which the player can force the play into the trail from `start` on.
    pub fn attract(&mut self, start: usize, odd: bool) -> Result<(), GaveUp> {
        let mut next = start;
        let mut contested = Vec::new();
        while next < self.trail.len() {
            let batch = next..self.trail.len().min(next + 64);
            next = batch.end;
            warm(&self.predecessors, &self.trail[batch.clone()]);
            for place in batch {
                let target = self.trail[place];
                self.meter.spend(1 + self.predecessors.row(target).len())?;
                for index in 0..self.predecessors.row(target).len() {
                    let node = self.predecessors.row(target)[index];
                    if self.present.contains(node) && self.odd_owns(node) == odd {
                        self.set_move(node, target);
                        self.remove(node, odd);
                    } else if self.present.contains(node) {
                        contested.push(node);
                    }
                }
            }
            warm(&self.successors, &contested);
            for node in contested.drain(..) {
                if self.present.contains(node) && !self.can_stay(node) {
                    self.remove(node, odd);
                }
            }
        }
        Ok(())
    }

    /// Resuming where the last search ended keeps an attractor linear.
    #[inline]
    fn can_stay(&mut self, node: Node) -> bool {
        let successors = self.successors.row(node);
        if successors.len() <= 8 {
            return successors.iter().any(|&target| self.present.contains(target));
        }
        let watch = self.watches[node as usize] as usize;
        let found = (watch..successors.len()).chain(0..watch).find(|&index| self.present.contains(successors[index]));
        if let Some(index) = found {
            self.watches[node as usize] = index as u32;
        }
        found.is_some()
    }
}

/// Loads these rows into the cache, waiting for all the misses at once.
#[inline]
fn warm(rows: &Rows<Node>, nodes: &[Node]) {
    black_box(nodes.iter().fold(0, |sum, &node| sum ^ rows.row(node).first().copied().unwrap_or(0)));
}
