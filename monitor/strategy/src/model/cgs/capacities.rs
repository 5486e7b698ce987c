//! The sets of actions to which agents may be confined.

use hashbrown::HashSet;
use hypermon_specs::Diagnostic;

use super::sections::Section;
use super::{ANY, Reader};
use crate::model::ActionId;
use crate::model::annotations::Capacities;
use crate::{Edge, Interner};

const SECTIONS: [&str; 3] = ["Capacities", "Capacities_assignment", "Actions_for_capacities"];

impl Reader<'_> {
    pub(super) fn capacities(&mut self) -> Result<(), Diagnostic> {
        if SECTIONS.iter().all(|keyword| self.sections.optional(keyword).is_none()) {
            return Ok(());
        }
        let [names, assignment, actions] = SECTIONS.map(|keyword| self.sections.required(keyword));
        let (names, assignment, section) = (names?.names()?, assignment?, actions?);
        let capacities = Capacities {
            of_agent: self.capacities_of_agents(assignment, names.len())?,
            actions: self.actions_of_capacities(section, &names)?,
            names: names.into_iter().map(str::to_owned).collect(),
        };
        let edges: Vec<Edge> = self.edges.iter().copied().collect();
        for edges in edges.chunk_by(|one, other| one.source == other.source) {
            if let Some(problem) = self.misfit(&capacities, edges) {
                return Err(
                    section.error(&format!("does not fit `{}`: {problem}", self.states[edges[0].source as usize]))
                );
            }
        }
        self.annotations.capacities = Some(capacities);
        Ok(())
    }

    fn capacities_of_agents(&self, section: &Section<'_>, count: usize) -> Result<Vec<Vec<usize>>, Diagnostic> {
        if section.lines.len() != self.draft.agents.len() {
            return Err(section.error(&format!("needs {} rows, one per agent", self.draft.agents.len())));
        }
        let mut of_agent = Vec::new();
        for line in &section.lines {
            let cells: Vec<&str> = line.split_whitespace().collect();
            if cells.len() != count || cells.iter().any(|cell| !["0", "1"].contains(cell)) || !cells.contains(&"1") {
                let message = format!("expected 0 or 1 for each of the {count} capacities, and at least one 1");
                return Err(self.source.error_at(line, message));
            }
            of_agent.push((0..count).filter(|&capacity| cells[capacity] == "1").collect());
        }
        Ok(of_agent)
    }

    fn actions_of_capacities(
        &self,
        section: &Section<'_>,
        names: &Interner<&str>,
    ) -> Result<Vec<HashSet<ActionId>>, Diagnostic> {
        let id = |action: &str| self.draft.labels.actions.get_index_of(action).map(|id| id as ActionId);
        // An agent with no named action in a state needs no capacity to sit it out.
        let mut actions = vec![HashSet::from_iter(id(ANY)); names.len()];
        for line in &section.lines {
            let mut words = line.split([' ', '\t', ',']).filter(|word| !word.is_empty());
            let name = words.next().unwrap_or(line);
            let capacity = names.get_index_of(name).ok_or_else(|| {
                self.source
                    .error_at(name, format!("there is no capacity `{name}`"))
                    .suggesting(name, names.iter().copied())
            })?;
            actions[capacity].extend(words.filter_map(id));
        }
        Ok(actions)
    }

    /// What keeps one state's edges from being a game for every assignment of capacities.
    fn misfit(&self, capacities: &Capacities, edges: &[Edge]) -> Option<String> {
        let labels = &self.draft.labels;
        let joints = Interner::from_iter(edges.iter().map(|edge| &labels.labels[edge.label as usize].choices));
        if joints.iter().any(|joint| joint.is_empty()) {
            return Some("its transitions have no actions".to_owned());
        }
        let mut combinations = 1usize;
        for (agent, own) in capacities.of_agent.iter().enumerate() {
            let name = &self.draft.agents[agent].name;
            let menu = Interner::from_iter(joints.iter().map(|joint| joint[agent].action));
            let allows = |capacity: &usize, action: &ActionId| capacities.actions[*capacity].contains(action);
            if let Some(&action) = menu.iter().find(|action| !own.iter().any(|capacity| allows(capacity, action))) {
                return Some(format!("no capacity of agent `{name}` allows `{}`", labels.actions[action as usize]));
            }
            if let Some(&capacity) = own.iter().find(|capacity| !menu.iter().any(|action| allows(capacity, action))) {
                return Some(format!("as `{}`, agent `{name}` has no action there", capacities.names[capacity]));
            }
            combinations = combinations.saturating_mul(menu.len());
        }
        (combinations > joints.len()).then(|| "some combination of the agents' actions leads nowhere".to_owned())
    }
}
