//! A JetStream stream as the input of one daemon.

use std::ops::Range;

use async_nats::jetstream::stream::{Config, RetentionPolicy};

use crate::inputs::burst;
use crate::support::{Node, Site, wait_for};

const SPEC: &str = "trace by id\nproperty counted: forall p: p.id >= 0\n";
const WATCH: &str = "watch spec.hyper --stream logs --state state";

fn events(ids: Range<u64>) -> impl Iterator<Item = String> {
    ids.map(|id| format!("{{\"id\":{id}}}"))
}

#[track_caller]
fn has_read(daemon: &Node, count: u64) {
    wait_for("the messages", || (daemon.metric("records_total") >= count as f64).then_some(()));
    assert_eq!(daemon.verdicts()[0]["events"], count);
}

/// What its verdict says of losses.
fn losses(daemon: &Node) -> String {
    let verdict = daemon.list("/v1/verdicts").remove(0);
    let lost = verdict["concerns"].as_array().unwrap().iter().find(|concern| concern["kind"] == "lost");
    lost.map(|concern| concern["examples"].to_string()).unwrap_or_default()
}

fn purge(site: &Site) {
    site.with_client(async |client| {
        async_nats::jetstream::new(client).get_stream("logs").await.unwrap().purge().await.unwrap();
    });
}

#[test]
fn a_burst_counts_once_through_kills_of_the_daemon_and_the_broker() {
    // `HYPERMON_BURST=400000` is the burst of which a plain subject loses some.
    let count = std::env::var("HYPERMON_BURST").map_or(20_000, |count| count.parse().unwrap());
    let mut site = Site::new(SPEC);
    site.publish("logs", []);
    let mut daemon = site.serve(WATCH);
    burst(&site, "logs", count as usize, r#"{"id":1}"#);
    // Its receipt comes once all before it is stored.
    site.publish("logs", events(2..3));
    daemon.process.kill();
    let daemon = site.serve(WATCH);
    site.broker.kill();
    daemon.is_unwell("lost the connection to NATS");
    site.restart_broker();
    site.publish("logs", events(3..4));
    has_read(&daemon, count + 2);
    daemon.is_well();
    assert_eq!((losses(&daemon).as_str(), daemon.metric("input_gaps_total")), ("", 0.0));
}

#[test]
fn what_the_stream_drops_unread_is_a_concern_that_outlasts_a_restart() {
    let site = Site::new(SPEC);
    site.publish("logs", events(0..5));
    purge(&site);
    site.publish("logs", events(5..8));
    let daemon = site.serve(WATCH);
    has_read(&daemon, 3);
    drop(daemon);
    purge(&site);
    let daemon = site.serve(WATCH);
    site.publish("logs", events(8..9));
    has_read(&daemon, 4);
    assert_eq!(losses(&daemon), "");
    drop(daemon);

    site.publish("logs", events(9..16));
    purge(&site);
    let daemon = site.serve(WATCH);
    wait_for("the loss", || losses(&daemon).contains("at least 7 messages").then_some(()));
    drop(daemon);
    site.publish("logs", events(16..17));
    let daemon = site.serve(WATCH);
    has_read(&daemon, 5);
    assert_eq!(losses(&daemon).matches("at least").count(), 1);
    assert_eq!(daemon.list("/v1/verdicts")[0]["grade"], "doubtful");
}

#[test]
fn a_stream_that_is_made_anew_is_read_from_its_start() {
    // The new one may end before the bookmark, or after it.
    for count in [2, 9] {
        let site = Site::new(SPEC);
        site.publish("logs", events(0..5));
        let daemon = site.serve(WATCH);
        has_read(&daemon, 5);
        site.with_client(async |client| async_nats::jetstream::new(client).delete_stream("logs").await.unwrap());
        daemon.is_unwell("cannot read the stream logs");
        drop(daemon);
        site.publish("logs", events(5..5 + count));
        let daemon = site.serve(WATCH);
        has_read(&daemon, 5 + count);
        assert!(losses(&daemon).contains("made anew"));
    }
}

#[test]
fn a_stream_that_is_missing_or_would_lose_messages_is_refused() {
    let site = Site::new(SPEC);
    site.with_client(async |client| {
        let config = Config { name: "jobs".into(), retention: RetentionPolicy::Interest, ..Config::default() };
        async_nats::jetstream::new(client).create_stream(config).await.unwrap();
    });
    for (stream, cause) in [("logs", "cannot open the stream logs"), ("jobs", "drops what its consumers have taken")] {
        let mut daemon = site.hypermon(&format!("watch spec.hyper --no-listen --stream {stream}"));
        assert_eq!(daemon.exit_code(), Some(2));
        daemon.says(cause);
    }
}
