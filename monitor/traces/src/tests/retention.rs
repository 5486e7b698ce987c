//! Eviction, and saved state under a changed spec.

use hypermon_outcome::Truth;

use super::{Session, records};

const SAME: &str = "property same: forall p, q: G (p.i == q.i -> p.o == q.o)";

#[test]
fn retain_evicts_quiet_traces_and_says_so() {
    let mut session = Session::live(&format!("retain 100s\ntime at\ntrace by t\n{SAME}"));
    session.say("t=a at=0 i=1 o=1; t=b at=1 i=2 o=1; t=c at=2 i=2 o=2; t=b at=200 i=9 o=9; t=b at=200 i=9 o=9");
    assert_eq!(session.monitor.evict_expired(), 2);
    let verdict = session.say("t=d at=201 i=1 o=2; t=e at=202 i=2 o=3; t=a at=203 i=7 o=7").verdict();
    // d would have met the evicted a; b was involved before, and a's key begins a new trace.
    assert_eq!((verdict.traces, verdict.involved, verdict.evicted), (6, 3, 2));
}

#[test]
fn evicting_for_memory_frees_it() {
    let mut session = Session::live(&format!("trace by t\n{SAME}"));
    let record = |n: u64| vec![("t", n.into()), ("i", format!("a long request {n}").as_str().into())];
    let before = session.push(&(0..1000).map(record).collect::<Vec<_>>()).monitor.memory();
    assert_eq!(session.monitor.evict(&session.monitor.oldest(0.75)), 750);
    assert!(session.monitor.memory() < before / 3);
    assert_eq!(session.monitor.saved_traces().next().map(|(_, trace)| trace.id.0), Some(750));
}

#[test]
fn a_reload_keeps_what_is_unchanged() {
    let mut session = Session::live(&format!("trace by t\n{SAME}"));
    session.say("t=a i=1 o=1 z=1; t=b i=1 o=2 z=1");
    let more = "property old_fields: forall p: G p.o < 2\nproperty new_field: forall p: G p.w == 2";
    session.reload(&format!("let w = z + 1\ntrace by t\n{SAME}\n{more}")).say("t=c i=1 o=3 z=1").verdict();
    let counts: Vec<_> =
        session.monitor.verdicts().iter().map(|verdict| (verdict.traces, verdict.involved, verdict.evicted)).collect();
    assert_eq!(counts, [(3, 3, 0), (3, 2, 0), (1, 0, 2)]);
    let reshaped = session.reload(&format!("trace by i\n{SAME}")).verdict();
    assert_eq!((reshaped.traces, reshaped.evicted), (0, 3));
}

#[test]
fn a_field_that_is_redacted_later_leaves_the_groups() {
    let text = format!("trace by t\nreport by u\n{SAME}");
    let mut session = Session::live(&text);
    session.say("t=a i=1 o=1 u=hunter2; t=b i=1 o=2 u=hunter2").reload(&format!("redact u\n{text}"));
    assert!(!format!("{:?}", session.monitor.save()).contains("hunter2"));
}

#[test]
fn a_batch_prepared_for_the_old_spec_still_counts() {
    let mut session = Session::live(&format!("trace by t\n{SAME}"));
    let logged = session.prepare(&records("t=a i=1 o=1 z=1; t=b i=1 o=2 z=1"));
    session.reload(&format!("trace by t\nproperty new_field: forall p: G p.z == 1\n{SAME}"));
    session.monitor.push(logged);
    let outcomes: Vec<_> =
        session.monitor.verdicts().iter().map(|verdict| (verdict.verdict, verdict.evicted)).collect();
    assert_eq!(outcomes, [(Truth::Unknown, 2), (Truth::False, 0)]);
}

#[test]
fn meetings_outlive_their_fixes_and_a_reload() {
    let text = "time at\ntrace by $row\nproperty apart: no_meeting(t, y, x, 25, 60s)";
    let mut session = Session::live(text);
    session.say("t=a at=0 y=1 x=1; t=b at=5 y=1 x=1; t=c at=5 x=1; t=a at=9000 y=2 x=2; t=c at=9010 y=2 x=2").verdict();
    assert_eq!(session.monitor.evict(&session.monitor.oldest(0.6)), 3);
    let verdict = session.reload(text).say("t=c at=9050 y=2 x=2").verdict();
    let times: Vec<_> = verdict.meetings.unwrap().list.iter().map(|meeting| [meeting.start, meeting.end]).collect();
    assert_eq!(times, [[0.0, 5.0], [9000.0, 9050.0]]);
    assert!(verdict.concerns.iter().any(|concern| concern.message.starts_with("1 fix has no")));
}
