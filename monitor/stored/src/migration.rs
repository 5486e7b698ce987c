//! From version 1 to version 2.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use hypermon_specs::ConcernKind;

use crate::batch::{Batch, Frames, Share};
use crate::counters::{BatchCounts, Counters, Doubted, Doubts, Example, Presence};
use crate::monitor::{Dispatcher, Examiner, ExaminerState, Model, ModelProperty, Monitor, Property, Scope, Shaper};
use crate::v1;
use crate::v1::monitor::{SkipKind, Skipped};

impl TryFrom<v1::monitor::Monitor> for Monitor {
    type Error = serde_json::Error;

    fn try_from(old: v1::monitor::Monitor) -> Result<Self, Self::Error> {
        let mut scopes = Vec::new();
        let mut examiners = Vec::new();
        for (place, scope) in (0..).zip(old.scopes) {
            let v1::monitor::Scope { identity, columns, kept, held_since, shaper, properties, .. } = scope;
            scopes.push(Scope {
                identity,
                columns,
                kept,
                held_since,
                shaper: shaper.into(),
                silence: Default::default(),
            });
            for property in properties {
                let name = property.name.clone();
                examiners.push(Examiner { scope: Some(place), name, state: ExaminerState::Property(property.into()) });
            }
        }
        examiners.extend(migrate_models(&old.models)?);
        Ok(Self { counters: counters(old.records, old.seen, old.skips), scopes, examiners })
    }
}

impl From<v1::monitor::Property> for Property {
    fn from(old: v1::monitor::Property) -> Self {
        Self {
            identity: old.identity,
            traces: old.traces,
            events: old.events,
            involved: old.involved,
            findings: old.findings,
            evicted: old.evicted,
            comparable: old.comparable,
            gave_up: old.gave_up,
            groups: old.groups,
            partner_counts: old.partner_counts,
            open_window: old.open_window,
            ..Self::default()
        }
    }
}

/// Takes the JSON in which version 1 holds its models.
pub fn migrate_models(json: &str) -> serde_json::Result<Vec<Examiner>> {
    let models: BTreeMap<String, v1::models::Model> = serde_json::from_str(json)?;
    let mut examiners = Vec::new();
    for (name, old) in models {
        let mut properties = Vec::new();
        for (identity, property) in old.properties {
            properties.push(ModelProperty { identity, open: property.open, cleared: property.cleared });
        }
        let model = Model { scope: old.scope, counts: old.counts, sent: old.sent, deviant: old.deviant, properties };
        examiners.push(Examiner { scope: None, name: Model::examiner_name(&name), state: ExaminerState::Model(model) });
    }
    Ok(examiners)
}

impl From<v1::shaper::Shaper> for Shaper {
    fn from(old: v1::shaper::Shaper) -> Self {
        let v1::shaper::Shaper { clock, held, cells, runs, next_trace, stepper } = old;
        Self { clock, held, cells, runs, next_trace, stepper, ..Self::default() }
    }
}

impl From<v1::monitor::Batch> for Batch<'_> {
    fn from(old: v1::monitor::Batch) -> Self {
        let counts = batch_counts(&old.source, old.lines.len() as u64, old.seen, &old.unparsed);
        let mut scopes = Vec::new();
        for frames in old.scopes {
            scopes.push(Frames {
                identity: frames.identity,
                columns: frames.columns,
                records: frames.records.into(),
                values: frames.values.into(),
                doubts: Cow::Owned(bad_lines(ConcernKind::NoTime, &old.source, &frames.untimed)),
                taken: 0,
            });
        }
        let counts = Cow::Owned(Some(counts));
        Self { source: old.source, lines: old.lines.into(), counts, scopes, first_row: old.first_row }
    }
}

impl From<v1::cluster::Share> for Share {
    fn from(old: v1::cluster::Share) -> Self {
        Self {
            doubts: bad_lines(ConcernKind::NoTime, &old.source, &old.untimed),
            counts: Some(batch_counts(&old.source, old.records, old.seen, &old.unparsed)),
            source: old.source,
            first_row: old.first_row,
            origins: old.origins,
            values: old.values,
        }
    }
}

impl From<v1::cluster::Dispatcher> for Dispatcher {
    fn from(old: v1::cluster::Dispatcher) -> Self {
        let counters = counters(old.records, old.seen, old.skips);
        Self { shaper: old.shaper.into(), routes: old.routes, counters, swept: old.swept }
    }
}

/// Version 1 does not tell a null from a value, and a concern must rest on what was seen.
fn filled(field: Arc<str>) -> (Arc<str>, Presence) {
    (field, Presence::Filled)
}

fn counters(records: u64, seen: Vec<Arc<str>>, skips: Vec<Skipped>) -> Counters {
    let mut counters = Counters { records, fields: seen.into_iter().map(filled).collect(), ..Counters::default() };
    for Skipped { kind, count, examples } in skips {
        let kind = match kind {
            SkipKind::Unparsed => ConcernKind::Unparsed,
            SkipKind::NoKey => ConcernKind::NoKey,
            SkipKind::NoTime => ConcernKind::NoTime,
            SkipKind::BadRepeat => ConcernKind::BadRepeat,
            SkipKind::Late => ConcernKind::Late,
            SkipKind::OutOfOrder => ConcernKind::OutOfOrder,
            SkipKind::NotANumber => ConcernKind::NotANumber,
        };
        let examples = examples.into_iter().map(|(file, line, reason)| Example { file, line, reason }).collect();
        counters.doubts.add_one(&Doubted { kind, field: None, count, examples });
    }
    counters
}

fn batch_counts(input: &Arc<str>, records: u64, seen: Vec<Arc<str>>, unparsed: &[(u64, String)]) -> BatchCounts {
    let doubts = bad_lines(ConcernKind::Unparsed, input, unparsed);
    BatchCounts {
        input: input.clone(),
        records,
        fields: seen.into_iter().map(filled).collect(),
        doubts,
        ..BatchCounts::default()
    }
}

fn bad_lines(kind: ConcernKind, file: &Arc<str>, lines: &[(u64, String)]) -> Doubts {
    let mut doubts = Doubts::default();
    for (line, reason) in lines {
        doubts.note(kind, file, *line, reason);
    }
    doubts
}
