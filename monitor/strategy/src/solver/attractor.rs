//! Games of perfect information, in time linear in the rounds.
//!
//! One sweep from the last state to the first decides whatever does not depend on a cycle, which in a model numbered
//! breadth first is most of it. Only the rest pays for backward links, along which counters spread the answer.

use super::{Game, Horizon, Objective, Outcome, Region, Round};
use crate::limits::Meter;
use crate::{GaveUp, StateId, StateSet};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Lost,
    Open,
    Won,
}

pub(crate) fn solve(game: &impl Game, objective: &Objective, meter: &Meter) -> Result<Region, GaveUp> {
    let states = objective.goal.universe();
    meter.spend(64 + states / 16)?;
    let mut round = Round::default();
    if objective.horizon == Horizon::Next {
        let mut won = StateSet::empty(states);
        for state in 0..states as StateId {
            game.round(state, &mut round, meter)?;
            if round.value(true, |target| objective.goal.contains(target)) == Some(true) {
                won.insert(state);
            }
        }
        return Ok(Region::unranked(won));
    }

    let mut region = Region::start(objective, meter)?;
    let mut open = objective.open();
    let if_repeated = if objective.horizon == Horizon::Stay { Status::Won } else { Status::Lost };
    for state in (0..states as StateId).rev() {
        if !open.contains(state) {
            continue;
        }
        game.round(state, &mut round, meter)?;
        let status_of = |target| if target == state { if_repeated } else { status(&region, &open, target) };
        match round.value(Status::Won, status_of).unwrap_or(Status::Lost) {
            Status::Open => continue,
            Status::Won => region.win(state),
            Status::Lost => {}
        }
        open.remove(state);
    }
    if !open.is_empty() {
        solve_cycles(game, objective.horizon, &mut region, open, meter)?;
    }
    Ok(region)
}

#[inline]
fn status(region: &Region, open: &StateSet, state: StateId) -> Status {
    match (open.contains(state), region.won.contains(state)) {
        (true, _) => Status::Open,
        (false, true) => Status::Won,
        (false, false) => Status::Lost,
    }
}

/// Decides the states that the sweep left `open`. To reach a goal, wins spread backwards and what they never reach is
/// lost. To stay safe, it is the other way round.
fn solve_cycles(
    game: &impl Game,
    horizon: Horizon,
    region: &mut Region,
    mut open: StateSet,
    meter: &Meter,
) -> Result<(), GaveUp> {
    let spreading = if horizon == Horizon::Reach { Status::Won } else { Status::Lost };
    meter.afford(12 * open.universe())?;
    let mut circuit = Circuit::new(open.universe(), spreading);
    let mut round = Round::default();
    for state in open.iter() {
        game.round(state, &mut round, meter)?;
        circuit.add(state, &round, &|target| status(region, &open, target));
        meter.afford(circuit.bytes())?;
    }
    let mut next = 0;
    while let Some(&state) = circuit.fired.get(next) {
        next += 1;
        open.remove(state);
        if spreading == Status::Won {
            region.win(state);
        }
        let mut link = circuit.first_link[state as usize];
        while link != 0 {
            let Link { gate, next } = circuit.links[link as usize - 1];
            circuit.signal(gate);
            link = next;
        }
    }
    if spreading == Status::Lost {
        region.won = region.won.or(&open);
    }
    Ok(())
}

/// The open states' rounds as gates that fire once the spreading status is certain.
/// The first gates are the states themselves.
struct Circuit {
    spreading: Status,
    /// How many more signals each gate waits for.
    missing: Vec<u32>,
    /// What each gate after the states signals.
    parents: Vec<u32>,
    /// For each state, the head of its list in `links`, plus 1.
    first_link: Vec<u32>,
    links: Vec<Link>,
    fired: Vec<StateId>,
}

#[derive(Clone, Copy)]
struct Link {
    gate: u32,
    next: u32,
}

impl Circuit {
    fn new(states: usize, spreading: Status) -> Self {
        let missing = vec![0; states];
        let first_link = vec![0; states];
        Self { spreading, missing, parents: Vec::new(), first_link, links: Vec::new(), fired: Vec::new() }
    }

    fn bytes(&self) -> usize {
        let numbered = self.links.len().max(self.missing.len()) < u32::MAX as usize / 2;
        if numbered { 12 * self.first_link.len() + 8 * (self.parents.len() + self.links.len()) } else { usize::MAX }
    }

    /// The signals awaited by a gate that is won once all its inputs are, or else once one is.
    fn quorum(&self, needs_all: bool, inputs: usize) -> u32 {
        if needs_all == (self.spreading == Status::Won) { inputs as u32 } else { 1 }
    }

    fn gate(&mut self, parent: u32, missing: u32) -> u32 {
        self.parents.push(parent);
        self.missing.push(missing);
        self.missing.len() as u32 - 1
    }

    fn add(&mut self, state: StateId, round: &Round, status: &impl Fn(StateId) -> Status) {
        // An option with no outcomes of its own is as good as any other.
        let has_choice = !round.options.iter().any(<[Outcome]>::is_empty);
        self.missing[state as usize] = self.quorum(true, round.forced.len() + usize::from(has_choice));
        self.connect(state, &round.forced, status);
        if has_choice {
            let choice = self.gate(state, self.quorum(false, round.options.len()));
            for outcomes in round.options.iter() {
                let option =
                    if outcomes.len() == 1 { choice } else { self.gate(choice, self.quorum(true, outcomes.len())) };
                self.connect(option, outcomes, status);
            }
        }
    }

    fn connect(&mut self, gate: u32, outcomes: &[Outcome], status: &impl Fn(StateId) -> Status) {
        for outcome in outcomes {
            match status(outcome.target) {
                Status::Open => {
                    let first = &mut self.first_link[outcome.target as usize];
                    self.links.push(Link { gate, next: *first });
                    *first = self.links.len() as u32;
                }
                known if known == self.spreading => self.signal(gate),
                _ => {}
            }
        }
    }

    fn signal(&mut self, mut gate: u32) {
        while let missing @ 1.. = &mut self.missing[gate as usize] {
            *missing -= 1;
            if *missing > 0 {
                return;
            }
            match (gate as usize).checked_sub(self.first_link.len()) {
                Some(inner) => gate = self.parents[inner],
                None => return self.fired.push(gate),
            }
        }
    }
}
