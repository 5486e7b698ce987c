//! Obstruction logic: in each round a defender disables some, but not all, of the edges ahead, within a cost.

use hypermon_specs::Span;
use hypermon_specs::logic::Cut;

use super::common::cuts::Allowance;
use super::common::goal;
use super::{Answer, Context, Explain, Inquiry};
use crate::solver::{Objective, Region, worklist};
use crate::{Error, GaveUp};

pub(super) fn evaluate(context: &Context, syntax: &Cut, span: &Span) -> Result<Answer, Error> {
    let model = &*context.model;
    let allowance = Allowance::new(context, &syntax.bounds, span)?;
    let (objective, operands) = goal::evaluate(context, &syntax.goal)?;
    let region = worklist::region(model, &objective, &context.meter, |state, inside| {
        context.meter.spend(1 + model.edges(state).len())?;
        Ok(allowance.confines(model, state, inside))
    })?;
    Ok(Answer::new(region.won.clone(), operands, Solved { objective, region, allowance }))
}

struct Solved {
    objective: Objective,
    region: Region,
    allowance: Allowance,
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let Self { objective, region, allowance } = self;
        let model = &inquiry.context.model;
        inquiry.show_defence(allowance, objective, region, |state| {
            Ok(model.edges(state).filter(|edge| !region.advances(objective, state, edge.target)).collect())
        })
    }
}
