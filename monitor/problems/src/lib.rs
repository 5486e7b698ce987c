//! Sorts findings into problems by their cause, and keeps each problem's status. Synchronous, with no I/O.

mod causes;
mod ledger;
mod names;
mod pattern;
mod record;
mod roles;
mod symptoms;

pub use causes::{Causes, id_of, site_of, summary};
pub use ledger::{Action, Ledger, MOST_PROBLEMS, Unfit};
