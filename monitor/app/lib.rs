//! An online runtime monitor for hyperproperties: rules, such as "the same request always gets the same answer", that
//! no single run can break.
//!
//! Compile a [`Spec`], push events to a [`Monitor`], and receive [`Finding`]s.
//!
//! ```
//! use hypermon::{Monitor, Spec};
//!
//! #[derive(serde::Serialize)]
//! struct Request {
//!     user: &'static str,
//!     page: &'static str,
//!     status: u16,
//! }
//!
//! let spec = Spec::parse("trace by user\nproperty no_leak: noninterference(page, status)")?;
//! let mut monitor = Monitor::new(&spec)?;
//! assert!(monitor.push(&Request { user: "a", page: "/admin", status: 404 })?.is_empty());
//! for finding in monitor.push(&Request { user: "b", page: "/admin", status: 403 })? {
//!     println!("{finding}");
//! }
//! assert!(monitor.finish()?.verdicts[0].is_violated());
//! # Ok::<(), hypermon::Error>(())
//! ```
//!
//! The default features build the command line too. A library needs none of them. `layer` adds `MonitorLayer` for
//! programs that log with `tracing`, and `files` adds `Check` and `discover`, which read whole inputs. `parquet` and
//! `spreadsheets` add those formats.

#![warn(missing_docs)]

#[cfg(feature = "cli")]
mod cli;
mod embed;
#[cfg(feature = "files")]
mod ending;

/// The entry points of the `hypermon` command; not part of the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::{main as run_command_line, main_with as run_command_line_with};
#[cfg(feature = "layer")]
pub use embed::MonitorLayer;
#[cfg(feature = "files")]
pub use embed::{Candidate, Check, Discovery, Input, discover};
pub use embed::{
    Choice, Concern, Error, ErrorKind, Finding, Monitor, Outcome, Problem, Reason, Spec, Step, Trace, Value, Verdict,
};
