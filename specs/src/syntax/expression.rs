//! Precedence climbing over the grammar's flat runs of operands and operators.

use pest::iterators::Pairs;

use super::{Binder, Head, Infix, Kind, Name, Node, Pair, Prefix, Rule, Segment, Source, literal, next, too_deep};
use crate::limits::{MAX_DEPTH, MAX_NAME};
use crate::{Arithmetic, Comparison, Diagnostic, Span, Value};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Iff,
    Implies,
    Or,
    And,
    Until,
    Comparison,
    Coalesce,
    Sum,
    Product,
    Operand,
}

/// The operator, its level, and the loosest level that its right operand may hold.
fn infix(spelling: &str) -> Option<(Infix, Level, Level)> {
    let compare = |comparison| (Infix::Compare(comparison), Level::Comparison, Level::Coalesce);
    let sum = |operator| (Infix::Arithmetic(operator), Level::Sum, Level::Product);
    let product = |operator| (Infix::Arithmetic(operator), Level::Product, Level::Operand);
    Some(match spelling {
        "<->" => (Infix::Iff, Level::Iff, Level::Implies),
        "->" => (Infix::Implies, Level::Implies, Level::Implies),
        "|" | "||" | "or" => (Infix::Or, Level::Or, Level::And),
        "&" | "&&" | "and" => (Infix::And, Level::And, Level::Until),
        "U" | "until" => (Infix::Until, Level::Until, Level::Until),
        "W" => (Infix::WeakUntil, Level::Until, Level::Until),
        "R" => (Infix::Release, Level::Until, Level::Until),
        "since" => (Infix::Since, Level::Until, Level::Until),
        "==" => compare(Comparison::Equal),
        "!=" => compare(Comparison::NotEqual),
        "<" => compare(Comparison::Less),
        "<=" => compare(Comparison::LessOrEqual),
        ">" => compare(Comparison::Greater),
        ">=" => compare(Comparison::GreaterOrEqual),
        "in" => (Infix::In, Level::Comparison, Level::Coalesce),
        "??" => (Infix::Coalesce, Level::Coalesce, Level::Sum),
        "+" => sum(Arithmetic::Add),
        "-" => sum(Arithmetic::Subtract),
        "*" => product(Arithmetic::Multiply),
        "/" => product(Arithmetic::Divide),
        "%" => product(Arithmetic::Remainder),
        words if words.starts_with("not") => (Infix::NotIn, Level::Comparison, Level::Coalesce),
        _ => return None,
    })
}

fn prefix(spelling: &str) -> Prefix {
    match spelling {
        "-" => Prefix::Minus,
        "X" | "next" => Prefix::Next,
        "WX" => Prefix::WeakNext,
        "F" | "eventually" => Prefix::Eventually,
        "G" | "always" => Prefix::Always,
        other => Prefix::past(other).unwrap_or(Prefix::Not),
    }
}

/// The tree of an `expression` pair that lies `depth` operators deep.
pub(super) fn build(source: Source<'_>, pair: Pair<'_>, depth: usize) -> Result<Node, Diagnostic> {
    let mut run = Run { source, pairs: pair.into_inner() };
    let node = run.climb(Level::Iff, depth)?;
    match run.pairs.next() {
        None => Ok(node),
        Some(stray) => Err(Diagnostic::new(format!("this `{}` has no `if`", stray.as_str()), source.span(&stray))
            .with_help("write `if CONDITION then VALUE else VALUE`, or `A -> B` for \"if A then B\"")),
    }
}

struct Run<'a> {
    source: Source<'a>,
    pairs: Pairs<'a, Rule>,
}

impl Run<'_> {
    fn climb(&mut self, loosest: Level, depth: usize) -> Result<Node, Diagnostic> {
        let mut left = self.operand(depth)?;
        let mut compared = false;
        while let Some(pair) = self.pairs.peek()
            && let Some((operator, level, right_level)) = infix(pair.as_str())
            && level >= loosest
        {
            if compared && level == Level::Comparison {
                return Err(Diagnostic::new("comparisons cannot be chained", self.source.span(&pair))
                    .with_help("join two comparisons with `&`, as in `a < b & b < c`"));
            }
            compared = level == Level::Comparison;
            self.pairs.next();
            let right = self.climb(right_level, depth + 1)?;
            left = join(left, operator, right)?;
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<Node, Diagnostic> {
        let pair = next(&mut self.pairs);
        let span = self.source.span(&pair);
        match pair.as_rule() {
            _ if depth >= MAX_DEPTH => Err(too_deep(&span)),
            Rule::prefix if pair.as_str() == "if" => self.conditional(span, depth + 1),
            Rule::prefix | Rule::past_prefix | Rule::model_temporal => self.prefixed(span, depth + 1),
            Rule::timed_prefix => self.timed(pair, depth + 1),
            Rule::model_prefix => self.model_prefixed(pair, span, depth + 1),
            Rule::quantifier => self.quantified(pair, depth + 1),
            _ => primary(self.source, pair, depth),
        }
    }

    fn prefixed(&mut self, span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let prefix = prefix(span.as_str());
        let operand = self.climb(if prefix == Prefix::Minus { Level::Operand } else { Level::Comparison }, depth)?;
        Node::leaf(Kind::Prefix(prefix), span).extended(operand)
    }

    fn timed(&mut self, pair: Pair<'_>, depth: usize) -> Result<Node, Diagnostic> {
        let span = self.source.span(&pair);
        let mut parts = pair.into_inner();
        let prefix = prefix(next(&mut parts).as_str());
        let period = primary(self.source, next(&mut parts), depth)?;
        let within = Node::leaf(Kind::Within, period.span.clone()).extended(period)?;
        Node::leaf(Kind::Prefix(prefix), span).extended(within)?.extended(self.climb(Level::Comparison, depth)?)
    }

    fn model_prefixed(&mut self, pair: Pair<'_>, span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let head = Head::read(self.source, next(&mut pair.into_inner()))?;
        let operand = self.climb(if head.is_binder() { Level::Iff } else { Level::Comparison }, depth)?;
        Node::leaf(Kind::Model(head.into()), span).extended(operand)
    }

    fn conditional(&mut self, span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let mut node = Node::leaf(Kind::If, span.clone());
        for word in ["then", "else"] {
            node = node.extended(self.climb(Level::Iff, depth)?)?;
            if self.pairs.next().is_none_or(|pair| pair.as_str() != word) {
                return Err(Diagnostic::new(format!("this `if` has no `{word}`"), span)
                    .with_help("write `if CONDITION then VALUE else VALUE`, or `A -> B` for \"if A then B\""));
            }
        }
        node.extended(self.climb(Level::Iff, depth)?)
    }

    fn quantified(&mut self, pair: Pair<'_>, depth: usize) -> Result<Node, Diagnostic> {
        let (binder, extras) = binder(self.source, pair, depth)?;
        let body = self.climb(Level::Iff, depth)?;
        let span = binder.span.to(&body.span);
        Node::new(Kind::Quantified(binder), std::iter::once(body).chain(extras).collect(), span)
    }
}

fn join(left: Node, operator: Infix, right: Node) -> Result<Node, Diagnostic> {
    if matches!(left.kind, Kind::Infix(chain @ (Infix::And | Infix::Or)) if chain == operator) {
        return left.extended(right);
    }
    let span = left.span.to(&right.span);
    Node::new(Kind::Infix(operator), vec![left, right], span)
}

fn binder(source: Source<'_>, pair: Pair<'_>, depth: usize) -> Result<(Box<Binder>, Vec<Node>), Diagnostic> {
    let mut parts = pair.into_inner();
    let word = source.span(&next(&mut parts));
    let universal = word.as_str() == "forall";
    let mut binder =
        Binder { universal, variables: Vec::new(), at_most: false, counted: false, distinct: false, span: word };
    let mut extras = Vec::new();
    for part in parts {
        binder.span = binder.span.to(&source.span(&part));
        match part.as_rule() {
            Rule::limit => binder.at_most = part.as_str().ends_with("most"),
            Rule::variables => {
                binder.variables = part.into_inner().map(|pair| name(source, &pair)).collect::<Result<_, _>>()?;
            }
            rule => {
                *(if rule == Rule::count { &mut binder.counted } else { &mut binder.distinct }) = true;
                extras.push(primary(source, next(&mut part.into_inner()), depth)?);
            }
        }
    }
    Ok((Box::new(binder), extras))
}

pub(super) fn primary(source: Source<'_>, pair: Pair<'_>, depth: usize) -> Result<Node, Diagnostic> {
    let span = source.span(&pair);
    let rule = pair.as_rule();
    let mut parts = pair.into_inner();
    let kind = match rule {
        Rule::group | Rule::model_group => {
            let mut inner = build(source, next(&mut parts), depth)?;
            inner.span = span;
            return Ok(inner);
        }
        Rule::call => Kind::Call(name(source, &next(&mut parts))?),
        Rule::list => Kind::List,
        Rule::within_clause => Kind::Within,
        Rule::by_clause => Kind::By,
        Rule::model_call | Rule::model_atom => Kind::Model(Head::read(source, next(&mut parts))?.into()),
        _ => return Ok(Node::leaf(atom(source, rule, &span, parts)?, span)),
    };
    let mut operands = Vec::new();
    for part in parts {
        let is_clause = matches!(part.as_rule(), Rule::within_clause | Rule::by_clause);
        operands.push(if is_clause { primary(source, part, depth + 1)? } else { build(source, part, depth + 1)? });
    }
    Node::new(kind, operands, span)
}

fn atom(source: Source<'_>, rule: Rule, span: &Span, parts: Pairs<'_, Rule>) -> Result<Kind, Diagnostic> {
    Ok(match (rule, span.as_str()) {
        (Rule::number, _) => Kind::Constant(literal::number(span)?),
        (Rule::path, "null") => Kind::Constant(Value::Null),
        (Rule::path, truth @ ("true" | "false")) => Kind::Constant(Value::parse(truth)),
        (Rule::path, _) => Kind::Path(segments(source, span, parts)?),
        _ => Kind::Text(literal::text(span)?.into()),
    })
}

pub(super) fn segments(source: Source<'_>, span: &Span, parts: Pairs<'_, Rule>) -> Result<Vec<Segment>, Diagnostic> {
    check_length(span)?;
    let segment = |part: Pair<'_>| {
        let quoted = matches!(part.as_rule(), Rule::text | Rule::raw_text);
        let text = if quoted { literal::text(&source.span(&part))?.into() } else { part.as_str().into() };
        Ok(Segment { text, quoted })
    };
    parts.map(segment).collect()
}

pub(super) fn name(source: Source<'_>, pair: &Pair<'_>) -> Result<Name, Diagnostic> {
    let span = source.span(pair);
    check_length(&span)?;
    Ok(Name { text: pair.as_str().into(), span })
}

fn check_length(name: &Span) -> Result<(), Diagnostic> {
    if name.as_str().len() > MAX_NAME {
        return Err(Diagnostic::new(format!("this name is longer than {MAX_NAME} bytes"), name.clone()));
    }
    Ok(())
}
