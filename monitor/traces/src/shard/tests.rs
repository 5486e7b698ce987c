//! Holds dispatchers and shards, with takeovers, to the single monitor.

use fastrand::Rng;
use hypermon_outcome::Verdict;
use hypermon_stored::{self as stored, Share};

use super::*;
use crate::tests::generate::{Generator, VARIABLES};
use crate::tests::{KINDS, Record, Session, records, seeds, spec};
use crate::{Monitor, Options};

struct Fleet {
    sharding: Sharding,
    /// Each with its checkpoint and its input since.
    dispatchers: Vec<(Dispatcher, stored::Dispatcher, Vec<Share>)>,
    shards: Vec<Vec<(Monitor, Inbox)>>,
    rows: u64,
}

impl Fleet {
    fn new(text: &str) -> Self {
        let sharding = Sharding::new(spec(text), 3);
        let dispatchers = (0..sharding.dispatchers(0)).map(|number| Dispatcher::new(&sharding, 0, number));
        let dispatchers = dispatchers
            .map(|dispatcher| (dispatcher.save(), dispatcher))
            .map(|(saved, dispatcher)| (dispatcher, saved, vec![]));
        let shard =
            |division: &Division| (Monitor::new(division.spec.clone(), Options::default(), KINDS), Inbox::default());
        let shards = sharding.divisions.iter().map(|one| (0..one.shards).map(|_| shard(one)).collect()).collect();
        Self { dispatchers: dispatchers.collect(), shards, sharding, rows: 0 }
    }

    fn push(&mut self, prepared: crate::Prepared, rng: &mut Rng) {
        let first_row = self.rows + 1;
        self.rows += prepared.records() as u64;
        for ((_, number), SizedShare { share, .. }) in self.sharding.split(prepared, first_row).shares {
            let (dispatcher, saved, log) = &mut self.dispatchers[number as usize];
            log.push(share.clone());
            if rng.u8(..4) == 0 {
                *dispatcher = Dispatcher::new(&self.sharding, 0, number);
                dispatcher.restore(saved.clone());
                log.iter().for_each(|share| dispatcher.take(share.clone()));
            } else {
                dispatcher.take(share);
            }
            for ((division, shard), parcel) in dispatcher.take_parcels() {
                let (monitor, inbox) = &mut self.shards[division][shard as usize];
                monitor.receive(inbox, &parcel).unwrap();
                if rng.u8(..24) == 0 {
                    monitor.settle();
                    let spec = monitor.spec().clone();
                    *monitor = monitor.under(spec);
                }
            }
            if rng.u8(..4) == 0 {
                (*saved, *log) = (dispatcher.save(), Vec::new());
            }
        }
    }

    fn verdict(&mut self) -> Verdict {
        self.shards.iter_mut().flatten().for_each(|(monitor, _)| monitor.settle());
        let verdicts = self.shards.iter().flatten().flat_map(|(monitor, _)| monitor.unaudited_verdicts());
        merge(&self.sharding.spec, verdicts.collect()).remove(0)
    }
}

fn shard_line(text: &str) -> String {
    Session::live(text).monitor.explain().remove(0).shard
}

fn random_log(generator: &mut Generator) -> Vec<Record> {
    let record = |row: u64| -> Record {
        let data = ["a", "x", "y"].map(|name| (name, generator.value(name)));
        let rng = &mut generator.rng;
        let rest = [("t", rng.u64(..8)), ("last", rng.u64(..4) / 3), ("at", row + rng.u64(..4)), ("in_turn", row)];
        data.into_iter().chain(rest.map(|(name, value)| (name, value.into()))).collect()
    };
    (0..24).map(record).collect()
}

#[test]
fn shards_add_up_to_the_single_monitor() {
    let mut keyed = 0;
    for seed in seeds(400) {
        let mut generator = Generator { rng: Rng::with_seed(seed), variables: [2, 2, 3, 2, 1][seed as usize % 5] };
        let shaping = generator.pick(&[
            "trace by t",
            "trace by t\nend when last",
            "trace by $row",
            "trace by floor($row / 3)",
            "time at\ntrace by t\nend after 4s",
            "time at\norder by time within 2s\ntrace by t, x\nend after 6s",
            "time at\ntrace by t\nstep every 3s",
        ]);
        let (variables, body) = (VARIABLES[..generator.variables].join(", "), generator.body());
        let body =
            if generator.variables == 2 && generator.rng.bool() { format!("p.x == q.x -> ({body})") } else { body };
        let (window, property) = match generator.rng.u8(..5) {
            0 if generator.variables == 2 && shaping.starts_with("time") => {
                ("window 8s", format!("forall p exists 2 q: !({body})"))
            }
            0 | 1 => ("", format!("exists {variables}: !({body})")),
            _ => ("", format!("forall {variables}: {body}")),
        };
        let text = format!("{shaping}\n{window}\nproperty case: {property}");
        let (mut single, mut fleet) = (Session::live(&text), Fleet::new(&text));
        for batch in random_log(&mut generator).chunks(generator.rng.usize(1..8)) {
            fleet.push(single.prepare(batch), &mut generator.rng);
            single.push(batch);
        }
        single.monitor.settle();
        let (expected, merged) = (single.monitor.unaudited_verdicts().remove(0), fleet.verdict());
        // Which tuples are shown depends on the order of arrival, and traces in different shards are never comparable.
        let vacuous = merged.vacuous || expected.vacuous;
        let mut coverage = expected.coverage.clone();
        for (single, sharded) in coverage.iter_mut().zip(&merged.coverage) {
            assert!(sharded.tested <= single.tested, "{text}");
            single.tested = sharded.tested;
        }
        assert_eq!(merged, Verdict { findings: merged.findings, vacuous, coverage, ..expected }, "{text}");
        keyed += usize::from(!fleet.sharding.divisions[0].spread.key().is_empty() && merged.involved > 0);
    }
    assert!(keyed > 40, "only {keyed} cases put a key to the test");
}

#[test]
fn aggregates_and_deadlines_add_up_too() {
    // Its own events out of order can delay a trace's finding, so these seeds are not multiplied.
    compare_counts(0..200, "time at\ntrace by t\nproperty case: forall p: G (p.a -> F within 6s p.last)");
    // Traces lag by different times, and each is in order.
    let lagging = "time in_turn + t % 4\ntrace by t\nproperty case: forall p: G (p.a -> F within 6s p.last)";
    compare_counts(seeds(200), lagging);
}

fn compare_counts(seeds: std::ops::Range<u64>, with_a_deadline: &str) {
    let mut violated = 0;
    for seed in seeds {
        let mut generator = Generator { rng: Rng::with_seed(seed), variables: 2 };
        let text = generator.pick(&[
            "let n = distinct(x by y)\ntrace by t\nproperty case: forall p: G (p.n < 3)",
            "time at\ntrace by t\nlet n = count(a within 5s by x)\nproperty case: forall p, q: p.x == q.x -> p.n == q.n",
            "trace by t\nproperty case: forall p: G (sum(p.x) < 4 | once p.a)",
            with_a_deadline,
        ]);
        let (mut single, mut fleet) = (Session::live(text), Fleet::new(text));
        for batch in random_log(&mut generator).chunks(generator.rng.usize(1..8)) {
            fleet.push(single.prepare(batch), &mut generator.rng);
            single.push(batch);
        }
        let involved = single.verdict().involved;
        assert_eq!(fleet.verdict().involved, involved, "seed {seed}\n{text}");
        violated += usize::from(involved > 0);
    }
    assert!(violated > 50, "only {violated} cases have a violation");
}

#[test]
fn a_trace_lags_behind_the_events_of_other_shards_too() {
    let text = "time at\ntrace by t\nproperty case: forall p: G (p.ask -> F within 5s p.answer)";
    let (mut single, mut fleet, mut rng) = (Session::live(text), Fleet::new(text), Rng::with_seed(0));
    let late = "t=1 at=100; t=1 at=101; t=2 at=80 ask=1; t=3 at=80 ask=1; t=4 at=80 ask=1; t=5 at=80 ask=1";
    for (batch, involved) in [(late, 0), ("t=1 at=106", 0), ("t=1 at=107", 4)] {
        fleet.push(single.prepare(&records(batch)), &mut rng);
        assert_eq!(fleet.verdict().involved, involved, "{batch}");
    }
}

#[test]
fn keys_are_derived_only_where_sound() {
    let whole = "none: it runs whole";
    for (lines, property, expected) in [
        ("trace by t", "forall p, q: p.k == q.k -> G (p.x == q.x)", "by the first k"),
        ("trace by t", "forall p, q: (p.x == q.x) W (p.in != q.in)", "by the first in"),
        ("trace by t", "forall p, q: lower(p.k) == lower(q.k) -> p.x == q.x", "by the first lower(k)"),
        ("trace by t", "forall p, q, r: p.k == q.k & q.k == r.k -> p.x <= r.x + q.x", "by the first k"),
        ("trace by t", "forall p: G p.a", "by trace"),
        ("trace by t", "forall p, q: G (p.k == q.k -> p.x == q.x)", whole),
        ("trace by t", "forall p, q: p.k == q.j -> p.x == q.x", whole),
        ("trace by t", "forall p, q, r: p.k == q.k -> p.x <= r.x", whole),
        ("trace by t", "forall p, q: (p.k == q.k -> G (p.x == q.x)) & (p.j == q.j -> G (p.y == q.y))", whole),
        ("time at\ntrace by t\nstep every 1s", "forall p, q: p.k == q.k -> G (p.x == q.x)", whole),
        ("time at\ntrace by t\nwindow 1h", "forall p exists 2 q: p.k == q.k", whole),
        ("time at\ntrace by t, k\nwindow 1h", "forall p exists 2 q: p.k == q.k & p.j == q.j", "by the first k"),
        ("time at\ntrace by $row\nwindow 1h", "forall p exists 2 q: p.k == q.k", "by the first k"),
    ] {
        let line = shard_line(&format!("{lines}\nproperty case: {property}"));
        assert!(line == expected || !expected.contains("first") && line.starts_with(expected), "{property}: {line}");
    }
}

#[test]
fn the_hash_never_changes() {
    let keys = ["acme", "7", "1.5", "true", "18446744073709551616"].map(Value::parse);
    assert_eq!(keys.each_ref().map(|key| partition_of([key], 1_000)), [109, 77, 92, 454, 360]);
}

#[test]
fn a_key_comes_back_as_a_new_trace_after_retain() {
    let text = "retain 10s\ntime at\ntrace by t\nend after 1h\nproperty case: forall p, q: p.k == q.k -> p.x == q.x";
    let (mut single, mut fleet, mut rng) = (Session::live(text), Fleet::new(text), Rng::with_seed(0));
    for batch in ["t=1 k=1 x=1 at=0", "t=2 k=1 x=2 at=60; t=2 k=1 x=2 at=60", "t=1 k=1 x=3 at=61"] {
        fleet.push(single.prepare(&records(batch)), &mut rng);
    }
    let verdict = fleet.verdict();
    assert_eq!((verdict.traces, verdict.events, verdict.evicted), (3, 4, 1));
}

#[test]
fn a_missing_parcel_is_noticed() {
    let text = "trace by t\nproperty case: forall p, q: p.x == q.x";
    let (mut single, mut fleet) = (Session::live(text), Fleet::new(text));
    let mut parcels = Vec::new();
    for row in 1..=2 {
        for ((_, number), SizedShare { share, .. }) in
            fleet.sharding.split(single.prepare(&records("t=1 x=1")), row).shares
        {
            fleet.dispatchers[number as usize].0.take(share);
            parcels.extend(fleet.dispatchers[number as usize].0.take_parcels());
        }
    }
    let (monitor, inbox) = &mut fleet.shards[0][0];
    assert_eq!(monitor.receive(inbox, &parcels[1].1), Err(Gap(2)));
}
