use hypermon_strategy::Options;

use crate::plain::{Edge, Plain, cases, meaning, names};
use crate::sheet::affordable_cuts;
use crate::{checked, example, holds, product, truths};

/// Whether every pick of the team that leaves one of these edges leaves one into the set.
fn leaves_a_way(plain: &Plain, team: &[usize], state: usize, edges: &[&Edge], set: &[bool]) -> bool {
    let menus: Vec<Vec<usize>> = team.iter().map(|&agent| plain.menu(agent, state)).collect();
    let menus: Vec<_> = menus.into_iter().map(|menu| if menu.is_empty() { vec![0] } else { menu }).collect();
    product(&menus).iter().all(|picks| {
        let agrees = |edge: &&&Edge| {
            team.iter().zip(picks).all(|(&agent, &pick)| edge.choices[agent].is_none_or(|own| own == pick))
        };
        edges.iter().filter(agrees).count() == 0 || edges.iter().filter(agrees).any(|edge| set[edge.to])
    })
}

#[test]
fn cuts_against_a_coalition_match_enumeration_and_those_shown_suffice() {
    for (mut rng, goal) in cases(1000) {
        let mut plain =
            if rng.bool() { Plain::concurrent(&mut rng, 5) } else { Plain::random(&mut rng, 5, 2) }.transparent();
        plain.edges.dedup_by_key(|edge| (edge.from, edge.to, edge.choices));
        plain.edges.iter_mut().for_each(|edge| edge.cost[0] = rng.u32(1..4));
        let (team, bound) = ([&[][..], &[0], &[0, 1], &[0, 1, 2]][rng.usize(0..4)], rng.u32(0..6));
        let forces = |state: usize, set: &[bool]| {
            let edges: Vec<&Edge> = plain.leaving(state).collect();
            let works = |cut: &u32| {
                let left: Vec<&Edge> = (0..edges.len()).filter(|at| cut >> at & 1 == 0).map(|at| edges[at]).collect();
                leaves_a_way(&plain, team, state, &left, set)
            };
            let costs: Vec<u32> = edges.iter().map(|edge| edge.cost[0]).collect();
            if edges.is_empty() { set[state] } else { affordable_cuts(&costs, bound).iter().any(works) }
        };
        let formula = format!("cut({bound}) [[{}]] {goal}", names(team));
        let checked = checked(&plain.build(), &formula, &Options::default());
        assert_eq!(
            truths(&checked),
            meaning(goal, &plain.p, &plain.q, [false, true], forces),
            "{formula} on {plain:?}"
        );

        let evidence = checked.evidence(0);
        plain.assert_runs_are_real(&evidence);
        let is_cut = |edge: &Edge| {
            evidence.reasons[0].cuts.iter().any(|cut| {
                let choices = (0..3).filter_map(|agent| {
                    Some((names(&[agent]), crate::plain::ACTIONS[edge.choices[agent]?].to_owned()))
                });
                (cut.edge.source as usize, cut.edge.target as usize) == (edge.from, edge.to)
                    && choices.eq(cut.choices.clone())
            })
        };
        let defended =
            |state: usize, set: &[bool]| match plain.leaving(state).filter(|edge| !is_cut(edge)).collect::<Vec<_>>() {
                left if left.is_empty() => set[state],
                left => leaves_a_way(&plain, team, state, &left, set),
            };
        assert_eq!(meaning(goal, &plain.p, &plain.q, [false, true], defended)[0], evidence.holds, "{evidence}");
    }
}

#[test]
fn the_papers_defender_needs_three() {
    let model = example("accomplices.cgs");
    assert!(!holds(&model, "cut(2) [[alice, bob]] G !stolen"));
    assert!(holds(&model, "cut(3) [[alice, bob]] G !stolen"));
}

#[test]
fn where_edges_have_no_actions_the_coalition_is_the_traveller() {
    let model = example("firewall.cgs");
    assert_eq!([3, 4].map(|bound| holds(&model, &format!("cut({bound}) [[1]] G !breached"))), [false, true]);
}
