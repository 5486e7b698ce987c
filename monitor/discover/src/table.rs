//! Records by column, with a small number in place of each value.

use std::hash::BuildHasher;
use std::sync::Arc;

use anyhow::{Result, bail};
use hashbrown::{DefaultHashBuilder, HashTable};
use hypermon_specs::spell_field;
use hypermon_specs::{Input, Value, index_type, nearest};

index_type! {
    /// A record's place among all that were read.
    pub(crate) struct Row(u32);
}
index_type! {
    /// A value's place among those of its column.
    pub(crate) struct Code(u32);
}
index_type! {
    pub(crate) struct FieldId(usize);
}

impl Code {
    pub const NULL: Self = Self(0);
}

pub(crate) struct Table {
    pub input: Input,
    /// The input's own fields, then the pieces cut from them.
    pub columns: Vec<Column>,
    /// Each file with its first row.
    pub files: Vec<(Arc<str>, Row)>,
    pub lines: Vec<u64>,
}

pub(crate) struct Column {
    pub name: String,
    /// `None` for a field of the input.
    pub piece: Option<Piece>,
    pub codes: Vec<Code>,
    pub values: Vec<Value>,
    /// How many records have each value.
    pub counts: Vec<u32>,
}

/// How a spec cuts a column's values from a field.
pub(crate) struct Piece {
    pub from: FieldId,
    pub expression: String,
    /// Where the expression gives a value that the column does not hold, one of these fails.
    pub conditions: Vec<String>,
}

impl Table {
    pub fn records(&self) -> usize {
        self.lines.len()
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> + use<> {
        Row::all(self.records())
    }

    pub fn fields(&self) -> impl Iterator<Item = FieldId> + Clone + use<> {
        FieldId::all(self.columns.len())
    }

    /// The fields that the input itself has.
    pub fn own_fields(&self) -> impl Iterator<Item = FieldId> + Clone {
        self.fields().take_while(|&field| self.columns[field].piece.is_none())
    }

    pub fn file(&self, row: Row) -> &Arc<str> {
        &self.files[self.files.partition_point(|(_, first)| *first <= row) - 1].0
    }

    /// `None` if that line was not read, or holds several records.
    pub fn row_at(&self, file: &str, line: u64) -> Option<Row> {
        let place = self.files.iter().position(|(name, _)| **name == *file)?;
        let first = self.files[place].1.index();
        let end = self.files.get(place + 1).map_or(self.records(), |(_, next)| next.index());
        let lines = &self.lines[first..end];
        let found = lines.partition_point(|&known| known < line);
        (lines.get(found) == Some(&line) && lines.get(found + 1) != Some(&line)).then(|| Row::new(first + found))
    }

    pub fn field_named(&self, name: &str) -> Result<FieldId> {
        let names = || self.columns.iter().map(|column| column.name.as_str());
        if let Some(place) = names().position(|known| known == name || spell_field(known) == name) {
            return Ok(FieldId::new(place));
        }
        match nearest(name, names()) {
            Some(meant) => bail!("the input has no field `{name}`; did you mean `{meant}`?"),
            None => bail!("the input has no field `{name}`; `hypermon inspect` lists those that it has"),
        }
    }
}

impl Column {
    pub fn value(&self, row: Row) -> &Value {
        &self.values[self.codes[row]]
    }

    /// Not counting null.
    pub fn distinct(&self) -> usize {
        self.values.len() - 1
    }

    pub fn filled(&self) -> usize {
        self.codes.len() - self.counts[Code::NULL] as usize
    }

    /// Each value but null, with its code and the number of records that have it.
    pub fn entries(&self) -> impl Iterator<Item = (Code, &Value, usize)> + Clone {
        Code::all(self.values.len()).skip(1).map(|code| (code, &self.values[code], self.counts[code] as usize))
    }

    /// The share of the filled records whose value passes `test`, from a sample if there are many values.
    pub fn share(&self, test: impl Fn(&Value) -> bool) -> f64 {
        const SAMPLED_VALUES: usize = 1_000;
        let mut passed = 0;
        let mut all = 0;
        for (_, value, count) in self.entries().step_by(self.distinct() / SAMPLED_VALUES + 1) {
            all += count;
            passed += if test(value) { count } else { 0 };
        }
        ratio(passed, all)
    }

    /// What a spec writes for this column in a line.
    pub fn expression(&self) -> String {
        self.piece.as_ref().map_or_else(|| spell_field(&self.name), |piece| piece.expression.clone())
    }

    /// The column that holds, for each record of this one, what `pieces` gives for its code.
    pub fn cut(&self, name: String, piece: Piece, pieces: impl Iterator<Item = (Code, Value)>) -> Self {
        let mut dictionary = Dictionary::default();
        let mut translated = vec![Code::NULL; self.values.len()];
        for (code, value) in pieces {
            translated[code] = dictionary.code(&value);
        }
        let codes = self.codes.iter().map(|&code| translated[code]).collect();
        Self { piece: Some(piece), ..dictionary.into_column(name, codes) }
    }
}

/// Numbers the values of one column.
pub(crate) struct Dictionary {
    values: Vec<Value>,
    /// Each code with half of its value's hash, so that growing reads no values.
    index: HashTable<(Code, u32)>,
    hasher: DefaultHashBuilder,
    text_bytes: usize,
}

impl Default for Dictionary {
    fn default() -> Self {
        Self { values: vec![Value::Null], index: HashTable::new(), hasher: Default::default(), text_bytes: 0 }
    }
}

impl Dictionary {
    pub fn code(&mut self, value: &Value) -> Code {
        if value.is_null() {
            return Code::NULL;
        }
        let widen = |half: u32| u64::from(half) << 32 | u64::from(half);
        let half = (self.hasher.hash_one(value) >> 32) as u32;
        let is_same = |&(code, known): &(Code, u32)| known == half && self.values[code] == *value;
        if let Some(&(code, _)) = self.index.find(widen(half), is_same) {
            return code;
        }
        let code = Code::new(self.values.len());
        self.text_bytes += match value {
            Value::Text(text) if text.is_heap_allocated() => text.len() + size_of::<Value>(),
            Value::Big(digits) => digits.len() + size_of::<Value>(),
            _ => 0,
        };
        self.values.push(value.clone());
        self.index.insert_unique(widen(half), (code, half), |&(_, half)| widen(half));
        code
    }

    pub fn bytes(&self) -> usize {
        self.text_bytes + self.values.capacity() * size_of::<Value>() + self.index.allocation_size()
    }

    pub fn into_column(self, name: String, codes: Vec<Code>) -> Column {
        let mut counts = vec![0; self.values.len()];
        for &code in &codes {
            counts[code] += 1;
        }
        Column { name, piece: None, codes, values: self.values, counts }
    }
}

/// Zero if `whole` is.
pub(crate) fn ratio(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// At most `most` of the items, evenly spaced.
pub(crate) fn spaced<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> + Clone {
    items.iter().step_by(items.len().div_ceil(most).max(1))
}
