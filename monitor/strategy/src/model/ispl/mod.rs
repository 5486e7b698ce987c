//! ISPL, the language of MCMAS: agents that act at once, each by a protocol on its local state.
//!
//! A file is read into decision diagrams. The explicit engine lists its states from those.

mod claim;
mod fairness;
mod fields;
mod scope;
mod syntax;
mod system;
mod term;
mod tokens;
mod translation;

use hypermon_specs::logic::ModelFormula;
use hypermon_specs::{ConcernKind, Diagnostic, Value};

use super::encoded::{Actor, Encoded, Part, Reading, Steps, View};
use super::file::EncodedFile;
use super::flaws::{Flaws, MOST_FLAWS, mistake_at};
use super::{Agent, Choice, Labels, Variable};
use crate::diagram::{FieldId, MAX_BITS, Set, Space, Watcher};
use crate::source::Source;
use crate::wording::grouped;
use crate::{Error, GaveUp, IndexMap, Limits};
use fields::Fields;
use scope::Scope;
use syntax::{File, Range};
use system::System;
use tokens::Tokens;
use translation::{DEAD_END, FAIR, Translation, fairness_name};

/// Both ISPL and STV may start with `Agent Name`, but only STV goes on with a colon.
pub(super) fn is_ispl(source: &Source<'_>) -> bool {
    let mut tokens = Tokens::new(source);
    let sections = ["Obsvars", "Lobsvars", "Vars", "RedStates", "Actions"];
    tokens.take("Semantics") || (tokens.take("Agent") && tokens.name("").is_ok() && sections.contains(&tokens.peek()))
}

/// With `own`, the model is made for the file's formulas. Otherwise it is made for the caller's, and has none.
pub(super) fn encode(source: &Source<'_>, own: bool, limits: &Limits, watcher: Watcher) -> Result<EncodedFile, Error> {
    let file = syntax::parse(source)?;
    let (layout, fields) = fields::lay_out(&file)?;
    if layout.bit_count() > MAX_BITS {
        let message = format!("a step of these agents takes more than {} bits", grouped(MAX_BITS));
        return Err(Diagnostic::new(message, file.agents[0].name.span.clone()).into());
    }
    file.groups.iter().try_for_each(|(group, _)| file.members(group).map(drop))?;
    let space = Space::new(layout, limits, watcher)?;
    let scope = Scope { file: &file, fields: &fields, space: &space, agent: None, reads_actions: false };
    let (system, atoms, initial) = (System::new(scope)?, atoms(scope)?, initial_states(scope)?);
    let mut model = explore(&file, &fields, space, &system, initial)?;
    atoms.iter().for_each(|(name, holds)| model.add_condition(name.clone(), holds));
    let conditions = file.fairness.iter().map(|claim| fairness::condition(&model, &atoms, claim));
    let conditions = conditions.collect::<Result<Vec<Set>, _>>()?;

    let allowed: Vec<Set> = system.allowed.iter().map(|[steps, _]| steps.clone()).collect();
    let possible = allowed.iter().rev().try_fold(model.space.all(), |all, own| all.and(own))?.and(&model.states)?;
    for (overflows, span) in &system.overflows {
        if model.flaws.certain.len() < MOST_FLAWS && overflows.meets(&possible)? {
            let text = "a reachable step computes a value out of range here, and so has no successor; guard the line, or widen the range";
            model.flaws.certain.push(mistake_at(ConcernKind::DeadTransition, span, text));
        }
    }
    let (mut formulas, mut warnings) = (Vec::new(), Vec::new());
    if own {
        formulas = translate(&file, &mut model, &atoms, &conditions, allowed, &mut warnings)?;
    } else if !conditions.is_empty() {
        warnings.push("`Fairness` binds only the file's own formulas; others speak of all runs".to_owned());
    }
    Ok(EncodedFile { model, formulas, formula_mistakes: Vec::new(), warnings })
}

/// What formulas can name: the conditions of `Evaluation`, and each agent's colours.
fn atoms(scope: Scope<'_>) -> Result<IndexMap<String, Set>, Error> {
    let mut atoms = IndexMap::default();
    for (name, term) in &scope.file.evaluation {
        atoms.insert(name.text.clone(), scope.truth(term)?);
    }
    for (agent, module) in scope.file.agents.iter().enumerate() {
        let mut red = scope.space.none();
        for term in &module.red {
            red = red.or(&Scope { agent: Some(agent), ..scope }.truth(term)?)?;
        }
        atoms.insert(format!("{}.GreenStates", module.name.text), red.not());
        atoms.insert(format!("{}.RedStates", module.name.text), red);
    }
    Ok(atoms)
}

fn initial_states(scope: Scope<'_>) -> Result<Set, Error> {
    let mut initial = scope.truth(&scope.file.initial)?;
    for &field in scope.fields.iter().flat_map(|own| &own.variables) {
        initial = initial.and(&scope.space.in_range(field)?)?;
    }
    if initial.is_empty() {
        return Err(Diagnostic::new("no state meets `InitStates`", scope.file.initial.span.clone()).into());
    }
    Ok(initial)
}

fn explore(file: &File, fields: &[Fields], space: Space, system: &System, initial: Set) -> Result<Encoded, GaveUp> {
    let (mut variables, mut readings, mut firsts) = (Vec::new(), Vec::new(), Vec::new());
    for (module, own) in file.agents.iter().zip(fields) {
        firsts.push(variables.len());
        for (declaration, &field) in module.variables.iter().zip(&own.variables) {
            let name = format!("{}.{}", module.name.text, declaration.name.text);
            variables.push(Variable { name, values: values(&declaration.range), described: true });
            readings.push(Reading::Field(field, 1));
        }
    }
    let (mut agents, mut views, mut actors, mut labels) = (Vec::new(), Vec::new(), Vec::new(), Labels::default());
    for (agent, (module, own)) in file.agents.iter().zip(fields).enumerate() {
        let sees = Some(own.sees.iter().map(|&(owner, index)| firsts[owner] + index).collect());
        agents.push(Agent { name: module.name.text.clone(), alias: None, sees, observations: 0, remembers: false });
        views.push(View::Fields(own.sees.iter().map(|&(owner, index)| fields[owner].variables[index]).collect()));
        let actions: Vec<_> = module.actions.iter().map(|action| labels.action(&action.text)).collect();
        let mut choices: Vec<_> = actions.iter().map(|&action| Some(Choice { agent, action, owned: true })).collect();
        choices.resize(actions.len().max(1), None);
        let menu = if actions.is_empty() { space.none() } else { system.allowed[agent][1].clone() };
        actors.push(Actor { step: own.step, choices, pick: own.pick, actions, menus: [menu.clone(), menu] });
    }
    let mut writes: Vec<FieldId> = fields.iter().flat_map(|own| &own.variables).copied().collect();
    writes.sort_unstable();
    let (relation, everybody) = (system.relation.clone(), (0..agents.len()).collect());
    let part = Part { event: "step".into(), label: None, relation, agents: everybody, writes: writes.clone() };
    let steps = Steps::new(&space, vec![part], &Vec::from_iter(fields.iter().map(|own| own.step)))?;
    let states = space.meter.during("finding the states", || steps.reachable(&space, &initial))?;
    Ok(Encoded {
        space,
        fields: writes,
        variables,
        readings,
        agents,
        views,
        actors,
        labels,
        steps,
        initial,
        states,
        may_stall: false,
        flaws: Flaws::default(),
        listed: None,
    })
}

/// No variable is ever unset, so the first value is unused.
fn values(range: &Range) -> Vec<Value> {
    let mut values = vec![Value::Null];
    match range {
        Range::Boolean => values.extend([Value::Bool(false), Value::Bool(true)]),
        Range::Integers(least, most) => values.extend((*least..=*most).map(|number| Value::Int(number.into()))),
        Range::Words(words) => values.extend(words.iter().map(|word| Value::Text(word.text.as_str().into()))),
    }
    values
}

/// The file's formulas. The model gains what they read, and its agents come to see everything.
fn translate(
    file: &File,
    model: &mut Encoded,
    atoms: &IndexMap<String, Set>,
    conditions: &[Set],
    allowed: Vec<Set>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Result<ModelFormula, Diagnostic>>, Error> {
    let dead_ends = model.states.minus(&model.steps.before(&model.space, &model.steps.all, &model.space.all())?)?;
    let fair = fairness::fair_states(model, conditions)?;
    if let Some(first) = file.fairness.first()
        && !fair.meets(&model.initial)?
    {
        let message = "no initial state starts a fair run, so every formula would hold";
        return Err(Diagnostic::new(message, first.span.clone()).into());
    }
    if !dead_ends.is_empty() {
        let count = grouped(model.count(&dead_ends));
        warnings.push(format!("the model has dead ends ({count}); as in MCMAS, `AX` and `AF` hold in them"));
    }
    model.add_condition(DEAD_END.to_owned(), &dead_ends);
    model.add_condition(FAIR.to_owned(), &fair);
    conditions.iter().enumerate().for_each(|(index, holds)| model.add_condition(fairness_name(index), holds));

    let observers = (0..model.agents.len()).map(|id| (model.agents[id].clone(), model.seen(id).to_vec())).collect();
    let described: Vec<_> = (0..model.variables.len()).filter(|&id| model.variables[id].described).collect();
    model.agents.iter_mut().for_each(|agent| agent.sees = Some(described.clone()));
    model.views.fill(View::Fields(model.fields.clone()));
    let has_dead_ends = !dead_ends.is_empty();
    let mut translation = Translation { file, model, atoms, observers, allowed, has_dead_ends, fair };
    let mut formulas = Vec::new();
    for claim in &file.formulas {
        formulas.push(match claim.as_ref().map(|claim| translation.question(claim)) {
            Ok(Ok(formula)) => Ok(formula),
            Ok(Err(Error::Invalid(mistake))) => Err(mistake),
            Ok(Err(gave_up)) => return Err(gave_up),
            Err(unsupported) => Err(unsupported.clone()),
        });
    }
    Ok(formulas)
}
