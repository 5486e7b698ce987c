//! A sum from which numbers can be taken out again without leaving a trace, as a sliding window needs.
//!
//! It is kept in integers. Amounts of up to six decimals add up as they do on paper, so 0.1 and 0.2 make 0.3.

use hypermon_specs::{Arithmetic, Value};

const MILLION: i128 = 1_000_000;
/// The units of `Sum::fine` in 1.
const FINE_UNITS: f64 = (1u128 << 90) as f64;
/// Below this a double holds every integer.
const EXACT_BELOW: f64 = (1u64 << 53) as f64;

#[derive(Clone, Debug)]
pub(crate) struct Sum {
    pub count: u64,
    pub millionths: i128,
    /// The fractions that are no whole number of millionths.
    pub fine: i128,
    /// The integers outside 64 bits.
    pub big: Value,
}

impl Sum {
    pub const ZERO: Self = Self { count: 0, millionths: 0, fine: 0, big: Value::Int(0) };

    pub fn add(&mut self, number: &Value) {
        self.count += 1;
        self.change(number, Arithmetic::Add);
    }

    pub fn remove(&mut self, number: &Value) {
        self.count -= 1;
        self.change(number, Arithmetic::Subtract);
    }

    fn change(&mut self, number: &Value, direction: Arithmetic) {
        let sign = if direction == Arithmetic::Add { 1 } else { -1 };
        match *number {
            Value::Int(int) => self.millionths += sign * i128::from(int) * MILLION,
            Value::Float(float) => {
                let millionths = (float * 1e6).round();
                if millionths.abs() < EXACT_BELOW && millionths / 1e6 == float {
                    self.millionths += sign * i128::from(millionths as i64);
                } else {
                    self.millionths += sign * i128::from(float as i64) * MILLION;
                    self.fine += sign * (float.fract() * FINE_UNITS) as i128;
                }
            }
            _ => self.big = direction.apply(&self.big, number),
        }
    }

    pub fn total(&self) -> Value {
        let small = if self.fine == 0 && self.millionths % MILLION == 0 {
            let whole = self.millionths / MILLION;
            i64::try_from(whole).map_or_else(|_| Value::parse(&whole.to_string()), Value::Int)
        } else {
            (self.millionths as f64 / 1e6 + self.fine as f64 / FINE_UNITS).into()
        };
        if self.big == Value::Int(0) { small } else { Arithmetic::Add.apply(&self.big, &small) }
    }

    /// Null for no numbers.
    pub fn mean(&self) -> Value {
        let millionths = self.millionths as f64;
        if self.fine == 0 && self.big == Value::Int(0) && millionths.abs() < EXACT_BELOW {
            // One division rounds once, so the mean of equal amounts is that amount.
            return (millionths / (self.count as f64 * 1e6)).into();
        }
        Arithmetic::Divide.apply(&self.total(), &self.count.into())
    }
}
