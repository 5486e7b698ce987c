//! Statistical properties, in `check` and in the library.

use hypermon::{Monitor, Spec};
use serde_json::{Value, json};

use crate::pipeline::assert_fits_schema;
use crate::support::{Output, Scratch};
use crate::timings::{SPEC, decision, lines, requests};

fn check(spec: &str, events: &[Value], flags: &str) -> Output {
    Scratch::with(&[("s", spec), ("a.jsonl", &lines(events))]).run(&format!("check s a.jsonl {flags}"))
}

fn concerns(verdict: &Value) -> Vec<&str> {
    verdict["concerns"].as_array().unwrap().iter().map(|concern| concern["kind"].as_str().unwrap()).collect()
}

fn changed(mut events: Vec<Value>, change: impl Fn(usize, &mut Value)) -> Vec<Value> {
    events.iter_mut().enumerate().for_each(|(place, event)| change(place, event));
    events
}

#[test]
fn a_finding_names_the_stratum_the_classes_and_the_size() {
    let events = requests(6000, 3.0);
    let output = check(SPEC, &events, "--output json");
    assert_fits_schema(&output);
    let [finding, verdict] = &output.json_lines()[..] else { panic!("{output:?}") };
    let leak = &finding["leak"];
    assert_eq!(json!([leak["stratum"], leak["class"], leak["against"]]), json!(["route=/login", "true", "false"]));
    assert!(leak["shift"]["low"].as_f64() < Some(3.0) && Some(3.0) < leak["shift"]["high"].as_f64(), "{leak}");
    assert_eq!((output.status, &verdict["verdict"], &verdict["samples"]), (1, &json!("false"), &json!(6000)));

    let decided_at = verdict["decided_at"].as_u64().unwrap() as usize;
    assert_eq!(check(SPEC, &events[..decided_at], "").status, 1);
    let text = check(SPEC, &events, "").stdout;
    for piece in
        ["`ms` depends on `known` where route=/login", "higher with known=true than with known=false", "median"]
    {
        assert!(text.contains(piece), "{text}");
    }
}

#[test]
fn a_sound_pass_says_what_it_rules_out() {
    for (spec, shift) in [(SPEC.to_owned(), 0.0), (SPEC.replace("route\n", "route within 3\n"), 3.0)] {
        let output = check(&spec, &requests(6000, shift), "--output json --deny-concerns");
        assert_fits_schema(&output);
        let verdict = output.last_json();
        assert_eq!((output.status, &verdict["grade"], &verdict["decided_at"]), (0, &json!("passed"), &Value::Null));
        let login = verdict["strata"].as_array().unwrap().iter().find(|one| one["name"] == "route=/login").unwrap();
        assert!((shift..shift + 3.0).contains(&login["ruled_out"]["shift"].as_f64().unwrap()), "{login}");
        assert!(check(&spec, &requests(6000, shift), "").stdout.contains("rules out a shift in ms of more than"));
    }
}

#[test]
fn each_way_to_pass_untested_is_a_concern() {
    let quiet = || requests(3000, 0.0);
    let in_sessions = |ending: &str| format!("trace by id\n{ending}\nproperty leak: ms independent of known\n");
    let numbered = || changed(quiet(), |place, event| event["id"] = json!(place));
    let rare_route =
        |place: usize, event: &mut Value| event["route"] = json!(if place.is_multiple_of(300) { "a" } else { "b" });
    let mut sorted = requests(6000, 2.0);
    sorted.sort_by(|a, b| a["ms"].as_f64().partial_cmp(&b["ms"].as_f64()).unwrap());
    let slow = changed(sorted.clone(), |_, event| event["ms"] = json!(event["ms"].as_f64() > Some(29.0)));
    let cases = [
        ("sorted_input", SPEC.into(), sorted),
        ("sorted_input", SPEC.into(), slow),
        ("few_samples", SPEC.into(), requests(40, 0.0)),
        ("few_samples", SPEC.into(), changed(quiet(), |place, event| event["known"] = json!(place < 1500))),
        (
            "few_samples",
            SPEC.into(),
            changed(quiet(), |place, event| event["known"] = json!(place % 2 + place / 2995 * 2)),
        ),
        ("few_samples", SPEC.into(), changed(requests(12_000, 0.0), rare_route)),
        ("one_class", SPEC.into(), changed(quiet(), |_, event| event["known"] = json!(true))),
        (
            "samples_left_out",
            SPEC.into(),
            changed(quiet(), |place, event| _ = (place == 9).then(|| event["ms"].take())),
        ),
        ("undecidable", in_sessions(""), numbered()),
        ("unended_traces", in_sessions("end when ms < 25"), numbered()),
        (
            "too_many_values",
            SPEC.into(),
            changed(quiet(), |_, event| event["ms"] = json!(format!("{}ms", event["ms"]))),
        ),
        ("wide_tolerance", SPEC.replace("route\n", "route within 500\n"), quiet()),
    ];
    for (kind, spec, events) in cases {
        let verdict = check(&spec, &events, "--output json").last_json();
        assert_eq!(
            (concerns(&verdict), &verdict["grade"]),
            (vec![kind], &json!("doubtful")),
            "{}",
            verdict["concerns"]
        );
        assert_eq!(check(&format!("allow {kind}\n{spec}"), &events, "--deny-concerns").status, 0, "{kind}");
    }
}

#[test]
fn a_status_is_named_and_log_text_stays_text() {
    let answer = |place: usize, event: &mut Value| {
        event["status"] = json!(if event["known"] == false && place.is_multiple_of(5) { 404 } else { 200 });
        event["route"] = json!("\u{1b}[2J");
    };
    let text = check(&SPEC.replace("ms ", "status "), &changed(requests(2000, 0.0), answer), "").stdout;
    assert!(text.contains("status is `") && text.contains("percentage points") && !text.contains('\u{1b}'), "{text}");
}

#[test]
fn a_baseline_accepts_only_the_strata_that_it_has() {
    let first = requests(6000, 6.0);
    let slow_reset = |_, event: &mut Value| {
        if event["route"] == "/reset" && event["known"] == true {
            event["ms"] = json!(99);
        }
    };
    let both = changed(first.clone(), slow_reset);
    let scratch = Scratch::with(&[
        ("s", SPEC),
        ("a.jsonl", &lines(&first)),
        ("b.jsonl", &lines(&first[900..])),
        ("c.jsonl", &lines(&both)),
    ]);
    let statuses = ["a.jsonl --write-baseline known", "b.jsonl --baseline known", "c.jsonl --baseline known"]
        .map(|arguments| scratch.run(&format!("check s {arguments}")).status);
    assert_eq!(statuses, [0, 0, 1]);
}

/// Enough sessions end that the store lets go of them several times, while others are under way.
#[test]
fn a_session_is_read_at_its_last_event_in_the_order_of_the_ends() {
    let events = requests(9000, 1.5);
    let mut steps = Vec::new();
    for (batch, ending) in events.chunks(50).enumerate() {
        let id = |place: usize| format!("a long session id {}", batch * 50 + place);
        let begin = |(place, event): (usize, &Value)| json!({"id": id(place), "who": event["known"], "ms": 0});
        steps.extend(ending.iter().enumerate().rev().map(begin));
        let end =
            |(place, event): (usize, &Value)| json!({"id": id(place), "route": event["route"], "ms": event["ms"]});
        steps.extend(ending.iter().enumerate().map(end));
    }
    let spec = "trace by id\nend when route != null\nlet known = first(who)\nproperty leak: ms independent of known given route\n";
    let plain = check(SPEC, &events, "--output json").last_json();
    assert_eq!(plain["verdict"], "false");
    for spec in [spec.to_owned(), format!("property retains: forall p: G p.ms >= 0\n{spec}")] {
        let verdict = check(&spec, &steps, "--output json").last_json();
        assert_eq!((decision(&verdict), &verdict["leaks"]), (decision(&plain), &plain["leaks"]));
    }
}

#[test]
fn the_library_finds_the_leak_at_the_sample_that_decides_it() {
    let events = requests(3000, 4.0);
    let expected = check(SPEC, &events, "--output json").last_json();
    let mut monitor = Monitor::new(&Spec::parse(SPEC).unwrap()).unwrap();
    let raised: Vec<usize> = (1..)
        .zip(&events)
        .filter(|(_, event)| !monitor.push(event).unwrap().is_empty())
        .map(|(count, _)| count)
        .collect();
    assert_eq!(json!(raised[0]), expected["decided_at"]);
    // This leak shows first over all routes together, and later in its own. A replay tells only of that.
    let written = serde_json::to_string(&monitor.finish().unwrap().verdicts[0]).unwrap();
    let mut verdict: Value = serde_json::from_str(&written).unwrap();
    assert_eq!((raised.len(), verdict["findings"].take()), (2, json!(2)));
    verdict["findings"] = json!(1);
    assert_eq!(verdict, expected);
}
