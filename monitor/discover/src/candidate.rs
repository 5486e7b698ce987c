//! What a search found, in words. The field names are the keys of the JSON output.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::Serialize;

#[derive(Serialize)]
pub struct Discovery {
    /// The best first.
    #[serde(skip)]
    pub candidates: Vec<Candidate>,
    pub(crate) inputs: Vec<Arc<str>>,
    pub(crate) records: usize,
    pub(crate) fields: usize,
    pub(crate) roles: Vec<Role>,
    /// What was sampled, skipped or out of reach.
    pub notes: Vec<String>,
}

/// What a field was taken for.
#[derive(Serialize)]
pub(crate) struct Role {
    pub role: &'static str,
    pub field: String,
}

#[derive(Serialize)]
pub struct Candidate {
    /// From 1.
    pub(crate) rank: usize,
    pub kind: &'static str,
    /// For a leak, the field that gives the secret away.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) observed: Option<String>,
    pub(crate) standing: Standing,
    pub sentence: String,
    pub(crate) remarks: Vec<String>,
    /// The names of the exceptions' values.
    pub(crate) fields: Vec<String>,
    /// Empty if it is about the whole log.
    pub(crate) routes: Vec<String>,
    pub(crate) support: usize,
    pub exception_count: usize,
    /// The first of them.
    pub(crate) exceptions: Vec<Exception>,
    pub spec: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Standing {
    Lead,
    /// It has exceptions, of a kind that sound logs have too.
    Weak,
    Holds,
}

#[derive(Serialize)]
pub(crate) struct Exception {
    #[serde(flatten)]
    pub record: Record,
    /// A record that it is at odds with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usual: Option<Record>,
}

#[derive(Serialize)]
pub(crate) struct Record {
    pub file: Arc<str>,
    pub line: u64,
    pub values: Vec<Value>,
}

impl Candidate {
    pub fn is_lead(&self) -> bool {
        self.standing == Standing::Lead
    }

    /// The file and line of each exception that it holds.
    pub fn exception_sources(&self) -> impl Iterator<Item = (&str, u64)> {
        self.exceptions.iter().map(|exception| (&*exception.record.file, exception.record.line))
    }
}

impl Discovery {
    /// Whether anything is worth a look.
    pub fn has_leads(&self) -> bool {
        self.standing(Standing::Lead).next().is_some()
    }

    pub(crate) fn standing(&self, standing: Standing) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(move |candidate| candidate.standing == standing)
    }
}
