use std::sync::Arc;

use fastrand::Rng;
use hypermon_specs::Value;
use hypermon_strategy::{Model, ModelBuilder, Move, Options, PathEnd, Strategies};

use crate::plain::{Plain, Strategy, cases, names};
use crate::{checked, truths};

#[test]
fn verdicts_match_enumeration_and_every_strategy_shown_wins() {
    let (mut searched, mut stalled) = (0, 0);
    for (mut rng, goal) in cases(900) {
        let (states, team) = (rng.usize(2..10), [&[0][..], &[0], &[0, 1], &[1, 0], &[]][rng.usize(0..5)]);
        let actions = if team.len() > 1 { 2 } else { 3 };
        let plain =
            if rng.bool() { Plain::random(&mut rng, states, actions) } else { Plain::maze(&mut rng, 5 + states) };
        let (dual, subjective, may_stall) = (rng.u8(0..4) == 0, rng.u8(0..4) == 0, rng.bool());
        let formula = if dual { format!("[[{}]] {goal}", names(team)) } else { format!("<<{}>> {goal}", names(team)) };
        let options = Options {
            subjective,
            strategies: if may_stall { Strategies::Any } else { Strategies::Owned },
            ..Options::default()
        };
        let checked = checked(&plain.build(), &formula, &options);

        let is_start = |state, other| {
            state == other || subjective && team.iter().any(|&at| plain.views[at][state] == plain.views[at][other])
        };
        let wins_from = |won: &Vec<bool>, state| plain.states().all(|other| won[other] || !is_start(state, other));
        let all = |fixed: &Strategy, may_stall| -> Vec<_> {
            plain.strategies(team, fixed).iter().map(|strategy| plain.wins(strategy, goal, dual, may_stall)).collect()
        };
        let (allowed, flowing) = (all(&Strategy::new(), may_stall), all(&Strategy::new(), false));
        for state in plain.states() {
            let can = allowed.iter().any(|won| wins_from(won, state));
            let evidence = checked.evidence(state as u32);
            let context = format!("{formula} in {state} with {options:?} on {plain:?}\n{evidence}");
            assert_eq!(evidence.holds, can != dual, "{context}");
            plain.assert_runs_are_real(&evidence);
            searched += usize::from(evidence.reasons[0].summary.contains("look the same"));
            if let Some(shown) = &evidence.reasons[0].strategy {
                assert_eq!(shown.only_by_stalling, !flowing.iter().any(|won| wins_from(won, state)), "{context}");
                stalled += usize::from(shown.only_by_stalling);
                let completions = all(&plain.strategy_in(&evidence), shown.only_by_stalling);
                assert!(completions.iter().all(|won| wins_from(won, state)), "{context}");
            }
        }
    }
    assert!(searched > 50 && stalled > 10, "the cases are too easy: {searched} searched, {stalled} stalled");
}

#[test]
fn a_counterexample_misses_the_goal() {
    for (mut rng, _) in cases(200) {
        let plain = Plain::random(&mut rng, 7, 2);
        let model = plain.build();
        for (formula, is_lasso) in [("AG p", false), ("AF p", true)] {
            let checked = checked(&model, formula, &Options::default());
            for state in checked.violating().iter() {
                let evidence = checked.evidence(state);
                let path = evidence.reasons[0].path.as_ref();
                let targets = path.iter().flat_map(|path| &path.steps).map(|step| step.edge.target);
                let labels: Vec<bool> =
                    [state].into_iter().chain(targets).map(|state| plain.p[state as usize]).collect();
                if is_lasso {
                    assert!(!labels.contains(&true) && path.unwrap().end != PathEnd::Decided, "{evidence}");
                } else {
                    assert_eq!(labels.iter().position(|holds| !holds), Some(labels.len() - 1), "{evidence}");
                }
            }
        }
    }
}

#[test]
fn ctl_is_atl_without_agents_and_operators_nest() {
    for (mut rng, _) in cases(60) {
        let mut plain = Plain::random(&mut rng, 7, 2);
        let (model, options) = (plain.build(), Options::default());
        let truths = |formula| truths(&checked(&model, formula, &options));
        assert_eq!(truths("EF p"), truths("!AG !p"));
        assert_eq!(truths("E(q U p)"), truths("[[]] (q U p)"));
        assert_eq!(truths("A(q U p) <-> AF p & A(q W p)"), [true; 7]);
        assert_eq!(truths("EX p -> q"), truths("<<>> X !p | q"));
        let nested = truths("<<a>> G <<b>> F K[a] p");
        plain.p = truths("<<b>> F K[a] p");
        assert_eq!(nested, crate::truths(&checked(&plain.build(), "<<a>> G p", &options)));
    }
}

/// The opponent picks a clause. The team sees only which variable it is asked for, and must satisfy the clause.
pub fn satisfiability_game(clauses: &[Vec<(usize, bool)>]) -> Arc<Model> {
    let mut builder = ModelBuilder::new(["clause", "variable", "won"]);
    let team = builder.agent("a", &[1]);
    let start = builder.state(&[Value::Null, Value::Null, false.into()]);
    let [won, lost] = [true, false].map(|won| builder.state(&["end".into(), Value::Null, won.into()]));
    builder.initial(start);
    for (number, clause) in (0i64..).zip(clauses) {
        let mut next = lost;
        for &(variable, sign) in clause {
            let state = builder.state(&[number.into(), (variable as i64).into(), false.into()]);
            for (value, action) in [(true, "yes"), (false, "no")] {
                let step = Move { choices: &[(team, action)], ..Move::default() };
                builder.edge(state, &step, if value == sign { won } else { next });
            }
            next = state;
        }
        builder.edge(start, &Move::default(), next);
    }
    Arc::new(builder.build())
}

#[test]
fn the_search_decides_satisfiability() {
    let mut satisfiable = 0;
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut clause = |_| rng.choose_multiple(0..10, 3).into_iter().map(|variable| (variable, rng.bool())).collect();
        let clauses: Vec<Vec<(usize, bool)>> = (0..48).map(&mut clause).collect();
        let satisfies =
            |bits: u32| clauses.iter().all(|clause| clause.iter().any(|&(at, sign)| (bits >> at & 1 == 1) == sign));
        let expected = (0..1 << 10).any(satisfies);
        assert_eq!(
            checked(&satisfiability_game(&clauses), "<<a>> F won", &Options::default()).satisfying().contains(0),
            expected
        );
        satisfiable += usize::from(expected);
    }
    assert!((5..35).contains(&satisfiable));
}
