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
    /// Where the top's attractor ends on the trail.
    end: usize,
}

/// Leaves every node on the trail, with its winner.
pub(super) fn solve(game: &mut Subgame<'_>) -> Result<(), GaveUp> {
    let mut calls: Vec<Call> = Vec::new();
    let mut from = 0;
    loop {
        while let Some(highest) = game.highest(from)? {
            let top = game.remove_top(highest)?;
            from = top.below;
            calls.push(Call { highest, top, end: game.trail.len() });
        }
        let call = loop {
            let Some(call) = calls.pop() else { return Ok(()) };
            if !top_is_won(game, &call)? {
                break call;
            }
        };
        let opponent = !call.top.odd;
        game.regroup(call.top.seeds.start, opponent, |odd_wins| odd_wins == opponent)?;
        from = call.highest;
    }
}

/// Whether the top's player can keep the play out of what the opponent won below it.
fn top_is_won(game: &mut Subgame<'_>, call: &Call) -> Result<bool, GaveUp> {
    let Top { odd, ref seeds, .. } = call.top;
    for place in seeds.start..call.end {
        let node = game.trail[place];
        if game.odd_owns(node) == odd && place >= seeds.end {
            continue;
        }
        let in_call = |&target: &Node| game.place(target) >= Some(seeds.start);
        let owner_wins = |&target: &Node| game.odd_wins(target) == game.odd_owns(node);
        let escape = game.successors(node)?.iter().copied().filter(owner_wins).find(in_call);
        match (game.odd_owns(node) == odd, escape) {
            (true, Some(target)) => game.set_move(node, target),
            (false, None) => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}
