//! What a scope takes for granted of its values, and so what each record is screened for.

mod find;
mod judge;

use std::sync::Arc;

use hypermon_outcome::{Concern, DoubtedRecord};
use hypermon_specs::{ConcernKind, Expr, SlotId, Value};
use hypermon_stored::Doubts;

pub use find::screens;

use crate::Subject;

pub struct Screen {
    test: Test,
    /// Names the test in the counters.
    topic: Arc<str>,
    /// What is tested, as the spec spells it.
    spelled: Arc<str>,
    /// The first slot that it reads. It bears on the properties that depend on that.
    field: Arc<str>,
    /// Whether its values must not be shown.
    is_redacted: bool,
    /// What rests on it.
    owners: Vec<Owner>,
}

#[derive(PartialEq)]
enum Test {
    /// The subject is compared with a literal, which a value should equal if one nearly does.
    Literal { subject: Expr<SlotId>, literal: Value, other_literals: Vec<Value> },
    /// The subject is ordered against a text, so it should be text too.
    Order { subject: Expr<SlotId>, text: Value },
    /// A latitude and a longitude.
    Place([Expr<SlotId>; 2]),
    /// The slot is read as a condition.
    Condition(SlotId),
    /// The slot holds the time in seconds.
    Time(SlotId),
}

#[derive(Clone, PartialEq)]
enum Owner {
    Property(String),
    Slot(SlotId),
    /// A line that decides which events there are.
    Shaping,
}

/// The suspicions that no record has cleared.
pub(crate) fn concerns(screens: &[Screen], subject: &Subject, property: &str, doubts: &Doubts) -> Vec<Concern> {
    let bears_on_it = |owner: &Owner| match owner {
        Owner::Property(name) => name == property,
        Owner::Slot(slot) => subject.slots.contains(slot),
        Owner::Shaping => true,
    };
    let mut concerns = Vec::new();
    for screen in screens.iter().filter(|screen| screen.owners.iter().any(bears_on_it)) {
        let Some(example) = doubts.suspected(&screen.topic) else { continue };
        let mut concern = match &screen.test {
            Test::Literal { literal, .. } => Concern::new(
                ConcernKind::NearMiss,
                format!("`{}` is never {}, but it is {}", screen.spelled, literal.literal(), example.reason),
                "spell the value as the input does",
            ),
            Test::Order { text, .. } => Concern::new(
                ConcernKind::TypeMismatch,
                format!("`{}` is a number, and so neither above nor below the text {}", screen.spelled, text.literal()),
                "compare it with a number, or for a time compare `date($time, ZONE)` with the text",
            ),
            _ => Concern::new(
                ConcernKind::DayNumbers,
                "every time looks like a spreadsheet's day number, but is read as seconds",
                "save the column as dates, or write `time (FIELD - 25569) * 86400`",
            ),
        };
        let reason = format!("`{}` is {}", screen.spelled, example.reason);
        concern.examples.push(DoubtedRecord { file: example.file.clone(), line: example.line, reason });
        concerns.push(concern);
    }
    concerns
}
