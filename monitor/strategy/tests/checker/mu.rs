use fastrand::Rng;
use hypermon_strategy::{Options, ParitySolver};

use crate::plain::{Plain, cases};
use crate::{checked, fixpoint, read, truths};

enum Term {
    P,
    Variable(usize),
    Join(bool, Box<[Term; 2]>),
    Step(bool, &'static str, Box<Term>),
    Fixpoint(bool, Box<Term>),
}

impl Term {
    fn random(rng: &mut Rng, depth: usize, bound: usize) -> Self {
        let (kind, flag) = (if depth == 0 { 0 } else { rng.u8(1..7) }, rng.bool());
        match kind {
            0 if bound == 0 || rng.u8(0..4) == 0 => Self::P,
            0 => Self::Variable(rng.usize(0..bound)),
            1 | 2 => Self::Join(flag, Box::new([(); 2].map(|()| Self::random(rng, depth - 1, bound)))),
            3 | 4 => Self::Step(flag, ["x", "y", "*"][rng.usize(0..3)], Self::random(rng, depth - 1, bound).into()),
            _ => Self::Fixpoint(flag, Self::random(rng, depth - 1, bound + 1).into()),
        }
    }

    /// With `negated`, the negation of the term, pushed all the way in.
    fn spell(&self, bound: usize, negated: bool) -> String {
        let pick = |flag: &bool, yes, no| if *flag != negated { yes } else { no };
        match self {
            Self::P => pick(&true, "p", "!p").to_owned(),
            Self::Variable(index) => format!("Z{index}"),
            Self::Join(all, sides) => format!(
                "({} {} {})",
                sides[0].spell(bound, negated),
                pick(all, "&", "|"),
                sides[1].spell(bound, negated)
            ),
            Self::Step(all, event, body) => {
                format!("{}{event}{} {}", pick(all, "[", "<"), pick(all, "]", ">"), body.spell(bound, negated))
            }
            Self::Fixpoint(greatest, body) => {
                format!("({} Z{bound}. {})", pick(greatest, "nu", "mu"), body.spell(bound + 1, negated))
            }
        }
    }

    fn meaning(&self, plain: &Plain, bound: &[Vec<bool>]) -> Vec<bool> {
        match self {
            Self::P => plain.p.clone(),
            Self::Variable(index) => bound[*index].clone(),
            Self::Join(all, sides) => {
                let pairs = sides[0].meaning(plain, bound).into_iter().zip(sides[1].meaning(plain, bound));
                pairs.map(|(left, right)| if *all { left && right } else { left || right }).collect()
            }
            Self::Step(all, event, body) => {
                let body = body.meaning(plain, bound);
                let differs = |state| {
                    plain.leaving(state).any(|edge| ["*", edge.event()].contains(event) && body[edge.to] != *all)
                };
                plain.states().map(|state| differs(state) != *all).collect()
            }
            Self::Fixpoint(greatest, body) => fixpoint(vec![*greatest; plain.p.len()], |set| {
                body.meaning(plain, &[bound, std::slice::from_ref(set)].concat())
            }),
        }
    }
}

#[test]
fn both_solvers_match_fixpoint_iteration() {
    for (mut rng, _) in cases(300) {
        let plain = Plain::random(&mut rng, 7, 2);
        let term = Term::Fixpoint(rng.bool(), Term::random(&mut rng, 5, 1).into());
        let expected = term.meaning(&plain, &[]);
        let doubly_negated = format!("nu Unused. !{}", term.spell(0, true));
        for (formula, parity_solver) in
            [(term.spell(0, false), ParitySolver::Zielonka), (doubly_negated, ParitySolver::Tangles)]
        {
            let checked = checked(&plain.build(), &formula, &Options { parity_solver, ..Options::default() });
            assert_eq!(truths(&checked), expected, "{formula} on {plain:?}");
            plain.assert_runs_are_real(&checked.evidence(0));
        }
    }
}

#[test]
fn twenty_alternations_are_decided_by_the_outermost_that_can_recur() {
    let binders: String = (0..20).map(|level| format!("{} Z{level}. ", ["nu", "mu"][level % 2])).collect();
    let body: Vec<String> = (0..20).map(|level| format!("<e{level}> Z{level}")).collect();
    for (level, expected) in [(6, true), (7, false)] {
        let model = read(&format!("des (0, 2, 2)\n(0, e{level}, 1)\n(1, e12, 0)")).model;
        assert_eq!(
            truths(&checked(&model, &format!("{binders}{}", body.join(" | ")), &Options::default())),
            [expected; 2]
        );
    }
}

#[test]
fn a_dead_end_has_no_successor_here_but_repeats_for_ctl() {
    let model = read("des (0, 0, 1)").model;
    assert_eq!(truths(&checked(&model, "[*] false & EX true", &Options::default())), [true]);
    assert_eq!(
        checked(&model, "<sned> true", &Options::default()).warnings(),
        ["no edge of the model has the event `sned`"]
    );
}
