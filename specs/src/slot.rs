//! The places that hold a record's values, by which lines, formulas and models refer to them.

/// An index into [`Scope::slots`](crate::Scope::slots).
pub type SlotId = usize;

/// A named place for one value of a record. Each is set once: a second `let` of a name is a new slot.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    /// Named by `redact`, or computed from what is.
    pub redacted: bool,
    /// A copy of a redacted coordinate that keeps its value, and that only `distance` reads. No output may show it.
    pub measured: bool,
}
