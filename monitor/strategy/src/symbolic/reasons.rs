//! The reasons for a symbolic verdict, in the form and the words of the explicit engine's.

use hypermon_specs::logic::{Modality, Operator};

use super::evaluation::{Answer, Work};
use super::inquiry::Inquiry;
use super::{ability, atoms, mu};
use crate::diagram::{Point, Set};
use crate::logic::{LISTED, MAX_REASONS, bits, cut_short, doubt, knows_because, possibilities};
use crate::model::encoded::{Encoded, Excerpt};
use crate::{AgentId, GaveUp, Options, PathEnd, Reason, StateId};

/// The reasons in a state, and the dead ends that they take to repeat. The states that they name join the excerpt.
pub(super) fn gather<'a>(
    model: &'a Encoded,
    excerpt: &mut Excerpt<'a>,
    answer: &Answer<'_>,
    start: Point,
    options: &Options,
) -> (Vec<Reason>, Vec<StateId>) {
    let (mut reasons, mut dead_ends) = (Vec::new(), Vec::new());
    let mut agenda = vec![(answer, start, 0)];
    while reasons.len() < MAX_REASONS
        && let Some((answer, point, mut depth)) = agenda.pop()
    {
        let (state, holds) = (excerpt.state(&point), model.space.contains(&answer.holds, &point));
        let reason = Reason { depth, formula: answer.formula.text(), state, holds, ..Reason::default() };
        let mut inquiry = Inquiry { model, excerpt, point, reason, follow_up: None, dead_ends: &mut dead_ends };
        if let Err(gave_up) = explain(&mut inquiry, answer, options) {
            inquiry.say(cut_short(&inquiry.reason.summary, &gave_up));
        }
        if !inquiry.reason.summary.is_empty() {
            reasons.push(inquiry.reason);
            depth += 1;
        }
        let Some(point) = inquiry.follow_up else { continue };
        let decisive = match answer.formula.operator {
            Operator::And(_) => Some(false),
            Operator::Or(_) => Some(true),
            _ => None,
        };
        match answer.operands.iter().find(|operand| Some(model.space.contains(&operand.holds, &point)) == decisive) {
            Some(operand) => agenda.push((operand, point, depth)),
            None => agenda.extend(answer.operands.iter().rev().map(|operand| (operand, point.clone(), depth))),
        }
    }
    (reasons, dead_ends)
}

fn explain(inquiry: &mut Inquiry<'_, '_>, answer: &Answer<'_>, options: &Options) -> Result<(), GaveUp> {
    let model = inquiry.model;
    match (&answer.formula.operator, &answer.work) {
        (Operator::Ability(syntax), Work::Contest(contest)) => {
            ability::explain(inquiry, contest, syntax.coalition.dual, options)?;
        }
        (_, Work::Knower(agent)) => knowledge(inquiry, *agent, &answer.operands[0].holds)?,
        (_, Work::Tuples(agent, tuples)) => uncertainty(inquiry, *agent, tuples)?,
        (Operator::Modality(modality), _) => step(inquiry, modality, &answer.operands[0].holds)?,
        (Operator::Fixpoint(_), _) => {
            inquiry.say("iterating the fixpoint shows it; the model has too many states to play its game out");
        }
        (Operator::Atom(expression), _) => {
            let fact = |id: usize| {
                let variable = &model.variables[id];
                format!("{} is {}", variable.name, variable.values[model.code(id, &inquiry.point) as usize].literal())
            };
            let facts: Vec<String> = atoms::variables(model, expression).into_iter().map(fact).collect();
            inquiry.say(if facts.is_empty() { "it is constant".to_owned() } else { facts.join(", ") });
        }
        _ => inquiry.follow_up = Some(inquiry.point.clone()),
    }
    Ok(())
}

fn knowledge(inquiry: &mut Inquiry<'_, '_>, agent: AgentId, fact: &Set) -> Result<(), GaveUp> {
    let (model, point) = (inquiry.model, inquiry.point.clone());
    let name = &model.agents[agent].name;
    inquiry.follow_up = Some(point.clone());
    if !inquiry.has(fact, &point) {
        inquiry.say("the fact is false here");
        return Ok(());
    }
    let here = model.only(&point)?;
    let mut others = model.lookalikes(agent, &here)?.minus(&here)?;
    let mut points = vec![point];
    if let Some(other) = model.space.first(&others.minus(fact)?) {
        let other_name = inquiry.state_name(&other);
        inquiry.say(doubt(name, &other_name));
        inquiry.follow_up = Some(other.clone());
        points.push(other);
    } else {
        inquiry.say(knows_because(name));
        while points.len() < LISTED
            && let Some(other) = model.space.first(&others)
        {
            others = others.minus(&model.only(&other)?)?;
            points.push(other);
        }
    }
    inquiry.show_confusion(agent, &points)
}

fn uncertainty(inquiry: &mut Inquiry<'_, '_>, agent: AgentId, tuples: &[Set]) -> Result<(), GaveUp> {
    let model = inquiry.model;
    let class = model.lookalikes(agent, &model.only(&inquiry.point)?)?;
    let mut points = vec![inquiry.point.clone()];
    for tuple in tuples.iter().filter(|tuple| !inquiry.has(tuple, &inquiry.point)) {
        points.extend(model.space.first(&tuple.and(&class)?));
    }
    inquiry.reason.measure = Some(bits(points.len()));
    inquiry.say(possibilities(&model.agents[agent].name, points.len()));
    inquiry.show_confusion(agent, &points[..points.len().min(LISTED)])
}

fn step(inquiry: &mut Inquiry<'_, '_>, modality: &Modality, body: &Set) -> Result<(), GaveUp> {
    let (model, point) = (inquiry.model, inquiry.point.clone());
    let targets = model.steps.after(&model.space, &mu::edges(model, modality)?, &model.only(&point)?)?;
    let Some(target) = model.space.first(&if modality.every { targets.minus(body)? } else { targets.and(body)? })
    else {
        inquiry.say(if modality.every { "it holds after every such step" } else { "it holds after no such step" });
        return Ok(());
    };
    inquiry.say(if modality.every { "it fails after this step" } else { "it holds after this step" });
    let matches = |event: &str| modality.event.as_ref().is_none_or(|name| name.text == event);
    let condition = |event: &str| if matches(event) { model.space.all() } else { model.space.none() };
    let edge = inquiry.edge(&point, &target, |part| Ok(condition(&part.event)))?;
    inquiry.show_path(vec![edge], PathEnd::Decided);
    inquiry.follow_up = Some(target);
    Ok(())
}
