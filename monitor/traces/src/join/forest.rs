//! Cuts a group's points into strips along a value that probes bound on both sides, with a small tree for each.
//!
//! That spares a time band or a distance the upper levels of one large tree.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, RangeInclusive};

use super::probe::Probe;
use super::tree::{Space, Tree};
use crate::cell::{Cell, Interner};
use crate::plan::constraint::Strips;

#[derive(Default)]
pub(super) struct Forest {
    /// The points that lie in no strip, which every search looks at.
    strays: Tree,
    strips: BTreeMap<i64, Tree>,
}

/// A space, with how it is cut.
pub(super) type StripedSpace<'a> = (Space<'a>, Option<Strips>);

fn strip_of(strips: Option<Strips>, point: &[Cell], values: &Interner) -> Option<i64> {
    let Strips { dimension, longitude, width } = strips?;
    let value = values.number(point[dimension]);
    let is_ordinary =
        longitude.map_or(value.is_finite(), |longitude| value.abs() <= 90.0 && point[longitude].is_number());
    is_ordinary.then(|| (value / width).floor() as i64)
}

fn strips_within_reach(strips: Option<Strips>, probe: &Probe<'_>) -> Option<RangeInclusive<i64>> {
    let strips = strips?;
    let [first, last] = probe.span(strips).map(|bound| (bound / strips.width).floor() as i64);
    (first <= last).then_some(first..=last)
}

impl Forest {
    /// As [`Tree::insert`].
    pub fn insert(
        &mut self,
        (space, strips): StripedSpace<'_>,
        point: &[Cell],
        payload: Cell,
        merge: impl FnOnce(&mut Cell),
    ) -> bool {
        let tree = strip_of(strips, point, space.values)
            .map_or(&mut self.strays, |strip| self.strips.entry(strip).or_default());
        tree.insert(space, point, payload, merge)
    }

    /// As [`Tree::search`].
    pub fn search<B>(
        &self,
        (space, strips): StripedSpace<'_>,
        probe: &Probe<'_>,
        visit: &mut impl FnMut(&[Cell], Cell) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        self.strays.search(space.dimensions, probe, visit)?;
        let Some(reach) = strips_within_reach(strips, probe) else { return ControlFlow::Continue(()) };
        self.strips.range(reach).try_for_each(|(_, tree)| tree.search(space.dimensions, probe, visit))
    }

    /// As [`Tree::extract`].
    pub fn extract(
        &mut self,
        (space, strips): StripedSpace<'_>,
        probe: &Probe<'_>,
        take: &mut impl FnMut(&[Cell], Cell) -> bool,
    ) {
        self.strays.extract(space, probe, take);
        let Some(reach) = strips_within_reach(strips, probe) else { return };
        let is_emptied = |(&strip, tree): (&i64, &mut Tree)| {
            (tree.extract(space, probe, take) > 0 && tree.is_empty()).then_some(strip)
        };
        for strip in self.strips.range_mut(reach).filter_map(is_emptied).collect::<Vec<_>>() {
            self.strips.remove(&strip);
        }
    }
}
