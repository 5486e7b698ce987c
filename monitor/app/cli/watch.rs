//! `hypermon watch`: the daemon.

use std::io::{self, BufWriter, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::Status;
use super::alerting::Alerting;
use super::tls::TlsFlags;
#[cfg(feature = "nats")]
use hypermon_cluster::{Servers, stream::JetStream, subject::Subject};
use hypermon_daemon::{self as daemon, Config, Webhook};
use hypermon_output::json::JsonLines;
use hypermon_output::text::{Showing, Terminal};
use hypermon_output::{Printer, Tally};
use hypermon_server::Token;

#[derive(Args)]
pub(super) struct Watch {
    /// The `.hyper` file with the properties. SIGHUP reads it again.
    spec: PathBuf,
    /// Files, folders or quoted globs to follow, which need not exist yet; `-` for standard input.
    files: Vec<PathBuf>,
    /// Where to serve HTTP and gRPC. Any address but loopback needs a token.
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:4318", value_parser = address)]
    listen: SocketAddr,
    /// Serve no HTTP.
    #[arg(long, conflicts_with = "listen")]
    no_listen: bool,
    /// Take syslog messages at this address, over TCP and UDP.
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    syslog: Option<SocketAddr>,
    /// Take the messages of this NATS subject, which may have wildcards.
    #[cfg(feature = "nats")]
    #[arg(long, requires = "nats")]
    subject: Option<String>,
    /// Take the messages of this JetStream stream. With --state, each counts once across restarts.
    #[cfg(feature = "nats")]
    #[arg(long, value_name = "NAME", requires = "nats", conflicts_with = "subject")]
    stream: Option<String>,
    /// The NATS servers for --subject or --stream, with commas between them.
    #[cfg(feature = "nats")]
    #[arg(long, value_name = "URL", env = "HYPERMON_NATS", hide_env_values = true)]
    nats: Option<String>,
    /// Keep the state in this folder, so that a restart loses nothing.
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// Say what this spec would do to that state, and stop. A daemon may be running on it.
    #[arg(long, requires = "state")]
    dry_run: bool,
    /// Evict the oldest traces to stay within this much memory.
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = super::size)]
    pub max_memory: usize,
    /// The largest request body, after decompression.
    #[arg(long, value_name = "SIZE", default_value = "20MiB", value_parser = super::size)]
    max_body: usize,
    /// The file with the token that clients must present [default: the variable HYPERMON_TOKEN].
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    #[command(flatten)]
    tls: TlsFlags,
    /// Post every finding to this URL. For a pager, see --alert.
    #[arg(long, value_name = "URL", env = "HYPERMON_WEBHOOK", hide_env_values = true)]
    webhook: Option<String>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    output: Format,
    /// On stopping, end with status 2 if nothing is violated, but a verdict has a concern.
    #[arg(long)]
    deny_concerns: bool,
    #[command(flatten)]
    alerting: Alerting,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    /// JSON Lines: findings as they are decided, and one verdict per property on stopping.
    Json,
}

pub(super) fn address(text: &str) -> Result<SocketAddr, String> {
    let first = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    first.ok_or_else(|| "expected a host and a port, such as 127.0.0.1:4318".into())
}

impl Watch {
    pub(super) fn run(self) -> Result<Status> {
        if let Some(state) = self.state.as_deref().filter(|_| self.dry_run) {
            for line in daemon::preview(&self.spec, state)? {
                writeln!(io::stdout(), "{}", hypermon_specs::printable(&line))?;
            }
            return Ok(Status::Clean);
        }
        let (dashes, files): (Vec<_>, _) = self.files.into_iter().partition(|file| file.as_os_str() == "-");
        let out = BufWriter::with_capacity(1 << 16, io::stdout());
        let printer: Box<dyn Printer + Send> = match self.output {
            Format::Text => Box::new(Terminal::new(out, super::stdout_style(), Showing::Live)),
            Format::Json => Box::new(JsonLines(out)),
        };
        let config = Config {
            spec: self.spec,
            files,
            standard_input: !dashes.is_empty(),
            listen: (!self.no_listen).then_some(self.listen),
            syslog: self.syslog,
            #[cfg(feature = "nats")]
            other_inputs: match (self.subject, self.stream, self.nats) {
                (_, Some(name), Some(urls)) => vec![Box::new(JetStream { servers: Servers::parse(&urls)?, name })],
                (Some(name), _, Some(urls)) => vec![Box::new(Subject { servers: Servers::parse(&urls)?, name })],
                _ => Vec::new(),
            },
            #[cfg(not(feature = "nats"))]
            other_inputs: Vec::new(),
            state: self.state,
            max_memory: self.max_memory,
            max_body: self.max_body,
            token: Token::load(self.token_file.as_deref())?,
            tls: self.tls.load()?,
            webhook: self.webhook.as_deref().filter(|url| !url.is_empty()).map(Webhook::new).transpose()?,
            pager: self.alerting.pager()?,
            baseline: self.alerting.baseline,
        };
        let tallies = daemon::run(config, printer)?;
        let status = Status::of(&tallies);
        if self.deny_concerns && status == Status::Clean && tallies.iter().any(Tally::is_in_doubt) {
            anyhow::bail!(super::CONCERNS_DENIED);
        }
        Ok(status)
    }
}
