//! Accepting groups of three or more sides: a backtracking search among each side's distinct values.

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::arrival::Arrival;
use super::groups::Groups;
use crate::cell::{Cell, Interner, Tuples};
use crate::matches::{Matches, Tuple};
use crate::plan::atoms::{Mask, members};
use crate::plan::rest::Rest;
use crate::store::TraceIndex;

/// The traces of one side of a group that brought the same values.
struct Class {
    values: SmallVec<[Cell; 2]>,
    /// All of them until the class is in a match; from then on, the first.
    traces: SmallVec<[TraceIndex; 2]>,
    matched: Option<Tuple>,
}

#[derive(Clone, Default)]
struct Side {
    classes: SmallVec<[u32; 2]>,
    unmatched: SmallVec<[u32; 2]>,
}

#[derive(Default)]
pub(crate) struct Searches {
    groups: Groups<Vec<Side>>,
    classes: Vec<Class>,
    class_of: HashMap<(u32, u32, Cell), u32>,
    tuples: Tuples,
    waiters: usize,
}

/// Per side, the class that stands for it, once one is chosen.
type Choice = SmallVec<[Option<u32>; 4]>;

impl Searches {
    #[inline(never)]
    pub fn arrive(&mut self, arrival: Arrival<'_>, matches: &mut Matches) {
        let group = self.groups.number(arrival.group, || vec![Side::default(); arrival.rest.sources.len()]);
        let values = arrival.values(&mut self.tuples);
        let point = self.tuples.cell(values.iter().copied());
        for side in members(arrival.sides) {
            let new = self.classes.len() as u32;
            let class = *self.class_of.entry((group, side as u32, point)).or_insert(new);
            if class == new {
                self.classes.push(Class { values: values[..].into(), traces: smallvec![arrival.trace], matched: None });
                let members = &mut self.groups.get_mut(group)[side];
                members.classes.push(class);
                members.unmatched.push(class);
                self.match_new_class(&arrival, group, side, class, matches);
            } else if let Some(tuple) = &self.classes[class as usize].matched {
                report_in_place(tuple, side, arrival.trace, arrival.group.step, matches);
            } else if !matches.involves(arrival.trace) {
                self.classes[class as usize].traces.push(arrival.trace);
                self.waiters += 1;
            }
        }
    }

    /// Any tuple that was not there before has the new class in it.
    fn match_new_class(&mut self, arrival: &Arrival<'_>, group: u32, side: usize, class: u32, matches: &mut Matches) {
        let Self { groups, classes, .. } = self;
        let group = groups.get_mut(group);
        let values = &arrival.store.values;
        let mut with_new: Choice = smallvec![None; group.len()];
        with_new[side] = Some(class);
        let is_possible = |mut choice: Choice| complete(arrival.rest, group, classes, values, &mut choice, 0);
        if group.iter().any(|side| side.classes.is_empty()) || !is_possible(with_new.clone()) {
            return;
        }
        for wanting in 0..group.len() {
            let mut unmatched = std::mem::take(&mut group[wanting].unmatched);
            unmatched.retain(|&mut candidate| {
                let mut choice = with_new.clone();
                let fits = *choice[wanting].get_or_insert(candidate) == candidate;
                if !fits || !complete(arrival.rest, group, classes, values, &mut choice, 0) {
                    return true;
                }
                let tuple: Tuple = choice.iter().flatten().map(|&class| classes[class as usize].traces[0]).collect();
                let candidate = &mut classes[candidate as usize];
                for &trace in &candidate.traces {
                    report_in_place(&tuple, wanting, trace, arrival.group.step, matches);
                }
                candidate.traces = smallvec![tuple[wanting]];
                candidate.matched = Some(tuple);
                false
            });
            group[wanting].unmatched = unmatched;
        }
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn bytes(&self) -> usize {
        let sides = if self.groups.len() == 0 { 0 } else { size_of_val(&self.groups.get(0).1[..]) };
        self.groups.bytes()
            + self.groups.len() * sides
            + size_of_val(&self.classes[..])
            + self.class_of.allocation_size()
            + self.tuples.bytes()
            + 6 * self.waiters
    }
}

fn report_in_place(tuple: &Tuple, side: usize, trace: TraceIndex, step: u32, matches: &mut Matches) {
    let mut tuple = tuple.clone();
    tuple[side] = trace;
    matches.report(&tuple, step);
}

/// Fills the gaps in `choice` so that the rest holds. The checks within the sides `checked` are known to hold.
fn complete(
    rest: &Rest,
    group: &[Side],
    classes: &[Class],
    values: &Interner,
    choice: &mut Choice,
    checked: Mask,
) -> bool {
    let mut chosen: Mask = 0;
    for (side, class) in choice.iter().enumerate() {
        chosen |= Mask::from(class.is_some()) << side;
    }
    let cell =
        |side: usize, index: usize| choice[side].map_or(Cell::NULL, |class| classes[class as usize].values[index]);
    let mut due = rest.checks.iter().filter(|check| check.sides & !chosen == 0 && check.sides & !checked != 0);
    if !due.all(|check| check.test.holds(values, |place| cell(place.side, place.index)) == check.holds) {
        return false;
    }
    let Some(open) = choice.iter().position(Option::is_none) else { return true };
    for &class in &group[open].classes {
        choice[open] = Some(class);
        if complete(rest, group, classes, values, choice, chosen) {
            return true;
        }
    }
    choice[open] = None;
    false
}
