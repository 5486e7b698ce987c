//! How a monitor is to run.

use hypermon_specs::{Line, Scope};

use crate::crew::Crew;

#[derive(Clone, Debug)]
pub struct Options {
    /// Whether the end of the input ends every trace.
    pub end_traces: bool,
    /// Keys the hash that stands for redacted values.
    pub secret: [u8; 32],
    pub closing: Closing,
    pub judging: Judging,
    /// For the indexes of one scope's properties together. Past it they are dropped, and findings come later.
    pub most_index_bytes: Option<usize>,
    pub crew: Crew,
    pub snapshots: Snapshots,
    /// Whether traces hold the values that only models read. Without them, nothing can be saved or evicted.
    pub keeps_model_values: bool,
    /// Whether a given model is read again when its file changes.
    pub follows_model_files: bool,
    /// Whether the witness of a trace that has no times says when it arrived.
    pub shows_arrivals: bool,
}

/// When the intervals of `step every` and the windows of `window` are complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closing {
    /// Once event time has passed them. An event that comes after that is late.
    ByClock,
    /// At the end of the input, so that no event is late.
    AtEnd,
}

/// When examiners judge what has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judging {
    /// After each batch.
    Promptly,
    /// In batches of the monitor's own, which is faster, and gives witnesses that do not depend on how the input was cut.
    InBulk,
    /// In bulk at first. Once there are many events, tuples are searched for only when the verdicts are asked for,
    /// among a shortlist. That is the fastest, for an input that soon ends.
    AtEnd,
    /// Traces are only counted, since their tuples are searched for elsewhere.
    Never,
}

/// When a model that has changed is checked again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Snapshots {
    /// When the checker has time. A newer snapshot overtakes one that waits.
    WhenIdle,
    /// After a number of events, and the monitor waits for the checker. So every run checks the same snapshots.
    ByEvents,
}

impl Options {
    pub(crate) fn lets_traces_end(&self, scope: &Scope) -> bool {
        let ends = |line: &Line| matches!(line, Line::EndWhen(_) | Line::TraceByRow);
        self.end_traces || scope.clock.end_after.is_some() || scope.lines.iter().any(ends)
    }

    /// For an input that goes on.
    pub fn live(secret: [u8; 32]) -> Self {
        Self {
            end_traces: false,
            secret,
            closing: Closing::ByClock,
            judging: Judging::Promptly,
            most_index_bytes: None,
            crew: Crew::default(),
            snapshots: Snapshots::WhenIdle,
            keeps_model_values: true,
            follows_model_files: true,
            shows_arrivals: true,
        }
    }

    /// For an input that is known to end.
    pub fn replay(secret: [u8; 32]) -> Self {
        Self {
            end_traces: false,
            secret,
            closing: Closing::AtEnd,
            judging: Judging::InBulk,
            most_index_bytes: None,
            crew: Crew::default(),
            snapshots: Snapshots::ByEvents,
            keeps_model_values: false,
            follows_model_files: false,
            shows_arrivals: false,
        }
    }
}

/// For a monitor that is only asked for its plans.
impl Default for Options {
    fn default() -> Self {
        Self::live([0; 32])
    }
}
