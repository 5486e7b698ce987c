//! Recognises the privacy policies by their formulas, so that a copy of one is treated as the policy is.

use crate::{Arithmetic, Bound, Comparison, Expr, Formula, Function, Property, Quantifier, SlotId, TraceTerm, Var};

/// A property of the form of `no_meeting`.
#[derive(Clone, Debug)]
pub struct MeetingRule {
    pub who: Vec<Expr<SlotId>>,
    pub time: Expr<SlotId>,
    /// The latitude and the longitude.
    pub position: [Expr<SlotId>; 2],
    pub metres: f64,
    /// In seconds.
    pub within: f64,
}

/// A property by which each trace must hide among equals: `k_anonymity`, `l_diversity` or `no_ballot_signature`.
#[derive(Clone, Debug, Default)]
pub struct Anonymity {
    /// What partners have in common, as read on the first variable.
    pub identifiers: Vec<Expr<TraceTerm>>,
    /// What a partner must meet by itself to count.
    pub conditions: Vec<Formula>,
    /// Whether partners must also be equal step by step.
    pub compares_steps: bool,
}

impl Property {
    pub fn meeting_rule(&self) -> Option<MeetingRule> {
        let (Quantifier::Forall, 2, Formula::Implies(sides)) = (&self.quantifier, self.variables.len(), &self.body)
        else {
            return None;
        };
        let [premise, Formula::Not(near)] = &**sides else { return None };
        let [strangers, timely] = conjuncts(premise)[..] else { return None };

        let mut who = Vec::new();
        for differs in if let Formula::Or(any) = strangers { &any[..] } else { std::slice::from_ref(strangers) } {
            let [own, other] = sides_of(differs, Comparison::NotEqual)?;
            who.push(field_on_both(own, other)?);
        }

        let [Expr::Call(Function::Abs, gap), Expr::Constant(within)] = sides_of(timely, Comparison::LessOrEqual)?
        else {
            return None;
        };
        let Expr::Arithmetic(Arithmetic::Subtract, times) = &gap[0] else { return None };

        let [Expr::Call(Function::Distance, places), Expr::Constant(metres)] = sides_of(near, Comparison::Less)? else {
            return None;
        };
        Some(MeetingRule {
            who,
            time: field_on_both(&times[0], &times[1])?,
            position: [field_on_both(&places[0], &places[2])?, field_on_both(&places[1], &places[3])?],
            metres: metres.as_f64()?,
            within: within.as_f64()?,
        })
    }

    pub fn anonymity(&self) -> Option<Anonymity> {
        let Quantifier::Counting { bound: Bound::AtLeast(_), .. } = self.quantifier else { return None };
        let mut anonymity = Anonymity::default();
        for conjunct in conjuncts(&self.body) {
            if let Some(identifier) = shared(conjunct) {
                anonymity.identifiers.push(identifier.clone());
            } else if let Formula::Always(each_step) = conjunct {
                conjuncts(each_step).into_iter().try_for_each(|equality| shared(equality).map(drop))?;
                anonymity.compares_steps = true;
            } else if !conjunct.has_temporal() && conjunct.terms().iter().all(|term| term.var() == 1) {
                anonymity.conditions.push(conjunct.clone());
            } else {
                return None;
            }
        }
        (anonymity.compares_steps || !anonymity.identifiers.is_empty()).then_some(anonymity)
    }
}

impl Formula {
    /// Whether it has a temporal operator. If not, it reads only first steps, and last ones through `last`.
    pub fn has_temporal(&self) -> bool {
        self.is_temporal() || self.operands().iter().any(Self::has_temporal)
    }

    /// That `value`, which reads the first variable, is the same on the second.
    pub fn same_on_both(value: &Expr<TraceTerm>) -> Self {
        Self::Atom(Expr::Compare(Comparison::Equal, Box::new([value.clone(), on_variable(value, 1)])))
    }
}

fn conjuncts(formula: &Formula) -> Vec<&Formula> {
    match formula {
        Formula::And(all) => all.iter().flat_map(conjuncts).collect(),
        other => vec![other],
    }
}

fn sides_of(formula: &Formula, wanted: Comparison) -> Option<&[Expr<TraceTerm>; 2]> {
    match formula {
        Formula::Atom(Expr::Compare(comparison, sides)) if *comparison == wanted => Some(sides),
        _ => None,
    }
}

fn on_variable(value: &Expr<TraceTerm>, var: Var) -> Expr<TraceTerm> {
    value.map(|term| match *term {
        TraceTerm::Field(_, slot) => TraceTerm::Field(var, slot),
        TraceTerm::Last(_, slot) => TraceTerm::Last(var, slot),
        TraceTerm::Length(_) => TraceTerm::Length(var),
        TraceTerm::Identity(_) => TraceTerm::Identity(var),
    })
}

/// Whether the two are one expression, on the first and on the second variable.
fn is_mirrored(own: &Expr<TraceTerm>, other: &Expr<TraceTerm>) -> bool {
    own != other && on_variable(other, 0) == *own && on_variable(own, 1) == *other
}

/// The `x` of `p.x == q.x`.
fn shared(formula: &Formula) -> Option<&Expr<TraceTerm>> {
    let [left, right] = sides_of(formula, Comparison::Equal)?;
    let value = if is_mirrored(left, right) { left } else { Some(right).filter(|right| is_mirrored(right, left))? };
    value.leaves().iter().all(|term| !matches!(term, TraceTerm::Identity(_))).then_some(value)
}

/// The expression on a record that `own` reads on the first variable, and `other` on the second.
fn field_on_both(own: &Expr<TraceTerm>, other: &Expr<TraceTerm>) -> Option<Expr<SlotId>> {
    let reads_fields = own.leaves().iter().all(|term| matches!(term, TraceTerm::Field(..)));
    (reads_fields && is_mirrored(own, other)).then(|| own.map(|term| term.slot().unwrap_or_default()))
}
