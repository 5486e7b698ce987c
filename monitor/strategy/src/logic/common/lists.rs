//! One member's lists of rules, by size. Of those that act the same, only a smallest is kept.

use std::sync::Arc;

use hashbrown::HashSet;

use super::guards::{Guard, Guards};
use super::team::Team;
use crate::limits::Meter;
use crate::solver::uniform::{BlindGame, Seat};
use crate::solver::{ANY, Action};
use crate::{GaveUp, IndexMap, Interner, StateId, StateSet};

#[derive(Clone)]
pub(crate) struct RuleList {
    /// Each guard with its action; the default has no guard.
    pub rules: Vec<(Option<String>, Action)>,
    /// By situation, the action of the rule that fires, or `ANY` if none does.
    pub picks: Arc<[Action]>,
}

/// Lists by size, from 0.
struct Levels {
    by_size: Vec<Vec<RuleList>>,
    met: HashSet<Arc<[Action]>>,
}

pub(crate) struct Lists<'a> {
    /// The observations in which the member has a choice to make, each with one of its states.
    pub situations: IndexMap<u32, StateId>,
    menus: Vec<&'a [Action]>,
    actions: Vec<Action>,
    guards: Guards,
    /// Lists that still lack their default.
    unfinished: Levels,
    finished: Levels,
}

impl<'a> Lists<'a> {
    pub fn new(team: &'a Team, seat: Seat, open: &StateSet, meter: &Meter) -> Result<Self, GaveUp> {
        let observed = open.iter().map(|state| (team.observation(seat, state), state));
        let situations: IndexMap<_, _> =
            observed.filter(|&(observation, _)| team.menu(seat, observation).len() > 1).collect();
        let menus: Vec<&[Action]> = situations.keys().map(|&observation| team.menu(seat, observation)).collect();
        let states: Vec<StateId> = situations.values().copied().collect();
        let guards = Guards::new(&team.model, Some(team.members[seat]), &states, meter)?;
        Ok(Self::over(situations, menus, guards))
    }

    /// For a player who has one of the `menus` in each of the `situations`.
    pub fn over(situations: IndexMap<u32, StateId>, menus: Vec<&'a [Action]>, guards: Guards) -> Self {
        let mut actions: Vec<Action> = Interner::from_iter(menus.concat()).into_iter().collect();
        if actions.is_empty() {
            actions.push(ANY);
        }
        let empty = RuleList { rules: Vec::new(), picks: vec![ANY; menus.len()].into() };
        let unfinished = Levels { met: HashSet::from([Arc::clone(&empty.picks)]), by_size: vec![vec![empty]] };
        let finished = Levels { met: HashSet::new(), by_size: vec![Vec::new()] };
        Self { situations, menus, actions, guards, unfinished, finished }
    }

    /// Empty for a size that has not been grown to.
    pub fn of_size(&self, size: usize) -> &[RuleList] {
        self.finished.by_size.get(size).map_or(&[], Vec::as_slice)
    }

    /// Makes the lists of the next size.
    pub fn grow(&mut self, meter: &Meter) -> Result<(), GaveUp> {
        let guarded = self.finished.by_size.len() - 1;
        self.guards.grow_to(guarded, meter)?;
        let Self { menus, actions, guards, unfinished, finished, .. } = self;
        let held = guards.bytes() + (unfinished.met.len() + finished.met.len()) * (200 + 4 * menus.len());
        // Adds to `level` each list that is `list` plus one rule with this guard, unless one that acts the same was
        // `met`.
        let extend = |list: &RuleList, guard: Option<&Guard>, met: &mut HashSet<_>, level: &mut Vec<_>| {
            for &action in actions.iter() {
                meter.spend(16 + menus.len())?;
                let fires = |at: usize| {
                    guard.is_none_or(|guard| guard.holds.contains(at as u32)) && menus[at].contains(&action)
                };
                let pick = |(at, &pick): (usize, &Action)| if pick == ANY && fires(at) { action } else { pick };
                let picks: Arc<[Action]> = list.picks.iter().enumerate().map(pick).collect();
                if met.insert(Arc::clone(&picks)) {
                    let rule = (guard.map(|guard| guard.text.clone()), action);
                    level.push(RuleList { rules: [&list.rules[..], &[rule]].concat(), picks });
                }
            }
            meter.afford(held + level.len() * (200 + 4 * menus.len()))
        };
        if guarded > 0 {
            let mut level = Vec::new();
            for (guards, lists) in guards.by_size[1..=guarded].iter().zip(unfinished.by_size.iter().rev()) {
                for list in lists {
                    for guard in guards {
                        extend(list, Some(guard), &mut unfinished.met, &mut level)?;
                    }
                }
            }
            unfinished.by_size.push(level);
        }
        let mut level = Vec::new();
        for list in &unfinished.by_size[guarded] {
            extend(list, None, &mut finished.met, &mut level)?;
        }
        finished.by_size.push(level);
        Ok(())
    }
}
