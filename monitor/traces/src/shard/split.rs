//! Deals the records of a batch to the dispatchers, by trace key.

use std::sync::Arc;

use hypermon_specs::{ConcernKind, Remainders, Spelled, Value};
use hypermon_stored::{BatchCounts, Doubts, Share};

use super::{MESSAGE_BYTES, Sharding, bytes_of, partition_of};
use crate::Prepared;

/// With a full share around it, a record still fits a message of 1 MB.
const MAX_RECORD_BYTES: usize = 512 << 10;

/// A share, with at least its size in a message.
#[derive(Clone)]
pub struct SizedShare {
    pub share: Share,
    pub bytes: usize,
}

#[derive(Default)]
pub struct Split {
    /// Each with its scope and dispatcher, in the order in which they are to be taken.
    pub shares: Vec<((usize, u32), SizedShare)>,
    /// The records that are already known to join no trace.
    pub skipped: u64,
}

impl Sharding {
    /// `first_row` is the `$row` of the batch's first record. The same arguments always give the same shares.
    pub fn split(&self, mut prepared: Prepared, first_row: u64) -> Split {
        prepared.cite_from(first_row);
        let Prepared { source, lines, mut counts, scopes, .. } = prepared;
        let mut split = Split::default();
        for (scope, mut frames) in scopes.into_iter().enumerate() {
            let dispatchers = self.dispatchers(scope);
            let mut dealer = Dealer { source: &source, first_row, hands: vec![Vec::new(); dispatchers as usize] };
            let (width, anyone) = (frames.columns.len(), partition_of([&first_row.into()], dispatchers));
            split.skipped += frames.doubts.count(ConcernKind::NoTime);
            for (place, &record) in frames.records.iter().enumerate() {
                let (frame, line) = (&mut frames.values[place * width..][..width], lines[record as usize]);
                if bytes_of(frame) > MAX_RECORD_BYTES {
                    let limit = MAX_RECORD_BYTES >> 10;
                    let reason = format!("the fields in use exceed a cluster's limit of {limit} KiB a record");
                    frames.doubts.note(ConcernKind::Unparsed, &source, line, &reason);
                    split.skipped += 1;
                    continue;
                }
                let dispatcher = self.programs[scope].key_columns().map_or(anyone, |columns| {
                    let key = || columns.iter().map(|&column| &frame[column]);
                    split.skipped += u64::from(!self.programs[scope].key_needs_order() && key().any(Value::is_null));
                    partition_of(key(), dispatchers)
                });
                let share = dealer.room(dispatcher, bytes_of(frame));
                share.origins.push((record, line));
                share.values.extend(frame.iter_mut().map(std::mem::take));
            }
            if counts.is_some() || !frames.doubts.list().is_empty() {
                let share = dealer.room(anyone, doubt_bytes(&frames.doubts) + counts.as_ref().map_or(0, count_bytes));
                share.doubts = frames.doubts;
                share.counts = counts.take();
            }
            for (dispatcher, hand) in (0..).zip(dealer.hands) {
                split.shares.extend(hand.into_iter().map(|share| ((scope, dispatcher), share)));
            }
        }
        split
    }
}

struct Dealer<'a> {
    source: &'a Arc<str>,
    first_row: u64,
    hands: Vec<Vec<SizedShare>>,
}

impl Dealer<'_> {
    /// The dispatcher's open share, which is about to grow by `bytes`.
    fn room(&mut self, dispatcher: u32, bytes: usize) -> &mut Share {
        let hand = &mut self.hands[dispatcher as usize];
        if hand.last().is_none_or(|sized| sized.bytes > MESSAGE_BYTES) {
            let share = Share { source: self.source.clone(), first_row: self.first_row, ..Share::default() };
            hand.push(SizedShare { share, bytes: self.source.len() + bytes_of(&[]) });
        }
        let sized = hand.last_mut().expect("there is an open share");
        sized.bytes += bytes;
        &mut sized.share
    }
}

/// Room for the numbers and names around one text.
const AROUND_A_TEXT: usize = 64;

fn doubt_bytes(doubts: &Doubts) -> usize {
    let examples = doubts.list().iter().flat_map(|doubted| &doubted.examples);
    examples.map(|example| example.file.len() + example.reason.len() + AROUND_A_TEXT).sum()
}

fn count_bytes(counts: &BatchCounts) -> usize {
    let fields: usize = counts.fields.iter().map(|(field, _)| field.len() + 4).sum();
    let spelled = |spelled: &Spelled| spelled.field.len() + spelled.file.len() + Remainders::BYTES + AROUND_A_TEXT;
    let spellings: usize = counts.spellings.iter().map(spelled).sum();
    counts.input.len() + AROUND_A_TEXT + fields + spellings + doubt_bytes(&counts.doubts)
}
