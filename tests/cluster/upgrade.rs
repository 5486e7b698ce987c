//! What a cluster of format version 1 left in JetStream, under this release.

use std::ops::Range;
use std::process::Command;

use serde_json::json;

use crate::support::{Node, Site, wait_for};

/// The broker's store, as `write_fixture` made it with the release 0.1.0 and nats-server 2.9.10.
const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cluster/fixtures/version-1.tar.gz");
const NODE: &str = "cluster spec.hyper --partitions 2 --lease 3s --checkpoint-every 1h";
/// It gives every part of the format something to hold. Its times are too long for the wall clock to matter.
const SPEC: &str = "redact token
scope sessions {
  trace by session
  report by request
  property same: forall p, q: p.request == q.request -> G (p.response == q.response)
  property own: forall p, q: p.token == q.token -> p == q
  model seen learned {
    state response
  }
  property small on seen: AG response < 2
}
scope timed {
  order by time within 10h
  trace by session
  end after 90h
  step every 1h
  window 50h
  property crowd: forall p exists 2 q: p.request == q.request
}
";
const STORED_ROUNDS: u64 = 9;

/// Each round goes on with sessions of the one before, and has tokens of much earlier ones.
fn post(node: &Node, rounds: Range<u64>) {
    for round in rounds {
        let time = 1_700_000_000 + round * 30 * 3_600;
        let line = |place: u64| {
            let session = 2 * round + place;
            let (request, token) = (session / 3, format!("t{}", session % 19));
            let event = json!({"session": session, "request": request, "response": session % 5 / 2, "token": token, "ts": time});
            format!("{event}\n")
        };
        node.post(&((0..3).map(line).collect::<String>() + &format!("oops\n{{\"ts\":{time}}}\n")));
    }
}

/// The last steps of the timed scope wait for a pause in the input.
fn agree(both: [&Node; 2], timed_events: u64) {
    for each in both {
        wait_for("the last steps", || (each.verdicts()[3]["events"] == timed_events).then_some(()));
    }
    assert_eq!(both[0].verdicts(), both[1].verdicts());
}

#[test]
fn a_cluster_of_version_1_opens_whole() {
    let mut site = Site::new(SPEC);
    site.broker.kill();
    std::fs::remove_dir_all(site.path("store")).unwrap();
    assert!(Command::new("tar").args(["-xzf", FIXTURE]).current_dir(&site.folder).status().unwrap().success());
    site.restart_broker();
    let (mut node, single) = (site.serve(NODE), site.serve("watch spec.hyper"));
    node.process.says("now has format version 2");
    post(&single, 0..STORED_ROUNDS);
    agree([&node, &single], 24);

    [&node, &single].iter().for_each(|each| post(each, STORED_ROUNDS..14));
    agree([&node, &single], 39);
    // Its own checkpoints take the place of the old ones.
    node.process.signal("TERM");
    assert_eq!(node.process.exit_code(), Some(0));
    let node = site.serve(NODE);
    let verdicts = node.verdicts();
    assert_eq!(verdicts, single.verdicts());
    assert!(verdicts.iter().all(|verdict| verdict["verdict"] == "false"), "{verdicts:?}");
    for metric in
        ["records_total", "skipped_records_total{reason=\"unparsed\"}", "skipped_records_total{reason=\"no_key\"}"]
    {
        assert_eq!(node.metric(metric), single.metric(metric), "{metric}");
    }
    // Each involved trace is new in one finding, whichever release announced it.
    let findings = node.list("/v1/findings");
    for verdict in &verdicts[..2] {
        let own = findings.iter().filter(|finding| finding["property"] == verdict["property"]);
        let traces = own.flat_map(|finding| finding["witness"].as_array().unwrap());
        assert_eq!(verdict["involved"], traces.filter(|trace| trace["new"] == true).count());
    }
}

#[test]
fn the_format_stays_while_a_worker_of_version_1_runs() {
    let site = Site::new(crate::LEAK);
    let worker = site.node("");
    worker.sees_workers(1);
    site.with_client(async |client| {
        let jetstream = async_nats::jetstream::new(client);
        let (state, subject) =
            (jetstream.get_stream("hypermon_state_default").await, "hypermon.default.state.settings");
        let settings = state.unwrap().get_last_raw_message_by_subject(subject).await.unwrap().payload;
        let old = String::from_utf8_lossy(&settings).replace(r#""format":2"#, r#""format":1"#);
        jetstream.publish(subject, old.into()).await.unwrap().await.unwrap();
    });
    let mut node = site.hypermon("cluster spec.hyper --no-listen");
    assert_eq!(node.exit_code(), Some(2));
    node.says("an earlier release of hypermon still works");
}

/// Leaves checkpoints, a shard's log and findings after them, and events that no dispatcher has read.
#[test]
#[ignore = "writes the fixture of a format version that has none yet, with the binary in HYPERMON_RELEASED"]
fn write_fixture() {
    assert!(!std::fs::exists(FIXTURE).unwrap(), "a released fixture never changes");
    let mut site = Site::new(SPEC);
    let released = |flags: &str| {
        site.serve_with(&mut Command::new(std::env::var("HYPERMON_RELEASED").unwrap()), &format!("{NODE} {flags}"))
    };
    let mut first = released("");
    post(&first, 0..4);
    first.verdicts();
    first.process.signal("TERM");
    first.process.exit_code();
    let mut second = released("");
    post(&second, 4..7);
    second.verdicts();
    // For idle time to be logged.
    std::thread::sleep(std::time::Duration::from_secs(3));
    second.process.kill();
    post(&released("--ingest-only"), 7..STORED_ROUNDS);
    // For the last heartbeat, and the readers' consumers, to expire.
    std::thread::sleep(std::time::Duration::from_secs(15));
    site.broker.signal("INT");
    site.broker.exit_code();
    assert!(Command::new("tar").args(["-czf", FIXTURE, "store"]).current_dir(&site.folder).status().unwrap().success());
}
