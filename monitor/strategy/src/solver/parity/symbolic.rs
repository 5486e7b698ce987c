//! Zielonka's algorithm on decision diagrams, where an attractor grows by a whole set of nodes at a time.

use std::rc::Rc;

use super::{Node, ParityGame};
use crate::diagram::{FieldId, Layout, Renaming, Set, Space, next};
use crate::{GaveUp, IndexMap, Limits, StateSet};

/// The game, with its nodes numbered by falling priority, so that the first node of a set has its highest.
struct Arena {
    space: Space,
    field: FieldId,
    /// The original node of each number.
    order: Vec<Node>,
    edges: Set,
    /// By player, Even first.
    owned: [Set; 2],
    by_priority: IndexMap<u32, Set>,
    to_target: Renaming,
    target_bits: Set,
}

/// What each player wins, and the edges by which winners do. Any of them will do.
struct Winnings {
    regions: [Set; 2],
    moves: Set,
}

/// A subgame that waits for the solution of what lies below the attractor of its highest priority.
struct Call {
    nodes: Set,
    player: usize,
    /// The player's moves in that attractor.
    moves: Set,
    /// What earlier rounds took out of the subgame.
    settled: Winnings,
}

/// The nodes that Odd wins, and a winning move from each node whose owner wins.
pub(super) fn solve(game: &ParityGame, limits: &Limits) -> Result<(StateSet, Vec<Node>), GaveUp> {
    let arena = Arena::new(game, limits)?;
    let Winnings { regions, moves: winning } =
        arena.space.meter.during("solving the parity game", || arena.solve(game))?;
    let (mut odd_wins, mut moves) = (StateSet::empty(game.len()), vec![0; game.len()]);
    let (source, target) = (arena.field, next(arena.field));
    arena.space.each(&regions[1], &[source], &mut |point| {
        odd_wins.insert(arena.order[point[source] as usize]);
        Ok(())
    })?;
    arena.space.each(&winning, &[source, target], &mut |point| {
        moves[arena.order[point[source] as usize] as usize] = arena.order[point[target] as usize];
        Ok(())
    })?;
    Ok((odd_wins, moves))
}

impl Arena {
    fn new(game: &ParityGame, limits: &Limits) -> Result<Self, GaveUp> {
        let mut order: Vec<Node> = (0..game.len() as Node).collect();
        order.sort_by_key(|&node| std::cmp::Reverse(game.priorities[node as usize]));
        let mut numbers = vec![0; game.len()];
        order.iter().zip(0..).for_each(|(&node, number)| numbers[node as usize] = number);
        let mut layout = Layout::default();
        let field = layout.state_field(game.len());
        let space = Space::new(layout, limits, Rc::new(|_| {}))?;
        let (mut edges, mut owned, mut by_priority) = (space.none(), [space.none(), space.none()], IndexMap::default());
        for (&node, number) in order.iter().zip(0..) {
            let here = space.is(field, number)?;
            for &successor in game.successors.row(node) {
                edges = edges.or(&here.and(&space.is(next(field), numbers[successor as usize])?)?)?;
            }
            let alike = by_priority.entry(game.priorities[node as usize]).or_insert_with(|| space.none());
            for set in [alike, &mut owned[usize::from(game.odd_owns[node as usize])]] {
                *set = set.or(&here)?;
            }
            space.tick()?;
        }
        let (to_target, target_bits) = (space.renaming(&[field], &[next(field)]), space.bits(&[next(field)])?);
        Ok(Self { space, field, order, edges, owned, by_priority, to_target, target_bits })
    }

    fn nothing(&self) -> Winnings {
        Winnings { regions: [self.space.none(), self.space.none()], moves: self.space.none() }
    }

    fn edges_between(&self, sources: &Set, targets: &Set) -> Result<Set, GaveUp> {
        sources.and(&self.edges)?.and(&targets.renamed(&self.to_target)?)
    }

    /// The nodes of a subgame from which a player can force the play into `seeds`, and the moves that do so.
    fn attract(&self, nodes: &Set, player: usize, seeds: &Set) -> Result<(Set, Set), GaveUp> {
        let (mut attracted, mut moves) = (seeds.clone(), self.space.none());
        loop {
            self.space.tick()?;
            let rest = nodes.minus(&attracted)?;
            let entering = self.edges_between(&rest.and(&self.owned[player])?, &attracted)?;
            let escaping = self.edges.and_exists(&rest.renamed(&self.to_target)?, &self.target_bits)?;
            let forced = rest.and(&self.owned[1 - player])?.minus(&escaping)?;
            let new = entering.exists(&self.target_bits)?.or(&forced)?;
            if new.is_empty() {
                return Ok((attracted, moves));
            }
            (attracted, moves) = (attracted.or(&new)?, moves.or(&entering)?);
        }
    }

    fn solve(&self, game: &ParityGame) -> Result<Winnings, GaveUp> {
        let mut calls = Vec::new();
        let (mut nodes, mut winnings) = (self.owned[0].or(&self.owned[1])?, self.nothing());
        loop {
            while let Some(first) = self.space.first(&nodes) {
                let priority = game.priorities[self.order[first[self.field] as usize] as usize];
                let (player, top) = (priority as usize % 2, nodes.and(&self.by_priority[&priority])?);
                let (attracted, moves) = self.attract(&nodes, player, &top)?;
                let moves = moves.or(&self.edges_between(&top.and(&self.owned[player])?, &nodes)?)?;
                let below = nodes.minus(&attracted)?;
                calls.push(Call { nodes, player, moves, settled: std::mem::replace(&mut winnings, self.nothing()) });
                nodes = below;
            }
            let Some(Call { nodes: all, player, moves, mut settled }) = calls.pop() else { return Ok(winnings) };
            let lost = &winnings.regions[1 - player];
            let (winner, taken, moves) = if lost.is_empty() {
                (player, all.clone(), moves.or(&winnings.moves)?)
            } else {
                let (attracted, moves) = self.attract(&all, 1 - player, lost)?;
                (1 - player, attracted, moves.or(&winnings.moves.and(lost)?)?)
            };
            settled.regions[winner] = settled.regions[winner].or(&taken)?;
            settled.moves = settled.moves.or(&moves)?;
            (nodes, winnings) = (all.minus(&taken)?, settled);
        }
    }
}
