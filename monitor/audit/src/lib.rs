//! The one audit behind "no violation": from what was counted to the reasons to doubt a pass.
//!
//! It reads nothing but a spec, counters and verdicts, so `check`, `watch`, the library and a cluster agree.

mod copies;
mod coverage;
mod doubts;
mod fields;
mod questions;
mod refusal;
mod screens;
mod spellings;
mod tables;
mod warnings;

use std::collections::BTreeSet;

use hypermon_outcome::{Concern, Verdict};
use hypermon_specs::{ConcernKind, SlotId, Spec};
use hypermon_stored::{Counters, Doubts};

pub use fields::unseen_fields;
pub use refusal::{Strictness, refusal};
pub use screens::{Screen, screens};
pub use warnings::{Warning, warnings};

/// What one property depends on.
struct Subject {
    scope: usize,
    /// The record's fields among them come first.
    slots: BTreeSet<SlotId>,
}

/// How the counters know one of the spec's scopes.
pub struct Counted<'a> {
    pub identity: &'a str,
    pub screens: &'a [Screen],
}

/// Adds to the concerns that the verdicts have of their own, and drops those that the spec allows.
pub fn audit(spec: &Spec, scopes: &[Counted<'_>], counters: &Counters, verdicts: &mut [Verdict]) {
    let mut scope_doubts = Vec::new();
    for scope in scopes {
        let mut all = counters.doubts.clone();
        all.add(counters.scope_doubts.get(scope.identity).unwrap_or(&Doubts::default()));
        scope_doubts.push(all);
    }
    let subjects: Vec<Option<Subject>> = verdicts.iter().map(|verdict| subject(spec, &verdict.property)).collect();
    // A field that only `redact` or `report by` names may be misspelt too, and no property would say so.
    let is_unclaimed = |slot: &SlotId| !subjects.iter().flatten().any(|subject| subject.slots.contains(slot));
    let unclaimed: Vec<SlotId> = (0..spec.fields.len()).filter(is_unclaimed).collect();
    let copies = copies::concern(counters);
    for (verdict, subject) in verdicts.iter_mut().zip(subjects) {
        if let Some(mut subject) = subject {
            subject.slots.extend(&unclaimed);
            let scope = &spec.scopes[subject.scope];
            let doubts = &scope_doubts[subject.scope];
            if verdict.events == 0 {
                // All else follows from that.
                verdict.concerns = vec![no_events(spec, &subject, counters)];
            } else {
                verdict.concerns.extend(coverage::concerns(scope, verdict, counters));
                verdict.concerns.extend(questions::concerns(scope, verdict));
            }
            verdict.concerns.extend(fields::concerns(spec, &subject, counters, &verdict.property));
            verdict.concerns.extend(spellings::concerns(spec, &subject, counters));
            verdict.concerns.extend(copies.clone().filter(|_| copies::matter_to(&verdict.property, scope)));
            verdict.concerns.extend(doubts::concerns(spec, &subject, doubts, &verdict.property));
            let screens = scopes[subject.scope].screens;
            verdict.concerns.extend(screens::concerns(screens, &subject, &verdict.property, doubts));
        }
        verdict.concerns.retain(|concern| !spec.allowed.contains(&concern.kind));
        verdict.concerns.sort_by_key(|concern| concern.kind);
    }
}

fn subject(spec: &Spec, property: &str) -> Option<Subject> {
    let (place, slots) = spec.slots_read_by(property)?;
    let scope = &spec.scopes[place];
    Some(Subject { scope: place, slots: scope.sources_of(slots.into_iter().chain(scope.shaping_slots())) })
}

fn no_events(spec: &Spec, subject: &Subject, counters: &Counters) -> Concern {
    if counters.records == 0 {
        let seen = "no record has come, so nothing has been checked";
        return Concern::new(ConcernKind::NoEvents, seen, "see that the input is the right one, and reaches hypermon");
    }
    let place = spec.scopes[subject.scope].name.as_ref().map(|name| format!(" in scope `{name}`")).unwrap_or_default();
    let seen = format!("no event is left after shaping{place}, so nothing was checked");
    Concern::new(ConcernKind::NoEvents, seen, "look at the `where`, `start when` and `trace by` lines")
}
