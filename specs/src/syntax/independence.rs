//! What a property claims: a formula, or that one value is independent of another.

use super::{Kind, Node, Pair, Rule, Source, expression, next};
use crate::{Diagnostic, Value};

const USUAL_LEVEL: f64 = 0.01;

pub(super) fn claim(source: Source<'_>, pair: Pair<'_>) -> Result<Node, Diagnostic> {
    let span = source.span(&pair).part(0..pair.as_str().trim_end().len());
    let mut parts = pair.into_inner();
    let first = sampled(source, next(&mut parts))?;
    let Some(rest) = parts.next() else { return Ok(first) };
    let mut clauses = rest.into_inner();
    let secret = sampled(source, next(&mut clauses))?;
    let mut given = Vec::new();
    let mut within = Node::leaf(Kind::Constant(Value::Int(0)), span.clone());
    let mut level = Node::leaf(Kind::Constant(USUAL_LEVEL.into()), span.clone());
    for clause in clauses {
        let rule = clause.as_rule();
        for part in clause.into_inner() {
            let node = sampled(source, part)?;
            match rule {
                Rule::given => given.push(node),
                Rule::tolerance => within = node,
                _ => level = node,
            }
        }
    }
    let given = Node::new(Kind::List, given, span.clone())?;
    Node::new(Kind::Independent, vec![first, secret, given, within, level], span)
}

fn sampled(source: Source<'_>, pair: Pair<'_>) -> Result<Node, Diagnostic> {
    if pair.as_rule() == Rule::path { expression::primary(source, pair, 0) } else { expression::build(source, pair, 0) }
}
