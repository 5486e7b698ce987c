//! From the summary of a test to a verdict of bounded size.

use hypermon_outcome::statistics::{Leak, LeakWitness, SampleVerdict, Stratum};
use hypermon_outcome::{Kind, Truth, Verdict};
use hypermon_statistics::Summary;
use hypermon_stored::SampleCounts;

use crate::claim::Claim;
use crate::concerns;

const MOST_CLASSES: usize = 12;
const MOST_STRATA: usize = 100;
const MOST_LEAKS: usize = 10;

pub(crate) fn witness(claim: &Claim, samples: u64, mut leak: Leak) -> LeakWitness {
    leak.stratum.take_if(|_| claim.given.is_empty());
    leak.classes.truncate(MOST_CLASSES);
    LeakWitness::new(&claim.observed, &claim.secret, samples, leak)
}

pub(crate) fn of(claim: &Claim, counts: &SampleCounts, summary: Summary) -> Verdict {
    let concerns = concerns::of(claim, counts, &summary);
    let Summary { samples, compared, decided_at, leaks, ruled_out, mut classes, mut strata, evidence, limits, .. } =
        summary;
    if claim.given.is_empty() {
        strata.clear();
    }
    // Beside a leak, a bound over all strata together would only mislead.
    let is_pass = decided_at.is_none();
    let weakest_stratum = weakest(&strata).filter(|_| is_pass && strata.len() > 1).cloned();
    let (class_count, stratum_count) = (classes.len() as u64, strata.len() as u64);
    classes.truncate(MOST_CLASSES);
    strata.truncate(MOST_STRATA);
    let statistics = SampleVerdict {
        samples,
        decided_at,
        left_out: counts.no_value + counts.no_secret,
        running: counts.running,
        compared,
        observed: claim.observed.clone(),
        secret: claim.secret.clone(),
        given: claim.given.clone(),
        within: claim.settings.within,
        level: claim.settings.level,
        ruled_out: ruled_out.filter(|_| is_pass),
        leaks: leaks.into_iter().take(MOST_LEAKS).map(|leak| witness(claim, samples, leak)).collect(),
        class_count,
        classes,
        stratum_count,
        strata,
        weakest_stratum,
        evidence,
        limits,
    };
    Verdict {
        property: claim.name.clone(),
        verdict: if is_pass { Truth::Unknown } else { Truth::False },
        kind: Kind::Statistical,
        traces: counts.traces,
        events: counts.events,
        evicted: counts.lost,
        concerns,
        statistics: Some(Box::new(statistics)),
        ..Verdict::default()
    }
}

fn weakest(strata: &[Stratum]) -> Option<&Stratum> {
    let bounded = strata.iter().filter_map(|stratum| Some((stratum.ruled_out?.share, stratum)));
    bounded.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, stratum)| stratum)
}
