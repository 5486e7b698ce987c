//! Posts findings in order, at least once.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hypermon_outcome::words::counted;
use hypermon_server::feed::{Announced, Feed};
use hypermon_server::meters::Meters;
use ureq::Agent;
use ureq::http::{StatusCode, Uri, header};
use ureq::tls::{RootCerts, TlsConfig};

const FINDINGS_PER_POST: usize = 100;
const TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Its URL is often a secret, so no message shows it.
pub struct Webhook {
    url: Uri,
    agent: Agent,
}

enum Failure {
    /// The receiver objects to this very body.
    Refused(StatusCode),
    Passing {
        cause: String,
        retry_after: Option<Duration>,
    },
}

impl Webhook {
    pub fn new(url: &str) -> Result<Self> {
        let url = url.parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let url = url.context("the webhook must be a URL that starts with http:// or https://")?;
        #[allow(
            deprecated,
            reason = "it lacks only post-quantum key exchange, and the other provider is a long C build"
        )]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("hypermon/", env!("CARGO_PKG_VERSION")));
        Ok(Self { url, agent: config.build().into() })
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
            match self.post(&findings) {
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

    fn post(&self, findings: &[Announced]) -> Result<(), Failure> {
        let sent = self.agent.post(&self.url).content_type("application/json").send(body(findings));
        let mut response = sent.map_err(|error| Failure::Passing { cause: error.to_string(), retry_after: None })?;
        // Reading the answer frees the connection for the next post.
        let _ = response.body_mut().read_to_vec();
        match response.status() {
            status if status.is_success() => Ok(()),
            status @ (StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE | StatusCode::UNPROCESSABLE_ENTITY) => {
                Err(Failure::Refused(status))
            }
            status => {
                let seconds = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok());
                let retry_after = seconds.and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
                Err(Failure::Passing { cause: format!("it answered {status}"), retry_after })
            }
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
