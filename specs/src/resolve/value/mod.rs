//! Turns syntax into an [`Expr`], whatever its leaves are.

mod function;

use crate::patterns::Patterns;
use crate::syntax::{Infix, Kind, Node, Prefix};
use crate::{Arithmetic, Comparison, Diagnostic, Expr, Value};
use function::{call, check_calendar_literals};

/// What names mean where an expression stands: in a record, in a tuple of traces or in a state.
pub(crate) trait Names {
    type Leaf: Clone;

    /// The meaning of a path, or of another node that is particular to this place. `None` for the rest.
    fn special(&mut self, node: &Node) -> Result<Option<Expr<Self::Leaf>>, Diagnostic>;

    /// Whether the leaf holds a field that is read as text.
    fn keeps_spelling(&self, leaf: &Self::Leaf) -> bool;

    fn patterns(&mut self) -> &mut Patterns;

    /// What can be called here besides the built-in functions, for suggestions.
    fn callable(&self) -> Vec<&str>;
}

type Resolved<N> = Result<Expr<<N as Names>::Leaf>, Diagnostic>;

pub(crate) fn value<N: Names>(node: &Node, names: &mut N) -> Resolved<N> {
    if let Some(expr) = names.special(node)? {
        return Ok(expr);
    }
    if let Kind::Infix(Infix::In | Infix::NotIn | Infix::Compare(_)) = node.kind {
        check_calendar_literals(node)?;
    }
    match &node.kind {
        Kind::Constant(value) => Ok(Expr::Constant(value.clone())),
        Kind::Text(text) => Ok(Expr::Constant(Value::parse(text))),
        Kind::Call(name) => call(name, node, names),
        Kind::Infix(operator @ (Infix::In | Infix::NotIn)) => membership(*operator, &node.operands, names),
        Kind::Infix(Infix::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual)))
            if node.operands.iter().any(|side| matches!(side.kind, Kind::List)) =>
        {
            compare_lists(*comparison, node, names)
        }
        Kind::Infix(Infix::Compare(comparison)) if !node.is_temporal() => {
            let mut sides = boxed(values(&node.operands, names)?);
            match_spellings(&mut sides, [&node.operands[0], &node.operands[1]], names);
            Ok(Expr::Compare(*comparison, sides))
        }
        Kind::Prefix(_) | Kind::Infix(_) | Kind::If if !node.is_temporal() => {
            check_conditions(node)?;
            Ok(operation(&node.kind, values(&node.operands, names)?))
        }
        _ => Err(not_a_value(node)),
    }
}

pub(crate) fn values<N: Names>(nodes: &[Node], names: &mut N) -> Result<Vec<Expr<N::Leaf>>, Diagnostic> {
    let mut exprs = Vec::with_capacity(nodes.len());
    for node in nodes {
        exprs.push(value(node, names)?);
    }
    Ok(exprs)
}

/// A literal keeps its spelling where it is compared with a field that does.
fn match_spellings<N: Names>(sides: &mut [Expr<N::Leaf>; 2], written: [&Node; 2], names: &N) {
    for (side, other) in [(0, 1), (1, 0)] {
        if let Some(literal) = spelled_literal(written[side])
            && keeps_spelling(&sides[other], names)
        {
            sides[side] = literal;
        }
    }
}

fn keeps_spelling<N: Names>(expr: &Expr<N::Leaf>, names: &N) -> bool {
    expr.handed_on().into_iter().any(|leaf| names.keeps_spelling(leaf))
}

fn spelled_literal<L>(node: &Node) -> Option<Expr<L>> {
    let spelling = match &node.kind {
        Kind::Text(text) => text,
        Kind::Constant(number) if Value::parse(node.span.as_str()) == *number => node.span.as_str(),
        _ => return None,
    };
    Some(Expr::Constant(Value::as_written(spelling)))
}

fn not_a_value(node: &Node) -> Diagnostic {
    match &node.kind {
        Kind::List => node.error("a list is not a value").with_help("a list can follow `in`, or be compared with `==`"),
        Kind::Quantified(_) => node
            .error("`forall` and `exists` can only start a property")
            .with_help("name every trace at the start, as in `forall p, q: ...`; a policy is a whole property"),
        Kind::Independent => node.error("`independent of` can only be a whole property"),
        Kind::Within | Kind::By => node
            .error("`within` and `by` belong to an aggregate")
            .with_help("the aggregates are count, distinct, sum, mean, lowest and highest"),
        Kind::Path(_) | Kind::On(_) => node.error("this cannot be read here"),
        _ => node.error("a temporal operator has no value at a single event").with_help(
            "in a property, join it with `&`, `|`, `->` or `<->`; in a line, use `first`, `previous` or `latest`",
        ),
    }
}

/// Refuses `status == 401 | 403`, which would always hold.
pub(crate) fn check_conditions(node: &Node) -> Result<(), Diagnostic> {
    let is_literal = |operand: &&Node| match &operand.kind {
        Kind::Constant(value) => value.as_f64().is_some(),
        kind => matches!(kind, Kind::Text(_)),
    };
    match (&node.kind, node.operands.iter().find(is_literal)) {
        (Kind::Infix(Infix::And | Infix::Or), Some(literal)) => Err(literal
            .error("expected a condition, found a constant")
            .with_help("to allow several values, write `FIELD in [A, B]`")),
        _ => Ok(()),
    }
}

pub(super) fn boxed<T, const N: usize>(operands: Vec<T>) -> Box<[T; N]> {
    operands.try_into().unwrap_or_else(|_| unreachable!("the grammar fixes the number of operands"))
}

fn operation<L>(kind: &Kind, mut operands: Vec<Expr<L>>) -> Expr<L> {
    let not = |operand| Expr::Not(Box::new(operand));
    match kind {
        Kind::Prefix(Prefix::Minus) => {
            operands.insert(0, Expr::Constant(Value::Int(0)));
            arithmetic(Arithmetic::Subtract, operands)
        }
        Kind::Prefix(_) => not(operands.remove(0)),
        Kind::Infix(Infix::And) => Expr::And(operands),
        Kind::Infix(Infix::Or) => Expr::Or(operands),
        Kind::Infix(Infix::Implies) => Expr::Or(vec![not(operands.remove(0)), operands.remove(0)]),
        Kind::Infix(Infix::Iff) => Expr::Compare(Comparison::Equal, boxed(operands.into_iter().map(not).collect())),
        Kind::Infix(Infix::Arithmetic(operator)) => arithmetic(*operator, operands),
        Kind::Infix(Infix::Coalesce) => Expr::Coalesce(boxed(operands)),
        _ => Expr::If(boxed(operands)),
    }
}

/// Small constants are folded, so that `-5` and `2 * 60s` are constants to the engine's indexes.
fn arithmetic<L>(operator: Arithmetic, operands: Vec<Expr<L>>) -> Expr<L> {
    match &operands[..] {
        [Expr::Constant(left), Expr::Constant(right)] if !matches!(left, Value::Big(_)) => {
            Expr::Constant(operator.apply(left, right))
        }
        _ => Expr::Arithmetic(operator, boxed(operands)),
    }
}

fn membership<N: Names>(operator: Infix, sides: &[Node], names: &mut N) -> Resolved<N> {
    let needle = value(&sides[0], names)?;
    let is_spelled = keeps_spelling(&needle, names);
    let list = match &sides[1].kind {
        Kind::List if is_spelled => {
            let item = |node| spelled_literal(node).map_or_else(|| value(node, names), Ok);
            sides[1].operands.iter().map(item).collect::<Result<_, _>>()?
        }
        Kind::List => values(&sides[1].operands, names)?,
        // Anywhere else, `["a"]` is a field.
        Kind::Path(path) if path.len() == 1 && path[0].quoted => {
            let read = if is_spelled { Value::as_written } else { Value::parse };
            vec![Expr::Constant(read(&path[0].text))]
        }
        _ => {
            return Err(sides[1]
                .error("`in` needs a list")
                .with_help("write `FIELD in [A, B]`; to search in text or in a field's list, use `contains`"));
        }
    };
    let found = Expr::In(Box::new(needle), list);
    Ok(if operator == Infix::In { found } else { Expr::Not(Box::new(found)) })
}

/// Lists are equal item by item, and a list is null when all its items are.
fn compare_lists<N: Names>(comparison: Comparison, node: &Node, names: &mut N) -> Resolved<N> {
    let mut sides = [values(node.operands[0].items(), names)?, values(node.operands[1].items(), names)?];
    let length = sides[0].len().max(sides[1].len());
    for (side, written) in sides.iter_mut().zip(&node.operands) {
        match written.kind {
            Kind::Constant(Value::Null) => side.resize(length, Expr::Constant(Value::Null)),
            _ if side.is_empty() => {
                return Err(written.error("this list is empty").with_help("name at least one field"));
            }
            _ if side.len() == length => {}
            _ => {
                return Err(node
                    .error("the two sides have different numbers of items")
                    .with_help("to allow several values, write `FIELD in [A, B]`"));
            }
        }
    }
    let [left, right] = sides;
    let mut tests = Vec::new();
    for (place, pair) in left.into_iter().zip(right).enumerate() {
        let mut pair = Box::new(pair.into());
        let written = [0, 1].map(|side| node.operands[side].items().get(place).unwrap_or(&node.operands[side]));
        match_spellings(&mut pair, written, names);
        tests.push(Expr::Compare(comparison, pair));
    }
    Ok(match comparison {
        _ if length == 1 => tests.remove(0),
        Comparison::Equal => Expr::And(tests),
        _ => Expr::Or(tests),
    })
}

/// A parameter in brackets may be left out.
pub(super) fn check_arguments(name: &str, parameters: &[&str], node: &Node) -> Result<(), Diagnostic> {
    if let Some(clause) = node.operands.iter().find(|operand| matches!(operand.kind, Kind::Within | Kind::By)) {
        return Err(not_a_value(clause));
    }
    let least = parameters.iter().filter(|parameter| !parameter.starts_with('[')).count();
    let (most, given) = (parameters.len(), node.operands.len());
    if given >= least && (given <= most || matches!(name, "min" | "max")) {
        return Ok(());
    }
    let wanted = if least == most { most.to_string() } else { format!("{least} or {most}") };
    Err(node
        .error(format!("`{name}` takes {wanted} argument{}, not {given}", if most == 1 { "" } else { "s" }))
        .with_help(format!("write `{name}({})`", parameters.join(", "))))
}
