//! The packed exploration of STV models, against a plain one.

use std::collections::BTreeSet;

use fastrand::Rng;
use hypermon_specs::Value;

use crate::{product, read};

struct Transition {
    /// A shared event, which needs as many agents as its number modulo 3, plus 1.
    shared: Option<usize>,
    from: i64,
    unless: i64,
    to: i64,
    add: i64,
}

/// Each agent's location and counter.
type State = Vec<(i64, i64)>;

fn event(transition: &Transition) -> String {
    transition.shared.map_or("own".to_owned(), |event| format!("e{event}"))
}

fn spell(agents: &[Vec<Transition>], idlers: usize) -> String {
    let mut text = String::new();
    // Agents that never move but could count for ever take many bits, and push the others into later words.
    for idler in 0..idlers {
        text += &format!(
            "Agent Idle{idler}: PERSISTENT: [n{idler}] init q shared[2] never{idler}: q -> q [n{idler} := n{idler} + 1]\n"
        );
    }
    for (at, transitions) in agents.iter().enumerate() {
        text += &format!("Agent A{at}: PERSISTENT: [v{at}, l{at}] init q0\n");
        for transition @ Transition { shared, from, unless, to, add } in transitions {
            let quorum = shared.map_or(String::new(), |event| format!("shared[{}] ", event % 3 + 1));
            text += &format!(
                "{quorum}{}: q{from} [v{at} != {unless}] -> q{to} [v{at} := (v{at} + {add}) % 4, l{at} := {to}]\n",
                event(transition)
            );
        }
    }
    text
}

fn successors(agents: &[Vec<Transition>], state: &State) -> Vec<(String, State)> {
    let enabled = |at: usize, shared| -> Vec<_> {
        let here = agents[at]
            .iter()
            .filter(|step| step.shared == shared && step.from == state[at].0 && step.unless != state[at].1);
        here.map(|step| (at, step)).collect()
    };
    let mut firings: Vec<Vec<_>> =
        (0..agents.len()).flat_map(|at| enabled(at, None)).map(|alone| vec![alone]).collect();
    for shared in 0..6 {
        let parties: Vec<_> =
            (0..agents.len()).map(|at| enabled(at, Some(shared))).filter(|steps| !steps.is_empty()).collect();
        firings.extend(product(&parties).into_iter().filter(|_| parties.len() > shared % 3));
    }
    let fire = |steps: &Vec<(usize, &Transition)>| {
        let mut next = state.clone();
        steps.iter().for_each(|&(at, step)| next[at] = (step.to, (state[at].1 + step.add) % 4));
        (event(steps[0].1), next)
    };
    firings.iter().map(fire).collect()
}

#[test]
fn exploration_finds_exactly_the_reachable_states_and_every_firing() {
    let mut largest = 0;
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut transition = |_| Transition {
            shared: rng.bool().then(|| rng.usize(0..6)),
            from: rng.i64(0..2),
            unless: rng.i64(0..8),
            to: rng.i64(0..2),
            add: rng.i64(0..4),
        };
        let agents: Vec<Vec<Transition>> = (0..2 + seed % 2).map(|_| (0..8).map(&mut transition).collect()).collect();
        let model = read(&spell(&agents, if seed == 7 { 3 } else { 0 })).model;
        let unpack = |state: u32| -> State {
            let value = |name: String| {
                model.values(state).find_map(|(known, value)| match value {
                    Value::Int(number) if known == name => Some(*number),
                    _ => None,
                })
            };
            (0..agents.len()).map(|at| (value(format!("l{at}")).unwrap(), value(format!("v{at}")).unwrap())).collect()
        };
        let states: Vec<State> = model.all_states().iter().map(unpack).collect();
        assert_eq!(states[0], vec![(0, 0); agents.len()]);
        assert_eq!(BTreeSet::from_iter(&states).len(), states.len());
        let mut entered = BTreeSet::from([0]);
        for (id, state) in (0..).zip(&states) {
            assert!(entered.contains(&id));
            entered.extend(model.edges(id).map(|edge| edge.target));
            let mut found: Vec<_> = model
                .edges(id)
                .map(|edge| (model.event(edge.label).to_owned(), states[edge.target as usize].clone()))
                .collect();
            let mut expected = successors(&agents, state);
            found.sort();
            expected.sort();
            assert_eq!(found, expected, "seed {seed}");
        }
        largest = largest.max(states.len());
    }
    assert!(largest > 300);
}
