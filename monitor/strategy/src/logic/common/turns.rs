//! A round in which the members choose one after another, each knowing the state and the earlier choices.

use std::ops::Range;

use super::runs::memoryless;
use super::team::Team;
use crate::logic::Inquiry;
use crate::solver::uniform::Seat;
use crate::solver::{ANY, Game, Objective, Outcome, Region, Round};
use crate::{GaveUp, Row, StateId};

pub(crate) struct Turns<'a, F> {
    /// Its options come grouped by the first member's pick, then by the second's, and so on.
    pub round: &'a Round,
    /// For each member, whether it plays against the goal.
    pub hostile: &'a [bool],
    pub accepts: F,
}

impl<F: Fn(StateId) -> bool> Turns<'_, F> {
    /// Whether the friendly members can make sure that the next state is accepted.
    pub fn are_won(&self) -> bool {
        self.round.options.len() > 0
            && self.accept(&self.round.forced)
            && self.wins(0, 0..self.round.options.len() as u32)
    }

    fn accept(&self, outcomes: &[Outcome]) -> bool {
        outcomes.iter().all(|outcome| (self.accepts)(outcome.target))
    }

    /// Splits options that agree on the earlier members' picks by this member's.
    fn branches(&self, seat: Seat, mut options: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let pick = move |option: u32| self.round.picks.row(option)[seat];
        std::iter::from_fn(move || {
            let start = options.clone().next()?;
            options.start = options.clone().find(|&option| pick(option) != pick(start)).unwrap_or(options.end);
            Some(start..options.start)
        })
    }

    fn wins(&self, seat: Seat, options: Range<u32>) -> bool {
        match self.hostile.get(seat) {
            None => self.accept(self.round.options.row(options.start)),
            Some(true) => self.branches(seat, options).all(|branch| self.wins(seat + 1, branch)),
            Some(false) => self.branches(seat, options).any(|branch| self.wins(seat + 1, branch)),
        }
    }

    /// Notes the friendly members' winning replies, each with the options it starts, and the options then possible.
    fn play(&self, seat: Seat, options: Range<u32>, replies: &mut Vec<(Seat, u32)>, possible: &mut Vec<u32>) {
        let Some(&hostile) = self.hostile.get(seat) else { return possible.push(options.start) };
        for branch in self.branches(seat, options) {
            if hostile {
                self.play(seat + 1, branch, replies, possible);
            } else if self.wins(seat + 1, branch.clone()) {
                replies.push((seat, branch.start));
                return self.play(seat + 1, branch, replies, possible);
            }
        }
    }
}

impl Inquiry<'_> {
    /// Shows how members who see the whole state win from a state of the region.
    pub(in crate::logic) fn show_turns(
        &mut self,
        team: &Team,
        hostile: &[bool],
        objective: &Objective,
        region: &Region,
    ) -> Result<(), GaveUp> {
        let meter = &self.context.meter;
        let mut round = Round::default();
        self.show_win(objective, (), |state, (), rows: &mut Vec<Row>| {
            team.round(state, &mut round, meter)?;
            let turns = Turns { round: &round, hostile, accepts: |target| region.advances(objective, state, target) };
            let mut replies = Vec::new();
            let mut possible = Vec::new();
            turns.play(0, 0..round.options.len() as u32, &mut replies, &mut possible);
            for (seat, option) in replies.into_iter().filter(|_| round.options.len() > 1) {
                let picks = round.picks.row(option);
                if picks[seat] == ANY {
                    continue;
                }
                let mut when = format!("in {}", team.model.describe(state));
                for earlier in 0..seat {
                    if hostile[earlier] && picks[earlier] != ANY {
                        when += &format!(", if {} does {}", team.name(earlier), team.model.action_name(picks[earlier]));
                    }
                }
                rows.push(team.row(seat, when, picks[seat], Some(state)));
            }
            let chosen = possible.iter().flat_map(|&option| round.options.row(option));
            Ok(memoryless(round.forced.iter().chain(chosen).copied()))
        })
    }
}
