//! Deals the traces of one scope to piles, once for each way in which its properties need them.

use std::hash::BuildHasher;
use std::ops::Range;

use hypermon_specs::{Expr, Value};

use super::item::Item;
use super::piles::Piles;
use super::places::{Place, Places};
use super::values;
use crate::cell::Print;
use crate::store::Position;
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
    /// Only if dealt by key.
    places: Places,
}

#[derive(Default)]
pub(super) struct Depot {
    deals: Vec<Deal>,
    /// The key of the newest trace. Where traces are dealt by key, its first step comes next.
    begun: Vec<u8>,
}

impl Depot {
    /// The piles that will hold the traces when they are dealt so.
    pub fn piles_for(&mut self, dealing: Dealing, piles: &mut Piles) -> Range<usize> {
        if let Some(known) = self.deals.iter().find(|deal| deal.dealing == dealing) {
            return known.piles.clone();
        }
        let piles = piles.add_piles(if dealing == Dealing::InOrder { 1 } else { PILES });
        self.deals.push(Deal { dealing, piles: piles.clone(), places: Places::default() });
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
        self.deals.iter().map(|deal| deal.places.bytes()).sum()
    }
}

impl Deal {
    /// Ids beyond 32 bits wrap, but so many traces are refused before any is judged.
    #[inline]
    fn place_of(&self, id: TraceId) -> Option<Place> {
        let (pile, trace) = match self.dealing {
            Dealing::InOrder => (0, id.0),
            Dealing::InTurn => (pile_in_turn(id), id.0 / PILES as u64),
            Dealing::ByKey(_) => return self.places.get(id),
        };
        Some(Place { pile: (self.piles.start + pile) as u32, trace: trace as u32 })
    }

    /// For a trace that is dealt by key, at its first step.
    #[inline(never)]
    fn choose_place(&mut self, step: &Step<'_>, piles: &Piles) -> Place {
        let Dealing::ByKey(key) = &self.dealing else { unreachable!("any other trace's place follows from its id") };
        let key: Vec<Value> = key.iter().map(|part| part.evaluate(&|&place| step.values[place].clone())).collect();
        // A fixed seed, so that every run gives the same findings.
        let hash = foldhash::quality::FixedState::default().hash_one(key);
        let pile = self.piles.start + (hash % self.piles.len() as u64) as usize;
        let place = Place { pile: pile as u32, trace: piles.list[pile].traces as u32 };
        self.places.insert(step.trace, place);
        place
    }
}

/// Which of its piles a trace is in, if they are dealt in turn.
pub(super) fn pile_in_turn(trace: TraceId) -> usize {
    (trace.0 % PILES as u64) as usize
}

fn begin_in(piles: &mut Piles, Place { pile, trace }: Place, id: TraceId, key: &[u8]) {
    let traces = &mut piles.list[pile as usize].traces;
    *traces = (*traces).max(u64::from(trace) + 1);
    piles.append(pile as usize, Item::Begin { trace, id: id.0 }, |out| out.extend_from_slice(key));
}

struct Dealer<'a> {
    depot: &'a mut Depot,
    piles: &'a mut Piles,
}

impl Dealer<'_> {
    fn append_to_all(&mut self, item: Item) {
        for pile in self.depot.deals.iter().flat_map(|deal| deal.piles.clone()) {
            self.piles.append(pile, item, |_| {});
        }
    }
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
        let position = Position::new(self.piles.sources.number(step.source), step.line);
        for deal in &mut self.depot.deals {
            let Place { pile, trace } = deal.place_of(step.trace).unwrap_or_else(|| {
                let place = deal.choose_place(step, self.piles);
                begin_in(self.piles, place, step.trace, &self.depot.begun);
                place
            });
            self.piles.list[pile as usize].steps += 1;
            self.piles.append(pile as usize, Item::Step { trace, position, interval: step.interval }, |out| {
                for (column, value) in step.values.iter().enumerate() {
                    values::put(value, step.print(column), out);
                }
            });
        }
    }

    fn end(&mut self, id: TraceId) {
        for deal in &mut self.depot.deals {
            if let Some(Place { pile, trace }) = deal.place_of(id) {
                self.piles.append(pile as usize, Item::End { trace }, |_| {});
            }
            deal.places.remove(id);
        }
    }

    fn pad(&mut self, interval: u64) {
        self.append_to_all(Item::Pad { interval });
    }

    fn stop_clock(&mut self, now: f64) {
        self.append_to_all(Item::StopClock { now });
    }
}
