//! Copies some traces to a new store, a piece at a time, while the old one goes on growing.

use hypermon_specs::Nanos;

use super::layout::STEP;
use super::{Cell, Change, Store, Trace, TraceIndex};
use crate::thresholds;
use crate::thresholds::BATCH;

/// About a third of a millisecond's work, if an engine reads them too.
const ROWS_PER_PIECE: usize = if thresholds::ARE_TINY { 2 } else { 2048 };
/// Looking at so many traces is as much work as copying a row.
const LOOKS_PER_ROW: usize = 16;

/// It goes round the old traces, and in each *pass* copies what they have gained since the one before.
#[derive(Default)]
pub(crate) struct Copier {
    /// For each old trace, its place in the copy, if it has one yet.
    places: Vec<TraceIndex>,
    /// For each value that the old store has interned, its cell in the copy, or else null.
    cells: Vec<Cell>,
    /// The old trace that it looks at next.
    next: usize,
}

pub(crate) struct Piece {
    pub changes: Vec<Change>,
    pub ends_a_pass: bool,
}

impl Copier {
    pub fn place_of(&self, old: TraceIndex) -> Option<TraceIndex> {
        self.places.get(old.index()).copied().filter(|&place| place != TraceIndex::NONE)
    }

    pub fn is_between_passes(&self) -> bool {
        self.next == 0
    }

    /// A trace that `is_kept` once must be so for good.
    pub fn piece(&mut self, old: &Store, new: &mut Store, is_kept: impl Fn(&Trace) -> bool) -> Piece {
        self.places.resize(old.traces.len(), TraceIndex::NONE);
        self.cells.resize(old.values.count(), Cell::NULL);
        new.cite_like(old);
        let mut changes = Vec::new();
        let mut looks_left = ROWS_PER_PIECE * LOOKS_PER_ROW;
        while let Some(trace) = old.traces.get(self.next) {
            if looks_left < 2 * LOOKS_PER_ROW || changes.len() == BATCH {
                return Piece { changes, ends_a_pass: false };
            }
            looks_left -= 1;
            if self.places[self.next] == TraceIndex::NONE && is_kept(trace) {
                self.places[self.next] = new.begin(trace.id, &old.key(TraceIndex::new(self.next)));
            }
            if let Some(place) = self.place_of(TraceIndex::new(self.next)) {
                let known = new.trace(place).rows.len();
                let cells = &trace.rows[known..trace.rows.len().min(known + looks_left / LOOKS_PER_ROW * old.width)];
                looks_left -= cells.len() / old.width * LOOKS_PER_ROW;
                self.append(cells, place, old, new);
                changes.extend(catch_up(&mut new.traces[place], place, trace, old.width));
                if new.trace(place).rows.len() < trace.rows.len() {
                    return Piece { changes, ends_a_pass: false };
                }
            }
            self.next += 1;
        }
        self.next = 0;
        Piece { changes, ends_a_pass: true }
    }

    #[inline]
    fn append(&mut self, cells: &[Cell], place: TraceIndex, old: &Store, new: &mut Store) {
        let rows = &mut new.traces[place].rows;
        let (known, room) = (rows.len(), rows.capacity());
        if known == 0 {
            rows.reserve_exact(cells.len());
        }
        rows.extend_from_slice(cells);
        new.row_cells += rows.capacity() - room;
        let first_value = old.layout.first_value();
        for row in rows[known..].chunks_exact_mut(old.width) {
            for cell in row[first_value..].iter_mut().filter(|cell| cell.is_interned()) {
                let translation = &mut self.cells[cell.interned_index()];
                if *translation == Cell::NULL {
                    *translation = new.values.cell(&old.values.value(*cell));
                }
                *cell = *translation;
            }
        }
    }
}

/// Brings the rest of a copy up to its rows. Under `step every`, its steps mean nothing until it has all of them.
fn catch_up(copy: &mut Trace, place: TraceIndex, original: &Trace, width: usize) -> Option<Change> {
    let (from, had_ended) = (copy.steps, copy.ended);
    let is_whole = copy.rows.len() == original.rows.len();
    copy.steps = if is_whole { original.steps } else { (copy.rows.len() / width) as u32 };
    copy.ended = is_whole && original.ended;
    copy.touched = original.touched;
    let change = Change { trace: place, from, to: copy.steps, ended: copy.ended, recent: Change::NOT_RECENT };
    (copy.steps > 0 && (copy.steps != from || copy.ended != had_ended)).then_some(change)
}

impl Store {
    /// Makes a position, or a step under `step every`, mean here what it does there.
    fn cite_like(&mut self, old: &Store) {
        for source in &old.sources.names()[self.sources.names().len()..] {
            self.sources.number(source);
        }
        self.timeline.follow(&old.timeline);
    }

    /// For a whole copy that takes the place of `old`.
    pub fn succeed(&mut self, old: &mut Store) {
        self.silence = std::mem::take(&mut old.silence);
        if !self.layout.deadlines.is_empty() {
            for trace in self.traces.iter().filter(|trace| !trace.ended) {
                self.silence.wake_by(trace.id, Nanos::MIN);
            }
        }
        if !self.stepped {
            return self.align_ids();
        }
        // The intervals in which only evicted traces had events are gaps now.
        let lengths: Vec<u64> =
            self.indexes().map(|index| if self.trace(index).steps == 0 { 0 } else { self.length(index) }).collect();
        let timeline = std::mem::take(&mut self.timeline);
        for row in self.traces.iter_mut().flat_map(|trace| trace.rows.chunks_exact_mut(self.width)) {
            row[STEP].0 = timeline.interval(row[STEP].0 as u32);
        }
        self.finish_import(&lengths);
    }
}
