//! Turns drafts into candidates, and writes those for a terminal, as JSON Lines or as a page.

mod page;
mod sentence;
mod spec;
mod text;

use std::io::{self, Write};

use hypermon_output::json::write_line;
use hypermon_output::words::{counted, number};
use serde::Serialize;

pub use self::page::write_page;
pub use self::text::write_text;
use crate::candidate::{Candidate, Discovery, Exception, Record, Role, Standing};
use crate::lists::{listed, quoted};
use crate::log::Log;
use crate::search::draft::{Claim, Draft};
use crate::table::{Column, FieldId, Row};

const MOST_EXCEPTIONS: usize = 10_000;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line<'a> {
    Candidate(&'a Candidate),
    Search(&'a Discovery),
}

/// One line for each candidate, and then one about the search.
pub fn write_json(discovery: &Discovery, out: &mut impl Write) -> io::Result<()> {
    for candidate in &discovery.candidates {
        write_line(out, &Line::Candidate(candidate))?;
    }
    write_line(out, &Line::Search(discovery))
}

pub(crate) fn discovery(log: &Log, drafts: &[Draft], mut notes: Vec<String>) -> Discovery {
    let requests = log.endpoint_fields.iter().chain(&log.path).map(|&field| ("request", field));
    let outcomes = log.outcomes.iter().map(|outcome| ("outcome", outcome.field));
    let roles = log.person.map(|field| ("person", field)).into_iter().chain(requests).chain(outcomes);
    let roles = roles.filter(|&(_, field)| log.column(field).piece.is_none());
    notes.extend(blind_spots(log));
    Discovery {
        candidates: drafts.iter().zip(1..).map(|(draft, rank)| candidate(log, draft, rank)).collect(),
        inputs: log.table.files.iter().map(|(name, _)| name.clone()).collect(),
        records: log.table.records(),
        fields: log.table.own_fields().count(),
        roles: roles.map(|(role, field)| Role { role, field: log.column(field).name.clone() }).collect(),
        notes,
    }
}

/// Reasons why finding nothing would say little.
fn blind_spots(log: &Log) -> Vec<String> {
    const FEWEST_RECORDS: usize = 200;
    let records = log.table.records();
    let mut notes = Vec::new();
    if records < FEWEST_RECORDS {
        notes.push(format!("Most rules do not show in {}.", counted(records as u64, "record")));
    }
    if log.served.len() * 2 < records {
        let left = number((records - log.served.len()) as u64);
        notes.push(format!("{left} of the records were taken as refused or failed, and so as no break-in."));
    }
    if log.person.is_none() && log.has_requests() {
        notes.push("No field seems to name a user, so an object that the wrong one reads may not show.".into());
    }
    let is_message = |column: &Column| ["message", "msg", "line", "body"].contains(&column.name.as_str());
    if let Some(column) = log.table.columns.iter().find(|column| is_message(column) && !log.has_requests()) {
        notes.push(format!(
            "Free text in {} was compared whole; names and ids within it were not.",
            quoted(&column.name)
        ));
    }
    notes
}

fn candidate(log: &Log, draft: &Draft, rank: usize) -> Candidate {
    let fields = shown_fields(log, draft);
    let record = |row: Row| Record {
        file: log.table.file(row).clone(),
        line: log.table.lines[row],
        values: fields.iter().map(|&field| log.column(field).value(row).clone()).collect(),
    };
    let exceptions = draft.exceptions.iter().take(MOST_EXCEPTIONS);
    let sentence = sentence::sentence(log, draft);
    Candidate {
        rank,
        kind: match draft.claim() {
            Claim::Owned { .. } | Claim::Once { .. } => "ownership",
            Claim::Follows { .. } => "determinism",
            Claim::Independent { .. } => "leak",
            Claim::Anonymous { .. } => "identifier",
        },
        observed: draft.claim().observed().map(|field| log.column(field).name.clone()),
        standing: match (draft.holds(), draft.is_lead()) {
            (true, _) => Standing::Holds,
            (false, true) => Standing::Lead,
            (false, false) => Standing::Weak,
        },
        remarks: sentence::common_ground(log, draft).into_iter().chain(draft.remarks.iter().cloned()).collect(),
        fields: fields.iter().map(|&field| log.column(field).name.clone()).collect(),
        routes: sentence::routes(draft),
        support: draft.support,
        exception_count: draft.exceptions.len(),
        exceptions: exceptions
            .map(|found| Exception { record: record(found.row), usual: found.usual.map(record) })
            .collect(),
        spec: spec::spec(log, draft),
        sentence,
    }
}

/// What the rules read, with a whole path in place of a piece of it, and whatever else tells the exceptions apart.
fn shown_fields(log: &Log, draft: &Draft) -> Vec<FieldId> {
    let mut wanted = Vec::new();
    if draft.rules.len() > 1 {
        wanted.extend(log.path.or(log.endpoint_fields.last().copied()));
    }
    wanted.extend(draft.rules.iter().flat_map(|rule| rule.claim.fields()));
    if let Claim::Once { .. } = draft.claim() {
        wanted.extend(log.person);
    }
    let mut fields = Vec::new();
    for field in wanted {
        let whole = log.column(field).piece.as_ref().map_or(field, |piece| piece.from);
        if !fields.contains(&whole) {
            fields.push(whole);
        }
    }
    fields
}

/// What was read, and what its fields were taken for.
fn extent(discovery: &Discovery) -> String {
    let size =
        format!("{} of {}", counted(discovery.records as u64, "record"), counted(discovery.fields as u64, "field"));
    let mut parts = vec![size];
    for role in discovery.roles.chunk_by(|a, b| a.role == b.role) {
        let fields: Vec<String> = role.iter().map(|role| role.field.clone()).collect();
        parts.push(format!("the {} is in {}", role[0].role, listed(&fields)));
    }
    parts.join("; ")
}

fn conclusion(discovery: &Discovery) -> String {
    match discovery.standing(Standing::Lead).count() {
        0 => "Nothing stands out. That is no proof: a fault that is the rule in this log does not show.".into(),
        leads => format!("{} worth a look. Each rule is a guess from this log.", counted(leads as u64, "candidate")),
    }
}
