//! One property: its engine, and the findings and counts that come of it.

use std::borrow::Cow;
use std::sync::Arc;

use hypermon_outcome::{Finding, Kind, Partners, Verdict};
use hypermon_specs::{Bound, Formula, Line, Property, Quantifier, Scope};

use super::outbox::Outbox;
use super::standing::Standing;
use super::windows::Windows;
use super::witness::Showing;
use crate::engine::Engine;
use crate::engine::counting::Counter;
use crate::ltl::TooLarge;
use crate::plan::{Method, Plan, Purpose, premise};
use crate::shaping::interval;
use crate::store::{Change, Layout, Store, Trace, TraceIndex, TraceSet};
use crate::{Options, TraceId};

/// Partners are counted at least this far, for the histogram of their numbers.
const COUNTED_PARTNERS: usize = 10;
const SHOWN_PARTNERS: usize = 2;

pub(crate) struct Watched {
    pub name: Arc<str>,
    pub identity: String,
    pub standing: Standing,
    pub involved: TraceSet,
    kind: Kind,
    variables: Vec<Arc<str>>,
    showing: Showing,
    /// Whether findings may wait until they are asked for, as in a replay.
    patient: bool,
    way: Way,
}

enum Way {
    /// `premise` runs beside the engine until two traces have proved comparable.
    Online {
        engine: Box<Engine>,
        premise: Option<Box<Engine>>,
    },
    Counting {
        counter: Box<Counter>,
        bound: Bound,
        windows: Option<Windows>,
    },
}

pub(crate) fn traces_can_end(scope: &Scope, options: &Options) -> bool {
    let ends = |line: &Line| matches!(line, Line::EndWhen(_) | Line::TraceByRow);
    options.end_traces || scope.clock.end_after.is_some() || scope.lines.iter().any(ends)
}

impl Watched {
    pub fn new(scope: &Scope, property: &Property, identity: String, options: &Options, layout: &mut Layout) -> Self {
        let (name, variables) = (&property.name, property.variables.len());
        let showing = Showing::new(scope, property, layout);
        let mut plan = |body: &Formula, body_holds: bool, counting: bool| {
            let traces_can_end = counting || traces_can_end(scope, options);
            Plan::new(body, Purpose { variables, body_holds, traces_can_end, undivided: counting }, layout)
        };
        let (kind, way) = match property.quantifier {
            Quantifier::Forall => {
                let premise = (variables > 1).then(|| plan(&premise::comparable(&property.body), true, false));
                let is_cheap = |(plan, _): &(Plan, _)| {
                    plan.components().all(|component| !matches!(component.method, Method::Fallback(_)))
                };
                let premise = premise.filter(is_cheap).map(|plan| Box::new(Engine::new(name, plan)));
                (
                    Kind::Forall,
                    Way::Online { engine: Box::new(Engine::new(name, plan(&property.body, false, false))), premise },
                )
            }
            Quantifier::Exists => (
                Kind::Exists,
                Way::Online { engine: Box::new(Engine::new(name, plan(&property.body, true, false))), premise: None },
            ),
            Quantifier::Counting { bound, by } => {
                let (Bound::AtLeast(limit) | Bound::AtMost(limit)) = bound;
                let plan = plan(&property.body, true, true);
                let counter = Counter::new(
                    name,
                    plan,
                    by.map(|slot| layout.column(slot)),
                    COUNTED_PARTNERS.max(limit as usize + 1),
                );
                let windows = scope.clock.window.zip(showing.time).map(|(seconds, time)| Windows::new(seconds, time));
                (Kind::Counting, Way::Counting { counter: Box::new(counter), bound, windows })
            }
        };
        let standing =
            Standing { comparable: !matches!(way, Way::Online { premise: Some(_), .. }), ..Standing::default() };
        let variables = property.variables.iter().map(|variable| variable.as_str().into()).collect();
        Self {
            name: name.as_str().into(),
            identity,
            standing,
            involved: TraceSet::default(),
            kind,
            variables,
            showing,
            patient: options.replay,
            way,
        }
    }

    pub fn plan(&self) -> &Plan {
        match &self.way {
            Way::Online { engine, .. } => &engine.plan,
            Way::Counting { counter, .. } => &counter.plan,
        }
    }

    pub fn verdict(&self) -> Verdict {
        self.standing.verdict(&self.name, self.kind)
    }

    #[inline]
    pub fn reads(&self, trace: &Trace) -> bool {
        trace.id >= self.standing.first_trace
    }

    /// Under `window`, each window's share of a trace is counted when it is judged.
    pub fn counts_whole_traces(&self) -> bool {
        !matches!(self.way, Way::Counting { windows: Some(_), .. })
    }

    pub fn advance(&mut self, store: &Store, changes: &[Change], outbox: &mut Outbox) {
        let changes: Cow<'_, [Change]> = match self.standing.first_trace {
            TraceId::FIRST => changes.into(),
            _ => changes.iter().copied().filter(|change| self.reads(store.trace(change.trace))).collect(),
        };
        match &mut self.way {
            _ if self.standing.gave_up.is_some() => {}
            Way::Online { engine, premise } => {
                if let Some(engine) = premise
                    && (self.standing.comparable
                        || engine.advance(store, &changes).map(|()| engine.sweep_joins(store)).is_err()
                        || !engine.decisions.is_empty())
                {
                    (self.standing.comparable, *premise) = (true, None);
                }
                let outcome = engine.advance(store, &changes);
                self.conclude(store, outcome, outbox);
            }
            Way::Counting { windows: Some(windows), .. } => {
                changes
                    .iter()
                    .for_each(|change| windows.note(change.trace, store.rows_before(change.trace, change.from)));
            }
            Way::Counting { .. } => {}
        }
    }

    pub fn settle(&mut self, store: &Store, forced: bool, outbox: &mut Outbox) {
        if let (Way::Online { engine, .. }, None) = (&mut self.way, &self.standing.gave_up) {
            if forced || !self.patient {
                engine.sweep_joins(store);
            }
            let outcome = engine.run_fallbacks(store, forced);
            self.conclude(store, outcome, outbox);
        }
    }

    fn conclude(&mut self, store: &Store, outcome: Result<(), TooLarge>, outbox: &mut Outbox) {
        let Way::Online { engine, .. } = &mut self.way else { return };
        for decision in engine.decisions.drain(..) {
            if decision.traces.iter().all(|&trace| self.involved.contains(trace)) {
                continue;
            }
            let shares = self.variables.iter().zip(decision.traces).zip(decision.steps);
            let witness = shares.map(|((variable, trace), step)| {
                self.showing.trace(store, trace, variable, step, self.involved.insert(trace))
            });
            let finding = finding(&self.name, self.kind, &self.showing, witness.collect());
            self.standing.count(&finding);
            outbox.push(finding);
        }
        if outcome.is_err() {
            self.give_up();
        }
    }

    fn give_up(&mut self) {
        self.standing.gave_up = Some("its automaton outgrew the budget; split it into smaller properties".into());
        self.reset();
    }

    /// Judges a counting property on the windows before `time`, or with none on all that is left.
    pub fn close(&mut self, store: &mut Store, time: Option<f64>, outbox: &mut Outbox) {
        match (&mut self.way, time) {
            (Way::Counting { windows: Some(windows), .. }, _) => {
                let end = time.map_or(i64::MAX, |time| interval(time, windows.seconds));
                for (window, cuts) in
                    windows.cut(store, self.standing.open_window.replace(end).unwrap_or(i64::MIN)..end)
                {
                    self.standing.traces += cuts.len() as u64;
                    store.with_closed(Some(cuts), |store| self.judge(store, Some(window), outbox));
                }
            }
            (Way::Counting { .. }, None) => store.with_closed(None, |store| self.judge(store, None, outbox)),
            _ => {}
        }
    }

    fn judge(&mut self, store: &Store, window: Option<i64>, outbox: &mut Outbox) {
        let traces: Vec<TraceIndex> = store.indexes().filter(|&trace| self.reads(store.trace(trace))).collect();
        let Way::Counting { counter, bound, .. } = &mut self.way else { return };
        let cap = counter.cap;
        let outcome = counter.count(store, &traces, &mut |trace, partners| {
            let (found, counts) = (partners.len(), &mut self.standing.partner_counts);
            // The last entry stands for that many or more, so below the cap an empty one follows.
            counts.resize(counts.len().max(cap.min(found + 1) + 1), 0);
            counts[found] += 1;
            let (limit, at_most) = match *bound {
                Bound::AtLeast(limit) if found < limit as usize => (limit, false),
                Bound::AtMost(limit) if found > limit as usize => (limit, true),
                _ => return,
            };
            let others =
                partners.iter().filter(|&&partner| partner != trace).take(SHOWN_PARTNERS).map(|&partner| (partner, 1));
            let show = |(trace, var): (TraceIndex, usize)| {
                self.showing.trace(store, trace, &self.variables[var], u32::MAX, var == 0)
            };
            let mut finding = finding(
                &self.name,
                self.kind,
                &self.showing,
                [(trace, 0)].into_iter().chain(others).map(show).collect(),
            );
            finding.id.extend(window.map(|window| format!("-{window}")));
            finding.partners = Some(Partners { found: found as u64, bound: limit.into(), at_most });
            self.standing.count(&finding);
            outbox.push(finding);
        });
        if outcome.is_err() {
            self.give_up();
        }
    }

    /// Forgets every trace, but not which were involved.
    pub fn reset(&mut self) {
        match &mut self.way {
            Way::Online { engine, premise } => {
                [Some(engine), premise.as_mut()].into_iter().flatten().for_each(|engine| engine.reset())
            }
            Way::Counting { windows, .. } => windows.iter_mut().for_each(Windows::reset),
        }
    }

    pub fn bytes(&self) -> usize {
        match &self.way {
            Way::Online { engine, premise } => engine.bytes() + premise.as_ref().map_or(0, |engine| engine.bytes()),
            Way::Counting { .. } => 0,
        }
    }
}

fn finding(
    property: &Arc<str>,
    kind: Kind,
    showing: &Showing,
    witness: Vec<hypermon_outcome::WitnessTrace>,
) -> Finding {
    let newcomer = witness.iter().find(|trace| trace.new).map_or(0, |trace| trace.trace);
    Finding {
        id: format!("{property}-{newcomer}"),
        property: property.clone(),
        kind,
        step: witness.iter().map(|trace| trace.step).max().unwrap_or(0),
        time: witness.iter().flat_map(|trace| &trace.steps).filter_map(|step| step.time).reduce(f64::max),
        fields: showing.fields.clone(),
        witness,
        ..Finding::default()
    }
}
