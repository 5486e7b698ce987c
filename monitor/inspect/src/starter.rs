//! A spec that runs on the inspected file as it is, for its reader to change.

use hypermon_specs::{Format, printable};

use super::profile::FieldProfile;
use super::{Profile, spelled};

const REQUEST_WORDS: [&str; 11] =
    ["url", "uri", "path", "route", "request", "query", "input", "action", "command", "event", "name"];
const RESPONSE_WORDS: [&str; 8] = ["status", "response", "reply", "result", "output", "outcome", "code", "bytes"];
const FIELDS_LISTED: usize = 40;
const IDENTIFIERS: usize = 4;

pub fn starter(profile: &Profile) -> String {
    let mut lines =
        vec![format!("# A starter spec for {}. Its key and property are guesses.", printable(&profile.source))];
    let names: Vec<String> = profile.fields.iter().take(FIELDS_LISTED).map(|field| spelled(&field.name)).collect();
    lines.extend(names.chunks(8).map(|names| format!("# Fields: {}", names.join(", "))));
    lines.extend([String::new(), format!("input {}", profile.format.name())]);
    for (field, format) in &profile.nested {
        lines.push(format!("parse {} as {}", spelled(field), format.name().replace("jsonl", "json")));
    }
    let (shaping, question, property) = guess(profile);
    lines.extend([shaping, String::new(), format!("# {question}"), format!("property {property}\n")]);
    lines.join("\n")
}

/// The shaping lines, a question, and the property that asks it.
fn guess(profile: &Profile) -> (String, &'static str, String) {
    if profile.is_track() && profile.times.range.is_some() {
        let shaping = "where $time != null\ntrace by $row".into();
        return (
            shaping,
            "Were two recordings ever within 50 m and a minute of each other?",
            "apart: no_meeting($file, lat, lon, 50, 60s)".into(),
        );
    }
    if matches!(profile.format, Format::Blt | Format::Preflib) {
        let property = "no_signature: no_ballot_signature(2, choice)".into();
        return ("trace by ballot".into(), "Is any ballot unique, and so usable as a signature?", property);
    }
    let key = profile.keys().into_iter().find(|key| key.is_named_as_key());
    let others = |field: &&FieldProfile| key.is_none_or(|key| key.name != field.name);
    let candidates: Vec<&FieldProfile> =
        profile.fields.iter().filter(others).filter(|field| field.is_category()).collect();
    let named = |words: &[&str], except: Option<&FieldProfile>| {
        let fields = candidates.iter().filter(|field| except.is_none_or(|other| other.name != field.name));
        let ranked = fields.filter_map(|&field| Some((field.named_like(words)?, field)));
        ranked.min_by_key(|&(rank, field)| (field.filled * 5 < profile.records, rank)).map(|(_, field)| field)
    };
    let response = named(&RESPONSE_WORDS, None);
    if let (Some(request), Some(response)) = (named(&REQUEST_WORDS, response), response) {
        let (request, response) = (spelled(&request.name), spelled(&response.name));
        let shaping =
            format!("where {request} != null\ntrace by {}", key.map_or("$row".into(), |key| spelled(&key.name)));
        let property = format!("no_leak: noninterference({request}, {response})");
        return (shaping, "Do traces that ask the same things get the same answers?", property);
    }
    let mut identifiers: Vec<String> = candidates.iter().take(IDENTIFIERS).map(|field| spelled(&field.name)).collect();
    if identifiers.is_empty() {
        identifiers.push("$text".into());
    }
    let property = format!("anonymous: k_anonymity(2, [{}])", identifiers.join(", "));
    ("trace by $row".into(), "Do these fields single out any record?", property)
}
