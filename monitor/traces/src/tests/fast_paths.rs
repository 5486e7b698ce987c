//! The tables and the sieve, each against the plainest way to the same result.

use std::collections::HashMap;

use fastrand::Rng;
use hypermon_specs::Value;

use super::{Record, Session, seeds};
use crate::Numbering;

#[test]
fn tuples_are_numbered_in_order_of_first_sight() {
    for seed in seeds(30) {
        let mut rng = Rng::with_seed(seed);
        let width = rng.usize(1..4);
        let (mut numbering, mut plain) = (Numbering::new(width), HashMap::new());
        for _ in 0..40 {
            let codes: Vec<u64> = (0..width * rng.usize(..30)).map(|_| rng.u64(..[400, 20, 8][width - 1])).collect();
            let number = |tuple: &[u64]| {
                let next = plain.len() as u32;
                *plain.entry(tuple.to_vec()).or_insert(next)
            };
            assert_eq!(numbering.numbers(&codes), codes.chunks(width).map(number).collect::<Vec<_>>());
        }
    }
}

#[test]
fn records_find_their_traces_whatever_their_keys() {
    for seed in seeds(200) {
        let mut rng = Rng::with_seed(seed);
        let (by_both, can_end) = (rng.bool(), rng.bool());
        let mut value = || match rng.u8(..30) {
            0 => Value::Null,
            kind => Value::parse(&format!(
                "{}{}",
                ["", "k", "a long key ", "9007199254740"][kind as usize % 4],
                rng.u8(100..104)
            )),
        };
        let records: Vec<Record> = (0..150).map(|_| vec![("t", value()), ("u", value()), ("x", value())]).collect();

        let (mut expected, mut running) = (Vec::<(Vec<Value>, Vec<Value>)>::new(), HashMap::new());
        for record in &records {
            let key: Vec<Value> = record[..1 + usize::from(by_both)].iter().map(|(_, value)| value.clone()).collect();
            if !key.contains(&Value::Null) {
                let place = *running.entry(key.clone()).or_insert_with(|| {
                    expected.push((key.clone(), Vec::new()));
                    expected.len() - 1
                });
                expected[place].1.push(record[2].1.clone());
                running.retain(|known, _| !(can_end && *known == key && record[2].1 == Value::Int(100)));
            }
        }

        let (key, end) = (if by_both { "t, u" } else { "t" }, if can_end { "end when x == 100" } else { "" });
        let text = format!("trace by {key}\n{end}\nproperty case: forall p: G (p.x != 1)");
        let mut session = Session::new(&text, super::options(rng.usize(..3)));
        for batch in records.chunks(rng.usize(1..60)) {
            session.push(batch);
            if rng.u8(..20) == 0 {
                session.reload(&text);
            }
        }
        session.monitor.settle();
        let outline = |(_, trace): (u32, hypermon_stored::Trace)| {
            (trace.key, trace.steps.into_iter().flat_map(|step| step.values).collect())
        };
        assert_eq!(session.monitor.saved_traces().map(outline).collect::<Vec<_>>(), expected, "{text}");
    }
}

/// The values `x` and `y`, and the trace's `role`.
type Point = [f64; 3];
type Relation = fn(Point, Point) -> bool;

fn metres([lat, lon, _]: Point, [other_lat, other_lon, _]: Point) -> f64 {
    let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let across = lat.to_radians().cos() * other_lat.to_radians().cos() * haversine(lon - other_lon);
    2.0 * hypermon_specs::EARTH_RADIUS * (haversine(lat - other_lat) + across).sqrt().asin()
}

/// Most points have no partner here, so that they sleep through several sweeps before one wakes them.
#[test]
fn the_sieve_loses_no_partner() {
    let relations: [(&str, Relation); 10] = [
        ("p.x < q.x & p.y > q.y", |p, q| p[0] < q[0] && p[1] > q[1]),
        ("p.x <= q.x & p.y >= q.y + 1", |p, q| p[0] <= q[0] && p[1] >= q[1] + 1.0),
        ("abs(p.x - q.x) <= 1", |p, q| (p[0] - q[0]).abs() <= 1.0),
        ("abs(p.x - q.x) < 3 & abs(p.y - q.y) <= 1", |p, q| (p[0] - q[0]).abs() < 3.0 && (p[1] - q[1]).abs() <= 1.0),
        ("p.x < q.x & q.x - p.x <= 4 & p.y > q.y", |p, q| p[0] < q[0] && q[0] - p[0] <= 4.0 && p[1] > q[1]),
        ("abs(q.x - p.x - 5) <= 1 & abs(p.y - q.y + 4) <= 2", |p, q| {
            (q[0] - p[0] - 5.0).abs() <= 1.0 && (p[1] - q[1] + 4.0).abs() <= 2.0
        }),
        ("p.role & !q.role & abs(p.x - q.y) <= 0.5", |p, q| p[2] != 0.0 && q[2] == 0.0 && (p[0] - q[1]).abs() <= 0.5),
        ("p.role & abs(p.y - q.y) <= 1", |p, q| p[2] != 0.0 && (p[1] - q[1]).abs() <= 1.0),
        ("distance(p.x, p.y, q.x, q.y) < 9", |p, q| metres(p, q) < 9.0),
        ("abs(p.role - q.role) < 1 & distance(p.x, p.y, q.x, q.y) < 9", |p, q| p[2] == q[2] && metres(p, q) < 9.0),
    ];
    let (mut involved, mut traces) = (0, 0);
    for seed in seeds(300) {
        let mut rng = Rng::with_seed(seed);
        let (relation, holds) = relations[seed as usize % relations.len()];
        let (lat, lon) = [(47.0, 8.0), (-70.0, 180.0), (0.0, 0.0)][rng.usize(..3)];
        let mut point = || match relation.contains("distance") {
            true => {
                let (north, east) = ((rng.f64() - 0.5) / 500.0, (rng.f64() - 0.5) / 500.0);
                [lat + north, (lon + east + 180.0).rem_euclid(360.0) - 180.0, rng.u8(..2).into()]
            }
            false => {
                let (x, slip) =
                    (f64::from(rng.i32(-900..900)) / 2.0, if rng.u8(..8) == 0 { rng.i32(-9..9) } else { 0 });
                [x, x + f64::from(slip), rng.u8(..2).into()]
            }
        };
        let steps: Vec<Vec<Point>> = (0..2).map(|_| (0..60).map(|_| point()).collect()).collect();
        let meets = |p: usize, q: usize| p != q && steps.iter().any(|step| holds(step[p], step[q]));
        let expected = (0..60).filter(|&p| (0..60).any(|q| meets(p, q) || meets(q, p))).count() as u64;

        let record = |(trace, [x, y, role]): (u64, Point)| {
            vec![("t", trace.into()), ("x", x.into()), ("y", y.into()), ("role", role.into())]
        };
        let records: Vec<Record> = steps.iter().flat_map(|step| (0..).zip(step.clone()).map(record)).collect();
        // `p != q` inside and outside the temporal operator make different plans.
        let body = if rng.bool() { format!("p != q & F ({relation})") } else { format!("F (p.t != q.t & {relation})") };
        let text = format!("trace by t\nproperty case: exists p, q: {body}");
        let mut session = Session::new(&text, super::options(rng.usize(..3)));
        records.chunks(rng.usize(1..50)).for_each(|batch| _ = session.push(batch));
        assert_eq!(session.finish().involved, expected, "seed {seed}: {text}");
        (involved, traces) = (involved + expected, traces + 60);
    }
    assert!((traces / 20..traces / 2).contains(&involved), "{involved} of {traces} are involved");
}

/// A product with a field is no band, so its twin is judged pair by pair.
#[test]
fn constants_that_cancel_hide_no_partner_on_a_boundary() {
    for seed in seeds(200) {
        let mut rng = Rng::with_seed(seed);
        let (bulk, order) = ([86_400, 1_700_000_000][rng.usize(..2)], ["<", "<=", ">", ">="][rng.usize(..4)]);
        let (tenths, is_absolute, replay) = (rng.u8(1..4), rng.bool(), rng.bool());
        let first = rng.u8(..9);
        let record = |tenths: u8| vec![("x", (f64::from(tenths) / 10.0).into()), ("one", Value::Int(1))];
        let involved = |factor: &str| {
            let sum = format!("(q.x{factor} - p.x + {bulk})");
            let left = if is_absolute { format!("abs{sum}") } else { sum };
            let text = format!("trace by $row\nproperty case: exists p, q: p.x < q.x & {left} {order} {bulk}.{tenths}");
            let mut session = Session::new(&text, super::options(replay.into()));
            session.push(&[record(first), record(first + tenths)]).finish().involved
        };
        assert_eq!(involved(""), involved(" * p.one"), "seed {seed}");
    }
}
