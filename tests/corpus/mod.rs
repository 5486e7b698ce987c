//! Reads the cases that every mode must agree on. `README.md` beside this file gives their format.

#![allow(dead_code, reason = "the daemon's and the cluster's tests each use a part")]

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Mutex;

use serde_json::{Value, json};

/// A case mostly waits for a process.
const CASES_AT_ONCE: usize = 4;
const SECTIONS: [&str; 7] =
    ["spec", "events", "after a restart", "verdicts", "before the end", "only in check", "refusal"];

pub struct Case {
    name: String,
    sections: BTreeMap<String, String>,
}

/// When, and by what, verdicts were given.
#[derive(Clone, Copy, Debug)]
pub enum Moment {
    /// All events have been taken, but more could come.
    BeforeTheEnd,
    AtTheEnd,
    InCheck,
}

/// Runs `test` on each case, and then names all that failed.
pub fn for_each_case(test: impl Fn(&Case) + Sync) {
    let cases = read_all();
    assert!(!cases.is_empty(), "no case has such a name");
    let (cases, failed) = (Mutex::new(cases.iter()), Mutex::new(Vec::new()));
    let next = || cases.lock().unwrap().next();
    std::thread::scope(|threads| {
        for _ in 0..CASES_AT_ONCE {
            threads.spawn(|| {
                while let Some(case) = next() {
                    if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(case))).is_err() {
                        failed.lock().unwrap().push(&case.name);
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "these cases failed: {failed:#?}");
}

fn read_all() -> Vec<Case> {
    let mut cases = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/corpus")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "cases") {
            let text = format!("\n{}", fs::read_to_string(path).unwrap());
            cases.extend(text.split("\n== ").skip(1).map(Case::parse));
        }
    }
    let wanted = std::env::var("HYPERMON_CASE").unwrap_or_default();
    cases.retain(|case| case.name.contains(&wanted));
    cases
}

impl Case {
    fn parse(text: &str) -> Self {
        let mut parts = text.split("\n-- ");
        let name = parts.next().unwrap().lines().next().unwrap().to_owned();
        let mut sections = BTreeMap::new();
        for part in parts {
            let (title, body) = part.split_once('\n').unwrap_or((part, ""));
            assert!(SECTIONS.contains(&title) || title.starts_with("file "), "{name}: no section is called `{title}`");
            let body = body.trim().lines().map(|line| format!("{line}\n")).collect();
            assert!(sections.insert(title.to_owned(), body).is_none(), "{name}: `{title}` stands twice");
        }
        Self { name, sections }
    }

    fn section(&self, title: &str) -> Option<&str> {
        self.sections.get(title).map(String::as_str)
    }

    pub fn spec(&self) -> &str {
        self.section("spec").expect("a case has a spec")
    }

    /// The files that the spec names, with their texts.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sections.iter().filter_map(|(title, text)| Some((title.strip_prefix("file ")?, text.as_str())))
    }

    /// The events before a restart, and those after it.
    pub fn halves(&self) -> [String; 2] {
        let events = self.section("events").expect("a case has events");
        if let Some(later) = self.section("after a restart") {
            return [events.into(), later.into()];
        }
        let lines: Vec<&str> = events.split_inclusive('\n').collect();
        let (earlier, later) = lines.split_at(lines.len() / 2);
        [earlier.concat(), later.concat()]
    }

    /// Part of the error with which `check` and the library end.
    pub fn refusal(&self) -> Option<&str> {
        self.section("refusal").map(str::trim)
    }

    /// Whether the spec needs an input that ends, so that a daemon refuses it.
    pub fn needs_an_end(&self) -> bool {
        self.section("before the end").is_some_and(|text| text.trim() == "refused")
    }

    /// Lines of another type than `verdict` are passed over.
    #[track_caller]
    pub fn expect(&self, mode: &str, moment: Moment, lines: &[Value]) {
        let special = match moment {
            Moment::BeforeTheEnd => self.section("before the end"),
            Moment::InCheck => self.section("only in check"),
            Moment::AtTheEnd => None,
        };
        let text = special.or(self.section("verdicts")).expect("a case has verdicts");
        let expected: Vec<Value> = text.lines().map(with_defaults).collect();
        let verdicts: Vec<&Value> = lines.iter().filter(|line| line["type"] == "verdict").collect();
        assert_eq!(verdicts.len(), expected.len(), "{}: the number of verdicts under {mode}", self.name);
        for (verdict, expected) in verdicts.into_iter().zip(expected) {
            let keys = expected.as_object().unwrap().keys();
            let found: Value = keys.map(|key| (key.clone(), comparable(verdict, key))).collect();
            assert!(
                found == expected,
                "{}, under {mode}, {moment:?}:\n   found {found}\nexpected {expected}",
                self.name
            );
        }
    }
}

fn with_defaults(line: &str) -> Value {
    let mut expected = json!({
        "property": "case", "verdict": "unknown", "traces": 0, "events": 0, "involved": 0, "evicted": 0,
        "vacuous": false, "concerns": {}, "gave_up": null, "groups": null, "partner_counts": null,
    });
    let given: BTreeMap<String, Value> = serde_json::from_str(line).unwrap_or_else(|error| panic!("{line}: {error}"));
    for (key, value) in given {
        expected[key] = value;
    }
    expected
}

/// A concern is compared by its kind, and by the count with which its message begins.
fn comparable(verdict: &Value, key: &str) -> Value {
    if key != "concerns" {
        return verdict[key].clone();
    }
    let mut counts = BTreeMap::new();
    for concern in verdict[key].as_array().into_iter().flatten() {
        let first_word = concern["message"].as_str().unwrap().split(' ').next().unwrap();
        *counts.entry(concern["kind"].as_str().unwrap()).or_insert(0) += first_word.parse::<u64>().unwrap_or(1);
    }
    json!(counts)
}
