//! Precedence, spellings, quantifiers and definitions.

use hypermon_specs::{Bound, Quantifier};

use crate::{compile, spell_body};

#[track_caller]
fn body(definitions: &str, property: &str) -> String {
    let spec = compile(&format!("{definitions}\ntrace by t\nproperty case: {property}\n"));
    spell_body(&spec.scopes[0], &spec.scopes[0].properties[0])
}

#[test]
fn operators_bind_as_documented() {
    for (written, meant) in [
        ("p.a + 2 * p.b ?? 0 < 3", "((p.a + (2 * p.b)) ?? 0) < 3"),
        ("p.a - p.b - 1 == -2", "((p.a - p.b) - 1) == -2"),
        ("-p.a * 2 > 0", "((0 - p.a) * 2) > 0"),
        ("!p.a == 1", "!(p.a == 1)"),
        ("G p.a U F p.b", "(G p.a) U (F p.b)"),
        ("p.a U p.b W p.c R p.d", "p.a U (p.b W (p.c R p.d))"),
        ("p.a U p.b & p.c | p.d", "((p.a U p.b) & p.c) | p.d"),
        ("p.a -> p.b -> p.c <-> p.d", "(p.a -> (p.b -> p.c)) <-> p.d"),
        ("p.a & p.b && p.c and p.d", "p.a & p.b & p.c & p.d"),
        ("always (not p.a or next p.b until eventually p.c)", "G ((!p.a) | ((X p.b) U (F p.c)))"),
        ("G(X!p.a||WX(p.b))", "G ((X (!p.a)) | (WX p.b))"),
        ("G -p.a < 1", "G ((0 - p.a) < 1)"),
        ("p.a<-1", "p.a < -1"),
        ("(if p.a then 1 else if p.b then 2 else 3) == q.c", "(if p.a then 1 else (if p.b then 2 else 3)) == q.c"),
        ("p.a in [\"x\"] & p.b not in [1, \"2\",]", "(p.a in [\"x\"]) & (!(p.b in [1, 2]))"),
        ("G (p != q -> p.in == q.U.G)", "G (p != q -> p.in == q.U.G)"),
        ("p[\"a b\"].c == q.a[`x.y`]", "p.a b.c == q.a.x.y"),
        ("p.a # why\n\n  &\n  q.a", "p.a & q.a"),
        ("length(p) == length(q) & last(p.a + 1) > 2", "length(p) == length(q) & (last(p.a) + 1) > 2"),
        ("G (p.a - first(p.a) < previous(q.a))", "G ((p.a - p.first(a)) < q.previous(a))"),
        ("[p.a, p.b] != [q.a, q.b]", "p.a != q.a | p.b != q.b"),
    ] {
        assert_eq!(body("", &format!("forall p, q: {written}")), meant, "{written}");
    }
}

#[test]
fn literals_have_their_values() {
    for (written, meant) in [
        ("250ms", "0.25"),
        ("1.5h", "5400"),
        ("2 * 10m", "1200"),
        ("1_000", "1000"),
        ("1e3", "1000"),
        ("2.5e-1", "0.25"),
        ("-9223372036854775809", "-9223372036854775809"),
        ("\"200\"", "200"),
        ("\"007\"", "\"007\""),
        (r#""a\"\\\n\u{e9}""#, r#""a\"\\\né""#),
        (r"`\d#`", r#""\\d#""#),
    ] {
        assert_eq!(body("", &format!("forall p: p.a == {written}")), format!("p.a == {meant}"), "{written}");
    }
}

#[test]
fn quantifiers_are_told_apart() {
    let counting = |bound, by| Quantifier::Counting { bound, by };
    for (written, meant, variables) in [
        ("forall p: forall q, r:", Quantifier::Forall, 3),
        ("exists p exists q:", Quantifier::Exists, 2),
        ("forall p exists q:", counting(Bound::AtLeast(1), None), 2),
        ("forall p, exists at least 5 q:", counting(Bound::AtLeast(5), None), 2),
        ("forall p: exists q by t:", counting(Bound::AtLeast(1), Some(0)), 2),
        ("forall p\n  exists at most 0 q by t:", counting(Bound::AtMost(0), Some(0)), 2),
        ("forall p exists k q by [t, k2]:", counting(Bound::AtLeast(3), Some(2)), 2),
    ] {
        let spec = compile(&format!("define k = 3\ntrace by t\nproperty case: {written} p.t == q.t"));
        let property = &spec.scopes[0].properties[0];
        assert_eq!((&property.quantifier, property.variables.len()), (&meant, variables), "{written}");
    }
}

#[test]
fn definitions_expand() {
    for (definitions, property, meant) in [
        ("define slow(t) = t > 2s", "forall p: G !slow(p.took)", "G (!(p.took > 2))"),
        ("define failed = status >= 500", "forall p: F p.failed", "F (p.status >= 500)"),
        ("define same(a, b, x) = a.x == b.x", "forall p, q: same(q, p, http.url)", "q.http.url == p.http.url"),
        ("define same(p, q) = p.a == q.a", "forall p, q: same(q, p)", "q.a == p.a"),
        (
            "define same(x) = p.x == q.x",
            "forall p, q: same([a, [b, [\"c d\"]]])",
            "p.a == q.a & p.b == q.b & p.c d == q.c d",
        ),
        ("define set(x) = p.x != null", "forall p: set([a, b])", "p.a != null | p.b != null"),
        ("define all(x) = forall p, q: p.x == q.x", "all(floor(age / 10))", "floor(p.age / 10) == floor(q.age / 10)"),
        ("define all(x) = forall p, q: p.x == q.x", "all(q)", "p.q == q.q"),
        ("define all(x) = forall p: p.x == p[\"x\"] & p.a.x", "all(y)", "p.y == p.x & p.a.x"),
        ("define ever(f) = exists p, q: F f", "ever(p.a < q.a)", "F (p.a < q.a)"),
        ("define ok = [200, 204]", "forall p: p.status in ok", "p.status in [200, 204]"),
        ("define url = lower(url)", "forall p: p.url == 1", "lower(p.url) == 1"),
        ("define k_anonymity(x) = forall p: p.x", "k_anonymity(a)", "p.a"),
        ("define duration = 5\ndefine p = 1", "constant_time(a, b, duration)", "(!((p.b - q.b) > 5)) W (p.a != q.a)"),
    ] {
        assert_eq!(body(definitions, property), meant, "{definitions}");
    }
}

#[test]
fn a_comment_describes_its_property() {
    let descriptions = |text: &str| -> Vec<_> {
        compile(text).scopes[0].properties.iter().map(|property| property.description.clone()).collect()
    };
    let one = "# The question?\ntrace by t\n\nproperty a: forall p: p.a\n";
    assert_eq!(descriptions(one), [Some("The question?".into())]);
    let two = format!("{one}\n# Two\r\n  # lines.\r\nproperty b: forall p: p.b");
    assert_eq!(descriptions(&two), [None, Some("Two lines.".into())]);
}
