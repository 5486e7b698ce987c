//! Adds up what shards have counted. Each trace is in one shard of a division, so nothing counts twice.

use hypermon_outcome::{Coverage, Verdict};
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
    let mut coverage = add_up_coverage(shares);
    // Any two traces are partners then, though no shard may have two.
    if let Some(coverage) =
        coverage.as_mut().filter(|one| one.compares && one.premise.is_none() && one.tested.is_some())
        && sum.traces - sum.evicted.min(sum.traces) >= 2
    {
        coverage.tested = coverage.tested.max(Some(sum.traces - sum.evicted));
        sum.comparable = true;
    }
    let mut verdict =
        Verdict { coverage, variables: shares[0].variables, ..sum.verdict(&shares[0].property, shares[0].kind) };
    if verdict.verdict == shares[0].verdict {
        verdict.concerns = shares[0].concerns.clone();
    }
    verdict
}

/// There is none once any shard has decided the property.
fn add_up_coverage(shares: &[Verdict]) -> Option<Coverage> {
    let mut sum = shares[0].coverage.clone()?;
    for share in &shares[1..] {
        sum.add(share.coverage.as_ref()?);
    }
    Some(sum)
}
