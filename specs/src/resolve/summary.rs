//! Aggregates and past operators where they read records. Each is lifted out of its expression into a line of its own.

use super::Resolver;
use super::expand::refuse_constant;
use super::value::{value, values};
use crate::reads::sources_in;
use crate::syntax::{Infix, Kind, Node, Prefix};
use crate::{Aggregate, Diagnostic, Expr, Function, Line, Measure, Past, Period, SlotId, Summary, nanos};

/// The parts of `count(OF within PERIOD by KEY)`.
pub(super) struct WrittenAggregate<'a> {
    pub measure: Measure,
    pub of: &'a Node,
    pub within: Option<&'a Node>,
    pub by: Option<&'a Node>,
}

impl<'a> WrittenAggregate<'a> {
    pub fn read(measure: Measure, call: &'a Node) -> Result<Self, Diagnostic> {
        let (mut arguments, mut within, mut by) = (Vec::new(), None, None);
        for operand in &call.operands {
            let (clause, word) = match operand.kind {
                Kind::Within => (&mut within, "within"),
                Kind::By => (&mut by, "by"),
                _ => {
                    arguments.push(operand);
                    continue;
                }
            };
            if clause.replace(&operand.operands[0]).is_some() {
                return Err(operand.error(format!("this is a second `{word}`")).with_help("keep one"));
            }
        }
        let name = measure.name();
        let [of] = arguments[..] else {
            let example = if measure == Measure::Count { "count(true)" } else { &format!("{name}(FIELD)") };
            return Err(call.error(format!("`{name}` takes 1 argument, not {}", arguments.len())).with_help(format!(
                "write `{example}`; `within 5m` and `by KEY` or `by [A, B]` may follow the argument, with no comma"
            )));
        };
        if matches!(of.kind, Kind::Text(_)) {
            refuse_constant(of)?;
        }
        Ok(Self { measure, of, within, by })
    }
}

/// The operator at the root of `node`, if it looks back.
pub(super) fn past(node: &Node) -> Option<Past> {
    match node.kind {
        Kind::Prefix(Prefix::Past(past)) => Some(past),
        Kind::Infix(Infix::Since) => Some(Past::Since),
        _ => None,
    }
}

/// Several values as one, which is null if all of them are.
pub(super) fn as_one<L>(mut values: Vec<Expr<L>>, written: &Node) -> Result<Expr<L>, Diagnostic> {
    match values.len() {
        0 => Err(written.error("this list is empty").with_help("name at least one field")),
        1 => Ok(values.remove(0)),
        _ => Ok(Expr::Call(Function::Tuple, values)),
    }
}

impl Resolver {
    /// Reads what follows `within`. From here on the scope's events need a time.
    pub(super) fn period(&mut self, written: &Node) -> Result<Period, Diagnostic> {
        let seconds = if let Ok(Expr::Constant(constant)) = value(written, self) { constant.as_f64() } else { None };
        let Some(seconds @ 0.0..=1e9) = seconds else {
            return Err(written
                .error("expected a duration")
                .with_help("write one such as `30s` or `10m`, up to 30 years"));
        };
        self.draft.clock.has_periods = true;
        self.draft.clock_line.get_or_insert_with(|| written.span.clone());
        Ok(Period(nanos(seconds)))
    }

    pub(super) fn aggregate_in_line(&mut self, measure: Measure, call: &Node) -> Result<SlotId, Diagnostic> {
        let written = WrittenAggregate::read(measure, call)?;
        let of = match measure {
            Measure::Distinct => as_one(values(written.of.items(), self)?, written.of)?,
            _ => value(written.of, self)?,
        };
        self.aggregate(&written, of, call)
    }

    /// `of` is the meaning of `written.of`.
    pub(super) fn aggregate(
        &mut self,
        written: &WrittenAggregate<'_>,
        of: Expr<SlotId>,
        call: &Node,
    ) -> Result<SlotId, Diagnostic> {
        let within = written.within.map(|period| self.period(period)).transpose()?;
        if let Some((Period(0), period)) = within.zip(written.within) {
            return Err(period.error("this window would hold no event").with_help("write one such as `30s` or `10m`"));
        }
        let by = written.by.map(|key| as_one(self.field_values(key.items())?, key)).transpose()?;
        self.summarise(Summary::Aggregate(Aggregate { measure: written.measure, of, within, by }), call)
    }

    pub(super) fn past_in_line(&mut self, past: Past, node: &Node) -> Result<Expr<SlotId>, Diagnostic> {
        let operands = values(node.subjects(), self)?;
        self.look_back(past, operands, node)
    }

    /// The value of the past operator at `node`, whose operands mean `operands`.
    pub(super) fn look_back(
        &mut self,
        past: Past,
        mut operands: Vec<Expr<SlotId>>,
        node: &Node,
    ) -> Result<Expr<SlotId>, Diagnostic> {
        let Some(period) = node.period() else {
            return self.summarise(Summary::Past(past, operands), node).map(Expr::Leaf);
        };
        let period = self.period(period)?;
        let signed = |expr| if past == Past::Historically { Expr::Not(Box::new(expr)) } else { expr };
        let slot = self.summarise(Summary::Recently(period, signed(operands.remove(0))), node)?;
        Ok(signed(Expr::Leaf(slot)))
    }

    fn summarise(&mut self, summary: Summary, written: &Node) -> Result<SlotId, Diagnostic> {
        if let Some(&slot) = self.draft.summarised.get(&summary) {
            return Ok(slot);
        }
        if !summary.is_keyed() && self.draft.trace_by().is_none() {
            let other_way = if matches!(summary, Summary::Aggregate(_)) { ", or add `by KEY`" } else { "" };
            return Err(written
                .error("this looks back within a trace, but there are no traces yet")
                .with_help(format!("put `trace by` above this line{other_way}")));
        }
        let slot = self.new_slot(summary.spell(&|&slot| self.slot_name(slot).to_owned()));
        self.draft.lines.push((Line::Summarise(slot, summary.clone()), written.span.clone()));
        self.draft.summarised.insert(summary, slot);
        Ok(slot)
    }

    /// `start when` and `end when` need the trace, so they cannot stand above a key that waits for an aggregate.
    pub(super) fn check_trace_key(&self, trace_by: &Line) -> Result<(), Diagnostic> {
        let lines = &self.draft.lines;
        let needs_trace = |line: &Line| matches!(line, Line::StartWhen(_) | Line::EndWhen(_));
        let Some(first) = lines.iter().position(|(line, _)| needs_trace(line)) else { return Ok(()) };
        let needed = sources_in(lines.iter().map(|(line, _)| line), trace_by.inputs());
        if lines.iter().any(|(line, _)| matches!(line, Line::Summarise(slot, _) if needed.contains(slot))) {
            return Err(Diagnostic::new(
                "this line needs the trace, whose key is not known yet",
                lines[first].1.clone(),
            )
            .with_help("move it below `trace by`"));
        }
        Ok(())
    }
}
