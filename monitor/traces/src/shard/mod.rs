//! The monitor in parts that can run on different machines. Nothing here does I/O.
//!
//! [`Sharding::split`] deals prepared records to [`Dispatcher`]s by trace key. Each shapes its share, and sends every trace
//! in parcels to one shard of each [`Division`]: an ordinary monitor, fed by [`Monitor::receive`](crate::Monitor::receive).
//! [`merge`] adds up the shards' verdicts.

mod dispatcher;
mod parcel;
mod router;
mod split;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use hypermon_specs::{Spec, Value};

pub use crate::adding_up::merge;
pub use crate::division::Division;
pub use dispatcher::Dispatcher;
pub use parcel::{Gap, Inbox};
pub use split::{SizedShare, Split};

use crate::kept_slots;
use crate::shaping::Program;
use crate::shaping::identity::{Identities, digest};

/// A share or parcel is closed once it holds about this much.
pub const MESSAGE_BYTES: usize = 128 << 10;

/// How a spec is spread over partitions. It follows from the spec alone, so all nodes agree on it.
pub struct Sharding {
    spec: Arc<Spec>,
    programs: Vec<Arc<Program>>,
    partitions: u32,
    pub divisions: Vec<Division>,
}

impl Sharding {
    pub fn new(spec: Arc<Spec>, partitions: u32) -> Self {
        let divisions = Division::all(&spec, &crate::Options::default(), partitions);
        let programs = spec.scopes.iter().map(|scope| Arc::new(Program::new(&spec, scope))).collect();
        Self { spec, programs, partitions, divisions }
    }

    /// How many dispatchers share a scope. It has one if it needs all its events in their order: for event time, which is
    /// one clock for all traces, for an aggregate with `by`, or for a statistical property.
    pub fn dispatchers(&self, scope: usize) -> u32 {
        let is_spread = !self.spec.scopes[scope].clock.is_running()
            && !self.programs[scope].key_needs_order()
            && !self.programs[scope].has_keyed_aggregates()
            && self.spec.scopes[scope].independences.is_empty();
        if is_spread { self.partitions } else { 1 }
    }

    /// It is the same for two specs only if their shares, parcels and saved states are interchangeable.
    pub fn fingerprint(&self) -> String {
        let mut text = format!("{} {}", self.partitions, self.spec.retain.unwrap_or(0.0));
        for (scope, program) in self.programs.iter().enumerate() {
            text += &format!("\n{} {} {}", program.identity, program.columns.join(" "), self.dispatchers(scope));
        }
        for division in &self.divisions {
            text += &format!("\n{} {}", division.shards, division.scope.map_or(0, |scope| scope + 1));
            text.extend(division.spec.models.iter().map(|model| format!(" {}", model.name)));
            for scope in &division.spec.scopes {
                let identities = Identities::new(scope);
                text.extend(kept_slots(scope).into_iter().map(|slot| format!(" {}", identities.slots[slot])));
                text.extend(division.spread.key().iter().map(|part| format!(" by {}", identities.spell(part))));
                let name = |property: &hypermon_specs::Property| {
                    format!(" {} {}", property.name, identities.property(scope, property))
                };
                text.extend(scope.properties.iter().map(name));
                for property in &scope.independences {
                    text += &format!(" {} {}", property.name, identities.independence(property));
                }
            }
        }
        // A retry at another node must deal the same records in the same way.
        for table in &self.spec.tables {
            let mut rows = blake3::Hasher::new();
            table.with_values(|values| {
                values.iter().for_each(|value| _ = rows.update(value.literal().as_bytes()).update(b","))
            });
            text += &format!("\n{}", rows.finalize());
        }
        digest(&text)
    }
}

/// Stored state is laid out by this hash, so it must never change.
fn partition_of<'a>(key: impl IntoIterator<Item = &'a Value>, partitions: u32) -> u32 {
    if partitions == 1 {
        return 0;
    }
    let mut hasher = blake3::Hasher::new();
    let mut add = |tag: u8, bytes: &[u8]| {
        hasher.update(&[tag]).update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
    };
    for value in key {
        match value {
            Value::Null => add(0, &[]),
            Value::Bool(truth) => add(1, &[u8::from(*truth)]),
            Value::Int(int) => add(2, &int.to_le_bytes()),
            Value::Big(digits) => add(3, digits.as_bytes()),
            Value::Float(float) => add(4, &float.to_le_bytes()),
            Value::Text(text) => add(5, text.as_bytes()),
        }
    }
    let hash = hasher.finalize();
    u32::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at])) % partitions
}

/// At least what these take in a message.
fn bytes_of(values: &[Value]) -> usize {
    const PER_VALUE: usize = 12;
    const AROUND_THEM: usize = 48;
    let text = |value: &Value| match value {
        Value::Text(text) => text.len(),
        Value::Big(digits) => digits.len(),
        _ => 0,
    };
    AROUND_THEM + values.iter().map(|value| PER_VALUE + text(value)).sum::<usize>()
}
