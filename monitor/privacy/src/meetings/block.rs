//! One person's fixes in one cell of space and time, and the search for those that are near another block's.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::sync::Arc;

use hypermon_specs::{EARTH_RADIUS, haversine};
use rstar::primitives::GeomWithData;
use rstar::{AABB, RTree, SelectionFunction};

/// So many fixes are tried one by one before a tree is asked.
const TRIED_IN_TURN: usize = if cfg!(test) { 1 } else { 16 };
/// In metres. Bounds are loosened by this, so that rounding never hides a partner.
const SLACK: f64 = 1e-3;

/// Where somebody was at one time.
#[derive(Clone, Debug)]
pub struct Fix {
    pub time: f64,
    /// The latitude and the longitude.
    pub place: [f64; 2],
    pub file: Arc<str>,
    pub line: u64,
}

impl Fix {
    /// By time. Ties are broken by all else, so that the first of some fixes does not depend on how they came.
    pub(super) fn order(&self, other: &Self) -> Ordering {
        let numbers = |fix: &Self| [fix.time, fix.place[0], fix.place[1]];
        let by_numbers = numbers(self).partial_cmp(&numbers(other)).unwrap_or(Ordering::Equal);
        by_numbers.then_with(|| (&self.file, self.line).cmp(&(&other.file, other.line)))
    }

    /// In metres from the Earth's centre, which treats the poles and the date line like any other place.
    pub(super) fn in_space(&self) -> [f64; 3] {
        let [(north, outward), (east, forward)] = self.place.map(|degrees| degrees.to_radians().sin_cos());
        [outward * forward, outward * east, north].map(|share| share * EARTH_RADIUS)
    }
}

/// How near two fixes must be.
#[derive(Clone, Copy)]
pub(super) struct Nearness {
    pub metres: f64,
    pub seconds: f64,
}

impl Nearness {
    /// At least the straight line between two fixes that are near.
    pub fn reach(self) -> f64 {
        self.metres + SLACK
    }

    /// The very test of the policy.
    fn holds(self, one: &Fix, other: &Fix) -> bool {
        (one.time - other.time).abs() <= self.seconds
            && haversine(one.place[0], one.place[1], other.place[0], other.place[1]) < self.metres
    }

    /// A time as a fourth coordinate, on which the allowed seconds are about as long as the allowed metres.
    fn along_time(self, time: f64) -> f64 {
        time * (self.reach() / self.seconds.max(1.0))
    }
}

/// A box in space.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub low: [f64; 3],
    pub high: [f64; 3],
}

impl Bounds {
    fn of(point: [f64; 3]) -> Self {
        Self { low: point, high: point }
    }

    fn reaches(&self, other: &Self, reach: f64) -> bool {
        let gap = |axis: usize| (self.low[axis] - other.high[axis]).max(other.low[axis] - self.high[axis]).max(0.0);
        gap(0).powi(2) + gap(1).powi(2) + gap(2).powi(2) <= reach * reach
    }
}

/// A fix in space and time, with its place in its block.
type Entry = GeomWithData<[f64; 4], usize>;

pub(super) struct Block {
    pub person: usize,
    pub bounds: Bounds,
    /// In their order, once [`Block::sort`] has run.
    fixes: Vec<Fix>,
    tree: OnceCell<Box<RTree<Entry>>>,
}

impl Block {
    pub fn new(person: usize, point: [f64; 3]) -> Self {
        Self { person, bounds: Bounds::of(point), fixes: Vec::with_capacity(1), tree: OnceCell::new() }
    }

    pub fn add(&mut self, fix: Fix, point: [f64; 3]) {
        for (axis, value) in point.into_iter().enumerate() {
            self.bounds.low[axis] = self.bounds.low[axis].min(value);
            self.bounds.high[axis] = self.bounds.high[axis].max(value);
        }
        self.fixes.push(fix);
        self.tree.take();
    }

    pub fn sort(&mut self) {
        self.fixes.sort_by(Fix::order);
    }

    /// The times of its first and its last fix.
    pub fn times(&self) -> [f64; 2] {
        [self.fixes[0].time, self.fixes[self.fixes.len() - 1].time]
    }

    /// Among the fixes of both blocks that are near one of the other: the first, and the time of the last.
    pub fn contact<'a>(&'a self, other: &'a Self, nearness: Nearness) -> Option<(&'a Fix, f64)> {
        if !self.bounds.reaches(&other.bounds, nearness.reach()) {
            return None;
        }
        let (own_first, own_last) = self.ends_near(other, nearness)?;
        let (other_first, other_last) = other.ends_near(self, nearness)?;
        Some((std::cmp::min_by(own_first, other_first, |a, b| a.order(b)), own_last.time.max(other_last.time)))
    }

    /// Its first and its last fix that is near one of `other`.
    fn ends_near(&self, other: &Self, nearness: Nearness) -> Option<(&Fix, &Fix)> {
        let [start, end] = other.times();
        let timely = self.between(start, end, nearness.seconds);
        let mut near = timely.iter().filter(|fix| other.has_one_near(fix, nearness));
        let first = near.next()?;
        Some((first, near.next_back().unwrap_or(first)))
    }

    /// The fixes from `seconds` before `start` to as long after `end`.
    fn between(&self, start: f64, end: f64, seconds: f64) -> &[Fix] {
        let from_start = &self.fixes[self.fixes.partition_point(|fix| start - fix.time > seconds)..];
        &from_start[..from_start.partition_point(|fix| fix.time - end <= seconds)]
    }

    fn has_one_near(&self, fix: &Fix, nearness: Nearness) -> bool {
        let point = Bounds::of(fix.in_space());
        if !self.bounds.reaches(&point, nearness.reach()) {
            return false;
        }
        let timely = self.between(fix.time, fix.time, nearness.seconds);
        if timely.iter().take(TRIED_IN_TURN).any(|own| nearness.holds(own, fix)) {
            return true;
        }
        if timely.len() <= TRIED_IN_TURN {
            return false;
        }
        let times = [&timely[0], &timely[timely.len() - 1]].map(|own| nearness.along_time(own.time));
        let around = Around { point, reach: nearness.reach(), times };
        let mut candidates = self.tree(nearness).locate_with_selection_function(around);
        candidates.any(|entry| nearness.holds(&self.fixes[entry.data], fix))
    }

    fn tree(&self, nearness: Nearness) -> &RTree<Entry> {
        self.tree.get_or_init(|| {
            let mut entries = Vec::with_capacity(self.fixes.len());
            for (place, fix) in self.fixes.iter().enumerate() {
                let [x, y, z] = fix.in_space();
                entries.push(Entry::new([x, y, z, nearness.along_time(fix.time)], place));
            }
            Box::new(RTree::bulk_load(entries))
        })
    }
}

/// The part of a tree in which a fix may have a partner.
struct Around {
    point: Bounds,
    reach: f64,
    times: [f64; 2],
}

impl SelectionFunction<Entry> for Around {
    fn should_unpack_parent(&self, envelope: &AABB<[f64; 4]>) -> bool {
        let ([low @ .., start], [high @ .., end]) = (envelope.lower(), envelope.upper());
        start <= self.times[1] && end >= self.times[0] && self.point.reaches(&Bounds { low, high }, self.reach)
    }
}
