//! What the examiner of any property that compares traces keeps: its score, and which traces it may read.

use std::borrow::Cow;
use std::sync::Arc;

use hypermon_outcome::{Finding, Kind, Verdict, WitnessTrace};
use hypermon_specs::{Property, Quantifier, Scope, Spec};
use hypermon_stored::{self as stored, ExaminerState, Fix, TraceId};

use super::coverage::Readings;
use super::fixes::Fixes;
use super::score::Score;
use super::witness::Showing;
use crate::examiner::{Appointment, Past};
use crate::news::{News, Traces};
use crate::options::Options;
use crate::shaping::kept_slots;
use crate::store::Change;

pub(super) struct Docket {
    pub spec: Arc<Spec>,
    pub options: Options,
    pub name: Arc<str>,
    pub variables: Vec<Arc<str>>,
    pub kind: Kind,
    pub showing: Showing,
    pub score: Score,
    pub fixes: Fixes,
    readings: Readings,
    scope: usize,
    place: usize,
    identity: String,
    /// The columns that a trace must hold to be read.
    columns: Vec<usize>,
    /// Under `window`, each window's share of a trace is counted when it is judged.
    counts_whole_traces: bool,
}

impl Docket {
    /// `place` is that of the property in the appointment's scope.
    pub fn new(appointment: &mut Appointment<'_>, place: usize, identity: String) -> Self {
        let scope_place = appointment.place.expect("a property of traces has a scope");
        let scope = &appointment.spec.scopes[scope_place];
        let property = &scope.properties[place];
        let kind = match property.quantifier {
            Quantifier::Forall => Kind::Forall,
            Quantifier::Exists => Kind::Exists,
            Quantifier::Counting { .. } => Kind::Counting,
        };
        let window_time = scope.clock.window.and(scope.clock.time).filter(|_| kind == Kind::Counting);
        let kept = kept_slots(scope);
        let slots = property.slots().into_iter().chain(window_time);
        Self {
            spec: appointment.spec.clone(),
            options: appointment.options.clone(),
            name: property.name.as_str().into(),
            variables: property.variables.iter().map(|variable| variable.as_str().into()).collect(),
            showing: Showing::new(scope, property, appointment.layout, appointment.options),
            score: Score::default(),
            fixes: Fixes::default(),
            readings: Readings::new(appointment.spec, scope_place, property, appointment.layout),
            scope: scope_place,
            place,
            identity,
            kind,
            columns: slots.map(|slot| kept.partition_point(|&kept| kept < slot)).collect(),
            counts_whole_traces: window_time.is_none(),
        }
    }

    pub fn scope(&self) -> &Scope {
        &self.spec.scopes[self.scope]
    }

    pub fn property(&self) -> &Property {
        &self.scope().properties[self.place]
    }

    pub fn identities(&self, traces: &Traces) -> Vec<(Arc<str>, String)> {
        vec![(self.name.clone(), format!("{}{}", traces.identity(), self.identity))]
    }

    /// Traces before this one lack a field that the property reads.
    pub fn first_trace(&self, traces: &Traces) -> TraceId {
        traces.first_with(&self.columns)
    }

    /// The changes to the traces that it may read.
    pub fn readable<'a>(&self, news: &News<'a>) -> Cow<'a, [Change]> {
        let first = self.first_trace(news.traces);
        if first == TraceId::FIRST {
            return news.changes.into();
        }
        news.changes.iter().copied().filter(|change| news.traces.store.trace(change.trace).id >= first).collect()
    }

    /// Counts the new traces and events. A trace that it may not read counts as evicted.
    pub fn count(&mut self, news: &News<'_>) {
        let mut beginnings = news.beginnings;
        let mut events = news.events;
        let changes = self.readable(news);
        if self.is_undecided() {
            self.readings.read(&news.traces.store, &changes);
        }
        if let Cow::Owned(changes) = changes {
            let store = &news.traces.store;
            let rows = |change: &Change| store.rows(change.trace).len() - store.rows_before(change.trace, change.from);
            beginnings = changes.iter().filter(|change| change.from == 0).count() as u64;
            events = changes.iter().map(rows).sum::<usize>() as u64;
        }
        self.score.evicted += news.beginnings - beginnings;
        self.score.events += events;
        if self.counts_whole_traces {
            self.score.traces += beginnings;
        }
    }

    pub fn count_evicted(&mut self, evicted: &[TraceId], traces: &Traces) {
        let first = self.first_trace(traces);
        self.score.evicted += evicted.iter().filter(|&&id| id >= first).count() as u64;
    }

    pub fn is_undecided(&self) -> bool {
        self.score.involved == 0 && self.score.gave_up.is_none()
    }

    pub fn save(&self) -> stored::Property {
        stored::Property {
            coverage: Some(self.readings.save()),
            fixes: self.fixes.list.clone(),
            ..self.score.save(&self.identity)
        }
    }

    /// Says whether it goes on with its old score. If not, it counts the retained traces afresh.
    pub fn restore(&mut self, past: &Past<'_>, traces: &Traces) -> bool {
        let saved = if let Some(ExaminerState::Property(saved)) = past.saved { Some(saved) } else { None };
        // Another formula may find a resolved problem again in the same older traces.
        for fix in saved.iter().filter(|_| past.has_same_traces).flat_map(|saved| &saved.fixes) {
            self.fixes.add(&self.spec, fix.clone());
        }
        if let Some(saved) = saved.filter(|saved| past.has_same_traces && saved.identity == self.identity) {
            self.score = Score::restore(saved);
            match &saved.coverage {
                Some(coverage) => self.readings.restore(coverage),
                None => traces.retell(false, |news| {
                    let changes = self.readable(news);
                    self.readings.read(&traces.store, &changes);
                }),
            }
            return true;
        }
        traces.retell(false, |news| self.count(news));
        if let Some(saved) = saved {
            // A scope that shapes differently has lost all that the property was comparing.
            let lost = if past.has_same_traces { saved.evicted } else { saved.traces.max(saved.evicted) };
            self.score.evicted = self.score.evicted.max(lost);
        }
        false
    }

    pub fn finding(&self, witness: Vec<WitnessTrace>) -> Finding {
        let newcomer = witness.iter().find(|trace| trace.new).map_or(0, |trace| trace.trace);
        Finding {
            id: format!("{}-{newcomer}", self.name),
            property: self.name.clone(),
            kind: self.kind,
            step: witness.iter().map(|trace| trace.step).max().unwrap_or(0),
            time: witness.iter().flat_map(|trace| &trace.steps).filter_map(|step| step.time).reduce(f64::max),
            fields: self.showing.fields.clone(),
            witness,
            ..Finding::default()
        }
    }

    pub fn fix(&mut self, fix: &Fix) {
        self.fixes.add(&self.spec, fix.clone());
    }

    pub fn give_up(&mut self) {
        self.score.gave_up = Some("its automaton outgrew the budget; split it into smaller properties".into());
    }

    pub fn verdict(&self) -> Verdict {
        let coverage = self.is_undecided().then(|| self.readings.coverage.clone());
        Verdict { coverage, ..self.score.verdict(&self.name, self.kind) }
    }
}
