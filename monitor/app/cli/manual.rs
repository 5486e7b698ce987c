//! `hypermon completions` and `hypermon man`: the command line's description, for shells and for `man`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{CommandLine, Status};

#[derive(Args)]
pub(super) struct Completions {
    /// The shell that is to load the script.
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<Status> {
        // The generator panics on a closed pipe, so it does not get the pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut CommandLine::command(), "hypermon", &mut script);
        io::stdout().write_all(&script)?;
        Ok(Status::Clean)
    }
}

#[derive(Args)]
pub(super) struct Man {
    /// Write a page for every command to this folder, in place of the main page to standard output.
    folder: Option<PathBuf>,
}

impl Man {
    pub(super) fn run(self) -> Result<Status> {
        let command = CommandLine::command();
        match self.folder {
            None => clap_mangen::Man::new(command).render(&mut io::stdout())?,
            Some(folder) => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command, &folder))
                .with_context(|| format!("cannot write to {}", folder.display()))?,
        }
        Ok(Status::Clean)
    }
}
