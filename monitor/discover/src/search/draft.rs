//! A proposed rule with its evidence, before it is ranked and worded.

use crate::log::scope::Scope;
use crate::table::{FieldId, Row};

/// A draft that scores this much is a lead: worth a person's time.
pub(crate) const LEAD: f64 = 0.5;

/// What a test for leaks observes in a record that lacks the field.
pub(crate) const ABSENT: &str = "(absent)";

#[derive(Clone, PartialEq)]
pub(crate) enum Claim {
    /// Each value goes with one owner.
    Owned { value: FieldId, owner: FieldId },
    /// No value comes twice.
    Once { value: FieldId },
    /// Equal inputs give an equal output.
    Follows { inputs: Vec<FieldId>, output: FieldId },
    /// The secret says nothing about what is observed. It is drafted only where it fails, and has no exceptions.
    Independent { observed: FieldId, secret: FieldId, given: Option<FieldId>, is_sparse: bool },
    /// Nobody is alone in these fields. Without `person`, each record is somebody.
    Anonymous { fields: Vec<FieldId>, person: Option<FieldId> },
}

/// One property of a spec.
#[derive(Clone)]
pub(crate) struct Rule {
    pub scope: Scope,
    pub claim: Claim,
}

#[derive(Clone, Copy)]
pub(crate) struct Exception {
    pub row: Row,
    /// A record that it is at odds with.
    pub usual: Option<Row>,
}

#[derive(Clone)]
pub(crate) struct Draft {
    /// The same claim, near enough, in one scope or several.
    pub rules: Vec<Rule>,
    /// The records that put it to the test.
    pub support: usize,
    /// In order.
    pub exceptions: Vec<Exception>,
    /// If some field's value seems to permit exceptions, as `role=admin` may, those that have it.
    pub excused: Option<Vec<Row>>,
    /// From 0 to about 1.
    pub score: f64,
    /// Sentences that qualify it.
    pub remarks: Vec<String>,
}

impl Claim {
    pub fn fields(&self) -> Vec<FieldId> {
        match self {
            Self::Owned { value, owner } => vec![*value, *owner],
            Self::Once { value } => vec![*value],
            Self::Follows { inputs, output } => [inputs.as_slice(), &[*output]].concat(),
            Self::Independent { observed, secret, given, .. } => {
                given.iter().chain([secret, observed]).copied().collect()
            }
            Self::Anonymous { fields, person } => person.iter().chain(fields).copied().collect(),
        }
    }

    /// The field that gives the secret away, if this is about a leak.
    pub fn observed(&self) -> Option<FieldId> {
        if let Self::Independent { observed, .. } = self { Some(*observed) } else { None }
    }
}

impl Draft {
    pub fn new(rule: Rule, support: usize, mut exceptions: Vec<Exception>, score: f64) -> Self {
        exceptions.sort_by_key(|exception| exception.row);
        Self { rules: vec![rule], support, exceptions, excused: None, score, remarks: Vec::new() }
    }

    pub fn claim(&self) -> &Claim {
        &self.rules[0].claim
    }

    /// Whether the log obeys it throughout.
    pub fn holds(&self) -> bool {
        self.exceptions.is_empty() && self.claim().observed().is_none()
    }

    pub fn is_lead(&self) -> bool {
        !self.holds() && self.score >= LEAD
    }

    /// Takes in the same rule from another scope.
    pub fn absorb(&mut self, other: Self) {
        self.rules.extend(other.rules);
        self.support += other.support;
        self.exceptions.extend(other.exceptions);
        self.exceptions.sort_by_key(|exception| exception.row);
        if let (Some(excused), Some(more)) = (&mut self.excused, other.excused) {
            excused.extend(more);
        }
        self.score = self.score.max(other.score);
        for remark in other.remarks {
            if !self.remarks.contains(&remark) {
                self.remarks.push(remark);
            }
        }
    }
}

/// Joins each draft to the first before it that `is_alike` and stands as it does.
pub(crate) fn merged(drafts: Vec<Draft>, is_alike: impl Fn(&Claim, &Claim) -> bool) -> Vec<Draft> {
    /// Keeps a spec within the language's limit on patterns.
    const MOST_RULES: usize = 100;
    let standing = |draft: &Draft| (draft.holds(), draft.is_lead(), draft.excused.is_some());
    let mut merged: Vec<Draft> = Vec::new();
    for draft in drafts {
        let fits = |known: &&mut Draft| {
            known.rules.len() < MOST_RULES
                && standing(known) == standing(&draft)
                && is_alike(known.claim(), draft.claim())
        };
        match merged.iter_mut().find(fits) {
            Some(known) => known.absorb(draft),
            None => merged.push(draft),
        }
    }
    merged
}
