//! Cuts JSON that does not keep to one record a line: an array of records, or objects that span lines.

use std::mem;
use std::ops::Range;

use crate::error::too_deep;
use crate::window::Window;
use crate::{Error, MAX_NESTING};

pub(crate) const EXPECTED_OTLP: &str = "expected OTLP: an object with resourceSpans or resourceLogs";

/// Whether this key of an OTLP export holds its resources. Tempo calls them batches.
pub(crate) fn is_otlp_list(key: &str) -> bool {
    let signal = key.strip_prefix("resource").unwrap_or_default();
    key == "batches" || ["Spans", "Logs", "Metrics", "_spans", "_logs", "_metrics"].contains(&signal)
}

pub(crate) fn opens_array(text: &str) -> bool {
    text.trim_start()
        .strip_prefix('[')
        .is_some_and(|rest| matches!(rest.trim_start().chars().next(), None | Some('{' | ']')))
}

pub(crate) fn is_document(head: &str, is_wrapped: bool) -> bool {
    let head = head.trim_start();
    if !head.starts_with('{') {
        return opens_array(head);
    }
    let Some((first, rest)) = head.split_once('\n') else { return is_wrapped };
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

/// What the outermost objects hold, if they only wrap lists of records.
pub(crate) enum Wrapping {
    Otlp,
    /// The list under this key, for an `each` line.
    List(String),
}

impl Wrapping {
    fn has_records_under(&self, key: &str) -> bool {
        match self {
            // Tempo and Jaeger wrap an export once more.
            Self::Otlp => is_otlp_list(key) || key == "trace" || key == "result",
            Self::List(list) => key == list,
        }
    }

    fn no_list(&self) -> String {
        match self {
            Self::Otlp => EXPECTED_OTLP.into(),
            Self::List(list) => format!("`each` finds no list `{list}` in the object that ends here"),
        }
    }

    fn no_objects(&self) -> String {
        match self {
            Self::Otlp => "this is not OTLP: expected an array of objects here".into(),
            Self::List(list) => format!("expected `{list}` to be a list of objects"),
        }
    }
}

pub(crate) struct Splitter {
    wrapping: Option<Wrapping>,
    nesting: Nesting,
    wrapper: Option<Wrapper>,
    scanned: usize,
    line: u64,
    /// The element being scanned, and the depth around it.
    open: Option<(Element, usize)>,
    elements: Vec<Element>,
}

/// An object that wraps records, while the scan is within it.
#[derive(Default)]
struct Wrapper {
    /// The depth around it.
    depth: usize,
    /// The last string that stood right in it.
    key: Vec<u8>,
    /// Whether the member being scanned holds records, and whether any has.
    in_list: bool,
    has_list: bool,
}

impl Wrapper {
    const LONGEST_KEY: usize = 1_024;

    /// Takes a byte outside the records. Says whether it begins one.
    fn step(&mut self, byte: u8, nesting: &Nesting, wrapping: &Wrapping) -> Result<bool, String> {
        let is_direct = nesting.depth == self.depth + 1;
        match byte {
            b'"' if nesting.in_string => {}
            _ if nesting.in_string && is_direct && self.key.len() < Self::LONGEST_KEY => self.key.push(byte),
            _ if nesting.in_string => {}
            b':' if is_direct => {
                self.in_list = wrapping.has_records_under(&String::from_utf8_lossy(&self.key));
                self.has_list |= self.in_list;
            }
            b',' if is_direct => self.in_list = false,
            b'}' if is_direct && !self.has_list && !self.key.is_empty() => return Err(wrapping.no_list()),
            b'"' if is_direct && !self.in_list => self.key.clear(),
            b'{' if self.in_list && is_direct && matches!(wrapping, Wrapping::List(_)) => {
                return Err(wrapping.no_objects());
            }
            b'{' => return Ok(self.in_list),
            b'[' | b']' | b'}' | b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
            b'n' | b'u' | b'l' if is_direct && matches!(wrapping, Wrapping::Otlp) => {}
            _ if self.in_list => return Err(wrapping.no_objects()),
            _ => {}
        }
        Ok(false)
    }
}

impl Splitter {
    pub fn new(wrapping: Option<Wrapping>) -> Self {
        Self {
            wrapping,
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
        if self.open.is_none() && self.begins_element(byte)? {
            self.open = Some((Element { range: at..at, line: self.line }, depth));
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

    /// Takes a byte between elements.
    fn begins_element(&mut self, byte: u8) -> Result<bool, String> {
        let depth = self.nesting.depth;
        if let (Some(wrapper), Some(wrapping)) = (&mut self.wrapper, &self.wrapping) {
            let begins = wrapper.step(byte, &self.nesting, wrapping)?;
            if byte == b'}' && !self.nesting.in_string && depth == wrapper.depth + 1 {
                self.wrapper = None;
            }
            return Ok(begins);
        }
        match byte {
            b'{' if self.wrapping.is_some() => self.wrapper = Some(Wrapper { depth, ..Wrapper::default() }),
            b'{' => return Ok(true),
            b'[' | b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
            b']' if depth > 0 => {}
            _ => return Err("expected a JSON object".into()),
        }
        Ok(false)
    }
}
