//! A cluster's streams, and the few things that are done with them. Each is tried until the broker answers.

use std::fmt::Display;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use async_nats::Client;
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::stream::{Config, LastRawMessageErrorKind, Stream};
use async_nats::jetstream::{self, Context};
use hypermon_core::fresh_secret;
use hypermon_specs::Spec;
use hypermon_traces::shard::Sharding;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Servers;
use super::checkpoint::FORMAT;

const DEFAULT_PARTITIONS: u32 = 16;
const DEFAULT_LEASE: Duration = Duration::from_secs(10);
/// How often a worker says that it is alive.
pub(super) const BEATS_PER_LEASE: u32 = 5;
/// The default `max_payload` of a server, which the sizes of messages count on.
const PAYLOAD_BYTES: usize = 1 << 20;
/// How long an idempotency key is known. Message ids must outlast it.
const KEY_LIFETIME: Duration = Duration::from_secs(600);
const ID_LIFETIME: Duration = Duration::from_secs(900);
const KEPT_FINDINGS: i64 = 1_000_000;
const ANSWER_TIME: Duration = Duration::from_secs(3);
const RETRY_WAIT: Duration = Duration::from_millis(200);
const WARN_EVERY: Duration = Duration::from_secs(30);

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
    pub settings: Settings,
    /// A subject per partition, with its input.
    pub log: Shelf,
    pub checkpoints: Shelf,
    pub findings: Shelf,
    /// These three keep one message per subject. Those of members and keys expire.
    pub state: Shelf,
    pub members: Shelf,
    pub keys: Shelf,
}

/// A stream, whose subjects are its prefix and a name.
#[derive(Clone)]
pub(super) struct Shelf {
    pub context: Context,
    pub stream: Arc<Stream>,
    prefix: Arc<str>,
}

impl Broker {
    /// Makes the cluster if this is its first node.
    pub async fn join(servers: &Servers, wishes: &Wishes, spec: &Arc<Spec>) -> Result<(Self, Sharding)> {
        let (client, name) = (servers.connect(|| ()).await?, &wishes.name);
        ensure!(client.server_info().max_payload >= PAYLOAD_BYTES, "the NATS server's max_payload must be 1MB or more");
        let mut context = jetstream::new(client.clone());
        context.set_timeout(ANSWER_TIME);
        let shelf =
            |kind, replicas, config| Shelf::open(&context, name, kind, Config { num_replicas: replicas, ..config });
        let latest = |max_age| Config { max_messages_per_subject: 1, max_age, ..Config::default() };
        let state = shelf("state", wishes.replicas.unwrap_or(1), latest(Duration::ZERO)).await?;
        let settings = Settings::agree(&state, wishes, spec).await?;
        let (replicas, sharding) = (settings.replicas, Sharding::new(spec.clone(), settings.partitions));
        ensure!(
            settings.fingerprint == sharding.fingerprint(),
            "the cluster `{name}` runs another spec; give this one its own --name"
        );
        let with_ids = Config { duplicate_window: ID_LIFETIME, ..Config::default() };
        let broker = Self {
            log: shelf("log", replicas, with_ids.clone()).await?,
            checkpoints: shelf("checkpoints", replicas, Config::default()).await?,
            findings: shelf("findings", replicas, Config { max_messages: KEPT_FINDINGS, ..with_ids }).await?,
            members: shelf("members", replicas, latest(settings.lease)).await?,
            keys: shelf("keys", replicas, latest(KEY_LIFETIME)).await?,
            state,
            client,
            settings,
        };
        Ok((broker, sharding))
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
        state.swap("settings", &proposal, 0).await?;
        let (stored, revision): (serde_json::Value, _) =
            state.get("settings").await?.context("the settings are gone")?;
        let is_known = stored["format"].as_u64().is_some_and(|format| format <= FORMAT.into());
        ensure!(is_known, "the cluster `{name}` was made by a later release of hypermon");
        let mut settings: Self = serde_json::from_value(stored)?;
        if settings.format < FORMAT
            && settings.fingerprint == Sharding::new(spec.clone(), settings.partitions).fingerprint()
        {
            // From now on an earlier release, which could not read what this one writes, refuses to join.
            settings.format = FORMAT;
            state.swap("settings", &settings, revision).await?;
        }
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

impl Shelf {
    async fn open(context: &Context, cluster: &str, kind: &str, config: Config) -> Result<Self> {
        let (name, prefix) = (format!("hypermon_{kind}_{cluster}"), format!("hypermon.{cluster}.{kind}."));
        let config = Config { name: name.clone(), subjects: vec![format!("{prefix}*")], ..config };
        let stream = context.get_or_create_stream(config).await.map_err(|error| {
            anyhow!("cannot open the stream {name}; is JetStream on (`nats-server --jetstream`)? NATS says: {error}")
        })?;
        Ok(Self { context: context.clone(), stream: Arc::new(stream), prefix: prefix.into() })
    }

    pub fn subject(&self, name: impl Display) -> String {
        format!("{}{name}", self.prefix)
    }

    /// Returns the message's sequence number, or `None` if it expected another before it.
    pub async fn publish(&self, name: impl Display, message: PublishMessage) -> Result<Option<u64>> {
        let (subject, message) = (&self.subject(name), &message);
        persist(move || async move {
            let stored = async { self.context.send_publish(subject.clone(), message.clone()).await?.await }.await;
            match stored {
                Ok(receipt) => Ok(Ok(Some(receipt.sequence))),
                Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(Ok(None)),
                Err(error) if error.kind() == PublishErrorKind::MaxPayloadExceeded => {
                    Ok(Err(anyhow!("a message for {subject} is larger than the NATS server's max_payload")))
                }
                Err(error) => Err(error),
            }
        })
        .await
    }

    pub async fn append(&self, name: impl Display, payload: Vec<u8>) -> Result<u64> {
        Ok(self.publish(name, message(payload)).await?.unwrap_or_default())
    }

    /// The newest message of a subject, with its sequence number.
    pub async fn last(&self, name: impl Display) -> Option<(Vec<u8>, u64)> {
        let subject = &self.subject(name);
        persist(move || async move {
            match self.stream.get_last_raw_message_by_subject(subject).await {
                Ok(message) => Ok(Some((message.payload.into(), message.sequence))),
                Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
                Err(error) => Err(error),
            }
        })
        .await
    }

    /// A value in JSON, with its revision.
    pub async fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<(T, u64)>> {
        let Some((json, revision)) = self.last(name).await else { return Ok(None) };
        let value = serde_json::from_slice(&json).with_context(|| format!("{} is damaged", self.subject(name)))?;
        Ok(Some((value, revision)))
    }

    /// Sets a value if it is still at `revision`, which is 0 for none, and returns the new revision.
    ///
    /// No other writer may set an equal value: that is how a write whose answer was lost is told from theirs.
    pub async fn swap(&self, name: &str, value: &impl Serialize, revision: u64) -> Result<Option<u64>> {
        let json = serde_json::to_vec(value)?;
        match self.publish(name, message(json.clone()).expected_last_subject_sequence(revision)).await? {
            Some(revision) => Ok(Some(revision)),
            None => Ok(self.last(name).await.filter(|(stored, _)| *stored == json).map(|(_, revision)| revision)),
        }
    }

    /// Drops a subject's messages before `sequence`. If that fails, the next call drops them.
    pub async fn drop_before(&self, name: impl Display, sequence: u64) {
        // To the server, "before 1" means all of them.
        if sequence > 1
            && let Err(error) = self.stream.purge().filter(self.subject(name)).sequence(sequence).await
        {
            tracing::debug!("cannot drop old messages: {error}");
        }
    }
}

pub(super) fn message(payload: Vec<u8>) -> PublishMessage {
    PublishMessage::build().payload(payload.into())
}

/// Repeats an attempt until it succeeds, and warns now and then while it does not.
pub(super) async fn persist<T, E: Display, F: Future<Output = Result<T, E>>>(mut attempt: impl FnMut() -> F) -> T {
    let mut quiet_since = Instant::now();
    loop {
        match attempt().await {
            Ok(outcome) => return outcome,
            Err(error) if quiet_since.elapsed() > WARN_EVERY => {
                tracing::warn!("still waiting for NATS: {error}");
                quiet_since = Instant::now();
            }
            Err(error) => tracing::debug!("NATS failed: {error}"),
        }
        tokio::time::sleep(RETRY_WAIT).await;
    }
}
