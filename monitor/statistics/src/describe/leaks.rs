//! Says where a leak is and what it looks like.

use std::collections::BTreeMap;

use super::{Scope, distributions};
use crate::comparisons::Game;
use crate::effect::Effect;
use crate::independence::IndependenceTest;
use crate::names::StratumId;
use crate::population::{NUMBER_BIN, OTHER_STRATA};
use crate::ranks::{CUTS, RANKS, Scale};
use crate::rounds::{Contrast, Reading};
use crate::summary::{Interval, Leak, Outcome, Pattern, Share};

const MOST_TEXTS_SHOWN: usize = 3;
const MEDIAN_CUT: usize = CUTS / 2;

#[derive(Clone, Copy)]
struct Suspect<'a> {
    stratum: Option<StratumId>,
    contrast: Contrast,
    game: &'a Game,
}

pub fn list(test: &IndependenceTest, scopes: &BTreeMap<StratumId, Scope>, whole: &Scope) -> Vec<Leak> {
    if test.decided_at().is_none() {
        return Vec::new();
    }
    let scope = |suspect: &Suspect<'_>| suspect.stratum.map_or(whole, |stratum| &scopes[&stratum]);
    culprits(test).iter().map(|suspect| describe(test, suspect, scope(suspect))).collect()
}

/// The strata whose own bets prove a leak. If only the sum of all bets does, the strongest of them.
fn culprits(test: &IndependenceTest) -> Vec<Suspect<'_>> {
    let mut suspects = Vec::new();
    for (&(stratum, contrast), comparison) in &test.comparisons.by_stratum {
        suspects.push(Suspect { stratum: Some(stratum), contrast, game: &comparison.game });
    }
    for (&contrast, game) in &test.comparisons.pooled {
        suspects.push(Suspect { stratum: None, contrast, game });
    }
    let tie_break = |suspect: &Suspect<'_>| (suspect.game.peak_at, suspect.stratum, suspect.contrast);
    suspects.sort_by(|a, b| b.game.peak.total_cmp(&a.game.peak).then_with(|| tie_break(a).cmp(&tie_break(b))));

    let mut culprits: Vec<Suspect<'_>> = Vec::new();
    for suspect in suspects.iter().take_while(|suspect| suspect.game.peak >= test.threshold()) {
        if suspect.stratum.is_some() && culprits.iter().all(|culprit| culprit.stratum != suspect.stratum) {
            culprits.push(*suspect);
        }
    }
    // One leaking stratum also shows in the pool, which then adds nothing.
    if let Some(&strongest) = suspects.first()
        && (culprits.is_empty() || strongest.stratum.is_none() && culprits.len() > 1)
    {
        culprits.insert(0, strongest);
    }
    culprits
}

fn describe(test: &IndependenceTest, suspect: &Suspect<'_>, scope: &Scope) -> Leak {
    let Contrast { class, against, reading } = suspect.contrast;
    let effect = &scope.effects[&suspect.contrast];
    let read_as = |reading| scope.effects.get(&Contrast { reading, ..suspect.contrast });
    let mut classes = scope.classes_by_size();
    classes.retain(|&other| other != class && against.is_none_or(|against| against == other));
    classes.insert(0, class);

    // That a status is 404 more often says more than that it is high more often.
    let codes = read_as(Reading::Texts).filter(|_| test.population.has_codes() && test.settings.within == 0.0);
    let codes = codes.map(|effect| text_shares(test, effect)).unwrap_or_default();
    let (pattern, mut shares) = match reading {
        _ if codes.first().is_some_and(|share| share.excess.excludes_zero()) => (Pattern::Text, codes),
        Reading::Texts => (Pattern::Text, text_shares(test, effect)),
        Reading::Numbers => {
            let own = suspect.stratum.filter(|&stratum| stratum != OTHER_STRATA);
            let scale = own.and_then(|stratum| test.strata.get(&stratum)?.recent.scale.as_ref());
            number_shares(effect, scale)
        }
    };
    let mut shift = read_as(Reading::Numbers).and_then(Effect::shift);
    // Of two classes, name the one that has more.
    let is_shifted =
        pattern == Pattern::Shift || pattern == Pattern::Text && shift.is_some_and(Interval::excludes_zero);
    let lead = if is_shifted { shift } else { shares.first().map(|share| share.excess) };
    if classes.len() == 2 && lead.is_some_and(|lead| lead.estimate < 0.0) {
        classes.swap(0, 1);
        shift = shift.map(|shift| shift.negated());
        for share in &mut shares {
            share.excess = share.excess.negated();
        }
    }
    Leak {
        stratum: suspect.stratum.map(|stratum| test.population.stratum_name(stratum)),
        class: test.population.class_name(classes[0]),
        against: (classes.len() == 2).then(|| test.population.class_name(classes[1])),
        pattern,
        shift,
        shares,
        samples_to_tell: suspect.game.run,
        classes: distributions::list(&test.population, scope, &classes),
    }
}

/// The outcomes in `range`, from the one whose rate differs most clearly.
fn by_clarity(effect: &Effect, range: std::ops::Range<usize>) -> Vec<usize> {
    let mut outcomes: Vec<usize> = range.filter(|&outcome| outcome < effect.excesses.len()).collect();
    // Rounded, so that outcomes which mirror each other keep their order.
    outcomes.sort_by_key(|&outcome| -(effect.excesses[outcome].strength().abs() * 1e6).round() as i64);
    outcomes
}

fn text_shares(test: &IndependenceTest, effect: &Effect) -> Vec<Share> {
    // Of two values, each says all about the other.
    let is_either_or = effect.excesses.iter().filter(|excess| excess.squares > 0.0).count() <= 2;
    let mut shares = Vec::new();
    for bin in by_clarity(effect, usize::from(NUMBER_BIN) + 1..effect.excesses.len()).into_iter().take(MOST_TEXTS_SHOWN)
    {
        let excess = effect.share(effect.excesses[bin]);
        if shares.is_empty() || excess.excludes_zero() && !is_either_or {
            shares.push(Share { outcome: Outcome::Text(test.population.bin_name(bin)), excess });
        }
    }
    shares
}

fn number_shares(effect: &Effect, scale: Option<&Scale>) -> (Pattern, Vec<Share>) {
    let clearest = |range| by_clarity(effect, range).first().copied();
    let (Some(low), Some(high)) = (clearest(0..MEDIAN_CUT), clearest(MEDIAN_CUT..CUTS)) else {
        return (Pattern::Shift, Vec::new());
    };
    let strength = |cut: usize| effect.excesses[cut].strength();
    let (best, other) = if strength(low).abs() > strength(high).abs() { (low, high) } else { (high, low) };
    let mut shares = vec![share_at(effect, best, scale)];
    let moves_the_middle = effect.shift().is_some_and(|shift| shift.estimate != 0.0);
    let pattern =
        if strength(low) * strength(high) < 0.0 && strength(other).abs() > (0.25 * strength(best).abs()).max(2.0) {
            shares.push(share_at(effect, other, scale));
            Pattern::Spread
        } else if moves_the_middle && effect.shift_strength().abs() > 0.6 * strength(best).abs() {
            Pattern::Shift
        } else if RANKS[best] <= 0.1 || RANKS[best] >= 0.9 {
            Pattern::Tail
        } else {
            Pattern::Shape
        };
    (pattern, shares)
}

/// Speaks of the smaller side of the cut, and in the stratum's own numbers if it can.
fn share_at(effect: &Effect, cut: usize, scale: Option<&Scale>) -> Share {
    let excess = effect.share(effect.excesses[cut]);
    let above = |outcome| Share { outcome, excess };
    let below = |outcome| Share { outcome, excess: excess.negated() };
    let is_low = cut < MEDIAN_CUT;
    let Some(scale) = scale else {
        return if is_low {
            below(Outcome::Lowest(RANKS[cut]))
        } else {
            above(Outcome::Highest(RANKS[CUTS - 1 - cut]))
        };
    };
    // With ties, the value of a cut may itself lie on either side of it.
    let under = scale.cuts.partition_point(|&value| scale.bin(value) <= cut);
    if under == 0 || is_low && under < CUTS {
        below(Outcome::Below(scale.cuts[under]))
    } else {
        above(Outcome::Above(scale.cuts[under - 1]))
    }
}
