//! Arithmetic: exact on integers of any length, in doubles otherwise.

use num_bigint::BigInt;
use num_traits::Zero;

use crate::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Takes the sign of the dividend.
    Remainder,
}

impl Arithmetic {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
        }
    }

    /// Null unless both operands are numbers, and for a division by zero.
    pub fn apply(self, left: &Value, right: &Value) -> Value {
        let exact = match (left, right) {
            (Value::Int(a), Value::Int(b)) if let Some(int) = self.on_small(*a, *b) => Some(int.into()),
            // It leaves a remainder, so large integers could do no better.
            (Value::Int(a), Value::Int(b)) if self == Self::Divide && a.checked_rem(*b).is_some() => None,
            (Value::Int(_) | Value::Big(_), Value::Int(_) | Value::Big(_)) => {
                left.as_big().zip(right.as_big()).and_then(|(a, b)| self.on_big(a, b))
            }
            _ => None,
        };
        exact.unwrap_or_else(|| left.as_f64().zip(right.as_f64()).map(|(a, b)| self.on_doubles(a, b)).into())
    }

    fn on_small(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide => (a.checked_rem(b)? == 0).then(|| a / b),
            Self::Remainder => a.checked_rem(b),
        }
    }

    fn on_big(self, a: BigInt, b: BigInt) -> Option<Value> {
        let big = match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide if !b.is_zero() && (&a % &b).is_zero() => a / b,
            Self::Remainder if !b.is_zero() => a % b,
            Self::Divide | Self::Remainder => return None,
        };
        Some(Value::from_big(&big))
    }

    fn on_doubles(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Remainder => a % b,
        }
    }
}
