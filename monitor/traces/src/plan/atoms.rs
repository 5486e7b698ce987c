//! Comparisons as propositions, lowered to tests on cells.

use hashbrown::HashMap;
use hypermon_specs::{Comparison, Expr, TraceTerm, Value, Var};

use crate::cell::{Cell, Interner};
use crate::ltl::{AtomId, Proposition};
use crate::store::{Layout, Term};

/// A set of trace variables, or of the sides of a join.
pub(crate) type Mask = u32;

/// The numbers of the bits that are set, from the lowest up.
pub(crate) fn members(mask: Mask) -> impl Iterator<Item = usize> + Clone {
    let rests = std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

pub(crate) fn mask_of<'a>(terms: impl IntoIterator<Item = &'a TraceTerm>) -> Mask {
    terms.into_iter().fold(0, |mask, term| mask | 1 << term.var())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Operand {
    pub var: Var,
    pub term: Term,
}

/// A test on the cells that its leaves stand for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test<L> {
    Holds(L),
    Equal(L, L),
    Less { left: L, right: L, or_equal: bool },
    Other(Expr<L>),
}

impl<L> Test<L> {
    #[inline]
    pub fn holds(&self, values: &Interner, cell: impl Fn(&L) -> Cell) -> bool {
        match self {
            Self::Holds(leaf) => cell(leaf).holds(),
            Self::Equal(left, right) => cell(left) == cell(right),
            Self::Less { left, right, or_equal } => {
                let left = cell(left);
                let right = cell(right);
                left.orders_with(right) && if left == right { *or_equal } else { values.compare(left, right).is_lt() }
            }
            Self::Other(expr) => expr.holds(&|leaf| values.value(cell(leaf))),
        }
    }

    pub fn leaves(&self) -> Vec<&L> {
        match self {
            Self::Holds(leaf) => vec![leaf],
            Self::Equal(left, right) | Self::Less { left, right, .. } => vec![left, right],
            Self::Other(expr) => expr.leaves(),
        }
    }

    pub fn map<M>(&self, mut convert: impl FnMut(&L) -> M) -> Test<M> {
        match self {
            Self::Holds(leaf) => Test::Holds(convert(leaf)),
            Self::Equal(left, right) => Test::Equal(convert(left), convert(right)),
            Self::Less { left, right, or_equal } => {
                Test::Less { left: convert(left), right: convert(right), or_equal: *or_equal }
            }
            Self::Other(expr) => Test::Other(expr.map(convert)),
        }
    }

    /// Leaves that make the test fail if they are null.
    pub fn required(&self) -> Vec<&L> {
        fn spreading_null<L>(expr: &Expr<L>) -> Vec<&L> {
            match expr {
                Expr::Leaf(leaf) => vec![leaf],
                Expr::Arithmetic(..) | Expr::Call(..) => expr.operands().flat_map(spreading_null).collect(),
                _ => Vec::new(),
            }
        }
        match self {
            Self::Less { .. } => self.leaves(),
            Self::Other(Expr::Compare(Comparison::Less | Comparison::LessOrEqual, sides)) => {
                sides.iter().flat_map(spreading_null).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Test<Operand> {
    /// Its operands, if it tests whether a column holds a constant.
    #[inline]
    pub fn column_and_constant(&self) -> Option<(usize, Cell)> {
        let Self::Equal(left, right) = self else { return None };
        match (left.term, right.term) {
            (Term::Column(column), Term::Constant(cell)) | (Term::Constant(cell), Term::Column(column)) => {
                Some((column, cell))
            }
            _ => None,
        }
    }
}

/// One comparison. All its spellings share it, and so does its negation.
pub(crate) struct Atom {
    pub test: Test<Operand>,
    pub vars: Mask,
    pub source: Expr<TraceTerm>,
}

#[derive(Default)]
pub(crate) struct Atoms {
    pub list: Vec<Atom>,
    ids: HashMap<Expr<TraceTerm>, AtomId>,
}

impl Atoms {
    pub fn proposition(&mut self, expr: &Expr<TraceTerm>, layout: &mut Layout) -> Proposition {
        let vars = mask_of(expr.leaves());
        if vars == 0 {
            return Proposition::Constant(expr.holds(&|_| Value::Null));
        }
        let (source, holds) = normalise(expr);
        let id = *self.ids.entry(source.clone()).or_insert_with(|| {
            self.list.push(Atom { test: lower(&source, layout), vars, source });
            AtomId::new(self.list.len() - 1)
        });
        Proposition::Atom(id, holds)
    }
}

/// The spelling that all spellings of a proposition share, and whether `expr` asserts or denies it.
pub(crate) fn normalise(expr: &Expr<TraceTerm>) -> (Expr<TraceTerm>, bool) {
    let Expr::Compare(comparison, sides) = expr else { return (expr.clone(), true) };
    let spelling = |side: &Expr<TraceTerm>| side.spell(&|term| format!("{}{term:?}", term.var()));
    let (normal, swap) = match comparison {
        Comparison::Equal | Comparison::NotEqual => (Comparison::Equal, spelling(&sides[0]) > spelling(&sides[1])),
        Comparison::Greater => (Comparison::Less, true),
        Comparison::GreaterOrEqual => (Comparison::LessOrEqual, true),
        Comparison::Less | Comparison::LessOrEqual => (*comparison, false),
    };
    let mut sides = sides.clone();
    if swap {
        sides.swap(0, 1);
    }
    (Expr::Compare(normal, sides), *comparison != Comparison::NotEqual)
}

/// The quickest test for `expr`. What it computes from one trace alone becomes a column of `layout`.
fn lower(expr: &Expr<TraceTerm>, layout: &mut Layout) -> Test<Operand> {
    let some_var = expr.leaves()[0].var();
    if let Expr::Compare(comparison, sides) = expr
        && sides.iter().all(|side| inline_constant(side).is_some() || is_operand(side))
    {
        let [left, right] = sides.each_ref().map(|side| match inline_constant(side) {
            Some(cell) => Operand { var: some_var, term: Term::Constant(cell) },
            None => operand(side, layout),
        });
        return match comparison {
            Comparison::Equal => Test::Equal(left, right),
            _ => Test::Less { left, right, or_equal: *comparison == Comparison::LessOrEqual },
        };
    }
    let lowered = expr.rewrite(&mut |inner| match inner.leaves()[..] {
        [] => Some(Expr::Constant(inner.evaluate(&|_| Value::Null))),
        _ => is_operand(inner).then(|| Expr::Leaf(operand(inner, layout))),
    });
    match lowered {
        Expr::Leaf(operand) => Test::Holds(operand),
        other => Test::Other(other),
    }
}

fn inline_constant(expr: &Expr<TraceTerm>) -> Option<Cell> {
    expr.leaves().is_empty().then(|| Cell::inline(&expr.evaluate(&|_| Value::Null)))?
}

/// Whether `expr` is one term, or reads only fields of one trace.
fn is_operand(expr: &Expr<TraceTerm>) -> bool {
    let leaves = expr.leaves();
    let only_fields = leaves.iter().all(|term| matches!(term, TraceTerm::Field(..)));
    matches!(expr, Expr::Leaf(_)) || (only_fields && mask_of(leaves).count_ones() == 1)
}

fn operand(expr: &Expr<TraceTerm>, layout: &mut Layout) -> Operand {
    let term = match expr {
        Expr::Leaf(TraceTerm::Last(_, slot)) => Term::Last(layout.column(*slot)),
        Expr::Leaf(TraceTerm::Length(_)) => Term::Length,
        Expr::Leaf(TraceTerm::Identity(_)) => Term::Identity,
        _ => Term::Column(layout.column_of(&expr.map(|term| term.slot().expect("an operand reads only fields")))),
    };
    Operand { var: expr.leaves()[0].var(), term }
}
