//! Zielonka's recursive algorithm (1998), on a stack of its own.
//!
//! It skips the second recursive call when the opponent's winnings attract nothing more.

use super::Node;
use super::subgame::{Subgame, Top};
use crate::GaveUp;

/// A call that waits for the solution of what lies below its top.
struct Call {
    highest: Node,
    top: Top,
}

/// Leaves every node on the trail, with its winner.
pub(super) fn solve(game: &mut Subgame<'_>) -> Result<(), GaveUp> {
    let mut calls = Vec::new();
    let mut lost = Vec::new();
    let mut from = 0;
    loop {
        while let Some(highest) = game.highest(from)? {
            let top = game.remove_top(highest)?;
            from = top.below;
            calls.push(Call { highest, top });
        }
        let call = loop {
            let Some(call) = calls.pop() else { return Ok(()) };
            find_losses(game, &call, &mut lost)?;
            if !lost.is_empty() {
                break call;
            }
        };
        // The opponent's winnings below are closed under attraction there, so only the losses can attract more.
        let opponent = !call.top.odd;
        game.restore(call.top.seeds.start, |odd_wins| odd_wins == opponent)?;
        let start = game.trail.len();
        for node in lost.drain(..) {
            game.remove(node, opponent);
        }
        game.attract(start, opponent)?;
        from = call.highest;
    }
}

/// Finds the nodes of the top's attractor from which the opponent gets to what it won below in one move.
fn find_losses(game: &mut Subgame<'_>, call: &Call, lost: &mut Vec<Node>) -> Result<(), GaveUp> {
    let Top { odd, ref seeds, .. } = call.top;
    // An attracted node can move, or must move, to one attracted earlier, so only seeds are lost at once.
    for place in seeds.clone() {
        let node = game.trail[place];
        let in_call = |&target: &Node| game.place(target) >= Some(seeds.start);
        let owner_wins = |&target: &Node| game.odd_wins(target) == game.odd_owns(node);
        let escape = game.successors(node)?.iter().copied().filter(owner_wins).find(in_call);
        if let Some(target) = escape {
            game.set_move(node, target);
        }
        if escape.is_some() != (game.odd_owns(node) == odd) {
            lost.push(node);
        }
    }
    Ok(())
}
