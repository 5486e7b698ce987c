//! Aggregates, held to a plain pass over all the events so far.

use std::collections::HashSet;

use fastrand::Rng;
use hypermon_specs::{ConcernKind, Measure, Value};

use super::{Record, Session, field, seeds};

/// The values that `got` takes, for a spec that ends with the lines that set it.
fn values_of_got(lines: &str, records: &'static str) -> Vec<String> {
    let mut session = Session::live(&format!("{lines}\nproperty case: forall p: G (p.got == p.got)"));
    session.say(records).verdict();
    let scope = &session.monitor.spec().scopes[0];
    let column = crate::kept_slots(scope).iter().position(|&slot| scope.slots[slot].name == "got").unwrap();
    let mut steps: Vec<_> = session.monitor.saved_traces().flat_map(|(_, trace)| trace.steps).collect();
    steps.sort_by_key(|step| step.line);
    steps.iter().map(|step| step.values[column].to_string()).collect()
}

/// All numbers are quarters, which doubles add exactly.
fn plainly(measure: Measure, values: &[Value]) -> Value {
    let numbers = || values.iter().filter_map(Value::as_f64);
    match measure {
        Measure::Count => (values.iter().filter(|value| value.holds()).count() as u64).into(),
        Measure::Distinct => {
            (values.iter().filter(|value| !value.is_null()).collect::<HashSet<_>>().len() as u64).into()
        }
        Measure::Sum => numbers().sum::<f64>().into(),
        Measure::Mean => (numbers().sum::<f64>() / numbers().count() as f64).into(),
        Measure::Lowest => numbers().reduce(f64::min).into(),
        Measure::Highest => numbers().reduce(f64::max).into(),
    }
}

#[test]
fn every_measure_by_trace_or_key_with_or_without_a_window() {
    for seed in seeds(600) {
        let rng = &mut Rng::with_seed(seed);
        let measure = Measure::ALL[seed as usize % 6];
        let period = [None, Some(2), Some(5), Some(9)][rng.usize(..4)];
        let (by, key): (_, &[&str]) =
            [("", &["t"][..]), (" by k", &["k"]), (" by [k, m]", &["k", "m"])][rng.usize(..3)];
        let within = period.map(|period| format!(" within {period}s")).unwrap_or_default();
        let mut lines = [format!("let got = {}(x{within}{by})", measure.name()), "trace by t".into()];
        if by.is_empty() || rng.bool() {
            lines.reverse();
        }
        let text = format!("time at\n{}\nproperty case: forall p: G (p.got == p.want)", lines.join("\n"));

        let mut records: Vec<Record> = Vec::new();
        let mut now = 1_790_000_000;
        let most_late = period.filter(|_| rng.bool()).unwrap_or(0);
        for _ in 0..rng.usize(1..60) {
            now += [0, 0, 1, 1, 2, 3, 20][rng.usize(..7)];
            let at = now - rng.i64(0..=most_late);
            let x = match rng.u8(..8) {
                0 => Value::Null,
                1 => "text".into(),
                _ => (f64::from(rng.i8(-4..8)) / 4.0).into(),
            };
            let mut small = |nulls: bool| Value::from(Some(rng.i64(0..3)).filter(|&number| !nulls || number > 0));
            let mut record =
                vec![("at", at.into()), ("x", x), ("t", small(false)), ("k", small(true)), ("m", small(true))];
            let counts = |other: &&Record| {
                key.iter().all(|name| field(other, name) == field(&record, name))
                    && period.is_none_or(|period| field(other, "at").as_f64() > Some((at - period) as f64))
            };
            let values: Vec<Value> =
                records.iter().chain([&record]).filter(counts).map(|other| field(other, "x")).collect();
            let has_key = key.iter().any(|name| !field(&record, name).is_null());
            record.push(("want", if has_key { plainly(measure, &values) } else { Value::Null }));
            records.push(record);
        }

        let mut session = Session::live(&text);
        for batch in records.chunks(rng.usize(1..=records.len())) {
            session.push(batch);
            if rng.u8(..3) == 0 {
                session.reload(&text);
            }
        }
        let verdict = session.finish();
        let context = format!("seed {seed}\n{text}\n{:?}", session.findings);
        assert_eq!((verdict.involved, verdict.events), (0, records.len() as u64), "{context}");
        assert_eq!(out_of_order(&session), 0, "{context}");
    }
}

fn out_of_order(session: &Session) -> u64 {
    session.monitor.counters().doubted(ConcernKind::OutOfOrder)
}

#[test]
fn a_keyed_aggregate_reads_the_records_that_reach_its_line() {
    let log = "t=1 k=a n=2; k=a n=1; t=2 k=a n=1 drop=1; t=3 k=a n=1";
    for (lines, expected) in [
        ("let got = count(true by k)\nwhere !drop\ntrace by t", vec!["1", "4"]),
        ("trace by t\nlet got = count(true by k)\nwhere !drop", vec!["1", "3"]),
        ("trace by t\nwhere !drop\nlet got = count(true by k)", vec!["1", "2"]),
        ("trace by t\nstart when !drop\nlet got = count(true by k)", vec!["1", "2"]),
        ("repeat n\nlet got = count(true by k)\ntrace by t", vec!["1", "2", "4", "5"]),
        ("let got = count(true by k)\nwhere got > 2\ntrace by $row", vec!["3", "4"]),
        ("trace by floor(count(true by k) / 2)\nlet got = count(true)", vec!["1", "1", "2", "1"]),
        ("redact k\nlet got = count(k == \"a\" by k) + distinct(k by k)\ntrace by $row", vec!["2", "3", "4", "5"]),
    ] {
        assert_eq!(values_of_got(lines, log), expected, "{lines}");
    }
}

#[test]
fn a_new_trace_with_the_same_key_starts_afresh() {
    let lines = "trace by t\nend when last\nlet got = sum(x) + (if Y true then 100 else 0)";
    assert_eq!(values_of_got(lines, "t=1 x=1; t=1 x=2 last=1; t=1 x=4"), ["1", "103", "4"]);
}

#[test]
fn sums_are_exact_and_a_window_leaves_no_residue() {
    let lines = "time at\ntrace by t\nlet got = sum(x within 2s)";
    let log = "t=1 at=1 x=0.1; t=1 at=2 x=0.2; t=1 at=5 x=100000000000000000000; t=1 at=6 x=1; t=1 at=7 x=0.1234567; t=1 at=9";
    assert_eq!(
        values_of_got(lines, log),
        ["0.1", "0.3", "100000000000000000000", "100000000000000000001", "1.1234567", "0"]
    );
}

#[test]
fn idle_keys_are_freed_and_an_event_that_needed_one_is_counted() {
    let text = "time at\nwhere distinct(x within 10s by k) > 5\ntrace by $row\nproperty case: forall p: p.x == null";
    let record = |at: i64, key: i64| vec![("at", at.into()), ("k", key.into()), ("x", at.into())];
    let mut session = Session::live(text);
    session.push(&(0..500).map(|at| record(at, at)).collect::<Vec<_>>());
    let early = session.monitor.memory();
    session.push(&(500..5000).map(|at| record(at, at)).collect::<Vec<_>>());
    // What is left of a freed key is the key and a time.
    assert!(session.monitor.memory() < early + 4500 * 64, "{early} {}", session.monitor.memory());
    assert_eq!(out_of_order(session.push(&[record(7, -1)])), 0);
    assert_eq!(out_of_order(session.push(&[record(8, 3)])), 1);
}

#[test]
fn a_log_with_its_newest_event_first_is_no_sound_input_for_a_window() {
    let mut session = Session::live("time at\ntrace by t\nproperty case: forall p: G (count(true within 5s) < 9)");
    assert_eq!(out_of_order(session.say("t=1 at=30; t=1 at=20; t=1 at=10")), 2);
}

#[test]
fn a_witness_gives_the_value_the_window_and_the_key() {
    let text = "time at\nlet n = distinct(user within 5m by ip)\ntrace by $row\nproperty case: forall p: p.n < 2";
    let mut session = Session::live(text);
    session.say("at=1 ip=x user=a; at=2 ip=x user=b").verdict();
    let finding = &session.findings[0];
    assert_eq!(finding.fields[..], ["n", "distinct(user within 5m by ip)", "ip"]);
    assert_eq!(finding.witness[0].steps[0].values, ["2", "2", "x"].map(Value::parse));
}
