//! The modal μ-calculus, through its evaluation game: a prover and a refuter move through pairs of a subformula and
//! a state, and an endless play goes to the prover if the outermost fixpoint that it unfolds for ever is a greatest one.

mod parts;

use hypermon_specs::logic::ModelFormula;

use super::common::runs::MAX_ROWS;
use super::{Answer, Context, Explain, Inquiry};
use crate::wording::grouped;
use crate::{Edge, Error, GaveUp, IndexMap, Interner, Model, ParityGame, ParitySolution, PathEnd, Row};
use crate::{StateId, StateSet, Strategy};
use parts::{Compiler, Part, PartId};

type Position = (PartId, StateId);

/// The nodes in which the prover, who is Even, has won or lost.
const PROVED: u32 = 0;
const REFUTED: u32 = 1;

pub(super) fn evaluate(context: &Context, formula: &ModelFormula, wanted: &StateSet) -> Result<Answer, Error> {
    let mut compiler = Compiler::new(context);
    let root = compiler.compile(formula, false)?;
    let Compiler { parts, operands, .. } = compiler;
    let mut positions = Positions { nodes: vec![Vec::new(); parts.len()], parts, root };
    let game = context.meter.during("the evaluation game", || positions.build(context, &operands, wanted))?;
    let solution = game.solve_with(context.options.parity_solver, &context.meter)?;
    let proved = wanted.iter().filter(|&state| !solution.odd_wins.contains(positions.node(&operands, (root, state))));
    let holds = StateSet::of(wanted.universe(), proved);
    Ok(Answer::new(holds, operands, Solved { positions, solution }))
}

/// The pairs of a subformula and a state, as the nodes of a parity game.
struct Positions {
    parts: Vec<Part>,
    root: PartId,
    /// By part and state, the position's node; `PROVED` until it has one.
    nodes: Vec<Vec<u32>>,
}

impl Positions {
    fn node(&self, operands: &[Answer], (part, state): Position) -> u32 {
        match self.parts[part] {
            Part::Given { operand, negated } if operands[operand].holds.contains(state) == negated => REFUTED,
            Part::Given { .. } => PROVED,
            _ => self.nodes[part][state as usize],
        }
    }

    fn refuter_moves(&self, part: PartId) -> bool {
        matches!(self.parts[part], Part::Junction { all: true, .. } | Part::Step { all: true, .. })
    }

    /// Replaces `moves` by the next positions, each with the edge that leads there.
    fn moves(&self, model: &Model, (part, state): Position, moves: &mut Vec<(Position, Option<Edge>)>) {
        moves.clear();
        match &self.parts[part] {
            Part::Given { .. } => {}
            Part::Junction { parts, .. } => moves.extend(parts.iter().map(|&part| ((part, state), None))),
            Part::Fixpoint { body, .. } => moves.push(((*body, state), None)),
            Part::Step { matches, body, .. } => {
                let edges = model.edges(state).filter(|edge| matches[edge.label as usize]);
                moves.extend(edges.map(|edge| ((*body, edge.target), Some(edge))));
            }
        }
    }

    /// Builds only the positions that a play from a wanted state can reach.
    fn build(&mut self, context: &Context, operands: &[Answer], wanted: &StateSet) -> Result<ParityGame, GaveUp> {
        let tables = 4 * wanted.universe() * self.parts.len();
        context.meter.afford(tables)?;
        for (part, nodes) in self.parts.iter().zip(&mut self.nodes) {
            *nodes = vec![PROVED; if matches!(part, Part::Given { .. }) { 0 } else { wanted.universe() }];
        }
        let mut game = ParityGame::empty();
        game.push(0, false, [PROVED]);
        game.push(1, false, [REFUTED]);
        let mut found = Vec::<(u32, StateId)>::new();
        let mut moves = Vec::new();
        let discover = |nodes: &mut [Vec<u32>], found: &mut Vec<_>, (part, state): Position| {
            if let Some(node) = nodes[part].get_mut(state as usize).filter(|node| **node == PROVED) {
                *node = 2 + found.len() as u32;
                found.push((part as u32, state));
            }
        };
        for state in wanted.iter() {
            discover(&mut self.nodes, &mut found, (self.root, state));
        }
        while let Some(&(part, state)) = found.get(game.len() - 2) {
            let part = part as PartId;
            self.moves(&context.model, (part, state), &mut moves);
            context.meter.spend(2 + moves.len())?;
            context.meter.afford(game.footprint().saturating_add(tables))?;
            for &(next, _) in &moves {
                discover(&mut self.nodes, &mut found, next);
            }
            let priority = if let Part::Fixpoint { priority, .. } = self.parts[part] { priority } else { 0 };
            let refuter_moves = self.refuter_moves(part);
            let stuck = moves.is_empty().then_some(if refuter_moves { PROVED } else { REFUTED });
            game.push(priority, refuter_moves, moves.iter().map(|&(next, _)| self.node(operands, next)).chain(stuck));
        }
        Ok(game)
    }
}

struct Solved {
    positions: Positions,
    solution: ParitySolution,
}

impl Solved {
    /// The winner's move from a position, or all of the loser's.
    fn replies(&self, inquiry: &Inquiry<'_>, position: Position) -> Result<Vec<(Position, Option<Edge>)>, GaveUp> {
        let node = |position| self.positions.node(inquiry.operands, position);
        let mut moves = Vec::new();
        self.positions.moves(&inquiry.context.model, position, &mut moves);
        inquiry.context.meter.spend(8 + moves.len())?;
        if self.positions.refuter_moves(position.0) != inquiry.reason.holds {
            moves.retain(|&(next, _)| node(next) == self.solution.moves[node(position) as usize]);
            moves.truncate(1);
        }
        Ok(moves)
    }

    /// The edges that the winner takes, as far as they fit a table.
    fn strategy(&self, inquiry: &Inquiry<'_>) -> Result<Strategy, GaveUp> {
        let model = &inquiry.context.model;
        let winner = if inquiry.reason.holds { "prover" } else { "refuter" };
        let mut reached = Interner::from_iter([(self.positions.root, inquiry.reason.state)]);
        let mut strategy = Strategy::default();
        let mut next = 0;
        while let Some(&(part, state)) = reached.get_index(next).filter(|_| next < MAX_ROWS) {
            next += 1;
            for (position, edge) in self.replies(inquiry, (part, state))? {
                reached.insert(position);
                if let (Some(edge), Part::Step { all, text, .. }) = (edge, &self.positions.parts[part])
                    && *all != inquiry.reason.holds
                {
                    let action = format!("{} to {}", model.event(edge.label), model.state_name(edge.target));
                    let when = format!("in {} at `{text}`", model.state_name(state));
                    strategy.rows.push(Row { agent: winner.to_owned(), when, action, state: Some(state) });
                    strategy.edges.push(edge);
                }
            }
        }
        Ok(Strategy { abridged: next < reached.len(), ..strategy })
    }
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let winner = if inquiry.reason.holds { "prover" } else { "refuter" };
        inquiry
            .say(format!("the {winner} wins the evaluation game of {} positions", grouped(self.solution.moves.len())));
        inquiry.reason.strategy = Some(self.strategy(inquiry)?);

        let mut position = (self.positions.root, inquiry.reason.state);
        let mut edges = Vec::new();
        let mut steps_before = IndexMap::default();
        let end = loop {
            match steps_before.insert(position, edges.len()) {
                Some(first) if first < edges.len() => break PathEnd::Loops(first),
                Some(_) => break PathEnd::Decided,
                None => {}
            }
            if let Part::Given { operand, .. } = self.positions.parts[position.0] {
                inquiry.follow_ups.push((operand, position.1));
            }
            // The loser holds out for as long as it can, which makes the more telling run.
            let replies = self.replies(inquiry, position)?.into_iter();
            let Some((next, edge)) =
                replies.min_by_key(|&(next, _)| self.positions.node(inquiry.operands, next) <= REFUTED)
            else {
                break PathEnd::Decided;
            };
            edges.extend(edge);
            position = next;
        };
        if matches!(self.positions.parts[position.0], Part::Step { .. })
            && inquiry.context.model.edges(position.1).len() == 0
        {
            inquiry.dead_ends.push(position.1);
        }
        inquiry.show_path(edges, end);
        Ok(())
    }
}
