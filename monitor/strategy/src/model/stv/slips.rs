//! Mistakes that show in the text of an STV file.

use hashbrown::HashSet;
use hypermon_specs::{Comparison, Span, nearest};
use hypermon_specs::{ConcernKind, is_slip};

use super::automaton::Events;
use super::syntax::{File, Module, Transition};
use super::term::{Kind, Symbol, Term, UNDEFINED};
use crate::model::flaws::{MOST_FLAWS, mistake_at, spread};
use crate::spelling::listed;
use crate::{Mistake, Rows, StateSet};

/// The most dead ends of one agent that are compared with its other locations.
const MOST_COMPARED: usize = 200;

pub(super) fn find(file: &File, events: &Events) -> Vec<Mistake> {
    let mut search = Search { file, found: Vec::new() };
    search.lonely_events(events);
    for module in &file.modules {
        search.cut_off_locations(module);
        search.misspelt_targets(module);
        search.misspelt_variables(module);
        search.unset_reads(module);
        search.impossible_guards(module);
    }
    search.found
}

struct Search<'a> {
    file: &'a File,
    found: Vec<Mistake>,
}

impl Search<'_> {
    /// The text is made only if it is told, since a suggestion compares many names.
    fn report(&mut self, kind: ConcernKind, span: &Span, text: impl FnOnce() -> String) {
        if self.found.iter().filter(|mistake| mistake.kind == kind).count() < MOST_FLAWS {
            let mistake = mistake_at(kind, span, &text());
            if !self.found.contains(&mistake) {
                self.found.push(mistake);
            }
        }
    }

    fn lonely_events(&mut self, events: &Events) {
        let file = self.file;
        let is_lonely = |event: &usize| events.agents[*event].len() < events.quorums[*event];
        let lonely: Vec<usize> = (0..events.names.len()).filter(is_lonely).collect();
        for &event in lonely.iter().take(MOST_FLAWS) {
            let (name, owners) = (&events.names[event], &events.agents[event]);
            let declaration = |agent: usize| file.modules[agent].transitions.iter().find(|one| one.event == *name);
            let Some(first) = declaration(owners[0]) else { continue };
            let private =
                (0..file.modules.len()).find(|agent| !owners.contains(agent) && declaration(*agent).is_some());
            let of_others = lonely.iter().filter(|&&other| events.agents[other] != *owners);
            let meant = nearest(name, of_others.map(|&other| events.names[other].as_str()))
                .or_else(|| events.names.iter().map(String::as_str).find(|other| is_slip(name, other)));
            let quorum = events.quorums[event];
            let advice = match (private, meant) {
                (Some(agent), _) => {
                    format!("put `shared[{quorum}]` before {}'s `{name}`", file.modules[agent].name.text)
                }
                (None, Some(meant)) => format!("did you mean `{meant}`?"),
                (None, None) => "give it to another agent, or lower the number".to_owned(),
            };
            let have = if owners.len() == 1 { "has" } else { "have" };
            let owners = listed(owners.iter().map(|&agent| &file.modules[agent].name.text));
            self.report(ConcernKind::LonelyEvent, &first.span, || {
                format!("`{name}` needs {quorum} agents and only {owners} {have} it, so it never fires; {advice}")
            });
        }
    }

    fn cut_off_locations(&mut self, module: &Module) {
        let count = module.locations.len();
        let steps = || module.transitions.iter().map(|transition| (transition.from as u32, transition.to as u32));
        let mut connected = StateSet::of(count, [module.start as u32]);
        spread(&mut connected, &Rows::grouping(count, steps));
        let entered = StateSet::of(count, steps().filter(|(from, to)| from != to).map(|(_, to)| to));
        let mut cut_off: Vec<&Transition> =
            module.transitions.iter().filter(|transition| !connected.contains(transition.from as u32)).collect();
        // The others follow from those with no way in.
        if cut_off.iter().any(|transition| !entered.contains(transition.from as u32)) {
            cut_off.retain(|transition| !entered.contains(transition.from as u32));
        }
        let mut told = HashSet::new();
        for transition in cut_off.into_iter().filter(|transition| told.insert(transition.from)) {
            self.report(ConcernKind::Unreachable, &transition.span, || {
                let (agent, location) = (&module.name.text, &module.locations[transition.from]);
                let known = connected.iter().map(|known| module.locations[known as usize].as_str());
                let advice = match nearest(location, known) {
                    Some(meant) => format!("is it the same as `{meant}`? If not, add a transition that leads there"),
                    None => "check `init`, or add a transition that leads there".to_owned(),
                };
                format!("{agent} never reaches `{location}`, so `{}` never fires; {advice}", transition.event)
            });
        }
    }

    /// A misspelt target makes a new location, which nothing leaves.
    fn misspelt_targets(&mut self, module: &Module) {
        let left: HashSet<usize> = module.transitions.iter().map(|transition| transition.from).collect();
        let mut told = HashSet::new();
        let dead_ends = module.transitions.iter().filter(|one| !left.contains(&one.to) && told.insert(one.to));
        for transition in dead_ends.take(MOST_COMPARED) {
            let (agent, target) = (&module.name.text, &module.locations[transition.to]);
            // Of two dead ends, only the later is told.
            let others = module.locations.iter().enumerate();
            let mut others = others.filter(|(other, _)| *other < transition.to || left.contains(other));
            if let Some((_, other)) = others.find(|(_, other)| is_slip(target, other)) {
                self.report(ConcernKind::NearMiss, &transition.span, || {
                    format!("{agent} has both the locations `{target}` and `{other}`; spell them alike if they are one")
                });
            }
        }
    }

    /// Setting a misspelt variable makes a new one.
    fn misspelt_variables(&mut self, module: &Module) {
        let symbols = &self.file.symbols;
        let is_set = |symbol: &Symbol| module.assignments().any(|(set, _)| set == symbol);
        let never_set: Vec<&str> =
            module.persistent.iter().filter(|symbol| !is_set(symbol)).map(|&symbol| symbols[symbol].as_str()).collect();
        let mut told = HashSet::new();
        for (symbol, term) in module.assignments() {
            if module.declared.contains(symbol) || !told.insert(symbol) {
                continue;
            }
            let (agent, name) = (&module.name.text, &symbols[*symbol]);
            let mut declared = module.declared.iter().map(|&declared| symbols[declared].as_str());
            let is_shortened = |other: &str| {
                other.len() == name.len() + 1
                    && other.ends_with(char::is_alphabetic)
                    && nearest(name, [other]).is_some()
            };
            let meant = declared.find(|other| is_slip(name, other) || is_shortened(other));
            if let Some(meant) = meant.or_else(|| nearest(name, never_set.iter().copied())) {
                self.report(ConcernKind::NearMiss, &term.span, || {
                    format!("{agent} sets `{name}`, which it does not declare; did you mean `{meant}`?")
                });
            }
        }
    }

    fn unset_reads(&mut self, module: &Module) {
        let mut fresh: HashSet<(usize, Symbol)> = module.initial.iter().map(|(set, _)| (module.start, *set)).collect();
        for transition in &module.transitions {
            fresh.extend(transition.assignments.iter().map(|(set, _)| (transition.to, *set)));
        }
        let (file, agent) = (self.file, &module.name.text);
        let mut told = HashSet::new();
        for transition in &module.transitions {
            for part in transition.terms().flat_map(Term::parts) {
                let Kind::Variable(symbol) = part.kind else { continue };
                if module.persistent.contains(&symbol)
                    || fresh.contains(&(transition.from, symbol))
                    || !told.insert(symbol)
                {
                    continue;
                }
                self.report(ConcernKind::UnsetValue, &part.span, || {
                    let name = &file.symbols[symbol];
                    if module.variables.contains(&symbol) {
                        let location = &module.locations[transition.from];
                        return format!(
                            "`{name}` has no value at `{location}`, so it reads as -1; list it in {agent}'s `PERSISTENT`"
                        );
                    }
                    let own = module.variables.iter().map(|&own| file.symbols[own].as_str());
                    let advice = match nearest(name, own).filter(|_| file.owners(symbol).is_empty()) {
                        Some(meant) => format!("did you mean `{meant}`?"),
                        None => "an agent reads only its own, so pass the value on in a shared event".to_owned(),
                    };
                    format!("{agent} has no variable `{name}`, so it reads as -1; {advice}")
                });
            }
        }
    }

    /// A guard that needs a value which nothing gives the variable.
    fn impossible_guards(&mut self, module: &Module) {
        let given: Vec<Option<Vec<i32>>> =
            module.variables.iter().map(|&symbol| given_values(module, symbol)).collect();
        for guard in module.transitions.iter().filter_map(|transition| transition.guard.as_ref()) {
            let needs = if let Kind::And(needs) = &guard.kind { &needs[..] } else { std::slice::from_ref(guard) };
            for need in needs {
                let Kind::Compare(Comparison::Equal, sides) = &need.kind else { continue };
                let (Kind::Variable(symbol), Kind::Number(number)) = (&sides[0].kind, &sides[1].kind) else { continue };
                let values = module.variables.get_index_of(symbol).and_then(|slot| given[slot].as_ref());
                if let Some(values) = values.filter(|values| *number != UNDEFINED && !values.contains(number)) {
                    self.report(ConcernKind::ImpossibleValue, &need.span, || {
                        let (name, values) = (sides[0].span.as_str(), listed(values.iter().map(i32::to_string)));
                        format!("nothing sets `{name}` to {number}, so this transition never fires; test for one of {values}")
                    });
                }
            }
        }
    }
}

/// All the values of a variable, if it is set and none of them is computed.
fn given_values(module: &Module, symbol: Symbol) -> Option<Vec<i32>> {
    let terms = module.assignments().filter(|(set, _)| *set == symbol);
    let mut values: Vec<i32> = terms.map(|(_, term)| term.number()).collect::<Option<_>>()?;
    if module.persistent.contains(&symbol) && !module.initial.iter().any(|(set, _)| *set == symbol) {
        values.push(0);
    }
    values.sort_unstable();
    values.dedup();
    (!values.is_empty()).then_some(values)
}
