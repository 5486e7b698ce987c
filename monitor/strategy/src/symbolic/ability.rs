//! Why a team can or cannot meet its objective.

use super::contest::Contest;
use super::fixpoint;
use super::inquiry::Inquiry;
use super::search::Searched;
use crate::diagram::Set;
use crate::logic::{Stance, title};
use crate::solver::Horizon;
use crate::{GaveUp, Limit, Options, Reason};

pub(super) fn explain(
    inquiry: &mut Inquiry<'_, '_>,
    contest: &Contest<'_>,
    dual: bool,
    options: &Options,
) -> Result<(), GaveUp> {
    let names: Vec<&str> = (0..contest.team.members.len()).map(|seat| contest.team.name(seat)).collect();
    let stance = Stance { team: (!names.is_empty()).then(|| title(&names)), dual };
    if inquiry.reason.holds == dual {
        loss(inquiry, contest, &stance, options)
    } else {
        win(inquiry, contest, &stance, options)
    }
}

fn win(inquiry: &mut Inquiry<'_, '_>, contest: &Contest<'_>, stance: &Stance, options: &Options) -> Result<(), GaveUp> {
    inquiry.say(stance.win(""));
    let Contest { team, objective, .. } = contest;
    let here = inquiry.model.only(&inquiry.point)?;
    let (mut flowing, mut only_by_stalling) = (None, false);
    if team.may_stall && objective.horizon != Horizon::Reach && !team.members.is_empty() {
        let mut strict = team.clone();
        strict.may_stall = false;
        match Contest::decide(strict, objective.clone(), &here, options) {
            Ok(strict) if inquiry.has(&strict.won, &inquiry.point) => flowing = Some(strict),
            Ok(_) => only_by_stalling = true,
            // The strategy that is known will do.
            Err(_) => inquiry.model.space.meter.restart(),
        }
    }
    let contest = flowing.as_ref().unwrap_or(contest);
    let moves = winning_moves(inquiry, contest)?;
    inquiry.show_win(contest, &moves, &team.starts(&here, options.subjective)?)?;
    if let Some(strategy) = &mut inquiry.reason.strategy {
        strategy.only_by_stalling = only_by_stalling;
        let how = Stance::how(only_by_stalling, strategy.rows.is_empty());
        inquiry.say(stance.win(how));
    }
    Ok(())
}

fn winning_moves(inquiry: &Inquiry<'_, '_>, contest: &Contest<'_>) -> Result<Set, GaveUp> {
    let (Contest { team, objective, upper, .. }, model) = (contest, inquiry.model);
    if team.members.is_empty() {
        return Ok(team.valid.clone());
    }
    if !contest.is_blind {
        return model.space.one_choice(&fixpoint::advancing(team, objective, upper)?, &team.picks);
    }
    if let Some((_, moves)) = contest.proofs.iter().find(|(proved, _)| inquiry.has(proved, &inquiry.point)) {
        return Ok(moves.clone());
    }
    let found = searched(inquiry, contest).and_then(|(searched, reason)| Some((searched, reason.strategy?)));
    let Some((searched, strategy)) = found.filter(|(_, strategy)| !strategy.abridged) else {
        return Err(GaveUp { limit: Limit::Work, reason: "the strategy is too large to show".into() });
    };
    let mut moves = team.valid.clone();
    for row in &strategy.rows {
        let member = team.members.iter().find(|&&member| model.agents[member].name == row.agent);
        let action = model.labels.actions.get_index_of(&row.action);
        if let (Some(&member), Some(state), Some(action)) = (member, row.state, action) {
            let alike = model.space.like(&searched.points[state as usize], model.seen(member))?;
            moves = moves.minus(&alike.minus(&model.actors[member].picking(&model.space, action as u32)?)?)?;
        }
    }
    Ok(moves)
}

fn searched<'c>(inquiry: &Inquiry<'_, '_>, contest: &'c Contest<'_>) -> Option<(&'c Searched, Reason)> {
    let searched = contest.searched.as_ref()?;
    Some((searched, searched.reason(&inquiry.point)?))
}

fn loss(
    inquiry: &mut Inquiry<'_, '_>,
    contest: &Contest<'_>,
    stance: &Stance,
    options: &Options,
) -> Result<(), GaveUp> {
    let (Contest { team, objective, upper, .. }, model) = (contest, inquiry.model);
    let point = inquiry.point.clone();
    if !inquiry.has(upper.won(), &point) {
        inquiry.say(stance.loss(inquiry.has(&fixpoint::open(team, objective)?, &point)));
        return inquiry.show_loss(contest);
    }
    for &member in team.members.iter().filter(|_| options.subjective) {
        if let Some(lost) = model.space.first(&model.lookalikes(member, &model.only(&point)?)?.minus(upper.won())?) {
            inquiry.say(stance.loss_elsewhere());
            return inquiry.show_confusion(member, &[point, lost]);
        }
    }
    inquiry.say(stance.loss_by_confusion());
    if let Some((searched, Reason { confusion: Some(confusion), .. })) = searched(inquiry, contest)
        && let Some(&member) = team.members.iter().find(|&&member| model.agents[member].name == confusion.agent)
    {
        let points: Vec<_> = confusion.states.iter().map(|&state| searched.points[state as usize].clone()).collect();
        inquiry.show_confusion(member, &points)?;
    }
    Ok(())
}
