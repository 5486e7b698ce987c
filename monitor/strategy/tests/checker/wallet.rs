use hypermon_strategy::Options;

use crate::plain::{cases, meaning};
use crate::sheet::Sheet;
use crate::{checked, example, holds, product, truths};

/// Each with what it takes to afford it.
const ACTIONS: [(&str, u32); 4] = [("I", 0), ("D20", 20), ("B5", 5), ("W30", 0)];

#[test]
fn guarded_coalitions_match_enumeration_of_affordable_moves() {
    for (mut rng, goal) in cases(1000) {
        let sheet = Sheet::random(&mut rng, 5);
        let balances: Vec<[u32; 2]> = (0..5).map(|_| [(); 2].map(|()| 5 * rng.u32(0..6))).collect();
        let targets: Vec<[[usize; 4]; 4]> =
            (0..5).map(|_| [(); 4].map(|()| [(); 4].map(|()| rng.usize(0..5)))).collect();
        let (tested, least, together) = (rng.usize(0..2), 5 * rng.u32(0..4), rng.bool());
        let forces = |state: usize, set: &[bool]| {
            let menu =
                |agent: usize| (0..4).filter(|&action| ACTIONS[action].1 <= balances[state][agent]).collect::<Vec<_>>();
            let wins = |own: usize| {
                let mut outcomes = menu(1).into_iter().map(|other| set[targets[state][own][other]]);
                if together { outcomes.any(|good| good) } else { outcomes.all(|good| good) }
            };
            balances[state][tested] >= least && menu(0).into_iter().any(wins)
        };
        let lines = product(&[(0..5).collect(), (0..4).collect(), (0..4).collect()]);
        let lines = lines
            .iter()
            .map(|at| format!("{} {} {}|{}", at[0], targets[at[0]][at[1]][at[2]], ACTIONS[at[1]].0, ACTIONS[at[2]].0));
        let wallets: String =
            balances.iter().zip(0..).map(|([one, two], state)| format!("{state}: {one} : {two}\n")).collect();
        let text = sheet.text(2, lines, &format!("Wallets\n{wallets}"));
        let formula = format!("<<{}: wallet({}, >= {least})>> {goal}", if together { "1, 2" } else { "1" }, tested + 1);
        let checked = checked(&crate::read(&text).model, &formula, &Options::default());
        assert_eq!(truths(&checked), meaning(goal, &sheet.p, &sheet.q, [false, true], forces), "{formula} on {text}");
        assert!(!checked.evidence(0).reasons.is_empty());
    }
}

#[test]
fn the_papers_backers_can_fund_the_campaign_together() {
    let model = example("crowdfunding.cgs");
    assert!(holds(&model, "<<alice, bob: wallet(alice, >= 20) & wallet(bob, >= 20)>> F goal_met"));
    assert!(!holds(&model, "<<alice: wallet(alice, >= 20)>> F goal_met"));
    assert!(holds(&model, "AG (goal_met -> wallet(bob, == 10))"));
}

#[test]
fn vitamins_table_of_transitions_takes_amounts() {
    let model = |balance: u32| {
        let rest = "Name_State\ns0 s1\nInitial_State\ns0\nAtomic_propositions\nq\nLabelling\n0\n1\nNumber_of_agents\n1";
        crate::read(&format!("Transition\nI D20\n0 I\n{rest}\nWallets\ns0: {balance}\ns1: 10")).model
    };
    assert!(!holds(&model(10), "<<1>> F q") && holds(&model(30), "<<1>> F q"));
    assert!(!holds(&model(30), "<<1:wallet(1, >= 40)>> F q"));
}
