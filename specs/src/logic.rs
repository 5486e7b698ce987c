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
    Obstruction(Obstruction),
    CutRules(CutRules),
    Chance(Chance),
    Freeze(Freeze),
    Wallet(Wallet),
    Capable(Capable),
    Capacity(Capacity),
    PathAbility(PathAbility),
    Quantifier(Quantifier),
    Binding(Binding),
}

/// What a play must do.
#[derive(Clone, Debug)]
pub struct Goal {
    pub temporal: Temporal,
    /// One for `X`, `F` and `G`; two for the others.
    pub operands: Vec<ModelFormula>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// `cut(5) [[a, b]] G f`
#[derive(Clone, Debug)]
pub struct Obstruction {
    pub bounds: Vec<f64>,
    /// Those who play against the goal.
    pub agents: Vec<Name>,
    pub goal: Goal,
}

/// `cut(5) rules(3) G f`
#[derive(Clone, Debug)]
pub struct CutRules {
    pub bounds: Vec<f64>,
    pub size: usize,
    pub goal: Goal,
}

/// `>= 20`
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    pub comparison: Comparison,
    pub number: f64,
}

/// `cut(5) chance(< 0.1) steps(10) F f`
#[derive(Clone, Debug)]
pub struct Chance {
    /// Empty if nothing may be cut.
    pub bounds: Vec<f64>,
    pub threshold: Threshold,
    pub steps: Option<usize>,
    pub goal: Goal,
}

/// `clock j: f`
#[derive(Clone, Debug)]
pub struct Freeze {
    pub clock: Name,
    pub body: Box<ModelFormula>,
}

/// `wallet(a, >= 20)`
#[derive(Clone, Debug)]
pub struct Wallet {
    pub agent: Name,
    pub threshold: Threshold,
}

/// `<<a>> capable F f`
#[derive(Clone, Debug)]
pub struct Capable {
    pub agents: Vec<Name>,
    pub goal: Goal,
}

/// `a is admin`
#[derive(Clone, Debug)]
pub struct Capacity {
    pub agent: Name,
    pub capacity: Name,
}

/// What a play must do, in LTL.
#[derive(Clone, Debug)]
pub struct PathGoal {
    pub shape: PathFormula,
    /// The largest parts that speak of one state.
    pub operands: Vec<ModelFormula>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathFormula {
    /// A position in [`PathGoal::operands`].
    Operand(usize),
    Not(Box<Self>),
    And(Vec<Self>),
    Or(Vec<Self>),
    Implies(Box<[Self; 2]>),
    Iff(Box<[Self; 2]>),
    Temporal(Temporal, Vec<Self>),
}

/// `<<a>> G (f -> F g)`
#[derive(Clone, Debug)]
pub struct PathAbility {
    pub coalition: Coalition,
    pub goal: PathGoal,
}

/// `exists x: f` or `forall rules(2) x: f`
#[derive(Clone, Debug)]
pub struct Quantifier {
    pub universal: bool,
    /// If set, the strategies are the lists of rules up to this size.
    pub size: Option<usize>,
    pub variable: Name,
    pub body: Box<ModelFormula>,
}

/// `bind(a: x, b: y) G F f`
#[derive(Clone, Debug)]
pub struct Binding {
    /// Each agent with its strategy.
    pub bound: Vec<(Name, Name)>,
    pub goal: PathGoal,
}

impl Wallet {
    /// The state variable that holds an agent's balance.
    pub fn variable(agent: &str) -> String {
        format!("wallet_{agent}")
    }
}

impl Operator {
    /// Whether it reads the model's edges itself, whatever its operands do.
    pub fn follows_edges(&self) -> bool {
        matches!(
            self,
            Self::Ability(_)
                | Self::Binding(_)
                | Self::Budget(_)
                | Self::Capable(_)
                | Self::Chance(_)
                | Self::Commitment(_)
                | Self::Cut(_)
                | Self::CutRules(_)
                | Self::Modality(_)
                | Self::Obstruction(_)
                | Self::PathAbility(_)
                | Self::Rules(_)
        )
    }
}

impl PathFormula {
    /// The operands that stand alone to the left of a `->`.
    pub fn premises(&self) -> Vec<usize> {
        match self {
            Self::Operand(_) | Self::Not(_) | Self::Iff(_) => Vec::new(),
            Self::Implies(sides) => match &**sides {
                [Self::Operand(premise), claim] => [vec![*premise], claim.premises()].concat(),
                [_, claim] => claim.premises(),
            },
            Self::And(parts) | Self::Or(parts) | Self::Temporal(_, parts) => {
                parts.iter().flat_map(Self::premises).collect()
            }
        }
    }
}

impl ModelFormula {
    /// The direct subformulas, in written order.
    pub fn operands(&self) -> &[Self] {
        match &self.operator {
            Operator::Atom(_) | Operator::Recursion(_) | Operator::Wallet(_) | Operator::Capacity(_) => &[],
            Operator::Not(operand)
            | Operator::Knowledge(Knowledge { fact: operand, .. })
            | Operator::Fixpoint(Fixpoint { body: operand, .. })
            | Operator::Modality(Modality { body: operand, .. })
            | Operator::Freeze(Freeze { body: operand, .. })
            | Operator::Quantifier(Quantifier { body: operand, .. })
            | Operator::Degree(Degree { graded: operand, .. }) => std::slice::from_ref(operand),
            Operator::And(operands)
            | Operator::Or(operands)
            | Operator::Uncertainty(Uncertainty { secrets: operands, .. }) => operands,
            Operator::Iff(sides) => &sides[..],
            Operator::Ability(Ability { goal, .. })
            | Operator::Budget(Budget { goal, .. })
            | Operator::Rules(Rules { goal, .. })
            | Operator::Cut(Cut { goal, .. })
            | Operator::Obstruction(Obstruction { goal, .. })
            | Operator::CutRules(CutRules { goal, .. })
            | Operator::Chance(Chance { goal, .. })
            | Operator::Capable(Capable { goal, .. })
            | Operator::Commitment(Commitment { goal, .. }) => &goal.operands,
            Operator::PathAbility(PathAbility { goal, .. }) | Operator::Binding(Binding { goal, .. }) => &goal.operands,
        }
    }

    /// The formula and all its subformulas.
    pub fn parts(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.operands().iter().flat_map(Self::parts)).collect()
    }

    /// Whether its truth depends on the model's edges.
    pub fn looks_ahead(&self) -> bool {
        self.parts().iter().any(|part| part.operator.follows_edges())
    }

    /// The source text, on one line.
    pub fn text(&self) -> String {
        self.span.as_str().lines().map(str::trim).collect::<Vec<_>>().join(" ").trim_end().to_owned()
    }
}
