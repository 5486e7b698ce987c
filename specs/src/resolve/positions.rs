//! Lets properties use positions that are redacted, though a hash has no cell and no distance.
//!
//! A cell is worked out from the record before redaction, and hashed in its turn. A distance needs two records, so it
//! gets copies of the coordinates that keep their values.

use std::collections::{HashMap, HashSet};

use super::record::Draft;
use crate::{Expr, Formula, Function, Line, ROW, Slot, SlotId, Span, TraceTerm, Value};

/// Rewrites the properties of a scope whose slots say what is redacted.
pub(super) fn keep_usable(draft: &mut Draft, slots: &mut Vec<Slot>) {
    let of_the_record = slots_of_the_record(draft, slots);
    let mut lifter = Lifter { slots, of_the_record, lets: Vec::new(), calls: HashMap::new() };
    let mut rewritten = Vec::new();
    for property in &mut draft.properties {
        let known = lifter.lets.len();
        lifter.formula(&mut property.body, &property.span, &mut rewritten);
        for (slot, expr) in &lifter.lets[known..] {
            draft.lines.push((Line::Let(*slot, expr.clone()), property.span.clone()));
        }
    }
    for (atom, _) in &mut draft.atoms {
        *atom = atom.rewrite(&mut |expr| match expr {
            Expr::Leaf(_) => Some(expr.clone()),
            _ => lifter.calls.get(expr).cloned(),
        });
    }
    // Those atoms do not say which trace they read, so one may be excused by a call that only looks like its own.
    draft.atoms.extend(rewritten.into_iter().filter(|_| !lifter.calls.is_empty()));
}

/// The slots that are known before redaction.
fn slots_of_the_record(draft: &Draft, slots: &[Slot]) -> HashSet<SlotId> {
    let fields = 0..slots.len() - draft.locals.len();
    let mut known: HashSet<SlotId> = fields.filter(|&slot| slots[slot].name != ROW).collect();
    for (line, _) in &draft.lines {
        if let Line::Let(slot, expr) = line
            && expr.leaves().into_iter().all(|read| known.contains(read))
        {
            known.insert(*slot);
        }
    }
    known
}

fn on_slots(expr: &Expr<TraceTerm>) -> Expr<SlotId> {
    expr.rewrite(&mut |expr| match expr {
        Expr::Leaf(term) => Some(term.slot().map_or(Expr::Constant(Value::Int(0)), Expr::Leaf)),
        _ => None,
    })
}

/// The term that reads `slot` where `term` reads its own.
fn with_slot(term: TraceTerm, slot: SlotId) -> Option<TraceTerm> {
    match term {
        TraceTerm::Field(var, _) => Some(TraceTerm::Field(var, slot)),
        TraceTerm::Last(var, _) => Some(TraceTerm::Last(var, slot)),
        TraceTerm::Length(_) | TraceTerm::Identity(_) => None,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kept {
    AsHash,
    AsValue,
}

struct Lifter<'a> {
    slots: &'a mut Vec<Slot>,
    of_the_record: HashSet<SlotId>,
    /// The new slots, with what they hold.
    lets: Vec<(SlotId, Expr<SlotId>)>,
    /// Each call that was rewritten, with what it became.
    calls: HashMap<Expr<SlotId>, Expr<SlotId>>,
}

impl Lifter<'_> {
    fn formula(&mut self, formula: &mut Formula, span: &Span, atoms: &mut Vec<(Expr<SlotId>, Span)>) {
        if let Formula::Atom(atom) = formula {
            *atom = atom.rewrite(&mut |expr| match expr {
                Expr::Leaf(_) => Some(expr.clone()),
                _ => self.call(expr),
            });
            atoms.push((Expr::Not(Box::new(on_slots(atom))), span.clone()));
        }
        for operand in formula.operands_mut() {
            self.formula(operand, span, atoms);
        }
    }

    fn call(&mut self, call: &Expr<TraceTerm>) -> Option<Expr<TraceTerm>> {
        let rewritten = match call {
            _ if !self.reads_redacted(call) => return None,
            Expr::Call(Function::Geohash | Function::Round | Function::Floor, _) => self.lift(call, Kept::AsHash)?,
            Expr::Call(Function::Distance, coordinates) if spans_traces(call) => {
                let mut copies = Vec::new();
                for each in coordinates {
                    copies.push(if self.reads_redacted(each) { self.lift(each, Kept::AsValue)? } else { each.clone() });
                }
                Expr::Call(Function::Distance, copies)
            }
            _ => return None,
        };
        self.calls.insert(on_slots(call), on_slots(&rewritten));
        Some(rewritten)
    }

    fn reads_redacted(&self, expr: &Expr<TraceTerm>) -> bool {
        expr.leaves().iter().filter_map(|term| term.slot()).any(|slot| self.slots[slot].redacted)
    }

    /// Gives `expr` a slot, if it reads just one record.
    fn lift(&mut self, expr: &Expr<TraceTerm>, kept: Kept) -> Option<Expr<TraceTerm>> {
        let terms = expr.leaves();
        let first = **terms.first()?;
        for &&term in &terms {
            let slot = term.slot().filter(|slot| self.of_the_record.contains(slot))?;
            with_slot(first, slot).filter(|&same_step| same_step == term)?;
        }
        let held = on_slots(expr);
        let measured = kept == Kept::AsValue;
        let known = self.lets.iter().find(|(slot, known)| *known == held && self.slots[*slot].measured == measured);
        let slot = known.map_or(self.slots.len(), |(slot, _)| *slot);
        if slot == self.slots.len() {
            let name = held.spell(&|&read| self.slots[read].name.clone());
            self.slots.push(Slot { name, redacted: !measured, measured });
            self.lets.push((slot, held));
        }
        with_slot(first, slot).map(Expr::Leaf)
    }
}

fn spans_traces(expr: &Expr<TraceTerm>) -> bool {
    expr.leaves().array_windows().any(|[one, next]| one.var() != next.var())
}
