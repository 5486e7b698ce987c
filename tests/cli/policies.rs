//! Each built-in policy passes one of its examples and fails the other.

use std::fs;
use std::path::Path;

use crate::support::{ROOT, run};

#[test]
fn every_policy_passes_and_fails_its_examples() {
    let library = Path::new(ROOT).join("specs/library");
    let manual = fs::read_to_string(Path::new(ROOT).join("docs/policies.md")).unwrap();
    let files = fs::read_dir(&library).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let text: String = files.map(|path| fs::read_to_string(path).unwrap()).collect();
    let signatures: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("define ")?.strip_suffix(" =")).collect();
    assert_eq!(signatures.len(), 21);
    for signature in signatures {
        assert!(manual.contains(&format!("`{signature}`")), "the manual lacks {signature}");
        let (name, _) = signature.split_once('(').unwrap();
        for (example, status) in [("pass", 0), ("fail", 1)] {
            let arguments = format!("check {name}.hyper {name}.{example}.csv --strict");
            let output = run(&library.join("examples"), arguments.split(' '), "");
            assert_eq!((output.status, output.stderr.as_str()), (status, ""), "{arguments}\n{}", output.stdout);
        }
    }
}

#[test]
fn no_policy_compares_all_pairs() {
    let examples = Path::new(ROOT).join("specs/library/examples");
    let specs = fs::read_dir(&examples).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    for spec in specs.filter(|name| name.ends_with(".hyper")) {
        let output = run(&examples, ["explain", &spec], "");
        assert!(output.status == 0 && output.stdout.contains("linear"), "{spec}: {output:?}");
    }
}
