//! Builds a model's states and steps from the traces, at a constant cost per event.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use hypermon_specs::{Learning, SlotId, Value};
use hypermon_strategy::{AgentId, Amount, Limits, StateId};
use hypermon_traces::Step;

use super::snapshot::{Growth, LearnedMove, Place};
use super::tuples::Tuples;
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
    /// The steps that have not been learned from yet, which all come from `file`, and the ends among them.
    queued: Vec<Queued>,
    file: Arc<str>,
    ended: Vec<u64>,
    /// Whether the model has changed since [`Learner::catch_up`] last said so.
    changed: bool,
}

struct Queued {
    trace: u64,
    line: u64,
    /// Where it leads to and, unless it is its trace's first, from.
    target: StateId,
    source: Option<StateId>,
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
            queued: Vec::new(),
            file: Arc::default(),
            ended: Vec::new(),
            changed: false,
            learning: learning.clone(),
            limits,
        }
    }

    /// The model has the step after the next [`Learner::catch_up`].
    #[inline(always)]
    pub fn queue(&mut self, step: &Step<'_>) {
        if !Arc::ptr_eq(&self.file, step.source) {
            self.change_file(step.source);
        }
        self.states.queue(step);
        self.moves.queue(step);
        self.queued.push(Queued { trace: step.trace, line: step.line, target: 0, source: None });
    }

    #[cold]
    fn change_file(&mut self, file: &Arc<str>) {
        if self.file != *file {
            self.learn();
        }
        self.file = file.clone();
    }

    pub fn end(&mut self, trace: u64) {
        self.ended.push(trace);
    }

    pub fn is_behind(&self) -> bool {
        self.changed || !self.queued.is_empty()
    }

    /// Learns from all that is queued, and says whether the model has changed since the last call.
    pub fn catch_up(&mut self) -> bool {
        self.learn();
        std::mem::take(&mut self.changed)
    }

    /// Each table has a loop of its own, so that the processor can wait for many of its places at once.
    fn learn(&mut self) {
        let mut queued = std::mem::take(&mut self.queued);
        if self.overflow.is_none() {
            self.learn_states(&mut queued);
            queued.iter_mut().for_each(|step| step.source = self.current.insert(step.trace, step.target));
            self.learn_edges(&queued);
            self.check_limits();
        }
        self.ended.drain(..).for_each(|trace| _ = self.current.remove(&trace));
        self.states.clear_queue();
        self.moves.clear_queue();
        queued.clear();
        self.queued = queued;
    }

    /// Drops the steps after one that passes the limit.
    fn learn_states(&mut self, queued: &mut Vec<Queued>) {
        self.states.warm();
        for (place, step) in queued.iter_mut().enumerate() {
            let is_new;
            (step.target, is_new) = self.states.number(place);
            if is_new {
                self.growth.states.push((self.states.get(step.target).into(), self.place(step)));
                self.is_initial.push(false);
                if self.is_initial.len() > self.limits.states as usize {
                    return queued.truncate(place + 1);
                }
            }
        }
    }

    fn learn_edges(&mut self, queued: &[Queued]) {
        self.moves.warm();
        for (place, step) in queued.iter().enumerate() {
            let Some(source) = step.source else {
                if !std::mem::replace(&mut self.is_initial[step.target as usize], true) {
                    self.growth.initial.push(step.target);
                    self.changed = true;
                }
                continue;
            };
            let (label, is_new_move) = self.moves.number(place);
            if !self.edges.insert([source, label, step.target]) {
                continue;
            }
            self.changed = true;
            if self.edges.len() > self.most_sent {
                self.growth.unsent_edges += 1;
                continue;
            }
            if is_new_move {
                self.learn_move(label, step.line);
            }
            self.growth.edges.push(([source, label, step.target], self.place(step)));
        }
    }

    fn place(&self, step: &Queued) -> Place {
        Place { file: self.file.clone(), line: step.line }
    }

    fn learn_move(&mut self, label: u32, line: u64) {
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
                let (file, value) = (&self.file, value.literal());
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
        let values = self.states.value_count() + self.moves.value_count();
        let sent = self.is_initial.len() + self.edges.len().min(self.most_sent);
        values * (size_of::<Value>() + CHECKER_BYTES.0)
            + sent * CHECKER_BYTES.1
            + (self.edges.len() + self.current.len()) * 24
    }
}
