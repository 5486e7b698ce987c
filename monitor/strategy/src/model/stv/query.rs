//! Turning a file's `FORMULA:` into a model formula.

use hypermon_specs::logic::{Ability, Coalition, Goal, Knowledge, ModelFormula, Name, Operator, Uncertainty};
use hypermon_specs::{Diagnostic, Expr, Value};

use super::syntax::{File, Query};
use super::term::{Kind, Term};

pub(super) struct Translation<'a> {
    file: &'a File,
    /// Conditions with arithmetic, which STV defines in its own way. The formula reads each as a variable.
    pub conditions: Vec<(String, &'a Term)>,
}

impl<'a> Translation<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file, conditions: Vec::new() }
    }

    pub fn query(&mut self, query: &'a Query) -> Result<ModelFormula, Diagnostic> {
        let agents = query.coalition.iter().map(|agent| self.agent(agent)).collect::<Result<_, _>>()?;
        self.check_variables(&query.body)?;
        let goal = Goal { temporal: query.temporal, operands: vec![self.formula(&query.body)?] };
        let operator = Operator::Ability(Ability { coalition: Coalition { agents, dual: false }, goal });
        Ok(ModelFormula { operator, span: query.span.clone() })
    }

    /// Names are checked here so that a slip does not wait for the exploration.
    fn agent(&self, name: &Name) -> Result<Name, Diagnostic> {
        let known = self.file.modules.iter().map(|module| module.name.text.as_str());
        if known.clone().any(|known| known == name.text) {
            return Ok(name.clone());
        }
        Err(crate::model::unknown("agent", name, known))
    }

    fn check_variables(&self, body: &Term) -> Result<(), Diagnostic> {
        let file = self.file;
        let Some(stray) = body.find(&|kind| matches!(kind, Kind::Variable(symbol) if file.owners(*symbol).is_empty()))
        else {
            return Ok(());
        };
        let known =
            file.modules.iter().flat_map(|module| &module.variables).map(|&symbol| file.symbols[symbol].as_str());
        let name = Name { text: stray.span.as_str().to_owned(), span: stray.span.clone() };
        Err(crate::model::unknown("variable", &name, known))
    }

    fn formula(&mut self, term: &'a Term) -> Result<ModelFormula, Diagnostic> {
        let operator = match &term.kind {
            _ if term.epistemic_part().is_none() => Operator::Atom(self.condition(term)),
            Kind::Not(operand) => Operator::Not(Box::new(self.formula(operand)?)),
            Kind::And(operands) => Operator::And(self.formulas(operands)?),
            Kind::Or(operands) => Operator::Or(self.formulas(operands)?),
            Kind::Knowledge(agent, fact) => {
                Operator::Knowledge(Knowledge { agent: self.agent(agent)?, fact: Box::new(self.formula(fact)?) })
            }
            &Kind::Uncertainty(ref agent, comparison, bits, ref secrets) => {
                let (agent, secrets) = (self.agent(agent)?, self.formulas(secrets)?);
                Operator::Uncertainty(Uncertainty { agent, secrets, comparison, bits })
            }
            _ => return Err(Diagnostic::new("`&K` and `&H` are not numbers", term.span.clone())),
        };
        Ok(ModelFormula { operator, span: term.span.clone() })
    }

    fn formulas(&mut self, terms: &'a [Term]) -> Result<Vec<ModelFormula>, Diagnostic> {
        terms.iter().map(|term| self.formula(term)).collect()
    }

    /// An expression that is `true` or `false`.
    fn condition(&mut self, term: &'a Term) -> Expr<Name> {
        match plain(term) {
            Some(number @ (Expr::Leaf(_) | Expr::Constant(_))) => Expr::And(vec![number]),
            Some(condition) => condition,
            None => {
                let text = format!("({})", term.span.as_str());
                self.conditions.push((text.clone(), term));
                Expr::Leaf(Name { text, span: term.span.clone() })
            }
        }
    }
}

/// The same term as an expression, if both languages give it the same meaning.
fn plain(term: &Term) -> Option<Expr<Name>> {
    let is_number = |term: &Term| matches!(term.kind, Kind::Number(_) | Kind::Variable(_));
    Some(match &term.kind {
        Kind::Number(number) => Expr::Constant(Value::Int((*number).into())),
        Kind::Variable(_) => Expr::Leaf(Name { text: term.span.as_str().to_owned(), span: term.span.clone() }),
        Kind::Not(operand) => Expr::Not(Box::new(plain(operand)?)),
        Kind::And(operands) => Expr::And(operands.iter().map(plain).collect::<Option<_>>()?),
        Kind::Or(operands) => Expr::Or(operands.iter().map(plain).collect::<Option<_>>()?),
        Kind::Compare(comparison, sides) if sides.iter().all(is_number) => {
            Expr::Compare(*comparison, Box::new([plain(&sides[0])?, plain(&sides[1])?]))
        }
        _ => return None,
    })
}
