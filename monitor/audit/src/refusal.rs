//! When an input that has ended gives no verdict at all, since a pass would be hollow.

use anyhow::{Result, bail};
use hypermon_outcome::Verdict;
use hypermon_outcome::words::counted;
use hypermon_specs::{ConcernKind, Diagnostic, Field, Spec, TIME, nearest};
use hypermon_stored::{Counters, Presence};

use crate::fields::{is_needed, spelled};
use crate::warnings::warnings;

const LISTED_FIELDS: usize = 20;

/// The concerns on which `--strict` fails.
const STRICT_KINDS: [ConcernKind; 10] = [
    ConcernKind::UnseenField,
    ConcernKind::MissingInInput,
    ConcernKind::Unparsed,
    ConcernKind::NoKey,
    ConcernKind::NoTime,
    ConcernKind::BadRepeat,
    ConcernKind::TooLong,
    ConcernKind::Late,
    ConcernKind::OutOfOrder,
    ConcernKind::NotANumber,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    Usual,
    /// A record that was skipped, or a field that one file lacks, is a reason too.
    Strict,
}

/// Fails if the audited verdicts cannot be trusted. `field_names` is asked for the input's fields, to suggest one.
pub fn refusal(
    spec: &Spec,
    counters: &Counters,
    verdicts: &[Verdict],
    strictness: Strictness,
    field_names: impl FnOnce() -> Vec<String>,
) -> Result<()> {
    for (name, input) in counters.inputs.iter().filter(|(_, input)| input.records == 0) {
        if let Some(first) = &input.first_unparsed {
            let (line, reason) = (first.line, &first.reason);
            bail!("no line of {name} parses\n{name}:{line}: {reason}\nan `input` line in the spec names the format");
        }
    }
    if counters.records == 0 && !spec.scopes.is_empty() {
        bail!("the input holds no records, so nothing was checked");
    }
    let is_absent = |field: &&Field| counters.fields.get(field.path.as_str()) == Some(&Presence::Absent);
    if let Some(field) = spec.fields.iter().filter(|field| is_needed(field)).find(is_absent) {
        return Err(absent(field, counters.records, field_names()).into());
    }
    let warnings = warnings(verdicts);
    let fails = |kind| strictness == Strictness::Strict && STRICT_KINDS.contains(&kind);
    if let Some(warning) = warnings.iter().find(|warning| fails(warning.concern.kind)) {
        bail!("{warning}");
    }
    if warnings.iter().any(|warning| warning.concern.kind == ConcernKind::NoEvents) {
        // What was skipped tells why no event is left.
        let of_input = warnings
            .iter()
            .filter(|warning| warning.property.is_none() || warning.concern.kind == ConcernKind::NearMiss);
        bail!("{}", of_input.map(ToString::to_string).collect::<Vec<_>>().join("\n"));
    }
    Ok(())
}

fn absent(field: &Field, records: u64, mut names: Vec<String>) -> Diagnostic {
    let path = &field.path;
    let records = counted(records, "record");
    if path == TIME {
        let message = format!("the spec needs each event's time, and there is none in {records}");
        let help = "name the field that holds it in a line such as `time created_at`";
        return Diagnostic::new(message, field.span.clone()).with_help(help);
    }
    names.sort();
    names.dedup();
    let hint = match nearest(path, names.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean `{meant}`? "),
        None if names.is_empty() => String::new(),
        None if names.len() > LISTED_FIELDS => "`hypermon inspect` lists the input's fields. ".into(),
        None => format!("the input has {}. ", names.join(", ")),
    };
    Diagnostic::new(format!("the field `{path}` never appears in {records}"), field.span.clone())
        .with_help(format!("{hint}If it may be absent, add the line `optional {}`", spelled(path)))
}
