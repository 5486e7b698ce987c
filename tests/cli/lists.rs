//! `each`, as `check` runs it.

use crate::support::{Output, Scratch};

fn check(spec: &str) -> Output {
    let votes = r#"{"Sessions": [{"Voter": "v-one", "Marks": [1, 2]}, {"Voter": "v-two", "Marks": [3]}]}"#;
    Scratch::with(&[("s.hyper", spec), ("votes.json", votes)]).run("check s.hyper votes.json --output json")
}

#[test]
fn items_within_items_become_steps() {
    let output =
        check("each Sessions as s\neach s.Marks as mark\ntrace by s.Voter\nproperty a: forall p: G (count(true) < 2)");
    let verdict = output.last_json();
    assert_eq!([&verdict["traces"], &verdict["events"], &verdict["involved"]], [2, 3, 1]);
}

#[test]
fn a_secret_stays_hidden_in_a_list_and_in_its_items() {
    for (secret, read) in [("s.Voter", "Sessions"), ("Sessions", "s.Voter")] {
        let output = check(&format!(
            "each Sessions as s\nredact {secret}\ntrace by $row\nproperty a: forall p: p.{read} == null"
        ));
        assert!(output.status == 1 && !output.stdout.contains("v-one"), "{output:?}");
    }
}

#[test]
fn two_lists_side_by_side_are_refused() {
    let output = check("each Sessions as s\neach Others as o\ntrace by $row\nproperty a: forall p: p.s == p.o");
    assert!(output.status == 2 && output.stderr.contains("does not lie within"), "{output:?}");
}
