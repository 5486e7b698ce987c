use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use hypermon_strategy::{Limit, Limits, ParityGame, ParitySolver};

use crate::fixpoint;

/// By id: priority, owner and successors.
type Game = BTreeMap<u32, (u32, u32, Vec<u32>)>;

fn spell(game: &Game) -> String {
    let line = |(id, (priority, owner, successors)): (&u32, &(u32, u32, Vec<u32>))| {
        format!("{id} {priority} {owner} {};\n", successors.iter().map(u32::to_string).collect::<Vec<_>>().join(","))
    };
    game.iter().map(line).collect()
}

fn solve(text: &str, solver: ParitySolver) -> String {
    let (game, mut out) = (ParityGame::read("game", text.as_bytes()).unwrap(), Vec::new());
    game.solve(solver, &Limits::default()).unwrap().write(&mut out).unwrap();
    String::from_utf8(out).unwrap()
}

/// Two strategies that each keep the play in their region, where no cycle is the other's, prove the winners right.
fn verify(game: &Game, solution: &str) {
    let numbers = |line: &str| line.trim_end_matches(';').split(' ').map(|word| word.parse().unwrap()).collect();
    let claims: BTreeMap<u32, Vec<u32>> =
        solution.lines().skip(1).map(numbers).map(|line: Vec<u32>| (line[0], line)).collect();
    let moves = |id: &u32| if claims[id][1] == game[id].1 { &claims[id][2..3] } else { &game[id].2[..] };
    for (id, (priority, _, successors)) in game {
        assert!(
            moves(id).iter().all(|next| successors.contains(next) && claims[next][1] == claims[id][1]),
            "{}",
            spell(game)
        );
        if priority % 2 != claims[id][1] {
            let grow = |reached: &BTreeSet<u32>| {
                reached.iter().chain([id]).flat_map(moves).filter(|&next| game[next].0 <= *priority).copied().collect()
            };
            assert!(!fixpoint(BTreeSet::new(), grow).contains(id), "{}", spell(game));
        }
    }
}

#[test]
fn all_solvers_give_winning_strategies() {
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let (nodes, priorities, degree, gap) =
            (rng.u32(1..40), rng.u32(1..30), [2, 3, 14][rng.usize(0..3)], rng.u32(1..3));
        let mut node = |id| {
            (
                gap * id,
                (
                    rng.u32(0..priorities),
                    rng.u32(0..2),
                    (0..rng.u32(1..=degree)).map(|_| gap * rng.u32(0..nodes)).collect(),
                ),
            )
        };
        let game: Game = (0..nodes).map(&mut node).collect();
        for solver in [ParitySolver::Zielonka, ParitySolver::Tangles, ParitySolver::NormalForm] {
            verify(&game, &solve(&spell(&game), solver));
        }
        if seed % 4 == 0 {
            verify(&game, &solve(&spell(&game), ParitySolver::Symbolic));
        }
    }
}

#[test]
fn tangle_learning_is_quick_where_zielonka_is_exponential() {
    let mut game = Game::new();
    let rungs = 60;
    for rung in 0..=rungs {
        let (top, middle, bottom) = (3 * rung, 3 * rung + 1, 3 * rung + 2);
        game.insert(top, (rungs + rung + 1, rung % 2, vec![middle]));
        game.insert(middle, (rung, rung % 2, [bottom].into_iter().chain(top.checked_sub(3)).collect()));
        game.insert(
            bottom,
            (rung, 1 - rung % 2, [bottom, middle].into_iter().chain((rung < rungs).then_some(top + 3)).collect()),
        );
    }
    let (text, limits) = (spell(&game), Limits { work: Some(500_000), ..Limits::default() });
    let parsed = || ParityGame::read("game", text.as_bytes()).unwrap();
    assert_eq!(parsed().solve(ParitySolver::Zielonka, &limits).err().unwrap().limit, Limit::Work);
    assert!(parsed().solve(ParitySolver::Tangles, &limits).is_ok());
    verify(&game, &solve(&text, ParitySolver::Tangles));
}

#[test]
fn headers_names_and_order_are_free() {
    let text = "\u{feff}parity 7;\r\nstart 7;\r\n7 1 0 7, 2 \"a; b\";\r\n2 2 1 2;\r\n";
    assert_eq!(solve(text, ParitySolver::Zielonka), "paritysol 7;\n2 0;\n7 0 2;\n");
}

#[test]
fn a_bad_game_is_refused_at_its_line() {
    for (text, message, place) in [
        ("0 1 0 0;\n1 1 0;", "expected a successor", "game:2:6"),
        ("0 1 0 0;\n1 1 0 5;", "the successor 5 is not a node", "game:2:1"),
        ("0 1 0 0;\n0 1 0 0;", "node 0 is defined twice", "game:2:1"),
        ("0 1 2 0;", "an owner must be below 2", "game:1:5"),
        ("0 99999999999999999999999 0 0;", "a priority must be below", "game:1:3"),
        ("0 1 0 0 \"open;\n", "expected a closing `\"`", "game:1:10"),
        ("parity 3;", "the game has no nodes", "game:1:1"),
    ] {
        let error = ParityGame::read("game", text.as_bytes()).err().unwrap().to_string();
        assert!(error.contains(message) && error.contains(place), "{error}");
    }
}
