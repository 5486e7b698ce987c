//! What a sample of records says about a file, for someone who has yet to write a spec.

mod profile;
mod starter;
mod summary;

pub use profile::Profile;
pub use starter::starter;
pub use summary::summary;

use hypermon_specs::spell_field as spelled;
