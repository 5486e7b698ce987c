//! Sets of assignments to finite fields, as OxiDD's binary decision diagrams. Nothing here knows models or formulas.

mod cases;
mod layout;
mod set;
mod space;
mod walk;

pub(crate) use cases::Cases;
pub(crate) use layout::{FieldId, Layout, MAX_BITS, Point, next};
pub(crate) use set::{Renaming, Set};
pub(crate) use space::{Space, Watcher};
