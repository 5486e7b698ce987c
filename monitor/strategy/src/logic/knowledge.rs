//! Knowledge, and Hartley uncertainty: how many secrets fit what an agent sees.

use std::cell::OnceCell;

use hashbrown::HashSet;
use hypermon_specs::Value;
use hypermon_specs::logic::{Knowledge, Operator, Uncertainty};

use super::common::evaluator::Evaluator;
use super::common::phrases::{self, LISTED, bits};
use super::{Answer, Context, Explain, Inquiry};
use crate::{AgentId, Confusion, Error, GaveUp, Interner, Rows, StateId, StateSet};

pub(super) fn knows(context: &Context, syntax: &Knowledge) -> Result<Answer, Error> {
    let model = &context.model;
    let agent = context.agent(&syntax.agent)?;
    let fact = context.everywhere(&syntax.fact)?;
    context.meter.spend(2 * model.state_count())?;
    let mut doubts = vec![None; model.agents[agent].observations];
    for state in fact.holds.complement().iter() {
        doubts[model.states.observation(agent, state) as usize].get_or_insert(state);
    }
    let holds = StateSet::matching(model.state_count(), |state| {
        doubts[model.states.observation(agent, state) as usize].is_none()
    });
    Ok(Answer::new(holds, vec![fact], Doubts { agent, doubts, classes: OnceCell::new() }))
}

pub(super) fn uncertainty(context: &Context, syntax: &Uncertainty) -> Result<Answer, Error> {
    let model = &context.model;
    let agent = context.agent(&syntax.agent)?;
    let states = model.state_count();
    context.meter.spend(4 * states * (1 + syntax.secrets.len()))?;
    // Each state's tuple of secrets, numbered afresh as each secret is added.
    let mut tuples = vec![0; states];
    for secret in &syntax.secrets {
        let mut longer = Interner::default();
        let mut extend = |code: &mut dyn FnMut(StateId) -> u32| {
            tuples.iter_mut().zip(0..).try_for_each(|(tuple, state)| {
                *tuple = longer.insert_full((*tuple, code(state))).0 as u32;
                context.meter.afford(4 * states + 32 * longer.len())
            })
        };
        if let Operator::Atom(expression) = &secret.operator {
            let mut evaluator = Evaluator::new(model, expression)?;
            extend(&mut |state| evaluator.code(state))?;
        } else {
            let truth = context.everywhere(secret)?.holds;
            extend(&mut |state| truth.contains(state).into())?;
        }
    }
    let mut met = HashSet::new();
    let mut firsts = Vec::new();
    let mut sizes = vec![0; model.agents[agent].observations];
    for (&tuple, state) in tuples.iter().zip(0..) {
        let observation = model.states.observation(agent, state);
        sizes[observation as usize] += 1;
        if met.insert((observation, tuple)) {
            firsts.push((observation, state));
            context.meter.afford(4 * states + 32 * firsts.len())?;
        }
    }
    let examples = Rows::grouping(sizes.len(), || firsts.iter().copied());
    let passes =
        |examples: &[StateId]| syntax.comparison.holds(&bits(examples.len()).into(), &Value::from(syntax.bits));
    let passing: Vec<bool> = examples.iter().map(passes).collect();
    let holds = StateSet::matching(states, |state| passing[model.states.observation(agent, state) as usize]);
    Ok(Answer::new(holds, Vec::new(), Candidates { agent, tuples, examples, sizes }))
}

fn show_confusion(inquiry: &mut Inquiry<'_>, agent: AgentId, others: impl Iterator<Item = StateId>, total: usize) {
    let model = &inquiry.context.model;
    let state = inquiry.reason.state;
    let states = [state].into_iter().chain(others.filter(|&other| other != state)).take(LISTED).collect();
    let (agent, sees) = (model.agents[agent].name.clone(), model.view(agent, state));
    inquiry.reason.confusion = Some(Confusion { agent, sees, states, total });
}

struct Doubts {
    agent: AgentId,
    /// By observation, a state in which the fact fails.
    doubts: Vec<Option<StateId>>,
    classes: OnceCell<Rows<StateId>>,
}

impl Explain for Doubts {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let model = &inquiry.context.model;
        let state = inquiry.reason.state;
        let name = &model.agents[self.agent].name;
        let observation = model.states.observation(self.agent, state);
        let class = self.classes.get_or_init(|| model.states_by_observation(self.agent)).row(observation);
        match self.doubts[observation as usize] {
            None => {
                inquiry.say(phrases::knows_because(name));
                show_confusion(inquiry, self.agent, class.iter().copied(), class.len());
                inquiry.follow_all(state);
            }
            Some(_) if !inquiry.operands[0].holds.contains(state) => {
                inquiry.say("the fact is false here");
                inquiry.follow_all(state);
            }
            Some(doubt) => {
                inquiry.say(phrases::doubt(name, &model.state_name(doubt)));
                show_confusion(inquiry, self.agent, [doubt].into_iter(), class.len());
                inquiry.follow_all(doubt);
            }
        }
        Ok(())
    }
}

struct Candidates {
    agent: AgentId,
    tuples: Vec<u32>,
    /// By observation, one state for each tuple of secrets.
    examples: Rows<StateId>,
    /// By observation, the number of states.
    sizes: Vec<usize>,
}

impl Explain for Candidates {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let model = &inquiry.context.model;
        let state = inquiry.reason.state;
        let name = &model.agents[self.agent].name;
        let observation = model.states.observation(self.agent, state);
        let examples = self.examples.row(observation);
        inquiry.reason.measure = Some(bits(examples.len()));
        inquiry.say(phrases::possibilities(name, examples.len()));
        let others =
            examples.iter().copied().filter(|&other| self.tuples[other as usize] != self.tuples[state as usize]);
        show_confusion(inquiry, self.agent, others, self.sizes[observation as usize]);
        Ok(())
    }
}
