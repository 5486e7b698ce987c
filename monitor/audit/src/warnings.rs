//! The concerns of a whole run, each once, for a log or for standard error.

use std::fmt;
use std::sync::Arc;

use hypermon_outcome::{Concern, Verdict};
use hypermon_specs::ConcernKind;

pub struct Warning {
    pub concern: Concern,
    /// The property, unless the concern is about the input.
    pub property: Option<Arc<str>>,
}

/// Whether concerns of this kind come of reading and shaping, and so are the same for each property that has them.
fn is_about_the_input(kind: ConcernKind) -> bool {
    kind < ConcernKind::Vacuous
}

/// Takes audited verdicts.
pub fn warnings(verdicts: &[Verdict]) -> Vec<Warning> {
    let mut warnings: Vec<Warning> = Vec::new();
    for verdict in verdicts {
        for concern in &verdict.concerns {
            let property = (!is_about_the_input(concern.kind)).then(|| verdict.property.clone());
            if property.is_some() || !warnings.iter().any(|known| known.concern == *concern) {
                warnings.push(Warning { concern: concern.clone(), property });
            }
        }
    }
    warnings.sort_by_key(|warning| warning.concern.kind);
    warnings
}

/// The alternate form leaves the advice out.
impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(property) =
            self.property.as_ref().filter(|name| !self.concern.message.contains(&format!("`{name}`")))
        {
            write!(out, "{property}: ")?;
        }
        out.write_str(if out.alternate() { self.concern.seen() } else { &self.concern.message })?;
        for record in &self.concern.examples {
            write!(out, "\n{}:{}: {}", record.file, record.line, record.reason)?;
        }
        Ok(())
    }
}
