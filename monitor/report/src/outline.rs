//! What the page knows of the properties before any verdict.

use std::collections::HashMap;

use hypermon_specs::{Bound, Declaration, Expr, Formula, Function, Line, Property, Quantifier, Scope, Spec, TraceTerm};
use serde::Serialize;

#[derive(Serialize)]
pub struct Outline {
    title: String,
    version: &'static str,
    pub(super) live: bool,
    /// That of the daemon when it served the page.
    generation: Option<String>,
    properties: Vec<Heading>,
}

#[derive(Default, Serialize)]
struct Heading {
    name: String,
    description: Option<String>,
    formula: String,
    /// The fields that hold a latitude and a longitude.
    position: Option<[String; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    least: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    most: Option<u32>,
    report_by: Vec<String>,
    by_row: bool,
}

impl Outline {
    fn new(title: &str, properties: Vec<Heading>) -> Self {
        Self { title: title.to_owned(), version: env!("CARGO_PKG_VERSION"), live: false, generation: None, properties }
    }

    pub fn of_spec(title: &str, spec: &Spec) -> Self {
        let on_traces =
            spec.scopes.iter().flat_map(|scope| scope.properties.iter().map(|property| heading(scope, property)));
        let mut on_traces: HashMap<_, _> = on_traces.map(|heading| (heading.name.clone(), heading)).collect();
        let headings = spec.declarations().into_iter().map(|Declaration { name, description, formula, .. }| {
            let (name, description) = (name.to_owned(), description.map(str::to_owned));
            on_traces.remove(&name).unwrap_or(Heading { name, description, formula, ..Heading::default() })
        });
        Self::new(title, headings.collect())
    }

    pub(super) fn of_formula(title: &str, name: &str, formula: &str) -> Self {
        Self::new(title, vec![Heading { name: name.into(), formula: formula.into(), ..Heading::default() }])
    }

    pub(super) fn live(self, generation: &str) -> Self {
        Self { live: true, generation: Some(generation.into()), ..self }
    }
}

fn heading(scope: &Scope, property: &Property) -> Heading {
    let bound = if let Quantifier::Counting { bound, .. } = property.quantifier { Some(bound) } else { None };
    Heading {
        name: property.name.clone(),
        description: property.description.clone(),
        formula: property.spell(scope),
        position: position(scope, &property.body),
        least: if let Some(Bound::AtLeast(least)) = bound { Some(least) } else { None },
        most: if let Some(Bound::AtMost(most)) = bound { Some(most) } else { None },
        by_row: scope.lines.iter().any(|line| matches!(line, Line::TraceByRow)),
        report_by: scope.report_by.iter().map(|&slot| scope.slots[slot].name.clone()).collect(),
    }
}

/// The first two fields that the formula takes for a place.
fn position(scope: &Scope, formula: &Formula) -> Option<[String; 2]> {
    fn within(scope: &Scope, expr: &Expr<TraceTerm>) -> Option<[String; 2]> {
        if let Expr::Call(Function::Distance | Function::Geohash, arguments) = expr
            && let [Expr::Leaf(lat), Expr::Leaf(lon), ..] = arguments[..]
        {
            let slots = [lat.slot()?, lon.slot()?].map(|slot| &scope.slots[slot]);
            return slots.iter().all(|slot| !slot.measured).then(|| slots.map(|slot| slot.name.clone()));
        }
        expr.operands().find_map(|operand| within(scope, operand))
    }
    match formula {
        Formula::Atom(expr) => within(scope, expr),
        other => other.operands().iter().find_map(|operand| position(scope, operand)),
    }
}
