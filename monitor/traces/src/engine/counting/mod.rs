//! Counts each trace's partners, up to a cap, once no more traces can come.
//!
//! Each trace walks the join's automaton once. When every `q` is in the `register`, every `p` reads its own groups there.

mod register;
mod surplus;
mod tally;

use super::admission::Admission;
use super::classes::{self, Class, Classifier};
use super::judge::Judge;
use crate::join::MANY_TOKENS;
use crate::join::route::Route;
use crate::join::walker::{self, Walker};
use crate::ltl::{Automaton, TooLarge};
use crate::plan::atoms::Mask;
use crate::plan::goal::Condition;
use crate::plan::join::JoinPlan;
use crate::plan::{Component, Method, Plan};
use crate::store::{Change, Store, TraceIndex};
use crate::thresholds::BATCH;
use register::Register;
use surplus::{Surplus, swapped};
use tally::Tally;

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
        let mut surplus = Surplus::new(store, self.classes(store, traces, &admission), self.cap);
        let mut registers = Vec::new();
        for (component, plan) in joins {
            let mut walker = Walker::default();
            let mut register = Register::new(store, self.by.is_some());
            let route_of = |trace| Route { plan, atoms: &self.plan.atoms, store, trace };
            for &trace in traces.iter().filter(|&&trace| !surplus.has(trace)) {
                let sides = admission.sides(component, store, trace);
                if sides != 0 {
                    let mut tokens = walker::start(sides);
                    walker.note_events(route_of(trace), u32::MAX);
                    let mut arrive = |arrival| register.add(arrival, &tally);
                    walker.walk(route_of(trace), &mut tokens, 0..store.trace(trace).steps, &mut arrive);
                    walker.end(route_of(trace), tokens, &mut arrive);
                }
            }
            register.file_queued(&tally);
            registers.push(register);
        }
        for &trace in traces {
            if surplus.has(trace) {
                judged(trace, &surplus.partners(trace));
                continue;
            }
            tally.restart();
            for register in &mut registers {
                register.read(trace, &mut tally);
            }
            surplus.note(trace, &tally.partners);
            judged(trace, &tally.partners);
        }
        Ok(())
    }

    fn classes(&self, store: &Store, traces: &[TraceIndex], admission: &Admission) -> Vec<Class> {
        let whole = &self.plan.whole;
        let with_sides = traces.iter().map(|&trace| (trace, admission.sides(whole, store, trace)));
        Classifier::new(&self.plan, whole, &self.automata, self.by).classify(store, with_sides)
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
        let classes = self.classes(store, traces, admission);
        let Self { name, plan, automata, by, .. } = self;
        let whole = &plan.whole;
        let slowest = plan.components().find(|component| matches!(component.method, Method::Fallback(_)));
        let mut judge = Judge::new(name, slowest.map_or(&Method::Lone, |component| &component.method));
        let joint = Condition::All(whole.joint.clone());
        let mut holds =
            |automata: &mut [Automaton], p, q| Ok(judge.decided_at(&joint, plan, automata, store, &[p, q])?.is_some());
        for &trace in traces.iter().filter(|&&trace| admission.sides(whole, store, trace) & P == 0) {
            judged(trace, &[]);
        }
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
                    judged(trace, &swapped(&tally.partners, [own[0], trace]));
                }
            }
        }
        Ok(())
    }
}
