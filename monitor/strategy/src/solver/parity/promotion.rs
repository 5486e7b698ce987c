//! Priority promotion (Benerecetti, Dell'Erba and Mogavero, 2016).
//!
//! The game is split into regions from the highest priority down. A region that the opponent can leave only upwards
//! joins the lowest region it can be left for; one that cannot be left at all is won.

use super::subgame::{Subgame, Top};
use crate::GaveUp;

/// Leaves every node on the trail, with its winner.
pub(super) fn solve(game: &mut Subgame<'_>) -> Result<(), GaveUp> {
    let mut regions: Vec<Top> = Vec::new();
    // The trail before `solved` is final, and no node before `first` is unsolved.
    let (mut solved, mut first) = (0, 0);
    while let Some(highest) = game.highest(regions.last().map_or(first, |region| region.below))? {
        if regions.is_empty() {
            first = highest;
        }
        regions.push(game.remove_top(highest)?);
        while let Some(region) = regions.last().cloned()
            && is_closed(game, &region)?
        {
            let exit = lowest_exit(game, &region)?.filter(|&place| place >= solved);
            let kept = exit.map_or(0, |place| regions.partition_point(|higher| higher.seeds.start <= place));
            game.regroup(regions[kept].seeds.start, region.odd, |place, _| place >= region.seeds.start)?;
            regions.truncate(kept);
            if exit.is_none() {
                solved = game.trail.len();
            }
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

/// The latest place on the trail, before the newest region, to which the opponent can move from it.
fn lowest_exit(game: &Subgame<'_>, region: &Top) -> Result<Option<usize>, GaveUp> {
    let mut lowest = None;
    for &node in game.trail[region.seeds.start..].iter().filter(|&&node| game.odd_owns(node) != region.odd) {
        let places = game.successors(node)?.iter().filter_map(|&target| game.place(target));
        lowest = lowest.max(places.filter(|&place| place < region.seeds.start).max());
    }
    Ok(lowest)
}
