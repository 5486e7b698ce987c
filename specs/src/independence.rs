//! A statistical property: what is observed says nothing about a secret.

use crate::{SlotId, Span};

/// `OBSERVED independent of SECRET given ... within X at LEVEL`. Each trace is one sample, read at its last event.
#[derive(Clone, Debug)]
pub struct Independence {
    /// Unique in the spec.
    pub name: String,
    /// The comment above it.
    pub description: Option<String>,
    pub span: Span,
    pub observed: SlotId,
    pub secret: SlotId,
    pub given: Vec<SlotId>,
    /// The shift between two classes that is tolerated. Finite, and zero or more.
    pub within: f64,
    /// The most that the chance of a false alarm may be. From 1e-100 to 0.5.
    pub level: f64,
}

impl Independence {
    pub fn slots(&self) -> Vec<SlotId> {
        [self.observed, self.secret].into_iter().chain(self.given.iter().copied()).collect()
    }

    pub fn spell(&self, name_of: &dyn Fn(SlotId) -> String) -> String {
        let mut text = format!("{} independent of {}", name_of(self.observed), name_of(self.secret));
        if !self.given.is_empty() {
            text += &format!(" given {}", self.given.iter().copied().map(name_of).collect::<Vec<_>>().join(", "));
        }
        if self.within > 0.0 {
            text += &format!(" within {}", self.within);
        }
        text + &format!(" at {}", self.level)
    }
}
