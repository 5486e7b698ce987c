//! A spec with every name resolved and every definition expanded: what the engines run.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::concern::ConcernKind;
use crate::secrets::Secrets;
use crate::severity::Severity;
use crate::{Expr, Field, Formula, Input, Join, ModelSpec, Slot, SlotId, Span, Summary, Table, TraceTerm};

/// The most trace variables in one property.
pub const MAX_VARIABLES: usize = 32;

#[derive(Clone, Debug)]
pub struct Spec {
    pub input: Input,
    /// What the spec reads of each record. These are the first slots of every scope.
    pub fields: Vec<Field>,
    /// The scopes whose traces a property or a model reads, in written order, each with the lines that it inherits.
    pub scopes: Vec<Scope>,
    pub models: Vec<ModelSpec>,
    /// One for each `join` line.
    pub tables: Vec<Table>,
    /// The names of the properties of every kind, in written order.
    pub order: Vec<String>,
    /// `retain 24h`, in seconds.
    pub retain: Option<f64>,
    /// `allow KIND`: the concerns that the author accepts.
    pub allowed: Vec<ConcernKind>,
    /// `severity`, for the properties that it is given for.
    pub severities: HashMap<String, Severity>,
    pub secrets: Secrets,
    /// Those that its `use` lines name.
    pub used_files: Vec<PathBuf>,
}

/// The record's number across all inputs, from 1. Shaping sets it; adapters leave it null.
pub const ROW: &str = "$row";
/// The raw record.
pub const TEXT: &str = "$text";
/// The path of the record's file.
pub const FILE: &str = "$file";
/// The record's time in seconds since the Unix epoch.
pub const TIME: &str = "$time";

/// One way to shape records into traces, and the properties of those traces.
#[derive(Clone, Debug)]
pub struct Scope {
    /// `None` at the top level.
    pub name: Option<String>,
    pub slots: Vec<Slot>,
    /// In written order, with exactly one `TraceBy` or `TraceByRow`.
    pub lines: Vec<Line>,
    pub clock: Clock,
    /// `report by`: what findings are grouped and counted by.
    pub report_by: Vec<SlotId>,
    pub triage: Triage,
    pub properties: Vec<Property>,
    /// The statistical properties.
    pub independences: Vec<crate::Independence>,
    /// The slots that this scope's models read.
    pub observed: Vec<SlotId>,
}

/// The lines that say how a scope's findings are shown, and sorted into problems.
#[derive(Clone, Debug, Default)]
pub struct Triage {
    /// `show`
    pub show: Vec<SlotId>,
    /// `problem by`
    pub problem_by: Vec<SlotId>,
    /// `epoch by`. Each property's body already asks that they be equal.
    pub epoch_by: Vec<SlotId>,
}

impl Triage {
    /// What witnesses carry besides the values that their property reads.
    pub fn carried(&self) -> impl Iterator<Item = SlotId> {
        self.show.iter().chain(&self.problem_by).copied()
    }
}

#[derive(Clone, Debug)]
pub enum Line {
    Let(SlotId, Expr<SlotId>),
    Where(Expr<SlotId>),
    Repeat(Expr<SlotId>),
    /// Sets a new `$time` slot from one value, or from a date and a time of day.
    Time {
        slot: SlotId,
        parts: Vec<Expr<SlotId>>,
        pattern: Option<String>,
    },
    TraceBy(Vec<Expr<SlotId>>),
    TraceByRow,
    StartWhen(Expr<SlotId>),
    EndWhen(Expr<SlotId>),
    /// One use of `first`, `previous` or `latest`, lifted out of its expression. Follows `trace by`.
    Remember(SlotId, Memory, Expr<SlotId>),
    /// Drops an event whose values equal those of the event before. Follows `trace by`.
    DropRepeats(Vec<Expr<SlotId>>),
    /// One aggregate or past operator, lifted out of its expression. Follows `trace by`, unless it has a key.
    Summarise(SlotId, Summary),
    Join(Join),
}

/// Which non-null value of an expression a trace remembers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// The first, up to and including this event.
    First,
    /// The newest before this event.
    Previous,
    /// The newest, up to and including this event.
    Latest,
}

/// The lines that work on event time. Durations are positive, in seconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clock {
    /// The slot that `$time` means in formulas. Set if the spec uses `time`, `$time` or a line below.
    pub time: Option<SlotId>,
    pub step_every: Option<f64>,
    pub end_after: Option<f64>,
    pub window: Option<f64>,
    /// `order by time within 1m`. Infinite for a bare `order by time`.
    pub lateness: Option<f64>,
    /// Whether some aggregate or operator has a `within`.
    pub has_periods: bool,
}

impl Clock {
    /// Whether events need a time, and files are merged by it.
    pub fn is_running(&self) -> bool {
        self.has_periods || self.step_every.or(self.end_after).or(self.window).or(self.lateness).is_some()
    }
}

#[derive(Clone, Debug)]
pub struct Property {
    /// Unique in the spec.
    pub name: String,
    /// The comment above it.
    pub description: Option<String>,
    pub span: Span,
    pub quantifier: Quantifier,
    pub variables: Vec<String>,
    pub body: Formula,
}

impl Property {
    /// As its author would write it.
    pub fn spell_term(&self, term: &TraceTerm, scope: &Scope) -> String {
        let variable = &self.variables[term.var()];
        match *term {
            TraceTerm::Field(_, slot) => format!("{variable}.{}", scope.slots[slot].name),
            TraceTerm::Last(_, slot) => format!("last({variable}.{})", scope.slots[slot].name),
            TraceTerm::Length(_) => format!("length({variable})"),
            TraceTerm::Identity(_) => variable.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Quantifier {
    Forall,
    Exists,
    /// `forall p exists K q by FIELD`, with `p` and `q` as variables 0 and 1.
    Counting {
        bound: Bound,
        by: Option<SlotId>,
    },
}

/// How many partners each trace must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    AtLeast(u32),
    AtMost(u32),
}
