//! Holds back the arrivals of groups that are searched by trees, and takes them sorted by group and value.
//!
//! Neighbours then follow the same way down a tree, and different groups can be taken on different cores.
//! The groups are dealt into a fixed number of lots, so what is found does not depend on the number of cores.

use super::boxes::Boxes;
use super::walker::Arrival;
use crate::engine::Matches;
use crate::plan::atoms::Mask;
use crate::plan::constraint::Constraint;
use crate::plan::rest::Rest;
use crate::store::{Cell, Interner, TraceIndex};

const LOTS: usize = 8;
const MOST_HELD: usize = if cfg!(test) { 16 } else { 1 << 18 };
/// Fewer arrivals do not pay for starting threads.
const WORTH_THREADS: usize = if cfg!(test) { 12 } else { 1 << 13 };
/// The way down a tree fills much of the cache, so few are warmed at a time.
const WARMED_AT_ONCE: usize = 32;

#[derive(Default)]
pub(super) struct Sweep {
    lots: [Lot; LOTS],
    held: usize,
}

#[derive(Default)]
struct Lot {
    boxes: Boxes,
    held: Vec<Held>,
    cells: Vec<Cell>,
}

#[derive(Clone, Copy)]
struct Held {
    /// The group within its lot, then roughly the value along which its tree is cut.
    order: u64,
    /// Of its values in `cells`.
    start: u32,
    rest: u32,
    trace: TraceIndex,
    sides: Mask,
    step: u32,
}

fn leading_value(arrival: &Arrival<'_, '_>) -> f64 {
    let side = arrival.sides.trailing_zeros() as usize;
    let ordered = |constraint: &Constraint| match *constraint {
        Constraint::Order { own, .. } | Constraint::Band { own, .. } => Some(own),
        _ => None,
    };
    let along_strips = arrival.rest.strips[side].map(|strips| strips.dimension);
    let dimension = along_strips.or_else(|| arrival.rest.constraints[side].iter().find_map(ordered));
    dimension.map_or(0.0, |dimension| arrival.values[dimension].double())
}

impl Sweep {
    /// Returns whether it is time to take them.
    #[inline]
    pub fn hold(&mut self, arrival: &Arrival<'_, '_>) -> bool {
        let Arrival { pool, rest, trace, sides, step, values } = *arrival;
        let (lot, bits) = (&mut self.lots[pool % LOTS], (leading_value(arrival) as f32).to_bits());
        let sortable = if bits >> 31 == 1 { !bits } else { bits | 1 << 31 };
        let order = ((pool / LOTS) as u64) << 32 | u64::from(sortable);
        lot.held.push(Held { order, start: lot.cells.len() as u32, rest: rest.id as u32, trace, sides, step });
        values.iter().for_each(|&cell| lot.cells.push(cell));
        self.held += 1;
        self.held >= MOST_HELD
    }

    pub fn take(&mut self, rests: &[Rest], values: &Interner, matches: &mut Matches) {
        if std::mem::take(&mut self.held) < WORTH_THREADS {
            return self.lots.iter_mut().for_each(|lot| lot.take(rests, values, matches));
        }
        let mut forks: Vec<Matches> = self.lots.iter().map(|_| matches.fork()).collect();
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(LOTS);
        let mut shares: Vec<Vec<_>> = (0..cores).map(|_| Vec::new()).collect();
        self.lots.iter_mut().zip(&mut forks).enumerate().for_each(|(place, work)| shares[place % cores].push(work));
        std::thread::scope(|scope| {
            for share in shares {
                scope.spawn(|| share.into_iter().for_each(|(lot, fork)| lot.take(rests, values, fork)));
            }
        });
        forks.iter().flat_map(|fork| &fork.held).for_each(|found| matches.report(&found.traces, found.step));
    }

    pub fn bytes(&self) -> usize {
        self.lots.iter().map(|lot| lot.boxes.bytes() + size_of_val(&lot.held[..]) + size_of_val(&lot.cells[..])).sum()
    }
}

impl Lot {
    fn take(&mut self, rests: &[Rest], values: &Interner, matches: &mut Matches) {
        self.held.sort_unstable_by_key(|held| (held.order, held.start));
        let arrival = |held: &Held| {
            let (rest, Held { trace, sides, step, .. }) = (&rests[held.rest as usize], *held);
            let values = &self.cells[held.start as usize..][..rest.sources[sides.trailing_zeros() as usize].len()];
            Arrival { pool: (held.order >> 32) as usize, rest, trace, sides, step, values }
        };
        for batch in self.held.chunks(WARMED_AT_ONCE) {
            crate::warm::touch(batch.iter().map(|held| self.cells[held.start as usize].0));
            self.boxes.warm(batch.iter().map(arrival), values);
            batch.iter().for_each(|held| self.boxes.arrive(&arrival(held), values, matches));
        }
        self.held.clear();
        self.cells.clear();
    }
}
