//! A JetStream stream as an input to the daemon. Each message is read like the body of `POST /v1/events`.
//!
//! The daemon stores its bookmark together with the events, so each message counts once whatever is killed.

use std::convert::Infallible;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use async_nats::jetstream::stream::{RawMessageErrorKind, RetentionPolicy, State, Stream};
use hypermon_outcome::words::counted;
use hypermon_server::handle::{Bookmark, Handle, Submission};
use hypermon_server::health::Sensor;
use hypermon_server::reading::loss;
use hypermon_server::{Input, Task};
use tokio::runtime::Runtime;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio_util::sync::CancellationToken;

use super::Servers;
use super::broker::jetstream_of;
use super::cursor::{Cursor, Delivery};
use super::gate::RETRY_WAIT;
use super::link::Link;
use super::subject::{MOST_PER_SUBMISSION, NAME, OVERHEAD_BYTES, decode};

/// For the messages that wait to be checked, and again for those that are asked for at once.
const QUEUE_BYTES: usize = 8 << 20;
/// Until the size of the messages is known.
const FIRST_BATCH: usize = 8;

pub struct JetStream {
    pub servers: Servers,
    pub name: String,
}

/// Each goes with the bookmark that holds once it has been taken.
enum News {
    Message(Vec<u8>, OwnedSemaphorePermit),
    Loss(String),
    Start,
}

impl Input for JetStream {
    fn start(
        self: Box<Self>,
        runtime: &Runtime,
        handle: Handle,
        bookmarks: &[Bookmark],
        stopping: CancellationToken,
    ) -> Result<Task> {
        let name = self.name;
        let link = runtime.block_on(self.servers.connect(&handle.health))?;
        let stream = runtime.block_on(jetstream_of(&link).get_stream(&name));
        let stream = stream.map_err(|error| anyhow!("cannot open the stream {name}: {}", link.explain(error)))?;
        ensure!(
            stream.cached_info().config.retention == RetentionPolicy::Limits,
            "the stream {name} drops what its consumers have taken, so hypermon would miss messages\n\
             Give it a stream with the retention `limits`, which may have this one as its source."
        );
        // What the stream had dropped before the first start is history, and no loss.
        let sequence = last_dropped(&stream.cached_info().state);
        let stored = bookmarks.iter().find(|bookmark| *bookmark.stream == name).cloned();
        let bookmark = stored.unwrap_or(Bookmark { stream: name.into(), sequence, stored_at: 0 });
        tracing::info!("taking the stream {} after message {}", bookmark.stream, bookmark.sequence);

        let (queue, queued) = mpsc::unbounded_channel();
        let room = Arc::new(Semaphore::new(QUEUE_BYTES));
        let follower =
            Follower { link, stream, bookmark, queue, room, sensor: handle.health.sensor(), has_failed: false };
        follower.tell(News::Start);
        Ok(Box::pin(
            async move { tokio::join!(stopping.run_until_cancelled(follower.run()), submit(queued, handle)).1 },
        ))
    }
}

fn last_dropped(state: &State) -> u64 {
    state.first_sequence.saturating_sub(1)
}

struct Follower {
    link: Link,
    stream: Stream,
    bookmark: Bookmark,
    queue: mpsc::UnboundedSender<(News, Bookmark)>,
    room: Arc<Semaphore>,
    sensor: Sensor,
    has_failed: bool,
}

impl Follower {
    async fn run(mut self) {
        let link = self.link.clone();
        loop {
            let connection = link.up().await;
            tokio::select! {
                () = link.lost(connection) => {}
                Err(error) = self.read_on() => {
                    let failure = format!("cannot read the stream {}: {}", self.bookmark.stream, link.explain(error));
                    if std::mem::replace(&mut self.has_failed, true) {
                        self.sensor.report(failure);
                    } else {
                        tracing::debug!("{failure}");
                    }
                }
            }
            tokio::time::sleep(RETRY_WAIT).await;
        }
    }

    async fn read_on(&mut self) -> Result<Infallible> {
        let state = self.stream.get_info().await?.state;
        // A stream that was restored from a backup begins with messages that have been read.
        let mut is_rereading = !self.holds_bookmark(&state).await?;
        let mut after = if is_rereading { last_dropped(&state) } else { self.bookmark.sequence };
        let mut cursor = Cursor::open(&self.stream, "", after, FIRST_BATCH).await?;
        if is_rereading {
            self.tell(News::Loss("the stream was made anew or set back, and may have held unread messages".into()));
        }
        let (mut longest, mut is_idle) = (0, false);
        loop {
            let next = cursor.next().await?;
            self.has_failed = false;
            self.sensor.clear();
            let was_idle = std::mem::replace(&mut is_idle, next.is_none());
            let Some(Delivery { message, sequence, stored_at }) = next else {
                if was_idle {
                    let dropped = last_dropped(&self.stream.get_info().await?.state);
                    self.pass_over(&mut after, dropped);
                }
                continue;
            };
            ensure!(sequence > after, "message {sequence} came again");
            self.pass_over(&mut after, sequence - 1);
            after = sequence;
            let bytes = (message.payload.len() + OVERHEAD_BYTES).min(QUEUE_BYTES);
            longest = longest.max(bytes);
            cursor.batch_size = (QUEUE_BYTES / longest).min(MOST_PER_SUBMISSION);
            is_rereading &= stored_at <= self.bookmark.stored_at;
            if !is_rereading {
                let room = self.room.clone().acquire_many_owned(bytes as u32).await?;
                (self.bookmark.sequence, self.bookmark.stored_at) = (sequence, stored_at);
                self.tell(News::Message(message.payload.to_vec(), room));
            }
        }
    }

    /// Whether this is still the stream that the bookmark was made in.
    async fn holds_bookmark(&self, state: &State) -> Result<bool> {
        let sequence = self.bookmark.sequence;
        if sequence > state.last_sequence || sequence <= last_dropped(state) {
            return Ok(sequence <= state.last_sequence);
        }
        match self.stream.get_raw_message(sequence).await {
            Ok(message) => Ok(message.time.unix_timestamp_nanos() == self.bookmark.stored_at),
            Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(true),
            Err(error) => Err(error.into()),
        }
    }

    /// Tells of the unread messages up to `last_gone`, if there are any.
    fn pass_over(&mut self, after: &mut u64, last_gone: u64) {
        if last_gone > *after {
            let messages = counted(last_gone - *after, "message");
            (*after, self.bookmark.sequence) = (last_gone, last_gone);
            self.tell(News::Loss(format!("the stream dropped at least {messages} unread; raise its limits")));
        }
    }

    fn tell(&self, news: News) {
        // Only an engine that has stopped takes no more, and it reports the cause itself.
        let _ = self.queue.send((news, self.bookmark.clone()));
    }
}

async fn submit(mut queued: mpsc::UnboundedReceiver<(News, Bookmark)>, handle: Handle) -> Result<()> {
    let mut round = Vec::new();
    while queued.recv_many(&mut round, MOST_PER_SUBMISSION).await > 0 {
        let (mut submission, mut payloads, mut rooms) = (Submission::default(), Vec::new(), Vec::new());
        for (news, bookmark) in round.drain(..) {
            match news {
                News::Message(payload, room) => {
                    payloads.push(payload);
                    rooms.push(room);
                }
                News::Loss(reason) => {
                    tracing::warn!("lost from {}, and never checked: {reason}", bookmark.stream);
                    handle.meters.input_gaps.add(1);
                    submission.batches.push(loss(&handle.reading().preparer, NAME, bookmark.sequence, reason));
                }
                News::Start => {}
            }
            submission.bookmark = Some(bookmark);
        }
        submission.batches.extend(decode(&handle, payloads).await?);
        if handle.submit(submission).await.is_err() {
            break;
        }
    }
    Ok(())
}
