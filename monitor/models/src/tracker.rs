//! Follows each trace through a given model, as the set of states that it may be in.
//!
//! The sets are numbered and the steps between them remembered, so that most events cost a look-up.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hypermon_outcome::words::number;
use hypermon_specs::{Unlogged, Value};
use hypermon_strategy::{Model, StateId};
use hypermon_traces::{Row, TraceId};

use super::snapshot::{Place, Sighting, Visit, Whereabouts};

const LISTED_EVENTS: usize = 12;

/// The number of a set of states.
type Belief = u32;
type EventId = u32;

pub(super) struct Tracker {
    model: Arc<Model>,
    column: usize,
    events: HashMap<Value, EventId>,
    /// By label: its event, and whether that may go unlogged.
    labels: Vec<(EventId, bool)>,
    /// The first is where traces start.
    beliefs: Vec<Arc<[StateId]>>,
    numbers: HashMap<Arc<[StateId]>, Belief>,
    steps: HashMap<(Belief, EventId), Option<Belief>>,
    belief_bytes: usize,
    most_bytes: usize,
    traces: HashMap<TraceId, Followed>,
    /// A trace that has ended or left the model stays where it was last.
    occupants: BTreeSet<(Belief, TraceId)>,
    crowds: Vec<u64>,
    /// The states in all the sets that hold a trace.
    occupied: usize,
    passed: BTreeMap<Belief, Visit>,
    overflow: Option<String>,
}

struct Followed {
    key: Arc<[Value]>,
    length: u64,
    at: Option<(Belief, Visit)>,
    lost: bool,
}

/// What an event did.
pub(super) enum Progress {
    /// Whether the sets that hold a trace are now others.
    Followed(bool),
    Deviated(Box<Deviation>),
}

/// An event that the model cannot make.
pub(super) struct Deviation {
    pub before: Option<Visit>,
    pub visit: Visit,
    pub expected: Vec<String>,
}

impl Tracker {
    pub fn new(model: Arc<Model>, column: usize, unlogged: &Unlogged, most_bytes: usize) -> Self {
        let mut events = HashMap::new();
        let label = |event: &str| {
            let next = events.len() as EventId;
            let is_unlogged = match unlogged {
                Unlogged::Any => true,
                Unlogged::Only(names) => names.iter().any(|name| name.text == event),
            };
            (*events.entry(Value::parse(event)).or_insert(next), is_unlogged)
        };
        let labels = model.events().map(label).collect();
        let mut tracker = Self {
            model,
            column,
            events,
            labels,
            beliefs: Vec::new(),
            numbers: HashMap::new(),
            steps: HashMap::new(),
            belief_bytes: 0,
            most_bytes,
            traces: HashMap::new(),
            occupants: BTreeSet::new(),
            crowds: Vec::new(),
            occupied: 0,
            passed: BTreeMap::new(),
            overflow: None,
        };
        tracker.belief(tracker.model.initial_states().iter().collect());
        tracker
    }

    /// The number of these states together with all that unlogged events lead to.
    fn belief(&mut self, mut reached: HashSet<StateId>) -> Belief {
        let mut agenda: Vec<StateId> = reached.iter().copied().collect();
        while let Some(state) = agenda.pop() {
            let silent = self.model.edges(state).filter(|edge| self.labels[edge.label as usize].1);
            agenda.extend(silent.map(|edge| edge.target).filter(|&target| reached.insert(target)));
        }
        let mut states: Vec<StateId> = reached.into_iter().collect();
        states.sort_unstable();
        if let Some(&known) = self.numbers.get(&states[..]) {
            return known;
        }
        self.belief_bytes += size_of_val(&states[..]) + 80;
        let (states, belief) = (Arc::<[StateId]>::from(states), self.beliefs.len() as Belief);
        self.numbers.insert(states.clone(), belief);
        self.beliefs.push(states);
        self.crowds.push(0);
        if self.belief_bytes > self.most_bytes {
            let most = number(self.most_bytes as u64);
            self.overflow =
                Some(format!("tracking needs more than {most} bytes; a `limit N MiB` line raises the limit"));
        }
        belief
    }

    fn after(&mut self, belief: Belief, event: &Value) -> Option<Belief> {
        let event = *self.events.get(event)?;
        if let Some(&known) = self.steps.get(&(belief, event)) {
            return known;
        }
        let edges = self.beliefs[belief as usize].iter().flat_map(|&state| self.model.edges(state));
        let targets: HashSet<_> =
            edges.filter(|edge| self.labels[edge.label as usize].0 == event).map(|edge| edge.target).collect();
        let next = (!targets.is_empty()).then(|| self.belief(targets));
        self.steps.insert((belief, event), next);
        next
    }

    pub fn begin(&mut self, trace: TraceId, key: Vec<Value>) {
        self.traces.insert(trace, Followed { key: key.into(), length: 0, at: None, lost: false });
    }

    pub fn step(&mut self, row: &Row<'_>) -> Progress {
        let trace = row.trace.id();
        let event = &row.value(self.column);
        let Some(followed) = self.traces.get_mut(&trace) else { return Progress::Followed(false) };
        followed.length += 1;
        if followed.lost || event.is_null() || self.overflow.is_some() {
            return Progress::Followed(false);
        }
        let (file, line) = row.position();
        let (key, place) = (followed.key.clone(), Place { file: file.clone(), line });
        let visit =
            Visit { trace, key, step: row.interval().unwrap_or(followed.length - 1), place, event: event.clone() };
        let from = followed.at.as_ref().map(|(belief, _)| *belief);
        let next = self.after(from.unwrap_or(0), event);
        let followed = self.traces.get_mut(&trace).expect("the trace was just found");
        let Some(to) = next else {
            followed.lost = true;
            let before = followed.at.as_ref().map(|(_, visit)| visit.clone());
            return Progress::Deviated(Box::new(Deviation {
                before,
                visit,
                expected: self.enabled(from.unwrap_or(0)),
            }));
        };
        let is_first_there = self.crowds[to as usize] == 0;
        if is_first_there {
            self.passed.entry(to).or_insert_with(|| visit.clone());
            self.occupied += self.beliefs[to as usize].len();
        }
        followed.at = Some((to, visit));
        if from == Some(to) {
            return Progress::Followed(false);
        }
        self.occupants.insert((to, trace));
        self.crowds[to as usize] += 1;
        let was_last_there = from.is_some_and(|from| self.leave(from, trace));
        Progress::Followed(is_first_there || was_last_there)
    }

    /// Says whether that leaves the set empty.
    fn leave(&mut self, belief: Belief, trace: TraceId) -> bool {
        self.occupants.remove(&(belief, trace));
        self.crowds[belief as usize] -= 1;
        let is_empty = self.crowds[belief as usize] == 0;
        if is_empty {
            self.occupied -= self.beliefs[belief as usize].len();
        }
        is_empty
    }

    fn enabled(&self, belief: Belief) -> Vec<String> {
        let edges = self.beliefs[belief as usize].iter().flat_map(|&state| self.model.edges(state));
        let mut events = BTreeSet::new();
        // A deviation should cost little even where a trace may be in very many states.
        for edge in edges.take(100 * LISTED_EVENTS) {
            events.insert(self.model.event(edge.label));
        }
        events.into_iter().take(LISTED_EVENTS).map(str::to_owned).collect()
    }

    /// One trace for each set, and forgets where traces have passed.
    pub fn take_whereabouts(&mut self) -> Whereabouts {
        let sighting = |belief: Belief, visit: Visit| Sighting { states: self.beliefs[belief as usize].clone(), visit };
        let next_set = |&&(belief, _): &&(Belief, TraceId)| self.occupants.range((belief + 1, TraceId::FIRST)..).next();
        let firsts = std::iter::successors(self.occupants.first(), next_set);
        let present = firsts.filter_map(|(_, trace)| self.traces[trace].at.clone());
        Whereabouts {
            present: present.map(|(belief, visit)| sighting(belief, visit)).collect(),
            passed: std::mem::take(&mut self.passed)
                .into_iter()
                .map(|(belief, visit)| sighting(belief, visit))
                .collect(),
        }
    }

    /// Whether the model could make some event of some trace.
    pub fn has_stepped(&self) -> bool {
        !self.occupants.is_empty()
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The keys of the traces that may be in one of these sorted states, oldest first.
    pub fn traces_in(&self, states: &[StateId]) -> Vec<&[Value]> {
        let mut traces = Vec::new();
        for (belief, possible) in (0..).zip(&self.beliefs) {
            if self.crowds[belief as usize] > 0 && possible.iter().any(|state| states.binary_search(state).is_ok()) {
                let occupants = self.occupants.range((belief, TraceId::FIRST)..(belief + 1, TraceId::FIRST));
                traces.extend(occupants.map(|&(_, trace)| trace));
            }
        }
        traces.sort_unstable();
        traces.iter().map(|trace| &*self.traces[trace].key).collect()
    }

    /// What happened before a rebuild has been reported.
    pub fn forget_passed(&mut self) {
        self.passed.clear();
    }

    /// About what a snapshot costs.
    pub fn size(&self) -> usize {
        self.model.state_count() + self.model.edge_count() + self.occupied
    }

    pub fn overflow(&self) -> Option<&str> {
        self.overflow.as_deref()
    }

    pub fn bytes(&self) -> usize {
        self.belief_bytes + self.steps.len() * 24 + self.traces.len() * (size_of::<Followed>() + 80)
    }
}
