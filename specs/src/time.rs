//! Reads the time of an event from the values that hold it.

use std::borrow::Cow;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::TimeZone;

use crate::Value;
use crate::time_text::{self, DAY, Moment};

const NO_LEAP_DAY: &str = "this time has no year, and the year that is assumed has no 29 February; for a syslog file, \
                           set its time of last change, as `touch -d 2024-03-31 FILE` does";

/// Turns values into seconds since the Unix epoch. A time without a zone is UTC.
#[derive(Clone, Debug, Default)]
pub struct TimeReader {
    pattern: Option<Arc<str>>,
    horizon: Option<i64>,
}

impl TimeReader {
    /// Without a `strftime` pattern, it reads every common spelling that has only one meaning.
    pub fn new(pattern: Option<&str>) -> Result<Self, String> {
        let reader = Self { pattern: pattern.map(Arc::from), horizon: None };
        if let Some(pattern) = pattern {
            let unusable = |cause: String| format!("this time pattern cannot be used: {cause}");
            let sample = Timestamp::constant(1_700_000_000, 0).to_zoned(TimeZone::UTC);
            let text = strtime::format(pattern, &sample).map_err(|error| unusable(error.to_string()))?;
            let parsed = strtime::parse(pattern, text).map_err(|error| unusable(error.to_string()))?;
            reader.resolve(&parsed).ok_or_else(|| unusable("it gives neither a date nor a time of day".into()))?;
        }
        Ok(reader)
    }

    /// Places dates that lack a year in the twelve months up to `seconds`, and not in those up to now.
    pub fn with_horizon(self, seconds: f64) -> Self {
        Self { horizon: Some(seconds as i64), ..self }
    }

    /// Reads one value, or a date and a time of day. An error never quotes the value.
    #[inline]
    pub fn read(&self, parts: &[Value]) -> Result<f64, String> {
        match (parts, &self.pattern) {
            ([Value::Int(count)], None) => Ok(epoch(*count)),
            ([Value::Float(count)], None) => Ok(count / per_second(*count as i64) as f64),
            ([Value::Text(text)], _) => self.read_text(text),
            _ => {
                let texts: Option<Vec<Cow<str>>> = parts.iter().map(Value::as_text).collect();
                self.read_text(&texts.ok_or("the time is missing")?.join(" "))
            }
        }
    }

    /// Reads a time that is written as text.
    pub fn read_text(&self, text: &str) -> Result<f64, String> {
        let Some(pattern) = &self.pattern else {
            return time_text::parse(text).and_then(|moment| self.seconds(moment).ok_or_else(|| NO_LEAP_DAY.into()));
        };
        let parsed = strtime::parse(&**pattern, text.trim()).ok();
        parsed
            .and_then(|parsed| self.resolve(&parsed))
            .ok_or_else(|| format!("the time does not fit the pattern \"{pattern}\""))
    }

    fn resolve(&self, parsed: &BrokenDownTime) -> Option<f64> {
        if let Ok(instant) = parsed.to_timestamp().or_else(|_| parsed.to_zoned().map(|zoned| zoned.timestamp())) {
            return Some(instant.as_second() as f64 + f64::from(instant.subsec_nanosecond()) / 1e9);
        }
        let (year, month, day) = match (parsed.to_date(), parsed.year(), parsed.month(), parsed.day()) {
            (Ok(date), ..) => (Some(date.year().into()), date.month(), date.day()),
            (_, None, Some(month), Some(day)) => (None, month, day),
            (_, None, None, None) if parsed.hour().is_some() => (Some(1970), 1, 1),
            _ => return None,
        };
        let time = parsed.to_time().ok()?;
        let clock = i64::from(time.hour()) * 3600 + i64::from(time.minute()) * 60 + i64::from(time.second());
        let second = clock - parsed.offset().map_or(0, |offset| i64::from(offset.seconds()));
        let nanos = time.subsec_nanosecond().into();
        self.seconds(Moment { year, month: month.into(), day: day.into(), second, nanos })
    }

    /// `None` for 29 February, if the year that is assumed has none.
    fn seconds(&self, moment: Moment) -> Option<f64> {
        let whole = match moment.year {
            Some(year) => moment.in_year(year),
            None => {
                // Two days allow for time zones and for clocks that run ahead.
                let horizon = self.horizon.unwrap_or_else(|| Timestamp::now().as_second() + 2 * DAY);
                let latest = 1971 + horizon / (365 * DAY);
                let year = (latest - 4..=latest).rev().find(|&year| moment.in_year(year) <= horizon)?;
                Some(Moment { year: Some(year), ..moment }).filter(Moment::is_on_the_calendar)?.in_year(year)
            }
        };
        Some(whole as f64 + moment.nanos as f64 / 1e9)
    }
}

/// Tells the unit by size: 10^11 seconds lie in the year 5138, and 10^11 milliseconds in 1973.
fn per_second(count: i64) -> i64 {
    match count.unsigned_abs() {
        0..100_000_000_000 => 1,
        100_000_000_000..100_000_000_000_000 => 1_000,
        100_000_000_000_000..100_000_000_000_000_000 => 1_000_000,
        _ => 1_000_000_000,
    }
}

fn epoch(count: i64) -> f64 {
    let unit = per_second(count);
    (count / unit) as f64 + (count % unit) as f64 / unit as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pattern: Option<&str>, parts: &[&str]) -> Result<f64, String> {
        let parts: Vec<Value> = parts.iter().map(|part| Value::parse(part)).collect();
        TimeReader::new(pattern)?.with_horizon(1_720_000_000.0).read(&parts)
    }

    #[test]
    fn spellings_of_one_instant_agree() {
        for text in [
            "2024-01-31T14:05:09Z",
            "2024-01-31t14:05:09z",
            " 2024-01-31 14:05:09 ",
            "2024-01-31 14:05:09,000",
            "2024-01-31T19:35:09+05:30",
            "2024-01-31T09:05:09-0500",
            "2024-01-31 15:05:09+01",
            "2024-01-31 15:05:09.0 +0100 CET",
            "2024-01-31T15:05:09+01:00[Europe/Paris]",
            "2024-01-31 14:05:09 UTC",
            "2024/1/31 2:05:09 PM",
            "20240131T140509Z",
            "31.01.2024 14:05:09",
            "[31/Jan/2024:06:05:09 -0800]",
            "Wed, 31 Jan 2024 14:05:09 GMT",
            "Wed Jan 31 14:05:09 2024",
            "Wed Jan 31 14:05:09 UTC 2024",
            "January 31, 2024 14:05:09",
            "Jan 31 14:05:09",
            "1706709909",
            "1706709909000",
            "1706709909000000",
            "1706709909000000000",
        ] {
            assert_eq!(read(None, &[text]), Ok(1_706_709_909.0), "{text}");
        }
        assert_eq!(read(None, &["2024-01-31", "14:05:09.25"]), Ok(1_706_709_909.25));
        assert_eq!(read(None, &["20240131", "14:05:09"]), Ok(1_706_709_909.0));
        assert_eq!(read(None, &["1706709909250.5"]), Ok(1_706_709_909.250_5));
        assert_eq!(read(None, &["12.5"]), Ok(12.5));
        assert_eq!(read(None, &["12:01:00 am"]), Ok(60.0));
    }

    #[test]
    fn a_date_without_a_year_lies_before_the_horizon() {
        assert_eq!(read(None, &["Dec 31 23:59:59"]), read(None, &["2023-12-31 23:59:59"]));
        assert_eq!(read(None, &["Jan  1 00:00:00"]), read(None, &["2024-01-01"]));
        assert_eq!(read(Some("%m%d %H:%M"), &["0229 10:00"]), read(None, &["2024-02-29 10:00"]));
    }

    #[test]
    fn an_ambiguous_date_names_the_fix() {
        assert!(read(None, &["01/02/2024"]).unwrap_err().contains(r#"format "%d/%m/%Y""#));
        assert!(read(None, &["1/31/24 10:00"]).unwrap_err().contains(r#"format "%m/%d/%y %H:%M""#));
        assert_eq!(read(Some("%d/%m/%Y"), &["01/02/2024"]), read(None, &["2024-02-01"]));
        assert_eq!(read(Some("%m/%d/%Y %H:%M"), &["1/2/2024", "3:04"]), read(None, &["2024-01-02 03:04"]));
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "soon", "2023-02-29", "2024-13-01", "2024-01-01 25:00", "2024-01-01 10:00 EST", "12ms"] {
            assert!(read(None, &[text]).is_err(), "{text}");
        }
        assert!(TimeReader::default().read(&[Value::Null]).is_err());
        assert!(TimeReader::new(Some("dd/MM/yyyy")).is_err());
        assert!(TimeReader::new(Some("%")).is_err());
        assert!(read(Some("%d/%m/%Y"), &["31/02/2024"]).is_err());
    }

    #[test]
    fn random_instants_agree_with_jiff_and_damage_never_panics() {
        let mut random = fastrand::Rng::with_seed(1);
        let reader = TimeReader::default();
        for _ in 0..5_000 {
            let instant = Timestamp::from_second(random.i64(-5_000_000_000..9_000_000_000)).unwrap();
            let offset = jiff::tz::Offset::from_seconds(random.i32(-48..56) * 900).unwrap();
            let pattern = ["%FT%T%:z", "%d/%b/%Y:%T %z", "%a, %-d %B %Y %I:%M:%S %p %z"][random.usize(..3)];
            let mut text = instant.to_zoned(TimeZone::fixed(offset)).strftime(pattern).to_string();
            assert_eq!(reader.read_text(&text), Ok(instant.as_second() as f64), "{text}");
            text.truncate(random.usize(1..=text.len()));
            text.insert(random.usize(..text.len()), random.choice(['9', ':', ' ', 'é', '-', '/']).unwrap());
            assert!(reader.read_text(&text).ok().is_none_or(f64::is_finite));
        }
    }
}
