//! Protocols and evolutions as one relation, in which all agents act at once.

use hypermon_specs::{Diagnostic, Span};

use super::scope::Scope;
use super::syntax::{Line, Module};
use crate::Error;
use crate::diagram::{FieldId, Set, next};
use crate::model::AgentId;

pub(super) struct System {
    /// By agent, the actions that its protocol allows: in its step field, and in its pick field.
    pub allowed: Vec<[Set; 2]>,
    pub relation: Set,
    /// For each line that can compute a value out of range, the states and actions with which it does.
    pub overflows: Vec<(Set, Span)>,
}

impl System {
    pub fn new(global: Scope<'_>) -> Result<Self, Error> {
        let mut system = Self { allowed: Vec::new(), relation: global.space.all(), overflows: Vec::new() };
        let mut pieces = Vec::new();
        for (agent, (module, own)) in global.file.agents.iter().zip(global.fields).enumerate() {
            let scope = Scope { agent: Some(agent), ..global };
            let allowed = [protocol(scope, module, own.step)?, protocol(scope, module, own.pick)?];
            pieces.push(allowed[0].clone());
            system.allowed.push(allowed);
            if !global.file.single_assignment {
                pieces.push(system.evolution(scope, agent, module.evolution.iter(), &own.variables)?);
                continue;
            }
            if let Some(line) = module.evolution.iter().find(|line| line.assignments.len() > 1) {
                let message = "under `SingleAssignment`, a line assigns one variable";
                return Err(Diagnostic::new(message, line.span.clone()).into());
            }
            let mut lines = vec![Vec::new(); own.variables.len()];
            for line in &module.evolution {
                lines[module.variable(&line.assignments[0].0)?].push(line);
            }
            for (lines, &field) in lines.into_iter().zip(&own.variables) {
                pieces.push(system.evolution(scope, agent, lines.into_iter(), &[field])?);
            }
        }
        for piece in pieces.iter().rev() {
            system.relation = system.relation.and(piece)?;
            global.space.tick()?;
        }
        Ok(system)
    }

    /// One of the enabled `lines` fires, and leaves the rest of `fields` alone. With none enabled, all stay.
    fn evolution<'a>(
        &mut self,
        scope: Scope<'a>,
        agent: AgentId,
        lines: impl Iterator<Item = &'a Line>,
        fields: &[FieldId],
    ) -> Result<Set, Error> {
        let space = scope.space;
        let target_bits = space.bits(&Vec::from_iter(fields.iter().copied().map(next)))?;
        let (mut fired, mut enabled) = (space.none(), space.none());
        for line in lines {
            let condition = Scope { reads_actions: true, ..scope }.truth(&line.condition)?;
            let (mut effect, mut kept) = (space.all(), fields.to_vec());
            for (name, value) in &line.assignments {
                let index = scope.file.agents[agent].variable(name)?;
                effect = effect.and(&scope.assignment((agent, index), value)?)?;
                kept.retain(|&field| field != scope.fields[agent].variables[index]);
            }
            self.overflows.push((condition.minus(&effect.exists(&target_bits)?)?, line.span.clone()));
            fired = fired.or(&condition.and(&effect)?.and(&space.unchanged(&kept)?)?)?;
            enabled = enabled.or(&condition)?;
            space.tick()?;
        }
        Ok(fired.or(&space.unchanged(fields)?.minus(&enabled)?)?)
    }
}

fn protocol<'a>(scope: Scope<'a>, module: &'a Module, action: FieldId) -> Result<Set, Error> {
    let space = scope.space;
    if module.is_environment() && module.protocol.is_empty() {
        return Ok(space.in_range(action)?);
    }
    let known = module.actions.iter().map(|action| action.text.as_str());
    let (mut allowed, mut covered) = (space.none(), space.none());
    for (condition, names) in &module.protocol {
        let applies = condition.as_ref().map_or(Ok(covered.not()), |condition| scope.truth(condition))?;
        for name in names {
            let code = known.clone().position(|known| known == name.text).ok_or_else(|| {
                let message = format!("`{}` has no action `{}`", module.name.text, name.text);
                Diagnostic::new(message, name.span.clone()).suggesting(&name.text, known.clone())
            })?;
            allowed = allowed.or(&applies.and(&space.is(action, code as u32)?)?)?;
        }
        covered = covered.or(&applies)?;
        space.tick()?;
    }
    Ok(allowed)
}
