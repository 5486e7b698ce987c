//! Collects parsed records into a batch, and adds the fields that every format shares.

use std::borrow::Cow;
use std::mem;
use std::sync::Arc;

use hypermon_specs::{Batch, ConcernKind, Doubt, Format, Rejected, TimeReader, Value};
use twox_hash::XxHash3_64;

use crate::names::Fields;
use crate::request::{Plan, Request};
use crate::spellings::{Origin, Spellings};

/// Reads what a field's text holds, for a `parse` line.
pub(crate) type NestedParser = fn(&Format, &str, &mut Fields) -> Result<(), String>;

pub(crate) struct Records {
    plan: Arc<Plan>,
    pub times: TimeReader,
    nested_parser: NestedParser,
    file: Value,
    /// Whether a record needs more than its parser gives.
    derives: bool,
    /// Whether the batch gets a digest.
    pub digests: bool,
    spellings: Spellings,
    row: Vec<Option<Value>>,
    inner_row: Vec<Option<Value>>,
    /// The [blank rows](Self::blank_rows), if records need more.
    underived: Vec<Value>,
    batch: Batch,
}

impl Records {
    pub fn new(request: &Request, source: &Arc<str>, times: TimeReader, nested_parser: NestedParser) -> Self {
        let plan = Arc::clone(&request.0);
        Self {
            times,
            nested_parser,
            file: plan.file.map_or(Value::Null, |_| Value::parse(source)),
            derives: plan.text.or(plan.file).or(plan.time).is_some()
                || plan.nested.len() + plan.lists.len() + plan.copies.len() > 0,
            digests: false,
            spellings: Spellings::default(),
            row: vec![None; plan.columns.len()],
            inner_row: vec![None; plan.columns.len()],
            underived: Vec::new(),
            batch: Batch { source: Arc::clone(source), seen: vec![false; plan.requested], ..Batch::default() },
            plan,
        }
    }

    pub fn reserve(&mut self, records: usize) {
        self.batch.lines.reserve(records);
        self.batch.values.reserve(records * self.plan.requested);
    }

    /// How many records and rejections the batch holds.
    pub fn len(&self) -> usize {
        self.batch.lines.len() + self.batch.rejected.len()
    }

    #[cfg(feature = "parquet")]
    pub fn has_any(&self) -> bool {
        !self.batch.lines.is_empty()
    }

    /// Whether a record's text is asked for.
    pub fn keeps_text(&self) -> bool {
        self.plan.text.is_some() || self.digests
    }

    #[inline]
    pub fn fields(&mut self) -> Fields<'_> {
        self.spellings.origin = Origin::Record(self.batch.lines.len());
        Fields { names: &self.plan.names, row: &mut self.row, spellings: &mut self.spellings }
    }

    /// Ends the record whose fields were just set.
    #[inline]
    pub fn accept<'a>(&mut self, line: u64, text: impl FnOnce() -> Cow<'a, str>) {
        let text = self.keeps_text().then(text).unwrap_or_default();
        if self.digests {
            self.digest(&text);
        }
        if self.derives {
            if let Some(column) = self.plan.text {
                self.row[column] = Some(Value::parse(text.trim_ascii_end()));
            }
            if !self.plan.lists.is_empty() {
                self.parse_nested();
                return self.accept_items(line, 0);
            }
        }
        self.accept_row(line);
    }

    /// Makes a record of each item in the list at this depth, and in those within it.
    #[inline(never)]
    fn accept_items(&mut self, line: u64, depth: usize) {
        let plan = Arc::clone(&self.plan);
        let Some(list) = plan.lists.get(depth) else { return self.accept_row(line) };
        let items = match list.items(self.row[list.column].as_ref()) {
            Ok(items) => items,
            Err(reason) => return self.reject(line, reason),
        };
        let mut around = self.row.clone();
        list.item_columns.iter().for_each(|&column| around[column] = None);
        for item in items {
            self.row.clone_from(&around);
            match (self.nested_parser)(&Format::Jsonl, &item, &mut self.fields()) {
                Ok(()) => self.accept_items(line, depth + 1),
                Err(reason) => self.reject(line, reason),
            }
        }
        self.discard();
    }

    #[inline(always)]
    fn accept_row(&mut self, line: u64) {
        if self.derives
            && let Err(reason) = self.derive()
        {
            return self.reject(line, reason);
        }
        self.batch.lines.push(line);
        for (value, seen) in self.row.iter_mut().zip(&mut self.batch.seen) {
            *seen |= value.is_some();
            self.batch.values.push(value.take().unwrap_or_default());
        }
        self.doubt_damaged_text(self.batch.lines.len() - 1);
        if self.derives {
            self.discard();
        }
    }

    /// A sum, so that it makes no difference how the source is cut into batches.
    #[inline]
    fn digest(&mut self, text: &str) {
        self.batch.digest = self.batch.digest.wrapping_add(XxHash3_64::oneshot(text.trim_ascii().as_bytes()));
    }

    /// For a parser that puts values straight into the batch: a null for each column of so many records. Follow it with
    /// [`Self::accept_rows`].
    #[inline]
    pub fn blank_rows(&mut self, count: usize) -> (&mut [Value], &mut Spellings) {
        self.spellings.origin = Origin::Record(self.batch.lines.len());
        let values = if self.derives { &mut self.underived } else { &mut self.batch.values };
        let first = values.len();
        values.resize_with(first + count * self.plan.columns.len(), Value::default);
        (&mut values[first..], &mut self.spellings)
    }

    /// Ends the first `count` of those records, which stand on consecutive lines, and drops the others. The fields that
    /// they `have` must have been seen before. `is_ascii` says that the values are known to be.
    #[inline]
    pub fn accept_rows<'a>(
        &mut self,
        first_line: u64,
        count: usize,
        is_ascii: bool,
        have: impl Fn(usize) -> bool,
        text: impl Fn(usize) -> Cow<'a, str>,
    ) {
        let lines = first_line..first_line + count as u64;
        if self.derives {
            let mut underived = mem::take(&mut self.underived);
            let mut values = underived.drain(..);
            for (row, line) in lines.enumerate() {
                for (column, (slot, value)) in self.row.iter_mut().zip(&mut values).enumerate() {
                    *slot = have(column).then_some(value);
                }
                self.spellings.origin = Origin::Line(line);
                self.accept(line, || text(row));
            }
            drop(values);
            self.underived = underived;
            return;
        }
        let first = self.batch.lines.len();
        self.batch.lines.extend(lines);
        self.batch.values.truncate(self.batch.lines.len() * self.plan.requested);
        if self.digests {
            (0..count).for_each(|row| self.digest(&text(row)));
        }
        if !is_ascii {
            (first..first + count).for_each(|record| self.doubt_damaged_text(record));
        }
    }

    pub fn reject(&mut self, line: u64, reason: impl Into<String>) {
        self.discard();
        self.batch.rejected.push(Rejected { line, reason: reason.into() });
    }

    pub fn doubt(&mut self, kind: ConcernKind, line: u64, reason: &str) {
        self.batch.doubts.push(Doubt { kind, field: None, line, reason: reason.into() });
    }

    pub fn conclude(&mut self, line: u64, text: &str, parsed: Result<(), String>) {
        match parsed {
            Ok(()) => self.accept(line, || text.into()),
            Err(reason) if text.contains('\u{a0}') => self.reject(line, reason + "; the line has no-break spaces"),
            Err(reason) => self.reject(line, reason),
        }
    }

    pub fn discard(&mut self) {
        self.row.fill(None);
    }

    pub fn take(&mut self) -> Batch {
        self.spellings.hand_to(&mut self.batch, &self.plan.columns);
        let source = Arc::clone(&self.batch.source);
        mem::replace(&mut self.batch, Batch { source, seen: vec![false; self.plan.requested], ..Batch::default() })
    }

    /// The character that stands for bad bytes is as bad if an earlier program has put it there.
    fn doubt_damaged_text(&mut self, record: usize) {
        let values = &self.batch.values[record * self.plan.requested..][..self.plan.requested];
        for (value, field) in values.iter().zip(&self.plan.columns) {
            if matches!(value, Value::Text(text) if !text.is_ascii() && text.contains(char::REPLACEMENT_CHARACTER)) {
                self.batch.doubts.push(Doubt {
                    kind: ConcernKind::DamagedText,
                    field: Some(field.as_str().into()),
                    line: self.batch.lines[record],
                    reason: format!("`{field}` has \u{fffd} in place of a character"),
                });
            }
        }
    }

    fn derive(&mut self) -> Result<(), String> {
        if let Some(column) = self.plan.file {
            self.row[column] = Some(self.file.clone());
        }
        self.parse_nested();
        if let Some(column) = self.plan.time {
            self.row[column] = self.time(column)?;
        }
        for &(first, later) in &self.plan.copies {
            self.row[later] = self.row[first].clone();
        }
        Ok(())
    }

    /// Text in another format is no fault: one log often mixes plain and structured messages.
    fn parse_nested(&mut self) {
        for nested in &self.plan.nested {
            let Some(Value::Text(text)) = self.row[nested.column].clone() else { continue };
            for names in [Some(&self.plan.names), nested.qualified.as_ref()].into_iter().flatten() {
                let mut fields = Fields { names, row: &mut self.inner_row, spellings: &mut self.spellings };
                let parsed = (self.nested_parser)(&nested.format, &text, &mut fields);
                for (outer, inner) in self.row.iter_mut().zip(&mut self.inner_row) {
                    let inner = inner.take().filter(|_| parsed.is_ok());
                    *outer = outer.take().or(inner);
                }
            }
        }
    }

    /// A format with a time of its own leaves it, still unread, in the column of `$time`.
    fn time(&self, column: usize) -> Result<Option<Value>, String> {
        match &self.row[column] {
            Some(Value::Null) => return Ok(Some(Value::Null)),
            Some(written) => return Ok(Some(self.times.read(std::slice::from_ref(written))?.into())),
            None => {}
        }
        let value = |column: usize| self.row[column].clone().filter(|value| !value.is_null());
        let mut failure = None;
        for source in &self.plan.time_sources {
            let Some(first) = value(source[0]) else { continue };
            let read = match source.get(1).map(|&column| value(column)) {
                None if self.plan.columns[source[0]] == "date" => self.date(first),
                None => self.times.read(&[first]),
                // A time of day must not stand alone because its date cannot be read.
                Some(Some(clock)) if is_time_of_day(&clock) => Ok(self.times.read(&[first, clock])?),
                Some(_) => continue,
            };
            match read {
                Ok(seconds) => return Ok(Some(seconds.into())),
                Err(reason) => failure = failure.or(Some(format!("`{}`: {reason}", self.plan.columns[source[0]]))),
            }
        }
        failure.map_or(Ok(None), Err)
    }

    /// A small number in a field named `date` is no count of seconds.
    fn date(&self, value: Value) -> Result<f64, String> {
        match value.as_f64() {
            Some(..1e6) => Err("this looks like a spreadsheet's day number; format the column as a date".into()),
            Some(..1e8) => self.times.read_text(&value.to_string()),
            _ => self.times.read(&[value]),
        }
    }
}

fn is_time_of_day(value: &Value) -> bool {
    matches!(value, Value::Text(text) if text.bytes().take(3).any(|byte| byte == b':'))
}
