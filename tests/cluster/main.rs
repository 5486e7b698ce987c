//! `hypermon cluster` and `hypermon watch` with NATS as its input, against a real `nats-server`.
#![cfg(unix)]

#[path = "../corpus/mod.rs"]
mod corpus;
#[cfg(target_os = "linux")]
mod costs;
mod failures;
mod faults;
mod inputs;
mod modes;
mod problems;
#[path = "../daemon/shop.rs"]
mod shop;
mod statistics;
mod streams;
mod support;
#[path = "../cli/timings.rs"]
mod timings;
mod troubles;
mod upgrade;

use futures_util::StreamExt;
use serde_json::{Value, json};

use support::{Site, wait_for};

const LEAK: &str = "trace by user\nproperty no_leak: forall p, q: p.page == q.page -> p.status == q.status\n";
const TWO_ANSWERS: &str = r#"{"user":"a","page":"/","status":200}
{"user":"b","page":"/","status":403}
"#;

#[test]
fn a_retry_counts_once_at_any_node_and_findings_reach_the_subject() {
    let site = Site::new(LEAK);
    let (worker, ingest) = (site.node(""), site.node("--ingest-only"));
    let finding: Value = site.with_client(async |client| {
        let mut findings = client.subscribe("hypermon.default.findings.*").await.unwrap();
        client.request(client.new_inbox(), "".into()).await.unwrap_err();
        assert_eq!(ingest.send("POST", "/v1/events", Some("first"), TWO_ANSWERS).0, 200);
        serde_json::from_slice(&findings.next().await.unwrap().payload).unwrap()
    });
    assert_eq!((&finding["type"], &finding["property"]), (&json!("finding"), &json!("no_leak")));
    assert!(worker.send("POST", "/v1/events", Some("first"), TWO_ANSWERS).1.contains(r#""duplicate":true"#));
    assert_eq!(worker.send("POST", "/v1/events", Some("first"), r#"{"user":"c"}"#).0, 422);
    let verdict = &ingest.verdicts()[0];
    assert_eq!((&verdict["events"], &verdict["involved"]), (&json!(2), &json!(2)));

    let too_long = json!({"user": "d", "page": "x".repeat(600_000)});
    let receipt = ingest.post(&format!("{{\"page\":\"/\"}}\nnot json\n{too_long}\n"));
    assert_eq!((&receipt["rejected"], &receipt["skipped"]), (&json!(1), &json!(2)));
    assert_eq!(worker.metric("skipped_records_total{reason=\"no_key\"}"), 1.0);
    assert_eq!(worker.metric("skipped_records_total{reason=\"unparsed\"}"), 2.0);
}

#[test]
fn rows_are_unique_across_nodes_that_ingest_at_once() {
    let site = Site::new("trace by $row\nproperty unique: forall p, q: p.$row == q.$row -> p == q\n");
    let nodes = [site.node(""), site.node("--ingest-only")];
    std::thread::scope(|threads| {
        for node in &nodes {
            threads.spawn(|| (0..20).for_each(|_| _ = node.post("{}\n{}\n{}\n")));
        }
    });
    let verdict = &nodes[1].verdicts()[0];
    assert_eq!((&verdict["traces"], &verdict["involved"]), (&json!(120), &json!(0)));
}

#[test]
fn an_idle_clock_closes_a_window_in_every_shard() {
    let site = Site::new("time at\ntrace by $row\nwindow 2s\nproperty crowd: forall p exists 2 q: p.zip == q.zip\n");
    let node = site.node("");
    node.post(&[1, 1, 2, 3, 3, 3, 4].map(|zip| format!("{}\n", json!({"at": 1_700_000_000, "zip": zip}))).concat());
    let verdict = wait_for("the window", || Some(node.verdicts().remove(0)).filter(|verdict| verdict["traces"] == 7));
    assert_eq!((&verdict["involved"], &verdict["partner_counts"]), (&json!(2), &json!([0, 2, 2, 3, 0])));
}

#[test]
fn a_model_sent_to_any_node_outlives_its_worker() {
    let site = Site::new("model door from \"door.aut\"\nproperty opens on door: <open> true\n");
    site.write("door.aut", "des (0, 1, 2)\n(0, \"open\", 1)\n");
    let (worker, ingest) = (site.node(""), site.node("--ingest-only"));
    assert_eq!(ingest.verdicts()[0]["verdict"], "true");
    assert_eq!(ingest.send("PUT", "/v1/models/door", None, "nonsense").0 / 100, 4);
    let locked = "des (0, 2, 2)\n(0, \"unlock\", 1)\n(1, \"open\", 0)\n";
    assert_eq!(ingest.send("PUT", "/v1/models/door", None, locked).0 / 100, 2);
    drop(worker);
    assert_eq!(site.node("").verdicts()[0]["verdict"], "false");
}

#[test]
fn a_node_that_does_not_fit_is_refused_with_the_cause() {
    let (site, plain) = (Site::new(LEAK), Site::with_broker(LEAK, &[]));
    site.write("other.hyper", &LEAK.replace("p.status == q.status", "p.size == q.size"));
    let _first = site.node("--ingest-only");
    for (site, arguments, cause) in [
        (&site, "cluster other.hyper --no-listen", "runs another spec"),
        (&site, "cluster spec.hyper --no-listen --partitions 8", "was made with --partitions 4"),
        (&site, "cluster spec.hyper --no-listen --name a.b", "letters, digits"),
        (&plain, "cluster spec.hyper --no-listen", "is JetStream on"),
    ] {
        let mut node = site.hypermon(arguments);
        assert_eq!(node.exit_code(), Some(2));
        assert!(node.log().contains(cause), "{arguments}");
    }
}

#[test]
fn a_single_daemon_reads_a_plain_subject() {
    let site = Site::with_broker(LEAK, &["--user", "monitor", "--pass", "p@ss"]);
    let url = format!("nats://monitor:p%40ss@{}", site.address());
    let mut daemon = site.serve(&format!("watch spec.hyper --subject logs.> --nats {url}"));
    let mut socket = std::net::TcpStream::connect(site.address()).unwrap();
    let mut session = String::from("CONNECT {\"user\":\"monitor\",\"pass\":\"p@ss\",\"verbose\":false}\r\n");
    for (subject, body) in [("other", TWO_ANSWERS), ("logs.web", "not json"), ("logs.web", TWO_ANSWERS)] {
        session += &format!("PUB {subject} {}\r\n{body}\r\n", body.len());
    }
    std::io::Write::write_all(&mut socket, session.as_bytes()).unwrap();
    wait_for("the violation", || (daemon.verdicts()[0]["involved"] == 2).then_some(()));
    assert_eq!(daemon.metric("records_total"), 2.0);
    assert_eq!(daemon.metric("skipped_records_total{reason=\"unparsed\"}"), 1.0);
    daemon.process.signal("TERM");
    assert_eq!(daemon.process.exit_code(), Some(1));
    assert!(!daemon.process.log().contains("p%40ss"));
}
