//! The flags that `verify` and `solve` share.

use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use hypermon_strategy::{GaveUp, Limit, Limits, ParitySolver};

#[derive(Args)]
pub(super) struct SolverFlags {
    /// The algorithm for parity games. Try another if one is slow.
    #[arg(long, value_enum, default_value_t = Solver::Zielonka)]
    solver: Solver,
    /// Give up past this much memory for the model and the solver's tables.
    #[arg(long, value_name = "SIZE", default_value_t = ByteSize(Limits::default().memory as u64))]
    max_memory: ByteSize,
    /// Give up after this many steps of work [default: a billion, plus 100 per state and transition].
    #[arg(long, value_name = "STEPS")]
    max_work: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Solver {
    /// Zielonka's recursive algorithm.
    Zielonka,
    /// Tangle learning.
    Tangles,
    /// Zielonka's algorithm on decision diagrams.
    Symbolic,
    /// Zielonka's algorithm on the game's turn-based normal form.
    NormalForm,
}

impl SolverFlags {
    pub fn limits(&self) -> Limits {
        let memory = usize::try_from(self.max_memory.as_u64()).unwrap_or(usize::MAX);
        Limits { memory, work: self.max_work, ..Limits::default() }
    }

    pub fn solver(&self) -> ParitySolver {
        match self.solver {
            Solver::Zielonka => ParitySolver::Zielonka,
            Solver::Tangles => ParitySolver::Tangles,
            Solver::Symbolic => ParitySolver::Symbolic,
            Solver::NormalForm => ParitySolver::NormalForm,
        }
    }
}

/// The reason, and the flag that lifts the limit.
pub(super) fn advice(gave_up: &GaveUp) -> String {
    let flag = match gave_up.limit {
        Limit::States => "--max-states",
        Limit::Memory => "--max-memory",
        Limit::Work => "--max-work",
        Limit::Precision => return format!("no verdict, because {gave_up}"),
    };
    format!("no verdict, because {gave_up}; `{flag}` raises the limit")
}
