//! Builds a model's states and steps from the traces, at a constant cost per event.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::{DefaultHashBuilder, HashMap, HashSet, HashTable};
use hypermon_specs::{Learning, SlotId, Value};
use hypermon_strategy::{AgentId, Amount, Limits, StateId};
use hypermon_traces::Step;

use super::snapshot::{Growth, LearnedMove, Place};
use crate::output::words::{counted, number};

/// Stands for the actors that are not agents of the model. No coalition pays their costs.
const OUTSIDER: AgentId = AgentId::MAX;
/// What the checker's copies of the model take for a state's value and for an edge, roughly.
const CHECKER_BYTES: (usize, usize) = (48, 96);
/// Where no property follows edges they are only drawn, so those past this many are just counted.
const MOST_UNREAD_EDGES: usize = 200_000;
const LISTED_ACTORS: usize = 5;

pub(super) struct Learner {
    learning: Learning,
    limits: Limits,
    states: Tuples,
    /// Each is the actors and actions, then the costs.
    moves: Tuples,
    edges: HashSet<[u32; 3]>,
    /// The most edges that the checker is sent.
    most_sent: usize,
    is_initial: Vec<bool>,
    /// The state of each running trace.
    current: HashMap<u64, StateId>,
    growth: Growth,
    has_moved: Vec<bool>,
    /// The first actors that are not agents.
    outsiders: Vec<String>,
    /// Why the model lacks some of what was observed.
    overflow: Option<String>,
    /// The first step whose cost is not one.
    bad_cost: Option<String>,
}

/// Numbers the distinct values of some columns.
struct Tuples {
    columns: Vec<usize>,
    values: Vec<Value>,
    /// Each number with its hash, so that growing reads no value.
    numbers: HashTable<(u32, u32)>,
    hasher: DefaultHashBuilder,
}

impl Tuples {
    fn new(columns: Vec<usize>) -> Self {
        Self { columns, values: Vec::new(), numbers: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }

    fn get(&self, number: u32) -> &[Value] {
        &self.values[number as usize * self.columns.len()..][..self.columns.len()]
    }

    /// The number of the row's tuple, and whether it is new.
    #[inline]
    fn insert(&mut self, row: &[Value]) -> (u32, bool) {
        let tuple = || self.columns.iter().map(|&column| &row[column]);
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let mut hasher = self.hasher.build_hasher();
        tuple().for_each(|value| value.hash(&mut hasher));
        let hash = hasher.finish() as u32;
        if let Some(&(known, _)) = self.numbers.find(spread(hash), |&(known, _)| tuple().eq(self.get(known))) {
            return (known, false);
        }
        let number = self.numbers.len() as u32;
        self.values.extend(tuple().cloned());
        self.numbers.insert_unique(spread(hash), (number, hash), |&(_, hash)| spread(hash));
        (number, true)
    }
}

impl Learner {
    /// `column` tells where a step holds a slot's value.
    pub fn new(learning: &Learning, column: impl Fn(SlotId) -> usize, limits: Limits, needs_edges: bool) -> Self {
        let moves = learning.moves.iter().flat_map(|&(actor, action)| actor.into_iter().chain([action]));
        Self {
            states: Tuples::new(learning.state.iter().map(|&(_, slot)| column(slot)).collect()),
            moves: Tuples::new(moves.chain(learning.costs.iter().copied()).map(column).collect()),
            edges: HashSet::new(),
            most_sent: if needs_edges { usize::MAX } else { MOST_UNREAD_EDGES },
            is_initial: Vec::new(),
            current: HashMap::new(),
            growth: Growth { afresh: true, ..Growth::default() },
            has_moved: vec![false; learning.agents.len()],
            outsiders: Vec::new(),
            overflow: None,
            bad_cost: None,
            learning: learning.clone(),
            limits,
        }
    }

    /// Says whether the model has changed.
    #[inline]
    pub fn step(&mut self, step: &Step<'_>) -> bool {
        if self.overflow.is_some() {
            return false;
        }
        let place = || Place { file: step.source.clone(), line: step.line };
        let (state, is_new) = self.states.insert(step.values);
        if is_new {
            self.growth.states.push((self.states.get(state).into(), place()));
            self.is_initial.push(false);
        }
        match self.current.insert(step.trace, state) {
            None if std::mem::replace(&mut self.is_initial[state as usize], true) => return false,
            None => self.growth.initial.push(state),
            Some(source) => {
                let (label, is_new) = if self.moves.columns.is_empty() {
                    (0, self.edges.is_empty())
                } else {
                    self.moves.insert(step.values)
                };
                if !self.edges.insert([source, label, state]) {
                    return false;
                }
                if self.edges.len() > self.most_sent {
                    self.growth.unsent_edges += 1;
                } else {
                    if is_new {
                        self.learn_move(label, step);
                    }
                    self.growth.edges.push(([source, label, state], place()));
                }
            }
        }
        self.check_limits();
        true
    }

    pub fn end(&mut self, trace: u64) {
        self.current.remove(&trace);
    }

    fn learn_move(&mut self, label: u32, step: &Step<'_>) {
        let mut values = self.moves.get(label).iter();
        let (mut actions, mut choices, mut payer) = (Vec::new(), Vec::<(AgentId, String)>::new(), None);
        for (actor, _) in &self.learning.moves {
            let actor = actor.and_then(|_| values.next());
            let action = values.next().unwrap_or(&Value::Null);
            actions.extend(action.as_text());
            let Some(actor) = actor else { continue };
            let name = actor.as_text();
            let agent = self.learning.agents.iter().position(|(agent, _)| Some(&**agent) == name.as_deref());
            payer.get_or_insert(agent.unwrap_or(OUTSIDER));
            match (agent, name) {
                (Some(agent), _) => {
                    self.has_moved[agent] = true;
                    match choices.iter_mut().find(|(known, _)| *known == agent) {
                        Some((_, earlier)) => *earlier += &format!("|{action}"),
                        None => choices.push((agent, action.to_string())),
                    }
                }
                (None, Some(name))
                    if self.outsiders.len() < LISTED_ACTORS && !self.outsiders.iter().any(|known| *known == name) =>
                {
                    self.outsiders.push(name.into_owned());
                }
                (None, _) => {}
            }
        }
        let mut cost = Vec::new();
        for value in values {
            let amount = if value.is_null() { Some(Amount::default()) } else { value.as_f64().and_then(Amount::new) };
            if amount.is_none() && self.bad_cost.is_none() {
                let (file, line, value) = (step.source, step.line, value.literal());
                self.bad_cost = Some(format!("the cost at {file}:{line} is {value}, not a number from 0 to 10^12"));
            }
            cost.push(amount.unwrap_or_default());
        }
        let event = if actions.is_empty() { "step".to_owned() } else { actions.join("|") };
        self.growth.moves.push(LearnedMove { event, choices, cost, payer });
    }

    fn check_limits(&mut self) {
        if self.is_initial.len() > self.limits.states as usize {
            let most = counted(self.limits.states.into(), "state");
            self.overflow = Some(format!("the model has more than {most}; a `limit N states` line raises the limit"));
        } else if self.bytes() > self.limits.memory {
            let most = number(self.limits.memory as u64);
            self.overflow =
                Some(format!("the model needs more than {most} bytes; a `limit N MiB` line raises the limit"));
        }
    }

    pub fn take_growth(&mut self) -> Growth {
        std::mem::take(&mut self.growth)
    }

    pub fn size(&self) -> usize {
        self.is_initial.len() + self.edges.len()
    }

    pub fn overflow(&self) -> Option<&str> {
        self.overflow.as_deref()
    }

    pub fn bad_cost(&self) -> Option<&str> {
        self.bad_cost.as_deref()
    }

    /// An agent that never acts can force nothing, and most likely the log spells it otherwise.
    pub fn idleness(&self, agent: &str) -> Option<String> {
        let place = self.learning.agents.iter().position(|(known, _)| known == agent)?;
        let others = match self.outsiders.is_empty() {
            true => String::new(),
            false => format!("; actors that are not agents include {}", self.outsiders.join(", ")),
        };
        (!self.has_moved[place]).then(|| format!("{agent} made no observed move, so it has no choice to make{others}"))
    }

    pub fn bytes(&self) -> usize {
        let values = self.states.values.len() + self.moves.values.len();
        let sent = self.is_initial.len() + self.edges.len().min(self.most_sent);
        values * (size_of::<Value>() + CHECKER_BYTES.0)
            + sent * CHECKER_BYTES.1
            + (self.edges.len() + self.current.len()) * 24
    }
}
