//! The test itself: samples in, a decision out.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::blocks::{Block, OpenBlocks};
use crate::comparisons::{Comparisons, Turn};
use crate::history::History;
use crate::names::{Digest, StratumId};
use crate::population::Population;
use crate::ranks::Recent;
use crate::rounds::{self, Cast, Terms};
use crate::sample::Sample;
use crate::summary::EvidencePoint;

/// About what each takes once its window or histogram is full.
const STRATUM_BYTES: usize = 3 << 10;
const GROUP_BYTES: usize = 9 << 10;
const COMPARISON_BYTES: usize = 20 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The most that the chance of ever finding a leak may be, if there is none. From 1e-100 to 0.5.
    pub level: f64,
    /// The shift between two classes' numbers that is tolerated. Finite, and zero or more.
    pub within: f64,
}

/// What the closed blocks of a stratum have shown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StratumState {
    pub recent: Recent,
    samples: u64,
    /// The blocks of three members or more, and those of them whose values go both up and down.
    pub blocks: u64,
    pub zigzags: u64,
}

/// A running test. Its memory is bounded, and its results depend only on the samples and their order.
///
/// It is its own saved state: serialised at any sample and read back, it goes on as if it had never stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IndependenceTest {
    pub(crate) settings: Settings,
    pub(crate) population: Population,
    pub(crate) strata: HashMap<StratumId, StratumState>,
    pub(crate) comparisons: Comparisons,
    pub(crate) history: History,
    pub(crate) decision: Option<EvidencePoint>,
    pub(crate) compared: u64,
    pub(crate) cast: Cast,
    open: OpenBlocks,
}

impl IndependenceTest {
    /// # Panics
    /// If a setting is outside its range.
    pub fn new(settings: Settings) -> Self {
        assert!((1e-100..=0.5).contains(&settings.level), "the level is out of range");
        assert!((0.0..f64::INFINITY).contains(&settings.within), "the tolerance is out of range");
        Self {
            settings,
            population: Population::default(),
            strata: HashMap::new(),
            comparisons: Comparisons::default(),
            history: History::default(),
            decision: None,
            compared: 0,
            cast: Cast::Nobody,
            open: OpenBlocks::default(),
        }
    }

    /// Takes the next sample of the stream. Those that come after a decision still sharpen the summary.
    pub fn observe(&mut self, sample: Sample<'_>) {
        let digest = Digest::of(sample.stratum.as_bytes());
        let (stratum, member) = self.population.add(sample, digest);
        let now = self.samples();
        while let Some(block) = self.open.take_expired(now) {
            self.close(&block);
        }
        if let Some(block) = self.open.add(now, digest, stratum, member) {
            self.close(&block);
        }
        if self.history.is_due(now) {
            self.comparisons.recount();
            self.history.push(self.evidence());
        }
    }

    /// Takes in the last few samples of each stratum, which were waiting for neighbours. More may still follow.
    pub fn finish(&mut self) {
        while let Some(block) = self.open.take_expired(u64::MAX) {
            self.close(&block);
        }
    }

    pub fn samples(&self) -> u64 {
        self.population.samples
    }

    /// How many samples had been read when a leak was found, if one was. A decision is final.
    pub fn decided_at(&self) -> Option<u64> {
        self.decision.map(|decision| decision.samples)
    }

    /// In how many strata the evidence of that stratum alone has proved a leak. Each is among the summary's leaks.
    pub fn leaking_strata(&self) -> usize {
        self.comparisons.leaking.len()
    }

    /// The e-value: it starts at 1, and a leak is found when it reaches `1 / level`. It stops growing far beyond that.
    pub fn evidence(&self) -> f64 {
        self.comparisons.evidence().max(f64::MIN_POSITIVE)
    }

    /// An estimate of the memory that it takes, which grows with the classes and strata up to their limits.
    pub fn bytes(&self) -> usize {
        self.strata.len() * STRATUM_BYTES
            + self.population.groups.len() * GROUP_BYTES
            + (self.comparisons.by_stratum.len() + self.comparisons.pooled.len()) * COMPARISON_BYTES
    }

    pub(crate) fn threshold(&self) -> f64 {
        1.0 / self.settings.level
    }

    fn close(&mut self, block: &Block) {
        for member in &block.members {
            let cast = self.cast.with(member.class);
            if let (Cast::Two(first, second), Cast::Many) = (self.cast, cast) {
                self.comparisons.mirror(first, second);
            }
            self.cast = cast;
        }
        let within = self.settings.within;
        let threshold = self.threshold();
        let stratum = self.strata.entry(block.stratum).or_default();
        stratum.samples += block.members.len() as u64;
        stratum.blocks += u64::from(block.members.len() > 2);
        stratum.zigzags += u64::from(block.zigzags());

        let mut rounds = Vec::new();
        let has_texts = self.population.has_texts();
        let terms = Terms { scale: stratum.recent.scale.as_ref(), within, cast: self.cast, has_texts };
        rounds::add_rounds(&block.members, terms, &mut rounds);
        // Only now, since the scale of a block must be fixed before its values are known.
        for number in block.members.iter().filter_map(|member| member.number) {
            stratum.recent.add(number);
        }
        if rounds.is_empty() {
            return;
        }

        self.compared += block.members.len() as u64;
        let turn = Turn {
            stratum: block.stratum,
            samples: self.population.samples,
            samples_in_stratum: stratum.samples,
            pooled: self.population.stratum_count() > 1,
            exact: within == 0.0,
            threshold,
        };
        self.comparisons.play(&rounds, turn);
        if self.decision.is_none() && self.evidence() >= threshold {
            self.decision = Some(EvidencePoint { samples: self.samples(), evidence: self.evidence() });
        }
    }
}
