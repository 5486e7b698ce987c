//! The kinds of reason to doubt a pass. Specs, outputs and stores hold their names, so a name never changes.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

macro_rules! concern_kinds {
    ($($(#[$comment:meta])* $kind:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum ConcernKind {
            $($(#[$comment])* $kind,)*
        }

        impl ConcernKind {
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            /// As `allow` and the JSON output spell it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

concern_kinds! {
    // What the input lacks.
    NoEvents = "no_events",
    /// No record has a value for a field that the spec reads.
    UnseenField = "unseen_field",
    /// One input never has a field that others have.
    MissingInInput = "missing_in_input",

    // What reading saw.
    Unparsed = "unparsed",
    /// Some input was gone before it could be checked.
    Lost = "lost",
    /// The daemon is too busy to answer, so the verdict is an earlier one.
    Stale = "stale",
    /// Two inputs hold the same records, or one is named twice.
    SameContent = "same_content",
    /// Two spellings of a number became one value, in a field that tells things apart.
    MergedSpellings = "merged_spellings",
    /// A value holds bytes that are not text in the input's encoding.
    DamagedText = "damaged_text",
    /// A syslog line stands for several messages, and no `repeat` line counts them out.
    FoldedRepeats = "folded_repeats",
    /// A table's row of totals or of units is read as a record.
    SummaryRow = "summary_row",
    /// A file of tracks holds places that are not events.
    UnreadPlaces = "unread_places",
    /// A workbook's sheet is left out, though it has some of the spec's fields.
    UnreadSheet = "unread_sheet",

    // What shaping saw.
    NoKey = "no_key",
    NoTime = "no_time",
    BadRepeat = "bad_repeat",
    /// A `let` has grown past the bound on computed text, so its record joins no trace.
    TooLong = "too_long",
    /// A `join` found no row for the event's key. It is kept.
    NoRow = "no_row",
    /// The event's time had already been closed.
    Late = "late",
    /// The event came later than `order by time` waits or than an operator on time can bear, or after its trace had
    /// ended as idle. It is kept.
    OutOfOrder = "out_of_order",
    /// The event is dated past the wall clock, or far past those around it. It is kept, but does not move the clock.
    Future = "future",
    /// The event has text in a field that is used as a number. It is kept.
    NotANumber = "not_a_number",
    /// The event has a word such as `no` in a field that is read as a condition, where any text is true.
    TextAsCondition = "text_as_condition",
    /// Its latitude or longitude is not in degrees.
    BadCoordinates = "bad_coordinates",
    /// Every time looks like a spreadsheet's day number.
    DayNumbers = "day_numbers",
    /// Under `step every`, a later event with other values took its place.
    DroppedInStep = "dropped_in_step",

    // How far a property of traces was put to the test.
    /// No traces met its premise.
    Vacuous = "vacuous",
    /// No input could violate it.
    Undecidable = "undecidable",
    /// A value that it computes is null in every event.
    AlwaysNull = "always_null",
    /// Traces hide among others only because their identifiers are null.
    NullIdentifiers = "null_identifiers",
    /// It reads each trace's first event alone, and later ones differ.
    UnreadEvents = "unread_events",
    /// It measures between traces step by step, and their steps are not those of the clock.
    UnalignedSteps = "unaligned_steps",
    /// In a replay, a deadline ran out after a trace's last event, and the trace has not ended.
    Overdue = "overdue",
    /// A fix that lacks its person, its time or its position.
    IncompleteFix = "incomplete_fix",

    // Mistakes in a model, or in what is asked of it. A near miss and a false premise can be those of any property.
    /// A value or a location that the model does not have.
    ImpossibleValue = "impossible_value",
    /// A comparison of values that are never of one type.
    TypeMismatch = "type_mismatch",
    /// A name that is nearly another.
    NearMiss = "near_miss",
    /// A variable that has no value where it is read.
    UnsetValue = "unset_value",
    /// A shared event with too few owners.
    LonelyEvent = "lonely_event",
    /// A transition that never fires.
    DeadTransition = "dead_transition",
    /// A location or a state that no run reaches.
    Unreachable = "unreachable",
    /// A premise that never holds.
    FalsePremise = "false_premise",
    /// A question whose answer is settled before the model has a say.
    TrivialQuestion = "trivial_question",
    /// A part of the file's query that is not checked.
    UncheckedFormula = "unchecked_formula",
    /// A question about steps, where none was taken.
    NoStep = "no_step",
    /// An agent whose strategies are asked about, and that has no move.
    IdleAgent = "idle_agent",

    // How far a statistical property was put to the test.
    /// Too few samples had a neighbour of another class: in all, of some class, or in some stratum.
    FewSamples = "few_samples",
    /// The secret has had one value only.
    OneClass = "one_class",
    /// Samples had no value for what is observed, or for the secret.
    SamplesLeftOut = "samples_left_out",
    /// Many traces have not ended, and so are no samples.
    UnendedTraces = "unended_traces",
    /// There are more classes or texts than a test keeps apart.
    TooManyValues = "too_many_values",
    /// The tolerance is larger than the values themselves.
    WideTolerance = "wide_tolerance",
    /// The samples come in the order of what is observed, so that neighbours are alike whatever leaks.
    SortedInput = "sorted_input",
}

impl ConcernKind {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}

impl Serialize for ConcernKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for ConcernKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| de::Error::custom(format!("`{name}` is no kind of concern")))
    }
}
