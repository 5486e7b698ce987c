//! The one audit behind "no violation": from what was counted to the reasons to doubt a pass.
//!
//! It reads nothing but a spec, counters and verdicts, so `check`, `watch`, the library and a cluster agree.

mod doubts;
mod fields;
mod refusal;
mod warnings;

use std::collections::BTreeSet;

use hypermon_outcome::{Concern, Verdict};
use hypermon_specs::{ConcernKind, SlotId, Spec};
use hypermon_stored::{Counters, Doubts};

pub use fields::unseen_fields;
pub use refusal::{Strictness, refusal};
pub use warnings::{Warning, warnings};

/// What one property depends on.
struct Subject {
    scope: usize,
    /// The record's fields among them come first.
    slots: BTreeSet<SlotId>,
}

/// Adds to the concerns that the verdicts have of their own, and drops those that the spec allows.
/// `scope_identities` has one for each of the spec's scopes.
pub fn audit(spec: &Spec, scope_identities: &[&str], counters: &Counters, verdicts: &mut [Verdict]) {
    let subjects: Vec<Option<Subject>> = verdicts.iter().map(|verdict| subject(spec, &verdict.property)).collect();
    // A field that only `redact` or `report by` names may be misspelt too, and no property would say so.
    let is_unclaimed = |slot: &SlotId| !subjects.iter().flatten().any(|subject| subject.slots.contains(slot));
    let unclaimed: Vec<SlotId> = (0..spec.fields.len()).filter(is_unclaimed).collect();
    for (verdict, subject) in verdicts.iter_mut().zip(subjects) {
        if let Some(mut subject) = subject {
            subject.slots.extend(&unclaimed);
            if verdict.events == 0 {
                // All else follows from that.
                verdict.concerns = vec![no_events(spec, &subject, counters)];
            } else if verdict.vacuous {
                verdict.concerns.push(vacuous(verdict));
            }
            verdict.concerns.extend(fields::concerns(spec, &subject, counters, &verdict.property));
            let mut all = Doubts::default();
            all.add(&counters.doubts);
            if let Some(own) = counters.scope_doubts.get(scope_identities[subject.scope]) {
                all.add(own);
            }
            verdict.concerns.extend(doubts::concerns(&spec.scopes[subject.scope], &subject, &all));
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

fn vacuous(verdict: &Verdict) -> Concern {
    let seen = format!("no two traces were ever comparable for `{}`, so its pass is vacuous", verdict.property);
    Concern::new(ConcernKind::Vacuous, seen, "ask less of a partner, or give it more runs with the same inputs")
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
