//! The public API, held to what the command does.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, mpsc};

use hypermon::{Check, ErrorKind, Input, Monitor, MonitorLayer, Spec};
use serde_json::{Value, json};
use tracing_subscriber::prelude::*;

use crate::daemon::essence;
use crate::support::{ROOT, Scratch};

fn monitor(spec: &str) -> Monitor {
    Monitor::new(&Spec::parse(spec).unwrap()).unwrap()
}

/// Which partner a finding names depends on how events are batched, but which traces are named does not.
fn newly_involved(lines: &[Value]) -> BTreeSet<String> {
    let mut named = BTreeSet::new();
    for line in lines {
        let new = line["witness"].as_array().into_iter().flatten().filter(|trace| trace["new"] == true);
        named.extend(new.map(|trace| format!("{} {}", line["property"], trace["key"])));
    }
    named
}

#[test]
fn the_library_reports_what_check_does() {
    let spec =
        "input jsonl\ntrace by user.id\nproperty same: noninterference(page, status)\nproperty k: k_anonymity(4, page)";
    let mut random = fastrand::Rng::with_seed(3);
    let event = |_| json!({"user": {"id": random.u8(..30)}, "page": random.u8(..8), "status": random.u8(..9) / 8});
    let events: Vec<Value> = (0..200).map(event).collect();

    let mut monitor = monitor(spec);
    let mut findings: Vec<_> = events.iter().flat_map(|event| monitor.push(event).unwrap()).collect();
    let outcome = monitor.finish().unwrap();
    findings.extend(outcome.findings);
    let ours: Vec<_> = findings
        .iter()
        .map(|finding| json!(finding))
        .chain(outcome.verdicts.iter().map(|verdict| json!(verdict)))
        .collect();

    let log: String = events.iter().map(|event| format!("{event}\n")).collect();
    let theirs = Scratch::with(&[("s", spec), ("event", &log)]).run("check s event --output json").json_lines();
    assert_eq!(essence(&ours), essence(&theirs));
    assert_eq!(newly_involved(&ours), newly_involved(&theirs));
    assert!(outcome.verdicts.iter().all(|verdict| verdict.holds() == Some(false) && verdict.involved() > 0));
}

#[test]
fn misuse_is_an_error_and_never_a_clean_verdict() {
    assert!(Spec::parse("where a = 1").unwrap_err().to_string().contains("help: write `==`"));
    assert!(Spec::read("absent.hyper").unwrap_err().to_string().starts_with("cannot read the spec absent.hyper: "));
    let spec = "trace by user\nproperty up: forall p: G p.staus != 500";
    assert!(monitor(spec).finish().unwrap_err().to_string().contains("nothing was checked"));

    let mut monitor = monitor(spec);
    assert!(monitor.push(&7).unwrap_err().to_string().contains("a struct or a map"));
    monitor.push(&json!({"user": 1, "status": 500})).unwrap();
    assert_eq!(monitor.warnings(), ["no event has had the field `staus`"]);
    assert!(monitor.finish().unwrap_err().to_string().contains("`staus` never appears"));
}

#[test]
fn the_layer_reads_spans_and_survives_a_callback_that_logs() {
    let (sender, findings) = mpsc::channel();
    let spec =
        "where level == \"INFO\" & $time > 1e9\ntrace by user\nproperty same: noninterference(http.route, status)";
    let layer = MonitorLayer::new(monitor(spec), move |finding| {
        tracing::info!(user = "callback", http.route = "/", status = 1);
        sender.send(finding).unwrap();
    });
    let dispatch = tracing::Dispatch::new(tracing_subscriber::registry().with(layer.clone()));
    std::thread::scope(|threads| {
        for (user, status) in [("ann", 200), ("bo", 403)] {
            let dispatch = &dispatch;
            threads.spawn(move || {
                let _subscribed = tracing::dispatcher::set_default(dispatch);
                let _outer = tracing::info_span!("session", user, status = 0).entered();
                let request = tracing::info_span!("request", http.route = tracing::field::Empty).entered();
                request.record("http.route", "/");
                tracing::debug!(status = 1);
                tracing::info!(status);
            });
        }
    });
    let [finding] = &findings.try_iter().collect::<Vec<_>>()[..] else { panic!("one finding is due") };
    let mut keys = finding.keys();
    keys.sort();
    assert_eq!(keys, ["ann", "bo"]);
    assert!(finding.to_string().contains("library.rs:"), "{finding}");
    assert_eq!((layer.verdicts()[0].traces(), layer.warnings()), (2, vec![]));
}

#[test]
fn a_batch_is_taken_as_its_events_would_be() {
    let mut monitor = monitor("where $time > 0\ntrace by user\nproperty same: noninterference(page, status)");
    let event = |user, status, ts: &str| json!({"user": user, "page": "/", "status": status, "ts": ts});
    let refused = monitor.push_all([event("a", 500, "2024-01-31"), json!(7)]).unwrap_err();
    assert!(refused.to_string().starts_with("cannot take event 2 of the batch"), "{refused}");
    monitor.push(&event("b", 200, "2024-01-31")).unwrap();
    let unread = monitor.push_all([event("c", 200, "soon"), event("d", 403, "2024-01-31")]).unwrap_err();
    assert!(unread.kind() == ErrorKind::Input && unread.to_string().starts_with("cannot read event 2: "), "{unread}");

    let [finding] = &monitor.push_json_lines(b"").unwrap()[..] else { panic!("one finding is due") };
    let mut steps: Vec<_> = finding.witness().into_iter().flat_map(|trace| trace.steps).collect();
    steps.sort_by_key(|step| step.source.clone());
    let shown: Vec<_> = steps.iter().map(|step| (step.source.clone().unwrap().1, &step.values["status"])).collect();
    assert_eq!(shown, [(1, &hypermon::Value::Int(200)), (3, &hypermon::Value::Int(403))]);
}

#[test]
fn a_check_of_files_prints_as_the_command_and_has_typed_evidence() {
    let [spec, log] = ["election.hyper", "leaky.jsonl"].map(|name| format!("{ROOT}/examples/election/{name}"));
    let outcome = Check::new(&Spec::read(&spec).unwrap()).run(&Input::paths([&log])).unwrap();
    assert_eq!(format!("{outcome}\n"), crate::support::run(ROOT.as_ref(), ["check", &spec, &log], "").stdout);
    let finding = outcome.findings.iter().find(|finding| finding.property() == "receipt_is_safe").unwrap();
    let reasons = finding.evidence();
    assert_eq!((reasons[0].formula.as_str(), reasons[0].holds), ("page == \"receipt\"", true));
    assert_eq!(reasons[0].state["page"], hypermon::Value::Text("receipt".into()));
    let choices: Vec<_> = reasons.iter().flat_map(|reason| &reason.strategy).map(|choice| &choice.action).collect();
    assert_eq!(choices, ["help", "back"]);
}

#[test]
fn errors_have_kinds() {
    let check = Check::new(&Spec::parse("trace by user\nproperty up: forall p: G p.status != 500").unwrap());
    let kind = |check: &Check, input| check.run(&input).unwrap_err().kind();
    let damaged = Input::json_lines("log", &b"{\"user\":1,\"status\":200}\n{"[..]);
    assert_eq!(Spec::parse("where a = 1").unwrap_err().kind(), ErrorKind::Spec);
    assert_eq!(kind(&check, Input::paths(["absent.csv"])), ErrorKind::Input);
    assert_eq!(check.run(&damaged).unwrap().warnings.len(), 1);
    assert_eq!(kind(&check.clone().strict(true), damaged.clone()), ErrorKind::Unchecked);
    let stopped = damaged.stop_when(Arc::new(AtomicBool::new(true)));
    assert_eq!(hypermon::discover(&stopped, None).unwrap_err().kind(), ErrorKind::Stopped);
    assert_eq!(kind(&check, stopped), ErrorKind::Stopped);
    assert_eq!(monitor("trace by a\nproperty b: forall p: p.c").resolve("0").unwrap_err().kind(), ErrorKind::Problem);
}
