//! Probabilistic obstruction logic: can a defender's cuts bring the probability of a goal to one side of a threshold?

mod bounds;
mod chain;

use std::sync::Arc;

use hypermon_specs::logic::{Chance, Temporal};
use hypermon_specs::{Comparison, Diagnostic, Span};

use super::common::cuts::{Allowance, outcomes};
use super::common::goal;
use super::common::runs::{MAX_FOLLOWED, MAX_ROWS};
use super::{Answer, Context, Explain, Inquiry};
use crate::limits::Meter;
use crate::probability::Probability;
use crate::solver::{Horizon, Objective};
use crate::{Edge, Error, GaveUp, Interner, Limit, StateId, StateSet};
use bounds::Bounds;
use chain::{Chain, Knapsack};

/// The evidence gets up to this many sweeps that the verdict does not need, to come within [`CLOSE`].
const EXTRA_SWEEPS: usize = 60;
const CLOSE: f64 = 1e-9;

pub(super) fn evaluate(context: &Context, syntax: &Chance, span: &Span, wanted: &StateSet) -> Result<Answer, Error> {
    let (model, meter) = (&context.model, &context.meter);
    let error = |message: &str| Diagnostic::new(message, span.clone());
    if model.annotations.chances.is_empty() {
        let help = "they come from `chance=` in the `Transition_List` of a game structure";
        return Err(error("the model has no probabilities").with_help(help).into());
    }
    let comparison = syntax.threshold.comparison;
    if comparison == Comparison::Equal {
        return Err(error("compare a probability with `<`, `<=`, `>` or `>=`").into());
    }
    let threshold = Probability::parse(&syntax.threshold.number.to_string()).ok_or_else(|| error(Probability::FORM))?;
    let steps = match (syntax.goal.temporal, syntax.steps) {
        (Temporal::Next, Some(_)) => return Err(error("`X` is one step, so it takes no `steps`").into()),
        (Temporal::Next, None) => Some(1),
        (_, steps) => steps,
    };
    let allowance = (!syntax.bounds.is_empty()).then(|| Allowance::new(context, &syntax.bounds, span)).transpose()?;
    // Cuts only take runs away, so a defender who wants a high probability makes none.
    let allowance = allowance.filter(|_| matches!(comparison, Comparison::Less | Comparison::LessOrEqual));
    let (objective, operands) = goal::evaluate(context, &syntax.goal)?;
    let chain = Chain::new(Arc::clone(model), allowance, meter)?;
    let verdict = |bounds: &Bounds, state| bounds.compare(state, comparison, threshold);
    let bounds = meter.during("working out the probability", || match steps {
        Some(steps) => Bounds::limited(&chain, &objective, steps, meter),
        None => converge(&chain, &objective, wanted, |bounds, state| verdict(bounds, state).is_some(), meter),
    })?;
    if let Some(state) = wanted.iter().find(|&state| verdict(&bounds, state).is_none()) {
        let (name, low, high) = (model.state_name(state), bounds.low[state as usize], bounds.high[state as usize]);
        let reason =
            format!("the probability in {name} lies between {low} and {high}, too close to {threshold} to tell");
        return Err(GaveUp { limit: Limit::Precision, reason: reason.into() }.into());
    }
    let holds = StateSet::matching(model.state_count(), |state| verdict(&bounds, state) == Some(true));
    Ok(Answer::new(holds, operands, Solved { chain, objective, bounds, steps }))
}

/// Tightens the bounds until they settle every wanted state, or rounding stops them.
fn converge(
    chain: &Chain,
    objective: &Objective,
    wanted: &StateSet,
    is_settled: impl Fn(&Bounds, StateId) -> bool,
    meter: &Meter,
) -> Result<Bounds, GaveUp> {
    let mut bounds = Bounds::unlimited(chain, objective, meter)?;
    let mut sweep_work = 0;
    while !wanted.iter().all(|state| is_settled(&bounds, state)) {
        let before = meter.spent();
        if !bounds.tighten(chain, meter)? {
            return Ok(bounds);
        }
        sweep_work = meter.spent() - before;
    }
    let is_close = |bounds: &Bounds, state: StateId| {
        bounds.high[state as usize].as_f64() - bounds.low[state as usize].as_f64() < CLOSE
    };
    sweep_work = sweep_work.max(8 * (chain.model.state_count() + chain.model.edge_count()) as u64);
    for _ in 0..EXTRA_SWEEPS {
        if meter.left() / 16 < sweep_work
            || wanted.iter().all(|state| is_close(&bounds, state))
            || !bounds.tighten(chain, meter)?
        {
            break;
        }
    }
    Ok(bounds)
}

struct Solved {
    chain: Chain,
    objective: Objective,
    bounds: Bounds,
    steps: Option<usize>,
}

impl Solved {
    /// Cuts that hold the probability to its upper bound, and whether those are all.
    fn cuts(&self, start: StateId, meter: &Meter) -> Result<(Vec<Edge>, bool), GaveUp> {
        let Self { chain, objective, bounds, steps } = self;
        let values = bounds.high_before.as_ref().unwrap_or(&bounds.high);
        let mut reached = Interner::from_iter([start]);
        let (mut cuts, mut sack, mut next) = (Vec::new(), Knapsack::default(), 0);
        while next < MAX_FOLLOWED
            && let Some(&state) = reached.get_index(next)
        {
            next += 1;
            if !objective.is_open(state) || *steps == Some(0) {
                continue;
            }
            chain.step(state, values, &mut sack, meter)?;
            // A run that is safe for ever meets the goal, unless each round may end it.
            if sack.cuts.is_empty()
                && steps.is_none()
                && objective.horizon == Horizon::Stay
                && bounds.never.contains(state)
            {
                sack.cuts.extend(chain.weak_edge(state));
            }
            cuts.extend(&sack.cuts);
            if steps.is_none() {
                reached
                    .extend(chain.model.edges(state).filter(|edge| !sack.cuts.contains(edge)).map(|edge| edge.target));
            }
        }
        let are_all = next == reached.len() && cuts.len() <= MAX_ROWS;
        Ok((cuts, are_all))
    }

    /// Shows a shortest run that decides the goal despite the cuts: one that meets it, or for a goal to stay safe, misses it.
    fn show_run(&self, inquiry: &mut Inquiry<'_>, cuts: &[Edge]) -> Result<(), GaveUp> {
        let Self { chain, objective, bounds, .. } = self;
        let (state, model) = (inquiry.reason.state, &*chain.model);
        let is_safety = objective.horizon == Horizon::Stay;
        let hopeless = if is_safety { &bounds.surely } else { &bounds.never };
        if hopeless.contains(state) || objective.horizon == Horizon::Next || is_safety && !cuts.is_empty() {
            return Ok(());
        }
        let cuts = Interner::from_iter(cuts.iter().copied());
        let is_end = |state| !objective.is_open(state) && objective.goal.contains(state) != is_safety;
        let end = inquiry.show_course(state, is_end, |state| {
            let kept = model.edges(state).filter(|edge| !cuts.contains(edge));
            Ok(outcomes(model, state, kept)
                .filter(|_| objective.is_open(state))
                .map(|step| (step, step.target))
                .collect())
        })?;
        match end {
            Some(end) => inquiry.follow_all(end),
            None => inquiry.reason.path = None,
        }
        Ok(())
    }
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let state = inquiry.reason.state;
        let (low, high) = (self.bounds.low[state as usize], self.bounds.high[state as usize]);
        let value = if low == high { format!("exactly {low}") } else { format!("between {low} and {high}") };
        inquiry.reason.measure = Some((low.as_f64() + high.as_f64()) / 2.0);
        inquiry.say(format!("the probability is {value}"));
        let Some(allowance) = &self.chain.allowance else { return self.show_run(inquiry, &[]) };
        let least =
            format!("the least probability under cuts that cost at most {} a round is {value}", allowance.spelled());
        inquiry.say(&least);
        let (cuts, are_all) = self.cuts(state, &inquiry.context.meter)?;
        let is_staged = self.steps.is_some_and(|steps| steps > 1);
        inquiry.say(match (cuts.is_empty(), is_staged, are_all) {
            (true, ..) => least,
            (false, true, _) => format!("{least}; these are the cuts of the first round"),
            (false, false, true) => format!("{least}, with these cuts"),
            (false, false, false) => format!("{least}; these are the first of the cuts"),
        });
        inquiry.show_cuts(cuts.iter().copied());
        if is_staged || !are_all { Ok(()) } else { self.show_run(inquiry, &cuts) }
    }
}
