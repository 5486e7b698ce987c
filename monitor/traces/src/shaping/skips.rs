//! Counts the records that were not taken as they came, and names the first few.

use std::sync::Arc;

use hypermon_outcome::{SkipKind, Skipped, SkippedRecord};
use serde::{Deserialize, Serialize};

const EXAMPLES: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Skips(Vec<Skipped>);

impl Skips {
    #[cold]
    pub(crate) fn note(&mut self, kind: SkipKind, file: &Arc<str>, line: u64, reason: &str) {
        let place = self.0.binary_search_by_key(&kind, |skipped| skipped.kind).unwrap_or_else(|place| {
            self.0.insert(place, Skipped { kind, count: 0, examples: Vec::new() });
            place
        });
        let skipped = &mut self.0[place];
        skipped.count += 1;
        if skipped.examples.len() < EXAMPLES {
            skipped.examples.push(SkippedRecord { file: file.clone(), line, reason: reason.into() });
        }
    }

    pub fn list(&self) -> &[Skipped] {
        &self.0
    }
}
