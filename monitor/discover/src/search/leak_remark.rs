//! How large a leak is, in words.

use hypermon_output::words::counted;
use hypermon_statistics::{Leak, Outcome, Pattern};

use crate::lists::quoted;
use crate::log::Log;
use crate::table::FieldId;

pub(crate) fn leak_remark(log: &Log, route: &str, [observed, secret]: [FieldId; 2], leak: &Leak) -> String {
    let shift = leak.shift.filter(|shift| leak.pattern == Pattern::Shift && shift.excludes_zero());
    let difference = match (shift, leak.shares.first()) {
        (Some(shift), _) => {
            let direction = if shift.estimate > 0.0 { "higher" } else { "lower" };
            format!("is about {} {direction}", rounded(shift.estimate.abs()))
        }
        (None, Some(share)) => {
            let direction = if share.excess.estimate > 0.0 { "more" } else { "less" };
            let points = rounded(100.0 * share.excess.estimate.abs());
            format!("is {} {direction} often, by {points} percentage points,", outcome(&share.outcome))
        }
        (None, None) => "is distributed differently".into(),
    };
    let place = if route.is_empty() { String::new() } else { format!("On {}, ", quoted(route)) };
    format!(
        "{place}{} {difference} where {} is {}. Telling them apart takes about {}.",
        quoted(&log.column(observed).name),
        quoted(&log.column(secret).name),
        quoted(&leak.class),
        counted(leak.samples_to_tell, "record"),
    )
}

fn outcome(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Above(bound) => format!("above {}", rounded(*bound)),
        Outcome::Below(bound) => format!("below {}", rounded(*bound)),
        Outcome::Highest(_) => "high".into(),
        Outcome::Lowest(_) => "low".into(),
        Outcome::Text(text) => quoted(text),
    }
}

/// To three significant digits.
fn rounded(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}
