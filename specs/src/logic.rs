//! Formulas about models: what agents can force and what they can know.
//!
//! Names stay unresolved, since only a model gives them meaning.

use crate::{Comparison, Expr, Span};

/// A statement that is true or false in each state of a model.
#[derive(Clone, Debug)]
pub struct ModelFormula {
    pub operator: Operator,
    pub span: Span,
}

/// An agent, a state variable, an event or a fixpoint variable, with the place that names it.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Operator {
    /// An expression on the state's variables.
    Atom(Expr<Name>),
    Not(Box<ModelFormula>),
    And(Vec<ModelFormula>),
    Or(Vec<ModelFormula>),
    Iff(Box<[ModelFormula; 2]>),
    Ability(Ability),
    Knowledge(Knowledge),
    Uncertainty(Uncertainty),
    Fixpoint(Fixpoint),
    /// A name that an enclosing fixpoint binds.
    Recursion(Name),
    Modality(Modality),
    Budget(Budget),
    Rules(Rules),
    Cut(Cut),
    Commitment(Commitment),
    Degree(Degree),
}

/// What a play must do.
#[derive(Clone, Debug)]
pub struct Goal {
    pub temporal: Temporal,
    /// One for `X`, `F` and `G`; two for the others.
    pub operands: Vec<ModelFormula>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporal {
    Next,
    Eventually,
    Always,
    Until,
    WeakUntil,
    Release,
}

/// `<<a, b>>`, or its dual `[[a, b]]`. With no agents these are CTL's `A` and `E`.
#[derive(Clone, Debug)]
pub struct Coalition {
    pub agents: Vec<Name>,
    pub dual: bool,
}

/// `<<a>> F f`
#[derive(Clone, Debug)]
pub struct Ability {
    pub coalition: Coalition,
    pub goal: Goal,
}

/// `K[a] f`
#[derive(Clone, Debug)]
pub struct Knowledge {
    pub agent: Name,
    pub fact: Box<ModelFormula>,
}

/// `H[a](e, ...) >= 1.5`
#[derive(Clone, Debug)]
pub struct Uncertainty {
    pub agent: Name,
    /// An atom stands for its value, any other formula for its truth.
    pub secrets: Vec<ModelFormula>,
    pub comparison: Comparison,
    pub bits: f64,
}

/// `mu Z. f` or `nu Z. f`
#[derive(Clone, Debug)]
pub struct Fixpoint {
    pub greatest: bool,
    pub variable: Name,
    pub body: Box<ModelFormula>,
}

/// `<event> f` or `[event] f`
#[derive(Clone, Debug)]
pub struct Modality {
    pub every: bool,
    /// `None` for `*`.
    pub event: Option<Name>,
    pub body: Box<ModelFormula>,
}

/// `<<a>> budget(5, 3) F f`
#[derive(Clone, Debug)]
pub struct Budget {
    pub agents: Vec<Name>,
    pub bounds: Vec<f64>,
    pub goal: Goal,
}

/// `<<a>> rules(3) F f`
#[derive(Clone, Debug)]
pub struct Rules {
    pub agents: Vec<Name>,
    pub size: usize,
    pub goal: Goal,
}

/// `cut(5) G f`
#[derive(Clone, Debug)]
pub struct Cut {
    pub bounds: Vec<f64>,
    pub goal: Goal,
}

/// `[[b]] <<a>> F f`
#[derive(Clone, Debug)]
pub struct Commitment {
    /// In the order in which they choose.
    pub prefix: Vec<Coalition>,
    pub goal: Goal,
}

/// `degree(f) >= 0.5`
#[derive(Clone, Debug)]
pub struct Degree {
    pub graded: Box<ModelFormula>,
    pub comparison: Comparison,
    pub threshold: f64,
}

impl ModelFormula {
    /// The direct subformulas, in written order.
    pub fn operands(&self) -> &[Self] {
        match &self.operator {
            Operator::Atom(_) | Operator::Recursion(_) => &[],
            Operator::Not(operand)
            | Operator::Knowledge(Knowledge { fact: operand, .. })
            | Operator::Fixpoint(Fixpoint { body: operand, .. })
            | Operator::Modality(Modality { body: operand, .. })
            | Operator::Degree(Degree { graded: operand, .. }) => std::slice::from_ref(operand),
            Operator::And(operands)
            | Operator::Or(operands)
            | Operator::Uncertainty(Uncertainty { secrets: operands, .. }) => operands,
            Operator::Iff(sides) => &sides[..],
            Operator::Ability(Ability { goal, .. })
            | Operator::Budget(Budget { goal, .. })
            | Operator::Rules(Rules { goal, .. })
            | Operator::Cut(Cut { goal, .. })
            | Operator::Commitment(Commitment { goal, .. }) => &goal.operands,
        }
    }

    /// The formula and all its subformulas.
    pub fn parts(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.operands().iter().flat_map(Self::parts)).collect()
    }

    /// Whether its truth depends on the model's edges.
    pub fn looks_ahead(&self) -> bool {
        use Operator::{Ability, Budget, Commitment, Cut, Modality, Rules};
        let follows_edges = |part: &&Self| {
            matches!(part.operator, Ability(_) | Budget(_) | Commitment(_) | Cut(_) | Modality(_) | Rules(_))
        };
        self.parts().iter().any(follows_edges)
    }

    /// The source text, on one line.
    pub fn text(&self) -> String {
        self.span.as_str().lines().map(str::trim).collect::<Vec<_>>().join(" ").trim_end().to_owned()
    }
}
