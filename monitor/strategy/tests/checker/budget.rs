use hypermon_strategy::Options;

use crate::plain::{ACTIONS, AGENTS, Edge, Plain, Strategy, cases, meaning, names, position};
use crate::{checked, product, read, truths};

/// Budgets up to this are enumerated for each resource.
const MOST: usize = 6;

/// A position is a state and what is left of two resources; this is its index.
fn index(state: usize, left: [usize; 2]) -> usize {
    (state * (MOST + 1) + left[0]) * (MOST + 1) + left[1]
}

/// Where the team wins, by position. `fixed` gives the picks that are already made in a position.
fn winning(
    plain: &Plain,
    team: &[usize],
    goal: &str,
    fixed: Option<&dyn Fn(usize, [usize; 2]) -> Strategy>,
) -> Vec<bool> {
    let positions = product(&[plain.states().collect(), (0..=MOST).collect(), (0..=MOST).collect()]);
    let options = |at: &Vec<usize>| -> Vec<Vec<Option<usize>>> {
        let (state, left) = (at[0], [at[1], at[2]]);
        let after = |edge: &&Edge| {
            let pays = |resource| resource < plain.resources && edge.payer.is_none_or(|payer| team.contains(&payer));
            let rest = |resource: usize| {
                left[resource].checked_sub(if pays(resource) { edge.cost[resource] as usize } else { 0 })
            };
            Some(index(edge.to, [rest(0)?, rest(1)?]))
        };
        let local = Plain { edges: plain.leaving(state).cloned().collect(), ..plain.clone() };
        let outcomes = |strategy: &Strategy| match local.kept(strategy, state) {
            kept if kept.is_empty() => vec![Some(index(state, left))],
            kept => kept.iter().map(after).collect(),
        };
        let options = local.strategies(team, &fixed.map_or_else(Strategy::new, |fixed| fixed(state, left)));
        let options = options.iter().map(outcomes);
        if fixed.is_some() { vec![options.flatten().collect()] } else { options.collect() }
    };
    let options: Vec<_> = positions.iter().map(options).collect();
    let spread = |set: &[bool]| positions.iter().map(|at| set[at[0]]).collect::<Vec<_>>();
    meaning(goal, &spread(&plain.p), &spread(&plain.q), [false, true], |at, set| {
        options[at].iter().any(|outcomes| outcomes.iter().all(|next| next.is_some_and(|next| set[next])))
    })
}

#[test]
fn budgets_match_the_game_on_what_is_left() {
    for (mut rng, goal) in cases(120) {
        let plain = Plain { resources: rng.usize(1..3), ..Plain::random(&mut rng, 5, 2).transparent() };
        let (team, bounds) = ([&[0][..], &[0, 1]][rng.usize(0..2)], [rng.usize(0..=MOST), rng.usize(0..=MOST)]);
        let written: Vec<String> = bounds[..plain.resources].iter().map(usize::to_string).collect();
        let formula = format!("<<{}>> budget({}) {goal}", names(team), written.join(", "));
        let (checked, won) =
            (checked(&plain.build(), &formula, &Options::default()), winning(&plain, team, goal, None));
        for state in plain.states() {
            let evidence = checked.evidence(state as u32);
            assert_eq!(evidence.holds, won[index(state, bounds)], "{formula} in {state} on {plain:?}");
            plain.assert_runs_are_real(&evidence);
            if plain.resources > 1 {
                continue;
            }
            let least = (0..=MOST).find(|&left| won[index(state, [left, 0])]);
            assert_eq!(
                evidence.reasons[0].measure.map(|least| least as usize).filter(|&least| least <= MOST),
                least,
                "{evidence}"
            );
            if let Some(strategy) =
                evidence.reasons[0].strategy.as_ref().filter(|strategy| evidence.holds && !strategy.rows.is_empty())
            {
                let fixed = |state: usize, left: [usize; 2]| {
                    let rows = strategy.rows.iter().filter(|row| {
                        row.state == Some(state as u32) && row.when.ends_with(&format!(" {} left", left[0]))
                    });
                    rows.map(|row| ((position(&AGENTS, &row.agent), state), position(&ACTIONS, &row.action))).collect()
                };
                assert!(winning(&plain, team, goal, Some(&fixed))[index(state, [least.unwrap(), 0])], "{evidence}");
            }
        }
    }
}

fn two_steps(costs: &str) -> String {
    format!(
        "Transition\n0 AB 0\n0 0 AB\n0 0 *\nName_State\ns0 s1 s2\nInitial_State\ns0\nAtomic_propositions\ng\nLabelling\n0\n0\n1\nNumber_of_agents\n2\n{costs}"
    )
}

#[test]
fn a_coalition_pays_its_shares_and_sums_are_exact() {
    let holds = |costs, formula| truths(&checked(&read(&two_steps(costs)).model, formula, &Options::default()))[0];
    let split = "Costs_for_actions_split\nAB s0$1,10:2,0;s1$3,10:0,0";
    assert!(holds(split, "<<1>> budget(4, 2) F g") && !holds(split, "<<1>> budget(4, 1) F g"));
    assert!(holds(split, "<<1, 2>> budget(24, 2) F g") && !holds(split, "<<1, 2>> budget(23, 2) F g"));
    let fractions = "Costs_for_actions\nA* s0$0.1;s1$9\nAB s1$0.2";
    assert!(holds(fractions, "<<1>> budget(0.3) F g") && !holds(fractions, "<<1>> budget(0.299) F g"));
}

#[test]
fn a_huge_budget_is_not_counted_down() {
    let model = read(&two_steps("Costs_for_actions\n* s2$1")).model;
    let evidence = checked(&model, "<<1>> budget(999999999999) G true", &Options::default()).evidence(0);
    assert_eq!(evidence.reasons[0].summary, "no budget suffices, since agent 1 would have to keep paying for ever");
}
