use hypermon_strategy::Options;

use crate::plain::{cases, meaning};
use crate::rules::{ALWAYS, guards};
use crate::sheet::Sheet;
use crate::{checked, example, holds, product};

/// Each rule is a guard and the states to bar, both as sets of the four values of `p` and `q`.
type Rules = Vec<(u8, u8)>;

/// Nothing, `p`, `!p`, `q` and `!q`.
const BARS: [u8; 5] = [0, 0b1010, 0b0101, 0b1100, 0b0011];

fn lists(size: usize) -> Vec<Rules> {
    let mut all: Vec<Rules> = BARS.iter().filter(|_| size == 1).map(|&barred| vec![(ALWAYS, barred)]).collect();
    for first in 1..size {
        let rules = guards(first).into_iter().flat_map(|guard| BARS.map(|barred| vec![(guard, barred)]));
        all.extend(product(&[rules.collect(), lists(size - first)]).iter().map(|parts| parts.concat()));
    }
    all
}

#[test]
fn the_least_size_matches_enumeration_of_rules() {
    let by_size: Vec<Vec<Rules>> = (0..4).map(lists).collect();
    let mut sizes_met = std::collections::BTreeSet::new();
    for (mut rng, goal) in cases(1000) {
        let (mut sheet, bound, most) = (Sheet::random(&mut rng, 7), rng.u32(1..6), rng.usize(1..4));
        sheet.q = (0..7).map(|_| rng.bool()).collect();
        let edges: Vec<Vec<(usize, u32)>> =
            (0..7).map(|_| (0..rng.usize(1..4)).map(|_| (rng.usize(0..7), rng.u32(0..4))).collect()).collect();
        let has =
            |set: u8, state: usize| set >> (usize::from(sheet.p[state]) + 2 * usize::from(sheet.q[state])) & 1 == 1;
        let barred_by = |rules: &Rules, state: usize| {
            let is_available = |barred: u8| {
                let cuts = edges[state].iter().filter(|(to, _)| has(barred, *to)).map(|(_, cost)| cost);
                barred == 0 || (1..edges[state].len()).contains(&cuts.clone().count()) && cuts.sum::<u32>() <= bound
            };
            rules.iter().find(|&&(guard, barred)| has(guard, state) && is_available(barred)).map_or(0, |rule| rule.1)
        };
        let mut least = [None; 7];
        for (size, lists) in by_size.iter().enumerate().take(most + 1) {
            for barred in std::collections::BTreeSet::from_iter(
                lists.iter().map(|rules| [0, 1, 2, 3, 4, 5, 6].map(|state| barred_by(rules, state))),
            ) {
                let forces =
                    |state: usize, set: &[bool]| edges[state].iter().all(|&(to, _)| has(barred[state], to) || set[to]);
                let won = meaning(goal, &sheet.p, &sheet.q, [false, true], forces);
                (0..7).filter(|&state| won[state]).for_each(|state| _ = least[state].get_or_insert(size as f64));
            }
        }
        let lines = (0..7).flat_map(|from| {
            edges[from].iter().zip(0..).map(move |((to, cost), at)| format!("{from} {to} e{at} cost={cost}"))
        });
        let text = sheet.text(1, lines, "");
        let checked =
            checked(&crate::read(&text).model, &format!("cut({bound}) rules({most}) {goal}"), &Options::default());
        for (state, least) in (0..).zip(least) {
            let evidence = checked.evidence(state);
            assert_eq!((evidence.reasons[0].measure, evidence.holds), (least, least.is_some()), "{evidence}{text}");
            sizes_met.extend(least.map(|size| size as usize));
        }
    }
    assert!(sizes_met.len() >= 2, "the cases are too easy");
}

#[test]
fn two_segments_need_two_rules() {
    let (model, goal) = (example("segments.cgs"), "G !(records | machines)");
    assert!(holds(&model, &format!("cut(2) {goal}")) && !holds(&model, &format!("cut(2) rules(1) {goal}")));
    let evidence = checked(&model, &format!("cut(2) rules(2) {goal}"), &Options::default()).evidence(0);
    let rows = evidence.reasons[0].strategy.iter().flat_map(|strategy| &strategy.rows);
    assert_eq!(rows.map(|row| row.action.as_str()).collect::<Vec<_>>(), ["cut into records", "cut into machines"]);
}
