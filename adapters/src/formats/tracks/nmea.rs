//! The fixes of NMEA 0183. A receiver tells of each in several sentences, which are one point here.

use chrono::{NaiveDate, NaiveTime, TimeDelta};
use hypermon_specs::{Batch, ConcernKind, Value};
use nmea::ParseResult;
use nmea::sentences::rmc::RmcStatusOfFix;

use super::point::{Point, Track, warn_of_placeless};
use crate::Error;
use crate::formats::Context;
use crate::records::Records;
use crate::window::{Window, numbered};

const METRES_PER_SECOND_IN_A_KNOT: f64 = 1852.0 / 3600.0;

pub(crate) fn is_nmea(line: &str) -> bool {
    nmea::parse_nmea_sentence(line.trim()).is_ok()
}

pub(super) fn read(mut window: Window, context: Context) -> impl FnMut() -> Result<Option<Batch>, Error> + Send {
    let mut receiver = Some(Receiver::default());
    move || {
        let Some(current) = &mut receiver else { return Ok(None) };
        let mut records = context.records();
        if let Some(piece) = window.cut_lines()? {
            for (line, text) in numbered(&context.text(&piece, piece.first_line), piece.first_line) {
                current.take_line(text, line, &mut records);
            }
        } else {
            current.conclude(&mut records);
            warn_of_placeless(&context.name, current.placeless);
            receiver = None;
        }
        Ok(Some(records.take()))
    }
}

#[derive(Default)]
struct Receiver {
    /// What the sentences of the latest time of day have said.
    fix: Option<Fix>,
    /// When the last fix was, if a date has been told.
    last: Option<(NaiveDate, NaiveTime)>,
    placeless: u64,
}

#[derive(Default)]
struct Fix {
    line: u64,
    time: Option<NaiveTime>,
    date: Option<NaiveDate>,
    position: Option<(f64, f64)>,
    is_valid: bool,
    /// Whether only a clock's sentence has told of it.
    is_only_a_time: bool,
    numbers: Vec<(&'static str, Option<f64>)>,
}

impl Receiver {
    fn take_line(&mut self, text: &str, line: u64, records: &mut Records) {
        if !text.contains('$') {
            records.reject(line, "expected an NMEA sentence, which begins with `$`");
        }
        // A logger may write before a sentence, or lose a line end.
        for (start, _) in text.match_indices('$') {
            let end = text[start + 1..].find('$').map_or(text.len(), |length| start + 1 + length);
            let sentence = text[start..end].trim_end();
            match sentence.get(3..7).filter(|_| !sentence.starts_with("$P")) {
                Some("RMC," | "GGA," | "GLL," | "GNS," | "ZDA,") => match parse(sentence) {
                    Ok(fix) => self.add(Fix { line, ..fix }, records),
                    Err(reason) => records.reject(line, reason),
                },
                Some("WPL,") => records.doubt(ConcernKind::UnreadPlaces, line, "a waypoint is no event"),
                _ if sentence.contains(',') => {}
                _ => records.reject(line, "this sentence is cut off"),
            }
        }
    }

    fn add(&mut self, new: Fix, records: &mut Records) {
        let Some(fix) = self.fix.as_mut().filter(|fix| fix.is_also(&new)) else {
            self.conclude(records);
            self.fix = Some(new);
            return;
        };
        fix.date = fix.date.or(new.date);
        fix.position = fix.position.or(new.position);
        fix.is_valid |= new.is_valid;
        fix.is_only_a_time &= new.is_only_a_time;
        fix.numbers.extend(new.numbers);
    }

    fn conclude(&mut self, records: &mut Records) {
        let Some(fix) = self.fix.take() else { return };
        let moment = fix.date.or_else(|| self.date_at(fix.time?)).zip(fix.time);
        self.last = moment.or(self.last);
        // Before its first fix, a receiver may write zeros.
        let Some((lat, lon)) = fix.position.filter(|&position| fix.is_valid || position != (0.0, 0.0)) else {
            self.placeless += u64::from(!fix.is_only_a_time);
            return;
        };
        let mut fields = records.fields();
        for (name, number) in fix.numbers.into_iter().filter(|(_, number)| number.is_some()) {
            fields.offer(name, || number.into());
        }
        fields.put("valid", || Value::Bool(fix.is_valid));
        let time = moment.map(|(date, time)| format!("{date}T{time}Z"));
        let track = Track { number: 1, segment: 1, name: None };
        Point { line: fix.line, lat, lon, ele: None, time }.accept(Some(&track), records);
    }

    /// Most sentences have no date. A clock that goes far back has passed midnight.
    fn date_at(&self, time: NaiveTime) -> Option<NaiveDate> {
        let (date, before) = self.last?;
        if before - time > TimeDelta::hours(12) { date.succ_opt() } else { Some(date) }
    }
}

impl Fix {
    /// Sentences give one position to different numbers of places, but two receivers in one log differ by more.
    fn is_also(&self, other: &Self) -> bool {
        let is_near = |((lat, lon), (other_lat, other_lon)): ((f64, f64), (f64, f64))| {
            (lat - other_lat).abs() < 2e-4 && (lon - other_lon).abs() < 2e-4
        };
        self.time == other.time
            && self.date.zip(other.date).is_none_or(|(ours, theirs)| ours == theirs)
            && self.position.zip(other.position).is_none_or(is_near)
    }
}

fn parse(sentence: &str) -> Result<Fix, &'static str> {
    // By way of its digits, so that 0.9 does not become 0.899999976.
    let wide = |number: Option<f32>| number?.to_string().parse::<f64>().ok();
    let fix = |time, lat: Option<f64>, lon, is_valid| Fix { time, position: lat.zip(lon), is_valid, ..Fix::default() };
    Ok(match nmea::parse_str(sentence) {
        Ok(ParseResult::RMC(rmc)) => Fix {
            date: rmc.fix_date,
            numbers: vec![
                ("speed", wide(rmc.speed_over_ground).map(|knots| knots * METRES_PER_SECOND_IN_A_KNOT)),
                ("course", wide(rmc.true_course)),
            ],
            ..fix(rmc.fix_time, rmc.lat, rmc.lon, rmc.status_of_fix != RmcStatusOfFix::Invalid)
        },
        Ok(ParseResult::GGA(gga)) => Fix {
            numbers: vec![
                ("ele", wide(gga.altitude)),
                ("sat", gga.fix_satellites.map(f64::from)),
                ("hdop", wide(gga.hdop)),
            ],
            ..fix(gga.fix_time, gga.latitude, gga.longitude, gga.fix_type.is_some_and(|kind| kind.is_valid()))
        },
        Ok(ParseResult::GNS(gns)) => Fix {
            numbers: vec![("ele", wide(gns.alt)), ("sat", Some(gns.nsattelites.into())), ("hdop", wide(gns.hdop))],
            ..fix(gns.fix_time, gns.lat, gns.lon, nmea::sentences::FixType::from(gns.faa_modes).is_valid())
        },
        Ok(ParseResult::GLL(gll)) => fix(gll.fix_time, gll.latitude, gll.longitude, gll.valid),
        Ok(ParseResult::ZDA(zda)) => {
            Fix { time: zda.utc_time, date: zda.utc_date(), is_only_a_time: true, ..Fix::default() }
        }
        Err(nmea::Error::ChecksumMismatch { .. }) => return Err("the sentence's checksum is wrong"),
        Err(nmea::Error::SentenceLength(_)) => return Err("the sentence is longer than the limit of 102 characters"),
        _ => return Err("the sentence is damaged, or lacks its checksum"),
    })
}
