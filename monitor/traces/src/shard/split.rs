//! Deals the records of a batch to the sorters, by trace key.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use super::{MESSAGE_BYTES, Sharding, bytes_of, partition_of};
use crate::Prepared;

/// With a full piece around it, a record still fits a message of 1 MB.
const MAX_RECORD_BYTES: usize = 512 << 10;
/// A sorter names only the first few bad lines.
const SPELLED_REASONS: usize = 3;

/// One sorter's share of a batch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Piece {
    pub(super) source: Arc<str>,
    pub(super) first_row: u64,
    /// Per frame, its record's place in the batch and its line.
    pub(super) origins: Vec<(u32, u64)>,
    pub(super) values: Vec<Value>,
    pub(super) untimed: Vec<(u64, String)>,
    /// The rest is about the whole batch, and only one sorter hears of it.
    pub(super) unparsed: Vec<(u64, String)>,
    pub(super) records: u64,
    pub(super) seen: Vec<Arc<str>>,
    #[serde(skip)]
    bytes: usize,
}

impl Piece {
    /// At least its size in a message.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

#[derive(Default)]
pub struct Split {
    /// Each with its scope and sorter, in the order in which they are to be taken.
    pub pieces: Vec<((usize, u32), Piece)>,
    /// The records that are already known to join no trace.
    pub skipped: u64,
}

impl Sharding {
    /// `first_row` is the `$row` of the batch's first record. The same arguments always give the same pieces.
    pub fn split(&self, prepared: Prepared, first_row: u64) -> Split {
        let Prepared { source, lines, mut seen, mut unparsed, scopes, .. } = prepared;
        let (mut split, mut records) = (Split::default(), lines.len() as u64);
        for (scope, mut frames) in scopes.into_iter().enumerate() {
            let sorters = self.sorters(scope);
            let mut dealer = Dealer { source: &source, first_row, hands: vec![Vec::new(); sorters as usize] };
            let (width, anyone) = (frames.columns.len(), partition_of([&first_row.into()], sorters));
            split.skipped += frames.untimed.len() as u64;
            for (place, &record) in frames.records.iter().enumerate() {
                let (frame, line) = (&mut frames.values[place * width..][..width], lines[record as usize]);
                if bytes_of(frame) > MAX_RECORD_BYTES {
                    let limit = MAX_RECORD_BYTES >> 10;
                    unparsed
                        .push((line, format!("the fields in use exceed a cluster's limit of {limit} KiB a record")));
                    split.skipped += 1;
                    continue;
                }
                let sorter = self.programs[scope].key_columns().map_or(anyone, |columns| {
                    let key = || columns.iter().map(|&column| &frame[column]);
                    split.skipped += u64::from(!self.programs[scope].key_reads_row() && key().any(Value::is_null));
                    partition_of(key(), sorters)
                });
                let piece = dealer.room(sorter, bytes_of(frame));
                piece.origins.push((record, line));
                piece.values.extend(frame.iter_mut().map(std::mem::take));
            }
            dealer.add_bad_lines(anyone, frames.untimed, |piece| &mut piece.untimed);
            dealer.add_bad_lines(anyone, std::mem::take(&mut unparsed), |piece| &mut piece.unparsed);
            if records > 0 {
                let piece = dealer.room(anyone, seen.iter().map(|field| field.len() + 4).sum());
                (piece.records, piece.seen) = (std::mem::take(&mut records), std::mem::take(&mut seen));
            }
            for (sorter, hand) in (0..).zip(dealer.hands) {
                split.pieces.extend(hand.into_iter().map(|piece| ((scope, sorter), piece)));
            }
        }
        split
    }
}

struct Dealer<'a> {
    source: &'a Arc<str>,
    first_row: u64,
    hands: Vec<Vec<Piece>>,
}

impl Dealer<'_> {
    /// The sorter's open piece, which is about to grow by `bytes`.
    fn room(&mut self, sorter: u32, bytes: usize) -> &mut Piece {
        let hand = &mut self.hands[sorter as usize];
        if hand.last().is_none_or(|piece| piece.bytes > MESSAGE_BYTES) {
            let (source, bytes) = (self.source.clone(), self.source.len() + bytes_of(&[]));
            hand.push(Piece { source, first_row: self.first_row, bytes, ..Piece::default() });
        }
        let piece = hand.last_mut().expect("there is an open piece");
        piece.bytes += bytes;
        piece
    }

    fn add_bad_lines(
        &mut self,
        sorter: u32,
        lines: Vec<(u64, String)>,
        list: fn(&mut Piece) -> &mut Vec<(u64, String)>,
    ) {
        for (place, (line, reason)) in lines.into_iter().enumerate() {
            let reason: String = reason.chars().take(if place < SPELLED_REASONS { 1_000 } else { 0 }).collect();
            list(self.room(sorter, reason.len() + 12)).push((line, reason));
        }
    }
}
