//! Random formulas, endings, interleavings and restarts.

use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;
use hypermon_outcome::WitnessTrace;
use hypermon_specs::{Bound, Quantifier, Spec, Value};

use super::generate::{Generator, VARIABLES};
use super::reference::{Body, Trace, tuples};
use super::{Record, Session, field, seeds};
use crate::Options;
use crate::plan::premise::Premise;

fn generators(cases: u64) -> impl Iterator<Item = Generator> {
    seeds(cases).map(|seed| Generator { rng: Rng::with_seed(seed), variables: [2, 2, 3, 2, 1, 2][seed as usize % 6] })
}

/// Records with the key `t`, and the traces that they must make, in order of key.
struct Log {
    records: Vec<Record>,
    traces: Vec<(Vec<Record>, bool)>,
}

fn event(generator: &mut Generator, trace: usize, last: bool) -> Record {
    let data = ["a", "x", "y"].map(|name| (name, generator.value(name)));
    data.into_iter().chain([("t", (trace as u64).into()), ("last", last.into())]).collect()
}

fn interleaved(generator: &mut Generator, can_end: bool) -> Log {
    let mut traces: Vec<(Vec<Record>, bool)> = Vec::new();
    let longest = generator.pick(&[2, 4, 4, 9]);
    for trace in 0..generator.rng.usize(1..[12, 9, 6][generator.variables - 1]) {
        let (length, ended) = (generator.rng.usize(1..=longest), can_end && generator.rng.u8(..3) > 0);
        let mut events: Vec<Record> =
            (1..=length).map(|step| event(generator, trace, ended && step == length)).collect();
        // Twins and shared openings are what the indexes and the fallback save on.
        if trace > 0 && generator.rng.bool() {
            let model = &traces[generator.rng.usize(..trace)].0;
            events
                .iter_mut()
                .zip(model)
                .take(generator.rng.usize(1..10))
                .for_each(|(event, model)| event[..3].clone_from_slice(&model[..3]));
        }
        traces.push((events, ended));
    }
    let mut order: Vec<usize> =
        traces.iter().enumerate().flat_map(|(trace, (events, _))| vec![trace; events.len()]).collect();
    generator.rng.shuffle(&mut order);
    let mut rests: Vec<_> = traces.iter().map(|(events, _)| events.iter()).collect();
    Log { records: order.into_iter().filter_map(|trace| rests[trace].next().cloned()).collect(), traces }
}

fn reference_traces(spec: &Spec, log: &Log, all_ended: bool) -> Vec<Trace> {
    let values = |record: &Record| spec.fields.iter().map(|wanted| field(record, &wanted.path)).collect();
    log.traces
        .iter()
        .map(|(events, ended)| Trace { steps: events.iter().map(values).collect(), ended: *ended || all_ended })
        .collect()
}

fn number(trace: &WitnessTrace) -> usize {
    trace.key[0].as_f64().unwrap() as usize
}

/// Runs the log in random batches, now and then through a restart, and compares with the reference.
fn compare(generator: &mut Generator, text: &str, options: Options, log: &Log, first_key: usize) {
    let mut session = Session::new(text, options.clone());
    for batch in log.records.chunks(generator.rng.usize(1..=log.records.len())) {
        session.push_wave(batch.chunks(3));
        match generator.rng.usize(..3 * log.records.len() / batch.len()) {
            0 => _ = session.reload(text),
            1 | 2 => _ = session.verdict(),
            _ => {}
        }
    }
    let (verdict, spec) = (session.finish(), session.monitor.spec().clone());
    let property = &spec.scopes[0].properties[0];
    let counting = matches!(property.quantifier, Quantifier::Counting { .. });
    let (body, traces) = (Body::new(&property.body), reference_traces(&spec, log, options.end_traces || counting));
    let decides = |tuple: &[usize]| body.judge(&traces, tuple) == Some(property.quantifier != Quantifier::Forall);
    let context = || format!("{text}\n{:?}\n{:?}", log.records, session.monitor.explain()[0].plan);
    let expected: BTreeSet<usize> = match property.quantifier {
        Quantifier::Counting { bound, by } => {
            let label = |q: usize| by.map_or((q as u64).into(), |slot| traces[q].steps[0][slot].clone());
            let partners = |p: usize| {
                (0..traces.len()).filter(|&q| decides(&[p, q])).map(label).collect::<HashSet<Value>>().len() as u32
            };
            let mut counts = vec![0; verdict.partner_counts.len()];
            for p in 0..traces.len() {
                counts[(partners(p) as usize).min(verdict.partner_counts.len() - 1)] += 1;
            }
            assert_eq!(verdict.partner_counts, counts, "{}", context());
            let fails = |&p: &usize| match bound {
                Bound::AtLeast(bound) => partners(p) < bound,
                Bound::AtMost(bound) => partners(p) > bound,
            };
            (0..traces.len()).filter(fails).collect()
        }
        _ => tuples(traces.len(), property.variables.len()).filter(|tuple| decides(tuple)).flatten().collect(),
    };
    let newcomers = session.findings.iter().flat_map(|finding| &finding.witness).filter(|trace| trace.new);
    assert_eq!(newcomers.map(|trace| number(trace) - first_key).collect::<BTreeSet<_>>(), expected, "{}", context());
    assert_eq!((verdict.involved, verdict.traces), (expected.len() as u64, traces.len() as u64), "{}", context());
    // Under `step every` the premise reads the time, which the reference's traces lack.
    if let (Some(tested), None) =
        (verdict.coverage.and_then(|coverage| coverage.tested), spec.scopes[0].clock.step_every)
    {
        let premise = Body::new(&Premise::of(&spec.scopes[0], property).body());
        let meets = |tuple: &Vec<usize>| premise.judge(&traces, tuple) == Some(true);
        let met: HashSet<usize> = tuples(traces.len(), property.variables.len()).filter(meets).flatten().collect();
        assert_eq!(tested, met.len() as u64, "the traces that met the premise: {}", context());
    }
    for finding in &session.findings {
        let tuple: Vec<usize> = finding.witness.iter().map(|trace| number(trace) - first_key).collect();
        let is_witness = if counting { tuple[1..].iter().all(|&q| decides(&[tuple[0], q])) } else { decides(&tuple) };
        assert!(is_witness, "{tuple:?} decides nothing: {}", context());
    }
}

fn quantified(generator: &mut Generator) -> String {
    let (variables, body) = (VARIABLES[..generator.variables].join(", "), generator.body());
    match generator.rng.u8(..5) {
        0 => format!("exists {variables}: {body}"),
        1 => format!("exists {variables}: !({body})"),
        _ => format!("forall {variables}: {body}"),
    }
}

fn counting(generator: &mut Generator, body: &str) -> String {
    let (bound, by) = (generator.pick(&["1", "2", "3", "at most 1", "at most 2"]), generator.pick(&["", "", " by y"]));
    format!("forall p exists {bound} q{by}: {}({body})", generator.pick(&["", "!"]))
}

#[test]
fn alternation_free_properties() {
    for mut generator in generators(1500) {
        let (can_end, end_traces) = (generator.rng.bool(), generator.rng.u8(..6) == 0);
        let text = format!(
            "trace by t\n{}\nproperty case: {}",
            if can_end { "end when last" } else { "" },
            quantified(&mut generator)
        );
        let log = interleaved(&mut generator, can_end);
        compare(&mut generator, &text, Options { end_traces, ..super::options(log.records.len()) }, &log, 0);
    }
}

/// Here a trace's paths wait for company.
#[test]
fn one_wait_after_another() {
    for mut generator in generators(400) {
        generator.variables = generator.variables.max(2);
        let (can_end, body) = (generator.rng.bool(), generator.nested_waits());
        let (ending, variables) =
            (if can_end { "end when last" } else { "" }, VARIABLES[..generator.variables].join(", "));
        let text = format!("trace by t\n{ending}\nproperty case: forall {variables}: {body}");
        let log = interleaved(&mut generator, can_end);
        compare(&mut generator, &text, super::options(log.records.len()), &log, 0);
    }
}

#[test]
fn counting_properties() {
    for mut generator in generators(500) {
        generator.variables = 2;
        let body = generator.body();
        let text = format!("trace by t\nproperty case: {}", counting(&mut generator, &body));
        let log = interleaved(&mut generator, false);
        compare(&mut generator, &text, Options::default(), &log, 0);
    }
}

/// Here most traces have more twins than a count needs.
#[test]
fn counting_among_many_twins() {
    for mut generator in generators(100) {
        generator.variables = 2;
        let body = format!("{}({})", generator.pick(&["", "p != q & "]), generator.body());
        let text = format!("trace by t\nproperty case: {}", counting(&mut generator, &body));
        let originals = interleaved(&mut generator, false).traces;
        let mut log = Log { records: Vec::new(), traces: Vec::new() };
        for trace in 0..30 {
            let (mut events, ended) = originals[generator.rng.usize(..originals.len().min(2))].clone();
            for (_, key) in events.iter_mut().flatten().filter(|(name, _)| *name == "t") {
                *key = (trace as u64).into();
            }
            log.records.extend(events.clone());
            log.traces.push((events, ended));
        }
        compare(&mut generator, &text, Options::default(), &log, 0);
    }
}

#[test]
fn clock_intervals_with_gaps() {
    for mut generator in generators(400) {
        let (replay, can_end) = (generator.rng.bool(), generator.rng.bool());
        let text = format!(
            "time at\ntrace by t\n{}\nstep every 10s\nproperty case: {}",
            if can_end { "end when last" } else { "" },
            quantified(&mut generator)
        );
        let (mut log, mut interval) = (Log { records: Vec::new(), traces: Vec::new() }, 0);
        for place in 0..generator.rng.usize(1..14) {
            interval += if place == 0 { 0 } else { generator.pick(&[0, 0, 0, 1, 1, 2, 9]) };
            let running: Vec<usize> = (0..log.traces.len()).filter(|&trace| !log.traces[trace].1).collect();
            let trace = running.get(generator.rng.usize(..=running.len().min(3))).copied().unwrap_or(log.traces.len());
            let last = can_end && generator.rng.u8(..4) == 0;
            let record =
                [event(&mut generator, trace, last), vec![("at", (1005 + 10 * interval as u64).into())]].concat();
            log.traces.resize(log.traces.len().max(trace + 1), (Vec::new(), false));
            log.traces[trace].0.resize(interval, Vec::new());
            log.traces[trace].0.push(record.clone());
            log.traces[trace].1 = last;
            log.records.push(record);
        }
        log.traces
            .iter_mut()
            .filter(|(_, ended)| !ended)
            .for_each(|(events, _)| events.resize(interval + 1, Vec::new()));
        if replay && generator.rng.bool() {
            log.records.sort_by_key(|record| std::cmp::Reverse(field(record, "t").as_f64().unwrap() as u64));
        }
        compare(&mut generator, &text, super::options(2 * usize::from(replay)), &log, 0);
    }
}

#[test]
fn orderings_bands_and_distances() {
    for mut generator in generators(250) {
        let demand = |generator: &mut Generator| {
            let (order, (p, q)) = (generator.pick(&["<", "<=", ">", ">="]), generator.pick(&[("p", "q"), ("q", "p")]));
            let (field, not) = (generator.pick(&["x", "y"]), generator.pick(&["", "", "!"]));
            let metres = generator.pick(&[0, 3, 40, 200_000, 15_000_000, 30_000_000]);
            match generator.rng.u8(..10) {
                9 => format!("{not}(abs({p}.x - {q}.x) {order} 1)"),
                0 | 1 => format!("{not}({p}.{field} {order} {q}.{field})"),
                2 => format!("{not}({p}.{field} - {q}.{field} {order} {})", generator.rng.i8(-3..4)),
                3 => format!("{not}(abs({p}.{field} - {q}.{field} + 1) / 2 {order} 2)"),
                4 => format!("{not}(3 {order} abs(2 * ({p}.x - {q}.y) - 1))"),
                5 | 6 => format!("{not}(distance({p}.lat, {p}.lon, {q}.lat, {q}.lon) {order} {metres})"),
                7 => format!("{p}.{field} != {q}.{field}"),
                _ => generator.pick(&["p != q", "p.a", "!q.a", "p.x * q.y < 9", "p.a == q.a"]).into(),
            }
        };
        let body = (0..generator.rng.u8(1..5)).map(|_| demand(&mut generator)).collect::<Vec<_>>().join(" & ");
        let property =
            if generator.rng.u8(..3) == 0 { counting(&mut generator, &body) } else { format!("exists p, q: {body}") };
        let (centre, spread) =
            (generator.pick(&[(47.0, 8.0), (0.0, 180.0), (89.9999, 0.0)]), generator.pick(&[1e-4, 1e-3, 5.0, 200.0]));
        let (offset, wild) = (generator.pick(&[0, 0, 1 << 60]), generator.pick(&[0, 0, 6]));
        let mut record = || -> Record {
            let mut around = |centre: f64| centre + (generator.rng.f64() - 0.5) * spread;
            let (lat, lon) = (around(centre.0), (around(centre.1) + 180.0).rem_euclid(360.0) - 180.0);
            let numbers = [
                ("lat", lat.into()),
                ("lon", lon.into()),
                ("x", (offset + generator.rng.i64(0..40)).into()),
                ("y", (offset + generator.rng.i64(0..9)).into()),
            ];
            let numbers = numbers.map(|(name, number)| {
                (
                    name,
                    if generator.rng.u8(..40) < wild {
                        generator.pick(&[None, Some("a"), Some("some text")]).into()
                    } else {
                        number
                    },
                )
            });
            numbers.into_iter().chain([("a", generator.value("a"))]).collect()
        };
        let records: Vec<Record> = (0..40).map(|_| record()).collect();
        let options = super::options(generator.rng.usize(..4));
        let log = Log { traces: records.iter().map(|record| (vec![record.clone()], true)).collect(), records };
        compare(&mut generator, &format!("trace by $row\nproperty case: {property}"), options, &log, 1);
    }
}
