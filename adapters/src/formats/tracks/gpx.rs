//! The points of GPX 1.0 and 1.1.

use hypermon_specs::{ConcernKind, TIME, Value};
use quick_xml::events::BytesStart;

use super::xml::{Place, Schema, attribute};
use crate::formats::number::{coordinate, xml_value};
use crate::records::Records;

/// The elements of a point that hold numbers, which may have leading zeros.
const NUMBERS: [&str; 11] =
    ["ele", "magvar", "geoidheight", "sat", "hdop", "vdop", "pdop", "ageofdgpsdata", "dgpsid", "course", "speed"];

#[derive(Default)]
pub(super) struct Gpx {
    /// Whether waypoints and route points are events too.
    reads_all: bool,
    track: i64,
    track_name: String,
    segment: i64,
    point: Option<Point>,
    found_points: bool,
    other_points: u64,
}

struct Point {
    line: u64,
    depth: usize,
    position: Result<(), String>,
    /// Kept only if the spec reads `$text`.
    text: Option<String>,
}

impl Gpx {
    pub fn new(reads_all: bool) -> Self {
        Self { reads_all, ..Self::default() }
    }
}

impl Schema for Gpx {
    const NAME: &str = "GPX";
    const ROOT: &str = "gpx";

    fn start(&mut self, place: &Place, tag: &BytesStart, records: &mut Records) {
        match place.name() {
            _ if self.point.is_some() => {}
            "trk" => {
                self.track += 1;
                self.track_name.clear();
                self.segment = 0;
            }
            "trkseg" => self.segment += 1,
            "wpt" | "rtept" if !self.reads_all => {
                self.other_points += 1;
                let reason = "this waypoint or route point is no event; `input gpx_all` reads it";
                records.doubt(ConcernKind::UnreadPlaces, place.line, reason);
            }
            "trkpt" | "wpt" | "rtept" => {
                let text = records.keeps_text().then(String::new);
                self.point =
                    Some(Point { line: place.line, depth: place.depth(), position: position(tag, records), text });
            }
            _ => {}
        }
        if let Some(Point { text: Some(text), .. }) = &mut self.point {
            text.extend(["<", place.name(), tag.attributes_raw(), ">"]);
        }
    }

    fn end(&mut self, place: &Place, content: Option<&str>, records: &mut Records) {
        if let Some(Point { text: Some(text), .. }) = &mut self.point {
            text.extend([content.unwrap_or_default(), "</", place.name(), ">"]);
        }
        if let Some(point) = self.point.take_if(|point| point.depth == place.depth()) {
            let mut fields = records.fields();
            let is_of_track = place.name() == "trkpt";
            let track_name = Some(self.track_name.as_str()).filter(|name| is_of_track && !name.is_empty());
            fields.put("track", || is_of_track.then_some(self.track).into());
            fields.text_or_null("track_name", track_name);
            fields.put("segment", || is_of_track.then_some(self.segment).into());
            if self.reads_all {
                fields.text("point", place.name());
            }
            fields.offer(TIME, || Value::Null);
            records.conclude(point.line, &point.text.unwrap_or_default(), point.position);
            self.found_points = true;
        } else if let (Some(point), Some(content)) = (&self.point, content) {
            element_of_point(place, place.depth() == point.depth + 1, content, records);
        } else if place.name() == "name" && place.ancestor(1) == "trk" {
            self.track_name = content.unwrap_or_default().into();
        }
    }

    fn finish(&mut self, source: &str, _: &mut Records) {
        if !self.found_points && self.other_points > 0 {
            let others = self.other_points;
            tracing::warn!(
                "{source}: has no track points; `input gpx_all` reads its {others} waypoints and route points"
            );
        }
    }
}

fn position(tag: &BytesStart, records: &mut Records) -> Result<(), String> {
    for (name, limit) in [("lat", 90.0), ("lon", 180.0)] {
        let written = attribute(tag, name).ok_or_else(|| format!("the point has no `{name}`"))?;
        let degrees = coordinate(name, &written, limit)?;
        records.fields().written(name, written.trim(), |_| degrees);
    }
    Ok(())
}

/// A point's own elements outrank those of its extensions, and a link's are under `link`.
fn element_of_point(place: &Place, is_own: bool, content: &str, records: &mut Records) {
    let mut fields = records.fields();
    let name = place.name();
    let read = |text: &str| match text.parse::<f64>() {
        Ok(number) if NUMBERS.contains(&name) => number.into(),
        _ if text.is_empty() => Value::Null,
        _ if is_own => Value::parse(text),
        _ => xml_value(text),
    };
    if place.ancestor(1) == "link" {
        fields.offer_text(&format!("link.{name}"), content, read);
    } else if !is_own || matches!(name, "lat" | "lon") {
        fields.offer_text(name, content, read);
    } else {
        fields.written(name, content, read);
    }
    if name == "time" && is_own {
        fields.put(TIME, || read(content));
    } else if name == "time" {
        fields.offer(TIME, || read(content));
    }
}
