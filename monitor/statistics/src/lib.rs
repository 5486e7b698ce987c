//! Tests whether an observed value is independent of a secret class, in a way that stays valid however often it is read.
//!
//! Neighbouring samples of a stratum form a small *block*. In each block the test bets that the classes line up with
//! the values. Where they are independent every bet is fair, so by Ville's inequality the chance that the wealth ever
//! grows from 1 to `1 / level` is at most `level`.
//!
//! ```
//! use hypermon_statistics::{IndependenceTest, Observed, Sample, Settings};
//!
//! let mut test = IndependenceTest::new(Settings { level: 0.01, within: 0.0 });
//! for request in 0..500 {
//!     let (class, work) = if request % 3 == 0 { ("known", 4.0) } else { ("unknown", 0.0) };
//!     let jitter = f64::from(request * 37 % 11);
//!     test.observe(Sample { stratum: "/login", class, value: Observed::Number(work + jitter) });
//! }
//! test.finish();
//! assert!(test.decided_at().is_some());
//! assert_eq!(test.summary().leaks[0].class, "known");
//! ```
//!
//! Tests share one error budget if their levels add up to it, whatever ties their samples together: to search `n`
//! fields for a leak, give each test `level / n`. The samples that a leak needs grow only with the logarithm of `n`.

mod bets;
mod blocks;
mod comparisons;
mod describe;
mod effect;
mod histogram;
mod history;
mod independence;
mod limits;
mod names;
mod population;
mod ranks;
mod rounds;
mod sample;
mod scores;
mod summary;

pub use independence::{IndependenceTest, Settings};
pub use sample::{Observed, Sample};
pub use summary::{
    Bar, Distribution, EvidencePoint, Interval, Leak, Limit, Outcome, Pattern, Quantiles, RuledOut, Share, Stratum,
    Summary, ValueCount,
};

/// The chance that an interval, or a bound on what is ruled out, holds at all times.
pub const CONFIDENCE: f64 = 0.95;
