//! Tells a parser which fields are wanted and where their values go.

use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;
use hypermon_specs::Value;

use crate::spellings::Spellings;

/// A survey stops noting names here, since some logs use ids as keys.
const MAX_NOTED: usize = 2_000;

/// Every name that parsers offered, in order of first appearance.
#[derive(Clone, Debug, Default)]
pub(crate) struct Noted(Arc<Mutex<HashMap<String, usize>>>);

impl Noted {
    pub fn in_order(&self) -> Vec<String> {
        let noted = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut names: Vec<_> = noted.iter().collect();
        names.sort_by_key(|(_, place)| **place);
        names.into_iter().map(|(name, _)| name.clone()).collect()
    }

    fn note(&self, name: &str) {
        let mut noted = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let place = noted.len();
        if place < MAX_NOTED && !noted.contains_key(name) {
            noted.insert(name.into(), place);
        }
    }
}

/// What becomes of the way in which a field's numbers are written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Spelling {
    #[default]
    Ignored,
    /// The field is read as text.
    Kept,
    /// The field tells things apart, so two spellings of one number are a concern.
    Noted,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wanted {
    pub column: Option<usize>,
    /// Whether some wanted name continues this one after a dot.
    pub children: bool,
    pub spelling: Spelling,
}

#[derive(Debug, Default)]
pub(crate) struct Names {
    table: HashMap<Box<str>, Wanted>,
    /// A bit for each length in the table, which turns most other names away unhashed.
    lengths: u64,
    noted: Option<Noted>,
}

impl Names {
    pub fn new<'a>(
        columns: impl IntoIterator<Item = (usize, &'a str)>,
        spellings: &[Spelling],
        noted: Option<Noted>,
    ) -> Self {
        let mut table = HashMap::<Box<str>, Wanted>::new();
        for (column, name) in columns {
            let wanted = table.entry(name.into()).or_default();
            wanted.column.get_or_insert(column);
            wanted.spelling = spellings[column];
            for (dot, _) in name.match_indices('.') {
                table.entry(name[..dot].into()).or_default().children = true;
            }
        }
        let lengths = table.keys().fold(0, |lengths, name| lengths | 1 << (name.len() % 64));
        Self { table, lengths, noted }
    }

    pub fn is_survey(&self) -> bool {
        self.noted.is_some()
    }

    #[inline]
    pub fn wanted(&self, name: &str) -> Wanted {
        let listed = (self.lengths >> (name.len() % 64) & 1 == 1).then(|| self.table.get(name)).flatten();
        let wanted = listed.copied().unwrap_or_default();
        Wanted { children: wanted.children || self.is_survey(), ..wanted }
    }

    #[inline]
    pub fn note(&self, name: &str) {
        if let Some(noted) = &self.noted {
            noted.note(name);
        }
    }
}

/// One record while it is parsed. A column that the record lacks is `None`.
pub(crate) struct Fields<'a> {
    pub names: &'a Names,
    pub row: &'a mut [Option<Value>],
    pub spellings: &'a mut Spellings,
}

impl Fields<'_> {
    #[inline]
    pub fn put(&mut self, name: &str, value: impl FnOnce() -> Value) {
        self.names.note(name);
        if let Some(column) = self.names.wanted(name).column {
            self.row[column] = Some(value());
        }
    }

    /// Leaves a field that is already set as it is.
    #[inline]
    pub fn offer(&mut self, name: &str, value: impl FnOnce() -> Value) {
        self.names.note(name);
        if let Some(column) = self.names.wanted(name).column {
            self.row[column].get_or_insert_with(value);
        }
    }

    /// Sets a field to what `read` makes of its text, unless the field is read as text.
    #[inline]
    pub fn written(&mut self, name: &str, text: &str, read: impl FnOnce(&str) -> Value) {
        self.names.note(name);
        let wanted = self.names.wanted(name);
        if let Some(column) = wanted.column {
            self.row[column] = Some(self.spelled(wanted, text, read(text)));
        }
    }

    /// As [`Self::written`], but leaves a field that is already set as it is.
    #[inline]
    pub fn offer_text(&mut self, name: &str, text: &str, read: impl FnOnce(&str) -> Value) {
        self.names.note(name);
        let wanted = self.names.wanted(name);
        if let Some(column) = wanted.column.filter(|&column| self.row[column].is_none()) {
            self.row[column] = Some(self.spelled(wanted, text, read(text)));
        }
    }

    /// What a field holds, given its text and the value that this is as a rule.
    #[inline]
    pub fn spelled(&mut self, wanted: Wanted, text: &str, value: Value) -> Value {
        match (wanted.spelling, wanted.column) {
            (Spelling::Kept, _) if !matches!(value, Value::Null | Value::Text(_)) => return Value::as_written(text),
            (Spelling::Noted, Some(column)) => self.spellings.note(column, text, &value),
            _ => {}
        }
        value
    }

    #[inline]
    pub fn text(&mut self, name: &str, text: &str) {
        self.written(name, text, Value::parse);
    }

    #[inline]
    pub fn text_or_null(&mut self, name: &str, text: Option<&str>) {
        match text {
            Some(text) => self.text(name, text),
            None => self.put(name, || Value::Null),
        }
    }

    /// For formats that write a missing value as `-`.
    #[inline]
    pub fn text_or_dash(&mut self, name: &str, text: &str) {
        self.text_or_null(name, Some(text).filter(|&text| text != "-"));
    }
}
