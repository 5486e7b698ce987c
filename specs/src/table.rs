//! The tables that `join` lines look values up in. A spec only names one; whoever runs it reads the file and hands
//! the rows in.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;

use arc_swap::ArcSwap;
use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{Expr, Field, Input, SlotId, Span, Value};

/// So many look-ups are made together, so that their waits for memory overlap.
const KEYS_AT_ONCE: usize = 256;

/// `join "FILE" as NAME on COLUMN = EXPR`
#[derive(Clone, Debug)]
pub struct Join {
    /// A place in [`Spec::tables`](crate::Spec::tables).
    pub table: usize,
    /// The line up to its `=`, spelt canonically. Stored state is named by it.
    pub heading: String,
    pub key: Expr<SlotId>,
    /// Set to whether there was such a row, or to null if the key is.
    pub found: SlotId,
    /// The slots that it sets from the row, each with its place in [`Table::columns`].
    pub columns: Vec<(SlotId, usize)>,
}

/// Its clones share their rows.
#[derive(Clone, Debug)]
pub struct Table {
    pub name: Arc<str>,
    pub path: PathBuf,
    pub span: Span,
    /// What the spec reads of each row. The first is the key.
    pub columns: Vec<Field>,
    /// Whether what is looked up in it is read as text, so that its keys must be too.
    pub(crate) has_text_keys: bool,
    pub(crate) rows: Arc<ArcSwap<Rows>>,
}

impl Table {
    /// How to read it, given how the spec's inputs are read. Its own name and first lines decide its format.
    pub fn input(&self, of_spec: &Input) -> Input {
        let own = of_spec.as_text.iter().filter_map(|path| path.strip_prefix(&*self.name)?.strip_prefix('.'));
        let key = self.has_text_keys.then(|| self.columns[0].path.as_str());
        let as_text = own.chain(key).map(String::from).collect();
        Input { as_text, encoding: of_spec.encoding, decimal: of_spec.decimal, ..Input::default() }
    }

    pub fn has_other_copies(&self) -> bool {
        Arc::strong_count(&self.rows) > 1
    }

    /// Every look-up from now on, on any thread, is among these.
    pub fn replace_rows(&self, rows: Rows) {
        self.rows.store(Arc::new(rows));
    }

    /// Shows `read` all that the spec reads of it, row after row.
    pub fn with_values<T>(&self, read: impl FnOnce(&[Value]) -> T) -> T {
        read(&self.rows.load().values)
    }

    /// The rows that it has now.
    pub fn rows(&self) -> Arc<Rows> {
        self.rows.load_full()
    }

    /// Shows `read` the row with this key, if there is one.
    #[inline]
    pub fn look_up<T>(&self, key: &Value, read: impl FnOnce(Option<&[Value]>) -> T) -> T {
        read(self.rows.load().look_up(key))
    }
}

/// Rows with distinct keys, none of them null.
#[derive(Debug, Default)]
pub struct Rows {
    width: usize,
    /// Row after row, each with its key first.
    values: Vec<Value>,
    /// Each row's number, by its key.
    index: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Rows {
    /// Takes the values row after row. If two rows have the same key, the error has their numbers, from 0.
    pub fn new(table: &Table, values: Vec<Value>) -> Result<Self, [usize; 2]> {
        let width = table.columns.len();
        let count = values.len() / width;
        let mut rows = Self { width, values, index: HashTable::with_capacity(count), ..Self::default() };
        for number in 0..count {
            let key = &rows.values[number * width];
            let key_of = |known: &u32| &rows.values[*known as usize * width];
            let rehash = |known: &u32| rows.hasher.hash_one(key_of(known));
            match rows.index.entry(rows.hasher.hash_one(key), |known| key_of(known) == key, rehash) {
                Entry::Occupied(earlier) => return Err([*earlier.get() as usize, number]),
                Entry::Vacant(vacancy) => _ = vacancy.insert(number as u32),
            }
        }
        Ok(rows)
    }

    /// The row of each key.
    pub fn look_up_all(&self, keys: &[Value]) -> Vec<Option<&[Value]>> {
        let mut found = Vec::with_capacity(keys.len());
        for keys in keys.chunks(KEYS_AT_ONCE) {
            let entries: Vec<_> = keys.iter().map(|key| self.index.find(self.hash(key), |_| true)).collect();
            let guesses: Vec<_> = entries.iter().map(|entry| entry.map(|&number| self.row(number as usize))).collect();
            // A row may lie in two cache lines, and the comparison of its key fetches only the first.
            std::hint::black_box(guesses.iter().flatten().filter(|row| row[self.width - 1].is_null()).count());
            let is_right = |(guess, key): (&Option<&[Value]>, &Value)| guess.is_none_or(|row| row[0] == *key);
            let are_right: Vec<bool> = guesses.iter().zip(keys).map(is_right).collect();
            for ((key, guess), is_right) in keys.iter().zip(guesses).zip(are_right) {
                found.push(if is_right { guess } else { self.look_up(key) });
            }
        }
        found
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    fn hash(&self, key: &Value) -> u64 {
        self.hasher.hash_one(key)
    }

    fn look_up(&self, key: &Value) -> Option<&[Value]> {
        let &row = self.index.find(self.hash(key), |&row| self.row(row as usize)[0] == *key)?;
        Some(self.row(row as usize))
    }

    fn row(&self, row: usize) -> &[Value] {
        &self.values[row * self.width..][..self.width]
    }
}
