//! The stateless stage of shaping, which any thread can run.

use std::sync::Arc;

use hypermon_specs::{Batch, Spec, Value};
use serde::{Deserialize, Serialize};

use super::numeric::Numeric;
use super::program::Program;

/// Turns batches into what a [`Monitor`](crate::Monitor) takes.
#[derive(Clone)]
pub struct Preparer {
    fields: Arc<[Arc<str>]>,
    pub(crate) programs: Vec<Arc<Program>>,
    secret: [u8; 32],
}

/// A batch, filtered, redacted and cut down to what is still needed.
///
/// It names its columns, so a monitor for a later version of the spec can take it too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Prepared {
    pub(crate) source: Arc<str>,
    /// Per record, its line.
    pub(crate) lines: Vec<u64>,
    pub(crate) seen: Vec<Arc<str>>,
    pub(crate) unparsed: Vec<(u64, String)>,
    pub(crate) scopes: Vec<Frames>,
    /// The `$row` of the first record, if it is not to follow those pushed before.
    pub(crate) first_row: Option<u64>,
}

/// The records that go on in one scope.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Frames {
    pub identity: Arc<str>,
    pub columns: Arc<[String]>,
    /// Per frame, its record.
    pub records: Vec<u32>,
    pub values: Vec<Value>,
    pub untimed: Vec<(u64, String)>,
    /// The lines that have text in a field that is used as a number, each with that field.
    #[serde(skip)]
    pub not_numbers: Vec<(u64, Arc<str>)>,
    /// How many frames have been taken.
    #[serde(skip)]
    pub taken: usize,
    #[serde(skip)]
    pub warmed: usize,
}

impl Prepared {
    pub fn source(&self) -> &Arc<str> {
        &self.source
    }

    /// The records that parsed, whether or not a scope kept them.
    pub fn records(&self) -> usize {
        self.lines.len()
    }

    /// The spec's fields that some record has.
    pub fn seen(&self) -> &[Arc<str>] {
        &self.seen
    }

    /// The lines that did not parse, each with the reason.
    pub fn unparsed(&self) -> &[(u64, String)] {
        &self.unparsed
    }
}

impl Preparer {
    /// `secret` keys the hash that stands for redacted values.
    pub fn new(spec: &Spec, secret: [u8; 32]) -> Self {
        let programs = spec.scopes.iter().map(|scope| Arc::new(Program::new(spec, scope))).collect();
        Self { fields: spec.fields.iter().map(|field| field.path.as_str().into()).collect(), programs, secret }
    }

    pub fn prepare(&self, mut batch: Batch) -> Prepared {
        let last = self.programs.len().saturating_sub(1);
        let scopes = self
            .programs
            .iter()
            .enumerate()
            .map(|(scope, program)| self.frames(program, &mut batch, scope == last))
            .collect();
        let seen =
            self.fields.iter().zip(batch.seen).filter(|(_, seen)| *seen).map(|(field, _)| field.clone()).collect();
        let unparsed = batch.rejected.into_iter().map(|rejected| (rejected.line, rejected.reason)).collect();
        Prepared { source: batch.source, lines: batch.lines, seen, unparsed, scopes, first_row: None }
    }

    fn frames(&self, program: &Program, batch: &mut Batch, consume: bool) -> Frames {
        let (width, count) = (self.fields.len(), batch.lines.len());
        let mut frames = Frames {
            identity: program.identity.clone(),
            columns: program.columns.clone(),
            records: Vec::with_capacity(count),
            values: Vec::with_capacity(count * program.frame.len()),
            ..Frames::default()
        };
        let mut scratch = vec![Value::Null; program.slots];
        for (record, &line) in batch.lines.iter().enumerate() {
            let fields = &mut batch.values[record * width..][..width];
            let slots = match (consume, program.slots == width) {
                (true, true) => fields,
                (true, false) => {
                    scratch[..width].swap_with_slice(fields);
                    &mut scratch[..]
                }
                (false, _) => {
                    scratch[..width].clone_from_slice(fields);
                    &mut scratch[..]
                }
            };
            let mut passed = 0;
            let outcome = program
                .stateless
                .iter()
                .map(|op| op.apply(slots))
                .inspect(|_| passed += 1)
                .find(|outcome| *outcome != Ok(true));
            let reached = passed + usize::from(outcome.is_none());
            let is_text = |numeric: &&Numeric| {
                numeric.after < reached && matches!(&slots[numeric.slot], Value::Text(text) if !text.is_empty())
            };
            frames.not_numbers.extend(program.numeric.iter().find(is_text).map(|numeric| (line, numeric.name.clone())));
            if let Some(dropped) = outcome {
                frames.untimed.extend(dropped.err().map(|reason| (line, reason)));
                continue;
            }
            frames.records.push(record as u32);
            let take = |&(slot, redacted): &(usize, bool)| {
                if redacted { self.redact(&slots[slot]) } else { std::mem::take(&mut slots[slot]) }
            };
            frames.values.extend(program.frame.iter().map(take));
        }
        frames
    }

    /// Null and Booleans stay, since conditions read them.
    fn redact(&self, value: &Value) -> Value {
        match value {
            Value::Null | Value::Bool(_) => value.clone(),
            _ => Value::parse(&format!(
                "redacted:{}",
                &blake3::keyed_hash(&self.secret, value.to_string().as_bytes()).to_hex()[..24]
            )),
        }
    }
}
