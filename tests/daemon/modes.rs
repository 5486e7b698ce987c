//! The corpus, under `check`, `watch` and the library.

use hypermon::{Monitor, Spec, Verdict};
use serde_json::Value;

use crate::corpus::{Case, Moment, for_each_case};
use crate::support::{BINARY, Daemon, Scratch, eventually, json_lines};

fn scratch(case: &Case) -> Scratch {
    let scratch = Scratch::new(case.spec());
    case.files().for_each(|(name, text)| scratch.write(name, text));
    scratch.write("events.jsonl", case.halves().concat());
    scratch
}

fn checked_verdicts(daemon: &Daemon) -> Vec<Value> {
    let is_checked = |verdicts: &Vec<Value>| verdicts.iter().all(|verdict| verdict["pending"] != true);
    eventually("the models' checkers", || Some(daemon.verdicts()).filter(is_checked))
}

#[test]
fn the_corpus_under_check() {
    for_each_case(|case| {
        let arguments = ["check", "spec.hyper", "events.jsonl", "--output", "json"];
        let output = scratch(case).command(BINARY).args(arguments).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code() == Some(2), case.refusal().is_some(), "{errors}");
        match case.refusal() {
            Some(refusal) => assert!(errors.contains(refusal), "{errors}"),
            None => case.expect("check", Moment::InCheck, &json_lines(&String::from_utf8_lossy(&output.stdout))),
        }
    });
}

#[test]
fn the_corpus_under_watch() {
    for_each_case(|case| {
        let scratch = scratch(case);
        if case.needs_an_end() {
            scratch.refusal(&["events.jsonl"]);
            return;
        }
        let mut daemon = scratch.watch(&["events.jsonl"]);
        daemon.stop();
        case.expect("watch", Moment::AtTheEnd, &json_lines(&daemon.stdout()));
    });
}

#[test]
fn the_corpus_under_watch_with_restarts() {
    for_each_case(|case| {
        if case.needs_an_end() {
            return;
        }
        let (scratch, [earlier, later]) = (scratch(case), case.halves());
        let start = || scratch.watch(&["--state", "state"]);
        start().send("POST /v1/events", &[], earlier);
        // The first restart reads the log, and the second the snapshot that a reload makes.
        start().reload();
        let daemon = start();
        daemon.send("POST /v1/events", &[], later);
        case.expect("watch with restarts", Moment::BeforeTheEnd, &checked_verdicts(&daemon));
    });
}

#[test]
fn the_corpus_under_the_library() {
    let lines = |verdicts: Vec<Verdict>| verdicts.iter().map(|one| serde_json::json!(one)).collect::<Vec<_>>();
    for_each_case(|case| {
        let text = case.halves().concat();
        let Ok(events) = text.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>() else { return };
        let scratch = scratch(case);
        let mut monitor = Monitor::new(&Spec::read(scratch.path("spec.hyper")).unwrap()).unwrap();
        for event in &events {
            monitor.push(event).unwrap();
        }
        if !case.needs_an_end() {
            case.expect("the library", Moment::BeforeTheEnd, &lines(monitor.verdicts()));
        }
        match (monitor.finish(), case.refusal()) {
            (Ok(outcome), None) => case.expect("the library", Moment::AtTheEnd, &lines(outcome.verdicts)),
            (Err(error), Some(refusal)) => assert!(error.to_string().contains(refusal), "{error}"),
            (outcome, _) => panic!("the library ended in {outcome:?}"),
        }
    });
}
