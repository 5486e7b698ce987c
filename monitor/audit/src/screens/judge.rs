//! Screens one record.

use std::ops::{ControlFlow, RangeInclusive};
use std::sync::Arc;

use hypermon_specs::{ConcernKind, Expr, SlotId, Value, is_slip};
use hypermon_stored::{Doubts, Example, Suspicion};

use super::{Screen, Test};

/// The years 1990 to 2050, in days since 1899. As seconds, they would all fall on the first day of 1970.
const DAY_NUMBERS: RangeInclusive<f64> = 32_874.0..=55_153.0;
const WORDS_FOR_TRUE: [&str; 6] = ["yes", "y", "on", "t", "true", "1"];
const WORDS_FOR_FALSE: [&str; 8] = ["no", "n", "off", "f", "false", "0", "none", "null"];

impl Screen {
    /// [`Screen::judge`] for records that are all kept. Each has a line, and `width` of the values.
    pub fn judge_all(
        &self,
        (values, width): (&[Value], usize),
        (file, lines): (&Arc<str>, &[u64]),
        doubts: &mut Doubts,
    ) {
        let mut record = 0;
        while record < lines.len() {
            // Another whole number shows nothing, and most values are one.
            if let Test::Literal { subject: Expr::Leaf(slot), literal: Value::Int(literal), .. } = self.test {
                while matches!(values.get(record * width + slot), Some(&Value::Int(value)) if value != literal) {
                    record += 1;
                }
            }
            let Some(&line) = lines.get(record) else { return };
            if self.judge(&values[record * width..][..width], true, (file, line), doubts).is_break() {
                return;
            }
            record += 1;
        }
    }

    /// Notes what the record's slots show. After a break, no further record can change the outcome.
    /// `is_kept` says whether the record has passed the `where` lines.
    #[inline]
    pub fn judge(
        &self,
        slots: &[Value],
        is_kept: bool,
        (file, line): (&Arc<str>, u64),
        doubts: &mut Doubts,
    ) -> ControlFlow<()> {
        let raised = |value: &Value| {
            let reason = if self.is_redacted { "something very like it".into() } else { value.literal() };
            Suspicion::Raised(Example { file: file.clone(), line, reason })
        };
        match &self.test {
            Test::Literal { subject, literal, other_literals } => {
                let value = evaluate(subject, slots);
                if value == *literal {
                    return self.clear(doubts);
                }
                if nearly(literal, &value) && !other_literals.contains(&value) {
                    doubts.suspect(&self.topic, raised(&value));
                }
            }
            Test::Order { subject, .. } => match evaluate(subject, slots) {
                Value::Text(_) => return self.clear(doubts),
                value if value.as_f64().is_some() => doubts.suspect(&self.topic, raised(&value)),
                _ => {}
            },
            Test::Time(slot) => match slots[*slot].as_f64() {
                Some(time) if DAY_NUMBERS.contains(&time) => doubts.suspect(&self.topic, raised(&slots[*slot])),
                Some(_) => return self.clear(doubts),
                None => {}
            },
            Test::Place([lat, lon]) => {
                let is_past = |degrees, most: f64| evaluate(degrees, slots).as_f64().is_some_and(|x| x.abs() > most);
                if is_kept && (is_past(lat, 90.0) || is_past(lon, 180.0)) {
                    let reason = format!("`{}` is no place on Earth", self.spelled);
                    doubts.note_field(ConcernKind::BadCoordinates, Some(&self.field), file, line, &reason);
                }
            }
            Test::Condition(slot) => {
                if is_kept && matches!(&slots[*slot], Value::Text(text) if is_one_of(text, &WORDS_FOR_FALSE)) {
                    let reason = format!("`{}` is a word for false, but any text is true", self.spelled);
                    doubts.note_field(ConcernKind::TextAsCondition, Some(&self.field), file, line, &reason);
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn clear(&self, doubts: &mut Doubts) -> ControlFlow<()> {
        doubts.suspect(&self.topic, Suspicion::Cleared);
        ControlFlow::Break(())
    }
}

#[inline]
fn evaluate(expr: &Expr<SlotId>, slots: &[Value]) -> Value {
    match expr {
        Expr::Leaf(slot) => slots[*slot].clone(),
        _ => expr.evaluate(&|&slot| slots[slot].clone()),
    }
}

/// Whether the author of `literal` most likely meant `value`.
#[inline]
pub(super) fn nearly(literal: &Value, value: &Value) -> bool {
    match (literal, value) {
        (Value::Text(literal), Value::Text(text)) => is_slip(literal, text),
        (Value::Bool(truth), Value::Text(text)) | (Value::Text(text), Value::Bool(truth)) => {
            is_one_of(text, if *truth { &WORDS_FOR_TRUE } else { &WORDS_FOR_FALSE })
        }
        (Value::Bool(truth), Value::Int(int)) | (Value::Int(int), Value::Bool(truth)) => *int == i64::from(*truth),
        (Value::Text(text), number) | (number, Value::Text(text)) => {
            number.as_f64().is_some_and(|number| text.trim().parse() == Ok(number))
        }
        _ => false,
    }
}

fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.trim().eq_ignore_ascii_case(word))
}
