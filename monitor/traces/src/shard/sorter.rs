//! Shapes one partition of a scope's records.
//!
//! What it sends follows from its input alone, however often it is saved and restored on the way. That is what lets a
//! shard drop the repeats after a takeover.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::router::{Router, Routes};
use super::{Intake, Parcel, Piece, Sharding};
use crate::Options;
use crate::shaping::{Frames, SavedShaper, Shaper, Skips};

/// The share of `retain` between two looks for traces that have outstayed it.
const SWEEP_SHARE: f64 = 0.125;

pub struct Sorter {
    shaper: Shaper,
    router: Router,
    retain: Option<f64>,
    counts: Counts,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Counts {
    records: u64,
    seen: Vec<Arc<str>>,
    skips: Skips,
    swept: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedSorter {
    shaper: SavedShaper,
    routes: Routes,
    counts: Counts,
}

impl Sorter {
    pub fn new(sharding: &Sharding, scope: usize, number: u32) -> Self {
        Self {
            shaper: Shaper::new(sharding.programs[scope].clone(), &Options::default()),
            router: Router::new(sharding, scope, number),
            retain: sharding.spec.retain,
            counts: Counts::default(),
        }
    }

    /// Parcels that have not been taken are not part of it.
    pub fn save(&self) -> SavedSorter {
        SavedSorter { shaper: self.shaper.save(), routes: self.router.routes.clone(), counts: self.counts.clone() }
    }

    /// For a new sorter.
    pub fn restore(&mut self, saved: SavedSorter) {
        let program = self.shaper.program.clone();
        self.shaper.restore(saved.shaper, &program.columns, program.kept);
        (self.router.routes, self.counts) = (saved.routes, saved.counts);
    }

    pub fn take(&mut self, piece: Piece) {
        let Piece { source, first_row, origins, values, untimed, unparsed, records, seen, .. } = piece;
        let counts = &mut self.counts;
        counts.records += records;
        for field in seen {
            if !counts.seen.contains(&field) {
                counts.seen.push(field);
            }
        }
        unparsed
            .iter()
            .for_each(|(line, reason)| counts.skips.note(hypermon_outcome::SkipKind::Unparsed, &source, *line, reason));
        let mut lines = vec![0; origins.last().map_or(0, |&(record, _)| record as usize + 1)];
        origins.iter().for_each(|&(record, line)| lines[record as usize] = line);
        let (columns, records) = (self.shaper.program.columns.clone(), origins.iter().map(|origin| origin.0).collect());
        let mut frames = Frames { columns, records, values, untimed, ..Frames::default() };
        self.shaper.take((&source, &lines, first_row), &mut frames, f64::INFINITY, &mut self.router, &mut counts.skips);
        self.conclude();
    }

    /// Tells the wall clock's time, and moves event time on by the `idle` seconds in which nothing came.
    pub fn advance(&mut self, wall: f64, idle: f64) {
        self.shaper.advance(wall, idle, &mut self.router, &mut self.counts.skips);
        self.conclude();
    }

    /// Lets go of the traces that have outstayed `retain`. No shard evicts a running trace before it hears of this.
    fn conclude(&mut self) {
        self.router.send_endings();
        let (Some(retain), now) = (self.retain, self.shaper.now()) else { return };
        // The clock jumps back when the first event's time replaces the wall clock's.
        if self.counts.swept.is_some_and(|swept| (now - swept).abs() < retain * SWEEP_SHARE) {
            return;
        }
        self.counts.swept = Some(now);
        let released = self.router.release(now - retain, &self.shaper.pending_traces());
        self.shaper.forget(|trace| released.binary_search(&trace).is_ok(), now - retain);
    }

    /// What is to be sent, each with its division and shard. Those for one shard are in order.
    pub fn take_parcels(&mut self) -> Vec<((usize, u32), Parcel)> {
        self.router.take_parcels()
    }

    pub fn intake(&self) -> Intake {
        let Counts { records, seen, skips, .. } = &self.counts;
        Intake { records: *records, seen: seen.clone(), skipped: skips.list().to_vec() }
    }

    /// An estimate of the bytes that grow with the input.
    pub fn memory(&self) -> usize {
        self.shaper.bytes() + self.router.bytes()
    }
}
