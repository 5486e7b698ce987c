//! Finds the values under which a rule does not apply, such as `role=admin` or a refusal in an unknown spelling.

use hashbrown::HashMap;

use super::draft::{Draft, Exception};
use crate::groups::Groups;
use crate::lists::{listed_values, quoted};
use crate::log::Log;
use crate::log::scope::none_of;
use crate::table::{Code, FieldId, Row, ratio};

const MOST_CATEGORY_VALUES: usize = 12;
const MOST_EXCUSED_VALUES: usize = 20;
const SAMPLED_RECORDS: usize = 2_000;
/// Of the records with an excusing value, at least this share are exceptions.
const SHARE_EXCEPTED: f64 = 0.6;

pub(super) struct Excuse {
    pub field: FieldId,
    codes: Vec<Code>,
}

#[derive(Default)]
pub(super) struct Excuses(pub Vec<Excuse>);

/// The fields with few values, other than these.
pub(super) fn categories(log: &Log, except: &[FieldId]) -> Vec<FieldId> {
    let is_category = |field: &FieldId| (1..=MOST_CATEGORY_VALUES).contains(&log.column(*field).distinct());
    log.table.own_fields().filter(is_category).filter(|field| !except.contains(field)).collect()
}

impl Excuses {
    pub fn cover(&self, log: &Log, row: Row) -> bool {
        self.0.iter().any(|excuse| excuse.codes.contains(&log.column(excuse.field).codes[row]))
    }

    /// Adds the values of whichever of `fields` accounts for most of the exceptions, each for `fewest` at least.
    /// Says whether there was one.
    pub fn extend(
        &mut self,
        log: &Log,
        groups: &Groups,
        exceptions: &[Exception],
        fields: &[FieldId],
        fewest: usize,
    ) -> bool {
        if exceptions.len() < fewest {
            return false;
        }
        let sample = groups.sample_rows(SAMPLED_RECORDS);
        let weight = ratio(groups.records(), sample.len());
        let mut best = None;
        let mut most = 0;
        for &field in fields {
            let codes = &log.column(field).codes;
            let mut hits = counts(exceptions.iter().map(|exception| codes[exception.row]));
            // The sample rules out the common values, and with them most fields, without a pass over all records.
            let sampled = counts(sample.iter().map(|&row| codes[row]));
            let is_common = |code: &Code, hits: usize| {
                sampled.get(code).is_some_and(|&seen| seen >= 8 && seen as f64 * weight > 4.0 * hits as f64)
            };
            hits.retain(|code, hits| *hits >= fewest && !is_common(code, *hits));
            if hits.is_empty() {
                continue;
            }
            let rows = groups.repeated().flatten().map(|&(_, row)| row).filter(|&row| !self.cover(log, row));
            let totals = counts(rows.map(|row| codes[row]).filter(|code| hits.contains_key(code)));
            hits.retain(|code, hits| ratio(*hits, totals[code]) >= SHARE_EXCEPTED);
            let accounted = hits.values().sum();
            if accounted > most && hits.len() <= MOST_EXCUSED_VALUES {
                let mut codes: Vec<Code> = hits.into_keys().collect();
                codes.sort_unstable();
                best = Some(Excuse { field, codes });
                most = accounted;
            }
        }
        self.0.extend(best);
        most > 0
    }

    /// Makes a draft that was tallied without the excused records leave them out, and say so.
    pub fn narrow(&self, log: &Log, draft: &mut Draft) {
        let conditions = self.0.iter().filter_map(|excuse| none_of(log.column(excuse.field), &excuse.codes));
        draft.rules[0].scope.conditions.extend(conditions);
        if !self.0.is_empty() {
            draft
                .remarks
                .push(format!("It leaves out the records in which {}: most of them break it.", self.phrase(log)));
        }
    }

    /// Marks the excused among the exceptions of a draft that was tallied with them.
    pub fn account_for(&self, log: &Log, draft: &mut Draft) {
        let rows = draft.exceptions.iter().map(|exception| exception.row);
        let excused: Vec<Row> = rows.filter(|&row| self.cover(log, row)).collect();
        let which = if excused.len() == draft.exceptions.len() { "all" } else { "some" };
        draft.remarks.push(format!("In {which} of the exceptions {}, which may be allowed.", self.phrase(log)));
        draft.excused = Some(excused);
    }

    fn phrase(&self, log: &Log) -> String {
        let phrase = |excuse: &Excuse| {
            let column = log.column(excuse.field);
            format!("{} is {}", quoted(&column.name), listed_values(column, &excuse.codes))
        };
        self.0.iter().map(phrase).collect::<Vec<_>>().join(", or ")
    }
}

pub(crate) fn counts(codes: impl Iterator<Item = Code>) -> HashMap<Code, usize> {
    let mut counts = HashMap::new();
    for code in codes {
        *counts.entry(code).or_default() += 1;
    }
    counts
}

/// The share of the records that do not have the commonest value. A rule must do much better than guessing that.
pub(super) fn variety(log: &Log, field: FieldId, rows: &[Row]) -> f64 {
    let codes = &log.column(field).codes;
    let counts = counts(rows.iter().map(|&row| codes[row]).filter(|&code| code != Code::NULL));
    let all: usize = counts.values().sum();
    ratio(all - counts.values().max().unwrap_or(&0), all)
}
