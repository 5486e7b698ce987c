//! The bodies of trace properties.

use crate::{Expr, Past, Period, SlotId};

/// A trace variable, by its place in the quantifier.
pub type Var = usize;

/// What a formula can read of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TraceTerm {
    /// `p.x`, at the current step.
    Field(Var, SlotId),
    /// `last(p.x)`. Only outside temporal operators.
    Last(Var, SlotId),
    /// `length(p)`. Only outside temporal operators.
    Length(Var),
    /// A bare `p`, which only `==` and `!=` compare, and only with another variable.
    Identity(Var),
}

impl TraceTerm {
    pub fn var(self) -> Var {
        match self {
            Self::Field(var, _) | Self::Last(var, _) | Self::Length(var) | Self::Identity(var) => var,
        }
    }

    pub fn slot(self) -> Option<SlotId> {
        match self {
            Self::Field(_, slot) | Self::Last(_, slot) => Some(slot),
            Self::Length(_) | Self::Identity(_) => None,
        }
    }
}

/// The `within 5s` of an `F`, and the times that it is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Deadline {
    pub period: Period,
    pub var: Var,
    pub time: SlotId,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    /// A comparison, or a value read as a condition. Its root is never `!`, `&` or `|`.
    Atom(Expr<TraceTerm>),
    Not(Box<Self>),
    And(Vec<Self>),
    Or(Vec<Self>),
    Implies(Box<[Self; 2]>),
    Iff(Box<[Self; 2]>),
    Next(Box<Self>),
    WeakNext(Box<Self>),
    Eventually(Box<Self>),
    Always(Box<Self>),
    Until(Box<[Self; 2]>),
    WeakUntil(Box<[Self; 2]>),
    Release(Box<[Self; 2]>),
    /// Only across traces, or under `step every`. Elsewhere a past formula is a field that a line has set.
    Past(Past, Vec<Self>),
    /// `F within 5s f`
    Within(Deadline, Box<Self>),
}

impl Formula {
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Atom(_) => &[],
            Self::Not(one) | Self::Next(one) | Self::WeakNext(one) | Self::Eventually(one) | Self::Always(one) => {
                std::slice::from_ref(one)
            }
            Self::Within(_, one) => std::slice::from_ref(one),
            Self::And(list) | Self::Or(list) | Self::Past(_, list) => list,
            Self::Implies(two) | Self::Iff(two) | Self::Until(two) | Self::WeakUntil(two) | Self::Release(two) => {
                &two[..]
            }
        }
    }

    pub(crate) fn operands_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Atom(_) => &mut [],
            Self::Not(one) | Self::Next(one) | Self::WeakNext(one) | Self::Eventually(one) | Self::Always(one) => {
                std::slice::from_mut(one)
            }
            Self::Within(_, one) => std::slice::from_mut(one),
            Self::And(list) | Self::Or(list) | Self::Past(_, list) => list,
            Self::Implies(two) | Self::Iff(two) | Self::Until(two) | Self::WeakUntil(two) | Self::Release(two) => {
                &mut two[..]
            }
        }
    }

    /// Whether the outermost operator is a temporal one.
    pub fn is_temporal(&self) -> bool {
        !matches!(self, Self::Atom(_) | Self::Not(_) | Self::And(_) | Self::Or(_) | Self::Implies(_) | Self::Iff(_))
    }

    /// Whether anything but each trace's first step can matter to it.
    pub fn reads_later_steps(&self) -> bool {
        match self {
            Self::Atom(expr) => {
                expr.leaves().iter().any(|term| matches!(term, TraceTerm::Last(..) | TraceTerm::Length(_)))
            }
            _ => self.is_temporal() || self.operands().iter().any(Self::reads_later_steps),
        }
    }

    pub fn is_deadline(&self) -> bool {
        matches!(self, Self::Within(..))
    }

    pub fn is_past(&self) -> bool {
        matches!(self, Self::Past(..))
    }

    /// Whether it or some subformula passes `test`.
    pub fn has(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().iter().any(|operand| operand.has(test))
    }

    /// Every term, in written order.
    pub fn terms(&self) -> Vec<TraceTerm> {
        match self {
            Self::Atom(expr) => expr.leaves().into_iter().copied().collect(),
            other => other.operands().iter().flat_map(Self::terms).collect(),
        }
    }

    /// The canonical spelling. Stored state recognises a property by it, so it must not change.
    pub fn spell(&self, term: &impl Fn(&TraceTerm) -> String) -> String {
        let symbol = match self {
            Self::Atom(expr) => return expr.spell(term),
            Self::Not(_) => "!",
            Self::And(_) => " & ",
            Self::Or(_) => " | ",
            Self::Implies(_) => " -> ",
            Self::Iff(_) => " <-> ",
            Self::Next(_) => "X ",
            Self::WeakNext(_) => "WX ",
            Self::Eventually(_) => "F ",
            Self::Always(_) => "G ",
            Self::Until(_) => " U ",
            Self::WeakUntil(_) => " W ",
            Self::Release(_) => " R ",
            Self::Past(Past::Since, _) => " since ",
            Self::Past(past, _) => &format!("{} ", past.symbol()),
            Self::Within(deadline, _) => &format!("F within {} ", deadline.period),
        };
        let spell = |operand: &Self| match operand {
            Self::Atom(Expr::Leaf(_) | Expr::Constant(_) | Expr::Call(..)) => operand.spell(term),
            Self::Atom(Expr::Compare(..)) if matches!(self, Self::And(_) | Self::Or(_) | Self::Implies(_)) => {
                operand.spell(term)
            }
            _ => format!("({})", operand.spell(term)),
        };
        match self.operands() {
            [one] if !matches!(self, Self::And(_) | Self::Or(_)) => {
                format!("{symbol}{}", spell(one))
            }
            list => list.iter().map(spell).collect::<Vec<_>>().join(symbol),
        }
    }
}
