//! The parts of a log in which a field's values may mean different things: `id` may be an invoice here and a product
//! there.

use hashbrown::HashMap;
use hypermon_specs::Value;

use crate::groups::Groups;
use crate::log::Log;
use crate::log::scope::{Partition, Scope, call};
use crate::table::{Column, FieldId};

const MOST_STEMS: usize = 30;
/// Fewer records show no rule.
const FEWEST_RECORDS: usize = 20;

/// The served records of one scope, by their value in a field.
pub(super) struct Place {
    pub scope: Scope,
    pub groups: Groups,
}

pub(super) struct Places {
    pub whole: Place,
    /// Several ways to divide the whole.
    pub divisions: Vec<Vec<Place>>,
}

/// The ways to divide the records besides their endpoints.
pub(super) fn by_operations(log: &Log) -> Vec<Partition> {
    let others = log.operations.iter().filter(|field| log.path.is_some() || !log.endpoint_fields.contains(field));
    others.take(2).map(|&field| Partition::by_value(log.column(field))).collect()
}

impl Places {
    pub fn of(log: &Log, field: FieldId, operations: &[Partition]) -> Self {
        let mut groups = Groups::by(log.column(field), &log.served);
        groups.retain(|code| !log.traits[field].placeholders.contains(&code));
        let mut divisions = Vec::new();
        let mut divide = |partition: &Partition, parts: Vec<Groups>| {
            let is_worthwhile = |part: &Groups| (FEWEST_RECORDS..groups.records()).contains(&part.records());
            let parts = partition.scopes.iter().zip(parts).filter(|(_, part)| is_worthwhile(part));
            divisions.push(parts.map(|(scope, groups)| Place { scope: scope.clone(), groups }).collect());
        };
        if let Some(stems) = stems(log.column(field)).filter(|_| !log.is_request(field)) {
            divide(&stems, groups.split(stems.scopes.len(), |code, _| stems.place(code.index())));
        }
        for partition in [&log.endpoints.partition].into_iter().chain(operations) {
            divide(partition, groups.split(partition.scopes.len(), |_, row| partition.place(row.index())));
        }
        Self { whole: Place { scope: Scope::default(), groups }, divisions }
    }
}

/// The values by how they begin, if that is in a few ways only, as with `inv_12` and `product/7`.
fn stems(column: &Column) -> Option<Partition> {
    let mut partition = Partition { scopes: Vec::new(), places: vec![None; column.values.len()] };
    let mut places: HashMap<&str, u16> = HashMap::new();
    for (code, value, _) in column.entries() {
        let Value::Text(text) = value else { continue };
        let head = &text[..text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len())];
        let Some(end) = head.rfind(['_', '-', ':', '/', '#']) else { continue };
        let stem = &text[..=end];
        let next = places.len() as u16;
        let place = *places.entry(stem).or_insert(next);
        if place == next {
            let pattern = format!("^{}[^_:/#0-9-]*(?:[0-9]|$)", regex::escape(stem));
            let name = format!("{}={stem}…", column.name);
            partition.scopes.push(Scope { name, conditions: vec![call("matches", column, &pattern)] });
        }
        if places.len() > MOST_STEMS {
            return None;
        }
        partition.places[code] = Some(place);
    }
    (places.len() > 1).then_some(partition)
}
