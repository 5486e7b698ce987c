//! Checking a learned snapshot gives what `verify` gives on the same model, written out in each file format.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use serde_json::json;

use crate::support::{Scratch, run};

/// Compares the violating states of each formula, and returns how many formulas have some but not all.
///
/// With `same_names`, the file calls each state by its `s`.
fn compare(model: &str, log: &str, file: (&str, &str), formulas: &[&str], same_names: bool) -> usize {
    let properties = formulas.iter().zip(0..).map(|(formula, n)| format!("property p{n} on m: {formula}\n"));
    let spec = format!(
        "trace by t\nmodel m learned {{\n{model}\nsnapshot every 5 events\n}}\n{}",
        String::from_iter(properties)
    );
    let scratch = Scratch::with(&[("spec.hyper", &spec), ("log.jsonl", log), file]);
    let checked = scratch.run("check spec.hyper log.jsonl --output json");
    assert!(checked.status < 2, "{}", checked.stderr);
    let (lines, mut mixed) = (checked.json_lines(), 0);
    for (n, formula) in formulas.iter().enumerate() {
        let own = || lines.iter().filter(|line| line["property"] == format!("p{n}"));
        let verified = run(scratch.path(), ["verify", file.0, formula, "--states", "--output", "json"], "").last_json();
        let (verdict, satisfying) = (own().next_back().unwrap(), verified["satisfying"].as_array().unwrap());
        let (states, context) = (verified["states"].as_u64().unwrap(), format!("{formula}\n{}", file.1));
        assert_eq!(
            (&verdict["states"], &verdict["transitions"]),
            (&verified["states"], &verified["transitions"]),
            "{context}"
        );
        assert_eq!(verdict["involved"], states - satisfying.len() as u64, "{context}");
        let mut open = BTreeSet::new();
        for finding in own().filter(|line| line["type"] == "finding") {
            let state = finding["model"]["state"]["values"][0][1].to_string();
            assert!(if finding["cleared"] == true { open.remove(&state) } else { open.insert(state) }, "{context}");
        }
        assert_eq!(verdict["involved"], open.len(), "{context}");
        assert!(!same_names || satisfying.iter().all(|name| !open.contains(name.as_str().unwrap())), "{context}");
        mixed += usize::from(!open.is_empty() && !satisfying.is_empty());
    }
    mixed
}

/// Walks from state 0 along some of `edges`, which are source, action and target. Gives the log and the edges taken.
fn walk(
    edges: &[(usize, &'static str, usize)],
    rng: &mut Rng,
    event: impl Fn(usize, &str, usize) -> serde_json::Value,
) -> (String, BTreeSet<(usize, &'static str, usize)>) {
    let (mut log, mut taken) = (String::new(), BTreeSet::new());
    for trace in 0..8 {
        let mut at = 0;
        writeln!(log, "{}", event(trace, "start", 0)).unwrap();
        for _ in 0..6 {
            let Some(&edge) = rng.choice(edges.iter().filter(|edge| edge.0 == at).collect::<Vec<_>>()) else { break };
            writeln!(log, "{}", event(trace, edge.1, edge.2)).unwrap();
            taken.insert(edge);
            at = edge.2;
        }
    }
    (log, taken)
}

#[test]
fn fixpoints_agree_with_a_transition_system() {
    let formulas = ["nu Z. <*> true & [*] Z", "mu Z. <b> true | <a> Z", "nu Y. mu Z. <a> Y | <b> Z", "[a] [b] false"];
    let mut mixed = 0;
    for seed in 0..6 {
        let mut rng = Rng::with_seed(seed);
        let chain = (0..4).map(|state| (state, "a", state + 1));
        let extra: Vec<_> = (0..5).map(|_| (rng.usize(..5), ["a", "b"][rng.usize(..2)], rng.usize(..5))).collect();
        let (log, taken) =
            walk(&Vec::from_iter(chain.chain(extra)), &mut rng, |t, a, s| json!({"t": t, "a": a, "s": s}));
        let states = BTreeSet::from_iter(taken.iter().map(|edge| edge.2).chain([0]));
        let number = |state: usize| states.range(..state).count();
        let edges =
            taken.iter().map(|&(from, action, to)| format!("({}, \"{action}\", {})\n", number(from), number(to)));
        let file = format!("des (0, {}, {})\n{}", taken.len(), states.len(), String::from_iter(edges));
        mixed += compare("state s\nmove a", &log, ("m.aut", &file), &formulas, states.len() == 5);
    }
    assert!(mixed > 5);
}

#[test]
fn knowledge_and_blind_strategies_agree_with_an_stv_model() {
    let formulas = [
        "K[Eve] (secret == 1)",
        "H[Eve](secret) >= 1",
        "<<Eve>> F (secret == 1 & view == 2)",
        "<<Eve>> G (secret == 0)",
        "!<<Eve>> X K[Eve] (secret == 0)",
        "EF AG (view != 0)",
    ];
    let mut mixed = 0;
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        // State s has the view s / 2 and the secret s % 2. The world's own steps leave the view alone.
        let edge = |n: usize| match ["left", "right", "left", "flip"][rng.usize(..4)] {
            "flip" => (n % 6, "flip", (n % 6) ^ 1),
            action => (n % 6, action, rng.usize(..6)),
        };
        let edges: Vec<_> = (0..11).map(edge).collect();
        let actor = |action: &str| if action == "flip" { "world" } else { "Eve" };
        let event = |t, a: &str, s| json!({"t": t, "who": actor(a), "a": a, "s": s, "view": s / 2, "secret": s % 2});
        let (log, taken) = walk(&edges, &mut rng, event);
        let (mut world, mut eve) = (String::new(), String::new());
        for (n, (from, action, to)) in taken.into_iter().enumerate() {
            let sharing = if action == "flip" { "" } else { "shared[2]" };
            writeln!(world, "{sharing} e{n}: s{from} -> s{to} [secret := {}, view := {}]", to % 2, to / 2).unwrap();
            if action != "flip" {
                writeln!(eve, "shared[2] e{n}[{action}]: v{} -> v{}", from / 2, to / 2).unwrap();
            }
        }
        let file = format!("Agent World:\nPERSISTENT: [secret, view]\ninit s0\n{world}Agent Eve:\ninit v0\n{eve}");
        let model = "state s, view, secret\nagent Eve sees view\nmove who: a";
        mixed += compare(model, &log, ("m.stv", &file), &formulas, false);
    }
    assert!(mixed > 10);
}

#[test]
fn budgets_rules_cuts_commitments_and_degrees_agree_with_a_game_structure() {
    const JOINT: [&str; 4] = ["AC", "AD", "BC", "BD"];
    let formulas = [
        "<<1>> F goal",
        "<<1>> budget(3) F goal",
        "<<1>> rules(1) F goal",
        "cut(4) G !goal",
        "[[2]] <<1>> X goal",
        "degree(<<1>> X trust) >= 0.5",
    ];
    let mut mixed = [0; 6];
    for seed in 0..5 {
        let mut rng = Rng::with_seed(seed);
        let labels: Vec<_> = (0..6).map(|state| (u8::from(state % 2 == 0), f64::from(rng.u8(..5)) / 4.0)).collect();
        let (mut log, mut rows, mut costs) = (String::new(), String::new(), JOINT.map(|_| Vec::new()));
        for from in 0..6 {
            let mut targets = [0, 1, 2, 3, 4, 5];
            rng.shuffle(&mut targets);
            for (n, joint) in JOINT.iter().enumerate() {
                let cost = rng.u8(1..5);
                costs[n].push(format!("{from}${cost}"));
                for s in [from, targets[n]] {
                    let (t, (goal, trust), (one, two)) = (from * 4 + n, labels[s], joint.split_at(1));
                    let event =
                        json!({"t": t, "s": s, "goal": goal, "trust": trust, "one": one, "two": two, "cost": cost});
                    writeln!(log, "{event}").unwrap();
                }
            }
            let cell = |to| targets[..4].iter().position(|&target| target == to).map_or("0", |n| JOINT[n]);
            writeln!(rows, "{}", Vec::from_iter((0..6).map(cell)).join(" ")).unwrap();
        }
        let labelling = String::from_iter(labels.iter().map(|(goal, trust)| format!("{goal} {trust}\n")));
        let costs =
            String::from_iter(JOINT.iter().zip(costs).map(|(joint, costs)| format!("{joint} {}\n", costs.join(";"))));
        let file = format!(
            "Transition\n{rows}Name_State\n0 1 2 3 4 5\nInitial_State\n0\nAtomic_propositions\ngoal trust\n\
             Labelling\n{labelling}Number_of_agents\n2\nCosts_for_actions\n{costs}"
        );
        let model = "state s, goal, trust\nagent 1\nagent 2\nmove 1: one\nmove 2: two\ncost cost";
        for (count, formula) in mixed.iter_mut().zip(formulas) {
            *count += compare(model, &log, ("m.cgs", &file), &[formula], true);
        }
    }
    assert!(mixed.iter().all(|&count| count > 0), "{mixed:?}");
}
