//! The track points of Garmin's Training Center XML.

use hypermon_specs::ConcernKind;
use quick_xml::events::BytesStart;

use super::point::{Point, Track, warn_of_placeless};
use super::xml::{Place, Schema};
use crate::formats::number::xml_value;
use crate::records::Records;

#[derive(Default)]
pub(super) struct Tcx {
    track: Track,
    point: Option<Point>,
    has_position: bool,
    placeless: u64,
}

impl Schema for Tcx {
    const NAME: &str = "TCX";
    const ROOT: &str = "TrainingCenterDatabase";

    fn start(&mut self, place: &Place, _: &BytesStart, records: &mut Records) {
        match place.name() {
            "Activity" | "Course" => self.track.begin_next(None),
            "Track" => self.track.segment += 1,
            "Trackpoint" => {
                self.point = Some(Point { line: place.line, lat: f64::NAN, lon: f64::NAN, ..Point::default() });
                self.has_position = false;
            }
            "CoursePoint" => records.doubt(ConcernKind::UnreadPlaces, place.line, "a course point is no event"),
            _ => {}
        }
    }

    fn end(&mut self, place: &Place, content: Option<&str>, records: &mut Records) {
        let text = content.filter(|text| !text.is_empty());
        let Some(point) = &mut self.point else {
            if place.name() == "Name" && place.ancestor(1) == "Course" {
                self.track.name = text.map(String::from);
            }
            return;
        };
        if place.name() == "Trackpoint" {
            if self.has_position {
                point.accept(Some(&self.track), records);
            } else {
                self.placeless += 1;
                records.discard();
            }
            self.point = None;
            return;
        }
        let Some(text) = text else { return };
        self.has_position |= place.ancestor(1) == "Position";
        let mut set = |name| records.fields().offer_text(name, text, xml_value);
        match place.name() {
            "LatitudeDegrees" => point.lat = text.parse().unwrap_or(f64::NAN),
            "LongitudeDegrees" => point.lon = text.parse().unwrap_or(f64::NAN),
            "Time" => point.time = Some(text.into()),
            "AltitudeMeters" => set("ele"),
            "DistanceMeters" => set("distance"),
            "Value" if place.ancestor(1) == "HeartRateBpm" => set("hr"),
            "Cadence" | "RunCadence" => set("cad"),
            "Speed" => set("speed"),
            "Watts" => set("power"),
            other => set(other),
        }
    }

    fn finish(&mut self, source: &str, _: &mut Records) {
        warn_of_placeless(source, self.placeless);
    }
}
