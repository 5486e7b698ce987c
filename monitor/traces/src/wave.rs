//! Takes several batches at once, on every core. The traces come out as if the batches had been pushed one by one.
//!
//! First, all threads look up the traces and the values that are known. One thread then adds those that are new, in
//! their order. Last, each thread appends the steps of some of the traces.

use hypermon_stored::Doubts;

use crate::columns::Span;
use crate::crew::Crew;
use crate::monitor::Monitor;
use crate::panel::Panel;
use crate::shaping::{Prepared, Shaper};

/// The store has room for so many traces from the first wave on. Growing it would hold up every thread, and room that is
/// never written takes no memory.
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
    let traces = &mut panel.traces.store.traces;
    traces.reserve(ROOM_FOR_TRACES.saturating_sub(traces.len()));
    let mut spans = Vec::new();
    for prepared in wave {
        let source = panel.traces.store.sources.number(&prepared.source);
        let places = 0..prepared.scopes[scope].records.len();
        spans.push((Span { prepared, scope, places }, source));
    }
    let store = &panel.traces.store;
    let mut all_rows = crew.map(spans.iter_mut().collect(), |(span, source)| span.look_up(shaper, store, *source));
    let mut events = 0;
    for ((span, _), rows) in spans.into_iter().zip(&mut all_rows) {
        doubts.add(&std::mem::take(&mut span.prepared.scopes[scope].doubts));
        events += span.complete(rows, shaper, panel, doubts);
    }
    let changes = panel.traces.store.enter_wave(&all_rows, shaper.now(), crew);
    panel.note_entered(changes, events);
}
