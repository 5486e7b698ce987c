//! ATL, with memoryless strategies that pick one action per observation. CTL is the case of no agents.

use std::cell::OnceCell;

use hashbrown::{HashMap, HashSet};
use hypermon_specs::logic::Ability;

use super::common::goal;
use super::common::phrases::Stance;
use super::common::runs::{MAX_ROWS, memoryless};
use super::common::team::Team;
use super::{Answer, Context, Explain, Inquiry};
use crate::limits::Meter;
use crate::solver::uniform::{BlindGame, Search, Seat, Strategy};
use crate::solver::{ANY, Game, Horizon, Round};
use crate::{Confusion, Error, GaveUp, Interner, Row, Rows, StateId, StateSet};

pub(super) fn evaluate(context: &Context, syntax: &Ability, wanted: &StateSet) -> Result<Answer, Error> {
    let team = Team::new(context, context.agents(&syntax.coalition.agents)?);
    let meter = &context.meter;
    let (objective, operands) = goal::evaluate(context, &syntax.goal)?;
    let dual = syntax.coalition.dual;
    let is_blind = !team.sees_everything();
    let lookalikes = (is_blind && context.options.subjective).then(|| lookalikes(&team));
    let search = Search::new(team, if dual { goal::opposite(&objective) } else { objective }, meter)?;
    let mut solved = Solved { search, dual, lookalikes, without_stalling: OnceCell::new() };
    let won = match is_blind {
        false => solved.search.upper.won.clone(),
        true if context.options.subjective => solved.subjective_winners(wanted, meter)?,
        true => solved.search.winners(wanted, meter)?,
    };
    Ok(Answer::new(if dual { won.complement() } else { won }, operands, solved))
}

/// For each member, the states by observation.
fn lookalikes(team: &Team) -> Vec<Rows<StateId>> {
    team.members.iter().map(|&member| team.model.states_by_observation(member)).collect()
}

struct Solved {
    search: Search<Team>,
    dual: bool,
    /// Set if strategies must win from every state that a member confuses with the current one.
    lookalikes: Option<Vec<Rows<StateId>>>,
    without_stalling: OnceCell<Result<Search<Team>, GaveUp>>,
}

impl Solved {
    fn stance(&self) -> Stance {
        let team = &self.search.game;
        Stance { team: (!team.members.is_empty()).then(|| team.title()), dual: self.dual }
    }

    /// The states from which one strategy must win for the formula to hold in `state`.
    fn starts(&self, state: StateId) -> Vec<StateId> {
        let mut starts = Interner::from_iter([state]);
        for (seat, classes) in self.lookalikes.iter().flatten().enumerate() {
            starts.extend(classes.row(self.search.game.observation(seat, state)).iter().copied());
        }
        starts.into_iter().collect()
    }

    fn subjective_winners(&mut self, wanted: &StateSet, meter: &Meter) -> Result<StateSet, GaveUp> {
        self.search.bound_from_below(meter)?;
        let team = &self.search.game;
        let mut won = StateSet::empty(wanted.universe());
        let mut by_view = HashMap::new();
        for state in wanted.and(&self.search.upper.won).iter() {
            let view: Vec<u32> = (0..team.members.len()).map(|seat| team.observation(seat, state)).collect();
            if !by_view.contains_key(&view) {
                by_view.insert(view.clone(), self.search.find(&self.starts(state), meter)?.is_some());
            }
            if by_view[&view] {
                won.insert(state);
            }
        }
        Ok(won)
    }

    /// A winning strategy, and whether every one stalls. One that does not is preferred.
    fn best_strategy(&self, starts: &[StateId], meter: &Meter) -> Result<Option<(Strategy, bool)>, GaveUp> {
        let Search { game, objective, .. } = &self.search;
        if game.members.is_empty() {
            return Ok(Some((Strategy::default(), false)));
        }
        let Some(first) = self.search.find(starts, meter)? else { return Ok(None) };
        if !game.may_stall || objective.horizon == Horizon::Reach {
            return Ok(Some((first, false)));
        }
        let strict = self.without_stalling.get_or_init(|| {
            let mut team = game.clone();
            team.may_stall = false;
            let mut search = Search::new(team, objective.clone(), meter)?;
            search.bound_from_below(meter)?;
            Ok(search)
        });
        Ok(Some(match strict.as_ref().map_err(GaveUp::clone).and_then(|strict| strict.find(starts, meter)) {
            Ok(Some(flowing)) => (flowing, false),
            Ok(None) => (first, true),
            Err(_) => {
                meter.restart();
                (first, false)
            }
        }))
    }

    /// The picks that are real choices, in the order in which a run meets them.
    fn rows(&self, strategy: &Strategy) -> Vec<Row> {
        let team = &self.search.game;
        let mut listed = HashSet::new();
        let mut rows = Vec::new();
        for &state in &strategy.reached {
            for (seat, &member) in team.members.iter().enumerate() {
                let observation = team.observation(seat, state);
                let Some(&action) = strategy.picks.get(&(seat, observation)) else { continue };
                if team.menu(seat, observation).len() > 1 && listed.insert((seat, observation)) {
                    rows.push(team.row(seat, team.model.view(member, state), action, Some(state)));
                }
                // One row too many tells the caller that the table is abridged.
                if rows.len() > MAX_ROWS {
                    return rows;
                }
            }
        }
        rows
    }

    fn explain_win(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let Search { game: team, objective, .. } = &self.search;
        let meter = &inquiry.context.meter;
        let Some((strategy, only_by_stalling)) = self.best_strategy(&self.starts(inquiry.reason.state), meter)? else {
            unreachable!("a state that was won has a strategy");
        };
        let mut rows = self.rows(&strategy);
        let mut round = Round::default();
        inquiry.say(self.stance().win(Stance::how(only_by_stalling, rows.is_empty())));
        inquiry.show_win(objective, (), |state, (), _| {
            team.round_under(&strategy.picks, state, &mut round, meter)?;
            round.concede();
            Ok(memoryless(round.forced.iter().copied()))
        })?;
        let shown = inquiry.reason.strategy.take().unwrap_or_default();
        let abridged = rows.len() > MAX_ROWS;
        rows.truncate(MAX_ROWS);
        let table = crate::Strategy { rows, abridged, only_by_stalling, edges: shown.edges };
        inquiry.reason.strategy = (!team.members.is_empty()).then_some(table);
        Ok(())
    }

    fn explain_loss(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let Search { game: team, objective, upper, .. } = &self.search;
        let state = inquiry.reason.state;
        if !upper.won.contains(state) {
            inquiry.say(self.stance().loss(objective.is_open(state)));
            return inquiry.show_loss(team, objective, &upper.won);
        }
        let starts = self.starts(state);
        let conflict = match starts.iter().find(|&&start| !upper.won.contains(start)) {
            Some(&lost) => {
                inquiry.say(self.stance().loss_elsewhere());
                let mut seats = 0..team.members.len();
                let seat = seats.find(|&seat| team.observation(seat, state) == team.observation(seat, lost));
                seat.map(|seat| (seat, [state, lost]))
            }
            None => {
                inquiry.say(self.stance().loss_by_confusion());
                self.conflict(starts, &inquiry.context.meter)?
            }
        };
        inquiry.reason.confusion = conflict.map(|(seat, states)| {
            let alike = |&other: &StateId| team.observation(seat, other) == team.observation(seat, states[0]);
            let total = (0..team.model.state_count() as StateId).filter(alike).count();
            let sees = team.model.view(team.members[seat], states[0]);
            Confusion { agent: team.name(seat).to_owned(), sees, states: states.to_vec(), total }
        });
        Ok(())
    }

    /// Follows a strategy that sees everything, as uniformly as it can, until it must contradict an earlier pick.
    fn conflict(&self, starts: Vec<StateId>, meter: &Meter) -> Result<Option<(Seat, [StateId; 2])>, GaveUp> {
        let Search { game: team, objective, upper, .. } = &self.search;
        let mut reached = Interner::from_iter(starts);
        let mut round = Round::default();
        let mut earlier: HashMap<(Seat, u32), (u32, StateId)> = HashMap::new();
        let mut next = 0;
        while let Some(&state) = reached.get_index(next) {
            next += 1;
            if !objective.is_open(state) {
                continue;
            }
            team.round(state, &mut round, meter)?;
            let picks = |option| round.picks.row(option).iter().copied().enumerate().filter(|&(_, pick)| pick != ANY);
            let clash = |option| {
                picks(option).find_map(|(seat, pick)| {
                    let &(other_pick, other) = earlier.get(&(seat, team.observation(seat, state)))?;
                    (other_pick != pick).then_some((seat, [other, state]))
                })
            };
            let wins = |&option: &u32| {
                round.options.row(option).iter().all(|step| upper.advances(objective, state, step.target))
            };
            let Some(option) =
                (0..round.options.len() as u32).filter(wins).min_by_key(|&option| clash(option).is_some())
            else {
                continue;
            };
            if let Some(found) = clash(option) {
                return Ok(Some(found));
            }
            for (seat, pick) in picks(option) {
                earlier.insert((seat, team.observation(seat, state)), (pick, state));
            }
            for step in round.outcomes(option) {
                if !objective.goal.contains(step.target) {
                    reached.insert(step.target);
                }
            }
        }
        Ok(None)
    }
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        if inquiry.reason.holds == self.dual { self.explain_loss(inquiry) } else { self.explain_win(inquiry) }
    }
}
