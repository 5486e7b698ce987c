//! What a test has found, as plain data.

use serde::{Deserialize, Serialize};

use crate::limits::{MOST_CLASSES, MOST_COMPARISONS, MOST_GROUPS, MOST_PAIRED, MOST_STRATA, MOST_TEXTS};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub samples: u64,
    /// The samples that had a neighbour of another class in their stratum. Only these put the claim to the test.
    pub compared: u64,
    pub decided_at: Option<u64>,
    /// Empty until a leak is found. Then the strongest in each stratum that has one, strongest first.
    pub leaks: Vec<Leak>,
    /// Over all strata together, for the classes that are `tested`. `None` if none is.
    pub ruled_out: Option<RuledOut>,
    /// Over all strata together, largest first.
    pub classes: Vec<Distribution>,
    /// Largest first.
    pub strata: Vec<Stratum>,
    /// From the first sample to the last, in at most 130 points.
    pub evidence: Vec<EvidencePoint>,
    /// The limits that were passed. The guarantee still holds, but some leaks are harder to find.
    pub limits: Vec<Limit>,
    /// The classes differ over all, but the values come in sorted order, so that neighbours cannot show it.
    pub looks_sorted: bool,
}

/// How one class differs from its neighbours in the stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leak {
    /// `None` if it shows over all strata together.
    pub stratum: Option<String>,
    pub class: String,
    /// `None` for several other classes.
    pub against: Option<String>,
    pub pattern: Pattern,
    /// How much higher the class's numbers are. `None` for texts, and with too few numbers to bound it.
    pub shift: Option<Interval>,
    /// The outcomes whose rates differ most clearly, clearest first.
    pub shares: Vec<Share>,
    /// About how many samples of the stratum it takes to tell the classes apart.
    pub samples_to_tell: u64,
    /// The distributions in the stratum, of the class first and then of those it is compared with.
    pub classes: Vec<Distribution>,
}

/// What a leak looks like. This is a description, and no part of the guarantee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// The numbers are higher or lower throughout.
    Shift,
    /// A few are much higher or lower: a rare path.
    Tail,
    /// They are more or less spread out.
    Spread,
    /// They differ in some other way.
    Shape,
    /// Some texts, or some of a few numbers, are more frequent.
    Text,
}

/// An estimate, and bounds that hold with [`CONFIDENCE`](crate::CONFIDENCE) however often they are read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub fn excludes_zero(self) -> bool {
        self.low > 0.0 || self.high < 0.0
    }

    pub(crate) fn furthest(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub(crate) fn negated(self) -> Self {
        Self { estimate: 0.0 - self.estimate, low: 0.0 - self.high, high: 0.0 - self.low }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub outcome: Outcome,
    /// The class's rate of the outcome less that of its neighbours, from -1 to 1.
    pub excess: Interval,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// A number above a quantile of the stratum's recent numbers, which now stands at this value.
    Above(f64),
    Below(f64),
    /// A number in this top share of its own stratum's recent numbers.
    Highest(f64),
    Lowest(f64),
    /// This text, or this one of a few numbers.
    Text(String),
}

/// No class differs from its neighbours by more than this, with [`CONFIDENCE`](crate::CONFIDENCE).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuledOut {
    /// In the units of the numbers. `None` for texts.
    pub shift: Option<f64>,
    /// In the rate of any text, or of numbers above any of 15 recent quantiles. From 0 to 1.
    pub share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stratum {
    pub name: String,
    pub samples: u64,
    pub classes: usize,
    /// For those of its classes that were compared often enough. `None` if none was.
    pub ruled_out: Option<RuledOut>,
}

/// The values of one class. Unlike a leak's figures, these take no account of drift.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    pub class: String,
    pub samples: u64,
    /// Whether it was compared often enough to rule out any leak.
    pub tested: bool,
    /// `None` if it has no numbers.
    pub quantiles: Option<Quantiles>,
    /// The classes of one list have the same bars. The first and last also hold the outliers beyond them.
    pub histogram: Vec<Bar>,
    /// Its texts, and in place of bars its numbers, if the stream has only a few different ones. Most frequent first.
    pub values: Vec<ValueCount>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quantiles {
    pub min: f64,
    pub p5: f64,
    pub p25: f64,
    pub p50: f64,
    pub p75: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub from: f64,
    pub to: f64,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueCount {
    pub value: String,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EvidencePoint {
    pub samples: u64,
    pub evidence: f64,
}

/// A bound on what a test keeps apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// Later classes count as one.
    Classes,
    /// Later strata pool their evidence, though each sample is still compared only within its own.
    Strata,
    /// Combinations of a stratum and a class. Later ones are counted with the later strata.
    Groups,
    /// Comparisons of classes within a stratum. Later ones pool their evidence with the later strata.
    Comparisons,
    /// Later texts share 16 bins.
    Texts,
    /// Under `within`, later classes are compared only with all others together.
    PairedClasses,
}

impl Limit {
    pub fn most(self) -> usize {
        match self {
            Self::Classes => MOST_CLASSES.into(),
            Self::Strata => MOST_STRATA.into(),
            Self::Groups => MOST_GROUPS,
            Self::Comparisons => MOST_COMPARISONS,
            Self::Texts => MOST_TEXTS.into(),
            Self::PairedClasses => MOST_PAIRED.into(),
        }
    }
}
