//! The built-in functions.

mod calendar;
pub(crate) mod network;
mod text;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use regex::Regex;

pub use calendar::{CalendarPart, Zone};

use crate::growth;
use crate::{Arithmetic, Value};

/// The mean radius in metres.
pub const EARTH_RADIUS: f64 = 6_371_008.8;

/// A compiled regular expression that compares by its source.
#[derive(Clone, Debug)]
pub struct Pattern(pub Arc<Regex>);

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_str().hash(state);
    }
}

/// A pattern or a time zone belongs to its function and is not among the arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Abs,
    Floor,
    Min,
    Max,
    Lower,
    Matches(Pattern),
    Capture(Pattern),
    Replace(Pattern),
    Distance,
    Geohash,
    /// Several values as one, for `by [a, b]`. Null if all of them are.
    Tuple,
    Round,
    /// Of a text or a list. That of a trace is a [`TraceTerm`](crate::TraceTerm).
    Length,
    Contains,
    StartsWith,
    EndsWith,
    Split,
    UrlPath,
    UrlParameter,
    InNetwork,
    Network,
    Calendar(CalendarPart, Zone),
}

impl Function {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Abs => "abs",
            Self::Floor => "floor",
            Self::Min => "min",
            Self::Max => "max",
            Self::Lower => "lower",
            Self::Matches(_) => "matches",
            Self::Capture(_) => "capture",
            Self::Replace(_) => "replace",
            Self::Distance => "distance",
            Self::Geohash => "geohash",
            Self::Tuple => "tuple",
            Self::Round => "round",
            Self::Length => "length",
            Self::Contains => "contains",
            Self::StartsWith => "starts_with",
            Self::EndsWith => "ends_with",
            Self::Split => "split",
            Self::UrlPath => "url_path",
            Self::UrlParameter => "url_parameter",
            Self::InNetwork => "in_network",
            Self::Network => "network",
            Self::Calendar(part, _) => part.name(),
        }
    }

    /// The spelling of its pattern or time zone, which is written as the second argument.
    pub fn setting(&self) -> Option<String> {
        match self {
            Self::Matches(pattern) | Self::Capture(pattern) | Self::Replace(pattern) => {
                Some(format!("`{}`", pattern.0))
            }
            Self::Calendar(_, zone) => Some(format!("{:?}", zone.name())),
            _ => None,
        }
    }

    /// Whether it gives only yes or no, and so little of its arguments away.
    pub(crate) fn is_test(&self) -> bool {
        matches!(self, Self::Matches(_) | Self::Contains | Self::StartsWith | Self::EndsWith | Self::InNetwork)
    }

    pub(crate) fn reads_second_as_text(&self) -> bool {
        matches!(self, Self::Contains | Self::StartsWith | Self::EndsWith | Self::Split | Self::UrlParameter)
    }

    /// `None` stands for null: an argument was null or of the wrong kind.
    pub(crate) fn apply(&self, mut arguments: impl Iterator<Item = Value>) -> Option<Value> {
        let first = arguments.next()?;
        let mut number = || arguments.next()?.as_f64();
        Some(match self {
            Self::Abs if first.as_f64()? < 0.0 => Arithmetic::Subtract.apply(&Value::Int(0), &first),
            Self::Abs => first,
            Self::Floor => match first {
                Value::Float(float) => float.floor().into(),
                Value::Int(_) | Value::Big(_) => first,
                _ => return None,
            },
            Self::Min => extreme(first, arguments, Ordering::Less)?,
            Self::Max => extreme(first, arguments, Ordering::Greater)?,
            // Such text may be a number that is read as text, which must keep its spelling.
            Self::Lower if matches!(&first, Value::Text(text) if text.bytes().all(|byte| byte < b'A')) => first,
            Self::Lower => Value::parse(&first.as_text()?.to_lowercase()),
            Self::Matches(pattern) => pattern.0.is_match(&first.as_text()?).into(),
            Self::Capture(pattern) => pattern.0.captures(&first.as_text()?)?.get(1)?.as_str().into(),
            Self::Replace(pattern) => {
                let with = arguments.next()?;
                growth::replace(&pattern.0, &first.as_text()?, &with.as_text()?)
            }
            Self::Distance => haversine(first.as_f64()?, number()?, number()?, number()?).into(),
            Self::Tuple => {
                let items: Vec<_> = std::iter::once(first).chain(arguments).collect();
                items.iter().find(|item| !item.is_null())?;
                growth::list(&items)
            }
            Self::Round => round(first, arguments.next().unwrap_or(Value::Int(0)))?,
            Self::Length => text::length(&first.as_text()?).into(),
            Self::Contains => text::contains(&first.as_text()?, &arguments.next()?.as_text()?).into(),
            Self::StartsWith => first.as_text()?.starts_with(&*arguments.next()?.as_text()?).into(),
            Self::EndsWith => first.as_text()?.ends_with(&*arguments.next()?.as_text()?).into(),
            Self::Split => text::split(&first.as_text()?, &arguments.next()?.as_text()?, arguments.next())?,
            Self::UrlPath => text::url_path(&first.as_text()?),
            Self::UrlParameter => text::url_parameter(&first.as_text()?, &arguments.next()?.as_text()?)?,
            Self::InNetwork => network::holds(&arguments.next()?, &first)?.into(),
            Self::Network => network::around(&first, &arguments.next()?)?,
            Self::Calendar(part, zone) => part.of(first, zone)?,
            Self::Geohash => {
                let place = geohash::Coord { y: first.as_f64()?, x: number()? };
                Value::parse(&geohash::encode(place, number()? as usize).ok()?)
            }
        })
    }
}

/// Halves go away from zero, and are those of the decimal spelling: 1.005 is one, though its double lies below.
fn round(number: Value, digits: Value) -> Option<Value> {
    let Value::Int(digits @ -15..=15) = digits else { return None };
    let float = number.as_f64()?;
    if digits >= 0 && !matches!(number, Value::Float(_)) {
        return Some(number);
    }
    let shifted: f64 = format!("{float}e{digits}").parse().ok()?;
    let rounded: f64 = format!("{}e{}", shifted.round(), -digits).parse().ok()?;
    Some(rounded.into())
}

fn extreme(first: Value, mut rest: impl Iterator<Item = Value>, wanted: Ordering) -> Option<Value> {
    rest.try_fold(first, |best, next| Some(if next.order(&best)? == wanted { next } else { best }))
}

/// The great-circle distance in metres between two places given in degrees.
pub fn haversine(lat1: f64, lon1: f64, lat2: f64, lon2: f64) -> f64 {
    let half_chord = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let shrink = lat1.to_radians().cos() * lat2.to_radians().cos();
    let squared = half_chord(lat1 - lat2) + shrink * half_chord(lon1 - lon2);
    2.0 * EARTH_RADIUS * squared.clamp(0.0, 1.0).sqrt().asin()
}
