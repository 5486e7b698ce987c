//! Posts findings in order, at least once.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use hypermon_outcome::words::counted;
use hypermon_server::endpoint::{Endpoint, Failure};
use hypermon_server::feed::{Announced, Feed};
use hypermon_server::meters::Meters;

const FINDINGS_PER_POST: usize = 100;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Webhook(Endpoint);

impl Webhook {
    pub fn new(url: &str) -> Result<Self> {
        Endpoint::new(url, "the webhook").map(Self)
    }

    /// Blocks its thread until the feed is closed and all of it is delivered.
    pub(super) async fn deliver(&self, feed: &Feed, meters: &Meters) {
        let (mut most, mut pause) = (FINDINGS_PER_POST, FIRST_PAUSE);
        let give_up = |count: u64, cause: &str| {
            meters.webhook_dropped.add(count);
            tracing::warn!("the webhook will never get {}: {cause}", counted(count, "finding"));
        };
        loop {
            let findings = feed.next_after(feed.posted.get(), most).await;
            let (Some(first), Some(last)) = (findings.first(), findings.last()) else { return };
            if let missed @ 1.. = first.cursor - 1 - feed.posted.get() {
                give_up(missed, "it fell behind by more than is kept");
                feed.posted.set(first.cursor - 1);
            }
            match self.0.post(body(&findings)) {
                Ok(()) => {}
                Err(Failure::Refused(_)) if findings.len() > 1 => {
                    most = findings.len() / 2;
                    continue;
                }
                Err(Failure::Refused(status)) => give_up(1, &format!("it answered {status}")),
                Err(Failure::Passing { cause, retry_after }) => {
                    meters.webhook_failures.add(1);
                    if pause == FIRST_PAUSE || pause == LONGEST_PAUSE {
                        tracing::warn!("the webhook failed, and will be tried again: {cause}");
                    }
                    std::thread::sleep(retry_after.unwrap_or_default().clamp(pause, LONGEST_PAUSE));
                    pause = LONGEST_PAUSE.min(pause * 2);
                    continue;
                }
            }
            feed.posted.set(last.cursor);
            (most, pause) = (FINDINGS_PER_POST.min(most * 2), FIRST_PAUSE);
        }
    }
}

/// Chat services show `text` with its markup, so it holds nothing from the logs.
fn body(findings: &[Announced]) -> String {
    let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
    findings.iter().for_each(|finding| *counts.entry(&finding.property).or_default() += 1);
    let parts: Vec<_> =
        counts.iter().map(|(name, &count)| format!("{} of {name}", counted(count, "finding"))).collect();
    let text = serde_json::Value::from(format!("hypermon: {}", parts.join(", ")));
    format!(r#"{{"text":{text},"findings":{}}}"#, Announced::array(findings))
}
