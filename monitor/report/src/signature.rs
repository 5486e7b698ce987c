//! A finding's exact values: its fingerprint in SARIF, and its entry in a baseline of version 1.

use std::collections::{BTreeMap, HashMap, HashSet};

use hypermon_outcome::{Finding, Origin, WitnessTrace};
use hypermon_specs::{FILE, ROW, Spec, TIME, Value};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// What makes a finding the same one in another run: what was seen, but not where, when or in which trace.
#[derive(Serialize, Deserialize)]
pub(crate) struct Signature {
    property: String,
    /// For each trace, its `report by` values, or else its values at the deciding step. For a model, the state.
    traces: Vec<BTreeMap<String, Value>>,
}

impl Signature {
    /// One line of JSON, the same whichever trace plays which variable.
    pub fn canonical(mut self) -> String {
        self.traces.sort_by_cached_key(json);
        json(&self)
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a signature has only text keys")
}

/// Works out the signatures of one spec's findings.
pub(crate) struct Signatures {
    report_by: HashMap<String, Vec<String>>,
    /// The fields that differ from run to run.
    unstable: HashSet<String>,
}

impl Signatures {
    pub fn new(spec: &Spec) -> Self {
        let mut signatures = Self { report_by: HashMap::new(), unstable: [ROW, TIME, FILE].map(String::from).into() };
        for scope in &spec.scopes {
            let names: Vec<_> = scope.report_by.iter().map(|&slot| scope.slots[slot].name.clone()).collect();
            signatures.report_by.extend(scope.properties.iter().map(|property| (property.name.clone(), names.clone())));
            signatures
                .unstable
                .extend(scope.slots.iter().filter(|slot| slot.redacted || slot.measured).map(|slot| slot.name.clone()));
        }
        signatures
    }

    pub fn of(&self, finding: &Finding) -> Signature {
        let stable = |names: &[String], values: &[Value]| -> BTreeMap<_, _> {
            names
                .iter()
                .cloned()
                .zip(values.iter().cloned())
                .filter(|(name, _)| !self.unstable.contains(name))
                .collect()
        };
        let values = |trace: &WitnessTrace| match self.report_by.get(&*finding.property) {
            Some(names) if !names.is_empty() => stable(names, &trace.group),
            _ => {
                let deciding = trace.steps.iter().rfind(|event| event.step <= trace.step || finding.partners.is_some());
                deciding.map(|event| stable(&finding.fields, &event.values)).unwrap_or_default()
            }
        };
        if let Some((model, state)) = finding.model.as_ref().and_then(|model| Some((model, model.state.as_ref()?))) {
            // A learned state's name is only its number.
            let name = (model.origin != Origin::Learned).then(|| ("$state".to_owned(), Value::parse(&state.name)));
            let values = state.values.iter().filter(|(name, _)| !self.unstable.contains(name)).cloned().chain(name);
            return Signature { property: finding.property.to_string(), traces: vec![values.collect()] };
        }
        if let Some(shown) = &finding.leak {
            // Which class is named, and by how much it differs, is a matter of chance.
            let place = |stratum: &String| [("$stratum".to_owned(), Value::parse(stratum))].into();
            return Signature {
                property: finding.property.to_string(),
                traces: shown.leak.stratum.iter().map(place).collect(),
            };
        }
        // Which partners a counting finding lists is a matter of chance.
        let traces = finding.witness.iter().take(if finding.partners.is_some() { 1 } else { usize::MAX });
        Signature { property: finding.property.to_string(), traces: traces.map(values).collect() }
    }

    pub fn fingerprint(&self, finding: &Finding) -> String {
        Sha256::digest(self.of(finding).canonical())[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
