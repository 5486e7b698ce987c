//! STV's expressions: 32-bit integers, where anything but 0 is true.

use hypermon_specs::logic::Name;
use hypermon_specs::{Arithmetic, Comparison, Diagnostic, Span, Value};

/// What a variable reads as where it is not defined.
pub(super) const UNDEFINED: i32 = -1;

/// An index into the file's table of variable names.
pub(super) type Symbol = usize;

pub(super) struct Term {
    pub kind: Kind,
    pub span: Span,
}

pub(super) enum Kind {
    Number(i32),
    Variable(Symbol),
    Not(Box<Term>),
    And(Vec<Term>),
    Or(Vec<Term>),
    Compare(Comparison, Box<[Term; 2]>),
    /// Operands, and the operators between them, applied from the left.
    Chain(Vec<Term>, Vec<Arithmetic>),
    Knowledge(Name, Box<Term>),
    Uncertainty(Name, Comparison, f64, Vec<Term>),
}

impl Term {
    pub fn operands(&self) -> &[Self] {
        match &self.kind {
            Kind::Number(_) | Kind::Variable(_) => &[],
            Kind::Not(operand) | Kind::Knowledge(_, operand) => std::slice::from_ref(operand),
            Kind::And(list) | Kind::Or(list) | Kind::Chain(list, _) | Kind::Uncertainty(.., list) => list,
            Kind::Compare(_, sides) => &sides[..],
        }
    }

    /// The term and all its subterms.
    pub fn parts(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.operands().iter().flat_map(Self::parts)).collect()
    }

    /// Its value, if it is written as a number.
    pub fn number(&self) -> Option<i32> {
        if let Kind::Number(number) = self.kind { Some(number) } else { None }
    }

    /// The first subterm that passes `test`.
    pub fn find(&self, test: &impl Fn(&Kind) -> bool) -> Option<&Self> {
        if test(&self.kind) { Some(self) } else { self.operands().iter().find_map(|operand| operand.find(test)) }
    }

    /// The first `&K` or `&H`.
    pub fn epistemic_part(&self) -> Option<&Self> {
        self.find(&|kind| matches!(kind, Kind::Knowledge(..) | Kind::Uncertainty(..)))
    }

    pub fn evaluate(&self, read: &impl Fn(Symbol) -> i32) -> Result<i32, Diagnostic> {
        Ok(match &self.kind {
            Kind::Number(number) => *number,
            Kind::Variable(symbol) => read(*symbol),
            Kind::Not(operand) => (operand.evaluate(read)? == 0).into(),
            Kind::And(operands) | Kind::Or(operands) => {
                let decisive = matches!(self.kind, Kind::Or(_));
                for operand in operands {
                    if (operand.evaluate(read)? != 0) == decisive {
                        return Ok(decisive.into());
                    }
                }
                (!decisive).into()
            }
            Kind::Compare(comparison, sides) => {
                let side = |index: usize| sides[index].evaluate(read).map(|number| Value::Int(number.into()));
                comparison.holds(&side(0)?, &side(1)?).into()
            }
            Kind::Chain(operands, operators) => {
                let mut left = operands[0].evaluate(read)?;
                for (&operator, operand) in operators.iter().zip(&operands[1..]) {
                    left = self.apply(operator, left, operand.evaluate(read)?)?;
                }
                left
            }
            Kind::Knowledge(..) | Kind::Uncertainty(..) => {
                return Err(Diagnostic::new(
                    "`&K` and `&H` can only be joined by `!`, `&&` and `||`",
                    self.span.clone(),
                ));
            }
        })
    }

    pub fn apply(&self, operator: Arithmetic, left: i32, right: i32) -> Result<i32, Diagnostic> {
        let result = match operator {
            Arithmetic::Add => left.checked_add(right),
            Arithmetic::Subtract => left.checked_sub(right),
            Arithmetic::Multiply => left.checked_mul(right),
            Arithmetic::Divide => left.checked_div(right),
            Arithmetic::Remainder => left.checked_rem(right),
        };
        result.ok_or_else(|| {
            let fault = if right == 0 { "division by zero" } else { "overflow of a 32-bit integer" };
            let message = format!("{fault}: a reachable state computes {left} {} {right}", operator.symbol());
            Diagnostic::new(message, self.span.clone())
        })
    }
}
