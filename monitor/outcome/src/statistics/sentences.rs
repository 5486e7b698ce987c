//! A leak in words, in the units of what was observed.

use hypermon_statistics::{CONFIDENCE, Interval, Leak, Outcome, Pattern, Share};

use crate::words::{counted, number};

const DIGITS: i32 = 3;

/// To three significant digits, or to the unit if that is more: `0.0312`, `20.4`, `1,736`.
pub fn figure(value: f64) -> String {
    let size = value.abs();
    if size != 0.0 && !(1e-6..1e15).contains(&size) {
        return format!("{value:.2e}");
    }
    if size >= 100.0 || value.fract() == 0.0 {
        return format!("{}{}", if value < 0.0 { "-" } else { "" }, number(size.round() as u64));
    }
    let decimals = (DIGITS - 1 - size.log10().floor() as i32) as usize;
    format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// A difference of two rates.
pub fn points(share: f64) -> String {
    format!("{} percentage points", figure(100.0 * share))
}

pub(super) fn headline(observed: &str, secret: &str, leak: &Leak) -> String {
    let place = leak.stratum.as_ref().map(|stratum| format!(" where {stratum}")).unwrap_or_default();
    format!("`{observed}` depends on `{secret}`{place}")
}

pub(super) fn of_leak(observed: &str, secret: &str, leak: &Leak) -> Vec<String> {
    let others = leak.against.as_ref().map_or("the other classes".into(), |other| format!("{secret}={other}"));
    let sides = format!("with {secret}={} than with {others}", leak.class);
    let shift = leak.shift.filter(|shift| leak.pattern == Pattern::Shift || shift.excludes_zero());
    let shift = shift.map(|shift| {
        let (size, bounds) = size_and_bounds(shift, 1.0);
        format!(
            "{observed} is {} {} {sides} ({bounds})",
            figure(size),
            if shift.estimate < 0.0 { "lower" } else { "higher" }
        )
    });
    let mut sentences = Vec::new();
    if leak.pattern != Pattern::Shift || shift.is_none() {
        sentences.extend(leak.shares.iter().map(|share| of_share(observed, &sides, share)));
    }
    sentences.extend(shift);
    match leak.pattern {
        _ if sentences.is_empty() => {
            sentences.push(format!("there are too few samples yet to say by how much {observed} differs"))
        }
        Pattern::Tail => sentences.push("most samples are alike, so look for a path that is seldom taken".into()),
        Pattern::Spread => sentences.push("both ends differ, so one class is more spread out".into()),
        Pattern::Shift | Pattern::Shape | Pattern::Text => {}
    }
    sentences.push(format!("about {} tell the classes apart", counted(rounded(leak.samples_to_tell), "sample")));
    sentences
}

fn of_share(observed: &str, sides: &str, Share { outcome, excess }: &Share) -> String {
    let outcome = match outcome {
        Outcome::Above(value) => format!("above {}", figure(*value)),
        Outcome::Below(value) => format!("below {}", figure(*value)),
        Outcome::Highest(share) => format!("among its highest {}%", figure(100.0 * share)),
        Outcome::Lowest(share) => format!("among its lowest {}%", figure(100.0 * share)),
        Outcome::Text(text) => format!("`{text}`"),
    };
    let often = if excess.estimate < 0.0 { "less" } else { "more" };
    let (size, bounds) = size_and_bounds(*excess, 100.0);
    format!("{observed} is {outcome} {often} often {sides}, by {} ({bounds})", points(size))
}

/// The size of the estimate, and its bounds in the same direction, times `unit`.
fn size_and_bounds(Interval { estimate, low, high }: Interval, unit: f64) -> (f64, String) {
    let (low, high) = if estimate < 0.0 { (-high, -low) } else { (low, high) };
    (estimate.abs(), format!("{}% interval {} to {}", 100.0 * CONFIDENCE, figure(unit * low), figure(unit * high)))
}

/// To two significant digits, since another run would take another number.
fn rounded(count: u64) -> u64 {
    let unit = 10_u64.pow(count.max(10).ilog10() - 1);
    (count + unit / 2) / unit * unit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits_at_any_scale() {
        let values = [0.0, -0.0, 0.031_24, -20.44, 99.99, 1736.4, 2.5, 3e-9, -1e300];
        assert_eq!(values.map(figure), ["0", "0", "0.0312", "-20.4", "100", "1,736", "2.5", "3.00e-9", "-1.00e300"]);
        assert_eq!([0, 7, 94, 1749].map(rounded), [0, 7, 94, 1700]);
    }
}
