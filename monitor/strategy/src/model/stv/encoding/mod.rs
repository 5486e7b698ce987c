//! An STV model as decision diagrams, with a field for each location and variable.

mod domains;
mod moves;
mod order;
mod terms;

use hypermon_specs::{Diagnostic, Value};

use super::automaton::{self, Automaton, Events};
use super::query::Translation;
use super::syntax::{self, File};
use super::term::{Term, UNDEFINED};
use super::unused::{self, Usage};
use crate::diagram::{Cases, FieldId, Layout, MAX_BITS, Set, Space, Watcher};
use crate::model::encoded::{Actor, Encoded, Reading, Steps, View};
use crate::model::file::EncodedFile;
use crate::model::flaws::Flaws;
use crate::model::{Agent, AgentId, Code, Labels, Variable};
use crate::source::Source;
use crate::wording::grouped;
use crate::{Error, GaveUp, Interner, Limits};
use domains::{Domains, MAX_VALUES};
use moves::Move;
use order::Fields;
use terms::Calculator;

pub(in crate::model) fn encode(source: &Source<'_>, limits: &Limits, watcher: &Watcher) -> Result<EncodedFile, Error> {
    let file = syntax::parse(source)?;
    let mut translation = Translation::new(&file);
    let formula = file.query.as_ref().map(|query| translation.query(query)).transpose()?;
    let (events, mut labels) = (Events::collect(&file.modules), Labels::default());
    let mut automata = Vec::new();
    for (agent, module) in file.modules.iter().enumerate() {
        automata.push(Automaton::new(agent, module, &events, &mut labels)?);
    }
    let mut domains: Vec<Domains> = automata.iter_mut().map(Domains::new).collect();
    let mut spent = 0;
    let product = loop {
        let (layout, fields) = order::lay_out(&file.modules, &events, &domains);
        let space = new_space(&file, layout, limits, watcher)?;
        space.meter.spend(spent)?;
        let product = Product::explore(space, fields, &file, &events, &automata, &domains)?;
        if !product.widen(&file, &mut domains)? {
            break product;
        }
        spent = product.space.meter.spent() as usize;
    };

    let certain = super::slips::find(&file, &events);
    let mut flaws = Flaws { certain, never_set: file.never_set(), ..Flaws::default() };
    if flaws.certain.is_empty() {
        flaws.unused = unused::find(&file, &events, &product.usage(&automata)?);
    }
    let model = product.describe(&file, &automata, &domains, &translation.conditions, labels, flaws)?;
    let (formulas, warnings) = (Vec::from_iter(formula.map(Ok)), Vec::from_iter(file.ambiguity()));
    Ok(EncodedFile { model, formulas, formula_mistakes: file.unchecked.clone(), warnings })
}

fn new_space(file: &File, layout: Layout, limits: &Limits, watcher: &Watcher) -> Result<Space, Error> {
    if layout.bit_count() > MAX_BITS {
        let message = format!("the symbolic engine takes at most {} bits for a step of all agents", grouped(MAX_BITS));
        return Err(Diagnostic::new(message, file.modules[0].name.span.clone()).into());
    }
    Ok(Space::new(layout, limits, watcher.clone())?)
}

/// The states that can be reached without leaving the domains.
struct Product {
    space: Space,
    fields: Vec<Fields>,
    moves: Vec<Vec<Move>>,
    steps: Steps,
    initial: Set,
    states: Set,
}

impl Product {
    fn explore(
        space: Space,
        fields: Vec<Fields>,
        file: &File,
        events: &Events,
        automata: &[Automaton<'_>],
        domains: &[Domains],
    ) -> Result<Self, Error> {
        let (mut moves, mut initial) = (Vec::new(), space.all());
        for ((automaton, own), domains) in automata.iter().zip(&fields).zip(domains) {
            moves.push(moves::of_agent(&space, automaton.module, own, domains)?);
            initial = initial.and(&space.is(own.location, automaton.module.start as u32)?)?;
            for (value, &field) in automaton.locals[0].values.iter().zip(&own.variables) {
                // A domain starts with `None`, and then the first value.
                initial = initial.and(&space.is(field, value.is_some().into())?)?;
            }
        }
        let parts = moves::product(&space, &file.modules, events, &fields, &mut moves)?;
        let steps = Steps::new(&space, parts, &Vec::from_iter(fields.iter().map(|own| own.step)))?;
        let states = space.meter.during("finding the states", || steps.reachable(&space, &initial))?;
        Ok(Self { space, fields, moves, steps, initial, states })
    }

    /// Adds the values that reachable steps lack, and says whether there were any. Reachable faults are errors.
    fn widen(&self, file: &File, domains: &mut [Domains]) -> Result<bool, Error> {
        let mut has_grown = false;
        for ((module, moves), domains) in file.modules.iter().zip(&self.moves).zip(domains) {
            for step in moves {
                raise(&step.guard_faults, &self.states)?;
                if step.faults.is_empty() && step.escapes.is_empty() {
                    continue;
                }
                let firing = step.fires.and(&self.states)?;
                raise(&step.faults, &firing)?;
                for (set, slot, value) in &step.escapes {
                    if !set.meets(&firing)? {
                        continue;
                    }
                    has_grown = true;
                    if !domains.widen(*slot, *value) {
                        let (name, most) = (&file.symbols[module.variables[*slot]], grouped(MAX_VALUES));
                        let message = format!("the symbolic engine takes at most {most} values of `{name}`");
                        let error = Diagnostic::new(message, module.name.span.clone());
                        return Err(error
                            .with_help("is it an unbounded counter? If not, use `--engine explicit`")
                            .into());
                    }
                }
                self.space.tick()?;
            }
            domains.guess(module);
        }
        Ok(has_grown)
    }

    fn usage(&self, automata: &[Automaton<'_>]) -> Result<Vec<Usage>, GaveUp> {
        let mut usages = Vec::new();
        for (automaton, moves) in automata.iter().zip(&self.moves) {
            let mut usage = Usage { fired: Vec::new(), offered: automaton.offered() };
            for step in moves {
                usage.fired.push(step.fires.meets(&self.states)?);
                self.space.tick()?;
            }
            for (index, transition) in automaton.module.transitions.iter().enumerate() {
                let is_ready = usage.fired[index] || moves[index].enabled.meets(&self.states)?;
                usage.offered[index] |= transition.quorum.is_some() && is_ready;
            }
            usages.push(usage);
        }
        Ok(usages)
    }

    fn actor(&self, agent: AgentId, automaton: &Automaton<'_>) -> Result<Actor, GaveUp> {
        let (space, Fields { step, pick, .. }) = (&self.space, &self.fields[agent]);
        let mut actions: Vec<_> = automaton.choices.iter().map(|choice| choice.action).collect();
        actions.sort_unstable();
        actions.dedup();
        let choices = [None].into_iter().chain(automaton.choices.iter().copied().map(Some)).collect();
        let mut actor = Actor { step: *step, choices, pick: *pick, actions, menus: [space.none(), space.none()] };
        for (choice, step) in automaton.choices.iter().zip(&self.moves[agent]) {
            let offer = step.enabled.and(&actor.picking(space, choice.action)?)?;
            for menu in &mut actor.menus[..=usize::from(choice.owned)] {
                *menu = menu.or(&offer)?;
            }
        }
        Ok(actor)
    }

    /// Gives the fields the names that formulas use.
    fn describe(
        self,
        file: &File,
        automata: &[Automaton<'_>],
        domains: &[Domains],
        conditions: &[(String, &Term)],
        labels: Labels,
        flaws: Flaws,
    ) -> Result<Encoded, Error> {
        let actors =
            automata.iter().enumerate().map(|(agent, one)| self.actor(agent, one)).collect::<Result<_, _>>()?;
        let Self { space, fields, steps, initial, states, .. } = self;
        let (mut variables, mut readings, mut agents, mut views) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut calculator = Calculator { space: &space, variables: hashbrown::HashMap::new(), faults: Vec::new() };
        let number = |value: &Option<i32>| Value::Int(value.unwrap_or(UNDEFINED).into());
        for (agent, (module, own)) in file.modules.iter().zip(&fields).enumerate() {
            let mut sees = vec![variables.len()];
            let values = [Value::Null].into_iter().chain(module.locations.iter().map(|at| Value::parse(at))).collect();
            variables.push(Variable { name: file.location_name(agent), values, described: true });
            readings.push(Reading::Field(own.location, 1));
            for (slot, &symbol) in module.variables.iter().enumerate() {
                sees.push(variables.len());
                let values = domains[agent].values[slot].iter().map(number).collect();
                variables.push(Variable { name: file.variable_name(agent, symbol), values, described: true });
                readings.push(Reading::Field(own.variables[slot], 0));
                let owners = file.owners(symbol);
                if owners.last() != Some(&agent) {
                    continue;
                }
                let mut latest = Cases::constant(&space, None);
                for &owner in &owners {
                    let slot = automaton::slot(&file.modules[owner], symbol);
                    let values = domains[owner].values[slot].iter().copied();
                    let later = Cases::of_field(&space, fields[owner].variables[slot], values)?;
                    latest = latest.combine(&space, &later, |earlier, later| later.or(*earlier))?;
                }
                calculator.variables.insert(symbol, latest.map(|value| value.unwrap_or(UNDEFINED))?);
                if owners.len() > 1 {
                    let mut values = Interner::from_iter([None]);
                    readings.push(Reading::Cases(latest.map(|&value| values.insert_full(value).0 as Code)?));
                    let (name, values) = (file.symbols[symbol].clone(), values.iter().map(number).collect());
                    variables.push(Variable { name, values, described: false });
                }
            }
            let name = module.name.text.clone();
            agents.push(Agent { name, alias: None, sees: Some(sees), observations: 0, remembers: false });
            views.push([own.location].into_iter().chain(own.variables.iter().copied()).collect::<Vec<FieldId>>());
        }
        let truths =
            conditions.iter().map(|(_, term)| calculator.truth(term, &states)).collect::<Result<Vec<_>, _>>()?;
        raise(&calculator.faults, &states)?;
        let (fields, views) = (views.concat(), views.into_iter().map(View::Fields).collect());
        let mut model = Encoded {
            space,
            fields,
            variables,
            readings,
            agents,
            views,
            actors,
            labels,
            steps,
            initial,
            states,
            may_stall: true,
            flaws,
            listed: None,
        };
        for ((name, _), truth) in conditions.iter().zip(&truths) {
            model.add_condition(name.clone(), truth);
        }
        Ok(model)
    }
}

/// The first of the faults that happens in one of `states`.
fn raise(faults: &[(Set, Diagnostic)], states: &Set) -> Result<(), Error> {
    for (place, fault) in faults {
        if place.meets(states)? {
            return Err(fault.clone().into());
        }
    }
    Ok(())
}
