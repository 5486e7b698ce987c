//! Fuzzes every parser with damaged samples.

use hypermon_adapters::{LineDecoder, Source, Survey};
use hypermon_specs::{Format, Input};

use crate::formats::{ACCESS_LOG, BLT, CRI, DOCKER, GPX, LOGFMT, OTLP, PLT, PREFLIB, SYSLOG};
use crate::tables::TABLE;
use crate::tracks::{GEOJSON, KML, NMEA, TCX};
use crate::{decode, request, show};

const SAMPLES: [(Format, &str); 16] = [
    (Format::AccessLog, ACCESS_LOG),
    (Format::Blt, BLT),
    (Format::Cri, CRI),
    (Format::Csv, TABLE),
    (Format::Docker, DOCKER),
    (Format::Gpx, GPX),
    (Format::Jsonl, "[{\"a\":{\"b\":[1,2]},\"ts\":\"2024-01-31 10:00\"},\n{\"a\":\"\\u00e9\"}]"),
    (Format::Logfmt, LOGFMT),
    (Format::Otlp, OTLP),
    (Format::Plt, PLT),
    (Format::Preflib, PREFLIB),
    (Format::Syslog, SYSLOG),
    (Format::Kml, KML),
    (Format::GeoJson, GEOJSON),
    (Format::Nmea, NMEA),
    (Format::Tcx, TCX),
];

fn damaged(sample: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = sample.as_bytes().to_vec();
    for _ in 0..random.usize(1..6) {
        let start = random.usize(..=bytes.len());
        let end = (start + random.choice([0, 0, 1, 1, 3, 20, 1000]).unwrap()).min(bytes.len());
        let from = random.usize(..sample.len());
        let replacement = match random.u8(..4) {
            0 => sample.as_bytes()[from..sample.len().min(from + 4)].to_vec(),
            1 => random.choice(["é", "€", "\u{feff}", "\u{a0}", ""]).unwrap().into(),
            _ => vec![*random.choice(b"\"\\\n\r\0\xff []{}<>=,;:-0#&").unwrap()],
        };
        bytes.splice(start..end, replacement);
    }
    bytes
}

#[test]
fn damaged_input_never_panics_and_every_record_names_a_line_that_exists() {
    for (format, sample) in SAMPLES {
        let input = Input { format: Some(format.clone()), ..Input::default() };
        let fields = Survey::of(&Source::from_bytes("a", sample.as_bytes()), &input, 100).unwrap().fields;
        assert!(!fields.is_empty(), "{format:?}");
        let fields = fields.join(",") + ",$time,$text";
        let requests = [request(Some(format.clone()), &fields), request(None, &fields)];
        for seed in 0..crate::rounds(150) {
            let bytes = damaged(sample, &mut fastrand::Rng::with_seed(seed));
            let request = &requests[usize::from(seed % 4 == 0)];
            let mut records = decode(&Source::from_bytes("a", &bytes[..]), request).unwrap_or_default();
            if let Ok(mut decoder) = LineDecoder::new(request, "a") {
                records.extend(show([decoder.push(&bytes, 1), decoder.finish()]));
            }
            let lines = 1 + bytes.iter().filter(|byte| b"\r\n".contains(byte)).count();
            for record in records {
                let line = record[..record.find([':', '!']).unwrap()].parse().unwrap();
                assert!((1..=lines).contains(&line), "{format:?}, seed {seed}: {record}");
            }
        }
    }
}
