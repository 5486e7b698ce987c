//! Forgets the traces that have been quiet longest. Each verdict counts them, since later traces are not compared with them.

use std::time::Instant;

use hashbrown::HashSet;
use hypermon_stored::{Cutoff, Eviction};

use crate::store::{Store, Trace};
use crate::{Monitor, TraceId};

/// Evicting rebuilds the engines, so traces may outstay `retain` by this share of it.
pub(crate) const GRACE: f64 = 0.25;
/// So many traces tell well enough how old the others are.
const SAMPLED_TRACES: usize = 4096;

impl Monitor {
    /// What `retain` asks for, once that is overdue. It looks at every trace, so call it now and then.
    pub fn expired(&self) -> Option<Eviction> {
        let retain = self.spec.retain?;
        let mut eviction = Eviction::default();
        for (shaper, panel) in self.shapers.iter().zip(&self.panels) {
            let touched = shaper.now() - retain;
            if panel.traces.store.traces.iter().any(|trace| trace.touched < touched - retain * GRACE) {
                eviction.0.push(Cutoff { scope: panel.traces.identity.clone(), touched, trace: TraceId::FIRST });
            }
        }
        (!eviction.0.is_empty()).then_some(eviction)
    }

    /// That of about this share of the stored events.
    pub fn oldest(&self, share: f64) -> Eviction {
        let mut eviction = Eviction::default();
        for (shaper, panel) in self.shapers.iter().zip(&self.panels) {
            let (touched, trace) =
                after_oldest(&panel.traces.store, share).unwrap_or((shaper.now(), shaper.next_trace()));
            eviction.0.push(Cutoff { scope: panel.traces.identity.clone(), touched, trace });
        }
        eviction
    }

    /// Does some of the work of [`Monitor::evict`] without changing any result. Says whether little is left.
    pub fn prepare_eviction(&mut self, eviction: &Eviction, deadline: Instant) -> bool {
        let mut is_ready = true;
        for (shaper, panel) in self.shapers.iter().zip(&mut self.panels) {
            if let Some(cutoff) = eviction.of_scope(&panel.traces.identity) {
                is_ready &= panel.prepare_eviction(deadline, chooser(cutoff, shaper.pending_traces()));
            }
        }
        is_ready
    }

    /// Returns how many traces that was.
    pub fn evict(&mut self, eviction: &Eviction) -> u64 {
        let mut count = 0;
        for (shaper, panel) in self.shapers.iter_mut().zip(&mut self.panels) {
            if let Some(cutoff) = eviction.of_scope(&panel.traces.identity) {
                let evicted = panel.evict(chooser(cutoff, shaper.pending_traces()), &self.options.crew);
                shaper.forget(|trace| evicted.contains(&trace), cutoff.touched);
                count += evicted.len() as u64;
            }
        }
        count
    }

    /// Applies `retain` at once, and returns how many traces that evicted.
    pub fn evict_expired(&mut self) -> u64 {
        self.expired().map_or(0, |eviction| self.evict(&eviction))
    }
}

fn chooser(cutoff: &Cutoff, pending: HashSet<TraceId>) -> impl Fn(&Trace) -> bool {
    move |trace| (trace.touched, trace.id) < (cutoff.touched, cutoff.trace) && !pending.contains(&trace.id)
}

/// The time and the id just after those of the traces that hold this share of the events.
fn after_oldest(store: &Store, share: f64) -> Option<(f64, TraceId)> {
    let stride = store.traces.len().div_ceil(SAMPLED_TRACES).max(1);
    let cells: usize = store.traces.iter().map(|trace| trace.rows.len()).sum();
    let mut sample = Vec::new();
    for (place, trace) in store.traces.iter().enumerate() {
        // A long trace is too weighty to be left to chance.
        if trace.rows.len() * SAMPLED_TRACES > cells * 16 {
            sample.push((trace.touched, trace.id, trace.rows.len()));
        } else if place % stride == 0 {
            sample.push((trace.touched, trace.id, trace.rows.len() * stride));
        }
    }
    sample.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut wanted = sample.iter().map(|(.., weight)| weight).sum::<usize>() as f64 * share;
    for (touched, id, weight) in sample {
        wanted -= weight as f64;
        if wanted <= 0.0 {
            return Some((touched, id.next()));
        }
    }
    None
}
