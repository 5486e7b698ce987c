//! Expressions on values. The leaves say where a value comes from: a record, a trace or a state.

use std::cmp::Ordering;

use crate::{Arithmetic, Function, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }

    /// The comparison that says the same with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            symmetric => symmetric,
        }
    }

    #[inline]
    pub fn holds(self, left: &Value, right: &Value) -> bool {
        match self {
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::Less => left.order(right).is_some_and(Ordering::is_lt),
            Self::LessOrEqual => left.order(right).is_some_and(Ordering::is_le),
            Self::Greater => left.order(right).is_some_and(Ordering::is_gt),
            Self::GreaterOrEqual => left.order(right).is_some_and(Ordering::is_ge),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr<L> {
    Constant(Value),
    Leaf(L),
    Not(Box<Self>),
    And(Vec<Self>),
    Or(Vec<Self>),
    Compare(Comparison, Box<[Self; 2]>),
    Arithmetic(Arithmetic, Box<[Self; 2]>),
    /// `a in [b, c]`
    In(Box<Self>, Vec<Self>),
    /// `a ?? b`
    Coalesce(Box<[Self; 2]>),
    /// `if a then b else c`
    If(Box<[Self; 3]>),
    Call(Function, Vec<Self>),
}

impl<L> Expr<L> {
    pub fn evaluate(&self, leaf: &impl Fn(&L) -> Value) -> Value {
        match self {
            Self::Constant(value) => value.clone(),
            Self::Leaf(source) => leaf(source),
            Self::Not(operand) => (!operand.holds(leaf)).into(),
            Self::And(operands) => operands.iter().all(|operand| operand.holds(leaf)).into(),
            Self::Or(operands) => operands.iter().any(|operand| operand.holds(leaf)).into(),
            Self::Compare(comparison, sides) => {
                comparison.holds(&sides[0].evaluate(leaf), &sides[1].evaluate(leaf)).into()
            }
            Self::Arithmetic(operator, sides) => operator.apply(&sides[0].evaluate(leaf), &sides[1].evaluate(leaf)),
            Self::In(needle, list) => {
                let needle = needle.evaluate(leaf);
                list.iter().any(|item| item.evaluate(leaf) == needle).into()
            }
            Self::Coalesce(sides) => match sides[0].evaluate(leaf) {
                Value::Null => sides[1].evaluate(leaf),
                value => value,
            },
            Self::If(parts) => parts[if parts[0].holds(leaf) { 1 } else { 2 }].evaluate(leaf),
            Self::Call(function, arguments) => {
                function.apply(arguments.iter().map(|argument| argument.evaluate(leaf))).into()
            }
        }
    }

    pub fn holds(&self, leaf: &impl Fn(&L) -> Value) -> bool {
        self.evaluate(leaf).holds()
    }

    /// The direct operands, in written order.
    pub fn operands(&self) -> impl Iterator<Item = &Self> {
        let (first, rest): (Option<&Self>, &[Self]) = match self {
            Self::Constant(_) | Self::Leaf(_) => (None, &[]),
            Self::Not(operand) => (Some(operand), &[]),
            Self::And(list) | Self::Or(list) | Self::Call(_, list) => (None, list),
            Self::Compare(_, sides) | Self::Arithmetic(_, sides) | Self::Coalesce(sides) => (None, &sides[..]),
            Self::In(needle, list) => (Some(needle), list),
            Self::If(parts) => (None, &parts[..]),
        };
        first.into_iter().chain(rest)
    }

    /// Every leaf, in written order.
    pub fn leaves(&self) -> Vec<&L> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            other => other.operands().flat_map(Self::leaves).collect(),
        }
    }

    /// The leaves whose value can be the result, or a part of it, as it is spelled.
    pub(crate) fn handed_on(&self) -> Vec<&L> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            Self::If(parts) => parts[1..].iter().flat_map(Self::handed_on).collect(),
            Self::Coalesce(_) | Self::Call(Function::Lower | Function::Tuple, _) => {
                self.operands().flat_map(Self::handed_on).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A copy in which `rewrite` replaces the outermost subexpressions that it accepts.
    ///
    /// # Panics
    /// If `rewrite` turns down a leaf.
    pub fn rewrite<M>(&self, rewrite: &mut impl FnMut(&Self) -> Option<Expr<M>>) -> Expr<M> {
        if let Some(replacement) = rewrite(self) {
            return replacement;
        }
        let mut copy = |operand: &Self| operand.rewrite(rewrite);
        match self {
            Self::Constant(value) => Expr::Constant(value.clone()),
            Self::Leaf(_) => unreachable!("a rewrite accepts every leaf"),
            Self::Not(operand) => Expr::Not(Box::new(copy(operand))),
            Self::And(list) => Expr::And(list.iter().map(copy).collect()),
            Self::Or(list) => Expr::Or(list.iter().map(copy).collect()),
            Self::Compare(comparison, sides) => Expr::Compare(*comparison, Box::new(sides.each_ref().map(copy))),
            Self::Arithmetic(operator, sides) => Expr::Arithmetic(*operator, Box::new(sides.each_ref().map(copy))),
            Self::In(needle, list) => Expr::In(Box::new(copy(needle)), list.iter().map(copy).collect()),
            Self::Coalesce(sides) => Expr::Coalesce(Box::new(sides.each_ref().map(copy))),
            Self::If(parts) => Expr::If(Box::new(parts.each_ref().map(copy))),
            Self::Call(function, list) => Expr::Call(function.clone(), list.iter().map(copy).collect()),
        }
    }

    pub fn map<M>(&self, mut convert: impl FnMut(&L) -> M) -> Expr<M> {
        self.rewrite(&mut |expr| match expr {
            Self::Leaf(leaf) => Some(Expr::Leaf(convert(leaf))),
            _ => None,
        })
    }

    /// The canonical spelling. Stored state names columns by it, so it must not change.
    pub fn spell(&self, leaf: &impl Fn(&L) -> String) -> String {
        let operand = |expr: &Self| match expr {
            Self::Constant(_) | Self::Leaf(_) | Self::Call(..) => expr.spell(leaf),
            _ => format!("({})", expr.spell(leaf)),
        };
        let infix = |symbol: &str| self.operands().map(operand).collect::<Vec<_>>().join(&format!(" {symbol} "));
        let spell_all = |list: &[Self]| list.iter().map(|item| item.spell(leaf)).collect::<Vec<_>>();
        match self {
            Self::Constant(value) => value.literal(),
            Self::Leaf(source) => leaf(source),
            Self::Not(inner) => format!("!{}", operand(inner)),
            Self::And(_) => infix("&"),
            Self::Or(_) => infix("|"),
            Self::Compare(comparison, _) => infix(comparison.symbol()),
            Self::Arithmetic(operator, _) => infix(operator.symbol()),
            Self::Coalesce(_) => infix("??"),
            Self::In(needle, list) => {
                format!("{} in [{}]", operand(needle), spell_all(list).join(", "))
            }
            Self::If(parts) => {
                format!("if {} then {} else {}", operand(&parts[0]), operand(&parts[1]), operand(&parts[2]))
            }
            Self::Call(function, list) => {
                let mut arguments = spell_all(list);
                if let Some(setting) = function.setting() {
                    arguments.insert(1, setting);
                }
                format!("{}({})", function.name(), arguments.join(", "))
            }
        }
    }
}
