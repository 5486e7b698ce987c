//! The language, through its public API.

mod errors;
mod formulas;
mod independence;
mod limits;
mod lines;
mod models;
mod redaction;
mod summaries;
mod values;

use hypermon_specs::{Diagnostic, Expr, Line, Property, Scope, SlotId, Spec, TraceTerm};

#[track_caller]
fn compile(text: &str) -> Spec {
    Spec::parse("test.hyper", text).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn refusal(text: &str) -> Diagnostic {
    let error = Spec::parse("test.hyper", text).expect_err(text);
    assert!(error.render(false).starts_with("error: "));
    error
}

fn spell_body(scope: &Scope, property: &Property) -> String {
    let name = |slot: SlotId| &scope.slots[slot].name;
    property.body.spell(&|term| {
        let variable = &property.variables[term.var()];
        match *term {
            TraceTerm::Field(_, slot) => format!("{variable}.{}", name(slot)),
            TraceTerm::Last(_, slot) => format!("last({variable}.{})", name(slot)),
            TraceTerm::Length(_) => format!("length({variable})"),
            TraceTerm::Identity(_) => variable.clone(),
        }
    })
}

/// The scope's lines, with each slot as its name and number.
fn spell_lines(scope: &Scope) -> Vec<String> {
    let slot = |slot: &SlotId| format!("{}#{slot}", scope.slots[*slot].name);
    let all = |exprs: &[Expr<SlotId>]| exprs.iter().map(|expr| expr.spell(&slot)).collect::<Vec<_>>().join(", ");
    let spell = |line: &Line| match line {
        Line::Let(target, expr) => format!("let {} = {}", slot(target), expr.spell(&slot)),
        Line::Where(expr) => format!("where {}", expr.spell(&slot)),
        Line::Repeat(expr) => format!("repeat {}", expr.spell(&slot)),
        Line::Time { slot: target, parts, pattern } => format!("{} = {} as {pattern:?}", slot(target), all(parts)),
        Line::TraceBy(keys) => format!("trace by {}", all(keys)),
        Line::TraceByRow => "trace by row".into(),
        Line::StartWhen(expr) => format!("start when {}", expr.spell(&slot)),
        Line::EndWhen(expr) => format!("end when {}", expr.spell(&slot)),
        Line::Remember(target, memory, expr) => format!("#{target} = {memory:?} {}", expr.spell(&slot)),
        Line::Summarise(target, summary) => format!("#{target} = {}", summary.spell(&slot)),
        Line::Join(join) => format!("{} = {}", join.heading, join.key.spell(&slot)),
        Line::DropRepeats(of) => format!("drop repeats of {}", all(of)),
    };
    scope.lines.iter().map(spell).collect()
}
