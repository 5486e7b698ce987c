//! What makes two findings one problem. It follows from the spec and the one finding, so every shard and every run agrees.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hypermon_outcome::{Cause, Finding, WitnessTrace, words};
use hypermon_specs::Spec;

use crate::roles::Roles;

/// Works out the causes of one spec's findings.
pub struct Causes {
    roles: HashMap<String, Roles>,
    redacted: HashSet<String>,
}

impl Causes {
    pub fn new(spec: &Spec) -> Self {
        let mut roles = HashMap::new();
        for scope in &spec.scopes {
            roles.extend(scope.properties.iter().map(|property| (property.name.clone(), Roles::of(scope, property))));
        }
        let redacted = spec.scopes.iter().flat_map(|scope| &scope.slots).filter(|slot| slot.redacted || slot.measured);
        Self { roles, redacted: redacted.map(|slot| slot.name.clone()).collect() }
    }

    pub(crate) fn redacted(&self, field: &str) -> Option<&str> {
        self.redacted.get(field).map(String::as_str)
    }

    /// Only the properties that compare traces have them.
    pub(crate) fn roles(&self, property: &str) -> Option<&Roles> {
        self.roles.get(property)
    }

    pub fn of(&self, finding: &Finding) -> Cause {
        let mut cause = Cause::default();
        let Some(roles) = self.roles(&finding.property) else { return cause };
        if roles.problem_by.is_empty() {
            for test in &roles.shared {
                let pattern = roles.shared_value(test, finding).and_then(|value| test.field.pattern(&value));
                cause.shared.extend(pattern.map(|pattern| (test.field.name.clone(), pattern)));
            }
            for trace in culprits(finding) {
                for (field, value) in roles.report_by.iter().zip(&trace.group) {
                    cause.groups.extend(field.pattern(value).map(|pattern| (field.name.clone(), pattern)));
                }
            }
            let differing = roles.compared.iter().find(|test| roles.applies(test, finding));
            cause.differs = differing.map(|test| test.field.name.clone());
        }
        for step in culprits(finding).iter().filter_map(WitnessTrace::deciding_step) {
            for field in &roles.problem_by {
                let value = step.shown.get(&field.name).map(words::value);
                cause.groups.extend(value.map(|value| (field.name.clone(), value)));
            }
        }
        for values in [&mut cause.shared, &mut cause.groups] {
            values.sort_unstable();
            values.dedup();
        }
        cause.groups.retain(|group| !cause.shared.contains(group));
        cause
    }
}

/// Which partners a counting finding lists is a matter of chance.
pub(crate) fn culprits(finding: &Finding) -> &[WitnessTrace] {
    if finding.partners.is_some() { &finding.witness[..finding.witness.len().min(1)] } else { &finding.witness }
}

fn digest(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_vec(value).expect("a cause is made of text");
    blake3::hash(&json).to_hex()[..12].into()
}

pub fn id_of(property: &str, cause: &Cause) -> Arc<str> {
    digest(&(property, cause)).into()
}

/// Digests of a cause's shared values and of its groups, as a [`Reach`](hypermon_stored::Reach) holds them.
pub fn site_of(cause: &Cause) -> (String, String) {
    (digest(&cause.shared), digest(&cause.groups))
}

/// The cause in words, to follow the property's name.
pub fn summary(cause: &Cause) -> String {
    if cause.overflow {
        return "violated in more ways than are told apart; add a `problem by` line".into();
    }
    let what = cause.differs.as_ref().map_or("violated".into(), |field| format!("{field} differs"));
    let mut places = Vec::new();
    for values in cause.shared.chunk_by(|a, b| a.0 == b.0).chain(cause.groups.chunk_by(|a, b| a.0 == b.0)) {
        let patterns: Vec<&str> = values.iter().map(|(_, pattern)| pattern.as_str()).collect();
        places.push(format!("{} is {}", values[0].0, patterns.join(" or ")));
    }
    if places.is_empty() { what } else { format!("{what} where {}", places.join(" and ")) }
}
