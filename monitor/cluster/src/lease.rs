//! A partition's lease and its checkpoint.
//!
//! One record names both, and is only ever changed by compare-and-swap. So whoever has lost the lease cannot commit a
//! checkpoint, however late it learns of the loss. Clocks decide when to take over, never what is safe.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::broker::FORMAT;
use super::checkpoint::Checkpoint;
use super::wire::{Partition, Slice};
use super::{Node, reader, reserve};

/// How long a checkpoint's next slice may take.
const SLICE_TIME: Duration = Duration::from_secs(30);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Record {
    holder: Option<String>,
    state: Option<Stored>,
    /// The last message of the log that the state has taken.
    pub position: u64,
    /// The partition's findings up to this one come of the log up to `position`.
    pub last_finding: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    /// The hash of its bytes.
    whole: String,
    first_sequence: u64,
    bytes: u64,
    /// Version 1 names none.
    format: Option<u32>,
}

#[derive(Debug, thiserror::Error)]
#[error("another worker has taken it over")]
pub(super) struct Lost;

pub(super) struct Lease {
    node: Arc<Node>,
    partition: Partition,
    pub record: Record,
    revision: u64,
    /// The sequence numbers of the log's messages from the record's position on, as far as they have been read.
    pub read: Vec<u64>,
    /// Those of the checkpoint's slices.
    slices: Vec<u64>,
}

impl Lease {
    /// Gives `None` while another live worker holds it.
    pub async fn acquire(node: &Arc<Node>, partition: Partition) -> Result<Option<Self>> {
        let (broker, name) = (&node.broker, partition.to_string());
        let (mut record, revision): (Record, _) = broker.state.get(&name).await?.unwrap_or_default();
        if let Some(holder) = record.holder.replace(node.id.clone()).filter(|holder| *holder != node.id) {
            if broker.members.last(&holder).await.is_some() {
                return Ok(None);
            }
            tracing::debug!("taking {partition} over from {holder}");
        }
        let revision = broker.state.swap(&name, &record, revision).await?;
        let (read, slices) = (Vec::from_iter((record.position > 0).then_some(record.position)), Vec::new());
        Ok(revision.map(|revision| Self { node: node.clone(), partition, record, revision, read, slices }))
    }

    /// Success means that no successor had shortened the log when it was last read, so what came of it is right.
    pub async fn verify(&self) -> Result<()> {
        let stored = self.node.broker.state.last(self.partition).await;
        ensure!(stored.is_some_and(|(_, revision)| revision == self.revision), Lost);
        Ok(())
    }

    pub fn checkpoint_bytes(&self) -> u64 {
        self.record.state.as_ref().map_or(0, |stored| stored.bytes)
    }

    pub async fn load(&mut self) -> Result<Option<Checkpoint>> {
        let Some(stored) = &self.record.state else { return Ok(None) };
        let mut slices = reader::read(&self.node.broker.checkpoints, self.partition, stored.first_sequence - 1);
        let mut state = Vec::new();
        loop {
            let next = timeout(SLICE_TIME, slices.recv()).await.ok().flatten();
            let (payload, sequence) = next.context("a part of its checkpoint is missing")?;
            self.slices.push(sequence);
            let slice: Slice<'_> = postcard::from_bytes(&payload).context("its checkpoint is damaged")?;
            if slice.whole == stored.whole && slice.add_to(&mut state) {
                ensure!(*blake3::hash(&state).to_hex() == stored.whole, "its checkpoint is damaged");
                return Ok(Some(Checkpoint { format: stored.format.unwrap_or(1), bytes: state }));
            }
        }
    }

    /// Commits a position, with the state if that has changed, and then drops what no one will read again.
    /// Returns `false`, with nothing changed, if the store has no room for the state.
    pub async fn commit(
        &mut self,
        state: Option<(Vec<u8>, blake3::Hash)>,
        position: u64,
        last_finding: u64,
    ) -> Result<bool> {
        let (node, mut record) = (self.node.clone(), Record { position, last_finding, ..self.record.clone() });
        if let Some((state, hash)) = &state {
            let whole = hash.to_string();
            let stored = node.broker.checkpoints.append_all(self.partition, Slice::cut(&whole, state)).await?;
            let Some(slices) = stored else { return Ok(false) };
            if !reserve::has_margin(&node, self.partition, state.len()).await? {
                node.broker.checkpoints.delete(&slices).await;
                return Ok(false);
            }
            let first_sequence = *slices.first().context("its state is empty")?;
            self.slices.extend(slices);
            record.state = Some(Stored { whole, first_sequence, bytes: state.len() as u64, format: Some(FORMAT) });
        }
        self.write(record).await?;
        node.broker.log.drop_before(self.partition, position, &self.read).await;
        self.read.retain(|&sequence| sequence >= position);
        if let Some(stored) = self.record.state.as_ref().filter(|_| state.is_some()) {
            node.broker.checkpoints.drop_before(self.partition, stored.first_sequence, &self.slices).await;
            self.slices.retain(|&sequence| sequence >= stored.first_sequence);
        }
        Ok(true)
    }

    pub async fn release(&mut self) -> Result<()> {
        self.write(Record { holder: None, ..self.record.clone() }).await
    }

    async fn write(&mut self, record: Record) -> Result<()> {
        let swapped = self.node.broker.state.swap(&self.partition.to_string(), &record, self.revision).await?;
        (self.revision, self.record) = (swapped.ok_or(Lost)?, record);
        Ok(())
    }
}
