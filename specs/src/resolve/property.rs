//! Trace properties: their quantifiers and bodies.

use std::sync::Arc;

use super::Resolver;
use super::one_trace::OneTrace;
use super::record::memory;
use super::summary::{as_one, past};
use super::value::{Names, boxed, check_arguments, check_conditions, value};
use crate::patterns::Patterns;
use crate::syntax::{Binder, Infix, Kind, Name, Node, Prefix, Segment};
use crate::{
    Bound, Comparison, Diagnostic, Expr, Formula, MAX_VARIABLES, Measure, Property, Quantifier, SlotId, TraceTerm,
    Value, Var,
};

impl Resolver {
    pub(super) fn property(&mut self, name: &Name, expanded: &Node) -> Result<Property, Diagnostic> {
        let mut binders = Vec::new();
        let mut body = expanded;
        while let Kind::Quantified(binder) = &body.kind {
            binders.push((&**binder, &body.operands[1..]));
            body = &body.operands[0];
        }
        if binders.is_empty() {
            return Err(self.unquantified(body));
        }
        let variables = variables(&binders)?;
        let quantifier = self.quantifier(&binders)?;
        let body =
            Body { resolver: self, variables: &variables, temporal: false, part_variable: None }.formula(body)?;
        Ok(Property {
            name: name.text.to_string(),
            description: name.span.comment_above(),
            span: name.span.clone(),
            quantifier,
            variables: variables.iter().map(ToString::to_string).collect(),
            body,
        })
    }

    fn unquantified(&mut self, body: &Node) -> Diagnostic {
        fn holds_quantifier(node: &Node) -> bool {
            matches!(node.kind, Kind::Quantified(_)) || node.operands.iter().any(holds_quantifier)
        }
        let error = body.error("a property starts with `forall`, `exists` or the name of a policy");
        match &body.kind {
            Kind::Call(_) if let Err(misspelt) = value(body, self) => misspelt,
            _ if let [model, ..] = &self.draft.models[..] => {
                error.with_help(format!("a property of a model is written `property NAME on {}: FORMULA`", model.name))
            }
            _ if holds_quantifier(body) => {
                error.with_help("give each policy or quantified formula a property of its own")
            }
            _ => error.with_help("name the traces to compare, as in `forall p, q: G (p.status == q.status)`"),
        }
    }

    fn quantifier(&mut self, binders: &[(&Binder, &[Node])]) -> Result<Quantifier, Diagnostic> {
        let is_plain = |binder: &Binder| !(binder.counted || binder.distinct || binder.at_most);
        let outer = binders[0].0;
        let odd = binders.iter().find(|(binder, _)| binder.universal != outer.universal || !is_plain(binder));
        let Some(&(odd, extras)) = odd else {
            return Ok(if outer.universal { Quantifier::Forall } else { Quantifier::Exists });
        };
        let one_each = binders.len() == 2 && binders.iter().all(|(binder, _)| binder.variables.len() == 1);
        if !(one_each && outer.universal && is_plain(outer) && !odd.universal) {
            return Err(refuse_quantifier(outer, odd, extras));
        }
        let least = i64::from(!odd.at_most);
        let count = match extras.first().filter(|_| odd.counted) {
            None => 1,
            Some(node) => match value(node, self)? {
                Expr::Constant(Value::Int(count))
                    if count >= least
                        && let Ok(count) = u32::try_from(count) =>
                {
                    count
                }
                _ => return Err(node.error(format!("the number of partners must be a whole number, from {least} up"))),
            },
        };
        let by = extras.last().filter(|_| odd.distinct).map(|node| self.distinct_by(node)).transpose()?;
        Ok(Quantifier::Counting { bound: if odd.at_most { Bound::AtMost(count) } else { Bound::AtLeast(count) }, by })
    }

    fn distinct_by(&mut self, node: &Node) -> Result<SlotId, Diagnostic> {
        let expr = as_one(self.field_values(node.items())?, node)?;
        Ok(self.slot_for(expr, &node.span))
    }
}

fn refuse_quantifier(outer: &Binder, odd: &Binder, extras: &[Node]) -> Diagnostic {
    let (message, help) = if odd.counted && odd.universal && extras[0].word().is_some() {
        ("variables are separated by commas", "write `forall p, q:`")
    } else if odd.universal == outer.universal {
        ("only the partners of one trace can be counted", "write `forall p exists K q by FIELD: ...`")
    } else if outer.universal {
        (
            "`exists` after `forall` takes one variable on each side",
            "finding partners for every tuple of traces cannot be indexed; write `forall p exists q: ...`",
        )
    } else {
        (
            "`forall` after `exists` cannot be monitored",
            "a later trace could always overturn the verdict; check its opposite, `forall p exists q: !(...)`",
        )
    };
    Diagnostic::new(message, odd.span.clone()).with_help(help)
}

fn variables(binders: &[(&Binder, &[Node])]) -> Result<Vec<Arc<str>>, Diagnostic> {
    let mut variables = Vec::new();
    for Name { text, span } in binders.iter().flat_map(|(binder, _)| &binder.variables) {
        if variables.contains(text) {
            return Err(Diagnostic::new(format!("two variables are called `{text}`"), span.clone()));
        }
        if variables.len() == MAX_VARIABLES {
            return Err(Diagnostic::new(format!("a property has at most {MAX_VARIABLES} variables"), span.clone()));
        }
        variables.push(text.clone());
    }
    Ok(variables)
}

pub(super) struct Body<'a> {
    pub resolver: &'a mut Resolver,
    pub variables: &'a [Arc<str>],
    /// Whether a temporal operator encloses what is being resolved.
    temporal: bool,
    /// The first variable under the outermost such operator.
    pub part_variable: Option<Var>,
}

impl Body<'_> {
    fn formula(&mut self, node: &Node) -> Result<Formula, Diagnostic> {
        if let Some(past) = past(node) {
            return self.past(past, node);
        }
        if let Some(period) = node.period() {
            return self.deadline(period, node);
        }
        let is_connective = matches!(
            node.kind,
            Kind::Prefix(Prefix::Not) | Kind::Infix(Infix::And | Infix::Or | Infix::Implies | Infix::Iff)
        );
        if !is_connective && !node.is_temporal() {
            return self.atom(node);
        }
        check_conditions(node)?;
        let operands = if is_connective { self.formulas(&node.operands)? } else { self.temporal_operands(node)? };
        Ok(connect(&node.kind, operands))
    }

    fn formulas(&mut self, nodes: &[Node]) -> Result<Vec<Formula>, Diagnostic> {
        let mut formulas = Vec::new();
        for node in nodes {
            formulas.push(self.formula(node)?);
        }
        Ok(formulas)
    }

    pub(super) fn temporal_operands(&mut self, operator: &Node) -> Result<Vec<Formula>, Diagnostic> {
        let outside = (self.temporal, self.part_variable);
        if !self.temporal {
            self.temporal = true;
            self.part_variable = self.first_variable(operator);
        }
        let operands = self.formulas(operator.subjects());
        (self.temporal, self.part_variable) = outside;
        operands
    }

    fn atom(&mut self, node: &Node) -> Result<Formula, Diagnostic> {
        let expr = value(node, self)?;
        let on_slots = expr.rewrite(&mut |expr| match expr {
            Expr::Leaf(term) => Some(term.slot().map_or(Expr::Constant(Value::Int(0)), Expr::Leaf)),
            _ => None,
        });
        self.resolver.draft.atoms.push((Expr::Not(Box::new(on_slots)), node.span.clone()));
        Ok(split(expr))
    }

    pub(super) fn variable(&self, name: Option<&str>) -> Option<Var> {
        self.variables.iter().position(|variable| Some(&**variable) == name)
    }

    fn path(&mut self, segments: &[Segment], node: &Node) -> Result<Expr<TraceTerm>, Diagnostic> {
        let (head, first) = (&segments[0].text, &self.variables[0]);
        let written = node.span.as_str().trim_matches(['(', ')']);
        Err(match self.variable(segments[0].word()) {
            Some(var) if segments.len() > 1 => {
                let slot = self.resolver.slot(&Segment::join(&segments[1..]), &node.span)?;
                return Ok(Expr::Leaf(TraceTerm::Field(var, slot)));
            }
            Some(_) => node
                .error(format!("`{head}` is a whole trace"))
                .with_help(format!("read one of its fields, as in `{head}.status`, or compare it with another trace")),
            None if segments.len() > 1 && head.chars().count() <= 2 => node
                .error(format!("unknown trace variable `{head}`"))
                .with_help(format!("this property has only `{}`", self.variables.join("`, `"))),
            None => node.error(format!("`{written}` does not say which trace to read")).with_help(match segments {
                [only] if only.quoted => format!("write `{first}{written}`"),
                [_] if node.span.follows('-') => {
                    format!("a name with a hyphen is quoted, as in `{first}[\"user-agent\"]`")
                }
                [_] => format!("write `{first}.{written}` for the field, or \"{written}\" for the text"),
                _ => format!("write `{first}.{written}`"),
            }),
        })
    }

    /// The argument of `call`, which reads fields of one trace.
    fn on_one_trace(&mut self, function: &str, call: &Node) -> Result<(Var, Expr<SlotId>), Diagnostic> {
        check_arguments(function, &["p.field"], call)?;
        let expr = value(&call.operands[0], self)?;
        let terms = expr.leaves();
        match terms.first().map(|term| term.var()) {
            Some(var) if terms.iter().all(|term| matches!(term, TraceTerm::Field(other, _) if *other == var)) => {
                Ok((var, expr.map(|term| term.slot().unwrap_or_default())))
            }
            _ => Err(call.operands[0]
                .error(format!("`{function}` reads the fields of one trace"))
                .with_help(format!("write `{function}({}.FIELD)`", self.variables[0]))),
        }
    }

    fn call(&mut self, function: &str, node: &Node) -> Result<Option<Expr<TraceTerm>>, Diagnostic> {
        Ok(Some(match function {
            // Of anything but a trace, it is the length of a text or a list.
            "length" if node.operands.len() == 1 && self.variable(node.operands[0].word()).is_none() => {
                return Ok(None);
            }
            "length" | "last" if self.temporal => {
                return Err(node.error(format!("`{function}` cannot stand under a temporal operator")).with_help(
                    "it is known only once the trace ends; move it out, as in `length(p) == length(q) & G (...)`",
                ));
            }
            "length" => {
                check_arguments(function, &["p"], node)?;
                return Ok(self.variable(node.operands[0].word()).map(|var| Expr::Leaf(TraceTerm::Length(var))));
            }
            "last" => {
                let (var, expr) = self.on_one_trace(function, node)?;
                expr.map(|slot| TraceTerm::Last(var, *slot))
            }
            _ if let Some(measure) = Measure::named(function) => self.aggregate(measure, node)?,
            _ if memory(function).is_some() => {
                let (var, expr) = self.on_one_trace(function, node)?;
                Expr::Leaf(TraceTerm::Field(var, self.resolver.remember(function, expr, node)?))
            }
            _ => return Ok(None),
        }))
    }

    fn identity(&self, comparison: Comparison, sides: &[Node]) -> Option<Expr<TraceTerm>> {
        let vars = [self.variable(sides[0].word())?, self.variable(sides[1].word())?];
        Some(Expr::Compare(comparison, Box::new(vars.map(|var| Expr::Leaf(TraceTerm::Identity(var))))))
    }
}

impl Names for Body<'_> {
    type Leaf = TraceTerm;

    fn special(&mut self, node: &Node) -> Result<Option<Expr<TraceTerm>>, Diagnostic> {
        match &node.kind {
            Kind::Path(segments) => self.path(segments, node).map(Some),
            Kind::On(variable) if let Some(var) = self.variable(Some(variable)) => {
                value(&node.operands[0], &mut OneTrace { resolver: self.resolver, var, temporal: self.temporal })
                    .map(Some)
            }
            Kind::Call(name) => self.call(&name.text, node),
            _ if let Some(past) = past(node) => self.past_value(past, node),
            Kind::Infix(Infix::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual))) => {
                Ok(self.identity(*comparison, &node.operands))
            }
            _ => Ok(None),
        }
    }

    fn keeps_spelling(&self, term: &TraceTerm) -> bool {
        term.slot().is_some_and(|slot| self.resolver.is_read_as_text(slot))
    }

    fn patterns(&mut self) -> &mut Patterns {
        self.resolver.patterns()
    }

    fn callable(&self) -> Vec<&str> {
        self.resolver.callable()
    }
}

fn connect(kind: &Kind, mut operands: Vec<Formula>) -> Formula {
    let mut only = || Box::new(operands.remove(0));
    match kind {
        Kind::Prefix(Prefix::Next) => Formula::Next(only()),
        Kind::Prefix(Prefix::WeakNext) => Formula::WeakNext(only()),
        Kind::Prefix(Prefix::Eventually) => Formula::Eventually(only()),
        Kind::Prefix(Prefix::Always) => Formula::Always(only()),
        Kind::Prefix(_) => Formula::Not(only()),
        Kind::Infix(Infix::And) => Formula::And(operands),
        Kind::Infix(Infix::Or) => Formula::Or(operands),
        Kind::Infix(Infix::Implies) => Formula::Implies(boxed(operands)),
        Kind::Infix(Infix::Iff) => Formula::Iff(boxed(operands)),
        Kind::Infix(Infix::Until) => Formula::Until(boxed(operands)),
        Kind::Infix(Infix::WeakUntil) => Formula::WeakUntil(boxed(operands)),
        _ => Formula::Release(boxed(operands)),
    }
}

/// Lifts the connectives that lists and definitions leave at the root of an atom.
pub(super) fn split(expr: Expr<TraceTerm>) -> Formula {
    match expr {
        Expr::Not(operand) => Formula::Not(Box::new(split(*operand))),
        Expr::And(operands) => Formula::And(operands.into_iter().map(split).collect()),
        Expr::Or(operands) => Formula::Or(operands.into_iter().map(split).collect()),
        atom => Formula::Atom(atom),
    }
}
