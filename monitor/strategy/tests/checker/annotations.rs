//! Mistakes in the sections and operators that only some logics use, and the limits on those logics.

use hypermon_strategy::{Error, Limit, Limits, Options};

use crate::sheet::Sheet;
use crate::{example, holds, read, try_check, try_read};

fn assert_refused<T>(outcome: Result<T, Error>, case: &str, words: &str, place: &str) {
    let Err(Error::Invalid(error)) = outcome else { panic!("{case} was accepted") };
    assert!(error.to_string().contains(words) && error.span.as_str() == place, "{case}: {error}");
}

#[test]
fn a_mistake_in_a_section_is_pointed_at() {
    let capacities =
        |actions: &str| format!("Capacities\nc d\nCapacities_assignment\n1 1\nActions_for_capacities\n{actions}");
    for (lines, more, words, place) in [
        ("0 1", "", "a source, a target", "0 1"),
        ("0 7 a", "", "no state `7`", "7"),
        ("0 1 cost=3", "", "one joint action", "cost=3"),
        ("0 1 a price=3", "", "expected `cost=`", "price=3"),
        ("0 1 a chance=1.5", "", "from 0 to 1", "chance=1.5"),
        ("0 1 a chance=0.5\n0 0 b chance=0.4", "", "less than 1", "a"),
        ("0 1 a chance=1\n1 1 b", "", "needs a `chance=`", "b"),
        ("0 1 a chance=0.5\n0 1 a chance=0.5", "", "listed twice", "a"),
        ("0 1 a clocks=x<1", "", "needs a `Clocks`", "x<1"),
        ("0 1 a clocks=y<1", "Clocks\nx", "no clock `y`", "y<1"),
        ("0 1 a clocks=x<1.5", "Clocks\nx", "whole number", "x<1.5"),
        ("0 1 a clocks=x=1", "Clocks\nx", "a reset such as", "x=1"),
        ("0 1 a", "Clocks\nx\nInvariants\nx>1\n-", "only upper bounds", "x>1"),
        ("0 1 a", "Clocks\nx\nClock_constraints\nx>1 0\n0 0", "no transition", "x>1"),
        ("0 1 a", "Clocks\nx p", "name of a clock", "p"),
        ("0 1 a", "Wallets\n0: 5", "no line for `1`", "Wallets"),
        ("0 1 a", "Wallets\n0: 5\n1: -5", "a balance is", "-5"),
        ("0 1 D9", "Wallets\n0: 5\n1: 5", "afford no joint action", "D9"),
        ("0 1 a", &capacities("c a\ne a"), "no capacity `e`", "e"),
        ("0 1 a", &capacities("c a"), "as `d`, agent `1` has no action", "Actions_for_capacities"),
        ("0 1 a\n0 0 b", &capacities("c a\nd a"), "allows `b`", "Actions_for_capacities"),
    ] {
        let text = Sheet { p: vec![false; 2], q: vec![false; 2] }.text(1, [lines.to_owned()], more);
        assert_refused(try_read(&text, &Limits::default()), &text, words, place);
    }
}

#[test]
fn a_mistake_in_an_operator_is_pointed_at() {
    for (file, formula, words, place) in [
        ("accomplices.cgs", "cut(3) <<alice>> G !stolen", "play against the goal", "cut(3) <<alice>>"),
        ("segments.cgs", "cut(3) rules(0) G records", "from 1 to 1000", "rules(0)"),
        ("segments.cgs", "chance(< 0.5) F records", "no probabilities", "chance(< 0.5) F records"),
        ("exploits.cgs", "chance(< 2) F on_server", "from 0 to 1", "chance(< 2) F on_server"),
        ("exploits.cgs", "chance(< x) F on_server", "end it with a number", "x"),
        ("exploits.cgs", "clock t: AF t < 3", "no clocks", "clock t: AF t < 3"),
        ("response.cgs", "AF x + 1 < 3", "whole number", "x + 1 < 3"),
        ("response.cgs", "clock x: AF caught", "already", "x"),
        ("response.cgs", "mu Z. <*> Z", "not defined on a model with clocks", "mu Z. <*> Z"),
        ("patrol.cgs", "wallet(guard, > 0)", "`wallet_guard`", "guard"),
        ("patrol.cgs", "<<guard>> capable F at_yard", "no capacities", "<<guard>> capable F at_yard"),
        ("probing.cgs", "EF K[analyst] visitor is human", "in a `capable` goal", "visitor is human"),
        ("probing.cgs", "<<>> capable F K[analyst] visitor is humane", "did you mean `human`", "humane"),
        ("probing.cgs", "<<>> capable F K[analyst] (done & visitor is human)", "cannot be mixed", "done"),
        ("patrol.cgs", "bind(guard: x) F at_yard", "no strategy `x`", "x"),
        ("patrol.cgs", "exists x: EF at_yard", "no agent plays", "x"),
        ("patrol.cgs", "exists x: bind(guard: x) at_yard", "expected a goal", "at_yard"),
        ("patrol.cgs", "exists x: bind(guard: x, thief: x) F at_yard", "cannot share", "x"),
    ] {
        assert_refused(try_check(&example(file), formula, &Options::default()), formula, words, place);
    }
}

#[test]
fn no_word_is_reserved() {
    let words = ["Clocks", "chance", "wallet", "clock", "bind", "exists", "capable", "steps", "is"];
    let rest = "Name_State\nWallets\nInitial_State\nWallets\nNumber_of_agents\n1\nTransition\na";
    let text = format!("{rest}\nAtomic_propositions\n{}\nLabelling\n{}", words.join("\n"), "1 ".repeat(words.len()));
    let model = read(&text).model;
    for word in words {
        assert!(holds(&model, &format!("{word} & <<1>> ({word} U {word}) & AG {word} & E F {word}")), "{word}");
    }
}

#[test]
fn the_deepest_formulas_fit_a_thread_stack() {
    for (file, first, prefix, times, last) in [
        ("patrol.cgs", "", "AG F ", 99, "at_yard"),
        ("patrol.cgs", "A ", "!", 196, "F at_yard"),
        ("patrol.cgs", "exists x: ", "bind(guard: x) X ", 98, "at_yard"),
        ("patrol.cgs", "", "exists x: bind(guard: x) X ", 66, "true"),
        ("response.cgs", "", "AX ", 198, "caught"),
        ("crowdfunding.cgs", "", "<<bob: wallet(bob, > 0)>> X ", 99, "goal_met"),
        ("probing.cgs", "<<>> capable F ", "!", 194, "K[analyst] visitor is human"),
    ] {
        let checked =
            crate::checked(&example(file), &format!("{first}{}{last}", prefix.repeat(times)), &Options::default());
        assert!(!checked.evidence(0).reasons.is_empty(), "{prefix}");
    }
}

#[test]
fn each_logic_stops_at_the_limits() {
    for (file, formula) in [
        ("accomplices.cgs", "cut(3) [[alice, bob]] G !stolen"),
        ("segments.cgs", "cut(2) rules(2) G !(records | machines)"),
        ("exploits.cgs", "cut(3) chance(< 0.1) F on_server"),
        ("response.cgs", "clock t: cut(2) F (caught & t <= 3)"),
        ("probing.cgs", "<<gateway>> capable F K[analyst] visitor is human"),
        ("patrol.cgs", "<<guard>> G F at_vault"),
        ("patrol.cgs", "exists x: forall rules(2) y: bind(guard: x, thief: y) G F at_vault"),
    ] {
        let usual = Limits::default();
        for (limits, limit) in
            [(Limits { work: Some(20), ..usual }, Limit::Work), (Limits { memory: 1, ..usual }, Limit::Memory)]
        {
            let outcome = try_check(&example(file), formula, &Options { limits, ..Options::default() });
            assert!(matches!(outcome, Err(Error::GaveUp(gave_up)) if gave_up.limit == limit), "{formula}");
        }
    }
}
