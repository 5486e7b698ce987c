//! What an auditor hands on: tables, rows, checksums and remedies.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Scratch, run};

const CROWD: &str = "trace by $row\nproperty crowd: k_anonymity(2, [zip, age])\n";
const PEOPLE: &str = "name,zip,age,note
ann,01010,31,1.10
bob,01010,31,-5
=cmd(),01020,32,@x
dee,01020,47,\"a;\"\"b\"\"\"
";

fn read(scratch: &Scratch, name: &str) -> String {
    fs::read_to_string(scratch.path().join(name)).unwrap()
}

#[test]
fn rows_are_parted_with_their_spelling_and_no_formula() {
    let scratch = Scratch::with(&[("s.hyper", CROWD), ("t.csv", PEOPLE)]);
    assert_eq!(scratch.run("check s.hyper t.csv --write-involved in.csv --write-remaining rest.csv").status, 1);
    let heading = "\"name\",\"zip\",\"age\",\"note\"\n";
    assert_eq!(read(&scratch, "rest.csv"), format!("{heading}\"ann\",01010,31,1.10\n\"bob\",01010,31,-5\n"));
    let involved = "\"'=cmd()\",01020,32,\"'@x\"\n\"dee\",01020,47,\"a;\"\"b\"\"\"\n";
    assert_eq!(read(&scratch, "in.csv"), format!("{heading}{involved}"));
    assert_eq!(scratch.run("check s.hyper rest.csv --deny-concerns").status, 0);
}

#[test]
fn rows_hold_neither_secrets_nor_unchecked_records() {
    let spec = "parse message as json\nredact token\nwhere page != \"/health\"\ntrace by user
property own: forall p, q: p.token == q.token -> p == q";
    let line = |user, page, token| {
        format!("{}\n", json!({"user": user, "page": page, "message": json!({"token": token}).to_string()}))
    };
    let log = [line("a", "/", "t1"), line("b", "/", "t1"), line("c", "/", "t2"), line("d", "/health", "t3")].concat();
    let scratch = Scratch::with(&[("s.hyper", spec), ("t.jsonl", &(log + &line("a", "/later", "t4")))]);
    let output = scratch.run("check s.hyper t.jsonl --write-involved in.csv --write-remaining rest.csv");
    assert!(output.stderr.contains("1 record in no trace"), "{}", output.stderr);
    assert_eq!(read(&scratch, "rest.csv"), "\"page\",\"user\"\n\"/\",\"c\"\n");
    assert_eq!(read(&scratch, "in.csv"), "\"page\",\"user\"\n\"/\",\"a\"\n\"/\",\"b\"\n\"/later\",\"a\"\n");
}

#[test]
fn rows_never_replace_an_input_and_need_a_file() {
    let scratch = Scratch::with(&[("s.hyper", CROWD), ("t.csv", PEOPLE)]);
    for (arguments, cause) in [
        ("t.csv --write-remaining ./t.csv", "read or written already"),
        ("t.csv --write-remaining a.csv --write-involved a.csv", "read or written already"),
        ("- --write-remaining a.csv", "must be a file"),
    ] {
        let output = scratch.run(&format!("check s.hyper {arguments}"));
        assert!(output.status == 2 && output.stderr.contains(cause), "{}", output.stderr);
    }
    assert_eq!(read(&scratch, "t.csv"), PEOPLE);
}

#[test]
fn the_table_has_each_trace_of_a_finding_and_then_the_verdict() {
    let spec = "trace by $row\nshow name\nproperty same: forall p, q: p.zip == q.zip -> p.age == q.age";
    let output = Scratch::with(&[("s.hyper", spec), ("t.csv", PEOPLE)]).run("check s.hyper t.csv --output csv");
    let [heading, one, other, verdict] = output.stdout.lines().collect::<Vec<_>>()[..] else {
        panic!("{}", output.stdout)
    };
    assert!(heading.ends_with(r#""file","line","value of zip","value of age","value of name""#), "{heading}");
    let has = |end: &str| [one, other].iter().any(|row| row.starts_with("\"finding\",\"same\"") && row.ends_with(end));
    assert!(has(r#""t.csv",4,01020,32,"'=cmd()""#) && has(r#""t.csv",5,01020,47,"dee""#), "{one}\n{other}");
    assert!(verdict.starts_with("\"verdict\",\"same\",") && verdict.contains("involving 2 of 4 traces"), "{verdict}");
}

#[test]
fn reports_carry_the_checksums_of_all_that_was_read() {
    let files = [("s.hyper", "use \"p.hyper\"\n"), ("p.hyper", CROWD), ("t.csv", PEOPLE)];
    let scratch = Scratch::with(&files);
    let piped = "name,zip,age\neve,01010,31\n";
    let check = |flags: &str| run(scratch.path(), format!("check s.hyper t.csv - {flags}").split(' '), piped).stdout;
    let outputs = [check("--output junit"), check("--output sarif --report r.html"), read(&scratch, "r.html")];
    for text in files.map(|(_, text)| text).into_iter().chain([piped]) {
        let sum = format!("{:x}", Sha256::digest(text));
        assert!(outputs.iter().all(|output| output.contains(&sum)), "{text}");
    }
}

#[test]
fn each_remedy_passes_at_the_cost_that_it_names() {
    let mut coarsenings = 0;
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut table = "born,height,sex,illness\n".to_owned();
        for _ in 0..200 {
            let born = format!("19{}-0{}-11", random.u8(60..90), random.u8(1..10));
            table += &format!("{born},1.{},{},{}\n", random.u8(50..99), ["f", "m"][random.usize(..2)], random.u8(..5));
        }
        let verdict = |identifiers: &str| -> Value {
            let policy = match seed % 2 {
                0 => format!("k_anonymity(3, [{identifiers}])"),
                _ => format!("l_diversity(3, [{identifiers}], illness)"),
            };
            let spec = format!("trace by $row\nproperty p: {policy}");
            Scratch::with(&[("s.hyper", &spec), ("t.csv", &table)]).run("check s.hyper t.csv --output json").last_json()
        };
        let failed = verdict("born, height, sex");
        for remedy in failed["remedies"].as_array().unwrap() {
            let Some(identifiers) = remedy["identifiers"].as_array() else {
                assert_eq!(remedy["dropped_traces"], failed["involved"]);
                continue;
            };
            let identifiers: Vec<_> = identifiers.iter().map(|each| each.as_str().unwrap()).collect();
            assert_eq!(verdict(&identifiers.join(", "))["involved"], remedy["dropped_traces"], "{remedy}");
            coarsenings += 1;
        }
    }
    assert!(coarsenings > 8);
}
