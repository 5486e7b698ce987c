//! NATS as an input of one daemon.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use crate::support::{Site, wait_for};
use crate::troubles::denying;
use crate::{LEAK, TWO_ANSWERS};

/// Returns once the broker has read them all.
pub fn burst(site: &Site, subject: &str, count: usize, body: &str) {
    let mut socket = TcpStream::connect(site.address()).unwrap();
    socket.write_all(b"CONNECT {\"verbose\":false}\r\n").unwrap();
    socket.write_all(format!("PUB {subject} {}\r\n{body}\r\n", body.len()).repeat(count).as_bytes()).unwrap();
    socket.write_all(b"PING\r\n").unwrap();
    assert!(BufReader::new(socket).lines().any(|line| line.unwrap() == "PONG"));
}

#[test]
fn every_message_of_a_burst_is_read_or_counted_as_dropped() {
    // The broker must not be the one to drop them.
    let site = Site::with_config(LEAK, "max_pending: 500MB\nwrite_deadline: \"100s\"");
    let mut daemon = site.serve("watch spec.hyper --subject logs");
    wait_for("the subscription", || {
        burst(&site, "logs", 1, "oops");
        (daemon.metric("skipped_records_total{reason=\"unparsed\"}") > 0.0).then_some(())
    });
    daemon.process.signal("STOP");
    burst(&site, "logs", 150_000, &format!("{{\"user\":1,\"page\":1,\"status\":1,\"pad\":\"{}\"}}", "x".repeat(1_000)));
    daemon.process.signal("CONT");
    daemon.is_unwell("some are dropped");
    let accounted_for = || daemon.metric("records_total") + daemon.metric("dropped_messages_total");
    wait_for("the whole burst", || (accounted_for() == 150_000.0).then_some(()));
    let dropped = daemon.metric("dropped_messages_total");
    assert_eq!(daemon.metric("input_gaps_total"), 0.0);
    assert!(daemon.get("/v1/verdicts").contains("some were dropped"));
    daemon.process.signal("TERM");
    daemon.process.exit_code();
    daemon.process.says(&format!("never checked: {}", hypermon_outcome::words::counted(dropped as u64, "message")));
}

#[test]
fn an_outage_is_a_loss_that_cannot_be_counted() {
    let mut site = Site::new(LEAK);
    let mut daemon = site.serve("watch spec.hyper --subject logs");
    site.broker.kill();
    daemon.is_unwell("lost the connection to NATS");
    site.restart_broker();
    daemon.is_well();
    wait_for("the subscription", || {
        burst(&site, "logs", 1, TWO_ANSWERS);
        (daemon.metric("records_total") > 0.0).then_some(())
    });
    wait_for("the gap", || (daemon.metric("input_gaps_total") == 1.0).then_some(()));
    wait_for("the concern", || daemon.get("/v1/verdicts").contains(r#""kind":"lost""#).then_some(()));
    daemon.process.signal("TERM");
    assert_eq!(daemon.process.exit_code(), Some(1));
    daemon.process.says("never checked: whatever came during 1 outage");
}

#[test]
fn a_denied_subscription_stops_the_daemon() {
    let site = Site::with_config(LEAK, &denying(r#"subscribe { deny: "logs.>" }"#));
    let mut daemon = site.hypermon("watch spec.hyper --no-listen --subject logs.web");
    assert_eq!(daemon.exit_code(), Some(2));
    assert!(daemon.says("NATS denies this user the subscription").contains("logs.web"));
}
