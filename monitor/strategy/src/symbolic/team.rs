//! A coalition's picks and their outcomes, in all states at once.
//!
//! *Moves* are sets of pairs of a state and a pick for each member. The rules are those of the explicit `Team`.

use crate::diagram::{FieldId, Set};
use crate::model::encoded::{Encoded, Part};
use crate::{AgentId, GaveUp, Options, Strategies};

#[derive(Clone)]
pub(super) struct Team<'a> {
    pub model: &'a Encoded,
    pub members: Vec<AgentId>,
    pub picks: Vec<FieldId>,
    pub pick_bits: Set,
    /// By seat: what the member may pick. One with nothing to pick from picks 0, which keeps no edge that needs a pick.
    pub menus: Vec<Set>,
    /// The moves in which each member picks from its menu.
    pub valid: Set,
    /// By seat: which values of the member's step field each pick keeps.
    keeps: Vec<Set>,
    edges: Vec<Set>,
    /// The moves that keep some edge.
    pub moving: Set,
    pub dead_ends: Set,
    pub may_stall: bool,
}

impl<'a> Team<'a> {
    pub fn new(model: &'a Encoded, members: Vec<AgentId>, options: &Options) -> Result<Self, GaveUp> {
        let (space, only_owned) = (&model.space, options.strategies == Strategies::Owned);
        let picks: Vec<FieldId> = members.iter().map(|&member| model.actors[member].pick).collect();
        let (mut menus, mut keeps, mut valid) = (Vec::new(), Vec::new(), space.all());
        for actor in members.iter().map(|&member| &model.actors[member]) {
            let menu = &actor.menus[usize::from(only_owned)];
            let idle = space.is(actor.pick, 0)?.minus(&menu.exists(&space.bits(&[actor.pick])?)?)?;
            menus.push(menu.or(&idle)?);
            valid = valid.and(&menus[menus.len() - 1])?;
            let mut kept = space.none();
            for (choice, code) in actor.choices.iter().zip(0..) {
                let need = choice.filter(|choice| choice.owned || !only_owned);
                let picks = need.map_or(Ok(space.all()), |choice| actor.picking(space, choice.action))?;
                kept = kept.or(&space.is(actor.step, code)?.and(&picks)?)?;
            }
            keeps.push(kept);
        }
        let dead_ends = model.states.minus(&model.steps.before(space, &model.steps.all, &space.all())?)?;
        let mut team = Self {
            model,
            members,
            pick_bits: space.bits(&picks)?,
            picks,
            menus,
            valid,
            keeps,
            edges: Vec::new(),
            moving: space.none(),
            dead_ends,
            may_stall: model.may_stall && !only_owned,
        };
        team.edges = model.steps.select(space, |part| team.keeping(part))?;
        team.moving = team.before(&space.all())?;
        Ok(team)
    }

    /// Which of a part's edges each pick keeps.
    pub fn keeping(&self, part: &Part) -> Result<Set, GaveUp> {
        let mut involved = self.members.iter().zip(&self.keeps).filter(|(member, _)| part.agents.contains(member));
        involved.try_fold(self.model.space.all(), |all, (_, keeps)| all.and(keeps))
    }

    /// The valid moves that keep no edge, and under which the state repeats.
    fn repeating(&self) -> Result<Set, GaveUp> {
        if self.may_stall { Ok(self.moving.not()) } else { Ok(self.dead_ends.clone()) }
    }

    /// The moves from `sources` whose outcomes all lie in `targets`.
    pub fn moves_into(&self, sources: &Set, targets: &Set) -> Result<Set, GaveUp> {
        let escaping = self.before(&self.model.states.minus(targets)?)?;
        let staying = sources.and(targets)?.and(&self.repeating()?)?;
        sources.minus(&escaping)?.and(&self.moving)?.or(&staying)?.and(&self.valid)
    }

    /// The moves that keep an edge into `targets`.
    pub fn before(&self, targets: &Set) -> Result<Set, GaveUp> {
        self.model.steps.before(&self.model.space, &self.edges, targets)
    }

    /// Where the edges lead that these moves keep.
    pub fn after(&self, moves: &Set) -> Result<Set, GaveUp> {
        let Encoded { space, steps, .. } = self.model;
        steps.after(space, &self.edges, moves)?.exists(&self.pick_bits)
    }

    /// The states in `open` that these moves lead to from `starts`, by distance. The first ring is `starts`.
    pub fn rings(&self, starts: &Set, moves: &Set, open: &Set) -> Result<Vec<Set>, GaveUp> {
        let (mut rings, mut reached, mut newest) = (Vec::new(), starts.clone(), starts.clone());
        while !newest.is_empty() {
            let further = self.after(&newest.and(moves)?)?.and(open)?.minus(&reached)?;
            reached = reached.or(&further)?;
            rings.push(std::mem::replace(&mut newest, further));
        }
        Ok(rings)
    }

    /// The states from which a strategy must win for the formula to hold in one of `states`.
    pub fn starts(&self, states: &Set, subjective: bool) -> Result<Set, GaveUp> {
        let mut confused = self.members.iter().filter(|_| subjective);
        confused.try_fold(states.clone(), |all, &member| all.or(&self.model.lookalikes(member, states)?))
    }

    pub fn name(&self, seat: usize) -> &'a str {
        &self.model.agents[self.members[seat]].name
    }
}
