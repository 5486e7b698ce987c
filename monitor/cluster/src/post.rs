//! What a request is told while the broker is in trouble.
//!
//! A post is either withdrawn whole or published whole, and whoever takes its submission first decides which.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hypermon_server::handle::{Key, Outcome, Submission};
use hypermon_server::health::Health;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// How long a post that is partly published waits for a trouble to pass.
const POST_PATIENCE: Duration = Duration::from_secs(8);
/// How long a question does.
const QUESTION_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone)]
struct Slot(Arc<Mutex<Option<Submission>>>);

impl Slot {
    fn take(&self) -> Option<Submission> {
        self.0.lock().ok()?.take()
    }
}

pub(super) struct Post {
    pub key: Option<Key>,
    pub rows: u64,
    slot: Slot,
    reply: oneshot::Sender<Outcome>,
}

impl Post {
    pub fn is_withdrawn(&self) -> bool {
        self.reply.is_closed()
    }

    /// From here on it cannot be withdrawn. Gives `None` if it has been.
    pub fn begin(self) -> Option<(Submission, oneshot::Sender<Outcome>)> {
        Some((self.slot.take()?, self.reply))
    }
}

/// Queues a submission, and withdraws it if its turn does not come before a trouble does or its client leaves.
pub(super) fn submit(
    queue: &mpsc::UnboundedSender<Post>,
    health: &Health,
    submission: Submission,
    mut reply: oneshot::Sender<Outcome>,
) {
    if let Some(obstacle) = health.obstacle() {
        return drop(reply.send(Outcome::Refused(obstacle)));
    }
    let (key, rows) = (submission.key, submission.batches.iter().map(|batch| batch.records() as u64).sum());
    let (slot, health) = (Slot(Arc::new(Mutex::new(Some(submission)))), health.clone());
    let (published, mut outcome) = oneshot::channel();
    let _ = queue.send(Post { key, rows, slot: slot.clone(), reply: published });
    tokio::spawn(async move {
        let obstacle = tokio::select! {
            biased;
            outcome = &mut outcome => return drop(outcome.map(|outcome| reply.send(outcome))),
            () = reply.closed() => return drop(slot.take()),
            obstacle = wait_for(|| health.obstacle()) => obstacle,
        };
        let outcome = match slot.take() {
            Some(_withdrawn) => Outcome::Refused(obstacle),
            None => timeout(POST_PATIENCE, outcome).await.ok().and_then(Result::ok).unwrap_or(Outcome::Begun(obstacle)),
        };
        let _ = reply.send(outcome);
    });
}

/// Passes an answer on to `reply`, unless a trouble holds it up.
pub(super) fn relay<T: Send + 'static>(health: &Health, reply: oneshot::Sender<T>) -> oneshot::Sender<T> {
    let ((sender, answer), health) = (oneshot::channel(), health.clone());
    tokio::spawn(async move {
        let held_up = async {
            sleep(QUESTION_PATIENCE).await;
            wait_for(|| health.trouble()).await
        };
        tokio::select! {
            answer = answer => drop(answer.map(|answer| reply.send(answer))),
            _ = held_up => {}
        }
    });
    sender
}

async fn wait_for(look: impl Fn() -> Option<String>) -> String {
    loop {
        sleep(LOOK_EVERY).await;
        if let Some(trouble) = look() {
            return trouble;
        }
    }
}
