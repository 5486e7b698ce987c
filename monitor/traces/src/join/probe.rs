//! A member's constraints with its values put in: the test that skips boxes with no partner in them.

use hypermon_specs::EARTH_RADIUS;
use smallvec::SmallVec;

use super::tree::Region;
use crate::cell::{Cell, Interner};
use crate::plan::constraint::{Constraint, SLACK, Strips};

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
    /// `angle` is the radius in radians, and `limit` its haversine.
    Distance {
        dimensions: [usize; 2],
        place: [f64; 2],
        cosine: f64,
        angle: f64,
        limit: f64,
        within: bool,
    },
}

/// A range that a partner's value must lie in, as long as all such values are doubles within `valid`.
#[derive(Clone, Copy)]
struct Window {
    dimension: usize,
    low: f64,
    high: f64,
    valid: f64,
}

pub(crate) struct Probe<'a> {
    /// The quick test for the usual boxes. A lone window stands twice, so that the test needs no loop.
    windows: Option<[Window; 2]>,
    window_count: usize,
    /// The first `beyond_windows` of them say more than the windows do.
    demands: SmallVec<[Demand; 4]>,
    beyond_windows: usize,
    values: &'a Interner,
}

impl<'a> Probe<'a> {
    /// `None` if no partner can exist.
    #[inline]
    pub fn new(constraints: &[Constraint], member: &[Cell], values: &'a Interner) -> Option<Self> {
        let mut probe = Self { windows: None, window_count: 0, demands: SmallVec::new(), beyond_windows: 0, values };
        for constraint in constraints {
            let (demand, or_undefined) = Demand::new(constraint, member, values);
            let Some(demand) = demand else {
                if or_undefined {
                    continue;
                }
                return None;
            };
            let is_covered = probe.add_windows(&demand);
            probe.demands.push(demand);
            if !is_covered {
                let newest = probe.demands.len() - 1;
                probe.demands.swap(probe.beyond_windows, newest);
                probe.beyond_windows += 1;
            }
        }
        Some(probe)
    }

    /// Returns whether the windows say all that `demand` does.
    #[inline]
    fn add_windows(&mut self, demand: &Demand) -> bool {
        let room = 2 - self.window_count;
        let mut add = |dimension, low, high, valid| {
            let window = Window { dimension, low, high, valid };
            self.windows.get_or_insert([window; 2])[1] = window;
            self.window_count += 1;
        };
        match *demand {
            _ if room == 0 => return false,
            Demand::Order { dimension, value, above, or_equal, .. } if !value.double().is_nan() => {
                match (above, value.double()) {
                    (true, bound) => {
                        add(dimension, if or_equal { bound } else { bound.next_up() }, f64::INFINITY, f64::MAX)
                    }
                    (false, bound) => {
                        add(dimension, f64::NEG_INFINITY, if or_equal { bound } else { bound.next_down() }, f64::MAX)
                    }
                }
            }
            Demand::Band { dimension, low, high, inside: true } => add(dimension, low, high, f64::MAX),
            Demand::Distance { dimensions, place, cosine, angle, within: true, .. } => {
                // The margin covers asin(x) > x, which stays below it up to x = 1/2.
                let north = 1.1 * angle.to_degrees();
                let east = 1.1 * (angle / (cosine - angle)).to_degrees();
                if room == 2 && place[0].abs() <= 90.0 && cosine > 2.0 * angle && place[1].abs() + east < 180.0 {
                    add(dimensions[0], place[0] - north, place[0] + north, 90.0);
                    add(dimensions[1], place[1] - east, place[1] + east, 180.0);
                }
                return false;
            }
            _ => return false,
        }
        true
    }

    /// The least and the most that a partner in a strip can have along it.
    pub fn span(&self, strips: Strips) -> [f64; 2] {
        self.demands.iter().fold([f64::NEG_INFINITY, f64::INFINITY], |[least, most], demand| match *demand {
            Demand::Band { dimension, low, high, inside: true } if dimension == strips.dimension => {
                [least.max(low), most.min(high)]
            }
            Demand::Distance { dimensions, place: [latitude, _], angle, within: true, .. }
                if (dimensions[0], Some(dimensions[1])) == (strips.dimension, strips.longitude)
                    && latitude.abs() <= 90.0 =>
            {
                let reach = 1.01 * angle.to_degrees();
                [least.max(latitude - reach), most.min(latitude + reach)]
            }
            _ => [least, most],
        })
    }

    fn meets(&self, demands: usize, low: &[Cell], high: &[Cell]) -> bool {
        self.demands[..demands].iter().all(|demand| demand.reaches(low, high, self.values))
    }
}

impl Region for Probe<'_> {
    #[inline(always)]
    fn reaches(&self, low: &[Cell], high: &[Cell]) -> bool {
        let Some(windows) = &self.windows else { return self.meets(self.demands.len(), low, high) };
        let mut usual = true;
        let mut outside = false;
        for window in windows {
            let least = low[window.dimension].double();
            let most = high[window.dimension].double();
            usual &= (least >= -window.valid) & (most <= window.valid);
            outside |= (most < window.low) | (least > window.high);
        }
        let open = if usual { self.beyond_windows } else { self.demands.len() };
        !(usual & outside) && (open == 0 || self.meets(open, low, high))
    }
}

impl Demand {
    /// `None` if the member's values make the comparison undefined, and whether that satisfies the constraint.
    #[inline]
    fn new(constraint: &Constraint, member: &[Cell], values: &Interner) -> (Option<Self>, bool) {
        match *constraint {
            Constraint::Differ { own, other } => (Some(Self::Differ { dimension: own, value: member[other] }), false),
            Constraint::Order { own, other, above, or_equal, or_undefined } => {
                let value = member[other];
                let order = Self::Order { dimension: own, value, above, or_equal, or_undefined };
                (value.orders_with(value).then_some(order), or_undefined)
            }
            Constraint::Band { own, other, low, high, inside, or_undefined } => {
                let value = values.number(member[other]);
                let slack = |bound: f64| (value.abs() + bound.abs()) * if inside { SLACK } else { -SLACK };
                let band = Self::Band {
                    dimension: own,
                    low: value + low - slack(low),
                    high: value + high + slack(high),
                    inside,
                };
                ((!value.is_nan()).then_some(band), or_undefined)
            }
            Constraint::Distance { own, other, metres, within, or_undefined } => {
                let place = other.map(|index| values.number(member[index]));
                let looser = if within { 1.0 } else { -1.0 };
                let angle = ((metres.max(0.0) + looser * 1e-6) / EARTH_RADIUS).clamp(0.0, std::f64::consts::PI);
                let limit = (angle / 2.0).sin().powi(2) * (1.0 + looser * 1e3 * SLACK);
                let distance = Self::Distance {
                    dimensions: own,
                    place,
                    cosine: place[0].to_radians().cos(),
                    angle,
                    limit,
                    within,
                };
                ((!place[0].is_nan() && !place[1].is_nan()).then_some(distance), or_undefined)
            }
        }
    }

    /// A NaN, which is any bound that is no number, rules out nothing.
    #[inline]
    fn reaches(&self, low: &[Cell], high: &[Cell], values: &Interner) -> bool {
        let spans =
            |dimension: usize, value: f64| low[dimension].double() <= value && value <= high[dimension].double();
        match *self {
            Self::Differ { dimension, value } => low[dimension] != value || high[dimension] != value,
            Self::Distance { dimensions, place, within: true, .. }
                if spans(dimensions[0], place[0]) && spans(dimensions[1], place[1]) =>
            {
                true
            }
            _ => self.reaches_slowly(low, high, values),
        }
    }

    fn reaches_slowly(&self, low: &[Cell], high: &[Cell], values: &Interner) -> bool {
        let range = |dimension: usize| (values.number(low[dimension]), values.number(high[dimension]));
        match *self {
            Self::Differ { .. } => true,
            Self::Order { dimension, value, above, or_equal, or_undefined } => {
                let low = low[dimension];
                let high = high[dimension];
                let order = if above { values.compare(value, high) } else { values.compare(low, value) };
                order.is_lt()
                    || (or_equal && order.is_eq())
                    || (or_undefined && !(low.orders_with(value) && high.orders_with(value)))
            }
            Self::Band { dimension, low, high, inside } => {
                let (least, most) = range(dimension);
                let ruled_out = if inside { most < low || least > high } else { least > low && most < high };
                !ruled_out || least.is_nan() || most.is_nan()
            }
            Self::Distance { dimensions, place, cosine, limit, within, .. } => {
                let (south, north) = range(dimensions[0]);
                let (west, east) = range(dimensions[1]);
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
        }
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
