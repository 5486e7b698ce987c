//! Compiles a spec's regular expressions, each once.

use std::collections::HashMap;
use std::sync::Arc;

use regex::{Error, Regex, RegexBuilder};

use crate::limits::{MAX_PATTERN_BYTES, MAX_PATTERN_DEPTH, MAX_PATTERNS};
use crate::{Diagnostic, Pattern, Span};

#[derive(Default)]
pub(crate) struct Patterns {
    known: HashMap<String, Pattern>,
    /// At least what they take, compiled.
    bytes: usize,
}

/// A pattern is tried in ever more room, since that is the only way to learn its size.
const FIRST_ROOM: usize = 10 << 10;
const MOST_ROOM: usize = 10 << 20;
/// What all patterns together may keep to match faster, on each thread.
const CACHE_BYTES: usize = 32 << 20;

impl Patterns {
    pub fn compile(&mut self, source: &str, span: &Span) -> Result<Pattern, Diagnostic> {
        if let Some(pattern) = self.known.get(source) {
            return Ok(pattern.clone());
        }
        if self.known.len() == MAX_PATTERNS {
            return Err(Diagnostic::new(format!("the spec has more than {MAX_PATTERNS} patterns"), span.clone()));
        }
        let regex = self.build(source).map_err(|error| {
            // The last line has the cause; those above it draw the pattern again.
            let report = error.to_string();
            let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Diagnostic::new(format!("invalid pattern: {cause}"), span.clone()).with_help(
                "patterns have the syntax of Rust's `regex` crate; `\\` makes the next sign stand for itself",
            )
        })?;
        if self.bytes > MAX_PATTERN_BYTES {
            let message = format!("the spec's patterns take more than {} MiB together", MAX_PATTERN_BYTES >> 20);
            return Err(Diagnostic::new(message, span.clone())
                .with_help("`\\w` and `\\d` cover all of Unicode; `[a-z0-9_]` and `[0-9]` take far less"));
        }
        Ok(self.known.entry(source.to_owned()).or_insert(Pattern(Arc::new(regex))).clone())
    }

    fn build(&mut self, source: &str) -> Result<Regex, Error> {
        let mut builder = RegexBuilder::new(source);
        // Each gets less than the one before, so that the sum stays small.
        builder.nest_limit(MAX_PATTERN_DEPTH).dfa_size_limit(CACHE_BYTES / (16 + 4 * self.known.len()));
        let mut room = FIRST_ROOM;
        loop {
            match builder.size_limit(room).build() {
                Err(Error::CompiledTooBig(_)) if room < MOST_ROOM => room *= 2,
                built => {
                    self.bytes += room;
                    return built;
                }
            }
        }
    }
}
