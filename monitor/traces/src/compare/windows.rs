//! Cuts traces to the windows in which a counting property is judged.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::shaping::interval;
use crate::store::{Cell, Store, Trace, TraceIndex};

pub(super) struct Windows {
    pub seconds: f64,
    time: usize,
    /// The traces with rows that no judged window has held, each with the first such row.
    unjudged: BTreeMap<TraceIndex, usize>,
}

impl Windows {
    pub fn new(seconds: f64, time: usize) -> Self {
        Self { seconds, time, unjudged: BTreeMap::new() }
    }

    /// Notes that a trace has new rows, from `row` on.
    pub fn note(&mut self, trace: TraceIndex, row: usize) {
        self.unjudged.entry(trace).or_insert(row);
    }

    pub fn reset(&mut self) {
        self.unjudged.clear();
    }

    /// Per window in `range`, what each trace did in it.
    pub fn cut(&mut self, store: &Store, range: Range<i64>) -> BTreeMap<i64, Vec<Trace>> {
        let mut windows: BTreeMap<i64, Vec<Trace>> = BTreeMap::new();
        self.unjudged.retain(|&index, first_row| {
            let (whole, mut first_later) = (store.trace(index), None);
            for (place, row) in store.rows(index).enumerate().skip(*first_row) {
                let window = interval(store.values.number(row[self.time]), self.seconds);
                if window >= range.end {
                    first_later.get_or_insert(place);
                } else if window >= range.start {
                    let cuts = windows.entry(window).or_default();
                    if cuts.last().is_none_or(|cut| cut.id != whole.id) {
                        cuts.push(Trace { rows: Vec::new(), ..*whole });
                    }
                    cuts.last_mut().into_iter().for_each(|cut| cut.rows.extend(row));
                }
            }
            first_later.inspect(|&later| *first_row = later).is_some()
        });
        windows.values_mut().for_each(|cuts| renumber_steps(cuts, store));
        windows
    }
}

/// Under `step every`, a window's steps run from its first event to its last.
fn renumber_steps(cuts: &mut [Trace], store: &Store) {
    let width = store.layout.width();
    let steps =
        || cuts.iter().flat_map(|cut| cut.rows.chunks_exact(width)).filter_map(|row: &[Cell]| store.row_step(row));
    let span = steps().min().zip(steps().max());
    for cut in cuts {
        cut.steps = match span {
            Some((first, last)) => {
                cut.rows.chunks_exact_mut(width).for_each(|row| Store::shift_row(row, first));
                cut.steps.min(last + 1) - first
            }
            None => (cut.rows.len() / width) as u32,
        };
    }
}
