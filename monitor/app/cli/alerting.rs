//! The flags about problems that `watch` and `cluster` share.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use hypermon_server::pager::{Pager, Shape};

#[derive(Args)]
#[command(next_help_heading = "Problems")]
pub(super) struct Alerting {
    /// Post an alert to this URL when a problem opens or regresses.
    #[arg(long, value_name = "URL", env = "HYPERMON_ALERT", hide_env_values = true)]
    alert: Option<String>,
    /// What that URL takes.
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t = Format::Json, requires = "alert")]
    alert_format: Format,
    /// Where people reach the dashboard, for the links in alerts [default: the address of --listen].
    #[arg(long, value_name = "URL", requires = "alert")]
    public_url: Option<String>,
    /// Raise no alert for what this file from `check --write-baseline` accepts.
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A headline in `text`, and the whole problem.
    Json,
    /// A message for an incoming webhook.
    Slack,
    /// For the route /api/v2/alerts.
    Alertmanager,
}

impl Alerting {
    pub fn pager(&self) -> Result<Option<Pager>> {
        let shape = match self.alert_format {
            Format::Json => Shape::Json,
            Format::Slack => Shape::Slack,
            Format::Alertmanager => Shape::Alertmanager,
        };
        let url = self.alert.as_deref().filter(|url| !url.is_empty());
        url.map(|url| Pager::new(url, shape, self.public_url.as_deref())).transpose()
    }
}
