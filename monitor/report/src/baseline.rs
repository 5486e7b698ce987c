//! Findings that have been accepted, so that a build fails only on new ones.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use hypermon_outcome::{Finding, Origin, WitnessTrace};
use hypermon_output::json::escape;
use hypermon_specs::{FILE, ROW, Spec, TIME, Value};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const VERSION: u64 = 1;

/// What makes a finding the same one in another run: what was seen, but not where, when or in which trace.
#[derive(Serialize, Deserialize)]
struct Signature {
    property: String,
    /// For each trace, its `report by` values, or else its values at the deciding step. For a model, the state.
    traces: Vec<BTreeMap<String, Value>>,
}

impl Signature {
    /// One line of JSON, the same whichever trace plays which variable.
    fn canonical(mut self) -> String {
        self.traces.sort_by_cached_key(json);
        json(&self)
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a signature has only text keys")
}

/// Works out the signatures of one spec's findings.
pub struct Signatures {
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

    fn of(&self, finding: &Finding) -> Signature {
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
        // Which partners a counting finding lists is a matter of chance.
        let traces = finding.witness.iter().take(if finding.partners.is_some() { 1 } else { usize::MAX });
        Signature { property: finding.property.to_string(), traces: traces.map(values).collect() }
    }

    pub fn fingerprint(&self, finding: &Finding) -> String {
        Sha256::digest(self.of(finding).canonical())[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

pub struct Baseline {
    signatures: Signatures,
    /// Each accepted signature, and whether this run has met it.
    accepted: BTreeMap<String, bool>,
    /// The properties whose findings cannot be accepted.
    refused: HashSet<String>,
}

impl Baseline {
    /// An empty one, if writing it to `path` would destroy nothing but an older baseline.
    pub fn to_replace(path: &Path, spec: &Spec) -> anyhow::Result<Self> {
        if fs::metadata(path).is_ok_and(|file| file.len() > 0) {
            Self::read(path, spec).context("refusing to overwrite a file that is not a baseline")?;
        }
        Ok(Self::empty(spec))
    }

    fn empty(spec: &Spec) -> Self {
        Self { signatures: Signatures::new(spec), accepted: BTreeMap::new(), refused: HashSet::new() }
    }

    pub fn read(path: &Path, spec: &Spec) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Stored {
            version: u64,
            accepted: serde_json::Value,
        }
        let read = || {
            let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path)?);
            let stored: Stored = serde_json::from_reader(BufReader::new(text))?;
            if stored.version != VERSION {
                bail!("it has version {}, and this hypermon reads version {VERSION}", stored.version);
            }
            Ok(Vec::<Signature>::deserialize(stored.accepted)?)
        };
        let accepted = read().with_context(|| format!("cannot read the baseline {}", path.display()))?;
        Ok(Self {
            accepted: accepted.into_iter().map(|entry| (entry.canonical(), false)).collect(),
            ..Self::empty(spec)
        })
    }

    /// Sorted, with an entry on each line, so that changes are easy to review.
    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        let entries: Vec<_> = self.accepted.keys().map(|entry| format!("\n  {entry}")).collect();
        let text = format!("{{\"version\": {VERSION}, \"accepted\": [{}\n]}}\n", entries.join(","));
        fs::write(path, &*escape(&text)).with_context(|| format!("cannot write the baseline {}", path.display()))
    }

    pub fn add(&mut self, finding: &Finding) {
        let signature = self.signatures.of(finding);
        // A signature with no value in it would accept every later finding of its property.
        if signature.traces.is_empty() || signature.traces.iter().any(|values| !values.is_empty()) {
            self.accepted.insert(signature.canonical(), true);
        } else if self.refused.insert(signature.property) {
            let property = &finding.property;
            tracing::warn!(
                "nothing that is stable tells findings of `{property}` apart, so none is accepted; add `report by` with a field that is not redacted"
            );
        }
    }

    pub fn has(&self, finding: &Finding) -> bool {
        self.accepted.contains_key(&self.signatures.of(finding).canonical())
    }

    pub fn accepts(&mut self, finding: &Finding) -> bool {
        self.accepted.get_mut(&self.signatures.of(finding).canonical()).map(|met| *met = true).is_some()
    }

    /// The entries that no finding has matched.
    pub fn unused(&self) -> u64 {
        self.accepted.values().filter(|met| !**met).count() as u64
    }
}
