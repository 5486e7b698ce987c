//! Past and timed operators, and aggregates, in the body of a property.
//!
//! What looks back over one trace becomes a value of that trace's steps, and so costs a property nothing of its plan.

use super::property::{Body, split};
use super::summary::{WrittenAggregate, as_one};
use super::value::{value, values};
use crate::syntax::{Kind, Node, Prefix};
use crate::{Comparison, Deadline, Diagnostic, Expr, Formula, Measure, Past, SlotId, TIME, TraceTerm, Var};

/// The traces that some terms read.
enum Traces {
    None,
    One(Var),
    /// Several, or one as a whole.
    Other,
}

fn traces(terms: impl IntoIterator<Item = TraceTerm>) -> Traces {
    let mut traces = Traces::None;
    for term in terms {
        traces = match (traces, term) {
            (Traces::None, TraceTerm::Field(var, _)) => Traces::One(var),
            (Traces::One(known), TraceTerm::Field(var, _)) if var == known => Traces::One(var),
            _ => return Traces::Other,
        };
    }
    traces
}

impl Body<'_> {
    pub(super) fn past(&mut self, past: Past, node: &Node) -> Result<Formula, Diagnostic> {
        if let Some(future) = node.operands.iter().find_map(Node::first_future_operator) {
            return Err(future
                .error(format!("a future operator cannot stand under `{}`", past.symbol()))
                .with_help("put the future operator outside, as in `G (p.read -> once p.login)`"));
        }
        let operands = self.temporal_operands(node)?;
        let var = match traces(operands.iter().flat_map(Formula::terms)) {
            // What reads no field, such as `Y true`, is alike in all traces, so any that is read there will do.
            Traces::None => Some(self.part_variable.unwrap_or(0)),
            Traces::One(var) => Some(var),
            Traces::Other => None,
        };
        if node.period().is_some() {
            self.check_timed(node, var)?;
        }
        // An empty step of `step every` is no record, so only the property's automaton sees it go by.
        let is_stepped = self.resolver.draft.clock.step_every.is_some();
        let Some(var) = var.filter(|_| !is_stepped) else {
            if operands.iter().all(|operand| operand.terms().is_empty()) {
                return Err(node.error("under `step every` this must read a field"));
            }
            return Ok(Formula::Past(past, operands));
        };
        let column = self.resolver.look_back(past, operands.iter().map(on_record).collect(), node)?;
        Ok(split(column.map(|&slot| TraceTerm::Field(var, slot))))
    }

    /// A past formula where a value belongs, as in `count(once p.login)`.
    pub(super) fn past_value(&mut self, past: Past, node: &Node) -> Result<Option<Expr<TraceTerm>>, Diagnostic> {
        Ok(match self.past(past, node)? {
            Formula::Atom(column) => Some(column),
            Formula::Not(ref denied) if let Formula::Atom(column) = &**denied => {
                Some(Expr::Not(Box::new(column.clone())))
            }
            _ => None,
        })
    }

    /// `F within 5s f`, or `G within 5s f`, which says that `!f` misses that deadline.
    pub(super) fn deadline(&mut self, period: &Node, node: &Node) -> Result<Formula, Diagnostic> {
        let operand = self.temporal_operands(node)?.remove(0);
        let var = if let Traces::One(var) = traces(operand.terms()) { Some(var) } else { None };
        let var = self.check_timed(node, var)?;
        let deadline =
            Deadline { period: self.resolver.period(period)?, var, time: self.resolver.slot(TIME, &node.span)? };
        let is_always = matches!(node.kind, Kind::Prefix(Prefix::Always));
        let signed = |formula| if is_always { Formula::Not(Box::new(formula)) } else { formula };
        Ok(signed(Formula::Within(deadline, Box::new(signed(operand)))))
    }

    /// `var` is the trace that the operator at `node` reads, if there is just one.
    fn check_timed(&self, node: &Node, var: Option<Var>) -> Result<Var, Diagnostic> {
        if self.resolver.draft.clock.step_every.is_some() {
            return Err(node
                .error("a timed operator cannot be used under `step every`, whose empty steps have no time")
                .with_help("there each step is one interval, so count them with `X` or `Y`"));
        }
        var.ok_or_else(|| {
            node.error("what stands under a timed operator reads the fields of one trace")
                .with_help("each trace has its own times; compare the traces outside it")
        })
    }

    pub(super) fn first_variable(&self, node: &Node) -> Option<Var> {
        let own = match &node.kind {
            Kind::Path(segments) => self.variable(segments[0].word()),
            Kind::On(variable) => self.variable(Some(variable)),
            _ => None,
        };
        own.or_else(|| node.operands.iter().find_map(|operand| self.first_variable(operand)))
    }

    pub(super) fn aggregate(&mut self, measure: Measure, call: &Node) -> Result<Expr<TraceTerm>, Diagnostic> {
        let (written, name) = (WrittenAggregate::read(measure, call)?, measure.name());
        if let Some(key) = written.by {
            return Err(key
                .error(format!("`{name}` with `by` reads all records, so it stands only in a line"))
                .with_help(format!(
                    "write `let n = {name}(... by KEY)` above, and read `{}.n` here",
                    self.variables[0]
                )));
        }
        let of = match measure {
            Measure::Distinct => as_one(values(written.of.items(), self)?, written.of)?,
            _ => value(written.of, self)?,
        };
        let var = match traces(of.leaves().into_iter().copied()) {
            Traces::One(var) => var,
            Traces::None if self.variables.len() == 1 => 0,
            _ => {
                return Err(written
                    .of
                    .error(format!("`{name}` reads the fields of one trace"))
                    .with_help(format!("write `{name}({}.FIELD)`", self.variables[0])));
            }
        };
        let slot = self.resolver.aggregate(&written, without_variables(&of), call)?;
        Ok(Expr::Leaf(TraceTerm::Field(var, slot)))
    }
}

fn without_variables(expr: &Expr<TraceTerm>) -> Expr<SlotId> {
    expr.map(|term| term.slot().expect("callers pass only fields"))
}

/// A formula with no temporal operator, on the fields of one trace, as a condition on a record.
fn on_record(formula: &Formula) -> Expr<SlotId> {
    let not = |formula: &Formula| Expr::Not(Box::new(on_record(formula)));
    match formula {
        Formula::Atom(expr) => without_variables(expr),
        Formula::Not(operand) => not(operand),
        Formula::And(operands) => Expr::And(operands.iter().map(on_record).collect()),
        Formula::Or(operands) => Expr::Or(operands.iter().map(on_record).collect()),
        Formula::Implies(sides) => Expr::Or(vec![not(&sides[0]), on_record(&sides[1])]),
        Formula::Iff(sides) => Expr::Compare(Comparison::Equal, Box::new(sides.each_ref().map(not))),
        _ => unreachable!("past operators on one trace are fields by now, and future ones were refused"),
    }
}
