//! What a spec asks of its input.

use std::sync::Arc;

use encoding_rs::Encoding;
use hypermon_specs::{DecimalMark, FILE, FieldPath, Format, Input, ROW, TEXT, TIME};

use crate::lists::{self, List};
use crate::names::{Names, Noted, Spelling};

/// The fields that give `$time` in formats without a time of their own, best first.
const TIME_FIELDS: [&str; 10] =
    ["@timestamp", "timestamp", "ts", "time", "datetime", "@t", "Timestamp", "Time", "asctime", "date"];

/// A format and the fields to read from it. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Request(pub(crate) Arc<Plan>);

#[derive(Debug)]
pub(crate) struct Plan {
    pub format: Option<Format>,
    pub encoding: Option<&'static Encoding>,
    pub decimal: Option<DecimalMark>,
    /// The requested fields, then those that are read only for their sake.
    pub columns: Vec<String>,
    pub requested: usize,
    pub names: Names,
    pub nested: Vec<Nested>,
    pub lists: Vec<List>,
    pub text: Option<usize>,
    pub file: Option<usize>,
    pub time: Option<usize>,
    /// The ways to get `$time`, best first: one column, or a date and a time of day.
    pub time_sources: Vec<Vec<usize>>,
    /// For a field that is requested twice: its first column and the later one.
    pub copies: Vec<(usize, usize)>,
}

#[derive(Debug)]
pub(crate) struct Nested {
    pub column: usize,
    pub format: Format,
    /// The wanted names under this field, such as `user` for `message.user`.
    pub qualified: Option<Names>,
}

impl Plan {
    /// The list at whose items a JSON document is cut, if any. One that is itself read must stay whole.
    pub fn list_to_cut(&self) -> Option<&List> {
        lists::to_cut(&self.lists, &self.columns).filter(|list| list.column >= self.requested)
    }
}

impl Request {
    pub fn new(input: &Input, fields: &[FieldPath]) -> Self {
        Self::noting(input, fields, None)
    }

    pub(crate) fn noting(input: &Input, fields: &[FieldPath], noted: Option<Noted>) -> Self {
        let position = |name: &str| fields.iter().position(|field| field == name);
        let mut columns = fields.to_vec();
        let mut column = |name: &str| {
            columns.iter().position(|column| column == name).unwrap_or_else(|| {
                columns.push(name.into());
                columns.len() - 1
            })
        };
        let mut time_sources = Vec::new();
        if position(TIME).is_some() {
            for name in TIME_FIELDS {
                if name == "time" {
                    time_sources.push(vec![column("date"), column(name)]);
                }
                time_sources.push(vec![column(name)]);
            }
        }
        let parsed_again: Vec<usize> = input.nested.iter().map(|(path, _)| column(path)).collect();
        let list_columns: Vec<usize> = input.lists.iter().map(|each| column(&each.list)).collect();

        let spelling = |name| match (input.as_text.contains(name), input.identifiers.contains(name) && name != TIME) {
            (true, _) => Spelling::Kept,
            (false, true) => Spelling::Noted,
            (false, false) => Spelling::Ignored,
        };
        let spellings: Vec<Spelling> = columns.iter().map(spelling).collect();
        let named = || {
            let names = columns.iter().map(String::as_str).enumerate();
            names.filter(|(_, name)| ![ROW, TEXT, FILE].contains(name))
        };
        let nested = input.nested.iter().zip(parsed_again).map(|((path, format), column)| {
            let below: Vec<_> = named()
                .filter_map(|(column, name)| Some((column, name.strip_prefix(path.as_str())?.strip_prefix('.')?)))
                .collect();
            Nested {
                column,
                format: format.clone(),
                qualified: (!below.is_empty()).then(|| Names::new(below, &spellings, None)),
            }
        });
        let find = |name: &str| columns.iter().position(|column| column == name);
        let copies = fields.iter().enumerate().filter_map(|(later, name)| Some((position(name)?, later)));
        Self(Arc::new(Plan {
            format: input.format.clone(),
            encoding: input.encoding,
            decimal: input.decimal,
            requested: fields.len(),
            names: Names::new(named(), &spellings, noted),
            nested: nested.collect(),
            lists: input
                .lists
                .iter()
                .zip(list_columns)
                .map(|(each, column)| List::new(each, column, &columns))
                .collect(),
            text: find(TEXT),
            file: find(FILE),
            time: position(TIME),
            time_sources,
            copies: copies.filter(|(first, later)| first != later).collect(),
            columns,
        }))
    }
}
