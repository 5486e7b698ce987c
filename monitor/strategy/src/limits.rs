//! Limits on a job, and the two ways in which it can fail.

use std::cell::Cell;

use hypermon_specs::Diagnostic;

use crate::wording::grouped;

/// How much reading a model or checking a formula may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most states of a model read from a file.
    pub states: u32,
    /// The most bytes of the model and a solver's tables together.
    pub memory: usize,
    /// The most steps of one check; a step is about one look at an edge.
    /// `None` allows a billion, plus a hundred for each state and edge.
    pub work: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { states: 500_000_000, memory: usize::try_from(8u64 << 30).unwrap_or(usize::MAX), work: None }
    }
}

/// Why there is no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The model or the formula is wrong.
    #[error(transparent)]
    Invalid(#[from] Diagnostic),
    /// A limit was reached, so the verdict is unknown.
    #[error(transparent)]
    GaveUp(#[from] GaveUp),
}

/// A job that reached a limit. It displays as a clause that can follow "unknown, because".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct GaveUp {
    pub limit: Limit,
    pub reason: Box<str>,
}

/// A field of [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    States,
    Memory,
    Work,
    /// Not a field: a probability is too close to its threshold for the checker's arithmetic.
    Precision,
}

impl GaveUp {
    pub(crate) fn states(limit: u32) -> Self {
        Self { limit: Limit::States, reason: format!("the model has more than {} states", grouped(limit)).into() }
    }

    pub(crate) fn memory(task: &str, limit: usize) -> Self {
        let limit = match limit {
            ..0x10_0000 => format!("{} bytes", grouped(limit)),
            _ => format!("{} MiB", grouped(limit >> 20)),
        };
        Self { limit: Limit::Memory, reason: format!("{task} needs more than {limit} of memory").into() }
    }

    pub(crate) fn adding(self, remark: &str) -> Self {
        Self { reason: format!("{}{remark}", self.reason).into(), ..self }
    }
}

/// Counts the work of one check. Counting steps, not seconds, gives the same verdict on every run.
pub(crate) struct Meter {
    work: u64,
    spent: Cell<u64>,
    memory: usize,
    /// The bytes that the input already takes.
    resident: usize,
    task: Cell<&'static str>,
}

impl Meter {
    /// For an input of `size` states and edges that takes `resident` bytes.
    pub fn new(limits: &Limits, size: usize, resident: usize) -> Self {
        let work = limits.work.unwrap_or(1_000_000_000 + 100 * size as u64);
        Self { work, spent: Cell::new(0), memory: limits.memory, resident, task: Cell::new("the check") }
    }

    pub fn restart(&self) {
        self.spent.set(0);
    }

    /// Runs `job`, which a message about a limit will call `task`.
    pub fn during<T>(&self, task: &'static str, job: impl FnOnce() -> T) -> T {
        let outer = self.task.replace(task);
        let result = job();
        self.task.set(outer);
        result
    }

    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    pub fn left(&self) -> u64 {
        self.work.saturating_sub(self.spent.get())
    }

    /// The limits of a job that counts for itself, beside `bytes` of tables.
    pub fn remaining(&self, bytes: usize) -> Limits {
        let memory = self.memory.saturating_sub(self.resident).saturating_sub(bytes);
        Limits { memory, work: Some(self.left()), ..Limits::default() }
    }

    #[inline]
    pub fn spend(&self, steps: usize) -> Result<(), GaveUp> {
        self.spent.set(self.spent.get().saturating_add(steps as u64));
        if self.spent.get() > self.work { Err(self.exhausted()) } else { Ok(()) }
    }

    #[cold]
    pub fn exhausted(&self) -> GaveUp {
        let reason = format!("{} needs more than {} steps of work", self.task.get(), grouped(self.work));
        GaveUp { limit: Limit::Work, reason: reason.into() }
    }

    /// Asks whether the running solver's tables may take `bytes` in all.
    #[inline]
    pub fn afford(&self, bytes: usize) -> Result<(), GaveUp> {
        if bytes.saturating_add(self.resident) > self.memory {
            return Err(GaveUp::memory(self.task.get(), self.memory));
        }
        Ok(())
    }
}
