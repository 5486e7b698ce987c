//! Shapes one partition of a scope's records.
//!
//! What it sends follows from its input alone, however often it is saved and restored on the way. That is what lets a
//! shard drop the repeats after a takeover.

use hypermon_stored::{self as stored, Counters, Parcel, Share};

use super::Sharding;
use super::router::Router;
use crate::options::Options;
use crate::shaping::{Frames, Shaper};

/// The share of `retain` between two looks for traces that have outstayed it.
const SWEEP_SHARE: f64 = 0.125;

pub struct Dispatcher {
    shaper: Shaper,
    router: Router,
    retain: Option<f64>,
    counters: Counters,
    /// When it last looked for traces that have outstayed `retain`.
    swept: Option<f64>,
}

impl Dispatcher {
    pub fn new(sharding: &Sharding, scope: usize, number: u32) -> Self {
        Self {
            shaper: Shaper::new(sharding.programs[scope].clone(), &Options::default()),
            router: Router::new(sharding, scope, number),
            retain: sharding.spec.retain,
            counters: Counters::default(),
            swept: None,
        }
    }

    /// Parcels that have not been taken are not part of it.
    pub fn save(&self) -> stored::Dispatcher {
        let counters = self.counters.clone();
        stored::Dispatcher { shaper: self.shaper.save(), routes: self.router.save(), counters, swept: self.swept }
    }

    /// For a new dispatcher.
    pub fn restore(&mut self, saved: stored::Dispatcher) {
        let program = self.shaper.program.clone();
        self.shaper.restore(saved.shaper, &program.columns, program.kept);
        self.router.restore(saved.routes);
        self.counters = saved.counters;
        self.swept = saved.swept;
    }

    pub fn take(&mut self, share: Share) {
        let Share { source, first_row, origins, values, doubts, counts } = share;
        counts.iter().for_each(|counts| self.counters.count(counts));
        let mut lines = vec![0; origins.last().map_or(0, |&(record, _)| record as usize + 1)];
        origins.iter().for_each(|&(record, line)| lines[record as usize] = line);
        let columns = self.shaper.program.columns.clone();
        let records = origins.iter().map(|origin| origin.0).collect();
        let mut frames = Frames { columns, records, values, doubts, ..Frames::default() };
        let doubts = self.counters.of_scope(&self.shaper.program.identity);
        self.shaper.take((&source, &lines, first_row), &mut frames, f64::INFINITY, &mut self.router, doubts);
        self.conclude();
    }

    /// Tells the wall clock's time, and moves event time on by the `idle` seconds in which nothing came.
    pub fn advance(&mut self, wall: f64, idle: f64) {
        let doubts = self.counters.of_scope(&self.shaper.program.identity);
        self.shaper.advance(wall, idle, &mut self.router, doubts);
        self.conclude();
    }

    /// Lets go of the traces that have outstayed `retain`. No shard evicts a running trace before it hears of this.
    fn conclude(&mut self) {
        self.router.send_endings();
        let (Some(retain), now) = (self.retain, self.shaper.now()) else { return };
        // The clock jumps back when the first event's time replaces the wall clock's.
        if self.swept.is_some_and(|swept| (now - swept).abs() < retain * SWEEP_SHARE) {
            return;
        }
        self.swept = Some(now);
        let released = self.router.release(now - retain, &self.shaper.pending_traces());
        self.shaper.forget(|trace| released.binary_search(&trace).is_ok(), now - retain);
    }

    /// What is to be sent, each with its division and shard. Those for one shard are in order.
    pub fn take_parcels(&mut self) -> Vec<((usize, u32), Parcel)> {
        self.router.take_parcels()
    }

    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    /// An estimate of the bytes that grow with the input.
    pub fn memory(&self) -> usize {
        self.shaper.bytes() + self.router.bytes()
    }
}
