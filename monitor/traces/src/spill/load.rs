//! Reads some traces from their piles into a panel.

use std::sync::Arc;

use anyhow::Result;

use super::blocks::Part;
use super::gatherer::{Shared, bit_of, lock};
use super::item::Item;
use super::piles::Piles;
use super::values::Values;
use crate::panel::Panel;
use crate::store::TraceSet;
use crate::{Step, Stream, TraceId};

pub(super) struct Load<'a> {
    pub panel: Panel,
    gatherer: &'a Shared,
    /// For each of a step's values, whether the panel reads it.
    columns: &'a [bool],
    /// If there is one, the ids of the only traces to read.
    shortlist: Option<&'a TraceSet>,
    /// Whether the gatherer needs the true ids.
    renumbers: bool,
    /// For each trace of the pile that is being read, its number in the load, or [`TraceId::NEVER`].
    numbers: Vec<TraceId>,
    next_number: TraceId,
    values: Values,
}

impl<'a> Load<'a> {
    pub fn new(
        mut panel: Panel,
        gatherer: &'a Shared,
        columns: &'a [bool],
        shortlist: Option<&'a TraceSet>,
        renumbers: bool,
    ) -> Self {
        let outlet = gatherer.clone();
        panel.outbox.outlet = Some(Arc::new(move |findings| lock(&outlet).take(findings)));
        lock(gatherer).ids.clear();
        let (numbers, values) = Default::default();
        Self { panel, gatherer, columns, shortlist, renumbers, numbers, next_number: TraceId(0), values }
    }

    /// Says whether the part fits in `room`, together with those before it.
    pub fn add(&mut self, part: &Part, room: usize, piles: &Piles) -> Result<bool> {
        self.numbers.clear();
        for stretch in 0..piles.stretches(part.pile) {
            piles.read((part.pile, stretch), |item, body, sources| self.enter(item, body, sources, part))?;
            if self.panel.bytes() > room {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline(always)]
    fn number_of(&self, trace: u32) -> Option<TraceId> {
        if self.renumbers {
            self.numbers.get(trace as usize).copied().filter(|&id| id != TraceId::NEVER)
        } else {
            Some(TraceId(trace.into()))
        }
    }

    #[inline(always)]
    fn enter(&mut self, item: Item, body: &[u8], sources: &[Arc<str>], part: &Part) -> Result<()> {
        match item {
            Item::Begin { trace, id } => {
                let is_listed = self.shortlist.is_none_or(|shortlist| shortlist.contains(bit_of(id)));
                if self.renumbers && is_listed && u64::from(trace) % part.slices == part.slice {
                    self.numbers.resize(self.numbers.len().max(trace as usize + 1), TraceId::NEVER);
                    self.numbers[trace as usize] = self.next_number;
                    self.next_number = self.next_number.next();
                    lock(self.gatherer).ids.push(TraceId(id));
                }
                if let Some(trace) = self.number_of(trace) {
                    self.values.read(body, |_| true, false)?;
                    self.panel.begin(trace, &self.values.values);
                }
            }
            Item::Step { trace, position, interval } => {
                if let Some(trace) = self.number_of(trace) {
                    let computes_nothing = self.panel.traces.store.layout.derived.is_empty();
                    self.values.read(body, |place| self.columns[place], computes_nothing)?;
                    let Values { values, prints, .. } = &self.values;
                    let (source, line) = (&sources[position.source()], position.line());
                    self.panel.step(&Step { trace, source, line, interval, time: 0.0, values, prints, echoes: &[] });
                }
            }
            Item::End { trace } => self.number_of(trace).into_iter().for_each(|trace| self.panel.end(trace)),
            Item::Pad { interval } => self.panel.pad(interval),
            Item::StopClock { now } => self.panel.stop_clock(now),
            Item::Sightings { .. } => {}
        }
        Ok(())
    }
}
