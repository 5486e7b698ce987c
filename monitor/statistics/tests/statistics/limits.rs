//! Saved state, bounded memory and extreme values.

use hypermon_statistics::{IndependenceTest, Limit, Settings};

use crate::EXACT;
use crate::streams::Value::{Number, Text};
use crate::streams::{Draw, observe, rows, run};

fn saved(test: &IndependenceTest) -> Vec<u8> {
    postcard::to_stdvec(test).unwrap()
}

#[test]
fn a_test_that_is_saved_and_read_back_ends_the_same() {
    let draw: Draw = |w| {
        let class = w.random.usize(..3);
        (w.random.usize(..5), class, if w.coin(0.1) == 1 { Text(class) } else { Number(w.latency() + class as f64) })
    };
    for within in [0.0, 0.5] {
        let settings = Settings { within, ..EXACT };
        let mut test = IndependenceTest::new(settings);
        for (place, row) in rows(draw, 1).take(3000).enumerate() {
            observe(&mut test, row);
            if place % 397 == 0 {
                test = postcard::from_bytes(&saved(&test)).unwrap();
            }
        }
        test.finish();
        let unbroken = run(draw, settings, 1, 3000);
        assert!(test == unbroken);
        assert_eq!(test.summary(), unbroken.summary());
    }
}

#[test]
fn state_stops_growing() {
    let draw: Draw = |w| (0, w.coin(0.5), Number(w.latency() * w.now as f64));
    assert!(saved(&run(draw, EXACT, 1, 60_000)).len() < 48 * 1024);
}

#[test]
fn each_limit_is_reported_and_a_leak_past_it_is_still_found() {
    let cases: [(&[Limit], f64, Draw); 5] = [
        (&[Limit::Strata], 0.0, |w| {
            (w.now / 4, w.now % 2, Number(w.latency() + (w.now % 2 * (w.now / 3000) * 9) as f64))
        }),
        (&[Limit::Classes], 0.0, |w| if w.coin(0.5) == 1 { (0, 0, Number(1.0)) } else { (0, w.now, Number(2.0)) }),
        (&[Limit::Texts], 0.0, |w| (0, w.now % 2, Text(if w.now < 100 || w.now % 2 == 0 { w.now } else { 0 }))),
        (&[Limit::Groups, Limit::Comparisons], 0.0, |w| {
            let class = w.random.usize(..40);
            (w.now / 30, class, Number(w.latency() + if class == 0 && w.now > 4000 { 900.0 } else { 0.0 }))
        }),
        (&[Limit::PairedClasses], 1.0, |w| (0, w.now % 9, Number((w.now % 9) as f64))),
    ];
    for (limits, within, draw) in cases {
        let summary = run(draw, Settings { within, ..EXACT }, 1, 12_000).summary();
        assert_eq!(summary.limits, limits);
        assert!(!summary.leaks.is_empty(), "{limits:?}");
    }
}

#[test]
fn extreme_numbers_leave_every_figure_finite() {
    const EXTREMES: [f64; 8] = [f64::MAX, f64::MIN, f64::NAN, f64::INFINITY, 0.0, -0.0, 5e-324, 1.0];
    for within in [0.0, 1e300, f64::MAX] {
        for (first, count) in [(0, 8), (0, 1), (4, 3), (6, 1)] {
            let draw = |w: &mut crate::streams::World| {
                let place = w.random.usize(..count);
                (0, place % 2, Number(EXTREMES[first + place]))
            };
            let summary = run(draw, Settings { within, ..EXACT }, 1, 1500).summary();
            let shown = format!("{summary:?}");
            assert!(!shown.contains(" NaN") && !shown.contains(" inf") && !shown.contains("-inf"), "{shown}");
        }
    }
}

/// Daemons and clusters store this layout. The file is generated: it is this stream's first 300 samples.
#[test]
fn a_test_that_was_saved_by_an_earlier_build_goes_on() {
    let draw: Draw = |w| {
        let class = w.coin(0.5);
        (w.now % 2, class, if w.now % 9 == 0 { Text(class) } else { Number(w.random.usize(..3) as f64) })
    };
    let mut fresh = IndependenceTest::new(EXACT);
    rows(draw, 1).take(300).for_each(|row| observe(&mut fresh, row));
    if std::env::var_os("HYPERMON_WRITE_FIXTURE").is_some() {
        std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/statistics/saved.postcard"), saved(&fresh)).unwrap();
    }
    let bytes = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/statistics/saved.postcard")).unwrap();
    let (mut test, rest): (IndependenceTest, _) = postcard::take_from_bytes(&bytes).unwrap();
    assert_eq!((rest.len(), test.summary().classes), (0, fresh.summary().classes));
    rows(draw, 1).take(2000).skip(300).for_each(|row| observe(&mut test, row));
    assert!(test.decided_at().is_some());
}
