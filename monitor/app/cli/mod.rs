//! The command line: one module per command.

#[cfg(feature = "daemon")]
mod alerting;
mod check;
mod checksums;
#[cfg(feature = "nats")]
mod cluster;
mod demo;
mod discover;
mod explain;
mod inspect;
mod limits;
mod logging;
mod manual;
#[cfg(feature = "daemon")]
mod problems;
mod progress;
mod results;
mod rows;
mod solve;
#[cfg(feature = "daemon")]
mod tls;
mod verify;
#[cfg(feature = "daemon")]
mod watch;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::{ArgAction, Parser, Subcommand};
use hypermon_outcome::Truth;
use hypermon_output::Tally;
use hypermon_output::text::Style;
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
enum Command {
    /// Read a log with no spec, propose the rules that it nearly obeys, and show the exceptions.
    Discover(discover::Discover),
    /// Replay files, folders or standard input against a spec.
    Check(check::Check),
    /// Run as a daemon: follow files, and take events over HTTP and syslog.
    #[cfg(feature = "daemon")]
    Watch(watch::Watch),
    /// Run as one node of a cluster on NATS JetStream, for more traces than one machine holds.
    #[cfg(feature = "nats")]
    Cluster(cluster::Cluster),
    /// List, acknowledge or resolve the problems of a running daemon or cluster.
    #[cfg(feature = "daemon")]
    Problems(problems::Problems),
    /// Validate a spec, and show each property's plan, its cost and the verdicts that it can reach.
    Explain(explain::Explain),
    /// Show a file's format, fields and likely trace keys, or write a spec to start from.
    Inspect(inspect::Inspect),
    /// Check what agents can force and know in one model.
    Verify(verify::Verify),
    /// Solve a parity game in PGSolver's format.
    Solve(solve::Solve),
    /// Take a tour: find two leaks in an online election, and write a report.
    Demo(demo::Demo),
    /// Print a shell's completion script.
    Completions(manual::Completions),
    /// Print or install the manual pages.
    Man(manual::Man),
}

const CONCERNS_DENIED: &str =
    "a verdict has a concern; mend its cause, or accept it with a line `allow KIND` in the spec";

/// How a command ended; the number is its exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Clean = 0,
    Violated = 1,
    Failed = 2,
}

impl Status {
    /// A violation that no baseline accepts outranks a check that gave up.
    pub fn of(tallies: &[Tally]) -> Self {
        // A check that gave up may have missed new findings, which a baseline must not excuse.
        let is_undecided = |Tally { verdict, .. }: &Tally| verdict.gave_up.is_some() && verdict.verdict != Truth::True;
        if tallies.iter().any(Tally::fails) {
            Self::Violated
        } else if tallies.iter().any(is_undecided) {
            Self::Failed
        } else {
            Self::Clean
        }
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    ExitCode::from(main_with(std::env::args_os()))
}

/// Runs a command, once in a process, and returns its exit status. The first argument is the program's name.
pub fn main_with(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    // Huge pages take memory that no limit counts, and a virtual machine may have to fetch each from its host.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    let command_line = CommandLine::parse_from(arguments);
    logging::start(command_line.verbose);
    let status = run(command_line.command).unwrap_or_else(|error| {
        report(&error);
        Status::Failed
    });
    status as u8
}

fn run(command: Command) -> anyhow::Result<Status> {
    match command {
        Command::Discover(discover) => discover.run(),
        Command::Check(check) => check.run(),
        #[cfg(feature = "daemon")]
        Command::Watch(watch) => watch.run(),
        #[cfg(feature = "nats")]
        Command::Cluster(cluster) => cluster.run(),
        #[cfg(feature = "daemon")]
        Command::Problems(problems) => problems.run(),
        Command::Explain(explain) => explain.run(),
        Command::Inspect(inspect) => inspect.run(),
        Command::Verify(verify) => verify.run(),
        Command::Solve(solve) => solve.run(),
        Command::Demo(demo) => demo.run(),
        Command::Completions(completions) => completions.run(),
        Command::Man(man) => man.run(),
    }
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

pub(crate) fn stdout_style() -> Style {
    const WIDTH_OFF_A_TERMINAL: usize = 120;
    let width = console::Term::stdout().size_checked().map_or(WIDTH_OFF_A_TERMINAL, |(_, columns)| columns.into());
    Style { colour: wants_colour(&io::stdout()), width }
}

fn size(text: &str) -> Result<usize, String> {
    let bytes = text.parse::<bytesize::ByteSize>().ok().and_then(|size| usize::try_from(size.as_u64()).ok());
    let plausible = bytes.filter(|bytes| (1_000..1 << 50).contains(&(*bytes as u64)));
    plausible.ok_or_else(|| "expected a size of 1kB or more, such as 512MiB or 2GB".into())
}
