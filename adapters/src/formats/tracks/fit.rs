//! The track points of Garmin's binary FIT. It has no lines, so a point cites the number of its message.

use chrono::{SecondsFormat, Utc};
use fitparser::de::{FitObject, FitStreamProcessor};
use fitparser::profile::MesgNum;
use fitparser::{ErrorKind, FitDataRecord, Value as FitValue};
use hypermon_specs::{Batch, ConcernKind, Value};

use super::point::{Point, Track, warn_of_placeless};
use crate::Error;
use crate::formats::{Context, RECORDS_PER_CHUNK};
use crate::records::Records;

const HEADER_LENGTHS: [u8; 2] = [12, 14];
const DEGREES_IN_A_SEMICIRCLE: f64 = 180.0 / (1_u64 << 31) as f64;

pub(super) fn read(bytes: Vec<u8>, context: Context) -> impl FnMut() -> Result<Option<Batch>, Error> + Send {
    let mut file = File::default();
    let (mut offset, mut ended) = (0, bytes.is_empty());
    move || {
        if ended {
            return Ok(None);
        }
        let mut records = context.records();
        while !ended && records.len() < RECORDS_PER_CHUNK {
            match file.take_next(&bytes[offset..], &mut records) {
                Ok(rest) => offset = bytes.len() - rest,
                Err(_) if offset == 0 => return Err(Error::unusable(&context.name, "this does not begin as FIT does")),
                Err(error) => {
                    // A recorder that lost power leaves such a file, and its points are good.
                    let reason = match *error {
                        ErrorKind::InvalidCrc(_) => "the file's checksum is wrong, so any of its points may be",
                        _ => "the file is cut off or damaged here, and the rest is not read",
                    };
                    records.reject(file.messages.max(1), reason);
                    ended = true;
                }
            }
            ended |= offset == bytes.len() && !file.is_open;
        }
        if ended {
            warn_of_placeless(&context.name, file.placeless);
        }
        Ok(Some(records.take()))
    }
}

#[derive(Default)]
struct File {
    processor: FitStreamProcessor,
    /// Whether a header still waits for its checksum. Several files may be chained in one.
    is_open: bool,
    messages: u64,
    track: Track,
    is_in_segment: bool,
    placeless: u64,
}

impl File {
    /// Gives the number of bytes that are left.
    fn take_next(&mut self, bytes: &[u8], records: &mut Records) -> fitparser::Result<usize> {
        // The parser trusts the length that a header gives for itself.
        if !self.is_open && !bytes.first().is_some_and(|length| HEADER_LENGTHS.contains(length)) {
            return Err(Box::new(ErrorKind::ValueError("no header".into())));
        }
        let (rest, object) = self.processor.deserialize_next(bytes)?;
        match object {
            FitObject::Header(_) => {
                self.track.begin_next(None);
                self.is_open = true;
                self.is_in_segment = false;
            }
            FitObject::Crc(_) => {
                self.processor.reset();
                self.is_open = false;
            }
            FitObject::DataMessage(message) => {
                self.messages += 1;
                let message = self.processor.decode_message(message)?;
                self.take_message(&message, records);
            }
            FitObject::DefinitionMessage(_) => {}
        }
        Ok(rest.len())
    }

    fn take_message(&mut self, message: &FitDataRecord, records: &mut Records) {
        let text = |name: &str| field(message, name).map(FitValue::to_string);
        match message.kind() {
            MesgNum::Record => self.take_point(message, records),
            MesgNum::Course => self.track.name = text("name"),
            MesgNum::Event if text("event").as_deref() == Some("timer") => {
                self.is_in_segment &= text("event_type").as_deref() != Some("start");
            }
            MesgNum::CoursePoint | MesgNum::SegmentPoint => {
                records.doubt(ConcernKind::UnreadPlaces, self.messages, "a course point or segment point is no event");
            }
            _ => {}
        }
    }

    fn take_point(&mut self, message: &FitDataRecord, records: &mut Records) {
        let degrees = |name| Some(value(field(message, name)?).as_f64()? * DEGREES_IN_A_SEMICIRCLE);
        let Some((lat, lon)) = degrees("position_lat").zip(degrees("position_long")) else {
            self.placeless += 1;
            return;
        };
        if !std::mem::replace(&mut self.is_in_segment, true) {
            self.track.segment += 1;
        }
        let mut point = Point { line: self.messages, lat, lon, ..Point::default() };
        let mut fields = records.fields();
        for field in message.fields() {
            let name = match field.name() {
                "position_lat" | "position_long" => continue,
                "timestamp" => {
                    point.time = value(field.value()).as_text().map(String::from);
                    continue;
                }
                "altitude" | "enhanced_altitude" => "ele",
                "enhanced_speed" => "speed",
                "heart_rate" => "hr",
                "cadence" => "cad",
                "temperature" => "atemp",
                other => other,
            };
            fields.put(name, || value(field.value()));
        }
        point.accept(Some(&self.track), records);
    }
}

fn field<'a>(message: &'a FitDataRecord, name: &str) -> Option<&'a FitValue> {
    message.fields().iter().find(|field| field.name() == name).map(|field| field.value())
}

fn value(value: &FitValue) -> Value {
    match value {
        FitValue::Invalid => Value::Null,
        FitValue::Timestamp(time) => Value::parse(&time.with_timezone(&Utc).to_rfc3339_opts(SecondsFormat::Secs, true)),
        // Scaling leaves noise, as in 410.20000000000005.
        FitValue::Float64(number) => ((number * 1e9).round() / 1e9).into(),
        other => Value::parse(&other.to_string()),
    }
}
