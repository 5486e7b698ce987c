//! What is worked out for a failed privacy policy, from plain values. Verdicts do not depend on it.

mod meetings;

pub use meetings::{Fix, MeetingLog};
