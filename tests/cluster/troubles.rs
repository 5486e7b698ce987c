//! What a cluster answers while its broker is down, full, restrictive or wiped.

use std::fs;

use crate::support::{Node, Site, wait_for};
use crate::{LEAK, TWO_ANSWERS};

#[track_caller]
fn is_refused(node: &Node, cause: &str) {
    let (status, message) = node.send("POST", "/v1/events", None, TWO_ANSWERS);
    assert!(status == 503 && message.contains(cause), "{status} {message}");
}

#[test]
fn a_post_that_gets_503_in_an_outage_is_never_published() {
    let mut site = Site::new(LEAK);
    let node = site.node("");
    node.post(TWO_ANSWERS);
    site.broker.kill();
    (0..3).for_each(|_| is_refused(&node, "nothing of this was taken"));
    node.is_unwell("lost the connection to NATS");
    let (status, message) = node.send("GET", "/v1/verdicts", None, "");
    assert!(status == 503 && message.contains("lost the connection"), "{status} {message}");
    site.restart_broker();
    node.is_well();

    // A frozen broker keeps the connection, and gets the node's requests when it wakes.
    site.broker.signal("STOP");
    is_refused(&node, "JetStream does not answer");
    node.is_unwell("JetStream does not answer");
    site.broker.signal("CONT");
    node.is_well();
    node.post(TWO_ANSWERS);
    assert_eq!(node.verdicts()[0]["events"], 4);
}

#[test]
fn a_store_that_the_logs_have_filled_frees_itself() {
    for limit in small_stores() {
        overfill(&limit);
    }
}

/// On a busy machine the workers fall behind, and then compete for the last room.
#[test]
#[ignore = "takes every core, so it runs alone"]
fn crowded_stores_free_themselves() {
    std::thread::scope(|scope| {
        for limit in small_stores().into_iter().cycle().take(12) {
            scope.spawn(move || overfill(&limit));
        }
    });
}

fn small_stores() -> [String; 2] {
    ["jetstream { max_file_store: 3MB }".to_owned(), account("max_file: 3MB")]
}

/// Posts twice as much as the store holds.
fn overfill(limit: &str) {
    // `retain` keeps the checkpoints small.
    let spec = "trace by user\nend when true\nretain 1s\nproperty paged: forall p: p.page != null";
    let site = Site::with_config(spec, limit);
    let node = site.serve("cluster spec.hyper --partitions 2 --lease 3s --checkpoint-every 1h");
    node.verdicts();
    let page = "x".repeat(2_000);
    for batch in 0..60 {
        let line = |user| format!("{{\"user\":\"{batch}.{user}\",\"page\":\"{page}\"}}\n");
        let (key, body) = (batch.to_string(), (0..50).map(line).collect::<String>());
        wait_for("room", || (node.send("POST", "/v1/events", Some(&key), &body).0 == 200).then_some(()));
    }
    node.process.says("store is full");
    node.is_well();
    assert_eq!(node.verdicts()[0]["events"], 3_000);
}

#[test]
fn a_store_that_others_have_filled_is_named_until_there_is_room() {
    let site = Site::with_config(LEAK, "jetstream { max_file_store: 3MB }");
    let node = site.node("");
    node.post(TWO_ANSWERS);
    site.fill_store();
    node.is_unwell("store is full");
    is_refused(&node, "store is full");
    site.empty_store();
    node.is_well();
    node.post(TWO_ANSWERS);
    assert_eq!(node.verdicts()[0]["events"], 4);
}

fn account(limits: &str) -> String {
    format!("accounts {{ A {{ jetstream {{ {limits} }}, users [{{user: a, password: a}}] }} }}\nno_auth_user: a")
}

pub fn denying(permissions: &str) -> String {
    format!("authorization {{ users [{{user: a, password: a, permissions {{ {permissions} }} }}] }}\nno_auth_user: a")
}

#[test]
fn a_limit_on_consumers_is_named() {
    let site = Site::with_config(LEAK, &account("max_consumers: 2"));
    let node = site.node("");
    node.is_unwell("raise max_consumers");
    let (status, message) = node.send("GET", "/v1/verdicts", None, "");
    assert!(status == 503 && message.contains("raise max_consumers"), "{status} {message}");
}

#[test]
fn what_the_broker_does_not_permit_is_named() {
    let site = Site::with_config(LEAK, &denying(r#"subscribe { deny: "_INBOX.>" }"#));
    let mut node = site.hypermon("cluster spec.hyper --no-listen");
    assert_eq!(node.exit_code(), Some(2));
    node.says("Permissions Violation for Subscription");

    let site = Site::with_config(LEAK, &denying(r#"publish { deny: "hypermon.default.state.ledger" }"#));
    let node = site.node("");
    is_refused(&node, "Permissions Violation for Publish");
    node.is_unwell("hypermon.default.state.ledger");
}

#[test]
fn a_cluster_without_a_worker_is_unwell() {
    let site = Site::new(LEAK);
    let node = site.node("--ingest-only");
    node.is_unwell("has no worker");
    node.post(TWO_ANSWERS);
    let _worker = site.node("");
    node.is_well();
    assert_eq!(node.verdicts()[0]["involved"], 2);
}

#[test]
fn a_node_ends_with_its_cluster_and_sends_nothing_to_the_next() {
    for is_replaced in [false, true] {
        let mut site = Site::new(&format!("redact page\n{LEAK}"));
        let mut old = site.node("");
        old.post(TWO_ANSWERS);
        old.process.signal("STOP");
        site.broker.kill();
        fs::remove_dir_all(site.folder.path().join("store")).unwrap();
        site.restart_broker();
        let new = is_replaced.then(|| site.node(""));
        old.process.signal("CONT");
        assert!(!old.try_send("POST", "/v1/events", None, TWO_ANSWERS).is_ok_and(|(status, _)| status == 200));
        assert_eq!(old.process.exit_code(), Some(2));
        old.process.says("its store was wiped");
        assert_eq!(new.unwrap_or_else(|| site.node("")).verdicts()[0]["events"], 0);
    }
}

#[test]
fn a_cluster_that_has_lost_its_log_is_not_joined() {
    let site = Site::new(LEAK);
    site.node("").post(TWO_ANSWERS);
    site.with_client(async |client| {
        async_nats::jetstream::new(client).delete_stream("hypermon_log_default").await.unwrap();
    });
    let mut node = site.hypermon("cluster spec.hyper --no-listen");
    assert_eq!(node.exit_code(), Some(2));
    node.says("has lost its stream hypermon_log_default");
}

#[test]
fn a_retry_counts_once_though_the_broker_has_forgotten_its_messages() {
    let mut site = Site::new(LEAK);
    let mut node = site.node("");
    assert_eq!(node.send("POST", "/v1/events", Some("key"), TWO_ANSWERS).0, 200);
    // The question comes after the events in each log, so the last checkpoint cuts them off.
    node.verdicts();
    node.process.signal("TERM");
    assert_eq!(node.process.exit_code(), Some(0));
    // As if the node had died before it could note that the post was whole.
    site.with_client(async |client| {
        let jetstream = async_nats::jetstream::new(client);
        let claim = jetstream.get_stream("hypermon_keys_default").await.unwrap().get_raw_message(2).await.unwrap();
        let unfinished = String::from_utf8_lossy(&claim.payload).replace("true", "false");
        jetstream.publish(claim.subject, unfinished.into()).await.unwrap().await.unwrap();
    });
    site.broker.kill();
    site.restart_broker();
    let node = site.node("");
    assert!(node.send("POST", "/v1/events", Some("key"), TWO_ANSWERS).1.contains(r#""duplicate":false"#));
    assert_eq!(node.verdicts()[0]["events"], 2);
}
