//! A scope's lines, split into what any thread can compute and what must see records in order.

use std::sync::Arc;

use hypermon_audit::{Screen, screens};
use hypermon_specs::{Clock, Expr, Line, Memory, Quantifier, ROW, Scope, SlotId, Spec, TimeReader, Value};

use super::identity::{Identities, digest};
use super::numeric::{self, Numeric};

/// The slots that a scope's steps hold, in order.
pub fn kept_slots(scope: &Scope) -> Vec<SlotId> {
    let mut slots = [compared_slots(scope), scope.observed.clone()].concat();
    slots.sort_unstable();
    slots.dedup();
    slots
}

/// Those of them that properties and their findings read, in order.
pub(crate) fn compared_slots(scope: &Scope) -> Vec<SlotId> {
    let mut slots: Vec<SlotId> = scope.report_by.iter().chain(&scope.clock.time).copied().collect();
    slots.extend(scope.triage.carried());
    slots.extend(scope.independences.iter().flat_map(|property| property.slots()));
    for property in &scope.properties {
        slots.extend(property.body.terms().iter().filter_map(|term| term.slot()));
        if let Quantifier::Counting { by, .. } = property.quantifier {
            slots.extend(by);
        }
    }
    slots.sort_unstable();
    slots.dedup();
    slots
}

/// A line that needs nothing but the record.
pub(super) enum RecordOp {
    Let(usize, Expr<usize>),
    Where(Expr<usize>),
    Time(usize, Vec<Expr<usize>>, Result<TimeReader, String>),
}

/// A line that needs the record's trace.
pub(super) enum TraceOp {
    Record(RecordOp),
    Repeat(Expr<usize>),
    /// With its bit in the set of `start when` lines that a trace has met.
    Start(u32, Expr<usize>),
    End(Expr<usize>),
    Remember {
        slot: usize,
        memory: Memory,
        expr: Expr<usize>,
        cell: usize,
    },
    /// Its cells are whether there was an event before, and then that event's values.
    DropRepeats {
        exprs: Vec<Expr<usize>>,
        first_cell: usize,
    },
}

impl RecordOp {
    /// The place that it sets.
    pub fn target(&self) -> Option<usize> {
        match self {
            Self::Let(place, _) | Self::Time(place, ..) => Some(*place),
            Self::Where(_) => None,
        }
    }

    fn expression(&self) -> Option<&Expr<usize>> {
        match self {
            Self::Let(_, expr) | Self::Where(expr) => Some(expr),
            Self::Time(..) => None,
        }
    }

    /// Whether the record goes on. An error says why its time cannot be read.
    #[inline]
    pub fn apply(&self, values: &mut [Value]) -> Result<bool, String> {
        let read = |&place: &usize| values[place].clone();
        match self {
            Self::Let(place, expr) => values[*place] = expr.evaluate(&read),
            Self::Where(expr) => return Ok(expr.holds(&read)),
            Self::Time(place, parts, reader) => {
                let parts: smallvec::SmallVec<[Value; 2]> = parts.iter().map(|part| part.evaluate(&read)).collect();
                let untimed = parts.iter().all(Value::is_null);
                values[*place] = if untimed { Value::Null } else { reader.as_ref()?.read(&parts)?.into() };
            }
        }
        Ok(true)
    }
}

/// The ordered stage works on a *frame*: the kept slots, then the others that it touches.
pub(crate) struct Program {
    pub identity: Arc<str>,
    /// The identities of the frame's slots.
    pub columns: Arc<[String]>,
    pub kept: usize,
    pub(super) slots: usize,
    /// On all slots, before the frame is cut from them.
    pub(super) stateless: Vec<RecordOp>,
    pub(super) numeric: Vec<Numeric>,
    pub(super) screens: Vec<Screen>,
    /// Per place in the frame, its slot and whether it is redacted.
    pub(super) frame: Vec<(SlotId, bool)>,
    /// Set if the frame is just the slots in another order: the swaps that bring them into it.
    pub(super) swaps: Option<Vec<(usize, usize)>>,
    pub(super) row: Option<usize>,
    /// What depends on `$row`.
    pub(super) numbered: Vec<RecordOp>,
    /// `None` makes each record a trace.
    pub(super) key: Option<Vec<usize>>,
    pub(super) stateful: Vec<TraceOp>,
    /// The identities of the cells that each trace remembers.
    pub(super) cells: Vec<String>,
    /// With its time as a place in the frame.
    pub(super) clock: Clock,
    pub(super) retain: Option<f64>,
}

/// The earliest stage at which a slot is known.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Stateless,
    Numbered,
    Stateful,
}

struct Compiler {
    program: Program,
    identities: Identities,
    stages: Vec<Stage>,
    redacted: Vec<bool>,
}

impl Program {
    pub fn new(spec: &Spec, scope: &Scope) -> Self {
        let (identities, kept) = (Identities::new(scope), kept_slots(scope));
        let program = Self {
            identity: identities.scope.as_str().into(),
            columns: Arc::default(),
            kept: kept.len(),
            slots: 0,
            stateless: Vec::new(),
            numeric: Vec::new(),
            screens: screens(scope),
            frame: Vec::new(),
            swaps: None,
            row: None,
            numbered: Vec::new(),
            key: None,
            stateful: Vec::new(),
            cells: Vec::new(),
            clock: scope.clock.clone(),
            retain: spec.retain,
        };
        let redacted = scope.slots.iter().map(|slot| slot.redacted).collect();
        let mut compiler =
            Compiler { program, identities, stages: vec![Stage::Stateless; scope.slots.len()], redacted };
        kept.into_iter().for_each(|slot| _ = compiler.place(slot));
        compiler.program.clock.time = scope.clock.time.map(|slot| compiler.place(slot));
        if let Some(slot) = spec.fields.iter().position(|field| field.path == ROW) {
            compiler.stages[slot] = Stage::Numbered;
            compiler.program.row = Some(compiler.place(slot));
        }
        scope.lines.iter().for_each(|line| compiler.add(line));
        let Compiler { program, identities, stages, .. } = compiler;
        let columns = program.frame.iter().map(|&(slot, _)| identities.slots[slot].clone()).collect();
        let numeric = numeric::find(scope, &program.stateless.iter().map(RecordOp::expression).collect::<Vec<_>>());
        let swaps = program.swaps(stages.len());
        Self { columns, slots: stages.len(), numeric, swaps, ..program }
    }

    fn swaps(&self, slots: usize) -> Option<Vec<(usize, usize)>> {
        if !self.stateless.is_empty() || self.frame.len() != slots || self.frame.iter().any(|&(_, redacted)| redacted) {
            return None;
        }
        let (mut order, mut swaps): (Vec<SlotId>, _) = ((0..slots).collect(), Vec::new());
        for (place, &(slot, _)) in self.frame.iter().enumerate() {
            let from = order.iter().position(|&known| known == slot)?;
            order.swap(place, from);
            swaps.extend((place != from).then_some((place, from)));
        }
        Some(swaps)
    }

    /// Whether a record does nothing to its run but become the next step.
    #[inline(always)]
    pub(super) fn is_plain(&self) -> bool {
        self.stateful.is_empty() && self.row.is_none() && self.clock.time.is_none() && !self.clock.is_running()
    }

    /// Where the frame holds the trace key; `None` if each record is a trace.
    pub fn key_columns(&self) -> Option<&[usize]> {
        self.key.as_deref()
    }

    /// Whether the trace key is unknown until the record has its `$row`.
    pub fn key_reads_row(&self) -> bool {
        let mut numbered = self.numbered.iter().filter_map(RecordOp::target).chain(self.row);
        numbered.any(|column| self.key.iter().flatten().any(|&key| key == column))
    }
}

impl Compiler {
    fn place(&mut self, slot: SlotId) -> usize {
        let frame = &mut self.program.frame;
        frame.iter().position(|&(known, _)| known == slot).unwrap_or_else(|| {
            frame.push((slot, self.redacted[slot]));
            frame.len() - 1
        })
    }

    fn stage<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr<SlotId>>) -> Stage {
        exprs.into_iter().flat_map(Expr::leaves).map(|&slot| self.stages[slot]).max().unwrap_or(Stage::Stateless)
    }

    /// The slot that holds `expr`. Computing it early saves the ordered stage the work, and keeps what it reads out of the frame.
    fn slot_of(&mut self, expr: &Expr<SlotId>) -> SlotId {
        if let Expr::Leaf(slot) = expr {
            return *slot;
        }
        self.identities.slots.push(digest(&self.identities.spell(expr)));
        self.redacted.push(expr.leaves().into_iter().any(|&slot| self.redacted[slot]));
        self.stages.push(Stage::Stateless);
        self.add(&Line::Let(self.stages.len() - 1, expr.clone()));
        self.stages.len() - 1
    }

    fn in_frame(&mut self, expr: &Expr<SlotId>) -> Expr<usize> {
        let slot = self.slot_of(expr);
        Expr::Leaf(self.place(slot))
    }

    /// `expr` as a Boolean, which stays true or false if what it reads is redacted.
    fn condition(&mut self, expr: &Expr<SlotId>) -> Expr<usize> {
        self.in_frame(&Expr::And(vec![expr.clone()]))
    }

    fn record_op(&mut self, stage: Stage, op: impl FnOnce(&mut dyn FnMut(&SlotId) -> usize) -> RecordOp) {
        let op = op(&mut |&slot| if stage == Stage::Stateless { slot } else { self.place(slot) });
        match stage {
            Stage::Stateless => self.program.stateless.push(op),
            Stage::Numbered => self.program.numbered.push(op),
            Stage::Stateful => self.program.stateful.push(TraceOp::Record(op)),
        }
    }

    fn add(&mut self, line: &Line) {
        let op = match line {
            Line::Let(slot, expr) => {
                self.stages[*slot] = self.stage([expr]);
                return self.record_op(self.stages[*slot], |place| RecordOp::Let(place(slot), expr.map(place)));
            }
            Line::Time { slot, parts, pattern } => {
                self.stages[*slot] = self.stage(parts);
                let reader = TimeReader::new(pattern.as_deref());
                return self.record_op(self.stages[*slot], |place| {
                    RecordOp::Time(place(slot), parts.iter().map(|part| part.map(&mut *place)).collect(), reader)
                });
            }
            // A record may be dropped early only if no line before has to see it in its trace.
            Line::Where(expr) if self.program.stateful.iter().all(|op| matches!(op, TraceOp::Repeat(_))) => {
                return self.record_op(self.stage([expr]), |place| RecordOp::Where(expr.map(place)));
            }
            Line::Where(expr) => TraceOp::Record(RecordOp::Where(self.condition(expr))),
            Line::TraceBy(exprs) => {
                let slots: Vec<SlotId> = exprs.iter().map(|expr| self.slot_of(expr)).collect();
                self.program.key = Some(slots.into_iter().map(|slot| self.place(slot)).collect());
                return;
            }
            Line::TraceByRow => return,
            Line::Repeat(expr) => TraceOp::Repeat(self.in_frame(expr)),
            Line::StartWhen(expr) => {
                let earlier = self.program.stateful.iter().filter(|op| matches!(op, TraceOp::Start(..))).count();
                TraceOp::Start(earlier as u32, self.condition(expr))
            }
            Line::EndWhen(expr) => TraceOp::End(self.condition(expr)),
            Line::Remember(slot, memory, expr) => {
                self.stages[*slot] = Stage::Stateful;
                self.program.cells.push(self.identities.slots[*slot].clone());
                TraceOp::Remember {
                    slot: self.place(*slot),
                    memory: *memory,
                    expr: self.in_frame(expr),
                    cell: self.program.cells.len() - 1,
                }
            }
            Line::DropRepeats(exprs) => {
                let first_cell = self.program.cells.len();
                let earlier =
                    self.program.stateful.iter().filter(|op| matches!(op, TraceOp::DropRepeats { .. })).count();
                self.program.cells.extend((0..=exprs.len()).map(|cell| format!("repeats {earlier} {cell}")));
                TraceOp::DropRepeats { exprs: exprs.iter().map(|expr| self.in_frame(expr)).collect(), first_cell }
            }
        };
        self.program.stateful.push(op);
    }
}
