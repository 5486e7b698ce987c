//! Gathers steps and ends, and enters them into the store a batch at a time.

use hypermon_specs::Value;

use super::layout::STEP;
use super::{Cell, Position, Store, Trace, TraceIndex};
use crate::cell::Print;
use crate::{Step, TraceId};

const MOST_FIRST_ROWS: usize = 32;

#[derive(Default)]
pub(super) struct Queue {
    entries: Vec<Entry>,
    /// The cells before `entered` are the *recent rows*: copies of what was entered since the engines last read, which
    /// are quicker to reach here than in their traces. After them comes one row for each step among `entries`.
    rows: Vec<Cell>,
    entered: usize,
    /// The values that are still to be interned, each with its place in `rows`.
    long_values: Vec<(usize, Value)>,
    /// The places in `rows` that are to get the cell above them.
    echoes: Vec<usize>,
}

/// A step or the end of a trace.
struct Entry {
    id: TraceId,
    /// `None` for an end.
    time: Option<f64>,
}

impl Queue {
    #[inline(always)]
    fn add(&mut self, value: &Value, print: Print) {
        if !print.is_exact() {
            self.long_values.push((self.rows.len(), value.clone()));
        }
        self.rows.push(print.cell());
    }

    #[inline(always)]
    fn add_value_or_echo(&mut self, step: &Step<'_>, place: usize, has_row_above: bool) {
        if has_row_above && step.echoes.get(place) == Some(&true) {
            self.echoes.push(self.rows.len());
            self.rows.push(Cell::NULL);
        } else {
            self.add(&step.values[place], step.print(place));
        }
    }
}

impl Store {
    /// The step can be read only after the next [`Store::enter`].
    #[inline(always)]
    pub fn queue_step(&mut self, step: &Step<'_>) {
        let number = step.interval.map_or(0, |interval| self.step_of(interval));
        if let Some(&shortest) = self.layout.deadlines.first() {
            self.silence.hear(step.trace, step.time, shortest);
        }
        self.queue_row(step, number.into());
    }

    /// `number` is the step, which is stored only under `step every`.
    #[inline(always)]
    pub(super) fn queue_row(&mut self, step: &Step<'_>, number: u64) {
        let position = Position::new(self.sources.number(step.source), step.line);
        let queue = &mut self.queue;
        let has_row_above = !queue.rows.is_empty();
        queue.entries.push(Entry { id: step.trace, time: Some(step.time) });
        queue.rows.push(Cell(position.0));
        if self.stepped {
            queue.rows.push(Cell(number));
        }
        for &place in &self.layout.compared {
            queue.add_value_or_echo(step, place, has_row_above);
        }
        if !self.layout.derived.is_empty() {
            self.queue_derived(step.values);
        }
        for &place in &self.layout.observed {
            self.queue.add_value_or_echo(step, place, has_row_above);
        }
    }

    #[inline(never)]
    fn queue_derived(&mut self, values: &[Value]) {
        for expr in &self.layout.derived {
            let value = expr.evaluate(&|&slot| values[self.layout.compared[slot]].clone());
            self.queue.add(&value, Print::of(&value));
        }
    }

    pub fn queue_end(&mut self, id: TraceId) {
        self.queue.entries.push(Entry { id, time: None });
    }

    /// Enters all that is queued. Before each entry, `entering` hears of its trace and, if it is a step, of its place
    /// among the recent rows.
    #[inline]
    pub fn enter(&mut self, mut entering: impl FnMut(TraceIndex, &mut Trace, Option<(u32, &[Cell])>)) {
        let mut queue = std::mem::take(&mut self.queue);
        self.values.intern_all(&queue.long_values, &mut queue.rows);
        let full_width = self.layout.full_width();
        for echo in queue.echoes.drain(..) {
            queue.rows[echo] = queue.rows[echo - full_width];
        }
        self.prefetch_rows(&queue.entries);

        let usual_rows = self.usual_rows();
        let width = self.width;
        let mut start = queue.entered;
        for &Entry { id, time } in &queue.entries {
            let step = time.map(|time| (time, start as u32, &queue.rows[start..][..full_width]));
            start += if step.is_some() { full_width } else { 0 };
            let Some(index) = self.find(id) else { continue };
            let trace = &mut self.traces[index];
            entering(index, trace, step.map(|(_, start, row)| (start, row)));
            let Some((time, _, row)) = step else {
                trace.ended = true;
                continue;
            };
            if self.stepped {
                trace.steps = row[STEP].0 as u32;
            }
            self.row_cells += trace.append(&row[..width], usual_rows, time);
        }
        queue.entries.clear();
        queue.entered = start;
        queue.long_values.clear();
        self.queue = queue;
    }

    #[inline(always)]
    pub fn recent_row(&self, place: u32) -> Option<&[Cell]> {
        self.queue.rows.get(place as usize..)?.get(..self.width)
    }

    /// Must be called only while the queue is empty.
    pub fn forget_recent_rows(&mut self) {
        self.queue.rows.clear();
        self.queue.entered = 0;
    }

    /// Has the processor fetch the room for all these rows at once.
    fn prefetch_rows(&mut self, entries: &[Entry]) {
        for entry in entries {
            let index = self.likely_index(entry.id);
            if let Some(trace) = self.traces.get_mut(index) {
                prefetch_row(&mut trace.rows, self.width);
            }
        }
    }

    /// The median length of a few traces that are old enough to have reached theirs, even if most are under way at once.
    pub(super) fn usual_rows(&self) -> usize {
        let Some(older) = self.traces[self.traces.len() / 4..].first_chunk::<5>() else { return 1 };
        let mut cells = older.each_ref().map(|trace| trace.rows.len());
        cells.sort_unstable();
        (cells[2] / self.width).clamp(1, MOST_FIRST_ROWS)
    }
}

/// The room for the next row cannot be read yet, but writing fetches it too.
#[inline(always)]
pub(super) fn prefetch_row(rows: &mut Vec<Cell>, width: usize) {
    if let Some([first, .., last]) = rows.spare_capacity_mut().get_mut(..width) {
        first.write(Cell::NULL);
        last.write(Cell::NULL);
    }
}

impl Trace {
    /// Makes `row` its next step. Returns the cells of room that it added.
    #[inline(always)]
    pub(super) fn append(&mut self, row: &[Cell], usual_rows: usize, time: f64) -> usize {
        let rows = &mut self.rows;
        let added = if rows.capacity() - rows.len() < row.len() { grow(rows, row.len(), usual_rows) } else { 0 };
        // A copy of a length that is known when compiling needs no call.
        match *row {
            [a, b] => rows.extend_from_slice(&[a, b]),
            [a, b, c] => rows.extend_from_slice(&[a, b, c]),
            [a, b, c, d] => rows.extend_from_slice(&[a, b, c, d]),
            _ => rows.extend_from_slice(row),
        }
        self.steps = self.steps.wrapping_add(1);
        self.touched = if time > self.touched { time } else { self.touched };
        added
    }
}

/// A trace gets room for the usual length at once; after that, growing by half keeps the slack small. Returns the cells
/// added.
#[cold]
fn grow(rows: &mut Vec<Cell>, width: usize, usual_rows: usize) -> usize {
    let more = if rows.is_empty() { usual_rows } else { (rows.len() / width / 2).max(7) } * width;
    rows.reserve_exact(more);
    more
}
