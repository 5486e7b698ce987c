//! The ways in which a statistical property passes without having been put to the test.

use hypermon_outcome::Concern;
use hypermon_outcome::statistics::{Limit, figure};
use hypermon_outcome::words::{counted, number};
use hypermon_specs::ConcernKind;
use hypermon_statistics::Summary;
use hypermon_stored::SampleCounts;

use crate::claim::{Claim, HOW_TO_END};

/// Some traces are always under way. It is a concern if more than one in this many is.
const TRACES_PER_UNENDED: u64 = 10;
/// Nearly every log has strata smaller than this, in which no test could find much.
const SMALLEST_STRATUM: u64 = 30;
const MOST_NAMED: usize = 3;

pub(crate) fn of(claim: &Claim, counts: &SampleCounts, summary: &Summary) -> Vec<Concern> {
    if let Some(concern) = claim.undecidable() {
        return vec![concern];
    }
    let mut concerns: Vec<Concern> = [unended(counts), left_out(claim, counts)].into_iter().flatten().collect();
    if summary.decided_at.is_none() {
        concerns.extend(one_class(claim, summary).or_else(|| few_samples(claim, summary)));
        concerns.extend(too_many_values(claim, summary));
        concerns.extend(wide_tolerance(claim, summary));
        concerns.extend(summary.looks_sorted.then(|| sorted_input(claim)));
    }
    concerns
}

fn unended(counts: &SampleCounts) -> Option<Concern> {
    let unended = counts.running + counts.lost;
    (unended * TRACES_PER_UNENDED > counts.traces).then(|| {
        let traces = counted(counts.traces, "trace");
        let seen = format!("{} of {traces} were not seen to end, and so gave no sample", number(unended));
        Concern::new(ConcernKind::UnendedTraces, seen, HOW_TO_END)
    })
}

/// Which samples lack a value may itself be the leak, as when only one class times out.
fn left_out(claim: &Claim, counts: &SampleCounts) -> Option<Concern> {
    let mut parts = Vec::new();
    for (count, field) in [(counts.no_value, &claim.observed), (counts.no_secret, &claim.secret)] {
        if count > 0 {
            parts.push(format!("{} with no `{field}`", counted(count, "sample")));
        }
    }
    let advice = "give a default with `??` or `latest`, or if they do not matter, drop them with a `where` line";
    (!parts.is_empty())
        .then(|| Concern::new(ConcernKind::SamplesLeftOut, format!("left out {}", parts.join(" and ")), advice))
}

fn one_class(claim: &Claim, summary: &Summary) -> Option<Concern> {
    let [only] = &summary.classes[..] else { return None };
    let seen = format!("every sample has {}={}, so there is nothing to compare", claim.secret, only.class);
    Some(Concern::new(ConcernKind::OneClass, seen, "see that the input and the `where` lines let other values through"))
}

fn few_samples(claim: &Claim, summary: &Summary) -> Option<Concern> {
    let concern = |seen: String, advice: &str| Some(Concern::new(ConcernKind::FewSamples, seen, advice));
    if summary.ruled_out.is_none() {
        let (compared, samples) = (number(summary.compared), counted(summary.samples, "sample"));
        let seen =
            format!("too few samples to rule out any leak: {compared} of {samples} had a neighbour of another class");
        return match (2 * summary.compared < summary.samples, claim.given.is_empty()) {
            (false, _) => concern(seen, "give it more"),
            (true, true) => concern(seen, "give it more, with the classes mixed in time and not one after the other"),
            (true, false) => concern(seen, "give it more, with the classes mixed in time, or make `given` coarser"),
        };
    }
    let classes = summary.classes.iter().filter(|class| !class.tested);
    if let Some(names) = listed(classes.map(|class| format!("{}={}", claim.secret, class.class))) {
        let seen = format!("too few samples were compared to rule out any leak for {names}");
        return concern(seen, "give it more of them, or merge rare classes in a `let`");
    }
    let strata = summary
        .strata
        .iter()
        .filter(|stratum| stratum.ruled_out.is_none() && stratum.classes > 1 && stratum.samples >= SMALLEST_STRATUM);
    let names = listed(strata.map(|stratum| stratum.name.clone()))?;
    let seen = format!("too few samples were compared to rule out a leak that is only where {names}");
    concern(
        seen,
        "give it more, or test a stratum that is rare in the stream in a scope of its own, with a `where` line",
    )
}

/// The first few, or `None` if there is none.
fn listed(mut names: impl Iterator<Item = String>) -> Option<String> {
    let first = names.by_ref().take(MOST_NAMED).collect::<Vec<_>>().join(" or ");
    match names.count() as u64 {
        0 => (!first.is_empty()).then_some(first),
        rest => Some(format!("{first}, and {} more", number(rest))),
    }
}

fn too_many_values(claim: &Claim, summary: &Summary) -> Option<Concern> {
    summary.limits.iter().find_map(|&limit| {
        let (field, what, advice) = match limit {
            Limit::Classes => {
                (&claim.secret, "values, and the later ones count as one", "group them, as in `floor(age / 10)`")
            }
            Limit::Texts => (
                &claim.observed,
                "different texts, and the later ones are not all told apart",
                "group them, or cut a number from the text with `capture`",
            ),
            _ => return None,
        };
        Some(Concern::new(
            ConcernKind::TooManyValues,
            format!("`{field}` has more than {} {what}", limit.most()),
            advice,
        ))
    })
}

/// `within 5` on durations in seconds passes whatever they are.
fn wide_tolerance(claim: &Claim, summary: &Summary) -> Option<Concern> {
    let quantiles = summary.classes.iter().filter_map(|class| class.quantiles);
    let largest = quantiles.map(|quantiles| quantiles.p95.abs().max(quantiles.p5.abs())).reduce(f64::max)?;
    (claim.settings.within > largest).then(|| {
        let (within, observed, largest) = (figure(claim.settings.within), &claim.observed, figure(largest));
        let seen =
            format!("the tolerance of {within} is more than `{observed}` itself, which is mostly within {largest}");
        Concern::new(ConcernKind::WideTolerance, seen, "write `within` in the unit of that field")
    })
}

fn sorted_input(claim: &Claim) -> Concern {
    let seen =
        format!("the classes differ over all, but the input seems sorted by `{}`, which hides that", claim.observed);
    Concern::new(ConcernKind::SortedInput, seen, "add `order by time`, or shuffle a table that has no time")
}
