//! Notes what a property's conditions and values have come to in single events.

use hypermon_outcome::{ConditionCoverage, Coverage, ValueCoverage};
use hypermon_specs::{Bound, Comparison, Expr, Formula, Property, Quantifier, SlotId, Spec, TraceTerm};
use hypermon_stored as stored;

use crate::ltl::Proposition;
use crate::plan::atoms::{Atoms, Operand, Test};
use crate::store::{Cell, Change, Layout, Store, Term};

pub(crate) struct Readings {
    pub coverage: Coverage,
    /// One for each of the coverage's conditions.
    conditions: Vec<Condition>,
    /// One for each of its values.
    value_columns: Vec<usize>,
    /// The places of the identifiers among those.
    identifiers: Vec<usize>,
    /// Those that it reads, if it reads them only in a trace's first event.
    first_only_columns: Vec<usize>,
}

struct Condition {
    test: Test<Operand>,
    /// Whether the condition is the test, or its negation.
    asserts: bool,
    is_read_at_every_step: bool,
}

impl Condition {
    #[inline(always)]
    fn read(&self, store: &Store, change: &Change, seen: &mut ConditionCoverage) {
        let mut note = |passes: bool| {
            seen.held |= passes == self.asserts;
            seen.failed |= passes != self.asserts;
        };
        let passes = |row| self.test.holds(&store.values, |operand| store.read(change.trace, row, operand.term));
        let mut rows = new_rows(store, change);
        if !self.is_read_at_every_step {
            if store.rows_before(change.trace, change.from) == 0
                && let Some(first) = rows.next()
            {
                note(passes(first));
            }
        } else if let Some((column, constant)) = self.test.column_and_constant() {
            rows.for_each(|row| note(row[column] == constant));
        } else {
            rows.for_each(|row| note(passes(row)));
        }
    }
}

#[inline(always)]
fn new_rows<'a>(store: &'a Store, change: &Change) -> std::slice::ChunksExact<'a, Cell> {
    if change.from + 1 == change.to && !store.is_stepped() {
        let row = change.newest_row(store);
        return row.chunks_exact(row.len());
    }
    store.rows_from(change.trace, store.rows_before(change.trace, change.from))
}

/// Each atom, and whether a temporal operator stands over it.
fn atoms_of<'a>(formula: &'a Formula, is_temporal: bool, found: &mut Vec<(&'a Expr<TraceTerm>, bool)>) {
    if let Formula::Atom(expr) = formula {
        found.push((expr, is_temporal));
    }
    for operand in formula.operands() {
        atoms_of(operand, is_temporal || formula.is_temporal(), found);
    }
}

fn asks_if_null(expr: &Expr<TraceTerm>) -> bool {
    let is_null = |side: &Expr<TraceTerm>| matches!(side, Expr::Constant(value) if value.is_null());
    matches!(expr, Expr::Compare(Comparison::Equal | Comparison::NotEqual, sides) if sides.iter().any(is_null))
}

impl Readings {
    pub fn new(spec: &Spec, scope: usize, property: &Property, layout: &mut Layout) -> Self {
        let mut this = Self {
            coverage: Coverage { compares: property.variables.len() > 1, ..Coverage::default() },
            conditions: Vec::new(),
            value_columns: Vec::new(),
            identifiers: Vec::new(),
            first_only_columns: Vec::new(),
        };
        let slots = &spec.scopes[scope].slots;
        let name = |slot: SlotId| slots[slot].name.clone();
        let asks_for_partners = matches!(property.quantifier, Quantifier::Counting { bound: Bound::AtLeast(_), .. });
        let mut written = Vec::new();
        atoms_of(&property.body, false, &mut written);
        let mut atoms = Atoms::default();
        for (expr, is_temporal) in written {
            let Proposition::Atom(id, asserts) = atoms.proposition(expr, layout) else { continue };
            let atom = &atoms.list[id];
            if atom.vars.count_ones() == 1 && expr.leaves().iter().all(|term| matches!(term, TraceTerm::Field(..))) {
                let spelled = expr.spell(&|term| term.slot().map(name).unwrap_or_default());
                this.add_condition(
                    spelled,
                    Condition { test: atom.test.clone(), asserts, is_read_at_every_step: is_temporal },
                );
            }
            for operand in atom.test.leaves() {
                let (Term::Column(column) | Term::Last(column)) = operand.term else { continue };
                this.first_only_columns.push(column);
                if !asks_if_null(expr) {
                    this.add_value(column, spec, scope, layout);
                }
            }
            if let Test::Equal(Operand { term: Term::Column(left), .. }, Operand { term: Term::Column(right), .. }) =
                atom.test
                && left == right
                && asks_for_partners
                && asserts
                && !is_temporal
            {
                let place = this.add_value(left, spec, scope, layout);
                this.coverage.values[place].null_in = Some(0);
            }
        }
        if let Quantifier::Counting { by: Some(slot), .. } = property.quantifier {
            this.first_only_columns.push(layout.column(slot));
            this.add_value(layout.column(slot), spec, scope, layout);
        }
        // Each window has a first event of its own.
        if property.body.reads_later_steps() || spec.scopes[scope].clock.window.is_some() {
            this.first_only_columns.clear();
        }
        this.identifiers =
            (0..this.value_columns.len()).filter(|&place| this.coverage.values[place].null_in.is_some()).collect();
        this
    }

    fn add_condition(&mut self, spelled: String, condition: Condition) {
        match self.coverage.conditions.iter().position(|known| known.condition == spelled) {
            Some(place) => self.conditions[place].is_read_at_every_step |= condition.is_read_at_every_step,
            None => {
                self.coverage.conditions.push(ConditionCoverage { condition: spelled, held: false, failed: false });
                self.conditions.push(condition);
            }
        }
    }

    /// Returns its place among the values.
    fn add_value(&mut self, column: usize, spec: &Spec, scope: usize, layout: &Layout) -> usize {
        if let Some(place) = self.value_columns.iter().position(|&known| known == column) {
            return place;
        }
        let scope = &spec.scopes[scope];
        let expr = layout.expression(column);
        let mut computed_from = Vec::new();
        if !matches!(expr, Expr::Leaf(slot) if slot < spec.fields.len()) {
            let sources = scope.sources_of(expr.leaves().into_iter().copied());
            computed_from.extend(sources.range(..spec.fields.len()).map(|&slot| spec.fields[slot].path.clone()));
        }
        let value = expr.spell(&|&slot| scope.slots[slot].name.clone());
        self.coverage.values.push(ValueCoverage { value, computed_from, filled: false, null_in: None });
        self.value_columns.push(column);
        self.value_columns.len() - 1
    }

    pub fn read(&mut self, store: &Store, changes: &[Change]) {
        for (condition, seen) in self.conditions.iter().zip(&mut self.coverage.conditions) {
            // What has been seen both ways, or filled, needs no second look.
            for change in changes {
                if seen.held && seen.failed {
                    break;
                }
                condition.read(store, change, seen);
            }
        }
        for (&column, seen) in self.value_columns.iter().zip(&mut self.coverage.values) {
            let fills = |change| new_rows(store, change).any(|row| row[column] != Cell::NULL);
            seen.filled = seen.filled || changes.iter().any(fills);
        }
        if !self.identifiers.is_empty() || !self.first_only_columns.is_empty() {
            changes.iter().for_each(|change| self.read_against_first(store, change));
        }
    }

    fn read_against_first(&mut self, store: &Store, change: &Change) {
        let start = store.rows_before(change.trace, change.from);
        let Some(first) = store.rows(change.trace).next() else { return };
        if start == 0 {
            self.count_null_identifiers(first);
        }
        for row in store.rows_from(change.trace, start.max(1)) {
            let differs = |&column: &usize| row[column] != Cell::NULL && row[column] != first[column];
            self.coverage.unread_events += u64::from(self.first_only_columns.iter().any(differs));
        }
    }

    fn count_null_identifiers(&mut self, row: &[Cell]) {
        let mut nulls = 0;
        for &place in self.identifiers.iter().filter(|&&place| row[self.value_columns[place]] == Cell::NULL) {
            *self.coverage.values[place].null_in.get_or_insert(0) += 1;
            nulls += 1;
        }
        self.coverage.unidentified += u64::from(nulls > 0 && nulls == self.identifiers.len());
    }

    pub fn save(&self) -> stored::Coverage {
        stored::Coverage {
            conditions: self.coverage.conditions.iter().map(|seen| (seen.held, seen.failed)).collect(),
            values: self.coverage.values.iter().map(|seen| (seen.filled, seen.null_in)).collect(),
            unread_events: self.coverage.unread_events,
            unidentified: self.coverage.unidentified,
        }
    }

    pub fn restore(&mut self, saved: &stored::Coverage) {
        for (seen, &(held, failed)) in self.coverage.conditions.iter_mut().zip(&saved.conditions) {
            seen.held = held;
            seen.failed = failed;
        }
        for (seen, &(filled, null_in)) in self.coverage.values.iter_mut().zip(&saved.values) {
            seen.filled = filled;
            seen.null_in = null_in;
        }
        self.coverage.unread_events = saved.unread_events;
        self.coverage.unidentified = saved.unidentified;
    }
}
