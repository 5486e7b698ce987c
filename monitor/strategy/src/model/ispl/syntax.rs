//! Parsing the sections of an ISPL file.

use hypermon_specs::logic::Name;
use hypermon_specs::{Diagnostic, Span};

use super::claim::Claim;
use super::term::Term;
use super::tokens::Tokens;
use crate::source::Source;
use crate::wording::grouped;

/// The most values of one variable.
const MAX_RANGE: i64 = 1 << 16;
pub(super) const ENVIRONMENT: &str = "Environment";

pub(super) struct File {
    /// Whether each variable, rather than each agent, takes one of its lines.
    pub single_assignment: bool,
    pub agents: Vec<Module>,
    pub evaluation: Vec<(Name, Term)>,
    pub initial: Term,
    pub groups: Vec<(Name, Vec<Name>)>,
    pub fairness: Vec<Claim>,
    /// A formula of a logic that is not supported matters only if it is asked.
    pub formulas: Vec<Result<Claim, Diagnostic>>,
}

pub(super) struct Module {
    pub name: Name,
    /// The environment's variables that it sees besides the `Obsvars`.
    pub watches: Vec<Name>,
    pub variables: Vec<Declaration>,
    pub red: Vec<Term>,
    pub actions: Vec<Name>,
    /// `None` is `Other`.
    pub protocol: Vec<(Option<Term>, Vec<Name>)>,
    pub evolution: Vec<Line>,
}

pub(super) struct Declaration {
    pub name: Name,
    pub range: Range,
    pub is_public: bool,
}

pub(super) enum Range {
    Boolean,
    Integers(i32, i32),
    Words(Vec<Name>),
}

pub(super) struct Line {
    pub assignments: Vec<(Name, Term)>,
    pub condition: Term,
    pub span: Span,
}

impl Range {
    pub fn size(&self) -> usize {
        match self {
            Self::Boolean => 2,
            Self::Integers(least, most) => least.abs_diff(*most) as usize + 1,
            Self::Words(words) => words.len(),
        }
    }
}

impl Module {
    pub fn is_environment(&self) -> bool {
        self.name.text == ENVIRONMENT
    }
}

pub(super) fn parse(source: &Source<'_>) -> Result<File, Diagnostic> {
    let tokens = &mut Tokens::new(source);
    let single_assignment = tokens.take("Semantics") && semantics(tokens)?;
    let mut agents = Vec::new();
    while agents.is_empty() || tokens.peek() == "Agent" {
        agents.push(module(tokens)?);
    }
    let evaluation = section(tokens, "Evaluation", |tokens| {
        let name = tokens.name("a name for a condition")?;
        tokens.expect("if")?;
        Ok((name, Term::parse(tokens)?))
    })?;
    tokens.expect("InitStates")?;
    let initial = Term::parse(tokens)?;
    [";", "end", "InitStates"].into_iter().try_for_each(|token| tokens.expect(token))?;
    let groups = section(tokens, "Groups", |tokens| {
        let name = tokens.name("a group's name")?;
        tokens.expect("=")?;
        Ok((name, tokens.names("an agent")?))
    })?;
    let fairness = section(tokens, "Fairness", Claim::parse)?;
    let formulas = section(tokens, "Formulae", formula)?;
    if !tokens.peek().is_empty() {
        let help = "`InitStates` is followed by `Groups`, `Fairness` and `Formulae`, in this order";
        return Err(tokens.expected("the end of the file").with_help(help));
    }
    distinct("agent", agents.iter().map(|agent| &agent.name))?;
    distinct("condition", evaluation.iter().map(|(name, _)| name))?;
    distinct("group", groups.iter().map(|(name, _)| name))?;
    Ok(File { single_assignment, agents, evaluation, initial, groups, fairness, formulas })
}

fn semantics(tokens: &mut Tokens<'_>) -> Result<bool, Diagnostic> {
    tokens.expect("=")?;
    let is_single = tokens.take("SingleAssignment") || tokens.take("SA");
    if !(is_single || tokens.take("MultiAssignment") || tokens.take("MA")) {
        return Err(tokens.expected("`SingleAssignment` or `MultiAssignment`"));
    }
    tokens.expect(";")?;
    Ok(is_single)
}

/// The items of a section, each ended by `;`. There are none if the section does not come next.
fn section<T>(
    tokens: &mut Tokens<'_>,
    title: &str,
    mut item: impl FnMut(&mut Tokens<'_>) -> Result<T, Diagnostic>,
) -> Result<Vec<T>, Diagnostic> {
    let mut items = Vec::new();
    if tokens.take(title) {
        tokens.take(":");
        while !tokens.take("end") {
            items.push(item(tokens)?);
            tokens.expect(";")?;
        }
        tokens.expect(title)?;
    }
    Ok(items)
}

/// `Title = {a, b};`
fn list(tokens: &mut Tokens<'_>, title: &str, what: &str) -> Result<Vec<Name>, Diagnostic> {
    tokens.expect(title)?;
    tokens.expect("=")?;
    let names = tokens.names(what)?;
    tokens.expect(";")?;
    Ok(names)
}

fn module(tokens: &mut Tokens<'_>) -> Result<Module, Diagnostic> {
    tokens.expect("Agent")?;
    let name = tokens.name("an agent's name")?;
    let (mut watches, mut variables) = (Vec::new(), Vec::new());
    if name.text == ENVIRONMENT {
        variables = section(tokens, "Obsvars", |tokens| declaration(tokens, true))?;
    } else if tokens.peek() == "Lobsvars" {
        watches = list(tokens, "Lobsvars", "a variable of the environment")?;
    }
    variables.extend(section(tokens, "Vars", |tokens| declaration(tokens, false))?);
    let red = section(tokens, "RedStates", Term::parse)?;
    let actions = list(tokens, "Actions", "an action")?;
    let mut has_other = false;
    let protocol = section(tokens, "Protocol", |tokens| {
        if has_other {
            return Err(tokens.expected("`end`").with_help("`Other` is the last line of a protocol"));
        }
        has_other = tokens.take("Other");
        let condition = if has_other { None } else { Some(Term::parse(tokens)?) };
        tokens.expect(":")?;
        Ok((condition, tokens.names("an action")?))
    })?;
    let evolution = section(tokens, "Evolution", line)?;
    tokens.expect("end")?;
    tokens.expect("Agent")?;
    distinct("variable", variables.iter().map(|variable| &variable.name))?;
    distinct("action", &actions)?;
    Ok(Module { name, watches, variables, red, actions, protocol, evolution })
}

fn declaration(tokens: &mut Tokens<'_>, is_public: bool) -> Result<Declaration, Diagnostic> {
    let name = tokens.name("a variable")?;
    tokens.expect(":")?;
    let start = tokens.position();
    let (range, size) = if tokens.take("boolean") {
        (Range::Boolean, 2)
    } else if tokens.peek() == "{" {
        let words = tokens.names("a value")?;
        distinct("value", &words)?;
        let size = words.len() as i64;
        (Range::Words(words), size)
    } else {
        let least = tokens.integer().map_err(|error| error.with_help("a type is `boolean`, `0..3` or `{a, b}`"))?;
        tokens.expect("..")?;
        let most = tokens.integer()?;
        (Range::Integers(least, most), i64::from(most) - i64::from(least) + 1)
    };
    if !(1..=MAX_RANGE).contains(&size) {
        return Err(Diagnostic::new(
            format!("a variable has from 1 to {} values", grouped(MAX_RANGE)),
            tokens.since(start),
        ));
    }
    Ok(Declaration { name, range, is_public })
}

fn line(tokens: &mut Tokens<'_>) -> Result<Line, Diagnostic> {
    let (start, mut assignments) = (tokens.position(), Vec::new());
    Term::parse(tokens)?.into_assignments(&mut assignments)?;
    distinct("assignment to", assignments.iter().map(|(name, _)| name))?;
    tokens.expect("if")?;
    Ok(Line { assignments, condition: Term::parse(tokens)?, span: tokens.since(start) })
}

fn formula(tokens: &mut Tokens<'_>) -> Result<Result<Claim, Diagnostic>, Diagnostic> {
    let start = tokens.position();
    let logic = match tokens.peek() {
        "LTL" => "LTL",
        "CTL" => "CTL*",
        _ => return Claim::parse(tokens).map(Ok),
    };
    while !matches!(tokens.peek(), ";" | "") {
        tokens.advance();
    }
    Ok(Err(Diagnostic::new(format!("`{logic}` formulas of ISPL are not supported"), tokens.since(start))))
}

fn distinct<'a>(kind: &str, names: impl IntoIterator<Item = &'a Name>) -> Result<(), Diagnostic> {
    let mut met = hashbrown::HashSet::new();
    match names.into_iter().find(|name| !met.insert(&name.text)) {
        Some(name) => Err(Diagnostic::new(format!("the {kind} `{}` comes twice", name.text), name.span.clone())),
        None => Ok(()),
    }
}
