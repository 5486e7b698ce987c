//! The meaning of a property, computed the plain way: every tuple, and every continuation of it.
//! It shares nothing with the engine but the evaluation of expressions.

use hypermon_specs::{Comparison, Expr, Formula, TraceTerm, Value};

/// Steps of values, one per field of the spec.
#[derive(Clone, Debug)]
pub struct Trace {
    pub steps: Vec<Vec<Value>>,
    pub ended: bool,
}

pub enum Body {
    Part(Part),
    Comparison(Expr<TraceTerm>),
    Connective(Formula, Vec<Body>),
}

impl Body {
    pub fn new(formula: &Formula) -> Self {
        match formula {
            Formula::Atom(expr) => Self::Comparison(expr.clone()),
            _ if formula.is_temporal() => Self::Part(Part::new(formula)),
            _ => Self::Connective(formula.clone(), formula.operands().iter().map(Self::new).collect()),
        }
    }

    pub fn judge(&self, traces: &[Trace], tuple: &[usize]) -> Option<bool> {
        match self {
            Self::Part(part) => part.judge(traces, tuple),
            Self::Comparison(expr) => {
                let is_known = |term: &&TraceTerm| {
                    matches!(term, TraceTerm::Field(..) | TraceTerm::Identity(_)) || traces[tuple[term.var()]].ended
                };
                expr.leaves().iter().all(is_known).then(|| holds_at(expr, traces, tuple, 0))
            }
            Self::Connective(formula, operands) => {
                // Kleene's logic, with unknown between false and true.
                let values: Vec<u8> = operands
                    .iter()
                    .map(|body| body.judge(traces, tuple).map_or(1, |value| 2 * u8::from(value)))
                    .collect();
                let implies = |a: u8, b: u8| b.max(2 - a);
                let value = match formula {
                    Formula::Not(_) => 2 - values[0],
                    Formula::And(_) => values.into_iter().min().unwrap_or(2),
                    Formula::Or(_) => values.into_iter().max().unwrap_or(0),
                    Formula::Implies(_) => implies(values[0], values[1]),
                    _ => implies(values[0], values[1]).min(implies(values[1], values[0])),
                };
                (value != 1).then_some(value == 2)
            }
        }
    }
}

fn holds_at(expr: &Expr<TraceTerm>, traces: &[Trace], tuple: &[usize], step: usize) -> bool {
    expr.holds(&|term| {
        let steps = &traces[tuple[term.var()]].steps;
        match *term {
            TraceTerm::Field(_, slot) => steps[step][slot].clone(),
            TraceTerm::Last(_, slot) => steps[steps.len() - 1][slot].clone(),
            TraceTerm::Length(_) => (steps.len() as u64).into(),
            TraceTerm::Identity(var) => (tuple[var] as u64).into(),
        }
    })
}

/// A temporal formula as a circuit. Each temporal operator has one bit that tells it about the next step.
pub struct Part {
    formula: Formula,
    propositions: Vec<Expr<TraceTerm>>,
    /// Operands first.
    gates: Vec<Gate>,
    /// The values of the bits that some infinite word gives.
    futures: Vec<u32>,
}

/// An operator, its operands and, if it is an atom, its proposition and sign.
type Gate = (Formula, Vec<usize>, Option<(usize, bool)>);

struct Moment {
    holds: bool,
    /// What the step before is told.
    bits: u32,
    /// The operators that have no promise left open.
    settled: u32,
}

impl Part {
    fn new(formula: &Formula) -> Self {
        let mut part = Self { formula: formula.clone(), propositions: vec![], gates: vec![], futures: vec![] };
        part.add(formula);
        let operators = part.gates.iter().filter(|gate| gate.0.is_temporal()).count();
        let pairs =
            (0..1 << part.propositions.len()).flat_map(|letter| (0..1 << operators).map(move |next| (letter, next)));
        let mut edges: Vec<(u32, u32, u32)> = pairs
            .map(|(letter, next)| (part.moment(letter, Some(next)), next))
            .map(|(now, next)| (now.bits, next, now.settled))
            .collect();
        edges.sort_unstable();
        edges.dedup();
        // Keep the states from which every operator can be settled again, for ever (Emerson and Lei).
        let mut alive = vec![true; 1 << operators];
        for _ in 0..alive.len() {
            let before = alive.clone();
            for operator in 0..operators {
                let mut reaches = vec![false; alive.len()];
                let leads_on = |reaches: &[bool], &(from, to, settled): &(u32, u32, u32)| {
                    !reaches[from as usize]
                        && alive[to as usize]
                        && (reaches[to as usize] || settled >> operator & 1 == 1)
                };
                while let Some(edge) = edges.iter().find(|edge| leads_on(&reaches, edge)) {
                    reaches[edge.0 as usize] = true;
                }
                alive.iter_mut().zip(reaches).for_each(|(alive, reaches)| *alive &= reaches);
            }
            if alive == before {
                break;
            }
        }
        part.futures = (0..1 << operators).filter(|&bits| alive[bits as usize]).collect();
        part
    }

    fn add(&mut self, formula: &Formula) -> usize {
        let operands = formula.operands().iter().map(|operand| self.add(operand)).collect();
        let atom = match formula {
            Formula::Atom(expr) if !expr.leaves().is_empty() => Some(self.proposition(expr)),
            _ => None,
        };
        self.gates.push((formula.clone(), operands, atom));
        self.gates.len() - 1
    }

    fn proposition(&mut self, expr: &Expr<TraceTerm>) -> (usize, bool) {
        use Comparison::*;
        let (spellings, sign) = match expr {
            Expr::Compare(comparison, sides) => {
                let [a, b] = &**sides;
                let (straight, mirrored) = match comparison {
                    Equal | NotEqual => (Equal, Equal),
                    Less => (Less, Greater),
                    Greater => (Greater, Less),
                    LessOrEqual => (LessOrEqual, GreaterOrEqual),
                    GreaterOrEqual => (GreaterOrEqual, LessOrEqual),
                };
                let spellings = vec![
                    Expr::Compare(straight, sides.clone()),
                    Expr::Compare(mirrored, Box::new([b.clone(), a.clone()])),
                ];
                (spellings, *comparison != NotEqual)
            }
            _ => (vec![expr.clone()], true),
        };
        let index =
            self.propositions.iter().position(|known| spellings.contains(known)).unwrap_or(self.propositions.len());
        if index == self.propositions.len() {
            self.propositions.push(spellings[0].clone());
        }
        (index, sign)
    }

    /// One step, given the bits of the next one if there is one.
    fn moment(&self, letter: u32, next: Option<u32>) -> Moment {
        let (mut values, mut moment, mut operator) = (0u128, Moment { holds: false, bits: 0, settled: 0 }, 0);
        for (place, (formula, operands, atom)) in self.gates.iter().enumerate() {
            let value = |operand: &usize| values >> operand & 1 == 1;
            let (a, b) = (operands.first().is_some_and(value), operands.last().is_some_and(value));
            let later = |at_end: bool| next.map_or(at_end, |bits| bits >> operator & 1 == 1);
            moment.holds = match formula {
                Formula::Atom(expr) => atom
                    .map_or_else(|| expr.holds(&|_| Value::Null), |(index, sign)| (letter >> index & 1 == 1) == sign),
                Formula::Not(_) => !a,
                Formula::And(_) => operands.iter().all(value),
                Formula::Or(_) => operands.iter().any(value),
                Formula::Implies(_) => !a || b,
                Formula::Iff(_) => a == b,
                Formula::Next(_) => later(false),
                Formula::WeakNext(_) => later(true),
                Formula::Eventually(_) => a || later(false),
                Formula::Always(_) => a && later(true),
                Formula::Until(_) => b || (a && later(false)),
                Formula::WeakUntil(_) => b || (a && later(true)),
                Formula::Release(_) => b && (a || later(true)),
                Formula::Past(..) | Formula::Within(..) => unreachable!("`timed.rs` has the reference for these"),
            };
            values |= u128::from(moment.holds) << place;
            let (told, settled) = match formula {
                Formula::Next(_) | Formula::WeakNext(_) => (a, true),
                Formula::Eventually(_) | Formula::Until(_) => (moment.holds, !moment.holds || b),
                Formula::Always(_) | Formula::Release(_) => (moment.holds, moment.holds || !b),
                Formula::WeakUntil(_) => (moment.holds, moment.holds || !a),
                _ => continue,
            };
            moment.bits |= u32::from(told) << operator;
            moment.settled |= u32::from(settled) << operator;
            operator += 1;
        }
        moment
    }

    fn judge(&self, traces: &[Trace], tuple: &[usize]) -> Option<bool> {
        let read: Vec<&Trace> = self.formula.terms().iter().map(|term| &traces[tuple[term.var()]]).collect();
        let length = read.iter().map(|trace| trace.steps.len()).min().unwrap_or(1);
        let letter = |step| {
            self.propositions
                .iter()
                .rev()
                .fold(0, |letter, expr| letter << 1 | u32::from(holds_at(expr, traces, tuple, step)))
        };
        let letters: Vec<u32> = (0..length).map(letter).collect();
        let outcomes = |mut ends: Vec<Option<u32>>| {
            for &letter in letters[1..].iter().rev() {
                ends = ends.into_iter().map(|next| Some(self.moment(letter, next).bits)).collect();
                ends.sort_unstable();
                ends.dedup();
            }
            ends.into_iter().map(|next| self.moment(letters[0], next).holds).collect::<Vec<bool>>()
        };
        let infinite = outcomes(self.futures.iter().copied().map(Some).collect());
        if infinite.iter().all(|&holds| holds == infinite[0]) {
            return Some(infinite[0]);
        }
        read.iter().any(|trace| trace.ended && trace.steps.len() == length).then(|| outcomes(vec![None])[0])
    }
}

/// Every tuple of this many of `count` traces.
pub fn tuples(count: usize, variables: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..count.pow(variables as u32))
        .map(move |code| (0..variables).map(|var| code / count.pow(var as u32) % count).collect())
}
