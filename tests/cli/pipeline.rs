//! What a build reads: JSON and its schema, JUnit, SARIF and baselines.

use std::fs;
use std::path::Path;

use quick_xml::events::Event;
use serde_json::{Value, json};

use crate::support::{Output, ROOT, Scratch, run};

const SPEC: &str = "trace by user\n# Same page, same status?\nproperty same: noninterference(page, status)\n\
                    property up: forall p: G p.status != 500";
const LOG: &str = "user,page,status\na,/x,200\nb,/x,403\n";

#[track_caller]
pub fn assert_fits_schema(output: &Output) {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    let mut schema: Value =
        serde_json::from_slice(&fs::read(format!("{ROOT}/docs/output.schema.json")).unwrap()).unwrap();
    forbid_other_keys(&mut schema);
    compiler.add_resource("urn:output", schema).unwrap();
    let schema = compiler.compile("urn:output", &mut schemas).unwrap();
    assert!(!output.stdout.is_empty(), "{output:?}");
    for line in output.json_lines() {
        schemas.validate(&line, schema).unwrap_or_else(|error| panic!("{line}\n{error:#}"));
    }
}

/// The published schema lets later releases add keys. This release must write none that it leaves out.
fn forbid_other_keys(schema: &mut Value) {
    match schema {
        Value::Object(keys) => {
            keys.values_mut().for_each(forbid_other_keys);
            if keys.contains_key("properties") {
                keys.insert("additionalProperties".into(), false.into());
            }
        }
        Value::Array(items) => items.iter_mut().for_each(forbid_other_keys),
        _ => {}
    }
}

#[test]
fn json_output_fits_its_schema() {
    let spec = "time at\ntrace by user\nstep every 1s\nreport by user\nproperty same: noninterference(page, status)\n\
                property k: k_anonymity(3, page)\nproperty one: exists p: F p.status == 403";
    let scratch =
        Scratch::with(&[("s", spec), ("a.csv", "at,user,page,status\n1,a,/,200\n3,a,/,200\n1,b,/,200\n3,b,/,403\n")]);
    assert_fits_schema(&scratch.run("check s a.csv --output json"));
    assert_fits_schema(&scratch.run("check s a.csv --output json --write-baseline b.json"));
}

#[test]
fn what_is_said_of_models_fits_the_schema() {
    let check = "check examples/election/election.hyper examples/election/leaky.jsonl --output json";
    assert_fits_schema(&run(Path::new(ROOT), check.split(' '), ""));
    let model = "des (0, 2, 2)\n(0, a, 1)\n(1, b, 1)\n";
    for formula in ["AG <a> true", "EG true"] {
        let arguments = ["verify", "-", formula, "--format", "aut", "--states", "--output", "json"];
        assert_fits_schema(&run(Path::new(ROOT), arguments, model));
    }
}

/// Each element's name with its attributes, and all the text.
fn read_xml(xml: &str) -> (Vec<String>, String) {
    let mut reader = quick_xml::Reader::from_str(xml);
    let (mut elements, mut text) = (Vec::new(), String::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) => elements.push(tag.to_string()),
            Event::Text(piece) => text.push_str(&piece),
            Event::Eof => return (elements, text),
            _ => {}
        }
    }
}

#[test]
fn junit_has_a_case_for_each_property_and_keeps_log_text_as_text() {
    let log = LOG.replace("/x", "</failure>\u{1}\u{ffff}]]>");
    let output = Scratch::with(&[("s.hyper", SPEC), ("a.csv", &log)]).run("check s.hyper a.csv --output junit");
    let (elements, text) = read_xml(&output.stdout);
    let expected = [
        r#"testsuites name="s.hyper" tests="2" failures="1" errors="0" skipped="0""#,
        r#"testsuite name="s.hyper" tests="2" failures="1" errors="0" skipped="0""#,
        "properties",
        r#"testcase classname="s.hyper" name="same""#,
        r#"failure message="violated, involving 2 of 2 traces (2 events)""#,
        r#"testcase classname="s.hyper" name="up""#,
        "system-out",
        "system-err",
    ];
    assert_eq!((output.status, elements), (1, expected.map(String::from).to_vec()));
    assert!(text.contains("a.csv:3") && !output.stdout.contains(['\u{1}', '\u{ffff}']), "{text}");
}

#[test]
fn sarif_points_at_the_deciding_lines() {
    let log = LOG.replace("/x", "[{0}](x)");
    let scratch = Scratch::with(&[("s.hyper", SPEC), ("logs/a #1.csv", &log)]);
    let run = scratch.run("check s.hyper logs --output sarif").last_json()["runs"][0].take();
    assert_eq!(run["tool"]["driver"]["rules"][0]["shortDescription"]["text"], "Same page, same status?");
    let [result] = &run["results"].as_array().unwrap()[..] else { panic!("{run}") };
    assert_eq!((&result["ruleId"], &result["level"]), (&json!("same"), &json!("error")));
    let mut lines = Vec::new();
    for place in [&result["locations"][0], &result["relatedLocations"][0]] {
        assert_eq!(place["physicalLocation"]["artifactLocation"]["uri"], "logs/a%20%231.csv");
        assert!(place["message"]["text"].as_str().unwrap().ends_with(r"page = \[{{0}}\](x)"), "{place}");
        lines.extend(place["physicalLocation"]["region"]["startLine"].as_u64());
    }
    lines.sort_unstable();
    assert_eq!(lines, [2, 3]);

    let cut = scratch.run("check s.hyper logs --output sarif --show 0").last_json();
    let note = &cut["runs"][0]["invocations"][0]["toolExecutionNotifications"][0];
    assert_eq!(note["message"]["text"], "same: 1 more finding left out");
}

#[test]
fn no_json_holds_what_could_steer_a_terminal() {
    let scratch =
        Scratch::with(&[("s", &format!("report by page\n{SPEC}")), ("a.csv", &LOG.replace("/x", "/\u{9b}\u{202e}"))]);
    scratch.run("check s a.csv --write-baseline known.json");
    let written = ["json", "sarif"].map(|format| scratch.run(&format!("check s a.csv --output {format}")).stdout);
    for text in written.into_iter().chain(fs::read_to_string(scratch.path().join("known.json"))) {
        assert!(text.is_ascii() && text.contains(r"/\u009b\u202e"), "{text}");
    }
    assert_eq!(scratch.run("check s a.csv --baseline known.json").status, 0);
}

#[test]
fn a_baseline_accepts_the_same_leak_in_other_traces_but_no_other_leak() {
    let again = "user,page,status\nz,/y,200\nm,/x,403\nn,/x,200\no,/x,200\n";
    let worse = format!("{again}p,/y,404\n");
    let files = [
        ("s", SPEC),
        ("a.csv", LOG),
        ("again.csv", again),
        ("worse.csv", &worse),
        ("fixed.csv", &LOG.replace("403", "200")),
    ];
    let scratch = Scratch::with(&files);
    assert_eq!(scratch.run("check s a.csv --write-baseline known.json").status, 0);
    let written: serde_json::Value =
        serde_json::from_slice(&fs::read(scratch.path().join("known.json")).unwrap()).unwrap();
    assert_eq!(written["accepted"][0]["summary"], "status differs where page is /x");
    assert_eq!(
        written["accepted"][0]["symptoms"],
        serde_json::json!(["status = 200", "status = 403", "status differs"])
    );

    let output = scratch.run("check s again.csv --baseline known.json");
    assert!(output.status == 0 && output.stdout.starts_with("known same:"), "{output:?}");
    let sarif = scratch.run("check s worse.csv --baseline known.json --output sarif").last_json();
    let [first, second, new] = &sarif["runs"][0]["results"].as_array().unwrap()[..] else { panic!("{sarif}") };
    assert_eq!((&first["suppressions"][0]["kind"], &first["level"]), (&json!("external"), &json!("note")));
    assert_eq!((&new["suppressions"], &new["level"]), (&json!([]), &json!("error")));
    let fingerprint = first["partialFingerprints"]["hypermon/v1"].as_str().unwrap();
    assert_eq!(first["partialFingerprints"]["primaryLocationLineHash"], format!("{fingerprint}:1"));
    assert_eq!(second["partialFingerprints"]["primaryLocationLineHash"], format!("{fingerprint}:2"));

    let output = scratch.run("check s worse.csv --baseline known.json");
    assert_eq!(output.status, 1);
    assert!(output.stdout.contains("2 findings in the baseline, 1 new") && !output.stdout.contains("/x"), "{output:?}");

    let output = scratch.run("check s fixed.csv --baseline known.json");
    assert!(output.status == 0 && output.stderr.contains("1 finding of the baseline did not recur"), "{output:?}");
}

#[test]
fn report_by_says_what_a_baseline_goes_by() {
    let spec = "trace by $row\nreport by page\nproperty steady: constant_time(page, ms, 5)";
    let files = [
        ("s", spec),
        ("a.csv", "page,ms\n/x,1\n/x,50\n"),
        ("b.csv", "page,ms\n/x,2\n/x,61\n"),
        ("c.csv", "page,ms\n/y,1\n/y,50\n"),
    ];
    let scratch = Scratch::with(&files);
    scratch.run("check s a.csv --write-baseline known.json");
    assert_eq!(scratch.run("check s b.csv --baseline known.json").status, 0);
    assert_eq!(scratch.run("check s c.csv --baseline known.json").status, 1);
}

#[test]
fn a_bad_baseline_is_refused_and_no_log_is_overwritten() {
    let scratch = Scratch::with(&[("s", SPEC), ("a.csv", LOG), ("newer.json", r#"{"version": 2, "accepted": 0}"#)]);
    for (arguments, cause) in [
        ("--baseline absent.json", "cannot read the baseline absent.json"),
        ("--baseline newer.json", "it has version 2"),
        ("--write-baseline a.csv", "refusing to overwrite"),
        ("--report a.csv", "ends in .html"),
        ("--report absent/r.html", "cannot write the report"),
    ] {
        let output = scratch.run(&format!("check s a.csv {arguments}"));
        assert!(output.status == 2 && output.stderr.contains(cause), "{output:?}");
    }
    assert_eq!(fs::read_to_string(scratch.path().join("a.csv")).unwrap(), LOG);
}

#[test]
fn a_secret_reaches_no_output_and_does_not_unsettle_a_baseline() {
    let spec = "redact token\ntrace by $row\nproperty own: forall p, q: p.token == q.token & p.$text != null -> p.user == q.user";
    let scratch = Scratch::with(&[("s", spec), ("a.csv", "user,token\na,hunter2\nb,hunter2\n")]);
    for format in ["text", "json", "junit", "sarif"] {
        let output = scratch.run(&format!("check s a.csv --output {format}"));
        assert!(output.status == 1 && !format!("{output:?}").contains("hunter2"), "{output:?}");
    }
    scratch.run("check s a.csv --write-baseline known.json");
    assert!(!fs::read_to_string(scratch.path().join("known.json")).unwrap().contains("token"));
    assert_eq!(scratch.run("check s a.csv --baseline known.json").status, 0);
}

#[test]
fn a_run_that_fails_leaves_no_report() {
    let scratch = Scratch::with(&[("s", SPEC), ("a.csv", "user,page\na,/x\n")]);
    assert_eq!(scratch.run("check s a.csv --report r.html").status, 2);
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 2);
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let scratch = Scratch::with(&[]);
    for shell in ["bash", "zsh", "fish"] {
        assert!(scratch.run(&format!("completions {shell}")).stdout.contains("write-baseline"));
    }
    assert!(scratch.run("man").stdout.contains(".TH hypermon 1"));
    scratch.run("man pages");
    assert!(fs::read_to_string(scratch.path().join("pages/hypermon-check.1")).unwrap().contains("baseline"));
}
