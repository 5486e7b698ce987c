//! Deals the traces of one scope to piles, once for each way in which its properties need them.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashMap;
use hypermon_specs::{Expr, Value};

use super::piles::{Item, Piles};
use super::values;
use crate::cell::Print;
use crate::thresholds;
use crate::{Step, Stream, TraceId};

const PILES: usize = if thresholds::ARE_TINY { 7 } else { 256 };

#[derive(Clone, PartialEq)]
pub(super) enum Dealing {
    /// All to one pile, which keeps their order.
    InOrder,
    InTurn,
    /// By these values at the first step. Their leaves index a step's values.
    ByKey(Vec<Expr<usize>>),
}

struct Deal {
    dealing: Dealing,
    piles: Range<usize>,
    /// If dealt by key: each running trace's pile, and its number there.
    places: HashMap<TraceId, (u32, u32)>,
}

#[derive(Default)]
pub(super) struct Depot {
    deals: Vec<Deal>,
    /// The key of the newest trace. Where traces are dealt by key, its first step comes next.
    begun: Vec<u8>,
    /// The values of the newest step.
    body: Vec<u8>,
}

impl Depot {
    /// The piles that will hold the traces when they are dealt so.
    pub fn piles_for(&mut self, dealing: Dealing, piles: &mut Piles) -> Range<usize> {
        if let Some(known) = self.deals.iter().find(|deal| deal.dealing == dealing) {
            return known.piles.clone();
        }
        let piles = piles.add_piles(if dealing == Dealing::InOrder { 1 } else { PILES });
        self.deals.push(Deal { dealing, piles: piles.clone(), places: HashMap::new() });
        piles
    }

    pub fn onto<'a>(&'a mut self, piles: &'a mut Piles) -> impl Stream {
        Dealer { depot: self, piles }
    }

    /// No more traces come.
    pub fn close(&mut self) {
        self.deals.clear();
    }

    pub fn bytes(&self) -> usize {
        self.deals.iter().map(|deal| deal.places.allocation_size()).sum()
    }
}

impl Deal {
    /// A trace's pile, and its number there.
    fn place_of(&self, trace: TraceId) -> Option<(usize, u64)> {
        if let Dealing::ByKey(_) = self.dealing {
            return self.places.get(&trace).map(|&(pile, number)| (pile as usize, number.into()));
        }
        Some(match self.dealing {
            Dealing::InTurn => (self.piles.start + pile_in_turn(trace), trace.0 / PILES as u64),
            _ => (self.piles.start, trace.0),
        })
    }
}

/// Which of its piles a trace is in, if they are dealt in turn.
pub(super) fn pile_in_turn(trace: TraceId) -> usize {
    (trace.0 % PILES as u64) as usize
}

fn begin_in(piles: &mut Piles, (pile, trace): (usize, u64), id: TraceId, key: &[u8]) {
    piles.list[pile].traces = piles.list[pile].traces.max(trace + 1);
    piles.append(pile, &Item::Begin { trace, id: id.0 }, key);
}

struct Dealer<'a> {
    depot: &'a mut Depot,
    piles: &'a mut Piles,
}

impl Stream for Dealer<'_> {
    fn begin(&mut self, id: TraceId, key: &[Value]) {
        self.depot.begun.clear();
        key.iter().for_each(|value| values::put(value, Print::of(value), &mut self.depot.begun));
        for place in self.depot.deals.iter().filter_map(|deal| deal.place_of(id)) {
            begin_in(self.piles, place, id, &self.depot.begun);
        }
    }

    fn step(&mut self, step: &Step<'_>) {
        let source = self.piles.source_number(step.source);
        self.depot.body.clear();
        for (place, value) in step.values.iter().enumerate() {
            values::put(value, step.print(place), &mut self.depot.body);
        }
        for deal in &mut self.depot.deals {
            let (pile, trace) = match (deal.place_of(step.trace), &deal.dealing) {
                (Some(place), _) => place,
                (None, Dealing::ByKey(key)) => {
                    let key: Vec<Value> =
                        key.iter().map(|part| part.evaluate(&|&place| step.values[place].clone())).collect();
                    // A fixed seed, so that every run gives the same findings.
                    let hash = foldhash::quality::FixedState::default().hash_one(key);
                    let pile = deal.piles.start + (hash % deal.piles.len() as u64) as usize;
                    let place = (pile, self.piles.list[pile].traces);
                    deal.places.insert(step.trace, (pile as u32, place.1 as u32));
                    begin_in(self.piles, place, step.trace, &self.depot.begun);
                    place
                }
                (None, _) => unreachable!("any other trace's place follows from its id"),
            };
            self.piles.list[pile].steps += 1;
            self.piles.append(
                pile,
                &Item::Step { trace, source, line: step.line, interval: step.interval },
                &self.depot.body,
            );
        }
    }

    fn end(&mut self, id: TraceId) {
        for deal in &mut self.depot.deals {
            if let Some((pile, trace)) = deal.place_of(id) {
                self.piles.append(pile, &Item::End { trace }, &[]);
            }
            deal.places.remove(&id);
        }
    }

    fn pad(&mut self, interval: u64) {
        for pile in self.depot.deals.iter().flat_map(|deal| deal.piles.clone()) {
            self.piles.append(pile, &Item::Pad { interval }, &[]);
        }
    }
}
