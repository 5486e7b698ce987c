//! Seeded faults, after which no acknowledged event may be lost or doubled.
//!
//! `HYPERMON_FAULTS` is how many there are in all, half for a daemon and half for a cluster. `HYPERMON_FAULT_SEED`
//! picks them, their order and their delays; where in its work each catches a process is up to the machine.

mod cluster;
mod daemon;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use crate::support::{Node, wait_for};

/// Every event has an id of its own, so a lost one is a trace too few, and a doubled one an event too many. Some
/// are also the partner of one from long before, which only a whole retained state can tell.
const SPEC: &str = "trace by id\nproperty paired: forall p, q: p.pair == q.pair -> p.id == q.id\n";
const FAULTS_BETWEEN_COUNTS: usize = 10;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} takes a number")))
}

/// What faults befall.
trait Subject {
    type Fault: Copy + Debug + Ord + 'static;
    const FAULTS: &[Self::Fault];

    /// Sends events around the fault, and returns once all are acknowledged.
    fn suffer(&mut self, fault: Self::Fault, load: &mut Load);

    fn node(&self) -> &Node;
}

fn run<S: Subject>(mut subject: S) {
    let (count, seed) = (setting("HYPERMON_FAULTS", 24).div_ceil(2) as usize, setting("HYPERMON_FAULT_SEED", 1));
    let mut load = Load { random: Rng::with_seed(seed), events: 0, posts: 0 };
    // Dealt like cards, so that a short run has each kind too.
    let mut faults: Vec<_> = S::FAULTS.iter().copied().cycle().take(count).collect();
    load.random.shuffle(&mut faults);
    let mut tally = BTreeMap::<_, u32>::new();
    for round in faults.chunks(FAULTS_BETWEEN_COUNTS) {
        for &fault in round {
            subject.suffer(fault, &mut load);
            *tally.entry(fault).or_default() += 1;
        }
        load.assert_counted(subject.node(), &format!("seed {seed}, after {tally:?}, of which last {round:?}"));
    }
    println!("{count} faults with seed {seed}, and each of {} events counted once: {tally:?}", load.events);
}

struct Load {
    random: Rng,
    events: u64,
    posts: u64,
}

struct Post {
    key: String,
    body: String,
}

impl Load {
    fn lines(&mut self) -> Vec<String> {
        let first = self.events + 1;
        self.events += self.random.u64(1..8);
        // Twice an odd id is paired with that id.
        let pair = |id: u64| if id % 4 == 2 { id / 2 } else { id };
        (first..=self.events).map(|id| format!("{}\n", json!({"id": id, "pair": pair(id)}))).collect()
    }

    fn post(&mut self) -> Post {
        self.posts += 1;
        Post { key: self.posts.to_string(), body: self.lines().concat() }
    }

    /// Strikes while posts to `node` are under way, and gives those that were not acknowledged.
    fn post_during(&mut self, node: &Node, strike: impl FnOnce()) -> Vec<Post> {
        let posts: Vec<_> = (0..3).map(|_| self.post()).collect();
        let delay = Duration::from_micros(self.random.u64(..20_000));
        thread::scope(|threads| {
            let sender = threads.spawn(|| posts.into_iter().filter(|post| !post.is_taken_by(node)).collect());
            thread::sleep(delay);
            strike();
            sender.join().unwrap()
        })
    }

    fn assert_counted(&self, node: &Node, context: &str) {
        // Files and streams are read in the daemon's own time.
        let started = std::time::Instant::now();
        let verdict = wait_for("the count", || {
            let verdict = node.list("/v1/verdicts").remove(0);
            (verdict["traces"] == self.events || started.elapsed() > Duration::from_secs(60)).then_some(verdict)
        });
        let counts = ["traces", "events", "involved"].map(|key| verdict[key].as_u64().unwrap());
        assert_eq!(counts, [self.events, self.events, (self.events + 2) / 4 * 2], "{context}");
        assert_eq!(verdict["concerns"], json!([]), "{context}");
    }
}

impl Post {
    fn is_taken_by(&self, node: &Node) -> bool {
        let Ok((status, message)) = node.try_send("POST", "/v1/events", Some(&self.key), &self.body) else {
            return false;
        };
        assert!([200, 503, 504].contains(&status), "{status} {message}");
        status == 200
    }

    fn deliver_to(&self, node: &Node) {
        wait_for("an acknowledgement", || self.is_taken_by(node).then_some(()));
    }
}
