//! An online runtime monitor for hyperproperties.

mod cli;
mod monitor;
mod output;
mod replay;
mod report;

/// The entry point of the `hypermon` binary; not part of the library's API.
#[doc(hidden)]
pub use cli::main as run_command_line;
