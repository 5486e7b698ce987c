//! A monitor's state as plain data: the retained stream, shaping's memory and the counts, but no engine table.
//!
//! It can be restored under another spec. A scope keeps its traces if it shapes them as before, and a property
//! keeps its counts if its name and meaning are the same.

use std::sync::Arc;

use hypermon_specs::{Quantifier, Scope, Spec};
use serde::{Deserialize, Serialize};

use crate::compare::Standing;
use crate::shaping::identity::Remap;
use crate::shaping::{SavedShaper, Skips};
use crate::store::{SavedTrace, Trace};
use crate::warm::BATCH;
use crate::{Monitor, Observer, Options, Row, TraceId, kept_slots};

/// Everything but the traces, which [`Monitor::saved_traces`] yields one by one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saved {
    records: u64,
    seen: Vec<Arc<str>>,
    skips: Skips,
    scopes: Vec<SavedScope>,
    /// What the observer keeps besides the stream, in a form of its own.
    pub observer: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedScope {
    identity: Arc<str>,
    columns: Arc<[String]>,
    /// How many of the columns the traces hold.
    kept: usize,
    held_since: Vec<TraceId>,
    events: u64,
    shaper: SavedShaper,
    properties: Vec<SavedProperty>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedProperty {
    name: Arc<str>,
    identity: String,
    standing: Standing,
}

/// How a scope takes over the traces of a saved one.
struct Succession {
    saved_scope: u32,
    columns: Remap,
    /// Per saved property, its place now.
    properties: Vec<Option<u32>>,
}

/// The properties of `scope` that read a kept column which `remap` cannot fill.
pub(crate) fn lacking(scope: &Scope, remap: &Remap) -> Vec<usize> {
    let missing: Vec<_> = kept_slots(scope)
        .into_iter()
        .zip(&remap.0)
        .filter(|(_, place)| place.is_none())
        .map(|(slot, _)| slot)
        .collect();
    let lacks = |&place: &usize| {
        let property = &scope.properties[place];
        let by = if let Quantifier::Counting { by, .. } = property.quantifier {
            [by, scope.clock.window.and(scope.clock.time)]
        } else {
            [None; 2]
        };
        property.body.terms().iter().map(|term| term.slot()).chain(by).flatten().any(|slot| missing.contains(&slot))
    };
    (0..scope.properties.len()).filter(lacks).collect()
}

impl Monitor {
    /// Findings that have not been taken are not part of it.
    pub fn save(&self) -> Saved {
        let scopes = self.scopes.iter().map(|(shaper, comparer)| SavedScope {
            identity: shaper.program.identity.clone(),
            columns: shaper.program.columns.clone(),
            kept: shaper.program.kept,
            held_since: comparer.held_since.clone(),
            events: comparer.events,
            shaper: shaper.save(),
            properties: (comparer.properties.iter())
                .map(|one| SavedProperty {
                    name: one.name.clone(),
                    identity: one.identity.clone(),
                    standing: one.standing.clone(),
                })
                .collect(),
        });
        Saved {
            records: self.records,
            seen: self.seen.iter().cloned().collect(),
            skips: self.skips.clone(),
            scopes: scopes.collect(),
            observer: String::new(),
        }
    }

    /// Each property's name, with a text that stays the same exactly as long as a restore keeps its counts.
    pub fn identities(&self) -> impl Iterator<Item = (Arc<str>, String)> {
        self.scopes.iter().flat_map(|(shaper, comparer)| {
            let scope = &shaper.program.identity;
            comparer.properties.iter().map(move |one| (one.name.clone(), format!("{scope}{}", one.identity)))
        })
    }

    /// The retained traces, each with the number of its scope.
    pub fn saved_traces(&self) -> impl Iterator<Item = (u32, SavedTrace)> {
        (0..).zip(&self.scopes).flat_map(|(scope, (_, comparer))| {
            comparer.store.indexes().map(move |trace| (scope, comparer.export(trace)))
        })
    }

    /// A new or changed property reads the retained traces if they hold its fields, and otherwise counts them as evicted.
    pub fn restore(
        spec: Arc<Spec>,
        options: Options,
        saved: &Saved,
        traces: impl IntoIterator<Item = (u32, SavedTrace)>,
    ) -> Self {
        let mut monitor = Self::new(spec, options);
        (monitor.records, monitor.seen, monitor.skips) =
            (saved.records, saved.seen.iter().cloned().collect(), saved.skips.clone());
        let successions: Vec<Option<Succession>> =
            (0..monitor.scopes.len()).map(|scope| monitor.succeed(scope, saved)).collect();
        // A scope that shapes differently has lost all that its properties were comparing.
        for ((_, comparer), _) in
            monitor.scopes.iter_mut().zip(&successions).filter(|(_, succession)| succession.is_none())
        {
            for property in &mut comparer.properties {
                let earlier =
                    saved.scopes.iter().flat_map(|scope| &scope.properties).find(|saved| saved.name == property.name);
                property.standing.evicted =
                    earlier.map_or(0, |earlier| earlier.standing.traces.max(earlier.standing.evicted));
            }
        }
        for (saved_scope, trace) in traces {
            for ((_, comparer), succession) in monitor.scopes.iter_mut().zip(&successions) {
                let Some(succession) = succession.as_ref().filter(|succession| succession.saved_scope == saved_scope)
                else {
                    continue;
                };
                let mut trace = trace.clone();
                trace.steps.iter_mut().for_each(|step| step.values = succession.columns.apply(&step.values));
                trace.involved_in =
                    trace.involved_in.iter().filter_map(|&saved| *succession.properties.get(saved as usize)?).collect();
                comparer.import(&trace);
                for (place, property) in (0..).zip(&mut comparer.properties) {
                    match trace.id >= property.standing.first_trace {
                        _ if succession.properties.contains(&Some(place)) => {}
                        true => {
                            property.standing.traces += u64::from(property.counts_whole_traces());
                            property.standing.events += trace.steps.len() as u64;
                        }
                        false => property.standing.evicted += 1,
                    }
                }
            }
        }
        monitor.scopes.iter_mut().for_each(|(_, comparer)| comparer.rebuild());
        monitor
    }

    fn succeed(&mut self, scope: usize, saved: &Saved) -> Option<Succession> {
        let (shaper, comparer) = &mut self.scopes[scope];
        let place_of = |saved: &SavedProperty| {
            comparer.properties.iter().position(|now| now.name == saved.name && now.identity == saved.identity)
        };
        let alike = (0..).zip(&saved.scopes).filter(|(_, saved)| saved.identity == shaper.program.identity);
        let (saved_scope, saved) =
            alike.max_by_key(|(_, saved)| saved.properties.iter().filter_map(place_of).count())?;
        let properties: Vec<Option<u32>> = saved.properties.iter().map(|saved| Some(place_of(saved)? as u32)).collect();
        shaper.restore(saved.shaper.clone(), &saved.columns, saved.kept);
        comparer.events = saved.events;
        let columns = Remap::new(&saved.columns[..saved.kept], &shaper.program.columns[..shaper.program.kept]);
        let since = |from: &Option<usize>| from.map_or(shaper.next_trace(), |from| saved.held_since[from]);
        comparer.held_since = columns.0.iter().map(since).collect();
        // A column that joined late is null in the traces before it, and only its readers know since when.
        let latest_start =
            saved.properties.iter().map(|saved| saved.standing.first_trace).max().unwrap_or(TraceId::FIRST);
        let lacking = lacking(&self.spec.scopes[scope], &columns);
        for (place, property) in comparer.properties.iter_mut().enumerate() {
            property.standing.first_trace = if lacking.contains(&place) { shaper.next_trace() } else { latest_start };
        }
        for (saved, place) in saved.properties.iter().zip(&properties) {
            place.iter().for_each(|&place| comparer.properties[place as usize].standing = saved.standing.clone());
        }
        Some(Succession { saved_scope, columns, properties })
    }

    /// Tells `observer` the retained traces, one after another.
    pub fn replay_retained(&self, observer: &mut impl Observer) {
        for (scope, (_, comparer)) in self.scopes.iter().enumerate() {
            let (Some(listener), store) = (observer.listener(scope), &comparer.store) else { continue };
            let (wants_steps, wants_rows, mut rows) = (listener.wants_steps(), listener.wants_rows(), Vec::new());
            for index in store.indexes() {
                let Trace { id, ended, .. } = *store.trace(index);
                listener.begin(id, &store.key(index));
                if wants_steps {
                    let trace = comparer.export(index);
                    trace.steps.iter().for_each(|step| listener.step(&trace.step(step, store.is_stepped())));
                }
                for cells in store.rows(index).filter(|_| wants_rows) {
                    rows.push(Row { store, trace: index, cells });
                    if rows.len() == BATCH {
                        listener.rows(&std::mem::take(&mut rows));
                    }
                }
                if ended {
                    listener.end(id);
                }
            }
            listener.rows(&rows);
        }
    }
}
