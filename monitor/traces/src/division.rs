//! Parts a spec into what can be judged apart.

use std::sync::Arc;

use hypermon_specs::{ModelSpec, Scope, Spec};

use crate::compare::plan_of;
use crate::options::Options;
use crate::panel::layout_of;
use crate::spread::Spread;

/// The properties of a scope that spread alike, or one model.
pub struct Division {
    /// What each of its shards monitors. It has at most one scope.
    pub spec: Arc<Spec>,
    pub shards: u32,
    pub(crate) scope: Option<usize>,
    pub(crate) spread: Spread,
}

impl Division {
    /// `options` must be those of the shards: where traces end, other tuples can decide a property.
    pub(crate) fn all(spec: &Spec, options: &Options, partitions: u32) -> Vec<Self> {
        let mut divisions = Vec::new();
        let only = |scopes, models| Arc::new(Spec { scopes, models, ..spec.clone() });
        for (place, scope) in spec.scopes.iter().enumerate() {
            let mut layout = layout_of(scope, options);
            let mut alike: Vec<(Spread, Vec<_>)> = Vec::new();
            for property in &scope.properties {
                let (plan, _) = plan_of(scope, property, options, &mut layout);
                let spread = Spread::of(scope, property, &plan, &layout);
                match alike.iter_mut().find(|(known, _)| *known == spread && !spread.is_whole()) {
                    Some((_, properties)) => properties.push(property.clone()),
                    None => alike.push((spread, vec![property.clone()])),
                }
            }
            let bare =
                Scope { properties: Vec::new(), independences: Vec::new(), observed: Vec::new(), ..scope.clone() };
            divisions.extend(alike.into_iter().map(|(spread, properties)| Self {
                spec: only(vec![Scope { properties, ..bare.clone() }], Vec::new()),
                shards: if spread.is_whole() { 1 } else { partitions },
                scope: Some(place),
                spread,
            }));
            divisions.extend(scope.independences.iter().map(|property| Self {
                spec: only(vec![Scope { independences: vec![property.clone()], ..bare.clone() }], Vec::new()),
                shards: 1,
                scope: Some(place),
                spread: Spread::Whole("it compares neighbours in the stream"),
            }));
        }
        for model in &spec.models {
            let read = |scope: usize| Scope {
                properties: vec![],
                independences: vec![],
                observed: model.slots(),
                ..spec.scopes[scope].clone()
            };
            let alone = ModelSpec { scope: model.scope.map(|_| 0), ..model.clone() };
            let spec = only(model.scope.map(read).into_iter().collect(), vec![alone]);
            divisions.push(Self { spec, shards: 1, scope: model.scope, spread: Spread::Whole("it is a model") });
        }
        divisions
    }
}
