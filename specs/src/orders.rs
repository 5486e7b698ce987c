//! Keeps a spec's lists in the order that an earlier version of it had.
//!
//! Stored state knows a property by its spelling, in which `a in [1, 2]` is not `a in [2, 1]`. That spelling cannot
//! change, so the lists are put back instead.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Comparison, Expr, Formula, Line, Scope, SlotId, Spec, TraceTerm};

/// The lists of a spec whose order means nothing: for each one's items, sorted, those items as they stand.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ListOrders(BTreeMap<Vec<String>, Option<Vec<String>>>);

impl Spec {
    /// Gives its lists the order that they have in `earlier`, and returns the orders that it then has.
    pub fn order_lists_as(&mut self, earlier: &ListOrders) -> ListOrders {
        let mut sorter = Sorter { earlier, now: ListOrders::default() };
        self.scopes.iter_mut().for_each(|scope| sorter.scope(scope));
        sorter.now
    }
}

struct Sorter<'a> {
    earlier: &'a ListOrders,
    now: ListOrders,
}

impl Sorter<'_> {
    fn scope(&mut self, scope: &mut Scope) {
        let slots = &scope.slots;
        let name = |slot: &SlotId| format!("[{}]", slots[*slot].name);
        for line in &mut scope.lines {
            match line {
                Line::Let(_, expr) | Line::Where(expr) | Line::StartWhen(expr) | Line::EndWhen(expr) => {
                    self.expr(expr, &name);
                }
                Line::TraceBy(list) | Line::DropRepeats(list) => {
                    list.iter_mut().for_each(|item| self.expr(item, &name));
                    self.list(list, |item| item.spell(&name));
                }
                _ => {}
            }
        }
        self.list(&mut scope.report_by, name);
        let term = |term: &TraceTerm| match term {
            TraceTerm::Field(var, slot) => format!("{var}{}", name(slot)),
            TraceTerm::Last(var, slot) => format!("last({var}{})", name(slot)),
            TraceTerm::Length(var) => format!("length({var})"),
            TraceTerm::Identity(var) => format!("trace({var})"),
        };
        scope.properties.iter_mut().for_each(|property| self.formula(&mut property.body, &term));
    }

    fn formula(&mut self, formula: &mut Formula, term: &impl Fn(&TraceTerm) -> String) {
        if let Formula::Atom(expr) = formula {
            return self.expr(expr, term);
        }
        formula.operands_mut().iter_mut().for_each(|operand| self.formula(operand, term));
        if let Formula::And(list) | Formula::Or(list) = formula {
            self.list(list, |item| item.spell(term));
        }
    }

    fn expr<L>(&mut self, expr: &mut Expr<L>, leaf: &impl Fn(&L) -> String) {
        let (operands, is_unordered): (&mut [Expr<L>], _) = match expr {
            Expr::Constant(_) | Expr::Leaf(_) => return,
            Expr::Not(operand) => return self.expr(operand, leaf),
            Expr::And(list) | Expr::Or(list) | Expr::In(_, list) => (list, true),
            Expr::Compare(Comparison::Equal | Comparison::NotEqual, sides) => (&mut sides[..], true),
            Expr::Compare(_, sides) | Expr::Arithmetic(_, sides) | Expr::Coalesce(sides) => (&mut sides[..], false),
            Expr::If(parts) => (&mut parts[..], false),
            Expr::Call(_, arguments) => (arguments, false),
        };
        operands.iter_mut().for_each(|operand| self.expr(operand, leaf));
        if is_unordered {
            self.list(operands, |item| item.spell(leaf));
        }
    }

    fn list<T>(&mut self, items: &mut [T], spell: impl Fn(&T) -> String) {
        if items.len() < 2 {
            return;
        }
        let mut sorted: Vec<String> = items.iter().map(&spell).collect();
        sorted.sort_unstable();
        if let Some(Some(order)) = self.earlier.0.get(&sorted)
            && items.iter().map(&spell).ne(order.iter().cloned())
        {
            let places: BTreeMap<&String, usize> = order.iter().zip(0..).collect();
            items.sort_by_cached_key(|item| places[&spell(item)]);
        }
        let order: Vec<String> = items.iter().map(&spell).collect();
        // Where one spec has the same items in two orders, imposing either would change the other.
        self.now.0.entry(sorted).or_insert_with(|| Some(order.clone())).take_if(|known| *known != order);
    }
}
