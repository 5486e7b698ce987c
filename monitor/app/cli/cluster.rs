//! `hypermon cluster`: one node of a cluster.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, value_parser};
use hypermon_cluster::{self as cluster, Config, Servers, Wishes};
use hypermon_server::Token;

use super::Status;
use super::alerting::Alerting;
use super::size;
use super::tls::TlsFlags;
use super::watch::address;

#[derive(Args)]
pub(super) struct Cluster {
    /// The `.hyper` file with the properties, the same at every node.
    spec: PathBuf,
    /// The NATS servers, with commas between them. They must run JetStream.
    #[arg(long, value_name = "URL", env = "HYPERMON_NATS", hide_env_values = true)]
    nats: String,
    /// Tells this cluster's streams and subjects from those of others on the same servers.
    #[arg(long, default_value = "default", value_parser = name)]
    name: String,
    /// Where to serve HTTP and gRPC. Any address but loopback needs a token.
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:4318", value_parser = address)]
    listen: SocketAddr,
    /// Serve no HTTP, and only work.
    #[arg(long, conflicts_with = "listen")]
    no_listen: bool,
    /// Take events and serve verdicts, but hold no partitions.
    #[arg(long)]
    ingest_only: bool,
    /// How many ways each property is split, and so the most workers that can share it. Set once [default: 16].
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u32).range(1..=256))]
    partitions: Option<u32>,
    /// On how many NATS servers each stream is kept. Set once [default: 1].
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u8).range(1..=5))]
    replicas: Option<u8>,
    /// How long a worker may be silent before others take over. Set once [default: 10s].
    #[arg(long, value_name = "TIME", value_parser = duration)]
    lease: Option<Duration>,
    /// The least time between two checkpoints of a partition.
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration)]
    checkpoint_every: Duration,
    /// The largest request body, after decompression.
    #[arg(long, value_name = "SIZE", default_value = "20MiB", value_parser = size)]
    max_body: usize,
    /// The file with the token that clients must present [default: the variable HYPERMON_TOKEN].
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    #[command(flatten)]
    tls: TlsFlags,
    #[command(flatten)]
    alerting: Alerting,
}

fn name(text: &str) -> Result<String, String> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let name = (is_plain && (1..=64).contains(&text.len())).then(|| text.into());
    name.ok_or_else(|| "expected up to 64 letters, digits, `-` and `_`".into())
}

fn duration(text: &str) -> Result<Duration, String> {
    let duration = text.parse::<jiff::SignedDuration>().ok().and_then(|duration| Duration::try_from(duration).ok());
    let plausible = duration.filter(|duration| (1..=86_400).contains(&duration.as_secs()));
    plausible.ok_or_else(|| "expected a time from 1s to 24h, such as 10s or 5m".into())
}

impl Cluster {
    pub(super) fn run(self) -> Result<Status> {
        let (name, partitions, lease, replicas) =
            (self.name, self.partitions, self.lease, self.replicas.map(usize::from));
        cluster::run(Config {
            spec: self.spec,
            servers: Servers::parse(&self.nats)?,
            wishes: Wishes { name, partitions, lease, replicas },
            listen: (!self.no_listen).then_some(self.listen),
            works: !self.ingest_only,
            checkpoint_every: self.checkpoint_every,
            max_body: self.max_body,
            token: Token::load(self.token_file.as_deref())?,
            tls: self.tls.load()?,
            pager: self.alerting.pager()?,
            baseline: self.alerting.baseline,
        })?;
        Ok(Status::Clean)
    }
}
