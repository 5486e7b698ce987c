//! Statistical properties.

use crate::{compile, refusal};

fn spelled(lines: &str) -> String {
    compile(&format!("trace by $row\n{lines}")).declarations().remove(0).formula
}

#[test]
fn each_clause_may_be_left_out_or_stand_on_its_own_line() {
    for (written, meant) in [
        ("ms independent of known", "ms independent of known at 0.01"),
        ("ms independent of known at 1e-3 # strict", "ms independent of known at 0.001"),
        ("ms independent of known within 5ms", "ms independent of known within 0.005 at 0.01"),
        (
            "ms\n  independent of known\n  given a, [b, c]\n  within 1\n  at 0.05",
            "ms independent of known given a, b, c within 1 at 0.05",
        ),
        ("no_timing_leak(ms, known, [a, b], 2)", "ms independent of known given a, b within 2 at 0.01"),
        ("no_size_leak(bytes, vote, [])", "bytes independent of vote at 0.01"),
    ] {
        assert_eq!(spelled(&format!("property p: {written}")), meant);
    }
}

#[test]
fn no_word_is_reserved() {
    for written in [
        "independent independent of of given given, at, within",
        "Y independent of X given G within 1",
        "given independent of F",
    ] {
        assert_eq!(spelled(&format!("property p: {written} at 0.02")), format!("{written} at 0.02"));
    }
    assert!(spelled("define independent = at\nproperty p: forall p: p.independent == p.given").contains("p.at"));
}

#[test]
fn values_may_be_computed_or_remembered() {
    let spec = compile("trace by s\nproperty p: done - first(began) independent of age > 40 given floor(n / 10)");
    let scope = &spec.scopes[0];
    let sources = scope.sources_of(scope.independences[0].slots());
    let fields: Vec<&str> = sources.range(..spec.fields.len()).map(|&slot| spec.fields[slot].path.as_str()).collect();
    assert_eq!(fields, ["done", "began", "age", "n"]);
}

#[test]
fn mistakes_are_underlined_and_explained() {
    for (written, underlined, message) in [
        ("ms independent from known", "from", "expected `of`"),
        ("ms is independent of known", "is", "unexpected"),
        ("ms independent of known at 0.99", "0.99", "the level must be"),
        ("ms independent of known at 0", "0", "the level must be"),
        ("ms independent of known within -1", "-1", "the tolerance must be"),
        ("ms independent of known within slack", "slack", "the tolerance must be"),
        ("ms independent of known at 0.1 given route", "given", "out of place"),
        ("ms independent of known given known", "known", "stands twice"),
        ("ms independent of \"known\"", "\"known\"", "expected a field"),
        ("ms independent of 1 < 2", "1 < 2", "the same in every sample"),
        ("ms independent of [a, b]", "[a, b]", "a list is not a value"),
        ("forall p: no_size_leak(a, b, c)", "no_size_leak(a, b, c)", "a whole property"),
        ("token independent of known\nredact token", "token", "is redacted"),
    ] {
        let error = refusal(&format!("trace by $row\nproperty p: {written}"));
        assert!(error.span.as_str() == underlined && error.message.contains(message), "{written}\n{error}");
    }
}
