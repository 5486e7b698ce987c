//! What real senders write is read as they meant it.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::{Scratch, eventually};
use crate::{start_nginx, succeed};

/// Of a verdict's [essence](crate::support::essence).
fn traces_and_involved(verdict: &serde_json::Value) -> [&serde_json::Value; 2] {
    [&verdict[2], &verdict[4]]
}

#[test]
#[ignore = "needs nginx"]
fn the_path_and_the_user_are_those_that_nginx_saw() {
    let scratch = Scratch::new(
        "input access_log
         trace by $row
         property same: forall p: p.resolved_path == p.uri & p.user == \"helper[bot]\"",
    );
    let (_nginx, site) = start_nginx(&scratch, &scratch.path("access.log").display().to_string(), "with_uri");
    let targets = ["http://shop.example/cart?a=1", "http://shop.example", "/cart#x", "//a/../%63art/.", "/cart "];
    for target in targets {
        let mut stream = TcpStream::connect(&site.address).unwrap();
        // The user is `helper[bot]`.
        write!(stream, "GET {target} HTTP/1.0\r\nAuthorization: Basic aGVscGVyW2JvdF06eA==\r\n\r\n").unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
    eventually("the log", || (scratch.read("access.log").lines().count() == targets.len()).then_some(()));
    let verdict = &scratch.check(&["access.log"])[0];
    assert_eq!(traces_and_involved(verdict), [targets.len(), 0], "{}", scratch.read("access.log"));
}

#[test]
#[ignore = "needs Python"]
fn the_syslog_handler_of_python_sends_over_udp_and_tcp() {
    let scratch = Scratch::new(
        r#"trace by $row
           property other: forall p: p.message not in ["{\"url\":\"/cart\"}", "two#012lines", "1 apple"]"#,
    );
    let daemon = scratch.watch(&["--syslog", "127.0.0.1:0"]);
    let address = daemon.address_after("syslog on ").unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers/send_syslog.py");
    succeed(scratch.command("python3").args([script, address.rsplit(':').next().unwrap()]));
    daemon.has_read(6);
    assert_eq!(daemon.verdict()["involved"], 6);
}

#[test]
#[ignore = "needs the logger of util-linux"]
fn logger_repeats_a_parameter() {
    let scratch = Scratch::new("trace by $row\nproperty other: forall p: [p.who.ip.0, p.who.ip.1] != [\"a\", \"b\"]");
    let daemon = scratch.watch(&["--syslog", "127.0.0.1:0"]);
    let address = daemon.address_after("syslog on ").unwrap();
    let to = ["--server", "127.0.0.1", "--port", address.rsplit(':').next().unwrap(), "--tcp", "--octet-count"];
    let data = ["--rfc5424", "--sd-id", "who@32473", "--sd-param", "ip=\"a\"", "--sd-param", "ip=\"b\"", "up"];
    succeed(scratch.command("logger").args(to).args(data));
    daemon.has_read(1);
    assert_eq!(daemon.verdict()["involved"], 1);
}

#[test]
#[ignore = "needs GPSBabel"]
fn a_track_is_the_same_in_every_format_that_gpsbabel_writes() {
    let scratch = Scratch::new(
        "trace by $row
         let first = $time == 1706745599 & distance(lat, lon, 47.5, -8.25) < 1
         let second = $time == 1706745604 & distance(lat, lon, 47.625, -8.5) < 1
         property same: forall p: p.first | p.second",
    );
    scratch.write(
        "walk.gpx",
        r#"<gpx version="1.0"><trk><name>Walk</name><trkseg>
           <trkpt lat="47.5" lon="-8.25"><ele>410</ele><time>2024-01-31T23:59:59Z</time></trkpt>
           <trkpt lat="47.625" lon="-8.5"><ele>412</ele><time>2024-02-01T00:00:04Z</time></trkpt>
           </trkseg></trk></gpx>"#,
    );
    for (format, file) in [
        ("kml", "points.kml"),
        ("kml,track=1,points=0", "track.kml"),
        ("nmea", "walk.nmea"),
        ("gtrnctr", "course.tcx"),
        ("gtrnctr,course=0", "activity.tcx"),
        ("garmin_fit", "walk.fit"),
    ] {
        succeed(scratch.command("gpsbabel").args(["-i", "gpx", "-f", "walk.gpx", "-o", format, "-F", file]));
        let verdict = &scratch.check(&[file])[0];
        assert_eq!(traces_and_involved(verdict), [2, 0], "{file}");
    }
}
