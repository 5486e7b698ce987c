//! Several files that are far behind when the daemon starts.

use serde_json::json;

use crate::support::{Scratch, essence, eventually, json_lines};

const SPEC: &str = "time at\ntrace by session\nend after 5s\nwindow 1m\n\
    property rising: forall p: G (p.first -> X !p.first)\n\
    property crowd: forall p exists 2 q: p.kind == q.kind\n";
const FILES: [&str; 4] = ["a.jsonl", "b.jsonl", "c.jsonl", "d.jsonl"];
const RECORDS: u64 = 24_000;

/// Sessions of two events, which are in different files. The files differ in density, and `a` begins only half way.
fn backlog() -> Scratch {
    let scratch = Scratch::new(SPEC);
    let mut texts = FILES.map(|_| String::new());
    for n in 0..RECORDS {
        let place = match (n % 2, n % 200) {
            (_, 1) => 3,
            (0, _) if n > RECORDS / 2 => 0,
            (0, _) => 1,
            _ => 2,
        };
        let event = json!({"at": 1_700_000_000 + n, "session": n / 2, "first": n % 2 == 0, "kind": n / 2 % 23, "pad": "x".repeat(200)});
        texts[place] += &format!("{event}\n");
    }
    FILES.iter().zip(texts).for_each(|(name, text)| scratch.write(name, text));
    scratch
}

#[test]
fn a_backlog_is_merged_as_by_check() {
    let scratch = backlog();
    let mut daemon = scratch.watch(&FILES);
    daemon.has_read(RECORDS);
    daemon.stop();
    assert_eq!(essence(&json_lines(&daemon.stdout())), scratch.check(&FILES));
    assert!(!daemon.stderr().contains("late") && !daemon.stderr().contains("order"), "{}", daemon.stderr());
}

#[test]
fn records_that_wait_survive_kills_and_snapshots() {
    let scratch = backlog();
    scratch.append("d.jsonl", &format!("{}\n", json!({"at": 1_700_000_090 + RECORDS, "session": "last", "kind": 0})));
    let arguments = [&FILES[..], &["--state", "state"]].concat();
    for share in 1..4 {
        let daemon = scratch.watch(&arguments);
        eventually("progress", || (daemon.metric("records_total") >= share * RECORDS / 6).then_some(()));
        if share != 2 {
            daemon.reload();
        }
    }
    let daemon = scratch.watch(&arguments);
    daemon.has_read(RECORDS + 1);
    let expected = scratch.check(&FILES);
    eventually("the last records", || (daemon.verdict()["events"] == expected[0][3]).then_some(()));
    assert_eq!(essence(&daemon.verdicts())[0], expected[0]);
    for reason in ["late", "out_of_order"] {
        assert_eq!(daemon.metric(&format!("skipped_records_total{{reason=\"{reason}\"}}")), 0);
    }
}

#[test]
fn a_backlog_that_outgrows_the_memory_limit_is_taken_with_a_warning() {
    let scratch = backlog();
    let daemon = scratch.watch(&[&FILES[..], &["--max-memory", "64KiB"]].concat());
    daemon.has_read(RECORDS);
    daemon.says("too many files are behind");
}

#[test]
fn files_keep_their_order_after_two_rotations_while_the_daemon_was_down() {
    // With a clock, the files are merged by time, and all these times are equal.
    for clock in ["", "time at\nend after 1h"] {
        let property = "let before = previous(n) ?? 0\nproperty rises: forall p: G p.n == p.before + 1";
        let scratch = Scratch::new(&format!("{clock}\ntrace by t\n{property}"));
        let arguments = ["app.log", "--state", "state"];
        let write = |n: u64| scratch.append("app.log", &format!("{}\n", json!({"t": 1, "at": 1_700_000_000, "n": n})));
        write(1);
        let mut daemon = scratch.watch(&arguments);
        daemon.has_read(1);
        assert_eq!(daemon.stop(), 0);
        for (n, rotated) in [(2, "app.log.2"), (3, "app.log.1")] {
            write(n);
            std::fs::rename(scratch.path("app.log"), scratch.path(rotated)).unwrap();
        }
        write(4);
        let daemon = scratch.watch(&arguments);
        daemon.has_read(4);
        assert_eq!(daemon.verdict()["involved"], 0, "{clock}");
    }
}
