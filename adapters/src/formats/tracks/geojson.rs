//! The points and lines of GeoJSON: a collection, or features or geometries one after another.

use std::ops::Range;

use geojson::{GeoJson, GeometryValue, JsonObject, Position};
use hypermon_specs::{Batch, ConcernKind, Value};
use jiter::{Jiter, JiterError, Peek};
use serde_json::Value as Json;

use super::point::{Point, Track};
use crate::Error;
use crate::formats::{Context, RECORDS_PER_CHUNK, json};
use crate::records::Records;
use crate::window::count_line_ends;

pub(super) fn read(
    bytes: &[u8],
    context: Context,
) -> Result<impl FnMut() -> Result<Option<Batch>, Error> + Send + use<>, Error> {
    let text = context.text(bytes, 1).into_owned();
    let features = find_features(&text).map_err(|at| {
        let line = 1 + count_line_ends(&text.as_bytes()[..at.min(text.len())]) as u64;
        Error::at(&context.name, line, "expected GeoJSON, but this is no JSON object, or is cut off")
    })?;
    let mut features = features.into_iter();
    let (mut line, mut counted, mut track) = (1, 0, Track::default());
    Ok(move || {
        if features.len() == 0 {
            return Ok(None);
        }
        let mut records = context.records();
        while records.len() < RECORDS_PER_CHUNK
            && let Some(range) = features.next()
        {
            line += count_line_ends(&text.as_bytes()[counted..range.start]) as u64;
            counted = range.start;
            decode(&text[range], line, &mut track, &mut records);
        }
        Ok(Some(records.take()))
    })
}

/// Where each feature stands, so that its points can cite its line. Fails with the place of a fault.
fn find_features(text: &str) -> Result<Vec<Range<usize>>, usize> {
    let (mut features, mut end) = (Vec::new(), 0);
    loop {
        let rest = text[end..].trim_start_matches([' ', '\t', '\r', '\n', '\u{1e}']);
        if rest.is_empty() {
            return Ok(features);
        }
        let (start, mut json) = (text.len() - rest.len(), json::parser(rest));
        let members = members_of_collection(&mut json).map_err(|error| start + error.index)?;
        end = start + json.current_index();
        match members {
            Some(members) => features.extend(members.into_iter().map(|at| start + at.start..start + at.end)),
            None => features.push(start..end),
        }
    }
}

/// Passes over an object. `None` if it is no collection.
fn members_of_collection(json: &mut Jiter) -> Result<Option<Vec<Range<usize>>>, JiterError> {
    let mut members = None;
    let mut next_key = json.next_object()?;
    while let Some(key) = next_key {
        if key == "features" && json.peek()? == Peek::Array {
            let members: &mut Vec<_> = members.get_or_insert_default();
            let mut next = json.known_array()?;
            while let Some(peek) = next {
                let start = json.current_index();
                json.known_skip(peek)?;
                members.push(start..json.current_index());
                next = json.array_step()?;
            }
        } else {
            json.next_skip()?;
        }
        next_key = json.next_key()?;
    }
    Ok(members)
}

fn decode(text: &str, line: u64, track: &mut Track, records: &mut Records) {
    let (geometry, properties) = match serde_json::from_str(text) {
        Ok(GeoJson::Feature(feature)) => (feature.geometry, feature.properties.unwrap_or_default()),
        Ok(GeoJson::Geometry(geometry)) => (Some(geometry), JsonObject::new()),
        _ => return records.reject(line, "expected a feature or a geometry of GeoJSON"),
    };
    let Some(geometry) = geometry else {
        return records.reject(line, "this feature has no geometry");
    };
    if let Err(reason) = put_properties(text, records) {
        return records.reject(line, reason);
    }
    let shared = records.fields().row.to_vec();
    records.discard();
    let name = properties.get("name").and_then(|name| json::value_of(name).as_text().map(String::from));
    let mut feature = Feature { line, name, shared, times: times(&properties), points: 0, has_track: false, track };
    let count = count_points(&geometry.value);
    if !feature.times.is_empty() && feature.times.len() != count {
        records.reject(line, format!("this feature has {} times for {count} positions", feature.times.len()));
        feature.times.clear();
    }
    feature.accept(&geometry.value, records);
}

/// They are read from their text, as any JSON is, and so is the feature's `id`.
fn put_properties(feature: &str, records: &mut Records) -> Result<(), String> {
    let member = |name: &str| {
        let rest = json::find_in_members(feature, |key, rest| (key == name).then_some(rest.len()))?;
        let value = &feature[feature.len() - rest..];
        let mut json = json::parser(value);
        json.next_skip().ok()?;
        Some(&value[..json.current_index()])
    };
    if let Some(id) = member("id") {
        json::parse(&format!("{{\"id\":{id}}}"), &mut records.fields())?;
    }
    let properties = member("properties").filter(|properties| properties.starts_with('{'));
    properties.map_or(Ok(()), |properties| json::parse(properties, &mut records.fields()))
}

/// GeoJSON has no times. These are the places where converters keep one for each position.
fn times(properties: &JsonObject) -> Vec<Option<String>> {
    let nested = properties.get("coordinateProperties").and_then(|inner| inner.get("times"));
    let plain = ["coordTimes", "times", "timestamps"].into_iter().filter_map(|key| properties.get(key));
    let mut times = Vec::new();
    for item in nested.into_iter().chain(plain).find_map(Json::as_array).into_iter().flatten() {
        let of_one_line = item.as_array().map_or(std::slice::from_ref(item), Vec::as_slice);
        times.extend(of_one_line.iter().map(|time| json::value_of(time).as_text().map(String::from)));
    }
    times
}

fn count_points(geometry: &GeometryValue) -> usize {
    match geometry {
        GeometryValue::Point { .. } => 1,
        GeometryValue::MultiPoint { coordinates } | GeometryValue::LineString { coordinates } => coordinates.len(),
        GeometryValue::MultiLineString { coordinates } => coordinates.iter().map(Vec::len).sum(),
        GeometryValue::GeometryCollection { geometries } => geometries.iter().map(|one| count_points(&one.value)).sum(),
        GeometryValue::Polygon { .. } | GeometryValue::MultiPolygon { .. } => 0,
    }
}

struct Feature<'a> {
    line: u64,
    name: Option<String>,
    /// The fields that its properties give to each of its points.
    shared: Vec<Option<Value>>,
    times: Vec<Option<String>>,
    /// How many have been read.
    points: usize,
    has_track: bool,
    track: &'a mut Track,
}

impl Feature<'_> {
    fn accept(&mut self, geometry: &GeometryValue, records: &mut Records) {
        match geometry {
            GeometryValue::Point { coordinates } => self.accept_point(coordinates, false, records),
            GeometryValue::MultiPoint { coordinates } => {
                coordinates.iter().for_each(|position| self.accept_point(position, false, records));
            }
            GeometryValue::LineString { coordinates } => self.accept_line(coordinates, records),
            GeometryValue::MultiLineString { coordinates } => {
                coordinates.iter().for_each(|line| self.accept_line(line, records));
            }
            GeometryValue::GeometryCollection { geometries } => {
                geometries.iter().for_each(|one| self.accept(&one.value, records));
            }
            GeometryValue::Polygon { .. } | GeometryValue::MultiPolygon { .. } => {
                records.doubt(ConcernKind::UnreadPlaces, self.line, "an area gives no events");
            }
        }
    }

    fn accept_line(&mut self, positions: &[Position], records: &mut Records) {
        if !std::mem::replace(&mut self.has_track, true) {
            self.track.begin_next(self.name.clone());
        }
        self.track.segment += 1;
        positions.iter().for_each(|position| self.accept_point(position, true, records));
    }

    fn accept_point(&mut self, position: &Position, is_of_line: bool, records: &mut Records) {
        let time = self.times.get_mut(self.points).and_then(Option::take);
        self.points += 1;
        let Some(point) = Point::east_first(self.line, position.as_slice()) else {
            return records.reject(self.line, "a position needs a longitude and a latitude");
        };
        records.fields().row.clone_from_slice(&self.shared);
        Point { time, ..point }.accept(Some(&*self.track).filter(|_| is_of_line), records);
    }
}
