//! The search that works for any formula: it judges every tuple in which a trace has changed. Of traces that the
//! formula cannot tell apart (see `classes`), one stands for all.
//!
//! It works in rounds and keeps nothing per tuple, so its time is polynomial but its memory linear.

use hashbrown::HashMap;
use smallvec::smallvec;

use super::classes::{self, Bucket, Class, Classifier};
use super::gates;
use super::judge::Judge;
use crate::ltl::{Automaton, TooLarge};
use crate::matches::{Match, Matches, Tuple};
use crate::plan::atoms::{Mask, members};
use crate::plan::goal::Condition;
use crate::plan::{Component, Plan};
use crate::store::{Store, TraceIndex, TraceSet};
use crate::thresholds;

/// Each change earns this many steps of work. A round is due once the changes have earned what the last one cost.
const STEPS_PER_CHANGE: u64 = 20;
/// Taking a stored step through a gate costs as much as judging this many tuples.
const TUPLES_PER_GATED_STEP: u64 = if thresholds::ARE_TINY { 0 } else { 2 };

pub(crate) struct Fallback {
    classifier: Classifier,
    judge: Judge,
    changed: TraceSet,
    /// The steps that have come since the last round.
    changes: u64,
    /// The steps that came before it.
    earlier_changes: u64,
    last_cost: u64,
    /// Per trace in a match, one such match: its twins inherit it.
    witnesses: HashMap<TraceIndex, Match>,
}

impl Fallback {
    pub fn new(property: &str, plan: &Plan, component: &Component, automata: &[Automaton]) -> Self {
        let classifier = Classifier::new(plan, component, automata, None);
        let judge = Judge::new(property, &component.method);
        Self {
            classifier,
            judge,
            changed: TraceSet::default(),
            changes: 0,
            earlier_changes: 0,
            last_cost: 0,
            witnesses: HashMap::new(),
        }
    }

    pub fn note_change(&mut self, trace: TraceIndex, steps: u32) {
        self.changed.insert(trace);
        self.changes += u64::from(steps.max(1));
    }

    /// Costly rounds wait until the input has grown fourfold, which keeps their sum near the last one's cost.
    pub fn is_due(&self, forced: bool) -> bool {
        self.changes > 0
            && (forced || self.changes * STEPS_PER_CHANGE >= self.last_cost || self.changes >= 3 * self.earlier_changes)
    }

    /// Judges the tuples that hold a trace which has changed since the last round.
    pub fn round(
        &mut self,
        (plan, component): (&Plan, &Component),
        automata: &mut [Automaton],
        store: &Store,
        admitted: &[Mask],
        matches: &mut Matches,
    ) -> Result<(), TooLarge> {
        let changed = std::mem::take(&mut self.changed);
        let work = self.judge.work;
        // Unchanged traces come first, so that a class that has one is known to have been judged.
        let with_sides = |is_changed: bool| {
            let changed = &changed;
            TraceIndex::all(admitted.len())
                .zip(admitted.iter().copied())
                .filter(move |&(trace, _)| changed.contains(trace) == is_changed)
        };
        let classes = self.classifier.classify(store, with_sides(false).chain(with_sides(true)));
        let sides = component.admission.len();
        let twins_needed = if self.classifier.reads_identity { sides } else { 1 };
        let mut due = vec![Vec::new(); sides];
        for condition in &component.joint {
            let vars = condition.vars(&plan.parts);
            let mut last_side = 0;
            for (side, var) in members(component.vars).enumerate() {
                if vars & 1 << var != 0 {
                    last_side = side;
                }
            }
            due[last_side].push(condition);
        }
        let buckets = self.fewest_tuples((plan, component), &classes, twins_needed, &changed, store);
        let vars = members(component.vars).collect();
        let mut round = Round {
            plan,
            automata,
            store,
            judge: &mut self.judge,
            witnesses: &mut self.witnesses,
            matches,
            matched: TraceSet::default(),
            vars,
            due,
            traces: smallvec![TraceIndex::NONE; plan.variables],
        };
        for class in &classes {
            round.share_among_twins(class);
        }
        for bucket in buckets {
            let stand_ins = |side: &Vec<usize>| {
                side.iter().flat_map(|&class| classes[class].traces.iter().take(twins_needed)).copied().collect()
            };
            round.search_bucket(bucket.iter().map(stand_ins).collect(), &changed)?;
        }
        for class in &classes {
            round.share_among_twins(class);
        }
        self.earlier_changes += std::mem::take(&mut self.changes);
        self.last_cost = self.judge.work - work + self.earlier_changes;
        Ok(())
    }

    /// The buckets of the first step's key or of a gate, whichever leave the fewest tuples to judge.
    fn fewest_tuples(
        &mut self,
        (plan, component): (&Plan, &Component),
        classes: &[Class],
        stand_ins: usize,
        changed: &TraceSet,
        store: &Store,
    ) -> Vec<Bucket> {
        let is_unchanged = |class: &&usize| !changed.contains(classes[**class].traces[0]);
        let tuples_in = |bucket: &Bucket| {
            let all: f64 = bucket.iter().map(|side| side.len() as f64).product();
            all - bucket.iter().map(|side| side.iter().filter(is_unchanged).count() as f64).product::<f64>()
        };
        let tuples = |buckets: &[Bucket]| buckets.iter().map(tuples_in).sum::<f64>();
        let steps: u64 = classes.iter().map(|class| u64::from(store.trace(class.traces[0]).steps)).sum();
        let mut best = classes::buckets(component, classes, store);
        for passage in gates::passages(&component.gates).into_iter().filter(|_| !store.is_stepped()) {
            if tuples(&best) <= (TUPLES_PER_GATED_STEP * steps) as f64 {
                break;
            }
            self.judge.work += TUPLES_PER_GATED_STEP * steps;
            let gated = gates::buckets(passage, &plan.atoms, classes, stand_ins, store);
            if tuples(&gated) < tuples(&best) {
                best = gated;
            }
        }
        best
    }

    pub fn bytes(&self) -> usize {
        self.classifier.bytes() + self.judge.bytes() + self.witnesses.allocation_size()
    }
}

struct Round<'a> {
    plan: &'a Plan,
    automata: &'a mut [Automaton],
    store: &'a Store,
    judge: &'a mut Judge,
    witnesses: &'a mut HashMap<TraceIndex, Match>,
    matches: &'a mut Matches,
    /// The keys of `witnesses`, quicker to ask.
    matched: TraceSet,
    /// Per side, its variable and the conditions that can be judged once it is chosen.
    vars: Vec<usize>,
    due: Vec<Vec<&'a Condition>>,
    /// The choice so far, per variable.
    traces: Tuple,
}

/// The candidates for one side.
struct Candidates {
    all: Vec<TraceIndex>,
    /// A superset of those in no match.
    unmatched: Vec<TraceIndex>,
}

impl Round<'_> {
    fn report(&mut self, found: Match) {
        self.matches.report(&found.traces, found.step);
        for &trace in &found.traces {
            self.matched.insert(trace);
            self.witnesses.entry(trace).or_insert_with(|| found.clone());
        }
    }

    /// If one member of `class` is in a match, reports that match for each of the others in its stead.
    fn share_among_twins(&mut self, class: &Class) {
        let Some((known, witness)) =
            class.traces.iter().find_map(|trace| Some((*trace, self.witnesses.get(trace)?.clone())))
        else {
            return;
        };
        for &twin in &class.traces {
            if self.matched.insert(twin) && !self.witnesses.contains_key(&twin) {
                let swap = |&trace: &TraceIndex| {
                    if trace == known {
                        twin
                    } else if trace == twin {
                        known
                    } else {
                        trace
                    }
                };
                self.report(Match { traces: witness.traces.iter().map(swap).collect(), step: witness.step });
            }
        }
    }

    /// Each tuple with a changed trace is met once, under the first side that has one.
    fn search_bucket(&mut self, sides: Vec<Vec<TraceIndex>>, changed: &TraceSet) -> Result<(), TooLarge> {
        for first_changed in 0..sides.len() {
            let candidates = |(side, traces): (usize, &Vec<TraceIndex>)| {
                let fits =
                    |trace: &TraceIndex| side > first_changed || changed.contains(*trace) == (side == first_changed);
                let all: Vec<TraceIndex> = traces.iter().copied().filter(fits).collect();
                Candidates { unmatched: all.clone(), all }
            };
            let mut candidates: Vec<Candidates> = sides.iter().enumerate().map(candidates).collect();
            if candidates.iter().all(|side| !side.all.is_empty()) {
                self.extend(0, &mut candidates, 0)?;
            }
        }
        Ok(())
    }

    /// Tries the candidates for `side` and the sides after it, passing over tuples that could involve nothing new.
    fn extend(&mut self, side: usize, candidates: &mut [Candidates], step: u32) -> Result<(), TooLarge> {
        let Some((own, later)) = candidates.split_first_mut() else {
            self.report(Match { traces: self.vars.iter().map(|&var| self.traces[var]).collect(), step });
            return Ok(());
        };
        let others_all_matched = |round: &Self, later: &[Candidates]| {
            later.iter().all(|side| side.unmatched.is_empty())
                && round.vars[..side].iter().all(|&var| round.matched.contains(round.traces[var]))
        };
        own.unmatched.retain(|&trace| !self.matched.contains(trace));
        let list = if others_all_matched(self, later) { &own.unmatched } else { &own.all };
        'candidates: for &trace in list {
            if self.matched.contains(trace) && others_all_matched(self, later) {
                continue;
            }
            self.traces[self.vars[side]] = trace;
            let mut step = step;
            for condition in &self.due[side] {
                match self.judge.decided_at(condition, self.plan, self.automata, self.store, &self.traces)? {
                    Some(decided) => step = step.max(decided),
                    None => continue 'candidates,
                }
            }
            self.extend(side + 1, later, step)?;
        }
        Ok(())
    }
}
