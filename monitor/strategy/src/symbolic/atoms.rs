//! An expression's value in all states at once.

use hypermon_specs::logic::Name;
use hypermon_specs::{Expr, Value};

use crate::GaveUp;
use crate::diagram::{Cases, Set};
use crate::model::VariableId;
use crate::model::encoded::Encoded;

/// The variables that an expression reads, each once.
pub(super) fn variables(model: &Encoded, expression: &Expr<Name>) -> Vec<VariableId> {
    let read: crate::Interner<VariableId> = expression.leaves().into_iter().map(|name| variable(model, name)).collect();
    read.into_iter().collect()
}

fn variable(model: &Encoded, name: &Name) -> VariableId {
    model.variables.iter().position(|variable| variable.name == name.text).expect("the formula's names were checked")
}

pub(super) fn truth(model: &Encoded, expression: &Expr<Name>) -> Result<Set, GaveUp> {
    value(model, expression)?.such_that(&model.space, Value::holds)
}

pub(super) fn value(model: &Encoded, expression: &Expr<Name>) -> Result<Cases<Value>, GaveUp> {
    let space = &model.space;
    let holds = match expression {
        Expr::Leaf(name) => return model.values(variable(model, name)),
        Expr::And(operands) => operands.iter().try_fold(space.all(), |all, one| all.and(&truth(model, one)?))?,
        Expr::Or(operands) => operands.iter().try_fold(space.none(), |any, one| any.or(&truth(model, one)?))?,
        _ => return applied(model, expression),
    };
    Ok(Cases::either(&holds, true.into(), false.into()))
}

/// Any other operator is evaluated as usual, on each combination of its operands' values.
fn applied(model: &Encoded, expression: &Expr<Name>) -> Result<Cases<Value>, GaveUp> {
    let mut tuples = Cases::constant(&model.space, Vec::new());
    for operand in expression.operands() {
        let extend = |tuple: &Vec<Value>, last: &Value| [&tuple[..], std::slice::from_ref(last)].concat();
        tuples = tuples.combine(&model.space, &value(model, operand)?, extend)?;
    }
    let position = |part: &Expr<Name>| expression.operands().position(|operand| std::ptr::eq(operand, part));
    let operator = expression.rewrite(&mut |part| position(part).map(Expr::Leaf));
    tuples.map(|tuple| operator.evaluate(&|&position| tuple[position].clone()))
}
