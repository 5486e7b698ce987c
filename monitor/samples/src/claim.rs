//! What a property claims, in the user's names, and what can be said of it before any event.

use std::sync::Arc;

use hypermon_outcome::{Concern, Explanation};
use hypermon_specs::{ConcernKind, Independence, Scope};
use hypermon_statistics::Settings;

pub(crate) const HOW_TO_END: &str =
    "add `end when` or `end after`, pass --end-traces, or make each record a sample with `trace by $row`";

pub(crate) struct Claim {
    pub name: Arc<str>,
    pub observed: String,
    pub secret: String,
    pub given: Vec<String>,
    pub settings: Settings,
    formula: String,
    traces_can_end: bool,
}

impl Claim {
    pub fn new(scope: &Scope, property: &Independence, traces_can_end: bool) -> Self {
        let name_of = |slot: usize| scope.slots[slot].name.clone();
        Self {
            name: property.name.as_str().into(),
            observed: name_of(property.observed),
            secret: name_of(property.secret),
            given: property.given.iter().copied().map(name_of).collect(),
            settings: Settings { level: property.level, within: property.within },
            formula: property.spell(&name_of),
            traces_can_end,
        }
    }

    pub fn undecidable(&self) -> Option<Concern> {
        let seen =
            || format!("`{}` can never be decided: a sample is a trace that has ended, and no trace ends", self.name);
        (!self.traces_can_end).then(|| Concern::new(ConcernKind::Undecidable, seen(), HOW_TO_END))
    }

    pub fn explain(&self) -> Explanation {
        let Self { observed, secret, .. } = self;
        let alike =
            if self.given.is_empty() { String::new() } else { format!(" with the same {}", self.given.join(", ")) };
        Explanation {
            property: self.name.to_string(),
            formula: self.formula.clone(),
            verdicts: format!(
                "can be violated when a trace ends; if the claim holds, the chance that it ever is, is at most {}",
                self.settings.level
            ),
            cost: "linear in time, with memory that does not grow with the samples".into(),
            shard: "one shard, since it compares neighbours in the stream".into(),
            plan: vec![
                format!("reads {observed} and {secret} at each trace's last event"),
                format!("bets, in each small block of neighbours{alike}, that {observed} lines up with {secret}"),
            ],
            warnings: self.undecidable().into_iter().map(|concern| concern.message).collect(),
        }
    }
}
