//! The stateless stage of shaping, which any thread can run.

use std::sync::Arc;

use hypermon_audit::{Counted, Screen};
use hypermon_outcome::Verdict;
use hypermon_specs::{Batch, ConcernKind, Remainders, Spec, Value};
use hypermon_stored::{BatchCounts, Counters, Doubts, Presence};

use super::identity::Remap;
use super::numeric::Numeric;
use super::ops::{OrderedOp, RecordOp, TraceOp};
use super::prepared::{Frames, Prepared};
use super::program::Program;

/// These do no harm in a scope that leaves their record out.
const DOUBTED_IF_KEPT: [ConcernKind; 2] = [ConcernKind::SummaryRow, ConcernKind::FoldedRepeats];

/// Turns batches into what a [`Monitor`](crate::Monitor) takes.
#[derive(Clone)]
pub struct Preparer {
    fields: Arc<[Arc<str>]>,
    /// Those of the fields from which a redacted value comes.
    secret_fields: Arc<[Arc<str>]>,
    pub(crate) programs: Vec<Arc<Program>>,
    secret: [u8; 32],
}

impl Preparer {
    /// `secret` keys the hash that stands for redacted values.
    pub fn new(spec: &Spec, secret: [u8; 32]) -> Self {
        let programs = spec.scopes.iter().map(|scope| Arc::new(Program::new(spec, scope))).collect();
        let fields: Arc<[Arc<str>]> = spec.fields.iter().map(|field| field.path.as_str().into()).collect();
        let mut secret_fields = Vec::new();
        for scope in &spec.scopes {
            let redacted = (0..scope.slots.len()).filter(|&slot| scope.slots[slot].redacted);
            secret_fields.extend(scope.sources_of(redacted).into_iter().filter_map(|slot| fields.get(slot).cloned()));
        }
        Self { fields, secret_fields: secret_fields.into(), programs, secret }
    }

    pub fn prepare(&self, mut batch: Batch) -> Prepared {
        let counts = Some(self.count(&mut batch));
        let last = self.programs.len().saturating_sub(1);
        let scopes = self
            .programs
            .iter()
            .enumerate()
            .map(|(scope, program)| self.frames(program, &mut batch, scope == last))
            .collect();
        Prepared {
            source: batch.source,
            lines: batch.lines,
            counts,
            unparsed: batch.rejected,
            scopes,
            first_row: None,
            is_message: false,
        }
    }

    fn count(&self, batch: &mut Batch) -> BatchCounts {
        let mut fields = Vec::with_capacity(self.fields.len());
        for (place, (field, &is_seen)) in self.fields.iter().zip(&batch.seen).enumerate() {
            let mut values = batch.values.iter().skip(place).step_by(self.fields.len());
            let presence = match is_seen {
                false => Presence::Absent,
                true if values.all(Value::is_null) => Presence::Null,
                true => Presence::Filled,
            };
            fields.push((field.clone(), presence));
        }
        let mut doubts = Doubts::default();
        for rejected in &batch.rejected {
            doubts.note(ConcernKind::Unparsed, &batch.source, rejected.line, &rejected.reason);
        }
        for doubt in batch.doubts.iter().filter(|doubt| !DOUBTED_IF_KEPT.contains(&doubt.kind)) {
            doubts.note_field(doubt.kind, doubt.field.as_ref(), &batch.source, doubt.line, &doubt.reason);
        }
        let mut spellings = std::mem::take(&mut batch.spellings);
        for spelled in spellings.iter_mut().filter(|spelled| self.secret_fields.contains(&spelled.field)) {
            spelled.numbers = Remainders::unknown();
        }
        let (input, records) = (batch.source.clone(), batch.lines.len() as u64);
        BatchCounts { input, records, fields, doubts, spellings, digest: batch.digest }
    }

    /// Adds the concerns that come of the input to the verdicts of `spec`, for which this preparer was made.
    pub fn audit(&self, spec: &Spec, counters: &Counters, verdicts: &mut [Verdict]) {
        let mut scopes = Vec::new();
        for program in &self.programs {
            scopes.push(Counted { identity: &program.identity, screens: &program.screens });
        }
        hypermon_audit::audit(spec, &scopes, counters, verdicts);
    }

    /// Whether these frames were prepared for this spec.
    pub(crate) fn fits(&self, all_frames: &[Frames]) -> bool {
        let fits = |(program, frames): (&Arc<Program>, &Frames)| {
            (Arc::ptr_eq(&program.columns, &frames.columns) || program.columns == frames.columns)
                && program.identity == frames.identity
        };
        self.programs.len() == all_frames.len() && self.programs.iter().zip(all_frames).all(fits)
    }

    /// Fits frames that were prepared for another spec to this one. Returns each scope and kept column that they lack.
    pub(crate) fn adopt(&self, all_frames: &mut Vec<Frames>) -> Vec<(usize, usize)> {
        let mut lacking = Vec::new();
        if self.fits(all_frames) {
            return lacking;
        }
        let mut adopted = Vec::new();
        for (scope, program) in self.programs.iter().enumerate() {
            let columns = &program.columns;
            let mut new = Frames { identity: program.identity.clone(), columns: columns.clone(), ..Frames::default() };
            let shared = |old: &&Frames| columns.iter().filter(|column| old.columns.contains(column)).count();
            if let Some(old) = all_frames.iter().filter(|old| old.identity == program.identity).max_by_key(shared) {
                let remap = Remap::new(&old.columns, columns);
                lacking.extend(
                    (0..program.kept).filter(|&column| remap.0[column].is_none()).map(|column| (scope, column)),
                );
                let width = old.columns.len();
                for frame in 0..old.records.len() {
                    new.values.extend(remap.apply(&old.values[frame * width..][..width]));
                }
                new.records = old.records.clone();
                new.doubts = old.doubts.clone();
                new.taken = old.taken;
            }
            adopted.push(new);
        }
        *all_frames = adopted;
        lacking
    }

    fn frames(&self, program: &Program, batch: &mut Batch, consume: bool) -> Frames {
        let mut frames =
            Frames { identity: program.identity.clone(), columns: program.columns.clone(), ..Frames::default() };
        frames.wants_echoes = program.plain_key().is_some();
        let (width, count) = (self.fields.len(), batch.lines.len());
        if let Some(swaps) = program.swaps.as_ref().filter(|_| consume && program.slots == width && width > 0) {
            (frames.records, frames.values) = ((0..count as u32).collect(), std::mem::take(&mut batch.values));
            if !program.numeric.is_empty() {
                for (slots, &line) in frames.values.chunks_exact(width).zip(&batch.lines) {
                    doubt_text_for_number(program, slots, 1, (&batch.source, line), &mut frames.doubts);
                }
            }
            for screen in &program.screens {
                screen.judge_all((&frames.values, width), (&batch.source, &batch.lines), &mut frames.doubts);
            }
            for &(first, second) in swaps {
                for slots in frames.values.chunks_exact_mut(width) {
                    // `slots.swap` would take both values through the stack.
                    if let Ok([first, second]) = slots.get_disjoint_mut([first, second]) {
                        std::mem::swap(first, second);
                    }
                }
            }
        } else {
            self.compute(program, batch, consume, &mut frames);
        }
        doubt_kept_records(program, batch, &mut frames);
        frames.work_out_prints();
        frames
    }

    fn compute(&self, program: &Program, batch: &mut Batch, consume: bool, frames: &mut Frames) {
        let (width, count) = (self.fields.len(), batch.lines.len());
        frames.records.reserve(count);
        frames.values.reserve(count * program.frame.len());
        // A first line's look-ups are all made together. A later line's may never happen.
        let first_join = match program.stateless.first() {
            Some(RecordOp::Join(lookup)) => {
                lookup.keys(&batch.values, width).map(|keys| (lookup, keys, lookup.table.rows()))
            }
            _ => None,
        };
        let first_rows = first_join.as_ref().map(|(_, keys, rows)| rows.look_up_all(keys)).unwrap_or_default();
        let mut scratch = vec![Value::Null; program.slots];
        let mut screens: Vec<&Screen> = program.screens.iter().collect();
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
            if let Some((lookup, keys, _)) = &first_join {
                lookup.fill(slots, &keys[record], first_rows[record]);
                passed = 1;
            }
            let mut outcome = None;
            while let (Some(op), None) = (program.stateless.get(passed), &outcome) {
                outcome = Some(op.apply(slots)).filter(|outcome| *outcome != Ok(true));
                passed += 1;
            }
            let reached = passed + usize::from(outcome.is_none());
            doubt_text_for_number(program, slots, reached, (&batch.source, line), &mut frames.doubts);
            screens.retain(|screen| {
                screen.judge(slots, outcome.is_none(), (&batch.source, line), &mut frames.doubts).is_continue()
            });
            for &(join, _) in program.joins.iter().filter(|&&(_, first_reader)| first_reader < reached) {
                program.stateless[join].doubt_miss(slots, (&batch.source, line), &mut frames.doubts);
            }
            if let Some(dropped) = outcome {
                if let Err((kind, reason)) = dropped {
                    frames.doubts.note(kind, &batch.source, line, &reason);
                }
                continue;
            }
            frames.records.push(record as u32);
            let take = |&(slot, redacted): &(usize, bool)| {
                if redacted { redact(&self.secret, &slots[slot]) } else { std::mem::take(&mut slots[slot]) }
            };
            frames.values.extend(program.frame.iter().map(take));
        }
    }
}

/// The keyed hash that stands for a redacted value. Null and Booleans stay, since conditions read them.
pub fn redact(secret: &[u8; 32], value: &Value) -> Value {
    match value {
        Value::Null | Value::Bool(_) => value.clone(),
        _ => Value::parse(&format!(
            "redacted:{}",
            &blake3::keyed_hash(secret, value.to_string().as_bytes()).to_hex()[..24]
        )),
    }
}

fn doubt_kept_records(program: &Program, batch: &Batch, frames: &mut Frames) {
    for doubt in batch.doubts.iter().filter(|doubt| DOUBTED_IF_KEPT.contains(&doubt.kind)) {
        let is_repeat = |op: &TraceOp| matches!(op, TraceOp::Ordered(OrderedOp::Repeat(_)));
        if doubt.kind == ConcernKind::FoldedRepeats && program.stateful.iter().any(is_repeat) {
            continue;
        }
        if frames.records.binary_search_by_key(&doubt.line, |&record| batch.lines[record as usize]).is_ok() {
            frames.doubts.note(doubt.kind, &batch.source, doubt.line, &doubt.reason);
        }
    }
}

/// Notes the first field that holds text, and that one of the first `lines` lines, or a property after them, uses as a
/// number.
#[inline(always)]
fn doubt_text_for_number(
    program: &Program,
    slots: &[Value],
    lines: usize,
    (file, line): (&Arc<str>, u64),
    doubts: &mut Doubts,
) {
    let is_text = |numeric: &&Numeric| {
        numeric.after < lines && matches!(&slots[numeric.slot], Value::Text(text) if !text.is_empty())
    };
    if let Some(numeric) = program.numeric.iter().find(is_text) {
        doubts.note(ConcernKind::NotANumber, file, line, &format!("`{}` is text", numeric.name));
    }
}
