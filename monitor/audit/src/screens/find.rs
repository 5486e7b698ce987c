//! Finds the screens in a scope's lines and formulas.

use std::collections::HashMap;
use std::sync::Arc;

use hypermon_specs::{Comparison, Expr, Formula, Function, Line, Measure, Scope, SlotId, Summary, TraceTerm, Value};

use super::judge::nearly;
use super::{Owner, Screen, Test};

struct Finder<'a> {
    scope: &'a Scope,
    screens: Vec<Screen>,
    /// By topic.
    places: HashMap<String, usize>,
    owner: Owner,
}

pub fn screens(scope: &Scope) -> Vec<Screen> {
    let mut finder = Finder { scope, screens: Vec::new(), places: HashMap::new(), owner: Owner::Shaping };
    for line in &scope.lines {
        finder.owner = line.targets().pop().map_or(Owner::Shaping, Owner::Slot);
        let in_record = |&slot: &SlotId| TraceTerm::Field(0, slot);
        match line {
            Line::Where(expr) | Line::StartWhen(expr) | Line::EndWhen(expr) => {
                finder.search(&expr.map(in_record), true)
            }
            Line::Let(_, expr) | Line::Remember(_, _, expr) => finder.search(&expr.map(in_record), false),
            Line::TraceBy(exprs) => exprs.iter().for_each(|expr| finder.search(&expr.map(in_record), false)),
            Line::Summarise(_, Summary::Aggregate(aggregate)) => {
                finder.search(&aggregate.of.map(in_record), aggregate.measure == Measure::Count);
            }
            Line::Summarise(..) => line.operands().iter().for_each(|expr| finder.search(&expr.map(in_record), true)),
            _ => {}
        }
    }
    if let Some(time) = scope.clock.time {
        finder.owner = if scope.clock.is_running() { Owner::Shaping } else { Owner::Slot(time) };
        finder.add(Test::Time(time));
    }
    for property in &scope.properties {
        finder.owner = Owner::Property(property.name.clone());
        let mut formulas = vec![&property.body];
        while let Some(formula) = formulas.pop() {
            if let Formula::Atom(expr) = formula {
                finder.search(expr, true);
            }
            formulas.extend(formula.operands().iter().rev());
        }
    }
    note_other_literals(&mut finder.screens);
    finder.screens
}

/// A value that the spec names too is no slip for another that it names.
fn note_other_literals(screens: &mut [Screen]) {
    let mut literals: HashMap<Arc<str>, Vec<Value>> = HashMap::new();
    for screen in &*screens {
        if let Test::Literal { literal, .. } = &screen.test {
            literals.entry(screen.spelled.clone()).or_default().push(literal.clone());
        }
    }
    for screen in screens {
        if let Test::Literal { literal, other_literals, .. } = &mut screen.test {
            other_literals.extend(literals[&screen.spelled].iter().filter(|other| nearly(literal, other)).cloned());
        }
    }
}

impl Finder<'_> {
    fn search(&mut self, expr: &Expr<TraceTerm>, is_condition: bool) {
        match expr {
            Expr::Leaf(_) if is_condition => {
                if let Some(Expr::Leaf(slot)) = self.of_one_record(expr) {
                    self.add(Test::Condition(slot));
                }
            }
            Expr::Compare(Comparison::Equal | Comparison::NotEqual, sides) => {
                self.add_literal(&sides[0], &sides[1]);
                self.add_literal(&sides[1], &sides[0]);
            }
            Expr::Compare(_, sides) => {
                if let [subject, Expr::Constant(text @ Value::Text(_))]
                | [Expr::Constant(text @ Value::Text(_)), subject] = &**sides
                    && let Some(subject) = self.of_one_record(subject)
                {
                    self.add(Test::Order { subject, text: text.clone() });
                }
            }
            Expr::In(needle, list) => list.iter().for_each(|item| self.add_literal(needle, item)),
            Expr::Call(Function::Distance | Function::Geohash, arguments) => {
                for place in arguments.chunks_exact(2) {
                    if let Some((lat, lon)) = self.of_one_record(&place[0]).zip(self.of_one_record(&place[1])) {
                        self.add(Test::Place([lat, lon]));
                    }
                }
            }
            _ => {}
        }
        for (place, operand) in expr.operands().enumerate() {
            let is_logic = matches!(expr, Expr::Not(_) | Expr::And(_) | Expr::Or(_));
            self.search(operand, is_logic || (place == 0 && matches!(expr, Expr::If(_))));
        }
    }

    fn add_literal(&mut self, subject: &Expr<TraceTerm>, literal: &Expr<TraceTerm>) {
        if let Expr::Constant(literal) = literal
            && !literal.is_null()
            && let Some(subject) = self.of_one_record(subject)
        {
            self.add(Test::Literal { subject, literal: literal.clone(), other_literals: Vec::new() });
        }
    }

    /// The expression on a record, if it reads fields of just one trace. A remembered value stands for its source.
    fn of_one_record(&self, expr: &Expr<TraceTerm>) -> Option<Expr<SlotId>> {
        let terms = expr.leaves();
        let var = terms.first()?.var();
        if terms.iter().any(|term| term.var() != var || term.slot().is_none()) {
            return None;
        }
        Some(expr.rewrite(&mut |inner| match inner {
            Expr::Leaf(term) => term.slot().map(|slot| self.source_of(slot)),
            _ => None,
        }))
    }

    fn source_of(&self, slot: SlotId) -> Expr<SlotId> {
        match self.scope.lines.iter().find(|line| line.targets().contains(&slot)) {
            Some(Line::Remember(_, _, Expr::Leaf(source)) | Line::Let(_, Expr::Leaf(source))) => {
                self.source_of(*source)
            }
            Some(Line::Remember(_, _, source)) => source.clone(),
            _ => Expr::Leaf(slot),
        }
    }

    fn add(&mut self, test: Test) {
        let slots = &self.scope.slots;
        let spell = |expr: &Expr<SlotId>| expr.spell(&|&slot| slots[slot].name.clone());
        let (exprs, claim) = match &test {
            Test::Literal { subject, literal, .. } => (vec![subject.clone()], literal.literal()),
            Test::Order { subject, .. } => (vec![subject.clone()], "text".into()),
            Test::Place(place) => (place.to_vec(), "a place".into()),
            Test::Condition(slot) => (vec![Expr::Leaf(*slot)], "a condition".into()),
            Test::Time(slot) => (vec![Expr::Leaf(*slot)], "in seconds".into()),
        };
        let spelled = exprs.iter().map(spell).collect::<Vec<_>>().join(", ");
        let read: Vec<SlotId> = exprs.iter().flat_map(Expr::leaves).copied().collect();
        let Some(&first) = read.first() else { return };
        let topic = format!("{spelled} is {claim}");
        let place = *self.places.entry(topic.clone()).or_insert(self.screens.len());
        if place == self.screens.len() {
            self.screens.push(Screen {
                test,
                topic: topic.into(),
                spelled: spelled.into(),
                field: slots[first].name.as_str().into(),
                is_redacted: read.iter().any(|&slot| slots[slot].redacted),
                owners: Vec::new(),
            });
        }
        self.screens[place].owners.push(self.owner.clone());
    }
}
