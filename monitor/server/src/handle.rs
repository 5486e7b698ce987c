//! How inputs and routes reach the engine. Whatever answers the [`Command`]s can stand behind them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use hypermon_adapters::tail::Checkpoint;
use hypermon_outcome::{Concern, Problem, Verdict};
use hypermon_problems::{Action, Unfit};
use hypermon_specs::ConcernKind;
use hypermon_stored::Counters;
use hypermon_traces::Prepared;
use serde::{Deserialize, Serialize};
use tokio::sync::{OwnedSemaphorePermit, oneshot, watch};

use super::feed::Feed;
pub use super::key::Key;
use super::reading::Reading;
use crate::health::Health;
use crate::meters::Meters;
use crate::pulse::Pulse;

/// An engine that has been at one thing for this long is not waited for.
const STUCK: Duration = Duration::from_secs(5);

/// The queue behind it has no limit of its own: each input bounds what it has in flight.
#[derive(Clone)]
pub struct Handle {
    commands: Sender<Command>,
    reading: watch::Receiver<Arc<Reading>>,
    pub feed: Arc<Feed>,
    pub meters: Arc<Meters>,
    pub health: Health,
    pub pulse: Arc<Pulse<Report>>,
}

pub enum Command {
    Submit(Submission, oneshot::Sender<Outcome>),
    Report(oneshot::Sender<Report>),
    ReplaceModel { name: String, text: String, reply: oneshot::Sender<anyhow::Result<()>> },
    ChangeProblem { id: Arc<str>, action: Action, reply: oneshot::Sender<Result<(), Unfit>> },
    Reload,
    Stop,
}

/// What is stored in one step, or not at all.
#[derive(Default)]
pub struct Submission {
    pub batches: Vec<Prepared>,
    pub key: Option<Key>,
    /// How far the followed files have been read with these batches.
    pub offsets: Option<Checkpoint>,
    /// With `offsets`: the files that have more to read, which a merge by time must wait for.
    pub behind: Vec<Arc<str>>,
    /// The batches as a store logs them, if the input has done that work for the engine.
    pub encoded: Option<Vec<u8>>,
    /// How far a stream has been read with them.
    pub bookmark: Option<Bookmark>,
    /// Its share of a queue, which is free again once it has been taken.
    pub room: Option<OwnedSemaphorePermit>,
    /// Whether the reply may come once it has been taken, since the input acknowledges nothing.
    pub replies_early: bool,
}

/// How far a broker's stream has been read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bookmark {
    pub stream: Arc<str>,
    pub sequence: u64,
    /// When the broker stored the last message that was read, in Unix nanoseconds. It tells a stream from its namesake.
    pub stored_at: i128,
}

pub enum Outcome {
    /// `skipped` of the records joined no trace, for want of a key, a time or a `repeat` count.
    Taken { skipped: u64 },
    /// The same was taken before under this key.
    Duplicate,
    /// Something else was taken under this key.
    KeyReused,
    /// For this cause none of it was taken, and none will be.
    Refused(String),
    /// Part of it may be in the broker. The rest follows when this trouble has passed.
    Begun(String),
}

/// Where things stand after all that has been acknowledged.
#[derive(Clone, Default)]
pub struct Report {
    pub verdicts: Vec<Verdict>,
    /// The most urgent first.
    pub problems: Vec<Problem>,
    pub counters: Counters,
    pub memory: usize,
    pub memory_budget: usize,
    pub stored_bytes: u64,
    /// Why the last reload left the old spec running.
    pub reload_failure: Option<String>,
    /// What the ids of a property's findings end in since it was changed.
    pub id_suffixes: BTreeMap<Arc<str>, String>,
}

/// Fails if the engine has stopped.
pub type Reply<T> = oneshot::Receiver<T>;

impl Handle {
    pub fn new(reading: watch::Receiver<Arc<Reading>>, feed: Arc<Feed>) -> (Self, Receiver<Command>) {
        let (commands, receiver) = crossbeam_channel::unbounded();
        (
            Self { commands, reading, feed, meters: Arc::default(), health: Health::default(), pulse: Arc::default() },
            receiver,
        )
    }

    /// A reload replaces it.
    pub fn reading(&self) -> Arc<Reading> {
        self.reading.borrow().clone()
    }

    /// Queues at once, so submissions keep their order. Unless it asks for an early one, the reply comes when this one would
    /// survive a crash.
    pub fn submit(&self, submission: Submission) -> Reply<Outcome> {
        self.ask(|reply| Command::Submit(submission, reply))
    }

    pub fn report(&self) -> Reply<Report> {
        self.ask(Command::Report)
    }

    pub fn is_stuck(&self) -> bool {
        self.pulse.silence() > STUCK
    }

    /// If the engine is stuck, its last report, in which each verdict says so.
    pub fn stale_report(&self) -> Option<Report> {
        let mut report = self.is_stuck().then(|| self.pulse.last_said())??;
        let seen =
            format!("the daemon has been busy for {} s, and this verdict is older", self.pulse.silence().as_secs());
        let concern = Concern::new(ConcernKind::Stale, seen, "its standard error says why");
        report.verdicts.iter_mut().for_each(|verdict| verdict.concerns.push(concern.clone()));
        Some(report)
    }

    pub fn replace_model(&self, name: String, text: String) -> Reply<anyhow::Result<()>> {
        self.ask(|reply| Command::ReplaceModel { name, text, reply })
    }

    /// The reply comes when the change would survive a crash.
    pub fn change_problem(&self, id: Arc<str>, action: Action) -> Reply<Result<(), Unfit>> {
        self.ask(|reply| Command::ChangeProblem { id, action, reply })
    }

    pub fn reload(&self) {
        self.tell(Command::Reload);
    }

    pub fn stop(&self) {
        self.tell(Command::Stop);
    }

    fn ask<T>(&self, command: impl FnOnce(oneshot::Sender<T>) -> Command) -> Reply<T> {
        let (sender, reply) = oneshot::channel();
        self.tell(command(sender));
        reply
    }

    fn tell(&self, command: Command) {
        // An engine that has stopped reports the cause itself.
        let _ = self.commands.send(command);
    }
}
