//! Natural obstruction logic: the defender follows a short list of guarded rules. Lists are tried from the smallest up.

use std::sync::Arc;

use hypermon_specs::Span;
use hypermon_specs::logic::CutRules;

use super::common::cuts::{Allowance, outcomes};
use super::common::goal;
use super::common::guards::{Guard, Guards};
use super::common::lists::{Lists, RuleList};
use super::common::runs::memoryless;
use super::common::team::Team;
use super::{Answer, Context, Explain, Inquiry};
use crate::limits::Meter;
use crate::solver::{ANY, Action, Game, Objective, Round, attractor, worklist};
use crate::{Edge, Error, GaveUp, IndexMap, Model, Row, Rows, StateId, StateSet};

/// The action that cuts nothing. Any other is a position in [`Solved::barred`].
const NOTHING: Action = ANY - 1;

pub(super) fn evaluate(context: &Context, syntax: &CutRules, span: &Span, wanted: &StateSet) -> Result<Answer, Error> {
    let (model, meter) = (Arc::clone(&context.model), &context.meter);
    let allowance = Allowance::new(context, &syntax.bounds, span)?;
    let (objective, operands) = goal::evaluate(context, &syntax.goal)?;
    let upper = worklist::region(&*model, &objective, meter, |state, inside| {
        meter.spend(1 + model.edges(state).len())?;
        Ok(allowance.confines(&model, state, inside))
    })?;
    let (barred, situations, found) = Default::default();
    let mut solved =
        Solved { model, allowance, objective, most: syntax.size, upper: upper.won, barred, situations, found };
    let unwon = meter.during("the search for rules", || solved.search(wanted, meter))?;
    Ok(Answer::new(solved.upper.minus(&unwon), operands, solved))
}

struct Solved {
    model: Arc<Model>,
    allowance: Allowance,
    objective: Objective,
    most: usize,
    /// Where cuts of any kind win.
    upper: StateSet,
    /// Each atom and each negated atom. An action cuts the edges into the states where one of them holds.
    barred: Vec<Guard>,
    /// The states in which some action cuts.
    situations: IndexMap<u32, StateId>,
    /// Each list with its size, and the states for which it is the first that wins.
    found: Vec<(RuleList, usize, StateSet)>,
}

impl Solved {
    /// Gives the wanted states that only a larger strategy wins.
    fn search(&mut self, wanted: &StateSet, meter: &Meter) -> Result<StateSet, GaveUp> {
        let mut unwon = wanted.and(&self.upper);
        if unwon.is_empty() {
            return Ok(unwon);
        }
        let mut literals = Guards::new(&self.model, None, &self.model.all_states().iter().collect::<Vec<_>>(), meter)?;
        literals.grow_to(2, meter)?;
        self.barred = literals.by_size.into_iter().flatten().collect();
        let menus = self.menus(meter)?;
        let guards = Guards::new(&self.model, None, &self.situations.values().copied().collect::<Vec<_>>(), meter)?;
        let mut lists = Lists::over(self.situations.clone(), menus.iter().collect(), guards);
        for size in 1..=self.most {
            lists.grow(meter)?;
            for list in lists.of_size(size) {
                let won = attractor::solve(&Following { solved: self, list }, &self.objective, meter)?.won.and(&unwon);
                if !won.is_empty() {
                    unwon = unwon.minus(&won);
                    self.found.push((list.clone(), size, won));
                    meter.afford(self.found.len() * wanted.universe() / 8)?;
                }
                if unwon.is_empty() {
                    return Ok(unwon);
                }
            }
        }
        Ok(unwon)
    }

    /// Finds the situations, and the actions of each: those that cut some edges but not all, within the allowance.
    fn menus(&mut self, meter: &Meter) -> Result<Rows<Action>, GaveUp> {
        let mut menus = Rows::default();
        for state in self.objective.open().iter() {
            let edges = self.model.edges(state);
            meter.spend((1 + edges.len()) * self.barred.len())?;
            let mut menu = vec![NOTHING];
            for (action, barred) in (0..).zip(&self.barred) {
                let cuts = edges.clone().filter(|edge| barred.holds.contains(edge.target)).map(|edge| edge.label);
                if (1..edges.len()).contains(&cuts.clone().count()) && self.allowance.covers(cuts) {
                    menu.push(action);
                }
            }
            if menu.len() > 1 {
                self.situations.insert(state, state);
                menus.push(menu);
                meter.afford(2 * menus.bytes())?;
            }
        }
        Ok(menus)
    }
}

/// The game that is left when the defender follows a list.
struct Following<'a> {
    solved: &'a Solved,
    list: &'a RuleList,
}

impl Following<'_> {
    /// The state's edges, each with whether it is cut.
    fn edges(&self, state: StateId) -> impl Iterator<Item = (Edge, bool)> {
        let Solved { model, barred, situations, .. } = self.solved;
        let barred = situations.get_index_of(&state).and_then(|at| barred.get(self.list.picks[at] as usize));
        model.edges(state).map(move |edge| (edge, barred.is_some_and(|barred| barred.holds.contains(edge.target))))
    }
}

impl Game for Following<'_> {
    fn round(&self, state: StateId, round: &mut Round, meter: &Meter) -> Result<(), GaveUp> {
        round.clear();
        let kept = self.edges(state).filter(|&(_, is_cut)| !is_cut).map(|(edge, _)| edge);
        round.forced.extend(outcomes(&self.solved.model, state, kept));
        round.options.push([]);
        meter.spend(2 + self.solved.model.edges(state).len())
    }
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let (state, bounds) = (inquiry.reason.state, self.allowance.spelled());
        let Some((list, size, _)) = self.found.iter().find(|(.., won)| won.contains(state)) else {
            if self.upper.contains(state) {
                inquiry.say(format!("cuts can enforce it, but no rules of size {} or less make them", self.most));
                return Ok(());
            }
            inquiry.say(format!(
                "no cuts that cost at most {bounds} a round enforce it; without cuts, this run gets through"
            ));
            return inquiry.show_loss(&Team::new(inquiry.context, Vec::new()), &self.objective, &self.upper);
        };
        inquiry.reason.measure = Some(*size as f64);
        inquiry.say(format!("the defender can enforce it with these rules of size {size}, and with none smaller"));
        let game = Following { solved: self, list };
        let meter = &inquiry.context.meter;
        let (mut round, mut cuts) = (Round::default(), Vec::new());
        inquiry.show_win(&self.objective, (), |state, (), _| {
            cuts.extend(game.edges(state).filter(|&(_, is_cut)| is_cut).map(|(edge, _)| edge));
            game.round(state, &mut round, meter)?;
            Ok(memoryless(round.forced.iter().copied()))
        })?;
        inquiry.show_cuts(cuts);
        let strategy = inquiry.reason.strategy.get_or_insert_default();
        strategy.abridged = false;
        for (guard, action) in &list.rules {
            let barred = self.barred.get(*action as usize);
            let action = barred.map_or("cut nothing".to_owned(), |barred| format!("cut into {}", barred.text));
            let when = guard.clone().unwrap_or("otherwise".into());
            strategy.rows.push(Row { agent: "defender".to_owned(), when, action, state: None });
        }
        Ok(())
    }
}
