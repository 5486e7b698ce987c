use std::sync::Arc;

use hypermon_strategy::{Error, GaveUp, Limit, Limits, Model, ModelBuilder, Move, Options};

use crate::ability::satisfiability_game;
use crate::{checked, read, try_check, try_read};

fn gave_up<T>(result: Result<T, Error>) -> GaveUp {
    match result {
        Err(Error::GaveUp(gave_up)) => gave_up,
        _ => panic!("the limit was not reached"),
    }
}

fn with_work(steps: u64) -> Options {
    Options { limits: Limits { work: Some(steps), ..Limits::default() }, ..Options::default() }
}

#[test]
fn an_unbounded_counter_is_named() {
    let text = "Agent A: PERSISTENT: [n] init a tick: a -> a [n := n + 1]";
    let by_states = gave_up(try_read(text, &Limits { states: 100, ..Limits::default() }));
    assert!(by_states.limit == Limit::States && by_states.reason.contains("`n` can take very many"), "{by_states}");
    assert_eq!(gave_up(try_read(text, &Limits { memory: 1 << 20, ..Limits::default() })).limit, Limit::Memory);
    assert_eq!(gave_up(try_read("des (0, 0, 4000000000)", &Limits::default())).limit, Limit::States);
}

#[test]
fn a_hard_search_gives_up_rather_than_guess() {
    const HOLES: usize = 11;
    let mut clauses: Vec<Vec<_>> =
        (0..=HOLES).map(|pigeon| (0..HOLES).map(|hole| (pigeon * HOLES + hole, true)).collect()).collect();
    for seat in 0..HOLES * (HOLES + 1) {
        clauses.extend((seat % HOLES..seat).step_by(HOLES).map(|other| vec![(seat, false), (other, false)]));
    }
    let model = satisfiability_game(&clauses);
    let reason = gave_up(try_check(&model, "<<a>> F won", &with_work(3_000_000))).reason;
    assert_eq!(&*reason, "the search for a strategy needs more than 3,000,000 steps of work");
    assert!(
        gave_up(try_check(&model, "<<a>> rules(40) F won", &with_work(500_000)))
            .reason
            .starts_with("the search for rules")
    );
    let cramped = Options { limits: Limits { memory: 1000, ..Limits::default() }, ..Options::default() };
    assert_eq!(gave_up(try_check(&model, "AF won", &cramped)).limit, Limit::Memory);
}

/// A corridor in which the agent sees only the floor's colour. It is numbered against its direction, has a side
/// room for every step, and a hub leads everywhere.
fn corridor(length: i64) -> Arc<Model> {
    let mut builder = ModelBuilder::new(["at", "colour"]);
    let agent = builder.agent("a", &[1]);
    builder.resources(1);
    let rooms: Vec<u32> = (0..length).map(|at| builder.state(&[at.into(), (at % 2).into()])).collect();
    let [pit, hub] = ["pit", "hub"].map(|name| builder.state(&[name.into(), name.into()]));
    for pair in rooms.windows(2) {
        let (on, off) =
            if pair[1] % 2 == 0 || pair[1] == length as u32 / 2 + 1 { ("left", "right") } else { ("right", "left") };
        builder.edge(pair[1], &Move { choices: &[(agent, on)], ..Move::default() }, pair[0]);
        builder.edge(pair[1], &Move { choices: &[(agent, off)], ..Move::default() }, pit);
        builder.edge(hub, &Move::default(), pair[1]);
    }
    Arc::new(builder.build())
}

#[test]
fn work_is_about_linear_and_nothing_recurses_on_a_long_model() {
    const LENGTH: usize = 10_000;
    let (model, options) = (corridor(LENGTH as i64), with_work(500 * LENGTH as u64));
    for (formula, satisfying) in [
        ("EF at == 0", LENGTH + 1),
        ("<<a>> F at == 0", LENGTH / 2 + 1),
        ("mu Z. at == 0 | <*> Z", LENGTH + 1),
        ("<<a>> budget(1) F at == 0", LENGTH + 1),
        ("cut(1) F at == 0", LENGTH + 1),
        ("degree(<<a>> F at == 0) == 1", LENGTH + 1),
        ("<<a>> [[]] F at == 0", LENGTH + 1),
    ] {
        let checked = checked(&model, formula, &options);
        assert_eq!(checked.satisfying().len(), satisfying, "{formula}");
        assert!(checked.evidence(LENGTH as u32 / 2).to_string().lines().count() < 80);
    }
}

#[test]
fn the_deepest_formula_fits_a_thread_stack() {
    let model = read("Agent A: INITIAL: [p := 1] init a go: a -> a").model;
    for (prefix, times) in [("AX ", 198), ("K[A] ", 198), ("<<A>> F ", 99), ("mu Z. ", 198), ("!<go> ", 98)] {
        assert!(
            !checked(&model, &format!("{}p", prefix.repeat(times)), &Options::default()).evidence(0).reasons.is_empty()
        );
    }
    let nested =
        format!("Agent A: INITIAL: [p := 1] init a FORMULA: [] {}p{}", "!&K_A(p && ".repeat(48), ")".repeat(48));
    assert!(read(&nested).formula.is_some());
}

#[test]
fn an_empty_model_still_validates_a_formula() {
    let mut builder = ModelBuilder::new(["p"]);
    builder.agent("a", &[0]);
    builder.resources(1);
    let model = Arc::new(builder.build());
    let every_logic = "<<a>> F K[a] p & H[a](p) > 1 & (nu Z. [*] Z) & <<a>> budget(1) G p & <<a>> rules(2) X p \
        & cut(1) G p & [[a]] <<>> F p & degree(EF p) > 0";
    assert!(checked(&model, every_logic, &Options::default()).violating().is_empty());
    assert!(matches!(try_check(&model, "p & AG typo", &Options::default()), Err(Error::Invalid(_))));
}
