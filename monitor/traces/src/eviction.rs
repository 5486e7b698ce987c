//! Forgets the traces that have been quiet longest. Each verdict counts them, since later traces are not compared with them.

use crate::panel::Panel;
use crate::shaping::Shaper;
use crate::{Monitor, TraceId};

/// Evicting rebuilds the engines, so traces may outstay `retain` by this share of it.
pub(crate) const GRACE: f64 = 0.25;

impl Monitor {
    /// Applies `retain`, and returns how many traces that evicted. It looks at every trace, so call it now and then.
    pub fn evict_expired(&mut self) -> u64 {
        let Some(retain) = self.spec.retain else { return 0 };
        let evict_from = |(shaper, panel): (&mut Shaper, &mut Panel)| {
            let until = shaper.now() - retain;
            let overdue = panel.traces.store.traces.iter().any(|trace| trace.touched < until - retain * GRACE);
            if overdue { evict(shaper, panel, (until, TraceId::FIRST)) } else { 0 }
        };
        self.shapers.iter_mut().zip(&mut self.panels).map(evict_from).sum()
    }

    /// Evicts about this share of the stored events, and returns how many traces that was.
    pub fn evict_oldest(&mut self, share: f64) -> u64 {
        let evict_from = |(shaper, panel): (&mut Shaper, &mut Panel)| {
            let mut traces: Vec<_> =
                panel.traces.store.traces.iter().map(|trace| (trace.touched, trace.id, trace.rows.len())).collect();
            traces.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let mut wanted = traces.iter().map(|trace| trace.2).sum::<usize>() as f64 * share;
            let last = traces.iter().find(|trace| {
                wanted -= trace.2 as f64;
                wanted <= 0.0
            });
            evict(shaper, panel, last.map_or((shaper.now(), TraceId::NEVER), |&(touched, id, _)| (touched, id.next())))
        };
        self.shapers.iter_mut().zip(&mut self.panels).map(evict_from).sum()
    }
}

/// Evicts the traces whose (time of newest event, id) lies below `limit`.
fn evict(shaper: &mut Shaper, panel: &mut Panel, limit: (f64, TraceId)) -> u64 {
    let pending = shaper.pending_traces();
    let evicted = panel.evict(|trace| (trace.touched, trace.id) < limit && !pending.contains(&trace.id));
    shaper.forget(|trace| evicted.contains(&trace), limit.0);
    evicted.len() as u64
}
