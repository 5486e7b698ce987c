//! A file's text, for the readers that scan it by hand.

use std::borrow::Cow;
use std::ops::Range;

use hypermon_specs::{Diagnostic, Span};

pub(crate) struct Source<'a> {
    pub path: &'a str,
    pub text: Cow<'a, str>,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a str, bytes: &'a [u8]) -> Self {
        Self { path, text: encoding_rs::UTF_8.decode(bytes).0 }
    }

    pub fn error(&self, range: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message, Span::whole(self.path, &self.text).at(range))
    }

    /// An error that underlines `part`, which is a slice of the text.
    pub fn error_at(&self, part: &str, message: impl Into<String>) -> Diagnostic {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.error(start..start + part.len(), message)
    }

    /// The lines that are neither blank nor `#` comments, trimmed.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
    }

    pub fn scanner(&self) -> Scanner<'_> {
        Scanner { source: self, bytes: self.text.as_bytes(), at: 0 }
    }
}

/// Reads tokens. Each method first skips blanks, line breaks and `#` comments.
pub(crate) struct Scanner<'a> {
    source: &'a Source<'a>,
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Scanner<'a> {
    /// Where the next token starts.
    #[inline]
    pub fn position(&mut self) -> usize {
        loop {
            match self.bytes.get(self.at) {
                Some(b' ' | b'\t' | b'\n' | b'\r') => self.at += 1,
                Some(b'#') => self.at += self.bytes[self.at..].iter().take_while(|&&byte| byte != b'\n').count(),
                _ => return self.at,
            }
        }
    }

    pub fn is_done(&mut self) -> bool {
        self.position() == self.bytes.len()
    }

    /// Takes `token`, in either letter case, if it comes next.
    #[inline]
    pub fn take(&mut self, token: &str) -> bool {
        let start = self.position();
        let next = self.bytes.get(start..start + token.len());
        let found = next.is_some_and(|next| next.eq_ignore_ascii_case(token.as_bytes()));
        self.at += if found { token.len() } else { 0 };
        found
    }

    #[inline]
    pub fn expect(&mut self, token: &str) -> Result<(), Diagnostic> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// A number below `bound`; `what` names it in an error.
    #[inline]
    pub fn number(&mut self, what: &str, bound: u64) -> Result<u32, Diagnostic> {
        let start = self.position();
        let mut number = 0u64;
        while let Some(digit @ b'0'..=b'9') = self.bytes.get(self.at) {
            number = (number * 10 + u64::from(digit - b'0')).min(1 << 40);
            self.at += 1;
        }
        if self.at == start {
            Err(self.expected(what))
        } else if number >= bound.min(u32::MAX.into()) {
            Err(self.since(start, format!("{what} must be below {}", bound.min(u32::MAX.into()))))
        } else {
            Ok(number as u32)
        }
    }

    /// The text up to `end`, which must be on this line, and is taken too. Skips nothing first.
    pub fn until(&mut self, end: char) -> Result<&'a str, Diagnostic> {
        let rest = &self.source.text[self.at..];
        let length = rest.find([end, '\n']).filter(|&length| rest[length..].starts_with(end));
        let length = length.ok_or_else(|| self.expected(&format!("a closing `{end}` on this line")))?;
        self.at += length + 1;
        Ok(&rest[..length])
    }

    /// As [`Scanner::until`], but passes over each `end` unless `is_last` accepts the text after it.
    pub fn until_last(&mut self, end: char, is_last: impl Fn(&str) -> bool) -> Result<&'a str, Diagnostic> {
        let start = self.at;
        self.until(end)?;
        while !is_last(&self.source.text[self.at..]) && self.until(end).is_ok() {}
        Ok(&self.source.text[start..self.at - end.len_utf8()])
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        self.source.error(self.at..self.at, format!("expected {what}"))
    }

    /// An error that underlines what was read from `start` on.
    #[cold]
    pub fn since(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        self.source.error(start..self.at, message)
    }
}
