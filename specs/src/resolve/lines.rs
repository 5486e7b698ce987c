//! The shaping lines.

use std::collections::BTreeSet;

use super::Resolver;
use super::expand::refuse_constant;
use super::value::{value, values};
use crate::syntax::{Kind, Node, Segment, Statement, StatementKind, Timer};
use crate::{Diagnostic, Expr, Line, Quantifier, ROW, SlotId, Span, TIME};

impl Resolver {
    pub(super) fn line(&mut self, statement: &Statement) -> Result<(), Diagnostic> {
        let span = &statement.span;
        let operands: Vec<_> =
            statement.operands.iter().map(|node| self.definitions.expand(node)).collect::<Result<_, _>>()?;
        self.draft.size += 1 + operands.iter().map(Node::size).sum::<usize>();
        let items: Vec<_> = operands.iter().flat_map(Node::items).cloned().collect();
        if items.is_empty() && !operands.is_empty() {
            return Err(operands[0].error("this list is empty").with_help("name at least one field"));
        }
        let line = match &statement.kind {
            StatementKind::Let(name) if name.span.as_str().starts_with('$') => {
                return Err(Diagnostic::new("names that start with `$` are built in", name.span.clone())
                    .with_help("choose another name; a `time` line sets `$time`"));
            }
            StatementKind::Let(name) => {
                let expr = value(&operands[0], self)?;
                let slot = self.new_slot(name.text.to_string());
                self.draft.bindings.insert(name.text.to_string(), slot);
                Line::Let(slot, expr)
            }
            StatementKind::Join(join) => self.join(join, &operands[0], span)?,
            StatementKind::Where => Line::Where(value(&operands[0], self)?),
            StatementKind::Repeat => Line::Repeat(value(&operands[0], self)?),
            StatementKind::StartWhen => Line::StartWhen(value(&operands[0], self)?),
            StatementKind::EndWhen => Line::EndWhen(value(&operands[0], self)?),
            StatementKind::Time { pattern } => self.time(&items, pattern.clone())?,
            StatementKind::TraceBy => self.trace_by(&items, span)?,
            StatementKind::DropRepeats if self.draft.trace_by().is_none() => {
                return Err(Diagnostic::new(
                    "repeats are found within a trace, but there are no traces yet",
                    span.clone(),
                )
                .with_help("put `trace by` above this line"));
            }
            StatementKind::DropRepeats => Line::DropRepeats(self.field_values(&items)?),
            StatementKind::Timer(timer) => return self.timer(*timer, operands.first(), span),
            StatementKind::ReportBy => {
                let exprs = self.field_values(&items)?;
                self.draft.report_by = exprs.into_iter().map(|expr| self.slot_for(expr, span)).collect();
                return Ok(());
            }
            StatementKind::Show | StatementKind::EpochBy | StatementKind::ProblemBy => {
                return self.triage_line(&statement.kind, &items, span);
            }
            StatementKind::Optional => return paths(&items).map(|paths| self.optional.extend(paths)),
            StatementKind::Redact => return paths(&items).map(|paths| self.secrets.extend(paths)),
            other => unreachable!("{other:?} is not a shaping line"),
        };
        if !matches!(line, Line::Let(..) | Line::Time { .. }) {
            self.draft.remembered.clear();
            self.draft.summarised.clear();
        }
        self.draft.lines.push((line, span.clone()));
        Ok(())
    }

    pub(super) fn field_values(&mut self, nodes: &[Node]) -> Result<Vec<Expr<SlotId>>, Diagnostic> {
        nodes.iter().try_for_each(refuse_constant)?;
        values(nodes, self)
    }

    fn time(&mut self, parts: &[Node], pattern: Option<String>) -> Result<Line, Diagnostic> {
        if let Some(extra) = parts.get(2) {
            return Err(extra.error("`time` takes one value, or a date and a time of day"));
        }
        let parts = self.field_values(parts)?;
        let slot = self.new_slot(TIME.into());
        self.draft.bindings.insert(TIME.into(), slot);
        self.draft.clock.time = Some(slot);
        Ok(Line::Time { slot, parts, pattern })
    }

    fn trace_by(&mut self, keys: &[Node], span: &Span) -> Result<Line, Diagnostic> {
        let line = match keys {
            [only] if only.word() == Some(ROW) => Line::TraceByRow,
            [Node { kind: Kind::Constant(constant), .. }] => Line::TraceBy(vec![Expr::Constant(constant.clone())]),
            _ => Line::TraceBy(self.field_values(keys)?),
        };
        if let Some(inherited) = self.draft.trace_by() {
            let reads_trace = |(line, _): &(Line, Span)| match line {
                Line::Summarise(_, summary) => !summary.is_keyed(),
                other => matches!(other, Line::Remember(..) | Line::DropRepeats(_)),
            };
            if self.draft.lines.iter().any(reads_trace) {
                return Err(Diagnostic::new("lines above already look back within other traces", span.clone())
                    .with_help("move them, with their `trace by`, into a scope of their own"));
            }
            self.draft.lines.remove(inherited);
        }
        self.check_trace_key(&line)?;
        Ok(line)
    }

    fn timer(&mut self, timer: Timer, duration: Option<&Node>, span: &Span) -> Result<(), Diagnostic> {
        let seconds = match duration {
            None => f64::INFINITY,
            Some(node) => match value(node, self)? {
                Expr::Constant(constant) if let Some(seconds @ 1e-9..=1e12) = constant.as_f64() => seconds,
                _ => {
                    return Err(node
                        .error("expected a positive duration")
                        .with_help("write one such as `30s` or `10m`"));
                }
            },
        };
        let clock = &mut self.draft.clock;
        *match timer {
            Timer::StepEvery => &mut clock.step_every,
            Timer::EndAfter => &mut clock.end_after,
            Timer::Window => &mut clock.window,
            Timer::OrderByTime => &mut clock.lateness,
            Timer::Retain => &mut self.retain,
        } = Some(seconds);
        if timer != Timer::Retain {
            self.draft.clock_line.get_or_insert_with(|| span.clone());
        }
        Ok(())
    }

    /// Gives each bare `drop repeats` what the scope's properties read.
    pub(super) fn fill_drop_repeats(&mut self) -> Result<(), Diagnostic> {
        let bare = |(line, _): &(Line, Span)| matches!(line, Line::DropRepeats(of) if of.is_empty());
        let Some(place) = self.draft.lines.iter().position(bare) else { return Ok(()) };
        let mut read: BTreeSet<SlotId> = self.draft.observed.iter().copied().collect();
        read.extend(self.draft.independences.iter().flat_map(crate::Independence::slots));
        for property in &self.draft.properties {
            read.extend(property.body.terms().iter().filter_map(|term| term.slot()));
            if let Quantifier::Counting { by, .. } = property.quantifier {
                read.extend(by);
            }
        }
        // A value that a property lifted into a line below changes only when what it is made of does.
        for (line, _) in self.draft.lines[place..].iter().rev() {
            match line {
                Line::Remember(slot, _, of) if read.remove(slot) => read.extend(of.leaves()),
                Line::Summarise(..) | Line::Join(_) if line.targets().iter().any(|slot| read.contains(slot)) => {
                    read.retain(|slot| !line.targets().contains(slot));
                    read.extend(line.inputs());
                }
                Line::Let(slot, of)
                    if !self.draft.bindings.contains_key(self.slot_name(*slot)) && read.remove(slot) =>
                {
                    read.extend(of.leaves());
                }
                Line::Let(slot, _) | Line::Time { slot, .. } if read.contains(slot) => {
                    let message =
                        format!("the properties read `{}`, which is set below this line", self.slot_name(*slot));
                    return Err(Diagnostic::new(message, self.draft.lines[place].1.clone())
                        .with_help("move this line down, or name the fields with `drop repeats of FIELD`"));
                }
                _ => {}
            }
        }
        if read.is_empty() {
            return Err(Diagnostic::new(
                "the properties read no field that could repeat",
                self.draft.lines[place].1.clone(),
            )
            .with_help("name the fields with `drop repeats of FIELD`"));
        }
        self.draft.lines[place].0 = Line::DropRepeats(read.into_iter().map(Expr::Leaf).collect());
        self.fill_drop_repeats()
    }
}

fn paths(nodes: &[Node]) -> Result<Vec<(String, Span)>, Diagnostic> {
    let path = |node: &Node| match &node.kind {
        Kind::Path(segments) => Ok((Segment::join(segments), node.span.clone())),
        _ => Err(node.error("expected a field's name").with_help("quote an unusual name, as in `[\"user-agent\"]`")),
    };
    nodes.iter().map(path).collect()
}
