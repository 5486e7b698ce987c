//! Adds up what sorters and shards have counted. Each trace is in one shard of a division, so nothing counts twice.

use std::sync::Arc;

use hypermon_outcome::{Skipped, Verdict};
use hypermon_specs::{Field, ROW, Spec};
use serde::{Deserialize, Serialize};

use crate::compare::Standing;

const EXAMPLES: usize = 3;

/// What sorters have seen of the input.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Intake {
    pub records: u64,
    pub skipped: Vec<Skipped>,
    pub(super) seen: Vec<Arc<str>>,
}

impl Intake {
    pub fn add(&mut self, other: Self) {
        self.records += other.records;
        self.seen.extend(other.seen);
        for skipped in other.skipped {
            match self.skipped.binary_search_by_key(&skipped.kind, |known| known.kind) {
                Ok(place) => {
                    let known = &mut self.skipped[place];
                    known.count += skipped.count;
                    known.examples.extend(skipped.examples);
                    known.examples.truncate(EXAMPLES);
                }
                Err(place) => self.skipped.insert(place, skipped),
            }
        }
    }

    /// The fields that the spec needs and that no record has had.
    pub fn unseen_fields<'a>(&'a self, spec: &'a Spec) -> impl Iterator<Item = &'a Field> {
        let is_seen = |field: &Field| field.path == ROW || self.seen.iter().any(|seen| **seen == *field.path);
        spec.fields.iter().filter(move |field| !field.optional && !is_seen(field))
    }
}

/// One verdict per property, in written order, from those of all shards.
pub fn merge(spec: &Spec, mut verdicts: Vec<Verdict>) -> Vec<Verdict> {
    spec.sort(&mut verdicts, |verdict| &verdict.property);
    verdicts.chunk_by(|a, b| a.property == b.property).map(add_up).collect()
}

fn add_up(shares: &[Verdict]) -> Verdict {
    if let [whole] = shares {
        return whole.clone();
    }
    let mut sum = Standing::default();
    for share in shares {
        sum.traces += share.traces;
        sum.events += share.events;
        sum.involved += share.involved;
        sum.findings += share.findings;
        sum.evicted += share.evicted;
        sum.comparable |= !share.vacuous;
        sum.gave_up = sum.gave_up.or_else(|| share.gave_up.clone());
        share.groups.iter().for_each(|group| *sum.groups.entry_ref(&group.key[..]).or_default() += group.involved);
        sum.partner_counts.resize(sum.partner_counts.len().max(share.partner_counts.len()), 0);
        sum.partner_counts.iter_mut().zip(&share.partner_counts).for_each(|(sum, count)| *sum += count);
    }
    sum.verdict(&shares[0].property, shares[0].kind)
}
