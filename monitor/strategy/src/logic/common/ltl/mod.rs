//! Games with an LTL goal: the model in step with an automaton, as a parity game.

mod automaton;
mod tableau;

use hashbrown::HashMap;
use hypermon_specs::logic::PathFormula;
use hypermon_specs::{Diagnostic, Span};

use super::product::{Position, Product};
use super::team::Team;
use crate::logic::{Answer, Context, Inquiry};
use crate::solver::{Game, Outcome, Round};
use crate::{Error, GaveUp, Interner, ParityGame, ParitySolution, StateId, StateSet};
use automaton::{Automaton, Memory};
use tableau::{Letter, MOST, Tableau};

/// The automata made so far. A search over strategies asks for the same one many times.
#[derive(Default)]
pub(crate) struct Automata(HashMap<PathFormula, Automaton>);

/// A solved game, in which the team may remember the whole run.
pub(crate) struct Played {
    /// The states asked about from which the team wins.
    pub won: StateSet,
    /// In ascending order. Each has the position of the same number.
    starts: Vec<StateId>,
    product: Product,
    /// Its nodes are the product's positions, then its options.
    solution: ParitySolution,
}

/// The operands' sets must be right in all states that the game can reach from the `wanted` ones.
pub(in crate::logic) fn play(
    context: &Context,
    game: &impl Game,
    (goal, operands): (&PathFormula, &[Answer]),
    span: &Span,
    wanted: &StateSet,
) -> Result<Played, Error> {
    let automata = &mut context.automata.borrow_mut().0;
    if !automata.contains_key(goal) {
        let tableau = Tableau::new(goal).filter(|_| operands.len() <= MOST).ok_or_else(|| {
            Diagnostic::new(
                format!("a goal may have at most {MOST} temporal operators and {MOST} operands"),
                span.clone(),
            )
        })?;
        automata.insert(goal.clone(), Automaton::new(tableau));
    }
    let automaton = automata.get_mut(goal).expect("it was just made");
    let meter = &context.meter;
    let (product, memories) =
        meter.during("following the goal's automaton", || explore(context, game, automaton, operands, wanted))?;
    let solution = parity_game(&product, &memories).solve_with(context.options.parity_solver, meter)?;
    let starts: Vec<StateId> = wanted.iter().collect();
    let winners = (0..).zip(&starts).filter(|&(position, _)| !solution.odd_wins.contains(position));
    Ok(Played { won: StateSet::of(wanted.universe(), winners.map(|(_, &state)| state)), starts, product, solution })
}

/// The positions that a play can reach, and what the automaton remembers in each.
fn explore(
    context: &Context,
    game: &impl Game,
    automaton: &mut Automaton,
    operands: &[Answer],
    wanted: &StateSet,
) -> Result<(Product, Vec<Memory>), GaveUp> {
    let meter = &context.meter;
    let letter = |state| {
        operands.iter().rfold(0, |bits: Letter, operand| bits << 1 | Letter::from(operand.holds.contains(state)))
    };
    let mut positions = Interner::default();
    for state in wanted.iter() {
        positions.insert((state, automaton.step(Memory::START, letter(state), meter)?));
    }
    let (mut product, mut round, mut outcomes) = (Product::default(), Round::default(), Vec::new());
    while let Some(&(state, memory)) = positions.get_index(product.len()) {
        round.clear();
        if !memory.is_decided() {
            game.round(state, &mut round, meter)?;
        }
        for option in 0..round.options.len() as u32 {
            outcomes.clear();
            for outcome in round.outcomes(option) {
                let next = automaton.step(memory, letter(outcome.target), meter)?;
                outcomes
                    .push(Outcome { target: positions.insert_full((outcome.target, next)).0 as Position, ..outcome });
            }
            product.add_option(option, &outcomes, meter)?;
        }
        product.add_position(state);
        // The parity game will take as much again.
        meter.afford(product.bytes(positions.len()).saturating_mul(2).saturating_add(automaton.bytes()))?;
    }
    Ok((product, positions.into_iter().map(|(_, memory)| memory).collect()))
}

/// The team is Even.
fn parity_game(product: &Product, memories: &[Memory]) -> ParityGame {
    let mut game = ParityGame::empty();
    for (position, &memory) in (0..).zip(memories) {
        match product.options_of(position) {
            none if none.is_empty() => game.push(u32::from(memory != Memory::ACCEPTED), false, [position]),
            options => game.push(memory.priority, false, options.map(|option| product.len() as u32 + option)),
        }
    }
    for outcomes in product.options.iter() {
        game.push(0, true, outcomes.iter().map(|outcome| outcome.target));
    }
    game
}

impl Played {
    fn start(&self, state: StateId) -> Position {
        self.starts.partition_point(|&start| start < state) as Position
    }

    /// The team's winning option, or where it has none, its first.
    fn option(&self, position: Position) -> Option<u32> {
        let first = self.product.options_of(position).next()?;
        let is_lost = self.solution.odd_wins.contains(position);
        Some(if is_lost { first } else { self.solution.moves[position as usize] - self.product.len() as u32 })
    }

    /// From a state that the team wins.
    pub(in crate::logic) fn show_strategy(&self, inquiry: &mut Inquiry<'_>, team: &Team) -> Result<(), GaveUp> {
        inquiry.show_plan(team, &self.product, self.start(inquiry.reason.state), |position| self.option(position))
    }

    /// Shows one run on which the winner keeps to its strategy.
    pub(in crate::logic) fn show_run(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let Self { product, solution, .. } = self;
        let next = |position| {
            let Some(option) = self.option(position) else { return Ok(Vec::new()) };
            let node = product.len() as u32 + option;
            let is_taken = |outcome: &&Outcome| {
                !solution.odd_wins.contains(node) || outcome.target == solution.moves[node as usize]
            };
            let taken = product.options.row(option).iter().find(is_taken);
            Ok(Vec::from_iter(taken.map(|&outcome| (product.step(outcome), outcome.target))))
        };
        let end =
            inquiry.show_course(self.start(inquiry.reason.state), |position| self.option(position).is_none(), next)?;
        if let Some(end) = end {
            inquiry.follow_all(product.states[end as usize]);
        }
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.product.bytes(self.product.len() / 2)
    }
}
