//! What traces the shaping lines make.

use hypermon_outcome::Truth;
use hypermon_specs::{ConcernKind, Value};

use super::{Session, records};

/// The traces as `x` per step, `_` for an empty step, with a dot after an ended one.
fn shaped(lines: &str, log: &'static str, replay: bool) -> (String, Vec<(ConcernKind, u64)>) {
    let mut session =
        Session::new(&format!("{lines}\nproperty case: forall p: G (p.x != 99)"), super::options(replay.into()));
    session.say(log).finish();
    let scope = &session.monitor.spec().scopes[0];
    let x = crate::kept_slots(scope).iter().rposition(|&slot| scope.slots[slot].name == "x").unwrap();
    let spell = |(_, trace): (u32, hypermon_stored::Trace)| {
        let at = |number| {
            trace.steps.iter().find(|step| step.step == number).map_or("_".into(), |step| step.values[x].to_string())
        };
        (0..trace.length).map(at).collect::<Vec<_>>().join(",") + if trace.ended { "." } else { "" }
    };
    let traces: Vec<String> = session.monitor.saved_traces().map(spell).collect();
    let counts = ConcernKind::ALL.iter().map(|&kind| (kind, session.monitor.counters().doubted(kind)));
    (traces.join(" "), counts.filter(|&(_, count)| count > 0).collect())
}

#[test]
fn lines_run_in_written_order() {
    let cases = [
        ("trace by t\nend when x == 2", "t=a x=1; t=b x=5; t=a x=2; t=a x=3", "1,2. 5 3"),
        ("end when x == 2\ntrace by t", "t=a x=1; t=a x=2; t=a x=3", "1,2. 3"),
        ("trace by t\nend when x == 2\nwhere x != 2", "t=a x=1; t=a x=2; t=a x=3", "1. 3"),
        ("trace by t\nwhere x != 2\nend when x == 2", "t=a x=1; t=a x=2; t=a x=3", "1,3"),
        ("trace by t\nstart when x == 1\nend when x == 3", "t=a x=2; t=a x=1; t=a x=3; t=a x=1; t=a x=2", "1,2"),
        ("trace by t\nstart when x == 1\nwhere x > 1", "t=a x=1; t=b x=2; t=a x=2; t=b x=3", "2"),
        ("trace by t, u", "t=a u=1 x=1; t=a u=2 x=2; t=a u=1 x=3", "1,3 2"),
        ("repeat n\ntrace by t", "t=a x=1 n=2; t=a x=2 n=0; t=a x=3 n=1", "1,1,3"),
        ("repeat n\ntrace by $row", "x=1 n=2; x=2 n=1", "1. 1. 2."),
        ("trace by t\nend when x == 1\nrepeat n", "t=a x=1 n=2", "1,1."),
        ("trace by t\nrepeat n\nend when x == 1", "t=a x=1 n=2", "1. 1."),
        ("where y\nlet x = $row\ntrace by $row % 2", "y=1; y=0; y=1; y=1", "1,3 4"),
        ("trace by t\nlet x = first(y)", "t=a; t=a y=1; t=a y=2", "null,1,1"),
        ("trace by t\nlet x = previous(y)", "t=a y=1; t=a; t=b y=7; t=a y=2; t=a", "null,1,1,2 null"),
        ("trace by t\nlet x = y - latest(z)\nwhere x != null", "t=a z=1; t=a y=5; t=a z=2; t=a y=9", "4,7"),
        ("trace by t\ndrop repeats", "t=a; t=a; t=a x=1; t=b x=1; t=a x=1; t=a", "null,1,null 1"),
    ];
    for (lines, log, traces) in cases {
        assert_eq!(shaped(lines, log, true), (traces.into(), vec![]), "{lines}");
    }
}

#[test]
fn traces_go_on_when_a_reload_adds_or_removes_a_line_that_remembers() {
    let plain = "trace by t\nwhere x != 0\nproperty case: forall p: G (p.x != 99)";
    let remembering =
        "trace by t\nlet y = previous(x)\nwhere x != 0\nproperty case: forall p: G (p.x != 99 | p.y == 1)";
    let mut session = Session::live(plain);
    session.say("t=a x=1; t=a-long-key x=1");
    // `b` gets a run, but no trace yet.
    session.reload(remembering).say("t=a-long-key x=2; t=b x=0; t=c x=2");
    session.reload(plain).say("t=c x=3; t=b x=3; t=a-long-key x=3; t=a x=3").finish();
    let traces = session.monitor.saved_traces().map(|(_, trace)| format!("{}:{}", trace.key[0], trace.length));
    assert_eq!(traces.collect::<Vec<_>>(), ["a:2", "a-long-key:3", "c:2", "b:1"]);
}

#[test]
fn the_clock_is_event_time() {
    let cases = [
        ("end after 10s", "t=a at=0 x=1; t=b at=5 x=2; t=a at=9 x=3; t=a at=19 x=4", "1,3. 2. 4"),
        ("end after 10s", "t=a at=50 x=1; t=b at=0 x=2; t=b at=5 x=3; t=b at=20 x=4", "1 2,3. 4."),
        ("step every 10s", "t=a at=15 x=2; t=a at=19 x=2; t=b at=30 x=3; t=a at=41 x=4", "2,_,_,4 _,_,3,_"),
        ("step every 100ms", "t=a at=0.2 x=1; t=a at=0.3 x=2", "1,2"),
        ("step every 10s\nend after 30s", "t=a at=0 x=1; t=b at=10 x=2; t=b at=30 x=3", "1. _,2,_,3"),
        ("order by time within 5s", "t=a at=4 x=2; t=a at=1 x=1; t=a at=9 x=4; t=a at=4 x=3", "1,2,3,4"),
    ];
    for (lines, log, traces) in cases {
        for replay in [false, true] {
            assert_eq!(
                shaped(&format!("time at\ntrace by t\n{lines}"), log, replay),
                (traces.into(), vec![]),
                "{lines}"
            );
        }
    }
}

#[test]
fn what_cannot_be_taken_is_counted() {
    let late = "t=a at=30 x=1; t=a at=40 x=2; t=b at=5 x=3";
    let cases = [
        ("trace by t", "t=a x=1; x=2; x=3", "1", ConcernKind::NoKey, 2),
        ("repeat n\ntrace by t", "t=a x=1 n=1; t=a x=2 n=1.5; t=a x=3; t=a x=4 n=-1", "1", ConcernKind::BadRepeat, 3),
        ("time at\ntrace by t\nend after 1m", "t=a at=1 x=1; t=a x=2; t=a at=soon x=3", "1", ConcernKind::NoTime, 2),
        (
            "time at\ntrace by t\nend after 10s",
            "t=a at=0 x=1; t=b at=50 x=2; t=a at=1 x=3",
            "1. 2 3.",
            ConcernKind::OutOfOrder,
            1,
        ),
        (
            "where k == 1\nwhere n > 1\ntrace by t",
            "t=a k=1 n=2 x=1; t=a k=1 n=12ms x=2; t=a k=2 n=no x=3",
            "1",
            ConcernKind::NotANumber,
            1,
        ),
        ("time at\ntrace by t\nstep every 10s", "t=a at=15 x=1; t=a at=19 x=2", "2", ConcernKind::DroppedInStep, 1),
        ("time at\ntrace by t\nstep every 10s", late, "1,2", ConcernKind::Late, 1),
        ("time at\norder by time within 5s\ntrace by t", late, "1,2 3", ConcernKind::OutOfOrder, 1),
    ];
    for (lines, log, traces, kind, count) in cases {
        assert_eq!(shaped(lines, log, false), (traces.into(), vec![(kind, count)]), "{lines}");
    }
}

#[test]
fn years_of_empty_steps_are_not_walked() {
    let text = "time at\ntrace by t\nstep every 1s\nproperty case: forall p, q: G (p.k == q.k -> X (p.x == q.x))";
    let mut session = Session::live(text);
    session.say("t=a at=0 k=1; t=b at=900000000 k=2; t=a at=900000000 k=2; t=a at=900000001 x=1; t=b at=900000001 x=2");
    assert_eq!((session.finish().involved, session.findings[0].step), (2, 900_000_001));
}

#[test]
fn each_window_is_a_closed_set() {
    let text =
        "time at\ntrace by t\nwindow 10s\nproperty case: forall p exists 2 q: length(p) == length(q) & G (p.x == q.x)";
    let mut session = Session::live(text);
    assert_eq!(session.say("t=a at=1 x=1; t=b at=2 x=1").verdict().verdict, Truth::Unknown);
    assert_eq!(session.say("t=a at=11 x=2; t=c at=12 x=3; t=b at=13 x=3").verdict().verdict, Truth::True);
    session.reload(text).monitor.advance(0.0, 7.0);
    let verdict = session.verdict();
    assert_eq!(
        (verdict.verdict, verdict.traces, verdict.involved, verdict.partner_counts),
        (Truth::False, 5, 1, vec![0, 1, 4, 0])
    );
    assert_eq!(session.findings[0].witness[0].steps[0].line, Some(3));
}

#[test]
fn findings_are_grouped_and_secrets_hashed() {
    let mut session =
        Session::live("redact k\ntrace by t\nreport by u\nproperty case: forall p, q: p != q -> G (p.k != q.k)");
    let verdict =
        session.push(&records("t=1 u=x k=hunter2; t=2 u=y k=hunter2; t=3 u=y k=hunter2; t=4 u=z k=other")).verdict();
    let groups: Vec<_> = verdict.groups.iter().map(|group| (group.key[0].clone(), group.involved)).collect();
    assert_eq!(groups, [(Value::from("y"), 2), ("x".into(), 1)]);
    assert!(
        !format!("{:?}{:?}", session.findings, session.monitor.saved_traces().collect::<Vec<_>>()).contains("hunter2")
    );
}
