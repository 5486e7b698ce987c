//! The classes, strata and texts that have been seen, and how each class's values are distributed in each stratum.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::blocks::Member;
use crate::histogram::Histogram;
use crate::limits::{MOST_CLASSES, MOST_GROUPS, MOST_STRATA, MOST_TEXTS};
use crate::names::{ClassId, Digest, Names, StratumId};
use crate::sample::{Observed, Sample};
use crate::summary::Limit;

/// Later texts are spread over this many bins by their digests.
const SHARED_BINS: u64 = 16;
/// The bin of all numbers, where they stand among texts. The bins of texts follow it.
pub const NUMBER_BIN: u8 = 0;
/// While there are no more different numbers than this, each is also a *code*, such as a status, with a bin of its own.
/// By size alone, a rare 401 and a rare 403 would both be just high.
pub const MOST_CODES: usize = 12;
/// The bins of codes follow those of texts.
const FIRST_CODE_BIN: usize = 1 + MOST_TEXTS as usize + SHARED_BINS as usize;
/// Any stream begins with few different numbers, so none is a code before this many samples.
const SAMPLES_BEFORE_CODES: u64 = 48;
/// Where strata past the limits are counted. Their samples are still compared only with their own stratum's.
pub const OTHER_STRATA: StratumId = StratumId(MOST_STRATA);
/// Keeps the difference of any two numbers finite.
const LARGEST_NUMBER: f64 = 1e300;

/// The samples of one class in one stratum.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub samples: u64,
    pub numbers: Histogram<220>,
    /// Counts by bin.
    pub texts: Vec<u64>,
}

impl Group {
    fn add_texts(&mut self, bin: usize, count: u64) {
        if self.texts.len() <= bin {
            self.texts.resize(bin + 1, 0);
        }
        self.texts[bin] += count;
    }

    pub fn merge(&mut self, other: &Self) {
        self.samples += other.samples;
        self.numbers.merge(&other.numbers);
        for (bin, &count) in other.texts.iter().enumerate() {
            self.add_texts(bin, count);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Population {
    classes: Names<MOST_CLASSES>,
    strata: Names<MOST_STRATA>,
    texts: Names<MOST_TEXTS>,
    /// The different numbers, until there is one more than `MOST_CODES`.
    codes: Vec<f64>,
    pub samples: u64,
    pub groups: HashMap<(StratumId, ClassId), Group>,
    groups_overflowed: bool,
}

impl Population {
    pub fn add(&mut self, sample: Sample<'_>, stratum_digest: Digest) -> (StratumId, Member) {
        let class_digest = Digest::of(sample.class.as_bytes());
        let class = ClassId(self.classes.number(class_digest, sample.class).unwrap_or(MOST_CLASSES));
        let stratum = self.strata.number(stratum_digest, sample.stratum).map_or(OTHER_STRATA, StratumId);
        self.samples += 1;
        let (number, bin) = match sample.value {
            Observed::Number(number) if number.is_finite() => {
                // Adding zero turns -0 into 0.
                let number = number.clamp(-LARGEST_NUMBER, LARGEST_NUMBER) + 0.0;
                (Some(number), self.code_bin(number))
            }
            Observed::Number(number) => (None, self.text_bin(&number.to_string())),
            Observed::Text(text) => (None, self.text_bin(text)),
        };
        let mut home = stratum;
        if self.groups.len() >= MOST_GROUPS && !self.groups.contains_key(&(stratum, class)) {
            self.groups_overflowed = true;
            home = OTHER_STRATA;
        }
        let group = self.groups.entry((home, class)).or_default();
        group.samples += 1;
        match number {
            Some(number) => group.numbers.add(number),
            None => group.add_texts(usize::from(bin), 1),
        }
        (stratum, Member { class, number, bin })
    }

    fn text_bin(&mut self, text: &str) -> u8 {
        let digest = Digest::of(text.as_bytes());
        let shared = MOST_TEXTS + (digest.0 % SHARED_BINS) as u16;
        1 + self.texts.number(digest, text).unwrap_or(shared) as u8
    }

    fn code_bin(&mut self, number: f64) -> u8 {
        if !self.has_codes() {
            return NUMBER_BIN;
        }
        let place = self.codes.iter().position(|&code| code == number).unwrap_or_else(|| {
            self.codes.push(number);
            self.codes.len() - 1
        });
        let is_code = self.has_codes() && self.samples > SAMPLES_BEFORE_CODES;
        if is_code { (FIRST_CODE_BIN + place) as u8 } else { NUMBER_BIN }
    }

    pub fn has_texts(&self) -> bool {
        self.texts.count() > 0
    }

    pub fn has_codes(&self) -> bool {
        self.codes.len() <= MOST_CODES
    }

    pub fn class_count(&self) -> usize {
        self.classes.count()
    }

    pub fn stratum_count(&self) -> usize {
        self.strata.count()
    }

    pub fn class_name(&self, class: ClassId) -> String {
        self.classes.name(class.0).unwrap_or("(other classes)").to_owned()
    }

    pub fn stratum_name(&self, stratum: StratumId) -> String {
        self.strata.name(stratum.0).unwrap_or("(other strata)").to_owned()
    }

    pub fn bin_name(&self, bin: usize) -> String {
        if let Some(place) = bin.checked_sub(FIRST_CODE_BIN) {
            return self.codes[place].to_string();
        }
        match bin.checked_sub(1) {
            None => "(a number)",
            Some(number) => self.texts.name(number as u16).unwrap_or("(other texts)"),
        }
        .to_owned()
    }

    pub fn limits_passed(&self) -> Vec<Limit> {
        let limits = [
            (Limit::Classes, self.classes.overflowed()),
            (Limit::Strata, self.strata.overflowed()),
            (Limit::Groups, self.groups_overflowed),
            (Limit::Texts, self.texts.overflowed()),
        ];
        limits.into_iter().filter(|&(_, passed)| passed).map(|(limit, _)| limit).collect()
    }
}
