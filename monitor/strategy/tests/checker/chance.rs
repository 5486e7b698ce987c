use hypermon_strategy::{Error, Limit, Options};

use crate::plain::cases;
use crate::sheet::{Sheet, affordable_cuts, decided, is_safety};
use crate::{checked, example, holds, product, try_check};

const STATES: usize = 4;

struct Edge {
    to: usize,
    tenths: u32,
    cost: u32,
}

struct Chain {
    sheet: Sheet,
    edges: Vec<Vec<Edge>>,
    goal: &'static str,
}

impl Chain {
    fn decided(&self, state: usize) -> Option<bool> {
        decided(self.goal, self.sheet.p[state], self.sheet.q[state])
    }

    fn cuts(&self, state: usize, bound: u32) -> Vec<u32> {
        affordable_cuts(&self.edges[state].iter().map(|edge| edge.cost).collect::<Vec<_>>(), bound)
    }

    fn kept(&self, state: usize, cut: u32) -> impl Iterator<Item = (usize, f64)> {
        let kept = self.edges[state].iter().zip(0..).filter(move |(_, at)| cut >> at & 1 == 0);
        kept.map(|(edge, _)| (edge.to, f64::from(edge.tenths) / 10.0))
    }

    /// The mass of the runs that meet the goal under these cuts, after about a million steps.
    fn under(&self, cuts: &[u32]) -> [f64; STATES] {
        let mut matrix = [[0.0; STATES]; STATES];
        for (state, row) in matrix.iter_mut().enumerate() {
            match self.decided(state) {
                Some(_) => row[state] = 1.0,
                None => self.kept(state, cuts[state]).for_each(|(to, chance)| row[to] += chance),
            }
        }
        for _ in 0..20 {
            matrix =
                matrix.map(|row| std::array::from_fn(|to| (0..STATES).map(|via| row[via] * matrix[via][to]).sum()));
        }
        matrix.map(|row| {
            (0..STATES).filter(|&to| self.decided(to).unwrap_or(is_safety(self.goal))).map(|to| row[to]).sum()
        })
    }

    /// The least mass over all cuts after all histories.
    fn within(&self, state: usize, steps: usize, bound: u32, is_start: bool) -> f64 {
        match self.decided(state).filter(|_| !is_start || self.goal != "X p") {
            Some(verdict) => f64::from(verdict),
            None if steps == 0 => f64::from(is_safety(self.goal)),
            None => {
                let mass = |cut| {
                    self.kept(state, cut).map(|(to, chance)| chance * self.within(to, steps - 1, bound, false)).sum()
                };
                self.cuts(state, bound).into_iter().map(mass).fold(1.0, f64::min)
            }
        }
    }
}

#[test]
fn probabilities_match_enumeration_of_cuts_and_those_shown_reach_them() {
    let mut strictly_between = 0;
    for (mut rng, goal) in cases(1000) {
        let splits: [&[u32]; 5] = [&[10], &[5, 5], &[1, 9], &[2, 3, 5], &[7, 1, 2]];
        let edges = (0..STATES).map(|_| {
            splits[rng.usize(0..5)]
                .iter()
                .map(|&tenths| Edge { to: rng.usize(0..STATES), tenths, cost: rng.u32(1..7) })
                .collect()
        });
        let chain = Chain { edges: edges.collect(), sheet: Sheet::random(&mut rng, STATES), goal };
        let line = |from: usize, at: usize| {
            let Edge { to, tenths, cost } = chain.edges[from][at];
            format!("{from} {to} {at} cost={cost} chance={}", f64::from(tenths) / 10.0)
        };
        let text = chain.sheet.text(
            1,
            (0..STATES).flat_map(|from| (0..chain.edges[from].len()).map(move |at| line(from, at))),
            "",
        );
        let (model, bound) = (crate::read(&text).model, rng.u32(0..5));
        let steps = (goal != "X p" && rng.u8(0..3) == 0).then(|| rng.usize(0..4));
        let limit = steps.or((goal == "X p").then_some(1));
        let least = |bound: u32| match limit {
            Some(steps) => std::array::from_fn(|state| chain.within(state, steps, bound, true)),
            None => {
                let choices = (0..STATES)
                    .map(|state| if chain.decided(state).is_some() { vec![0] } else { chain.cuts(state, bound) });
                let all = product(&choices.collect::<Vec<_>>()).into_iter().map(|cuts| chain.under(&cuts));
                all.fold([1.0; STATES], |least: [f64; STATES], other| {
                    std::array::from_fn(|at| least[at].min(other[at]))
                })
            }
        };
        let (low, high) = (least(bound), least(0));
        strictly_between += usize::from(low.iter().any(|value| (0.01..0.99).contains(value)));
        let tests: [(&str, &dyn Fn(usize) -> bool); 6] = [
            ("< 0.3137", &|at| low[at] < 0.3137),
            ("<= 0", &|at| low[at] < 1e-7),
            ("< 1", &|at| low[at] < 1.0 - 1e-7),
            (">= 0.6137", &|at| high[at] >= 0.6137),
            ("> 0", &|at| high[at] > 1e-7),
            (">= 1", &|at| high[at] > 1.0 - 1e-7),
        ];
        for (threshold, expected) in tests {
            let formula = format!(
                "cut({bound}) chance({threshold}) {} {goal}",
                steps.map_or(String::new(), |steps| format!("steps({steps})"))
            );
            let checked = checked(&model, &formula, &Options::default());
            assert_eq!(crate::truths(&checked), (0..STATES).map(expected).collect::<Vec<_>>(), "{formula} on {text}");
            let evidence = checked.evidence(0);
            if threshold == "< 0.3137" && limit.is_none() {
                let mut cuts = [0; STATES];
                evidence.reasons[0]
                    .cuts
                    .iter()
                    .for_each(|cut| cuts[cut.edge.source as usize] |= 1 << cut.event.parse::<u32>().unwrap());
                assert!((0..STATES).all(|state| chain.cuts(state, bound).contains(&cuts[state])));
                assert_eq!(chain.under(&cuts)[0] < 0.3137, evidence.holds, "{evidence}{text}");
            }
        }
    }
    assert!(strictly_between > 200, "{strictly_between}");
}

#[test]
fn the_papers_defender_keeps_the_attack_unlikely() {
    let model = example("exploits.cgs");
    assert!(holds(&model, "cut(4) chance(< 0.1) F (on_server | on_device)"));
    assert!(holds(&model, "cut(5) chance(< 0.2) F on_device"));
    let evidence = checked(&model, "cut(3) chance(< 0.1) F (on_server | on_device)", &Options::default()).evidence(0);
    assert!(!evidence.holds && (evidence.reasons[0].measure.unwrap() - 0.1515 / (1.0 - 0.4635)).abs() < 1e-8);
}

#[test]
fn a_probability_on_its_threshold_is_exact_or_unknown() {
    let sheet = Sheet { p: vec![false, true, false], q: vec![true; 3] };
    let model = sheet.model(1, ["0 0 a chance=0.4", "0 1 b chance=0.3", "0 2 c chance=0.3"].map(str::to_owned), "");
    assert!(holds(&model, "chance(>= 0.42) steps(2) F p") && !holds(&model, "chance(> 0.42) steps(2) F p"));
    assert!(holds(&model, "chance(< 0.500000000001) F p") && holds(&model, "chance(> 0.499999999999) F p"));
    let outcome = try_check(&model, "chance(>= 0.5) F p", &Options::default());
    assert!(matches!(outcome, Err(Error::GaveUp(gave_up)) if gave_up.limit == Limit::Precision));
}
