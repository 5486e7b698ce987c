//! What `redact` covers, and what it rules out.

use crate::{compile, refusal};

fn redacted(text: &str) -> Vec<String> {
    let slots = compile(text).scopes.pop().unwrap().slots;
    slots.into_iter().filter(|slot| slot.redacted).map(|slot| slot.name).collect()
}

#[test]
fn what_is_computed_from_a_secret_is_secret() {
    let spec = "redact token\nlet head = capture(token, `(..)`)\nlet long = matches(token, `.{9}`)\n\
                let kind = if token == \"x\" then 1 else 2\nlet raw = $text\ntrace by t\n\
                property x: forall p, q: G (first(p.token) == q.head | p.token == null | p.long)";
    assert_eq!(redacted(spec), ["token", "$text", "head", "raw", "first(token)"]);
}

#[test]
fn what_a_secret_is_cut_from_is_hidden_in_every_scope() {
    let spec = "let line = lower(message)\nscope a {\nlet key = capture(line, `k=(.*)`)\nredact key\ntrace by key\n\
                property x: forall p: p.a\n}\nlet reply = capture(message, `(ok)`)\nlet copy = message ?? b\n\
                trace by t\nproperty y: forall p: p.reply == \"ok\"";
    assert_eq!(redacted(spec), ["message", "line", "copy"]);
}

#[test]
fn nested_fields_are_hidden_with_what_holds_them() {
    let spec = "parse log as json\nredact user.password, card\ntrace by user, user.name, card.number, log\n\
                property x: forall p: p.a";
    assert_eq!(redacted(spec), ["user", "card.number", "log", "user.password", "card"]);
}

#[test]
fn a_hash_can_only_be_compared_with_a_hash() {
    for (line, underlined) in [
        ("property x: forall p, q: G (p.token < q.token)", "(p.token < q.token)"),
        ("property x: forall p, q: p.token == q.cookie", "p.token == q.cookie"),
        ("property x: forall p: p.a & p.token in [\"x\"]", "p.token in [\"x\"]"),
        ("property x: forall p: F p.token", "p.token"),
        ("let a = first(lower(token))\nproperty x: forall p: p.b", "first(lower(token))"),
        ("let a = previous(b)\nwhere a == token\nproperty x: forall p: p.b", "where a == token"),
    ] {
        let error = refusal(&format!("redact token\ntrace by t\n{line}"));
        assert!(error.message.starts_with("`token` is redacted, so"), "{error}");
        assert_eq!(error.span.as_str(), underlined);
    }
    let error = refusal("redact token\ntrace by lower(token)\nproperty x: forall p: p.a");
    assert_eq!(error.message, "this key would show a redacted value");
    let error = refusal("parse log as json\nredact log\ntrace by t\nproperty x: forall p: p.a");
    assert_eq!(error.message, "the fields parsed from `log` would stay readable");
    compile("redact token\ntrace by token\nwhere token != previous(token)\nproperty x: forall p: p.a");
}

#[test]
fn a_secret_is_hidden_under_each_of_its_names() {
    for (lines, read) in [
        ("parse message as json\nredact token", "message.token"),
        ("parse message as json\nredact message.token", "token"),
        ("redact token", "Token"),
        ("redact token", "resource.attributes.token"),
        ("redact message", "log"),
        ("redact query", "url"),
        ("redact url", "path"),
    ] {
        let spec = format!("{lines}\ntrace by t\nproperty x: forall p, q: p.{read} == q.{read}");
        assert!(redacted(&spec).contains(&read.to_owned()), "{spec}");
    }
}

#[test]
fn a_line_that_reads_the_row_number_sees_only_hashes() {
    let error = refusal("redact token\nlet a = $row > 1 & matches(token, `a`)\ntrace by t\nproperty x: forall p: p.a");
    assert!(error.message.starts_with("`token` is redacted, so"), "{error}");
}
