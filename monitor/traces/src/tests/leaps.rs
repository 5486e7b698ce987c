//! Wrongly dated records, and sparse logs that only look so.

use hypermon_specs::ConcernKind;

use super::{Record, Session};
use crate::Options;

const WALL: i64 = 1_800_000_000;
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const SAME: &str = "property same: forall p, q: G (p.x != null & p.x == q.x -> p == q)";
const CLOCK_LINES: [&str; 7] = [
    "retain 1h",
    "step every 10s",
    "end after 1m",
    "window 1m",
    "window 1h",
    "order by time within 5s\nend after 1m",
    "order by time within 5s\nstep every 10s",
];

fn session(lines: &str, replay: bool) -> Session {
    let property = if lines.contains("window") { "property crowd: forall p exists 2 q: p.x == q.x" } else { SAME };
    let text = format!("{lines}\ntime at\ntrace by t\n{property}");
    let mut session = Session::new(&text, if replay { Options::replay([0; 32]) } else { Options::default() });
    session.monitor.advance(WALL as f64, 0.0);
    session
}

fn record(trace: i64, at: i64, x: i64) -> Record {
    vec![("t", trace.into()), ("at", at.into()), ("x", x.into())]
}

fn skips(session: &Session) -> Vec<(ConcernKind, u64)> {
    let counts = ConcernKind::ALL.iter().map(|&kind| (kind, session.monitor.counters().doubted(kind)));
    counts.filter(|&(kind, count)| count > 0 && kind <= ConcernKind::Future).collect()
}

fn clock(session: &Session) -> i64 {
    session.monitor.shapers[0].now() as i64
}

#[test]
fn an_outlier_anywhere_leaves_the_other_records_alone() {
    let outliers = [
        (WALL - 60, WALL + 2 * HOUR, 1),
        (WALL - 60, WALL + 9000 * DAY, 1),
        (WALL - 400 * DAY, WALL - 35 * DAY, 1),
        (WALL - 400 * DAY, WALL - 399 * DAY, 0),
    ];
    for lines in CLOCK_LINES {
        for (start, outlier, counted) in outliers {
            for place in 0..6 {
                let mut log: Vec<Record> = (0..6).map(|n| record(n, start + 10 * n, n / 2)).collect();
                log.insert(place, record(9, outlier, 9));
                let mut session = session(lines, false);
                for record in log {
                    session.push(&[record]).monitor.evict_expired();
                }
                let case = format!("{lines}, {outlier} at {place}");
                assert!(clock(&session) <= start + 50, "{case}");
                let verdict = session.finish();
                assert_eq!((verdict.traces, verdict.events, verdict.evicted), (7, 7, 0), "{case}");
                assert_eq!(skips(&session), vec![(ConcernKind::Future, 1); counted], "{case}");
            }
        }
    }
}

#[test]
fn no_number_of_records_from_the_future_moves_the_clock() {
    let mut session = session("end after 1m", false);
    session.push(&[record(0, WALL - 1, 0), record(1, WALL, 1)]);
    session.push(&(0..50).map(|n| record(2, WALL + 400 * DAY + 60 * n, 2)).collect::<Vec<_>>());
    assert_eq!((clock(&session), skips(&session)), (WALL, vec![(ConcernKind::Future, 50)]));
    // Their trace is not kept going by them either.
    session.monitor.advance(WALL as f64, 61.0);
    assert!(session.monitor.saved_traces().all(|(_, trace)| trace.ended));
}

#[test]
fn the_clock_follows_a_log_into_another_time_zone() {
    let mut session = session("end after 1m", false);
    session.push(&[record(0, WALL - 1, 0), record(0, WALL, 0)]);
    session.push(&(0..20).map(|n| record(1, WALL + HOUR + 60 * n, 1)).collect::<Vec<_>>());
    assert_eq!((clock(&session), skips(&session)), (WALL + HOUR + 60 * 19, vec![(ConcernKind::Future, 9)]));
}

#[test]
fn retention_recovers_from_a_start_in_the_future() {
    let mut session = session("retain 1h", false);
    session.push(&[record(0, WALL + 400 * DAY, 0), record(0, WALL + 400 * DAY, 0), record(1, WALL, 1)]);
    assert_eq!((clock(&session), session.monitor.evict_expired()), (WALL, 0));
}

#[test]
fn silence_bears_out_only_a_plausible_leap() {
    let start = WALL - 400 * DAY;
    for (leap, idle, follows) in
        [(WALL, 1, true), (start + DAY, 1, false), (start + DAY, 9, true), (start + 40 * DAY, 9, false)]
    {
        let mut session = session("window 1m", false);
        session.push(&[record(0, start, 0), record(1, start, 0), record(2, leap, 0)]);
        session.monitor.advance(WALL as f64, idle as f64);
        assert_eq!(clock(&session), if follows { leap } else { start } + idle, "{leap} {idle}");
    }
}

/// The reference is the same log at a scale at which no gap is a leap.
#[test]
fn a_sparse_log_in_order_is_shaped_like_a_dense_one() {
    let mut random = fastrand::Rng::with_seed(14);
    for round in 0..200 {
        let mut at = 0;
        let mut next = || {
            at += [0, 1, 2, 7, 20][random.usize(..5)];
            (random.i64(0..4), at, random.i64(0..3))
        };
        let log: Vec<_> = (0..1 + round % 12).map(|_| next()).collect();
        let lines = [
            "step every 2U",
            "end after 3U",
            "step every 2U\nend after 5U",
            "step every 1U\nend when x == 2",
            "window 4U",
            "order by time within 2U\nstep every 2U",
            "order by time\nend after 3U",
        ][round as usize % 7];
        let shape = |unit: &str, seconds: i64, replay: bool| {
            let mut session = session(&lines.replace('U', unit), replay);
            let verdict =
                session.push(&log.iter().map(|&(t, at, x)| record(t, at * seconds, x)).collect::<Vec<_>>()).finish();
            let outline = |(_, trace): (u32, hypermon_stored::Trace)| {
                (trace.id, trace.length, trace.ended, trace.steps.iter().map(|step| step.step).collect::<Vec<_>>())
            };
            let mut traces: Vec<_> = session.monitor.saved_traces().map(outline).collect();
            traces.sort();
            (traces, verdict.traces, verdict.involved, skips(&session))
        };
        for replay in [false, true] {
            assert_eq!(shape("d", DAY, replay), shape("s", 1, replay), "{lines} {log:?}");
        }
    }
}
