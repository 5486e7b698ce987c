//! Edges, stored by source in blocks so that a growing graph is never copied.

pub use hypermon_outcome::evidence::{Edge, LabelId};

use crate::StateId;

const BLOCK: usize = 1 << 14;

#[derive(Default)]
pub(crate) struct Graph {
    blocks: Vec<Block>,
    states: usize,
    edges: usize,
    closed_bytes: usize,
}

struct Block {
    /// Where each state's edges start, and where the last one's end.
    starts: Vec<u32>,
    targets: Vec<StateId>,
    /// Little-endian, each `width` bytes long.
    labels: Vec<u8>,
    width: usize,
}

impl Block {
    fn bytes(&self) -> usize {
        4 * (self.starts.capacity() + self.targets.capacity()) + self.labels.capacity()
    }

    #[inline]
    fn label(&self, index: usize) -> LabelId {
        match self.width {
            1 => self.labels[index].into(),
            2 => u16::from_le_bytes(self.labels.as_chunks().0[index]).into(),
            _ => u32::from_le_bytes(self.labels.as_chunks().0[index]),
        }
    }

    #[cold]
    fn widen(&mut self) {
        let old = self.labels.chunks(self.width);
        self.labels = old.flat_map(|label| label.iter().copied().chain(std::iter::repeat_n(0, self.width))).collect();
        self.width *= 2;
    }
}

impl Graph {
    /// From edges in any order.
    pub fn new(states: usize, mut edges: Vec<Edge>) -> Self {
        edges.sort_by_key(|edge| edge.source);
        let mut graph = Self::default();
        let mut rest = &edges[..];
        for state in 0..states as StateId {
            let (own, later) = rest.split_at(rest.iter().take_while(|edge| edge.source == state).count());
            graph.push(own.iter().map(|edge| (edge.label, edge.target)));
            rest = later;
        }
        graph
    }

    /// Adds the next state, with its edges as labels and targets.
    #[inline]
    pub fn push(&mut self, edges: impl Iterator<Item = (LabelId, StateId)>) {
        if self.states.is_multiple_of(BLOCK) {
            self.open_block();
        }
        let block = &mut self.blocks[self.states / BLOCK];
        for (label, target) in edges {
            while u64::from(label) >> (8 * block.width) != 0 {
                block.widen();
            }
            match block.width {
                1 => block.labels.push(label as u8),
                2 => block.labels.extend((label as u16).to_le_bytes()),
                _ => block.labels.extend(label.to_le_bytes()),
            }
            block.targets.push(target);
            self.edges += 1;
        }
        block.starts.push(block.targets.len() as u32);
        self.states += 1;
    }

    /// Moves the open block's edges to storage of their exact size, and reuses its buffers.
    fn open_block(&mut self) {
        let mut next = Block { starts: Vec::new(), targets: Vec::new(), labels: Vec::new(), width: 1 };
        if let Some(last) = self.blocks.last_mut() {
            let starts = last.starts.clone();
            let targets = last.targets.clone();
            let labels = last.labels.clone();
            next = std::mem::replace(last, Block { starts, targets, labels, width: last.width });
            self.closed_bytes += last.bytes();
            next.starts.clear();
            next.targets.clear();
            next.labels.clear();
            next.width = 1;
        }
        next.starts.push(0);
        self.blocks.push(next);
    }

    pub fn state_count(&self) -> usize {
        self.states
    }

    pub fn edge_count(&self) -> usize {
        self.edges
    }

    pub fn bytes(&self) -> usize {
        self.closed_bytes + self.blocks.last().map_or(0, Block::bytes)
    }

    #[inline]
    pub fn edges(&self, source: StateId) -> impl ExactSizeIterator<Item = Edge> + Clone + '_ {
        let block = &self.blocks[source as usize / BLOCK];
        let row = source as usize % BLOCK;
        let range = block.starts[row] as usize..block.starts[row + 1] as usize;
        range.map(move |index| Edge { source, label: block.label(index), target: block.targets[index] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_survive_wider_labels_and_block_boundaries() {
        let states = 2 * BLOCK as u32 + 5;
        let edge = |source: u32| Edge { source, label: source * 7 % 100_000, target: states - 1 - source };
        let graph = Graph::new(states as usize, (0..states).rev().filter(|at| at % 3 > 0).map(edge).collect());
        for state in 0..states {
            let expected = Vec::from_iter((state % 3 > 0).then(|| edge(state)));
            assert_eq!(graph.edges(state).collect::<Vec<_>>(), expected);
        }
    }
}
