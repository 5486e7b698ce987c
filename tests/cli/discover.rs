//! `discover` on generated logs of a clinic, with one fault planted in each.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Scratch, run};

const DOCTORS: u64 = 25;

/// Patients' charts, a few static pages, a shared catalogue and a sign-up form, with refusals and random errors.
fn clinic(seed: u64) -> Vec<Value> {
    let mut random = Rng::with_seed(seed);
    let mut log = Vec::new();
    for row in 0..3_000 {
        let doctor = random.u64(..DOCTORS);
        let mut record = json!({
            "at": 1_790_000_000 + row, "trace": format!("{:016x}x", random.u64(..)), "clinician": format!("dr{doctor}"),
            "ward": format!("w{}", doctor % 3), "http": 200, "octets": random.u64(900..4_000),
            "wait": 5.0 + (random.f64() * 4e3).round() / 1e3,
        });
        match random.u8(..100) {
            0 => {
                record["resource"] = format!("/charts/{}", 500 + random.u64(..3 * DOCTORS)).into();
                record["http"] = 403.into();
            }
            1..35 => record["resource"] = format!("/charts/{}", 500 + doctor + DOCTORS * random.u64(..3)).into(),
            35..55 => {
                let page = random.usize(..3);
                record["resource"] = ["/rota", "/menu", "/map"][page].into();
                record["octets"] = (7_000 + 1_000 * page as u64 + 31 * (doctor % 3)).into();
            }
            55..75 => {
                // Those on the register look up other drugs, and each drug's page has its own size.
                let is_registered = random.bool();
                let drug = random.u64(..8) + 4 * u64::from(is_registered);
                record["resource"] = format!("/drugs/{}", 100 + drug).into();
                record["octets"] = (20_000 + 500 * drug + random.u64(..40)).into();
                record["registered"] = is_registered.into();
            }
            _ => {
                record["resource"] = "/signup".into();
                record["registered"] = (random.u8(..4) == 0).into();
                record["clinician"] = Value::Null;
                record["ward"] = Value::Null;
            }
        }
        if random.u16(..400) == 0 {
            record["http"] = 500.into();
        }
        log.push(record);
    }
    log
}

fn scratch(log: &[Value]) -> Scratch {
    Scratch::with(&[("log.jsonl", &log.iter().map(|record| format!("{record}\n")).collect::<String>())])
}

/// Those worth a look. It asserts that `check` agrees with every candidate, whatever its standing.
fn leads(log: &[Value], arguments: &str) -> Vec<Value> {
    let scratch = scratch(log);
    let output = scratch.run(&format!("discover log.jsonl --output json {arguments}"));
    let mut candidates = output.json_lines();
    assert_eq!(candidates.pop().unwrap_or_else(|| panic!("{output:?}"))["type"], "search");
    for candidate in &candidates {
        std::fs::write(scratch.path().join("found.hyper"), candidate["spec"].as_str().unwrap()).unwrap();
        let check = scratch.run("check found.hyper log.jsonl --output json");
        assert_eq!(
            check.status,
            i32::from(candidate["standing"] != "holds"),
            "{}\n{}",
            candidate["spec"],
            check.stderr
        );
    }
    candidates.retain(|candidate| candidate["standing"] == "lead");
    assert_eq!(output.status, i32::from(!candidates.is_empty()));
    candidates
}

fn is_served(record: &Value, prefix: &str) -> bool {
    record["resource"].as_str().unwrap().starts_with(prefix) && record["http"] == 200
}

/// Changes every fortieth record that was served under `prefix`, and gives their lines.
fn plant(log: &mut [Value], prefix: &str, change: impl Fn(&mut Value)) -> BTreeSet<u64> {
    let mut lines = BTreeSet::new();
    for (line, record) in (1..).zip(log).filter(|(_, record)| is_served(record, prefix)).skip(20).step_by(40).take(6) {
        change(record);
        lines.insert(line);
    }
    lines
}

fn lines(candidate: &Value) -> BTreeSet<u64> {
    candidate["exceptions"].as_array().unwrap().iter().map(|exception| exception["line"].as_u64().unwrap()).collect()
}

#[test]
fn a_sound_log_has_no_lead_and_no_leak() {
    for seed in 0..3 {
        assert_eq!(leads(&clinic(seed), "--secret registered"), [] as [Value; 0], "seed {seed}");
    }
}

#[test]
fn a_chart_that_another_doctor_reads() {
    let mut log = clinic(1);
    let planted = plant(&mut log, "/charts/", |record| {
        let chart: u64 = record["resource"].as_str().unwrap()["/charts/".len()..].parse().unwrap();
        record["resource"] = format!("/charts/{}", 500 + (chart - 500 + 7) % (3 * DOCTORS)).into();
    });
    let best = &leads(&log, "")[0];
    assert_eq!((&best["kind"], lines(best)), (&json!("ownership"), planted));
}

#[test]
fn a_page_from_the_wrong_cache() {
    let mut log = clinic(2);
    let planted = plant(&mut log, "/menu", |record| {
        record["octets"] = if record["octets"] == 8_000 { 8_031 } else { 8_000 }.into();
    });
    let best = &leads(&log, "")[0];
    assert_eq!((&best["kind"], lines(best)), (&json!("determinism"), planted));
}

#[test]
fn a_timing_and_a_field_that_is_only_there_for_some() {
    let mut log = clinic(3);
    for record in log.iter_mut().filter(|record| is_served(record, "/signup") && record["registered"] == true) {
        record["wait"] = (record["wait"].as_f64().unwrap() + 1.5).into();
        record["banner"] = "welcome".into();
    }
    let found = leads(&log, "--secret registered");
    let leaks: Vec<_> = found.iter().map(|leak| (leak["observed"].as_str(), leak["routes"][0].as_str())).collect();
    assert_eq!(leaks, [(Some("banner"), Some("/signup")), (Some("wait"), Some("/signup"))]);
}

#[test]
fn the_fields_that_single_out_a_person() {
    let mut random = Rng::with_seed(1);
    let person = |_| json!({"zip": random.u8(..40), "born": random.u16(1930..2000), "smoker": random.bool()});
    let best = &leads(&(0..400).map(person).collect::<Vec<_>>(), "")[0];
    assert_eq!((&best["kind"], &best["fields"]), (&json!("identifier"), &json!(["born", "zip"])));
}

#[test]
fn a_secret_that_cannot_be_tested_is_an_error() {
    let mut log = clinic(1);
    for record in &mut log {
        record["form"] = (record["resource"] == "/signup").into();
        record["site"] = "north".into();
    }
    let scratch = scratch(&log);
    for (secret, message) in [
        ("registred", "did you mean `registered`?"),
        ("site", "no two different values"),
        ("form", "no route has enough"),
    ] {
        let output = scratch.run(&format!("discover log.jsonl --secret {secret}"));
        assert!(output.status == 2 && output.stderr.contains(message), "{output:?}");
    }
}

#[test]
fn a_pipe_is_read_and_its_text_stays_text_in_a_report() {
    let mut log = clinic(1);
    plant(&mut log, "/charts/", |record| record["clinician"] = "<script>\u{1b}[2J".into());
    let scratch = Scratch::with(&[]);
    let input: String = log.iter().map(|record| format!("{record}\n")).collect();
    let output = run(scratch.path(), ["discover", "--report", "found.html"], &input);
    assert!(
        output.status == 1 && output.stdout.contains("<stdin>:") && !output.stdout.contains('\u{1b}'),
        "{output:?}"
    );
    let page = std::fs::read_to_string(scratch.path().join("found.html")).unwrap();
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script>"));
}

#[test]
fn check_names_the_input_that_a_property_lacks() {
    let scratch = scratch(&clinic(1));
    let explanation = |condition: &str| {
        let spec = format!("where {condition}\ntrace by $row\nproperty same: noninterference(resource, octets)");
        std::fs::write(scratch.path().join("same.hyper"), spec).unwrap();
        let output = scratch.run("check same.hyper log.jsonl");
        assert_eq!(output.status, 1);
        output.stderr
    };
    let of_pages = explanation(r#"resource in ["/rota", "/menu"]"#);
    assert!(of_pages.contains("same: 100% of") && of_pages.contains("differ in `ward`"), "{of_pages}");
    // A chart's size is random, though its requests differ in their time and trace too.
    assert_eq!(explanation(r#"starts_with(resource, "/charts/")"#), "");
}
