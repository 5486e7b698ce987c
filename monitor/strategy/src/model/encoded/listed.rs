//! Encoding a model whose states are listed. A state is its number, with each agent's observation beside it.

use std::sync::Arc;

use super::steps::{Part, Steps};
use super::{Actor, Encoded, Reading, View};
use crate::diagram::{Cases, FieldId, Layout, Point, Set, Space, Watcher, next};
use crate::model::{AgentId, Choice, Model};
use crate::{GaveUp, Interner, Limits, StateId};

impl Encoded {
    pub fn of_listed(model: &Arc<Model>, limits: &Limits, watcher: Watcher) -> Result<Self, GaveUp> {
        let mut choices = vec![Interner::<Choice>::default(); model.agents.len()];
        for choice in model.labels.labels.iter().flat_map(|label| &label.choices) {
            choices[choice.agent].insert(*choice);
        }
        let mut layout = Layout::default();
        let number = layout.state_field(model.state_count());
        let (mut fields, mut observed) = (vec![number], Vec::new());
        for agent in &model.agents {
            observed.push(if agent.sees.is_some() { layout.state_field(agent.observations) } else { number });
        }
        fields.extend(observed.iter().filter(|&&field| field != number));
        let mut place = |own: &Interner<Choice>| [own.len(), own.len()].map(|size| layout.step_field(size));
        let places: Vec<[FieldId; 2]> = choices.iter().map(&mut place).collect();
        let space = Space::new(layout, limits, watcher)?;
        space.afford(model.bytes() + model.state_count() * (32 + 4 * space.origin().len()))?;

        let mut points = Vec::new();
        let mut singles = Vec::new();
        let mut states = space.none();
        let mut codes = vec![Cases::default(); model.variables.len()];
        for state in 0..model.state_count() as StateId {
            let mut point = space.origin();
            for (agent, &field) in observed.iter().enumerate() {
                point[field] = model.states.observation(agent, state);
            }
            point[number] = state;
            let single = space.like(&point, &fields)?;
            for (variable, cases) in codes.iter_mut().enumerate() {
                cases.add(model.states.code(variable, state), single.clone())?;
            }
            states = states.or(&single)?;
            points.push(point);
            singles.push(single);
            space.tick()?;
        }
        let mut actors = Vec::new();
        for (agent, own) in choices.iter().enumerate() {
            actors.push(actor(model, &space, agent, own, observed[agent], places[agent])?);
        }
        let parts = parts(model, &space, &fields, &points, |choice| {
            space.is(places[choice.agent][0], choices[choice.agent].get_index_of(choice).unwrap_or(0) as u32)
        })?;
        let step_fields: Vec<FieldId> = actors.iter().map(|actor| actor.step).collect();
        let view = |&field: &FieldId| View::Fields(if field == number { fields.clone() } else { vec![field] });
        Ok(Self {
            variables: model.variables.clone(),
            readings: codes.into_iter().map(Reading::Cases).collect(),
            agents: model.agents.clone(),
            views: observed.iter().map(view).collect(),
            actors,
            labels: model.labels.clone(),
            steps: Steps::new(&space, parts, &step_fields)?,
            initial: model.initial.iter().try_fold(space.none(), |set, &state| set.or(&singles[state as usize]))?,
            states,
            may_stall: model.may_stall,
            flaws: model.flaws.clone(),
            listed: Some((Arc::clone(model), points)),
            fields,
            space,
        })
    }
}

fn actor(
    model: &Model,
    space: &Space,
    agent: AgentId,
    choices: &Interner<Choice>,
    observed: FieldId,
    [step, pick]: [FieldId; 2],
) -> Result<Actor, GaveUp> {
    let mut actions: Vec<_> = choices.iter().map(|choice| choice.action).collect();
    actions.sort_unstable();
    actions.dedup();
    let choices = choices.iter().copied().map(Some).collect();
    let mut actor = Actor { step, choices, pick, actions, menus: [space.none(), space.none()] };
    for owned in [false, true] {
        for observation in 0..model.agents[agent].observations as u32 {
            for &action in model.states.menu(agent, observation, owned) {
                let offer = space.is(observed, observation)?.and(&actor.picking(space, action)?)?;
                actor.menus[usize::from(owned)] = actor.menus[usize::from(owned)].or(&offer)?;
            }
            space.tick()?;
        }
    }
    Ok(actor)
}

/// One part for each label. `taking` says where an agent's step field stands for a choice.
fn parts(
    model: &Model,
    space: &Space,
    fields: &[FieldId],
    points: &[Point],
    taking: impl Fn(&Choice) -> Result<Set, GaveUp>,
) -> Result<Vec<Part>, GaveUp> {
    let both: Vec<FieldId> = fields.iter().flat_map(|&field| [field, next(field)]).collect();
    let mut relations = vec![space.none(); model.labels.labels.len()];
    for (source, state) in points.iter().zip(0..) {
        for edge in model.edges(state) {
            let mut point = source.clone();
            fields.iter().for_each(|&field| point[next(field)] = points[edge.target as usize][field]);
            relations[edge.label as usize] = relations[edge.label as usize].or(&space.like(&point, &both)?)?;
        }
        space.tick()?;
    }
    let mut parts = Vec::new();
    for ((label, mut relation), id) in model.labels.labels.iter().zip(relations).zip(0..) {
        for choice in &label.choices {
            relation = relation.and(&taking(choice)?)?;
        }
        let agents = label.choices.iter().map(|choice| choice.agent).collect();
        parts.push(Part { event: label.event.clone(), label: Some(id), relation, agents, writes: fields.to_vec() });
    }
    Ok(parts)
}
