//! A scope's lines, split into what any thread can compute and what must see records in order.

use std::sync::Arc;

use hypermon_audit::{Screen, screens};
use hypermon_specs::{
    Aggregate, Clock, Expr, Formula, Join, Line, Measure, Quantifier, ROW, Scope, SlotId, Spec, Summary, Table,
    TimeReader,
};

use super::identity::{Identities, digest};
use super::numeric::{self, Numeric};
use super::ops::{Lookup, OrderedOp, RecordOp, TraceOp, joins_and_first_readers};
use super::summary::Method;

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
        slots.extend(scope.aggregates_to_show(property));
        slots.extend(property.body.terms().iter().filter_map(|term| term.slot()));
        if let Quantifier::Counting { by, .. } = property.quantifier {
            slots.extend(by);
        }
    }
    slots.sort_unstable();
    slots.dedup();
    slots
}

fn reads_before_and_after(scope: &Scope) -> bool {
    let looks_back = |line: &Line| matches!(line, Line::Summarise(_, Summary::Past(..) | Summary::Recently(..)));
    let is_timed_or_past = |part: &Formula| part.is_deadline() || matches!(part, Formula::Past(..));
    scope.lines.iter().any(looks_back) || scope.properties.iter().any(|property| property.body.has(&is_timed_or_past))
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
    /// The place of each `join` among `stateless`, and that of the first line to read its row. A record that is dropped
    /// before that has missed nothing.
    pub(super) joins: Vec<(usize, usize)>,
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
    /// So many of `stateful` run before the record's trace is looked up, since an aggregate stands above `trace by`.
    pub(super) untraced: usize,
    /// The identities of the cells that each trace remembers.
    pub(super) cells: Vec<String>,
    /// The aggregates of each trace, and those with `by`, each with its identity.
    pub(super) trace_tallies: Vec<(String, Method)>,
    pub(super) keyed_tallies: Vec<(String, Method)>,
    pub(super) has_deadlines: bool,
    /// Whether it has times, does not sort by them, and has an operator that takes a trace's order to be theirs.
    pub(super) trusts_order: bool,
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

struct Compiler<'a> {
    tables: &'a [Table],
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
            joins: Vec::new(),
            frame: Vec::new(),
            swaps: None,
            row: None,
            numbered: Vec::new(),
            key: None,
            stateful: Vec::new(),
            untraced: 0,
            cells: Vec::new(),
            trace_tallies: Vec::new(),
            keyed_tallies: Vec::new(),
            has_deadlines: scope.properties.iter().any(|property| property.body.has(&Formula::is_deadline)),
            trusts_order: scope.clock.time.is_some() && scope.clock.lateness.is_none() && reads_before_and_after(scope),
            clock: scope.clock.clone(),
            retain: spec.retain,
        };
        let redacted = scope.slots.iter().map(|slot| slot.redacted).collect();
        let mut compiler = Compiler {
            tables: &spec.tables,
            program,
            identities,
            stages: vec![Stage::Stateless; scope.slots.len()],
            redacted,
        };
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
        let joins = joins_and_first_readers(&program.stateless);
        Self { columns, slots: stages.len(), joins, numeric, swaps, ..program }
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

    /// The columns of the key, if the program is *plain*: a record does nothing to its run but become the next step.
    #[inline(always)]
    pub(super) fn plain_key(&self) -> Option<&[usize]> {
        let is_plain =
            self.stateful.is_empty() && self.row.is_none() && self.clock.time.is_none() && !self.clock.is_running();
        self.key.as_deref().filter(|_| is_plain)
    }

    /// Where the frame holds the trace key; `None` if each record is a trace.
    pub fn key_columns(&self) -> Option<&[usize]> {
        self.key.as_deref()
    }

    /// Whether the trace key is unknown until the records are in order, since it reads `$row` or an aggregate.
    pub fn key_needs_order(&self) -> bool {
        let mut numbered = self.numbered.iter().flat_map(RecordOp::targets).chain(&self.row);
        self.untraced > 0 || numbered.any(|column| self.key.iter().flatten().any(|key| key == column))
    }

    /// Whether some aggregate reads the records of all traces.
    pub fn has_keyed_aggregates(&self) -> bool {
        !self.keyed_tallies.is_empty()
    }
}

impl Compiler<'_> {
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

    /// The column of the frame that holds `expr`.
    fn column(&mut self, expr: &Expr<SlotId>) -> usize {
        let slot = self.slot_of(expr);
        self.place(slot)
    }

    fn in_frame(&mut self, expr: &Expr<SlotId>) -> Expr<usize> {
        Expr::Leaf(self.column(expr))
    }

    /// That of `expr` as a Boolean, which stays true or false if what it reads is redacted.
    fn condition_column(&mut self, expr: &Expr<SlotId>) -> usize {
        self.column(&Expr::And(vec![expr.clone()]))
    }

    fn condition(&mut self, expr: &Expr<SlotId>) -> Expr<usize> {
        Expr::Leaf(self.condition_column(expr))
    }

    fn record_op(&mut self, stage: Stage, op: impl FnOnce(&mut dyn FnMut(&SlotId) -> usize) -> RecordOp) {
        let op = op(&mut |&slot| if stage == Stage::Stateless { slot } else { self.place(slot) });
        match stage {
            Stage::Stateless => self.program.stateless.push(op),
            Stage::Numbered => self.program.numbered.push(op),
            Stage::Stateful => self.program.stateful.push(TraceOp::Ordered(OrderedOp::Record(op))),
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
            Line::Where(expr)
                if self.program.stateful.iter().all(|op| matches!(op, TraceOp::Ordered(OrderedOp::Repeat(_)))) =>
            {
                return self.record_op(self.stage([expr]), |place| RecordOp::Where(expr.map(place)));
            }
            Line::Where(expr) => TraceOp::Ordered(OrderedOp::Record(RecordOp::Where(self.condition(expr)))),
            Line::TraceBy(exprs) => {
                let slots: Vec<SlotId> = exprs.iter().map(|expr| self.slot_of(expr)).collect();
                self.program.key = Some(slots.into_iter().map(|slot| self.place(slot)).collect());
                return self.note_untraced();
            }
            Line::TraceByRow => return self.note_untraced(),
            Line::Join(join) => return self.join(join),
            Line::Summarise(slot, summary) => self.summarise(*slot, summary),
            Line::Repeat(expr) => TraceOp::Ordered(OrderedOp::Repeat(self.in_frame(expr))),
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

    /// Called at `trace by`. An aggregate above it counts the records that have no key too, and may give the key.
    fn note_untraced(&mut self) {
        if self.program.has_keyed_aggregates() {
            self.program.untraced =
                self.program.stateful.iter().take_while(|op| matches!(op, TraceOp::Ordered(_))).count();
        }
    }

    fn join(&mut self, join: &Join) {
        let stage = self.stage([&join.key]);
        let slots: Vec<SlotId> = [join.found].into_iter().chain(join.columns.iter().map(|&(slot, _)| slot)).collect();
        for &slot in &slots {
            self.stages[slot] = stage;
        }
        let table = self.tables[join.table].clone();
        let columns = join.columns.iter().map(|&(_, column)| column).collect();
        self.record_op(stage, |place| {
            let targets = slots.iter().map(&mut *place).collect();
            RecordOp::Join(Box::new(Lookup { table, key: join.key.map(place), targets, columns }))
        });
    }

    fn summarise(&mut self, target: SlotId, summary: &Summary) -> TraceOp {
        self.stages[target] = Stage::Stateful;
        let identity = self.identities.slots[target].clone();
        let slot = self.place(target);
        let cell = self.program.cells.len();
        match summary {
            Summary::Past(past, operands) => {
                self.program.cells.push(identity);
                let columns: Vec<usize> = operands.iter().map(|operand| self.condition_column(operand)).collect();
                TraceOp::Past { slot, past: *past, operands: [columns[0], columns[columns.len() - 1]], cell }
            }
            Summary::Recently(period, of) => {
                self.program.cells.push(identity);
                TraceOp::Recently { slot, period: *period, of: self.condition_column(of), cell }
            }
            Summary::Aggregate(Aggregate { measure, of, within, by }) => {
                let of = if *measure == Measure::Count { self.condition_column(of) } else { self.column(of) };
                let method = Method { measure: *measure, within: *within };
                let key = by.as_ref().map(|key| self.column(key));
                let tallies =
                    if key.is_some() { &mut self.program.keyed_tallies } else { &mut self.program.trace_tallies };
                let tally = tallies.len();
                tallies.push((identity, method));
                match key {
                    Some(key) => TraceOp::Ordered(OrderedOp::Aggregate { slot, of, key, tally }),
                    None => TraceOp::Aggregate { slot, of, tally },
                }
            }
        }
    }
}
