//! The region graph. A position is a state with the clocks on arrival, and has one option for each edge that can be taken.

use hashbrown::HashMap;

use super::parts::{Kind, Parts};
use super::regions::Region;
use crate::limits::Meter;
use crate::logic::common::product::{Position, Product};
use crate::model::annotations::{ClockTest, Passage, Timing};
use crate::solver::Outcome;
use crate::{GaveUp, Interner, Model, StateId, StateSet};

/// A position in [`RegionGraph::regions`].
type RegionId = u32;

#[derive(Default)]
pub(super) struct RegionGraph {
    pub product: Product,
    positions: Interner<(StateId, RegionId)>,
    /// The first has every clock at 0.
    regions: Interner<Region>,
    ceilings: Vec<u32>,
    /// Far fewer regions than positions occur, so what follows each is remembered.
    later: HashMap<RegionId, Option<RegionId>>,
    resets: HashMap<(RegionId, usize), RegionId>,
}

impl RegionGraph {
    pub fn new(
        model: &Model,
        timing: &Timing,
        parts: &Parts,
        starts: &StateSet,
        meter: &Meter,
    ) -> Result<Self, GaveUp> {
        let mut graph = Self { ceilings: ceilings(timing, parts), ..Self::default() };
        graph.regions.insert(Region::zero(parts.clocks.len()));
        graph.positions.extend(starts.iter().map(|state| (state, 0)));
        let unconstrained = Passage::default();
        let mut outcomes = Vec::new();
        while let Some(&(state, arrival)) = graph.positions.get_index(graph.product.len()) {
            for &clock in &parts.restarted {
                let restarted = graph.reset(arrival, clock);
                graph.positions.insert((state, restarted));
            }
            let waits = graph.waits(arrival, &timing.invariants[state as usize], meter)?;
            let options = graph.product.options.len();
            for edge in model.edges(state) {
                let Passage { guard, resets } = timing.passages.get(&edge).unwrap_or(&unconstrained);
                meter.spend(waits.len() * (2 + guard.len() + 2 * resets.len()))?;
                outcomes.clear();
                for &region in &waits {
                    if !graph.passes(region, guard) {
                        continue;
                    }
                    let after = resets.iter().fold(region, |region, &clock| graph.reset(region, clock));
                    if graph.passes(after, &timing.invariants[edge.target as usize]) {
                        let target = graph.positions.insert_full((edge.target, after)).0 as Position;
                        outcomes.push(Outcome { target, label: edge.label });
                    }
                }
                outcomes.dedup();
                if !outcomes.is_empty() {
                    graph.product.add_option(0, &outcomes, meter)?;
                }
                meter.afford(graph.bytes())?;
            }
            if graph.product.options.len() == options {
                graph.product.add_option(0, &[Outcome::repeat(graph.product.len() as Position)], meter)?;
            }
            graph.product.add_position(state);
        }
        Ok(graph)
    }

    /// The regions that time passes through while the invariant holds.
    fn waits(&mut self, arrival: RegionId, invariant: &[ClockTest], meter: &Meter) -> Result<Vec<RegionId>, GaveUp> {
        let mut waits = Vec::new();
        let mut next = Some(arrival);
        while let Some(region) = next.filter(|&region| self.passes(region, invariant)) {
            meter.spend(4 + self.ceilings.len())?;
            meter.afford(self.bytes())?;
            waits.push(region);
            next = *self.later.entry(region).or_insert_with(|| {
                let later = self.regions[region as usize].later(&self.ceilings)?;
                Some(self.regions.insert_full(later).0 as RegionId)
            });
        }
        Ok(waits)
    }

    fn reset(&mut self, region: RegionId, clock: usize) -> RegionId {
        *self.resets.entry((region, clock)).or_insert_with(|| {
            let reset = self.regions[region as usize].reset(clock);
            self.regions.insert_full(reset).0 as RegionId
        })
    }

    fn passes(&self, region: RegionId, tests: &[ClockTest]) -> bool {
        tests.iter().all(|test| self.regions[region as usize].passes(test))
    }

    fn bytes(&self) -> usize {
        let regions = self.regions.len() * (128 + 8 * self.ceilings.len()) + 48 * self.resets.len();
        self.product.bytes(self.positions.len()) + regions
    }

    /// The position of a state that was a start.
    pub fn start(&self, state: StateId) -> Option<Position> {
        self.positions.get_index_of(&(state, 0)).map(|position| position as Position)
    }

    pub fn region(&self, position: Position) -> &Region {
        &self.regions[self.positions[position as usize].1 as usize]
    }

    /// The same position with a formula's clock at 0. One that never restarts matters only at a start, where it is 0.
    pub fn frozen(&self, position: Position, clock: usize) -> Position {
        let (state, region) = self.positions[position as usize];
        let frozen = self.resets.get(&(region, clock)).and_then(|&reset| self.positions.get_index_of(&(state, reset)));
        frozen.map_or(position, |frozen| frozen as Position)
    }
}

/// The largest constant that each clock is compared with.
fn ceilings(timing: &Timing, parts: &Parts) -> Vec<u32> {
    let guards = timing.passages.values().flat_map(|passage| &passage.guard);
    let asked = parts.list.iter().filter_map(|part| if let Kind::Clock(test) = &part.kind { Some(test) } else { None });
    let mut ceilings = vec![0; parts.clocks.len()];
    for test in guards.chain(timing.invariants.iter().flatten()).chain(asked) {
        ceilings[test.clock] = ceilings[test.clock].max(test.constant);
    }
    ceilings
}
