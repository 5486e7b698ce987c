//! The tour that the binary carries.

use std::fs;

use crate::support::Scratch;

#[test]
fn the_demo_needs_no_checkout_and_keeps_the_users_changes() {
    let scratch = Scratch::with(&[]);
    let output = scratch.run("demo");
    let verdicts: Vec<_> = output
        .stdout
        .lines()
        .filter_map(|line| ["FAIL", "ok"].into_iter().find(|label| line.starts_with(label)))
        .collect();
    assert_eq!((output.status, verdicts), (0, vec!["FAIL", "ok", "FAIL", "ok", "ok", "ok"]), "{output:?}");
    assert!(scratch.path().join("hypermon-demo/report.html").exists());
    assert_eq!(scratch.run("demo").stdout, output.stdout);

    let spec = scratch.path().join("hypermon-demo/election.hyper");
    fs::write(&spec, "mine").unwrap();
    assert_eq!(scratch.run("demo").status, 2);
    assert_eq!(fs::read_to_string(spec).unwrap(), "mine");
}
