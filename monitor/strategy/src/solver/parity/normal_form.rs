//! Vester's normal form: the players take turns, and each owns just the nodes whose priority favours it.
//!
//! A node becomes up to three. Its *entry* has its priority, raised above 1. If that favours the other player, its
//! owner chooses at a *chooser* after the entry. A *relay* before the entry gives the other player a turn where one
//! would else move twice. Choosers and relays have priority 0 or 1, so they decide no play.

use super::{Node, ParityGame};
use crate::StateSet;

/// Where a game's nodes lie in its normal form, in which each is its own entry.
pub(super) struct Places {
    choosers: Vec<Node>,
    /// By node of the normal form, the node that it stands for.
    origins: Vec<Node>,
}

impl ParityGame {
    /// A game in normal form with at most three times the nodes. The first are this game's, with the same winners.
    pub(super) fn normalise(&self) -> (Self, Places) {
        let nodes = 0..self.len() as Node;
        let favours_odd = |node: Node| self.priorities[node as usize] % 2 == 1;
        let odd_owns = |node: Node| self.odd_owns[node as usize];
        let mut origins: Vec<Node> = nodes.clone().collect();
        let mut add = |node: Node| {
            origins.push(node);
            origins.len() as Node - 1
        };
        let choosers: Vec<Node> =
            nodes.clone().map(|node| if favours_odd(node) == odd_owns(node) { node } else { add(node) }).collect();
        let mut relays = vec![None; self.len()];
        for node in nodes.clone() {
            for &target in self.successors.row(node).iter().filter(|&&target| favours_odd(target) == odd_owns(node)) {
                relays[target as usize].get_or_insert_with(|| add(target));
            }
        }

        // Ranks keep the order of priorities, and leave room for the raise.
        let mut ranked = self.priorities.clone();
        ranked.sort_unstable();
        ranked.dedup();
        let mut normal = Self::empty();
        for (&node, place) in origins.iter().zip(0..) {
            let rank = ranked.partition_point(|&lower| lower < self.priorities[node as usize]) as u32;
            let is_chooser = choosers[node as usize] == place;
            let is_odd = if place == node { favours_odd(node) } else { !favours_odd(node) };
            let priority = u32::from(is_odd) + if place == node { 2 + 2 * rank } else { 0 };
            let onward =
                |&target: &Node| relays[target as usize].filter(|_| favours_odd(target) == is_odd).unwrap_or(target);
            match (is_chooser, place == node) {
                (true, _) => normal.push(priority, is_odd, self.successors.row(node).iter().map(onward)),
                (false, true) => normal.push(priority, is_odd, [choosers[node as usize]]),
                (false, false) => normal.push(priority, is_odd, [node]),
            }
        }
        (normal, Places { choosers, origins })
    }
}

impl Places {
    /// The winners and moves of the game, from those of its normal form.
    pub fn restore(&self, odd_wins: &StateSet, moves: &[Node]) -> (StateSet, Vec<Node>) {
        let origin = |&chooser: &Node| self.origins.get(moves[chooser as usize] as usize).copied().unwrap_or(0);
        (
            StateSet::matching(self.choosers.len(), |node| odd_wins.contains(node)),
            self.choosers.iter().map(origin).collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn players_take_turns_and_own_the_priorities_that_favour_them() {
        for seed in 0..200 {
            let (mut rng, mut game) = (fastrand::Rng::with_seed(seed), ParityGame::empty());
            let nodes = rng.u32(1..20);
            for _ in 0..nodes {
                let priority = [rng.u32(..6), u32::MAX - 1][usize::from(rng.u8(..10) == 0)];
                game.push(priority, rng.bool(), Vec::from_iter((0..rng.u32(1..4)).map(|_| rng.u32(..nodes))));
            }
            let (normal, _) = game.normalise();
            assert!(normal.len() <= 3 * game.len());
            for (node, &odd_owns) in normal.odd_owns.iter().enumerate() {
                assert_eq!(normal.priorities[node] % 2 == 1, odd_owns);
                assert!(
                    normal.successors.row(node as Node).iter().all(|&next| normal.odd_owns[next as usize] != odd_owns)
                );
            }
        }
    }
}
