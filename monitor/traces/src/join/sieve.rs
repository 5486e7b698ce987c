//! Finds, in one pass over a group's sorted members, the few that may have a partner. Only those need a tree.

use std::collections::VecDeque;

use super::arrival::Participant;
use crate::plan::sieve::{Across, Reach, Sieve};
use crate::thresholds;

/// Few enough to stay in the cache. Cells that share a slot only make the sieve coarser.
const MOST_SLOTS: usize = if thresholds::ARE_TINY { 4 } else { 1 << 13 };
/// A point with so many others in the reach of its `x` passes without a look at the rest.
const MOST_LOOKS: usize = if thresholds::ARE_TINY { 3 } else { 128 };

/// A member of a group.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    /// The bits of a double, changed so that they order as it does.
    x: u64,
    y: f64,
    /// Its group, and in the lowest bit whether it is in a tree.
    group: u32,
    pub participant: Participant,
}

impl Point {
    /// An `x` of NaN marks a member that the sieve cannot place: see [`Coordinate`](crate::plan::sieve::Coordinate).
    #[inline(always)]
    pub fn new(group: u32, participant: Participant, [x, y]: [f64; 2]) -> Self {
        let bits = x.to_bits();
        let x = if x.is_nan() { u64::MAX } else { bits ^ ((bits as i64 >> 63) as u64 | 1 << 63) };
        Self { x, y, group: group << 1, participant }
    }

    #[inline(always)]
    fn x(&self) -> f64 {
        f64::from_bits(self.x ^ ((!self.x as i64 >> 63) as u64 | 1 << 63))
    }

    pub fn place(&self) -> [f64; 2] {
        [self.x(), self.y]
    }

    #[inline(always)]
    pub fn group(&self) -> u32 {
        self.group >> 1
    }

    #[inline(always)]
    pub fn order(&self) -> u128 {
        u128::from(self.group()) << 64 | u128::from(self.x)
    }

    #[inline(always)]
    pub fn is_awake(&self) -> bool {
        self.group & 1 == 1
    }

    pub fn wake(&mut self) {
        self.group |= 1;
    }

    #[inline(always)]
    fn stands_for(&self, side: usize) -> bool {
        self.participant.sides() & 1 << side != 0
    }
}

/// Adds to `found` the place of each sleeping point that may have a partner, some of them twice. Returns `None` if it
/// cannot tell.
pub(super) fn sift(sieve: &Sieve, points: &[Point], found: &mut Vec<u32>) -> Option<()> {
    let first = points.first()?.x();
    let last = points.last()?.x();
    let y = match sieve.y {
        _ if last.is_nan() => return None,
        Across::Reach(reach) => reach,
        Across::Longitude(angle) => {
            // The margin covers asin(x) > x, which stays below it up to x = 1/2.
            let cosine = Some(first.abs().max(last.abs()).to_radians().cos()).filter(|&cosine| cosine > 2.0 * angle)?;
            let east = 1.1 * (angle / cosine).to_degrees();
            let wraps = |(point, _): &(&Point, u32)| point.y.abs() + east >= 180.0 && !point.is_awake();
            found.extend(points.iter().zip(0..).filter(wraps).map(|(_, place)| place));
            Reach::within(east)
        }
    };
    let is_mutual = sieve.excludes_self && sieve.x.is_centred() && y.is_centred();
    if is_mutual && points.iter().all(|point| point.participant.sides() == 0b11) {
        let mut in_near_cells = Vec::new();
        pass_once(Grid::new(y, points.len(), (f64::NEG_INFINITY, 0)), sieve.x, points, &mut in_near_cells);
        found.extend(in_near_cells.into_iter().filter(|&place| may_have_neighbour(points, place as usize, sieve.x, y)));
        return Some(());
    }
    for side in 0..2 {
        let x = sieve.x.seen_from(side);
        let y = y.seen_from(side);
        match y.width().is_finite() {
            true => {
                let grid = Grid::new(y, points.len(), [0; 2]);
                pass(Newest { grid, excludes_self: sieve.excludes_self }, x, side, points, found)
            }
            false => pass(Extremes { y, rising: VecDeque::new() }, x, side, points, found),
        }
    }
    Some(())
}

/// What is known of the `y` of the points that have been passed.
trait Window {
    fn add(&mut self, place: u32, y: f64);
    /// Whether one from `first` on may be a partner for the point at `own`. Each call has a `first` no less than
    /// before.
    fn has_partner(&mut self, first: u32, own: u32, y: f64) -> bool;
}

/// Slides a window of width `x` along the points, and notes each sleeping one of `side` that may have a partner in it.
#[inline(never)]
fn pass(mut window: impl Window, x: Reach, side: usize, points: &[Point], found: &mut Vec<u32>) {
    let mut first = 0;
    let mut end = 0;
    for (point, place) in points.iter().zip(0..).filter(|(point, _)| point.stands_for(side) && !point.is_awake()) {
        let least = x.least(point.x());
        let most = x.most(point.x());
        while let Some(next) = points.get(end).filter(|next| next.x() <= most) {
            if next.stands_for(1 - side) {
                window.add(end as u32, next.y);
            }
            end += 1;
        }
        while points.get(first).is_some_and(|old| old.x() < least) {
            first += 1;
        }
        if window.has_partner(first as u32, place, point.y) {
            found.push(place);
        }
    }
}

/// Where any two neighbours may be partners, each point need only look back, at the newest one of each cell: an older
/// one within its reach is within that one's reach too, and so has been found already.
#[inline(never)]
fn pass_once(mut grid: Grid<(f64, u32)>, x: Reach, points: &[Point], found: &mut Vec<u32>) {
    for (point, place) in points.iter().zip(0..) {
        let least = x.least(point.x()).max(f64::MIN);
        let cells = grid.cells_around(point.y);
        let Some(newest) = cells.map(|cells| cells.map(|cell| *grid.slot(cell))) else {
            return found.extend((0..points.len() as u32).filter(|&place| !points[place as usize].is_awake()));
        };
        if newest.iter().fold(false, |any, &(x, _)| any | (x >= least)) {
            let near = newest.into_iter().filter(|&(x, _)| x >= least).map(|(_, other)| other);
            found.extend(near.chain([place]).filter(|&place| !points[place as usize].is_awake()));
        }
        *grid.slot(grid.cell(point.y)) = (point.x(), place);
    }
}

/// A closer look than cells allow, for points that all may be partners of each other.
fn may_have_neighbour(points: &[Point], place: usize, x: Reach, y: Reach) -> bool {
    let own = points[place];
    let xs = x.least(own.x())..=x.most(own.x());
    let ys = y.least(own.y)..=y.most(own.y);
    let before = points[..place].iter().rev().take_while(|other| other.x() >= *xs.start());
    let after = points[place + 1..].iter().take_while(|other| other.x() <= *xs.end());
    before.chain(after).enumerate().any(|(looks, other)| ys.contains(&other.y) || looks == MOST_LOOKS)
}

/// Cuts a `y` that is bounded on both sides into cells of that width.
struct Grid<T> {
    y: Reach,
    scale: f64,
    slots: Vec<T>,
}

impl<T: Clone> Grid<T> {
    fn new(y: Reach, points: usize, empty: T) -> Self {
        let slots = vec![empty; (8 * points).next_power_of_two().min(MOST_SLOTS)];
        Self { y, scale: 0.999 / y.width().max(1e-9), slots }
    }

    #[inline(always)]
    fn cell(&self, y: f64) -> i64 {
        (y * self.scale) as i64
    }

    /// Those in which a partner can lie. `None` if `y` is so large that rounding blurs them.
    #[inline(always)]
    fn cells_around(&self, y: f64) -> Option<[i64; 2]> {
        let low = self.cell(self.y.least(y));
        let high = self.cell(self.y.most(y));
        (high.abs_diff(low) <= 1).then_some([low, high])
    }

    #[inline(always)]
    fn slot(&mut self, cell: i64) -> &mut T {
        let mixed = (cell as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        let place = mixed as usize & (self.slots.len() - 1);
        &mut self.slots[place]
    }
}

/// For a `y` that is bounded on both sides: per cell, the two newest places, each plus one.
struct Newest {
    grid: Grid<[u32; 2]>,
    excludes_self: bool,
}

impl Window for Newest {
    #[inline(always)]
    fn add(&mut self, place: u32, y: f64) {
        let slot = self.grid.slot(self.grid.cell(y));
        *slot = [place + 1, slot[0]];
    }

    #[inline(always)]
    fn has_partner(&mut self, first: u32, own: u32, y: f64) -> bool {
        let Some([low, high]) = self.grid.cells_around(y) else { return true };
        let skipped = if self.excludes_self { own + 1 } else { u32::MAX };
        let mut is_taken = |cell: i64| {
            let [newest, before] = *self.grid.slot(cell);
            (if newest == skipped { before } else { newest }) > first
        };
        is_taken(low) | is_taken(high)
    }
}

/// For a `y` that is bounded on one side: the places that no later one outdoes, with the best first.
struct Extremes {
    y: Reach,
    /// Each with its `y`, negated if the larger ones are better.
    rising: VecDeque<(u32, f64)>,
}

impl Window for Extremes {
    #[inline(always)]
    fn add(&mut self, place: u32, y: f64) {
        let y = if self.y.is_open_above() { -y } else { y };
        while self.rising.pop_back_if(|(_, known)| *known >= y).is_some() {}
        self.rising.push_back((place, y));
    }

    #[inline(always)]
    fn has_partner(&mut self, first: u32, _: u32, y: f64) -> bool {
        while self.rising.pop_front_if(|(place, _)| *place < first).is_some() {}
        let bound = if self.y.is_open_above() { -self.y.least(y) } else { self.y.most(y) };
        self.rising.front().is_some_and(|&(_, best)| best <= bound)
    }
}
