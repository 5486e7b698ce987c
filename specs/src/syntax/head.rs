//! A model operator as written, without its operands.

use std::ops::RangeInclusive;

use super::{Pair, Rule, Source, literal, next};
use crate::logic::{Capacity, Coalition, Name, Temporal, Threshold, Wallet};
use crate::{Comparison, Diagnostic, Span};

/// The largest size that `rules(...)` takes. Far smaller ones already exhaust any search.
const MAX_RULES: f64 = 1000.0;
const MAX_STEPS: f64 = 1e9;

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
    Obstruction(Vec<f64>, Vec<Name>),
    CutRules(Vec<f64>, usize),
    Chance {
        bounds: Vec<f64>,
        threshold: Threshold,
        steps: Option<usize>,
    },
    Freeze(Name),
    /// A coalition, and the tests on wallets that let it move.
    Funded(Vec<Name>, Vec<(Wallet, Span)>),
    Wallet(Wallet),
    Capable(Vec<Name>),
    Capacity(Capacity),
    Strategy {
        universal: bool,
        size: Option<usize>,
        variable: Name,
    },
    /// Each agent with its strategy.
    Binding(Vec<(Name, Name)>),
}

impl Head {
    /// Reads one of the rules that `model_prefix`, `model_atom` and `model_call` list.
    pub(super) fn read(source: Source<'_>, pair: Pair<'_>) -> Result<Self, Diagnostic> {
        let (rule, span) = (pair.as_rule(), source.span(&pair));
        let (mut coalitions, mut names, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        let (mut count, mut thresholds, mut wallets) = (None, Vec::new(), Vec::new());
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::coalition => coalitions.push(coalition(source, part)?),
                Rule::number => numbers.push(number(source, &part)?),
                Rule::rule_size | Rule::step_count => count = Some(clause_count(source, part)?),
                Rule::threshold => thresholds.push(threshold(source, part)?),
                Rule::wallet => {
                    let span = source.span(&part);
                    if let Self::Wallet(wallet) = Self::read(source, part)? {
                        wallets.push((wallet, span));
                    }
                }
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
            Rule::rules => {
                let size = whole_number("rules", &numbers, 1.0..=MAX_RULES, &span)?;
                Self::Rules(enforcers(coalitions.remove(0), &span)?, size)
            }
            Rule::obstruction if !coalitions[0].dual => {
                return Err(Diagnostic::new("the agents after `cut` play against the goal", span)
                    .with_help("write `cut(5) [[a, b]] GOAL`"));
            }
            Rule::obstruction => Self::Obstruction(numbers, coalitions.remove(0).agents),
            Rule::cut_rules => Self::CutRules(numbers, count.unwrap_or_default()),
            Rule::chance => Self::Chance { bounds: numbers, threshold: thresholds.remove(0), steps: count },
            Rule::freeze => Self::Freeze(names.remove(0)),
            Rule::funded => Self::Funded(names, wallets),
            Rule::wallet => Self::Wallet(Wallet { agent: names.remove(0), threshold: thresholds.remove(0) }),
            Rule::capable => Self::Capable(enforcers(coalitions.remove(0), &span)?),
            Rule::capacity => Self::Capacity(Capacity { agent: names.remove(0), capacity: names.remove(0) }),
            Rule::strategy => {
                Self::Strategy { universal: text.starts_with("forall"), size: count, variable: names.remove(0) }
            }
            Rule::bind => Self::Binding(names.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect()),
            Rule::cut => Self::Cut(numbers),
            Rule::commitment => Self::Commitment(coalitions),
            _ => Self::Degree,
        })
    }

    /// Whether its operand reaches as far right as it can. The other prefixes bind like `!`.
    pub fn is_binder(&self) -> bool {
        matches!(self, Self::Fixpoint { .. } | Self::Freeze(_) | Self::Strategy { .. })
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
        Rule::rule_size => "write `rules(3)`, with the largest size of the rules",
        Rule::step_count => "write `steps(10)`",
        Rule::threshold => "end it with a number and a bracket, as in `chance(< 0.1)` or `wallet(a, >= 20)`",
        Rule::funded => "write `<<a, b: wallet(a, >= 20) & wallet(b, > 0)>> GOAL`",
        Rule::bind => "write `bind(AGENT: STRATEGY, ...) GOAL`",
        _ => "write `H[AGENT](SECRET, ...) >= BITS`, with one agent",
    }
}

fn number(source: Source<'_>, pair: &Pair<'_>) -> Result<f64, Diagnostic> {
    Ok(literal::number(&source.span(pair))?.as_f64().unwrap_or(f64::NAN))
}

fn whole_number(word: &str, numbers: &[f64], range: RangeInclusive<f64>, span: &Span) -> Result<usize, Diagnostic> {
    match *numbers {
        [only] if only.fract() == 0.0 && range.contains(&only) => Ok(only as usize),
        _ => {
            let message = format!("`{word}` takes one whole number from {} to {}", range.start(), range.end());
            Err(Diagnostic::new(message, span.clone()))
        }
    }
}

/// The number in `rules(3)` or `steps(10)`.
fn clause_count(source: Source<'_>, pair: Pair<'_>) -> Result<usize, Diagnostic> {
    let span = source.span(&pair);
    let (word, range) =
        if pair.as_rule() == Rule::rule_size { ("rules", 1.0..=MAX_RULES) } else { ("steps", 0.0..=MAX_STEPS) };
    let numbers = pair.into_inner().map(|part| number(source, &part)).collect::<Result<Vec<_>, _>>()?;
    whole_number(word, &numbers, range, &span)
}

fn threshold(source: Source<'_>, pair: Pair<'_>) -> Result<Threshold, Diagnostic> {
    let mut parts = pair.into_inner();
    let comparison = match next(&mut parts).as_str() {
        "<" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        ">" => Comparison::Greater,
        ">=" => Comparison::GreaterOrEqual,
        _ => Comparison::Equal,
    };
    Ok(Threshold { comparison, number: number(source, &next(&mut parts))? })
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
