//! `hypermon verify` and `hypermon solve`.

use std::path::Path;

use serde_json::json;

use crate::support::{Output, ROOT, Scratch, run};

const RECEIPTS: &str = "examples/coercion/receipts.stv";

fn in_repository(arguments: &[&str], input: &str) -> Output {
    run(Path::new(ROOT), arguments.iter().copied(), input)
}

#[test]
fn the_coercer_learns_the_vote_until_receipts_can_be_faked() {
    let attack = in_repository(&["verify", RECEIPTS, "--output", "json"], "");
    let row = json!({"agent": "Coercer", "when": "Coercer=start, receipt=0, punished=0", "action": "ask", "state": 0});
    assert_eq!(attack.json_lines()[0]["reasons"][0]["strategy"]["rows"], json!([row]));
    let forgets = "agents forget: Coercer knows only what the current state shows; \
                   keep what an agent should remember in its `PERSISTENT` variables";
    let verdict = json!({
        "type": "verdict", "verdict": "true", "states": 15, "transitions": 18, "caveats": [forgets], "concerns": [],
    });
    assert_eq!((attack.status, attack.last_json()), (0, verdict));

    let mended = in_repository(&["verify", "examples/coercion/fake_receipts.stv", "--output", "json"], "");
    assert_eq!((mended.status, &mended.last_json()["verdict"]), (1, &json!("false")));
}

#[test]
fn satisfying_states_are_listed_by_name() {
    let formula = "<<attacker>> budget(3) F stolen";
    let output = in_repository(&["verify", "examples/games/intrusion.cgs", formula, "--states", "--output=json"], "");
    assert_eq!(output.last_json()["satisfying"], json!(["laptop", "server", "database"]));
}

#[test]
fn a_limit_gives_unknown_and_status_2() {
    for (flag, value) in [("--max-states", "3"), ("--max-work", "10"), ("--max-memory", "2KB")] {
        let output = in_repository(&["verify", RECEIPTS, flag, value, "--output", "json"], "");
        assert_eq!((output.status, &output.last_json()["verdict"]), (2, &json!("unknown")), "{output:?}");
        assert!(output.stderr.contains(flag), "{output:?}");
    }
}

#[test]
fn mistakes_are_named() {
    for (arguments, message) in [
        (&["verify", "missing.stv"][..], "cannot read missing.stv"),
        (&["verify", "examples/games/login.aut"], "give a formula"),
        (&["verify", RECEIPTS, "<<Corecer>> F true"], "did you mean `Coercer`?"),
        (&["verify", RECEIPTS, "AG (vote = 1)"], "formula:1:10"),
        (&["verify", RECEIPTS, "--format", "aut"], "expected `des`"),
        (&["solve", RECEIPTS], "expected a node's id"),
    ] {
        let output = in_repository(arguments, "");
        assert!(output.status == 2 && output.stdout.is_empty() && output.stderr.contains(message), "{output:?}");
    }
}

#[test]
fn a_drawing_marks_the_strategy_and_the_run() {
    let drawing = in_repository(&["verify", RECEIPTS, "--dot"], "").stdout;
    assert!(drawing.starts_with("digraph") && drawing.ends_with("}\n"));
    for edge in [r#"n0 -> n3 [label="ask", color=blue"#, r#"n0 -> n4 [label="trust", color=gray"#, "color=red"] {
        assert!(drawing.contains(edge), "{drawing}");
    }
    assert!(drawing.contains("the same to Coercer"));
}

#[test]
fn a_models_text_stays_text() {
    let scratch = Scratch::with(&[("odd.aut", "des (0, 1, 1)\n(0, a\"\\N&lt;\u{1b}[2J, 0)")]);
    let output = scratch.run("verify odd.aut AF(false) --dot odd.dot");
    assert!(output.status == 1 && output.stdout.contains(r"\u{1b}[2J") && !output.stdout.contains('\u{1b}'));
    let drawing = std::fs::read_to_string(scratch.path().join("odd.dot")).unwrap();
    assert!(drawing.contains(r#"label="a\"\\N&amp;lt;\\u{1b}[2J""#), "{drawing}");
}

#[test]
fn either_solver_reads_a_game_from_standard_input() {
    for solver in ["zielonka", "tangles"] {
        let output = in_repository(&["solve", "-", "--solver", solver], "0 1 0 0,1;\n1 2 1 1;\n");
        assert_eq!((output.status, output.stdout.as_str()), (0, "paritysol 1;\n0 0 1;\n1 0;\n"));
    }
}

#[test]
fn one_false_formula_makes_an_ispl_file_false() {
    let diners = std::fs::read_to_string(Path::new(ROOT).join("examples/dining/three.ispl")).unwrap();
    let model = diners.replace("end Formulae", "AG !paid2; EF spoken; end Formulae");
    for engine in ["--engine=explicit", "--engine=symbolic"] {
        let output = in_repository(&["verify", "-", engine, "--output=json"], &model);
        let verdict = output.last_json();
        assert_eq!((output.status, &verdict["verdict"]), (1, &json!("false")));
        assert_eq!(verdict["formulas"][2], json!({"formula": "AG !paid2", "verdict": "false"}));
        assert_eq!(in_repository(&["verify", "-", engine, "--only=4"], &model).status, 0);
    }
    assert_eq!(in_repository(&["verify", "-", "--only=5"], &model).status, 2);
}

#[test]
fn an_ispl_model_in_a_spec_is_judged_in_every_initial_state() {
    let diners = std::fs::read_to_string(Path::new(ROOT).join("examples/dining/three.ispl")).unwrap();
    for (formula, status) in [("AG (odd -> K[Diner1] (paid1 | paid2 | paid3))", 0), ("AG !paid2", 1)] {
        let spec = format!("model table from \"diners.ispl\"\nproperty p on table: {formula}\n");
        let scratch = Scratch::with(&[("diners.ispl", &diners), ("spec.hyper", &spec)]);
        assert_eq!(scratch.run("check spec.hyper").status, status);
    }
}
