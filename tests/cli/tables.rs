//! `join`, as `check` runs it.

use crate::support::{Output, Scratch};

const JOIN: &str = "join \"listed.csv\" as row on id = item\ntrace by $row\n";

fn check(lines: &str, table: &str, log: &str) -> Output {
    let scratch = Scratch::with(&[("s.hyper", &format!("{JOIN}{lines}")), ("listed.csv", table), ("log.csv", log)]);
    scratch.run("check s.hyper log.csv --output json")
}

#[test]
fn a_miss_is_a_concern_unless_the_spec_expects_it() {
    for (lines, concerns) in [
        ("property a: owner_only(user, row.owner)", 1),
        ("where row.owner == \"u1\"\nproperty a: forall p: p.user == \"u1\"", 1),
        ("allow no_row\nproperty a: owner_only(user, row.owner)", 0),
        ("where item == 1\nproperty a: owner_only(user, row.owner)", 0),
        ("property a: forall p: p.row.id == null | p.user == \"u1\"", 0),
        ("let owner = row.owner ?? \"u2\"\nproperty a: forall p: p.owner == p.user", 0),
    ] {
        let output = check(lines, "id,owner\n1,u1\n", "item,user\n1,u1\n2,u2\n");
        assert_eq!((output.status, output.stdout.matches(r#""kind":"no_row""#).count()), (0, concerns), "{lines}");
    }
}

#[test]
fn a_key_that_is_read_as_text_finds_its_own_spelling() {
    let lines = "read item as text\nproperty a: forall p: p.row.owner == p.user";
    let output = check(lines, "id,owner\n1.1,u1\n1.10,u2\n", "item,user\n1.10,u2\n1.1,u1\n");
    assert_eq!(output.status, 0, "{output:?}");
}

#[test]
fn a_faulty_table_is_refused_with_the_place() {
    for (table, message) in [
        ("id,owner\n1,u1\n1,u2\n", "listed.csv:3: this row has the same `id` as line 2"),
        ("id,owners\n1,u1\n", "did you mean `owners`?"),
        ("", "is an empty file"),
    ] {
        let output = check("property a: owner_only(user, row.owner)", table, "item,user\n1,u1\n");
        assert!(output.status == 2 && output.stderr.contains(message), "{output:?}");
    }
}
