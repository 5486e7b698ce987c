//! Mistakes that make a check pass, and sound passes that must stay calm.

use hypermon_specs::ConcernKind::{self, *};
use hypermon_specs::Value;
use hypermon_specs::logic::ModelFormula;
use hypermon_strategy::{Mistake, Model, ModelBuilder, Options, Question, StateSet, check, forgetting, review};
use std::sync::Arc;

use crate::read;

const BOOTH: &str = "Agent Voter:
PERSISTENT: [vote]
init home
red: home -> voted [vote := 1]
blue: home -> voted [vote := 2]
shared[2] hand_red: voted [vote == 1] -> finished
shared[2] hand_blue: voted [vote == 2] -> finished
Agent Clerk:
PERSISTENT: [slips]
init waiting
shared[2] hand_red: waiting -> closed [slips := slips + 1]
shared[2] hand_blue: waiting -> closed [slips := slips + 1]
";
const SECRET: &str = r#"AG (Voter == "finished" -> !K[Clerk] vote == 1)"#;

fn reviewed(model: &Arc<Model>, formula: &str, states: &StateSet) -> Vec<Mistake> {
    let formula = ModelFormula::parse("formula", formula).unwrap();
    let holds = check(model, &formula, states, &Options::default()).unwrap().violating().is_empty();
    assert!(holds, "`{}` does not pass", formula.text());
    review(model, &Question { formula: &formula, states, holds }, &Options::default())
}

fn of_file(text: &str, formula: &str) -> Vec<Mistake> {
    let model = read(text).model;
    reviewed(&model, formula, &model.initial_states())
}

/// Each row is a page, what it shows, and the vote.
fn of_log(rows: &[[&str; 3]], formula: &str) -> Vec<Mistake> {
    let mut builder = ModelBuilder::new(["page", "screen", "vote"]);
    builder.agent("spy", &[0, 1]);
    for row in rows {
        builder.state(&row.map(|cell| if cell.is_empty() { Value::Null } else { cell.into() }));
    }
    let model = Arc::new(builder.build());
    reviewed(&model, formula, &model.all_states())
}

#[track_caller]
fn assert_first(mistakes: &[Mistake], kind: ConcernKind, text: &str) {
    assert!(
        mistakes.first().is_some_and(|first| first.kind == kind && first.message.contains(text)),
        "{text}: {mistakes:#?}"
    );
}

#[test]
fn a_slip_in_the_formula_is_named() {
    for (formula, kind, text) in [
        (r#"AG (Voter == "Finished" -> !K[Clerk] vote == 1)"#, ImpossibleValue, r#"did you mean "finished"?"#),
        (r#"AG Clerk != "bribed""#, ImpossibleValue, r#"write one of "waiting", "closed""#),
        (r#"AG !K[Clerk] vote == "red""#, TypeMismatch, "compares a number with text"),
        ("AG vote != true", TypeMismatch, "`vote` is one of 0, 1, 2"),
        ("AG Voter != vote", TypeMismatch, "compares text with a number"),
        ("AG Voter", TypeMismatch, "always counts as true"),
        ("AG !(K[Clerk] vote == 1 | K[Clerk] vote == 3)", ImpossibleValue, "`vote` is never 3"),
        ("AG !K[Clerk] vote > 2", TrivialQuestion, "never true"),
        ("AG (slips > 1 -> vote == 0)", FalsePremise, "`slips > 1` never holds"),
        ("AG (slips <= 1 | K[Clerk] vote == 1)", FalsePremise, "`slips <= 1` always holds"),
        (r#"Voter == "finished" -> K[Clerk] vote == 1"#, FalsePremise, "in the initial state"),
        ("AG vote == 1 -> slips == 1", FalsePremise, "binds tighter"),
        ("!K[Voter] vote == 1", TrivialQuestion, "write `AG (...)`"),
        ("slips == 0", TrivialQuestion, "only of the initial state"),
        ("AG H[Voter](vote) >= 0", TrivialQuestion, "0 bits"),
        ("AG [Red] false", NearMiss, "did you mean `red`?"),
        ("AG [bribe] slips == 7", FalsePremise, "the model has red, blue"),
    ] {
        assert_first(&of_file(BOOTH, formula), kind, text);
    }
}

#[test]
fn a_slip_in_the_model_is_named_with_its_line() {
    for (right, wrong, kind, text) in [
        ("hand_red: waiting", "handred: waiting", LonelyEvent, "model:6: `hand_red` needs 2 agents"),
        ("shared[2] hand_red: waiting", "hand_red: waiting", LonelyEvent, "put `shared[2]` before Clerk's"),
        ("hand_red: waiting", "hand_red: wating", Unreachable, "model:11: Clerk never reaches `wating`"),
        ("[vote == 1] -> finished", "[vote == 1] -> finshed", NearMiss, "`finished` and `finshed`"),
        ("[slips := slips", "[slip := slips", NearMiss, "did you mean `slips`?"),
        ("[vote == 1]", "[voet == 1]", UnsetValue, "did you mean `vote`?"),
        ("[vote == 1]", "[slips == 1]", UnsetValue, "reads only its own"),
        ("PERSISTENT: [slips]", "LOCAL: [slips]", UnsetValue, "list it in Clerk's `PERSISTENT`"),
        ("[vote == 1]", "[vote == 3]", ImpossibleValue, "nothing sets `vote` to 3"),
        ("[vote == 1]", "[vote > 2]", DeadTransition, "`vote > 2` never holds at `voted`"),
        ("hand_red: waiting", "hand_red: closed", DeadTransition, "together with Clerk"),
    ] {
        let model = BOOTH.replacen(right, wrong, 1);
        assert_first(&of_file(&model, "AG vote < 3"), kind, text);
    }
    let forgetful = BOOTH.replace("PERSISTENT: [vote]", "");
    assert_first(&of_file(&forgetful, SECRET), TrivialQuestion, "`PERSISTENT`");
    assert_first(&of_file(&forgetful, "AF vote"), UnsetValue, "counts as true");
    assert_first(
        &of_file(&BOOTH.replace("[slips]", "[slips, leak]"), "AG leak == 0"),
        ImpossibleValue,
        "changes `leak`",
    );
}

#[test]
fn agents_that_wait_for_each_other_are_found() {
    let model = "Agent A: init a0 shared[2] x: a0 -> a1 shared[2] y: a1 -> a2
                 Agent B: init b0 shared[2] y: b0 -> b1 shared[2] x: b1 -> b2";
    assert_first(&of_file(model, "AG true"), DeadTransition, "A's `x` never fires");
}

#[test]
fn forbidding_what_never_happens_is_sound() {
    for formula in [SECRET, "AG vote != 3", "!EF slips > 1", "AG [bribe] false", "AG (vote == 3 -> false)", "vote < 3"]
    {
        assert_eq!(of_file(BOOTH, formula), [], "{formula}");
    }
    let alarmed = format!(
        "{BOOTH} stuffed: closed [slips > 1] -> alarmed  shared[2] ring: alarmed -> alarmed
         Agent Police: PERSISTENT: [called] init idle  shared[2] ring: idle -> busy [called := 1]"
    );
    for formula in [r#"AG Clerk != "alarmed""#, "AG !called", "!EF called == 1"] {
        assert_eq!(of_file(&alarmed, formula), [], "{formula}");
    }
    assert_first(&of_file(&alarmed, SECRET), DeadTransition, "`stuffed` never fires");
}

#[test]
fn listed_models_are_reviewed() {
    let game = |rows: &str, labels: &str| {
        format!(
            "Transition\n{rows}\nName_State\nsafe lost\nInitial_State\nsafe\nAtomic_propositions\nbad\nLabelling\n{labels}\nNumber_of_agents\n1"
        )
    };
    assert_eq!(of_file(&game("A B\n0 A", "0\n1"), "<<1>> G !bad"), []);
    assert_first(&of_file(&game("A 0\nA A", "0\n1"), "AG !bad"), Unreachable, "the state lost");
    assert_first(&of_file(&game("A B\n0 A", "0\n0"), "AG !bad"), ImpossibleValue, "`Labelling`");
    assert_first(&of_file(&game("A B\n0 A", "0\n1"), "AG bad != true"), TypeMismatch, "true or false");

    assert_eq!(of_file("des (0, 1, 5)\n(0, \"put(1)\", 1)", "AG [drop] false"), []);
    assert_first(&of_file("des (0, 1, 2)\n(0, \"put(1)\", 1)", "AG [put] false"), NearMiss, "`put(1)`");
    assert_first(&of_file("des (0, 2, 3)\n(0, a, 1)\n(2, leak, 1)", "AG [leak] false"), Unreachable, "the state 2");
}

#[test]
fn an_observed_model_may_lack_a_value_but_not_nearly_have_it() {
    let log = [["ballot", "-", "A"], ["ballot", "-", "B"], ["receipt", "A", "A"], ["receipt", "B", "B"]];
    let sound = r#"page == "ballot" -> !(K[spy] vote == "A" | K[spy] vote == "abstain")"#;
    for formula in [r#"page != "admin""#, r#"page == "ballot" -> H[spy](vote) >= 1"#, "vote != null", sound] {
        assert_eq!(of_log(&log, formula), [], "{formula}");
    }
    assert_first(&of_log(&log, r#"page != "reciept""#), NearMiss, r#"did you mean "receipt"?"#);
    assert_first(&of_log(&log, r#"page == "end" -> H[spy](vote) >= 1"#), FalsePremise, r#"one of "ballot", "receipt""#);
    assert_first(&of_log(&log, "!K[spy] vote == 1"), TypeMismatch, "compares text with a number");

    assert_first(&of_log(&[["a", "", "A"], ["a", "", "B"]], "H[spy](vote) >= 1"), UnsetValue, "`screen` is null");
    assert_first(&of_log(&[["a", "A", "A"], ["a", "A", ""]], "H[spy](vote) >= 1"), UnsetValue, "may have no value");
    let dropped = [["ballot", "-", "A"], ["receipt", "A", ""]];
    assert_first(&of_log(&dropped, r#"page == "receipt" -> !K[spy] vote == "A""#), TrivialQuestion, "latest");
}

#[test]
fn only_a_question_about_knowledge_says_that_agents_forget() {
    let remark = |formula| forgetting(&read(BOOTH).model, &ModelFormula::parse("formula", formula).unwrap());
    assert!(remark(SECRET).unwrap().starts_with("agents forget: Clerk knows only"));
    assert_eq!(remark("AG vote < 3"), None);
}

#[test]
fn a_query_that_is_passed_over_is_named() {
    for query in ["FORMULA: [] vote < 3, vote < 1", "FORMULA: [] vote < 1\nFORMULA: [] vote < 3"] {
        assert_first(&read(&format!("{BOOTH}{query}")).formula_mistakes, UncheckedFormula, "model:13: only the");
    }
}
