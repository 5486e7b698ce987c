//! The list of meetings against its definition, on all pairs of fixes.

use hypermon_outcome::Meeting;
use hypermon_specs::{Value, haversine};

use super::{BRIDGED_GAP, Fix, MOST_MEETINGS, MeetingLog};

const PEOPLE: i64 = 4;

fn reference(fixes: &[(i64, Fix)], metres: f64, seconds: f64) -> Vec<Meeting> {
    let is_near = |a: &Fix, b: &Fix| {
        (a.time - b.time).abs() <= seconds && haversine(a.place[0], a.place[1], b.place[0], b.place[1]) < metres
    };
    let mut all = Vec::new();
    for (one, other) in (0..PEOPLE).flat_map(|one| (one + 1..PEOPLE).map(move |other| (one, other))) {
        let of_pair: Vec<_> = fixes.iter().filter(|(who, _)| [one, other].contains(who)).collect();
        let mut together = of_pair.clone();
        together.retain(|(who, fix)| of_pair.iter().any(|(partner, near)| partner != who && is_near(fix, near)));
        together.sort_by(|a, b| a.1.order(&b.1));
        for run in together.chunk_by(|a, b| b.1.time - a.1.time <= seconds.max(BRIDGED_GAP)) {
            let Fix { time, place, file, line } = run[0].1.clone();
            let who = [one, other].map(|who| vec![Value::Int(who)]);
            all.push(Meeting { who, start: time, end: run[run.len() - 1].1.time, place: Some(place), file, line });
        }
    }
    all.sort_by(|a, b| a.start.total_cmp(&b.start));
    all
}

#[test]
fn lists_what_all_pairs_of_fixes_give_in_any_order_and_through_restarts() {
    let mut meetings = 0;
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let [north, east] = random.choice([[48.0, 16.0], [0.0, 179.9999], [89.998, 0.0], [-33.0, -70.0]]).unwrap();
        let metres = random.choice([0.5, 25.0, 200.0]).unwrap();
        let seconds = random.choice([0.0, 60.0, 900.0, 2400.0]).unwrap();
        let degrees = random.choice([0.0002, 0.002]).unwrap();
        let ticks = random.choice([20, 600]).unwrap();
        let mut fixes = Vec::new();
        for line in 0..random.u64(2..120) {
            let mut near = |centre: f64| centre + f64::from(random.u8(..8)) / 8.0 * degrees;
            let place = [near(north), (near(east) + 180.0) % 360.0 - 180.0];
            let time = f64::from(random.i32(-ticks..ticks)) * 30.0;
            fixes.push((random.i64(0..PEOPLE), Fix { time, place, file: "f".into(), line }));
        }

        let mut log = MeetingLog::new(metres, seconds);
        for (count, (who, fix)) in fixes.iter().enumerate() {
            if random.u8(..40) == 0 {
                log.restart(log.list(), true);
                fixes[..count].iter().for_each(|(who, fix)| log.add(&[Value::Int(*who)], fix.clone()));
            }
            log.add(&[Value::Int(*who)], fix.clone());
            if random.u8(..10) == 0 {
                log.update();
            }
        }
        log.update();
        assert_eq!(log.list(), reference(&fixes, metres, seconds), "seed {seed}");
        meetings += log.list().len();
    }
    assert!(meetings > 1000, "{meetings}");
}

#[test]
fn a_crowd_stops_the_list_and_says_so() {
    let mut log = MeetingLog::new(25.0, 60.0);
    for who in 0..1000 {
        log.add(&[Value::Int(who)], Fix { time: 0.0, place: [48.0, 16.0], file: "f".into(), line: 1 });
    }
    log.update();
    assert!(!log.is_complete());
    assert!((MOST_MEETINGS..MOST_MEETINGS + 1000).contains(&log.pairs()));
}
