//! Resolved properties as a spec would write them, for people to read.

use std::collections::HashMap;

use crate::{
    Bound, Expr, FILE, Independence, Line, ModelProperty, Property, Quantifier, ROW, Scope, SlotId, Span, Spec, TEXT,
    TIME, TraceTerm,
};

/// What a report says of a property, whatever its kind.
#[derive(Clone, Debug)]
pub struct Declaration<'a> {
    pub name: &'a str,
    pub description: Option<&'a str>,
    /// With definitions and policies expanded.
    pub formula: String,
    pub span: &'a Span,
}

impl Spec {
    /// In written order.
    pub fn declarations(&self) -> Vec<Declaration<'_>> {
        let mut all = Vec::new();
        for scope in &self.scopes {
            for property @ Property { name, description, span, .. } in &scope.properties {
                all.push(Declaration {
                    name,
                    description: description.as_deref(),
                    formula: property.spell(scope),
                    span,
                });
            }
            for property @ Independence { name, description, span, .. } in &scope.independences {
                let formula = property.spell(&|slot| scope.slots[slot].name.clone());
                all.push(Declaration { name, description: description.as_deref(), formula, span });
            }
        }
        for model in &self.models {
            if let Some((tracking, scope)) = model.tracking().zip(model.scope) {
                let event = &self.scopes[scope].slots[tracking.event].name;
                let formula = format!("each trace's `{event}` values are a run of `{}`", model.name);
                all.push(Declaration { name: &tracking.conformance, description: None, formula, span: &model.span });
            }
            for ModelProperty { name, description, span, formula } in &model.properties {
                let formula = format!("on {}: {}", model.name, formula.text());
                all.push(Declaration { name, description: description.as_deref(), formula, span });
            }
        }
        self.sort(&mut all, |declared| declared.name);
        all
    }

    /// Puts what is said of each property in the order in which the properties are written.
    pub fn sort<T>(&self, items: &mut [T], property: impl Fn(&T) -> &str) {
        let places: HashMap<&str, usize> = self.order.iter().map(String::as_str).zip(0..).collect();
        items.sort_by_cached_key(|item| places.get(property(item)).copied());
    }
}

impl Property {
    /// The quantifier and the body.
    pub fn spell(&self, scope: &Scope) -> String {
        let variables = &self.variables;
        let quantifier = match &self.quantifier {
            Quantifier::Forall => format!("forall {}", variables.join(", ")),
            Quantifier::Exists => format!("exists {}", variables.join(", ")),
            Quantifier::Counting { bound, by } => {
                let count = match bound {
                    Bound::AtLeast(count) => count.to_string(),
                    Bound::AtMost(count) => format!("at most {count}"),
                };
                let by = by.map(|slot| format!(" by {}", field(scope, slot).trim_start_matches('.')));
                format!("forall {} exists {count} {}{}", variables[0], variables[1], by.unwrap_or_default())
            }
        };
        let term = |term: &TraceTerm| {
            let variable = &variables[term.var()];
            match *term {
                TraceTerm::Field(_, slot) => format!("{variable}{}", field(scope, slot)),
                TraceTerm::Last(_, slot) => format!("last({variable}{})", field(scope, slot)),
                TraceTerm::Length(_) => format!("length({variable})"),
                TraceTerm::Identity(_) => variable.clone(),
            }
        };
        format!("{quantifier}: {}", self.body.spell(&term))
    }
}

/// What follows a trace variable to name the slot.
fn field(scope: &Scope, slot: SlotId) -> String {
    let name = &scope.slots[slot].name;
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_$@".contains(c));
    if name.split('.').all(is_word) { format!(".{name}") } else { format!("[{name:?}]") }
}

impl Scope {
    /// A value of one trace, as an argument of a policy writes it.
    pub fn spell_argument(&self, value: &Expr<TraceTerm>) -> String {
        value.spell(&|term| match *term {
            TraceTerm::Field(_, slot) => self.spell_slot(slot),
            TraceTerm::Last(_, slot) => format!("last({})", self.spell_slot(slot)),
            TraceTerm::Length(_) => "length".into(),
            TraceTerm::Identity(_) => "trace".into(),
        })
    }

    /// A slot that was lifted out of an expression has no name of its own.
    fn spell_slot(&self, slot: SlotId) -> String {
        let name = &self.slots[slot].name;
        let call = name.split_once('(').map(|(function, _)| function);
        let spell = |expr: &Expr<SlotId>| expr.spell(&|&slot| self.spell_slot(slot));
        for line in &self.lines {
            match (line, call) {
                (Line::Remember(target, _, of), Some(function)) if *target == slot => {
                    return format!("{function}({})", spell(of));
                }
                (Line::Let(target, of), Some(_)) if *target == slot => return spell(of),
                _ => {}
            }
        }
        if [ROW, TEXT, FILE, TIME].contains(&name.as_str()) { name.clone() } else { spell_field(name) }
    }
}

/// A field of the input, as a spec names it.
pub fn spell_field(name: &str) -> String {
    const NEED_QUOTES: [&str; 14] =
        ["null", "true", "false", "if", "not", "next", "always", "eventually", "X", "WX", "F", "G", "p", "q"];
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let first = name.split('.').next().unwrap_or_default();
    if name.split('.').all(is_word) && !NEED_QUOTES.contains(&first) { name.into() } else { format!("[{name:?}]") }
}
