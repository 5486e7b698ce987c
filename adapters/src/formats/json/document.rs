//! Cuts JSON that does not keep to one record a line: an array of records, or objects that span lines.

use std::mem;
use std::ops::Range;

use crate::error::too_deep;
use crate::window::Window;
use crate::{Error, MAX_NESTING};

pub(crate) fn opens_array(text: &str) -> bool {
    text.trim_start()
        .strip_prefix('[')
        .is_some_and(|rest| matches!(rest.trim_start().chars().next(), None | Some('{' | ']')))
}

pub(crate) fn is_document(head: &str, is_otlp: bool) -> bool {
    let head = head.trim_start();
    if !head.starts_with('{') {
        return opens_array(head);
    }
    let Some((first, rest)) = head.split_once('\n') else { return is_otlp };
    let after = |line: &str| {
        let mut nesting = Nesting::default();
        line.bytes().for_each(|byte| nesting.step(byte));
        nesting
    };
    // If a whole object follows on a line of its own, the first line is one of JSON Lines that was cut short.
    let second = rest.lines().next().unwrap_or_default().trim_end();
    let is_cut_short = second.starts_with('{')
        && second.ends_with('}')
        && after(second).depth == 0
        && !first.trim_end().ends_with('[');
    let first = after(first);
    first.depth > 0 && !first.in_string && !is_cut_short
}

#[derive(Default)]
pub(super) struct Nesting {
    pub depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Nesting {
    #[inline]
    pub fn step(&mut self, byte: u8) {
        match byte {
            _ if self.escaped => self.escaped = false,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => self.escaped = byte == b'\\',
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }
}

pub(crate) struct Element {
    pub range: Range<usize>,
    pub line: u64,
}

pub(crate) struct Splitter {
    /// Whether the outermost objects only wrap lists of records, as in OTLP.
    wrapped: bool,
    nesting: Nesting,
    /// The depth of the wrapping object while within one.
    wrapper: Option<usize>,
    scanned: usize,
    line: u64,
    /// The element being scanned, and the depth around it.
    open: Option<(Element, usize)>,
    elements: Vec<Element>,
}

impl Splitter {
    pub fn new(wrapped: bool) -> Self {
        Self {
            wrapped,
            nesting: Nesting::default(),
            wrapper: None,
            scanned: 0,
            line: 1,
            open: None,
            elements: Vec::new(),
        }
    }

    /// Scans what is new in the window, and gives the length that holds whole elements. The caller takes that much.
    pub fn scan(&mut self, window: &Window) -> Result<usize, Error> {
        let bytes = window.bytes();
        for (at, &byte) in bytes.iter().enumerate().skip(self.scanned) {
            self.step(at, byte).map_err(|reason| Error::at(&window.name, self.line, reason))?;
        }
        if window.ended && self.elements.is_empty() && (self.nesting.depth > 0 || self.nesting.in_string) {
            return Err(Error::at(&window.name, self.line, "the JSON document is cut off here"));
        }
        let whole = match &mut self.open {
            Some((element, _)) => mem::take(&mut element.range.start),
            None => bytes.len(),
        };
        self.scanned = bytes.len() - whole;
        Ok(whole)
    }

    pub fn take_elements(&mut self) -> Vec<Element> {
        mem::take(&mut self.elements)
    }

    #[inline]
    fn step(&mut self, at: usize, byte: u8) -> Result<(), String> {
        let depth = self.nesting.depth;
        if self.open.is_none() && !self.nesting.in_string {
            match byte {
                b'{' if self.wrapped && self.wrapper.is_none() => self.wrapper = Some(depth),
                b'{' => self.open = Some((Element { range: at..at, line: self.line }, depth)),
                b'}' if self.wrapper.is_some_and(|around| around + 1 == depth) => self.wrapper = None,
                b'[' | b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
                b']' if depth > 0 => {}
                _ if self.wrapper.is_some() => {}
                _ => return Err("expected a JSON object".into()),
            }
        }
        self.nesting.step(byte);
        self.line += u64::from(byte == b'\n');
        if self.nesting.depth > MAX_NESTING + 2 {
            return Err(too_deep());
        }
        if let Some((element, _)) = self.open.take_if(|(_, around)| *around == self.nesting.depth) {
            self.elements.push(Element { range: element.range.start..at + 1, ..element });
        }
        Ok(())
    }
}
