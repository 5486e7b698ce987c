use std::io::Write;
use std::net::TcpStream;

use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use crate::support::{SPEC, Scratch, clash, event, eventually};

pub const GZIP: (&str, &str) = ("content-encoding", "gzip");

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

#[test]
fn a_reply_accounts_for_every_line() {
    let daemon = Scratch::new(SPEC).watch(&[]);
    let receipt = daemon.post(&format!("{}oops\n{{\"request\": 1}}\n", clash(1)));
    assert_eq!([&receipt["accepted"], &receipt["rejected"], &receipt["skipped"]], [3, 1, 1]);
    assert_eq!(receipt["errors"][0]["line"], 3);
    assert_eq!(daemon.verdict()["involved"], 2);
    assert_eq!(daemon.metric("skipped_records_total{reason=\"no_key\"}"), 1);
    daemon.says("<http>:3: expected a JSON object");

    assert_eq!(daemon.post("")["accepted"], 0);
    assert_eq!(daemon.post("[\n {\"session\": 1},\n {\"session\": 2}\n]")["accepted"], 2);
    let garbage = daemon.send("POST /v1/events", &[], "hello\n");
    assert_eq!((garbage.status, garbage.text().contains("line 1")), (400, true));
    assert_eq!(daemon.send("GET /v1/events", &[], "").status, 405);
    assert_eq!(daemon.send("POST /v1/metrics", &[], "").status, 404);
}

#[test]
fn a_body_is_in_the_format_of_the_spec() {
    let daemon = Scratch::new(&format!("input csv\n{SPEC}")).watch(&[]);
    daemon.post("session,request,response\na,1,1\n");
    daemon.post("response;session;request\n2;b;1\n");
    assert_eq!(daemon.verdict()["involved"], 2);
}

#[test]
fn the_size_limit_holds_after_decompression() {
    let daemon = Scratch::new(SPEC).watch(&["--max-body", "100kB"]);
    let status = |headers: &[_], body: &[u8]| daemon.send("POST /v1/events", headers, body).status;
    let padded = |length: usize| clash(1) + &"\n".repeat(length - clash(1).len());
    assert_eq!(status(&[], padded(100_001).as_bytes()), 413);
    assert_eq!(status(&[], padded(5_000_000).as_bytes()), 413);
    assert_eq!(status(&[GZIP], &gzip(padded(100_001))), 413);
    assert_eq!(status(&[], &gzip(clash(1))), 400);
    assert_eq!(status(&[GZIP], &gzip(gzip(padded(100_001)))), 400);
    assert_eq!(status(&[GZIP], &gzip(clash(1))[..30]), 400);
    assert_eq!(status(&[("content-encoding", "br")], b""), 415);
    assert_eq!(daemon.verdict()["events"], 0);
    assert_eq!(status(&[GZIP], &gzip(padded(100_000))), 200);
    assert_eq!(daemon.verdict()["events"], 2);
    assert_eq!(daemon.metric("refused_requests_total{code=\"413\"}"), 3);
}

#[test]
fn a_full_queue_says_when_to_retry_and_then_empties() {
    let daemon = Scratch::new(SPEC).watch(&["--max-body", "100kB", "--max-memory", "1MB"]);
    let stall = || {
        let mut stream = TcpStream::connect(&daemon.address).unwrap();
        let head = "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n";
        stream.write_all((head.to_owned() + &"\n".repeat(99_000)).as_bytes()).unwrap();
        stream
    };
    let (stalled, large) = ([stall(), stall()], event("a", 1, 1) + &"\n".repeat(50_000));
    std::thread::sleep(std::time::Duration::from_millis(300));
    let send = || daemon.send("POST /v1/events", &[("idempotency-key", "k")], &large);
    let refused = eventually("a refusal", || Some(send()).filter(|reply| reply.status != 200));
    assert_eq!((refused.status, refused.headers["retry-after"].to_str().unwrap()), (429, "1"));
    drop(stalled);
    eventually("room", || (send().status == 200).then_some(()));
    assert_eq!(daemon.verdict()["events"], 1);
}

#[test]
fn a_retried_batch_counts_once_even_after_a_crash() {
    let scratch = Scratch::new(SPEC);
    for (start, expected) in [false, true, true].into_iter().enumerate() {
        let daemon = scratch.watch(&["--state", "state"]);
        let send = |body| daemon.send("POST /v1/events", &[("idempotency-key", "one")], body);
        assert_eq!(send(clash(1)).json()["duplicate"], json!(expected));
        assert_eq!(send(clash(1)).json()["duplicate"], true);
        assert_eq!(send(clash(2)).status, 422);
        assert_eq!(daemon.verdict()["events"], 2);
        if start == 1 {
            daemon.reload();
        }
    }
}
