//! A typed cell of a sheet, as the text that a table would hold.

use calamine::{Data, ExcelDateTime};
use hypermon_specs::DecimalMark;

pub(super) fn text(cell: &Data, mark: DecimalMark) -> String {
    match cell {
        Data::Float(number) if mark == DecimalMark::Comma => number.to_string().replace('.', ","),
        Data::DateTime(moment) => moment_text(moment),
        Data::DateTimeIso(text) => text.strip_suffix("T00:00:00").unwrap_or(text).into(),
        Data::DurationIso(text) => iso_seconds(text).map_or_else(|| text.clone(), clock),
        other => other.to_string(),
    }
}

/// A date, a time of day, or both.
fn moment_text(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        return clock(days * 86_400.0);
    }
    match moment.as_datetime() {
        Some(moment) if moment.time() == chrono::NaiveTime::MIN => moment.date().to_string(),
        Some(moment) => format!("{moment:?}"),
        None => days.to_string(),
    }
}

/// `14:05:09`, with milliseconds if there are any. The hours may pass 24.
fn clock(seconds: f64) -> String {
    let sign = if seconds < 0.0 { "-" } else { "" };
    let milliseconds = (seconds.abs() * 1e3).round() as u64;
    let (seconds, fraction) = (milliseconds / 1000, milliseconds % 1000);
    let whole = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if fraction == 0 { whole } else { format!("{whole}.{fraction:03}") }
}

/// OpenDocument writes a time of day as `PT14H05M09S`.
fn iso_seconds(text: &str) -> Option<f64> {
    let (hours, rest) = text.strip_prefix("PT")?.split_once('H')?;
    let (minutes, seconds) = rest.strip_suffix('S')?.split_once('M')?;
    Some(hours.parse::<f64>().ok()? * 3600.0 + minutes.parse::<f64>().ok()? * 60.0 + seconds.parse::<f64>().ok()?)
}
