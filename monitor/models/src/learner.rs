//! Builds a model's states and steps from the traces, at a constant cost per event.

use hypermon_outcome::words::{counted, number};
use hypermon_specs::{Learning, SlotId, Value};
use hypermon_strategy::{AgentId, Amount, Limits, StateId};
use hypermon_traces::{Numbering, Row};

use super::history::Histories;
use super::snapshot::{Growth, LearnedMove, Place};

/// Stands for the actors that are not agents of the model. No coalition pays their costs.
const OUTSIDER: AgentId = AgentId::MAX;
/// What the checker's copies of the model take for a state's value and for an edge, roughly.
const CHECKER_BYTES: (usize, usize) = (64, 96);
/// Where no property follows edges they are only drawn, so those past this many are just counted.
const MOST_UNREAD_EDGES: usize = 200_000;
const LISTED_ACTORS: usize = 5;

pub(super) struct Learner {
    learning: Learning,
    limits: Limits,
    states: Tuples,
    /// If an agent remembers, these tell apart the states with the same values.
    histories: Option<Histories>,
    /// Each is the actors and actions, then the costs.
    moves: Tuples,
    /// Each is the source and target in one code, then the move.
    edges: Numbering,
    move_count: u32,
    edge_count: usize,
    /// The most edges that the checker is sent.
    most_sent: usize,
    is_initial: Vec<bool>,
    /// Per state, the source and move by which it was last entered. Most steps repeat that, and need no look-up.
    last_entry: Vec<(StateId, u32)>,
    /// The state of each retained trace.
    current: Vec<Option<StateId>>,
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
    numbering: Numbering,
}

impl Tuples {
    fn new(columns: Vec<usize>) -> Self {
        Self { numbering: Numbering::new(columns.len().max(1)), columns }
    }

    fn numbers<'a>(&mut self, rows: impl ExactSizeIterator<Item = &'a Row<'a>> + Clone) -> Vec<u32> {
        let width = self.columns.len();
        if width == 0 {
            return vec![0; rows.len()];
        }
        let mut codes = vec![0; rows.len() * width];
        for (place, &column) in self.columns.iter().enumerate() {
            codes.chunks_exact_mut(width).zip(rows.clone()).for_each(|(tuple, row)| tuple[place] = row.code(column));
        }
        self.numbering.numbers(&codes)
    }

    fn values(&self, row: &Row<'_>) -> impl Iterator<Item = Value> {
        self.columns.iter().map(|&column| row.value(column))
    }
}

fn place(row: &Row<'_>) -> Place {
    let (file, line) = row.position();
    Place { file: file.clone(), line }
}

impl Learner {
    /// `column` tells where a step holds a slot's value.
    pub fn new(learning: &Learning, column: impl Fn(SlotId) -> usize, limits: Limits, needs_edges: bool) -> Self {
        let moves = learning.moves.iter().flat_map(|&(actor, action)| actor.into_iter().chain([action]));
        Self {
            states: Tuples::new(learning.state.iter().map(|&(_, slot)| column(slot)).collect()),
            histories: Histories::new(learning),
            moves: Tuples::new(moves.chain(learning.costs.iter().copied()).map(column).collect()),
            edges: Numbering::new(2),
            move_count: 0,
            edge_count: 0,
            most_sent: if needs_edges { usize::MAX } else { MOST_UNREAD_EDGES },
            is_initial: Vec::new(),
            last_entry: Vec::new(),
            current: Vec::new(),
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
    pub fn learn(&mut self, rows: &[Row<'_>]) -> bool {
        if self.overflow.is_some() {
            return false;
        }
        let (size, initial) = (self.size(), self.growth.initial.len());
        let mut steps = Vec::with_capacity(rows.len());
        for (row, fields) in rows.iter().zip(self.states.numbers(rows.iter())) {
            if self.current.len() <= row.trace.place() {
                self.current.resize(row.trace.place() + 1, None);
            }
            let source = self.current[row.trace.place()];
            let target = match &mut self.histories {
                Some(histories) => histories.state(source, fields, || self.states.values(row).collect()),
                None => fields,
            };
            if target as usize == self.is_initial.len() {
                if self.is_initial.len() > self.limits.states as usize {
                    break;
                }
                self.growth.state_values.extend(self.states.values(row));
                if let Some(histories) = &self.histories {
                    self.growth.state_values.extend_from_slice(histories.after(source));
                }
                self.growth.states.push(place(row));
                self.is_initial.push(false);
                self.last_entry.push((StateId::MAX, 0));
            }
            match self.current[row.trace.place()].replace(target) {
                Some(source) => steps.push((row, source, target)),
                None if std::mem::replace(&mut self.is_initial[target as usize], true) => {}
                None => self.growth.initial.push(target),
            }
        }
        self.learn_edges(&steps);
        self.check_limits();
        (size, initial) != (self.size(), self.growth.initial.len())
    }

    fn learn_edges(&mut self, steps: &[(&Row<'_>, StateId, StateId)]) {
        let labels = self.moves.numbers(steps.iter().map(|&(row, ..)| row));
        let mut steps: Vec<_> = steps.iter().copied().zip(labels).collect();
        steps.retain(|&((_, source, target), label)| {
            std::mem::replace(&mut self.last_entry[target as usize], (source, label)) != (source, label)
        });
        let codes = steps
            .iter()
            .map(|&((_, source, target), label)| [u64::from(source) << 32 | u64::from(target), label.into()]);
        let numbers = self.edges.numbers(codes.collect::<Vec<_>>().as_flattened());
        for (((row, source, target), label), number) in steps.into_iter().zip(numbers) {
            if number as usize != self.edge_count {
                continue;
            }
            let is_new_move = label == self.move_count;
            (self.edge_count, self.move_count) = (self.edge_count + 1, self.move_count + u32::from(is_new_move));
            if self.edge_count > self.most_sent {
                self.growth.unsent_edges += 1;
                continue;
            }
            if is_new_move {
                self.learn_move(row);
            }
            self.growth.edges.push(([source, label, target], place(row)));
        }
    }

    fn learn_move(&mut self, row: &Row<'_>) {
        let values: Vec<Value> = self.moves.values(row).collect();
        let mut values = values.iter();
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
                let ((file, line), value) = (row.position(), value.literal());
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
        } else if self.model_bytes() > self.limits.memory {
            let most = number(self.limits.memory as u64);
            self.overflow =
                Some(format!("the model needs more than {most} bytes; a `limit N MiB` line raises the limit"));
        }
    }

    pub fn growth_size(&self) -> usize {
        self.growth.states.len() + self.growth.edges.len()
    }

    pub fn take_growth(&mut self) -> Growth {
        std::mem::take(&mut self.growth)
    }

    pub fn size(&self) -> usize {
        self.is_initial.len() + self.edge_count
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
            true => "; a `move ACTOR: ACTION` line must name it as the actor of some step".to_owned(),
            false => {
                format!("; spell it as the log does, where the other actors include {}", self.outsiders.join(", "))
            }
        };
        (!self.has_moved[place]).then(|| format!("{agent} made no observed move, so it has no choice to make{others}"))
    }

    pub fn bytes(&self) -> usize {
        self.model_bytes() + size_of_val(&self.current[..])
    }

    fn model_bytes(&self) -> usize {
        let values =
            self.is_initial.len() * self.states.columns.len() + self.move_count as usize * self.moves.columns.len();
        let sent = self.is_initial.len() + self.edge_count.min(self.most_sent);
        values * CHECKER_BYTES.0
            + sent * CHECKER_BYTES.1
            + self.histories.as_ref().map_or(0, Histories::bytes)
            + [&self.states.numbering, &self.moves.numbering, &self.edges].map(Numbering::bytes).iter().sum::<usize>()
    }
}
