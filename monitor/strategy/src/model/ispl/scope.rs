//! The value of a term in all states at once, with its names and types checked.

use hypermon_specs::logic::Name;
use hypermon_specs::{Comparison, Diagnostic};

use super::fields::{Fields, Slot};
use super::syntax::{File, Range};
use super::term::{Kind, Sign, Term};
use crate::diagram::{Cases, FieldId, Set, Space, next};
use crate::model::AgentId;
use crate::spelling::listed;
use crate::{Error, GaveUp};

/// The place of a term, which decides what it may read.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub file: &'a File,
    pub fields: &'a [Fields],
    pub space: &'a Space,
    /// `None` outside the agents, where every variable can be read.
    pub agent: Option<AgentId>,
    pub reads_actions: bool,
}

/// The bits of an `f64`. MCMAS computes on reals, so a quotient need not be whole.
type Real = u64;

fn real(number: f64) -> Real {
    // Adding 0 turns -0 into 0.
    (number + 0.0).to_bits()
}

enum Meaning<'a> {
    Truth(Set),
    Number(Cases<Real>),
    Word(Cases<&'a str>),
}

fn mismatch(term: &Term, wanted: &str) -> Error {
    Diagnostic::new(format!("expected {wanted} here"), term.span.clone()).into()
}

impl<'a> Scope<'a> {
    pub fn truth(&self, term: &'a Term) -> Result<Set, Error> {
        match self.meaning(term)? {
            Meaning::Truth(set) => Ok(set),
            _ => Err(mismatch(term, "a condition or a Boolean")),
        }
    }

    fn number(&self, term: &'a Term) -> Result<Cases<Real>, Error> {
        match self.meaning(term)? {
            Meaning::Number(cases) => Ok(cases),
            _ => Err(mismatch(term, "a number")),
        }
    }

    /// Where the variable's next value is the term's. There is none where that lies outside its range.
    pub fn assignment(&self, (owner, index): Slot, value: &'a Term) -> Result<Set, Error> {
        let range = &self.file.agents[owner].variables[index].range;
        if let (Range::Integers(least, most), Kind::Number(number)) = (range, &value.kind)
            && !(least..=most).contains(&number)
        {
            return Err(mismatch(value, &format!("a number from {least} to {most}")));
        }
        self.equal(&self.field(next(self.fields[owner].variables[index]), range)?, value)
    }

    fn field(&self, field: FieldId, range: &'a Range) -> Result<Meaning<'a>, GaveUp> {
        Ok(match range {
            Range::Boolean => Meaning::Truth(self.space.is(field, 1)?),
            Range::Integers(least, most) => {
                Meaning::Number(Cases::of_field(self.space, field, (*least..=*most).map(|number| real(number.into())))?)
            }
            Range::Words(words) => self.words(field, words)?,
        })
    }

    fn words(&self, field: FieldId, words: &'a [Name]) -> Result<Meaning<'a>, GaveUp> {
        Ok(Meaning::Word(Cases::of_field(self.space, field, words.iter().map(|word| word.text.as_str()))?))
    }

    fn meaning(&self, term: &'a Term) -> Result<Meaning<'a>, Error> {
        Ok(match &term.kind {
            Kind::Truth(truth) => Meaning::Truth(if *truth { self.space.all() } else { self.space.none() }),
            Kind::Number(number) => Meaning::Number(Cases::constant(self.space, real((*number).into()))),
            Kind::Word(owner, name) => {
                let (owner, index) = self.variable(owner.as_ref(), name)?;
                self.field(self.fields[owner].variables[index], &self.file.agents[owner].variables[index].range)?
            }
            Kind::Action(actor) => {
                let Some(own) = self.agent.filter(|_| self.reads_actions) else {
                    let message = "only the condition of a line in `Evolution` can read an action";
                    return Err(Diagnostic::new(message, term.span.clone()).into());
                };
                let actor = actor.as_ref().map_or(Ok(own), |name| self.file.agent(name))?;
                self.words(self.fields[actor].step, &self.file.agents[actor].actions)?
            }
            Kind::Not(operand) => Meaning::Truth(self.truth(operand)?.not()),
            Kind::Chain(operands, signs) if matches!(signs[0], Sign::Or | Sign::And | Sign::Xor) => {
                Meaning::Truth(self.connect(operands, signs)?)
            }
            Kind::Chain(operands, signs) => Meaning::Number(self.compute(operands, signs)?),
            Kind::Compare(comparison, sides) => Meaning::Truth(self.compare(*comparison, sides)?),
        })
    }

    fn variable(&self, owner: Option<&Name>, name: &Name) -> Result<Slot, Diagnostic> {
        let error = |message: String| Diagnostic::new(message, name.span.clone());
        let owner = match owner {
            Some(owner) => self.file.agent(owner)?,
            None => {
                self.agent.ok_or_else(|| error(format!("write `{0}` with its agent, as in `Name.{0}`", name.text)))?
            }
        };
        let slot = (owner, self.file.agents[owner].variable(name)?);
        match self.agent.filter(|&agent| !self.fields[agent].sees.contains(&slot)) {
            Some(agent) => Err(error(format!("`{}` does not see `{}`", self.file.agents[agent].name.text, name.text))
                .with_help("an agent reads its own variables, the `Obsvars`, and what its `Lobsvars` lists")),
            None => Ok(slot),
        }
    }

    fn connect(&self, operands: &'a [Term], signs: &[Sign]) -> Result<Set, Error> {
        let mut left = self.truth(&operands[0])?;
        for (sign, operand) in signs.iter().zip(&operands[1..]) {
            let right = self.truth(operand)?;
            left = match sign {
                Sign::Or => left.or(&right)?,
                Sign::And => left.and(&right)?,
                _ => left.iff(&right)?.not(),
            };
        }
        self.space.tick()?;
        Ok(left)
    }

    fn compute(&self, operands: &'a [Term], signs: &[Sign]) -> Result<Cases<Real>, Error> {
        let mut left = self.number(&operands[0])?;
        for (sign, operand) in signs.iter().zip(&operands[1..]) {
            left = left.combine(self.space, &self.number(operand)?, |&one, &other| {
                let (one, other) = (f64::from_bits(one), f64::from_bits(other));
                real(match sign {
                    Sign::Add => one + other,
                    Sign::Subtract => one - other,
                    Sign::Multiply => one * other,
                    _ => one / other,
                })
            })?;
        }
        Ok(left)
    }

    fn compare(&self, comparison: Comparison, [left, right]: &'a [Term; 2]) -> Result<Set, Error> {
        if matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            // A value of an enumeration has a meaning only beside a variable or an action.
            let is_value = matches!(&left.kind, Kind::Word(None, name) if self.variable(None, name).is_err());
            let is_subject = matches!(&right.kind, Kind::Action(_))
                || matches!(&right.kind, Kind::Word(owner, name) if self.variable(owner.as_ref(), name).is_ok());
            let (left, right) = if is_value && is_subject { (right, left) } else { (left, right) };
            let equal = self.equal(&self.meaning(left)?, right)?;
            return Ok(if comparison == Comparison::Equal { equal } else { equal.not() });
        }
        let holds = self.number(left)?.combine(self.space, &self.number(right)?, |&one, &other| {
            let (one, other) = (f64::from_bits(one), f64::from_bits(other));
            match comparison {
                Comparison::Less => one < other,
                Comparison::LessOrEqual => one <= other,
                Comparison::Greater => one > other,
                _ => one >= other,
            }
        })?;
        Ok(holds.such_that(self.space, |&holds| holds)?)
    }

    fn equal(&self, left: &Meaning<'a>, right: &'a Term) -> Result<Set, Error> {
        match left {
            Meaning::Truth(left) => Ok(left.iff(&self.truth(right)?)?),
            Meaning::Number(left) => Ok(self.agreement(left, &self.number(right)?)?),
            Meaning::Word(left) => self.equal_words(left, right),
        }
    }

    fn equal_words(&self, left: &Cases<&'a str>, right: &'a Term) -> Result<Set, Error> {
        let words = || left.iter().map(|(&word, _)| word);
        let wanted = || format!("one of {}", listed(words()));
        if let Kind::Word(None, name) = &right.kind {
            if let Some(set) = left.get(&name.text.as_str()) {
                return Ok(set.clone());
            }
            if self.variable(None, name).is_err() {
                let error = Diagnostic::new(format!("`{}` is not {}", name.text, wanted()), name.span.clone());
                return Err(error.suggesting(&name.text, words()).into());
            }
        }
        let Meaning::Word(other) = self.meaning(right)? else { return Err(mismatch(right, &wanted())) };
        if words().filter(|word| other.get(word).is_some()).count() < left.len().min(other.len()) {
            return Err(mismatch(right, "an enumeration whose values include the other's, or are included in them,"));
        }
        Ok(self.agreement(left, &other)?)
    }

    fn agreement<V: std::hash::Hash + Eq>(&self, left: &Cases<V>, right: &Cases<V>) -> Result<Set, GaveUp> {
        let mut equal = self.space.none();
        for (value, there) in right.iter() {
            if let Some(here) = left.get(value) {
                equal = equal.or(&here.and(there)?)?;
            }
        }
        self.space.tick()?;
        Ok(equal)
    }
}
