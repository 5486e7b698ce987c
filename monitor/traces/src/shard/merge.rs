//! Adds up what shards have counted. Each trace is in one shard of a division, so nothing counts twice.

use hypermon_outcome::Verdict;
use hypermon_specs::Spec;

use crate::compare::Score;

/// One verdict per property, in written order, from those of all shards.
pub fn merge(spec: &Spec, mut verdicts: Vec<Verdict>) -> Vec<Verdict> {
    spec.sort(&mut verdicts, |verdict| &verdict.property);
    verdicts.chunk_by(|a, b| a.property == b.property).map(add_up).collect()
}

fn add_up(shares: &[Verdict]) -> Verdict {
    if let [whole] = shares {
        return whole.clone();
    }
    let mut sum = Score::default();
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
    let mut verdict = sum.verdict(&shares[0].property, shares[0].kind);
    if verdict.verdict == shares[0].verdict {
        verdict.concerns = shares[0].concerns.clone();
    }
    verdict
}
