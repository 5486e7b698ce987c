//! A point of any format of tracks, under the field names that GPX has.

use hypermon_specs::{TIME, Value};

use crate::records::Records;

/// The track that points belong to.
#[derive(Clone, Default)]
pub(super) struct Track {
    /// Both count from 1.
    pub number: i64,
    pub segment: i64,
    pub name: Option<String>,
}

#[derive(Default)]
pub(super) struct Point {
    pub line: u64,
    pub lat: f64,
    pub lon: f64,
    pub ele: Option<f64>,
    /// As it is written.
    pub time: Option<String>,
}

impl Track {
    pub fn begin_next(&mut self, name: Option<String>) {
        *self = Self { number: self.number + 1, segment: 0, name };
    }
}

impl Point {
    /// Takes longitude, latitude and perhaps height, the order of KML and GeoJSON.
    pub fn east_first(line: u64, numbers: &[f64]) -> Option<Self> {
        let &[lon, lat, ..] = numbers else { return None };
        Some(Self { line, lat, lon, ele: numbers.get(2).copied(), time: None })
    }

    /// Ends a record, whose other fields may be set already. A point that stands alone has no track.
    pub fn accept(&self, track: Option<&Track>, records: &mut Records) {
        for (name, degrees, limit) in [("lat", self.lat, 90.0), ("lon", self.lon, 180.0)] {
            if degrees.is_nan() || degrees.abs() > limit {
                return records
                    .reject(self.line, format!("`{name}` is not a number of degrees from -{limit} to {limit}"));
            }
        }
        let mut fields = records.fields();
        fields.put("lat", || self.lat.into());
        fields.put("lon", || self.lon.into());
        if let Some(ele) = self.ele {
            fields.put("ele", || ele.into());
        }
        if let Some(time) = &self.time {
            fields.text("time", time);
            fields.text(TIME, time);
        }
        if let Some(track) = track {
            fields.put("track", || track.number.into());
            fields.put("segment", || track.segment.into());
            fields.text_or_null("track_name", track.name.as_deref());
            // A time among a line's properties is not that of each point.
            fields.offer(TIME, || Value::Null);
        } else {
            ["track", "segment", "track_name"].into_iter().for_each(|name| fields.offer(name, || Value::Null));
        }
        records.accept(self.line, || self.text().into());
    }

    fn text(&self) -> String {
        let ele = self.ele.map(|ele| ele.to_string()).unwrap_or_default();
        format!("{},{},{ele},{}", self.lat, self.lon, self.time.as_deref().unwrap_or_default())
    }
}

/// A device records these indoors, or before it has found its place.
pub(super) fn warn_of_placeless(source: &str, count: u64) {
    if count > 0 {
        tracing::warn!("{source}: {count} of its samples have no position, so they are not events");
    }
}
