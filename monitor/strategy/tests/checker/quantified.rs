use std::collections::BTreeSet;

use fastrand::Rng;
use hypermon_strategy::Options;

use crate::ltl::{Lasso, Ltl};
use crate::plain::{Plain, Strategy, cases};
use crate::rules::{lists, picks};
use crate::{checked, example, holds, truths};

/// A quantifier as written, and the strategies that it ranges over.
struct Range {
    text: String,
    universal: bool,
    strategies: Vec<Strategy>,
}

impl Range {
    fn random(rng: &mut Rng, plain: &Plain, agent: usize, is_natural: bool) -> Self {
        let (universal, size) = (rng.bool(), rng.usize(1..3));
        let word = if universal { "forall" } else { "exists" };
        if !is_natural {
            return Self { text: word.to_owned(), universal, strategies: plain.strategies(&[agent], &Strategy::new()) };
        }
        let strategies = BTreeSet::from_iter((1..=size).flat_map(lists).map(|list| picks(plain, &[agent], &[list])));
        Self { text: format!("{word} rules({size})"), universal, strategies: strategies.into_iter().collect() }
    }

    fn holds(&self, body: impl Fn(&Strategy) -> bool) -> bool {
        if self.universal { self.strategies.iter().all(body) } else { self.strategies.iter().any(body) }
    }
}

fn play(plain: &Plain, of_a: &Strategy, of_b: &Strategy, state: usize) -> Lasso {
    let pick = |strategy: &Strategy, agent: usize, state: usize| strategy[&(agent, plain.views[agent][state])];
    // A concurrent model lists its edges by state, then by the actions of `a` and `b`.
    Lasso::after(&[state], |state| plain.edges[4 * state + 2 * pick(of_a, 0, state) + pick(of_b, 1, state)].to)
}

fn compare_with_enumeration(is_natural: bool, states: usize) {
    let mut verdicts = [0; 2];
    for (mut rng, _) in cases(1000) {
        let mut plain = Plain::concurrent(&mut rng, states);
        plain.views = [(); 3].map(|()| plain.states().map(|_| rng.usize(0..4)).collect());
        let [x, y, z] = [0, 1, 0].map(|agent| Range::random(&mut rng, &plain, agent, is_natural));
        let [first, second] = [(); 2].map(|()| Ltl::goal(&mut rng, 2));
        let meets =
            |goal: &Ltl, a: &Strategy, b: &Strategy, state| goal.holds(&play(&plain, a, b, state), &plain.p, &plain.q);
        let shape = rng.usize(0..3);
        let body = match shape {
            0 => format!("bind(a: x, b: y) {first}"),
            1 => format!("{} z: bind(a: z, b: y) {first} -> bind(a: x, b: y) {second}", z.text),
            _ => format!("bind(a: x, b: y) F ({} z: bind(a: z) {first})", z.text),
        };
        let means = |a: &Strategy, b: &Strategy, state| match shape {
            0 => meets(&first, a, b, state),
            1 => z.holds(|other| !meets(&first, other, b, state) || meets(&second, a, b, state)),
            _ => play(&plain, a, b, state).0.iter().any(|&later| z.holds(|other| meets(&first, other, b, later))),
        };
        let formula = format!("{} x: {} y: {body}", x.text, y.text);
        let checked = checked(&plain.build(), &formula, &Options::default());
        let expected: Vec<bool> = plain.states().map(|state| x.holds(|a| y.holds(|b| means(a, b, state)))).collect();
        assert_eq!(truths(&checked), expected, "{formula} on {plain:?}");
        verdicts[usize::from(expected[0])] += 1;

        let evidence = checked.evidence(0);
        plain.assert_runs_are_real(&evidence);
        if !is_natural {
            let completions = plain.strategies(&[0], &plain.strategy_in(&evidence));
            assert!(completions.iter().all(|a| y.holds(|b| means(a, b, 0)) == expected[0]), "{evidence}");
        }
    }
    assert!(verdicts.iter().all(|&count| count > 200), "{verdicts:?}");
}

#[test]
fn memoryless_strategies_match_enumeration_and_those_shown_decide() {
    compare_with_enumeration(false, 3);
}

#[test]
fn natural_strategies_match_enumeration_of_rules() {
    compare_with_enumeration(true, 3);
}

#[test]
fn one_bound_agent_is_atl() {
    for (mut rng, goal) in cases(200) {
        let model = Plain::random(&mut rng, 5, 2).build();
        let [atl, bound] = ["<<a>>", "exists x: bind(a: x)"]
            .map(|prefix| truths(&checked(&model, &format!("{prefix} {goal}"), &Options::default())));
        assert_eq!(atl, bound, "{goal}");
    }
}

#[test]
fn a_longer_list_lets_the_bidder_stall() {
    let model = example("auction.cgs");
    let sells = |size| {
        holds(&model, &format!("exists rules(1) x: forall rules({size}) y: bind(seller: x, bidder: y) F closed"))
    };
    assert!(sells(1) && !sells(2));
}

#[test]
fn agents_can_share_a_strategy() {
    let sheet = crate::sheet::Sheet { p: vec![false, true], q: vec![false; 2] };
    let model = sheet.model(2, ["0 0 xx", "0 0 yy", "0 1 xy", "0 1 yx"].map(str::to_owned), "");
    assert!(holds(&model, "exists s: exists t: bind(1: s, 2: t) F p"));
    assert!(!holds(&model, "exists s: bind(1: s, 2: s) F p"));
}
