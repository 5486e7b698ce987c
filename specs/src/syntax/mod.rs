//! From text to a syntax tree.

mod expression;
mod head;
mod independence;
mod literal;
mod mistakes;
mod model;
mod statement;
mod tree;

use pest::Parser;
use pest::iterators::Pairs;

pub(crate) use head::Head;
pub(crate) use model::{ModelLine, ModelLineKind, WrittenModel};
pub(crate) use statement::{Definition, Statement, StatementKind, Timer, WrittenJoin, parse_statements};
pub(crate) use tree::{Binder, Infix, Kind, Name, Node, Prefix, Segment, too_deep};

use crate::limits::MAX_BRACKETS;
use crate::{Diagnostic, Span};

#[derive(pest_derive::Parser)]
#[grammar = "syntax/expression.pest"]
#[grammar = "syntax/spec.pest"]
#[grammar = "syntax/independence.pest"]
#[grammar = "syntax/model.pest"]
#[grammar = "syntax/logic.pest"]
struct Grammar;

pub(crate) type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// The text being parsed, which may be part of a longer one.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a>(&'a Span);

impl<'a> Source<'a> {
    pub fn span(self, pair: &Pair<'_>) -> Span {
        self.0.part(pair.as_span().start()..pair.as_span().end())
    }

    /// The pairs of `rule`, none of which is a mistake.
    fn parse(self, rule: Rule) -> Result<Pairs<'a, Rule>, Diagnostic> {
        let run = |rule| {
            Grammar::parse(rule, self.0.as_str())
                .map_err(|error| Diagnostic::new(error.variant.message(), self.0.part(0..0)))
        };
        let mut depth = 0_usize;
        for pair in run(Rule::brackets)? {
            match pair.as_rule() {
                Rule::opening if depth == MAX_BRACKETS => {
                    let message = format!("brackets are nested more than {MAX_BRACKETS} deep");
                    return Err(Diagnostic::new(message, self.span(&pair)).with_help("name an inner part with `let`"));
                }
                Rule::opening => depth += 1,
                Rule::closing => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        let pairs = run(rule)?;
        mistakes::first(self, pairs.clone(), None).map_or(Ok(pairs), Err)
    }
}

/// Parses all of `span` as one formula about a model.
pub(crate) fn parse_model_formula(span: &Span) -> Result<Node, Diagnostic> {
    let source = Source(span);
    expression::build(source, next(&mut source.parse(Rule::lone_model_formula)?), 0)
}

fn next<'a>(pairs: &mut Pairs<'a, Rule>) -> Pair<'a> {
    pairs.next().expect("the grammar requires this part")
}
