//! The accepting groups of one clause: the `q`s in each, and which of them each `p` has reached.

use std::cell::RefCell;
use std::ops::ControlFlow;

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::tally::Tally;
use super::{P, Q};
use crate::cell::{Cell, Tuples};
use crate::join::arrival::Arrival;
use crate::join::groups::{GroupKey, Groups};
use crate::join::probe::Probe;
use crate::join::tree::{Region, Space, Tree};
use crate::plan::atoms::Mask;
use crate::plan::rest::Rest;
use crate::store::{Store, TraceIndex};
use crate::thresholds::BATCH;

pub(super) struct Register<'a> {
    store: &'a Store,
    groups: Groups<Members<'a>>,
    queue: Vec<(GroupKey, Queued<'a>)>,
    /// If traces can share a label: each list's number, with each label in it.
    listed: Option<HashSet<(u32, u32)>>,
    tuples: Tuples,
    /// Each `p` with each group that it has reached, in the order of the traces, and the values that it brought to trees.
    visits: Vec<(TraceIndex, u32)>,
    values: Vec<Cell>,
    /// How many of each have been read.
    read_visits: usize,
    read_values: usize,
}

enum Members<'a> {
    /// For a group with no rest: one trace per label, up to the cap.
    List(SmallVec<[TraceIndex; 4]>),
    /// Points that end with the label.
    Tree(&'a Rest, Box<Tree>),
}

struct Queued<'a> {
    trace: TraceIndex,
    sides: Mask,
    rest: &'a Rest,
    values: SmallVec<[Cell; 4]>,
}

impl<'a> Register<'a> {
    pub fn new(store: &'a Store, shared_labels: bool) -> Self {
        let (groups, queue, tuples, visits, values) = Default::default();
        let listed = shared_labels.then(HashSet::new);
        Self { store, groups, queue, listed, tuples, visits, values, read_visits: 0, read_values: 0 }
    }

    /// It counts only after [`Register::file_queued`].
    pub fn add(&mut self, arrival: Arrival<'a>, tally: &Tally) {
        let Arrival { trace, sides, rest, .. } = arrival;
        let values = if rest.checks.is_empty() { SmallVec::new() } else { arrival.values(&mut self.tuples) };
        self.queue.push((arrival.group.by_field(), Queued { trace, sides, rest, values }));
        if self.queue.len() >= BATCH {
            self.file_queued(tally);
        }
    }

    pub fn file_queued(&mut self, tally: &Tally) {
        let empty = |queued: &Queued<'a>| match queued.rest.checks.is_empty() {
            true => Members::List(SmallVec::new()),
            false => Members::Tree(queued.rest, Box::default()),
        };
        self.groups.resolve(&mut self.queue, empty, |(_, Queued { trace, sides, values, .. }), group, members| {
            if sides & P != 0 {
                self.visits.push((*trace, group));
                self.values.extend_from_slice(values);
            }
            let label = tally.labels[*trace];
            match members {
                _ if sides & Q == 0 => {}
                Members::List(list) => {
                    if list.len() < tally.cap && self.listed.as_mut().is_none_or(|listed| listed.insert((group, label)))
                    {
                        list.push(*trace);
                    }
                }
                Members::Tree(rest, tree) => {
                    let mut point = values.clone();
                    point.push(Cell::count(label.into()));
                    let space = Space {
                        dimensions: point.len(),
                        constraints: &rest.constraints[1],
                        values: &self.store.values,
                    };
                    tree.insert(space, &point, Cell(trace.0.into()), |_| {});
                }
            }
        });
    }

    /// Adds a trace's partners to `tally`. The traces must come in the order in which they were added.
    pub fn read(&mut self, trace: TraceIndex, tally: &mut Tally) {
        while let Some(&(_, group)) = self.visits.get(self.read_visits).filter(|(visitor, _)| *visitor == trace) {
            self.read_visits += 1;
            match &self.groups.get(group).1 {
                Members::List(list) => _ = list.iter().try_for_each(|&partner| tally.add(partner)),
                Members::Tree(rest, tree) => {
                    let own = &self.values[self.read_values..][..rest.sources[0].len()];
                    self.read_values += own.len();
                    search(tree, rest, own, self.store, tally);
                }
            }
        }
    }
}

/// Adds to `tally` the partners of a `p` with these values.
fn search(tree: &Tree, rest: &Rest, own: &[Cell], store: &Store, tally: &mut Tally) {
    let Some(probe) = Probe::new(&rest.constraints[1], own, &store.values).filter(|_| !tally.is_full()) else { return };
    let label = rest.sources[1].len();
    let tally = RefCell::new(tally);
    let mut visit = |point: &[Cell], partner: Cell| match rest.admits(&store.values, [own, point]) {
        true => tally.borrow_mut().add(TraceIndex(partner.0 as u32)),
        false => ControlFlow::Continue(()),
    };
    _ = tree.search(label + 1, &Uncounted { probe, label, tally: &tally }, &mut visit);
}

/// Where a probe may find partners with a label that is not in the tally yet.
struct Uncounted<'a, 't> {
    probe: Probe<'a>,
    /// The dimension that holds the label.
    label: usize,
    tally: &'a RefCell<&'t mut Tally>,
}

impl Region for Uncounted<'_, '_> {
    fn reaches(&self, low: &[Cell], high: &[Cell]) -> bool {
        let counted = low[self.label] == high[self.label] && self.tally.borrow().has(low[self.label].double() as u32);
        !counted && self.probe.reaches(low, high)
    }
}
