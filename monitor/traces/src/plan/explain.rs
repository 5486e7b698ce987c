//! A plan in words, with its cost.

use hypermon_specs::{Property, Scope, TraceTerm};

use super::atoms::{Mask, members};
use super::check::Check;
use super::constraint::Constraint;
use super::goal::Condition;
use super::join::{JoinPlan, Target};
use super::rest::{Index, Rest};
use super::{Component, Method, Obstacle, Plan};
use crate::store::{Layout, Term};

/// How the time to check a property grows with the number of traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    Linear,
    NearLinear,
    /// Linear in traces, but quadratic in the length of each.
    QuadraticInLength,
    /// Quadratic in the distinct values among the traces that share a key.
    QuadraticPerKey,
    /// The number of distinct behaviours to this power.
    Polynomial(usize),
}

impl std::fmt::Display for Cost {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Linear => write!(out, "linear"),
            Self::NearLinear => write!(out, "near-linear (n log n)"),
            Self::QuadraticInLength => write!(out, "linear in traces, quadratic in the length of each"),
            Self::QuadraticPerKey => write!(out, "up to quadratic in the distinct values that share a key"),
            Self::Polynomial(2) => write!(out, "quadratic in the distinct behaviours"),
            Self::Polynomial(power) => write!(out, "the distinct behaviours to the power of {power}"),
        }
    }
}

impl Plan {
    pub fn cost(&self) -> Cost {
        let cost = |component: &Component| match &component.method {
            Method::Lone => Cost::Linear,
            Method::Join(join) => {
                let least = if join.grows { Cost::QuadraticInLength } else { Cost::Linear };
                join.rests.iter().map(rest_cost).fold(least, Cost::max)
            }
            Method::Fallback(_) => Cost::Polynomial(component.admission.len()),
        };
        self.components().map(cost).max().unwrap_or(Cost::Linear)
    }
}

fn rest_cost(rest: &Rest) -> Cost {
    let narrows = |constraint: &Constraint| !matches!(constraint, Constraint::Differ { .. });
    match rest.index {
        Index::Summary => Cost::Linear,
        Index::Search if rest.checks.is_empty() => Cost::Linear,
        Index::Boxes if rest.constraints[0].len() == rest.checks.len() || rest.constraints[0].iter().any(narrows) => {
            Cost::NearLinear
        }
        Index::Boxes | Index::Search => Cost::QuadraticPerKey,
    }
}

pub(crate) struct Explainer<'a> {
    pub plan: &'a Plan,
    pub scope: &'a Scope,
    pub property: &'a Property,
    pub layout: &'a Layout,
}

impl Explainer<'_> {
    /// Lines, each indented by two blanks for every level.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (number, clause) in self.plan.clauses.iter().enumerate() {
            let indent = if self.plan.clauses.len() > 1 { "  " } else { "" };
            if !indent.is_empty() {
                lines.push(format!("case {}:", number + 1));
            }
            for component in clause {
                for line in self.component(component) {
                    lines.push(format!("{indent}{line}"));
                }
            }
        }
        lines
    }

    fn component(&self, component: &Component) -> Vec<String> {
        let mut lines = Vec::new();
        for (var, condition) in members(component.vars).zip(&component.admission) {
            if !condition.parts().is_empty() {
                let variable = &self.property.variables[var];
                lines.push(format!("once per trace, as {variable}: {}", self.condition(condition)));
            }
        }
        let vars = self.variables(component.vars);
        match &component.method {
            Method::Lone if lines.is_empty() => lines.push(format!("any trace will do as {vars}")),
            Method::Lone => {}
            Method::Join(join) => {
                lines.push(format!("join {vars}, each trace on its own:"));
                lines.extend(self.join(join).into_iter().map(|line| format!("  {line}")));
            }
            Method::Fallback(obstacle) => {
                lines.push(format!("fallback: compare {vars} tuple by tuple, because {}", reason(*obstacle)));
                if !component.first_keys[0].is_empty() {
                    lines.push(format!(
                        "  only among traces that begin with the same {}",
                        self.terms(&component.first_keys[0])
                    ));
                }
                if let Some(gate) = component.gates.first().filter(|_| self.scope.clock.step_every.is_none()) {
                    lines.push("  only the pairs that an index picks:".into());
                    lines.extend(self.join(gate).into_iter().map(|line| format!("    {line}")));
                }
            }
        }
        lines
    }

    fn join(&self, join: &JoinPlan) -> Vec<String> {
        let mut lines = Vec::new();
        for edge in join.edges() {
            let key = &edge.variants[0].key;
            let hashed = (!key.is_empty()).then(|| format!("hash by {}", self.terms(key)));
            let indexed = if let Target::Accept { rest } = edge.target { self.rest(&join.rests[rest]) } else { vec![] };
            for line in hashed.into_iter().chain(indexed) {
                if !lines.contains(&line) {
                    lines.push(line);
                }
            }
        }
        if lines.is_empty() {
            lines.push("group by step".into());
        }
        lines
    }

    fn rest(&self, rest: &Rest) -> Vec<String> {
        let describe = |check: &Check| {
            let atoms: Vec<String> = check
                .atoms
                .iter()
                .map(|&atom| self.plan.atoms.list[atom].source.spell(&|term| self.term(term)))
                .collect();
            let way = match rest.index {
                Index::Summary => "keep two distinct values for",
                Index::Boxes if super::constraint::recognise(check, 0).is_some() => "search a tree for",
                Index::Boxes => "filter by",
                Index::Search => "search the distinct values for",
            };
            if check.holds { format!("{way} {}", atoms.join(" & ")) } else { format!("{way} !({})", atoms.join(" & ")) }
        };
        rest.checks.iter().map(describe).collect()
    }

    fn condition(&self, condition: &Condition) -> String {
        let list = |operands: &[Condition], symbol: &str| match operands {
            [one] => self.condition(one),
            _ => {
                operands.iter().map(|operand| format!("({})", self.condition(operand))).collect::<Vec<_>>().join(symbol)
            }
        };
        match condition {
            Condition::Part(part, true) => self.plan.parts[*part].formula.spell(&|term| self.term(term)),
            Condition::Part(part, false) => format!("!({})", self.condition(&Condition::Part(*part, true))),
            Condition::All(operands) => list(operands, " & "),
            Condition::Any(operands) => list(operands, " | "),
            Condition::Iff(sides) => list(&sides[..], " <-> "),
        }
    }

    fn variables(&self, vars: Mask) -> String {
        members(vars).map(|var| self.property.variables[var].as_str()).collect::<Vec<_>>().join(", ")
    }

    pub fn term(&self, term: &TraceTerm) -> String {
        self.property.spell_term(term, self.scope)
    }

    fn terms(&self, terms: &[Term]) -> String {
        let column = |column: usize| self.layout.expression(column).spell(&|&slot| self.scope.slots[slot].name.clone());
        let spell = |term: &Term| match *term {
            Term::Column(index) => column(index),
            Term::Last(index) => format!("last({})", column(index)),
            Term::Length => "length".into(),
            Term::Identity | Term::Constant(_) => "trace".into(),
        };
        terms.iter().map(spell).collect::<Vec<_>>().join(", ")
    }
}

pub(crate) fn reason(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::RestOnCycle => "a comparison other than `==` must hold step after step",
        Obstacle::ForkOnCycle => "there is more than one way to go on at each step",
        Obstacle::UnevenParts => "its temporal parts read different sets of traces",
        Obstacle::Inexact => "it can be decided before any one way of deciding it is complete",
        Obstacle::Past => "a past operator reads several traces, or the empty steps of `step every`",
        Obstacle::Deadline => "a deadline stands under the same temporal operator as another trace",
        Obstacle::TooLarge => "it has too many cases to index",
    }
}
