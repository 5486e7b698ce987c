//! Signs that a model or a formula does not say what its author meant.

/// A reason to doubt a verdict.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Mistake {
    pub kind: MistakeKind,
    /// What is wrong, and what to change.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MistakeKind {
    /// A value or a location that the model does not have.
    ImpossibleValue,
    /// A comparison of values that are never of one type.
    TypeMismatch,
    /// A name that is nearly another.
    NearMiss,
    /// A variable that has no value where it is read.
    UnsetValue,
    /// A shared event with too few owners.
    LonelyEvent,
    /// A transition that never fires.
    DeadTransition,
    /// A location or a state that no run reaches.
    Unreachable,
    /// A premise that never holds.
    FalsePremise,
    /// A question whose answer is settled before the model has a say.
    TrivialQuestion,
    /// A part of the file's query that is not checked.
    UncheckedFormula,
    /// A question about steps, where none was taken.
    NoStep,
    /// An agent whose strategies are asked about, and that has no move.
    IdleAgent,
}

impl Mistake {
    pub fn new(kind: MistakeKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}
