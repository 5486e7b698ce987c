use hypermon_strategy::Options;

use crate::plain::{ACTIONS, AGENTS, Plain, Strategy, cases, names, position};
use crate::{checked, product, truths};

/// A guard is the set of the four views in which it holds, as bits. A list of rules ends in its default.
pub type Rules = Vec<(u8, usize)>;

pub const ALWAYS: u8 = 0b1111;

/// Every guard of exactly this size, however redundant.
pub fn guards(size: usize) -> Vec<u8> {
    let mut all = if size == 1 {
        vec![ALWAYS, 0b1010, 0b1100]
    } else {
        guards(size - 1).iter().map(|guard| ALWAYS ^ guard).collect()
    };
    for left in 1..size.saturating_sub(1) {
        all.extend(
            product(&[guards(left), guards(size - 1 - left)])
                .iter()
                .flat_map(|pair| [pair[0] & pair[1], pair[0] | pair[1]]),
        );
    }
    all
}

pub fn lists(size: usize) -> Vec<Rules> {
    let mut all: Vec<Rules> = (0..2).filter(|_| size == 1).map(|action| vec![(ALWAYS, action)]).collect();
    for first in 1..size {
        let rules = guards(first).into_iter().flat_map(|guard| [vec![(guard, 0)], vec![(guard, 1)]]);
        all.extend(product(&[rules.collect(), lists(size - first)]).iter().map(|parts| parts.concat()));
    }
    all
}

pub fn picks(plain: &Plain, team: &[usize], lists: &[Rules]) -> Strategy {
    let keys = team.iter().zip(lists).flat_map(|member| (0..4).map(move |view| (member, view)));
    keys.filter_map(|((&agent, rules), view)| {
        let fired =
            rules.iter().find(|(guard, action)| guard >> view & 1 == 1 && plain.menu(agent, view).contains(action))?;
        Some(((agent, view), fired.1))
    })
    .collect()
}

#[test]
fn the_least_size_matches_enumeration_of_rules_and_those_shown_win() {
    let mut sizes_met = std::collections::BTreeSet::new();
    for (mut rng, goal) in cases(150) {
        let (mut plain, team) = (Plain::concurrent(&mut rng, 7), [&[0][..], &[0, 1]][rng.usize(0..2)]);
        plain.views = [(); 3].map(|()| plain.states().map(|_| rng.usize(0..4)).collect());
        plain.edges.retain(|_| rng.u8(0..8) > 0);
        let (model, most) = (plain.build(), rng.usize(2..5));
        let mut least = [None; 7];
        for size in 1..=most {
            let splits = product(&vec![(1..=size).collect(); team.len()])
                .into_iter()
                .filter(|sizes| sizes.iter().sum::<usize>() == size);
            let all = splits.flat_map(|sizes| product(&sizes.into_iter().map(lists).collect::<Vec<_>>()));
            for strategy in std::collections::BTreeSet::from_iter(all.map(|lists| picks(&plain, team, &lists))) {
                let completions: Vec<_> =
                    plain.strategies(team, &strategy).iter().map(|full| plain.wins(full, goal, false, true)).collect();
                for state in plain.states().filter(|&state| completions.iter().all(|won| won[state])) {
                    least[state].get_or_insert(size as f64);
                }
            }
        }
        let checked = checked(&model, &format!("<<{}>> rules({most}) {goal}", names(team)), &Options::default());
        for state in plain.states() {
            let evidence = checked.evidence(state as u32);
            assert_eq!(
                (evidence.reasons[0].measure, evidence.holds),
                (least[state], least[state].is_some()),
                "{evidence}{plain:?}"
            );
            sizes_met.extend(least[state].map(|size| size as usize));
            let Some(shown) = &evidence.reasons[0].strategy else { continue };
            let mut lists = vec![Rules::new(); team.len()];
            for row in shown.rows.iter().filter(|row| row.action != "anything") {
                let agent = position(&AGENTS, &row.agent);
                let holds =
                    truths(&crate::checked(&model, &row.when.replace("otherwise", "true"), &Options::default()));
                let guard =
                    plain.states().filter(|&at| holds[at]).fold(0, |guard, at| guard | 1 << plain.views[agent][at]);
                lists[agent].push((guard, position(&ACTIONS, &row.action)));
            }
            let completions = plain.strategies(team, &picks(&plain, team, &lists));
            assert!(completions.iter().all(|full| plain.wins(full, goal, false, true)[state]), "{evidence}");
        }
    }
    assert!(sizes_met.len() >= 3, "the cases are too easy");
}
