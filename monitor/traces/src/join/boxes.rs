//! Accepting groups of two sides whose rest has orderings, bands, distances or several `!=`.
//!
//! A member is in one of two forests: `waiting` until it is in a match, and then `matched`. An arrival takes all its
//! partners out of the first, so each is found once, and searches the second only if that gave it none.

use super::forest::Forest;
use super::matched::Matched;
use super::probe::Probe;
use super::tree::Space;
use crate::cell::{Cell, Interner};
use crate::matches::Matches;
use crate::plan::atoms::{Mask, members};
use crate::plan::rest::Rest;
use crate::store::TraceIndex;

const NONE: u32 = u32::MAX;

/// An arrival with its values read.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    /// Its group's place among those that these boxes hold.
    pub place_in_lot: usize,
    pub rest: &'a Rest,
    pub trace: TraceIndex,
    pub sides: Mask,
    pub step: u32,
    pub values: &'a [Cell],
}

/// The members of a group that stand for the same sides.
struct Forests {
    sides: Mask,
    waiting: Forest,
    matched: Matched,
}

/// A trace at a point, and the place in `Boxes::others` of one more that waits there.
#[derive(Clone, Copy)]
struct Link {
    trace: TraceIndex,
    next: u32,
}

impl Link {
    fn cell(self) -> Cell {
        Cell(u64::from(self.trace.0) << 32 | u64::from(self.next))
    }

    fn of(cell: Cell) -> Self {
        Self { trace: TraceIndex((cell.0 >> 32) as u32), next: cell.0 as u32 }
    }
}

#[derive(Default)]
pub(super) struct Boxes {
    groups: Vec<Vec<Forests>>,
    others: Vec<Link>,
    cells: usize,
}

impl Boxes {
    /// Reports the matches of `arrival`, and then adds it to its group.
    pub fn arrive(&mut self, arrival: &Member<'_>, values: &Interner, matches: &mut Matches) {
        if arrival.place_in_lot >= self.groups.len() {
            self.groups.resize_with(arrival.place_in_lot + 1, Vec::new);
        }
        let Self { groups, others, cells } = self;
        let Member { rest, trace, step, values: point, .. } = *arrival;
        let by_sides = &mut groups[arrival.place_in_lot];
        let space_of = |side: usize| {
            (
                Space { dimensions: rest.sources[side].len(), constraints: &rest.constraints[side], values },
                rest.strips[side],
            )
        };
        if arrival.sides == 0b11 && rest.admits(values, [point, point]) {
            matches.report(&[trace, trace], step);
        }
        for side in members(arrival.sides) {
            // Between members of both sides, a symmetric rest has been asked already.
            let asked = |forests: &Forests| side == 1 && rest.symmetric && arrival.sides & forests.sides == 0b11;
            for forests in by_sides.iter_mut().filter(|forests| forests.sides & 1 << (1 - side) != 0 && !asked(forests))
            {
                let space = space_of(1 - side);
                let Some(probe) = Probe::new(space.0.constraints, point, values) else { break };
                let admits = |partner: &[Cell]| rest.admits(values, in_side_order(side, point, partner));
                forests.waiting.extract(space, &probe, &mut |partner, payload| {
                    let admitted = admits(partner);
                    if admitted {
                        let mut next = Some(Link::of(payload));
                        while let Some(link) = next {
                            matches.report(&in_side_order(side, trace, link.trace), step);
                            next = others.get(link.next as usize).copied();
                        }
                        forests.matched.add(partner, payload);
                    }
                    admitted
                });
                if !matches.involves(trace)
                    && let Some(payload) = forests.matched.find(space, &probe, admits)
                {
                    matches.report(&in_side_order(side, trace, Link::of(payload).trace), step);
                }
            }
        }
        let place = by_sides.iter().position(|forests| forests.sides == arrival.sides).unwrap_or_else(|| {
            by_sides.reserve_exact(1);
            by_sides.push(Forests { sides: arrival.sides, waiting: Forest::default(), matched: Matched::default() });
            by_sides.len() - 1
        });
        let payload = Link { trace, next: NONE }.cell();
        let is_new = if matches.involves(trace) {
            by_sides[place].matched.add(point, payload)
        } else {
            by_sides[place].waiting.insert(space_of(arrival.sides.trailing_zeros() as usize), point, payload, |known| {
                others.push(Link::of(*known));
                *known = Link { trace, next: others.len() as u32 - 1 }.cell();
            })
        };
        *cells += if is_new { point.len() + 1 } else { 1 };
    }

    pub fn bytes(&self) -> usize {
        // Slack in the leaves and the splits above them add about half.
        self.cells * size_of::<Cell>() * 3 / 2 + self.groups.len() * (size_of::<Vec<Forests>>() + size_of::<Forests>())
    }
}

fn in_side_order<T>(side: usize, own: T, partner: T) -> [T; 2] {
    if side == 0 { [own, partner] } else { [partner, own] }
}
