use hypermon_strategy::Options;

use crate::plain::{ACTIONS, Plain, Strategy, cases, meaning, position};
use crate::{checked, truths};

#[test]
fn the_order_of_quantifiers_matches_enumeration_of_strategies() {
    let mut order_mattered = 0;
    for (mut rng, goal) in cases(120) {
        let plain = Plain::concurrent(&mut rng, 4).transparent();
        let [of_a, of_b] = [0, 1].map(|agent| plain.strategies(&[agent], &Strategy::new()));
        let together = |a: &Strategy, b: &Strategy| {
            plain.wins(&a.iter().chain(b).map(|(&key, &pick)| (key, pick)).collect(), goal, false, false)
        };
        let table: Vec<Vec<Vec<bool>>> = of_a.iter().map(|a| of_b.iter().map(|b| together(a, b)).collect()).collect();
        let (model, sides) = (plain.build(), || 0..table.len());
        let assert_means = |prefix: &str, expected: &dyn Fn(usize) -> bool| {
            let found = truths(&checked(&model, &format!("{prefix} {goal}"), &Options::default()));
            assert_eq!(found, plain.states().map(expected).collect::<Vec<_>>(), "{prefix} {goal} on {plain:?}");
            found
        };
        let first = assert_means("<<a>> [[b]]", &|state| sides().any(|a| sides().all(|b| table[a][b][state])));
        let second = assert_means("[[b]] <<a>>", &|state| sides().all(|b| sides().any(|a| table[a][b][state])));
        assert_means("<<a>> <<b>>", &|state| table.iter().flatten().any(|won| won[state]));
        assert_means("[[a]] [[b]]", &|state| table.iter().flatten().all(|won| won[state]));
        order_mattered += usize::from(first != second);
    }
    assert!(order_mattered > 5);
}

#[test]
fn the_replies_shown_win() {
    for (mut rng, goal) in cases(120) {
        let plain = Plain::concurrent(&mut rng, 5);
        let checked = checked(&plain.build(), &format!("[[b]] <<a>> {goal}"), &Options::default());
        for state in plain.states() {
            let evidence = checked.evidence(state as u32);
            plain.assert_runs_are_real(&evidence);
            let rows = evidence.reasons[0].strategy.iter().flat_map(|strategy| &strategy.rows);
            let reply = |from: usize, to: usize| {
                let row = rows.clone().find(|row| row.state == Some(from as u32) && row.when.ends_with(ACTIONS[to]));
                row.map(|row| position(&ACTIONS, &row.action))
            };
            let forces = |from, set: &[bool]| {
                let mut edges = plain.leaving(from).filter(|edge| {
                    reply(from, edge.choices[1].unwrap()).is_none_or(|reply| edge.choices[0] == Some(reply))
                });
                edges.all(|edge| set[edge.to])
            };
            assert_eq!(meaning(goal, &plain.p, &plain.q, [false, true], forces)[state], evidence.holds, "{evidence}");
        }
    }
}
