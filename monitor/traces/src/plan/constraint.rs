//! Recognises the demands that can rule out a whole box of values: orderings, `!=`, bands and distances.

use hypermon_specs::{Arithmetic, Comparison, EARTH_RADIUS, Expr, Function};

use super::atoms::Test;
use super::check::{Check, Place};

/// What a known member demands of a partner's value. `own` indexes the partner's values, `other` the member's.
///
/// A denied comparison also holds where it cannot be made, as on null: that is `or_undefined`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Constraint {
    Differ {
        own: usize,
        other: usize,
    },
    Order {
        own: usize,
        other: usize,
        above: bool,
        or_equal: bool,
        or_undefined: bool,
    },
    /// `own - other` lies inside, or outside, `low..=high`.
    Band {
        own: usize,
        other: usize,
        low: f64,
        high: f64,
        inside: bool,
        or_undefined: bool,
    },
    /// The places, each a latitude and a longitude, lie within `metres`, or beyond.
    Distance {
        own: [usize; 2],
        other: [usize; 2],
        metres: f64,
        within: bool,
        or_undefined: bool,
    },
}

/// How to cut a side's values so that a probe reaches into one strip, or two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Strips {
    pub dimension: usize,
    /// Set if `dimension` is the latitude of a distance.
    pub longitude: Option<usize>,
    pub width: f64,
}

/// Bounds are loosened by this share, so that rounding never hides a partner.
pub(crate) const SLACK: f64 = 1e-12;

pub(crate) const METRES_PER_DEGREE: f64 = EARTH_RADIUS * std::f64::consts::PI / 180.0;

impl Strips {
    /// Along a band that is closed on both sides, or else across a radius.
    pub fn new(constraints: &[Constraint]) -> Option<Self> {
        const PROBES_PER_STRIP: f64 = 8.0;
        let mut candidates = Vec::new();
        for constraint in constraints {
            if let Constraint::Band { own, other, inside: true, .. } = *constraint {
                let width = band_width(constraints, (own, other)) * PROBES_PER_STRIP;
                candidates.push(Self { dimension: own, longitude: None, width });
            }
        }
        for constraint in constraints {
            if let Constraint::Distance { own: [latitude, longitude], metres, within: true, .. } = *constraint {
                let width = 2.0 * metres / METRES_PER_DEGREE * PROBES_PER_STRIP;
                candidates.push(Self { dimension: latitude, longitude: Some(longitude), width });
            }
        }
        candidates.into_iter().find(|strips| strips.width.is_normal() && strips.width > 0.0)
    }
}

/// The width of what all the bands between these two values have in common.
fn band_width(constraints: &[Constraint], values: (usize, usize)) -> f64 {
    let mut least = f64::NEG_INFINITY;
    let mut most = f64::INFINITY;
    for constraint in constraints {
        if let Constraint::Band { own, other, low, high, inside: true, .. } = *constraint
            && (own, other) == values
        {
            least = least.max(low);
            most = most.min(high);
        }
    }
    most - least
}

/// The constraint that `check` puts on the values of `side`. It may admit more than the check does, never less.
pub(crate) fn recognise(check: &Check, side: usize) -> Option<Constraint> {
    let or_undefined = !check.holds;
    let own_first = |left: &Place, right: &Place| {
        if left.side == side { (left.index, right.index) } else { (right.index, left.index) }
    };
    match &check.test {
        Test::Equal(left, right) if !check.holds => {
            let (own, other) = own_first(left, right);
            Some(Constraint::Differ { own, other })
        }
        Test::Less { left, right, or_equal } => {
            let (own, other) = own_first(left, right);
            let above = (right.side == side) == check.holds;
            Some(Constraint::Order { own, other, above, or_equal: *or_equal == check.holds, or_undefined })
        }
        Test::Other(Expr::Compare(Comparison::Less | Comparison::LessOrEqual, sides)) => {
            let [smaller, larger] = if check.holds { [&sides[0], &sides[1]] } else { [&sides[1], &sides[0]] };
            let measure = match (constant(smaller), constant(larger)) {
                (None, Some(limit)) => bounded_measure(smaller, limit, true, side, or_undefined),
                (Some(limit), None) => bounded_measure(larger, limit, false, side, or_undefined),
                _ => None,
            };
            measure.or_else(|| half_open_band(smaller, larger, side, or_undefined))
        }
        _ => None,
    }
}

/// A bound on one side of a difference, as in `p.x - q.x < 5` or `p.x < q.x + 5`.
fn half_open_band(smaller: &Expr<Place>, larger: &Expr<Place>, side: usize, or_undefined: bool) -> Option<Constraint> {
    let excess = Linear::of(smaller)?.plus(Linear::of(larger)?.times(-1.0))?;
    let (own, other, slope) = excess.difference(side)?;
    let root = -excess.offset / slope;
    let margin = excess.magnitude / slope.abs() * SLACK;
    let (low, high) = if slope > 0.0 { (f64::NEG_INFINITY, root + margin) } else { (root - margin, f64::INFINITY) };
    Some(Constraint::Band { own, other, low, high, inside: true, or_undefined })
}

/// A distance or an absolute difference that is at most, or at least, `limit`.
fn bounded_measure(
    measure: &Expr<Place>,
    limit: f64,
    at_most: bool,
    side: usize,
    or_undefined: bool,
) -> Option<Constraint> {
    if let Some(places) = distance(measure) {
        return Some(Constraint::Distance {
            own: places[side],
            other: places[1 - side],
            metres: limit,
            within: at_most,
            or_undefined,
        });
    }
    let Expr::Call(Function::Abs, arguments) = measure else { return None };
    let within = Linear::of(&arguments[0])?;
    let (own, other, slope) = within.difference(side)?;
    let margin = (within.magnitude + limit.abs()) * if at_most { SLACK } else { -SLACK };
    let middle = -within.offset / slope;
    let reach = (limit + margin) / slope.abs();
    Some(Constraint::Band { own, other, low: middle - reach, high: middle + reach, inside: at_most, or_undefined })
}

/// Per side, the latitude and longitude of a distance between the two.
pub(crate) fn distance(expr: &Expr<Place>) -> Option<[[usize; 2]; 2]> {
    let Expr::Call(Function::Distance, arguments) = expr else { return None };
    let [Expr::Leaf(a), Expr::Leaf(b), Expr::Leaf(c), Expr::Leaf(d)] = &arguments[..] else { return None };
    let first = [a.index, b.index];
    let second = [c.index, d.index];
    (a.side == b.side && c.side == d.side).then_some(if a.side == 0 { [first, second] } else { [second, first] })
}

fn constant(expr: &Expr<Place>) -> Option<f64> {
    if let Expr::Constant(value) = expr { value.as_f64().filter(|number| number.is_finite()) } else { None }
}

/// A constant plus, per side, at most one value times a factor.
#[derive(Clone, Copy, Default)]
struct Linear {
    terms: [Option<(usize, f64)>; 2],
    offset: f64,
    /// The sum of the constants' sizes. They may cancel in `offset`, but their rounding errors do not.
    magnitude: f64,
}

impl Linear {
    fn of(expr: &Expr<Place>) -> Option<Self> {
        match expr {
            Expr::Leaf(place) => Some(Self {
                terms: [0, 1].map(|side| (side == place.side).then_some((place.index, 1.0))),
                ..Self::default()
            }),
            Expr::Arithmetic(operator, sides) => match (operator, constant(&sides[0]), constant(&sides[1])) {
                (Arithmetic::Add, ..) => Self::of(&sides[0])?.plus(Self::of(&sides[1])?),
                (Arithmetic::Subtract, ..) => Self::of(&sides[0])?.plus(Self::of(&sides[1])?.times(-1.0)),
                (Arithmetic::Multiply, Some(factor), _) => Some(Self::of(&sides[1])?.times(factor)),
                (Arithmetic::Multiply, _, Some(factor)) => Some(Self::of(&sides[0])?.times(factor)),
                (Arithmetic::Divide, _, Some(divisor)) => Some(Self::of(&sides[0])?.times(1.0 / divisor)),
                _ => None,
            },
            _ => constant(expr).map(|offset| Self { offset, magnitude: offset.abs(), ..Self::default() }),
        }
    }

    fn times(self, factor: f64) -> Self {
        Self {
            terms: self.terms.map(|term| term.map(|(index, slope)| (index, slope * factor))),
            offset: self.offset * factor,
            magnitude: self.magnitude * factor.abs(),
        }
    }

    fn plus(self, other: Self) -> Option<Self> {
        let clash = (0..2).any(|side| self.terms[side].is_some() && other.terms[side].is_some());
        (!clash).then(|| Self {
            terms: [0, 1].map(|side| self.terms[side].or(other.terms[side])),
            offset: self.offset + other.offset,
            magnitude: self.magnitude + other.magnitude,
        })
    }

    /// `own`, `other` and `slope`, if it has the form `slope * (own - other) + offset`.
    fn difference(self, side: usize) -> Option<(usize, usize, f64)> {
        let (own, slope) = self.terms[side]?;
        let (other, opposite) = self.terms[1 - side]?;
        (slope == -opposite && slope.is_normal() && (self.magnitude / slope).is_finite()).then_some((own, other, slope))
    }
}
