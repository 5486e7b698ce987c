//! Aggregates, past and timed operators, and `join`: how they are read, and that their words stay free.

use crate::{compile, refusal, spell_body, spell_lines};

fn body(written: &str) -> String {
    let spec = compile(&format!("trace by t\nproperty x: forall p, q: {written}"));
    spell_body(&spec.scopes[0], &spec.scopes[0].properties[0])
}

fn lines(written: &str) -> String {
    let spec = compile(&format!("{written}\nproperty x: forall p: true"));
    let lines = spell_lines(&spec.scopes[0]).join("; ");
    lines.split('#').map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

#[test]
fn past_operators_bind_like_not_and_since_like_until() {
    for (written, meant) in [
        ("once p.a == q.a & q.b", "(once (p.a == q.a)) & q.b"),
        ("once (p.a) + 1 == q.a", "once ((p.a + 1) == q.a)"),
        ("Y(p.a) == q.a", "Y (p.a == q.a)"),
        ("(Y(p.a)) == q.a", "p.Y(a) == q.a"),
        ("historically\n  (p.a | q.a)", "historically (p.a | q.a)"),
        ("p.a & p.b since q.c since p.d", "p.a & (p.b since (q.c since p.d))"),
        ("!Y p.a since q.b", "(!p.Y(a)) since q.b"),
        ("F within 1.5s p.a == 1 & q.b", "(F within 1500ms (p.a == 1)) & q.b"),
        ("G within 60s (p.a)", "!(F within 1m (!p.a))"),
    ] {
        assert_eq!(body(written), meant, "{written}");
    }
}

#[test]
fn what_looks_back_over_one_trace_is_a_field_of_it() {
    assert_eq!(body("G (once (p.a & Y p.b) -> q.c)"), "G (p.once(a & Y(b)) -> q.c)");
    assert_eq!(body("G (Y true -> q.c)"), "G (q.Y(true) -> q.c)");
    assert_eq!(body("historically within 5s q.a"), "!q.once within 5s (!a)");
    assert_eq!(body("count(p.a within 300s) < distinct([q.b, q.c])"), "p.count(a within 5m) < q.distinct(tuple(b, c))");
}

#[test]
fn the_new_words_are_still_names() {
    for (written, meant) in [
        ("let a = Y -1\ntrace by once", "let a = Y - 1; trace by once"),
        ("trace by Y\nwhere -since > count", "trace by Y; where (0 - since) > count"),
        ("trace by join\nwhere not since", "trace by join; where !since"),
        ("time Y format \"%F\"\ntrace by within, by", "$time = Y as Some(\"%F\"); trace by within, by"),
        ("trace by t\nwhere if once then historically else Y", "trace by t; where if once then historically else Y"),
        ("define once(a) = a + 1\ntrace by t\nwhere once (x) > 2", "trace by t; where (x + 1) > 2"),
        ("define count(a) = a + 1\ntrace by t\nwhere count(x)", "trace by t; where x + 1"),
        ("trace by sum(X within 5s by Y)", " = sum(X within 5s by Y); trace by sum(X within 5s by Y)"),
        ("trace by count(once by [F, by])", " = count(once by [F, by]); trace by count(once by [F, by])"),
        ("trace by count(F by k within 1h)", " = count(F within 1h by k); trace by count(F within 1h by k)"),
    ] {
        assert_eq!(lines(written), meant, "{written}");
    }
    let spec = compile("define within(a) = a > 1\ntrace by t\nproperty x: forall p: F within (p.a) & p.b");
    assert_eq!(spell_body(&spec.scopes[0], &spec.scopes[0].properties[0]), "(F (p.a > 1)) & p.b");
}

#[test]
fn a_table_is_asked_for_the_columns_that_are_read() {
    let spec = compile(
        "let own = owner.id\njoin \"people.csv\" as owner on [\"No.\"] = own\noptional owner.team\nredact owner.mail\n\
         trace by owner.name\nproperty x: forall p: p.owner.team == 1 | p.owner == null",
    );
    let columns: Vec<_> = spec.tables[0].columns.iter().map(|column| (&*column.path, column.optional)).collect();
    assert_eq!(columns, [("No.", false), ("name", false), ("team", true), ("mail", false)]);
    assert_eq!(spec.fields.iter().map(|field| &*field.path).collect::<Vec<_>>(), ["owner.id", "owner"]);
}

#[test]
fn what_has_no_meaning_is_refused() {
    for (written, message) in [
        ("forall p: once F p.a", "a future operator cannot stand under `once`"),
        ("forall p: p.a since (p.b U p.c)", "a future operator cannot stand under `since`"),
        ("forall p, q: once within 5s p.a == q.a", "what stands under a timed operator reads the fields of one trace"),
        ("forall p, q: F within 5s (p.a & q.a)", "what stands under a timed operator reads the fields of one trace"),
        ("forall p: count(p.a by p.k) > 1", "`count` with `by` reads all records, so it stands only in a line"),
        ("forall p, q: sum(p.a + q.a) > 1", "`sum` reads the fields of one trace"),
        ("forall p: count(p.a within p.b) > 1", "expected a duration"),
        ("forall p: count(p.a within 0s) > 1", "this window would hold no event"),
        ("forall p: count() > 1", "`count` takes 1 argument, not 0"),
        ("forall p: distinct(\"a\") > 1", "expected a field, found text"),
        ("forall p: abs(p.a within 5s) > 1", "`within` and `by` belong to an aggregate"),
        ("forall p: once length(p) > 1", "`length` cannot stand under a temporal operator"),
        ("forall p: sum(p.a) > 1\nredact a", "a redacted value is kept only as a hash, which is no number"),
        (
            "forall p: F within 5s p.a\nstep every 1s",
            "a timed operator cannot be used under `step every`, whose empty steps have no time",
        ),
        ("forall p: p.a\njoin \"t.csv\" on id = a", "this `join` line is incomplete"),
    ] {
        assert_eq!(refusal(&format!("trace by t\nproperty x: {written}")).message, message, "{written}");
    }
    assert_eq!(refusal("let n = count(a)").message, "this looks back within a trace, but there are no traces yet");
    assert_eq!(
        refusal("end when z\ntrace by count(a by k)").message,
        "this line needs the trace, whose key is not known yet"
    );
}
