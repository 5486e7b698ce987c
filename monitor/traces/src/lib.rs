//! The monitor of hypermon: shaping, the seam for kinds of property, and the search for deciding tuples. Synchronous,
//! with no I/O.

mod adding_up;
mod cell;
mod compare;
mod crew;
mod directory;
mod division;
mod engine;
mod eviction;
mod examiner;
mod fixing;
mod join;
mod long_list;
mod losses;
mod ltl;
mod matches;
mod monitor;
mod news;
mod numbering;
mod options;
mod outbox;
mod panel;
mod plan;
mod saved;
mod shaping;
pub mod shard;
mod spill;
mod spread;
mod store;
mod stream;
mod thresholds;
mod wave;

pub use compare::trace_properties;
pub use crew::Crew;
pub use examiner::{Appoint, Appointment, Examiner, Occasion, Past};
pub use hypermon_stored::TraceId;
pub use monitor::Monitor;
pub use news::{News, Row, TraceView, Traces};
pub use numbering::Numbering;
pub use options::{Closing, Judging, Options, Snapshots};
pub use outbox::{Outbox, Outlet};
pub use shaping::identity::digest;
pub use shaping::{Prepared, Preparer, kept_slots, redact};
pub use spill::Disk;
use stream::{Step, Stream};

#[cfg(test)]
mod tests;
