//! Each kind of leak is found, and described as what it is.

use hypermon_statistics::{Interval, Leak, Outcome, Pattern, Settings};

use crate::EXACT;
use crate::streams::Value::{Number, Text};
use crate::streams::{Draw, run, two_classes};

fn leaks(draw: Draw, settings: Settings, samples: usize) -> Vec<Leak> {
    let summary = run(draw, settings, 1, samples).summary();
    assert!(summary.decided_at.is_some());
    summary.leaks
}

#[track_caller]
fn assert_holds(interval: Interval, truth: f64) {
    assert!(interval.low <= truth && truth <= interval.high && interval.excludes_zero(), "{interval:?}");
}

#[test]
fn a_shift_is_found_and_measured_under_load() {
    let draw: Draw = |w| {
        let class = w.coin(0.3);
        (0, class, Number(w.latency() + w.load() + class as f64))
    };
    let leak = &leaks(draw, EXACT, 6000)[0];
    assert_eq!((leak.class.as_str(), leak.against.as_deref(), leak.pattern), ("c1", Some("c0"), Pattern::Shift));
    assert_holds(leak.shift.unwrap(), 1.0);
    assert!((100..2500).contains(&leak.samples_to_tell), "{}", leak.samples_to_tell);
    for class in &leak.classes {
        assert_eq!(class.histogram.iter().map(|bar| bar.count).sum::<u64>(), class.samples);
    }
}

#[test]
fn a_constant_difference_is_given_exactly() {
    let leak = &leaks(|w| (0, w.now % 2, Number((512 + 17 * (w.now % 2)) as f64)), EXACT, 150)[0];
    assert_eq!(leak.shift, Some(Interval { estimate: 17.0, low: 17.0, high: 17.0 }));
    assert_eq!(leak.classes[0].quantiles.unwrap().p50, 529.0);
}

#[test]
fn a_rare_slow_path_is_found_even_with_a_tolerance() {
    for within in [0.0, 1.0] {
        let draw: Draw = |w| two_classes(w, 0.5, |w, ms| ms + 30.0 * w.coin(0.04) as f64);
        let leak = &leaks(draw, Settings { within, ..EXACT }, 20_000)[0];
        assert_eq!((leak.class.as_str(), leak.pattern), ("c1", Pattern::Tail));
        assert!(matches!(leak.shares[0].outcome, Outcome::Above(ms) if ms > 24.0), "{:?}", leak.shares);
    }
}

#[test]
fn a_change_of_spread_is_found() {
    let leak = &leaks(|w| two_classes(w, 0.5, |_, ms| 19.5 + (ms - 19.5) * 1.4), EXACT, 6000)[0];
    assert_eq!((leak.class.as_str(), leak.pattern, leak.shares.len()), ("c1", Pattern::Spread, 2));
}

#[test]
fn a_text_that_one_class_gets_more_often_is_named() {
    let draw: Draw = |w| {
        let class = w.coin(0.5);
        (0, class, Text(if w.coin(0.02 + 0.08 * class as f64) == 1 { 9 } else { w.random.usize(..3) }))
    };
    let leak = &leaks(draw, EXACT, 5000)[0];
    assert_eq!((leak.class.as_str(), leak.pattern, leak.shift), ("c1", Pattern::Text, None));
    assert_eq!(leak.shares[0].outcome, Outcome::Text("t9".into()));
    assert_holds(leak.shares[0].excess, 0.08);
}

#[test]
fn the_leaking_strata_are_named() {
    let draw: Draw = |w| {
        let (route, class) = (w.random.usize(..8), w.coin(0.5));
        (route, class, Number(w.latency() + (5 * route + class * [0, 0, 0, 4, 0, 2, 0, 0][route]) as f64))
    };
    let strata: Vec<String> = leaks(draw, EXACT, 8000).into_iter().filter_map(|leak| leak.stratum).collect();
    assert_eq!(strata, ["r3", "r5"]);
}

#[test]
fn a_leak_spread_thinly_over_strata_is_found_in_their_pool() {
    let draw: Draw = |w| {
        let (route, class) = (w.random.usize(..40), w.coin(0.5));
        (route, class, Number(w.latency() + route as f64 + 0.5 * class as f64))
    };
    let leak = &leaks(draw, EXACT, 8000)[0];
    assert_eq!(leak.stratum, None);
    assert_holds(leak.shift.unwrap(), 0.5);
}

#[test]
fn two_classes_too_far_apart_are_found_though_each_is_near_the_rest() {
    let draw: Draw = |w| {
        let class = w.random.usize(..3);
        (0, class, Number(w.normal() + 0.65 * class as f64))
    };
    let leak = &leaks(draw, Settings { within: 1.0, ..EXACT }, 8000)[0];
    assert_eq!((leak.class.as_str(), leak.against.as_deref()), ("c2", Some("c0")));
    assert_holds(leak.shift.unwrap(), 1.3);
}

#[test]
fn a_leak_that_begins_late_is_found_soon_after() {
    let draw: Draw = |w| two_classes(w, 0.5, |w, ms| if w.now > 50_000 { ms + 2.0 } else { ms });
    let summary = run(draw, EXACT, 1, 51_000).summary();
    assert!(summary.decided_at.unwrap() > 50_000);
    assert!(summary.leaks[0].samples_to_tell < 500);
    assert!(summary.evidence.len() <= 130 && summary.evidence.is_sorted_by_key(|point| point.samples));
}

#[test]
fn two_rare_codes_are_told_apart_though_both_are_high() {
    let draw: Draw = |w| {
        let class = w.coin(0.5);
        (0, class, Number(if w.coin(0.004) == 1 { [401.0, 403.0][class] } else { 200.0 }))
    };
    let leak = &leaks(draw, EXACT, 30_000)[0];
    assert!(matches!(&leak.shares[0].outcome, Outcome::Text(code) if code.starts_with("40")), "{leak:?}");
    assert_eq!(leak.classes[0].values.len(), 2);
}

#[test]
fn a_leak_is_found_among_many_tests_on_one_budget() {
    let settings = Settings { level: 0.01 / 40.0, ..EXACT };
    let found = (0..40).filter(|&field| {
        let shift = if field == 7 { 1.5 } else { 0.0 };
        run(|w| two_classes(w, 0.5, |_, ms| ms + shift), settings, field, 1200).decided_at().is_some()
    });
    assert_eq!(found.collect::<Vec<_>>(), [7]);
}

#[test]
fn the_rate_of_a_text_among_numbers_is_that_of_all_samples() {
    let draw: Draw = |w| {
        let class = w.coin(0.5);
        (0, class, if w.coin(0.02 * class as f64) == 1 { Text(0) } else { Number(w.latency()) })
    };
    let leak = &leaks(draw, EXACT, 20_000)[0];
    let share = leak.shares.iter().find(|share| share.outcome == Outcome::Text("t0".into())).unwrap();
    assert_holds(share.excess, 0.02);
}
