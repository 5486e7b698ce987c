//! The threads that read and decode.

use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};

type Job = Box<dyn FnOnce() + Send>;

pub(super) struct Pool {
    jobs: Sender<Job>,
    /// Set if the thread that waits takes jobs too.
    waiting: Option<Receiver<Job>>,
}

impl Pool {
    /// The caller's thread is one of the `threads`, unless there are pipes: a job may wait on one for good.
    pub fn new(threads: usize, pipes: usize) -> Self {
        let (jobs, waiting) = unbounded::<Job>();
        for _ in 0..if pipes == 0 { threads - 1 } else { threads.max(pipes + 1) } {
            let waiting = waiting.clone();
            // Not joined: after an error, one may be waiting on standard input.
            std::thread::spawn(move || waiting.iter().for_each(|job| job()));
        }
        Self { jobs, waiting: (pipes == 0).then_some(waiting) }
    }

    /// If no thread is left, the job is dropped.
    pub fn add(&self, job: impl FnOnce() + Send + 'static) {
        _ = self.jobs.send(Box::new(job));
    }

    /// Works on jobs until the result is there, and waits only when there are none.
    pub fn wait<T>(&self, result: &Receiver<T>, patience: Duration) -> Result<T, RecvTimeoutError> {
        while let Some(job) = self.waiting.as_ref().filter(|_| result.is_empty()).and_then(|jobs| jobs.try_recv().ok())
        {
            job();
        }
        result.recv_timeout(patience)
    }
}
