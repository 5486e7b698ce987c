//! The command line: one module per command.

mod logging;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::{ArgAction, Parser, Subcommand};
use hypermon_specs::Diagnostic;

/// Finds the bugs that only show when runs are compared.
#[derive(Parser)]
#[command(name = "hypermon", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// Say more on standard error; repeat for still more.
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {}

/// How a command ended; the number is its exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Clean = 0,
    Violated = 1,
    Failed = 2,
}

pub fn main() -> ExitCode {
    let command_line = CommandLine::parse();
    logging::start(command_line.verbose);
    let status = run(command_line.command).unwrap_or_else(|error| {
        report(&error);
        Status::Failed
    });
    ExitCode::from(status as u8)
}

fn run(command: Command) -> anyhow::Result<Status> {
    match command {}
}

fn report(error: &anyhow::Error) {
    let closed_pipe = error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
    match error.downcast_ref::<Diagnostic>() {
        Some(diagnostic) => eprintln!("{}", diagnostic.render(wants_colour(&io::stderr()))),
        None if closed_pipe => {}
        None => tracing::error!("{error:#}"),
    }
}

pub(crate) fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
