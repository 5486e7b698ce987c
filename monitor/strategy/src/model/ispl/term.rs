//! ISPL's conditions and values.

use hypermon_specs::logic::Name;
use hypermon_specs::{Comparison, Diagnostic, Span};

use super::tokens::Tokens;

pub(super) struct Term {
    pub kind: Kind,
    pub span: Span,
}

pub(super) enum Kind {
    Truth(bool),
    Number(i32),
    /// A variable, or a value of an enumeration, with the agent before the dot.
    Word(Option<Name>, Name),
    Action(Option<Name>),
    Not(Box<Term>),
    /// Operands, and the operators between them, applied from the left.
    Chain(Vec<Term>, Vec<Sign>),
    Compare(Comparison, Box<[Term; 2]>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Or,
    And,
    Xor,
    Add,
    Subtract,
    Multiply,
    Divide,
}

type Parser = fn(&mut Tokens<'_>) -> Result<Term, Diagnostic>;

impl Term {
    pub fn parse(tokens: &mut Tokens<'_>) -> Result<Self, Diagnostic> {
        chain(tokens, &[("or", Sign::Or)], |tokens| chain(tokens, &[("and", Sign::And)], comparison))
    }

    /// The term and all its subterms.
    pub fn parts(&self) -> Vec<&Self> {
        let operands = match &self.kind {
            Kind::Not(operand) => std::slice::from_ref(&**operand),
            Kind::Chain(operands, _) => operands,
            Kind::Compare(_, sides) => &sides[..],
            _ => &[],
        };
        [self].into_iter().chain(operands.iter().flat_map(Self::parts)).collect()
    }

    /// Reads `x = e and y = f` as assignments.
    pub fn into_assignments(self, assignments: &mut Vec<(Name, Self)>) -> Result<(), Diagnostic> {
        match self.kind {
            Kind::Chain(operands, signs) if signs.iter().all(|&sign| sign == Sign::And) => {
                return operands.into_iter().try_for_each(|operand| operand.into_assignments(assignments));
            }
            Kind::Compare(Comparison::Equal, sides) => {
                if let [Self { kind: Kind::Word(None, variable), .. }, value] = *sides {
                    assignments.push((variable, value));
                    return Ok(());
                }
            }
            _ => {}
        }
        Err(Diagnostic::new("expected an assignment to one of the agent's own variables, as in `x = 1`", self.span))
    }
}

fn chain(tokens: &mut Tokens<'_>, known: &[(&str, Sign)], operand: Parser) -> Result<Term, Diagnostic> {
    let start = tokens.position();
    let (mut operands, mut signs) = (vec![operand(tokens)?], Vec::new());
    while let Some(&(_, sign)) = known.iter().find(|(text, _)| tokens.take(text)) {
        signs.push(sign);
        operands.push(operand(tokens)?);
    }
    if signs.is_empty() {
        return Ok(operands.remove(0));
    }
    Ok(Term { kind: Kind::Chain(operands, signs), span: tokens.since(start) })
}

fn comparison(tokens: &mut Tokens<'_>) -> Result<Term, Diagnostic> {
    let start = tokens.position();
    if tokens.take("!") {
        let kind = Kind::Not(Box::new(tokens.nested(comparison)?));
        return Ok(Term { kind, span: tokens.since(start) });
    }
    let left = value(tokens)?;
    let comparison = match tokens.peek() {
        "=" => Comparison::Equal,
        "<>" | "!=" => Comparison::NotEqual,
        "<" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        ">" => Comparison::Greater,
        ">=" => Comparison::GreaterOrEqual,
        _ => return Ok(left),
    };
    tokens.advance();
    let kind = Kind::Compare(comparison, Box::new([left, value(tokens)?]));
    Ok(Term { kind, span: tokens.since(start) })
}

fn value(tokens: &mut Tokens<'_>) -> Result<Term, Diagnostic> {
    chain(tokens, &[("|", Sign::Or), ("^", Sign::Xor)], |tokens| chain(tokens, &[("&", Sign::And)], sum))
}

fn sum(tokens: &mut Tokens<'_>) -> Result<Term, Diagnostic> {
    let product: Parser = |tokens| chain(tokens, &[("*", Sign::Multiply), ("/", Sign::Divide)], factor);
    chain(tokens, &[("+", Sign::Add), ("-", Sign::Subtract)], product)
}

fn factor(tokens: &mut Tokens<'_>) -> Result<Term, Diagnostic> {
    let start = tokens.position();
    let kind = if tokens.take("(") {
        let inner = tokens.nested(Term::parse)?;
        tokens.expect(")")?;
        inner.kind
    } else if tokens.take("~") {
        Kind::Not(Box::new(tokens.nested(factor)?))
    } else if matches!(tokens.peek(), "true" | "false") {
        Kind::Truth(tokens.advance() == "true")
    } else if tokens.peek() == "-" || tokens.peek().starts_with(|c: char| c.is_ascii_digit()) {
        Kind::Number(tokens.integer()?)
    } else if tokens.take("Action") {
        Kind::Action(None)
    } else {
        let first = tokens.name("a variable or a value")?;
        match tokens.take(".") {
            true if tokens.take("Action") => Kind::Action(Some(first)),
            true => Kind::Word(Some(first), tokens.name("a variable")?),
            false => Kind::Word(None, first),
        }
    };
    Ok(Term { kind, span: tokens.since(start) })
}
