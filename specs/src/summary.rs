//! Values that sum up the events so far: aggregates, and past formulas over one trace.

use crate::{Expr, Function, Past, Period, SlotId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Summary {
    Aggregate(Aggregate),
    Past(Past, Vec<Expr<SlotId>>),
    /// `once within 5s f`
    Recently(Period, Expr<SlotId>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregate {
    pub measure: Measure,
    pub of: Expr<SlotId>,
    pub within: Option<Period>,
    /// Without a key it reads the trace.
    pub by: Option<Expr<SlotId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    Count,
    Distinct,
    Sum,
    Mean,
    Lowest,
    Highest,
}

impl Measure {
    pub const ALL: [Self; 6] = [Self::Count, Self::Distinct, Self::Sum, Self::Mean, Self::Lowest, Self::Highest];

    pub fn name(self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::Distinct => "distinct",
            Self::Sum => "sum",
            Self::Mean => "mean",
            Self::Lowest => "lowest",
            Self::Highest => "highest",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|measure| measure.name() == name)
    }

    pub fn reads_numbers(self) -> bool {
        !matches!(self, Self::Count | Self::Distinct)
    }
}

impl Aggregate {
    /// The parts of its key: none, one, or the items of a list.
    pub fn key_parts(&self) -> &[Expr<SlotId>] {
        match &self.by {
            Some(Expr::Call(Function::Tuple, parts)) => parts,
            by => by.as_slice(),
        }
    }
}

impl Summary {
    pub fn operands(&self) -> Vec<&Expr<SlotId>> {
        match self {
            Self::Aggregate(aggregate) => [&aggregate.of].into_iter().chain(&aggregate.by).collect(),
            Self::Past(_, operands) => operands.iter().collect(),
            Self::Recently(_, operand) => vec![operand],
        }
    }

    /// Whether it reads the records with the same key, and not those of the trace.
    pub fn is_keyed(&self) -> bool {
        matches!(self, Self::Aggregate(Aggregate { by: Some(_), .. }))
    }

    pub fn period(&self) -> Option<Period> {
        match self {
            Self::Aggregate(aggregate) => aggregate.within,
            Self::Past(..) => None,
            Self::Recently(period, _) => Some(*period),
        }
    }

    /// The canonical spelling. Stored state is named by it, so it must not change.
    pub fn spell(&self, slot: &impl Fn(&SlotId) -> String) -> String {
        let list = |exprs: &[Expr<SlotId>], separator| {
            exprs.iter().map(|expr| expr.spell(slot)).collect::<Vec<_>>().join(separator)
        };
        match self {
            Self::Past(Past::Since, sides) => format!("({})", list(sides, ") since (")),
            Self::Past(past, operand) => format!("{}({})", past.symbol(), list(operand, "")),
            Self::Recently(period, operand) => format!("once within {period} ({})", operand.spell(slot)),
            Self::Aggregate(aggregate) => {
                let within = aggregate.within.map(|period| format!(" within {period}")).unwrap_or_default();
                let by = match aggregate.key_parts() {
                    [] => String::new(),
                    [only] => format!(" by {}", only.spell(slot)),
                    parts => format!(" by [{}]", list(parts, ", ")),
                };
                format!("{}({}{within}{by})", aggregate.measure.name(), aggregate.of.spell(slot))
            }
        }
    }
}
