//! The threads that read and decode.

use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use hypermon_traces::Crew;

type Job = Box<dyn FnOnce() + Send>;

pub(super) enum Pool {
    /// For files: the monitor's threads, its own among them.
    Crew(Crew),
    /// A job may wait on a pipe for good, so pipes have other threads.
    Apart(Sender<Job>),
}

impl Pool {
    pub fn new(crew: &Crew, pipes: usize) -> Self {
        if pipes == 0 {
            return Self::Crew(crew.clone());
        }
        let (jobs, waiting) = unbounded::<Job>();
        for _ in 0..crew.threads().max(pipes + 1) {
            let waiting = waiting.clone();
            // Not joined: after an error, one may be waiting on standard input.
            std::thread::spawn(move || waiting.iter().for_each(|job| job()));
        }
        Self::Apart(jobs)
    }

    /// If no thread is left, the job is dropped. One that panics drops its promise, which is how that is told.
    pub fn add(&self, job: impl FnOnce() + Send + 'static) {
        let job = || _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(job));
        match self {
            Self::Crew(crew) => crew.add(job),
            Self::Apart(jobs) => _ = jobs.send(Box::new(job)),
        }
    }

    /// Works on jobs until the result is there, and waits only when there are none.
    pub fn wait<T>(&self, result: &Receiver<T>, patience: Duration) -> Result<T, RecvTimeoutError> {
        if let Self::Crew(crew) = self {
            while result.is_empty() && crew.help() {}
        }
        result.recv_timeout(patience)
    }
}
