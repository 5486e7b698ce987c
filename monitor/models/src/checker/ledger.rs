//! One property across snapshots: its verdict, and which of its findings stand.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hypermon_outcome::words::counted;
use hypermon_outcome::{Finding, Truth};
use hypermon_specs::{ModelProperty, ModelSource};
use hypermon_strategy::{Checked, Error, Mistake, Model, Question, StateId, StateSet, check, forgetting, review};

use super::open::{Open, identity};
use super::scene::Scene;
use crate::formula::{advice, options};

/// Evidence can take a pass over the model, so fewer findings may stand at once on a larger one.
fn most_findings(scene: &Scene<'_>) -> usize {
    (2_000_000 / (1 + scene.model.state_count() + scene.model.edge_count())).clamp(20, 1000)
}

/// Only the findings are saved, since the next snapshot tells the rest.
#[derive(Clone, Default)]
pub(crate) struct Ruling {
    pub open: Vec<Arc<Open>>,
    pub cleared: u64,
    pub verdict: Truth,
    pub involved: u64,
    pub gave_up: Option<String>,
    pub caveats: Vec<String>,
    /// The reasons to doubt a pass.
    pub mistakes: Vec<Mistake>,
    /// The violating states of a given model, in order.
    pub violating: Option<(Arc<Model>, Arc<[StateId]>)>,
}

pub(super) struct Ledger {
    pub ruling: Ruling,
    /// The state of each open finding, unless states have been numbered anew since.
    states: Option<Vec<Option<StateId>>>,
    /// By state, where it is known. A given model's answers last as long as the model does.
    holds: Vec<Option<bool>>,
    warnings: Vec<String>,
    /// How many states had been judged when the ruling's mistakes were looked for.
    reviewed: Option<usize>,
}

impl Ledger {
    pub fn new(ruling: Ruling) -> Self {
        Self { ruling, states: None, holds: Vec::new(), warnings: Vec::new(), reviewed: None }
    }

    /// A check that gives up leaves the findings as they are.
    pub fn judge(
        &mut self,
        property: &ModelProperty,
        scene: &Scene<'_>,
        renumbered: bool,
        findings: &mut Vec<Finding>,
    ) {
        self.states.take_if(|_| renumbered);
        if renumbered || scene.learned.is_some() {
            self.holds = vec![None; scene.model.state_count()];
            self.reviewed = None;
        }
        self.ruling.violating = None;
        let outcome = self.decide(property, scene, findings);
        let ruling = &mut self.ruling;
        (ruling.verdict, ruling.involved, ruling.gave_up) = match outcome {
            Ok(0) if scene.present.is_empty() => (Truth::Unknown, 0, None),
            Ok(0) => (Truth::True, 0, None),
            Ok(violating) => (Truth::False, violating, None),
            Err(Error::GaveUp(gave_up)) => (Truth::Unknown, 0, Some(advice(&gave_up))),
            Err(Error::Invalid(mistake)) => (Truth::Unknown, 0, Some(mistake.message)),
        };
        ruling.caveats = self.warnings.clone();
        if scene.learned.is_some() && property.formula.looks_ahead() {
            let dead_ends = scene.present.iter().filter(|&&state| scene.model.edges(state).len() == 0).count() as u64;
            let caveat = || format!("it rests on {} with no observed successor", counted(dead_ends, "state"));
            ruling.caveats.extend((dead_ends > 0).then(caveat));
            if matches!(&scene.spec.source, ModelSource::Learned(learning) if !learning.remembering.is_empty()) {
                ruling
                    .caveats
                    .push("an agent remembers, so steps of different traces join only after the same history".into());
            }
        }
        ruling.caveats.extend(forgetting(&scene.model, &property.formula));
        if ruling.verdict == Truth::True {
            self.review(property, scene);
        }
    }

    /// A premise was put to the test if it held in any state that has been judged, even one that the traces have left.
    fn review(&mut self, property: &ModelProperty, scene: &Scene<'_>) {
        let judged = (0..).zip(&self.holds).filter(|(_, holds)| holds.is_some()).map(|(state, _)| state);
        let states = StateSet::of(self.holds.len(), judged);
        if self.reviewed.replace(states.len()) != Some(states.len()) {
            let question = Question { formula: &property.formula, states: &states, holds: true };
            self.ruling.mistakes = review(&scene.model, &question, &options(&scene.spec.settings));
        }
    }

    /// Returns the number of violating states.
    fn decide(
        &mut self,
        property: &ModelProperty,
        scene: &Scene<'_>,
        findings: &mut Vec<Finding>,
    ) -> Result<u64, Error> {
        let unknown =
            scene.present.iter().chain(&scene.passed).copied().filter(|&state| self.holds[state as usize].is_none());
        let mut checked = self.check(property, scene, unknown.collect())?;
        let failing = |states: &[StateId]| -> Vec<StateId> {
            states.iter().copied().filter(|&state| self.holds[state as usize] == Some(false)).collect()
        };
        let (violating, passed) = (failing(&scene.present), failing(&scene.passed));
        let states = self.states.clone().unwrap_or_else(|| self.locate(scene, &[&violating[..], &passed].concat()));
        let is_open: HashSet<StateId> = states.iter().flatten().copied().collect();
        let stands = |state: &StateId| violating.binary_search(state).is_ok();
        let kept: Vec<StateId> = states.iter().flatten().copied().filter(stands).collect();
        let unreported = |states: &[StateId], most: usize| -> Vec<StateId> {
            states.iter().copied().filter(|state| !is_open.contains(state)).take(most).collect()
        };
        let raised = unreported(&violating, most_findings(scene).saturating_sub(kept.len()));
        let fleeting = unreported(&passed, most_findings(scene));
        let renewed = &kept[..if scene.last { kept.len().min(most_findings(scene)) } else { 0 }];
        let shown = [&raised[..], &fleeting, renewed].concat();
        if !shown.iter().all(|&state| checked.as_ref().is_some_and(|checked| checked.violating().contains(state))) {
            checked = self.check(property, scene, shown)?;
        }

        let show =
            |open: &Open, state| checked.as_ref().map(|checked| scene.finding(&property.name, open, state, checked));
        let clear = |open: &Open| {
            let mut notice = scene.notice(&property.name, open);
            notice.cleared = true;
            notice
        };
        let (ruling, mut now) = (&mut self.ruling, Vec::new());
        ruling.cleared += (states.len() - kept.len() + fleeting.len()) as u64;
        for (open, state) in std::mem::take(&mut ruling.open).into_iter().zip(states) {
            let Some(state) = state.filter(stands) else {
                findings.push(clear(&open));
                continue;
            };
            if let Some(mut renewal) = renewed.contains(&state).then(|| show(&open, state)).flatten() {
                renewal.model.get_or_insert_default().renewed = true;
                findings.push(renewal);
            }
            now.push((open, Some(state)));
        }
        for state in fleeting.into_iter().chain(raised) {
            let open = Open { state: scene.state(state), snapshot: scene.number };
            findings.extend(show(&open, state));
            if stands(&state) { now.push((Arc::new(open), Some(state))) } else { findings.push(clear(&open)) }
        }
        let (open, states) = now.into_iter().unzip();
        (ruling.open, self.states) = (open, Some(states));
        if scene.learned.is_none() && !violating.is_empty() {
            ruling.violating = Some((scene.model.clone(), violating[..].into()));
        }
        Ok(violating.len() as u64)
    }

    fn check(
        &mut self,
        property: &ModelProperty,
        scene: &Scene<'_>,
        states: Vec<StateId>,
    ) -> Result<Option<Checked>, Error> {
        if states.is_empty() {
            return Ok(None);
        }
        let asked = StateSet::of(scene.model.state_count(), states.iter().copied());
        let checked = check(&scene.model, &property.formula, &asked, &options(&scene.spec.settings))?;
        states.into_iter().for_each(|state| self.holds[state as usize] = Some(checked.satisfying().contains(state)));
        self.warnings = checked.warnings().to_vec();
        Ok(Some(checked))
    }

    /// Each open finding's state, if it is among `candidates`.
    fn locate(&self, scene: &Scene<'_>, candidates: &[StateId]) -> Vec<Option<StateId>> {
        let sought: HashMap<_, usize> =
            self.ruling.open.iter().map(|open| open.identity(scene.spec)).zip(0..).collect();
        let mut states = vec![None; self.ruling.open.len()];
        for &state in candidates.iter().filter(|_| !sought.is_empty()) {
            if let Some(&place) = sought.get(&identity(scene.spec, &scene.state(state))) {
                states[place].get_or_insert(state);
            }
        }
        states
    }
}
