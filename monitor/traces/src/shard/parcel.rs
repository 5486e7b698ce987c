//! The shaped stream on its way from one sorter to one shard, where each item counts once however often it comes.

use std::sync::Arc;

use hashbrown::HashSet;
use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use crate::eviction::GRACE;
use crate::observer::Both;
use crate::store::Trace;
use crate::{Monitor, Observer, Step, Stream, TraceId};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Parcel {
    pub(super) sender: u32,
    pub(super) senders: u32,
    /// How many items the sender had for this shard before these.
    pub(super) first: u64,
    pub(super) sources: Vec<Arc<str>>,
    pub(super) items: Vec<Item>,
}

/// Brokers store these, so variants may only be appended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Item {
    Begin(TraceId, Vec<Value>),
    Step {
        trace: TraceId,
        source: u32,
        line: u64,
        interval: Option<u64>,
        time: f64,
        values: Vec<Value>,
    },
    End(TraceId),
    Pad(u64),
    CloseWindows(f64),
    /// The trace has not ended, but it will get no more steps.
    Release(TraceId),
    /// The sender's ended and released traces may go if they are older than this.
    Expire(f64),
}

impl Parcel {
    pub(super) fn cite(&mut self, source: &Arc<str>) -> u32 {
        let known = self.sources.iter().rposition(|known| known == source);
        known.unwrap_or_else(|| {
            self.sources.push(source.clone());
            self.sources.len() - 1
        }) as u32
    }
}

/// What a shard remembers of its senders. It is saved together with the shard's monitor.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inbox {
    /// Per sender, the items taken and the time before which its traces may go.
    senders: Vec<(u64, f64)>,
    released: HashSet<TraceId>,
}

/// This many items that came before a parcel are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap(pub u64);

impl Monitor {
    /// Takes what is new in a parcel for the division whose spec this monitor has. Returns how many traces `retain` evicted.
    pub fn receive(&mut self, inbox: &mut Inbox, parcel: &Parcel, observer: &mut impl Observer) -> Result<u64, Gap> {
        inbox.senders.resize(parcel.senders as usize, (0, f64::MIN));
        let (taken, expiry) = &mut inbox.senders[parcel.sender as usize];
        let known = taken.checked_sub(parcel.first).ok_or_else(|| Gap(parcel.first - *taken))?;
        let (comparer, earlier_expiry) = (&mut self.scopes[0].1, *expiry);
        let mut stream = Both::new(comparer, observer.listener(0));
        for item in parcel.items.iter().skip(known as usize) {
            *taken += 1;
            match *item {
                Item::Begin(trace, ref key) => stream.begin(trace, key),
                Item::Step { trace, source, line, interval, time, ref values } => {
                    let source = &parcel.sources[source as usize];
                    stream.step(&Step { trace, source, line, interval, time, values, prints: &[] })
                }
                Item::End(trace) => stream.end(trace),
                Item::Pad(interval) => stream.pad(interval),
                Item::CloseWindows(time) => stream.close_windows(time),
                Item::Release(trace) => _ = inbox.released.insert(trace),
                Item::Expire(until) => *expiry = until,
            }
        }
        drop(stream);
        comparer.settle(false);
        let Some(retain) = self.spec.retain.filter(|_| *expiry != earlier_expiry) else { return Ok(0) };
        let has_outstayed = |trace: &Trace, grace: f64| {
            trace.touched < inbox.senders[(trace.id.0 % u64::from(parcel.senders)) as usize].1 - grace
                && (trace.ended || inbox.released.contains(&trace.id))
        };
        if !comparer.store.traces.iter().any(|trace| has_outstayed(trace, retain * GRACE)) {
            return Ok(0);
        }
        let evicted = comparer.evict(|trace| has_outstayed(trace, 0.0));
        inbox.released.retain(|trace| !evicted.contains(trace));
        Ok(evicted.len() as u64)
    }
}
