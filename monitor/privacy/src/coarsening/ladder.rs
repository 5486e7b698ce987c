//! The ever coarser forms of one identifier. Values that are equal on one rung are equal on all above it.

use hypermon_specs::{Arithmetic, Expr, Function, Pattern, Value};
use regex::Regex;

const MOST_RUNGS: usize = 14;
const MOST_DECIMALS: i32 = 6;

#[derive(Clone, Debug)]
pub enum Rung {
    Exact,
    /// Numbers in bands of this width.
    Bands(Value),
    /// The first characters of a code or a date, which this pattern captures.
    Prefix(Pattern),
    LeftOut,
}

impl Rung {
    /// The identifier on this rung, if it is still one.
    pub fn of<L>(&self, exact: Expr<L>) -> Option<Expr<L>> {
        let floor = |value| Expr::Call(Function::Floor, vec![value]);
        Some(match self {
            Self::Exact => exact,
            Self::Bands(Value::Int(1)) => floor(exact),
            Self::Bands(width) => {
                floor(Expr::Arithmetic(Arithmetic::Divide, Box::new([exact, Expr::Constant(width.clone())])))
            }
            Self::Prefix(pattern) => Expr::Call(Function::Capture(pattern.clone()), vec![exact]),
            Self::LeftOut => return None,
        })
    }
}

/// From the exact values to none. Words, and the hashes of redacted values, have no rung in between.
pub(super) fn ladder(values: &[Value], is_redacted: bool) -> Vec<Rung> {
    let given: Vec<&Value> = values.iter().filter(|value| !value.is_null()).collect();
    let numbers: Option<Vec<f64>> = given.iter().map(|value| value.as_f64()).collect();
    let mut rungs = match numbers {
        _ if is_redacted => Vec::new(),
        Some(numbers) => bands(&numbers),
        None => prefixes(&given),
    };
    rungs.drain(..rungs.len().saturating_sub(MOST_RUNGS));
    rungs.insert(0, Rung::Exact);
    rungs.push(Rung::LeftOut);
    rungs
}

/// The widths 1, 5, 10, 50 and so on, from the numbers' last digit up to their range.
fn bands(numbers: &[f64]) -> Vec<Rung> {
    let lowest = numbers.iter().copied().fold(f64::INFINITY, f64::min);
    let range = numbers.iter().copied().fold(f64::NEG_INFINITY, f64::max) - lowest;
    let fits = |decimals: &i32| {
        let scaled = numbers.iter().map(|number| number * 10_f64.powi(*decimals));
        scaled.into_iter().all(|number| (number - number.round()).abs() < 1e-6)
    };
    let decimals = (0..MOST_DECIMALS).find(fits).unwrap_or(MOST_DECIMALS);
    let mut rungs = Vec::new();
    for exponent in -decimals..18 {
        for digit in [5, 10] {
            let width: f64 = format!("{digit}e{exponent}").parse().expect("this spells a number");
            if width <= 2.0 * range {
                rungs.push(Rung::Bands(width.into()));
            }
        }
    }
    rungs
}

fn prefixes(values: &[&Value]) -> Vec<Rung> {
    let mut longest = 0;
    for value in values {
        match value.as_text() {
            Some(text) if text.contains(|c: char| c.is_ascii_digit()) => longest = longest.max(text.chars().count()),
            _ => return Vec::new(),
        }
    }
    let pattern = |length| Pattern(Regex::new(&format!("^(.{{1,{length}}})")).expect("the pattern is valid").into());
    (1..longest.min(MOST_RUNGS + 1)).rev().map(|length| Rung::Prefix(pattern(length))).collect()
}
