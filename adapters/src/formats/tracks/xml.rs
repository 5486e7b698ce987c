//! Walks an XML document element by element, for the formats of tracks.

use std::io::{BufReader, Read, Take};
use std::sync::Arc;

use hypermon_specs::Batch;
use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::{BytesStart, Event};

use crate::error::{too_deep, too_long};
use crate::formats::{Context, RECORDS_PER_CHUNK};
use crate::records::Records;
use crate::window::{Window, count_line_ends};
use crate::{Error, MAX_NESTING, MAX_RECORD_BYTES};

/// What the elements of one format mean.
pub(super) trait Schema: Send + 'static {
    const NAME: &str;
    /// The outermost element.
    const ROOT: &str;

    fn start(&mut self, place: &Place, tag: &BytesStart, records: &mut Records);

    /// `content` is the text of an element that has no children.
    fn end(&mut self, place: &Place, content: Option<&str>, records: &mut Records);

    fn finish(&mut self, source: &str, records: &mut Records);
}

/// Where the walk stands.
#[derive(Default)]
pub(super) struct Place {
    pub line: u64,
    /// The names of the open elements, without prefixes, one after another.
    names: String,
    starts: Vec<usize>,
}

impl Place {
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn name(&self) -> &str {
        self.ancestor(0)
    }

    /// The name of the element so many levels up; empty above the root.
    pub fn ancestor(&self, levels: usize) -> &str {
        let Some(index) = self.depth().checked_sub(levels + 1) else { return "" };
        &self.names[self.starts[index]..self.starts.get(index + 1).copied().unwrap_or(self.names.len())]
    }
}

pub(super) fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let written = tag.try_get_attribute(name).ok()??.value;
    Some(unescape(&written).ok()?.into_owned())
}

pub(super) fn read<S: Schema>(
    window: Window,
    context: &Context,
    schema: S,
) -> impl FnMut() -> Result<Option<Batch>, Error> + Send + use<S> {
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(window.into_read()).take(0));
    xml.config_mut().expand_empty_elements = true;
    let mut walk = Walk {
        source: Arc::clone(&context.name),
        schema,
        records: context.records(),
        place: Place { line: 1, ..Place::default() },
        content: String::new(),
        is_leaf: false,
        has_root: false,
        ended: false,
    };
    move || walk.next_batch(&mut xml)
}

struct Walk<S> {
    source: Arc<str>,
    schema: S,
    records: Records,
    place: Place,
    content: String,
    /// Whether the innermost open element has had no child so far.
    is_leaf: bool,
    has_root: bool,
    ended: bool,
}

impl<S: Schema> Walk<S> {
    fn next_batch(&mut self, xml: &mut quick_xml::Reader<Take<BufReader<impl Read>>>) -> Result<Option<Batch>, Error> {
        if self.ended {
            return Ok(None);
        }
        let mut buffer = Vec::new();
        while !self.ended && self.records.len() < RECORDS_PER_CHUNK {
            buffer.clear();
            xml.get_mut().set_limit(MAX_RECORD_BYTES as u64);
            let handled = match xml.read_event_into(&mut buffer) {
                _ if xml.get_ref().limit() == 0 => Err(too_long()),
                Ok(event) => self.handle(event),
                Err(error) => Err(format!("this is not well-formed XML: {error}")),
            };
            handled.map_err(|reason| Error::at(&self.source, self.place.line, reason))?;
            self.place.line += count_line_ends(&buffer) as u64;
        }
        Ok(Some(self.records.take()))
    }

    fn handle(&mut self, event: Event) -> Result<(), String> {
        match event {
            Event::Start(tag) => self.start(&tag)?,
            Event::End(_) => self.end(),
            Event::Text(text) => self.content.push_str(&text.into_inner()),
            Event::CData(text) => self.content.push_str(&text.into_inner()),
            Event::GeneralRef(name) => match name.resolve_char_ref() {
                Ok(Some(character)) => self.content.push(character),
                _ => self.add_entity(&name.into_inner()),
            },
            Event::Eof => self.finish()?,
            _ => {}
        }
        if self.content.len() > MAX_RECORD_BYTES { Err(too_long()) } else { Ok(()) }
    }

    /// One that XML does not define stays as it is written, so that two of them differ.
    fn add_entity(&mut self, name: &str) {
        match resolve_xml_entity(name) {
            Some(text) => self.content.push_str(text),
            None => self.content.extend(["&", name, ";"]),
        }
    }

    fn start(&mut self, tag: &BytesStart) -> Result<(), String> {
        let name = tag.local_name().into_inner();
        if self.place.depth() == 0 && name != S::ROOT {
            return Err(Self::wrong_root());
        }
        if self.place.depth() == MAX_NESTING {
            return Err(too_deep());
        }
        self.place.starts.push(self.place.names.len());
        self.place.names.push_str(name);
        self.content.clear();
        self.is_leaf = true;
        self.has_root = true;
        self.schema.start(&self.place, tag, &mut self.records);
        Ok(())
    }

    fn end(&mut self) {
        let content = self.is_leaf.then(|| self.content.trim());
        self.schema.end(&self.place, content, &mut self.records);
        self.place.names.truncate(self.place.starts.pop().unwrap_or_default());
        self.is_leaf = false;
    }

    fn finish(&mut self) -> Result<(), String> {
        self.ended = true;
        if self.place.depth() > 0 {
            // A recorder that lost power leaves such a file, and its points are good.
            self.records.reject(self.place.line, format!("the file is cut off before </{}>", S::ROOT));
        } else if !self.has_root && !self.content.trim().is_empty() {
            return Err(Self::wrong_root());
        }
        self.schema.finish(&self.source, &mut self.records);
        Ok(())
    }

    fn wrong_root() -> String {
        format!("expected {}, whose outermost element is <{}>", S::NAME, S::ROOT)
    }
}
