use fastrand::Rng;
use hypermon_strategy::Options;

use crate::plain::{cases, meaning};
use crate::sheet::{Sheet, affordable_cuts};
use crate::{checked, example, holds, truths};

const STATES: usize = 3;
/// Time is counted in eighths. With fractions kept on even eighths, a wait can end on or between any of them.
const UNIT: u32 = 8;
/// Stands for every value above the largest constant.
const LATE: u32 = 3 * UNIT;
const NAMES: [&str; 3] = ["x", "y", "j"];

type Clocks = [u32; 3];

#[derive(Clone, Copy)]
struct Test(usize, &'static str, u32);

impl Test {
    fn random(rng: &mut Rng, clock: usize) -> Self {
        Self(clock, ["<", "<=", "==", ">=", ">"][rng.usize(0..5)], rng.u32(0..3))
    }

    fn passes(self, clocks: &Clocks) -> bool {
        let order = clocks[self.0].cmp(&(self.2 * UNIT));
        self.1.contains(if order.is_lt() {
            '<'
        } else if order.is_gt() {
            '>'
        } else {
            '='
        })
    }

    fn text(self) -> String {
        format!("{}{}{}", NAMES[self.0], self.1, self.2)
    }
}

struct Edge {
    to: usize,
    cost: u32,
    guard: Option<Test>,
    reset: Option<usize>,
}

/// Spaces the fractions evenly, in the same order.
fn respaced(clocks: Clocks) -> Clocks {
    let mut fractions = 1u32;
    for value in clocks {
        fractions |= u32::from(value <= 2 * UNIT) << (value % UNIT);
    }
    let smaller = |value: u32| (fractions % (1 << (value % UNIT))).count_ones();
    clocks.map(|value| if value > 2 * UNIT { LATE } else { value / UNIT * UNIT + 2 * smaller(value) })
}

/// The configurations that can be reached, each with the cost and the outcomes of every edge that can be taken.
struct Unfolding {
    configurations: Vec<(usize, Clocks)>,
    moves: Vec<Vec<(u32, Vec<usize>)>>,
    restarted: Vec<usize>,
}

fn unfold(edges: &[Vec<Edge>], invariants: &[Option<Test>]) -> Unfolding {
    let allows = |state: usize, clocks: &Clocks| invariants[state].is_none_or(|test| test.passes(clocks));
    let mut configurations: Vec<(usize, Clocks)> = (0..STATES).map(|state| (state, [0; 3])).collect();
    let key = |(state, [x, y, j]): (usize, Clocks)| STATES * (x / 2 + 13 * (y / 2 + 13 * (j / 2))) as usize + state;
    let mut numbers: Vec<Option<usize>> = (0..STATES).map(Some).collect();
    numbers.resize(key((STATES, [LATE; 3])), None);
    let (mut moves, mut restarted) = (Vec::new(), Vec::new());
    while let Some(&(state, clocks)) = configurations.get(moves.len()) {
        let mut number = |configuration| {
            *numbers[key(configuration)].get_or_insert_with(|| {
                configurations.push(configuration);
                configurations.len() - 1
            })
        };
        restarted.push(number((state, respaced([clocks[0], clocks[1], 0]))));
        let mut own = Vec::new();
        for edge in &edges[state] {
            let mut outcomes = Vec::new();
            for wait in 0..=2 * UNIT + 1 - clocks.iter().min().unwrap().min(&(2 * UNIT + 1)) {
                let mut then = clocks.map(|value| value + wait);
                if allows(state, &then) && edge.guard.is_none_or(|test| test.passes(&then)) {
                    edge.reset.into_iter().for_each(|clock| then[clock] = 0);
                    outcomes.extend(allows(edge.to, &then).then(|| number((edge.to, respaced(then)))));
                }
            }
            outcomes.dedup();
            own.extend((!outcomes.is_empty()).then_some((edge.cost, outcomes)));
        }
        moves.push(own);
    }
    Unfolding { configurations, moves, restarted }
}

impl Unfolding {
    fn cut(&self, bound: u32, goal: &str, p: &[bool], q: &[bool]) -> Vec<bool> {
        let cuts: Vec<Vec<u32>> = self
            .moves
            .iter()
            .map(|own| affordable_cuts(&own.iter().map(|edge| edge.0).collect::<Vec<_>>(), bound))
            .collect();
        meaning(goal, p, q, [false, true], |at, set| {
            let works = |cut: &u32| {
                self.moves[at]
                    .iter()
                    .zip(0..)
                    .all(|((_, outcomes), edge)| cut >> edge & 1 == 1 || outcomes.iter().all(|&to| set[to]))
            };
            if self.moves[at].is_empty() { set[at] } else { cuts[at].iter().any(works) }
        })
    }
}

#[test]
fn timed_cuts_match_a_grid_of_clock_values() {
    let mut verdicts = [0; 2];
    for (mut rng, goal) in cases(1000) {
        let (sheet, clocks) = (Sheet::random(&mut rng, STATES), 1 + rng.usize(0..4) / 3);
        let edge = |rng: &mut Rng| {
            let [tested, reset] = [(); 2].map(|()| rng.usize(0..clocks));
            Edge {
                to: rng.usize(0..STATES),
                cost: rng.u32(1..4),
                guard: (rng.u8(0..3) > 0).then(|| Test::random(rng, tested)),
                reset: rng.bool().then_some(reset),
            }
        };
        let edges: Vec<Vec<Edge>> =
            (0..STATES).map(|_| (0..rng.usize(1..4)).map(|_| edge(&mut rng)).collect()).collect();
        let invariants: Vec<_> = (0..STATES)
            .map(|_| {
                (rng.u8(0..4) > 0).then(|| Test(rng.usize(0..clocks), ["<", "<="][rng.usize(0..2)], rng.u32(1..3)))
            })
            .collect();
        let line = |from: usize, at: usize| {
            let Edge { to, cost, guard, reset } = &edges[from][at];
            let parts =
                [guard.map_or("-".into(), Test::text), reset.map_or("-".into(), |clock| format!("{}=0", NAMES[clock]))];
            format!("{from} {to} e{at} cost={cost} clocks={}", parts.join(","))
        };
        let rows: String = invariants.iter().map(|test| test.map_or("-".into(), Test::text) + "\n").collect();
        let lines = (0..STATES).flat_map(|from| (0..edges[from].len()).map(move |at| line(from, at)));
        let text = sheet.text(1, lines, &format!("Clocks\nx y\nInvariants\n{rows}"));

        let (bound, deadline, is_nested) = (rng.u32(0..5), Test::random(&mut rng, 2), rng.bool());
        let unfolding = unfold(&edges, &invariants);
        let p: Vec<bool> =
            unfolding.configurations.iter().map(|(state, clocks)| sheet.p[*state] != deadline.passes(clocks)).collect();
        let q: Vec<bool> = unfolding.configurations.iter().map(|(state, _)| sheet.q[*state]).collect();
        let mut expected = unfolding.cut(bound, goal, &p, &q);
        let mut formula =
            format!("clock j: cut({bound}) {}", goal.replace('p', &format!("(!p <-> {})", deadline.text())));
        if is_nested {
            let inner: Vec<bool> = unfolding.restarted.iter().map(|&at| expected[at]).collect();
            (expected, formula) = (unfolding.cut(0, "G p", &inner, &q), format!("AG ({formula})"));
        }
        let checked = checked(&crate::read(&text).model, &formula, &Options::default());
        assert_eq!(truths(&checked), expected[..STATES], "{formula} on {text}");
        verdicts[usize::from(expected[0])] += 1;
        let evidence = checked.evidence(0);
        assert!(
            evidence.reasons[0]
                .steps()
                .all(|step| edges[step.edge.source as usize].iter().any(|edge| edge.to == step.edge.target as usize))
        );
    }
    assert!(verdicts.iter().all(|&count| count > 200), "{verdicts:?}");
}

/// The attack graph and the two objectives are the paper's. Each step takes at most one unit of time here.
#[test]
fn the_papers_defender_identifies_the_attacker_in_time() {
    let sheet =
        Sheet { p: vec![false, true, false, true, false, true], q: vec![false, false, false, false, false, true] };
    let edges = [
        (0, 1, 2),
        (0, 2, 3),
        (1, 2, 3),
        (1, 3, 5),
        (2, 1, 3),
        (2, 3, 1),
        (2, 4, 4),
        (3, 4, 3),
        (3, 5, 6),
        (4, 3, 4),
        (4, 5, 6),
        (5, 5, 1),
    ];
    let lines = edges.map(|(from, to, cost)| format!("{from} {to} a cost={cost} clocks=x>0,x=0"));
    let model = sheet.model(1, lines, &format!("Clocks\nx\nInvariants\n{}", "x<=1\n".repeat(6)));
    let responds = |bound| holds(&model, &format!("cut({bound}) G (p -> clock j: cut({bound}) F (j <= 3 & q))"));
    let delays = |bound| holds(&model, &format!("clock j: cut({bound}) ((!p & j <= 5) U q)"));
    assert!(responds(3) && !responds(2) && delays(4) && !delays(3));
}

#[test]
fn guards_bind_every_operator() {
    let model = example("response.cgs");
    assert!(
        holds(&model, "clock t: cut(2) F (caught & t <= 3)") && !holds(&model, "clock t: cut(2) F (caught & t < 3)")
    );
    assert!(!holds(&model, "EX breached") && holds(&model, "EF breached"));
    assert!(crate::try_check(&model, "<<1>> X breached", &Options::default()).is_err());
}

#[test]
fn vitamins_tables_of_constraints_are_read() {
    let model = |guard: &str| {
        let rest = "Name_State\ns0 s1\nInitial_State\ns0\nAtomic_propositions\np\nLabelling\n0\n1\nNumber_of_agents\n1";
        crate::read(&format!("Transition_With_Costs\n0 3\n4 0\n{rest}\nClocks\nx\nClock_constraints\n0 {guard}\nx=0 -\nInvariants\nx<=5\n0")).model
    };
    assert!(holds(&model("x>=2,x=0"), "cut(2) F p") && !holds(&model("x>=2,x=0"), "cut(5) G p"));
    assert!(!holds(&model("x>5"), "cut(2) F p"));
}
