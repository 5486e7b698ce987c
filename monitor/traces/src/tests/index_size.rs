//! What keeps indexes small where they could outgrow the traces many times over.

use super::{Record, Session};
use crate::Options;

const LIMIT: usize = 1 << 20;

/// No two events have the same input.
fn unrelated(traces: u64, steps: u64) -> Vec<Record> {
    let event = |n: u64| vec![("t", (n % traces).into()), ("i", n.into()), ("o", n.into())];
    (0..traces * steps).map(event).collect()
}

fn properties(count: usize) -> String {
    let property = |n| format!("property p{n}: forall p, q: G (p.i == q.i -> p.o == q.o)\n");
    format!("trace by t\n{}", (0..count).map(property).collect::<String>())
}

fn limited(text: &str) -> Session {
    Session::new(text, Options { most_index_bytes: Some(LIMIT), ..Options::default() })
}

#[test]
fn many_properties_go_without_indexes_and_miss_nothing() {
    let text = properties(100);
    let mut bytes = Vec::new();
    for mut session in [Session::live(&text), limited(&text)] {
        session.push(&unrelated(30, 10)).verdict();
        bytes.push(session.reload(&text).monitor.memory());
        session.say("t=late i=7 o=0").verdict();
        assert!(session.monitor.verdicts().iter().all(|verdict| verdict.involved == 2));
        assert_eq!(session.findings.len(), 100);
    }
    assert!(bytes[1] * 2 < bytes[0], "{bytes:?}");
}

#[test]
fn findings_are_prompt_again_once_an_eviction_has_made_room() {
    let mut session = limited(&properties(4));
    session.push(&unrelated(1_000, 10)).say("t=a i=-1 o=1; t=b i=-1 o=2");
    assert_eq!(session.findings.len(), 0);
    assert!(session.monitor.memory() > LIMIT, "the dropped indexes still count");
    session.monitor.evict(&session.monitor.oldest(0.95));
    session.say("t=c i=-2 o=1; t=d i=-2 o=2");
    assert_eq!(session.findings.len(), 8);
}

#[test]
fn nested_waits_take_room_in_proportion_to_the_steps() {
    let bytes = |steps| {
        let mut session = Session::live("trace by t\nproperty case: forall p, q: G (p.i == q.i -> G (p.o == q.o))");
        let bytes = session.push(&unrelated(400, steps)).monitor.memory();
        assert_eq!(session.say("t=late i=7 o=7; t=late i=-1 o=-1").verdict().involved, 2);
        bytes
    };
    let (short, long) = (bytes(10), bytes(40));
    // With the square of the steps it would be sixteen times.
    assert!(long < 8 * short, "{short} bytes, and then {long}");
}
