//! The shaped stream on its way from one dispatcher to one shard, where each item counts once however often it comes.

use hashbrown::HashSet;
use hypermon_stored::{self as stored, Item, Parcel, TraceId};

use crate::eviction::GRACE;
use crate::examiner::Occasion;
use crate::monitor::Monitor;
use crate::store::Trace;
use crate::stream::{Step, Stream};

/// What a shard remembers of its senders. It is saved together with the shard's monitor.
#[derive(Clone, Debug, Default)]
pub struct Inbox {
    /// Per sender, the items taken and the time before which its traces may go.
    senders: Vec<(u64, f64)>,
    released: HashSet<TraceId>,
}

impl Inbox {
    pub fn save(&self) -> stored::Inbox {
        stored::Inbox { senders: self.senders.clone(), released: self.released.iter().copied().collect() }
    }

    pub fn restore(saved: stored::Inbox) -> Self {
        Self { senders: saved.senders, released: saved.released.into_iter().collect() }
    }
}

/// This many items that came before a parcel are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap(pub u64);

impl Monitor {
    /// [`Monitor::change_problem`] for a shard.
    pub fn receive_change(&mut self, inbox: &Inbox, change: &stored::ProblemChange) {
        self.change_problem_among(change, inbox.senders.len().max(1));
    }

    /// Takes what is new in a parcel for the division whose spec this monitor has. Returns how many traces `retain` evicted.
    pub fn receive(&mut self, inbox: &mut Inbox, parcel: &Parcel) -> Result<u64, Gap> {
        inbox.senders.resize(parcel.senders as usize, (0, f64::MIN));
        let (taken, expiry) = &mut inbox.senders[parcel.sender as usize];
        let known = taken.checked_sub(parcel.first).ok_or_else(|| Gap(parcel.first - *taken))?;
        let earlier_expiry = *expiry;
        let panel = &mut self.panels[0];
        for item in parcel.items.iter().skip(known as usize) {
            *taken += 1;
            match *item {
                Item::Begin(trace, ref key) => panel.begin(trace, key),
                Item::Step { trace, source, line, interval, time, ref values } => {
                    let source = &parcel.sources[source as usize];
                    panel.step(&Step { trace, source, line, interval, time, values, prints: &[], echoes: &[] })
                }
                Item::End(trace) => panel.end(trace),
                Item::Pad(interval) => panel.pad(interval),
                Item::CloseWindows(time) => panel.close_windows(time),
                Item::PassTime(now) => panel.pass_time(now),
                Item::LagBehind(now) => panel.lag_behind(now),
                Item::Release(trace) => _ = inbox.released.insert(trace),
                Item::Expire(until) => *expiry = until,
            }
        }
        panel.judge(Occasion::Batch);
        let Some(retain) = self.spec.retain.filter(|_| *expiry != earlier_expiry) else { return Ok(0) };
        let has_outstayed = |trace: &Trace, grace: f64| {
            trace.touched < inbox.senders[(trace.id.0 % u64::from(parcel.senders)) as usize].1 - grace
                && (trace.ended || inbox.released.contains(&trace.id))
        };
        if !panel.traces.store.traces.iter().any(|trace| has_outstayed(trace, retain * GRACE)) {
            return Ok(0);
        }
        let evicted = panel.evict(|trace| has_outstayed(trace, 0.0), &self.options.crew);
        inbox.released.retain(|trace| !evicted.contains(trace));
        Ok(evicted.len() as u64)
    }
}
