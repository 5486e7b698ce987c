//! A Markov chain in which a defender cuts edges. A run that takes a cut edge is lost, with its probability.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::amount::{add_to, within};
use crate::limits::Meter;
use crate::logic::common::cuts::Allowance;
use crate::probability::{Mass, Probability};
use crate::{Amount, Edge, GaveUp, Model, Rows, StateId, StateSet};

pub(super) struct Chain {
    pub model: Arc<Model>,
    /// By state, in the order of its edges.
    chances: Rows<Probability>,
    /// `None` if nothing may be cut.
    pub allowance: Option<Allowance>,
}

/// Working space for [`Chain::step`].
#[derive(Default)]
pub(super) struct Knapsack {
    /// The edges worth cutting, each with the mass that it carries, heaviest first.
    items: Vec<(Mass, Edge)>,
    /// Positions in `items`.
    packed: Vec<usize>,
    price: Vec<Amount>,
    /// What the latest step cut.
    pub cuts: Vec<Edge>,
}

impl Chain {
    pub fn new(model: Arc<Model>, allowance: Option<Allowance>, meter: &Meter) -> Result<Self, GaveUp> {
        meter.spend(4 * model.edge_count())?;
        meter.afford(8 * model.edge_count() + 40 * model.state_count())?;
        let mut chances = Rows::with_capacity(model.state_count(), model.edge_count());
        for state in model.all_states().iter() {
            chances.push(model.edges(state).map(|edge| model.annotations.chances[&edge]));
        }
        Ok(Self { model, chances, allowance })
    }

    /// An edge that could be cut.
    pub fn weak_edge(&self, state: StateId) -> Option<Edge> {
        let allowance = self.allowance.as_ref().filter(|_| self.model.edges(state).len() > 1)?;
        self.model.edges(state).find(|edge| allowance.covers([edge.label].into_iter()))
    }

    /// Whether the next state can be kept `inside`.
    pub fn confines(&self, state: StateId, inside: &StateSet) -> bool {
        match &self.allowance {
            Some(allowance) => allowance.confines(&self.model, state, inside),
            None => self.must_reach(state, inside),
        }
    }

    /// Whether, with nothing cut, the next state is `inside`.
    pub fn must_reach(&self, state: StateId, inside: &StateSet) -> bool {
        let mut edges = self.model.edges(state);
        if edges.len() == 0 { inside.contains(state) } else { edges.all(|edge| inside.contains(edge.target)) }
    }

    /// The least expected value after one step.
    pub fn step(
        &self,
        state: StateId,
        values: &[Probability],
        sack: &mut Knapsack,
        meter: &Meter,
    ) -> Result<Mass, GaveUp> {
        let edges = self.model.edges(state);
        meter.spend(2 + 2 * edges.len())?;
        sack.items.clear();
        sack.cuts.clear();
        if edges.len() == 0 {
            return Ok(values[state as usize].times(Probability::ONE));
        }
        let most = edges.len() - 1;
        let mut total = 0;
        for (edge, chance) in edges.zip(self.chances.row(state)) {
            let mass = chance.times(values[edge.target as usize]);
            total += mass;
            if mass > 0 && self.allowance.as_ref().is_some_and(|allowance| allowance.covers([edge.label].into_iter())) {
                sack.items.push((mass, edge));
            }
        }
        match &self.allowance {
            Some(allowance) if !sack.items.is_empty() => Ok(total - sack.fill(allowance, most, meter)?),
            _ => Ok(total),
        }
    }
}

impl Knapsack {
    /// The greatest mass of at `most` so many items within the allowance, by branch and bound.
    fn fill(&mut self, allowance: &Allowance, most: usize, meter: &Meter) -> Result<Mass, GaveUp> {
        let Self { items, packed, price, cuts } = self;
        items.sort_by_key(|&(mass, _)| Reverse(mass));
        let cost = |item: usize| &allowance.costs[items[item].1.label as usize];
        let (mut next, mut gain, mut best) = (0, 0, 0);
        let mut ahead: Mass = items.iter().map(|(mass, _)| mass).sum();
        packed.clear();
        loop {
            meter.spend(1 + packed.len())?;
            if gain + ahead > best && next < items.len() && packed.len() < most {
                price.clone_from(cost(next));
                packed.iter().for_each(|&item| add_to(price, cost(item)));
                if within(price, &allowance.bounds) {
                    packed.push(next);
                    gain += items[next].0;
                }
                if gain > best {
                    best = gain;
                    cuts.clear();
                    cuts.extend(packed.iter().map(|&item| items[item].1));
                }
                ahead -= items[next].0;
                next += 1;
            } else if let Some(last) = packed.pop() {
                gain -= items[last].0;
                ahead += items[last + 1..next].iter().map(|(mass, _)| mass).sum::<Mass>();
                next = last + 1;
            } else {
                return Ok(best);
            }
        }
    }
}
