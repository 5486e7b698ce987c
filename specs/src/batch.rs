//! What adapters hand to shaping.

use std::sync::Arc;

use crate::Value;
use crate::concern::ConcernKind;
use crate::spelled::Spelled;

/// Consecutive records of one source, cut down to the fields that the spec reads.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The file's path, or another name that a finding can cite.
    pub source: Arc<str>,
    /// The line on which each record starts, from 1.
    pub lines: Vec<u64>,
    /// One value per requested field, record after record.
    pub values: Vec<Value>,
    /// Per requested field, whether some record has it, be it as null.
    pub seen: Vec<bool>,
    /// The lines that did not parse.
    pub rejected: Vec<Rejected>,
    /// What was read, but perhaps not as its writer meant it.
    pub doubts: Vec<Doubt>,
    /// How the numbers were written in the fields that tell things apart.
    pub spellings: Vec<Spelled>,
    /// The sum of a hash of each record's text, by which a copy of a file is known. 0 if the source can have no copy.
    pub digest: u64,
}

impl Batch {
    /// Numbers its records as if so many lines stood before its source.
    pub fn shift_lines(&mut self, lines: u64) {
        self.lines.iter_mut().for_each(|line| *line += lines);
        self.rejected.iter_mut().for_each(|rejected| rejected.line += lines);
        self.doubts.iter_mut().for_each(|doubt| doubt.line += lines);
        self.spellings.iter_mut().for_each(|spelled| spelled.line += lines);
    }
}

/// Something about one record that could make a pass false. The audit counts these, and words them as concerns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub kind: ConcernKind,
    /// With a field, it bears only on the properties that depend on that field.
    pub field: Option<Arc<str>>,
    pub line: u64,
    /// Never quotes the line, which may hold a secret.
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejected {
    pub line: u64,
    /// Never quotes the line, which may hold a secret.
    pub reason: String,
}
