//! Bounds what `repeat` lines make of a few records.

use hypermon_specs::{Expr, Value};

use super::ops::{OrderedOp, TraceOp};
use super::{Prepared, Preparer};

/// What an event takes in a store and an engine besides its values, and what a trace does.
const STEP_BYTES: u64 = 64;
const TRACE_BYTES: u64 = 400;

impl Preparer {
    /// Takes from `room` the bytes that the batch's repeated events will need. A record whose events do not fit loses
    /// its count, and so becomes a `bad_repeat`. Returns the line of the first such record.
    pub fn limit_repeats(&self, prepared: &mut Prepared, room: &mut u64) -> Option<u64> {
        let mut first_refused = None;
        if !self.fits(&prepared.scopes) {
            return None;
        }
        for (program, frames) in self.programs.iter().zip(&mut prepared.scopes) {
            let mut columns = Vec::new();
            for op in &program.stateful {
                if let TraceOp::Ordered(OrderedOp::Repeat(Expr::Leaf(column))) = op {
                    columns.push(*column);
                }
            }
            let Some(&first_column) = columns.first() else { continue };
            let event_bytes =
                STEP_BYTES + 12 * program.kept as u64 + if program.key.is_none() { TRACE_BYTES } else { 0 };
            for (values, &record) in frames.values.chunks_exact_mut(frames.columns.len()).zip(&frames.records) {
                let count =
                    |&column: &usize| if let Value::Int(count @ 0..) = values[column] { count as u64 } else { 1 };
                let copies = columns.iter().map(count).fold(1, u64::saturating_mul).saturating_sub(1);
                match room.checked_sub(copies.saturating_mul(event_bytes)) {
                    Some(left) => *room = left,
                    None => {
                        values[first_column] = Value::Null;
                        frames.prints.clear();
                        first_refused = first_refused.or(Some(prepared.lines[record as usize]));
                    }
                }
            }
        }
        first_refused
    }
}
