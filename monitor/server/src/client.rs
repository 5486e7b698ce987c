//! Asks a running daemon, or a cluster's node, about its problems.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use hypermon_outcome::Problem;
use serde::de::DeserializeOwned;
use ureq::Agent;
use ureq::http::{Method, Request, header};

use crate::Token;
use crate::endpoint::{agent_config, web_url};

/// A cluster may have to wait for a takeover.
const TIMEOUT: Duration = Duration::from_secs(120);
const LARGEST_ANSWER: u64 = 1 << 30;

pub struct Client {
    url: String,
    token: Option<String>,
    agent: Agent,
}

impl Client {
    pub fn new(url: &str, token_file: Option<&Path>) -> Result<Self> {
        let url = web_url(url, "--url")?.to_string().trim_end_matches('/').into();
        let agent = agent_config().timeout_global(Some(TIMEOUT)).build().into();
        Ok(Self { url, token: Token::text(token_file)?, agent })
    }

    pub fn problems(&self) -> Result<Vec<Problem>> {
        self.ask(Method::GET, "")
    }

    pub fn problem(&self, id: &str) -> Result<Problem> {
        self.ask(Method::GET, &path_of(id)?)
    }

    /// `action` is `acknowledge` or `resolve`.
    pub fn change(&self, id: &str, action: &str) -> Result<Problem> {
        self.ask(Method::POST, &format!("{}/{action}", path_of(id)?))
    }

    fn ask<T: DeserializeOwned>(&self, method: Method, path: &str) -> Result<T> {
        let mut request = Request::builder().method(method).uri(format!("{}/v1/problems{path}", self.url));
        if let Some(token) = &self.token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        let response = self.agent.run(request.body("")?);
        let mut response = response.context("cannot reach the daemon; --url says where it listens")?;
        let body = response.body_mut().with_config().limit(LARGEST_ANSWER).read_to_vec()?;
        if !response.status().is_success() {
            let refusal: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
            bail!("the daemon answered {}: {}", response.status(), refusal["message"].as_str().unwrap_or("no reason"));
        }
        serde_json::from_slice(&body).context("the answer is not one of hypermon's; is --url right?")
    }
}

fn path_of(id: &str) -> Result<String> {
    let is_id = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    ensure!(is_id, "`{id}` is no problem's id; `hypermon problems` lists them");
    Ok(format!("/{id}"))
}
