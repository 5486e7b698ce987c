//! The track points of GPX 1.0 and 1.1.

use std::io::{BufReader, Read, Take};
use std::sync::Arc;

use hypermon_specs::{Batch, TIME, Value};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use super::number::coordinate;
use crate::decoder::Decoder;
use crate::error::{too_deep, too_long};
use crate::reader::RECORDS_PER_CHUNK;
use crate::records::Records;
use crate::window::{Window, count_line_ends};
use crate::{Error, MAX_NESTING, MAX_RECORD_BYTES};

pub(crate) fn read(window: Window, decoder: &Decoder) -> impl FnMut() -> Result<Option<Batch>, Error> + Send + use<> {
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(window.into_read()).take(0));
    xml.config_mut().expand_empty_elements = true;
    let mut tracks = Tracks {
        name: Arc::clone(&decoder.name),
        records: decoder.records(),
        keeps_text: decoder.request.0.text.is_some(),
        line: 1,
        open: Vec::new(),
        content: String::new(),
        track: 0,
        track_name: Value::Null,
        segment: 0,
        point: None,
        found_points: false,
        other_points: 0,
        ended: false,
    };
    move || tracks.next_batch(&mut xml)
}

struct Tracks {
    name: Arc<str>,
    records: Records,
    keeps_text: bool,
    line: u64,
    /// For each open element, whether it has had no child so far.
    open: Vec<bool>,
    content: String,
    track: i64,
    track_name: Value,
    segment: i64,
    point: Option<Point>,
    found_points: bool,
    other_points: u64,
    ended: bool,
}

struct Point {
    line: u64,
    depth: usize,
    position: Result<(), String>,
    text: String,
}

impl Tracks {
    fn next_batch(&mut self, xml: &mut quick_xml::Reader<Take<BufReader<impl Read>>>) -> Result<Option<Batch>, Error> {
        let mut buffer = Vec::new();
        while !self.ended && self.records.len() < RECORDS_PER_CHUNK {
            buffer.clear();
            xml.get_mut().set_limit(MAX_RECORD_BYTES as u64);
            let handled = match xml.read_event_into(&mut buffer) {
                _ if xml.get_ref().limit() == 0 => Err(too_long()),
                Ok(event) => self.handle(event),
                Err(error) => Err(format!("this is not well-formed XML: {error}")),
            };
            handled.map_err(|reason| Error::at(&self.name, self.line, reason))?;
            self.line += count_line_ends(&buffer) as u64;
        }
        Ok((self.records.len() > 0).then(|| self.records.take()))
    }

    fn handle(&mut self, event: Event) -> Result<(), String> {
        match event {
            Event::Start(tag) => self.start(&tag)?,
            Event::End(tag) => self.end(tag.local_name().into_inner()),
            Event::Text(text) => self.content.push_str(&text.into_inner()),
            Event::CData(text) => self.content.push_str(&text.into_inner()),
            Event::GeneralRef(name) => match name.resolve_char_ref() {
                Ok(Some(character)) => self.content.push(character),
                _ => self.content.push_str(resolve_xml_entity(&name.into_inner()).unwrap_or("\u{fffd}")),
            },
            Event::Eof => self.finish()?,
            _ => {}
        }
        if self.content.len() > MAX_RECORD_BYTES { Err(too_long()) } else { Ok(()) }
    }

    fn start(&mut self, tag: &BytesStart) -> Result<(), String> {
        let name = tag.local_name().into_inner();
        match self.open.last_mut() {
            Some(is_leaf) => *is_leaf = false,
            None if name != "gpx" => return Err("expected GPX, whose outermost element is <gpx>".into()),
            None => {}
        }
        self.open.push(true);
        self.content.clear();
        match name {
            _ if self.open.len() > MAX_NESTING => return Err(too_deep()),
            _ if self.point.is_some() => {}
            "trk" => (self.track, self.track_name, self.segment) = (self.track + 1, Value::Null, 0),
            "trkseg" => self.segment += 1,
            "wpt" | "rtept" => self.other_points += 1,
            "trkpt" => {
                let position = self.position(tag);
                self.point = Some(Point { line: self.line, depth: self.open.len(), position, text: String::new() });
            }
            _ => {}
        }
        if let Some(point) = self.point.as_mut().filter(|_| self.keeps_text) {
            point.text.extend(["<", name, tag.attributes_raw(), ">"]);
        }
        Ok(())
    }

    fn position(&mut self, tag: &BytesStart) -> Result<(), String> {
        for (name, limit) in [("lat", 90.0), ("lon", 180.0)] {
            let attribute =
                tag.try_get_attribute(name).ok().flatten().ok_or_else(|| format!("the point has no `{name}`"))?;
            let degrees = coordinate(name, &attribute.value, limit)?;
            self.records.fields().put(name, || degrees);
        }
        Ok(())
    }

    fn end(&mut self, name: &str) {
        let depth = self.open.len();
        let is_leaf = self.open.pop().unwrap_or_default();
        let content = Some(self.content.trim()).filter(|content| is_leaf && !content.is_empty());
        let mut fields = self.records.fields();
        if let Some(point) = self.point.as_mut().filter(|_| self.keeps_text) {
            point.text.extend([content.unwrap_or_default(), "</", name, ">"]);
        }
        if let Some(point) = self.point.take_if(|point| point.depth == depth) {
            fields.put("track", || self.track.into());
            fields.put("track_name", || self.track_name.clone());
            fields.put("segment", || self.segment.into());
            fields.offer(TIME, || Value::Null);
            self.records.conclude(point.line, &point.text, point.position);
            self.found_points = true;
        } else if self.point.is_some() && is_leaf {
            fields.offer(name, || content.into());
            if name == "time" {
                fields.offer(TIME, || content.into());
            }
        } else if name == "name" && depth == 3 && self.segment == 0 {
            self.track_name = content.into();
        }
    }

    fn finish(&mut self) -> Result<(), String> {
        self.ended = true;
        if !self.open.is_empty() {
            // A recorder that lost power leaves such a file, and its points are good.
            self.records.reject(self.line, "the file is cut off before </gpx>");
        } else if self.track == 0 && self.other_points == 0 && !self.content.trim().is_empty() {
            return Err("expected GPX, whose outermost element is <gpx>".into());
        } else if !self.found_points {
            let (name, others) = (&self.name, self.other_points);
            tracing::warn!("{name}: has no track points; its {others} waypoints and route points are not events");
        }
        Ok(())
    }
}
