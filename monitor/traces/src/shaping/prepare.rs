//! The stateless stage of shaping, which any thread can run.

use std::sync::Arc;

use hypermon_specs::{Batch, Spec, Value};
use serde::{Deserialize, Serialize};

use super::numeric::Numeric;
use super::program::Program;
use crate::cell::Print;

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
    /// One for each value. They mean nothing to another process, which works them out again.
    #[serde(skip)]
    pub prints: Vec<Print>,
    /// The lines that have text in a field that is used as a number, each with that field.
    #[serde(skip)]
    pub not_numbers: Vec<(u64, Arc<str>)>,
    /// How many frames have been taken.
    #[serde(skip)]
    pub taken: usize,
    /// For the first frames, where the run of each most likely is.
    #[serde(skip)]
    pub guesses: Vec<u32>,
}

impl Frames {
    pub fn work_out_prints(&mut self) {
        if self.prints.len() != self.values.len() {
            self.prints = vec![Print::NULL; self.values.len()];
            for (print, value) in self.prints.iter_mut().zip(&self.values) {
                *print = Print::of(value);
            }
        }
    }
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
        let mut frames =
            Frames { identity: program.identity.clone(), columns: program.columns.clone(), ..Frames::default() };
        let (width, count) = (self.fields.len(), batch.lines.len());
        if let Some(swaps) = program.swaps.as_ref().filter(|_| consume && program.slots == width && width > 0) {
            (frames.records, frames.values) = ((0..count as u32).collect(), std::mem::take(&mut batch.values));
            if !program.numeric.is_empty() {
                let records = frames.values.chunks_exact(width).zip(&batch.lines);
                let faults = records.filter_map(|(slots, &line)| Some((line, text_for_number(program, slots, 1)?)));
                frames.not_numbers.extend(faults);
            }
            for &(first, second) in swaps {
                frames.values.chunks_exact_mut(width).for_each(|slots| slots.swap(first, second));
            }
        } else {
            self.compute(program, batch, consume, &mut frames);
        }
        frames.work_out_prints();
        frames
    }

    fn compute(&self, program: &Program, batch: &mut Batch, consume: bool, frames: &mut Frames) {
        let (width, count) = (self.fields.len(), batch.lines.len());
        frames.records.reserve(count);
        frames.values.reserve(count * program.frame.len());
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
            frames.not_numbers.extend(text_for_number(program, slots, reached).map(|name| (line, name)));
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

/// The first field that holds text, and that one of the first `lines` lines, or a property after them, uses as a
/// number.
#[inline(always)]
fn text_for_number(program: &Program, slots: &[Value], lines: usize) -> Option<Arc<str>> {
    let is_text = |numeric: &&Numeric| {
        numeric.after < lines && matches!(&slots[numeric.slot], Value::Text(text) if !text.is_empty())
    };
    program.numeric.iter().find(is_text).map(|numeric| numeric.name.clone())
}
