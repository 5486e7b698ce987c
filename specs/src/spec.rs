//! A spec with every name resolved and every definition expanded: what the engines run.

use std::collections::HashMap;

use crate::concern::ConcernKind;
use crate::severity::Severity;
use crate::{Expr, Field, FieldPath, Formula, Join, ModelSpec, Pattern, Slot, SlotId, Span, Summary, Table, TraceTerm};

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
}

/// How bytes become records. It holds for the whole spec.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    /// Without one, each file's extension decides.
    pub format: Option<Format>,
    /// `parse message as json`: what the field's text holds becomes fields too.
    pub nested: Vec<(FieldPath, Format)>,
    /// `each Sessions as session`: a record stands for the items of these lists, each of which lies within the one before.
    pub lists: Vec<Each>,
    /// `read area as text`: these keep their spelling.
    pub as_text: Vec<FieldPath>,
    /// The fields in which two spellings of one number may be meant as two values.
    pub identifiers: Vec<FieldPath>,
    /// Without one, text is UTF-8. A byte-order mark outranks it.
    pub encoding: Option<&'static encoding_rs::Encoding>,
    /// Without one, each table's numbers decide.
    pub decimal: Option<DecimalMark>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Each {
    pub list: FieldPath,
    pub item: String,
}

impl Each {
    /// Whether the field is the item, or one of the item's.
    pub fn sets(&self, field: &str) -> bool {
        field.strip_prefix(&self.item).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Format {
    Jsonl,
    Csv,
    Logfmt,
    AccessLog,
    Syslog,
    Lines,
    /// The named groups are the fields.
    Regex(Pattern),
    Otlp,
    Gpx,
    /// GPX, with its waypoints and route points as events too.
    GpxAll,
    Kml,
    GeoJson,
    Nmea,
    Tcx,
    Fit,
    Plt,
    Blt,
    Preflib,
    Docker,
    Cri,
}

impl Format {
    /// The formats that `input` selects by a name alone.
    pub const NAMED: &[(&str, Self)] = &[
        ("jsonl", Self::Jsonl),
        ("json", Self::Jsonl),
        ("csv", Self::Csv),
        ("tsv", Self::Csv),
        ("logfmt", Self::Logfmt),
        ("access_log", Self::AccessLog),
        ("syslog", Self::Syslog),
        ("lines", Self::Lines),
        ("otlp", Self::Otlp),
        ("gpx", Self::Gpx),
        ("gpx_all", Self::GpxAll),
        ("kml", Self::Kml),
        ("geojson", Self::GeoJson),
        ("nmea", Self::Nmea),
        ("tcx", Self::Tcx),
        ("fit", Self::Fit),
        ("plt", Self::Plt),
        ("blt", Self::Blt),
        ("preflib", Self::Preflib),
        ("docker", Self::Docker),
        ("cri", Self::Cri),
    ];

    /// Whether it holds tracks, and can be read only as a whole file.
    pub fn is_track_document(&self) -> bool {
        matches!(self, Self::Gpx | Self::GpxAll | Self::Kml | Self::GeoJson | Self::Nmea | Self::Tcx | Self::Fit)
    }

    pub fn name(&self) -> &'static str {
        Self::NAMED.iter().find(|(_, format)| format == self).map_or("regex", |(name, _)| name)
    }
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
