//! The retained traces of one scope, as rows of cells. Engines and witnesses read nothing else.

mod change;
mod copier;
mod layout;
mod position;
mod queue;
mod rows;
mod silence;
mod sources;
mod timeline;
mod trace_set;
mod transfer;
mod wave;

use std::sync::Arc;

use hashbrown::HashMap;
use hypermon_specs::{Value, index_type};

pub(crate) use change::Change;
pub(crate) use copier::Copier;
pub(crate) use layout::{Layout, Term};
use layout::{POSITION, STEP};
pub(crate) use position::Position;
use queue::Queue;
use rows::Rows;
use silence::Silence;
pub(crate) use sources::Sources;
use timeline::Timeline;
pub(crate) use trace_set::TraceSet;

use crate::TraceId;
pub(crate) use crate::cell::Cell;
use crate::cell::Interner;

index_type! {
    /// A trace's place in its store. Eviction renumbers these, but not [`Trace::id`].
    pub(crate) struct TraceIndex(u32);
}

impl TraceIndex {
    /// No trace has this place.
    pub const NONE: Self = Self(u32::MAX);
}

#[derive(Clone, Default)]
pub(crate) struct Trace {
    pub id: TraceId,
    /// Its key's place in the store. The pieces that windows cut from a trace share it.
    pub key: u32,
    /// The steps that hold an event, row after row.
    pub rows: Vec<Cell>,
    /// Its length in steps, empty ones included.
    pub steps: u32,
    pub ended: bool,
    /// Whether it has changed since the engines last read it.
    pub unread: bool,
    /// The clock at its newest event.
    pub touched: f64,
}

pub(crate) struct Store {
    pub layout: Arc<Layout>,
    pub traces: Vec<Trace>,
    pub values: Interner,
    pub silence: Silence,
    pub sources: Sources,
    /// For each of a step's values, its column.
    pub step_columns: Vec<usize>,
    /// While a counting property is judged, every trace counts as ended.
    closed: bool,
    queue: Queue,
    /// Key after key, all of `key_width` cells.
    keys: Vec<Cell>,
    key_width: usize,
    width: usize,
    /// Whether the scope has `step every`, so that steps are intervals of the clock and may be empty.
    stepped: bool,
    empty_row: Vec<Cell>,
    timeline: Timeline,
    /// Ids are mostly consecutive, so that an index is the id less this; the other traces are in `strays`.
    id_offset: u64,
    strays: HashMap<TraceId, TraceIndex>,
    row_cells: usize,
}

impl Store {
    pub fn new(layout: Arc<Layout>) -> Self {
        let mut values = Interner::default();
        let mut empty_row = vec![Cell::NULL; layout.first_value() + layout.slots.len()];
        empty_row.extend(layout.derived.iter().map(|expr| values.cell(&expr.evaluate(&|_| Value::Null))));
        empty_row.resize(layout.width(), Cell::NULL);
        Self {
            step_columns: layout.step_columns(),
            width: layout.width(),
            stepped: layout.longest_gap.is_some(),
            layout,
            traces: Vec::new(),
            values,
            silence: Silence::default(),
            closed: false,
            queue: Queue::default(),
            keys: Vec::new(),
            key_width: 0,
            empty_row,
            timeline: Timeline::default(),
            sources: Sources::default(),
            id_offset: 0,
            strays: HashMap::new(),
            row_cells: 0,
        }
    }

    pub fn make_room(&mut self, traces: usize) {
        let more = traces.saturating_sub(self.traces.len());
        self.traces.reserve(more);
        self.keys.reserve(more * self.key_width);
    }

    /// Adds a trace that has no steps yet.
    pub fn begin(&mut self, id: TraceId, key: &[Value]) -> TraceIndex {
        let index = TraceIndex::new(self.traces.len());
        if self.traces.len() == self.strays.len() {
            self.id_offset = id.0.wrapping_sub(index.0.into());
        }
        if id.0.wrapping_sub(self.id_offset) != u64::from(index.0) {
            self.strays.insert(id, index);
        }
        self.key_width = key.len();
        self.keys.extend(key.iter().map(|value| self.values.cell(value)));
        self.traces.push(Trace { id, key: index.0, touched: f64::MIN, ..Trace::default() });
        index
    }

    #[inline(always)]
    fn likely_index(&self, id: TraceId) -> usize {
        id.0.wrapping_sub(self.id_offset) as usize
    }

    #[inline(always)]
    pub fn find(&self, id: TraceId) -> Option<TraceIndex> {
        match self.traces.get(self.likely_index(id)) {
            Some(trace) if trace.id == id => Some(TraceIndex::new(self.likely_index(id))),
            _ => self.strays.get(&id).copied(),
        }
    }

    /// The step of a clock interval. Intervals come in order.
    pub fn step_of(&mut self, interval: u64) -> u32 {
        self.timeline.extend(interval, self.layout.longest_gap.unwrap_or(0))
    }

    /// The step as users count it, with no gap shortened.
    pub fn shown_step(&self, step: u32) -> u64 {
        self.timeline.interval(step)
    }

    pub fn key(&self, index: TraceIndex) -> Vec<Value> {
        let cells = &self.keys[self.trace(index).key as usize * self.key_width..][..self.key_width];
        cells.iter().map(|&cell| self.values.value(cell)).collect()
    }

    pub fn length(&self, index: TraceIndex) -> u64 {
        self.shown_step(self.trace(index).steps - 1) + 1
    }

    #[inline]
    pub fn trace(&self, index: TraceIndex) -> &Trace {
        &self.traces[index]
    }

    #[inline]
    pub fn is_stepped(&self) -> bool {
        self.stepped
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    pub fn empty_row(&self) -> &[Cell] {
        &self.empty_row
    }

    pub fn indexes(&self) -> impl Iterator<Item = TraceIndex> + use<> {
        TraceIndex::all(self.traces.len())
    }

    #[inline]
    pub fn has_ended(&self, index: TraceIndex) -> bool {
        self.closed || self.trace(index).ended
    }

    pub fn rows(&self, index: TraceIndex) -> std::slice::ChunksExact<'_, Cell> {
        self.trace(index).rows.chunks_exact(self.width)
    }

    /// All but so many of the first.
    #[inline]
    pub fn rows_from(&self, index: TraceIndex, first: usize) -> std::slice::ChunksExact<'_, Cell> {
        self.trace(index).rows.get(first * self.width..).unwrap_or_default().chunks_exact(self.width)
    }

    /// The step of a row under `step every`.
    pub fn row_step(&self, row: &[Cell]) -> Option<u32> {
        self.stepped.then(|| row[STEP].0 as u32)
    }

    /// Moves a row of a trace that is being cut to a window `steps` earlier.
    pub fn shift_row(row: &mut [Cell], steps: u32) {
        row[STEP].0 -= u64::from(steps);
    }

    /// The first row at or after `step`, under `step every`.
    fn row_from(&self, trace: &Trace, step: u32) -> Option<usize> {
        let count = trace.rows.len() / self.width;
        let is_before = |row: usize| trace.rows[row * self.width + STEP].0 < u64::from(step);
        let mut low = if count > 1 && is_before(count - 2) { count - 1 } else { 0 };
        let mut high = count;
        while low < high {
            let middle = (low + high) / 2;
            if is_before(middle) { low = middle + 1 } else { high = middle }
        }
        (low < count).then_some(low * self.width)
    }

    /// How many of a trace's rows lie before `step`.
    pub fn rows_before(&self, index: TraceIndex, step: u32) -> usize {
        let trace = self.trace(index);
        if self.stepped { self.row_from(trace, step).unwrap_or(trace.rows.len()) / self.width } else { step as usize }
    }

    /// The first step from `step` on that holds an event, or else the trace's length.
    #[inline]
    pub fn next_event(&self, index: TraceIndex, step: u32) -> u32 {
        if !self.stepped {
            return step;
        }
        let trace = self.trace(index);
        self.row_from(trace, step).map_or(trace.steps, |start| trace.rows[start + STEP].0 as u32)
    }

    /// The row of the event at `step`, if there is one.
    #[inline(always)]
    pub fn event(&self, index: TraceIndex, step: u32) -> Option<&[Cell]> {
        let trace = self.trace(index);
        let start = match self.stepped {
            false => step as usize * self.width,
            true => self.row_at(trace, step)?,
        };
        trace.rows.get(start..start + self.width)
    }

    #[inline(never)]
    fn row_at(&self, trace: &Trace, step: u32) -> Option<usize> {
        self.row_from(trace, step).filter(|start| trace.rows[start + STEP].0 == u64::from(step))
    }

    #[inline(always)]
    pub fn row(&self, index: TraceIndex, step: u32) -> &[Cell] {
        self.event(index, step).unwrap_or(&self.empty_row)
    }

    #[inline]
    pub fn read(&self, index: TraceIndex, row: &[Cell], term: Term) -> Cell {
        match term {
            Term::Column(column) => row[column],
            Term::Constant(cell) => cell,
            other => self.read_whole_trace(index, other),
        }
    }

    #[inline(never)]
    fn read_whole_trace(&self, index: TraceIndex, term: Term) -> Cell {
        match term {
            Term::Last(column) => self.row(index, self.trace(index).steps - 1)[column],
            Term::Length => Cell::count(self.length(index)),
            _ => Cell::count(index.0.into()),
        }
    }

    pub fn position(&self, row: &[Cell]) -> (&Arc<str>, u64) {
        let position = Position(row[POSITION].0);
        (&self.sources.names()[position.source()], position.line())
    }

    /// Lets `judge` see `traces` in place of the store's own, all of them as ended.
    pub fn with_closed<T>(&mut self, traces: Option<Vec<Trace>>, judge: impl FnOnce(&Self) -> T) -> T {
        let own =
            traces.map(|traces| (std::mem::replace(&mut self.traces, traces), std::mem::take(&mut self.timeline)));
        self.closed = true;
        let result = judge(self);
        self.closed = false;
        if let Some((traces, timeline)) = own {
            self.traces = traces;
            self.timeline = timeline;
        }
        result
    }

    /// It looks at every trace.
    pub fn events(&self) -> u64 {
        self.traces.iter().map(|trace| (trace.rows.len() / self.width) as u64).sum()
    }

    pub fn bytes(&self) -> usize {
        (self.row_cells + self.keys.len()) * size_of::<Cell>()
            + self.traces.capacity() * size_of::<Trace>()
            + self.strays.allocation_size()
            + self.silence.bytes()
            + self.values.bytes()
    }
}
