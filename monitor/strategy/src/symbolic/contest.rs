//! Whether a team has a strategy that picks one action per observation.
//!
//! A team that saw everything gives an upper bound. Picking blindly gives a lower one, and so does one greedy strategy.
//! Only the states that the bounds leave open are listed and searched.

use super::fixpoint::{self, Layers};
use super::search::Searched;
use super::team::Team;
use crate::diagram::Set;
use crate::solver::{Horizon, Objective};
use crate::{GaveUp, Options};

pub(super) struct Contest<'a> {
    pub team: Team<'a>,
    pub objective: Objective<Set>,
    pub upper: Layers,
    pub is_blind: bool,
    /// Right for the states that were wanted.
    pub won: Set,
    /// States that were won, each set with moves that depend only on observations and that all win from it.
    pub proofs: Vec<(Set, Set)>,
    pub searched: Option<Searched>,
}

impl<'a> Contest<'a> {
    pub fn decide(team: Team<'a>, objective: Objective<Set>, wanted: &Set, options: &Options) -> Result<Self, GaveUp> {
        let upper = fixpoint::solve(&team, &objective, None)?;
        let mut is_blind = false;
        for &member in &team.members {
            is_blind = is_blind || !team.model.sees_everything(member)?;
        }
        // One step asks for one pick of each member, which needs no knowledge unless it must also fit other states.
        is_blind &= objective.horizon != Horizon::Next || options.subjective;
        let won = if is_blind { team.model.space.none() } else { upper.won().clone() };
        let mut contest = Self { team, objective, upper, is_blind, won, proofs: Vec::new(), searched: None };
        if is_blind {
            contest.close_gap(wanted, options)?;
        }
        Ok(contest)
    }

    /// The states all of whose starts lie in `region`.
    fn covered(&self, region: &Set, options: &Options) -> Result<Set, GaveUp> {
        region.minus(&self.team.starts(&self.team.model.states.minus(region)?, options.subjective)?)
    }

    /// Adds what a strategy wins, and returns the states from which it does.
    fn try_strategy(&mut self, moves: Set, options: &Options) -> Result<Set, GaveUp> {
        let region = fixpoint::solve(&self.team, &self.objective, Some(&moves))?.won().clone();
        let proved = self.covered(&region, options)?;
        self.won = self.won.or(&proved)?;
        self.proofs.push((proved, moves));
        Ok(region)
    }

    fn close_gap(&mut self, wanted: &Set, options: &Options) -> Result<(), GaveUp> {
        let hopeful = wanted.and(&self.covered(self.upper.won(), options)?)?;
        if hopeful.is_empty() {
            return Ok(());
        }
        let lower = self.try_strategy(self.team.valid.clone(), options)?;
        let gap = self.upper.won().minus(&lower)?;
        let undecided = hopeful.minus(&self.won)?;
        if undecided.is_empty() {
            return Ok(());
        }
        let greedy = self.greedy(&self.team.starts(&undecided, options.subjective)?.and(&gap)?, &gap)?;
        self.try_strategy(greedy, options)?;
        let undecided = hopeful.minus(&self.won)?;
        if undecided.is_empty() {
            return Ok(());
        }

        let starts = self.team.starts(&undecided, options.subjective)?;
        let (region, objective) = match self.objective.horizon {
            Horizon::Next => (starts, self.objective.clone()),
            horizon => {
                let region = self.reached(&starts.and(&gap)?, &self.team.valid, &gap)?;
                (region, Objective { horizon, goal: lower, safe: gap })
            }
        };
        let searched = Searched::run(&self.team, &objective, &region, &undecided, options)?;
        self.won = self.won.or(&searched.won(&self.team)?)?;
        self.searched = Some(searched);
        Ok(())
    }

    fn reached(&self, starts: &Set, moves: &Set, gap: &Set) -> Result<Set, GaveUp> {
        if self.objective.horizon == Horizon::Next {
            return Ok(starts.clone());
        }
        self.team.rings(starts, moves, gap)?.iter().try_fold(starts.clone(), |all, ring| all.or(ring))
    }

    /// For each member in turn and each observation, a pick that advances in all the states with it that a win may meet.
    fn greedy(&self, starts: &Set, gap: &Set) -> Result<Set, GaveUp> {
        let Team { model, members, picks, menus, .. } = &self.team;
        let mut good = fixpoint::advancing(&self.team, &self.objective, &self.upper)?;
        good = good.and(&self.reached(starts, &good, gap)?)?;
        let mut strategy = model.space.all();
        for (seat, &member) in members.iter().enumerate() {
            let own = model.space.bits(&[picks[seat]])?;
            let others = model.space.bits(&[&picks[..seat], &picks[seat + 1..]].concat())?;
            let fitting = good.exists(&others)?;
            let hidden = model.bits_beside(model.seen(member))?;
            let best = menus[seat].minus(&fitting.exists(&own)?.and_exists(&fitting.not(), &hidden)?)?;
            let choices = best.or(&menus[seat].minus(&best.exists(&own)?)?)?;
            let chosen = model.space.one_choice(&choices, &[picks[seat]])?;
            good = good.and(&chosen)?;
            strategy = strategy.and(&chosen)?;
        }
        Ok(strategy)
    }
}
