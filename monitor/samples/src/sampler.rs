//! Reads a sample off the last event of a trace.

use std::fmt::Write;

use hypermon_specs::{Independence, Scope, Value};
use hypermon_statistics::{IndependenceTest, Observed, Sample};
use hypermon_traces::{Row, kept_slots};

/// Why a trace gives no sample.
pub(crate) enum LeftOut {
    NoValue,
    NoSecret,
}

pub(crate) struct Sampler {
    /// Those of what is observed, of the secret, and then of what is given.
    pub columns: Vec<usize>,
    /// What stands before each given value in the name of a stratum, as in `route=/login, method=GET`.
    labels: Vec<String>,
    /// These are kept only so that no sample allocates.
    stratum: String,
    class: String,
    text: String,
}

impl Sampler {
    pub fn new(scope: &Scope, property: &Independence) -> Self {
        let kept = kept_slots(scope);
        let mut labels = Vec::new();
        for &slot in &property.given {
            labels.push(format!("{}{}=", if labels.is_empty() { "" } else { ", " }, scope.slots[slot].name));
        }
        Self {
            columns: property.slots().into_iter().map(|slot| kept.partition_point(|&kept| kept < slot)).collect(),
            labels,
            stratum: String::new(),
            class: String::new(),
            text: String::new(),
        }
    }

    pub fn feed(&mut self, event: Row<'_>, test: &mut IndependenceTest) -> Result<(), LeftOut> {
        let (observed, secret) = (event.value(self.columns[0]), event.value(self.columns[1]));
        if observed.is_null() {
            return Err(LeftOut::NoValue);
        }
        if secret.is_null() {
            return Err(LeftOut::NoSecret);
        }
        self.stratum.clear();
        for (label, &column) in self.labels.iter().zip(&self.columns[2..]) {
            self.stratum += label;
            match &event.value(column) {
                // Two strata must never get one name.
                value @ Value::Text(text) if text == "null" || text.bytes().any(|byte| matches!(byte, b',' | b'"')) => {
                    self.stratum += &value.literal();
                }
                value => self.stratum += spelled(value, &mut self.text),
            }
        }
        let value = match observed.as_f64() {
            Some(number) => Observed::Number(number),
            None => Observed::Text(spelled(&observed, &mut self.text)),
        };
        test.observe(Sample { stratum: &self.stratum, class: spelled(&secret, &mut self.class), value });
        Ok(())
    }
}

fn spelled<'a>(value: &'a Value, room: &'a mut String) -> &'a str {
    match value {
        Value::Text(text) => text,
        Value::Bool(true) => "true",
        Value::Bool(false) => "false",
        other => {
            room.clear();
            write!(room, "{other}").expect("a string takes any text");
            room
        }
    }
}
