use std::collections::BTreeSet;

use hypermon_strategy::Options;

use crate::plain::{Plain, cases};
use crate::{checked, truths};

#[test]
fn knowledge_and_uncertainty_match_their_definitions() {
    for (mut rng, _) in cases(100) {
        let plain = &Plain::random(&mut rng, 12, 1);
        let (model, options) = (plain.build(), Options::default());
        let alike = |agent: usize, state: usize| {
            plain.states().filter(move |&other| plain.views[agent][other] == plain.views[agent][state])
        };
        let knows = |agent, fact: &[bool]| {
            plain.states().map(|state| alike(agent, state).all(|other| fact[other])).collect::<Vec<_>>()
        };
        assert_eq!(truths(&checked(&model, "K[a] K[b] q", &options)), knows(0, &knows(1, &plain.q)));

        let inner = knows(1, &plain.q);
        let count =
            |state| BTreeSet::from_iter(alike(0, state).map(|other| (plain.grades[0][other], inner[other]))).len();
        for (test, counts) in
            [("H[a](g, K[b] q) >= 1.5", 3..99), ("H[a](g, K[b] q) == 1", 2..3), ("2 > H[a](g, K[b] q)", 0..4)]
        {
            let checked = checked(&model, test, &options);
            assert_eq!(
                truths(&checked),
                plain.states().map(|state| counts.contains(&count(state))).collect::<Vec<_>>()
            );
            let reason = &checked.evidence(3).reasons[0];
            assert_eq!(reason.measure.unwrap().exp2().round() as usize, count(3));
            assert_eq!(reason.confusion.as_ref().unwrap().total, alike(0, 3).count());
        }
    }
}

#[test]
fn ignorance_names_a_state_that_looks_the_same_where_the_fact_fails() {
    for (mut rng, _) in cases(50) {
        let plain = Plain::random(&mut rng, 8, 1);
        let checked = checked(&plain.build(), "K[b] q", &Options::default());
        for state in checked.violating().iter().filter(|&state| plain.q[state as usize]) {
            let confused = checked.evidence(state).reasons[0].confusion.clone().unwrap().states;
            let [here, there] = [confused[0], confused[1]].map(|state| state as usize);
            assert!(here == state as usize && !plain.q[there] && plain.views[1][here] == plain.views[1][there]);
        }
    }
}
