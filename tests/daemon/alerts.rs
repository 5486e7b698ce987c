use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::Value;

use crate::support::{SPEC, Scratch, clash, eventually, json_lines};

#[test]
fn findings_are_paged_streamed_and_printed_alike() {
    let mut daemon = Scratch::new(SPEC).watch(&[]);
    daemon.post(&(clash(1) + &clash(2)));
    let stream = daemon.agent.get(format!("http://{}/v1/findings?after=1&follow=true", daemon.address)).call().unwrap();
    let mut lines = BufReader::new(stream.into_body().into_reader()).lines();
    let mut next = || lines.next().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(next().unwrap()["cursor"], 2);
    daemon.post(&clash(3));
    let mut findings = daemon.findings();
    assert_eq!(next().unwrap(), findings[2]);
    assert_eq!(daemon.get("/v1/findings?after=1&limit=1").json(), Value::from(&findings[1..2]));
    assert_eq!(daemon.send("GET /v1/findings?since=1", &[], "").status, 400);
    daemon.stop();
    assert_eq!(next(), None);
    findings.iter_mut().for_each(|finding| _ = finding.as_object_mut().unwrap().remove("cursor"));
    assert_eq!(json_lines(&daemon.stdout())[..3], findings);
}

/// Answers the next post, and gives the cursors in it.
fn answer(receiver: &TcpListener, status: u16) -> Vec<u64> {
    let (stream, _) = eventually("a post", || receiver.accept().ok());
    stream.set_nonblocking(false).unwrap();
    let mut request = BufReader::new(&stream);
    let head: Vec<_> = request.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let body: Value = serde_json::from_reader(request.take(length.unwrap())).unwrap();
    write!(&stream, "HTTP/1.1 {status} Status\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").unwrap();
    assert!(body["text"].as_str().unwrap().ends_with(" of same"));
    body["findings"].as_array().unwrap().iter().map(|finding| finding["cursor"].as_u64().unwrap()).collect()
}

#[test]
fn the_webhook_is_retried_in_order_and_across_a_restart() {
    let (scratch, receiver) = (Scratch::new(SPEC), TcpListener::bind("127.0.0.1:0").unwrap());
    receiver.set_nonblocking(true).unwrap();
    let url = format!("http://{}/hush", receiver.local_addr().unwrap());
    let start = || scratch.watch(&["--state", "state", "--webhook", &url, "-vv"]);
    let daemon = start();
    daemon.post(&clash(1));
    assert_eq!([500, 429, 204].map(|status| answer(&receiver, status)), [[1]; 3]);
    eventually("the delivery", || (daemon.metric("undelivered_findings") == 0).then_some(()));
    assert_eq!(daemon.metric("webhook_failures_total"), 2);
    assert!(daemon.stderr().contains("answered 500") && !daemon.stderr().contains("hush"));
    daemon.post(&(clash(2) + &clash(3)));
    let unanswered = eventually("a post", || receiver.accept().ok());
    drop((daemon, unanswered));

    let daemon = start();
    assert_eq!([413, 400, 200].map(|status| answer(&receiver, status)), [vec![2, 3], vec![2], vec![3]]);
    assert_eq!(daemon.metric("webhook_dropped_findings_total"), 1);
    assert!(Scratch::new(SPEC).refusal(&["--webhook", "hooks"]).contains("http://"));
}
