//! ISPL's formulas, as they are written.

use hypermon_specs::logic::{Name, Temporal};
use hypermon_specs::{Diagnostic, Span};

use super::tokens::Tokens;

pub(super) struct Claim {
    pub form: Form,
    pub operands: Vec<Claim>,
    pub span: Span,
}

pub(super) enum Form {
    /// A name from `Evaluation`, `Name.RedStates` or `Name.GreenStates`.
    Atom(Name),
    Not,
    And,
    Or,
    /// Groups to the right.
    Implies,
    Every(Temporal),
    Some(Temporal),
    Can(Name, Temporal),
    Knows(Knower, Name),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Knower {
    Agent,
    Everybody,
    Distributed,
    Common,
    /// `O`: what holds wherever the agent is green.
    Obliged,
}

type Parser = fn(&mut Tokens<'_>) -> Result<Claim, Diagnostic>;

impl Claim {
    pub fn parse(tokens: &mut Tokens<'_>) -> Result<Self, Diagnostic> {
        list(tokens, "->", Form::Implies, |tokens| {
            list(tokens, "or", Form::Or, |tokens| list(tokens, "and", Form::And, prefixed))
        })
    }
}

fn list(tokens: &mut Tokens<'_>, separator: &str, form: Form, operand: Parser) -> Result<Claim, Diagnostic> {
    let start = tokens.position();
    let mut operands = vec![operand(tokens)?];
    while tokens.take(separator) {
        operands.push(operand(tokens)?);
    }
    Ok(if operands.len() == 1 { operands.remove(0) } else { Claim { form, operands, span: tokens.since(start) } })
}

fn temporal(letter: &str) -> Option<Temporal> {
    match letter {
        "X" => Some(Temporal::Next),
        "F" => Some(Temporal::Eventually),
        "G" => Some(Temporal::Always),
        _ => None,
    }
}

fn prefixed(tokens: &mut Tokens<'_>) -> Result<Claim, Diagnostic> {
    let start = tokens.position();
    let (form, operands) = tokens.nested(operator)?;
    Ok(Claim { form, operands, span: tokens.since(start) })
}

fn operator(tokens: &mut Tokens<'_>) -> Result<(Form, Vec<Claim>), Diagnostic> {
    let word = tokens.peek();
    Ok(match word {
        "(" => {
            tokens.advance();
            let inner = Claim::parse(tokens)?;
            tokens.expect(")")?;
            (inner.form, inner.operands)
        }
        "!" => {
            tokens.advance();
            (Form::Not, vec![prefixed(tokens)?])
        }
        "A" | "E" | "AX" | "EX" | "AF" | "EF" | "AG" | "EG" => {
            tokens.advance();
            let (temporal, operands) = goal(tokens, temporal(&word[1..]))?;
            (if word.starts_with('A') { Form::Every(temporal) } else { Form::Some(temporal) }, operands)
        }
        "<" => {
            tokens.advance();
            let group = tokens.name("a group")?;
            tokens.expect(">")?;
            let letter = temporal(tokens.peek()).inspect(|_| _ = tokens.advance());
            let (temporal, operands) = goal(tokens, letter)?;
            (Form::Can(group, temporal), operands)
        }
        "K" => knowledge(tokens, Knower::Agent)?,
        "GK" => knowledge(tokens, Knower::Everybody)?,
        "DK" => knowledge(tokens, Knower::Distributed)?,
        "GCK" => knowledge(tokens, Knower::Common)?,
        "O" => knowledge(tokens, Knower::Obliged)?,
        _ => (Form::Atom(atom(tokens)?), Vec::new()),
    })
}

/// The operand of a temporal letter, or else `(f U g)`.
fn goal(tokens: &mut Tokens<'_>, letter: Option<Temporal>) -> Result<(Temporal, Vec<Claim>), Diagnostic> {
    if let Some(temporal) = letter {
        return Ok((temporal, vec![prefixed(tokens)?]));
    }
    tokens.expect("(")?;
    let first = Claim::parse(tokens)?;
    tokens.expect("U")?;
    let last = Claim::parse(tokens)?;
    tokens.expect(")")?;
    Ok((Temporal::Until, vec![first, last]))
}

fn knowledge(tokens: &mut Tokens<'_>, knower: Knower) -> Result<(Form, Vec<Claim>), Diagnostic> {
    tokens.advance();
    tokens.expect("(")?;
    let name = tokens.name(if matches!(knower, Knower::Agent | Knower::Obliged) { "an agent" } else { "a group" })?;
    tokens.expect(",")?;
    let fact = Claim::parse(tokens)?;
    tokens.expect(")")?;
    Ok((Form::Knows(knower, name), vec![fact]))
}

fn atom(tokens: &mut Tokens<'_>) -> Result<Name, Diagnostic> {
    let start = tokens.position();
    let name = tokens.name("a formula")?;
    if !tokens.take(".") {
        return Ok(name);
    }
    if !matches!(tokens.peek(), "RedStates" | "GreenStates") {
        let help = "a formula reads variables through the names that `Evaluation` defines";
        return Err(tokens.expected("`RedStates` or `GreenStates`").with_help(help));
    }
    Ok(Name { text: format!("{}.{}", name.text, tokens.advance()), span: tokens.since(start) })
}
