//! Which meaning each property's name has had, so that two different findings never share an id.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Revisions(BTreeMap<Arc<str>, Revision>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Revision {
    /// From 1.
    number: u32,
    /// `None` while the spec has no such property.
    identity: Option<String>,
}

impl Revisions {
    /// From each property's name, number and identity.
    pub fn of(list: Vec<(Arc<str>, u32, Option<String>)>) -> Self {
        Self(list.into_iter().map(|(name, number, identity)| (name, Revision { number, identity })).collect())
    }

    /// The revisions once these are the spec's properties.
    pub fn succeed(&self, identities: impl Iterator<Item = (Arc<str>, String)>) -> Self {
        let mut next = self.clone();
        next.0.values_mut().for_each(|revision| revision.identity = None);
        for (name, identity) in identities {
            let identity = Some(identity);
            let number = self.0.get(&name).map_or(1, |old| old.number + u32::from(old.identity != identity));
            next.0.insert(name, Revision { number, identity });
        }
        next
    }

    /// Whether the property is there now and was the same in `earlier`.
    pub fn continues(&self, earlier: &Self, property: &str) -> bool {
        self.0.get(property).is_some_and(|now| now.identity.is_some() && earlier.0.get(property) == Some(now))
    }

    /// What the ids of the property's findings end in.
    pub fn suffix(&self, property: &str) -> Option<String> {
        self.0.get(property).filter(|revision| revision.number > 1).map(|revision| format!("@{}", revision.number))
    }

    pub fn suffixes(&self) -> BTreeMap<Arc<str>, String> {
        self.0.keys().filter_map(|name| Some((name.clone(), self.suffix(name)?))).collect()
    }

    /// Says what became of each property since `earlier`.
    pub fn describe(&self, earlier: &Self) -> String {
        let is_live = |revisions: &Self, name| revisions.0.get(name).is_some_and(|one| one.identity.is_some());
        let mut fates: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for name in self.0.keys() {
            let fate = match (is_live(earlier, name), is_live(self, name)) {
                (true, true) if self.continues(earlier, name) => "kept",
                (true, true) => "changed, so counted afresh",
                (false, true) => "new",
                (true, false) => "removed",
                (false, false) => continue,
            };
            fates.entry(fate).or_default().push(name);
        }
        fates.iter().map(|(fate, names)| format!("{fate}: {}", names.join(", "))).collect::<Vec<_>>().join("; ")
    }
}
