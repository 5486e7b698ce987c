//! Sends each trace of a shaped stream to its shard in every division, with only the values that are read there.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hypermon_specs::{Expr, Value};
use hypermon_stored::{self as stored, Item, Parcel};
use smallvec::SmallVec;

use super::{MESSAGE_BYTES, Sharding, bytes_of, partition_of};
use crate::{Step, Stream, TraceId, kept_slots};

pub(super) struct Router {
    targets: Vec<Target>,
    routes: Routes,
    /// The keys of the traces whose first step, and so whose shards, are yet to come.
    begun: HashMap<TraceId, Vec<Value>>,
    /// Traces that go idle together end in an order that a restore changes, so they are sorted first.
    endings: Vec<TraceId>,
    /// The time that the next step lags behind. Only that step's shards need to know.
    lagged_clock: Option<f64>,
    post: Post,
}

/// A division that reads this scope. Its key and columns index a step's values.
struct Target {
    division: usize,
    key: Vec<Expr<usize>>,
    columns: Vec<usize>,
    /// Its shards are the channels from this one on.
    first_channel: u32,
    shards: u32,
}

struct Routes {
    running: HashMap<TraceId, Route>,
    /// Per channel, the items that have been taken for sending.
    sent: Vec<u64>,
}

struct Route {
    /// One per target.
    channels: SmallVec<[u32; 4]>,
    touched: f64,
}

struct Post {
    sender: u32,
    senders: u32,
    /// Per channel, its parcels, each with its size.
    waiting: Vec<Vec<(Parcel, usize)>>,
}

impl Post {
    /// The id of a trace among those of all dispatchers.
    fn id(&self, trace: TraceId) -> TraceId {
        TraceId(trace.0 * u64::from(self.senders) + u64::from(self.sender))
    }

    /// The channel's open parcel, which is about to get an item with these values.
    fn room(&mut self, channel: u32, values: &[Value]) -> &mut Parcel {
        let parcels = &mut self.waiting[channel as usize];
        if parcels.last().is_none_or(|(_, bytes)| *bytes + bytes_of(values) > MESSAGE_BYTES) {
            parcels.push((Parcel { sender: self.sender, senders: self.senders, ..Parcel::default() }, 0));
        }
        let (parcel, bytes) = parcels.last_mut().expect("there is an open parcel");
        *bytes += bytes_of(values);
        parcel
    }

    fn broadcast(&mut self, item: &Item) {
        (0..self.waiting.len() as u32).for_each(|channel| self.room(channel, &[]).items.push(item.clone()));
    }
}

impl Router {
    pub fn new(sharding: &Sharding, scope: usize, sender: u32) -> Self {
        let kept = kept_slots(&sharding.spec.scopes[scope]);
        let column = |slot: &usize| kept.binary_search(slot).expect("a scope keeps what each of its divisions reads");
        let (mut targets, mut channels) = (Vec::new(), 0);
        for (place, division) in sharding.divisions.iter().enumerate().filter(|(_, one)| one.scope == Some(scope)) {
            targets.push(Target {
                division: place,
                key: division.spread.key().iter().map(|part| part.map(column)).collect(),
                columns: kept_slots(&division.spec.scopes[0]).iter().map(column).collect(),
                first_channel: channels,
                shards: division.shards,
            });
            channels += division.shards;
        }
        Self {
            targets,
            routes: Routes { running: HashMap::new(), sent: vec![0; channels as usize] },
            begun: HashMap::new(),
            endings: Vec::new(),
            lagged_clock: None,
            post: Post { sender, senders: sharding.dispatchers(scope), waiting: vec![Vec::new(); channels as usize] },
        }
    }

    pub fn save(&self) -> stored::Routes {
        let mut running = Vec::new();
        for (&trace, route) in &self.routes.running {
            running.push((trace, stored::Route { channels: route.channels.to_vec(), touched: route.touched }));
        }
        stored::Routes { running, sent: self.routes.sent.clone() }
    }

    pub fn restore(&mut self, saved: stored::Routes) {
        self.routes.sent = saved.sent;
        for (trace, stored::Route { channels, touched }) in saved.running {
            self.routes.running.insert(trace, Route { channels: channels.into_iter().collect(), touched });
        }
    }

    pub fn send_endings(&mut self) {
        self.endings.sort_unstable();
        for trace in self.endings.drain(..) {
            let item = Item::End(self.post.id(trace));
            let channels = self.routes.running.remove(&trace).into_iter().flat_map(|route| route.channels);
            channels.for_each(|channel| self.post.room(channel, &[]).items.push(item.clone()));
        }
    }

    /// Tells the shards that what is older than `until` may go. Returns, in order, the running traces that this takes.
    pub fn release(&mut self, until: f64, pending: &HashSet<TraceId>) -> Vec<TraceId> {
        let is_old = |trace: &TraceId, route: &mut Route| route.touched < until && !pending.contains(trace);
        let mut released: Vec<_> = self.routes.running.extract_if(is_old).collect();
        released.sort_unstable_by_key(|(trace, _)| *trace);
        for (trace, route) in &released {
            let item = Item::Release(self.post.id(*trace));
            route.channels.iter().for_each(|&channel| self.post.room(channel, &[]).items.push(item.clone()));
        }
        self.post.broadcast(&Item::Expire(until));
        released.into_iter().map(|(trace, _)| trace).collect()
    }

    pub fn take_parcels(&mut self) -> Vec<((usize, u32), Parcel)> {
        let mut parcels = Vec::new();
        for target in &self.targets {
            for shard in 0..target.shards {
                let channel = (target.first_channel + shard) as usize;
                for (mut parcel, _) in self.post.waiting[channel].drain(..) {
                    parcel.first = self.routes.sent[channel];
                    self.routes.sent[channel] += parcel.items.len() as u64;
                    parcels.push(((target.division, shard), parcel));
                }
            }
        }
        parcels
    }

    pub fn bytes(&self) -> usize {
        self.routes.running.allocation_size()
    }
}

/// The number by which the parcel's steps name a source.
fn cite(parcel: &mut Parcel, source: &Arc<str>) -> u32 {
    let known = parcel.sources.iter().rposition(|known| known == source);
    known.unwrap_or_else(|| {
        parcel.sources.push(source.clone());
        parcel.sources.len() - 1
    }) as u32
}

impl Target {
    fn channel(&self, id: TraceId, first_step: &[Value]) -> u32 {
        let key: SmallVec<[Value; 2]> = match &self.key[..] {
            [] => [id.0.into()].into_iter().collect(),
            key => key.iter().map(|part| part.evaluate(&|&column| first_step[column].clone())).collect(),
        };
        self.first_channel + partition_of(&key, self.shards)
    }
}

impl Stream for Router {
    fn begin(&mut self, trace: TraceId, key: &[Value]) {
        self.begun.insert(trace, key.to_vec());
    }

    fn step(&mut self, step: &Step<'_>) {
        self.send_endings();
        let (trace, post) = (self.post.id(step.trace), &mut self.post);
        if let Some(key) = self.begun.remove(&step.trace) {
            let channels: SmallVec<_> = self.targets.iter().map(|target| target.channel(trace, step.values)).collect();
            channels.iter().for_each(|&channel| post.room(channel, &key).items.push(Item::Begin(trace, key.clone())));
            self.routes.running.insert(step.trace, Route { channels, touched: step.time });
        }
        let Some(route) = self.routes.running.get_mut(&step.trace) else { return };
        route.touched = route.touched.max(step.time);
        let lagged_clock = self.lagged_clock.take();
        for (target, &channel) in self.targets.iter().zip(&route.channels) {
            let values: Vec<Value> = target.columns.iter().map(|&column| step.values[column].clone()).collect();
            let parcel = post.room(channel, &values);
            let (source, Step { line, interval, time, .. }) = (cite(parcel, step.source), *step);
            parcel.items.extend(lagged_clock.map(Item::LagBehind));
            parcel.items.push(Item::Step { trace, source, line, interval, time, values });
        }
    }

    fn end(&mut self, trace: TraceId) {
        self.endings.push(trace);
    }

    fn pad(&mut self, interval: u64) {
        self.send_endings();
        self.post.broadcast(&Item::Pad(interval));
    }

    fn pass_time(&mut self, now: f64) {
        self.send_endings();
        self.post.broadcast(&Item::PassTime(now));
        // Each share ends with this, so a router that is restored lacks nothing.
        self.lagged_clock = None;
    }

    fn lag_behind(&mut self, now: f64) {
        self.lagged_clock = Some(now);
    }

    fn close_windows(&mut self, time: f64) {
        self.send_endings();
        self.post.broadcast(&Item::CloseWindows(time));
    }
}
