//! The general JSON parser, which takes any line that [`Shape`](super::shape::Shape) does not.

use std::fmt::Write;

use hypermon_specs::Value;
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use crate::MAX_NESTING;
use crate::error::too_deep;
use crate::names::{Fields, Spelling};

const NO_OBJECT: &str = "expected a JSON object";

/// Text before the object, as Docker Compose writes it, becomes the field `prefix`.
pub(crate) fn parse(line: &str, fields: &mut Fields) -> Result<(), String> {
    let (prefix, object) = line.split_at(line.find('{').ok_or(NO_OBJECT)?);
    if prefix.contains('"') || prefix.trim_end().ends_with('[') {
        return Err(NO_OBJECT.into());
    }
    if is_too_deep(object) {
        return Err(too_deep());
    }
    let object = object.strip_suffix(',').unwrap_or(object);
    let mut walk = Walk { text: object, json: parser(object), path: String::new(), fields };
    walk.object(0).and_then(|()| walk.json.finish()).map_err(|error| match error.error_type {
        JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => too_deep(),
        cause => format!("invalid JSON at byte {}: {cause}", prefix.len() + error.index + 1),
    })?;
    if let Some(prefix) = prefix_field(prefix) {
        fields.offer("prefix", || Value::parse(prefix));
    }
    Ok(())
}

pub(super) fn prefix_field(prefix: &str) -> Option<&str> {
    Some(prefix.trim_matches([' ', '\t', '|', '\0', '\u{feff}'])).filter(|prefix| !prefix.is_empty())
}

/// Python writes `NaN` and `Infinity`, which become null.
pub(crate) fn parser(text: &str) -> Jiter<'_> {
    Jiter::new(text.as_bytes()).with_allow_inf_nan()
}

pub(super) fn has_many_brackets(text: &str, limit: usize) -> bool {
    text.len() > limit && memchr::memchr2_iter(b'[', b'{', text.as_bytes()).nth(limit).is_some()
}

fn is_too_deep(text: &str) -> bool {
    let mut nesting = super::document::Nesting::default();
    has_many_brackets(text, MAX_NESTING)
        && text.bytes().any(|byte| {
            nesting.step(byte);
            nesting.depth > MAX_NESTING
        })
}

/// Reads the value that `json` has peeked at in `text`. An array or an object is its JSON text.
pub(super) fn value(text: &str, json: &mut Jiter, peek: Peek) -> Result<Value, JiterError> {
    if peek == Peek::String {
        return json.known_str().map(Value::parse);
    }
    let start = json.current_index();
    json.known_skip(peek)?;
    let written = &text[start..json.current_index()];
    Ok(match peek {
        Peek::Null => Value::Null,
        Peek::True | Peek::False | Peek::Array | Peek::Object => Value::parse(written),
        _ => number(written),
    })
}

#[inline]
pub(super) fn unquoted(written: &str) -> &str {
    written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(written)
}

/// Reads a valid value for a field that is read as text.
pub(super) fn as_written(written: &str) -> Option<Value> {
    let mut json = parser(written);
    Some(match json.peek().ok()? {
        Peek::String => Value::as_written(json.known_str().ok()?),
        Peek::Null => Value::Null,
        _ => Value::as_written(written),
    })
}

/// The first thing that `find` finds in the members of an object, each given as its key and the text from its value on.
/// The object may be cut off.
pub(crate) fn find_in_members<T>(object: &str, find: impl Fn(&str, &str) -> Option<T>) -> Option<T> {
    let mut json = parser(object);
    let mut key = json.next_object().ok()??.to_owned();
    loop {
        if let Some(found) = find(&key, object[json.current_index()..].trim_start()) {
            return Some(found);
        }
        json.next_skip().ok()?;
        key = json.next_key().ok()??.to_owned();
    }
}

pub(super) fn number(written: &str) -> Value {
    match Value::parse(written) {
        Value::Text(_) => written.parse::<f64>().ok().into(),
        plain => plain,
    }
}

struct Walk<'a, 'f> {
    text: &'a str,
    json: Jiter<'a>,
    path: String,
    fields: &'a mut Fields<'f>,
}

impl Walk<'_, '_> {
    fn object(&mut self, depth: usize) -> Result<(), JiterError> {
        let parent = self.path.len();
        let mut next = self.json.next_object()?;
        while let Some(key) = next {
            self.path.push_str(key);
            self.member(depth)?;
            self.path.truncate(parent);
            next = self.json.next_key()?;
        }
        Ok(())
    }

    fn array(&mut self, depth: usize) -> Result<(), JiterError> {
        let parent = self.path.len();
        let (mut next, mut index) = (self.json.next_array()?, 0);
        while next.is_some() {
            write!(self.path, "{index}").ok();
            self.member(depth)?;
            self.path.truncate(parent);
            (next, index) = (self.json.array_step()?, index + 1);
        }
        Ok(())
    }

    fn member(&mut self, depth: usize) -> Result<(), JiterError> {
        let names = self.fields.names;
        let (peek, wanted) = (self.json.peek()?, names.wanted(&self.path));
        if peek != Peek::Object {
            names.note(&self.path);
        }
        let start = self.json.current_index();
        let value = if wanted.children && (peek == Peek::Object || (peek == Peek::Array && !names.is_survey())) {
            self.path.push('.');
            if peek == Peek::Object {
                self.object(depth + 1)?
            } else {
                self.array(depth + 1)?
            }
            wanted.column.map(|_| Value::parse(&self.text[start..self.json.current_index()]))
        } else if wanted.spelling == Spelling::Kept {
            self.json.known_skip(peek)?;
            as_written(&self.text[start..self.json.current_index()])
        } else if wanted.column.is_some() {
            let value = value(self.text, &mut self.json, peek)?;
            Some(self.fields.spelled(wanted, unquoted(&self.text[start..self.json.current_index()]), value))
        } else {
            return self.json.known_skip(peek);
        };
        // A key that is itself `a.b` outranks `b` within `a`.
        if let Some(column) = wanted.column.filter(|&column| depth == 0 || self.fields.row[column].is_none()) {
            self.fields.row[column] = value;
        }
        Ok(())
    }
}
