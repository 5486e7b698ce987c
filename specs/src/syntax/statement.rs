//! The statements of a spec, as written.

use std::sync::Arc;

use encoding_rs::Encoding;
use pest::iterators::Pairs;

use super::{Name, Node, Pair, Rule, Segment, Source, WrittenModel, expression, literal, model, next};
use crate::patterns::Patterns;
use crate::{ConcernKind, DecimalMark, Diagnostic, Each, FieldPath, Format, Span};

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub kind: StatementKind,
    /// The expressions that follow its keywords.
    pub operands: Vec<Node>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum StatementKind {
    Input(Format),
    Parse(FieldPath, Format),
    Each(Each),
    ReadAsText(Vec<Name>),
    Encoding(&'static Encoding),
    Decimal(DecimalMark),
    Let(Name),
    Join(WrittenJoin),
    Where,
    Repeat,
    Time {
        pattern: Option<String>,
    },
    TraceBy,
    StartWhen,
    EndWhen,
    Timer(Timer),
    DropRepeats,
    Optional,
    Allow(Vec<ConcernKind>),
    Redact,
    ReportBy,
    Show,
    EpochBy,
    ProblemBy,
    /// The level, and then the properties that it is for.
    Severity(Vec<Name>),
    Define(Arc<Definition>),
    Use(String),
    Scope(Name, Vec<Statement>),
    /// With the model that it is on, if any.
    Property(Name, Option<Name>),
    Model(WrittenModel),
}

/// `join "FILE" as NAME on COLUMN = ...`
#[derive(Clone, Debug)]
pub(crate) struct WrittenJoin {
    pub file: String,
    pub name: Name,
    pub column: Name,
}

/// The lines that take a duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timer {
    StepEvery,
    EndAfter,
    Window,
    OrderByTime,
    Retain,
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub name: Name,
    /// `None` for a name that is used without brackets.
    pub parameters: Option<Vec<Name>>,
    pub body: Node,
}

pub(crate) fn parse_statements(text: &Span) -> Result<Vec<Statement>, Diagnostic> {
    let source = Source(text);
    block(source, source.parse(Rule::spec)?)
}

fn block(source: Source<'_>, pairs: Pairs<'_, Rule>) -> Result<Vec<Statement>, Diagnostic> {
    let mut statements = Vec::new();
    for pair in pairs.filter(|pair| pair.as_rule() != Rule::EOI) {
        statements.push(if pair.as_rule() == Rule::scope { scope(source, pair)? } else { line(source, pair)? });
    }
    Ok(statements)
}

fn scope(source: Source<'_>, pair: Pair<'_>) -> Result<Statement, Diagnostic> {
    let mut parts = pair.into_inner();
    let name = expression::name(source, &next(&mut parts))?;
    let span = name.span.clone();
    Ok(Statement { kind: StatementKind::Scope(name, block(source, parts)?), operands: Vec::new(), span })
}

fn line(source: Source<'_>, pair: Pair<'_>) -> Result<Statement, Diagnostic> {
    let span = source.span(&pair).part(0..pair.as_str().trim_end().len());
    let rule = pair.as_rule();
    if rule == Rule::model {
        return Ok(Statement { kind: StatementKind::Model(model::read(source, pair)?), operands: Vec::new(), span });
    }
    let (operands, others): (Vec<_>, Vec<_>) = pair
        .into_inner()
        .partition(|part| matches!(part.as_rule(), Rule::expression | Rule::model_formula | Rule::claim));
    let build = |part: Pair<'_>| match part.as_rule() {
        Rule::claim => super::independence::claim(source, part),
        _ => expression::build(source, part, 0),
    };
    let mut operands = operands.into_iter().map(build).collect::<Result<Vec<_>, _>>()?;
    let text = |part: &Pair<'_>| literal::text(&source.span(part));
    let kind = match rule {
        Rule::input => StatementKind::Input(format(source, &others[0])?),
        Rule::parse_as => {
            StatementKind::Parse(field(source, &others[0])?.text.to_string(), nested(source, &others[1])?)
        }
        Rule::each => StatementKind::Each(Each {
            list: field(source, &others[0])?.text.to_string(),
            item: expression::name(source, &others[1])?.text.to_string(),
        }),
        Rule::read_as => {
            StatementKind::ReadAsText(others.iter().map(|path| field(source, path)).collect::<Result<_, _>>()?)
        }
        Rule::encoding => StatementKind::Encoding(encoding(source.span(&others[0]))?),
        Rule::decimal => StatementKind::Decimal(decimal_mark(source.span(&others[0]))?),
        Rule::binding => StatementKind::Let(field(source, &others[0])?),
        Rule::join => StatementKind::Join(WrittenJoin {
            file: text(&others[0])?,
            name: expression::name(source, &others[1])?,
            column: field(source, &others[2])?,
        }),
        Rule::filter => StatementKind::Where,
        Rule::repeat => StatementKind::Repeat,
        Rule::time => StatementKind::Time { pattern: others.first().map(text).transpose()? },
        Rule::trace_by => StatementKind::TraceBy,
        Rule::start_when => StatementKind::StartWhen,
        Rule::end_when => StatementKind::EndWhen,
        Rule::end_after => StatementKind::Timer(Timer::EndAfter),
        Rule::step_every => StatementKind::Timer(Timer::StepEvery),
        Rule::window => StatementKind::Timer(Timer::Window),
        Rule::order_by => StatementKind::Timer(Timer::OrderByTime),
        Rule::retain => StatementKind::Timer(Timer::Retain),
        Rule::drop_repeats => StatementKind::DropRepeats,
        Rule::optional => StatementKind::Optional,
        Rule::allow => {
            StatementKind::Allow(others.iter().map(|name| concern_kind(source, name)).collect::<Result<_, _>>()?)
        }
        Rule::redact => StatementKind::Redact,
        Rule::report_by => StatementKind::ReportBy,
        Rule::show => StatementKind::Show,
        Rule::epoch_by => StatementKind::EpochBy,
        Rule::problem_by => StatementKind::ProblemBy,
        Rule::severity => {
            StatementKind::Severity(others.iter().map(|name| expression::name(source, name)).collect::<Result<_, _>>()?)
        }
        Rule::use_file => StatementKind::Use(text(&others[0])?),
        Rule::property => StatementKind::Property(
            expression::name(source, &others[0])?,
            others.get(1).map(|model| expression::name(source, model)).transpose()?,
        ),
        Rule::definition => StatementKind::Define(Arc::new(Definition {
            name: expression::name(source, &others[0])?,
            parameters: others.get(1).map(|list| parameters(source, list)).transpose()?,
            body: operands.remove(0),
        })),
        other => unreachable!("{other:?} is not a statement"),
    };
    Ok(Statement { kind, operands, span })
}

fn concern_kind(source: Source<'_>, name: &Pair<'_>) -> Result<ConcernKind, Diagnostic> {
    ConcernKind::named(&name.as_str().to_lowercase()).ok_or_else(|| {
        let names = || ConcernKind::ALL.iter().map(|kind| kind.name());
        let help = match crate::nearest(name.as_str(), names()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("the kinds are {}", names().collect::<Vec<_>>().join(", ")),
        };
        Diagnostic::new(format!("`{}` is no kind of concern", name.as_str()), source.span(name)).with_help(help)
    })
}

fn field(source: Source<'_>, path: &Pair<'_>) -> Result<Name, Diagnostic> {
    let span = source.span(path);
    let segments = expression::segments(source, &span, path.clone().into_inner())?;
    Ok(Name { text: Segment::join(&segments).into(), span })
}

fn parameters(source: Source<'_>, list: &Pair<'_>) -> Result<Vec<Name>, Diagnostic> {
    let names = list.clone().into_inner().map(|pair| expression::name(source, &pair)).collect::<Result<Vec<_>, _>>()?;
    let mut seen = std::collections::HashSet::new();
    match names.iter().find(|name| !seen.insert(name.text.clone())) {
        Some(again) => Err(Diagnostic::new(format!("two parameters are called `{}`", again.text), again.span.clone())),
        None => Ok(names),
    }
}

fn format(source: Source<'_>, pair: &Pair<'_>) -> Result<Format, Diagnostic> {
    let part = next(&mut pair.clone().into_inner());
    let span = source.span(&part);
    if part.as_rule() != Rule::format_name {
        let pattern = Patterns::default().compile(&literal::text(&span)?, &span)?;
        if pattern.0.capture_names().flatten().next().is_none() {
            return Err(Diagnostic::new("this pattern has no named group, so records would have no fields", span)
                .with_help("name each field's group, as in `(?<status>\\d+)`"));
        }
        return Ok(Format::Regex(pattern));
    }
    let written = expression::name(source, &part)?.text;
    let found = Format::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(&written));
    found.map(|(_, format)| format.clone()).ok_or_else(|| {
        let names: Vec<_> = Format::NAMED.iter().map(|(name, _)| *name).chain(["regex"]).collect();
        Diagnostic::new(format!("unknown format `{written}`"), span)
            .with_help(format!("the formats are {}", names.join(", ")))
            .suggesting(&written, names)
    })
}

fn encoding(label: Span) -> Result<&'static Encoding, Diagnostic> {
    Encoding::for_label_no_replacement(literal::text(&label)?.as_bytes()).ok_or_else(|| {
        Diagnostic::new("unknown encoding", label)
            .with_help("use a WHATWG label, such as \"windows-1252\", \"iso-8859-2\", \"shift_jis\" or \"utf-16le\"")
    })
}

fn decimal_mark(mark: Span) -> Result<DecimalMark, Diagnostic> {
    match literal::text(&mark)?.as_str() {
        "." => Ok(DecimalMark::Point),
        "," => Ok(DecimalMark::Comma),
        _ => Err(Diagnostic::new("the decimal mark is \",\" or \".\"", mark)),
    }
}

fn nested(source: Source<'_>, pair: &Pair<'_>) -> Result<Format, Diagnostic> {
    match format(source, pair) {
        Ok(format @ (Format::Jsonl | Format::Logfmt)) => Ok(format),
        _ => Err(Diagnostic::new("a field can be parsed as `json` or `logfmt`", source.span(pair))
            .with_help("cut other text apart with `let NAME = capture(FIELD, PATTERN)`")),
    }
}
