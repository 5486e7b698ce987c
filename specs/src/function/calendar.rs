//! What a clock and a calendar show at some time, in some place.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::{TimeReader, Value};

/// A time zone that compares by its name.
#[derive(Clone, Debug)]
pub struct Zone {
    name: Arc<str>,
    rules: TimeZone,
}

impl Zone {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let rules = TimeZone::get(name).ok()?;
        Some(Self { name: rules.iana_name().unwrap_or(name).into(), rules })
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Zone {}

impl Hash for Zone {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CalendarPart {
    Hour,
    /// From 1 for Monday to 7 for Sunday.
    Weekday,
    Date,
}

impl CalendarPart {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Hour => "hour",
            Self::Weekday => "weekday",
            Self::Date => "date",
        }
    }

    /// `time` is anything that a `time` line can read.
    pub(super) fn of(self, time: Value, zone: &Zone) -> Option<Value> {
        let seconds = TimeReader::default().read(&[time]).ok()?;
        let local = zone.rules.to_datetime(Timestamp::from_second(seconds.floor() as i64).ok()?);
        Some(match self {
            Self::Hour => Value::Int(local.hour().into()),
            Self::Weekday => Value::Int(local.weekday().to_monday_one_offset().into()),
            Self::Date => Value::parse(&local.date().to_string()),
        })
    }
}
