//! KML, GeoJSON, NMEA, TCX and FIT, in made-up samples.

use hypermon_adapters::Source;
use hypermon_specs::Format;

use crate::{decode, gzip, read, request, try_read};

const FIELDS: &str = "lat,lon,ele,$time,track,segment,track_name";

/// The lines of the places that were left unread.
fn unread(name: &str, text: &str) -> Vec<u64> {
    let chunks = Source::from_bytes(name, text.as_bytes()).open(&request(None, "lat")).unwrap();
    chunks.flat_map(|chunk| chunk.unwrap().decode().doubts).map(|doubt| doubt.line).collect()
}

pub const KML: &str = r#"<?xml version="1.0"?><kml xmlns:gx="g"><Document><name>All</name>
<Placemark><Point><coordinates>8.5, 47.25</coordinates></Point><name>Home</name>
  <TimeStamp><when>2024-01-31T00:00:00Z</when></TimeStamp>
  <ExtendedData><Data name="who"><value>a</value></Data></ExtendedData></Placemark>
<Placemark><name>Walk</name><MultiGeometry><LineString><coordinates>1,2,3 4,5,6</coordinates></LineString>
  <LineString><coordinates>7,8 9,95 x</coordinates></LineString></MultiGeometry></Placemark>
<Placemark><gx:Track><when>2024-01-31T00:00:01Z</when><when>2024-01-31T00:00:02Z</when><gx:coord/>
  <gx:coord>-8 47 410</gx:coord><ExtendedData><SchemaData><gx:SimpleArrayData name="who">
  <gx:value>b</gx:value><gx:value>c</gx:value></gx:SimpleArrayData></SchemaData></ExtendedData></gx:Track></Placemark>
<Placemark><Polygon><outerBoundaryIs><LinearRing><coordinates>1,1 2,2</coordinates></LinearRing></outerBoundaryIs>
</Polygon></Placemark></Document></kml>"#;

#[test]
fn kml_gives_its_points_lines_and_tracks() {
    let expected = [
        "2: 47.25|8.5|null|1706659200|null|null|null|Home|a",
        "5: 2|1|3|null|1|1|Walk|null|null",
        "5: 5|4|6|null|1|1|Walk|null|null",
        "6: 8|7|null|null|1|2|Walk|null|null",
        "8: 47|-8|410|1706659202|2|1|null|null|c",
        "6! expected a longitude, a latitude and perhaps a height",
        "6! `lat` is not a number of degrees from -90 to 90",
    ];
    for name in ["a.kml", "a.xml"] {
        assert_eq!(read(name, KML, &format!("{FIELDS},name,who")), expected);
    }
    assert_eq!(unread("a.kml", KML), [10]);
    let uneven = KML.replace("<gx:coord/>", "");
    assert!(read("a.kml", uneven, "lat").contains(&"7! this track has 2 times for 1 positions".into()));
}

#[test]
fn a_line_through_the_points_before_it_is_not_read_again() {
    let placemark = |kind, at| format!("<Placemark><{kind}><coordinates>{at}</coordinates></{kind}></Placemark>");
    let points = placemark("Point", "1,2") + &placemark("Point", "3,4");
    let with = |line| read("a.kml", format!("<kml>{points}{}</kml>", placemark("LineString", line)), "lat").len();
    assert_eq!([with("1,2 3,4"), with("1,2 3,5")], [2, 4]);
}

pub const GEOJSON: &str = r#"{"features": [
{"type": "Feature", "id": 7, "properties": {"time": "2024-01-31T00:00:00Z", "lat": 0, "who": {"name": "a"}},
 "geometry": {"type": "Point", "coordinates": [8.5, 47.25]}},
{"type": "Feature", "properties": {"name": "Walk", "coordTimes": [[1706659201], ["2024-01-31T00:00:02Z"]]},
 "geometry": {"type": "MultiLineString", "coordinates": [[[1, 2, 3]], [[4, 5]]]}},
{"type": "Feature", "properties": {"time": 1706659200}, "geometry": {"type": "LineString", "coordinates": [[6, 7]]}},
{"type": "Feature", "properties": null, "geometry": {"type": "Polygon", "coordinates": [[[1, 1], [2, 2], [1, 1]]]}},
{"type": "Feature", "properties": null, "geometry": {"type": "Point", "coordinates": [465000, 5247000]}}
], "type": "FeatureCollection"}"#;

#[test]
fn geojson_gives_its_points_and_lines_with_their_properties() {
    let expected = [
        "2: 47.25|8.5|null|1706659200|null|null|null|7|a",
        "4: 2|1|3|1706659201|1|1|Walk|null|null",
        "4: 5|4|null|1706659202|1|2|Walk|null|null",
        "6: 7|6|null|null|2|1|null|null|null",
        "8! `lat` is not a number of degrees from -90 to 90",
    ];
    assert_eq!(read("a.geojson", GEOJSON, &format!("{FIELDS},id,who.name")), expected);
    assert_eq!(unread("a.geojson", GEOJSON), [7]);
    assert!(try_read("a.geojson", &GEOJSON[..150], "lat").unwrap_err().starts_with("a.geojson:3: expected GeoJSON"));
    let sequence = "\u{1e}{\"type\":\"Point\",\"coordinates\":[1,2]}\n".repeat(2);
    assert_eq!(read("a.geojsons", sequence, "lat"), ["1: 2", "2: 2"]);
}

pub const NMEA: &str = "\
$GPRMC,235958,V,,,,,,,310124,,*34
$GPGGA,235959,4730.000,N,00815.000,W,1,08,0.9,410.2,M,,M,,*45
$GPGSV,1,1,00*79
$GPRMC,235959,A,4730.000,N,00815.000,W,0.0,84.4,310124,,*3F
$GNGGA,000004.50,4737.500,S,00830.000,E,0,00,,412,M,,M,,*4F
$GPGGA,000005,4738.500,S,00830.000,E,1,08,,412,M,,M,,*72";

#[test]
fn nmea_joins_the_sentences_of_a_fix_and_carries_the_date_past_midnight() {
    let expected = [
        "2: 47.5|-8.25|410.2|2024-01-31T23:59:59Z|0.9|84.4|true",
        "5: -47.625|8.5|412|2024-02-01T00:00:04.500Z|null|null|false",
        "6! the sentence's checksum is wrong",
    ];
    for name in ["a.nmea", "gps.log"] {
        assert_eq!(read(name, NMEA, "lat,lon,ele,time,hdop,course,valid"), expected);
    }
}

pub const TCX: &str = "<TrainingCenterDatabase><Courses><Course><Name>Walk</Name><Track>
<Trackpoint><Time>2024-01-31T00:00:00Z</Time><Cadence>80</Cadence></Trackpoint>
<Trackpoint><Time>2024-01-31T00:00:01Z</Time><AltitudeMeters>410.0</AltitudeMeters>
  <Position><LatitudeDegrees>47.25</LatitudeDegrees><LongitudeDegrees>8.5</LongitudeDegrees></Position>
  <HeartRateBpm><Value>120</Value></HeartRateBpm></Trackpoint></Track><Track>
<Trackpoint><Position><LatitudeDegrees>1</LatitudeDegrees><LongitudeDegrees>2</LongitudeDegrees></Position></Trackpoint>
<Trackpoint><Position><LatitudeDegrees>1</LatitudeDegrees></Position></Trackpoint></Track>
<CoursePoint><Name>Home</Name></CoursePoint></Course></Courses></TrainingCenterDatabase>";

#[test]
fn tcx_gives_the_track_points_that_have_a_position() {
    let expected = [
        "3: 47.25|8.5|410|1706659201|1|1|Walk|120|null",
        "6: 1|2|null|null|1|2|Walk|null|null",
        "7! `lon` is not a number of degrees from -180 to 180",
    ];
    assert_eq!(read("a.tcx", TCX, &format!("{FIELDS},hr,cad")), expected);
    assert_eq!(unread("a.tcx", TCX), [8]);
}

/// Three records, of which the first has no position. One heart rate is a carriage return, which must stay one.
fn fit() -> Vec<u8> {
    // Message 20 with timestamp, latitude, longitude, altitude and heart rate: each a number, a size and a type.
    let mut body = vec![0x40, 0, 0, 20, 0, 5, 253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85, 2, 2, 0x84, 3, 1, 2];
    for (second, lat, pulse) in [(0_u32, i32::MAX, 90), (1, 1 << 29, b'\r'), (2, -(1 << 28), 120)] {
        body.push(0);
        body.extend((1_706_659_200 - 631_065_600 + second).to_le_bytes());
        body.extend([lat.to_le_bytes(), (-1_i32 << 30).to_le_bytes()].concat());
        body.extend(4551_u16.to_le_bytes());
        body.push(pulse);
    }
    let mut file = [&[12, 0x10, 0, 8][..], &(body.len() as u32).to_le_bytes(), b".FIT", &body].concat();
    let mut checksum = 0_u16;
    for &byte in &file {
        checksum = (0..8).fold(checksum ^ u16::from(byte), |sum, _| (sum >> 1) ^ ((sum & 1) * 0xa001));
    }
    file.extend(checksum.to_le_bytes());
    file
}

#[test]
fn fit_is_known_by_its_header_and_keeps_its_points_when_cut_off() {
    let (file, fields) = (fit(), format!("{FIELDS},hr"));
    let expected = ["2: 45|-90|410.2|1706659201|1|1|null|13", "3: -22.5|-90|410.2|1706659202|1|1|null|120"];
    assert_eq!(read("a.fit", &file, &fields), expected);
    assert_eq!(read("export", gzip(&file), &fields), expected);
    assert_eq!(read("a.fit", file.repeat(2), "track"), ["2: 1", "3: 1", "5: 2", "6: 2"]);
    for lost in [5, 18] {
        let cut = read("a.fit", &file[..file.len() - lost], "lat");
        assert_eq!(cut, ["2: 45", "2! the file is cut off or damaged here, and the rest is not read"]);
    }
    assert_eq!(try_read("a.fit", "a,b\n1,2\n", "lat").unwrap_err(), "a.fit: this does not begin as FIT does");
}

#[test]
fn a_damaged_fit_file_never_passes_for_whole() {
    let (whole, request) = (fit(), request(Some(Format::Fit), FIELDS));
    for seed in 0..crate::rounds(2_000) {
        let (mut file, mut random) = (whole.clone(), fastrand::Rng::with_seed(seed));
        file[random.usize(..whole.len())] ^= random.u8(1..);
        if let Ok(records) = decode(&Source::from_bytes("a", file), &request) {
            assert!(records.iter().any(|record| record.contains('!')), "seed {seed}: {records:?}");
        }
    }
}
