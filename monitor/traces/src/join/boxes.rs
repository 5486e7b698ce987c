//! Accepting groups of two sides whose rest has orderings, bands, distances or several `!=`.
//!
//! A member is in one of two forests. An arrival takes all its partners out of the waiting one, so each is
//! found once, and asks the matched one only if that gave it none.

use std::ops::ControlFlow;

use super::forest::Forest;
use super::probe::Probe;
use super::tree::{Space, Tree};
use crate::cell::{Cell, Interner};
use crate::matches::Matches;
use crate::plan::atoms::{Mask, members};
use crate::plan::rest::Rest;
use crate::store::TraceIndex;

const NONE: u32 = u32::MAX;

/// An arrival with its values read.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    /// The number of its group.
    pub pool: usize,
    pub rest: &'a Rest,
    pub trace: TraceIndex,
    pub sides: Mask,
    pub step: u32,
    pub values: &'a [Cell],
}

/// The members of a group that stand for the same sides.
struct Crowd {
    sides: Mask,
    waiting: Forest,
    matched: Forest,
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
    groups: Vec<Vec<Crowd>>,
    others: Vec<Link>,
    cells: usize,
}

impl Boxes {
    /// Warms the way down to where each arrival will wait, which is also where it looks for partners.
    pub fn warm<'a>(&self, arrivals: impl Iterator<Item = Member<'a>>, values: &Interner) {
        let tree = |arrival: Member<'a>| {
            let crowd = self.groups.get(arrival.pool)?.iter().find(|crowd| crowd.sides == arrival.sides)?;
            let strips = arrival.rest.strips[arrival.sides.trailing_zeros() as usize];
            Some((crowd.waiting.tree_for(strips, arrival.values, values)?, arrival.values))
        };
        Tree::warm(arrivals.filter_map(tree).collect(), values);
    }

    pub fn arrive(&mut self, arrival: &Member<'_>, values: &Interner, matches: &mut Matches) {
        if arrival.pool >= self.groups.len() {
            self.groups.resize_with(arrival.pool + 1, Vec::new);
        }
        let Self { groups, others, cells } = self;
        let Member { rest, trace, step, values: point, .. } = *arrival;
        let crowds = &mut groups[arrival.pool];
        let land = |side: usize| {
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
            let asked = |crowd: &Crowd| side == 1 && rest.symmetric && arrival.sides & crowd.sides == 0b11;
            for crowd in crowds.iter_mut().filter(|crowd| crowd.sides & 1 << (1 - side) != 0 && !asked(crowd)) {
                let land = land(1 - side);
                let Some(probe) = Probe::new(land.0.constraints, point, values) else { break };
                let admits = |partner: &[Cell]| rest.admits(values, in_side_order(side, point, partner));
                crowd.waiting.extract(land, &probe, &mut |partner, payload| {
                    let admitted = admits(partner);
                    if admitted {
                        for link in std::iter::successors(Some(Link::of(payload)), |link| {
                            others.get(link.next as usize).copied()
                        }) {
                            matches.report(&in_side_order(side, trace, link.trace), step);
                        }
                        crowd.matched.insert(land, partner, payload, |_| {});
                    }
                    admitted
                });
                if !matches.involves(trace) {
                    let mut first = |partner: &[Cell], payload| {
                        if admits(partner) { ControlFlow::Break(payload) } else { ControlFlow::Continue(()) }
                    };
                    if let ControlFlow::Break(payload) = crowd.matched.search(land, &probe, &mut first) {
                        matches.report(&in_side_order(side, trace, Link::of(payload).trace), step);
                    }
                }
            }
        }
        let place = crowds.iter().position(|crowd| crowd.sides == arrival.sides).unwrap_or_else(|| {
            crowds.reserve_exact(1);
            crowds.push(Crowd { sides: arrival.sides, waiting: Forest::default(), matched: Forest::default() });
            crowds.len() - 1
        });
        let waits = !matches.involves(trace);
        let tree = if waits { &mut crowds[place].waiting } else { &mut crowds[place].matched };
        let is_new = tree.insert(
            land(arrival.sides.trailing_zeros() as usize),
            point,
            Link { trace, next: NONE }.cell(),
            |known| {
                if waits {
                    others.push(Link::of(*known));
                    *known = Link { trace, next: others.len() as u32 - 1 }.cell();
                }
            },
        );
        *cells += if is_new { point.len() + 1 } else { 1 };
    }

    pub fn bytes(&self) -> usize {
        // Slack in the leaves and the splits above them add about half.
        self.cells * size_of::<Cell>() * 3 / 2 + self.groups.len() * (size_of::<Vec<Crowd>>() + size_of::<Crowd>())
    }
}

fn in_side_order<T>(side: usize, own: T, partner: T) -> [T; 2] {
    if side == 0 { [own, partner] } else { [partner, own] }
}
