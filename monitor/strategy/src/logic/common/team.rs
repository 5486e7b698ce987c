//! A coalition on a model, as a game for the solvers.

use std::ops::Range;
use std::sync::Arc;

use crate::limits::Meter;
use crate::logic::Context;
use crate::model::Label;
use crate::solver::uniform::{BlindGame, Picks, Seat};
use crate::solver::worklist::Successors;
use crate::solver::{ANY, Action, Game, Outcome, Round};
use crate::{AgentId, GaveUp, Model, Row, Rows, StateId, Strategies};

#[derive(Clone)]
pub(crate) struct Team {
    pub model: Arc<Model>,
    pub members: Vec<AgentId>,
    /// By label: what each member must pick to keep such an edge. Empty if no member can refuse it.
    needs: Rows<Action>,
    only_owned: bool,
    pub may_stall: bool,
}

impl Team {
    pub fn new(context: &Context, members: Vec<AgentId>) -> Self {
        let model = Arc::clone(&context.model);
        let only_owned = context.options.strategies == Strategies::Owned;
        let need = |label: &Label, member: AgentId| {
            let choice = label.choices.iter().find(|choice| choice.agent == member && (choice.owned || !only_owned));
            choice.map_or(ANY, |choice| choice.action)
        };
        let mut needs = Rows::default();
        for label in &model.labels.labels {
            let row = members.iter().map(|&member| need(label, member));
            let is_refusable = row.clone().any(|action| action != ANY);
            needs.push(row.filter(|_| is_refusable));
        }
        Self { may_stall: model.may_stall && !only_owned, model, members, needs, only_owned }
    }

    pub fn name(&self, seat: Seat) -> &str {
        &self.model.agents[self.members[seat]].name
    }

    /// The members, as the subject of a sentence.
    pub fn title(&self) -> String {
        super::phrases::title(&Vec::from_iter((0..self.members.len()).map(|seat| self.name(seat))))
    }

    pub fn sees_everything(&self) -> bool {
        self.members.iter().all(|&member| self.model.sees_everything(member))
    }

    pub fn row(&self, seat: Seat, when: String, action: Action, state: Option<StateId>) -> Row {
        let action = if action == ANY { "anything" } else { self.model.action_name(action) };
        Row { agent: self.name(seat).to_owned(), when, action: action.to_owned(), state }
    }

    /// Like [`Game::round`], where `fixed` may prescribe a member's action.
    #[inline]
    pub fn round_with(
        &self,
        fixed: &impl Fn(Seat) -> Option<Action>,
        state: StateId,
        round: &mut Round,
        meter: &Meter,
    ) -> Result<(), GaveUp> {
        round.clear();
        round.scratch_edges.clear();
        round.scratch_picks.clear();
        let edges = self.model.edges(state);
        meter.spend(1 + edges.len())?;
        if edges.len() == 0 {
            round.forced.push(Outcome::repeat(state));
        }
        for edge in edges {
            let list = if self.needs.row(edge.label).is_empty() { &mut round.forced } else { &mut round.scratch_edges };
            list.push(Outcome { target: edge.target, label: edge.label });
        }
        if round.scratch_edges.is_empty() {
            round.options.push([]);
            round.picks.push(self.members.iter().map(|_| ANY));
            return Ok(());
        }
        let refusable = 0..round.scratch_edges.len();
        Splitter { team: self, fixed, state, round, meter }.split(refusable)
    }
}

/// Lists the options by splitting the edges on each member's action in turn.
/// Actions that no edge left needs lead to the same outcomes, so one stands for them all.
struct Splitter<'a, F> {
    team: &'a Team,
    fixed: &'a F,
    state: StateId,
    /// Its scratch space holds the edges still kept, as a stack of ranges, and the picks so far.
    round: &'a mut Round,
    meter: &'a Meter,
}

impl<F: Fn(Seat) -> Option<Action>> Splitter<'_, F> {
    /// Tries each action of the next member. `kept` are the edges that the earlier members have not refused.
    fn split(&mut self, kept: Range<usize>) -> Result<(), GaveUp> {
        let team = self.team;
        let seat = self.round.scratch_picks.len();
        if seat == team.members.len() || kept.is_empty() {
            return self.add_option(kept);
        }
        let need = |outcome: &Outcome| team.needs.row(outcome.label)[seat];
        let edges = &mut self.round.scratch_edges[kept.clone()];
        edges.sort_by_key(need);
        let indifferent = kept.start + edges.partition_point(|outcome| need(outcome) != ANY)..kept.end;
        if indifferent == kept {
            return self.pick(ANY, 0..0, kept);
        }
        let fixed = (self.fixed)(seat);
        let mut start = kept.start;
        // An action that the member may pick and that no edge needs, once one is known.
        let mut unused = fixed;
        let mut menu = team.menu(seat, team.observation(seat, self.state)).iter().copied();
        while start < indifferent.start {
            let edges = &self.round.scratch_edges[start..indifferent.start];
            let action = need(&edges[0]);
            let end = start + edges.iter().take_while(|outcome| need(outcome) == action).count();
            if fixed.is_none_or(|fixed| fixed == action) {
                self.pick(action, start..end, indifferent.clone())?;
                if fixed.is_some() {
                    unused = None;
                } else if unused.is_none() {
                    unused = menu.next().filter(|&next| next != action);
                }
            }
            start = end;
        }
        if fixed.is_none() && unused.is_none() {
            unused = menu.next();
        }
        match unused {
            Some(action) => self.pick(action, 0..0, indifferent),
            None => Ok(()),
        }
    }

    /// Goes on with `action`, which keeps the edges `needing` it and those to which the member is `indifferent`.
    fn pick(&mut self, action: Action, needing: Range<usize>, indifferent: Range<usize>) -> Result<(), GaveUp> {
        let Round { scratch_edges: edges, scratch_picks: picks, .. } = &mut *self.round;
        let top = edges.len();
        let kept = match (needing.is_empty(), indifferent.is_empty()) {
            (true, _) => indifferent,
            (_, true) => needing,
            _ => {
                edges.extend_from_within(needing);
                edges.extend_from_within(indifferent);
                top..edges.len()
            }
        };
        picks.push(action);
        self.split(kept)?;
        self.round.scratch_edges.truncate(top);
        self.round.scratch_picks.pop();
        Ok(())
    }

    fn add_option(&mut self, kept: Range<usize>) -> Result<(), GaveUp> {
        let Round { forced, options, picks, blocked, scratch_edges, scratch_picks } = &mut *self.round;
        self.meter.spend(1 + kept.len() + scratch_picks.len())?;
        self.meter.afford(2 * (options.bytes() + picks.bytes()))?;
        if !kept.is_empty() || !forced.is_empty() {
            options.push(scratch_edges[kept].iter().copied());
        } else if self.team.may_stall {
            options.push([Outcome::repeat(self.state)]);
        } else {
            *blocked = true;
            return Ok(());
        }
        picks.push((0..self.team.members.len()).map(|seat| scratch_picks.get(seat).copied().unwrap_or(ANY)));
        Ok(())
    }
}

impl Game for Team {
    #[inline]
    fn round(&self, state: StateId, round: &mut Round, meter: &Meter) -> Result<(), GaveUp> {
        self.round_with(&|_| None, state, round, meter)
    }
}

impl BlindGame for Team {
    fn observation(&self, seat: Seat, state: StateId) -> u32 {
        self.model.states.observation(self.members[seat], state)
    }

    fn menu(&self, seat: Seat, observation: u32) -> &[Action] {
        self.model.states.menu(self.members[seat], observation, self.only_owned)
    }

    fn edges(&self, state: StateId) -> impl Iterator<Item = (Outcome, &[Action])> {
        self.model
            .edges(state)
            .map(|edge| (Outcome { target: edge.target, label: edge.label }, self.needs.row(edge.label)))
    }

    fn needs(&self, outcome: Outcome) -> &[Action] {
        self.needs.row(outcome.label)
    }

    fn may_stall(&self) -> bool {
        self.may_stall
    }

    fn round_under(&self, picks: &Picks, state: StateId, round: &mut Round, meter: &Meter) -> Result<(), GaveUp> {
        self.round_with(&|seat| picks.get(&(seat, self.observation(seat, state))).copied(), state, round, meter)
    }
}

impl Successors for Model {
    fn successors(&self, state: StateId) -> impl Iterator<Item = StateId> {
        self.edges(state).map(|edge| edge.target)
    }
}
