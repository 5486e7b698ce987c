use std::io::{Read, Write};
use std::net::{TcpStream, UdpSocket};

use crate::support::{Daemon, SPEC, Scratch, clash, eventually};

#[test]
fn a_page_on_another_origin_can_neither_post_nor_read() {
    let daemon = Scratch::new(SPEC).watch(&[]);
    let foreign = [
        ("origin", "https://shop.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("host", "rebound.example:4318"),
        ("host", "localhost.rebound.example"),
    ];
    for header in foreign {
        for line in
            ["POST /v1/events", "OPTIONS /v1/events", "GET /v1/findings", "GET /v1/verdicts", "GET /metrics", "GET /"]
        {
            let reply = daemon.send(line, &[header], "");
            assert_eq!(reply.status, 403, "{line} {header:?}");
            assert!(!reply.headers.contains_key("access-control-allow-origin"));
        }
    }
    let own = format!("http://{}", daemon.address);
    assert_eq!(
        daemon.send("POST /v1/events", &[("origin", &own), ("sec-fetch-site", "same-origin")], clash(1)).status,
        200
    );
    for host in ["localhost:9", "[::1]:4318"] {
        assert_eq!(daemon.send("GET /healthz", &[("host", host)], "").status, 200);
    }
    let linked = daemon.send("GET /", &[("sec-fetch-site", "cross-site"), ("sec-fetch-dest", "document")], "");
    assert!(linked.text().contains("\"live\":true"));
    assert_eq!(linked.headers["content-security-policy"], "frame-ancestors 'none'");
}

#[test]
fn a_page_cannot_post_to_the_syslog_port() {
    let daemon = Scratch::new(SPEC).watch(&["--syslog", "127.0.0.1:0"]);
    let mut stream = TcpStream::connect(daemon.address_after("syslog on ").unwrap()).unwrap();
    stream.write_all(b"POST / HTTP/1.1\r\n\r\n<13>Jan  1 00:00:00 host app: forged\n").unwrap();
    assert_eq!(stream.read(&mut [0]).unwrap_or(0), 0);
    assert_eq!((daemon.metric("records_total"), daemon.metric("dropped_messages_total")), (0, 1));
}

#[test]
fn a_token_guards_all_but_the_probe() {
    let scratch = Scratch::new("trace by program\nproperty same: forall p, q: G (p.$text == q.$text)");
    scratch.write("token", "sesame\n");
    let from_file = scratch.watch(&["--token-file", "token", "--syslog", "127.0.0.1:0"]);
    let from_variable = Daemon::spawn(scratch.watch_command(&[]).env("HYPERMON_TOKEN", "sesame")).ready();
    let bearer = ("authorization", "Bearer sesame");
    for daemon in [&from_file, &from_variable] {
        for line in ["POST /v1/events", "GET /v1/findings", "GET /metrics", "GET /"] {
            let status = |headers: &[_]| daemon.send(line, headers, "").status;
            assert_eq!([status(&[]), status(&[("authorization", "Bearer sesam")])], [401; 2]);
            assert_eq!(status(&[bearer, ("host", "monitor.example")]), 200);
            assert_eq!(status(&[("authorization", "Basic bWU6c2VzYW1l")]), 200);
            assert_eq!(status(&[bearer, ("origin", "https://shop.example")]), 403);
        }
        daemon.get("/healthz");
    }

    let (socket, address) = (UdpSocket::bind("127.0.0.1:0").unwrap(), from_file.address_after("syslog on ").unwrap());
    for (program, token) in [("intruder", "guess"), ("a", "sesame"), ("b", "sesame")] {
        socket
            .send_to(format!("<13>1 - host {program} - - [hypermon token=\"{token}\"] hello").as_bytes(), &address)
            .unwrap();
    }
    let findings = || from_file.send("GET /v1/findings", &[bearer], "").text();
    let found = eventually("a finding", || Some(findings()).filter(|found| found.contains("hello")));
    assert!(!found.contains("intruder") && !found.contains("sesame"));
}

#[test]
fn an_unusable_token_is_an_error() {
    let scratch = Scratch::new(SPEC);
    scratch.write("token", "\n");
    assert!(scratch.refusal(&["--token-file", "token"]).contains("must be one word"));
    assert!(scratch.refusal(&["--token-file", "absent"]).contains("cannot read the token in absent"));
}
