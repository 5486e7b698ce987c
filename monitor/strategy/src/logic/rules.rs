//! Natural ATL: each member follows a short list of guarded rules. Lists are tried from the smallest up.

use hypermon_specs::logic::Rules;

use super::common::goal;
use super::common::lists::{Lists, RuleList};
use super::common::runs::memoryless;
use super::common::team::Team;
use super::{Answer, Context, Explain, Inquiry};
use crate::limits::Meter;
use crate::solver::uniform::{BlindGame, Seat};
use crate::solver::{ANY, Game, Objective, Round, attractor};
use crate::{Error, GaveUp, IndexMap, StateId, StateSet, Strategy};

pub(super) fn evaluate(context: &Context, syntax: &Rules, wanted: &StateSet) -> Result<Answer, Error> {
    let team = Team::new(context, context.agents(&syntax.agents)?);
    let meter = &context.meter;
    let (objective, operands) = goal::evaluate(context, &syntax.goal)?;
    let upper = attractor::solve(&team, &objective, meter)?.won;
    let mut solved = Solved { team, objective, most: syntax.size, upper, situations: Vec::new(), found: Vec::new() };
    let unwon = meter.during("the search for rules", || solved.search(wanted, meter))?;
    Ok(Answer::new(solved.upper.minus(&unwon), operands, solved))
}

struct Solved {
    team: Team,
    objective: Objective,
    most: usize,
    /// Where a strategy of any kind wins.
    upper: StateSet,
    /// By member, as in [`Lists::situations`].
    situations: Vec<IndexMap<u32, StateId>>,
    found: Vec<Found>,
}

struct Found {
    lists: Vec<RuleList>,
    size: usize,
    /// The states for which these are the first lists that win.
    won: StateSet,
}

/// The game in which the members follow their lists. Where no rule fires, the opponent chooses for the member.
struct Following<'a> {
    solved: &'a Solved,
    lists: &'a [RuleList],
}

impl Game for Following<'_> {
    fn round(&self, state: StateId, round: &mut Round, meter: &Meter) -> Result<(), GaveUp> {
        let Solved { team, situations, .. } = self.solved;
        let pick = |seat: Seat| {
            let situation = situations[seat].get_index_of(&team.observation(seat, state))?;
            Some(self.lists[seat].picks[situation]).filter(|&action| action != ANY)
        };
        team.round_with(&pick, state, round, meter)?;
        round.concede();
        Ok(())
    }
}

impl Solved {
    /// Gives the wanted states that only a larger strategy wins.
    fn search(&mut self, wanted: &StateSet, meter: &Meter) -> Result<StateSet, GaveUp> {
        let mut unwon = wanted.and(&self.upper);
        let open = self.objective.open();
        if unwon.is_empty() {
            return Ok(unwon);
        }
        let members = (0..self.team.members.len()).map(|seat| Lists::new(&self.team, seat, &open, meter));
        let mut members = members.collect::<Result<Vec<_>, _>>()?;
        self.situations = members.iter().map(|lists| lists.situations.clone()).collect();
        let mut found = Vec::new();
        for size in members.len()..=self.most {
            for lists in &mut members {
                lists.grow(meter)?;
            }
            let done = combinations(&members, size, &mut Vec::new(), meter, &mut |lists| {
                let won = attractor::solve(&Following { solved: self, lists }, &self.objective, meter)?.won.and(&unwon);
                if !won.is_empty() {
                    unwon = unwon.minus(&won);
                    found.push(Found { lists: lists.to_vec(), size, won });
                    meter.afford(found.len() * wanted.universe() / 8)?;
                }
                Ok(unwon.is_empty())
            })?;
            if done {
                break;
            }
        }
        self.found = found;
        Ok(unwon)
    }
}

/// Offers `visit` each way to give the remaining members lists whose sizes sum to `size`, until it says that it is done.
fn combinations(
    members: &[Lists<'_>],
    size: usize,
    chosen: &mut Vec<RuleList>,
    meter: &Meter,
    visit: &mut impl FnMut(&[RuleList]) -> Result<bool, GaveUp>,
) -> Result<bool, GaveUp> {
    let Some((first, rest)) = members.split_first() else { return if size == 0 { visit(chosen) } else { Ok(false) } };
    meter.spend(size)?;
    // Every member needs a size of at least 1, and the last takes all that is left.
    let least = if rest.is_empty() { size } else { 1 };
    for own in least..=size.saturating_sub(rest.len()) {
        for list in first.of_size(own) {
            meter.spend(64)?;
            chosen.push(list.clone());
            if combinations(rest, size - own, chosen, meter, visit)? {
                return Ok(true);
            }
            chosen.pop();
        }
    }
    Ok(false)
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let Self { team, objective, most, .. } = self;
        let state = inquiry.reason.state;
        let Some(Found { lists, size, .. }) = self.found.iter().find(|found| found.won.contains(state)) else {
            if self.upper.contains(state) {
                inquiry.say(format!("no rules of size {most} or less let {} enforce it", team.title()));
                return Ok(());
            }
            inquiry.say(format!("{} cannot enforce it with a strategy of any size", team.title()));
            return inquiry.show_loss(team, objective, &self.upper);
        };
        inquiry.reason.measure = Some(*size as f64);
        inquiry.say(format!("{} can enforce it with these rules of size {size}, and with none smaller", team.title()));
        let game = Following { solved: self, lists };
        let meter = &inquiry.context.meter;
        let mut round = Round::default();
        inquiry.show_win(objective, (), |state, (), _| {
            game.round(state, &mut round, meter)?;
            Ok(memoryless(round.forced.iter().copied()))
        })?;
        let mut rows = Vec::new();
        for (seat, list) in lists.iter().enumerate() {
            for (guard, action) in &list.rules {
                let when = guard.clone().unwrap_or("otherwise".into());
                rows.push(team.row(seat, when, *action, None));
            }
        }
        let edges = inquiry.reason.strategy.take().unwrap_or_default().edges;
        inquiry.reason.strategy = Some(Strategy { rows, edges, ..Strategy::default() });
        Ok(())
    }
}
