//! The findings that have been announced, numbered from 1. Every kind of alert reads them at its own pace.

use std::collections::VecDeque;
use std::sync::Arc;

use hypermon_outcome::Finding;
use hypermon_output::json::{self, Entry};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::meters::Meter;

/// Older findings go once they are printed.
const KEPT_BYTES: usize = 16 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Announced {
    pub cursor: u64,
    pub property: Arc<str>,
    /// The finding as the JSON output has it, and its cursor.
    pub json: Arc<str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Labels {
    id: String,
    problem: String,
    accepted: bool,
}

impl Announced {
    pub fn new(cursor: u64, finding: &Finding, accepted: bool) -> Self {
        #[derive(Serialize)]
        struct Numbered<'a> {
            #[serde(flatten)]
            entry: Entry<'a>,
            cursor: u64,
        }
        let numbered = Numbered { entry: Entry::Finding { finding, accepted }, cursor };
        let json = serde_json::to_string(&numbered).expect("a finding has only text keys");
        Self { cursor, property: finding.property.clone(), json: json.into() }
    }

    pub fn finding(&self) -> serde_json::Result<Finding> {
        serde_json::from_str(&self.json)
    }

    /// Reads these without building the witness.
    fn labels(&self) -> Labels {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    /// Whether a baseline had it when it was found.
    pub fn is_accepted(&self) -> bool {
        self.json.contains(r#""accepted":true"#) && self.labels().accepted
    }

    pub fn is_of_problem(&self, problem: &str) -> bool {
        self.json.contains(problem) && self.labels().problem == problem
    }

    pub fn array(findings: &[Self]) -> String {
        format!("[{}]", findings.iter().map(|finding| json::escape(&finding.json)).collect::<Vec<_>>().join(","))
    }

    pub fn lines(findings: &[Self]) -> String {
        findings.iter().map(|finding| format!("{}\n", json::escape(&finding.json))).collect()
    }
}

#[derive(Default)]
pub struct Feed {
    ring: watch::Sender<Ring>,
    /// The cursors up to which standard output and the webhook have been served.
    pub printed: Meter,
    pub posted: Meter,
}

#[derive(Default)]
struct Ring {
    findings: VecDeque<Announced>,
    bytes: usize,
    closed: bool,
}

impl Feed {
    pub fn publish(&self, findings: Vec<Announced>) {
        self.ring.send_if_modified(|ring| {
            let is_news = !findings.is_empty();
            ring.bytes += findings.iter().map(|finding| finding.json.len()).sum::<usize>();
            ring.findings.extend(findings);
            is_news
        });
    }

    /// Drops old findings, and tells whether that has made room.
    pub fn trim(&self) -> bool {
        let printed = self.printed.get();
        self.ring.send_if_modified(|ring| {
            while ring.bytes > KEPT_BYTES
                && let Some(oldest) = ring.findings.pop_front_if(|oldest| oldest.cursor <= printed)
            {
                ring.bytes -= oldest.json.len();
            }
            false
        });
        self.ring.borrow().bytes <= KEPT_BYTES
    }

    /// Drops the delivered findings of the properties that are no more.
    pub fn retain_properties(&self, is_kept: impl Fn(&str) -> bool) {
        let delivered = self.printed.get().min(self.posted.get());
        self.ring.send_modify(|ring| {
            ring.findings.retain(|finding| finding.cursor > delivered || is_kept(&finding.property));
            ring.bytes = ring.findings.iter().map(|finding| finding.json.len()).sum();
        });
    }

    pub fn after(&self, cursor: u64, most: usize) -> Vec<Announced> {
        self.select(cursor, most, |_| true)
    }

    pub fn select(&self, cursor: u64, most: usize, is_wanted: impl Fn(&Announced) -> bool) -> Vec<Announced> {
        let findings = &self.ring.borrow().findings;
        let later = findings.range(findings.partition_point(|finding| finding.cursor <= cursor)..);
        later.filter(|finding| is_wanted(finding)).take(most).cloned().collect()
    }

    /// The newest with this id, which for a model's finding may be the one that clears it.
    pub fn find(&self, id: &str) -> Option<Announced> {
        let findings = &self.ring.borrow().findings;
        findings.iter().rfind(|finding| finding.json.contains(id) && finding.labels().id == id).cloned()
    }

    /// Waits for findings. It gives none only when there will be no more.
    pub async fn next_after(&self, cursor: u64, most: usize) -> Vec<Announced> {
        let has_news = |ring: &Ring| ring.closed || ring.findings.back().is_some_and(|last| last.cursor > cursor);
        loop {
            let closed = self.ring.subscribe().wait_for(has_news).await.map_or(true, |ring| ring.closed);
            let findings = self.after(cursor, most);
            if closed || !findings.is_empty() {
                return findings;
            }
        }
    }

    /// The cursor of the newest finding that is kept, or 0.
    pub fn newest(&self) -> u64 {
        self.ring.borrow().findings.back().map_or(0, |newest| newest.cursor)
    }

    pub fn is_closed(&self) -> bool {
        self.ring.borrow().closed
    }

    pub fn close(&self) {
        self.ring.send_modify(|ring| ring.closed = true);
    }
}
