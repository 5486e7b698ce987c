//! Values that are nearly always used once, such as a reset link, and now and then again.

use hypermon_specs::Value;

use super::draft::{Claim, Draft, Exception, Rule, merged};
use super::places::{Place, Places};
use crate::log::Log;
use crate::log::hints::Hint;
use crate::log::outcome::Fate;
use crate::log::scope::none_of;
use crate::log::shape::Shape;
use crate::table::{Code, FieldId, ratio};

const FEWEST_RECORDS: usize = 50;
const MOST_REUSED: f64 = 0.03;
/// Shorter values may meet by chance.
const SHORTEST: usize = 8;

pub(super) fn drafts(log: &Log, value: FieldId, places: &Places) -> Vec<Draft> {
    let column = log.column(value);
    let traits = &log.traits[value];
    let is_token = |value: &Value| value.as_text().is_some_and(|text| text.len() >= SHORTEST && !text.contains('@'));
    let is_label = matches!(traits.shape, Shape::Label | Shape::Integer) && !log.is_response(value);
    if !is_label || Some(value) == log.path || column.distinct() * 4 < column.filled() || column.share(is_token) < 0.9 {
        return Vec::new();
    }
    if let Some(draft) = draft(log, value, &places.whole) {
        return vec![draft];
    }
    // One record may hand the value out, and one redeem it.
    let divided =
        |parts: &Vec<Place>| merged(parts.iter().filter_map(|place| draft(log, value, place)).collect(), Claim::eq);
    places.divisions.iter().flat_map(divided).filter(|draft| !draft.holds()).collect()
}

fn draft(log: &Log, value: FieldId, place: &Place) -> Option<Draft> {
    let records = place.groups.records();
    let rate = ratio(records - place.groups.iter().count(), records);
    // Values that come at most twice in the whole log, at random, seldom do so within a small part of it.
    let overall = 1.0 - ratio(log.column(value).distinct(), log.column(value).filled());
    let by_chance = overall * ratio(records, log.column(value).filled());
    let is_part = !place.scope.conditions.is_empty();
    if records < FEWEST_RECORDS || rate > MOST_REUSED || (is_part && rate > 0.25 * by_chance) {
        return None;
    }
    let mut exceptions = Vec::new();
    for group in place.groups.repeated() {
        exceptions.extend(group[1..].iter().map(|&(_, row)| Exception { row, usual: Some(group[0].1) }));
    }
    let changes_hands = |exception: &&Exception| {
        let people = log.person.map(|person| &log.column(person).codes);
        people.zip(exception.usual).is_some_and(|(people, usual)| people[usual] != people[exception.row])
    };
    // The same person sending the same id again is most likely a retry.
    let is_theft = 2 * exceptions.iter().filter(changes_hands).count() > exceptions.len();
    let is_credential = log.traits[value].hint == Some(Hint::Credential) || is_part;
    let weight = match (is_theft, is_credential) {
        (true, true) => 0.9,
        (true, false) | (false, true) => 0.7,
        (false, false) => 0.35,
    };
    let mut scope = place.scope.clone();
    scope.conditions.extend(log.better_than(Fate::Refused));
    scope
        .conditions
        .extend(none_of(log.column(value), &[&[Code::NULL], log.traits[value].placeholders.as_slice()].concat()));
    Some(Draft::new(Rule { scope, claim: Claim::Once { value } }, records, exceptions, weight / (1.0 + 10.0 * rate)))
}
