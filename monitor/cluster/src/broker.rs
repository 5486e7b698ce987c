//! A cluster's settings and streams.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use async_nats::Client;
use async_nats::jetstream::stream::Config;
use async_nats::jetstream::{self, Context};
use hypermon_core::fresh_secret;
use hypermon_server::health::Health;
use hypermon_specs::Spec;
use hypermon_traces::shard::Sharding;
use serde::{Deserialize, Serialize};

use super::Servers;
use super::gate::Gate;
use super::link::Link;
use super::shelf::Shelf;

/// Of all that a cluster stores: its settings, messages and checkpoints.
pub(super) const FORMAT: u32 = 2;
const DEFAULT_PARTITIONS: u32 = 16;
const DEFAULT_LEASE: Duration = Duration::from_secs(10);
/// How often a worker says that it is alive.
pub(super) const BEATS_PER_LEASE: u32 = 5;
/// The default `max_payload` of a server, which the sizes of messages count on.
const PAYLOAD_BYTES: usize = 1 << 20;
/// How long an idempotency key is known. Message ids must outlast it.
const KEY_LIFETIME: Duration = Duration::from_secs(600);
pub(super) const ID_LIFETIME: Duration = Duration::from_secs(900);
const KEPT_FINDINGS: i64 = 1_000_000;
const ANSWER_TIME: Duration = Duration::from_secs(3);
const JOIN_TIME: Duration = Duration::from_secs(30);
/// Names in the stream `state`, beside those of the partitions.
pub(super) const SETTINGS: &str = "settings";
pub(super) const LEDGER: &str = "ledger";

/// What the command line asks of the cluster. The first node decides, and the others must not disagree.
pub struct Wishes {
    pub name: String,
    pub partitions: Option<u32>,
    pub lease: Option<Duration>,
    pub replicas: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    format: u32,
    fingerprint: String,
    partitions: u32,
    replicas: usize,
    pub lease: Duration,
    /// Keys the hashes of redacted values and of idempotency keys.
    pub secret: [u8; 32],
}

pub(super) struct Broker {
    pub client: Client,
    pub gate: Arc<Gate>,
    pub settings: Settings,
    /// A subject per partition, with its input.
    pub log: Shelf,
    pub checkpoints: Shelf,
    pub findings: Shelf,
    pub reserve: Shelf,
    /// These three keep one message per subject. Those of members and keys expire.
    pub state: Shelf,
    pub members: Shelf,
    pub keys: Shelf,
}

impl Broker {
    /// Makes the cluster if this is its first node.
    pub async fn join(
        servers: &Servers,
        wishes: &Wishes,
        spec: &Arc<Spec>,
        health: &Health,
    ) -> Result<(Self, Sharding)> {
        let gate = Arc::new(Gate::new(servers.connect(health).await?, health.clone()));
        let joined = tokio::time::timeout(JOIN_TIME, Self::open(gate, wishes, spec)).await;
        let cause = || health.trouble().unwrap_or_else(|| "NATS does not answer".into());
        joined.map_err(|_| anyhow!("cannot join the cluster `{}`: {}", wishes.name, cause()))?
    }

    /// Whether these stored settings are those of this node's cluster, and not of a later one with its name.
    pub fn has_settings(&self, json: &[u8]) -> bool {
        serde_json::from_slice::<Settings>(json).is_ok_and(|stored| stored.secret == self.settings.secret)
    }

    /// Waits for ever if the cluster has been replaced, since the node is then about to end.
    pub async fn confirm(&self) {
        while !self.state.last(SETTINGS).await.is_some_and(|(json, _)| self.has_settings(&json)) {
            self.gate.doubt();
        }
    }

    async fn open(gate: Arc<Gate>, wishes: &Wishes, spec: &Arc<Spec>) -> Result<(Self, Sharding)> {
        let (client, name) = (gate.link.client.clone(), &wishes.name);
        ensure!(client.server_info().max_payload >= PAYLOAD_BYTES, "the NATS server's max_payload must be 1MB or more");
        let opener = Opener { cluster: name, context: jetstream_of(&gate.link), gate: gate.clone() };
        let shelf = |kind, replicas, config| opener.open(kind, replicas, config);
        let latest = |max_age| Config { max_messages_per_subject: 1, max_age, ..Config::default() };
        let state = shelf("state", wishes.replicas.unwrap_or(1), latest(Duration::ZERO)).await?;
        let settings = Settings::agree(&state, wishes, spec).await?;
        let (replicas, sharding) = (settings.replicas, Sharding::new(spec.clone(), settings.partitions));
        ensure!(
            settings.fingerprint == sharding.fingerprint(),
            "the cluster `{name}` runs another spec; give this one its own --name"
        );
        if state.last(LEDGER).await.is_some() {
            for kind in ["log", "checkpoints", "findings"] {
                opener.ensure_exists(kind).await?;
            }
        }
        let with_ids = Config { duplicate_window: ID_LIFETIME, ..Config::default() };
        let broker = Self {
            log: shelf("log", replicas, with_ids.clone()).await?,
            checkpoints: shelf("checkpoints", replicas, Config::default()).await?,
            findings: shelf("findings", replicas, Config { max_messages: KEPT_FINDINGS, ..with_ids }).await?,
            reserve: shelf("reserve", replicas, Config::default()).await?,
            members: shelf("members", replicas, latest(settings.lease)).await?,
            keys: shelf("keys", replicas, latest(KEY_LIFETIME)).await?,
            state,
            client,
            gate,
            settings,
        };
        broker.upgrade(name).await?;
        Ok((broker, sharding))
    }

    /// After this an earlier release refuses to join. One of its workers that still ran could not read what this
    /// release writes, and would drop from the leases the note of their checkpoints' format.
    async fn upgrade(&self, name: &str) -> Result<()> {
        loop {
            // Looked at first, since workers of this release begin to beat once the format has changed.
            let has_workers = self.members.contents().await.messages > 0;
            let (stored, revision): (Settings, _) = self.state.get(SETTINGS).await?.context("the settings are gone")?;
            if stored.format >= FORMAT {
                return Ok(());
            }
            ensure!(
                !has_workers,
                "an earlier release of hypermon still works in the cluster `{name}`\n\
                 Stop all its nodes first. One that was killed counts as running for {:?} more.",
                stored.lease
            );
            if self.state.swap(SETTINGS, &Settings { format: FORMAT, ..stored }, revision).await?.is_some() {
                tracing::info!(
                    "the cluster `{name}` now has format version {FORMAT}, which earlier releases cannot join"
                );
            }
        }
    }
}

impl Settings {
    async fn agree(state: &Shelf, wishes: &Wishes, spec: &Arc<Spec>) -> Result<Self> {
        let (name, partitions) = (&wishes.name, wishes.partitions.unwrap_or(DEFAULT_PARTITIONS));
        let proposal = Self {
            format: FORMAT,
            fingerprint: Sharding::new(spec.clone(), partitions).fingerprint(),
            partitions,
            replicas: wishes.replicas.unwrap_or(1),
            lease: wishes.lease.unwrap_or(DEFAULT_LEASE),
            secret: fresh_secret()?,
        };
        state.swap(SETTINGS, &proposal, 0).await?;
        let (stored, _): (serde_json::Value, _) = state.get(SETTINGS).await?.context("the settings are gone")?;
        let is_known = stored["format"].as_u64().is_some_and(|format| format <= FORMAT.into());
        ensure!(is_known, "the cluster `{name}` was made by a later release of hypermon");
        let settings: Self = serde_json::from_value(stored)?;
        let conflict = match *wishes {
            Wishes { partitions: Some(wish), .. } if wish != settings.partitions => {
                format!("--partitions {}", settings.partitions)
            }
            Wishes { replicas: Some(wish), .. } if wish != settings.replicas => {
                format!("--replicas {}", settings.replicas)
            }
            Wishes { lease: Some(wish), .. } if wish != settings.lease => format!("--lease {:?}", settings.lease),
            _ => return Ok(settings),
        };
        bail!("the cluster `{name}` was made with {conflict}, which cannot change")
    }
}

/// Opens the streams of one cluster.
struct Opener<'a> {
    cluster: &'a str,
    gate: Arc<Gate>,
    context: Context,
}

impl Opener<'_> {
    async fn open(&self, kind: &str, replicas: usize, config: Config) -> Result<Shelf> {
        let (name, prefix) = (self.name(kind), format!("hypermon.{}.{kind}.", self.cluster));
        let subjects = vec![format!("{prefix}*")];
        let config = Config { name: name.clone(), subjects, num_replicas: replicas, ..config };
        let stream = self.context.get_or_create_stream(config).await;
        let stream = stream.map_err(|error| anyhow!(cannot_open(&self.gate.link, &name, &error)))?;
        let (gate, context) = (self.gate.clone(), self.context.clone());
        Ok(Shelf { gate, context, stream: Arc::new(stream), prefix: prefix.into() })
    }

    /// A new stream in the place of one that is gone would count from 1 again, and its readers would skip its start.
    async fn ensure_exists(&self, kind: &str) -> Result<()> {
        let name = self.name(kind);
        self.context.get_stream(&name).await.map(drop).map_err(|error| {
            anyhow!(
                "the cluster `{}` has lost its stream {name}; delete its other streams, or use another --name: {error}",
                self.cluster
            )
        })
    }

    fn name(&self, kind: &str) -> String {
        format!("hypermon_{kind}_{}", self.cluster)
    }
}

pub(super) fn jetstream_of(link: &Link) -> Context {
    let mut context = jetstream::new(link.client.clone());
    context.set_timeout(ANSWER_TIME);
    context
}

pub(super) fn cannot_open(link: &Link, stream: &str, error: &impl Display) -> String {
    let cause = match link.complaint() {
        Some(complaint) => format!("; NATS says: {complaint}"),
        None => format!(": {error}; is JetStream on (`nats-server --jetstream`), and does it have room?"),
    };
    format!("cannot open the stream {stream}{cause}")
}
