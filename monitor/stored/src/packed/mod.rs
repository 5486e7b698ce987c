//! The form in which a [`Batch`] is logged. A daemon writes one for all that it reads, so it is short and quick to make.

mod series;
mod values;

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::batch::{Batch, Frames};
use crate::counters::{BatchCounts, Doubts};
use series::Series;

#[derive(Serialize, Deserialize)]
pub struct PackedBatch<'a> {
    source: Arc<str>,
    lines: Vec<Series>,
    counts: Cow<'a, Option<BatchCounts>>,
    scopes: Vec<PackedFrames<'a>>,
    first_row: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct PackedFrames<'a> {
    identity: Arc<str>,
    columns: Arc<[String]>,
    records: Vec<Series>,
    values: ByteBuf,
    doubts: Cow<'a, Doubts>,
    taken: usize,
}

impl<'a> Batch<'a> {
    pub fn pack(self) -> PackedBatch<'a> {
        let mut scopes = Vec::new();
        for Frames { identity, columns, records, values, doubts, taken } in self.scopes {
            let values = values::pack(&values, columns.len()).into();
            scopes.push(PackedFrames { identity, columns, records: series::pack(&records), values, doubts, taken });
        }
        let lines = series::pack(&self.lines);
        PackedBatch { source: self.source, lines, counts: self.counts, scopes, first_row: self.first_row }
    }
}

impl<'a> PackedBatch<'a> {
    /// `None` if its values cannot be read. Other damage is for the checksum around it to find.
    pub fn unpack(self) -> Option<Batch<'a>> {
        let mut scopes = Vec::new();
        for PackedFrames { identity, columns, records, values, doubts, taken } in self.scopes {
            let records = series::unpack(&records)?;
            let values = values::unpack(&values, columns.len(), records.len())?;
            scopes.push(Frames { identity, columns, records: records.into(), values: values.into(), doubts, taken });
        }
        let lines = series::unpack(&self.lines)?.into();
        Some(Batch { source: self.source, lines, counts: self.counts, scopes, first_row: self.first_row })
    }
}
