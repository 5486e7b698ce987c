//! What the privacy policies report besides their findings. The field names are the keys of the JSON output.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

/// Who met whom under `no_meeting`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meetings {
    /// How many different pairs of people met.
    pub pairs: u64,
    pub count: u64,
    /// If not, there were too many: others met too, and these may have lasted longer.
    pub complete: bool,
    /// By their starts. A live monitor lists only the newest.
    pub list: Vec<Meeting>,
}

/// A stretch of time in which two people were together again and again, with no long gap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meeting {
    pub who: [Vec<Value>; 2],
    /// The times of its first and its last fix, in seconds.
    pub start: f64,
    pub end: f64,
    /// The latitude and longitude of its first fix, unless they are redacted.
    pub place: Option<[f64; 2]>,
    /// Where that fix was read.
    pub file: Arc<str>,
    pub line: u64,
}

/// One of the values that a trace must share with its partners to be anonymous.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identifier {
    pub name: String,
    pub value: Value,
}

/// One way to make a failed anonymity property pass on the same input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Remedy {
    /// Coarser identifiers, as a policy's argument writes them. `None` leaves them as they are.
    pub identifiers: Option<Vec<String>>,
    /// How many groups of equal traces are then left.
    pub groups: Option<u64>,
    /// The traces that must still be left out, and their events.
    pub dropped_traces: u64,
    pub dropped_events: u64,
    /// If not, the search was cut short, and a finer one may pass too.
    pub smallest: bool,
}
