use std::collections::BTreeMap;

use hypermon_strategy::Options;

use crate::plain::cases;
use crate::sheet::{Sheet, decided, is_safety};
use crate::{checked, example, holds, product, truths};

const STATES: usize = 5;
/// The actions that each capacity allows. Agent 1 has one of the first two, and agent 2 any.
const CAPACITIES: [&[usize]; 3] = [&[0, 1], &[1, 2], &[2]];

/// Each step's joint action and target.
type Run = Vec<([usize; 2], usize)>;

/// Steps lead only forwards, and the last state has none, so the runs can be listed.
struct Game {
    sheet: Sheet,
    targets: Vec<[[usize; 3]; 3]>,
    goal: &'static str,
    team: &'static [usize],
    knower: usize,
    /// `p` also needs the knower to know whether this agent has the capacity 1.
    subject: usize,
}

fn assignments(run: &Run) -> impl Iterator<Item = [usize; 2]> {
    let allows = |given: &[usize; 2], joint: &[usize; 2]| {
        CAPACITIES[given[0]].contains(&joint[0]) && CAPACITIES[given[1]].contains(&joint[1])
    };
    let all = [[0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [1, 2]].into_iter();
    all.filter(move |given| run.iter().all(|(joint, _)| allows(given, joint)))
}

impl Game {
    fn extensions(&self, start: usize, run: &Run) -> Vec<Run> {
        let state = run.last().map_or(start, |step| step.1);
        let steps = (0..9).map(|at| ([at / 3, at % 3], self.targets[state][at / 3][at % 3]));
        steps.map(|step| [&run[..], &[step]].concat()).filter(|longer| assignments(longer).next().is_some()).collect()
    }

    fn decided(&self, start: usize, run: &Run) -> Option<bool> {
        let mut alike = vec![Run::new()];
        for (at, (joint, target)) in run.iter().enumerate() {
            let source = if at == 0 { start } else { run[at - 1].1 };
            let joints = (0..9).map(|other| [other / 3, other % 3]).filter(|other| {
                self.targets[source][other[0]][other[1]] == *target && other[self.knower] == joint[self.knower]
            });
            let longer = |other| alike.iter().map(move |before| [&before[..], &[(other, *target)]].concat());
            alike = joints.flat_map(longer).collect();
        }
        let answers: Vec<bool> = alike.iter().flat_map(assignments).map(|given| given[self.subject] == 1).collect();
        let (state, knows) =
            (run.last().map_or(start, |step| step.1), answers.iter().all(|&answer| answer == answers[0]));
        decided(
            self.goal,
            if is_safety(self.goal) { self.sheet.p[state] || !knows } else { self.sheet.q[state] && knows },
            self.sheet.q[state],
        )
    }

    /// `runs` have the same states, so the members must act alike after them all.
    fn wins(&self, start: usize, roles: &[usize], mut runs: Vec<Run>) -> bool {
        let state = runs[0].last().map_or(start, |step| step.1);
        if self.goal != "X p" || !runs[0].is_empty() || state == STATES - 1 {
            let verdicts: Vec<Option<bool>> = runs.iter().map(|run| self.decided(start, run)).collect();
            if verdicts.contains(&Some(false)) || !verdicts.contains(&None) {
                return !verdicts.contains(&Some(false));
            }
            runs =
                runs.into_iter().zip(verdicts).filter(|(_, verdict)| verdict.is_none()).map(|(run, _)| run).collect();
        }
        if state == STATES - 1 {
            return is_safety(self.goal);
        }
        product(&roles.iter().map(|&role| CAPACITIES[role].to_vec()).collect::<Vec<_>>()).iter().any(|picks| {
            let mut by_target: BTreeMap<usize, Vec<Run>> = BTreeMap::new();
            for run in runs.iter().flat_map(|run| self.extensions(start, run)) {
                let (joint, target) = run[run.len() - 1];
                if self.team.iter().zip(picks).all(|(&member, &pick)| joint[member] == pick) {
                    by_target.entry(target).or_default().push(run);
                }
            }
            by_target.into_values().all(|runs| self.wins(start, roles, runs))
        })
    }
}

#[test]
fn what_can_be_enforced_and_learned_matches_enumeration_of_histories() {
    let mut verdicts = [0; 2];
    for (mut rng, goal) in cases(1000) {
        let targets = (1..STATES).map(|next| [(); 3].map(|()| [(); 3].map(|()| rng.usize(next..STATES)))).collect();
        let (team, prefix) = [(&[][..], ""), (&[0], "1"), (&[1], "2"), (&[0, 1], "1, 2")][rng.usize(0..4)];
        let game = Game {
            sheet: Sheet::random(&mut rng, STATES),
            targets,
            goal,
            team,
            knower: rng.usize(0..2),
            subject: rng.usize(0..2),
        };
        let lines = product(&[(0..STATES - 1).collect(), vec![0, 1, 2], vec![0, 1, 2]]);
        let lines =
            lines.iter().map(|at| format!("{} {} {}{}", at[0], game.targets[at[0]][at[1]][at[2]], at[1], at[2]));
        let sections =
            "Capacities\nc0 c1 c2\nCapacities_assignment\n1 1 0\n1 1 1\nActions_for_capacities\nc0 0 1\nc1 1 2\nc2 2";
        let text = game.sheet.text(2, lines, sections);
        let knows = format!("(K[{0}] {1} is c1 | K[{0}] !({1} is c1))", game.knower + 1, game.subject + 1);
        let operand = if is_safety(goal) { format!("(p | !{knows})") } else { format!("(q & {knows})") };
        let formula = format!("<<{prefix}>> capable {}", goal.replace('p', &operand));
        let checked = checked(&crate::read(&text).model, &formula, &Options::default());
        let roles = product(&team.iter().map(|&member| (0..2 + member).collect()).collect::<Vec<_>>());
        let expected: Vec<bool> =
            (0..STATES).map(|state| roles.iter().any(|roles| game.wins(state, roles, vec![Run::new()]))).collect();
        assert_eq!(truths(&checked), expected, "{formula} on {text}");
        verdicts[usize::from(expected[0])] += 1;

        let evidence = checked.evidence(0);
        let joint = |event: &str| [0, 1].map(|agent| usize::from(event.as_bytes()[agent] - b'0'));
        let run: Run =
            evidence.reasons[0].steps().map(|step| (joint(&step.event), step.edge.target as usize)).collect();
        assert!(
            assignments(&run).next().is_some() && (evidence.holds || game.decided(0, &run) != Some(true)),
            "{evidence}"
        );
    }
    assert!(verdicts.iter().all(|&count| count > 200), "{verdicts:?}");
}

#[test]
fn the_papers_coalition_needs_memory_to_unmask_the_third_agent() {
    let model = example("probing.cgs");
    let goal = |knower: &str| format!("F (done & (K[{knower}] visitor is scanner | K[{knower}] visitor is human))");
    let evidence =
        checked(&model, &format!("<<gateway>> capable {}", goal("analyst")), &Options::default()).evidence(0);
    let rows = &evidence.reasons[0].strategy.as_ref().unwrap().rows;
    assert!(
        evidence.holds
            && ["a", "b"].iter().all(|action| rows.iter().any(|row| row.state == Some(0) && row.action == *action))
    );
    assert!(!holds(&model, &format!("<<gateway>> capable {}", goal("gateway"))));
    assert!(holds(&model, "<<>> capable G K[analyst] (visitor is scanner | visitor is human)"));
}

#[test]
fn vitamins_example_has_its_verdicts() {
    let text = "Transition\n0 A** B**\nAAB,ABA 0 AAA,ABB\n0 0 A**\nName_State\nq0 q1 q2\nInitial_State\nq0\nAtomic_propositions\ng\n\
        Labelling\n0\n0\n1\nNumber_of_agents\n3\nCapacities\nc c1 c2\nCapacities_assignment\n1 0 0\n1 0 0\n0 1 1\n\
        Actions_for_capacities\nc A B\nc1 A\nc2 B";
    let verdicts =
        |goal: &str| truths(&checked(&crate::read(text).model, &format!("<<1>> capable {goal}"), &Options::default()));
    assert_eq!([verdicts("X g"), verdicts("F g")], [[true, false, true], [true; 3]]);
}
