//! Who has and sees which variable, and where each lies in the diagrams.

use hypermon_specs::Diagnostic;
use hypermon_specs::logic::Name;

use super::syntax::{File, Module};
use super::term::Kind;
use crate::Interner;
use crate::diagram::{FieldId, Layout};
use crate::model::{AgentId, unknown};

/// An agent, and a position among its variables.
pub(super) type Slot = (AgentId, usize);

#[derive(Clone, Default)]
pub(super) struct Fields {
    /// The action that the agent takes, and the one that its strategy picks.
    pub step: FieldId,
    pub pick: FieldId,
    pub variables: Vec<FieldId>,
    /// Its local state.
    pub sees: Vec<Slot>,
}

impl File {
    pub fn agent(&self, name: &Name) -> Result<AgentId, Diagnostic> {
        let known = self.agents.iter().map(|agent| agent.name.text.as_str());
        known.clone().position(|known| known == name.text).ok_or_else(|| unknown("agent", name, known))
    }

    pub fn members(&self, group: &Name) -> Result<Vec<AgentId>, Diagnostic> {
        let Some((_, members)) = self.groups.iter().find(|(name, _)| name.text == group.text) else {
            return Err(unknown("group", group, self.groups.iter().map(|(name, _)| name.text.as_str())));
        };
        let members: Interner<AgentId> = members.iter().map(|name| self.agent(name)).collect::<Result<_, _>>()?;
        Ok(members.into_iter().collect())
    }
}

impl Module {
    pub fn variable(&self, name: &Name) -> Result<usize, Diagnostic> {
        let known = self.variables.iter().map(|variable| variable.name.text.as_str());
        known.clone().position(|known| known == name.text).ok_or_else(|| {
            let message = format!("`{}` has no variable `{}`", self.name.text, name.text);
            Diagnostic::new(message, name.span.clone()).suggesting(&name.text, known)
        })
    }
}

/// Each agent's fields lie together. A variable of the environment that concerns few agents lies with the first.
pub(super) fn lay_out(file: &File) -> Result<(Layout, Vec<Fields>), Diagnostic> {
    let environment = file.agents.iter().position(Module::is_environment);
    let mut fields = vec![Fields::default(); file.agents.len()];
    let mut concerned = vec![Interner::default(); environment.map_or(0, |at| file.agents[at].variables.len())];
    for (agent, module) in file.agents.iter().enumerate() {
        let mut sees: Interner<Slot> = (0..module.variables.len()).map(|index| (agent, index)).collect();
        for name in &module.watches {
            let absent = || Diagnostic::new("`Lobsvars` needs an `Agent Environment`", name.span.clone());
            let owner = environment.ok_or_else(absent)?;
            let index = file.agents[owner].variable(name)?;
            sees.insert((owner, index));
            concerned[index].insert(agent);
        }
        if let Some(owner) = environment {
            let variables = file.agents[owner].variables.iter().enumerate();
            sees.extend(variables.filter(|(_, variable)| variable.is_public).map(|(index, _)| (owner, index)));
        }
        fields[agent].sees = sees.into_iter().collect();
        fields[agent].variables = vec![0; module.variables.len()];
    }
    for line in environment.iter().flat_map(|&owner| &file.agents[owner].evolution) {
        for part in line.condition.parts() {
            let (Kind::Action(Some(actor)), Some(owner)) = (&part.kind, environment) else { continue };
            for (name, _) in &line.assignments {
                concerned[file.agents[owner].variable(name)?].insert(file.agent(actor)?);
            }
        }
    }

    let mut layout = Layout::default();
    let is_local = |agents: &&Interner<AgentId>| agents.len() <= 2;
    let home = |(agent, index): Slot| match Some(agent) == environment {
        true => Some(&concerned[index]).filter(is_local).and_then(|few| few.iter().min().copied()).unwrap_or(agent),
        false => agent,
    };
    let mut residents = vec![Vec::new(); file.agents.len()];
    for (agent, module) in file.agents.iter().enumerate() {
        (0..module.variables.len()).for_each(|index| residents[home((agent, index))].push((agent, index)));
    }
    for (agent, module) in file.agents.iter().enumerate() {
        fields[agent].pick = layout.step_field(module.actions.len().max(1));
        fields[agent].step = layout.step_field(module.actions.len().max(1));
        for &(owner, index) in &residents[agent] {
            fields[owner].variables[index] = layout.state_field(file.agents[owner].variables[index].range.size());
        }
    }
    Ok((layout, fields))
}
