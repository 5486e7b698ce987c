//! Words the records that were skipped, or taken with a doubt.

use hypermon_outcome::words::counted;
use hypermon_outcome::{Concern, DoubtedRecord};
use hypermon_specs::{ConcernKind, Spec};
use hypermon_stored::{Doubted, Doubts};

use crate::Subject;
use crate::tables::needs_a_row;

pub(crate) fn concerns(spec: &Spec, subject: &Subject, doubts: &Doubts, property: &str) -> Vec<Concern> {
    let scope = &spec.scopes[subject.scope];
    let reads = |field: &str| subject.slots.iter().any(|&slot| scope.slots[slot].name == field);
    let mut concerns = Vec::new();
    let bears = |doubted: &&Doubted| match doubted.field.as_deref() {
        Some(table) if doubted.kind == ConcernKind::NoRow => needs_a_row(spec, subject, property, table),
        field => field.is_none_or(reads),
    };
    for doubted in doubts.list().iter().filter(bears) {
        let (seen, advice) = words(doubted);
        let mut concern = Concern::new(doubted.kind, seen, advice);
        for example in &doubted.examples {
            let record =
                DoubtedRecord { file: example.file.clone(), line: example.line, reason: example.reason.clone() };
            concern.examples.push(record);
        }
        concerns.push(concern);
    }
    concerns
}

/// What was seen, and what to change.
fn words(doubted: &Doubted) -> (String, String) {
    let events = counted(doubted.count, "event");
    let field = doubted.field.as_ref().map_or("a field".into(), |field| format!("`{field}`"));
    let (seen, advice): (String, &str) = match doubted.kind {
        ConcernKind::Unparsed => (
            format!("{} did not parse", counted(doubted.count, "line")),
            "mend them, or name the format in an `input` line",
        ),
        ConcernKind::TooLong => (
            format!("{} made a computed value too long, and joined no trace", counted(doubted.count, "event")),
            "cut the text down with `capture` first",
        ),
        // It gives no count, since most losses cannot be counted.
        ConcernKind::Lost => (
            "some input was lost, so the verdict does not cover it".into(),
            "`hypermon check` on a whole copy of the input covers it",
        ),
        ConcernKind::SameContent => (
            format!("{} named twice, and read once", if doubted.count == 1 { "a file was" } else { "some files were" }),
            "name each once, and see whether another file was meant",
        ),
        ConcernKind::DamagedText => (
            format!("{events} had damaged text in {field}, so that different values may have become one"),
            "name the input's encoding, as in `encoding \"windows-1252\"`, or export it again as UTF-8",
        ),
        ConcernKind::FoldedRepeats => (
            format!("{} with \"message repeated\" counted only once", counted(doubted.count, "line")),
            "add the line: repeat capture(message, `^message repeated (\\d+) times`) ?? 1",
        ),
        ConcernKind::SummaryRow => (
            format!("{} of totals or units counted like any other", counted(doubted.count, "row")),
            "delete such rows, or leave them out with a line such as `where name != \"Total\"`",
        ),
        ConcernKind::UnreadSheet => (
            format!("{} with only some of the spec's fields went unchecked", counted(doubted.count, "sheet")),
            "give its columns the names that the other sheets have, or take it out of the workbook",
        ),
        ConcernKind::UnreadPlaces => (
            format!("{} beside the tracks went unchecked", counted(doubted.count, "place")),
            "`input gpx_all` reads the waypoints and routes of GPX; take any others out of the file, or check them apart",
        ),
        ConcernKind::NoKey => (
            format!("{events} had no trace key, and joined no trace"),
            "if they do not matter, leave them out with a `where` line",
        ),
        ConcernKind::NoTime => (
            format!("{events} had no readable time, and joined no trace"),
            "a `time` line names the field and its format",
        ),
        ConcernKind::BadRepeat => (
            format!("{events} had no usable `repeat` count, and joined no trace"),
            "give a default with `??`, or leave them out with a `where` line",
        ),
        ConcernKind::NoRow => (
            format!("{events} found no row in the table {field}, so that its fields were null"),
            "see that the table is complete and spells its keys as the input does, or add the line `allow no_row`",
        ),
        ConcernKind::Late => {
            (format!("{events} came too late to be compared"), "`order by time within` can wait for them")
        }
        ConcernKind::OutOfOrder => (
            format!("{events} came out of time order, and stayed so"),
            "sort them with `order by time`, or let its `within` wait longer",
        ),
        ConcernKind::Future => (
            format!("{events} had a date far ahead, and did not move the clock"),
            "mend the date, or its sender's clock",
        ),
        ConcernKind::NotANumber => (
            format!("{events} had text where the spec needs a number, so that comparisons with it fail"),
            "`capture` can cut a number from a text",
        ),
        ConcernKind::TextAsCondition => (
            format!("{events} had a word for false in {field}, which is read as a condition, where any text is true"),
            "compare it with the word for true, as in `FIELD == \"yes\"`",
        ),
        ConcernKind::BadCoordinates => (
            format!("{events} had a latitude past 90 or a longitude past 180, with {field} as the latitude"),
            "see whether the two are swapped, or need scaling to degrees, as in `let lat = lat / 10000000`",
        ),
        ConcernKind::DroppedInStep => (
            format!("{events} gave way to a later one with other values in the same step, and so went unread"),
            "shorten `step every`, or for positions use `no_meeting`, which reads every fix",
        ),
        other => (format!("{events} raised the doubt `{}` about {field}", other.name()), "look at the lines named"),
    };
    (seen, advice.into())
}
