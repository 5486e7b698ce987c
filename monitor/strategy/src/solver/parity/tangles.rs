//! Tangle learning (van Dijk, 2018).
//!
//! A tangle is a strongly connected set in which one player wins every cycle, so that the other has to leave it.
//! Each pass splits the game into regions from the highest priority down, attracting known tangles whole, and learns
//! new ones from the regions that cannot be left downwards. A tangle that cannot be left at all is won.

use hashbrown::HashMap;

use super::Node;
use super::subgame::{Subgame, Top};
use crate::GaveUp;

/// Leaves every node on the trail, with its winner.
pub(super) fn solve(game: &mut Subgame<'_>) -> Result<(), GaveUp> {
    let mut learner = Learner { visits: vec![0; game.len()], ..Learner::default() };
    let mut first = 0;
    while let Some(highest) = game.highest(first)? {
        first = highest;
        learner.solved = game.trail.len();
        let mut from = highest;
        while let Some(highest) = game.highest(from)? {
            let region = game.remove_top(highest)?;
            learner.attract_tangles(game, &region)?;
            if is_closed(game, &region)? {
                learner.learn(game, &region)?;
            }
            from = region.below;
        }
        game.restore(learner.solved, |_| false)?;
        for odd in [false, true] {
            let start = game.trail.len();
            for node in learner.won[usize::from(odd)].drain(..) {
                game.remove(node, odd);
            }
            game.attract(start, odd)?;
        }
    }
    Ok(())
}

/// Whether the newest region's player can keep the play from falling out of it.
fn is_closed(game: &mut Subgame<'_>, region: &Top) -> Result<bool, GaveUp> {
    for place in region.seeds.clone() {
        let node = game.trail[place];
        let mut targets = game.successors(node)?.iter().copied();
        if game.odd_owns(node) == region.odd {
            let Some(inside) = targets.find(|&target| game.place(target) >= Some(region.seeds.start)) else {
                return Ok(false);
            };
            game.set_move(node, inside);
        } else if targets.any(|target| game.place(target).is_none()) {
            return Ok(false);
        }
    }
    Ok(true)
}

struct Tangle {
    odd: bool,
    /// Each node with the player's move from it.
    nodes: Vec<(Node, Node)>,
    exits: Vec<Node>,
    /// Where an exit that was still present was last seen.
    watch: usize,
    /// The last region that tried to attract it.
    tried_by: u64,
}

#[derive(Default)]
struct Learner {
    tangles: Vec<Tangle>,
    by_exit: HashMap<Node, Vec<usize>>,
    bytes: usize,
    regions: u64,
    /// The trail before this place is final.
    solved: usize,
    /// For each player, the nodes found to be won in this pass.
    won: [Vec<Node>; 2],
    /// During a search for tangles, each node's number in order of visit, plus 1. Otherwise 0.
    visits: Vec<u32>,
}

impl Learner {
    fn attract_tangles(&mut self, game: &mut Subgame<'_>, region: &Top) -> Result<(), GaveUp> {
        self.regions += 1;
        let mut next = region.seeds.start;
        while let Some(exit) = game.trail.get(next).filter(|_| !self.tangles.is_empty()) {
            next += 1;
            for &index in self.by_exit.get(exit).into_iter().flatten() {
                let tangle = &mut self.tangles[index];
                game.meter.spend(1)?;
                if tangle.odd != region.odd || tangle.tried_by == self.regions {
                    continue;
                }
                let mut exits = (tangle.watch..tangle.exits.len()).chain(0..tangle.watch);
                if let Some(open) = exits.find(|&at| game.place(tangle.exits[at]).is_none()) {
                    tangle.watch = open;
                    continue;
                }
                tangle.tried_by = self.regions;
                game.meter.spend(tangle.nodes.len() + tangle.exits.len())?;
                if tangle.nodes.iter().all(|&(node, _)| game.place(node).is_none_or(|at| at >= region.seeds.start)) {
                    let start = game.trail.len();
                    for &(node, chosen) in &tangle.nodes {
                        if game.place(node).is_none() {
                            game.set_move(node, chosen);
                            game.remove(node, region.odd);
                        }
                    }
                    game.attract(start, region.odd)?;
                }
            }
        }
        Ok(())
    }

    /// Learns the bottom components of a closed region under its player's moves.
    fn learn(&mut self, game: &Subgame<'_>, region: &Top) -> Result<(), GaveUp> {
        let mut visited = Vec::new();
        for &start in &game.trail[region.seeds.start..] {
            if self.visits[start as usize] == 0
                && let Some(first) = self.bottom_component(game, region, start, &mut visited)?
            {
                self.add(game, region, &visited[first..])?;
            }
        }
        for node in visited {
            self.visits[node as usize] = 0;
        }
        Ok(())
    }

    /// Tarjan's search, stopped at the first component, which is the tail of `visited` from the index returned.
    /// All else that it visits can reach a bottom component, so a later search stops on meeting any of it.
    fn bottom_component(
        &mut self,
        game: &Subgame<'_>,
        region: &Top,
        start: Node,
        visited: &mut Vec<Node>,
    ) -> Result<Option<usize>, GaveUp> {
        let earlier = visited.len() as u32;
        // Each node on the path, with how many of its moves were tried and the lowest visit that they reach.
        let mut path: Vec<(Node, u32, u32)> = Vec::new();
        let mut next = Some(start);
        loop {
            if let Some(node) = next.take() {
                game.meter.spend(4)?;
                visited.push(node);
                self.visits[node as usize] = visited.len() as u32;
                path.push((node, 0, visited.len() as u32));
            }
            let Some((node, tried, lowest)) = path.pop() else { return Ok(None) };
            match game.moves_for(region.odd, node).get(tried as usize) {
                Some(&target) if game.place(target) < Some(region.seeds.start) => path.push((node, tried + 1, lowest)),
                Some(&target) => match self.visits[target as usize] {
                    0 => {
                        path.push((node, tried + 1, lowest));
                        next = Some(target);
                    }
                    visit if visit <= earlier => return Ok(None),
                    visit => path.push((node, tried + 1, lowest.min(visit))),
                },
                None if lowest == self.visits[node as usize] => return Ok(Some(lowest as usize - 1)),
                None => {
                    if let Some((_, _, parents_lowest)) = path.last_mut() {
                        *parents_lowest = lowest.min(*parents_lowest);
                    }
                }
            }
        }
    }

    fn add(&mut self, game: &Subgame<'_>, region: &Top, nodes: &[Node]) -> Result<(), GaveUp> {
        let is_exit =
            |&target: &Node| game.place(target).is_some_and(|at| (self.solved..region.seeds.start).contains(&at));
        let mut exits: Vec<Node> =
            nodes.iter().flat_map(|&node| game.moves_for(region.odd, node)).copied().filter(is_exit).collect();
        if exits.is_empty() {
            self.won[usize::from(region.odd)].extend(nodes);
            return Ok(());
        }
        exits.sort_unstable();
        exits.dedup();
        for &exit in &exits {
            self.by_exit.entry(exit).or_default().push(self.tangles.len());
        }
        self.bytes += 128 + 8 * nodes.len() + 48 * exits.len();
        let nodes = nodes.iter().map(|&node| (node, game.moves_for(region.odd, node)[0])).collect();
        self.tangles.push(Tangle { odd: region.odd, nodes, exits, watch: 0, tried_by: 0 });
        game.meter.afford(self.bytes)
    }
}
