//! Reads a request's body within the limits on its size and on all bodies together.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::http::{HeaderMap, StatusCode, header};
use bytesize::ByteSize;
use flate2::read::MultiGzDecoder;
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::{Refusal, Settings, grpc};

/// What a request takes of the queue beside its body.
pub(super) const OVERHEAD_BYTES: usize = 1 << 10;
const TIME_TO_SEND: Duration = Duration::from_secs(60);
/// A client that is still sending would see a broken connection, not the refusal.
const TIME_TO_DISCARD: Duration = Duration::from_secs(2);
const INFLATED_AT_ONCE: u64 = 64 << 10;

pub(super) struct Received {
    pub bytes: Vec<u8>,
    pub room: OwnedSemaphorePermit,
    gzipped: bool,
    is_grpc: bool,
    limit: usize,
}

fn reserve(queue: &Arc<Semaphore>, bytes: usize) -> Result<OwnedSemaphorePermit, Refusal> {
    let room = u32::try_from(bytes).ok().and_then(|bytes| queue.clone().try_acquire_many_owned(bytes).ok());
    room.ok_or_else(|| Refusal::new(StatusCode::TOO_MANY_REQUESTS, "the queue is full, and nothing of this was taken"))
}

fn too_large(limit: usize) -> Refusal {
    let message = format!("the body is over {} unpacked; split it, or raise --max-body", ByteSize(limit as u64));
    Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message)
}

pub(super) async fn receive(settings: &Settings, headers: &HeaderMap, body: Body) -> Result<Received, Refusal> {
    let (announced, mut stream) = (body.size_hint().lower(), body.into_data_stream());
    let received = match Received::expect(settings, headers, announced) {
        Ok(received) => timeout(TIME_TO_SEND, received.read(&mut stream)).await,
        // This client waits to be told before it sends.
        Err(refusal) if headers.contains_key(header::EXPECT) => return Err(refusal),
        Err(refusal) => Ok(Err(refusal)),
    };
    if let Ok(Err(_)) = received {
        let _ = timeout(TIME_TO_DISCARD, async { while let Some(Ok(_)) = stream.next().await {} }).await;
    }
    received.unwrap_or_else(|_| Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive")))
}

impl Received {
    fn expect(settings: &Settings, headers: &HeaderMap, announced: u64) -> Result<Self, Refusal> {
        let is_grpc = grpc::is_grpc(headers);
        let encoding = headers
            .get(if is_grpc { "grpc-encoding" } else { "content-encoding" })
            .map(|value| value.as_bytes().to_ascii_lowercase());
        let gzipped = match encoding.as_deref() {
            None | Some(b"" | b"identity") => false,
            Some(b"gzip" | b"x-gzip") => true,
            Some(_) => return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the only encoding is gzip")),
        };
        if announced > settings.max_body as u64 {
            return Err(too_large(settings.max_body));
        }
        let room = reserve(&settings.queue, OVERHEAD_BYTES)?;
        Ok(Self { bytes: Vec::new(), room, gzipped, is_grpc, limit: settings.max_body })
    }

    async fn read(mut self, stream: &mut BodyDataStream) -> Result<Self, Refusal> {
        while let Some(chunk) = stream.next().await {
            let chunk = chunk.map_err(|_| Refusal::bad_request("the body was cut off"))?;
            self.bytes.extend_from_slice(&chunk);
            self.account_for(chunk.len())?;
        }
        Ok(self)
    }

    fn account_for(&mut self, more: usize) -> Result<(), Refusal> {
        if self.bytes.len() > self.limit {
            return Err(too_large(self.limit));
        }
        self.room.merge(reserve(self.room.semaphore(), more)?);
        Ok(())
    }

    /// Takes a while, so it is not for an async task.
    pub fn unpack(&mut self) -> Result<(), Refusal> {
        if self.is_grpc {
            // A client may leave a short message uncompressed.
            self.gzipped &= grpc::unframe(&mut self.bytes)?;
        }
        if !self.gzipped {
            return match self.bytes.starts_with(b"\x1f\x8b") {
                true => Err(Refusal::bad_request("the body is gzip, so it needs `Content-Encoding: gzip`")),
                false => Ok(()),
            };
        }
        let packed = std::mem::take(&mut self.bytes);
        let mut decoder = MultiGzDecoder::new(&packed[..]);
        loop {
            match decoder.by_ref().take(INFLATED_AT_ONCE).read_to_end(&mut self.bytes) {
                Ok(0) => return Ok(()),
                Ok(more) => self.account_for(more)?,
                Err(error) => return Err(Refusal::bad_request(format!("the body is not valid gzip: {error}"))),
            }
        }
    }
}
