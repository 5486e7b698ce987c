//! Statistical properties in the daemon.

use serde_json::json;

use crate::support::{Scratch, json_lines};
use crate::timings::{SPEC, decision, lines, requests};

#[test]
fn kills_stops_and_reloads_change_nothing_and_the_leak_is_told_once() {
    let events = requests(6000, 2.5);
    let scratch = Scratch::new(SPEC);
    for (place, part) in events.chunks(1000).enumerate() {
        let mut daemon = scratch.watch(&["--state", "state"]);
        daemon.post(&lines(&part[..333]));
        // A reload puts a snapshot in the place of the log.
        if place % 2 == 0 {
            daemon.reload();
        }
        daemon.post(&lines(&part[333..]));
        if place % 3 == 0 {
            daemon.stop();
        }
    }
    scratch.write("all.jsonl", lines(&events));
    let mut check = scratch.command(env!("CARGO_BIN_EXE_hypermon"));
    let output = check.args(["check", "spec.hyper", "all.jsonl", "--output", "json"]).output().unwrap();
    let expected = json_lines(&String::from_utf8(output.stdout).unwrap()).pop().unwrap();
    assert_eq!(expected["verdict"], "false");

    let daemon = scratch.watch(&["--state", "state"]);
    assert_eq!(decision(&daemon.verdict()), decision(&expected));
    let [finding] = &daemon.findings()[..] else { panic!("{:?}", daemon.findings()) };
    assert_eq!(finding["leak"]["samples"], expected["decided_at"]);

    scratch.write("spec.hyper", SPEC.replace("route\n", "route within 5\n"));
    daemon.reload();
    assert_eq!(decision(&daemon.verdict()), json!(["unknown", 0, null, 0, 0]));
}

#[test]
fn memory_does_not_grow_with_the_samples() {
    let scratch = Scratch::new(SPEC);
    let daemon = scratch.watch(&[]);
    daemon.post(&lines(&requests(40_000, 0.0)));
    assert_eq!((&daemon.verdict()["samples"], &daemon.verdict()["evicted"]), (&json!(40_000), &json!(0)));
    assert!(daemon.metric("memory_bytes") < 600_000);
}

#[test]
fn a_trace_that_is_evicted_before_its_end_is_counted() {
    let scratch =
        Scratch::new("time at\ntrace by id\nend when done\nretain 10s\nproperty leak: ms independent of known");
    let daemon = scratch.watch(&[]);
    let event =
        |at: u64, id: u64, done: bool| json!({"at": 1_700_000_000 + at, "id": id, "done": done, "ms": id, "known": id});
    daemon.post(&lines(&[event(0, 1, false), event(0, 2, true), event(100, 3, false)]));
    let verdict =
        crate::support::eventually("the eviction", || Some(daemon.verdict()).filter(|one| one["evicted"] != 0));
    assert_eq!(json!([verdict["samples"], verdict["evicted"], verdict["running"]]), json!([1, 1, 1]));
}
