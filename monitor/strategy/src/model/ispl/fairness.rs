//! The states that start a fair run: one that meets each condition of `Fairness` infinitely often.

use hypermon_specs::Diagnostic;

use super::claim::{Claim, Form};
use crate::diagram::Set;
use crate::model::encoded::Encoded;
use crate::model::unknown;
use crate::{Error, GaveUp, IndexMap};

/// Where a formula of `Fairness` holds, given the file's atoms.
pub(super) fn condition(model: &Encoded, atoms: &IndexMap<String, Set>, claim: &Claim) -> Result<Set, Error> {
    let operands = claim.operands.iter().map(|operand| condition(model, atoms, operand));
    let operands = operands.collect::<Result<Vec<Set>, _>>()?;
    Ok(match &claim.form {
        Form::Atom(name) => {
            atoms.get(&name.text).ok_or_else(|| unknown("condition", name, atoms.keys().map(String::as_str)))?.clone()
        }
        Form::Not => operands[0].not(),
        Form::And => operands.iter().try_fold(model.space.all(), |all, operand| all.and(operand))?,
        Form::Or => operands.iter().try_fold(model.space.none(), |any, operand| any.or(operand))?,
        Form::Implies => {
            let (premises, last) = operands.split_at(operands.len() - 1);
            premises.iter().try_fold(last[0].clone(), |any, premise| any.or(&premise.not()))?
        }
        _ => {
            let message = "temporal and epistemic operators are not supported in `Fairness`";
            return Err(Diagnostic::new(message, claim.span.clone()).into());
        }
    })
}

/// Emerson and Lei's fixpoint.
pub(super) fn fair_states(model: &Encoded, conditions: &[Set]) -> Result<Set, GaveUp> {
    let before = |targets: &Set| model.steps.before(&model.space, &model.steps.all, targets);
    let mut fair = model.states.clone();
    loop {
        let earlier = fair.clone();
        for condition in conditions {
            let mut leading = fair.and(condition)?;
            let mut newest = leading.clone();
            while !newest.is_empty() {
                newest = before(&newest)?.and(&fair)?.minus(&leading)?;
                leading = leading.or(&newest)?;
            }
            fair = fair.and(&before(&leading)?)?;
        }
        if fair == earlier {
            return Ok(fair);
        }
    }
}
