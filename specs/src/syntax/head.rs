//! A model operator as written, without its operands.

use super::{Pair, Rule, Source, literal};
use crate::logic::{Coalition, Name, Temporal};
use crate::{Diagnostic, Span};

/// The largest size that `rules(...)` takes. Far smaller ones already exhaust any search.
const MAX_RULES: f64 = 1000.0;

#[derive(Clone, Debug)]
pub(crate) enum Head {
    /// With a temporal operator for `AX`, `EF` and their like.
    Ability(Coalition, Option<Temporal>),
    Knowledge(Name),
    Uncertainty(Name),
    Fixpoint {
        greatest: bool,
        variable: Name,
    },
    Modality {
        every: bool,
        event: Option<Name>,
    },
    Budget(Vec<Name>, Vec<f64>),
    Rules(Vec<Name>, usize),
    Cut(Vec<f64>),
    Commitment(Vec<Coalition>),
    Degree,
}

impl Head {
    /// Reads one of the rules that `model_prefix` and `model_call` list.
    pub(super) fn read(source: Source<'_>, pair: Pair<'_>) -> Result<Self, Diagnostic> {
        let (rule, span) = (pair.as_rule(), source.span(&pair));
        let (mut coalitions, mut names, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::coalition => coalitions.push(coalition(source, part)?),
                Rule::number => numbers.push(literal::number(&source.span(&part))?.as_f64().unwrap_or(f64::NAN)),
                Rule::fixpoint_word => {}
                _ => names.push(name(source, &part)?),
            }
        }
        let text = span.as_str();
        Ok(match rule {
            Rule::ability => Self::Ability(coalitions.remove(0), None),
            Rule::all_paths => {
                let temporal = [("X", Temporal::Next), ("F", Temporal::Eventually), ("G", Temporal::Always)];
                let temporal = temporal.into_iter().find(|(letter, _)| text.ends_with(letter)).map(|found| found.1);
                Self::Ability(Coalition { agents: Vec::new(), dual: text.starts_with('E') }, temporal)
            }
            Rule::knowledge => Self::Knowledge(names.remove(0)),
            Rule::uncertainty => Self::Uncertainty(names.remove(0)),
            Rule::fixpoint => Self::Fixpoint { greatest: text.starts_with(['n', 'ν']), variable: names.remove(0) },
            Rule::some_step | Rule::every_step => {
                Self::Modality { every: rule == Rule::every_step, event: names.pop() }
            }
            Rule::budget => Self::Budget(enforcers(coalitions.remove(0), &span)?, numbers),
            Rule::rules => match numbers[..] {
                [size] if size.fract() == 0.0 && (1.0..=MAX_RULES).contains(&size) => {
                    Self::Rules(enforcers(coalitions.remove(0), &span)?, size as usize)
                }
                _ => {
                    return Err(Diagnostic::new(format!("`rules` takes one whole number from 1 to {MAX_RULES}"), span));
                }
            },
            Rule::cut => Self::Cut(numbers),
            Rule::commitment => Self::Commitment(coalitions),
            _ => Self::Degree,
        })
    }

    /// Whether its operand reaches as far right as it can. The other prefixes bind like `!`.
    pub fn is_binder(&self) -> bool {
        matches!(self, Self::Fixpoint { .. })
    }
}

/// How to write the operator that `rule` parses.
pub(super) fn form(rule: Rule) -> &'static str {
    match rule {
        Rule::coalition => "a coalition is written `<<a, b>>` or `[[a, b]]`",
        Rule::knowledge => "write `K[AGENT] FORMULA`, with one agent",
        Rule::fixpoint => "write `mu Z. FORMULA` or `nu Z. FORMULA`",
        Rule::budget => "write `<<a>> budget(5) F GOAL`, with a number for each resource",
        Rule::rules => "write `<<a>> rules(3) F GOAL`",
        Rule::cut => "write `cut(5) G FORMULA`, with a number for each resource",
        _ => "write `H[AGENT](SECRET, ...) >= BITS`, with one agent",
    }
}

fn name(source: Source<'_>, pair: &Pair<'_>) -> Result<Name, Diagnostic> {
    let span = source.span(pair);
    let is_quoted = matches!(pair.as_rule(), Rule::text | Rule::raw_text);
    Ok(Name { text: if is_quoted { literal::text(&span)? } else { pair.as_str().to_owned() }, span })
}

fn coalition(source: Source<'_>, pair: Pair<'_>) -> Result<Coalition, Diagnostic> {
    let dual = pair.as_str().starts_with('[');
    Ok(Coalition { agents: pair.into_inner().map(|agent| name(source, &agent)).collect::<Result<_, _>>()?, dual })
}

fn enforcers(coalition: Coalition, span: &Span) -> Result<Vec<Name>, Diagnostic> {
    if coalition.dual {
        return Err(Diagnostic::new("this bound needs `<<...>>`, not `[[...]]`", span.clone())
            .with_help("to say that the agents cannot do it, put `!` in front"));
    }
    Ok(coalition.agents)
}
