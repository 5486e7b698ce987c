//! Changes of the spec.

use serde_json::json;

use crate::support::{BINARY, Scratch};

const SPEC: &str = r#"where method in ["GET", "PUT"] & page != "/ping"
trace by user, tab
report by page, method
property same: noninterference([method, page], [status, size])"#;

const REORDERED: &str = r#"where "/ping" != page & method in ["PUT", "GET"]
trace by tab, user
report by method, page
property same: noninterference([page, method], [size, status])"#;

fn visit(user: &str, status: u64) -> String {
    format!(
        "{}\n",
        json!({"user": user, "tab": 1, "method": "GET", "page": "/", "status": status, "size": 5, "lag": 1})
    )
}

fn dry_run(scratch: &Scratch, spec: &str) -> String {
    scratch.write("next.hyper", spec);
    let output =
        scratch.command(BINARY).args(["watch", "next.hyper", "--state", "state", "--dry-run"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn reordering_a_list_changes_nothing() {
    let scratch = Scratch::new(SPEC);
    let mut daemon = scratch.watch(&["--state", "state"]);
    daemon.post(&(visit("a", 200) + &visit("b", 404)));
    let (findings, problems) = (daemon.findings(), daemon.get("/v1/problems").json());
    assert_eq!(dry_run(&scratch, REORDERED), "kept: same\nno property loses a trace\n");
    scratch.write("spec.hyper", REORDERED);
    daemon.reload();
    for spec in [REORDERED, SPEC] {
        assert_eq!((&daemon.findings(), &daemon.get("/v1/problems").json()), (&findings, &problems));
        scratch.write("spec.hyper", spec);
        drop(daemon);
        daemon = scratch.watch(&["--state", "state"]);
    }
    daemon.post(&(visit("a", 200) + &visit("c", 404)));
    assert_eq!(["traces", "involved", "evicted"].map(|key| daemon.verdict()[key].clone()), [3, 3, 0]);
}

#[test]
fn a_spec_with_one_list_in_two_orders_is_kept() {
    let scratch = Scratch::new(&format!("{SPEC}\nproperty other: noninterference([page, method], status)"));
    let daemon = scratch.watch(&[]);
    daemon.reload();
    daemon.says("kept: other, same");
}

#[test]
fn a_loss_of_history_is_told_beforehand_and_stays_counted() {
    let scratch = Scratch::new(SPEC);
    let daemon = scratch.watch(&["--state", "state"]);
    daemon.post(&(visit("a", 200) + &visit("b", 200)));
    assert!(dry_run(&scratch, &SPEC.replace("status, size", "status")).ends_with("no property loses a trace\n"));
    for (spec, reason) in
        [(SPEC.replace("size", "lag"), "they lack `lag`"), (SPEC.replace("PUT", "POST"), "shaped by other lines")]
    {
        assert!(dry_run(&scratch, &spec).contains(reason));
        scratch.write("spec.hyper", spec);
        for _ in 0..2 {
            daemon.reload();
            assert_eq!(daemon.verdict()["evicted"], 2);
            assert!(!daemon.get("/metrics").text().contains("unseen_field{"));
        }
        daemon.says(reason);
    }
}
