//! Reads a summary off the state of a test.

mod distributions;
mod leaks;
mod sorting;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::effect::Effect;
use crate::independence::IndependenceTest;
use crate::limits::MOST_PAIRED;
use crate::names::{ClassId, StratumId};
use crate::population::Group;
use crate::rounds::{Cast, Contrast, Reading};
use crate::summary::{EvidencePoint, Limit, RuledOut, Stratum, Summary};

/// A bound on a rate that is wider than this rules out nothing worth saying.
const WIDEST_USEFUL_SHARE: f64 = 0.35;

/// What is known of one stratum, or of all together.
#[derive(Default)]
struct Scope {
    groups: BTreeMap<ClassId, Group>,
    effects: BTreeMap<Contrast, Effect>,
}

impl Scope {
    fn merge(&mut self, other: &Self) {
        for (&class, group) in &other.groups {
            self.groups.entry(class).or_default().merge(group);
        }
        for (&contrast, effect) in &other.effects {
            self.effects.entry(contrast).or_default().merge(effect);
        }
    }

    fn classes_by_size(&self) -> Vec<ClassId> {
        let mut classes: Vec<ClassId> = self.groups.keys().copied().collect();
        classes.sort_by_key(|class| Reverse(self.groups[class].samples));
        classes
    }

    /// Goes by the kind of value that most of the class's samples have.
    fn ruled_out_for(&self, class: ClassId) -> Option<RuledOut> {
        let group = self.groups.get(&class)?;
        let mostly_texts = 2 * group.texts.iter().sum::<u64>() > group.samples;
        let reading = if mostly_texts { Reading::Texts } else { Reading::Numbers };
        let effect = self.effects.get(&Contrast { class, against: None, reading })?;
        let shift = if mostly_texts { None } else { Some(effect.shift()?.furthest()) };
        let share = effect.largest_share();
        (share <= WIDEST_USEFUL_SHARE).then_some(RuledOut { shift, share })
    }

    /// The widest bound needs no correction for their number: it fails only if that of the class which differs most does.
    fn ruled_out(&self) -> Option<RuledOut> {
        let bounds = self.groups.keys().filter_map(|&class| self.ruled_out_for(class));
        bounds.reduce(|a, b| RuledOut {
            shift: a.shift.into_iter().chain(b.shift).reduce(f64::max),
            share: a.share.max(b.share),
        })
    }
}

impl IndependenceTest {
    /// Takes time in proportion to the classes and strata, so call it for a reader and not for each sample.
    pub fn summary(&self) -> Summary {
        let scopes = self.scopes();
        let mut whole = Scope::default();
        let mut strata = Vec::new();
        let mut looks_sorted = false;
        for (&stratum, scope) in &scopes {
            whole.merge(scope);
            looks_sorted |= self.strata.get(&stratum).is_some_and(|state| sorting::hides_a_difference(state, scope));
            strata.push(Stratum {
                name: self.population.stratum_name(stratum),
                samples: scope.groups.values().map(|group| group.samples).sum(),
                classes: scope.groups.len(),
                ruled_out: scope.ruled_out(),
            });
        }
        strata.sort_by_key(|stratum| Reverse(stratum.samples));
        Summary {
            samples: self.samples(),
            compared: self.compared,
            decided_at: self.decided_at(),
            leaks: leaks::list(self, &scopes, &whole),
            ruled_out: whole.ruled_out(),
            classes: distributions::list(&self.population, &whole, &whole.classes_by_size()),
            strata,
            evidence: self.evidence_over_time(),
            limits: self.limits_passed(),
            looks_sorted,
        }
    }

    fn scopes(&self) -> BTreeMap<StratumId, Scope> {
        let mut scopes = BTreeMap::<StratumId, Scope>::new();
        for (&(stratum, class), group) in &self.population.groups {
            scopes.entry(stratum).or_default().groups.insert(class, group.clone());
        }
        for (&(stratum, contrast), comparison) in &self.comparisons.by_stratum {
            scopes.entry(stratum).or_default().effects.insert(contrast, comparison.effect.clone());
            if let Cast::Two(_, class) = self.cast {
                let effects = &mut scopes.entry(stratum).or_default().effects;
                effects.insert(Contrast { class, ..contrast }, comparison.effect.mirrored());
            }
        }
        scopes
    }

    fn evidence_over_time(&self) -> Vec<EvidencePoint> {
        let now = EvidencePoint { samples: self.samples(), evidence: self.evidence() };
        let mut points: Vec<EvidencePoint> =
            self.decision.into_iter().chain([now]).chain(self.history.points()).collect();
        points.sort_by_key(|point| point.samples);
        points.dedup_by_key(|point| point.samples);
        points
    }

    fn limits_passed(&self) -> Vec<Limit> {
        let mut limits = self.population.limits_passed();
        if self.comparisons.overflowed {
            limits.push(Limit::Comparisons);
        }
        if self.settings.within > 0.0 && self.population.class_count() > usize::from(MOST_PAIRED) {
            limits.push(Limit::PairedClasses);
        }
        limits
    }
}
