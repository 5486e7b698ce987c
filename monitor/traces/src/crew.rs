//! The threads that a monitor may use, and how its work was shared among them.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder, Yield};

/// As much as a program's first thread has.
const STACK_BYTES: usize = 8 << 20;
const SLOW_TO_FREE: usize = 4 << 20;

/// Its clones share its threads, which start when they are first needed. If they cannot, callers do the work.
#[derive(Clone, Debug)]
pub struct Crew {
    threads: usize,
    pool: Arc<OnceLock<Option<ThreadPool>>>,
    effort: Arc<Mutex<Effort>>,
}

#[derive(Debug, Default)]
struct Effort {
    /// What only one thread could do at a time. It includes `waiting`.
    serial: Duration,
    /// For [`Crew::map`] to end.
    waiting: Duration,
    /// Summed over the threads.
    parallel: Duration,
}

/// One thread for each core.
impl Default for Crew {
    fn default() -> Self {
        Self::new(std::thread::available_parallelism().map_or(1, usize::from))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Crew {
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.max(1), pool: Arc::default(), effort: Arc::default() }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || ThreadPoolBuilder::new().num_threads(self.threads).stack_size(STACK_BYTES).build().ok();
        self.pool.get_or_init(start).as_ref()
    }

    /// Runs `work` on one of its threads, which can then [help](Crew::help).
    pub fn lead<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match self.pool() {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Has a job done in the background.
    pub fn add(&self, job: impl FnOnce() + Send + 'static) {
        match self.pool() {
            Some(pool) => pool.spawn_fifo(job),
            None => job(),
        }
    }

    /// Frees something of about so many bytes, in the background if that would take long.
    pub(crate) fn discard(&self, spent: impl Send + 'static, bytes: usize) {
        if bytes > SLOW_TO_FREE {
            self.add(move || drop(spent));
        }
    }

    /// On one of its threads: does a job that waits, and says whether there was one.
    pub fn help(&self) -> bool {
        self.pool().and_then(ThreadPool::yield_now) == Some(Yield::Executed)
    }

    /// The results are in the order of the tasks, whichever thread did each.
    pub fn map<T: Send, R: Send>(&self, tasks: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
        let started = Instant::now();
        let timed = |task| self.in_parallel(|| work(task));
        let results = match (tasks.len() > 1 && self.threads > 1).then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| tasks.into_par_iter().map(timed).collect()),
            None => tasks.into_iter().map(timed).collect(),
        };
        lock(&self.effort).waiting += started.elapsed();
        results
    }

    /// Times work that only one thread can do at a time.
    pub fn in_series<R>(&self, work: impl FnOnce() -> R) -> R {
        let started = Instant::now();
        let result = work();
        lock(&self.effort).serial += started.elapsed();
        result
    }

    /// Times work of which every thread can do some at once.
    pub fn in_parallel<R>(&self, work: impl FnOnce() -> R) -> R {
        let started = Instant::now();
        let result = work();
        lock(&self.effort).parallel += started.elapsed();
        result
    }

    /// The share of the timed work that more threads would not speed up.
    pub fn serial_share(&self) -> f64 {
        let effort = lock(&self.effort);
        let serial = effort.serial.saturating_sub(effort.waiting);
        serial.div_duration_f64((serial + effort.parallel).max(Duration::from_nanos(1)))
    }
}
