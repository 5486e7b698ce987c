//! The question why one subformula holds or fails in one state, and the states that the answers mention.

use super::team::Team;
use crate::diagram::{Point, Set, next};
use crate::model::encoded::{Encoded, Excerpt, Part};
use crate::{AgentId, Confusion, Edge, GaveUp, Path, PathEnd, Reason, StateId, Step};

pub(super) struct Inquiry<'i, 'a> {
    pub model: &'a Encoded,
    pub excerpt: &'i mut Excerpt<'a>,
    pub point: Point,
    /// Arrives with the state and the verdict. It is shown if it gets a summary.
    pub reason: Reason,
    /// The state in which to explain the operands next.
    pub follow_up: Option<Point>,
    pub dead_ends: &'i mut Vec<StateId>,
}

impl Inquiry<'_, '_> {
    pub fn say(&mut self, summary: impl Into<String>) {
        self.reason.summary = summary.into();
    }

    pub fn has(&self, set: &Set, point: &Point) -> bool {
        self.model.space.contains(set, point)
    }

    pub fn state_name(&mut self, point: &Point) -> String {
        let state = self.excerpt.state(point);
        self.model.listed.as_ref().map_or_else(|| format!("s{state}"), |(model, _)| model.state_name(state))
    }

    pub fn view(&mut self, agent: AgentId, point: &Point) -> String {
        self.model.view(agent, point).unwrap_or_else(|| self.state_name(point))
    }

    /// `points` look the same to the agent, and the first is the one in question.
    pub fn show_confusion(&mut self, agent: AgentId, points: &[Point]) -> Result<(), GaveUp> {
        let class = self.model.lookalikes(agent, &self.model.only(&points[0])?)?;
        self.reason.confusion = Some(Confusion {
            agent: self.model.agents[agent].name.clone(),
            sees: self.view(agent, &points[0]),
            states: points.iter().map(|point| self.excerpt.state(point)).collect(),
            total: usize::try_from(self.model.count(&class)).unwrap_or(usize::MAX),
        });
        Ok(())
    }

    /// An edge between two states, among those that `condition` selects.
    pub fn edge(
        &mut self,
        source: &Point,
        target: &Point,
        condition: impl Fn(&Part) -> Result<Set, GaveUp>,
    ) -> Result<Edge, GaveUp> {
        let Encoded { space, steps, fields, .. } = self.model;
        let mut both = source.clone();
        fields.iter().for_each(|&field| both[next(field)] = target[field]);
        let changed: Vec<_> = fields.iter().filter(|&&field| source[field] != target[field]).collect();
        let ends = space.like(&both, &Vec::from_iter(fields.iter().flat_map(|&field| [field, next(field)])))?;
        for part in steps.parts.iter().filter(|part| changed.iter().all(|field| part.writes.contains(field))) {
            if let Some(point) = space.first(&part.relation.and(&ends)?.and(&condition(part)?)?) {
                return Ok(self.excerpt.edge(part, &point));
            }
        }
        unreachable!("the target was found among the source's successors")
    }

    /// An edge that one of these moves keeps.
    pub fn edge_under(&mut self, team: &Team<'_>, moves: &Set, source: &Point, target: &Point) -> Result<Edge, GaveUp> {
        let moves = moves.and(&self.model.only(source)?)?;
        self.edge(source, target, |part| team.keeping(part)?.and(&moves))
    }

    /// The steps get their events once the excerpt is finished.
    pub fn show_path(&mut self, edges: Vec<Edge>, end: PathEnd) {
        if end == PathEnd::DeadEnd {
            self.dead_ends.push(edges.last().map_or(self.reason.state, |edge| edge.target));
        }
        let step = |edge| Step { edge, event: String::new(), choices: Vec::new(), seen_at: None };
        self.reason.path = Some(Path { steps: edges.into_iter().map(step).collect(), end });
    }
}
