//! What is worked out for a failed privacy policy, from plain values. Verdicts do not depend on it.

mod coarsening;
mod meetings;

pub use coarsening::{Census, Coarsening, Need, Rung};
pub use meetings::{Fix, MeetingLog};
