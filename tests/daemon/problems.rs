use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use crate::shop::{self, Receiver, Watcher, column};
use crate::support::{BINARY, Daemon, Scratch, eventually, json_lines};
use crate::timings;

const SPEC: &str = "trace by $row\n# Alike requests get alike answers.\nproperty same: noninterference(path, status)\n";

fn visits(visits: &[(&str, u64)]) -> String {
    visits.iter().map(|(path, status)| format!("{}\n", json!({"path": path, "status": status}))).collect()
}

fn leak(path: &str) -> String {
    visits(&[(path, 200), (path, 404)])
}

struct Sidecar {
    daemon: Daemon,
    scratch: Scratch,
    flags: Vec<String>,
}

impl Sidecar {
    fn start(scratch: Scratch, alerts: &Receiver, more: &[&str]) -> Self {
        let flags = [&["--state", "state", "--alert", &alerts.url], more].concat();
        Self { daemon: scratch.watch(&flags), scratch, flags: flags.into_iter().map(String::from).collect() }
    }

    fn statuses(&self) -> Value {
        column(&self.problems(), "status")
    }

    fn change(&self, place: usize, action: &str) {
        self.json("POST", &format!("/v1/problems/{}/{action}", self.problems()[place]["id"].as_str().unwrap()));
    }
}

impl Watcher for Sidecar {
    fn ask(&self, method: &str, path: &str, body: &str) -> String {
        let reply = self.daemon.send(&format!("{method} {path}"), &[], body);
        assert_eq!(reply.status, 200, "{}", reply.text());
        reply.text()
    }

    fn crash(&mut self) {
        self.daemon.process.0.kill().unwrap();
        self.daemon.process.0.wait().unwrap();
        self.daemon = self.scratch.watch(&self.flags.iter().map(String::as_str).collect::<Vec<_>>());
    }
}

#[test]
fn three_bugs_raise_three_alerts_and_a_return_raises_one() {
    let alerts = Receiver::open();
    shop::three_bugs_come_go_and_return(&mut Sidecar::start(Scratch::new(shop::SPEC), &alerts, &[]), &alerts);
}

#[test]
fn a_statistical_problem_regresses_on_the_samples_after_its_resolve() {
    let alerts = Receiver::open();
    let mut sidecar = Sidecar::start(Scratch::new(timings::SPEC), &alerts, &[]);
    let post = |sidecar: &Sidecar, shift| sidecar.daemon.post(&timings::lines(&timings::requests(3000, shift)));
    post(&sidecar, 8.0);
    assert_eq!(sidecar.statuses(), json!(["open"]));
    sidecar.change(0, "resolve");
    post(&sidecar, 0.0);
    sidecar.daemon.reload();
    sidecar.crash();
    assert_eq!(sidecar.statuses(), json!(["resolved"]));
    post(&sidecar, 12.0);
    assert_eq!(sidecar.statuses(), json!(["regressed"]));
}

#[test]
fn a_resolve_outlasts_reloads_and_a_changed_formula() {
    let alerts = Receiver::open();
    let mut sidecar = Sidecar::start(Scratch::new(SPEC), &alerts, &[]);
    sidecar.feed(&(leak("/a/1") + &leak("/b/1")));
    sidecar.change(0, "resolve");
    sidecar.feed(&visits(&[("/a/1", 202)]));
    let changed = SPEC.replace("noninterference", "observational_determinism");
    for (spec, by_reload) in [(SPEC, true), (&changed, true), (SPEC, false)] {
        sidecar.scratch.write("spec.hyper", spec);
        if by_reload {
            sidecar.daemon.reload()
        } else {
            sidecar.crash()
        }
        sidecar.feed(&visits(&[("/a/1", 202)]));
        assert_eq!(sidecar.statuses(), json!(["resolved", "open"]));
        assert_eq!(column(&sidecar.problems(), "findings"), json!([1, 1]));
    }
    let before = alerts.has(2).len();
    sidecar.feed(&visits(&[("/a/1", 404)]));
    assert_eq!(sidecar.statuses(), json!(["regressed", "open"]));
    alerts.has(before + 1);
}

#[test]
fn an_alert_that_fails_is_sent_later_even_after_a_crash() {
    let alerts = Receiver::open();
    alerts.status.store(503, Ordering::Relaxed);
    let mut sidecar = Sidecar::start(Scratch::new(SPEC), &alerts, &[]);
    sidecar.feed(&leak("/a"));
    sidecar.daemon.says("an alert failed");
    assert_eq!(["undelivered_alerts", "alert_failures_total"].map(|name| sidecar.daemon.metric(name).min(1)), [1, 1]);
    sidecar.crash();
    alerts.status.store(200, Ordering::Relaxed);
    let (alert, id) = (alerts.has(1).remove(0), sidecar.problems()[0]["id"].clone());
    assert_eq!(alert["sentence"], "same: status differs where path is /a (1 finding)");
    assert_eq!(alert["description"], "Alike requests get alike answers.");
    assert_eq!(alert["link"], format!("http://{}/#problem={}", sidecar.daemon.address, id.as_str().unwrap()));
}

#[test]
fn the_end_of_the_input_does_not_lose_an_alert() {
    let (alerts, scratch) = (Receiver::open(), Scratch::new(SPEC));
    scratch.write("log.jsonl", leak("/a"));
    let mut command = scratch.watch_command(&["-", "--no-listen", "--alert", &alerts.url]);
    let output = command.stdin(std::fs::File::open(scratch.path("log.jsonl")).unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(alerts.has(1)[0]["link"], Value::Null);
}

#[test]
fn slack_gets_a_logs_text_only_as_plain_text() {
    let alerts = Receiver::open();
    let flags = ["--alert-format", "slack", "--public-url", "https://hypermon.example/"];
    let sidecar = Sidecar::start(Scratch::new(SPEC), &alerts, &flags);
    sidecar.feed(&leak("/<!channel>"));
    let message = alerts.has(1).remove(0);
    assert!(message["text"].as_str().unwrap().starts_with("<https://hypermon.example/#problem="));
    assert_eq!(message.to_string().matches("channel").count(), 1);
    assert_eq!(message["blocks"][1]["text"]["type"], "plain_text");
    assert!(message["blocks"][1]["text"]["text"].as_str().unwrap().contains("/<!channel>"));
}

#[test]
fn alertmanager_hears_what_fires_and_when_it_ends() {
    let alerts = Receiver::open();
    let sidecar = Sidecar::start(Scratch::new(SPEC), &alerts, &["--alert-format", "alertmanager"]);
    sidecar.feed(&leak("/a"));
    let firing = alerts.has(1)[0][0].clone();
    assert_eq!([&firing["labels"]["severity"], &firing["endsAt"]], [&json!("error"), &Value::Null]);
    sidecar.change(0, "resolve");
    let ended = alerts.has(2)[1][0].clone();
    assert!(ended["labels"] == firing["labels"] && ended["endsAt"].is_string());
}

#[test]
fn the_command_line_lists_and_changes_problems_under_the_token() {
    let scratch = Scratch::new(SPEC);
    scratch.write("token", "sesame");
    let daemon = scratch.watch(&["--token-file", "token"]);
    let bearer = [("authorization", "Bearer sesame")];
    daemon.send("POST /v1/events", &bearer, leak("/a/7"));
    let run = |arguments: &str| {
        let url = format!("http://{}", daemon.address);
        let output = scratch.command(BINARY).args(["problems", "--url", &url]).args(arguments.split(' ')).output();
        let output = output.unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (status, listed) = run("--token-file token --output json");
    let id = json_lines(&listed)[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(status, 1);
    for (arguments, status, words) in [
        (format!("resolve {id}"), 2, "401"),
        (format!("show {id} --token-file token"), 0, "<- differs"),
        (format!("acknowledge {id} --token-file token"), 0, "acknowledged"),
        (format!("resolve {id} {id} --token-file token"), 0, "resolved"),
        (format!("acknowledge {id} --token-file token"), 2, "409"),
        ("resolve abc --token-file token".into(), 2, "no problem with this id"),
        ("resolve ../events --token-file token".into(), 2, "no problem's id"),
        ("list --token-file token".into(), 0, "status differs where path is /a/*"),
    ] {
        let outcome = run(&arguments);
        assert!(outcome.0 == status && outcome.1.contains(words), "{arguments}: {outcome:?}");
    }
}

#[test]
fn findings_are_fetched_by_id_property_and_problem_and_cite_distinct_places() {
    let daemon = Scratch::new(&format!("{SPEC}property fine: forall p: p.status != 500")).watch(&[]);
    for visit in [("/a", 200), ("/a", 404), ("/b", 200), ("/b", 500)] {
        daemon.post(&visits(&[visit]));
    }
    let findings = daemon.findings();
    let mut lines = [0, 1].map(|place| findings[0]["witness"][place]["steps"][0]["line"].as_u64().unwrap());
    lines.sort_unstable();
    assert_eq!(lines, [1, 2]);
    assert!(findings[0]["witness"][0]["arrived"].as_f64().unwrap() > 1e9);
    let text = |key: &str| findings[1][key].as_str().unwrap();
    assert_eq!(daemon.get(&format!("/v1/findings/{}", text("id"))).json(), findings[1]);
    assert_eq!(daemon.get(&format!("/v1/findings?problem={}", text("problem"))).json(), json!([findings[1]]));
    assert_eq!(daemon.get("/v1/findings?property=fine&limit=1").json(), json!([findings[2]]));
    assert_eq!(daemon.get("/v1/findings?property=fine&limit=1&follow=true").json(), findings[2]);
    for path in ["/v1/findings/same-99", "/v1/findings?property=sane"] {
        assert_eq!(daemon.send(&format!("GET {path}"), &[], "").status, 404);
    }
}

#[test]
fn a_baseline_keeps_a_problem_quiet_until_it_grows_or_expires() {
    let (alerts, scratch) = (Receiver::open(), Scratch::new(SPEC));
    scratch.write("log.jsonl", leak("/a/1") + &leak("/b/1"));
    let flags = ["--write-baseline", "known.json", "--reason", "by design", "--expires", "2999-01-01"];
    assert!(
        scratch
            .command(BINARY)
            .args(["check", "spec.hyper", "log.jsonl"])
            .args(flags)
            .output()
            .unwrap()
            .status
            .success()
    );
    let mut sidecar = Sidecar::start(scratch, &alerts, &["--baseline", "known.json"]);
    sidecar.feed(&(leak("/a/2") + &leak("/b/2")));
    sidecar.crash();
    assert_eq!(column(&sidecar.problems(), "reason"), json!(["by design", "by design"]));
    assert_eq!(sidecar.daemon.verdict()["grade"], "accepted");
    assert_eq!(sidecar.daemon.findings()[0]["accepted"], true);
    assert_eq!(sidecar.daemon.stop(), 0);
    alerts.has(0);

    sidecar.crash();
    sidecar.feed(&visits(&[("/a/2", 500)]));
    assert_eq!(sidecar.statuses(), json!(["open", "acknowledged"]));
    alerts.has(1);
    sidecar.scratch.write("known.json", sidecar.scratch.read("known.json").replace("2999", "2001"));
    sidecar.daemon.reload();
    eventually("the expiry", || (sidecar.statuses() == json!(["open", "open"])).then_some(()));
    alerts.has(2);
}

#[test]
fn a_baseline_of_version_1_works_in_the_daemon() {
    let (alerts, scratch) = (Receiver::open(), Scratch::new(SPEC));
    let entry =
        json!({"property": "same", "traces": [{"path": "/a/1", "status": 200}, {"path": "/a/1", "status": 404}]});
    scratch.write("known.json", json!({"version": 1, "accepted": [entry]}).to_string());
    let sidecar = Sidecar::start(scratch, &alerts, &["--baseline", "known.json"]);
    sidecar.feed(&leak("/a/1"));
    assert_eq!(sidecar.statuses(), json!(["acknowledged"]));
    sidecar.feed(&leak("/a/2"));
    assert_eq!(sidecar.statuses(), json!(["open"]));
}

#[test]
fn the_window_that_holds_a_fix_does_not_reopen_its_problem() {
    let spec = "time at\ntrace by $row\nwindow 1000s\nproperty hidden: k_anonymity(2, town)";
    let sidecar = Sidecar::start(Scratch::new(spec), &Receiver::open(), &[]);
    let feed = |at: u64, town: &str| sidecar.feed(&json!({"at": 1_700_000_000 + at * 1000, "town": town}).to_string());
    feed(0, "a");
    feed(1, "b");
    sidecar.change(0, "resolve");
    feed(2, "c");
    assert_eq!((sidecar.statuses(), column(&sidecar.problems(), "findings")), (json!(["resolved"]), json!([2])));
    feed(3, "d");
    assert_eq!(sidecar.statuses(), json!(["regressed"]));
}
