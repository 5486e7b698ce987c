//! `key=value key="quoted value"`. Of a key that repeats, the last value counts.

use std::iter;

use hypermon_specs::Value;

use super::{number, quoted, word};
use crate::names::Fields;

#[derive(Clone, Copy)]
pub(super) enum Written<'a> {
    /// A key by itself, which is true.
    Nothing,
    Bare(&'a str),
    /// With its quotes.
    Quoted(&'a str),
}

impl<'a> Written<'a> {
    pub fn is_written(self) -> bool {
        !matches!(self, Self::Nothing)
    }

    /// Without its quotes.
    pub fn text(self) -> &'a str {
        match self {
            Self::Nothing => "true",
            Self::Bare(text) => text,
            Self::Quoted(text) => &text[1..text.len() - 1],
        }
    }

    pub fn read(self) -> Value {
        match self {
            Self::Nothing => true.into(),
            Self::Bare("" | "null") => Value::Null,
            Self::Bare(text) => number::scientific(text).unwrap_or_else(|| Value::parse(text)),
            Self::Quoted(text) => {
                let inside = self.text();
                if !inside.contains('\\') {
                    return Value::parse(inside);
                }
                // Escapes that JSON lacks stay as they are written.
                Value::parse(jiter::Jiter::new(text.as_bytes()).next_str().unwrap_or(inside))
            }
        }
    }
}

pub(super) fn parse(line: &str, fields: &mut Fields) -> Result<(), String> {
    if !pairs(line).map_while(Result::ok).any(|(_, value)| value.is_written()) && !line.contains("=\"") {
        return Err("expected key=value pairs".into());
    }
    for pair in pairs(line) {
        match pair? {
            // A stray word of a message must not replace a value.
            (key, Written::Nothing) => fields.offer(key, || true.into()),
            (key, value) => fields.written(key, value.text(), |_| value.read()),
        }
    }
    Ok(())
}

pub(super) fn pairs(mut rest: &str) -> impl Iterator<Item = Result<(&str, Written<'_>), &'static str>> {
    iter::from_fn(move || {
        while let Some((_, after)) = quoted(rest) {
            rest = after;
        }
        if rest.is_empty() {
            return None;
        }
        let (first, after) = word(rest);
        let Some((key, bare)) = first.split_once('=') else {
            rest = after;
            return Some(Ok((first, Written::Nothing)));
        };
        if !bare.starts_with('"') {
            rest = after;
            return Some(Ok((key, Written::Bare(bare))));
        }
        let value = &rest[key.len() + 1..];
        let closed = quoted(value);
        rest = closed.map_or("", |(_, after)| after);
        Some(
            closed.map(|(inside, _)| (key, Written::Quoted(&value[..inside.len() + 2]))).ok_or("a quote is not closed"),
        )
    })
}
