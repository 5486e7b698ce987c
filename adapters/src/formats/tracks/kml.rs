//! The points, lines and `gx:Track`s of KML.

use std::mem;

use hypermon_specs::{ConcernKind, Value};
use quick_xml::events::BytesStart;

use super::point::{Point, Track, warn_of_placeless};
use super::xml::{Place, Schema, attribute};
use crate::formats::number::xml_value;
use crate::records::Records;

#[derive(Default)]
pub(super) struct Kml {
    track: Track,
    placemark: Placemark,
    /// The `name` attribute of the data that is being read.
    data_name: String,
    /// Where the element that is being read begins.
    line: u64,
    /// The latest run of single points, or the latest timed track.
    drawn: Vec<(f64, f64)>,
    is_among_single_points: bool,
    placeless: u64,
}

/// It is kept to its end, since its name and data may follow its geometry.
#[derive(Default)]
struct Placemark {
    name: Option<String>,
    time: Option<String>,
    data: Vec<(String, String)>,
    geometries: Vec<Geometry>,
}

struct Geometry {
    kind: Kind,
    line: u64,
    /// `None` where a track has a time but no position.
    points: Vec<Option<Point>>,
    times: Vec<String>,
    /// Each has a name, and a value for each point.
    arrays: Vec<(String, Vec<String>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Point,
    Line,
    Track,
}

impl Schema for Kml {
    const NAME: &str = "KML";
    const ROOT: &str = "kml";

    fn start(&mut self, place: &Place, tag: &BytesStart, records: &mut Records) {
        self.line = place.line;
        let mut begin = |kind| {
            let geometry =
                Geometry { kind, line: place.line, points: Vec::new(), times: Vec::new(), arrays: Vec::new() };
            self.placemark.geometries.push(geometry);
        };
        match place.name() {
            "Point" => begin(Kind::Point),
            "LineString" => begin(Kind::Line),
            "Track" => begin(Kind::Track),
            "Placemark" | "PhotoOverlay" => self.placemark = Placemark::default(),
            "Data" | "SimpleData" => self.data_name = attribute(tag, "name").unwrap_or_default(),
            "SimpleArrayData" => {
                if let Some(geometry) = self.placemark.geometries.last_mut() {
                    geometry.arrays.push((attribute(tag, "name").unwrap_or_default(), Vec::new()));
                }
            }
            "LinearRing" | "Model" | "NetworkLink" if place.ancestor(1) != "Track" => {
                records.doubt(
                    ConcernKind::UnreadPlaces,
                    place.line,
                    "an area, a model or a linked file gives no events",
                );
            }
            _ => {}
        }
    }

    fn end(&mut self, place: &Place, content: Option<&str>, records: &mut Records) {
        let text = content.unwrap_or_default();
        let filled = || Some(text.to_owned()).filter(|text| !text.is_empty());
        let Placemark { name, time, data, geometries } = &mut self.placemark;
        match (place.ancestor(1), place.name(), geometries.last_mut()) {
            (_, "Placemark" | "PhotoOverlay", _) => self.accept_placemark(records),
            ("Placemark", "name", _) => *name = filled(),
            ("TimeStamp", "when", _) if place.ancestor(2) == "Placemark" => *time = filled(),
            ("Data", "value", _) | (_, "SimpleData", _) => data.push((mem::take(&mut self.data_name), text.into())),
            ("Point" | "LineString", "coordinates", Some(geometry)) => {
                // Blanks part the points, but many programs write one after each comma too.
                let tight = text.split(',').map(str::trim).collect::<Vec<_>>().join(",");
                for tuple in tight.split_whitespace() {
                    geometry.points.push(point(self.line, tuple.split_terminator(','), records));
                }
            }
            ("Track", "coord", Some(geometry)) if text.is_empty() => {
                self.placeless += 1;
                geometry.points.push(None);
            }
            ("Track", "coord", Some(geometry)) => {
                geometry.points.push(point(self.line, text.split_whitespace(), records))
            }
            ("Track", "when", Some(geometry)) => geometry.times.push(text.into()),
            ("SimpleArrayData", "value", Some(geometry)) => {
                if let Some((_, values)) = geometry.arrays.last_mut() {
                    values.push(text.into());
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, source: &str, records: &mut Records) {
        // A file that is cut off may end within one.
        self.accept_placemark(records);
        warn_of_placeless(source, self.placeless);
    }
}

impl Kml {
    fn accept_placemark(&mut self, records: &mut Records) {
        let Placemark { name, time, data, geometries } = mem::take(&mut self.placemark);
        let mut has_track = false;
        for geometry in geometries {
            if self.only_redraws(&geometry) {
                continue;
            }
            let Geometry { kind, line, points, mut times, arrays } = geometry;
            if !times.is_empty() && times.len() != points.len() {
                let reason = format!("this track has {} times for {} positions", times.len(), points.len());
                records.reject(line, reason);
                times.clear();
            }
            if kind != Kind::Point {
                if !mem::replace(&mut has_track, true) {
                    self.track.begin_next(name.clone());
                }
                self.track.segment += 1;
            }
            for (index, point) in points.into_iter().enumerate() {
                let Some(mut point) = point else { continue };
                point.time = times.get(index).filter(|time| !time.is_empty()).or(time.as_ref()).cloned();
                let mut fields = records.fields();
                if kind == Kind::Point {
                    fields.text_or_null("name", name.as_deref());
                }
                let own = arrays.iter().filter_map(|(name, values)| Some((name, values.get(index)?)));
                for (name, text) in data.iter().map(|(name, text)| (name, text)).chain(own) {
                    fields.written(name, text, |text| if text.is_empty() { Value::Null } else { xml_value(text) });
                }
                point.accept(Some(&self.track).filter(|_| kind != Kind::Point), records);
            }
        }
    }

    /// Exporters follow a track's points with a line through them, which must not make each count twice.
    fn only_redraws(&mut self, geometry: &Geometry) -> bool {
        let positions = geometry.points.iter().flatten().map(|point| (point.lat, point.lon));
        let was_among_single_points = mem::replace(&mut self.is_among_single_points, geometry.kind == Kind::Point);
        if geometry.kind == Kind::Line {
            let drawn = mem::take(&mut self.drawn);
            return drawn.ends_with(&positions.collect::<Vec<_>>());
        }
        if !(was_among_single_points && self.is_among_single_points) {
            self.drawn.clear();
        }
        self.drawn.extend(positions);
        false
    }
}

fn point<'a>(line: u64, numbers: impl Iterator<Item = &'a str>, records: &mut Records) -> Option<Point> {
    let numbers: Option<Vec<f64>> = numbers.map(|number| number.parse().ok()).collect();
    let point = numbers.filter(|numbers| numbers.len() <= 3).and_then(|numbers| Point::east_first(line, &numbers));
    if point.is_none() {
        records.reject(line, "expected a longitude, a latitude and perhaps a height");
    }
    point
}
