//! The tables that `join` lines look values up in. A spec only names one; whoever runs it reads the file and hands
//! the rows in.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;

use arc_swap::ArcSwap;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{Expr, Field, Input, SlotId, Span, Value};

/// A smaller table stays in the cache by itself.
const ROWS_IN_CACHE: usize = 20_000;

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

    /// Fetches the rows of these keys into the cache. Done for many at once, the waits for memory overlap.
    pub fn warm(&self, keys: impl Iterator<Item = Value>) {
        let rows = self.rows.load();
        if rows.index.len() < ROWS_IN_CACHE {
            return;
        }
        let hashes: Vec<u32> = keys.map(|key| rows.hash(&key)).collect();
        let entries: Vec<_> = hashes.iter().filter_map(|&hash| rows.index.find(spread(hash), |_| true)).collect();
        let numbers: Vec<u32> = entries.iter().map(|entry| entry.0).collect();
        let mut nulls = 0;
        for number in numbers {
            let row = rows.row(number as usize);
            nulls += usize::from(row[0].is_null()) + usize::from(row[rows.width - 1].is_null());
        }
        std::hint::black_box(nulls);
    }

    /// Shows `read` the row with this key, if there is one.
    #[inline]
    pub fn look_up<T>(&self, key: &Value, read: impl FnOnce(Option<&[Value]>) -> T) -> T {
        let rows = self.rows.load();
        read(rows.find(key, rows.hash(key)).map(|row| rows.row(row)))
    }
}

/// Rows with distinct keys, none of them null.
#[derive(Debug, Default)]
pub struct Rows {
    width: usize,
    /// Row after row, each with its key first.
    values: Vec<Value>,
    /// Each row's number with its key's hash, so that the index grows without reading the rows again.
    index: HashTable<(u32, u32)>,
    hasher: DefaultHashBuilder,
}

/// The index reads both the lowest and the highest bits of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Rows {
    pub fn new(table: &Table) -> Self {
        Self { width: table.columns.len(), ..Self::default() }
    }

    /// Takes the values of one row. If its key is taken, the error is the number of that row, from 0.
    pub fn add(&mut self, row: &mut [Value]) -> Result<(), usize> {
        let hash = self.hash(&row[0]);
        if let Some(earlier) = self.find(&row[0], hash) {
            return Err(earlier);
        }
        self.index.insert_unique(spread(hash), (self.index.len() as u32, hash), |&(_, hash)| spread(hash));
        self.values.extend(row.iter_mut().map(std::mem::take));
        Ok(())
    }

    fn hash(&self, key: &Value) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    fn find(&self, key: &Value, hash: u32) -> Option<usize> {
        let has_key = |&(row, known): &(u32, u32)| known == hash && self.row(row as usize)[0] == *key;
        self.index.find(spread(hash), has_key).map(|&(row, _)| row as usize)
    }

    fn row(&self, row: usize) -> &[Value] {
        &self.values[row * self.width..][..self.width]
    }
}
