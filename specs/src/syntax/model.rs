//! A model's declaration, as written.

use super::{Name, Node, Pair, Rule, Source, expression, literal, next};
use crate::{Diagnostic, Span};

#[derive(Clone, Debug)]
pub(crate) struct WrittenModel {
    pub name: Name,
    /// `None` for a learned model.
    pub file: Option<String>,
    pub lines: Vec<ModelLine>,
}

#[derive(Clone, Debug)]
pub(crate) struct ModelLine {
    pub kind: ModelLineKind,
    pub operands: Vec<Node>,
    /// Agents, events, units and options.
    pub words: Vec<Name>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ModelLineKind {
    State,
    Agent,
    Move,
    Cost,
    Track,
    Unlogged,
    Pace,
    Limit,
    Strategies,
}

pub(super) fn read(source: Source<'_>, pair: Pair<'_>) -> Result<WrittenModel, Diagnostic> {
    let mut parts = pair.into_inner();
    let mut model = WrittenModel { name: expression::name(source, &next(&mut parts))?, file: None, lines: Vec::new() };
    for part in parts {
        let kind = match part.as_rule() {
            Rule::state => ModelLineKind::State,
            Rule::agent => ModelLineKind::Agent,
            Rule::model_move => ModelLineKind::Move,
            Rule::cost => ModelLineKind::Cost,
            Rule::track => ModelLineKind::Track,
            Rule::unlogged => ModelLineKind::Unlogged,
            Rule::pace => ModelLineKind::Pace,
            Rule::model_limit => ModelLineKind::Limit,
            Rule::strategies => ModelLineKind::Strategies,
            _ => {
                model.file = Some(literal::text(&source.span(&part))?);
                continue;
            }
        };
        model.lines.push(line(source, kind, part)?);
    }
    Ok(model)
}

fn line(source: Source<'_>, kind: ModelLineKind, pair: Pair<'_>) -> Result<ModelLine, Diagnostic> {
    let span = source.span(&pair).part(0..pair.as_str().trim_end().len());
    let mut line = ModelLine { kind, operands: Vec::new(), words: Vec::new(), span };
    for part in pair.into_inner() {
        let span = source.span(&part);
        match part.as_rule() {
            Rule::expression => line.operands.push(expression::build(source, part, 0)?),
            Rule::number => line.operands.push(expression::primary(source, part, 0)?),
            Rule::remembers => line.words.push(Name { text: part.as_str().into(), span }),
            Rule::text | Rule::raw_text => line.words.push(Name { text: literal::text(&span)?.into(), span }),
            _ => line.words.push(expression::name(source, &part)?),
        }
    }
    Ok(line)
}
