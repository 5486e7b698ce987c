//! Generated streams of samples.

use fastrand::Rng;
use hypermon_statistics::{IndependenceTest, Observed, Sample, Settings};

#[derive(Clone, Copy)]
pub enum Value {
    Number(f64),
    Text(usize),
}

/// A stratum, a class and a value.
pub type Row = (usize, usize, Value);

/// The state of one run.
pub struct World {
    pub random: Rng,
    /// The number of the sample.
    pub now: usize,
    load: f64,
    burst: usize,
}

impl World {
    pub fn coin(&mut self, chance: f64) -> usize {
        usize::from(self.random.f64() < chance)
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.random.f64()).ln()).sqrt() * (std::f64::consts::TAU * self.random.f64()).cos()
    }

    /// About 20 ms, with a long tail and the odd pause.
    pub fn latency(&mut self) -> f64 {
        let pause = if self.coin(0.01) == 1 { -200.0 * (1.0 - self.random.f64()).ln() } else { 0.0 };
        15.0 + (1.5 + 0.5 * self.normal()).exp() + pause
    }

    /// Wanders, and forgets its past in about 50 samples.
    pub fn load(&mut self) -> f64 {
        self.load = 0.98 * self.load + self.normal();
        self.load
    }

    /// Classes follow each other in runs, each of its own mean length.
    pub fn burst(&mut self, lengths: &[f64]) -> usize {
        self.burst = (self.burst + self.coin(1.0 / lengths[self.burst])) % lengths.len();
        self.burst
    }

    /// From -1 to 1 and back in about 10,000 samples.
    pub fn day(&self) -> f64 {
        (self.now as f64 / 1500.0).sin()
    }
}

pub type Draw = fn(&mut World) -> Row;

pub fn rows(draw: impl Fn(&mut World) -> Row, seed: u64) -> impl Iterator<Item = Row> {
    let mut world = World { random: Rng::with_seed(seed), now: 0, load: 0.0, burst: 0 };
    std::iter::repeat_with(move || {
        world.now += 1;
        draw(&mut world)
    })
}

/// Strata are named `r0`, classes `c0` and texts `t0`, and so on.
pub fn observe(test: &mut IndependenceTest, (stratum, class, value): Row) {
    let text;
    let value = match value {
        Value::Number(number) => Observed::Number(number),
        Value::Text(number) => {
            text = format!("t{number}");
            Observed::Text(&text)
        }
    };
    test.observe(Sample { stratum: &format!("r{stratum}"), class: &format!("c{class}"), value });
}

pub fn run(draw: impl Fn(&mut World) -> Row, settings: Settings, seed: u64, samples: usize) -> IndependenceTest {
    let mut test = IndependenceTest::new(settings);
    for row in rows(draw, seed).take(samples) {
        observe(&mut test, row);
    }
    test.finish();
    test
}

/// Two classes of latencies, of which `c1` comes with this chance and has its values changed.
pub fn two_classes(world: &mut World, chance: f64, change: impl Fn(&mut World, f64) -> f64) -> Row {
    let class = world.coin(chance);
    let ms = world.latency();
    (0, class, Value::Number(if class == 1 { change(world, ms) } else { ms }))
}
