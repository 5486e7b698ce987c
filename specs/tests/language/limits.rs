//! Large, deep and damaged specs. Test threads have a 2 MB stack, which is what the limits are set for.

use hypermon_specs::{Formula, Spec, TraceTerm, Value};

use crate::{compile, refusal, spell_body, spell_lines};

fn property(body: &str) -> String {
    format!("trace by t\nproperty x: forall p, q: {body}")
}

#[test]
fn a_formula_may_read_thousands_of_fields() {
    let tests: Vec<_> = (0..2000).map(|field| format!("p.f{field} == q.f{field}")).collect();
    let spec = compile(&property(&tests.join(" & ")));
    assert!(matches!(&spec.scopes[0].properties[0].body, Formula::And(all) if all.len() == 2000));
}

#[test]
fn every_kind_of_nesting_works_up_to_the_limit_and_is_refused_past_it() {
    for (open, close, deepest) in [
        ("(", ")", 100),
        ("abs(", ")", 100),
        ("abs(-", ")", 95),
        ("p.a in [", "]", 95),
        ("G ", "", 195),
        ("- ", "", 195),
        ("p.a U ", "", 195),
        ("p.a -> ", "", 195),
        ("p.a + ", "", 195),
        ("if p.a then 1 else ", "", 195),
        ("if ", " then 1 else 2", 195),
    ] {
        let nested = |depth: usize| property(&format!("{}p.a{}", open.repeat(depth), close.repeat(depth)));
        let spec = compile(&nested(deepest));
        let scope = &spec.scopes[0];
        assert!(spell_body(scope, &scope.properties[0].clone()).contains("p.a"));
        if let Formula::Atom(expr) = &scope.properties[0].body {
            assert!(!expr.evaluate(&|_: &TraceTerm| Value::Int(1)).is_null());
        }
        assert!(refusal(&nested(1000)).message.contains("are nested more than"), "{open}");
    }
    assert!(refusal(&"scope a {\n".repeat(1000)).message.contains("nested more than 100"));
    assert!(
        refusal(&format!("{}{}", "scope a {\n".repeat(99), "}".repeat(99))).message.contains("nested more than 16")
    );
}

#[test]
fn definitions_cannot_grow_without_bound() {
    let chain = |length: usize, body: &str| {
        let define = |n: usize| format!("define f{}(x) = {}\n", n + 1, body.replace('f', &format!("f{n}")));
        format!("define f0(x) = x\n{}where f{length}(a)", (0..length).map(define).collect::<String>())
    };
    assert!(refusal(&chain(60, "f(x) & f(x)")).message.starts_with("the spec grows past"));
    assert!(refusal(&chain(60, "f(x & x)")).message.starts_with("the spec grows past"));
    assert!(refusal(&chain(12, "f(f(!x))")).message.contains("nested more than 200"));
    assert!(refusal(&chain(500, "f(x)")).message.contains("nested more than 200"));
    let aliases: String = (0..500).map(|n| format!("define a{} = a{n}\n", n + 1)).collect();
    assert!(refusal(&format!("{aliases}{}", property("p.a500"))).message.contains("nested more than 200"));
}

#[test]
fn an_oversized_spec_is_refused() {
    assert!(refusal(&"#".repeat((1 << 20) + 1)).message.starts_with("a spec may have at most 1 MiB"));
    assert!(refusal(&property(&"a".repeat(1001))).message.contains("longer than"));
    assert!(
        refusal(&property(&format!("matches(p.a, `{}a{}`)", "(".repeat(60), ")".repeat(60))))
            .message
            .contains("pattern")
    );
}

#[test]
fn damaged_specs_never_panic() {
    const SPEC: &str = "input regex `(?<a>.)`\nparse a as json\nredact k\ndefine s(x, n) = p.x == q.x & p.b > n\n\
        let u = if a in [1, \"é\\n\"] then capture(b, `(x)`) else -c ?? 2.5ms # why\ntime d, e format \"%F\"\n\
        trace by t, [\"a b\"]\nstep every 1m\nscope in {\n drop repeats\n report by u\n \
        property x: forall p exists at most 2 q by [u, b]: length(p) > 1 -> G (s([a, k], 3) W first(p.u))\n}\n\
        property y: k_anonymity(5, [a, b])\n";
    const NOISE: &[&str] =
        &["(", ")", "[", "]", "{", "}", "\"", "`", "'", "“", "\\", "\n", "\r", "\0", "€", ".", "[]", " "];
    compile(SPEC);
    let tokens: Vec<_> = SPEC.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mut accepted = 0;
    for _ in 0..2500 {
        let mut damaged = tokens.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..damaged.len());
            match random.u8(..7) {
                0 => damaged.truncate(at + 1),
                1 | 2 => damaged[at] = "",
                3 | 4 => damaged[at] = tokens[random.usize(..tokens.len())],
                _ => damaged.insert(at, NOISE[random.usize(..NOISE.len())]),
            }
        }
        match Spec::parse("fuzz.hyper", &damaged.concat()) {
            Ok(spec) => accepted += usize::from(spec.scopes.iter().all(|scope| !spell_lines(scope).is_empty())),
            Err(error) => {
                assert!(error.render(false).contains("fuzz.hyper") || error.span.as_str().is_empty(), "{error}")
            }
        }
    }
    assert!(accepted > 50, "only {accepted} damaged specs reached the end of the resolver");
}
