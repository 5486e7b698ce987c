//! The smallest sets of fields that single out a person.

use rayon::prelude::*;

use super::draft::{Claim, Draft, Exception, Rule};
use crate::groups::{Groups, refine};
use crate::log::Log;
use crate::log::hints::Hint;
use crate::log::scope::{Scope, none_of};
use crate::log::shape::Shape;
use crate::table::{Code, FieldId, Row, ratio};

const MOST_FIELDS: usize = 4;
const MOST_SETS: usize = 3;
const FEWEST_PEOPLE: usize = 20;
/// How many people, counted once for each set of fields, the sets of one size may be tried on.
const EFFORT: usize = 12_000_000;
/// A set that singles out this share of the people needs no further field.
const ENOUGH: f64 = 0.5;

#[derive(Clone)]
struct Set {
    fields: Vec<FieldId>,
    /// How many combinations of values there are, and how many people are alone in theirs.
    classes: usize,
    alone: usize,
}

pub(super) fn drafts(log: &Log, notes: &mut Vec<String>) -> Vec<Draft> {
    let is_log = log.has_requests() && log.traits.iter().any(|traits| traits.shape == Shape::Time);
    let person = log.person.filter(|&person| is_log || log.traits[person].hint == Some(Hint::Person));
    let people: Vec<Row> = match person {
        Some(person) => {
            let groups = Groups::by(log.column(person), &log.table.rows().collect::<Vec<_>>());
            let named = groups.iter().filter(|group| !log.traits[person].placeholders.contains(&group[0].0));
            named.map(|group| group[0].1).collect()
        }
        None if is_log || log.path.is_some() => return Vec::new(),
        None => log.table.rows().collect(),
    };
    if people.len() < FEWEST_PEOPLE {
        return Vec::new();
    }
    let describes = |&field: &FieldId| {
        let is_attribute = person.is_none_or(|person| log.ties.is_finer(person, field));
        // That an id or an address singles somebody out is no news.
        let is_id = || {
            count(log, &people, vec![field]).alone * 10 > people.len() * 8 || log.traits[field].shape == Shape::Address
        };
        is_attribute && log.column(field).distinct() > 1 && Some(field) != log.secret && !is_id()
    };
    let fields: Vec<FieldId> = log.table.own_fields().filter(describes).collect();
    let sets = smallest_sets(log, &people, &fields, notes);
    sets.into_iter().filter_map(|set| draft(log, person, &people, set.fields)).collect()
}

/// If no set singles out enough, the smallest that singles out anybody.
fn smallest_sets(log: &Log, people: &[Row], fields: &[FieldId], notes: &mut Vec<String>) -> Vec<Set> {
    let beam = (EFFORT / (people.len() * fields.len().max(1))).clamp(1, 500);
    let mut level = vec![Set { fields: Vec::new(), classes: 1, alone: 0 }];
    let mut fallback = None;
    let mut was_narrowed = false;
    let mut found = Vec::new();
    while found.is_empty() && level.first().is_some_and(|set| set.fields.len() < MOST_FIELDS) {
        was_narrowed |= level.len() > beam;
        let mut larger = Vec::new();
        for set in level.iter().take(beam) {
            for field in fields.iter().filter(|field| !set.fields.contains(field)) {
                let mut fields = [set.fields.as_slice(), &[*field]].concat();
                fields.sort_unstable();
                larger.push(fields);
            }
        }
        larger.sort_unstable();
        larger.dedup();
        level = larger.into_par_iter().map(|fields| count(log, people, fields)).collect();
        level.sort_by_key(|set| std::cmp::Reverse((set.alone, set.classes)));
        fallback = fallback.or(level.first().filter(|set| set.alone > 0).cloned());
        found = level.iter().filter(|set| ratio(set.alone, people.len()) >= ENOUGH).take(MOST_SETS).cloned().collect();
    }
    if was_narrowed {
        notes.push("Only the likeliest sets of fields were tried as identifiers, so there may be smaller ones.".into());
    }
    if found.is_empty() { fallback.into_iter().collect() } else { found }
}

fn count(log: &Log, people: &[Row], fields: Vec<FieldId>) -> Set {
    let mut keys = vec![Code::NULL; people.len()];
    let mut classes = 1;
    for &field in &fields {
        classes = refine(&mut keys, people.iter().map(|&row| log.column(field).codes[row]));
    }
    let mut sizes = vec![0u32; classes];
    for key in keys {
        sizes[key] += 1;
    }
    Set { fields, classes, alone: sizes.iter().filter(|&&size| size == 1).count() }
}

/// Counts again on all of each person's records, as the spec will.
fn draft(log: &Log, person: Option<FieldId>, people: &[Row], fields: Vec<FieldId>) -> Option<Draft> {
    let mut scope = Scope::default();
    let mut rows: Vec<Row> = log.table.rows().collect();
    if let Some(person) = person {
        let nobody = [&[Code::NULL], log.traits[person].placeholders.as_slice()].concat();
        rows.retain(|&row| !nobody.contains(&log.column(person).codes[row]));
        scope.conditions.extend(none_of(log.column(person), &nobody));
    }
    let who = |row: Row| person.map_or(row.index(), |person| log.column(person).codes[row].index());
    let groups = Groups::by_all(&fields.iter().map(|&field| log.column(field)).collect::<Vec<_>>(), &rows);
    let lone = groups.iter().filter(|group| group.iter().all(|&(_, row)| who(row) == who(group[0].1)));
    let mut alone: Vec<Row> = lone.map(|group| group[0].1).collect();
    alone.sort_by_key(|&row| (who(row), row));
    alone.dedup_by_key(|row| who(*row));

    let share = ratio(alone.len(), people.len());
    // A log names its people anyway. A table that does not may be meant to hide them.
    let score = if person.is_none() && share >= ENOUGH { 0.5 + 0.1 * share } else { 0.2 + 0.2 * share };
    let exceptions: Vec<Exception> = alone.into_iter().map(|row| Exception { row, usual: None }).collect();
    let rule = Rule { scope, claim: Claim::Anonymous { fields, person } };
    (!exceptions.is_empty()).then(|| Draft::new(rule, people.len(), exceptions, score))
}
