//! Counts each trace's partners, up to a cap, once no more traces can come.
//!
//! The join's automaton is walked twice: every `q` is filed under its accepting groups, then every `p` reads its own.

use std::cell::RefCell;
use std::ops::ControlFlow;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::admission::Admission;
use super::classes::{self, Classifier};
use super::judge::Judge;
use crate::cell::{Cell, Tuples};
use crate::join::MANY_TOKENS;
use crate::join::arrival::Arrival;
use crate::join::groups::Groups;
use crate::join::probe::Probe;
use crate::join::route::Route;
use crate::join::tree::{Region, Space, Tree};
use crate::join::walker::{self, Walker};
use crate::ltl::{Automaton, TooLarge};
use crate::plan::atoms::Mask;
use crate::plan::goal::Condition;
use crate::plan::join::JoinPlan;
use crate::plan::{Component, Method, Plan};
use crate::store::{Change, Store, TraceIndex};
use crate::warm::BATCH;

/// The sides: `p` is the trace that is judged, and `q` a partner.
const P: Mask = 0b01;
const Q: Mask = 0b10;

/// Checks one counting property.
pub(crate) struct Counter {
    name: String,
    pub plan: Plan,
    automata: Vec<Automaton>,
    /// The column in which partners must differ at their first step.
    by: Option<usize>,
    pub cap: usize,
}

/// The partners of one trace so far. Partners with the same *label* count once: it stands for the value of the `by`
/// field, or else for the trace itself.
struct Tally {
    /// Per trace.
    labels: Vec<u32>,
    /// Per label, the last `turn` in which it was seen, which spares clearing this between traces.
    seen_in: Vec<u32>,
    turn: u32,
    partners: Vec<TraceIndex>,
    cap: usize,
}

impl Tally {
    fn new(store: &Store, by: Option<usize>, cap: usize) -> Self {
        let mut numbers = HashMap::new();
        let label = |trace: TraceIndex| {
            by.map_or(trace.0, |column| *numbers.entry(store.row(trace, 0)[column]).or_insert(trace.0))
        };
        Self {
            labels: store.indexes().map(label).collect(),
            seen_in: vec![0; store.traces.len()],
            turn: 0,
            partners: Vec::new(),
            cap,
        }
    }

    fn restart(&mut self) {
        self.turn += 1;
        self.partners.clear();
    }

    fn has(&self, label: u32) -> bool {
        self.seen_in[label as usize] == self.turn
    }

    /// Breaks once the cap is reached.
    fn add(&mut self, partner: TraceIndex) -> ControlFlow<()> {
        let label = self.labels[partner];
        if !self.is_full() && !self.has(label) {
            self.seen_in[label as usize] = self.turn;
            self.partners.push(partner);
        }
        if self.is_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn is_full(&self) -> bool {
        self.partners.len() >= self.cap
    }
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

/// The `q`s of one clause, by accepting group.
#[derive(Default)]
struct Register {
    /// For groups with no rest: one trace per label, up to the cap.
    lists: Groups<SmallVec<[TraceIndex; 4]>>,
    listed: HashSet<(u32, u32)>,
    /// For the others: points that end with the label.
    trees: Groups<Tree>,
    tuples: Tuples,
}

impl Register {
    /// Notes that a `q` has reached an accepting group.
    fn file(&mut self, arrival: Arrival<'_>, tally: &Tally, shared_labels: bool) {
        let label = tally.labels[arrival.trace];
        if arrival.rest.checks.is_empty() {
            let group = self.lists.number(arrival.group, SmallVec::new);
            let list = self.lists.get_mut(group);
            if list.len() < tally.cap && (!shared_labels || self.listed.insert((group, label))) {
                list.push(arrival.trace);
            }
            return;
        }
        let group = self.trees.number(arrival.group, Tree::default);
        let mut point = arrival.values(&mut self.tuples);
        point.push(Cell::count(label.into()));
        let constraints = &arrival.rest.constraints[1];
        let values = &arrival.store.values;
        let space = Space { dimensions: point.len(), constraints, values };
        self.trees.get_mut(group).insert(space, &point, Cell(arrival.trace.0.into()), |_| {});
    }

    /// Adds to `tally` the partners that a `p` finds in its accepting group. Returns `None` if it stops early.
    fn read(&mut self, arrival: Arrival<'_>, tally: &mut Tally) -> Option<()> {
        if tally.is_full() {
            return None;
        }
        if arrival.rest.checks.is_empty() {
            let (_, list) = self.lists.get(self.lists.find(arrival.group)?);
            return list.iter().try_for_each(|&partner| tally.add(partner)).continue_value();
        }
        let (_, tree) = self.trees.get(self.trees.find(arrival.group)?);
        let store = arrival.store;
        let own = &arrival.values(&mut self.tuples)[..];
        let probe = Probe::new(&arrival.rest.constraints[1], own, &store.values)?;
        let label = arrival.rest.sources[1].len();
        let tally = RefCell::new(tally);
        let mut visit = |point: &[Cell], partner: Cell| match arrival.rest.admits(&store.values, [own, point]) {
            true => tally.borrow_mut().add(TraceIndex(partner.0 as u32)),
            false => ControlFlow::Continue(()),
        };
        tree.search(label + 1, &Uncounted { probe, label, tally: &tally }, &mut visit).continue_value()
    }
}

impl Counter {
    pub fn new(name: &str, (plan, automata): (Plan, Vec<Automaton>), by: Option<usize>, cap: usize) -> Self {
        Self { name: name.into(), plan, automata, by, cap }
    }

    /// Tells `judged` each of `traces` with its partners among them. All must count as ended.
    pub fn count(
        &mut self,
        store: &Store,
        traces: &[TraceIndex],
        judged: &mut dyn FnMut(TraceIndex, &[TraceIndex]),
    ) -> Result<(), TooLarge> {
        let mut admission = Admission::new(&self.plan);
        for batch in traces.chunks(BATCH) {
            let whole = |&trace: &TraceIndex| Change {
                trace,
                from: 0,
                to: store.trace(trace).steps,
                ended: true,
                recent: Change::NOT_RECENT,
            };
            admission.advance(&self.plan, &mut self.automata, store, &batch.iter().map(whole).collect::<Vec<_>>())?;
        }
        let mut tally = Tally::new(store, self.by, self.cap);
        let longest = traces.iter().map(|&trace| store.trace(trace).steps as usize).max().unwrap_or(0);
        let overgrows = longest > MANY_TOKENS && longest * 8 > traces.len();
        let joins = self.plan.components().map(|component| match &component.method {
            Method::Join(join) if !(join.grows && overgrows) => Some((component, join)),
            _ => None,
        });
        let Some(joins) = joins.collect::<Option<Vec<(&Component, &JoinPlan)>>>() else {
            return self.count_pairwise(store, traces, &admission, &mut tally, judged);
        };
        let walk = |clause: usize, walker: &mut Walker, trace, side: Mask, mut arrive: &mut dyn FnMut(Arrival<'_>)| {
            let (component, plan) = joins[clause];
            if admission.sides(component, store, trace) & side != 0 {
                let route = Route { plan, atoms: &self.plan.atoms, store, trace };
                let mut tokens = walker::start(side);
                walker.note_events(route, u32::MAX);
                walker.walk(route, &mut tokens, 0..store.trace(trace).steps, &mut arrive);
                walker.end(route, tokens, &mut arrive);
            }
        };
        let mut indexes: Vec<(Walker, Register)> = joins.iter().map(|_| Default::default()).collect();
        for (clause, (walker, register)) in indexes.iter_mut().enumerate() {
            for &trace in traces {
                walk(clause, walker, trace, Q, &mut |arrival| register.file(arrival, &tally, self.by.is_some()));
            }
        }
        for &trace in traces {
            tally.restart();
            for (clause, (walker, register)) in indexes.iter_mut().enumerate() {
                walk(clause, walker, trace, P, &mut |arrival| _ = register.read(arrival, &mut tally));
            }
            judged(trace, &tally.partners);
        }
        Ok(())
    }

    /// The fallback: one judgement per pair of distinct behaviours.
    fn count_pairwise(
        &mut self,
        store: &Store,
        traces: &[TraceIndex],
        admission: &Admission,
        tally: &mut Tally,
        judged: &mut dyn FnMut(TraceIndex, &[TraceIndex]),
    ) -> Result<(), TooLarge> {
        let Self { name, plan, automata, by, .. } = self;
        let whole = &plan.whole;
        let slowest = plan.components().find(|component| matches!(component.method, Method::Fallback(_)));
        let mut judge = Judge::new(name, slowest.map_or(&Method::Lone, |component| &component.method));
        let joint = Condition::All(whole.joint.clone());
        let mut holds =
            |automata: &mut [Automaton], p, q| Ok(judge.decided_at(&joint, plan, automata, store, &[p, q])?.is_some());
        let sides = |&trace: &TraceIndex| (trace, admission.sides(whole, store, trace));
        for (trace, sides) in traces.iter().map(sides) {
            if sides & P == 0 {
                judged(trace, &[]);
            }
        }
        let classes = Classifier::new(plan, whole, automata, *by).classify(store, traces.iter().map(sides));
        for bucket in classes::buckets(whole, &classes, store) {
            for own in bucket[0].iter().map(|&class| &classes[class].traces) {
                tally.restart();
                for other in bucket[1].iter().map(|&class| &classes[class].traces) {
                    // A trace is told from its twins, but the twins are all alike to it.
                    let (itself, twins) = other.split_at(usize::from(other[0] == own[0]));
                    for partners in [itself, twins].into_iter().filter(|partners| !partners.is_empty()) {
                        if holds(automata, own[0], partners[0])? {
                            let distinct = if by.is_some() { 1 } else { partners.len() };
                            let _ = partners[..distinct].iter().try_for_each(|&partner| tally.add(partner));
                        }
                    }
                    if tally.is_full() {
                        break;
                    }
                }
                for &trace in own {
                    let swap = |&partner: &TraceIndex| {
                        if partner == own[0] {
                            trace
                        } else if partner == trace {
                            own[0]
                        } else {
                            partner
                        }
                    };
                    judged(trace, &tally.partners.iter().map(swap).collect::<Vec<_>>());
                }
            }
        }
        Ok(())
    }
}
