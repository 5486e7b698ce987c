//! SARIF 2.1.0: a rule for each property, and a result for each finding.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use hypermon_outcome::{Citation, Finding, Kind, WitnessStep, WitnessTrace};
use hypermon_output::grid::cut;
use hypermon_output::json::write_line;
use hypermon_output::{Checksum, Printer, Run, words};
use hypermon_specs::{Span, Spec, printable};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::signature::Signatures;

/// The longest value that a message quotes.
const LONGEST_VALUE: usize = 200;

/// The most log lines that a model finding links to.
const MOST_CITED: usize = 20;

pub struct Sarif<W> {
    out: W,
    rules: Vec<Value>,
    /// Where each property is declared, for findings that have no file.
    declarations: HashMap<String, Span>,
    signatures: Signatures,
    most_findings: u64,
    /// New and accepted findings are counted apart, so that a baseline never crowds out what is new.
    counts: HashMap<(Arc<str>, bool), u64>,
    /// How many results have had each fingerprint.
    occurrences: HashMap<String, u64>,
    results: Vec<Value>,
}

impl<W: Write> Sarif<W> {
    pub fn new(out: W, spec: &Spec, most_findings: u64) -> Self {
        let (mut rules, mut declarations) = (Vec::new(), HashMap::new());
        for declared in spec.declarations() {
            let short = declared.description.unwrap_or(declared.name);
            rules.push(json!({
                "id": declared.name,
                "shortDescription": {"text": short},
                "fullDescription": {"text": declared.formula},
                "help": {"text": format!("{short}\n{}", declared.formula)},
            }));
            declarations.insert(declared.name.to_owned(), declared.span.clone());
        }
        let signatures = Signatures::new(spec);
        Self {
            out,
            rules,
            declarations,
            signatures,
            most_findings,
            counts: HashMap::new(),
            occurrences: HashMap::new(),
            results: Vec::new(),
        }
    }

    fn result(&mut self, finding: &Finding, accepted: bool) -> Value {
        let deciding =
            |trace: &WitnessTrace| location(finding, trace, trace.steps.iter().find(|event| event.step == trace.step)?);
        let mut places: Vec<_> = finding.witness.iter().filter_map(deciding).collect();
        let cited = finding.model.iter().flat_map(|model| &model.cited).take(MOST_CITED);
        places.extend(cited.map(cited_location));
        if let Some(span) = self.declarations.get(&*finding.property).filter(|_| places.is_empty()) {
            places.push(json!({"physicalLocation": physical(span.path(), Some(span.line() as u64))}));
        }
        let mut related = places.split_off(places.len().min(1));
        related.iter_mut().enumerate().for_each(|(index, place)| place["id"] = json!(index + 1));
        let differing: Vec<_> =
            words::differing(finding, finding.step).iter().map(|&field| &*finding.fields[field]).collect();
        let detail =
            if differing.is_empty() { String::new() } else { format!(", differing in {}", differing.join(", ")) };
        let fingerprint = self.signatures.fingerprint(finding);
        let occurrence = self.occurrences.entry(fingerprint.clone()).or_default();
        *occurrence += 1;
        // The only fingerprint that GitHub reads. It merges the results that share one.
        let line_hash = format!("{fingerprint}:{occurrence}");
        let detail = finding.leak.as_ref().map_or(detail, |leak| format!(": {}", leak.sentences.join("; ")));
        let mut result = json!({
            "ruleId": finding.property,
            // GitHub ignores suppressions, so only the level keeps an accepted finding from failing its check.
            "level": if accepted || finding.kind == Kind::Exists { "note" } else { "error" },
            "message": message(&format!("{}: {}{detail}.", finding.property, words::headline(finding))),
            "locations": places,
            "relatedLocations": related,
            "partialFingerprints": {"hypermon/v1": fingerprint, "primaryLocationLineHash": line_hash},
            // SARIF wants this on all of a run's results or on none.
            "suppressions": [],
        });
        if let flows @ [_, ..] =
            &finding.witness.iter().filter_map(|trace| flow(finding, trace)).collect::<Vec<_>>()[..]
        {
            result["codeFlows"] = json!([{"threadFlows": flows}]);
        }
        if accepted {
            result["suppressions"] = json!([{"kind": "external", "justification": "in the baseline"}]);
        }
        result
    }
}

impl<W: Write> Printer for Sarif<W> {
    fn finding(&mut self, finding: &Finding, accepted: bool) -> io::Result<()> {
        let count = self.counts.entry((finding.property.clone(), accepted)).or_default();
        if *count < self.most_findings && !finding.cleared {
            *count += 1;
            let result = self.result(finding, accepted);
            self.results.push(result);
        }
        Ok(())
    }

    fn finish(&mut self, run: &Run) -> io::Result<()> {
        let mut notes = run.warnings.clone();
        for verdict in run.tallies.iter().map(|tally| &tally.verdict) {
            let written =
                [false, true].iter().filter_map(|&accepted| self.counts.get(&(verdict.property.clone(), accepted)));
            let left_out = verdict.findings.saturating_sub(written.sum());
            let cut_short = (left_out > 0).then(|| format!("{} left out", words::counted(left_out, "more finding")));
            let caveats = words::concerns(verdict).into_iter().chain(words::caveats(verdict)).chain(cut_short);
            notes.extend(caveats.map(|caveat| format!("{}: {caveat}", verdict.property)));
        }
        let notes: Vec<_> = notes.iter().map(|note| json!({"level": "warning", "message": message(note)})).collect();
        let complete = run.tallies.iter().all(|tally| tally.verdict.gave_up.is_none());
        let mut artifacts = Vec::new();
        for Checksum { file, sha256 } in run.checksums.iter().filter(|each| each.sha256.is_some()) {
            artifacts.push(json!({"location": {"uri": uri(file)}, "hashes": {"sha-256": sha256}}));
        }
        let log = json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "hypermon", "version": env!("CARGO_PKG_VERSION"), "rules": self.rules}},
                "invocations": [{"executionSuccessful": complete, "toolExecutionNotifications": notes}],
                "artifacts": artifacts,
                "results": self.results,
                "properties": {"verdicts": run.tallies},
            }],
        });
        write_line(&mut self.out, &log)?;
        self.out.flush()
    }
}

fn flow(finding: &Finding, trace: &WitnessTrace) -> Option<Value> {
    let places = trace.steps.iter().filter_map(|event| location(finding, trace, event));
    let places: Vec<_> = places.map(|place| json!({"location": place})).collect();
    (!places.is_empty()).then(|| json!({"id": trace.variable, "locations": places}))
}

fn location(finding: &Finding, trace: &WitnessTrace, event: &WitnessStep) -> Option<Value> {
    let spell = |(field, value): (&String, _)| {
        format!("{field} = {}", cut(&words::field_value(field, value), LONGEST_VALUE, 0))
    };
    let values: Vec<_> = finding.fields.iter().zip(&event.values).map(spell).collect();
    let key = cut(&words::key(&trace.key), LONGEST_VALUE, 0);
    let text = format!("{} ({key}), step {}: {}", trace.variable, event.step, values.join(", "));
    Some(json!({"physicalLocation": physical(event.file.as_deref()?, event.line), "message": message(&text)}))
}

fn cited_location(Citation { from, state, file, line }: &Citation) -> Value {
    let text = match from {
        Some((source, event)) => format!("{}, from state {source} to state {state}", cut(event, LONGEST_VALUE, 0)),
        None => format!("state {state}"),
    };
    json!({"physicalLocation": physical(file, Some(*line)), "message": message(&text)})
}

fn physical(file: &str, line: Option<u64>) -> Value {
    json!({"artifactLocation": {"uri": uri(file)}, "region": {"startLine": line.unwrap_or(1).max(1)}})
}

fn uri(file: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let path = utf8_percent_encode(&file.replace(std::path::MAIN_SEPARATOR, "/"), ESCAPED).to_string();
    if Path::new(file).is_absolute() {
        format!("file:///{}", path.trim_start_matches('/'))
    } else {
        path.trim_start_matches("./").to_owned()
    }
}

/// In a SARIF message, square brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = printable(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}
