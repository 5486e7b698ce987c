//! Compiles a spec's regular expressions, each once.

use std::collections::HashMap;
use std::sync::Arc;

use regex::RegexBuilder;

use crate::limits::{MAX_PATTERN_DEPTH, MAX_PATTERNS};
use crate::{Diagnostic, Pattern, Span};

#[derive(Default)]
pub(crate) struct Patterns(HashMap<String, Pattern>);

impl Patterns {
    pub fn compile(&mut self, source: &str, span: &Span) -> Result<Pattern, Diagnostic> {
        if let Some(pattern) = self.0.get(source) {
            return Ok(pattern.clone());
        }
        if self.0.len() == MAX_PATTERNS {
            return Err(Diagnostic::new(format!("the spec has more than {MAX_PATTERNS} patterns"), span.clone()));
        }
        let regex = RegexBuilder::new(source).nest_limit(MAX_PATTERN_DEPTH).build().map_err(|error| {
            // The last line has the cause; those above it draw the pattern again.
            let report = error.to_string();
            let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Diagnostic::new(format!("invalid pattern: {cause}"), span.clone()).with_help(
                "patterns have the syntax of Rust's `regex` crate; `\\` makes the next sign stand for itself",
            )
        })?;
        Ok(self.0.entry(source.to_owned()).or_insert(Pattern(Arc::new(regex))).clone())
    }
}
