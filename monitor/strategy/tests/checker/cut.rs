use hypermon_strategy::Options;

use crate::plain::{Plain, Strategy, cases, meaning};
use crate::{checked, truths};

#[test]
fn cuts_match_enumeration_and_those_shown_suffice() {
    for (mut rng, goal) in cases(240) {
        let (mut plain, bound) = (Plain::random(&mut rng, 6, 2), rng.u32(0..6));
        // An edge in the evidence is then known by its ends.
        plain.edges.dedup_by_key(|edge| (edge.from, edge.to));
        let forces = |state: usize, set: &[bool]| {
            let edges: Vec<_> = plain.leaving(state).collect();
            let works = |cut: u32| {
                let (gone, left): (Vec<_>, Vec<_>) = (0..edges.len()).partition(|at| cut >> at & 1 == 1);
                gone.iter().map(|&at| edges[at].cost[0]).sum::<u32>() <= bound
                    && left.iter().all(|&at| set[edges[at].to])
            };
            if edges.is_empty() { set[state] } else { (0..(1 << edges.len()) - 1).any(works) }
        };
        let checked = checked(&plain.build(), &format!("cut({bound}) {goal}"), &Options::default());
        assert_eq!(truths(&checked), meaning(goal, &plain.p, &plain.q, [false, true], forces), "{goal} on {plain:?}");

        for state in plain.states() {
            let evidence = checked.evidence(state as u32);
            plain.assert_runs_are_real(&evidence);
            let is_cut = |from, to| {
                evidence.reasons[0]
                    .cuts
                    .iter()
                    .any(|cut| (cut.edge.source, cut.edge.target) == (from as u32, to as u32))
            };
            let mut defended = plain.clone();
            defended.edges.retain(|edge| !is_cut(edge.from, edge.to));
            assert_eq!(defended.wins(&Strategy::new(), goal, false, true)[state], evidence.holds, "{evidence}");
            for from in plain.states() {
                assert!(
                    plain.leaving(from).filter(|edge| is_cut(from, edge.to)).map(|edge| edge.cost[0]).sum::<u32>()
                        <= bound
                );
                assert_eq!(defended.leaving(from).count() == 0, plain.leaving(from).count() == 0);
            }
        }
    }
}
