//! The limits of memory and size that `check` keeps.

use crate::support::Scratch;

#[test]
fn a_limit_of_memory_changes_no_verdict_of_any_kind() {
    for (spec, log) in [
        ("examples/election/election.hyper", "examples/election/leaky.jsonl"),
        ("examples/tracking/booth.hyper", "examples/tracking/booth.csv"),
        ("examples/ballot_audit.hyper", "datasets/election/ballots.blt"),
        ("examples/gps_audit.hyper", "datasets/mobility"),
    ] {
        let verdicts = |flags: &[&str]| {
            let arguments = ["check", spec, log, "--output", "json"].into_iter().chain(flags.iter().copied());
            let mut lines = crate::support::run(env!("CARGO_MANIFEST_DIR").as_ref(), arguments, "").json_lines();
            lines.retain(|line| line["type"] == "verdict");
            let keys = ["property", "verdict", "traces", "events", "involved", "concerns", "partner_counts"];
            lines.iter().map(|line| keys.map(|key| line[key].clone())).collect::<Vec<_>>()
        };
        assert!(!verdicts(&[]).is_empty());
        assert_eq!(verdicts(&["--max-memory", "64MiB"]), verdicts(&[]), "{spec}");
    }
}

#[test]
fn a_text_that_grows_without_end_is_a_concern() {
    for growth in ["replace(x, `.`, x)", "replace(x, `.+`, \"$0$0\")"] {
        let spec = format!("{}trace by $row\nproperty p: forall p: p.x != 1", format!("let x = {growth}\n").repeat(40));
        let scratch = Scratch::with(&[("s.hyper", &spec), ("t.jsonl", "{\"x\":\"abcd\"}\n{\"x\":null}\n")]);
        let output = scratch.run("check s.hyper t.jsonl --deny-concerns");
        assert!(output.status == 2 && output.stderr.contains("too long"), "{}{}", output.stdout, output.stderr);
    }
}

#[test]
fn patterns_have_a_limit_together() {
    let lines: String = (0..1000).map(|number| format!("where !matches(x, `\\w{{150}}{number}`)\n")).collect();
    let scratch = Scratch::with(&[("s.hyper", &format!("{lines}trace by $row\nproperty p: forall p: p.x != 1"))]);
    let output = scratch.run("explain s.hyper");
    assert!(output.status == 2 && output.stderr.contains("MiB together"), "{}", output.stderr);
}
