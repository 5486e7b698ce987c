//! Keeps the list of meetings for a property of the form of `no_meeting`, from the fixes that its findings involve.

use std::cell::OnceCell;

use hypermon_outcome::words::counted_as;
use hypermon_outcome::{Concern, Meeting, Meetings, Verdict};
use hypermon_privacy::{Fix, MeetingLog};
use hypermon_specs::{ConcernKind, Expr, SlotId, Value};
use hypermon_stored as stored;

use super::docket::Docket;
use crate::options::Judging;
use crate::store::{Change, Layout, Store, TraceIndex};

/// The most meetings that a live monitor lists. Its verdicts are asked for often, and travel in one message.
const MOST_LISTED_LIVE: usize = 1000;

pub(super) struct MeetingKeeper {
    /// These read columns.
    who: Vec<Expr<usize>>,
    time: Expr<usize>,
    position: [Expr<usize>; 2],
    is_place_secret: bool,
    most_listed: usize,
    log: MeetingLog,
    incomplete_fixes: u64,
    shown: OnceCell<Meetings>,
}

impl MeetingKeeper {
    pub fn new(docket: &Docket, layout: &Layout) -> Option<Self> {
        let rule = docket.property().meeting_rule()?;
        let on_columns = |expr: &Expr<SlotId>| expr.map(|&slot| layout.column(slot));
        let mut position_slots = rule.position.iter().flat_map(Expr::leaves);
        Some(Self {
            who: rule.who.iter().map(on_columns).collect(),
            time: on_columns(&rule.time),
            position: rule.position.each_ref().map(on_columns),
            is_place_secret: position_slots.any(|&slot| docket.scope().slots[slot].measured),
            most_listed: if docket.options.judging == Judging::Promptly { MOST_LISTED_LIVE } else { usize::MAX },
            log: MeetingLog::new(rule.metres, rule.within),
            incomplete_fixes: 0,
            shown: OnceCell::new(),
        })
    }

    /// The time and the place, if the fix has both.
    fn numbers(&self, store: &Store, trace: TraceIndex) -> Option<(f64, [f64; 2])> {
        let number = |expr: &Expr<usize>| read(expr, store, trace).as_f64().filter(|number| number.is_finite());
        Some((number(&self.time)?, [number(&self.position[0])?, number(&self.position[1])?]))
    }

    /// Counts the new fixes that cannot be compared with all others.
    pub fn inspect(&mut self, store: &Store, changes: &[Change]) {
        for change in changes.iter().filter(|change| change.from == 0) {
            let is_nobody = self.who.iter().all(|part| read(part, store, change.trace).is_null());
            self.incomplete_fixes += u64::from(is_nobody || self.numbers(store, change.trace).is_none());
        }
    }

    /// Takes a fix that is near one of somebody else.
    pub fn add(&mut self, store: &Store, trace: TraceIndex) {
        let Some(((time, place), event)) = self.numbers(store, trace).zip(store.event(trace, 0)) else { return };
        let who: Vec<Value> = self.who.iter().map(|part| read(part, store, trace)).collect();
        let (file, line) = store.position(event);
        self.log.add(&who, Fix { time, place, file: file.clone(), line });
    }

    pub fn update(&mut self) {
        if self.log.update() {
            self.shown.take();
        }
    }

    /// The meetings stay.
    pub fn forget_fixes(&mut self) {
        self.update();
        self.log.restart(self.log.list(), self.log.is_complete());
    }

    pub fn add_to(&self, verdict: &mut Verdict) {
        verdict.meetings = Some(self.shown.get_or_init(|| self.show()).clone());
        if self.incomplete_fixes > 0 {
            let fixes = counted_as(self.incomplete_fixes, "fix has", "fixes have");
            verdict.concerns.push(Concern::new(
                ConcernKind::IncompleteFix,
                format!("{fixes} no person, no time or no position, and may hide a meeting"),
                "fill in what is missing, or drop such records with `where`",
            ));
        }
    }

    fn show(&self) -> Meetings {
        let mut list = self.log.list();
        let count = list.len();
        list.drain(..count.saturating_sub(self.most_listed));
        if self.is_place_secret {
            list.iter_mut().for_each(|meeting| meeting.place = None);
        }
        Meetings { pairs: self.log.pairs() as u64, count: count as u64, complete: self.log.is_complete(), list }
    }

    pub fn save(&self) -> stored::Meetings {
        let mut list = Vec::new();
        for Meeting { who, start, end, place, file, line } in self.log.list() {
            list.push(stored::Meeting { who, start, end, place, file, line });
        }
        stored::Meetings { list, complete: self.log.is_complete(), incomplete_fixes: self.incomplete_fixes }
    }

    pub fn restore(&mut self, saved: &stored::Meetings) {
        let mut list = Vec::new();
        for stored::Meeting { who, start, end, place, file, line } in saved.list.iter().cloned() {
            list.push(Meeting { who, start, end, place, file, line });
        }
        self.log.restart(list, saved.complete);
        self.incomplete_fixes = saved.incomplete_fixes;
        self.shown.take();
    }

    pub fn bytes(&self) -> usize {
        self.log.bytes()
    }
}

fn read(expr: &Expr<usize>, store: &Store, trace: TraceIndex) -> Value {
    let row = store.row(trace, 0);
    expr.evaluate(&|&column| store.values.value(row[column]))
}
