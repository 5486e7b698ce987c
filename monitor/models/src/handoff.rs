//! The queue between a model and its checker's thread, and the pace at which snapshots enter it.

use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::checker::{Checker, Report};
use super::snapshot::{Growth, Snapshot};

/// As much as a main thread has, since solvers recurse.
pub(super) const STACK: usize = 8 << 20;
/// The snapshots of a replay that may be unchecked at once: one with the checker and one in the queue.
const IN_FLIGHT: u64 = 2;
/// While a snapshot is due but a learned model stays as it is, a replay looks again after at most this many events.
pub(super) const LEARNED_AT_ONCE: u64 = 250;
const LEAST_EVENTS: u64 = 4 * LEARNED_AT_ONCE;
/// A check takes time in step with the model's size, so waiting as long keeps all checks together linear in the events.
const EVENTS_PER_STATE_OR_EDGE: u64 = 4;
/// How many new states and edges a replay sends ahead of their snapshot.
pub(super) const SENT_AHEAD_AT_ONCE: usize = 4096;
const LEAST_PAUSE: Duration = Duration::from_millis(20);

/// How many events a replay lets pass between snapshots of a model with this many states and edges.
pub(super) fn usual_pace(size: usize) -> u64 {
    LEAST_EVENTS.max(EVENTS_PER_STATE_OR_EDGE * size as u64)
}

enum Message {
    Snapshot(Snapshot),
    Growth(Growth),
}

pub(super) struct Handoff {
    messages: Sender<Message>,
    /// Lets a live monitor take back a snapshot that still waits.
    queued: Receiver<Message>,
    reports: Receiver<Report>,
    in_flight: u64,
    sent: Instant,
    /// How long the last check took.
    took: Duration,
    pub failed: bool,
}

impl Handoff {
    pub fn start(mut checker: Checker) -> Self {
        let ((messages, queued), (report, reports)) = (unbounded(), unbounded());
        let inbox: Receiver<Message> = queued.clone();
        let take = move |message| match message {
            Message::Snapshot(snapshot) => report.send(checker.check(snapshot)).ok(),
            Message::Growth(growth) => {
                checker.grow(growth);
                Some(())
            }
        };
        let work = move || inbox.iter().try_for_each(take);
        let failed = thread::Builder::new().name("checker".into()).stack_size(STACK).spawn(work).is_err();
        Self { messages, queued, reports, in_flight: 0, sent: Instant::now(), took: Duration::ZERO, failed }
    }

    /// For a replay: waits while the queue is full. Reports come back only here and at the end, so every run has them at the same event.
    pub fn send(&mut self, snapshot: Snapshot) -> Option<Report> {
        let oldest = if self.in_flight == IN_FLIGHT { self.receive(None) } else { None };
        self.enqueue(snapshot);
        oldest
    }

    /// For a replay: part of the next snapshot, which the checker can build in while the log is still being read.
    pub fn send_ahead(&mut self, growth: Growth) {
        self.failed |= self.messages.send(Message::Growth(growth)).is_err();
    }

    /// For a live monitor: takes the place of a snapshot that still waits, and says whether there was one.
    pub fn overtake(&mut self, snapshot: Snapshot) -> bool {
        let older = if let Ok(Message::Snapshot(older)) = self.queued.try_recv() { Some(older) } else { None };
        let skipped = older.is_some();
        self.in_flight -= u64::from(skipped);
        self.enqueue(older.into_iter().fold(snapshot, Snapshot::overtaking));
        skipped
    }

    fn enqueue(&mut self, snapshot: Snapshot) {
        self.failed |= self.messages.send(Message::Snapshot(snapshot)).is_err();
        (self.in_flight, self.sent) = (self.in_flight + 1, Instant::now());
    }

    /// The next report, if a check is under way and ends before the deadline.
    pub fn receive(&mut self, deadline: Option<Instant>) -> Option<Report> {
        if !self.is_busy() {
            return None;
        }
        let received = match deadline {
            Some(deadline) => self.reports.recv_deadline(deadline).map_err(|error| error.is_disconnected()),
            None => self.reports.recv().map_err(|_| true),
        };
        let report = received.map_err(|is_gone| self.failed = is_gone).ok()?;
        (self.in_flight, self.took) = (self.in_flight - 1, report.took);
        Some(report)
    }

    pub fn is_busy(&self) -> bool {
        self.in_flight > 0 && !self.failed
    }

    /// Whether a live monitor may go on to its next snapshot, and still leave the checker idle half the time.
    pub fn has_rested(&self) -> bool {
        self.sent.elapsed() >= LEAST_PAUSE.max(2 * self.took)
    }
}

impl Drop for Handoff {
    /// No one would read the report on a snapshot that still waits.
    fn drop(&mut self) {
        self.queued.try_iter().for_each(drop);
    }
}
