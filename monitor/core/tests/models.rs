//! What only a live monitor does: skipping, replacing, restoring and evicting.

use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hypermon_core::{KINDS, Monitor, request};
use hypermon_outcome::{Truth, Verdict};
use hypermon_specs::Spec;
use hypermon_traces::Options;
use serde_json::{Value, json};
use tempfile::TempDir;

const SECRECY: &str = "trace by $row
model seen learned {
  state precinct, vote
  agent public sees precinct
  snapshot every 1 event
}
property secret on seen: H[public](vote) >= 1";
const DOOR: &str =
    "trace by t\nmodel door from \"door.aut\"\n  track event\nproperty closable on door: <close> true | <open> true";
const SOUND: &str = "des (0, 2, 2)\n(0, open, 1)\n(1, close, 0)\n";
const JAMMING: &str = "des (0, 3, 3)\n(0, open, 1)\n(1, close, 0)\n(1, kick, 2)\n";

fn compile(folder: &TempDir, text: &str) -> Arc<Spec> {
    Arc::new(Spec::parse(folder.path().join("spec.hyper").to_str().unwrap(), text).unwrap())
}

fn start(text: &str) -> (TempDir, Monitor) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("door.aut"), SOUND).unwrap();
    let monitor = Monitor::new(compile(&folder, text), Options::default(), KINDS);
    monitor.validate().unwrap();
    (folder, monitor)
}

fn push(monitor: &mut Monitor, event: Value) {
    let batch = hypermon_adapters::decode_json(&request(monitor.spec()), &"log".into(), 1, &event);
    monitor.push(monitor.preparer().prepare(batch));
}

fn vote(monitor: &mut Monitor, precinct: u32, vote: &str) {
    push(monitor, json!({"precinct": precinct, "vote": vote, "method": "mail"}));
}

fn restart(monitor: &Monitor, spec: Arc<Spec>) -> Monitor {
    Monitor::restore(spec, Options::default(), KINDS, &monitor.save(), monitor.saved_traces())
}

/// Each new finding's property, after `+` if it is raised and `-` if it is cleared; and the last verdict.
fn news(monitor: &mut Monitor) -> (Vec<String>, Verdict) {
    assert!(monitor.catch_up(None));
    let findings = monitor.take_findings().into_iter();
    let signed = findings.map(|finding| format!("{}{}", if finding.cleared { '-' } else { '+' }, finding.property));
    (signed.collect(), monitor.verdicts().pop().unwrap())
}

#[test]
fn a_live_monitor_skips_to_the_newest_snapshot_and_loses_nothing() {
    let (_folder, mut monitor) = start(SECRECY);
    for precinct in 0..400 {
        vote(&mut monitor, precinct, "yes");
        vote(&mut monitor, precinct, if precinct == 7 { "yes" } else { "no" });
    }
    let (findings, verdict) = news(&mut monitor);
    let model = verdict.model.unwrap();
    assert_eq!((verdict.involved, model.states, model.snapshot, model.pending), (1, 799, 799, false));
    assert!(model.skipped_snapshots > 0);
    assert_eq!(findings.len() as u64, 1 + 2 * model.cleared);
}

#[test]
fn a_verdict_says_when_it_lags() {
    let (_folder, mut monitor) = start(&SECRECY.replace("1 event", "100 events"));
    vote(&mut monitor, 1, "yes");
    monitor.settle();
    let verdict = monitor.verdicts().remove(0);
    assert!(verdict.verdict == Truth::Unknown && verdict.model.unwrap().pending);
    assert_eq!(news(&mut monitor).1.verdict, Truth::False);
}

#[test]
fn a_restart_raises_nothing_again_and_can_still_clear() {
    let (_folder, mut monitor) = start(SECRECY);
    vote(&mut monitor, 1, "yes");
    monitor.catch_up(None);
    let raised = monitor.take_findings().remove(0);
    let mut monitor = restart(&monitor, monitor.spec().clone());
    let (findings, verdict) = news(&mut monitor);
    assert_eq!((findings.len(), verdict.verdict, verdict.traces, verdict.evicted), (0, Truth::False, 1, 0));
    vote(&mut monitor, 1, "no");
    monitor.catch_up(None);
    let cleared = monitor.take_findings().remove(0);
    assert!(cleared.cleared && cleared.id == raised.id);
}

#[test]
fn a_model_does_not_learn_from_traces_that_lack_its_fields() {
    let (folder, mut monitor) = start(SECRECY);
    vote(&mut monitor, 1, "yes");
    let wider = compile(&folder, &SECRECY.replace("precinct, vote", "precinct, vote, method"));
    let mut monitor = restart(&monitor, wider.clone());
    vote(&mut monitor, 2, "yes");
    for mut monitor in [restart(&monitor, wider), monitor] {
        let verdict = news(&mut monitor).1;
        assert_eq!((verdict.traces, verdict.evicted, verdict.model.unwrap().states), (2, 1, 1));
    }
}

#[test]
fn eviction_shrinks_the_model_and_shows_in_the_verdict() {
    let (_folder, mut monitor) = start(SECRECY);
    (0..4).for_each(|precinct| vote(&mut monitor, precinct, "yes"));
    assert_eq!(news(&mut monitor).0.len(), 4);
    assert_eq!(monitor.evict(&monitor.oldest(0.5)), 2);
    let (findings, verdict) = news(&mut monitor);
    assert_eq!(findings, ["-secret", "-secret"]);
    assert_eq!((verdict.traces, verdict.evicted, verdict.involved), (4, 2, 2));
}

#[test]
fn a_replacement_tracks_the_retained_traces_again_and_outlives_a_restart() {
    let (_folder, mut monitor) = start(DOOR);
    ["open", "kick"].into_iter().for_each(|event| push(&mut monitor, json!({"t": 1, "event": event})));
    assert_eq!(news(&mut monitor).0, ["+door.conformance"]);
    assert!(monitor.replace_model("door", "des (0, 2").is_err() && monitor.replace_model("gate", SOUND).is_err());
    assert_eq!(news(&mut monitor).1.verdict, Truth::True);
    monitor.replace_model("door", JAMMING).unwrap();
    assert_eq!(news(&mut monitor).0, ["-door.conformance", "+closable"]);
    let mut monitor = restart(&monitor, monitor.spec().clone());
    let (findings, verdict) = news(&mut monitor);
    assert_eq!((findings.len(), verdict.verdict, verdict.events), (0, Truth::False, 2));
    monitor.replace_model("door", SOUND).unwrap();
    assert_eq!(news(&mut monitor).0, ["+door.conformance", "-closable"]);
}

#[test]
fn a_changed_file_is_read_again_unless_it_does_not_parse() {
    let (folder, mut monitor) = start("model door from \"door.aut\"\nproperty live on door: nu Z. <*> true & [*] Z");
    let mut rewrite = |text: &str, is_seen: fn(&Verdict) -> bool| {
        fs::write(folder.path().join("door.aut"), text).unwrap();
        let started = Instant::now();
        loop {
            let verdict = news(&mut monitor).1;
            if is_seen(&verdict) {
                return verdict;
            }
            assert!(started.elapsed() < Duration::from_secs(60), "{verdict:?}");
            std::thread::sleep(Duration::from_millis(20));
        }
    };
    let refused = rewrite("des (0, 2", |verdict| {
        verdict.model.as_ref().unwrap().caveats.iter().any(|note| note.contains("stays"))
    });
    assert_eq!(refused.verdict, Truth::True);
    let replaced = rewrite(JAMMING, |verdict| verdict.verdict == Truth::False).model.unwrap();
    assert!(replaced.states == 3 && !replaced.caveats.iter().any(|note| note.contains("stays")));
}
