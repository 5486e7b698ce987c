//! The report of `verify`: one property, whose only entry is the evidence for its verdict.

use std::path::Path;

use hypermon_outcome::Grade;
use hypermon_output::Run;
use serde_json::json;

use crate::html::Report;
use crate::outline::Outline;
use crate::verification::Verification;

/// The most states in a page's graph. More would not be legible.
const DRAWN_STATES: usize = 40;
const PROPERTY: &str = "formula";

/// A page's script reads a number as a float anyway.
fn number(count: u128) -> serde_json::Value {
    u64::try_from(count).map_or_else(|_| (count as f64).into(), Into::into)
}

pub fn write(path: &Path, model_path: &Path, verification: &Verification) -> anyhow::Result<()> {
    let title = model_path.to_string_lossy().into_owned();
    let shown = verification.shown();
    let formula = shown.formula.as_ref().map(|formula| formula.text()).unwrap_or_default();
    let mut report = Report::create(path, &Outline::of_formula(&title, PROPERTY, &formula))?;
    let mut verdict = json!({"property": PROPERTY, "kind": "model", "verdict": "unknown"});
    if let Some((size, drawing)) = shown.size.zip(shown.drawing(DRAWN_STATES)) {
        (verdict["states"], verdict["transitions"]) = (number(size.states), number(size.transitions));
        let evidence = shown.evidence();
        report.add(&json!({
            "property": PROPERTY, "kind": "model", "fields": [], "witness": [],
            "model": {"evidence": evidence, "drawing": drawing},
        }))?;
    }
    verdict["concerns"] = json!(verification.concerns());
    match &shown.decision {
        Ok(decision) => verdict["verdict"] = decision.evidence.holds.to_string().into(),
        Err(reason) => verdict["gave_up"] = reason.to_string().into(),
    }
    let (grade, label) = match shown.holds() {
        Some(true) if !verification.concerns().is_empty() => (Grade::Doubtful, "Doubtful"),
        // A bare formula may as well ask for an attack, so that it holds is no pass.
        Some(true) => (Grade::Found, "Holds"),
        Some(false) => (Grade::Violated, "Violated"),
        None => (Grade::GaveUp, "Undecided"),
    };
    verdict["grade"] = json!(grade);
    verdict["label"] = label.into();
    let gave_up = shown.decision.as_ref().err().map(|reason| format!("the check gave up: {reason}"));
    verdict["remarks"] = json!(gave_up.iter().chain(verification.caveats()).collect::<Vec<_>>());
    Ok(report.close(&[verdict], &Run { inputs: vec![title], ..Run::default() })?)
}
