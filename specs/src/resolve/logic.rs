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
            _ if is_connective(node) => self.connective(node),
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

    /// It recurses as deep as formulas nest, so the operators are put together elsewhere to keep its frame small.
    fn prefixed(&mut self, head: &Head, node: &Node) -> Result<Operator, Diagnostic> {
        match head {
            Head::Wallet(wallet) => Ok(Operator::Wallet(wallet.clone())),
            Head::Capacity(capacity) => Ok(Operator::Capacity(capacity.clone())),
            Head::Knowledge(_) | Head::Modality { .. } | Head::Freeze(_) | Head::Strategy { .. } => {
                self.operand(node).map(|body| with_body(head.clone(), body))
            }
            Head::Fixpoint { variable, .. } => {
                self.bound.push(variable.text.clone());
                let body = self.operand(node);
                self.bound.pop();
                body.map(|body| with_body(head.clone(), body))
            }
            Head::Binding(_) if !is_about_a_run(&node.operands[0]) => Err(no_goal(&node.operands[0])),
            Head::Binding(_) => self.path_goal(&node.operands[0]).map(|goal| with_path_goal(head.clone(), goal)),
            Head::Ability(_, first) if is_nested_goal(*first, &node.operands[0]) => {
                self.path_goal(&node.operands[0]).map(|goal| with_path_goal(head.clone(), goal))
            }
            &Head::Ability(_, Some(temporal)) => self
                .formulas(&node.operands)
                .and_then(|operands| with_goal(head.clone(), Goal { temporal, operands }, &node.span)),
            _ => self.goal(&node.operands[0]).and_then(|goal| with_goal(head.clone(), goal, &node.span)),
        }
    }

    fn goal(&mut self, node: &Node) -> Result<Goal, Diagnostic> {
        if is_nested_goal(None, node) {
            return Err(node
                .error("this operator takes a goal with one temporal operator")
                .with_help("they can be combined only after `A`, `E`, `bind(...)` or a plain coalition"));
        }
        let temporal = temporal(node).ok_or_else(|| no_goal(node))?;
        Ok(Goal { temporal, operands: self.formulas(&node.operands)? })
    }

    fn path_goal(&mut self, node: &Node) -> Result<PathGoal, Diagnostic> {
        let mut operands = Vec::new();
        Ok(PathGoal { shape: self.path(node, &mut operands)?, operands })
    }

    fn path(&mut self, node: &Node, operands: &mut Vec<ModelFormula>) -> Result<PathFormula, Diagnostic> {
        if !is_about_a_run(node) {
            operands.push(self.formula(node)?);
            return Ok(PathFormula::Operand(operands.len() - 1));
        }
        let mut parts = Vec::new();
        for operand in &node.operands {
            parts.push(self.path(operand, operands)?);
        }
        Ok(match (temporal(node), &node.kind) {
            (Some(temporal), _) => PathFormula::Temporal(temporal, parts),
            (_, Kind::Infix(Infix::And)) => PathFormula::And(parts),
            (_, Kind::Infix(Infix::Or)) => PathFormula::Or(parts),
            (_, Kind::Infix(Infix::Implies)) => PathFormula::Implies(Box::new([parts.remove(0), parts.remove(0)])),
            (_, Kind::Infix(_)) => PathFormula::Iff(Box::new([parts.remove(0), parts.remove(0)])),
            _ => PathFormula::Not(Box::new(parts.remove(0))),
        })
    }

    /// `H[a](...)` or `degree(...)`, compared with a number on either side.
    fn measured(&mut self, comparison: Comparison, node: &Node) -> Result<Operator, Diagnostic> {
        let (measure, other, comparison) = match &node.operands[..] {
            [left, right] if is_measure(left) => (left, right, comparison),
            sides => (&sides[1], &sides[0], comparison.mirrored()),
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

fn temporal(node: &Node) -> Option<Temporal> {
    Some(match node.kind {
        Kind::Prefix(Prefix::Next | Prefix::WeakNext) => Temporal::Next,
        Kind::Prefix(Prefix::Eventually) => Temporal::Eventually,
        Kind::Prefix(Prefix::Always) => Temporal::Always,
        Kind::Infix(Infix::Until) => Temporal::Until,
        Kind::Infix(Infix::WeakUntil) => Temporal::WeakUntil,
        Kind::Infix(Infix::Release) => Temporal::Release,
        _ => return None,
    })
    .filter(|_| node.period().is_none())
}

fn no_goal(node: &Node) -> Diagnostic {
    node.error("expected a goal for the run").with_help("write `X f`, `F f`, `G f` or, in brackets, `(f U g)`")
}

fn is_connective(node: &Node) -> bool {
    matches!(node.kind, Kind::Prefix(Prefix::Not) | Kind::Infix(Infix::And | Infix::Or | Infix::Implies | Infix::Iff))
}

/// Whether it has a temporal operator that no operator inside it has claimed.
fn is_about_a_run(node: &Node) -> bool {
    temporal(node).is_some() || is_connective(node) && node.operands.iter().any(is_about_a_run)
}

/// Whether the goal is more than one temporal operator. That may be the `first`, as in `AG`.
fn is_nested_goal(first: Option<Temporal>, node: &Node) -> bool {
    match first.is_none() && temporal(node).is_some() {
        true => node.operands.iter().any(is_about_a_run),
        false => is_about_a_run(node),
    }
}

/// Wallet ATL is ATL in which the tests on wallets must also hold wherever the coalition moves.
fn funded(
    agents: Vec<Name>,
    wallets: Vec<(Wallet, Span)>,
    mut goal: Goal,
    span: &Span,
) -> Result<Operator, Diagnostic> {
    // That operand is used twice, so nesting would double the formula at each level.
    if goal.temporal == Temporal::Release && goal.operands[1].looks_ahead() {
        let error = Diagnostic::new("with wallets, the right of `R` cannot look ahead", goal.operands[1].span.clone());
        return Err(error.with_help("write `(f R g)` as `(g W (f & g))`"));
    }
    let test = |(wallet, span)| ModelFormula { operator: Operator::Wallet(wallet), span };
    let tests: Vec<ModelFormula> = wallets.into_iter().map(test).collect();
    let all = |parts: Vec<ModelFormula>| ModelFormula { span: span.clone(), operator: Operator::And(parts) };
    let with_tests = |formula: &ModelFormula| all([&tests[..], std::slice::from_ref(formula)].concat());
    let (first, last) = (goal.operands[0].clone(), goal.operands[goal.operands.len() - 1].clone());
    let ability = |goal| Operator::Ability(Ability { coalition: Coalition { agents, dual: false }, goal });
    (goal.temporal, goal.operands) = match goal.temporal {
        Temporal::Next => return Ok(with_tests(&ModelFormula { operator: ability(goal), span: span.clone() }).operator),
        Temporal::Eventually => (Temporal::Until, vec![all(tests.clone()), last]),
        Temporal::Always => (Temporal::Always, vec![with_tests(&last)]),
        Temporal::Until | Temporal::WeakUntil => (goal.temporal, vec![with_tests(&first), last]),
        Temporal::Release => (Temporal::WeakUntil, vec![with_tests(&last), all(vec![first, last])]),
    };
    Ok(ability(goal))
}

fn with_body(head: Head, body: Box<ModelFormula>) -> Operator {
    match head {
        Head::Knowledge(agent) => Operator::Knowledge(Knowledge { agent, fact: body }),
        Head::Modality { every, event } => Operator::Modality(Modality { every, event, body }),
        Head::Fixpoint { greatest, variable } => Operator::Fixpoint(Fixpoint { greatest, variable, body }),
        Head::Freeze(clock) => Operator::Freeze(Freeze { clock, body }),
        Head::Strategy { universal, size, variable } => {
            Operator::Quantifier(Quantifier { universal, size, variable, body })
        }
        other => unreachable!("{other:?} takes no formula"),
    }
}

fn with_path_goal(head: Head, mut goal: PathGoal) -> Operator {
    match head {
        Head::Binding(bound) => Operator::Binding(Binding { bound, goal }),
        Head::Ability(coalition, first) => {
            if let Some(first) = first {
                goal.shape = PathFormula::Temporal(first, vec![goal.shape]);
            }
            Operator::PathAbility(PathAbility { coalition, goal })
        }
        other => unreachable!("{other:?} takes no goal in LTL"),
    }
}

fn with_goal(head: Head, goal: Goal, span: &Span) -> Result<Operator, Diagnostic> {
    Ok(match head {
        Head::Funded(agents, wallets) => funded(agents, wallets, goal, span)?,
        Head::Ability(coalition, _) => Operator::Ability(Ability { coalition, goal }),
        Head::Budget(agents, bounds) => Operator::Budget(Budget { agents, bounds, goal }),
        Head::Rules(agents, size) => Operator::Rules(Rules { agents, size, goal }),
        Head::Cut(bounds) => Operator::Cut(Cut { bounds, goal }),
        Head::Commitment(prefix) => Operator::Commitment(Commitment { prefix, goal }),
        Head::Obstruction(bounds, agents) => Operator::Obstruction(Obstruction { bounds, agents, goal }),
        Head::CutRules(bounds, size) => Operator::CutRules(CutRules { bounds, size, goal }),
        Head::Chance { bounds, threshold, steps } => Operator::Chance(Chance { bounds, threshold, steps, goal }),
        Head::Capable(agents) => Operator::Capable(Capable { agents, goal }),
        other => unreachable!("{other:?} takes no goal"),
    })
}

fn is_measure(node: &Node) -> bool {
    matches!(&node.kind, Kind::Model(head) if matches!(**head, Head::Uncertainty(_) | Head::Degree))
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
