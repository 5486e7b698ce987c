//! From syntax to a [`ModelFormula`]: tells formulas from expressions, and variables from fixpoint variables.

use super::value::{Names, check_conditions, value};
use crate::logic::*;
use crate::patterns::Patterns;
use crate::syntax::{Head, Infix, Kind, Node, Prefix, Segment, parse_model_formula};
use crate::{Comparison, Diagnostic, Expr, Span};

impl ModelFormula {
    /// Parses a formula that stands alone. Errors cite `path` as its file.
    pub fn parse(path: &str, text: &str) -> Result<Self, Diagnostic> {
        model_formula(&parse_model_formula(&Span::whole(path, text))?, &mut Patterns::default(), &[])
    }
}

/// `node` is the tree of a `model_formula`. The variables in `as_text` hold fields that are read as text.
pub(super) fn model_formula(
    node: &Node,
    patterns: &mut Patterns,
    as_text: &[String],
) -> Result<ModelFormula, Diagnostic> {
    Resolver { patterns, as_text, bound: Vec::new() }.formula(node)
}

struct Resolver<'a> {
    patterns: &'a mut Patterns,
    as_text: &'a [String],
    /// The variables of the enclosing fixpoints.
    bound: Vec<String>,
}

impl Resolver<'_> {
    fn formula(&mut self, node: &Node) -> Result<ModelFormula, Diagnostic> {
        let operator = match &node.kind {
            Kind::Model(head) if !is_measure(node) => self.prefixed(head, node),
            Kind::Infix(Infix::Compare(comparison)) if node.operands.iter().any(is_measure) => {
                self.measured(*comparison, node)
            }
            Kind::Prefix(Prefix::Not) | Kind::Infix(Infix::And | Infix::Or | Infix::Implies | Infix::Iff) => {
                self.connective(node)
            }
            _ if self.is_bound(node) => {
                Ok(Operator::Recursion(Name { text: node.word().unwrap_or_default().into(), span: node.span.clone() }))
            }
            _ => value(node, self).map(Operator::Atom),
        }?;
        Ok(ModelFormula { operator, span: node.span.clone() })
    }

    fn formulas(&mut self, nodes: &[Node]) -> Result<Vec<ModelFormula>, Diagnostic> {
        let mut formulas = Vec::new();
        for node in nodes {
            formulas.push(self.formula(node)?);
        }
        Ok(formulas)
    }

    fn operand(&mut self, node: &Node) -> Result<Box<ModelFormula>, Diagnostic> {
        self.formula(&node.operands[0]).map(Box::new)
    }

    fn is_bound(&self, node: &Node) -> bool {
        node.word().is_some_and(|word| self.bound.iter().any(|bound| bound == word))
    }

    fn connective(&mut self, node: &Node) -> Result<Operator, Diagnostic> {
        check_conditions(node)?;
        let mut operands = self.formulas(&node.operands)?;
        Ok(match node.kind {
            Kind::Infix(Infix::And) => Operator::And(operands),
            Kind::Infix(Infix::Or) => Operator::Or(operands),
            Kind::Infix(Infix::Iff) => Operator::Iff(Box::new([operands.remove(0), operands.remove(0)])),
            Kind::Infix(_) => {
                let premise = operands.remove(0);
                let negated = ModelFormula { span: premise.span.clone(), operator: Operator::Not(Box::new(premise)) };
                Operator::Or(vec![negated, operands.remove(0)])
            }
            _ => Operator::Not(Box::new(operands.remove(0))),
        })
    }

    fn prefixed(&mut self, head: &Head, node: &Node) -> Result<Operator, Diagnostic> {
        Ok(match head.clone() {
            Head::Knowledge(agent) => Operator::Knowledge(Knowledge { agent, fact: self.operand(node)? }),
            Head::Modality { every, event } => Operator::Modality(Modality { every, event, body: self.operand(node)? }),
            Head::Fixpoint { greatest, variable } => {
                self.bound.push(variable.text.clone());
                let body = self.operand(node)?;
                self.bound.pop();
                Operator::Fixpoint(Fixpoint { greatest, variable, body })
            }
            Head::Ability(coalition, Some(temporal)) => Operator::Ability(Ability {
                coalition,
                goal: Goal { temporal, operands: self.formulas(&node.operands)? },
            }),
            head => with_goal(head, self.goal(&node.operands[0])?),
        })
    }

    fn goal(&mut self, node: &Node) -> Result<Goal, Diagnostic> {
        let temporal = match node.kind {
            Kind::Prefix(Prefix::Next | Prefix::WeakNext) => Temporal::Next,
            Kind::Prefix(Prefix::Eventually) => Temporal::Eventually,
            Kind::Prefix(Prefix::Always) => Temporal::Always,
            Kind::Infix(Infix::Until) => Temporal::Until,
            Kind::Infix(Infix::WeakUntil) => Temporal::WeakUntil,
            Kind::Infix(Infix::Release) => Temporal::Release,
            _ => {
                return Err(node
                    .error("expected a goal for the run")
                    .with_help("write `X f`, `F f`, `G f` or, in brackets, `(f U g)`"));
            }
        };
        Ok(Goal { temporal, operands: self.formulas(&node.operands)? })
    }

    /// `H[a](...)` or `degree(...)`, compared with a number on either side.
    fn measured(&mut self, comparison: Comparison, node: &Node) -> Result<Operator, Diagnostic> {
        let (measure, other, comparison) = match &node.operands[..] {
            [left, right] if is_measure(left) => (left, right, comparison),
            sides => (&sides[1], &sides[0], mirrored(comparison)),
        };
        let number = if let Expr::Constant(constant) = value(other, self)? { constant.as_f64() } else { None };
        let number = number.ok_or_else(|| other.error("expected a number to compare with"))?;
        if let Kind::Model(head) = &measure.kind
            && let Head::Uncertainty(agent) = &**head
        {
            let secrets = self.formulas(&measure.operands)?;
            return Ok(Operator::Uncertainty(Uncertainty { agent: agent.clone(), secrets, comparison, bits: number }));
        }
        if measure.operands.len() > 1 {
            return Err(measure.error("`degree` takes one formula"));
        }
        Ok(Operator::Degree(Degree { graded: self.operand(measure)?, comparison, threshold: number }))
    }
}

fn with_goal(head: Head, goal: Goal) -> Operator {
    match head {
        Head::Ability(coalition, _) => Operator::Ability(Ability { coalition, goal }),
        Head::Budget(agents, bounds) => Operator::Budget(Budget { agents, bounds, goal }),
        Head::Rules(agents, size) => Operator::Rules(Rules { agents, size, goal }),
        Head::Cut(bounds) => Operator::Cut(Cut { bounds, goal }),
        Head::Commitment(prefix) => Operator::Commitment(Commitment { prefix, goal }),
        other => unreachable!("{other:?} takes no goal"),
    }
}

fn is_measure(node: &Node) -> bool {
    matches!(&node.kind, Kind::Model(head) if matches!(**head, Head::Uncertainty(_) | Head::Degree))
}

fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        symmetric => symmetric,
    }
}

impl Names for Resolver<'_> {
    type Leaf = Name;

    fn special(&mut self, node: &Node) -> Result<Option<Expr<Name>>, Diagnostic> {
        match &node.kind {
            _ if is_measure(node) => Err(node.error("this is a number").with_help("compare it with a constant, as in `>= 1`")),
            _ if self.is_bound(node) => Err(node.error("a fixpoint variable is a formula, not a value")),
            _ if node.is_temporal() => Err(node.error("nothing says whose runs this is about").with_help(
                "put `A` (every run), `E` (some run) or a coalition such as `<<a>>` right before `X`, `F`, `G` or `(f U g)`",
            )),
            Kind::Model(_) => Err(node.error("this is a formula, not a value").with_help("join formulas with `&`, `|`, `->` or `<->`")),
            Kind::Path(segments) => Ok(Some(Expr::Leaf(Name { text: Segment::join(segments), span: node.span.clone() }))),
            _ => Ok(None),
        }
    }

    fn keeps_spelling(&self, name: &Name) -> bool {
        self.as_text.contains(&name.text)
    }

    fn patterns(&mut self) -> &mut Patterns {
        self.patterns
    }

    fn callable(&self) -> Vec<&str> {
        vec!["degree"]
    }
}
