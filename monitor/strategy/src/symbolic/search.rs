//! Handing the states between the bounds to the explicit search for uniform strategies.

use std::sync::Arc;

use hypermon_specs::logic::{Ability, Coalition, Goal, ModelFormula, Name, Operator, Temporal};
use hypermon_specs::{Expr, Span};

use super::team::Team;
use crate::diagram::{Point, Set};
use crate::model::encoded::Excerpt;
use crate::solver::{Horizon, Objective};
use crate::{Checked, Error, GaveUp, Interner, Options, Reason, StateId, StateSet, check};

pub(super) struct Searched {
    checked: Checked,
    /// The states that were listed.
    pub points: Interner<Point>,
}

impl Searched {
    /// Decides `wanted`. It lists `region` with its edges, and the objective has to be decided wherever those leave it.
    pub fn run(
        team: &Team<'_>,
        objective: &Objective<Set>,
        region: &Set,
        wanted: &Set,
        options: &Options,
    ) -> Result<Self, GaveUp> {
        let mut excerpt = Excerpt::new(team.model, &options.limits);
        excerpt.add_states(&team.starts(wanted, options.subjective)?)?;
        excerpt.add_edges_from(region)?;
        let mut model = excerpt.finish(&[("(safe)", &objective.safe), ("(goal)", &objective.goal)]);
        model.may_stall = team.may_stall;
        let is_wanted = |state: StateId| team.model.space.contains(wanted, &excerpt.points[state as usize]);
        let states = StateSet::matching(model.state_count(), is_wanted);
        match check(&Arc::new(model), &question(team, objective.horizon), &states, options) {
            Ok(checked) => Ok(Self { checked, points: excerpt.points }),
            Err(Error::GaveUp(gave_up)) => Err(gave_up),
            Err(Error::Invalid(mistake)) => unreachable!("the excerpt has every name that is asked: {mistake}"),
        }
    }

    pub fn won(&self, team: &Team<'_>) -> Result<Set, GaveUp> {
        let mut won = team.model.space.none();
        for state in self.checked.satisfying().iter() {
            won = won.or(&team.model.only(&self.points[state as usize])?)?;
            team.model.space.tick()?;
        }
        Ok(won)
    }

    /// The search's own reason, if it decided this state. Its states are positions in `points`.
    pub fn reason(&self, point: &Point) -> Option<Reason> {
        let state = self.points.get_index_of(point)? as StateId;
        let is_decided = self.checked.satisfying().contains(state) || self.checked.violating().contains(state);
        is_decided.then(|| self.checked.evidence(state).reasons.into_iter().next()).flatten()
    }
}

fn question(team: &Team<'_>, horizon: Horizon) -> ModelFormula {
    let span = Span::whole("formula", "the goal");
    let name = |text: &str| Name { text: text.to_owned(), span: span.clone() };
    let atom = |text: &&str| ModelFormula { operator: Operator::Atom(Expr::Leaf(name(text))), span: span.clone() };
    let (temporal, operands) = match horizon {
        Horizon::Next => (Temporal::Next, &["(goal)"][..]),
        Horizon::Reach => (Temporal::Until, &["(safe)", "(goal)"][..]),
        Horizon::Stay => (Temporal::WeakUntil, &["(safe)", "(goal)"][..]),
    };
    let coalition =
        Coalition { agents: (0..team.members.len()).map(|seat| name(team.name(seat))).collect(), dual: false };
    let goal = Goal { temporal, operands: operands.iter().map(atom).collect() };
    ModelFormula { operator: Operator::Ability(Ability { coalition, goal }), span: span.clone() }
}
