//! A member's constraints with its values put in: the test that skips boxes with no partner in them.

use hypermon_specs::EARTH_RADIUS;
use smallvec::SmallVec;

use crate::plan::constraint::Constraint;
use crate::store::{Cell, Interner};

/// Bounds are loosened by this share, so that rounding never hides a partner.
const SLACK: f64 = 1e-12;

enum Demand {
    Differ {
        dimension: usize,
        value: Cell,
    },
    Order {
        dimension: usize,
        value: Cell,
        above: bool,
        or_equal: bool,
        or_undefined: bool,
    },
    Band {
        dimension: usize,
        low: f64,
        high: f64,
        inside: bool,
    },
    /// `limit` is the haversine of the radius.
    Distance {
        dimensions: [usize; 2],
        place: [f64; 2],
        cosine: f64,
        limit: f64,
        within: bool,
    },
}

pub(crate) struct Probe<'a> {
    demands: SmallVec<[Demand; 4]>,
    values: &'a Interner,
}

impl<'a> Probe<'a> {
    /// `None` if no partner can exist.
    #[inline]
    pub fn new(constraints: &[Constraint], member: &[Cell], values: &'a Interner) -> Option<Self> {
        let mut demands = SmallVec::new();
        for constraint in constraints {
            let (demand, defined, or_undefined) = match *constraint {
                Constraint::Differ { own, other } => {
                    (Demand::Differ { dimension: own, value: member[other] }, true, false)
                }
                Constraint::Order { own, other, above, or_equal, or_undefined } => {
                    let value = member[other];
                    (
                        Demand::Order { dimension: own, value, above, or_equal, or_undefined },
                        value.orders_with(value),
                        or_undefined,
                    )
                }
                Constraint::Band { own, other, low, high, inside, or_undefined } => {
                    let value = values.number(member[other]);
                    let slack = |bound: f64| (value.abs() + bound.abs()) * if inside { SLACK } else { -SLACK };
                    let (low, high) = (value + low - slack(low), value + high + slack(high));
                    (Demand::Band { dimension: own, low, high, inside }, !value.is_nan(), or_undefined)
                }
                Constraint::Distance { own, other, metres, within, or_undefined } => {
                    let place = other.map(|index| values.number(member[index]));
                    let half_angle = ((metres.max(0.0) + if within { 1e-6 } else { -1e-6 }) / EARTH_RADIUS / 2.0)
                        .clamp(0.0, std::f64::consts::FRAC_PI_2);
                    let limit = half_angle.sin().powi(2) * if within { 1.0 + 1e3 * SLACK } else { 1.0 - 1e3 * SLACK };
                    let demand =
                        Demand::Distance { dimensions: own, place, cosine: place[0].to_radians().cos(), limit, within };
                    (demand, !place[0].is_nan() && !place[1].is_nan(), or_undefined)
                }
            };
            match (defined, or_undefined) {
                (true, _) => demands.push(demand),
                (false, true) => {}
                (false, false) => return None,
            }
        }
        Some(Self { demands, values })
    }

    /// Whether the box between `low` and `high` may hold a partner. A NaN, which is any bound that is no number, rules out nothing.
    #[inline]
    pub fn reaches(&self, low: &[Cell], high: &[Cell]) -> bool {
        let range = |dimension: usize| (self.values.number(low[dimension]), self.values.number(high[dimension]));
        self.demands.iter().all(|demand| match *demand {
            Demand::Differ { dimension, value } => low[dimension] != value || high[dimension] != value,
            Demand::Order { dimension, value, above, or_equal, or_undefined } => {
                let (low, high) = (low[dimension], high[dimension]);
                let order = if above { self.values.compare(value, high) } else { self.values.compare(low, value) };
                order.is_lt()
                    || (or_equal && order.is_eq())
                    || (or_undefined && !(low.orders_with(value) && high.orders_with(value)))
            }
            Demand::Band { dimension, low, high, inside } => {
                let (least, most) = range(dimension);
                let ruled_out = if inside { most < low || least > high } else { least > low && most < high };
                !ruled_out || least.is_nan() || most.is_nan()
            }
            Demand::Distance { dimensions, place, cosine, limit, within } => {
                let ((south, north), (west, east)) = (range(dimensions[0]), range(dimensions[1]));
                let on_earth = place[0].abs() <= 90.0 && south >= -90.0 && north <= 90.0 && west <= east;
                let nearest = [(south - place[0]).max(place[0] - north), (west - place[1]).max(place[1] - east)];
                let farthest = [(north - place[0]).max(place[0] - south), (east - place[1]).max(place[1] - west)];
                // A cosine changes by no more than its angle does.
                let drift = farthest[0].to_radians();
                let ruled_out = if within {
                    let around = nearest[1].min(360.0 - farthest[1]);
                    haversine_below(nearest[0]) + cosine * (cosine - drift).max(0.0) * haversine_below(around) > limit
                } else {
                    haversine_above(farthest[0]) + cosine * (cosine + drift) * haversine_above(farthest[1]) < limit
                };
                !(on_earth && ruled_out)
            }
        })
    }
}

/// At most sin²(x/2), for x up to 180 degrees.
#[inline]
fn haversine_below(degrees: f64) -> f64 {
    let half = degrees.max(0.0).to_radians() / 2.0;
    (half - half * half * half * (1.0 / 6.0)).powi(2)
}

#[inline]
fn haversine_above(degrees: f64) -> f64 {
    (degrees.to_radians() / 2.0).powi(2)
}

/// The dimension along which cutting a box helps probes most. `None` if it is a point.
pub(crate) fn best_cut(constraints: &[Constraint], low: &[Cell], high: &[Cell], values: &Interner) -> Option<usize> {
    const METRES_PER_DEGREE: f64 = EARTH_RADIUS * std::f64::consts::PI / 180.0;
    // Per dimension: the range that a probe covers, and how soon to cut if none is narrower than the box.
    let mut windows: SmallVec<[(f64, f64, u8); 4]> =
        smallvec::smallvec![(f64::NEG_INFINITY, f64::INFINITY, 3); low.len()];
    let mut narrow = |dimension: usize, low: f64, high: f64, rank: u8| {
        let window = &mut windows[dimension];
        *window = (window.0.max(low), window.1.min(high), window.2.min(rank));
    };
    for constraint in constraints {
        match *constraint {
            Constraint::Differ { own, .. } => narrow(own, f64::NEG_INFINITY, f64::INFINITY, 1),
            Constraint::Order { own, above: true, .. } => narrow(own, 0.0, f64::INFINITY, 0),
            Constraint::Order { own, .. } => narrow(own, f64::NEG_INFINITY, 0.0, 0),
            Constraint::Band { own, low, high, inside: true, .. } => {
                narrow(own, low, high, if (high - low).is_finite() { 2 } else { 0 })
            }
            Constraint::Band { own, .. } => narrow(own, f64::NEG_INFINITY, f64::INFINITY, 0),
            Constraint::Distance { own, metres, .. } => {
                own.into_iter().for_each(|own| narrow(own, -metres / METRES_PER_DEGREE, metres / METRES_PER_DEGREE, 2));
            }
        }
    }
    let spread = (0..low.len()).filter(|&dimension| low[dimension] != high[dimension]);
    let windows_across = |dimension: usize| {
        let (extent, width) = (
            values.number(high[dimension]) - values.number(low[dimension]),
            windows[dimension].1 - windows[dimension].0,
        );
        match width.is_finite() {
            // Values that are no numbers blind the probe, so they are cut off first.
            true if extent.is_nan() => f64::INFINITY,
            true => extent / width.max(f64::MIN_POSITIVE),
            false => 0.0,
        }
    };
    let widest = spread.clone().max_by(|&a, &b| windows_across(a).total_cmp(&windows_across(b)))?;
    if windows_across(widest) > 1.0 {
        return Some(widest);
    }
    spread.min_by(|&a, &b| windows[a].2.cmp(&windows[b].2).then(windows_across(b).total_cmp(&windows_across(a))))
}
