//! Reading ISPL, and giving its formulas MCMAS's meaning in both engines.

#[path = "../../../../examples/dining/model.rs"]
mod dining;

use fastrand::Rng;
use hypermon_specs::Value;
use hypermon_strategy::{Engine, Verdict};

use crate::interpreted::{Claim, States, System};
use crate::{Asking, read};

const THIEF: &str = "-- The thief sees the code, and the guard does not.
Agent Environment
  Obsvars: open : boolean; end Obsvars
  Vars: code : -1..2; end Vars
  Actions = {};
  Protocol: end Protocol
  Evolution: open = true if Thief.Action = pick; end Evolution
end Agent
Agent Thief
  Lobsvars = {code};
  Vars: mood : {calm, rash}; end Vars
  RedStates: rash = mood; end RedStates
  Actions = {pick, rest};
  Protocol: Environment.code / 2 > 0 : {pick, rest}; Other : {rest}; end Protocol
  Evolution: (mood = rash) if Action = pick; end Evolution
end Agent
Evaluation inside if (Environment.open & ~false) = true; end Evaluation
InitStates Environment.open = false and Thief.mood = calm; end InitStates
Groups g = {Thief}; end Groups
Formulae AG (inside -> Thief.RedStates); <g> F inside; end Formulae
";

fn satisfying(verdict: &Verdict) -> States {
    let (model, decision) = (verdict.model.as_ref().unwrap(), verdict.decision.as_ref().unwrap());
    let number = |(_, value): (&str, &Value)| value.literal().parse().unwrap();
    decision.satisfying.as_ref().unwrap().iter().map(|state| model.values(state).map(number).collect()).collect()
}

#[test]
fn both_engines_agree_with_a_plain_interpreter() {
    let (mut compared, mut fair, mut dead) = (0, 0, 0);
    for seed in 0..90 {
        let rng = &mut Rng::with_seed(seed);
        let system = System::random(rng);
        let claims = Vec::from_iter((0..5).map(|_| Claim::random(rng, 2, !system.is_fair && seed % 2 == 0)));
        let (text, counted) = (system.spell(&claims), system.fair());
        let meanings = Vec::from_iter(claims.iter().map(|claim| system.meaning(claim)));
        let edges = Vec::from_iter(system.edges.values().map(|edges| edges.len() as u128));
        for engine in [Engine::Explicit, Engine::Symbolic] {
            let verdicts = match (Asking { every_state: true, ..Asking::own(&text) }).run(engine) {
                Ok(verdicts) => verdicts,
                Err(error) if counted.is_disjoint(&System::initial()) => {
                    assert!(error.message.contains("no initial state starts a fair run"), "{error}");
                    continue;
                }
                Err(error) => {
                    assert!(error.message.contains("leaves a variable's range") && text.contains("+ 1"), "{error}");
                    continue;
                }
            };
            for (verdict, (claim, meaning)) in verdicts.iter().zip(claims.iter().zip(&meanings)) {
                let (size, case) = (verdict.size.unwrap(), format!("{engine:?}: {} in\n{text}", claim.spell()));
                assert_eq!((size.states, size.transitions), (edges.len() as u128, edges.iter().sum()), "{case}");
                assert_eq!(&(&satisfying(verdict) & &counted), meaning, "{case}");
                assert_eq!(verdict.holds(), Some((&System::initial() & &counted).is_subset(meaning)), "{case}");
            }
            compared += 1;
            fair += usize::from(system.is_fair);
            dead += usize::from(edges.contains(&0));
        }
    }
    assert!(compared > 100 && fair > 10 && dead > 10, "{compared}, {fair}, {dead}");
}

#[test]
fn a_formula_must_hold_in_every_initial_state() {
    for engine in [Engine::Explicit, Engine::Symbolic] {
        let verdicts = Asking::own(THIEF).run(engine).unwrap();
        assert_eq!(Vec::from_iter(verdicts.iter().map(Verdict::holds)), [Some(true), Some(false)]);
        // Half of 1 is more than 0, so two of the four codes open the door.
        assert_eq!(verdicts[0].size.unwrap().states, 6);
        let given = Asking { formula: Some("Environment.code > 0 <-> <<Thief>> F inside"), ..Asking::own(THIEF) };
        assert_eq!(given.one(engine).holds(), Some(true));
    }
    assert_eq!(read(THIEF).model.initial_states().len(), 4);
}

#[test]
fn an_overflow_that_a_run_reaches_is_a_concern() {
    let text = THIEF.replace("open = true if", "open = true and code = code + 1 if");
    let verdict = Asking { formula: Some("AG true"), ..Asking::own(&text) }.one(Engine::Auto);
    assert!(
        verdict.decision.unwrap().concerns[0]
            .message
            .starts_with("model:7: a reachable step computes a value out of range")
    );
}

#[test]
fn what_only_fairness_makes_true_is_not_in_doubt() {
    let formulas = "Fairness inside; end Fairness Formulae AF inside; end Formulae";
    let text = format!("{}{formulas}", &THIEF[..THIEF.find("Formulae").unwrap()]);
    for engine in [Engine::Explicit, Engine::Symbolic] {
        let decision = Asking::own(&text).one(engine).decision.unwrap();
        assert!(decision.evidence.holds && decision.concerns.is_empty(), "{:?}", decision.concerns);
    }
}

#[test]
fn no_diner_learns_who_has_paid() {
    for (diners, engine) in [(3, Engine::Explicit), (3, Engine::Symbolic), (12, Engine::Auto)] {
        let mut bytes = Vec::new();
        dining::write(&mut bytes, diners).unwrap();
        let text = String::from_utf8(bytes).unwrap();
        assert!(diners != 3 || text == include_str!("../../../../examples/dining/three.ispl"));
        for verdict in Asking::own(&text).run(engine).unwrap() {
            assert_eq!(verdict.size.unwrap().states, (2 * (diners as u128 + 1)) << diners);
            let decision = verdict.decision.unwrap();
            assert!(decision.evidence.holds && decision.concerns.is_empty() && decision.remarks.is_empty());
        }
        // One who also sees the third coin can work out what the second diner should have said.
        let peeking = text.replace("{coin1, coin2}", "{coin1, coin2, coin3}");
        assert_eq!(Asking::own(&peeking).run(engine).unwrap()[0].holds(), Some(false));
    }
}

#[test]
fn mistakes_and_unsupported_constructs_are_named_with_their_line() {
    let deep = format!("{}inside;", "!".repeat(500));
    for (old, new, message, line) in [
        ("<g> F inside;", "LTL G inside;", "`LTL` formulas of ISPL are not supported", 20),
        ("<g> F inside;", "CTL* A(G F inside);", "`CTL*` formulas", 20),
        ("end Groups", "end Groups Fairness inside; end Fairness", "ATL under `Fairness`", 20),
        ("end Groups", "end Groups Fairness EF inside; end Fairness", "not supported in `Fairness`", 19),
        ("<g> F inside;", "<h> F inside;", "no group `h`", 20),
        ("<g> F inside;", "K(Thief, outside);", "no condition `outside`", 20),
        ("<g> F inside;", &deep, "nested more than 48 deep", 20),
        ("  Lobsvars = {code};", "", "`Thief` does not see `code`", 14),
        ("open = true if", "code = 3 if", "a number from -1 to 2", 7),
        ("open = true if", "open = 1 if", "a condition or a Boolean", 7),
        ("(mood = rash)", "mood = rush", "`rush` is not one of calm, rash", 15),
        ("(mood = rash)", "Environment.open = true", "expected an assignment", 15),
        ("Other : {rest}", "Action = pick : {rest}", "can read an action", 14),
        ("Other : {rest}", "Other : {nap}", "no action `nap`", 14),
        ("-1..2", "0..99999999", "from 1 to 65,536 values", 4),
        ("{calm, rash}", "{calm, calm}", "comes twice", 11),
        ("Thief.mood = calm", "Environment.open = true", "no state meets `InitStates`", 18),
        ("end Obsvars", "end Vars", "expected `Obsvars`, but found `Vars`", 3),
    ] {
        let error = Asking::own(&THIEF.replace(old, new)).run(Engine::Auto).err().unwrap();
        assert!(error.message.contains(message) && error.span.line() == line, "{error}");
    }
}

#[test]
fn a_damaged_file_gets_a_verdict_or_an_error_at_one_of_its_lines() {
    let words: Vec<&str> = THIEF.split_inclusive([' ', '\n']).collect();
    for seed in 0..400 {
        let (mut rng, mut damaged) = (Rng::with_seed(seed), words.clone());
        damaged[rng.usize(0..words.len())] = if rng.bool() { "" } else { words[rng.usize(0..words.len())] };
        match Asking::own(&damaged.concat()).run(Engine::Symbolic) {
            Ok(verdicts) => assert!(verdicts.iter().all(|verdict| verdict.holds().is_some())),
            Err(error) => assert!((1..=22).contains(&error.span.line()), "{error}"),
        }
    }
}
