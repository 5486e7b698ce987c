//! Takes the frames of a plain program a column at a time. The traces come out as if shaping had streamed them.

use std::ops::Range;

use hypermon_stored::Doubts;

use crate::panel::Panel;
use crate::shaping::{Prepared, Shaper};
use crate::store::{Rows, Store, TraceIndex};

/// Some frames of one scope in a batch.
pub(crate) struct Span<'a> {
    pub prepared: &'a mut Prepared,
    pub scope: usize,
    pub places: Range<usize>,
}

impl Span<'_> {
    /// The part that any thread can do: it looks up the traces and the values that are known. `source` is the store's
    /// number for the batch's source.
    pub fn look_up(&mut self, shaper: &Shaper, store: &Store, source: usize) -> Rows {
        let Prepared { scopes, lines, .. } = self.prepared;
        let frames = &mut scopes[self.scope];
        frames.work_out_prints();
        let lines = frames.records[self.places.clone()].iter().map(|&record| lines[record as usize]);
        let traces = shaper.traces_of(frames, self.places.clone());
        store.rows_of(source, (&traces, lines), frames.at(self.places.clone()), frames.columns.len())
    }

    /// The ordered part: it adds those that are new. Returns how many of the frames are steps.
    pub fn complete(self, rows: &mut Rows, shaper: &mut Shaper, panel: &mut Panel, doubts: &mut Doubts) -> u64 {
        let Prepared { scopes, lines, source, .. } = self.prepared;
        let frames = &mut scopes[self.scope];
        let width = frames.columns.len();
        let mut steps = self.places.len() as u64;
        for (place, trace) in self.places.clone().zip(&mut rows.traces).filter(|(_, trace)| **trace == TraceIndex::NONE)
        {
            let position = (&*source, lines[frames.records[place] as usize]);
            let frame = (&mut frames.values[place * width..][..width], &mut frames.prints[place * width..][..width]);
            match shaper.place(position, frame, panel, doubts).and_then(|id| panel.traces.store.find(id)) {
                Some(found) => *trace = found,
                None => steps -= 1,
            }
        }
        frames.taken = self.places.end;
        panel.traces.store.complete(rows, frames.at(self.places).0);
        steps
    }
}

/// Takes what is left of a scope's frames. The examiners hear of them in the usual batches.
pub(crate) fn take(prepared: &mut Prepared, scope: usize, shaper: &mut Shaper, panel: &mut Panel, doubts: &mut Doubts) {
    doubts.add(&std::mem::take(&mut prepared.scopes[scope].doubts));
    let count = prepared.scopes[scope].records.len();
    while prepared.scopes[scope].taken < count {
        let first = prepared.scopes[scope].taken;
        let source = panel.traces.store.sources.number(&prepared.source);
        let mut span = Span { prepared, scope, places: first..count.min(first + panel.room()) };
        let mut rows = span.look_up(shaper, &panel.traces.store, source);
        span.complete(&mut rows, shaper, panel, doubts);
        panel.take_rows(&rows, shaper.now());
    }
}
