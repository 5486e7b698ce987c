//! Reads a subject from a position on, in order and with nothing left out, across restarts of the broker.

use std::convert::Infallible;
use std::fmt::Display;

use anyhow::Result;
use hypermon_server::health::Sensor;
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::cursor::{Cursor, Delivery};
use super::gate::RETRY_WAIT;
use super::shelf::Shelf;

/// The messages that are asked for at once, and that may wait to be taken.
const BATCH: usize = 16;

/// Gives payloads with their sequence numbers, until it is dropped.
pub(super) type Reader = mpsc::Receiver<(Vec<u8>, u64)>;

pub(super) fn read(shelf: &Shelf, name: impl Display, after: u64) -> Reader {
    let (out, reader) = mpsc::channel(BATCH);
    let (subject, sensor) = (shelf.subject(name), shelf.gate.health.sensor());
    let pump = Pump { subject, shelf: shelf.clone(), after, out: out.clone(), sensor, has_failed: false };
    tokio::spawn(async move {
        tokio::select! {
            biased;
            () = out.closed() => {}
            () = pump.run() => {}
        }
    });
    reader
}

struct Pump {
    shelf: Shelf,
    subject: String,
    after: u64,
    out: mpsc::Sender<(Vec<u8>, u64)>,
    sensor: Sensor,
    has_failed: bool,
}

impl Pump {
    async fn run(mut self) {
        let gate = self.shelf.gate.clone();
        loop {
            if let Some(Err(error)) = gate.pass(self.read_on()).await {
                let stream = &self.shelf.stream.cached_info().config.name;
                let failure = format!("cannot read the stream {stream}: {}", gate.link.explain(error));
                if std::mem::replace(&mut self.has_failed, true) {
                    self.sensor.report(failure);
                } else {
                    tracing::debug!("{failure}");
                }
            }
            sleep(RETRY_WAIT).await;
        }
    }

    async fn read_on(&mut self) -> Result<Infallible> {
        let mut cursor = Cursor::open(&self.shelf.stream, &self.subject, self.after, BATCH).await?;
        loop {
            let next = cursor.next().await?;
            self.has_failed = false;
            self.sensor.clear();
            if let Some(Delivery { message, sequence, .. }) = next.filter(|next| next.sequence > self.after) {
                self.out.send((message.payload.to_vec(), sequence)).await?;
                self.after = sequence;
            }
        }
    }
}
