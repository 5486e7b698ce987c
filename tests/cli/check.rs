//! `hypermon check` and `hypermon explain`.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Scratch, run};

const SPEC: &str = "trace by user\nproperty same: forall p, q: G (p.page == q.page -> p.status == q.status)\n";
const CLEAN: &str = "user=a page=/x status=200\nuser=b page=/x status=200\n";
const LEAK: &str = "user=a page=/x status=200\nuser=b page=/y status=200\nuser=c page=/x status=404\n";

fn check(spec: &str, log: &str, flags: &str) -> crate::support::Output {
    Scratch::with(&[("s.hyper", spec), ("log.logfmt", log)]).run(&format!("check s.hyper log.logfmt {flags}"))
}

#[test]
fn a_violation_cites_both_lines_and_exits_with_1() {
    let text = check(SPEC, LEAK, "");
    assert_eq!((text.status, text.stderr.as_str()), (1, ""));
    for expected in ["log.logfmt:1", "log.logfmt:3", "404", "violated, involving 2 of 3 traces"] {
        assert!(text.stdout.contains(expected), "{expected} in {}", text.stdout);
    }
    let lines = check(SPEC, LEAK, "--output json").json_lines();
    assert_eq!(lines[0]["witness"][0]["steps"][0]["file"], "log.logfmt");
    assert_eq!(
        [&lines[1]["verdict"], &lines[1]["involved"], &lines[1]["events"]],
        [&json!("false"), &json!(2), &json!(3)]
    );
}

#[test]
fn a_pass_says_how_much_was_compared() {
    let output = check(SPEC, CLEAN, "");
    assert_eq!((output.status, output.stderr.as_str()), (0, ""));
    assert!(output.stdout.contains("no violation in 2 traces"));
}

#[test]
fn an_all_clear_that_would_be_false_is_an_error() {
    let misspelt = SPEC.replace("status", "stauts");
    let cases = [
        (misspelt.as_str(), CLEAN, "did you mean `status`?"),
        (&format!("where page == \"/z\"\n{SPEC}"), CLEAN, "no event is left after shaping"),
        (&format!("input jsonl\n{SPEC}"), CLEAN, "no line of log.logfmt parses"),
        (&format!("end after 1m\n{SPEC}"), CLEAN, "time created_at"),
        (SPEC, "", "holds no records"),
    ];
    for (spec, log, expected) in cases {
        let output = check(spec, log, "");
        assert_eq!((output.status, output.stdout.as_str()), (2, ""), "{spec}");
        assert!(output.stderr.contains(expected), "{expected} in {}", output.stderr);
    }
    assert_eq!(check(&format!("optional stauts\n{misspelt}"), CLEAN, "").status, 0);
}

#[test]
fn skipped_lines_are_named_and_fail_a_strict_run() {
    let log = "{\"user\":1,\"page\":1,\"status\":1}\n{\"user\":2,\n{\"page\":1,\"status\":2}\n{\"user\":2,\"page\":1,\"status\":1}\n";
    let scratch = Scratch::with(&[("s.hyper", SPEC), ("log.jsonl", log)]);
    let output = scratch.run("check s.hyper log.jsonl");
    assert_eq!(output.status, 0);
    for expected in ["1 line did not parse", "log.jsonl:2", "1 event had no trace key", "log.jsonl:3"] {
        assert!(output.stderr.contains(expected), "{expected} in {}", output.stderr);
    }
    assert_eq!(scratch.run("check s.hyper log.jsonl --strict").status, 2);
}

#[test]
fn a_vacuous_pass_is_warned_of() {
    let output = check(SPEC, "user=a page=/x status=200\nuser=b page=/y status=404\n", "");
    assert_eq!(output.status, 0);
    assert!(output.stderr.contains("no two traces were ever comparable for `same`"));
}

#[test]
fn the_end_of_the_input_ends_traces_only_if_asked() {
    let spec = "trace by user\nproperty answered: forall p: F p.status == 404\n";
    let output = check(spec, CLEAN, "");
    assert_eq!(output.status, 0);
    assert!(output.stderr.contains("can never be decided"));
    assert_eq!(check(spec, CLEAN, "--end-traces --output json").last_json()["involved"], 2);
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    let mut rng = fastrand::Rng::with_seed(1);
    let line = |_| {
        format!("user={} page=/{} status={} pad={}\n", rng.u32(..900), rng.u32(..300), rng.u32(..2), "x".repeat(300))
    };
    let scratch = Scratch::with(&[("s.hyper", SPEC), ("log.logfmt", &(0..6000).map(line).collect::<String>())]);
    let with =
        |threads: u32| scratch.run(&format!("check s.hyper log.logfmt --output json --threads {threads}")).stdout;
    let alone = with(1);
    assert!(alone.lines().count() > 100);
    assert!(alone == with(5));
}

#[test]
fn files_are_merged_by_time_when_the_clock_runs() {
    let body = "trace by user\nproperty rising: forall p: G (previous(p.n) == null | previous(p.n) + 1 == p.n)\n";
    let logs = [
        ("logs/a.logfmt", "user=u at=2 n=2\nuser=u at=3 n=3\nuser=u at=6 n=6\n"),
        ("logs/b.logfmt", "user=u at=1 n=1\nuser=u at=3 n=4\nuser=u at=5 n=5\n"),
    ];
    let status = |lines: &str| {
        Scratch::with(&[("s.hyper", &format!("time at\n{lines}\n{body}")), logs[0], logs[1]])
            .run("check s.hyper logs")
            .status
    };
    assert_eq!((status("end after 1h"), status("")), (0, 1));
}

#[test]
fn many_files_merged_by_time_give_what_one_sorted_file_does() {
    let mut rng = fastrand::Rng::with_seed(2);
    let (mut parts, mut sorted) = (vec![String::new(); 9], String::new());
    for at in 0..9000_usize {
        let line = format!(
            "at={at} user={} page=/{} status={} pad={}\n",
            rng.u32(..300),
            rng.u32(..9),
            at % 2,
            "x".repeat(300)
        );
        // One file runs throughout, and the others take turns.
        parts[if rng.bool() { 8 } else { at / 1200 }] += &line;
        sorted += &line;
    }
    let (spec, names): (_, Vec<_>) =
        (format!("time at\nend after 200s\n{SPEC}"), (0..9).map(|n| format!("logs/{}.logfmt", 8 - n)).collect());
    let files = names.iter().zip(&parts).map(|(name, text)| (name.as_str(), text.as_str()));
    let scratch =
        Scratch::with(&files.chain([("s.hyper", spec.as_str()), ("all.logfmt", &sorted)]).collect::<Vec<_>>());
    let with = |arguments: &str| scratch.run(&format!("check s.hyper --output json {arguments}"));
    let alone = with("logs --threads 1");
    assert!(alone.last_json()["involved"].as_u64() > Some(100));
    assert_eq!(alone.last_json(), with("all.logfmt").last_json());
    assert!(alone.stdout == with("logs --threads 4").stdout);
}

#[test]
fn every_finding_of_a_burst_is_written_before_the_verdict() {
    let log: String = (0..=3000).map(|user| format!("user={user} page=/x status={}\n", user / 3000)).collect();
    let lines = check(SPEC, &log, "--output json").json_lines();
    let ids: HashSet<_> = lines[..3000].iter().map(|finding| finding["id"].as_str().unwrap()).collect();
    assert_eq!((lines.len(), ids.len(), &lines[3000]["involved"]), (3001, 3000, &json!(3001)));
}

#[test]
fn standard_input_is_read_without_a_file() {
    let scratch = Scratch::with(&[("s.hyper", &format!("input logfmt\n{SPEC}"))]);
    assert_eq!(run(scratch.path(), ["check", "s.hyper"], LEAK).status, 1);
}

#[test]
fn findings_stream_out_while_the_pipe_is_open() {
    let scratch = Scratch::with(&[("s.hyper", &format!("input logfmt\n{SPEC}"))]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_hypermon"));
    command.args(["check", "s.hyper", "-", "--output", "json"]).current_dir(scratch.path());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(LEAK.as_bytes()).unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().starts_with("{\"type\":\"finding\""));
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn findings_stream_out_of_a_pipe_that_never_pauses_for_long() {
    let spec = "input logfmt\ntrace by user\nproperty fair: forall p, q: G (p.n < q.n -> p.price <= q.price)";
    let scratch = Scratch::with(&[("s.hyper", spec)]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_hypermon"));
    command.args(["check", "s.hyper", "-", "--output", "json"]).current_dir(scratch.path());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let reader = std::thread::spawn(|| BufReader::new(output).lines().next().unwrap().unwrap());
    let unanswered = (0..1000).take_while(|n| {
        std::thread::sleep(std::time::Duration::from_millis(30));
        !reader.is_finished() && writeln!(input, "user={n} n={n} price={}", u32::from(*n != 1)).is_ok()
    });
    assert!(unanswered.count() < 1000);
    assert!(reader.join().unwrap().starts_with("{\"type\":\"finding\""));
    drop(input);
    child.wait().unwrap();
}

#[test]
fn log_text_cannot_steer_the_terminal() {
    let log = "{\"user\":\"\\u001b[2J\",\"page\":1,\"status\":\"\\u001b]0;x\\u0007\"}\n{\"user\":2,\"page\":1,\"status\":2}\n";
    let output = Scratch::with(&[("s.hyper", SPEC), ("log.jsonl", log)]).run("check s.hyper log.jsonl");
    assert_eq!(output.status, 1);
    assert!(!output.stdout.contains(['\x1b', '\x07']));
}

#[test]
fn explain_shows_the_plan_and_underlines_mistakes() {
    let scratch = Scratch::with(&[("good.hyper", SPEC), ("bad.hyper", &SPEC.replace("p.page ==", "p.page ="))]);
    let good = scratch.run("explain good.hyper");
    assert!(good.stdout.contains("cost      linear") && good.stdout.contains("hash by page"), "{good:?}");
    let bad = scratch.run("explain bad.hyper");
    assert_eq!(bad.status, 2);
    assert!(bad.stderr.contains("bad.hyper:2:") && bad.stderr.contains('^'), "{bad:?}");
}

#[test]
fn a_file_that_lacks_a_field_is_named() {
    let renamed = "user=c page=/y code=200\nuser=d page=/y code=500\n";
    let scratch = Scratch::with(&[("s.hyper", SPEC), ("logs/a.logfmt", CLEAN), ("logs/b.logfmt", renamed)]);
    assert!(scratch.run("check s.hyper logs").stderr.contains("`status` never appears in logs/b.logfmt"));
    assert_eq!(scratch.run("check s.hyper logs --strict").status, 2);
}

#[test]
fn a_file_is_read_once_under_any_name() {
    let output = check(SPEC, CLEAN, "./log.logfmt --output json");
    assert_eq!(output.last_json()["events"], 2);
    assert!(output.stderr.contains("the same file is read already"));
}

#[test]
fn a_baseline_accepts_nothing_that_it_cannot_tell_apart() {
    let output = check(&format!("redact page, status\n{SPEC}"), LEAK, "--write-baseline known.json");
    assert_eq!(output.status, 1);
    assert!(output.stderr.contains("add `problem by`"), "{output:?}");
}

#[test]
fn a_missing_value_is_no_diversity() {
    let spec = "trace by $row\nproperty diverse: l_diversity(2, zip, illness)\n";
    assert_eq!(check(spec, "zip=1 illness=flu\nzip=1\n", "").status, 1);
}
