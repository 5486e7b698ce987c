//! Takes several batches at once, on every core. The traces come out as if the batches had been pushed one by one.
//!
//! First, all threads look up the traces and the values that are known. One thread then adds those that are new, in
//! their order. Last, each thread appends the steps of some of the traces.

use hypermon_stored::Doubts;

use crate::crew::Crew;
use crate::monitor::Monitor;
use crate::panel::Panel;
use crate::shaping::{Prepared, Shaper};
use crate::store::TraceIndex;

/// There is room for so many traces from the first wave on. Growing their lists would hold up every thread, and room that
/// is never written takes no memory.
const ROOM_FOR_TRACES: usize = 1 << 19;

impl Monitor {
    /// Whether [`Monitor::push_wave`] would be faster than pushing batch after batch.
    pub fn takes_waves(&self) -> bool {
        let can_wait = |(shaper, panel): (&Shaper, &Panel)| shaper.is_plain() && panel.can_wait();
        self.spill.is_none() && self.shapers.iter().zip(&self.panels).all(can_wait)
    }

    /// The batches must be whole.
    pub fn push_wave(&mut self, wave: &mut [Prepared]) {
        if !self.takes_waves() || !wave.iter().all(|prepared| self.preparer().fits(&prepared.scopes)) {
            return wave.iter_mut().for_each(|prepared| _ = self.push_until(prepared, f64::INFINITY));
        }
        for prepared in &mut *wave {
            if let Some(counts) = prepared.counts.take() {
                self.counters.count(&counts);
            }
        }
        for (scope, (shaper, panel)) in self.shapers.iter_mut().zip(&mut self.panels).enumerate() {
            let doubts = self.counters.of_scope(&panel.traces.identity);
            take(wave, scope, (shaper, panel), doubts, &self.options.crew);
        }
    }
}

fn take(
    wave: &mut [Prepared],
    scope: usize,
    (shaper, panel): (&mut Shaper, &mut Panel),
    doubts: &mut Doubts,
    crew: &Crew,
) {
    panel.enter();
    shaper.make_room(ROOM_FOR_TRACES);
    panel.make_room(ROOM_FOR_TRACES);
    let sources: Vec<usize> = wave.iter().map(|prepared| panel.traces.store.sources.number(&prepared.source)).collect();
    let store = &panel.traces.store;
    let mut all_rows = crew.map(wave.iter_mut().zip(sources).collect(), |(prepared, source)| {
        prepared.scopes[scope].work_out_prints();
        let frames = &prepared.scopes[scope];
        let lines = frames.records.iter().map(|&record| prepared.lines[record as usize]);
        let traces = shaper.traces_of(frames);
        store.rows_of(source, (&traces, lines), (&frames.values, &frames.prints), frames.columns.len())
    });
    let mut events = 0;
    for (prepared, rows) in wave.iter_mut().zip(&mut all_rows) {
        let frames = &mut prepared.scopes[scope];
        doubts.add(&std::mem::take(&mut frames.doubts));
        frames.taken = frames.records.len();
        events += frames.taken as u64;
        for (place, trace) in rows.traces.iter_mut().enumerate().filter(|(_, trace)| **trace == TraceIndex::NONE) {
            let placed = shaper.place((&prepared.source, &prepared.lines), (frames, place), panel, doubts);
            match placed.and_then(|id| panel.traces.store.find(id)) {
                Some(found) => *trace = found,
                None => events -= 1,
            }
        }
        panel.traces.store.complete(rows, &frames.values);
    }
    let changes = panel.traces.store.enter_wave(&all_rows, shaper.now(), crew);
    panel.note_entered(changes, events);
}
