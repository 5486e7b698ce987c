//! Small random models, and the meaning of goals on them, written without the checker's help.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fastrand::Rng;
use hypermon_specs::Value;
use hypermon_strategy::{Amount, Evidence, Model, ModelBuilder, Move, PathEnd};

use crate::{fixpoint, product};

pub const AGENTS: [&str; 3] = ["a", "b", "c"];
pub const ACTIONS: [&str; 3] = ["x", "y", "z"];
pub const GOALS: [&str; 6] = ["X p", "F p", "G p", "(q U p)", "(q W p)", "(q R p)"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub choices: [Option<usize>; 3],
    pub cost: [u32; 2],
    pub payer: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Plain {
    pub p: Vec<bool>,
    pub q: Vec<bool>,
    /// Two more labels, in quarters.
    pub grades: [Vec<u8>; 2],
    /// By agent and state: two flags, as a number.
    pub views: [Vec<usize>; 3],
    pub edges: Vec<Edge>,
    pub resources: usize,
}

/// An action for each agent and observation.
pub type Strategy = BTreeMap<(usize, usize), usize>;

impl Plain {
    /// Agents move alone or together, and some states have no edge.
    pub fn random(rng: &mut Rng, states: usize, actions: usize) -> Self {
        let mut edges = BTreeSet::new();
        for from in 0..states {
            for _ in 0..rng.usize(0..6) {
                let mover = rng.usize(0..5) % 3;
                let choices =
                    [0, 1, 2].map(|agent| (agent == mover || rng.u8(0..4) == 0).then(|| rng.usize(0..actions)));
                let cost = [(); 2].map(|()| rng.u32(0..5).saturating_sub(1));
                edges.insert(Edge {
                    from,
                    to: rng.usize(0..states),
                    choices,
                    cost,
                    payer: rng.bool().then_some(mover),
                });
            }
        }
        let (density, distinct) = (rng.u8(1..5), rng.usize(1..5));
        Self {
            p: (0..states).map(|_| rng.u8(0..5) < density).collect(),
            q: (0..states).map(|_| rng.u8(0..4) > 0).collect(),
            grades: [(); 2].map(|()| (0..states).map(|_| rng.u8(0..5)).collect()),
            views: [(); 3].map(|()| (0..states).map(|_| rng.usize(0..distinct)).collect()),
            edges: edges.into_iter().collect(),
            resources: 1,
        }
    }

    /// Only agents `a` and `b` move, always together, and every pair of their actions has an outcome.
    pub fn concurrent(rng: &mut Rng, states: usize) -> Self {
        let joint = product(&[(0..states).collect(), vec![0, 1], vec![0, 1]]);
        let edge = |at: &Vec<usize>| Edge {
            from: at[0],
            to: rng.usize(0..states),
            choices: [Some(at[1]), Some(at[2]), None],
            cost: [0; 2],
            payer: None,
        };
        Self { edges: joint.iter().map(edge).collect(), ..Self::random(rng, states, 1) }
    }

    /// In each state one agent takes either of two edges, so that what it sees matters most.
    pub fn maze(rng: &mut Rng, states: usize) -> Self {
        let mut maze = Self::concurrent(rng, states);
        let movers: Vec<usize> = (0..states).map(|_| rng.usize(0..5) / 4).collect();
        maze.edges.retain_mut(|edge| edge.choices[1 - movers[edge.from]].take() == Some(0));
        maze
    }

    pub fn states(&self) -> std::ops::Range<usize> {
        0..self.p.len()
    }

    /// Gives every agent a view of the whole state.
    pub fn transparent(self) -> Self {
        Self { views: [(); 3].map(|()| self.states().collect()), ..self }
    }

    pub fn build(&self) -> Arc<Model> {
        let mut builder = ModelBuilder::new(["id", "p", "q", "g", "h", "a0", "a1", "b0", "b1", "c0", "c1"]);
        builder.resources(self.resources);
        for (agent, name) in AGENTS.iter().enumerate() {
            builder.agent(name, &[5 + 2 * agent, 6 + 2 * agent]);
        }
        for state in self.states() {
            let mut values: Vec<Value> = vec![(state as i64).into(), self.p[state].into(), self.q[state].into()];
            values.extend(self.grades.iter().map(|grades| Value::from(f64::from(grades[state]) / 4.0)));
            values.extend(
                self.views
                    .iter()
                    .flat_map(|view| [view[state] % 2, view[state] / 2].map(|part| Value::from(part as i64))),
            );
            let id = builder.state(&values);
            builder.initial(id);
        }
        for edge in &self.edges {
            let choices: Vec<_> = (0..3).filter_map(|agent| Some((agent, ACTIONS[edge.choices[agent]?]))).collect();
            let cost = edge.cost.map(|cost| Amount::new(cost.into()).unwrap());
            let step = Move { event: edge.event(), choices: &choices, cost: &cost, payer: edge.payer };
            builder.edge(edge.from as u32, &step, edge.to as u32);
        }
        Arc::new(builder.build())
    }

    pub fn leaving(&self, state: usize) -> impl Iterator<Item = &Edge> + Clone {
        self.edges.iter().filter(move |edge| edge.from == state)
    }

    pub fn menu(&self, agent: usize, view: usize) -> Vec<usize> {
        let edges = self.edges.iter().filter(|edge| self.views[agent][edge.from] == view);
        BTreeSet::from_iter(edges.filter_map(|edge| edge.choices[agent])).into_iter().collect()
    }

    /// Every strategy of the team that agrees with `fixed`.
    pub fn strategies(&self, team: &[usize], fixed: &Strategy) -> Vec<Strategy> {
        let keys = BTreeSet::from_iter(
            team.iter().flat_map(|&agent| self.views[agent].iter().map(move |&view| (agent, view))),
        );
        let options = |&key: &(usize, usize)| {
            let actions = fixed.get(&key).map_or_else(|| self.menu(key.0, key.1), |&action| vec![action]);
            Some(actions.into_iter().map(|action| (key, action)).collect::<Vec<_>>()).filter(|list| !list.is_empty())
        };
        product(&keys.iter().filter_map(options).collect::<Vec<_>>()).into_iter().map(Strategy::from_iter).collect()
    }

    pub fn kept(&self, strategy: &Strategy, state: usize) -> Vec<&Edge> {
        let agrees =
            |edge: &Edge, agent: usize| match (edge.choices[agent], strategy.get(&(agent, self.views[agent][state]))) {
                (Some(needed), Some(&picked)) => needed == picked,
                _ => true,
            };
        self.leaving(state).filter(|edge| (0..3).all(|agent| agrees(edge, agent))).collect()
    }

    /// Where the next step can go; `None` if the strategy is not valid here.
    pub fn next(&self, strategy: &Strategy, state: usize, may_stall: bool) -> Option<Vec<usize>> {
        match self.kept(strategy, state) {
            kept if kept.is_empty() => (may_stall || self.leaving(state).count() == 0).then(|| vec![state]),
            kept => Some(kept.iter().map(|edge| edge.to).collect()),
        }
    }

    /// Where every run under the strategy meets the goal, or with `negated`, misses it.
    pub fn wins(&self, strategy: &Strategy, goal: &str, negated: bool, may_stall: bool) -> Vec<bool> {
        let next: Vec<_> = self.states().map(|state| self.next(strategy, state, may_stall)).collect();
        let forces =
            |state: usize, set: &[bool]| next[state].as_ref().is_some_and(|next| next.iter().all(|&to| set[to]));
        if negated { self.missing(goal, forces) } else { meaning(goal, &self.p, &self.q, [false, true], forces) }
    }

    fn missing(&self, goal: &str, forces: impl Fn(usize, &[bool]) -> bool) -> Vec<bool> {
        let not = |set: &[bool]| set.iter().map(|holds| !holds).collect::<Vec<_>>();
        not(&meaning(goal, &self.p, &self.q, [false, true], |state, set| !forces(state, &not(set))))
    }

    /// Checks that each run in the evidence is one of this model, and ends as it says.
    pub fn assert_runs_are_real(&self, evidence: &Evidence) {
        assert!(!evidence.to_string().is_empty());
        for reason in &evidence.reasons {
            let Some(path) = &reason.path else { continue };
            let mut state = reason.state;
            for step in &path.steps {
                assert_eq!(step.edge.source, state);
                assert!(
                    self.leaving(state as usize)
                        .any(|edge| edge.to == step.edge.target as usize && edge.event() == step.event)
                );
                state = step.edge.target;
            }
            match path.end {
                PathEnd::Loops(first) => assert_eq!(path.steps[first].edge.source, state),
                PathEnd::DeadEnd => {
                    assert!(self.leaving(state as usize).count() == 0 && evidence.dead_ends.contains(&state))
                }
                PathEnd::Stalls => assert!(self.leaving(state as usize).count() > 0),
                PathEnd::Decided => {}
            }
        }
    }

    /// The table in the first reason.
    pub fn strategy_in(&self, evidence: &Evidence) -> Strategy {
        let rows = evidence.reasons[0].strategy.iter().flat_map(|strategy| &strategy.rows);
        let pick = |row: &hypermon_strategy::Row| {
            let agent = position(&AGENTS, &row.agent);
            ((agent, self.views[agent][row.state.unwrap() as usize]), position(&ACTIONS, &row.action))
        };
        rows.map(pick).collect()
    }
}

impl Edge {
    /// The first mover's action.
    pub fn event(&self) -> &'static str {
        ACTIONS[self.choices.iter().flatten().next().copied().unwrap()]
    }
}

pub fn position(names: &[&str], name: &str) -> usize {
    names.iter().position(|known| *known == name).unwrap()
}

/// One of [`GOALS`], where `step` is what can be made sure of in the next state.
pub fn meaning<T: Ord + Copy>(
    goal: &str,
    p: &[T],
    q: &[T],
    [bottom, top]: [T; 2],
    step: impl Fn(usize, &[T]) -> T,
) -> Vec<T> {
    let solve = |start: T, combine: &dyn Fn(T, T, T) -> T| {
        fixpoint(vec![start; p.len()], |set| (0..p.len()).map(|at| combine(p[at], q[at], step(at, set))).collect())
    };
    match goal {
        "X p" => (0..p.len()).map(|at| step(at, p)).collect(),
        "F p" => solve(bottom, &|p, _, next| p.max(next)),
        "G p" => solve(top, &|p, _, next| p.min(next)),
        "(q U p)" => solve(bottom, &|p, q, next| p.max(q.min(next))),
        "(q W p)" => solve(top, &|p, q, next| p.max(q.min(next))),
        _ => solve(top, &|p, q, next| p.min(q.max(next))),
    }
}

pub fn names(team: &[usize]) -> String {
    team.iter().map(|&agent| AGENTS[agent]).collect::<Vec<_>>().join(", ")
}

/// A seeded generator and a goal for each of `count` cases.
pub fn cases(count: u64) -> impl Iterator<Item = (Rng, &'static str)> {
    (0..count).map(Rng::with_seed).zip(GOALS.into_iter().cycle())
}
