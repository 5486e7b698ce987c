//! What the daemon and a cluster store and send, as plain data in postcard. The engines have types of their own, and
//! convert, so that no change to an engine can change a format.
//!
//! The types at the top are those of version 2. Those that have not changed since version 1 are taken from [`v1`].
//! Once a version is released its types are frozen: a change moves them to a module of their own, with a migration.

mod aggregates;
mod batch;
mod counters;
mod eviction;
mod migration;
mod monitor;
mod packed;
mod parcel;
mod problem;
mod samples;
mod trace_id;
pub mod v1;

pub use aggregates::{Aggregates, KeyedAggregate, Tally, Total};
pub use batch::{Batch, Frames, Share};
pub use counters::{BatchCounts, Counters, Doubted, Doubts, Example, InputCounts, Presence, Suspicion};
pub use eviction::{Cutoff, Eviction};
pub use migration::migrate_models;
pub use monitor::{
    Coverage, Dispatcher, Examiner, ExaminerState, Leap, Leaps, Meeting, Meetings, Model, ModelProperty, Monitor,
    Property, Scope, Shaper, Silence,
};
pub use packed::PackedBatch;
pub use parcel::{Item, Parcel};
pub use problem::{Cut, Fix, Mark, ProblemChange, Reach};
pub use samples::{SampleCounts, Samples, Trial};
pub use trace_id::TraceId;
pub use v1::cluster::{Inbox, Route, Routes};
pub use v1::models::{ModelCounts, ModelState, OpenFinding, SentModel};
pub use v1::shaper::{Clock, HeldRecord, HeldStep, Run, RunState, Stepper};
pub use v1::trace::{Step, Trace};
