//! STV models: agents' modules that move alone or on shared events. An agent sees only its own local state.

mod automaton;
mod packing;
mod product;
mod query;
mod states;
mod syntax;
mod term;

use super::{AgentId, Labels, Model, ModelFile};
use crate::source::Source;
use crate::{Error, Limits};
use automaton::{Automaton, Events};
use product::{Explorer, Product};
use query::Translation;
use states::Described;
use syntax::{File, Module};
use term::{Kind, Symbol};

pub(super) fn read(source: &Source<'_>, limits: &Limits, progress: &dyn Fn(usize)) -> Result<ModelFile, Error> {
    let file = syntax::parse(source)?;
    let mut translation = Translation::new(&file);
    let formula = file.query.as_ref().map(|query| translation.query(query)).transpose()?;

    let (events, mut labels) = (Events::collect(&file.modules), Labels::default());
    let automata =
        file.modules.iter().enumerate().map(|(agent, module)| Automaton::new(agent, module, &events, &mut labels));
    let mut automata = automata.collect::<Result<Vec<_>, _>>()?;
    let product = Explorer::explore(&mut automata, &events, &mut labels, limits, progress);
    let Product { graph, fields, keys, words } = product.map_err(|error| blame_counter(error, &file, &automata))?;

    let mut described = Described::new(&file, &automata, fields, keys, words);
    for (name, term) in translation.conditions {
        described.add_condition(name, term)?;
    }
    let Described { states, variables, agents, .. } = described;
    let model = Model { graph, labels, states: Box::new(states), variables, agents, initial: vec![0], may_stall: true };
    Ok(ModelFile { model: model.into(), formula, warnings: file.all_warnings() })
}

/// Names the variable that seems to grow for ever, if there is one.
fn blame_counter(error: Error, file: &File, automata: &[Automaton<'_>]) -> Error {
    const SUSPICIOUSLY_MANY: usize = 10_000;
    let busiest = automata.iter().filter_map(Automaton::busiest_variable).max();
    let Some((_, symbol)) = busiest.filter(|&(values, _)| values >= SUSPICIOUSLY_MANY) else { return error };
    let hint = format!("`{}` can take very many values; is it an unbounded counter?", file.symbols[symbol]);
    match error {
        Error::Invalid(diagnostic) => diagnostic.with_help(hint).into(),
        Error::GaveUp(gave_up) => gave_up.adding(&format!(" ({hint})")).into(),
    }
}

impl File {
    /// The agents that have a variable of this name.
    fn owners(&self, symbol: Symbol) -> Vec<AgentId> {
        (0..self.modules.len()).filter(|&agent| self.modules[agent].variables.contains(&symbol)).collect()
    }

    /// A name that an agent reads but never has is most likely misspelt, or another agent's.
    fn stray_read(&self, module: &Module) -> Option<String> {
        let mut terms = module
            .transitions
            .iter()
            .flat_map(|transition| transition.guard.iter().chain(transition.assignments.iter().map(|(_, term)| term)));
        let is_stray = |kind: &Kind| matches!(kind, Kind::Variable(symbol) if !module.variables.contains(symbol));
        let stray = &terms.find_map(|term| term.find(&is_stray))?.span;
        let (path, line, agent) = (stray.path(), stray.line(), &module.name.text);
        Some(format!("{path}:{line}: agent `{agent}` has no variable `{}`, so it reads as -1", stray.as_str()))
    }

    fn all_warnings(&self) -> Vec<String> {
        let is_ambiguous = |kind: &Kind| matches!(kind, Kind::Variable(symbol) if self.owners(*symbol).len() > 1);
        let ambiguous = self.query.as_ref().and_then(|query| query.body.find(&is_ambiguous)).map(|variable| {
            format!("several agents have a variable `{}`; the formula reads the last one's", variable.span.as_str())
        });
        self.warnings
            .iter()
            .cloned()
            .chain(ambiguous)
            .chain(self.modules.iter().filter_map(|module| self.stray_read(module)))
            .collect()
    }
}
