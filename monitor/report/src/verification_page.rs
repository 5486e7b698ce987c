//! The report of `verify`: one property, whose only entry is the evidence for its verdict.

use std::path::Path;

use hypermon_outcome::Grade;
use hypermon_output::Run;
use hypermon_strategy::draw;
use serde_json::json;

use crate::html::Report;
use crate::outline::Outline;
use crate::verification::Verification;

/// The most states in a page's graph. More would not be legible.
const DRAWN_STATES: usize = 40;
const PROPERTY: &str = "formula";

pub fn write(path: &Path, model_path: &Path, verification: &Verification) -> anyhow::Result<()> {
    let title = model_path.to_string_lossy().into_owned();
    let formula = verification.formula.as_ref().map(|formula| formula.text()).unwrap_or_default();
    let mut report = Report::create(path, &Outline::of_formula(&title, PROPERTY, &formula))?;
    let mut verdict = json!({"property": PROPERTY, "kind": "model", "verdict": "unknown"});
    if let Some(model) = &verification.model {
        (verdict["states"], verdict["transitions"]) = (model.state_count().into(), model.edge_count().into());
        let evidence = verification.evidence();
        let drawing = draw(model, evidence, DRAWN_STATES);
        report.add(&json!({
            "property": PROPERTY, "kind": "model", "fields": [], "witness": [],
            "model": {"evidence": evidence, "drawing": drawing},
        }))?;
    }
    verdict["concerns"] = json!(verification.concerns());
    match &verification.decision {
        Ok(decision) => verdict["verdict"] = decision.evidence.holds.to_string().into(),
        Err(reason) => verdict["gave_up"] = reason.to_string().into(),
    }
    let (grade, label) = match verification.evidence().map(|evidence| evidence.holds) {
        Some(true) if !verification.concerns().is_empty() => (Grade::Doubtful, "Doubtful"),
        // A bare formula may as well ask for an attack, so that it holds is no pass.
        Some(true) => (Grade::Found, "Holds"),
        Some(false) => (Grade::Violated, "Violated"),
        None => (Grade::GaveUp, "Undecided"),
    };
    verdict["grade"] = json!(grade);
    verdict["label"] = label.into();
    let gave_up = verification.decision.as_ref().err().map(|reason| format!("the check gave up: {reason}"));
    verdict["remarks"] = json!(gave_up.iter().chain(verification.caveats()).collect::<Vec<_>>());
    Ok(report.close(&[verdict], &Run { inputs: vec![title], ..Run::default() })?)
}
