//! Hartley uncertainty: how many tuples of secrets fit each observation.

use hypermon_specs::Value;
use hypermon_specs::logic::Uncertainty;

use crate::diagram::{Cases, Set};
use crate::logic::bits;
use crate::model::encoded::Encoded;
use crate::{AgentId, GaveUp};

/// Splits the states by the values of the secrets.
pub(super) fn tuples(model: &Encoded, secrets: &[Cases<Value>]) -> Result<Vec<Set>, GaveUp> {
    let mut tuples = Cases::default();
    tuples.add(0, model.states.clone())?;
    for secret in secrets {
        let mut numbers = 0usize..;
        tuples = tuples.combine(&model.space, secret, |_, _| numbers.next().unwrap_or(0))?;
    }
    Ok(tuples.iter().map(|(_, states)| states.clone()).collect())
}

pub(super) fn holding(model: &Encoded, agent: AgentId, tuples: &[Set], syntax: &Uncertainty) -> Result<Set, GaveUp> {
    // All counts past the bound compare alike.
    let enough = (syntax.bits.exp2().ceil() as usize).saturating_add(1);
    let hidden = model.bits_beside(model.seen(agent))?;
    let mut counts = Cases::constant(&model.space, 0usize);
    for tuple in tuples {
        let fits = Cases::either(&tuple.exists(&hidden)?, 1, 0);
        counts = counts.combine(&model.space, &fits, |count, fits| enough.min(count + fits))?;
        model.space.tick()?;
    }
    let passes = |&count: &usize| count > 0 && syntax.comparison.holds(&bits(count).into(), &Value::from(syntax.bits));
    counts.such_that(&model.space, passes)?.and(&model.states)
}
