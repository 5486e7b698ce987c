use std::time::Duration;

use crate::support::{Daemon, SPEC, Scratch, clash, event, eventually};

const EVICTED: &str = "evicted_traces_total{property=\"same\"}";

#[test]
fn retain_evicts_by_event_time_and_the_store_shrinks() {
    let scratch = Scratch::new(&format!("retain 24h\ntime ts\n{SPEC}"));
    let on_day = |day: u64, line: String| line.replace('{', &format!("{{\"ts\":{},", 1_700_000_000 + day * 86_400));
    let daemon = scratch.watch(&["--state", "state"]);
    daemon.post(&(0..500).map(|number| on_day(0, event(&format!("early{number}"), 1, 1))).collect::<String>());
    let before = daemon.metric("stored_bytes");
    daemon.post(&on_day(2, event("late", 2, 2)));
    eventually("the eviction", || (daemon.metric(EVICTED) == 500).then_some(()));
    eventually("the compaction", || (daemon.metric("stored_bytes") < before / 10).then_some(()));
    assert!(!scratch.read("state/hypermon.state").contains("early"));
    drop(daemon);

    let daemon = scratch.watch(&["--state", "state"]);
    daemon.post(&on_day(2, event("unlike the evicted", 1, 2) + &event("unlike the retained", 2, 1)));
    let verdict = daemon.verdict();
    assert_eq!([&verdict["traces"], &verdict["evicted"], &verdict["involved"]], [503, 500, 2]);
}

#[test]
fn retain_goes_by_the_wall_clock_when_events_have_no_time() {
    let daemon = Scratch::new(&format!("retain 500ms\n{SPEC}")).watch(&[]);
    daemon.post(&clash(1));
    eventually("the eviction", || (daemon.metric(EVICTED) == 2).then_some(()));
    assert_eq!(daemon.verdict()["verdict"], "false");
}

#[test]
fn the_memory_limit_evicts_the_oldest_traces() {
    let scratch = Scratch::new(SPEC);
    let daemon = scratch.watch(&["--max-memory", "1MB", "--state", "state"]);
    for batch in 0..20 {
        daemon.post(
            &(batch * 500..(batch + 1) * 500).map(|number| event(&format!("s{number}"), number, 1)).collect::<String>(),
        );
        assert!(daemon.metric("memory_bytes") <= 460_000);
        eventually("the compaction", || (daemon.metric("stored_bytes") < 500_000).then_some(()));
    }
    daemon.post(&(event("unlike the oldest", 0, 2) + &event("unlike the newest", 9_999, 2)));
    assert_eq!(daemon.verdict()["involved"], 2);
    assert!(daemon.verdict()["evicted"].as_u64().unwrap() > 5_000);
    daemon.says("--max-memory");
    assert_eq!(Scratch::new(SPEC).watch(&[]).metric("memory_budget_bytes"), (2 << 30) / 5);
}

#[test]
fn hundreds_of_properties_keep_their_traces_within_the_limit() {
    let property = |n| format!("property p{n}: forall p, q: G (p.request == q.request -> p.response == q.response)\n");
    let scratch = Scratch::new(&format!("trace by session\n{}", (0..200).map(property).collect::<String>()));
    let arguments = ["--max-memory", "32MB", "--state", "state"];
    let daemon = scratch.watch(&arguments);
    daemon.post(&(0..1_000).map(|number| event(&format!("s{}", number / 10), number, 1)).collect::<String>());
    daemon.says("findings come later");
    drop(daemon);

    let daemon = scratch.watch(&arguments);
    daemon.post(&event("unlike the oldest", 0, 2));
    for verdict in daemon.verdicts() {
        assert_eq!([&verdict["involved"], &verdict["evicted"]], [2, 0]);
    }
    assert!(daemon.metric("memory_bytes") < daemon.metric("memory_budget_bytes"));
}

#[test]
fn a_repeat_that_the_limit_has_no_room_for_is_a_concern() {
    let daemon = Scratch::new(&format!("repeat times\n{SPEC}")).watch(&["--max-memory", "64MB"]);
    let repeated = |session: &str, times: u64| event(session, 1, 1).replace('{', &format!("{{\"times\":{times},"));
    daemon.post(&(repeated("few", 100) + &repeated("many", 10_000_000) + &repeated("one", 1)));
    let verdict = daemon.verdict();
    assert_eq!(verdict["events"], 101);
    assert!(verdict["concerns"].to_string().contains("bad_repeat"), "{verdict}");
    daemon.says(":2: `repeat` makes more events at once");
}

/// They are stored in several lots.
#[test]
fn the_findings_of_one_large_post_are_all_kept_once() {
    let scratch = Scratch::new(SPEC);
    let post = |daemon: &Daemon| {
        let reply =
            daemon.send("POST /v1/events", &[("idempotency-key", "k")], (0..3000).map(clash).collect::<String>());
        assert_eq!(reply.status, 200);
        let verdict = daemon.verdict();
        assert_eq!([&verdict["events"], &verdict["involved"], &verdict["findings"]], [6000, 6000, 3000]);
    };
    post(&scratch.watch(&["--state", "state"]));
    post(&scratch.watch(&["--state", "state"]));
}

#[test]
fn kills_among_evictions_and_compactions_lose_no_event() {
    let scratch = Scratch::new(SPEC);
    let mut random = fastrand::Rng::with_seed(3);
    let mut sessions = 0;
    for _ in 0..15 {
        let daemon = scratch.watch(&["--max-memory", "1MB", "--state", "state"]);
        let verdict = daemon.verdict();
        assert_eq!([&verdict["traces"], &verdict["involved"]], [sessions, sessions / 200]);
        for _ in 0..random.u8(1..5) {
            let harmless = (sessions..sessions + 398).map(|number| event(&format!("s{number}"), 1_000_000 + number, 1));
            daemon.post(&(harmless.collect::<String>() + &clash(sessions)));
            sessions += 400;
        }
        std::thread::sleep(Duration::from_micros(random.u64(..20_000)));
    }
    assert!(scratch.watch(&["--state", "state"]).metric(EVICTED) > sessions / 2);
}
