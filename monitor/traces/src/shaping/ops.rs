//! A scope's lines as they run. They name values by their places: slots in the stateless stage, and columns of the
//! frame after it.

use std::sync::Arc;

use hypermon_specs::{ConcernKind, Expr, Memory, Past, Period, Table, TimeReader, Value};
use hypermon_stored::Doubts;

/// A line that needs nothing but the record.
pub(super) enum RecordOp {
    Let(usize, Expr<usize>),
    Where(Expr<usize>),
    Time(usize, Vec<Expr<usize>>, Result<TimeReader, String>),
    Join(Box<Lookup>),
}

pub(super) struct Lookup {
    pub table: Table,
    pub key: Expr<usize>,
    /// Where it says whether there was a row, or null for no key, and then where each of `columns` goes.
    pub targets: Vec<usize>,
    pub columns: Vec<usize>,
}

/// A line that needs the records in order, but not their traces.
pub(super) enum OrderedOp {
    Record(RecordOp),
    Repeat(Expr<usize>),
    /// An aggregate with `by`. `tally` is its place among those.
    Aggregate {
        slot: usize,
        of: usize,
        key: usize,
        tally: usize,
    },
}

/// A line that needs the record's trace, or stands below one that does.
pub(super) enum TraceOp {
    Ordered(OrderedOp),
    /// With the number of `start when` lines above it.
    Start(u32, Expr<usize>),
    End(Expr<usize>),
    Remember {
        slot: usize,
        memory: Memory,
        expr: Expr<usize>,
        cell: usize,
    },
    /// Its cells are whether there was an event before, and then that event's values.
    DropRepeats {
        exprs: Vec<Expr<usize>>,
        first_cell: usize,
    },
    /// `operands` are the first and the last, which may be one.
    Past {
        slot: usize,
        past: Past,
        operands: [usize; 2],
        cell: usize,
    },
    /// Its cell holds the newest time at which `of` held.
    Recently {
        slot: usize,
        period: Period,
        of: usize,
        cell: usize,
    },
    /// `tally` is its place among the trace's tallies.
    Aggregate {
        slot: usize,
        of: usize,
        tally: usize,
    },
}

impl RecordOp {
    /// The places that it sets.
    pub fn targets(&self) -> &[usize] {
        match self {
            Self::Let(place, _) | Self::Time(place, ..) => std::slice::from_ref(place),
            Self::Where(_) => &[],
            Self::Join(lookup) => &lookup.targets,
        }
    }

    pub fn expression(&self) -> Option<&Expr<usize>> {
        match self {
            Self::Let(_, expr) | Self::Where(expr) => Some(expr),
            Self::Join(lookup) => Some(&lookup.key),
            Self::Time(..) => None,
        }
    }

    fn reads_any(&self, places: &[usize]) -> bool {
        let exprs = match self {
            Self::Let(_, expr) | Self::Where(expr) => std::slice::from_ref(expr),
            Self::Time(_, parts, _) => parts,
            Self::Join(lookup) => std::slice::from_ref(&lookup.key),
        };
        exprs.iter().flat_map(Expr::leaves).any(|place| places.contains(place))
    }

    /// Whether the record goes on. An error says why it cannot.
    #[inline]
    pub fn apply(&self, values: &mut [Value]) -> Result<bool, (ConcernKind, String)> {
        let read = |&place: &usize| values[place].clone();
        match self {
            Self::Let(place, expr) => {
                values[*place] = expr.evaluate(&read);
                if values[*place].is_too_long() {
                    return Err((ConcernKind::TooLong, "a value that is computed from it is too long".into()));
                }
            }
            Self::Where(expr) => return Ok(expr.holds(&read)),
            Self::Time(place, parts, reader) => {
                let parts: smallvec::SmallVec<[Value; 2]> = parts.iter().map(|part| part.evaluate(&read)).collect();
                let untimed = parts.iter().all(Value::is_null);
                let time = || Ok(reader.as_ref()?.read(&parts)?.into());
                values[*place] =
                    if untimed { Value::Null } else { time().map_err(|reason| (ConcernKind::NoTime, reason))? };
            }
            Self::Join(lookup) => lookup.apply(values),
        }
        Ok(true)
    }

    /// Once it has been applied, counts the record if it is a `join` that found no row.
    #[inline]
    pub fn doubt_miss(&self, values: &[Value], (file, line): (&Arc<str>, u64), doubts: &mut Doubts) {
        if let Self::Join(lookup) = self
            && matches!(values[lookup.targets[0]], Value::Bool(false))
        {
            doubts.note_field(ConcernKind::NoRow, Some(&lookup.table.name), file, line, "no row has its key");
        }
    }
}

impl Lookup {
    /// The key of each record, if it reads their fields alone.
    pub fn keys(&self, fields: &[Value], width: usize) -> Option<Vec<Value>> {
        let reads_fields = width > 0 && self.key.leaves().into_iter().all(|&place| place < width);
        let key_of = |record: &[Value]| self.key.evaluate(&|&place| record[place].clone());
        reads_fields.then(|| fields.chunks_exact(width).map(key_of).collect())
    }

    #[inline(never)]
    fn apply(&self, values: &mut [Value]) {
        let key = self.key.evaluate(&|&place| values[place].clone());
        self.table.look_up(&key, |row| self.fill(values, &key, row));
    }

    #[inline]
    pub fn fill(&self, values: &mut [Value], key: &Value, row: Option<&[Value]>) {
        values[self.targets[0]] = if key.is_null() { Value::Null } else { row.is_some().into() };
        for (&target, &column) in self.targets[1..].iter().zip(&self.columns) {
            values[target] = row.map_or(Value::Null, |row| row[column].clone());
        }
    }
}

/// A row that none of `ops` reads counts as read just after the last.
pub(super) fn joins_and_first_readers(ops: &[RecordOp]) -> Vec<(usize, usize)> {
    let mut joins = Vec::new();
    for (place, join) in ops.iter().enumerate().filter(|(_, op)| matches!(op, RecordOp::Join(_))) {
        joins.push((place, ops.iter().position(|op| op.reads_any(join.targets())).unwrap_or(ops.len())));
    }
    joins
}
