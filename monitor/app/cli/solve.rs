//! `hypermon solve`: solves a parity game.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use hypermon_strategy::ParityGame;

use super::Status;
use super::limits::{SolverFlags, advice};
use super::verify::read_bytes;

#[derive(Args)]
pub(super) struct Solve {
    /// The game, in PGSolver's format; `-` for standard input.
    game: PathBuf,
    #[command(flatten)]
    flags: SolverFlags,
}

impl Solve {
    pub(super) fn run(self) -> Result<Status> {
        let limits = self.flags.limits();
        let game = ParityGame::read(&self.game.to_string_lossy(), &read_bytes(&self.game, &limits)?)?;
        let solution = game.solve(self.flags.solver(), &limits).map_err(|gave_up| anyhow!(advice(&gave_up)))?;
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        solution.write(&mut out)?;
        out.flush()?;
        Ok(Status::Clean)
    }
}
