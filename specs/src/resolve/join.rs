//! `join` lines, and the fields that they add.

use std::path::Path;

use super::Resolver;
use super::expand::refuse_constant;
use super::value::value;
use crate::syntax::{Node, WrittenJoin};
use crate::{Diagnostic, Field, Join, Line, SlotId, Span, Table};

/// Each is a file to read, and to look at again and again in the daemon.
const MAX_TABLES: usize = 64;

impl Resolver {
    pub(super) fn join(&mut self, written: &WrittenJoin, key: &Node, span: &Span) -> Result<Line, Diagnostic> {
        let WrittenJoin { file, name, column } = written;
        if self.tables.len() == MAX_TABLES {
            return Err(Diagnostic::new(format!("a spec may have at most {MAX_TABLES} `join` lines"), span.clone()));
        }
        if name.text.starts_with('$') {
            return Err(Diagnostic::new("names that start with `$` are built in", name.span.clone()));
        }
        if self.draft.joins().any(|join| *self.tables[join.table].name == *name.text) {
            return Err(Diagnostic::new(format!("two tables are called `{}`", name.text), name.span.clone()));
        }
        refuse_constant(key)?;
        let key = value(key, self)?;
        // The row's fields hide all earlier ones of their names.
        let prefix = format!("{}.", name.text);
        self.draft.bindings.retain(|bound, _| !bound.starts_with(&prefix));
        let table = Table {
            name: name.text.clone(),
            path: Path::new(span.path()).parent().unwrap_or(Path::new("")).join(file),
            span: span.clone(),
            columns: vec![Field { path: column.text.to_string(), optional: false, span: column.span.clone() }],
            has_text_keys: key.handed_on().into_iter().any(|&slot| self.is_read_as_text(slot)),
            rows: Default::default(),
        };
        self.tables.push(table);
        Ok(Line::Join(Join {
            table: self.tables.len() - 1,
            heading: format!("join {file:?} as {} on {}", name.text, column.text),
            key,
            found: self.new_slot(format!("join {}", name.text)),
            columns: Vec::new(),
        }))
    }

    /// A new slot for `NAME.field`, if a line above joins a table of that name.
    pub(super) fn joined_slot(&mut self, path: &str, span: &Span) -> Option<SlotId> {
        let (name, field) = path.split_once('.')?;
        let table = self.draft.joins().map(|join| join.table).find(|&table| *self.tables[table].name == *name)?;
        let column = self.tables[table].column(field, span);
        let slot = self.new_slot(path.to_owned());
        self.draft.bindings.insert(path.to_owned(), slot);
        for (line, _) in &mut self.draft.lines {
            if let Line::Join(join) = line
                && join.table == table
            {
                join.columns.push((slot, column));
            }
        }
        Some(slot)
    }

    /// Asks each table that `path` could be a field of for it, and says whether there is one.
    pub(super) fn ask_tables_for(&mut self, path: &str, span: &Span) -> bool {
        let Some((name, field)) = path.split_once('.') else { return false };
        let mut asked = false;
        for table in self.tables.iter_mut().filter(|table| *table.name == *name) {
            table.column(field, span);
            asked = true;
        }
        asked
    }

    /// Applies `optional NAME.field`. No table can do without its key.
    pub(super) fn mark_optional_columns(&mut self) {
        for table in &mut self.tables {
            for column in &mut table.columns[1..] {
                let path = format!("{}.{}", table.name, column.path);
                column.optional = self.optional.iter().any(|(optional, _)| *optional == path);
            }
        }
    }
}

impl Table {
    /// The place of a column, which is added if need be.
    fn column(&mut self, path: &str, span: &Span) -> usize {
        self.columns.iter().position(|known| known.path == path).unwrap_or_else(|| {
            self.columns.push(Field { path: path.to_owned(), optional: false, span: span.clone() });
            self.columns.len() - 1
        })
    }
}
