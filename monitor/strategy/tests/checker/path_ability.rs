use hypermon_strategy::{Error, Options, ParitySolver, PathEnd};

use crate::ltl::{Lasso, Ltl};
use crate::plain::{Plain, cases, names};
use crate::{checked, example, fixpoint, holds, product, truths, try_check};

/// Whether the team has a pick after which every edge that is left is good.
fn forces(plain: &Plain, team: &[usize], state: usize, is_good: impl Fn(usize) -> bool) -> bool {
    product(&vec![vec![0, 1]; team.len()]).iter().any(|picks| {
        let mut kept = plain
            .leaving(state)
            .filter(|edge| team.iter().zip(picks).all(|(&agent, &pick)| edge.choices[agent] == Some(pick)));
        kept.all(|edge| is_good(edge.to))
    })
}

/// The states before this one lead only forwards, and the rest offer no choice, so the plays can be listed.
const FORKS: usize = 3;

fn wins(plain: &Plain, team: &[usize], meets: &impl Fn(&Lasso) -> bool, history: &[usize]) -> bool {
    match history[history.len() - 1] {
        FORKS.. => meets(&Lasso::after(history, |state| plain.leaving(state).next().unwrap().to)),
        state => forces(plain, team, state, |next| wins(plain, team, meets, &[history, &[next]].concat())),
    }
}

#[test]
fn any_goal_matches_the_tree_of_all_plays() {
    for (mut rng, _) in cases(1000) {
        let mut plain = Plain::concurrent(&mut rng, 9).transparent();
        plain.q = plain.states().map(|_| rng.bool()).collect();
        let tail: Vec<usize> = plain.states().map(|_| rng.usize(FORKS..9)).collect();
        for edge in &mut plain.edges {
            edge.to = if edge.from < FORKS { rng.usize(edge.from + 1..6) } else { tail[edge.from] };
        }
        let (goal, team, dual) = (Ltl::goal(&mut rng, 4), [&[][..], &[0], &[0, 1]][rng.usize(0..3)], rng.bool());
        let formula = if dual { format!("[[{}]] {goal}", names(team)) } else { format!("<<{}>> {goal}", names(team)) };
        let checked = checked(&plain.build(), &formula, &Options::default());
        let meets = |run: &Lasso| goal.holds(run, &plain.p, &plain.q) != dual;
        let expected: Vec<bool> = plain.states().map(|state| wins(&plain, team, &meets, &[state]) != dual).collect();
        assert_eq!(truths(&checked), expected, "{formula} on {plain:?}");
        plain.assert_runs_are_real(&checked.evidence(0));
    }
}

#[test]
fn goals_that_recur_match_their_fixpoints() {
    for (mut rng, _) in cases(300) {
        let plain = Plain::concurrent(&mut rng, 6).transparent();
        let (model, team) = (plain.build(), [&[][..], &[0], &[0, 1]][rng.usize(0..3)]);
        let step = |state, set: &[bool]| forces(&plain, team, state, |next| set[next]);
        let each = |test: &dyn Fn(usize) -> bool| plain.states().map(test).collect::<Vec<_>>();
        let visits = |target: &[bool], again: &[bool]| {
            fixpoint(vec![false; 6], |near| each(&|at| target[at] && step(at, again) || step(at, near)))
        };
        let both_recur = fixpoint(vec![true; 6], |again| {
            let (p, q) = (visits(&plain.p, again), visits(&plain.q, again));
            each(&|at| p[at] && q[at])
        });
        let settles = fixpoint(vec![false; 6], |near| {
            fixpoint(vec![true; 6], |stay| each(&|at| plain.q[at] && step(at, stay) || step(at, near)))
        });
        let parity_solver = if rng.bool() { ParitySolver::Zielonka } else { ParitySolver::Tangles };
        for (goal, expected) in [("(G F p & G F q)", both_recur), ("F G q", settles)] {
            let checked = checked(
                &model,
                &format!("<<{}>> {goal}", names(team)),
                &Options { parity_solver, ..Options::default() },
            );
            assert_eq!(truths(&checked), expected, "{goal} on {plain:?}");
        }
    }
}

#[test]
fn the_run_shown_against_a_goal_misses_it() {
    let mut lassos = 0;
    for (mut rng, _) in cases(500) {
        let (plain, goal) = (Plain::concurrent(&mut rng, 5), Ltl::goal(&mut rng, 4));
        let evidence = checked(&plain.build(), &format!("A {goal}"), &Options::default()).evidence(0);
        plain.assert_runs_are_real(&evidence);
        if let Some(path) = &evidence.reasons[0].path
            && let PathEnd::Loops(first) = path.end
        {
            let run = Lasso(path.steps.iter().map(|step| step.edge.source as usize).collect(), first);
            assert!(!evidence.holds && !goal.holds(&run, &plain.p, &plain.q), "{evidence}");
            lassos += 1;
        }
    }
    assert!(lassos > 30);
}

#[test]
fn a_patrol_needs_memory() {
    let (model, goal) = (example("patrol.cgs"), "(G F at_vault & G F at_yard)");
    assert!(!holds(&model, &format!("exists x: bind(guard: x) {goal}")));
    let evidence = checked(&model, &format!("<<guard>> {goal}"), &Options::default()).evidence(0);
    let rows = &evidence.reasons[0].strategy.as_ref().unwrap().rows;
    assert!(evidence.holds && ["down", "out"].iter().all(|action| rows.iter().any(|row| row.action == *action)));
}

#[test]
fn a_win_that_needs_the_whole_state_is_not_claimed_for_a_blind_coalition() {
    let mut plain = Plain::concurrent(&mut fastrand::Rng::with_seed(1), 3);
    plain.views[0] = vec![0; 3];
    assert!(!holds(&plain.build(), "<<a>> F G false"));
    assert!(matches!(try_check(&plain.build(), "<<a>> F G true", &Options::default()), Err(Error::Invalid(_))));
}
