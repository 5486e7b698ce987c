//! One of a cluster's streams, and the few things that are done with it. Each is tried until the broker answers.

use std::error::Error as _;
use std::fmt::Display;
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow};
use async_nats::jetstream::context::{PublishError, PublishErrorKind};
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::stream::{LastRawMessageErrorKind, State, Stream};
use async_nats::jetstream::{self, Context, ErrorCode};
use futures_util::future::join_all;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::json;

use super::gate::{Gate, Room};

/// Its subjects are its prefix and a name.
#[derive(Clone)]
pub(super) struct Shelf {
    pub gate: Arc<Gate>,
    pub context: Context,
    pub stream: Arc<Stream>,
    pub prefix: Arc<str>,
}

const DELETES_AT_ONCE: usize = 64;
/// The server's limit, the account's, and the stream's or the disk's.
const OUT_OF_ROOM: [ErrorCode; 3] =
    [ErrorCode::INSUFFICIENT_RESOURCES, ErrorCode::ACCOUNT_RESOURCES_EXCEEDED, ErrorCode::STREAM_STORE_FAILED];

impl Shelf {
    pub fn subject(&self, name: impl Display) -> String {
        format!("{}{name}", self.prefix)
    }

    /// Returns the message's sequence number, or `None` if it expected another before it.
    pub async fn publish(&self, name: impl Display, message: PublishMessage) -> Result<Option<u64>> {
        let subject = self.subject(name);
        self.gate.persist(|| self.publish_once(&subject, message.clone())).await
    }

    /// For new events, which must leave a reserve that has been given up to the workers.
    pub async fn publish_given_room(&self, name: impl Display, message: PublishMessage) -> Result<Option<u64>> {
        let subject = self.subject(name);
        let attempt = || async {
            self.gate.room_is(Room::Enough).await;
            self.publish_once(&subject, message.clone()).await
        };
        self.gate.persist(attempt).await
    }

    /// The outer error may pass, and the inner one will not.
    pub async fn publish_once(
        &self,
        subject: &str,
        message: PublishMessage,
    ) -> Result<Result<Option<u64>>, PublishError> {
        let stored = async { self.context.send_publish(subject.to_owned(), message).await?.await };
        let error = match stored.await {
            Ok(receipt) => return Ok(Ok(Some(receipt.sequence))),
            Err(error) => error,
        };
        match error.kind() {
            PublishErrorKind::WrongLastSequence => return Ok(Ok(None)),
            PublishErrorKind::MaxPayloadExceeded => {
                return Ok(Err(anyhow!("a message for {subject} is larger than the NATS server's max_payload")));
            }
            PublishErrorKind::StreamNotFound => self.gate.doubt(),
            _ => {}
        }
        if is_out_of_room(&error) {
            self.gate.room.send_replace(Room::Exhausted);
        }
        Err(error)
    }

    pub async fn append(&self, name: impl Display, payload: Vec<u8>) -> Result<u64> {
        Ok(self.publish(name, message(payload)).await?.unwrap_or_default())
    }

    /// Returns their sequence numbers. If the store has no room for all, it takes back those that fitted:
    /// to wait with them would keep that room from the writes that could free more.
    pub async fn append_all(
        &self,
        name: impl Display,
        payloads: impl Iterator<Item = Vec<u8>>,
    ) -> Result<Option<Vec<u64>>> {
        let (subject, mut sequences) = (self.subject(name), Vec::new());
        for message in payloads.map(message) {
            let attempt = || async {
                match self.publish_once(&subject, message.clone()).await {
                    Err(error) if is_out_of_room(&error) => Ok(Ok(None)),
                    other => other,
                }
            };
            let Some(sequence) = self.gate.persist(attempt).await? else {
                self.delete(&sequences).await;
                return Ok(None);
            };
            sequences.push(sequence);
        }
        Ok(Some(sequences))
    }

    /// The newest message of a subject, with its sequence number.
    pub async fn last(&self, name: impl Display) -> Option<(Vec<u8>, u64)> {
        let subject = &self.subject(name);
        let attempt = || async {
            match self.stream.get_last_raw_message_by_subject(subject).await {
                Ok(message) => Ok(Some((message.payload.into(), message.sequence))),
                Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
                Err(error) => Err(error),
            }
        };
        self.gate.persist(attempt).await
    }

    /// How much it holds.
    pub async fn contents(&self) -> State {
        self.gate.persist(|| self.stream.get_info()).await.state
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

    /// Drops a subject's messages before `sequence`. `known` has their sequence numbers, as far as the caller has them.
    pub async fn drop_before(&self, name: impl Display, sequence: u64, known: &[u64]) {
        // Debian's nats-server 2.9.10 goes on counting what a purge by subject drops, until its store seems full.
        if self.gate.link.client.server_info().version.starts_with("2.9.") {
            self.delete(&known[..known.partition_point(|&known| known < sequence)]).await;
        }
        // To the server, "before 1" means all of them.
        if sequence > 1 {
            let subject = self.subject(name);
            self.gate.persist(|| self.stream.purge().filter(&subject).sequence(sequence).into_future()).await;
        }
    }

    /// Tries once. A message that stays is harmless, and goes with the next purge.
    pub async fn delete(&self, sequences: &[u64]) {
        for some in sequences.chunks(DELETES_AT_ONCE) {
            self.gate.pass(join_all(some.iter().map(|&sequence| self.delete_one(sequence)))).await;
        }
    }

    /// The client's own call has the server overwrite the message with noise first.
    async fn delete_one(&self, sequence: u64) {
        let route = format!("STREAM.MSG.DELETE.{}", self.stream.cached_info().config.name);
        let _: Result<IgnoredAny, _> = self.context.request(route, &json!({"seq": sequence, "no_erase": true})).await;
    }

    pub async fn empty(&self) {
        self.gate.persist(|| self.stream.purge().into_future()).await;
    }

    pub async fn drop_all(&self, name: impl Display) {
        let subject = self.subject(name);
        self.gate.persist(|| self.stream.purge().filter(&subject).into_future()).await;
    }
}

fn is_out_of_room(error: &PublishError) -> bool {
    let refusal = error.source().and_then(|source| source.downcast_ref::<jetstream::Error>());
    refusal.is_some_and(|refusal| OUT_OF_ROOM.contains(&refusal.error_code()))
}

pub(super) fn message(payload: Vec<u8>) -> PublishMessage {
    PublishMessage::build().payload(payload.into())
}
