//! The states from which a team meets an objective.

use super::team::Team;
use crate::GaveUp;
use crate::diagram::Set;
use crate::solver::{Horizon, Objective};

/// The approximations of a fixpoint: growing under [`Horizon::Reach`], and otherwise shrinking.
pub(super) struct Layers(pub Vec<Set>);

impl Layers {
    pub fn won(&self) -> &Set {
        &self.0[self.0.len() - 1]
    }
}

/// The states in which a play that starts there is still undecided.
pub(super) fn open(team: &Team<'_>, objective: &Objective<Set>) -> Result<Set, GaveUp> {
    match objective.horizon {
        Horizon::Next => Ok(team.model.states.clone()),
        _ => objective.safe.minus(&objective.goal),
    }
}

/// Without `committed`, the team sees everything and picks its best move. With it, every one of these moves must win.
pub(super) fn solve(team: &Team<'_>, objective: &Objective<Set>, committed: Option<&Set>) -> Result<Layers, GaveUp> {
    let forcing = |sources: &Set, targets: &Set| {
        let moves = team.moves_into(sources, targets)?;
        team.model.space.tick()?;
        match committed {
            None => moves.exists(&team.pick_bits),
            Some(allowed) => sources.minus(&allowed.and_exists(&moves.not(), &team.pick_bits)?),
        }
    };
    let (goal, open) = (&objective.goal, open(team, objective)?);
    let mut layers = match objective.horizon {
        Horizon::Next => return Ok(Layers(vec![forcing(&open, goal)?])),
        Horizon::Reach => Layers(vec![goal.clone()]),
        Horizon::Stay => Layers(vec![goal.or(&open)?]),
    };
    loop {
        let won = layers.won();
        let next = match objective.horizon {
            Horizon::Reach => won.or(&forcing(&open.minus(won)?, won)?)?,
            _ => goal.or(&forcing(&open.and(won)?, won)?)?,
        };
        if next == *won {
            return Ok(layers);
        }
        layers.0.push(next);
    }
}

/// The moves with which a team that sees everything wins, given its `layers`.
pub(super) fn advancing(team: &Team<'_>, objective: &Objective<Set>, layers: &Layers) -> Result<Set, GaveUp> {
    match objective.horizon {
        Horizon::Next => team.moves_into(layers.won(), &objective.goal),
        Horizon::Stay => team.moves_into(&layers.won().minus(&objective.goal)?, layers.won()),
        Horizon::Reach => {
            let mut moves = team.model.space.none();
            for pair in layers.0.windows(2) {
                moves = moves.or(&team.moves_into(&pair[1].minus(&pair[0])?, &pair[0])?)?;
            }
            Ok(moves)
        }
    }
}
