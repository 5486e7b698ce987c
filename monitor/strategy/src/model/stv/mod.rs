//! STV models: agents' modules that move alone or on shared events. An agent sees only its own local state.

mod automaton;
mod encoding;
mod packing;
mod product;
mod query;
mod slips;
mod states;
mod syntax;
mod term;
mod unused;

use super::flaws::Flaws;
use super::{AgentId, Labels, Making, Model, ModelFile};
use crate::source::Source;
use crate::{Error, Limits};
use automaton::{Automaton, Events};
pub(super) use encoding::encode;
use product::{Explorer, Product};
use query::Translation;
use states::Described;
use syntax::File;
use term::{Kind, Symbol};
use unused::Usage;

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
    let mut flaws = Flaws { certain: slips::find(&file, &events), never_set: file.never_set(), ..Flaws::default() };
    // After a slip, the transitions that never fire are most likely its effects.
    if flaws.certain.is_empty() {
        let usage = |automaton: &Automaton<'_>| Usage { fired: automaton.fired.clone(), offered: automaton.offered() };
        flaws.unused = unused::find(&file, &events, &Vec::from_iter(automata.iter().map(usage)));
    }
    let (states, making) = (Box::new(states), Making::Explored);
    let model = Model {
        graph,
        labels,
        states,
        variables,
        agents,
        initial: vec![0],
        may_stall: true,
        making,
        flaws,
        annotations: Default::default(),
    };
    let warnings = Vec::from_iter(file.ambiguity());
    Ok(ModelFile { model: model.into(), formula, formula_mistakes: file.unchecked.clone(), warnings })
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

    /// The name under which a formula reads an agent's location.
    fn location_name(&self, agent: AgentId) -> String {
        let name = &self.modules[agent].name.text;
        let clashes = self.symbols.get_index_of(name).is_some_and(|symbol| !self.owners(symbol).is_empty());
        if clashes { format!("{name}.at") } else { name.clone() }
    }

    /// The name under which a formula reads an agent's own variable.
    fn variable_name(&self, agent: AgentId, symbol: Symbol) -> String {
        let (owner, bare) = (&self.modules[agent].name.text, &self.symbols[symbol]);
        if self.owners(symbol).len() == 1 { bare.clone() } else { format!("{owner}.{bare}") }
    }

    /// The variables that no transition sets, by every name under which a formula may read them.
    fn never_set(&self) -> Vec<String> {
        let is_set_by = |agent: AgentId, symbol: Symbol| {
            let mut assignments = self.modules[agent].transitions.iter().flat_map(|transition| &transition.assignments);
            // A variable with a starting value of its own is a constant by design.
            assignments.any(|(set, _)| *set == symbol)
                || self.modules[agent].initial.iter().any(|(set, term)| *set == symbol && term.number() != Some(0))
        };
        let mut names = Vec::new();
        for (symbol, name) in self.symbols.iter().enumerate() {
            let owners = self.owners(symbol);
            let idle: Vec<&AgentId> = owners.iter().filter(|&&agent| !is_set_by(agent, symbol)).collect();
            names.extend(idle.iter().map(|&&agent| format!("{}.{name}", self.modules[agent].name.text)));
            if idle.len() == owners.len() {
                names.push(name.clone());
            }
        }
        names
    }

    fn ambiguity(&self) -> Option<String> {
        let is_ambiguous = |kind: &Kind| matches!(kind, Kind::Variable(symbol) if self.owners(*symbol).len() > 1);
        let variable = self.query.as_ref()?.body.find(&is_ambiguous)?;
        Some(format!("several agents have a variable `{}`; the formula reads the last one's", variable.span.as_str()))
    }
}
