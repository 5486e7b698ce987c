//! A URL that takes JSON.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::http::{StatusCode, Uri, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

const TIMEOUT: Duration = Duration::from_secs(10);

/// Its URL is often a secret, so no message shows it.
pub struct Endpoint {
    url: Uri,
    agent: Agent,
}

pub enum Failure {
    /// The receiver objects to this very body.
    Refused(StatusCode),
    Passing {
        cause: String,
        retry_after: Option<Duration>,
    },
}

/// `what` names the URL in an error.
pub fn web_url(url: &str, what: &str) -> Result<Uri> {
    let url = url.parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
    url.with_context(|| format!("{what} must be a URL that starts with http:// or https://"))
}

pub(crate) fn agent_config() -> ConfigBuilder<AgentScope> {
    #[allow(deprecated, reason = "it lacks only post-quantum key exchange, and the other provider is a long C build")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(concat!("hypermon/", env!("CARGO_PKG_VERSION")))
}

impl Endpoint {
    pub fn new(url: &str, what: &str) -> Result<Self> {
        Ok(Self { url: web_url(url, what)?, agent: agent_config().timeout_global(Some(TIMEOUT)).build().into() })
    }

    pub fn post(&self, json: String) -> Result<(), Failure> {
        let sent = self.agent.post(&self.url).content_type("application/json").send(json);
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
