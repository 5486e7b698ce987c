//! The examiner of a `forall` or `exists` property: it reports the tuples that its engine finds.

use std::sync::Arc;

use hypermon_outcome::{Explanation, Kind, Truth, Verdict};
use hypermon_specs::Quantifier;
use hypermon_stored::{self as stored, ExaminerState, Fix, TraceId};

use super::coverage::PremiseSearch;
use super::docket::Docket;
use super::meetings::MeetingKeeper;
use super::newer::NewerEngines;
use super::overdue::count_overdue;
use super::{explanation, plan_of};
use crate::engine::Engine;
use crate::examiner::{Examiner, Occasion, Past};
use crate::ltl::TooLarge;
use crate::news::{News, TraceView, Traces};
use crate::options::Judging;
use crate::outbox::Outbox;
use crate::store::TraceSet;
use crate::store::{Layout, Store};
use crate::thresholds;

/// Under [`Judging::AtEnd`], the engines of a scope read about this many events between them before they wait.
const EVENTS_BEFORE_WAITING: u64 = if thresholds::ARE_TINY { 4 } else { 1 << 14 };
/// An engine that has involved one in so many traces by then goes on, since its shortlist would hardly be short.
const DENSE: u64 = 8;

pub(super) struct TupleExaminer {
    docket: Docket,
    engine: Engine,
    /// It runs beside the engine until the property is decided.
    premise: Option<PremiseSearch>,
    newer: NewerEngines,
    involved: TraceSet,
    meetings: Option<MeetingKeeper>,
    /// Whether the engines read nothing until the verdict is asked for.
    waits: bool,
    /// Whether anything has come since the shortlist was searched.
    has_news: bool,
    understudy: Option<Understudy>,
    /// For its coverage.
    overdue: u64,
}

/// The engines that are to take over at an eviction.
struct Understudy {
    engine: Engine,
    premise: Option<PremiseSearch>,
    outcome: Result<(), TooLarge>,
}

impl TupleExaminer {
    pub fn new(mut docket: Docket, layout: &mut Layout) -> Self {
        let mut premise = None;
        if docket.property().quantifier == Quantifier::Forall {
            premise = PremiseSearch::new(docket.scope(), docket.property(), &docket.options, layout);
        }
        docket.score.comparable = premise.is_none() || docket.variables.len() == 1;
        let plan = plan_of(docket.scope(), docket.property(), &docket.options, layout);
        let engine = Engine::new(&docket.name, plan, &docket.options.crew);
        let meetings = MeetingKeeper::new(&docket, layout);
        let (newer, involved) = Default::default();
        let waits = docket.options.judging == Judging::Never;
        Self {
            docket,
            engine,
            premise,
            newer,
            involved,
            meetings,
            waits,
            has_news: false,
            understudy: None,
            overdue: 0,
        }
    }

    fn should_wait(&self, store: &Store) -> bool {
        let Docket { options, score, .. } = &self.docket;
        options.judging == Judging::AtEnd
            && !store.is_stepped()
            && score.events * self.docket.scope().properties.len() as u64 >= EVENTS_BEFORE_WAITING
            && score.involved * DENSE < score.traces
    }

    fn forget_traces(&mut self) {
        self.engine.reset();
        self.newer.reset();
        self.premise.iter_mut().for_each(PremiseSearch::free_tables);
    }

    /// For engines that have waited.
    fn search_shortlist(&mut self, traces: &Traces, outbox: &mut Outbox) {
        self.has_news = false;
        let store = &traces.store;
        let shortlist = self.engine.shortlister().shortlist(store, &self.involved, &self.docket.options.crew);
        tracing::debug!("`{}`: {} of {} traces may decide it", self.docket.name, shortlist.len(), store.traces.len());
        traces.retell_these(&shortlist, false, |news| self.read(news, outbox));
        self.search(traces, true, outbox);
        self.engine.reset();
        if self.docket.is_undecided() {
            traces.retell(false, |news| {
                self.read_premise(news);
                self.count_premise(traces, false);
            });
        }
        self.count_premise(traces, true);
        self.forget_traces();
    }

    fn read(&mut self, news: &News<'_>, outbox: &mut Outbox) {
        if self.docket.score.gave_up.is_some() {
            return;
        }
        let store = &news.traces.store;
        let changes = self.docket.readable(news);
        let outcome = self.engine.advance(store, &changes).and(self.newer.advance(store, &changes));
        self.report(store, outcome, outbox);
        if !self.waits {
            self.read_premise(news);
        }
    }

    fn read_premise(&mut self, news: &News<'_>) {
        self.premise.take_if(|_| !self.docket.is_undecided());
        let Some(premise) = &mut self.premise else { return };
        if !premise.read(&news.traces.store, &self.docket.readable(news)) {
            self.premise = None;
            self.docket.score.comparable = true;
        }
    }

    /// Unless `in_full`, the count may stay behind.
    fn count_premise(&mut self, traces: &Traces, in_full: bool) {
        self.premise.take_if(|_| !self.docket.is_undecided());
        let Some(premise) = &mut self.premise else { return };
        premise.collect(&traces.store, in_full);
        self.docket.score.comparable |= premise.count() > 0;
        if in_full && premise.widen() {
            traces.retell(false, |news| self.read_premise(news));
            self.count_premise(traces, true);
        }
    }

    /// Unless `in_full`, the engine may stay behind.
    fn search(&mut self, traces: &Traces, in_full: bool, outbox: &mut Outbox) {
        let store = &traces.store;
        if self.docket.score.gave_up.is_some() {
            return;
        }
        let sweeps = in_full || self.docket.options.judging == Judging::Promptly;
        if sweeps {
            self.engine.sweep_joins(store);
        }
        let outcome = self.engine.run_fallbacks(store, in_full).and(self.newer.search(store, in_full));
        self.report(store, outcome, outbox);
        if !self.waits {
            self.count_premise(traces, sweeps);
        }
        if let Some(meetings) = self.meetings.as_mut().filter(|_| in_full) {
            meetings.update();
        }
    }

    fn report(&mut self, store: &Store, outcome: Result<(), TooLarge>, outbox: &mut Outbox) {
        let docket = &mut self.docket;
        for decision in self.newer.take_decisions().chain(self.engine.decisions.drain(..)) {
            if decision.traces.iter().all(|&trace| self.involved.contains(trace)) {
                continue;
            }
            let mut witness = Vec::with_capacity(docket.variables.len());
            for (place, (&trace, &step)) in decision.traces.iter().zip(&decision.steps).enumerate() {
                let is_new = !self.involved.contains(trace) && !decision.traces[..place].contains(&trace);
                witness.push(docket.showing.trace(store, trace, &docket.variables[place], step, is_new));
            }
            let mut finding = docket.finding(witness);
            if !docket.fixes.admits(&mut finding, store) {
                continue;
            }
            for &trace in &decision.traces {
                if self.involved.insert(trace)
                    && let Some(meetings) = &mut self.meetings
                {
                    meetings.add(store, trace);
                }
            }
            docket.score.count(&finding);
            outbox.push(finding);
        }
        if outcome.is_err() {
            docket.give_up();
            self.free_tables();
        }
    }

    fn inspect_fixes(&mut self, news: &News<'_>) {
        if let Some(meetings) = &mut self.meetings {
            meetings.inspect(&news.traces.store, &self.docket.readable(news));
        }
    }

    /// The engines of one variable keep little, and a shortlist knows no empty steps.
    fn can_drop_index(&self) -> bool {
        !self.waits && self.docket.variables.len() > 1 && self.docket.scope().clock.step_every.is_none()
    }

    fn engines_bytes(&self) -> usize {
        self.engine.bytes() + self.newer.bytes() + self.premise.as_ref().map_or(0, PremiseSearch::bytes)
    }

    fn take_understudy(&mut self) -> Understudy {
        self.understudy.take().unwrap_or_else(|| Understudy {
            engine: self.engine.blank(),
            premise: self.premise.as_ref().map(PremiseSearch::blank),
            outcome: Ok(()),
        })
    }

    fn recall_involved(&mut self, involved: &[TraceId], traces: &Traces) {
        self.involved = TraceSet::default();
        for index in involved.iter().filter_map(|&id| traces.store.find(id)) {
            self.involved.insert(index);
            self.meetings.iter_mut().for_each(|meetings| meetings.add(&traces.store, index));
        }
        self.newer.follow(&self.docket, &traces.store);
    }

    fn reread(&mut self, involved: &[TraceId], traces: &Traces, outbox: &mut Outbox) {
        self.recall_involved(involved, traces);
        self.build_index(traces, outbox);
    }

    fn build_index(&mut self, traces: &Traces, outbox: &mut Outbox) {
        self.waits = false;
        traces.retell(false, |news| {
            self.read(news, outbox);
            self.engine.sweep_joins(&traces.store);
            let outcome = self.engine.run_fallbacks(&traces.store, false);
            self.report(&traces.store, outcome, outbox);
        });
        self.search(traces, true, outbox);
    }
}

impl Examiner for TupleExaminer {
    fn name(&self) -> Arc<str> {
        self.docket.name.clone()
    }

    fn identities(&self, traces: &Traces) -> Vec<(Arc<str>, String)> {
        self.docket.identities(traces)
    }

    fn can_wait(&self) -> bool {
        self.waits && matches!(self.docket.options.judging, Judging::AtEnd | Judging::Never)
    }

    fn take(&mut self, news: &News<'_>, outbox: &mut Outbox) {
        self.has_news = true;
        self.docket.count(news);
        self.inspect_fixes(news);
        if !self.waits && self.should_wait(&news.traces.store) {
            self.waits = true;
            self.forget_traces();
        }
        if !self.waits {
            self.read(news, outbox);
        }
    }

    fn judge(&mut self, occasion: Occasion, traces: &mut Traces, outbox: &mut Outbox) {
        match occasion {
            Occasion::WindowsClosed(_) => {}
            _ if self.docket.options.judging == Judging::Never => {}
            Occasion::Batch if self.waits => {}
            _ if self.waits && !self.has_news => {}
            _ if self.waits => self.search_shortlist(traces, outbox),
            Occasion::Batch => self.search(traces, false, outbox),
            Occasion::Lull | Occasion::Question | Occasion::End => self.search(traces, true, outbox),
        }
        if matches!(occasion, Occasion::End) && self.docket.options.judging != Judging::Never {
            self.overdue = count_overdue(&self.docket, &self.engine, traces);
        }
    }

    fn verdicts(&self) -> Vec<Verdict> {
        let mut verdict = self.docket.verdict();
        if verdict.verdict == Truth::Unknown {
            verdict.concerns.extend(explanation::undecidable(&self.docket, &self.engine.plan));
        }
        if let Some(coverage) = verdict.coverage.as_mut().filter(|_| verdict.kind == Kind::Forall) {
            coverage.overdue = self.overdue;
            match &self.premise {
                Some(premise) => {
                    coverage.premise = premise.phrase.clone();
                    coverage.tested = Some(premise.count());
                }
                None if !coverage.compares => coverage.tested = Some(verdict.traces),
                None => {}
            }
        }
        verdict.variables = Some(self.docket.variables.len() as u64);
        self.meetings.iter().for_each(|meetings| meetings.add_to(&mut verdict));
        vec![verdict]
    }

    fn explain(&self, traces: &Traces) -> Vec<Explanation> {
        vec![explanation::explain(&self.docket, &self.engine.plan, &traces.store.layout)]
    }

    fn save(&self, _: &Traces) -> ExaminerState {
        let tested_and_evicted = self.premise.as_ref().map_or(0, |premise| premise.met_and_evicted);
        let meetings = self.meetings.as_ref().map(MeetingKeeper::save);
        ExaminerState::Property(stored::Property { tested_and_evicted, meetings, ..self.docket.save() })
    }

    fn involves(&self, trace: TraceView<'_>) -> bool {
        self.involved.contains(trace.index)
    }

    fn tested(&self) -> &[TraceId] {
        self.premise.as_ref().map_or(&[], |premise| &premise.met_ids)
    }

    fn restore(&mut self, past: Past<'_>, traces: &Traces, outbox: &mut Outbox) {
        if !self.docket.restore(&past, traces) {
            traces.retell(false, |news| self.inspect_fixes(news));
            return self.reread(&[], traces, outbox);
        }
        if let Some(ExaminerState::Property(saved)) = past.saved {
            self.premise.iter_mut().for_each(|premise| premise.met_and_evicted = saved.tested_and_evicted);
            if let Some((meetings, saved)) = self.meetings.as_mut().zip(saved.meetings.as_ref()) {
                meetings.restore(saved);
            }
        }
        self.reread(past.involved, traces, outbox);
    }

    fn fix(&mut self, fix: &Fix, traces: &Traces) {
        self.docket.fix(fix);
        self.newer.follow(&self.docket, &traces.store);
    }

    fn free_tables(&mut self) {
        self.engine.reset_at_once();
        self.premise.iter_mut().for_each(PremiseSearch::free_tables);
        self.newer = NewerEngines::default();
        self.meetings.iter_mut().for_each(MeetingKeeper::forget_fixes);
    }

    fn forget(&mut self, evicted: &[TraceId], involved: &[TraceId], traces: &Traces, outbox: &mut Outbox) {
        self.docket.count_evicted(evicted, traces);
        let Understudy { engine, premise: successor, mut outcome } = self.take_understudy();
        self.engine = engine;
        match (&mut self.premise, successor) {
            (Some(premise), Some(successor)) => premise.forget(successor, &traces.store),
            (Some(_), None) => {
                self.premise = None;
                self.docket.score.comparable = true;
            }
            (None, _) => {}
        }
        self.recall_involved(involved, traces);
        if self.waits {
            self.meetings.iter_mut().for_each(MeetingKeeper::update);
            return;
        }
        if !self.docket.fixes.list.is_empty() {
            traces.retell(false, |news| {
                outcome = outcome.and(self.newer.advance(&traces.store, &self.docket.readable(news)))
            });
        }
        self.report(&traces.store, outcome, outbox);
        self.search(traces, true, outbox);
    }

    fn rehearse(&mut self, news: &News<'_>) {
        if self.waits {
            return;
        }
        let mut understudy = self.take_understudy();
        let Understudy { engine, premise, outcome } = &mut understudy;
        if outcome.is_ok() && self.docket.score.gave_up.is_none() {
            let store = &news.traces.store;
            let changes = self.docket.readable(news);
            *outcome = engine.advance(store, &changes).and_then(|()| engine.run_fallbacks(store, false));
            engine.sweep_joins(store);
            premise.take_if(|premise| !self.docket.is_undecided() || !premise.read(store, &changes));
            premise.iter_mut().for_each(|premise| premise.collect(store, true));
        }
        self.understudy = Some(understudy);
    }

    fn end_rehearsal(&mut self) {
        self.understudy = None;
    }

    fn bytes(&self) -> usize {
        self.engines_bytes() + self.meetings.as_ref().map_or(0, MeetingKeeper::bytes)
    }

    fn index_bytes(&self) -> usize {
        if self.can_drop_index() { self.engines_bytes() } else { 0 }
    }

    fn drop_index(&mut self) {
        if self.can_drop_index() {
            self.waits = true;
            self.has_news = true;
            self.understudy = None;
            self.forget_traces();
        }
    }

    fn rebuild_index(&mut self, traces: &Traces, outbox: &mut Outbox) {
        if self.waits {
            self.build_index(traces, outbox);
        }
    }
}
