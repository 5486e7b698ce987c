//! The goal (what makes a tuple decide a property) as a Boolean combination of parts.

use hashbrown::HashMap;
use hypermon_specs::{Comparison, Expr, Formula, TraceTerm, index_type};

use super::atoms::{Mask, mask_of, normalise};

index_type! {
/// A part's place in its plan.
    pub(crate) struct PartId(usize);
}

/// An outermost temporal subformula, or comparisons outside of any.
pub(crate) struct Part {
    pub formula: Formula,
    pub vars: Mask,
    pub temporal: bool,
    /// The traces whose `length` or `last` it reads: it is unknown until they end.
    pub awaits: Mask,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Condition {
    Part(PartId, bool),
    All(Vec<Self>),
    Any(Vec<Self>),
    Iff(Box<[Self; 2]>),
}

impl Condition {
    fn negated(&self) -> Self {
        match self {
            Self::Part(part, holds) => Self::Part(*part, !holds),
            Self::All(list) => Self::Any(list.iter().map(Self::negated).collect()),
            Self::Any(list) => Self::All(list.iter().map(Self::negated).collect()),
            Self::Iff(sides) => Self::Iff(Box::new([sides[0].negated(), sides[1].clone()])),
        }
    }

    /// Kleene's logic. `None` is unknown.
    pub fn evaluate<E>(&self, part: &mut impl FnMut(PartId) -> Result<Option<bool>, E>) -> Result<Option<bool>, E> {
        Ok(match self {
            Self::Part(id, holds) => part(*id)?.map(|value| value == *holds),
            Self::Iff(sides) => sides[0].evaluate(part)?.zip(sides[1].evaluate(part)?).map(|(a, b)| a == b),
            Self::All(list) | Self::Any(list) => {
                let decisive = matches!(self, Self::Any(_));
                let mut result = Some(!decisive);
                for operand in list {
                    match operand.evaluate(part)? {
                        Some(value) if value == decisive => return Ok(Some(decisive)),
                        Some(_) => {}
                        None => result = None,
                    }
                }
                result
            }
        })
    }

    pub fn parts(&self) -> Vec<PartId> {
        match self {
            Self::Part(part, _) => vec![*part],
            Self::All(list) | Self::Any(list) => list.iter().flat_map(Self::parts).collect(),
            Self::Iff(sides) => sides.iter().flat_map(Self::parts).collect(),
        }
    }

    pub fn vars(&self, parts: &[Part]) -> Mask {
        self.parts().iter().fold(0, |mask, &part| mask | parts[part].vars)
    }

    pub fn conjuncts(&self) -> Vec<Self> {
        match self {
            Self::All(list) => list.iter().flat_map(Self::conjuncts).collect(),
            other => vec![other.clone()],
        }
    }

    /// A disjunction of conjunctions. What concerns one trace stays whole, and so does what would multiply out too far.
    pub fn clauses(&self, parts: &[Part]) -> Vec<Vec<Self>> {
        match self {
            Self::Any(list) if self.vars(parts).count_ones() != 1 => {
                list.iter().flat_map(|one| one.clauses(parts)).collect()
            }
            _ => self.multiplied_out(parts).unwrap_or_else(|| vec![self.conjuncts()]),
        }
    }

    fn multiplied_out(&self, parts: &[Part]) -> Option<Vec<Vec<Self>>> {
        const MAX_CLAUSES: usize = 64;
        let mut clauses = Vec::new();
        match self {
            Self::Part(..) => clauses.push(vec![self.clone()]),
            _ if self.vars(parts).count_ones() == 1 => clauses.push(vec![self.clone()]),
            // Multiplying out doubles with each `<->`, before any clause is there to count.
            Self::Iff(_) if self.parts().len() > 8 => return None,
            Self::Iff(sides) => {
                let ways = [sides.to_vec(), sides.iter().map(Self::negated).collect()];
                return Self::Any(ways.map(Self::All).to_vec()).multiplied_out(parts);
            }
            Self::Any(list) => {
                for operand in list {
                    clauses.extend(operand.multiplied_out(parts)?);
                }
            }
            Self::All(list) => {
                clauses.push(Vec::new());
                for operand in list {
                    let ways =
                        operand.multiplied_out(parts).filter(|ways| ways.len() * clauses.len() <= MAX_CLAUSES)?;
                    let mut longer = Vec::new();
                    for clause in &clauses {
                        for way in &ways {
                            longer.push([&clause[..], way].concat());
                        }
                    }
                    clauses = longer;
                }
            }
        }
        (clauses.len() <= MAX_CLAUSES).then_some(clauses)
    }
}

/// Splits a body into parts.
#[derive(Default)]
pub(crate) struct Splitter {
    pub parts: Vec<Part>,
    ids: HashMap<Formula, PartId>,
}

impl Splitter {
    /// When `formula` is `holds`. `constant` judges a part that mentions no trace.
    pub fn condition(&mut self, formula: &Formula, holds: bool, constant: &impl Fn(&Formula) -> bool) -> Condition {
        let mut operands = Vec::new();
        match formula {
            _ if formula.terms().is_empty() && constant(formula) == holds => Condition::All(vec![]),
            _ if formula.terms().is_empty() => Condition::Any(vec![]),
            Formula::Not(inner) => self.condition(inner, !holds, constant),
            Formula::Iff(sides) if !is_immediate(formula) => Condition::Iff(Box::new([
                self.condition(&sides[0], holds, constant),
                self.condition(&sides[1], true, constant),
            ])),
            _ if flatten(formula, holds, true, &mut operands) => Condition::All(
                operands.into_iter().map(|(operand, holds)| self.condition(operand, holds, constant)).collect(),
            ),
            _ if flatten(formula, holds, false, &mut operands) => self.any(operands, constant),
            _ => self.part(formula.clone(), holds),
        }
    }

    /// Alternatives that the first step of the same traces decides become one part, and so one search.
    fn any(&mut self, operands: Vec<(&Formula, bool)>, constant: &impl Fn(&Formula) -> bool) -> Condition {
        let mut conditions = Vec::new();
        let mut immediate: Vec<(Mask, Vec<Formula>)> = Vec::new();
        for (operand, holds) in operands {
            let vars = mask_of(&operand.terms());
            if vars == 0 || !is_immediate(operand) {
                conditions.push(self.condition(operand, holds, constant));
                continue;
            }
            let signed = if holds { operand.clone() } else { Formula::Not(Box::new(operand.clone())) };
            match immediate.iter_mut().find(|(known, _)| *known == vars) {
                Some((_, list)) => list.push(signed),
                None => immediate.push((vars, vec![signed])),
            }
        }
        for (_, list) in immediate {
            conditions.push(match &list[..] {
                [one] => self.condition(one, true, constant),
                _ => self.part(Formula::Or(list), true),
            });
        }
        Condition::Any(conditions)
    }

    fn part(&mut self, formula: Formula, holds: bool) -> Condition {
        let id = *self.ids.entry(formula.clone()).or_insert_with(|| {
            let vars = mask_of(&formula.terms());
            let awaits = awaits(&formula);
            let temporal = formula.is_temporal();
            self.parts.push(Part { formula: equate_biconditionals(&formula), vars, temporal, awaits });
            PartId::new(self.parts.len() - 1)
        });
        Condition::Part(id, holds)
    }
}

/// Lists the operands of `formula`, if with this sign it is a conjunction (or a disjunction).
fn flatten<'a>(formula: &'a Formula, holds: bool, conjunction: bool, out: &mut Vec<(&'a Formula, bool)>) -> bool {
    let operands: Vec<(&Formula, bool)> = match formula {
        Formula::Not(inner) => return flatten(inner, !holds, conjunction, out),
        Formula::And(list) if holds == conjunction => list.iter().map(|operand| (operand, holds)).collect(),
        Formula::Or(list) if holds != conjunction => list.iter().map(|operand| (operand, holds)).collect(),
        Formula::Implies(sides) if holds != conjunction => vec![(&sides[0], !holds), (&sides[1], holds)],
        _ => return false,
    };
    for (operand, holds) in operands {
        if !flatten(operand, holds, conjunction, out) {
            out.push((operand, holds));
        }
    }
    true
}

fn awaits(formula: &Formula) -> Mask {
    mask_of(formula.terms().iter().filter(|term| matches!(term, TraceTerm::Last(..) | TraceTerm::Length(_))))
}

/// Whether the first step always decides it.
fn is_immediate(formula: &Formula) -> bool {
    !formula.has_temporal() && awaits(formula) == 0
}

/// Turns `p.a <-> q.b` into an equality, which can be a hash key. That merges two propositions into one,
/// which changes no verdict as long as one of them occurs nowhere else.
fn equate_biconditionals(part: &Formula) -> Formula {
    fn count<'a>(
        formula: &'a Formula,
        atoms: &mut HashMap<Expr<TraceTerm>, usize>,
        whole: &mut HashMap<&'a Formula, usize>,
    ) {
        match formula {
            Formula::Atom(expr) => *atoms.entry(normalise(expr).0).or_default() += 1,
            Formula::Iff(_) => *whole.entry(formula).or_default() += 1,
            _ => {}
        }
        for operand in formula.operands() {
            count(operand, atoms, whole);
        }
    }
    let mut atoms = HashMap::new();
    let mut biconditionals = HashMap::new();
    count(part, &mut atoms, &mut biconditionals);
    rewrite(part, &|formula| {
        let Formula::Iff(sides) = formula else { return None };
        let [Formula::Atom(a), Formula::Atom(b)] = &**sides else { return None };
        let vars = [a, b].map(|side| mask_of(side.leaves()));
        let across = vars[0] != vars[1] && vars.iter().all(|vars| vars.count_ones() == 1);
        let confined = [a, b].iter().any(|side| atoms[&normalise(side).0] == biconditionals[formula]);
        let truths = [a, b].map(|side| Expr::Not(Box::new(side.clone())));
        (across && confined).then(|| Formula::Atom(Expr::Compare(Comparison::Equal, Box::new(truths))))
    })
}

fn rewrite(formula: &Formula, replacement: &impl Fn(&Formula) -> Option<Formula>) -> Formula {
    if let Some(replacement) = replacement(formula) {
        return replacement;
    }
    let one = |operand: &Formula| Box::new(rewrite(operand, replacement));
    let two = |sides: &[Formula; 2]| Box::new(sides.each_ref().map(|side| rewrite(side, replacement)));
    let all = |list: &[Formula]| list.iter().map(|operand| rewrite(operand, replacement)).collect();
    match formula {
        Formula::Atom(_) => formula.clone(),
        Formula::Not(operand) => Formula::Not(one(operand)),
        Formula::And(list) => Formula::And(all(list)),
        Formula::Or(list) => Formula::Or(all(list)),
        Formula::Implies(sides) => Formula::Implies(two(sides)),
        Formula::Iff(sides) => Formula::Iff(two(sides)),
        Formula::Next(operand) => Formula::Next(one(operand)),
        Formula::WeakNext(operand) => Formula::WeakNext(one(operand)),
        Formula::Eventually(operand) => Formula::Eventually(one(operand)),
        Formula::Always(operand) => Formula::Always(one(operand)),
        Formula::Until(sides) => Formula::Until(two(sides)),
        Formula::WeakUntil(sides) => Formula::WeakUntil(two(sides)),
        Formula::Release(sides) => Formula::Release(two(sides)),
        Formula::Past(past, operands) => Formula::Past(*past, all(operands)),
        Formula::Within(deadline, operand) => Formula::Within(*deadline, one(operand)),
    }
}
