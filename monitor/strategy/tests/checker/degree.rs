use hypermon_strategy::Options;

use crate::plain::{Plain, Strategy, cases, meaning};
use crate::{checked, truths};

#[test]
fn degrees_match_the_best_strategy_and_the_one_shown_attains_them() {
    for (mut rng, goal) in cases(180) {
        let plain = Plain::random(&mut rng, 5, 2).transparent();
        let doubt: Vec<u8> = plain.grades[1].iter().map(|grade| 4 - grade).collect();
        let worst_case = |strategy: &Strategy| {
            let step = |state, grades: &[u8]| {
                plain.next(strategy, state, true).unwrap().iter().map(|&to| grades[to]).min().unwrap()
            };
            meaning(goal, &plain.grades[0], &doubt, [0, 4], step)
        };
        let all = |fixed: &Strategy| plain.strategies(&[0], fixed).iter().map(worst_case).collect::<Vec<_>>();
        let formula = format!("degree(<<a>> {}) >= 0.5", goal.replace('p', "g").replace('q', "!h"));
        let (checked, outcomes) = (checked(&plain.build(), &formula, &Options::default()), all(&Strategy::new()));
        for state in plain.states() {
            let (evidence, best) =
                (checked.evidence(state as u32), outcomes.iter().map(|grades| grades[state]).max().unwrap());
            assert_eq!(
                (evidence.reasons[0].measure, evidence.holds),
                (Some(f64::from(best) / 4.0), best >= 2),
                "{formula} on {plain:?}"
            );
            assert!(all(&plain.strategy_in(&evidence)).iter().all(|grades| grades[state] == best), "{evidence}");
        }
    }
}

#[test]
fn connectives_take_the_least_and_the_greatest_and_crisp_labels_give_atl() {
    for (mut rng, goal) in cases(30) {
        let plain = Plain::random(&mut rng, 6, 2).transparent();
        let truths = |formula: &str| truths(&checked(&plain.build(), formula, &Options::default()));
        assert_eq!(truths("degree(g & !h | false) > 0.25"), truths("min(g, 1 - h) > 0.25"));
        assert_eq!(truths("degree(g -> h) == 0.75"), truths("max(1 - g, h) == 0.75"));
        assert_eq!(truths(&format!("degree([[a]] {goal} & K[b] q) == 1")), truths(&format!("[[a]] {goal} & K[b] q")));
    }
}
