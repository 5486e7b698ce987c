//! The test of Wallet ATL on an agent's balance. A coalition with such tests is read as plain ATL.

use hypermon_specs::Expr;
use hypermon_specs::logic::{Name, Wallet};

use super::common::evaluator::Evaluator;
use super::{Answer, Context, Explain, Inquiry};
use crate::{AgentId, Error, GaveUp, StateSet};

pub(super) fn evaluate(context: &Context, syntax: &Wallet) -> Result<Answer, Error> {
    let model = &*context.model;
    let agent = context.agent(&syntax.agent)?;
    let variable = Name { text: Wallet::variable(&model.agents[agent].name), span: syntax.agent.span.clone() };
    let mut balances = Evaluator::new(model, &Expr::Leaf(variable)).map_err(|error| {
        error.with_help("a balance comes from a `Wallets` section, or from a state variable of this name")
    })?;
    context.meter.spend(model.state_count())?;
    let (comparison, amount) = (syntax.threshold.comparison, syntax.threshold.number.into());
    let holds = StateSet::matching(model.state_count(), |state| comparison.holds(balances.value(state), &amount));
    Ok(Answer::new(holds, Vec::new(), Balance { agent, variable: balances.variables[0] }))
}

struct Balance {
    agent: AgentId,
    variable: usize,
}

impl Explain for Balance {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let model = &inquiry.context.model;
        let code = model.states.code(self.variable, inquiry.reason.state);
        let balance = &model.variables[self.variable].values[code as usize];
        inquiry.reason.measure = balance.as_f64();
        inquiry.say(format!("the balance of {} is {}", model.agents[self.agent].name, balance.literal()));
        Ok(())
    }
}
