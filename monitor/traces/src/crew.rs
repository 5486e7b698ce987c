//! The threads that a monitor may use, and how its work was shared among them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Its clones count their time together.
#[derive(Clone, Debug)]
pub struct Crew {
    threads: usize,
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
        Self { threads: threads.max(1), effort: Arc::default() }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The results are in the order of the tasks, whichever thread did each.
    pub fn map<T: Send, R: Send>(&self, tasks: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
        let started = Instant::now();
        let helpers = self.threads.min(tasks.len()).saturating_sub(1);
        let mut results: Vec<Option<R>> = tasks.iter().map(|_| None).collect();
        let waiting = Mutex::new(tasks.into_iter().zip(&mut results));
        let next = || lock(&waiting).next();
        let take_tasks = || {
            self.in_parallel(|| {
                while let Some((task, result)) = next() {
                    *result = Some(work(task));
                }
            })
        };
        std::thread::scope(|scope| {
            for _ in 0..helpers {
                // If there is no thread to be had, the others do more.
                _ = std::thread::Builder::new().spawn_scoped(scope, take_tasks);
            }
            take_tasks();
        });
        drop(waiting);
        lock(&self.effort).waiting += started.elapsed();
        results.into_iter().flatten().collect()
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
