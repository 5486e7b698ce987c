//! The examiner of a `forall` or `exists` property: it reports the tuples that its engine finds.

use std::sync::Arc;

use hypermon_outcome::{Explanation, Truth, Verdict};
use hypermon_specs::Quantifier;
use hypermon_stored::{ExaminerState, TraceId};

use super::docket::Docket;
use super::{explanation, plan_of, traces_can_end};
use crate::engine::Engine;
use crate::examiner::{Examiner, Occasion, Past};
use crate::ltl::TooLarge;
use crate::news::{News, TraceView, Traces};
use crate::options::Judging;
use crate::outbox::Outbox;
use crate::plan::{Method, Plan, Purpose, premise};
use crate::store::TraceSet;
use crate::store::{Layout, Store};

pub(super) struct TupleExaminer {
    docket: Docket,
    engine: Engine,
    /// It runs beside the engine until two traces have proved comparable.
    premise: Option<Engine>,
    involved: TraceSet,
}

impl TupleExaminer {
    pub fn new(mut docket: Docket, layout: &mut Layout) -> Self {
        let premise = premise_engine(&docket, layout);
        docket.score.comparable = premise.is_none();
        let engine = Engine::new(&docket.name, plan_of(docket.scope(), docket.property(), &docket.options, layout));
        Self { docket, engine, premise, involved: TraceSet::default() }
    }

    fn read(&mut self, news: &News<'_>, outbox: &mut Outbox) {
        if self.docket.score.gave_up.is_some() {
            return;
        }
        let store = &news.traces.store;
        let changes = self.docket.readable(news);
        if let Some(premise) = &mut self.premise {
            let score = &mut self.docket.score;
            score.comparable = score.comparable
                || premise.advance(store, &changes).map(|()| premise.sweep_joins(store)).is_err()
                || !premise.decisions.is_empty();
            self.premise.take_if(|_| score.comparable);
        }
        let outcome = self.engine.advance(store, &changes);
        self.report(store, outcome, outbox);
    }

    /// Unless `in_full`, the engine may stay behind.
    fn search(&mut self, store: &Store, in_full: bool, outbox: &mut Outbox) {
        if self.docket.score.gave_up.is_some() {
            return;
        }
        if in_full || self.docket.options.judging == Judging::Promptly {
            self.engine.sweep_joins(store);
        }
        let outcome = self.engine.run_fallbacks(store, in_full);
        self.report(store, outcome, outbox);
    }

    fn report(&mut self, store: &Store, outcome: Result<(), TooLarge>, outbox: &mut Outbox) {
        let docket = &mut self.docket;
        for decision in self.engine.decisions.drain(..) {
            if decision.traces.iter().all(|&trace| self.involved.contains(trace)) {
                continue;
            }
            let mut witness = Vec::with_capacity(docket.variables.len());
            for ((variable, trace), step) in docket.variables.iter().zip(decision.traces).zip(decision.steps) {
                witness.push(docket.showing.trace(store, trace, variable, step, self.involved.insert(trace)));
            }
            let finding = docket.finding(witness);
            docket.score.count(&finding);
            outbox.push(finding);
        }
        if outcome.is_err() {
            docket.give_up();
            self.free_tables();
        }
    }

    fn reread(&mut self, involved: &[TraceId], traces: &Traces, outbox: &mut Outbox) {
        self.involved = TraceSet::default();
        for index in involved.iter().filter_map(|&id| traces.store.find(id)) {
            self.involved.insert(index);
        }
        traces.retell(false, |news| {
            self.read(news, outbox);
            self.search(&traces.store, false, outbox);
        });
        self.search(&traces.store, true, outbox);
    }
}

/// The search for two comparable traces, unless it would cost more than it tells.
fn premise_engine(docket: &Docket, layout: &mut Layout) -> Option<Engine> {
    let property = docket.property();
    let variables = property.variables.len();
    if property.quantifier != Quantifier::Forall || variables == 1 {
        return None;
    }
    let traces_can_end = traces_can_end(docket.scope(), &docket.options);
    let purpose = Purpose { variables, body_holds: true, traces_can_end, undivided: false };
    let (plan, automata) = Plan::new(&premise::comparable(&property.body), purpose, layout);
    let is_cheap = plan.components().all(|component| !matches!(component.method, Method::Fallback(_)));
    is_cheap.then(|| Engine::new(&docket.name, (plan, automata)))
}

impl Examiner for TupleExaminer {
    fn name(&self) -> Arc<str> {
        self.docket.name.clone()
    }

    fn identities(&self, traces: &Traces) -> Vec<(Arc<str>, String)> {
        self.docket.identities(traces)
    }

    fn take(&mut self, news: &News<'_>, outbox: &mut Outbox) {
        self.docket.count(news);
        self.read(news, outbox);
    }

    fn judge(&mut self, occasion: Occasion, traces: &mut Traces, outbox: &mut Outbox) {
        match occasion {
            Occasion::WindowsClosed(_) => {}
            Occasion::Batch => self.search(&traces.store, false, outbox),
            Occasion::Lull | Occasion::Question | Occasion::End => self.search(&traces.store, true, outbox),
        }
    }

    fn verdicts(&self) -> Vec<Verdict> {
        let mut verdict = self.docket.verdict();
        if verdict.verdict == Truth::Unknown {
            verdict.concerns.extend(explanation::undecidable(&self.docket, &self.engine.plan));
        }
        vec![verdict]
    }

    fn explain(&self, traces: &Traces) -> Vec<Explanation> {
        vec![explanation::explain(&self.docket, &self.engine.plan, &traces.store.layout)]
    }

    fn save(&self, _: &Traces) -> ExaminerState {
        self.docket.save()
    }

    fn involves(&self, trace: TraceView<'_>) -> bool {
        self.involved.contains(trace.index)
    }

    fn restore(&mut self, past: Past<'_>, traces: &Traces, outbox: &mut Outbox) {
        let involved = if self.docket.restore(&past, traces) { past.involved } else { &[] };
        self.reread(involved, traces, outbox);
    }

    fn free_tables(&mut self) {
        self.engine.reset();
        self.premise.iter_mut().for_each(Engine::reset);
    }

    fn forget(&mut self, evicted: &[TraceId], involved: &[TraceId], traces: &Traces, outbox: &mut Outbox) {
        self.docket.count_evicted(evicted, traces);
        self.reread(involved, traces, outbox);
    }

    fn bytes(&self) -> usize {
        self.engine.bytes() + self.premise.as_ref().map_or(0, Engine::bytes)
    }
}
