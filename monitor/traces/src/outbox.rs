//! The findings that have not been taken yet.

use std::sync::Arc;

use hypermon_outcome::Finding;

/// Takes findings in the middle of a push, since one event can decide millions.
pub type Outlet = Arc<dyn Fn(Vec<Finding>) + Send + Sync>;

const MOST_HELD: usize = 1024;

#[derive(Default)]
pub struct Outbox {
    pub(crate) findings: Vec<Finding>,
    pub(crate) outlet: Option<Outlet>,
}

impl Outbox {
    pub fn push(&mut self, finding: Finding) {
        self.findings.push(finding);
        if let Some(outlet) = self.outlet.as_ref().filter(|_| self.findings.len() >= MOST_HELD) {
            outlet(std::mem::take(&mut self.findings));
        }
    }
}
