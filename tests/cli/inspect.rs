//! `hypermon inspect`.

use std::path::Path;

use crate::support::{ROOT, Scratch, run};

#[test]
fn the_starter_spec_of_each_bundled_set_finds_what_is_planted() {
    for (set, involved) in [("web", 8), ("mobility", 8), ("election/ballots.blt", 4)] {
        let (scratch, data) = (Scratch::with(&[]), format!("{ROOT}/datasets/{set}"));
        assert_eq!(run(scratch.path(), ["inspect", &data, "--spec", "new.hyper"], "").status, 0);
        let checked = run(scratch.path(), ["check", "new.hyper", &data, "--output", "json"], "");
        assert_eq!(checked.last_json()["involved"], involved, "{set}");
    }
}

#[test]
fn awkward_names_stay_names_in_the_spec_and_text_on_the_terminal() {
    let table = "not,\"a\"\"\\\u{1b}[2J\",1st Choice,ü\nx,x,x,\u{1b}\nx,x,x,\u{1b}\ny,y,y,y\n";
    let scratch = Scratch::with(&[("a.csv", table)]);
    let inspected = scratch.run("inspect a.csv --spec a.hyper");
    assert!(inspected.stdout.contains("[\"1st Choice\"]") && !inspected.stdout.contains('\u{1b}'), "{inspected:?}");
    assert_eq!(scratch.run("check a.hyper a.csv --output json").last_json()["involved"], 1);
}

#[test]
fn an_existing_spec_is_left_alone() {
    let scratch = Scratch::with(&[("a.jsonl", "{\"a\":1}"), ("mine.hyper", "# mine")]);
    assert_eq!(scratch.run("inspect a.jsonl --spec mine.hyper").status, 2);
    assert_eq!(std::fs::read_to_string(scratch.path().join("mine.hyper")).unwrap(), "# mine");
}

#[test]
fn a_container_log_on_a_pipe_shows_its_inner_fields_its_disorder_and_its_bad_lines() {
    let line = |(second, user)| format!("2024-01-31T14:05:{second}Z stdout F {{\"userId\":\"{user}\"}}\n");
    let log = [(30, "a"), (10, "b"), (40, "a")].map(line).concat() + "damaged\n";
    let output = run(Path::new(ROOT), ["inspect", "-"], &log);
    for expected in [
        "<stdin>: cri, 3 records",
        "`parse message as json`",
        "1 record out of order, by up to 20 s",
        "userId  2 traces",
        "line 4: expected a CRI line",
    ] {
        assert!(output.stdout.contains(expected), "{expected}: {output:?}");
    }
}

#[test]
fn a_file_in_another_format_is_an_error_that_names_the_first_line() {
    let output = Scratch::with(&[("a.log", "hello\n")]).run("inspect a.log --input syslog");
    assert_eq!(output.status, 2);
    assert!(output.stderr.contains("a.log: no line parses as syslog; line 1: expected"), "{output:?}");
}
