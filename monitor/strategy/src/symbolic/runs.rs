//! Following a team through the model, to show a run that wins or one that loses.

use super::contest::Contest;
use super::fixpoint::{self, Layers};
use super::inquiry::Inquiry;
use super::team::Team;
use crate::diagram::{Point, Set};
use crate::solver::{Horizon, Objective};
use crate::{Edge, GaveUp, IndexMap, Limit, PathEnd, Row, Strategy};

/// The most rows in a strategy's table. Each takes a look at the diagrams.
const MAX_ROWS: usize = 1_000;
const MAX_STEPS: usize = 10_000;

impl Inquiry<'_, '_> {
    fn repetition(&self, team: &Team<'_>, point: &Point) -> PathEnd {
        if self.has(&team.dead_ends, point) { PathEnd::DeadEnd } else { PathEnd::Stalls }
    }

    /// Shows winning moves as a table, with a shortest run to a stall or else to the goal.
    pub(super) fn show_win(&mut self, contest: &Contest<'_>, moves: &Set, starts: &Set) -> Result<(), GaveUp> {
        let (Contest { team, objective, .. }, model) = (contest, self.model);
        let open = fixpoint::open(team, objective)?;
        let onward = if objective.horizon == Horizon::Next { model.space.none() } else { open.clone() };
        let here = model.only(&self.point)?;
        if !team.members.is_empty() {
            self.reason.strategy = Some(Strategy::default());
            if *moves != team.valid {
                self.show_rows(team, moves, &team.rings(&starts.and(&open)?, moves, &onward)?)?;
            }
        }
        if !self.has(&open, &self.point) {
            self.follow_up = Some(self.point.clone());
            return Ok(());
        }
        let repeating = moves.and_exists(&team.moving.not(), &team.pick_bits)?.and(&open)?;
        let stalling = repeating.minus(&team.dead_ends)?;
        if objective.goal.is_empty() && repeating.is_empty() {
            return Ok(());
        }
        let rings = team.rings(&here, moves, &onward)?;
        for ring in &rings {
            if let Some(end) = model.space.first(&ring.and(&team.dead_ends)?) {
                self.dead_ends.push(self.excerpt.state(&end));
                break;
            }
        }
        for (distance, ring) in rings.iter().enumerate() {
            if let Some(end) = model.space.first(&ring.and(&stalling)?) {
                let edges = self.run_to(team, moves, &rings[..distance], end)?;
                self.show_path(edges, PathEnd::Stalls);
                return Ok(());
            }
        }
        for (distance, ring) in rings.iter().enumerate() {
            if let Some(end) = model.space.first(&team.after(&ring.and(moves)?)?.and(&objective.goal)?) {
                let edges = self.run_to(team, moves, &rings[..=distance], end.clone())?;
                self.show_path(edges, PathEnd::Decided);
                self.follow_up = Some(end);
                return Ok(());
            }
        }
        if objective.horizon == Horizon::Next {
            self.show_path(Vec::new(), self.repetition(team, &self.point));
            self.follow_up = Some(self.point.clone());
        }
        Ok(())
    }

    /// A run through one state of each ring, and then to `end`.
    fn run_to(&mut self, team: &Team<'_>, moves: &Set, rings: &[Set], end: Point) -> Result<Vec<Edge>, GaveUp> {
        let mut points = vec![end];
        for ring in rings.iter().rev() {
            let leading = team.before(&self.model.only(&points[points.len() - 1])?)?.and(ring)?.and(moves)?;
            points.extend(self.model.space.first(&leading).map(|point| self.model.state_in(&point)));
        }
        points.reverse();
        let edges = points.windows(2).map(|pair| self.edge_under(team, moves, &pair[0], &pair[1]));
        let edges = edges.collect::<Result<Vec<_>, _>>()?;
        self.reason.strategy.iter_mut().for_each(|strategy| strategy.edges.clone_from(&edges));
        Ok(edges)
    }

    /// The picks that are real choices, in the order in which a run meets them.
    fn show_rows(&mut self, team: &Team<'_>, moves: &Set, rings: &[Set]) -> Result<(), GaveUp> {
        let (model, space) = (self.model, &self.model.space);
        let mut unlisted = Vec::new();
        for (menu, &pick) in team.menus.iter().zip(&team.picks) {
            unlisted.push(menu.minus(&space.one_choice(menu, &[pick])?)?.exists(&team.pick_bits)?);
        }
        // Where the moves leave a member all its picks, no row is needed.
        for (seat, unlisted) in unlisted.iter_mut().enumerate() {
            let others = space.bits(&[&team.picks[..seat], &team.picks[seat + 1..]].concat())?;
            *unlisted = unlisted.and(&team.menus[seat].and_exists(&moves.exists(&others)?.not(), &team.pick_bits)?)?;
        }
        let mut strategy = Strategy::default();
        'rings: for ring in rings {
            let chosen = ring.and(moves)?;
            for (seat, &member) in team.members.iter().enumerate() {
                while let Some(point) = space.first(&chosen.and(&unlisted[seat])?) {
                    if strategy.rows.len() == MAX_ROWS {
                        strategy.abridged = true;
                        break 'rings;
                    }
                    let action = model.actors[member].actions[point[team.picks[seat]] as usize];
                    strategy.rows.push(Row {
                        agent: team.name(seat).to_owned(),
                        when: self.view(member, &point),
                        action: model.labels.actions[action as usize].clone(),
                        state: Some(self.excerpt.state(&point)),
                    });
                    unlisted[seat] = unlisted[seat].minus(&space.like(&point, model.seen(member))?)?;
                    space.tick()?;
                }
            }
        }
        self.reason.strategy = Some(strategy);
        Ok(())
    }

    /// Shows a run that misses the objective while the team follows one strategy: to a failure, or else a lasso.
    pub(super) fn show_loss(&mut self, contest: &Contest<'_>) -> Result<(), GaveUp> {
        let (Contest { team, objective, upper, .. }, model) = (contest, self.model);
        let open = fixpoint::open(team, objective)?;
        // A state that is lost even if the goal may be put off for ever has a run that fails in finitely many steps.
        let patient = match objective.horizon {
            Horizon::Reach => {
                Some(fixpoint::solve(team, &Objective { horizon: Horizon::Stay, ..objective.clone() }, None)?)
            }
            _ => None,
        };
        let Layers(survivors) = patient.as_ref().unwrap_or(upper);
        let (mut point, mut edges) = (self.point.clone(), Vec::new());
        let (mut places, mut visited, mut picked) = (IndexMap::default(), model.space.none(), IndexMap::default());
        let end = loop {
            if !self.has(&open, &point) || (objective.horizon == Horizon::Next && !edges.is_empty()) {
                break PathEnd::Decided;
            }
            if let Some(&first) = places.get(&point) {
                break PathEnd::Loops(first);
            }
            if edges.len() == MAX_STEPS {
                return Err(GaveUp { limit: Limit::Work, reason: "the run has more than 10,000 steps".into() });
            }
            places.insert(point.clone(), edges.len());
            let here = model.only(&point)?;
            visited = visited.or(&here)?;
            let survived = survivors.partition_point(|layer| self.has(layer, &point));
            let spared = match objective.horizon {
                Horizon::Next => &objective.goal,
                _ if survived < survivors.len() => &survivors[survived - 1],
                _ => upper.won(),
            };
            let chosen = self.choose(team, &point, &mut picked)?;
            let losing = team.after(&chosen)?.minus(spared)?;
            let Some(target) = model.space.first(&losing.and(&visited)?).or_else(|| model.space.first(&losing)) else {
                break self.repetition(team, &point);
            };
            edges.push(self.edge_under(team, &chosen, &point, &target)?);
            point = target;
        };
        if !edges.is_empty() || end != PathEnd::Decided {
            self.show_path(edges, end);
        }
        self.follow_up = Some(point);
        Ok(())
    }

    /// One move from a state. It repeats what each member `picked` on the same observation, and keeps an edge if it can.
    fn choose(&self, team: &Team<'_>, point: &Point, picked: &mut IndexMap<(usize, Set), u32>) -> Result<Set, GaveUp> {
        let (model, space) = (self.model, &self.model.space);
        let here = model.only(point)?;
        let (mut moves, mut views) = (here.and(&team.valid)?, Vec::new());
        for (seat, &member) in team.members.iter().enumerate() {
            views.push((seat, space.like(point, model.seen(member))?));
            if let Some(&pick) = picked.get(&views[seat]) {
                moves = moves.and(&space.is(team.picks[seat], pick)?)?;
            }
        }
        let chosen = space.first(&moves.and(&team.moving)?).or_else(|| space.first(&moves));
        let chosen = chosen.expect("every member has a pick for each observation");
        picked.extend(views.into_iter().zip(team.picks.iter().map(|&pick| chosen[pick])));
        here.and(&space.like(&chosen, &team.picks)?)
    }
}
