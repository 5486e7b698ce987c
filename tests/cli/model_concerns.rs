//! Mistakes in models, agents that remember, and the traces that tracking exposes.

use serde_json::{Value, json};

use crate::support::Scratch;

const BOOTH: &str = include_str!("../../examples/tracking/booth.stv");
const TRACKING: &str = include_str!("../../examples/tracking/booth.hyper");

fn learned(agent: &str, formula: &str, log: &str) -> Scratch {
    let spec =
        format!("trace by s\nmodel m learned {{\nstate page, screen, vote\n{agent}\n}}\nproperty p on m: {formula}");
    Scratch::with(&[("spec.hyper", &spec), ("log.csv", &format!("s,page,screen,vote\n{log}"))])
}

fn tracked(spec: &str, log: &str) -> Scratch {
    Scratch::with(&[("spec.hyper", spec), ("booth.stv", BOOTH), ("log.csv", &format!("voter,event\n{log}"))])
}

fn verdict(scratch: &Scratch) -> Value {
    scratch.run("check spec.hyper log.csv --output json").last_json()
}

fn kinds(verdict: &Value) -> Value {
    verdict["concerns"].as_array().unwrap().iter().map(|concern| concern["kind"].clone()).collect()
}

#[test]
fn verify_never_shows_a_doubtful_pass_as_a_plain_one() {
    let scratch = Scratch::with(&[("booth.stv", BOOTH)]);
    let misspelt = r#"verify booth.stv AG(Voter!="Carrying")"#;
    let text = scratch.run(misspelt);
    assert!(text.status == 0 && text.stdout.contains("did you mean \"carrying\"?\ntrue, but in doubt: "), "{text:?}");
    assert_eq!(kinds(&scratch.run(&format!("{misspelt} --output json")).last_json()), json!(["impossible_value"]));
    assert_eq!(scratch.run(&format!("{misspelt} --deny-concerns")).status, 2);
    assert_eq!(scratch.run("verify booth.stv AG(vote!=3) --deny-concerns").status, 0);

    let unreachable = scratch.run(r#"verify booth.stv EF(Voter=="Carrying") --deny-concerns --output json"#);
    assert_eq!((unreachable.status, kinds(&unreachable.last_json())), (1, json!(["impossible_value"])));
}

#[test]
fn an_agent_that_remembers_knows_what_has_left_the_screen() {
    let session = |s: &str, shown: &str, padding: usize| {
        format!("{s},receipt,{shown},{s}\n{}{s},goodbye,-,{s}\n", format!("{s},help,-,{s}\n").repeat(padding))
    };
    let formula = r#"page == "goodbye" -> H[spy](vote) >= 1"#;
    // The long sessions outgrow what a history spells out.
    for padding in [0, 100] {
        let leaky = session("A", "A", padding) + &session("B", "B", padding);
        let forgetful = verdict(&learned("agent spy sees page, screen", formula, &leaky));
        assert_eq!(forgetful["verdict"], "true");
        assert!(forgetful["caveats"][0].as_str().unwrap().starts_with("agents forget: spy"), "{forgetful}");

        let remembers = "agent spy sees page, screen remembers";
        let caught = verdict(&learned(remembers, formula, &leaky));
        assert_eq!((&caught["verdict"], &caught["involved"]), (&json!("false"), &json!(2)));
        let sound =
            verdict(&learned(remembers, formula, &(session("A", "ok", padding) + &session("B", "ok", padding))));
        assert_eq!((&sound["verdict"], &sound["caveats"]), (&json!("true"), &json!([])));
    }
}

#[test]
fn remembering_agrees_with_comparing_all_prefixes() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..10 {
        let mut trace = || (rng.u8(..2), Vec::from_iter((0..rng.usize(1..5)).map(|_| rng.u8(..2))));
        let traces: Vec<(u8, Vec<u8>)> = (0..12).map(|_| trace()).collect();
        let (mut log, mut prefixes) = (String::new(), std::collections::BTreeSet::new());
        for step in 0..4 {
            for (s, (vote, pages)) in traces.iter().enumerate().filter(|(_, (_, pages))| step < pages.len()) {
                log += &format!("{s},{},-,{vote}\n", pages[step]);
                prefixes.insert((*vote, &pages[..=step]));
            }
        }
        let known = prefixes.iter().filter(|&&(vote, pages)| !prefixes.contains(&(1 - vote, pages))).count();
        let found = verdict(&learned("agent spy sees page remembers", "H[spy](vote) >= 1", &log));
        assert_eq!((&found["states"], &found["involved"]), (&json!(prefixes.len()), &json!(known)));
    }
}

#[test]
fn tracking_names_every_exposed_trace() {
    let voter = |n: usize| format!("v{n},enter\nv{n},{}\n", if n.is_multiple_of(2) { "pocket" } else { "shred" });
    let scratch = tracked(TRACKING, &String::from_iter((0..300).map(voter)));
    let exposed: Vec<_> = (0..300).step_by(2).map(|n| [format!("v{n}")]).collect();
    assert_eq!(verdict(&scratch)["exposed"], json!({"count": 150, "traces": exposed}));
    let text = scratch.run("check spec.hyper log.csv").stdout;
    assert!(text.contains("150 traces exposed: v0; v2; v4;") && text.contains("v198; and 50 more"), "{text}");
}
