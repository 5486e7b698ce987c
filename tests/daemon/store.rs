use std::collections::BTreeSet;
use std::fs;

use crate::support::{BINARY, Daemon, SPEC, Scratch, clash, essence, event};

const STATE: &[&str] = &["--state", "state"];
const FILE: &str = "state/hypermon.state";

/// A store of two batches, its length after none and after one, and its bytes up to the first frame after one.
fn two_batches() -> (Scratch, Vec<u8>, [usize; 2], Vec<u8>) {
    let scratch = Scratch::new(SPEC);
    let daemon = scratch.watch(STATE);
    let mut start = Vec::new();
    let lengths = [1, 2].map(|batch| {
        let length = daemon.metric("stored_bytes") as usize;
        start = fs::read(scratch.path(FILE)).unwrap()[..32].to_vec();
        daemon.post(&(0..100).map(|number| event(&format!("session {batch} {number}"), 1, 1)).collect::<String>());
        length
    });
    drop(daemon);
    let bytes = fs::read(scratch.path(FILE)).unwrap();
    (scratch, bytes, lengths, start)
}

#[test]
fn a_torn_write_is_dropped_and_the_rest_goes_on() {
    let (scratch, whole, [_, first], start) = two_batches();
    let blank =
        |range: std::ops::Range<usize>| [&whole[..range.start], &vec![0; range.len()], &whole[range.end..]].concat();
    let sector = first.next_multiple_of(512) + 512;
    let cuts = [first + 1, first + 16, whole.len() - 1].map(|length| whole[..length].to_vec());
    for mut torn in cuts.into_iter().chain([blank(first..whole.len()), blank(sector..sector + 512)]) {
        // The mark at the start of the file moves only once a write has finished.
        torn[..start.len()].copy_from_slice(&start);
        scratch.write(FILE, torn);
        scratch.write("state/hypermon.state.new", "half a snapshot");
        let daemon = scratch.watch(STATE);
        daemon.has_read(100);
        assert_eq!(daemon.verdict()["grade"], "passed");
        daemon.post(&clash(7));
        drop(daemon);
        scratch.watch(STATE).has_read(102);
    }
}

#[test]
fn a_store_that_was_cut_short_says_what_is_lost_from_then_on() {
    let (scratch, whole, [_, first], _) = two_batches();
    for length in [first, first + 1, whole.len() - 1] {
        scratch.write(FILE, &whole[..length]);
        let daemon = scratch.watch(STATE);
        daemon.has_read(100);
        daemon.says("was cut short, and the acknowledged events in its last");
        assert!(!daemon.stderr().contains("never acknowledged"));
        drop(daemon);
        let daemon = scratch.watch(STATE);
        let verdict = daemon.verdict();
        assert_eq!([&verdict["grade"], &verdict["concerns"][0]["kind"]], ["doubtful", "lost"]);
        assert_eq!(verdict["concerns"][0]["examples"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_corrupt_or_newer_store_is_refused_and_left_alone() {
    let (scratch, whole, [snapshot, first], _) = two_batches();
    let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 0x42], &whole[at + 1..]].concat();
    let places = [0, 21, 33, 60, snapshot + 1, snapshot + 40, first + 1, whole.len() - 9];
    let cut = [Vec::new(), whole[..20].to_vec(), whole[..snapshot - 1].to_vec()];
    let damaged = places.map(flipped).into_iter().chain(cut).map(|bytes| (bytes, "hypermon.state is corrupt"));
    for (bytes, words) in damaged.chain([(flipped(16), "has format version 64")]) {
        scratch.write(FILE, &bytes);
        let message = scratch.refusal(STATE);
        assert!(message.contains(words), "{message}");
        assert_eq!(fs::read(scratch.path(FILE)).unwrap(), bytes);
    }
}

#[test]
fn a_second_daemon_is_turned_away() {
    let scratch = Scratch::new(SPEC);
    let first = scratch.watch(STATE);
    first.post(&clash(1));
    assert!(scratch.refusal(STATE).contains("another daemon is using the state folder"));
    assert!(scratch.refusal(&["--listen", &first.address]).contains("cannot listen on"));
    first.post(&clash(2));
    drop(first);
    scratch.watch(STATE).has_read(4);
}

/// A limit on the size of files stands in for the disk's.
#[test]
fn a_full_disk_stops_the_daemon_and_loses_nothing_acknowledged() {
    let scratch = Scratch::new(SPEC);
    let cramped = |blocks: u32| {
        let script = format!(
            "trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" watch spec.hyper --listen 127.0.0.1:0 --state state"
        );
        Daemon::spawn(scratch.command("sh").args(["-c", &script, BINARY])).ready()
    };
    let (mut daemon, mut acknowledged) = (cramped(64), 0);
    let refusal = loop {
        match daemon.send("POST /v1/events", &[], event(&"long".repeat(200), 1, 1)) {
            reply if reply.status == 200 => acknowledged += 1,
            reply => break reply,
        }
    };
    assert_eq!((refusal.status, refusal.headers.contains_key("retry-after"), daemon.exit_status()), (503, true, 2));
    daemon.says("cannot write to state: File too large");

    let mut daemon = cramped(1);
    daemon.process.signal("HUP");
    assert_eq!(daemon.exit_status(), 2);
    assert!(acknowledged > 10 && !scratch.path("state/hypermon.state.new").exists());
    scratch.watch(STATE).has_read(acknowledged);
}

#[test]
fn a_redacted_field_stays_comparable_and_appears_nowhere() {
    let scratch = Scratch::new("redact card\ntrace by user\nproperty own: forall p, q: p != q -> G (p.card != q.card)");
    let line = |user, card| format!("{{\"user\":\"{user}\",\"card\":\"hush-{card}\"}}\n");
    scratch.write("log.jsonl", line("a", 1) + &line("b", 2) + "{\"card\": hush-3}\n");
    let mut seen = String::new();
    for (user, card) in [("c", 1), ("d", 2)] {
        let mut daemon = scratch.watch(&["log.jsonl", "--state", "state", "-vv"]);
        seen +=
            &daemon.send("POST /v1/events", &[("idempotency-key", &format!("hush-{user}"))], line(user, card)).text();
        daemon.has_read(2 + card);
        assert_eq!(daemon.verdict()["involved"], 2 * card);
        seen += &scratch.read(FILE);
        daemon.reload();
        seen.extend(["/v1/findings", "/v1/verdicts", "/metrics"].map(|path| daemon.get(path).text()));
        daemon.stop();
        seen.extend([daemon.stdout(), daemon.stderr(), scratch.read(FILE)]);
    }
    assert!(seen.contains("redacted:") && !seen.contains("hush"));
}

/// It gives every part of version 1 something to hold.
const FIXTURE_SPEC: &str = "redact token
order by time within 1000s
trace by session
end after 9000s
step every 10s
window 5000s
report by request
property same: forall p, q: G (p.request != null & p.request == q.request -> p.response == q.response)
property own: forall p, q: p != q -> p.token != q.token | p.token == null
property crowd: forall p exists 2 q: p.request == q.request
model seen learned {
  state response
}
property small on seen: response < 2
";

fn fixture_events(round: u64) -> String {
    let line = |session: u64| {
        let (request, response, time) = (round, session % 2 + 1, 1_700_000_000 + round * 3_000);
        format!(
            "{{\"session\":\"s{round}-{session}\",\"request\":{request},\"response\":{response},\"token\":\"t{session}\",\"ts\":{time}}}\n"
        )
    };
    (0..=round % 3).map(line).collect()
}

fn post_round(daemon: &Daemon, round: u64) -> bool {
    let reply =
        daemon.send("POST /v1/events", &[("idempotency-key", &round.to_string())], fixture_events(round) + "oops\n");
    reply.json()["duplicate"] == true
}

/// Writes a store with a snapshot, a log and the offsets of a file.
fn fill(scratch: &Scratch) {
    scratch.write("empty.jsonl", "\n");
    let mut daemon = scratch.watch(&["empty.jsonl", "--state", "state"]);
    for round in 0..8 {
        post_round(&daemon, round);
        daemon.verdicts();
        if round == 4 {
            daemon.reload();
        }
    }
    daemon.stop();
}

fn fixture(name: &str) -> String {
    format!("{}/tests/daemon/fixtures/{name}.state", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn a_store_of_each_version_opens_whole() {
    ["version-1", "version-2"].into_iter().for_each(opens_whole);
}

fn opens_whole(name: &str) {
    let (old, new) = (Scratch::new(FIXTURE_SPEC), Scratch::new(FIXTURE_SPEC));
    fs::create_dir(old.path("state")).unwrap();
    fs::copy(fixture(name), old.path(FILE)).unwrap();
    fill(&new);
    let [old, new] = [old, new].map(|scratch| {
        let daemon = scratch.watch(STATE);
        daemon.has_read(15);
        assert_eq!([0, 7, 8, 9].map(|round| post_round(&daemon, round)), [true, true, false, false]);
        let verdicts = essence(&daemon.verdicts());
        let mut ids: Vec<_> = daemon.findings().iter().map(|finding| finding["id"].to_string()).collect();
        ids.sort();
        assert!(ids.len() > 5 && ids.windows(2).all(|pair| pair[0] != pair[1]), "{ids:?}");
        (verdicts, daemon.metric("skipped_records_total{reason=\"unparsed\"}"))
    });
    assert_eq!(old, new);
}

/// The digests by which a store knows scopes, columns and properties.
fn identities(store: &[u8]) -> BTreeSet<&[u8]> {
    store.windows(17).filter(|bytes| bytes[0] == b'#' && bytes[1..].iter().all(u8::is_ascii_hexdigit)).collect()
}

#[test]
fn every_form_of_version_1_keeps_its_identity() {
    let old = include_bytes!("fixtures/every-form-1.state");
    let scratch = Scratch::new(include_str!("fixtures/every-form.hyper"));
    fs::create_dir(scratch.path("state")).unwrap();
    scratch.write(FILE, old);
    let daemon = scratch.watch(STATE);
    daemon.reload();
    assert!(daemon.verdicts().iter().all(|verdict| verdict["events"] == 6 && verdict["evicted"] == 0));
    assert_eq!(daemon.findings().len(), 3);
    let new = fs::read(scratch.path(FILE)).unwrap();
    assert!(identities(old).len() > 10 && identities(old).is_subset(&identities(&new)));
}

/// The kinds of state that version 1 does not have.
const NEWER_SPEC: &str = "trace by $row
show user
let tries = distinct(page within 1000h by user)
property few: forall p: p.tries < 3
property apart: no_meeting(user, lat, lon, 25, 60s)
property calm: ms independent of known
";

fn post_newer(daemon: &Daemon, numbers: std::ops::Range<u64>) {
    let line = |n: u64| {
        let (user, ms) = (n % 100, n * 37 % 11 + 9 * (n % 2));
        let lat = if n == 21 { 20 } else { n % 80 };
        let event = serde_json::json!({
            "ts": 1_700_000_000 + n, "user": user, "page": if user == 7 { n } else { 0 },
            "lat": lat, "lon": 0, "ms": ms, "known": n % 2,
        });
        format!("{event}\n")
    };
    daemon.post(&numbers.map(line).collect::<String>());
}

fn fill_newer(scratch: &Scratch) {
    let mut daemon = scratch.watch(STATE);
    post_newer(&daemon, 0..150);
    for problem in daemon.get("/v1/problems").json().as_array().unwrap() {
        daemon.send(&format!("POST /v1/problems/{}/resolve", problem["id"].as_str().unwrap()), &[], "");
    }
    daemon.reload();
    post_newer(&daemon, 150..160);
    daemon.stop();
}

#[test]
fn tallies_meetings_samples_and_problems_of_version_2_open_whole() {
    let (old, new) = (Scratch::new(NEWER_SPEC), Scratch::new(NEWER_SPEC));
    fs::create_dir(old.path("state")).unwrap();
    fs::copy(fixture("newer-forms-2"), old.path(FILE)).unwrap();
    fill_newer(&new);
    let [old, new] = [old, new].map(|scratch| {
        let daemon = scratch.watch(STATE);
        post_newer(&daemon, 160..210);
        let verdicts = daemon.verdicts();
        assert!(verdicts.iter().all(|verdict| verdict["verdict"] == "false"), "{verdicts:?}");
        let problems = daemon.get("/v1/problems").json();
        let statuses: BTreeSet<_> =
            problems.as_array().unwrap().iter().map(|one| format!("{} {}", one["id"], one["status"])).collect();
        (essence(&verdicts), verdicts[1]["meetings"].clone(), verdicts[2]["decided_at"].clone(), statuses)
    });
    assert_eq!(old, new);
}

#[test]
#[ignore = "writes the fixtures of a format version that has none yet"]
fn write_fixtures() {
    let write = |name: &str, spec: &str, fill: fn(&Scratch)| {
        assert!(!fs::exists(fixture(name)).unwrap(), "a released fixture never changes");
        let scratch = Scratch::new(spec);
        fill(&scratch);
        fs::copy(scratch.path(FILE), fixture(name)).unwrap();
    };
    write("version-2", FIXTURE_SPEC, fill);
    write("newer-forms-2", NEWER_SPEC, fill_newer);
}
