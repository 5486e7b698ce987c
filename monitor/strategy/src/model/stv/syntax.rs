//! Parsing an STV file into modules and a query.

use hypermon_specs::ConcernKind;
use hypermon_specs::logic::{Name, Temporal};
use hypermon_specs::{Arithmetic, Comparison, Diagnostic, Span};
use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};

use super::term::{Kind, Symbol, Term};
use crate::model::flaws::mistake_at;
use crate::source::Source;
use crate::{Interner, Mistake};

#[derive(pest_derive::Parser)]
#[grammar = "model/stv/stv.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

const MAX_NESTING: usize = 48;

#[derive(Default)]
pub(super) struct File {
    pub modules: Vec<Module>,
    pub query: Option<Query>,
    /// The names of variables.
    pub symbols: Interner<String>,
    /// The queries, and parts of one, that are passed over.
    pub unchecked: Vec<Mistake>,
}

pub(super) struct Module {
    pub name: Name,
    pub locations: Interner<String>,
    pub start: usize,
    /// The variables that it declares or sets.
    pub variables: Interner<Symbol>,
    /// Those that `LOCAL` or `PERSISTENT` lists.
    pub declared: Vec<Symbol>,
    pub persistent: Vec<Symbol>,
    pub initial: Vec<(Symbol, Term)>,
    pub transitions: Vec<Transition>,
}

pub(super) struct Transition {
    /// For a shared event, how many agents must have it enabled.
    pub quorum: Option<usize>,
    pub event: String,
    pub local_name: String,
    pub from: usize,
    pub guard: Option<Term>,
    pub to: usize,
    pub assignments: Vec<(Symbol, Term)>,
    pub span: Span,
}

impl Module {
    /// The starting values, and what the transitions set.
    pub fn assignments(&self) -> impl Iterator<Item = &(Symbol, Term)> {
        self.initial.iter().chain(self.transitions.iter().flat_map(|transition| &transition.assignments))
    }
}

impl Transition {
    /// All that it evaluates.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.guard.iter().chain(self.assignments.iter().map(|(_, term)| term))
    }
}

pub(super) struct Query {
    pub coalition: Vec<Name>,
    pub temporal: Temporal,
    pub body: Term,
    pub span: Span,
}

pub(super) fn parse(source: &Source<'_>) -> Result<File, Diagnostic> {
    check_nesting(source)?;
    let mut reader = Reader { whole: Span::whole(source.path, &source.text), file: File::default() };
    for pair in Grammar::parse(Rule::file, &source.text).map_err(|error| syntax_error(source, &error))? {
        match pair.as_rule() {
            Rule::agent => reader.module(pair)?,
            Rule::query => reader.query(pair)?,
            _ => {}
        }
    }
    if reader.file.modules.is_empty() {
        return Err(source.error(0..0, "the model has no agent"));
    }
    Ok(reader.file)
}

fn check_nesting(source: &Source<'_>) -> Result<(), Diagnostic> {
    let mut depth = 0usize;
    for code in source.lines().filter_map(|line| line.split('#').next()) {
        for (_, bracket) in code.match_indices(['(', ')']) {
            depth = if bracket == "(" { depth + 1 } else { depth.saturating_sub(1) };
            if depth > MAX_NESTING {
                return Err(source.error_at(bracket, format!("parentheses nest more than {MAX_NESTING} deep")));
            }
        }
    }
    Ok(())
}

fn syntax_error(source: &Source<'_>, error: &pest::error::Error<Rule>) -> Diagnostic {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
        return source.error(at..at, error.variant.message());
    };
    let wanted = positives.iter().map(|rule| match rule {
        Rule::colon => "`:`",
        Rule::arrow => "`->`",
        Rule::becomes => "`:=`",
        Rule::close => "`)`",
        Rule::close_bracket | Rule::always if positives.contains(&Rule::close_bracket) => "`]`",
        Rule::question | Rule::coalition | Rule::always | Rule::eventually => "`[]` or `<>`",
        Rule::agent | Rule::agent_word | Rule::query | Rule::EOI => "`Agent` or `FORMULA:`",
        Rule::local | Rule::persistent | Rule::initial | Rule::init | Rule::init_word => "a declaration",
        Rule::transition | Rule::shared => "a transition",
        Rule::local_name | Rule::guard => "`[`",
        Rule::comparator | Rule::additive | Rule::multiplicative => "an operator",
        Rule::name | Rule::assignment => "a name",
        Rule::number | Rule::bits => "a number",
        _ => "an expression",
    });
    let wanted: Vec<&str> = Interner::from_iter(wanted).into_iter().collect();
    source.error(at..at, format!("expected {}", wanted.join(", or ")))
}

/// The children that carry meaning.
fn parts(pair: Pair<'_>) -> impl Iterator<Item = Pair<'_>> {
    use Rule::{agent_word, arrow, becomes, close, close_bracket, colon, init_word};
    let punctuation = [agent_word, init_word, colon, arrow, becomes, close, close_bracket];
    pair.into_inner().filter(move |part| !punctuation.contains(&part.as_rule()))
}

fn next<'a>(parts: &mut impl Iterator<Item = Pair<'a>>) -> Pair<'a> {
    parts.next().expect("the grammar requires this part")
}

struct Reader {
    whole: Span,
    file: File,
}

impl Reader {
    fn span(&self, pair: &Pair<'_>) -> Span {
        // A rule that ends in an absent option takes in the blanks and comments after it.
        let ends = pair.clone().into_inner().flatten().filter(|part| part.clone().into_inner().next().is_none());
        let end = ends.last().map_or(pair.as_span().end(), |last| last.as_span().end());
        self.whole.at(pair.as_span().start()..end)
    }

    fn name(&self, pair: &Pair<'_>) -> Name {
        Name { text: pair.as_str().to_owned(), span: self.span(pair) }
    }

    fn symbol(&mut self, pair: &Pair<'_>) -> Symbol {
        self.file.symbols.insert_full(pair.as_str().to_owned()).0
    }

    fn number(&self, pair: &Pair<'_>) -> Result<i32, Diagnostic> {
        let number = pair.as_str().replace(' ', "").parse();
        number.map_err(|_| Diagnostic::new("this number overflows a 32-bit integer", self.span(pair)))
    }

    fn module(&mut self, pair: Pair<'_>) -> Result<(), Diagnostic> {
        let mut items = parts(pair);
        let name = self.name(&next(&mut items));
        if self.file.modules.iter().any(|module| module.name.text == name.text) {
            return Err(Diagnostic::new(format!("there is already an agent `{}`", name.text), name.span));
        }
        let (mut locations, mut variables) = (Interner::default(), Interner::default());
        let (mut start, mut persistent, mut initial, mut transitions) = (None, Vec::new(), Vec::new(), Vec::new());
        for item in items {
            match item.as_rule() {
                Rule::local => variables.extend(parts(item).map(|name| self.symbol(&name))),
                Rule::persistent => persistent.extend(parts(item).map(|name| self.symbol(&name))),
                Rule::initial => parts(item).try_for_each(|set| self.assignment(set).map(|set| initial.push(set)))?,
                Rule::init => start = Some(locations.insert_full(next(&mut parts(item)).as_str().to_owned()).0),
                _ => transitions.push(self.transition(item, &mut locations)?),
            }
        }
        let Some(start) = start else {
            let error = Diagnostic::new(format!("agent `{}` has no starting location", name.text), name.span);
            return Err(error.with_help("add a line such as `init q0`"));
        };
        let declared = variables.iter().chain(&persistent).copied().collect();
        let assignments = initial.iter().chain(transitions.iter().flat_map(|transition| &transition.assignments));
        variables.extend(persistent.iter().chain(assignments.map(|(symbol, _)| symbol)));
        self.file.modules.push(Module {
            name,
            locations,
            start,
            variables,
            declared,
            persistent,
            initial,
            transitions,
        });
        Ok(())
    }

    fn transition(&mut self, pair: Pair<'_>, locations: &mut Interner<String>) -> Result<Transition, Diagnostic> {
        let span = self.span(&pair);
        let (mut quorum, mut local_name, mut guard) = (None, None, None);
        let (mut names, mut assignments) = (Vec::new(), Vec::new());
        for part in parts(pair) {
            match part.as_rule() {
                Rule::shared => quorum = Some(self.number(&next(&mut parts(part)))?.max(1) as usize),
                Rule::local_name => local_name = Some(next(&mut parts(part)).as_str()),
                Rule::guard => guard = Some(self.local_term(next(&mut parts(part)))?),
                Rule::assignment => assignments.push(self.assignment(part)?),
                _ => names.push(part.as_str()),
            }
        }
        let [from, to] = [names[1], names[2]].map(|location| locations.insert_full(location.to_owned()).0);
        let (event, local_name) = (names[0].to_owned(), local_name.unwrap_or(names[0]).to_owned());
        Ok(Transition { quorum, event, local_name, from, guard, to, assignments, span })
    }

    fn assignment(&mut self, pair: Pair<'_>) -> Result<(Symbol, Term), Diagnostic> {
        let mut sides = parts(pair);
        Ok((self.symbol(&next(&mut sides)), self.local_term(next(&mut sides))?))
    }

    fn local_term(&mut self, pair: Pair<'_>) -> Result<Term, Diagnostic> {
        let term = self.term(pair)?;
        match term.epistemic_part() {
            Some(part) => Err(Diagnostic::new("`&K` and `&H` belong in the formula", part.span.clone())),
            None => Ok(term),
        }
    }

    fn query(&mut self, pair: Pair<'_>) -> Result<(), Diagnostic> {
        let mut bodies = parts(pair);
        let question = next(&mut bodies);
        let span = self.span(&question);
        if let Some(second) = bodies.next() {
            let text = "only the formula's first condition is checked; join the others to it with `&&`";
            self.file.unchecked.push(mistake_at(ConcernKind::UncheckedFormula, &self.span(&second), text));
        }
        if let Some(earlier) = self.file.query.as_ref().filter(|_| self.file.unchecked.is_empty()) {
            let text = "only the last `FORMULA:` is checked; put `#` before this one, and check it in a run of its own";
            self.file.unchecked.push(mistake_at(ConcernKind::UncheckedFormula, &earlier.span, text));
        }
        let mut pieces = parts(question).peekable();
        let coalition = pieces.next_if(|piece| piece.as_rule() == Rule::coalition);
        let coalition = coalition.into_iter().flat_map(parts).map(|agent| self.name(&agent)).collect();
        let temporal =
            if next(&mut pieces).as_rule() == Rule::always { Temporal::Always } else { Temporal::Eventually };
        self.file.query = Some(Query { coalition, temporal, body: self.term(next(&mut pieces))?, span });
        Ok(())
    }

    fn term(&mut self, mut pair: Pair<'_>) -> Result<Term, Diagnostic> {
        while let [only] = &parts(pair.clone()).take(2).collect::<Vec<_>>()[..] {
            pair = only.clone();
        }
        let (rule, span) = (pair.as_rule(), self.span(&pair));
        let mut pieces = parts(pair.clone()).peekable();
        let kind = match rule {
            Rule::name => Kind::Variable(self.symbol(&pair)),
            Rule::number => Kind::Number(self.number(&pair)?),
            Rule::disjunction => Kind::Or(self.terms(pieces)?),
            Rule::conjunction => Kind::And(self.terms(pieces)?),
            Rule::literal => {
                let negations = std::iter::from_fn(|| pieces.next_if(|piece| piece.as_rule() == Rule::not)).count();
                let negated = Kind::Not(Box::new(self.term(next(&mut pieces))?));
                if negations % 2 == 1 {
                    negated
                } else {
                    Kind::Not(Box::new(Term { kind: negated, span: span.clone() }))
                }
            }
            Rule::knowledge => Kind::Knowledge(self.name(&next(&mut pieces)), Box::new(self.term(next(&mut pieces))?)),
            Rule::uncertainty => {
                let (agent, comparison) = (self.name(&next(&mut pieces)), comparison(&next(&mut pieces)));
                let bits = next(&mut pieces).as_str().parse().expect("the grammar admits only decimals");
                Kind::Uncertainty(agent, comparison, bits, self.terms(pieces)?)
            }
            Rule::comparison => {
                let left = self.term(next(&mut pieces))?;
                Kind::Compare(comparison(&next(&mut pieces)), Box::new([left, self.term(next(&mut pieces))?]))
            }
            _ => {
                let operators = parts(pair).skip(1).step_by(2).map(|operator| arithmetic(&operator)).collect();
                Kind::Chain(self.terms(pieces.step_by(2))?, operators)
            }
        };
        Ok(Term { kind, span })
    }

    fn terms<'a>(&mut self, pairs: impl Iterator<Item = Pair<'a>>) -> Result<Vec<Term>, Diagnostic> {
        pairs.map(|pair| self.term(pair)).collect()
    }
}

fn comparison(pair: &Pair<'_>) -> Comparison {
    use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    let all = [Equal, NotEqual, Less, LessOrEqual, Greater];
    all.into_iter().find(|comparison| comparison.symbol() == pair.as_str()).unwrap_or(GreaterOrEqual)
}

fn arithmetic(pair: &Pair<'_>) -> Arithmetic {
    use Arithmetic::{Add, Divide, Multiply, Remainder, Subtract};
    [Add, Subtract, Multiply, Divide]
        .into_iter()
        .find(|operator| operator.symbol() == pair.as_str())
        .unwrap_or(Remainder)
}
