//! Merges sources by time. Each keeps its own order, and is open only while its records are due.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use hypermon_adapters::Reader;
use hypermon_traces::Prepared;

use super::{Piece, Run};

struct Open {
    reader: Reader,
    prepared: Option<Prepared>,
}

pub(super) fn read(run: &mut Run<'_>) -> Result<()> {
    let mut open: Vec<Option<Open>> = run.sources.iter().map(|_| None).collect();
    let mut due = BinaryHeap::new();
    for place in 0..open.len() {
        // A pipe cannot be read twice, so it is not looked into first.
        let time = if run.sources[place].size().is_some() { first_time(run, place)? } else { f64::NEG_INFINITY };
        due.push(Reverse((sortable(time), place, time.to_bits())));
    }
    while let Some(Reverse((_, place, _))) = due.pop() {
        let until = due.peek().map_or(f64::INFINITY, |&Reverse((_, next, bits))| {
            // At equal times, the source that was given first goes first.
            if place < next { f64::from_bits(bits) } else { f64::from_bits(bits).next_down() }
        });
        let mut source = match open[place].take() {
            Some(source) => source,
            None => Open { reader: run.sources[place].open(&run.request)?, prepared: None },
        };
        if let Some(time) = push_until(run, place, &mut source, until)? {
            due.push(Reverse((sortable(time), place, time.to_bits())));
            open[place] = Some(source);
        }
    }
    Ok(())
}

/// Returns the time of the source's next record, if it has one.
fn push_until(run: &mut Run<'_>, place: usize, source: &mut Open, until: f64) -> Result<Option<f64>> {
    loop {
        let prepared = match &mut source.prepared {
            Some(prepared) => prepared,
            vacant => {
                let Some(chunk) = source.reader.next().transpose()? else { return Ok(None) };
                let piece = Piece::new(place, chunk, run.monitor.preparer());
                run.count(&piece);
                vacant.insert(piece.prepared)
            }
        };
        let next = run.monitor.push_until(prepared, until);
        run.pass_on_findings()?;
        if next.is_some() {
            return Ok(next);
        }
        source.prepared = None;
    }
}

fn first_time(run: &Run<'_>, place: usize) -> Result<f64> {
    let first = run.sources[place].open(&run.request)?.next().transpose()?;
    let prepared = first.map(|chunk| Piece::new(place, chunk, run.monitor.preparer()).prepared);
    Ok(prepared.and_then(|prepared| run.monitor.traces().first_time(&prepared)).unwrap_or(f64::NEG_INFINITY))
}

/// An integer that orders as `time` does.
fn sortable(time: f64) -> i64 {
    let bits = (time + 0.0).to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}
