//! Counts how well a key decides a field, and finds the records that are at odds with their key's others.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::draft::Exception;
use crate::groups::Groups;
use crate::table::{Code, Column, Row, ratio};

/// The records of one key that agree in the field.
pub(super) struct Party {
    pub code: Code,
    pub rows: Vec<Row>,
}

/// A key whose records disagree.
pub(super) struct Contest {
    pub key: Code,
    /// The one that is taken to be right comes first.
    pub parties: Vec<Party>,
    /// Whether the log does not say which of the first two that is.
    is_tied: bool,
}

#[derive(Default)]
pub(super) struct Tally {
    /// The keys that have two records or more, and those records.
    pub keys: usize,
    pub records: usize,
    pub contests: Vec<Contest>,
    /// For each value of the field, under how many of those keys it stands.
    spread: HashMap<Code, usize>,
}

impl Contest {
    pub fn records(&self) -> usize {
        self.parties.iter().map(|party| party.rows.len()).sum()
    }

    fn strays(&self) -> usize {
        self.records() - self.parties[0].rows.len()
    }

    /// Whether the key passed from one party to the next for good, as after a move or a release.
    fn is_handover(&self) -> bool {
        let mut spans: Vec<(Row, Row)> =
            self.parties.iter().map(|party| (party.rows[0], party.rows[party.rows.len() - 1])).collect();
        spans.sort_unstable();
        spans.windows(2).all(|pair| pair[0].1 < pair[1].0)
    }
}

impl Tally {
    /// Only the records that have the field and pass `counts` are counted.
    pub fn of(groups: &Groups, column: &Column, counts: impl Fn(Row) -> bool) -> Self {
        let mut tally = Self::default();
        let mut members = Vec::new();
        for group in groups.repeated() {
            members.clear();
            let coded = group.iter().map(|&(_, row)| (column.codes[row], row));
            members.extend(coded.filter(|&(code, row)| code != Code::NULL && counts(row)));
            if members.len() < 2 {
                continue;
            }
            tally.keys += 1;
            tally.records += members.len();
            if members.iter().all(|member| member.0 == members[0].0) {
                *tally.spread.entry(members[0].0).or_default() += 1;
                continue;
            }
            members.sort_unstable();
            let party =
                |same: &[(Code, Row)]| Party { code: same[0].0, rows: same.iter().map(|&(_, row)| row).collect() };
            let mut parties: Vec<Party> = members.chunk_by(|a, b| a.0 == b.0).map(party).collect();
            parties.sort_by_key(|party| (Reverse(party.rows.len()), party.rows[0]));
            let is_tied = parties[0].rows.len() == parties[1].rows.len();
            tally.contests.push(Contest { key: group[0].0, parties, is_tied });
        }
        tally
    }

    /// The records that could have disagreed with an earlier one.
    pub fn repeats(&self) -> usize {
        self.records - self.keys
    }

    /// The share of the repeats that did.
    pub fn rate(&self) -> f64 {
        ratio(self.contests.iter().map(Contest::strays).sum(), self.repeats())
    }

    /// From 0 to 1: many records, and few exceptions among them.
    pub fn firmness(&self) -> f64 {
        ratio(self.repeats(), self.repeats() + 15) / (1.0 + 6.0 * self.rate())
    }

    /// In a tie, both sides are listed.
    pub fn exceptions(&self) -> Vec<Exception> {
        let mut exceptions = Vec::new();
        for Contest { parties, is_tied, .. } in &self.contests {
            for (place, party) in parties.iter().enumerate().skip(usize::from(!is_tied)) {
                let others = &parties[usize::from(place == 0)].rows;
                let nearest = |row: Row| others[others.partition_point(|&other| other < row).saturating_sub(1)];
                exceptions.extend(party.rows.iter().map(|&row| Exception { row, usual: Some(nearest(row)) }));
            }
        }
        exceptions
    }

    /// Whether the values changed for good, and did not stray. A lone record at either end may be either.
    pub fn is_mostly_handovers(&self) -> bool {
        let lasting = self.contests.iter().filter(|contest| contest.parties[1].rows.len() > 1 && contest.is_handover());
        2 * lasting.map(Contest::strays).sum::<usize>() > self.contests.iter().map(Contest::strays).sum()
    }

    /// Whether most stray values are right for another key, as when a cache mixes up its entries.
    pub fn is_mostly_borrowed(&self) -> bool {
        let mut usual = self.spread.clone();
        usual.extend(self.contests.iter().map(|contest| (contest.parties[0].code, 1)));
        let strays = self.contests.iter().flat_map(|contest| &contest.parties[1..]);
        let borrowed = strays.filter(|party| usual.contains_key(&party.code)).map(|party| party.rows.len());
        2 * borrowed.sum::<usize>() > self.contests.iter().map(Contest::strays).sum()
    }

    /// Takes these contests' keys out of the count, and gives them.
    pub fn set_aside(&mut self, test: impl Fn(&Contest) -> bool) -> Vec<Code> {
        let aside: Vec<Contest> = self.contests.extract_if(.., |contest| test(contest)).collect();
        self.keys -= aside.len();
        self.records -= aside.iter().map(Contest::records).sum::<usize>();
        aside.iter().map(|contest| contest.key).collect()
    }

    /// Somebody who turns up mostly under keys that others have too owns none of them, however often they come.
    pub fn demote_intruders(&mut self) {
        const FEWEST_INTRUSIONS: usize = 5;
        let mut disputed: HashMap<Code, usize> = HashMap::new();
        for party in self.contests.iter().flat_map(|contest| &contest.parties) {
            *disputed.entry(party.code).or_default() += 1;
        }
        for contest in &mut self.contests {
            let least = contest.parties.iter().map(|party| disputed[&party.code]).min().unwrap_or(0);
            let intrudes = |party: &Party| {
                let undisputed = self.spread.get(&party.code).copied().unwrap_or(0);
                disputed[&party.code] >= FEWEST_INTRUSIONS.max(undisputed).max(4 * least)
            };
            if intrudes(&contest.parties[0]) || intrudes(&contest.parties[1]) {
                contest.parties.sort_by_key(intrudes);
                contest.is_tied = false;
            }
        }
    }
}
