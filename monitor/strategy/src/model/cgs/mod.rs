//! Concurrent game structures, in VITAMIN's file format. Every agent sees which state it is in.

mod capacities;
mod clocks;
mod costs;
mod list;
mod sections;
mod wallets;

use hypermon_specs::{Diagnostic, Value};

use super::annotations::{Annotations, Passage};
use super::table::{Column, Draft};
use super::{Agent, Choice, Edge, Label, Model};
use crate::probability::Probability;
use crate::source::Source;
use crate::{Error, GaveUp, Interner, Limits, StateId};
use costs::{Costs, Prices};
pub(super) use sections::is_keyword;
use sections::{Section, Sections};

/// Stands for each action that an agent has in the state, or for its one unnamed action.
const ANY: &str = "*";
const MAX_AGENTS: usize = 256;
/// The most joint actions that one entry with wildcards may stand for.
const MAX_EXPANSION: usize = 1 << 20;

pub(super) fn read(source: &Source<'_>, limits: &Limits) -> Result<Model, Error> {
    let sections = Sections::split(source)?;
    // A misspelt keyword leaves its lines in the section above, so it is reported before any content is.
    for keyword in ["Name_State", "Initial_State", "Atomic_propositions", "Labelling", "Number_of_agents"] {
        sections.required(keyword)?;
    }
    let states = sections.required("Name_State")?.names()?;
    if states.len() > limits.states as usize {
        return Err(GaveUp::states(limits.states).into());
    }
    let names = states.iter().map(|&name| name.to_owned()).collect();
    let draft = Draft { states: states.len(), names, ..Draft::default() };
    let mut reader = Reader {
        source,
        sections: &sections,
        limits,
        states,
        draft,
        edges: Interner::default(),
        annotations: Annotations::default(),
        balances: Vec::new(),
    };
    reader.draft.initial = vec![reader.state(sections.required("Initial_State")?.only_word()?)?];
    reader.agents()?;
    reader.labelling()?;
    reader.wallets()?;
    reader.clocks()?;
    match ["Transition_List", "Transition_With_Costs", "Transition"].map(|keyword| sections.optional(keyword)) {
        [Some(list), None, None] => reader.listed_edges(list)?,
        [Some(list), ..] => return Err(list.error("replaces the table of transitions; the model has both").into()),
        [_, Some(costed), Some(_)] => return Err(costed.error("replaces `Transition`; the model has both").into()),
        [_, Some(costed), None] => reader.costed_edges(costed)?,
        [_, None, _] => reader.edges(sections.required("Transition")?)?,
    }
    reader.clock_constraints()?;
    reader.capacities()?;
    let model = reader.draft.finish(reader.edges.into_iter().collect());
    Ok(Model { annotations: reader.annotations, ..model })
}

/// A joint action as written, which may have wildcards, and where it leads.
#[derive(Default)]
struct Entry<'a> {
    text: &'a str,
    pattern: Vec<&'a str>,
    target: StateId,
    costs: Option<Costs>,
    chance: Option<Probability>,
    passage: Option<Passage>,
}

struct Reader<'a> {
    source: &'a Source<'a>,
    sections: &'a Sections<'a>,
    limits: &'a Limits,
    states: Interner<&'a str>,
    draft: Draft,
    edges: Interner<Edge>,
    annotations: Annotations,
    /// By state and agent; empty in a model without wallets.
    balances: Vec<Vec<f64>>,
}

impl<'a> Reader<'a> {
    fn state(&self, name: &str) -> Result<StateId, Diagnostic> {
        self.states.get_index_of(name).map(|index| index as StateId).ok_or_else(|| {
            let error = self.source.error_at(name, format!("there is no state `{name}`"));
            error.suggesting(name, self.states.iter().copied())
        })
    }

    fn agents(&mut self) -> Result<(), Diagnostic> {
        let word = self.sections.required("Number_of_agents")?.only_word()?;
        let count = word.parse().ok().filter(|count| (1..=MAX_AGENTS).contains(count));
        let count =
            count.ok_or_else(|| self.source.error_at(word, format!("expected a number from 1 to {MAX_AGENTS}")))?;
        let agent = |number: usize| Agent {
            name: number.to_string(),
            alias: None,
            sees: None,
            observations: 0,
            remembers: false,
        };
        self.draft.agents = (1..=count).map(agent).collect();
        if let Some(section) = self.sections.optional("Agent_labels") {
            let labels = section.names()?;
            if labels.len() != count {
                return Err(section.error(&format!("needs {count} names, but has {}", labels.len())));
            }
            for (agent, label) in self.draft.agents.iter_mut().zip(labels) {
                agent.alias = Some(std::mem::replace(&mut agent.name, label.to_owned()));
            }
        }
        Ok(())
    }

    fn labelling(&mut self) -> Result<(), Diagnostic> {
        let names = self.sections.required("Atomic_propositions")?.names()?;
        self.draft.columns = names.iter().map(|&name| Column::new(name.to_owned(), Value::Int(0))).collect();
        if names.is_empty() {
            return Ok(());
        }
        for row in self.sections.required("Labelling")?.table(self.states.len(), names.len(), "proposition")? {
            for (cell, column) in row?.into_iter().zip(&mut self.draft.columns) {
                let degree = cell.parse::<f64>().ok().filter(|degree| (0.0..=1.0).contains(degree));
                let degree = degree.ok_or_else(|| self.source.error_at(cell, "a label is a number from 0 to 1"))?;
                column.push(&degree.into());
            }
        }
        Ok(())
    }

    /// Whether a lone agent's action is a whole word, and not its first character.
    fn has_long_names(&self) -> bool {
        ["Wallets", "Transition_List"].iter().any(|keyword| self.sections.optional(keyword).is_some())
    }

    /// One action per agent, from `AC`, `open|wait` or `*`.
    fn joint_action(&self, text: &'a str) -> Result<Vec<&'a str>, Diagnostic> {
        let agents = self.draft.agents.len();
        let actions: Vec<&str> = match text {
            ANY => vec![ANY; agents],
            _ if text.contains('|') || agents == 1 && self.has_long_names() => text.split('|').take(agents).collect(),
            _ => text.split_inclusive(|_| true).take(agents).collect(),
        };
        if actions.len() < agents || actions.contains(&"") {
            let error = self.source.error_at(text, format!("this needs an action for each of the {agents} agents"));
            return Err(error.with_help("write one character per agent, as in `AC`, or join names with `|`"));
        }
        Ok(actions)
    }

    fn edges(&mut self, section: &'a Section<'a>) -> Result<(), Error> {
        let prices = self.prices()?;
        for (source, row) in (0..).zip(section.table(self.states.len(), self.states.len(), "state")?) {
            let mut entries = Vec::new();
            for (target, cell) in (0..).zip(row?).filter(|&(_, cell)| cell != "0") {
                for text in cell.split(',') {
                    entries.push(Entry { text, pattern: self.joint_action(text)?, target, ..Entry::default() });
                }
            }
            self.edges_from(source, &entries, &prices)?;
        }
        Ok(())
    }

    fn edges_from(&mut self, source: StateId, entries: &[Entry<'a>], prices: &Prices<'_>) -> Result<(), Error> {
        let before = self.edges.len();
        let named = |agent: usize| {
            let names = entries.iter().map(|entry| entry.pattern[agent]).filter(|&action| action != ANY);
            let names: Vec<&str> = Interner::from_iter(names).into_iter().collect();
            if names.is_empty() { vec![ANY] } else { names }
        };
        let menus: Vec<Vec<&str>> = (0..self.draft.agents.len()).map(named).collect();
        for entry in entries {
            let choices = entry.pattern.iter().zip(&menus);
            let choices =
                choices.map(|(action, menu)| if *action == ANY { menu } else { std::slice::from_ref(action) });
            self.expand(entry, &choices.collect::<Vec<_>>(), prices, source)?;
        }
        match entries.first() {
            Some(first) if self.edges.len() == before => {
                let message = format!("the agents can afford no joint action in `{}`", self.states[source as usize]);
                Err(self.source.error_at(first.text, message).into())
            }
            _ => Ok(()),
        }
    }

    /// Adds an edge for every way of taking one of each agent's `choices`.
    fn expand(
        &mut self,
        entry: &Entry<'a>,
        choices: &[&[&str]],
        prices: &Prices<'_>,
        source: StateId,
    ) -> Result<(), Error> {
        let Entry { text, target, .. } = *entry;
        let count = choices.iter().fold(1usize, |count, actions| count.saturating_mul(actions.len()));
        if count > MAX_EXPANSION {
            return Err(self
                .source
                .error_at(text, format!("this stands for over {MAX_EXPANSION} joint actions"))
                .into());
        }
        let label_bytes = 128 + 24 * choices.len();
        if 48 * self.edges.len() + label_bytes * (self.draft.labels.labels.len() + count) > self.limits.memory {
            return Err(GaveUp::memory("the model", self.limits.memory).into());
        }
        for mut digits in 0..count {
            let mut joint = Vec::new();
            for actions in choices {
                joint.push(actions[digits % actions.len()]);
                digits /= actions.len();
            }
            if !self.can_afford(source, &joint) {
                continue;
            }
            let labels = &mut self.draft.labels;
            let choice = |(agent, action): (usize, &&str)| Choice { agent, action: labels.action(action), owned: true };
            let choices = joint.iter().enumerate().map(choice).collect();
            let event = joint.join(if joint.iter().all(|action| action.chars().count() == 1) { "" } else { "|" });
            let costs = entry.costs.clone().unwrap_or_else(|| prices.of(source, &joint));
            let edge = Edge { source, label: labels.label(Label { event, choices, costs }), target };
            let is_new = self.edges.insert(edge);
            self.annotate(edge, entry, is_new)?;
        }
        Ok(())
    }

    /// Edges that have a cost and no action. A `*` cell is a free edge.
    fn costed_edges(&mut self, section: &'a Section<'a>) -> Result<(), Diagnostic> {
        for (source, row) in (0..).zip(section.table(self.states.len(), self.states.len(), "state")?) {
            for (target, cell) in (0..).zip(row?).filter(|&(_, cell)| cell != "0") {
                let costs = if cell == ANY { Vec::new() } else { self.cost(cell)? };
                let label =
                    self.draft.labels.label(Label { event: format!("cost {cell}"), choices: Vec::new(), costs });
                self.edges.insert(Edge { source, label, target });
            }
        }
        self.draft.labels.resources = self.draft.labels.resources.max(1);
        Ok(())
    }
}
