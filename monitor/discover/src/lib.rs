//! Reads a log, proposes the rules that it nearly obeys, and shows the exceptions.
//!
//! `table` holds the records by column, `log` infers what each field is for, `search` drafts and ranks the rules, and
//! `show` words them. `docs/discover.md` describes the method.

mod candidate;
mod groups;
mod lists;
mod load;
mod log;
mod missing_input;
mod search;
mod show;
mod table;

use anyhow::Result;
use hypermon_adapters::Source;
use hypermon_specs::Format;

pub use candidate::{Candidate, Discovery};
pub use missing_input::ViolatingPairs;
pub use show::{write_json, write_page, write_text};

/// What to look for, and how to read the input.
#[derive(Default)]
pub struct Question {
    /// The field that nothing else should give away.
    pub secret: Option<String>,
    /// Without one, each file's is detected.
    pub format: Option<Format>,
}

#[derive(Clone, Copy)]
pub enum Progress {
    /// So many more bytes of the input have been read.
    Read(u64),
    /// This part of the search begins.
    Stage(&'static str),
}

/// Reads the sources more than once, so none may be a pipe. The result does not depend on the number of threads.
pub fn discover(sources: &[Source], question: &Question, progress: &(dyn Fn(Progress) + Sync)) -> Result<Discovery> {
    let mut notes = Vec::new();
    let input = load::input_for(sources, question.format.clone())?;
    let extent = load::Extent { input, most_records: load::MOST_RECORDS, secret: question.secret.as_deref() };
    let table = load::read(sources, extent, &mut notes, &|bytes| progress(Progress::Read(bytes)))?;
    let secret = question.secret.as_deref().map(|name| table.field_named(name)).transpose()?;
    progress(Progress::Stage("learning what the fields are"));
    let log = log::Log::new(table, secret, &mut notes);
    let drafts = search::run(&log, &mut notes, &|stage| progress(Progress::Stage(stage)))?;
    Ok(show::discovery(&log, &drafts, notes))
}
