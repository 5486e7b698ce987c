//! Where nothing leaks, alarms are no more frequent than the level, and intervals hold the truth.

use hypermon_statistics::Settings;

use crate::EXACT;
use crate::streams::Value::{Number, Text};
use crate::streams::{Draw, World, run, two_classes};

/// A name, a tolerance and a stream.
pub const QUIET: &[(&str, f64, Draw)] = &[
    ("steady", 0.0, |w| two_classes(w, 0.5, |_, ms| ms)),
    ("a rare class", 0.0, |w| two_classes(w, 0.02, |_, ms| ms)),
    ("ties", 0.0, |w| (0, w.coin(0.3), Number((w.latency() / 10.0).round()))),
    ("no mean", 0.0, |w| (0, w.coin(0.2), Number(w.normal() / w.normal()))),
    ("many classes", 0.0, |w| (0, w.random.usize(..20), Number(w.latency()))),
    ("warm-up", 0.0, |w| (0, w.coin(0.1), Number(w.latency() - w.now as f64))),
    ("three turns in a warm-up", 0.0, |w| (0, w.now % 3, Number(w.latency() - w.now as f64))),
    ("bursts under load", 0.0, |w| (0, w.burst(&[50.0, 50.0]), Number(w.latency() + w.load()))),
    ("short bursts of pure load", 0.0, |w| (0, w.burst(&[3.0, 12.0, 5.0]), Number(w.load()))),
    ("bursts in a warm-up", 0.0, |w| (0, w.burst(&[2.0, 20.0]), Number(-(w.now as f64)))),
    ("night shift", 0.0, |w| (0, w.coin(0.5 + 0.4 * w.day()), Number(w.latency() + 4.0 * w.day()))),
    ("night shift on sparse routes", 0.0, |w| {
        (w.random.usize(..600), w.coin(0.5 + 0.4 * w.day()), Number(w.latency() + 4.0 * w.day()))
    }),
    ("a class that prefers slow routes", 0.0, |w| {
        let route = w.random.usize(..8);
        (route, w.coin(0.1 + 0.1 * route as f64), Number(w.latency() + 5.0 * route as f64))
    }),
    ("texts in an outage", 0.0, |w| (0, w.burst(&[9.0, 30.0]), Text(usize::from(w.load() > 4.0)))),
    ("texts among numbers", 0.0, |w| (0, w.coin(0.3), if w.coin(0.2) == 1 { Text(0) } else { Number(w.latency()) })),
    ("a shift at the tolerance", 1.0, |w| two_classes(w, 0.3, |_, ms| ms + 1.0)),
    ("tenths at the tolerance", 0.1, |w| {
        let class = w.coin(0.5);
        (0, class, Number((w.random.usize(..4) + class) as f64 / 10.0))
    }),
    ("four classes within the tolerance", 3.0, |w| {
        let class = w.random.usize(..4);
        (0, class, Number(w.latency() + class as f64))
    }),
];

/// A high level makes few runs enough: a test at exactly this level would exceed the bound once in 400 times.
#[test]
fn alarms_are_no_more_frequent_than_the_level() {
    for &(name, within, draw) in QUIET {
        let alarms =
            (0..12).filter(|&seed| run(draw, Settings { level: 0.1, within }, seed, 1500).decided_at().is_some());
        assert!(alarms.count() <= 5, "{name}");
    }
}

/// An unfair bet would show as evidence that grows with the stream.
#[test]
fn evidence_does_not_build_up() {
    for &(name, within, draw) in QUIET {
        let evidence = run(draw, Settings { within, ..EXACT }, 99, 12_000).evidence();
        assert!(evidence < 20.0, "{name}: {evidence}");
    }
}

#[test]
fn a_shift_that_is_there_is_not_ruled_out() {
    for seed in 0..20 {
        let test = run(|w| two_classes(w, 0.3, |_, ms| ms + 0.4), Settings { within: 1.0, ..EXACT }, seed, 1500);
        let shift = test.summary().ruled_out.unwrap().shift.unwrap();
        assert!((0.4..1.5).contains(&shift), "{shift}");
    }
}

#[test]
fn more_samples_rule_out_more() {
    let ruled_out = |samples| run(QUIET[0].2, EXACT, 1, samples).summary().ruled_out;
    assert_eq!(ruled_out(30), None);
    let few = ruled_out(1000).unwrap();
    let many = ruled_out(25_000).unwrap();
    assert!(many.shift.unwrap() < few.shift.unwrap() / 3.0 && many.share < few.share / 3.0, "{few:?} {many:?}");
}

#[test]
fn classes_that_never_meet_rule_out_nothing() {
    let by_stratum: Draw = |w| (w.now % 2, w.now % 2, Number(w.latency()));
    let by_time: Draw = |w| (0, w.now / 1000, Number(w.latency()));
    for draw in [by_stratum, by_time] {
        let summary = run(draw, EXACT, 1, 1999).summary();
        assert!(summary.compared < 8);
        assert_eq!(summary.ruled_out, None);
        assert!(summary.classes.iter().all(|class| !class.tested));
    }
}

/// Neither the classes nor the values are exchangeable here, so it is the sizes of the blocks that keep the bets even.
#[test]
fn classes_that_take_turns_on_a_pure_trend_raise_no_alarm() {
    for period in 2..=30 {
        for share in [1, period / 2] {
            let draw = |w: &mut World| (0, usize::from(w.now % period < share), Number(w.now as f64));
            assert_eq!(run(draw, Settings { level: 0.05, ..EXACT }, 1, 2000).decided_at(), None, "{share} of {period}");
        }
    }
}

#[test]
fn a_third_class_takes_nothing_from_what_is_known_of_the_second() {
    let draw: Draw = |w| (0, if w.now == 2990 { 2 } else { w.coin(0.5) }, Number(w.latency()));
    let tested: Vec<bool> = run(draw, EXACT, 1, 3000).summary().classes.iter().map(|class| class.tested).collect();
    assert_eq!(tested, [true, true, false]);
}

#[test]
fn the_interval_of_a_rate_holds_the_truth_at_every_look() {
    for (seed, usual) in (0..30).zip([0.02, 0.4].into_iter().cycle()) {
        let draw = |w: &mut World| {
            let class = w.coin(0.4);
            (0, class, Text(w.coin(usual + 0.2 * class as f64)))
        };
        for samples in [400, 1000, 3000] {
            for leak in run(draw, EXACT, seed, samples).summary().leaks {
                let excess = leak.shares[0].excess;
                assert!(excess.low <= 0.2 && 0.2 <= excess.high, "{excess:?} at {samples} of seed {seed}");
            }
        }
    }
}

#[test]
fn a_value_that_changes_with_each_release_does_not_look_sorted() {
    assert!(!run(|w| (0, w.coin(0.5), Number((w.now / 1000) as f64)), EXACT, 1, 5000).summary().looks_sorted);
}
