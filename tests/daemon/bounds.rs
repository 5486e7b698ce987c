use crate::support::{SPEC, Scratch, clash, event, eventually};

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
    assert!(daemon.metric("stored_bytes") < before / 10 && !scratch.read("state/hypermon.state").contains("early"));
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
        assert!(daemon.metric("memory_bytes") <= 400_000 && daemon.metric("stored_bytes") < 500_000);
    }
    daemon.post(&(event("unlike the oldest", 0, 2) + &event("unlike the newest", 9_999, 2)));
    assert_eq!(daemon.verdict()["involved"], 2);
    assert!(daemon.verdict()["evicted"].as_u64().unwrap() > 5_000);
    daemon.says("--max-memory");
    assert_eq!(Scratch::new(SPEC).watch(&[]).metric("memory_budget_bytes"), (2 << 30) / 5);
}
