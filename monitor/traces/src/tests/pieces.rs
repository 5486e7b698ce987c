//! Evictions and snapshots that are prepared in pieces while events come, against those that are made at once.

use std::time::Instant;

use fastrand::Rng;

use super::generate::Generator;
use super::{Record, Session, seeds};
use crate::Options;

/// Two monitors that get the same events, of which only the first prepares anything, or drops its indexes.
struct Twins {
    generator: Generator,
    preparing: Session,
    plain: Session,
    text: String,
    time: u64,
}

impl Twins {
    fn new(seed: u64) -> Self {
        let mut generator = Generator { rng: Rng::with_seed(seed), variables: 2 };
        let line = generator.pick(&["", "", "end when last", "step every 4s"]);
        let text = format!("time at\ntrace by t\n{line}\nproperty case: forall p, q: {}", generator.body());
        let most_index_bytes = generator.pick(&[None, None, Some(500), Some(2_000)]);
        let preparing = Session::new(&text, Options { most_index_bytes, ..Options::default() });
        Self { generator, preparing, plain: Session::live(&text), text, time: 1000 }
    }

    fn push_events(&mut self, count: usize) {
        for _ in 0..count {
            self.time += 1;
            let mut record: Record = ["a", "x", "y"].map(|name| (name, self.generator.value(name))).to_vec();
            record.push(("t", self.generator.rng.u64(..8).into()));
            record.push(("at", self.time.into()));
            record.push(("last", (self.generator.rng.u8(..6) == 0).into()));
            self.preparing.push(&[record.clone()]);
            self.plain.push(&[record]);
        }
    }

    /// A deadline that has passed allows one piece.
    fn prepare(&mut self, mut piece: impl FnMut(&mut Session, Instant) -> bool) {
        for _ in 0..self.generator.rng.usize(..12) {
            piece(&mut self.preparing, Instant::now());
            let count = self.generator.rng.usize(..2);
            self.push_events(count);
        }
    }

    fn assert_alike(&mut self) {
        let [prepared, expected] = [&mut self.preparing, &mut self.plain].map(|session| {
            let verdict = session.verdict();
            let mut traces: Vec<_> = session.monitor.saved_traces().collect();
            // A trace that an event saves from eviction is copied late.
            traces.sort_by_key(|(_, trace)| trace.id);
            format!("{:?} {traces:?}", (verdict.verdict, verdict.involved, verdict.evicted, verdict.coverage))
        });
        assert_eq!(prepared, expected, "{}", self.text);
    }
}

#[test]
fn a_prepared_eviction_changes_no_result() {
    let mut evicted = 0;
    for seed in seeds(400) {
        let mut twins = Twins::new(seed);
        for _ in 0..3 {
            twins.push_events(8);
            let eviction = twins.plain.monitor.oldest(twins.generator.rng.f64());
            twins.prepare(|session, deadline| session.monitor.prepare_eviction(&eviction, deadline));
            let count = twins.plain.monitor.evict(&eviction);
            assert_eq!(twins.preparing.monitor.evict(&eviction), count);
            evicted += count;
            twins.assert_alike();
        }
        twins.push_events(8);
        twins.assert_alike();
    }
    assert!(evicted > 500, "only {evicted} traces were evicted");
}

#[test]
fn frozen_traces_are_those_of_the_moment() {
    for seed in seeds(100) {
        let mut twins = Twins::new(seed);
        twins.push_events(12);
        twins.prepare(|session, deadline| session.monitor.prepare_to_freeze(deadline));
        twins.assert_alike();
        let frozen = twins.preparing.monitor.freeze_traces();
        let expected: Vec<_> = twins.plain.monitor.saved_traces().collect();
        twins.push_events(5);
        assert_eq!(format!("{:?}", frozen.collect::<Vec<_>>()), format!("{expected:?}"), "{}", twins.text);
        twins.assert_alike();
    }
}
