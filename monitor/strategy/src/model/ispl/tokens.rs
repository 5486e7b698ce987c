//! Splitting an ISPL file into words, numbers and signs.

use hypermon_specs::logic::Name;
use hypermon_specs::{Diagnostic, Span};

use crate::source::Source;

const MAX_NESTING: usize = 48;
const LONG_SIGNS: [&str; 6] = ["..", "<>", "!=", "<=", ">=", "->"];
/// The words that end a list or join its items, and so cannot be names.
const KEYWORDS: [&str; 9] = ["end", "if", "and", "or", "true", "false", "Other", "Action", "Agent"];

pub(super) struct Tokens<'a> {
    text: &'a str,
    whole: Span,
    /// Where the next token starts, and where the last one ended.
    start: usize,
    taken: usize,
    depth: usize,
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '@' | '#')
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a Source<'_>) -> Self {
        let whole = Span::whole(source.path, &source.text);
        let mut tokens = Self { text: &source.text, whole, start: 0, taken: 0, depth: 0 };
        tokens.skip_blanks();
        tokens
    }

    fn skip_blanks(&mut self) {
        let mut rest = self.text[self.start..].trim_start();
        while rest.starts_with("--") {
            rest = rest[rest.find(['\n', '\r']).unwrap_or(rest.len())..].trim_start();
        }
        self.start = self.text.len() - rest.len();
    }

    /// The next token, which is empty at the end of the file.
    pub fn peek(&self) -> &'a str {
        let rest = &self.text[self.start..];
        let length = match rest.chars().next() {
            None => 0,
            Some(first) if is_letter(first) => rest.find(|c| !is_letter(c)).unwrap_or(rest.len()),
            Some(_) if LONG_SIGNS.iter().any(|sign| rest.starts_with(sign)) => 2,
            Some(sign) => sign.len_utf8(),
        };
        &rest[..length]
    }

    pub fn advance(&mut self) -> &'a str {
        let token = self.peek();
        self.start += token.len();
        self.taken = self.start;
        self.skip_blanks();
        token
    }

    pub fn take(&mut self, token: &str) -> bool {
        self.peek() == token && !self.advance().is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Result<(), Diagnostic> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let found =
            if self.peek().is_empty() { "the end of the file".to_owned() } else { format!("`{}`", self.peek()) };
        let span = self.whole.at(self.start..self.start + self.peek().len());
        Diagnostic::new(format!("expected {what}, but found {found}"), span)
    }

    pub fn position(&self) -> usize {
        self.start
    }

    /// What was taken from `start` on.
    pub fn since(&self, start: usize) -> Span {
        self.whole.at(start..self.taken.max(start))
    }

    pub fn name(&mut self, what: &str) -> Result<Name, Diagnostic> {
        let start = self.start;
        if !self.peek().starts_with(char::is_alphabetic) || KEYWORDS.contains(&self.peek()) {
            return Err(self.expected(what));
        }
        Ok(Name { text: self.advance().to_owned(), span: self.since(start) })
    }

    /// `{a, b}`
    pub fn names(&mut self, what: &str) -> Result<Vec<Name>, Diagnostic> {
        self.expect("{")?;
        let mut names = Vec::new();
        while !self.take("}") {
            if !names.is_empty() && !self.take(",") {
                return Err(self.expected("`,` or `}`"));
            }
            names.push(self.name(what)?);
        }
        Ok(names)
    }

    pub fn integer(&mut self) -> Result<i32, Diagnostic> {
        let sign = if self.take("-") { "-" } else { "" };
        let number = format!("{sign}{}", self.peek()).parse().map_err(|_| self.expected("a 32-bit integer"))?;
        self.advance();
        Ok(number)
    }

    /// Runs a parser one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
        if self.depth == MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} deep");
            return Err(Diagnostic::new(message, self.whole.at(self.start..self.start)));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
