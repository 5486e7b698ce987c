//! Damaged models and formulas give an answer or an error, never a panic.

use fastrand::Rng;
use hypermon_strategy::{Limits, Options, ParityGame, ParitySolver, draw};

use crate::{try_check, try_read};

const MODULES: &str = "Agent a: PERSISTENT: [p] INITIAL: [q := 1] init x go: x [p < 2] -> x [p := (p + 1) % 3]
    shared[2] e[f]: x -> y Agent b: init x shared[2] e: x -> x FORMULA: <<a>> [] (&K_b(p / 1) || &H_a[<=1](p, q))";
const GAME: &str = "Transition\nAC,B* *D\n0 *\nName_State\ns t\nInitial_State\ns\nAtomic_propositions\np q\n\
    Labelling\n0 0.5\n1 0\nNumber_of_agents\n2\nAgent_labels\na b\nCosts_for_actions_split\nAC s$1,2;t$0,1\n";
const SYSTEM: &str = "des (0, 2, 2)\n(0, \"e\", 1)\n(1, f, 0)\n";
const LIST: &str = "Name_State\ns t\nInitial_State\ns\nAtomic_propositions\np q\nLabelling\n0 1\n1 0\nNumber_of_agents\n2\n\
    Agent_labels\na b\nTransition_List\ns t D1|x chance=0.5 cost=2\ns s I|x chance=0.5\nWallets\ns: 1 : 0\nt: 0 : 1\n\
    Capacities\nc d\nCapacities_assignment\n1 1\n1 0\nActions_for_capacities\nc D1 x\nd I\n";
const TIMED: &str = "Name_State\ns t\nInitial_State\ns\nAtomic_propositions\np q\nLabelling\n0 1\n1 0\nNumber_of_agents\n1\n\
    Clocks\nx\nInvariants\nx<=2\n-\nTransition_List\ns t e cost=1 clocks=x>1\ns s e\nClock_constraints\nx=0 0\n0 0\n";
const FORMULAS: [&str; 16] = [
    "<<a, b>> (q U K[b] p) | [[a]] G !p",
    "H[a](p, EX q) >= 1 <-> A(p R q)",
    "nu X. mu Y. [e] X & <\"f\"> Y | <*> true",
    "<<a>> budget(2) G !p",
    "<<a, b>> rules(3) X p in [1, 2]",
    "cut(2) (q W p)",
    "[[b]] <<a>> F p",
    "degree(<<a>> G (q -> p)) > 0.25",
    "cut(2) [[a]] G !p",
    "cut(2) rules(2) G q",
    "cut(2) chance(< 0.3) steps(2) F p | chance(>= 1) G q",
    "AG clock j: cut(1) F (p & j <= 3)",
    "<<a: wallet(a, >= 1) & wallet(b, < 1)>> (q R p)",
    "<<b>> capable F K[b] (a is c | !(a is d))",
    "[[a]] (G F p -> X (q U p))",
    "exists x: forall rules(2) y: bind(a: x, b: y) F G p",
];

fn damage(rng: &mut Rng, text: &str) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(0..3) {
        let (at, other) = (rng.usize(..characters.len()), characters[rng.usize(..characters.len())]);
        match rng.u8(0..4) {
            0 => drop(characters.remove(at)),
            1 => characters[at] = other,
            2 => characters.insert(at, other),
            _ => characters.insert(at, ['é', '\n', '0', '#', ' '][rng.usize(0..5)]),
        }
    }
    characters.into_iter().collect()
}

#[test]
fn nothing_panics() {
    let (mut answered, mut refused) = (0, 0);
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let options = Options { subjective: rng.bool(), ..Options::default() };
        let model = damage(&mut rng, [MODULES, GAME, GAME, SYSTEM, LIST, TIMED][seed as usize % 6]);
        let formula = FORMULAS[rng.usize(..FORMULAS.len())];
        let formula = damage(&mut rng, formula);
        match try_read(&model, &options.limits).and_then(|file| try_check(&file.model, &formula, &options)) {
            Ok(checked) => {
                let evidence = checked.evidence(0);
                assert!(!draw(checked.model(), Some(&evidence), 5).states.is_empty());
                answered += usize::from(!evidence.to_string().is_empty());
            }
            Err(error) => refused += usize::from(!error.to_string().is_empty()),
        }
        match ParityGame::read("game", damage(&mut rng, "parity 2;\n0 1 0 0,1 \"é\";\n1 2 1 0;").as_bytes()) {
            Ok(game) => assert!(game.solve(ParitySolver::Tangles, &Limits::default()).is_ok()),
            Err(error) => assert!(error.to_string().contains("game:")),
        }
    }
    assert!(answered > 200 && answered + refused == 3000, "{answered} answered, {refused} refused");
}
