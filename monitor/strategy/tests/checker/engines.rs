//! The symbolic engine, against the explicit one.

use std::collections::BTreeSet;

use fastrand::Rng;
use hypermon_strategy::{Engine, Limit, Limits, Options, PathEnd, Reason, Strategies, Verdict};

use crate::{Asking, read};

/// Agents with private and shared transitions, some of which they do not own, and variables that persist or do not.
fn random_stv(rng: &mut Rng) -> String {
    let mut text = String::new();
    for at in 0..3 {
        text += &format!("Agent A{at}: PERSISTENT: [v{at}] LOCAL: [t{at}, both] init q0\n");
        for _ in 0..rng.usize(2..6) {
            let event = rng.usize(0..4);
            let head = match rng.u8(0..4) {
                0 => format!("shared[{}] e{event}", event % 2 + 1),
                1 => format!("shared[{}] e{event}[n{}]", event % 2 + 1, rng.u8(0..2)),
                _ => format!("own{}", rng.u8(0..3)),
            };
            let guard = if rng.u8(0..3) == 0 { format!("[v{at} != {}]", rng.u8(0..2)) } else { String::new() };
            let effect = [
                format!("[v{at} := (v{at} + 1) % 2]"),
                format!("[t{at} := v{at}]"),
                "[both := 1]".into(),
                String::new(),
            ];
            text += &format!("{head}: q{} {guard} -> q{} {}\n", rng.u8(0..2), rng.u8(0..2), effect[rng.usize(0..4)]);
        }
    }
    text
}

/// One agent must guess what another has chosen, with more or less to go by. The bounds often differ here.
fn guessing_stv(rng: &mut Rng) -> String {
    let mut text = "Agent A1: PERSISTENT: [v1] LOCAL: [t1, both] init q0\n".to_owned();
    for from in 0..5 {
        // An event that is left out lets the guesser stall.
        for event in u8::from(rng.u8(0..3) == 0)..3 {
            let (to, value) = (rng.u8(0..5), u8::from(rng.u8(0..3) == 0));
            text += &format!("shared[2] e{event}[any]: q{from} -> q{to} [v1 := {value}]\n");
        }
    }
    text += "Agent A0: PERSISTENT: [v0] LOCAL: [t0] init q0\n";
    for (from, event) in (0..2).flat_map(|from| (0..3).map(move |event| (from, event))) {
        text += &format!("shared[2] e{event}: q{from} -> q{}\n", rng.u8(0..2));
    }
    text + "Agent A2: PERSISTENT: [v2] LOCAL: [t2] init q0 go: q0 -> q1 [v2 := 1]\n"
}

fn goal(rng: &mut Rng, depth: u32) -> String {
    match rng.usize(0..6) {
        letter @ 0..3 => format!("{} {}", ["X", "F", "G"][letter], formula(rng, depth)),
        letter => format!("({} {} {})", formula(rng, depth), ["U", "W", "R"][letter - 3], formula(rng, depth)),
    }
}

fn formula(rng: &mut Rng, depth: u32) -> String {
    let agent = rng.u8(0..3);
    let Some(depth) = depth.checked_sub(1) else {
        let atoms =
            [format!("v{agent} == 1"), "v1 == 0".into(), "v0 + v1 < both + 2".into(), format!("t{agent} in [0, 1]")];
        return format!("({})", atoms[rng.usize(0..4)]);
    };
    let team = ["", "A0", "A0", "A1", "A0, A2"][rng.usize(0..5)];
    let inner = match rng.u8(0..12) {
        0 => format!("!{}", formula(rng, depth)),
        1 | 2 => format!("{} {} {}", formula(rng, depth), ["&", "|", "->", "<->"][rng.usize(0..4)], formula(rng, 0)),
        3 => format!("K[A{agent}] {}", formula(rng, depth)),
        4 => format!("H[A{agent}](v0, {}) {} 1", formula(rng, depth), ["<", ">=", "=="][rng.usize(0..3)]),
        5 => format!("{} {}", ["<e0>", "[e1]", "[*]"][rng.usize(0..3)], formula(rng, depth)),
        6 => format!("nu Z. mu Y. (({} & <*> Z) | !(<e1> !Y | [*] false))", formula(rng, depth)),
        7 => format!("[[{team}]] {}", goal(rng, depth)),
        _ => format!("<<{team}>> {}", goal(rng, depth)),
    };
    format!("({inner})")
}

/// The satisfying states, by their values, since the engines number them differently.
fn satisfying(verdict: &Verdict) -> BTreeSet<String> {
    let (model, decision) = (verdict.model.as_ref().unwrap(), verdict.decision.as_ref().unwrap());
    let states = decision.satisfying.iter().flat_map(|states| states.iter());
    states.map(|state| format!("{:?}", Vec::from_iter(model.values(state)))).collect()
}

/// The kind of a reason for a team: what it says, up to the first detail that depends on the strategy found.
fn kind(reason: &Reason) -> (&str, bool, Option<bool>, Option<f64>) {
    let summary = reason.summary.split(", whatever").next().unwrap();
    let stalls = reason.strategy.as_ref().map(|strategy| strategy.only_by_stalling);
    (summary, reason.holds, stalls, reason.measure)
}

/// Every step shown is an edge of the explicit model, and follows the one before it.
fn assert_runs_are_real(symbolic: &Verdict, explicit: &Verdict) {
    let (evidence, model) = (symbolic.evidence().unwrap(), explicit.model.as_ref().unwrap());
    let find = |state: u32| {
        let shown = &evidence.states[&state].values;
        let is_same = |&id: &u32| model.values(id).eq(shown.iter().map(|(name, value)| (name.as_str(), value)));
        model.all_states().iter().find(is_same).unwrap()
    };
    for reason in &evidence.reasons {
        assert!(!reason.summary.contains("no more evidence"), "{}", reason.summary);
        let mut at = reason.state;
        for step in reason.steps() {
            assert_eq!(step.edge.source, at);
            let mut edges = model.edges(find(at));
            assert!(edges.any(|edge| edge.target == find(step.edge.target) && model.event(edge.label) == step.event));
            at = step.edge.target;
        }
        match reason.path.as_ref().map(|path| (path.end, &path.steps)) {
            Some((PathEnd::Loops(first), steps)) => assert_eq!(steps[first].edge.source, at),
            Some((PathEnd::DeadEnd, _)) => assert_eq!(model.edges(find(at)).len(), 0),
            _ => {}
        }
    }
}

#[test]
fn both_engines_give_the_same_verdicts_counts_concerns_and_kinds_of_evidence() {
    let mut summaries = BTreeSet::new();
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let text = if seed % 2 == 0 { random_stv(rng) } else { guessing_stv(rng) };
        let formula = match seed % 8 {
            1 => "<<A0>> G v1 == 0".to_owned(),
            5 => format!("<<A0>> {}", goal(rng, 0)),
            _ => formula(rng, 2),
        };
        let strategies = if rng.bool() { Strategies::Any } else { Strategies::Owned };
        let options = Options { strategies, subjective: rng.u8(0..4) == 0, ..Options::default() };
        let asking = Asking { text: &text, formula: Some(&formula), every_state: rng.bool(), options };
        let (explicit, symbolic) = (asking.one(Engine::Explicit), asking.one(Engine::Symbolic));
        let case = format!("seed {seed}: {formula} with {options:?} on\n{text}");
        assert_eq!((symbolic.holds(), symbolic.size), (explicit.holds(), explicit.size), "{case}");
        assert_eq!(satisfying(&symbolic), satisfying(&explicit), "{case}");
        let [ours, theirs] = [&symbolic, &explicit].map(|verdict| verdict.decision.as_ref().unwrap());
        let kinds = |concerns: &[hypermon_strategy::Mistake]| Vec::from_iter(concerns.iter().map(|one| one.kind));
        assert_eq!(kinds(&ours.concerns), kinds(&theirs.concerns), "{case}");
        assert_runs_are_real(&symbolic, &explicit);
        if formula.trim_start_matches('(').starts_with("<<") {
            assert_eq!(kind(&ours.evidence.reasons[0]), kind(&theirs.evidence.reasons[0]), "{case}");
            summaries.insert(ours.evidence.reasons[0].summary.clone());
        }
    }
    for part in ["act differently", "only by stalling", "every strategy loses", "cannot tell from this one"] {
        assert!(summaries.iter().any(|summary| summary.contains(part)), "no case says `{part}`");
    }
}

#[test]
fn a_guesser_who_keeps_to_its_table_wins_every_run() {
    let mut tables = 0;
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let (text, goal) =
            (guessing_stv(rng), ["G v1 == 0", "F (v1 == 1 | v2 == 1 & A1 == \"q3\")"][seed as usize % 2]);
        let verdict = Asking { formula: Some(&format!("<<A0>> {goal}")), ..Asking::own(&text) }.one(Engine::Symbolic);
        let Some(strategy) = &verdict.evidence().unwrap().reasons[0].strategy else { continue };
        let is_refused = |line: &str| {
            strategy.rows.iter().any(|row| {
                let from = format!(": {} ->", &row.when["A0=".len()..][..2]);
                line.contains(&from)
                    && !line.contains("[any]")
                    && line.starts_with("shared")
                    && !line.contains(&row.action)
            })
        };
        let kept: String = text.split_inclusive('\n').filter(|line| !is_refused(line)).collect();
        let replayed = Asking { formula: Some(&format!("<<>> {goal}")), ..Asking::own(&kept) }.one(Engine::Explicit);
        assert_eq!(replayed.holds(), Some(true), "{:?} on\n{text}", strategy.rows);
        tables += usize::from(!strategy.rows.is_empty());
    }
    assert!(tables > 10, "{tables}");
}

#[test]
fn listed_models_keep_their_states_and_names() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let edges: String =
            (0..12).map(|_| format!("({}, e{}, {})\n", rng.u8(0..7), rng.u8(0..2), rng.u8(0..7))).collect();
        let text = format!("des (0, 12, 7)\n{edges}");
        for formula in ["AG EF <e0> true", "nu Z. mu Y. (<e0> Z | <e1> Y)", "AF [e1] false"] {
            let asking = Asking { text: &text, formula: Some(formula), every_state: true, options: Options::default() };
            let [explicit, symbolic] = [Engine::Explicit, Engine::Symbolic].map(|engine| asking.one(engine));
            assert_eq!(symbolic.size, explicit.size);
            assert_eq!(
                symbolic.decision.unwrap().satisfying,
                explicit.decision.unwrap().satisfying,
                "{formula} on\n{text}"
            );
        }
    }
}

/// Each agent can set its own flag, so there are 2^agents states.
fn flags(agents: usize) -> String {
    (0..agents).map(|at| format!("Agent A{at}: PERSISTENT: [f{at}] init down set: down -> up [f{at} := 1]\n")).collect()
}

#[test]
fn a_model_too_large_to_list_gets_a_verdict_a_run_and_its_concerns() {
    let text = flags(40);
    let asking = |formula| Asking { formula: Some(formula), ..Asking::own(&text) };
    let verdict = asking("AG !(f3 == 1 & f17 == 1)").one(Engine::Auto);
    assert!(verdict.is_symbolic);
    assert_eq!(verdict.size.map(|size| (size.states, size.transitions)), Some((1 << 40, 40 << 39)));
    assert_eq!((verdict.holds(), verdict.evidence().unwrap().reasons[0].steps().count()), (Some(false), 2));
    let vacuous = asking("AG (f3 == 1 & A3 == \"down\" -> AX f4 == 1)").one(Engine::Symbolic).decision.unwrap();
    assert!(vacuous.evidence.holds && vacuous.concerns[0].message.contains("never holds"));
}

#[test]
fn counters_grow_to_the_values_that_they_reach() {
    // Only its partner bounds `A`, so its own local states have no end.
    let text = "Agent A: PERSISTENT: [n] init q shared[2] up: q -> q [n := n + 3]
                Agent B: PERSISTENT: [m] init q shared[2] up: q [m < 40] -> q [m := m + 1]";
    let verdict = Asking { formula: Some("EF n == 120"), ..Asking::own(text) }.one(Engine::Symbolic);
    assert_eq!((verdict.holds(), verdict.size.unwrap().states), (Some(true), read(text).model.state_count() as u128));
}

#[test]
fn what_the_symbolic_engine_cannot_do_is_refused_by_name() {
    let divides = "Agent A: PERSISTENT: [n] init q\nup: q [n < 3] -> q [n := n + 1]\ncut: q [6 / (2 - n) > 0] -> r";
    for (text, formula, message) in [
        (&flags(2)[..], "AG <<A0>> rules(2) F f0 == 1", "does not decide `rules` formulas"),
        (&flags(2), "degree(f0) > 0", "does not decide `degree` formulas"),
        (&flags(2), "K[Nobody] f0", "no agent `Nobody`"),
        (&flags(2), "mu Z. !Z", "is negated"),
        (divides, "true", "division by zero"),
    ] {
        let error = Asking { formula: Some(formula), ..Asking::own(text) }.run(Engine::Symbolic).err().unwrap();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn a_symbolic_check_that_reaches_a_limit_is_unknown() {
    let (text, usual) = (flags(30), Limits::default());
    for (limits, limit) in [
        (Limits { memory: 20_000, ..usual }, Limit::Memory),
        (Limits { work: Some(5_000), ..usual }, Limit::Work),
        (Limits { states: 1_000_000, ..usual }, Limit::States),
    ] {
        let options = Options { limits, ..Options::default() };
        let verdict = Asking { formula: Some("AF f0 == 1"), options, ..Asking::own(&text) }.one(Engine::Symbolic);
        assert_eq!(verdict.decision.err().map(|gave_up| gave_up.limit), Some(limit));
    }
}
