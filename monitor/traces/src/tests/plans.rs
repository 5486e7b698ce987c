//! Plans follow from structure, so another spelling of a formula costs the same.

use hypermon_outcome::{Explanation, Truth};

use super::{Record, Session};
use crate::plan::explain::Cost;

fn explain(lines: &str, formula: &str) -> Explanation {
    Session::live(&format!("trace by t\n{lines}\nproperty case: {formula}")).monitor.explain().remove(0)
}

#[test]
fn each_formula_gets_its_cost() {
    let linear = [
        "(p.o == q.o) W (p.i != q.i)",
        "(q.i != p.i) R (q.i != p.i | q.o == p.o)",
        "!((p.i == q.i) U (p.i == q.i & !(p.o == q.o)))",
        "(p.o <-> q.o) W !(p.i <-> q.i)",
        "p.s == q.s -> G (p.o == q.o)",
        "!(p.s == q.s & F (q.o != p.o))",
        "G !(p.i == q.i & !(p.o == q.o))",
        "G (p.i == q.i & X (p.i == q.i) -> X (p.o == q.o))",
        "p.a != q.a -> G (p.k != q.k)",
        "G (p.i == q.i -> p.o == q.o) & (p.a != q.a -> G (p.k != q.k))",
        "G ((p.i == q.i -> p.o == q.o & p.x == q.x) & (p.k == q.k -> p.a == q.a))",
    ];
    let near_linear = [
        "G (p.w < q.w -> p.c <= q.c)",
        "G (q.c >= p.c | !(q.w > p.w))",
        "G (p.i != q.i -> X (p.o == q.o))",
        "G (p != q -> 10 < distance(q.a, q.b, p.a, p.b))",
        "p.k == q.k & abs(p.at - q.at) <= 5m -> p.o == q.o",
        "q.at - p.at >= 1s & q.at - p.at <= 10s -> distance(p.a, p.b, q.a, q.b) <= 20 * (q.at - p.at)",
    ];
    let others = [
        ("G (p.i == q.i -> G (p.o == q.o))", Cost::QuadraticInLength),
        ("G (p.x * q.x < 5)", Cost::QuadraticPerKey),
        ("(p.o == q.o) W (p.i < q.i)", Cost::Polynomial(2)),
    ];
    let all = linear
        .map(|body| (body, Cost::Linear))
        .into_iter()
        .chain(near_linear.map(|body| (body, Cost::NearLinear)))
        .chain(others);
    for (body, cost) in all {
        for lines in ["", "end when last"] {
            assert_eq!(explain(lines, &format!("forall p, q: {body}")).cost, cost.to_string(), "{body}");
        }
    }
}

#[test]
fn three_variables_share_one_key() {
    let explanation = explain("", "forall p, q, r: p.k == q.k & r.k == q.k -> !(F p.s == 1 & F q.s == 2 & F r.s == 3)");
    assert_eq!(explanation.cost, Cost::Linear.to_string());
    assert!(explanation.plan.contains(&"  hash by k".to_owned()), "{:?}", explanation.plan);
}

#[test]
fn formulas_over_fifty_fields_are_planned_and_run() {
    let all = |each: &dyn Fn(usize) -> String, joint: &str| (0..25).map(each).collect::<Vec<_>>().join(joint);
    let (same_in, same_out) =
        (all(&|n| format!("p.i{n} == q.i{n}"), " & "), all(&|n| format!("p.o{n} == q.o{n}"), " & "));
    let cases = [
        (format!("({same_out}) W !({same_in})"), Cost::Linear),
        (format!("G ({same_in} -> {same_out})"), Cost::Linear),
        (format!("{same_in} -> {same_out}"), Cost::Linear),
        (
            format!(
                "({}) W ({})",
                all(&|n| format!("(p.o{n} <-> q.o{n})"), " & "),
                all(&|n| format!("!(p.i{n} <-> q.i{n})"), " | ")
            ),
            Cost::Linear,
        ),
        (format!("G ({})", all(&|n| format!("(p.i{n} == q.i{n} -> X p.o{n} == q.o{n})"), " & ")), Cost::Linear),
        (format!("G ({} & p.o0 == q.o0)", all(&|n| format!("(p.i{n} -> F q.o{n})"), " & ")), Cost::Polynomial(2)),
    ];
    for (body, cost) in cases {
        let mut session = Session::live(&format!("trace by t\nproperty case: forall p, q: {body}"));
        let scope = &session.monitor.spec().scopes[0];
        let options = crate::Options::default();
        let mut layout = crate::panel::layout_of(scope, &options);
        let (plan, _) = crate::compare::plan_of(scope, &scope.properties[0], &options, &mut layout);
        assert!(plan.cost() <= cost, "{body}");
        let record =
            |trace: u64| -> Record { vec![("t", trace.into()), ("o0", (trace == 1).into()), ("i3", true.into())] };
        assert_eq!(session.push(&[1, 2, 1, 2].map(record)).verdict().verdict, Truth::False, "{body}");
    }
}

#[test]
fn undecidable_properties_are_named() {
    let warning = |lines, formula| explain(lines, formula).warnings.concat();
    assert!(warning("", "forall p: G F p.a").contains("can never be decided: only a trace's end"));
    assert!(warning("", "forall p, q: G (p.i == q.i) -> G (p.o == q.o)").contains("can never be decided"));
    assert!(warning("end when last", "forall p: G (p.a | !p.a)").contains("no traces could show it violated"));
    assert_eq!(warning("end when last", "forall p: G F p.a"), "");
    assert_eq!(warning("", "forall p: G p.a"), "");
}

#[test]
fn bodies_that_an_empty_step_violates_are_named() {
    let warns =
        |body: &str| explain("step every 1m", &format!("forall p, q: {body}")).warnings.concat().contains("empty step");
    assert!(warns("G (distance(p.a, p.b, q.a, q.b) >= 50)"));
    assert!(warns("G (p.u != q.u -> distance(p.a, p.b, q.a, q.b) >= 50)"));
    assert!(warns("p != q -> G (p.cell != q.cell)"));
    assert!(warns("G (p.x == q.x)"));
    assert!(!warns("p != q -> G !(distance(p.a, p.b, q.a, q.b) < 50)"));
    assert!(!warns("p != q -> G (p.cell != null -> p.cell != q.cell)"));
}

#[test]
fn a_pass_is_vacuous_until_two_traces_meet_the_premise() {
    for body in ["p.k == q.k -> G (p.o == q.o)", "(p.o == q.o) W (p.k != q.k)", "G (p.k == q.k -> p.o == q.o)"] {
        let mut session = Session::live(&format!("trace by t\nproperty case: forall p, q: {body}"));
        assert!(session.say("t=1 k=a o=1; t=2 k=b o=2").verdict().vacuous, "{body}");
        assert!(!session.say("t=3 k=a o=1").verdict().vacuous, "{body}");
    }
    let mut session = Session::live("trace by t\nproperty case: forall p, q: p.a != q.a -> G (p.k != q.k)");
    assert!(!session.say("t=1 a=1 k=a; t=2 a=2 k=b").verdict().vacuous);
}

#[test]
fn a_fallback_names_the_index_that_picks_its_pairs() {
    let plan = explain("", "forall p, q: (p.o == q.o) W (p.i != q.i & p.j != q.j)").plan.join("\n");
    let (_, gate) = plan.split_once("only the pairs that an index picks:").expect(&plan);
    assert!(gate.contains("hash by i") && gate.contains("hash by j"), "{plan}");
}

#[test]
fn a_premise_that_is_constantly_false_tests_no_trace() {
    let tested = |premise: &str| {
        let mut session = Session::live(&format!("trace by t\nproperty case: forall p: {premise} -> p.a"));
        session.say("t=1 a=true; t=2 a=true").verdict().coverage.unwrap().tested
    };
    assert_eq!([tested("false"), tested("1 > 2"), tested("true")], [Some(0), Some(0), Some(2)]);
}

/// The first two traces are too long for the index of the premise, which the last two meet as well.
#[test]
fn a_premise_that_outgrows_its_index_is_not_counted_short() {
    let mut session =
        Session::live("trace by t\nproperty case: forall p, q: G (p.i == q.i -> G (p.j == q.j -> p.a == q.a))");
    for step in 0..100_u64 {
        session.push(&[0_u64, 1].map(|trace| vec![("t", trace.into()), ("i", step.into()), ("j", step.into())]));
    }
    let verdict = session.say("t=2 i=-1 j=-2; t=3 i=-1 j=-3; t=2 i=-4 j=-1; t=3 i=-5 j=-1").verdict();
    assert!(!verdict.vacuous && matches!(verdict.coverage.unwrap().tested, None | Some(4)));
}
