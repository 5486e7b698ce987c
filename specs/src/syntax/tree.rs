//! Expressions and formulas as written.

use std::sync::Arc;

use super::Head;
use crate::limits::MAX_DEPTH;
use crate::{Arithmetic, Comparison, Diagnostic, FieldPath, Past, Span, Value};

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub operands: Vec<Node>,
    pub span: Span,
    height: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Constant(Value),
    /// Quoted text, kept as spelt because it may be a pattern.
    Text(Arc<str>),
    Path(Vec<Segment>),
    List,
    Call(Name),
    Prefix(Prefix),
    /// `&` and `|` have any number of operands.
    Infix(Infix),
    If,
    /// The `within 5m` of an aggregate, or of a timed operator, whose first operand it then is.
    Within,
    /// The `by KEY` of an aggregate.
    By,
    /// The operands are the body, then the count and the `by` field where there are any.
    Quantified(Box<Binder>),
    /// `p.x` where `x` stood for an expression on records: the operand, read on this trace variable.
    On(Arc<str>),
    /// The operands are what is observed, the secret, the list of what is given, the tolerance and the level.
    Independent,
    /// An operator of a formula about a model.
    Model(Arc<Head>),
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: Arc<str>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub text: Arc<str>,
    /// `["a"]` always names a field, never a variable, a parameter or a definition.
    pub quoted: bool,
}

impl Segment {
    pub fn join(segments: &[Self]) -> FieldPath {
        segments.iter().map(|segment| &*segment.text).collect::<Vec<_>>().join(".")
    }

    pub fn word(&self) -> Option<&str> {
        (!self.quoted).then_some(&*self.text)
    }
}

/// One `forall` or `exists`, with its variables.
#[derive(Clone, Debug)]
pub(crate) struct Binder {
    pub universal: bool,
    pub variables: Vec<Name>,
    pub at_most: bool,
    pub counted: bool,
    pub distinct: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prefix {
    Not,
    Minus,
    Next,
    WeakNext,
    Eventually,
    Always,
    Past(Past),
}

impl Prefix {
    pub fn past(word: &str) -> Option<Self> {
        [Past::Prior, Past::Once, Past::Historically].into_iter().find(|past| past.symbol() == word).map(Self::Past)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Infix {
    Iff,
    Implies,
    Or,
    And,
    Until,
    WeakUntil,
    Release,
    Since,
    Compare(Comparison),
    In,
    NotIn,
    Coalesce,
    Arithmetic(Arithmetic),
}

impl Node {
    pub fn new(kind: Kind, operands: Vec<Self>, span: Span) -> Result<Self, Diagnostic> {
        let height = 1 + operands.iter().map(|operand| operand.height).max().unwrap_or(0);
        if height > MAX_DEPTH { Err(too_deep(&span)) } else { Ok(Self { kind, operands, span, height }) }
    }

    pub fn leaf(kind: Kind, span: Span) -> Self {
        Self { kind, operands: Vec::new(), span, height: 1 }
    }

    /// Adds an operand at the end.
    pub fn extended(mut self, operand: Self) -> Result<Self, Diagnostic> {
        self.height = self.height.max(operand.height + 1);
        self.span = self.span.to(&operand.span);
        self.operands.push(operand);
        if self.height > MAX_DEPTH { Err(too_deep(&self.span)) } else { Ok(self) }
    }

    /// The name, if this is one unquoted word.
    pub fn word(&self) -> Option<&str> {
        match &self.kind {
            Kind::Path(segments) if segments.len() == 1 => segments[0].word(),
            _ => None,
        }
    }

    /// The items of a list; anything else is its own only item.
    pub fn items(&self) -> &[Self] {
        if matches!(self.kind, Kind::List) { &self.operands } else { std::slice::from_ref(self) }
    }

    pub fn size(&self) -> usize {
        let own = if let Kind::Path(segments) = &self.kind { segments.len() } else { 1 };
        own + self.operands.iter().map(Self::size).sum::<usize>()
    }

    /// The duration of a timed operator.
    pub fn period(&self) -> Option<&Self> {
        match (&self.kind, self.operands.first()?) {
            (Kind::Prefix(_), Self { kind: Kind::Within, operands, .. }) => operands.first(),
            _ => None,
        }
    }

    /// The operands other than a period.
    pub fn subjects(&self) -> &[Self] {
        &self.operands[usize::from(self.period().is_some())..]
    }

    pub fn first_future_operator(&self) -> Option<&Self> {
        if self.looks_ahead() { Some(self) } else { self.operands.iter().find_map(Self::first_future_operator) }
    }

    pub fn is_temporal(&self) -> bool {
        self.looks_ahead() || matches!(self.kind, Kind::Prefix(Prefix::Past(_)) | Kind::Infix(Infix::Since))
    }

    fn looks_ahead(&self) -> bool {
        matches!(
            self.kind,
            Kind::Prefix(Prefix::Next | Prefix::WeakNext | Prefix::Eventually | Prefix::Always)
                | Kind::Infix(Infix::Until | Infix::WeakUntil | Infix::Release)
        )
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message, self.span.clone())
    }
}

pub(crate) fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::new(format!("operators are nested more than {MAX_DEPTH} deep"), span.clone())
        .with_help("name an inner part with `let`; only chains of `&` or `|` may be of any length")
}
