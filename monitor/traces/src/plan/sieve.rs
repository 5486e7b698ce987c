//! What the sieve needs to know of a rest: up to two values, `x` and `y`, in which every partner lies near a member or
//! on one side of it. The other constraints are left to the trees.

use hypermon_specs::EARTH_RADIUS;

use super::constraint::{Constraint, SLACK};

#[derive(Debug)]
pub(crate) struct Sieve {
    /// Per side, the values that it reads: `x`, then `y`, then any that must just be usual for those two to count.
    pub coordinates: [Vec<Coordinate>; 2],
    pub x: Reach,
    pub y: Across,
    /// Whether a member that stands for both sides is no partner of its own.
    pub excludes_self: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Coordinate {
    /// Into the side's sources.
    pub index: usize,
    /// A value is usual if it is a double no further from 0 than this.
    pub limit: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Across {
    Reach(Reach),
    /// `x` is a latitude, and `y` a longitude within this many radians on the sphere.
    Longitude(f64),
}

/// How far below and above the value of side 0 that of side 1 may lie.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    low: End,
    high: End,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct End {
    /// Away from the value, so that the smaller end is the tighter one.
    distance: f64,
    /// Whether a partner may lie right on it. Only a strict ordering says no, and its distance is 0.
    included: bool,
}

impl End {
    const OPEN: Self = Self::at(f64::INFINITY);

    const fn at(distance: f64) -> Self {
        Self { distance, included: true }
    }

    /// The most that lies within this end, above `value`.
    #[inline(always)]
    fn above(self, value: f64) -> f64 {
        match self.included {
            true => value + self.distance + (value.abs() + self.distance.abs()) * SLACK,
            false => value.next_down(),
        }
    }

    fn tighter(self, other: Self) -> Self {
        if other < self { other } else { self }
    }
}

impl Reach {
    pub const fn within(distance: f64) -> Self {
        Self { low: End::at(distance), high: End::at(distance) }
    }

    /// As a member of `side` sees it.
    pub fn seen_from(self, side: usize) -> Self {
        if side == 0 { self } else { Self { low: self.high, high: self.low } }
    }

    #[inline(always)]
    pub fn least(self, value: f64) -> f64 {
        -self.low.above(-value)
    }

    #[inline(always)]
    pub fn most(self, value: f64) -> f64 {
        self.high.above(value)
    }

    pub fn width(self) -> f64 {
        self.low.distance + self.high.distance
    }

    /// Whether it goes as far below as above, and ends there.
    pub fn is_centred(self) -> bool {
        self.low == self.high && self.low.included && (0.0..f64::INFINITY).contains(&self.low.distance)
    }

    pub fn is_open_above(self) -> bool {
        self.high == End::OPEN
    }
}

/// An ordering or a band, with the index that it reads on each side.
fn reach_of(constraint: &Constraint) -> Option<([usize; 2], Reach)> {
    match *constraint {
        Constraint::Order { own, other, above, or_equal, .. } => {
            let reach = Reach { low: End { distance: 0.0, included: or_equal }, high: End::OPEN };
            Some(([other, own], reach.seen_from(usize::from(!above))))
        }
        Constraint::Band { own, other, low, high, inside: true, .. } if low < f64::INFINITY && high > f64::MIN => {
            Some(([other, own], Reach { low: End::at(-low), high: End::at(high) }))
        }
        _ => None,
    }
}

impl Sieve {
    /// The `x` and `y` of a member of `side`, whose sources `read` gives. `x` is NaN if a value is unusual.
    #[inline(always)]
    pub fn place(&self, side: usize, mut read: impl FnMut(usize) -> f64) -> [f64; 2] {
        let mut x = 0.0;
        let mut y = 0.0;
        let mut is_usual = true;
        for (axis, coordinate) in self.coordinates[side].iter().enumerate() {
            let value = read(coordinate.index);
            x = if axis == 0 { value } else { x };
            y = if axis == 1 { value } else { y };
            is_usual &= value.abs() <= coordinate.limit;
        }
        [if is_usual { x } else { f64::NAN }, y]
    }

    /// Takes the constraints on side 1. With `shared`, one member can stand for both sides.
    pub fn new(constraints: &[Constraint], shared: bool) -> Option<Self> {
        let mut reaches: Vec<([usize; 2], Reach)> = Vec::new();
        for (indexes, reach) in constraints.iter().filter_map(reach_of) {
            match reaches.iter_mut().find(|(known, _)| *known == indexes) {
                Some((_, all)) => *all = Reach { low: all.low.tighter(reach.low), high: all.high.tighter(reach.high) },
                None => reaches.push((indexes, reach)),
            }
        }
        let (bands, open): (Vec<_>, Vec<_>) = reaches.into_iter().partition(|(_, reach)| reach.width().is_finite());
        let plain = |(indexes, reach)| (indexes, f64::MAX, Across::Reach(reach));
        // Each axis has the index that either side reads, the limit of its usual values, and its reach. Closed ones go
        // first.
        let mut axes: Vec<_> = bands.into_iter().map(plain).collect();
        for constraint in constraints {
            if let Constraint::Distance { own, other, metres, within: true, .. } = *constraint {
                let angle = (metres.max(0.0) + 1e-6) / EARTH_RADIUS;
                axes.push(([other[0], own[0]], 90.0, Across::Reach(Reach::within(1.01 * angle.to_degrees()))));
                axes.push(([other[1], own[1]], 180.0, Across::Longitude(angle)));
            }
        }
        axes.extend(open.into_iter().map(plain));
        // A distance says nothing of latitudes unless its longitudes are usual too.
        axes.truncate(if matches!(axes.get(2), Some((.., Across::Longitude(_)))) { 3 } else { 2 });
        let (.., Across::Reach(x)) = *axes.first()? else { return None };
        let coordinates = [0, 1].map(|side| {
            axes.iter().map(|&(indexes, limit, _)| Coordinate { index: indexes[side], limit }).collect::<Vec<_>>()
        });
        let differs = |constraint: &Constraint| matches!(constraint, Constraint::Differ { own, other } if own == other);
        (!shared || coordinates[0] == coordinates[1]).then(|| Self {
            coordinates,
            x,
            y: axes.get(1).map_or(Across::Reach(Reach::within(1.0)), |&(.., across)| across),
            excludes_self: constraints.iter().any(differs),
        })
    }
}
