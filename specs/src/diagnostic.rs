//! Errors that underline their place in a source text.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// A stretch of a named source text.
#[derive(Clone)]
pub struct Span {
    path: Arc<str>,
    text: Arc<str>,
    range: Range<usize>,
}

impl Span {
    /// All of `text`.
    pub fn whole(path: &str, text: &str) -> Self {
        Self { path: path.into(), text: text.into(), range: 0..text.len() }
    }

    /// Other bytes of the same text, counted from its start.
    pub fn at(&self, range: Range<usize>) -> Self {
        Self { range, ..self.clone() }
    }

    /// Some of these bytes, counted from the first of them.
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        self.at(self.range.start + range.start..self.range.start + range.end)
    }

    /// From the start of this span to the end of a later one in the same text.
    pub(crate) fn to(&self, later: &Self) -> Self {
        self.at(self.range.start..later.range.end)
    }

    pub(crate) fn follows(&self, sign: char) -> bool {
        self.text[..self.range.start].ends_with(sign)
    }

    /// The comment lines right above the line on which this span starts.
    pub(crate) fn comment_above(&self) -> Option<String> {
        let above = self.text[..self.range.start].rsplit('\n').skip(1);
        let mut lines: Vec<_> = above.map_while(comment_text).collect();
        lines.reverse();
        paragraph(&lines)
    }

    /// The comment lines with which this span starts.
    pub(crate) fn opening_comment(&self) -> Option<String> {
        paragraph(&self.as_str().trim_start().lines().map_while(comment_text).collect::<Vec<_>>())
    }

    /// The line on which this span starts, from 1.
    pub fn line(&self) -> usize {
        1 + self.text[..self.range.start].matches('\n').count()
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn as_str(&self) -> &str {
        &self.text[self.range.clone()]
    }
}

fn comment_text(line: &str) -> Option<&str> {
    Some(line.trim().strip_prefix('#')?.trim_start_matches('#').trim_start())
}

fn paragraph(lines: &[&str]) -> Option<String> {
    Some(lines.join(" ").trim().to_owned()).filter(|text| !text.is_empty())
}

impl fmt::Debug for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}@{:?}", self.path, self.range)
    }
}

/// An error in a spec, a formula or a model. It displays as rustc's errors do.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    pub span: Span,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>, span: Span) -> Self {
        Self { message: message.into(), span, help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Offers the nearest of `candidates`, if one is near enough to be what `name` meant.
    pub fn suggesting<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(name, candidates) {
            Some(meant) => self.with_help(format!("did you mean `{meant}`?")),
            None => self,
        }
    }

    /// The full report, which starts with `error:`.
    pub fn render(&self, colour: bool) -> String {
        let place = AnnotationKind::Primary.span(self.span.range.clone());
        let snippet = Snippet::source(&*self.span.text).path(self.span.path()).annotation(place);
        let mut group = Level::ERROR.primary_title(printable(&self.message)).element(snippet);
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

/// The candidate that `name` most likely misspells or shortens.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const NEAR_ENOUGH: f64 = 0.5;
    let name = name.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let contained = if name.len() > 2 && candidate.contains(&name) { NEAR_ENOUGH } else { 0.0 };
        strsim::normalized_damerau_levenshtein(&name, &candidate) + contained
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    scored.filter(|(score, _)| *score >= NEAR_ENOUGH).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

/// Whether a character could steer a terminal, or break or reorder a line.
pub fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes the characters that [`steers`] names.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}
