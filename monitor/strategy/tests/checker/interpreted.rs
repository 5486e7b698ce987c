//! Small random ISPL models, and what MCMAS's formulas mean on them, written without the checker's help.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::{fixpoint, product};

const AGENTS: [&str; 3] = ["Environment", "Ann", "Bob"];
/// Each variable is from 0 to 2. The first is an `Obsvar`, and Ann also sees the second.
const OWNERS: [usize; 4] = [0, 0, 1, 2];
const SEES: [&[usize]; 3] = [&[0, 1], &[0, 1, 2], &[0, 3]];

type State = Vec<u8>;
pub type States = BTreeSet<State>;
/// A variable and its value.
type Test = (usize, u8);

struct Line {
    /// `None` adds 1, which may overflow.
    assignments: Vec<(usize, Option<u8>)>,
    test: Test,
    action: (usize, u8),
}

pub struct System {
    single: bool,
    /// By agent: where action 0 is allowed, where action 1 is, and what `Other` allows.
    protocols: Vec<(Test, Test, Vec<u8>)>,
    lines: Vec<Vec<Line>>,
    atoms: [Test; 2],
    red: Test,
    pub is_fair: bool,
    pub states: States,
    pub edges: BTreeMap<State, BTreeSet<(Vec<u8>, State)>>,
}

pub enum Claim {
    Atom(usize),
    Not(Box<Claim>),
    /// The operator as it is written, and two operands, of which some use only the last.
    Modal(&'static str, Box<[Claim; 2]>),
}

const OPERATORS: [&str; 18] = [
    "and", "->", "AX", "EX", "AF", "EF", "AG", "EG", "A", "E", "K", "GK", "DK", "GCK", "O", "<one>X", "<one>G",
    "<both>",
];

impl Claim {
    pub fn random(rng: &mut Rng, depth: u32, with_atl: bool) -> Self {
        let claim = match depth {
            0 => Self::Atom(rng.usize(0..2)),
            _ => {
                let operator = OPERATORS[rng.usize(0..if with_atl { 18 } else { 15 })];
                Self::Modal(operator, Box::new([0, depth - 1].map(|depth| Self::random(rng, depth, with_atl))))
            }
        };
        if rng.bool() { Self::Not(Box::new(claim)) } else { claim }
    }

    pub fn spell(&self) -> String {
        let (operator, [first, last]) = match self {
            Self::Atom(atom) => return format!("p{atom}"),
            Self::Not(operand) => return format!("!{}", operand.spell()),
            Self::Modal(operator, operands) => (*operator, operands.each_ref().map(Self::spell)),
        };
        match operator {
            "and" | "->" => format!("({first} {operator} {last})"),
            "A" | "E" | "<both>" => format!("{operator}({first} U {last})"),
            "K" | "O" => format!("{operator}(Bob, {last})"),
            "GK" | "DK" | "GCK" => format!("{operator}(both, {last})"),
            _ => format!("{operator} {last}"),
        }
    }
}

impl System {
    pub fn random(rng: &mut Rng) -> Self {
        let test = |rng: &mut Rng, seen: &[usize]| (seen[rng.usize(0..seen.len())], rng.u8(0..3));
        let (single, may_overflow, may_block) = (rng.bool(), rng.u8(0..4) == 0, rng.u8(0..3) == 0);
        let (mut protocols, mut lines) = (Vec::new(), Vec::new());
        for (agent, seen) in SEES.iter().enumerate() {
            let other = if may_block && rng.u8(0..3) == 0 {
                Vec::new()
            } else {
                [vec![0], vec![0, 1]][rng.usize(0..2)].clone()
            };
            protocols.push((test(rng, seen), test(rng, seen), other));
            let line = |_| {
                let mut own: Vec<usize> = (0..4).filter(|&variable| OWNERS[variable] == agent).collect();
                rng.shuffle(&mut own);
                own.truncate(if single { 1 } else { rng.usize(1..3) });
                let assignments =
                    own.iter().map(|&at| (at, (!may_overflow || rng.bool()).then(|| rng.u8(0..3)))).collect();
                Line { assignments, test: test(rng, seen), action: (rng.usize(0..3), rng.u8(0..2)) }
            };
            lines.push((0..5).map(line).collect());
        }
        let (atoms, red) = ([(); 2].map(|()| test(rng, &[0, 1, 2, 3])), test(rng, SEES[2]));
        let mut system = Self {
            single,
            protocols,
            lines,
            atoms,
            red,
            is_fair: rng.u8(0..3) == 0,
            states: States::new(),
            edges: BTreeMap::new(),
        };
        let mut agenda = Vec::from_iter(Self::initial());
        while let Some(state) = agenda.pop() {
            if system.states.insert(state.clone()) {
                let edges = system.steps(&state);
                agenda.extend(edges.iter().map(|(_, next)| next.clone()));
                system.edges.insert(state, edges);
            }
        }
        system
    }

    pub fn initial() -> States {
        (0..3).map(|hidden| vec![0, hidden, 0, 0]).collect()
    }

    pub fn spell(&self, claims: &[Claim]) -> String {
        let name = |variable: usize, reader: usize| match OWNERS[variable] {
            owner if owner == reader => format!("v{variable}"),
            owner => format!("{}.v{variable}", AGENTS[owner]),
        };
        let test = |(variable, value): Test, reader| format!("{} = {value}", name(variable, reader));
        let mut text = format!("Semantics = {};\n", if self.single { "SA" } else { "MultiAssignment" });
        let heads = [
            "Obsvars: v0 : 0..2; end Obsvars Vars: v1 : 0..2; end Vars".to_owned(),
            "Lobsvars = {v1}; Vars: v2 : 0..2; end Vars".to_owned(),
            format!("Vars: v3 : 0..2; end Vars RedStates: {}; end RedStates", test(self.red, 2)),
        ];
        for (agent, (first, second, other)) in self.protocols.iter().enumerate() {
            let other = Vec::from_iter(other.iter().map(|action| format!("a{action}"))).join(", ");
            let (first, second) = (test(*first, agent), test(*second, agent));
            text += &format!("Agent {}\n{}\nActions = {{a0, a1}};\n", AGENTS[agent], heads[agent]);
            text += &format!(
                "Protocol: {first} : {{a0}}; {second} : {{a1}}; Other : {{{other}}}; end Protocol\nEvolution:\n"
            );
            for Line { assignments, test: unless, action: (actor, action) } in &self.lines[agent] {
                let assign = |&(at, value): &(usize, Option<u8>)| match value {
                    Some(value) => format!("v{at} = {value}"),
                    None => format!("v{at} = v{at} + 1"),
                };
                let assignments = Vec::from_iter(assignments.iter().map(assign)).join(" and ");
                text += &format!(
                    "{assignments} if !({}) and {}.Action = a{action};\n",
                    test(*unless, agent),
                    AGENTS[*actor]
                );
            }
            text += "end Evolution\nend Agent\n";
        }
        text +=
            &format!("Evaluation p0 if {}; p1 if {}; end Evaluation\n", test(self.atoms[0], 3), test(self.atoms[1], 3));
        text += "InitStates Environment.v0 = 0 and Ann.v2 = Bob.v3 and Bob.v3 = 0; end InitStates\n";
        text += "Groups one = {Ann}; both = {Ann, Bob}; end Groups\n";
        text += if self.is_fair { "Fairness p0; !p1; end Fairness\n" } else { "" };
        text + &format!(
            "Formulae\n{}end Formulae\n",
            String::from_iter(claims.iter().map(|claim| claim.spell() + ";\n"))
        )
    }

    fn actions(&self, agent: usize, state: &State) -> Vec<u8> {
        let (first, second, other) = &self.protocols[agent];
        let listed: Vec<u8> =
            (0..2).zip([first, second]).filter(|(_, test)| state[test.0] == test.1).map(|pair| pair.0).collect();
        if listed.is_empty() { other.clone() } else { listed }
    }

    /// Each joint action, with each of its outcomes.
    fn steps(&self, state: &State) -> BTreeSet<(Vec<u8>, State)> {
        let mut edges = BTreeSet::new();
        for joint in product(&[0, 1, 2].map(|agent| self.actions(agent, state))) {
            let mut groups = vec![Vec::new(); 4];
            for (agent, line) in (0..3).flat_map(|agent| self.lines[agent].iter().map(move |line| (agent, line))) {
                if state[line.test.0] != line.test.1 && joint[line.action.0] == line.action.1 {
                    groups[if self.single { line.assignments[0].0 } else { agent }].push(line);
                }
            }
            groups.retain(|group| !group.is_empty());
            for lines in product(&groups) {
                let mut next = state.clone();
                for &(variable, value) in lines.iter().flat_map(|line| &line.assignments) {
                    next[variable] = value.unwrap_or(state[variable] + 1);
                }
                edges.extend(next.iter().all(|&value| value < 3).then(|| (joint.clone(), next)));
            }
        }
        edges
    }

    fn such_that(&self, test: impl Fn(&State) -> bool) -> States {
        self.states.iter().filter(|state| test(state)).cloned().collect()
    }

    fn before(&self, targets: &States) -> States {
        self.such_that(|state| self.edges[state].iter().any(|(_, next)| targets.contains(next)))
    }

    fn until(&self, safe: &States, goal: &States) -> States {
        fixpoint(goal.clone(), |won| won | &(safe & &self.before(won)))
    }

    fn always(&self, safe: &States) -> States {
        let [(first, one), (second, other)] = self.atoms;
        let fairness = [self.such_that(|state| state[first] == one), self.such_that(|state| state[second] != other)];
        fixpoint(safe.clone(), |kept| match self.is_fair {
            true => {
                fairness.iter().fold(safe.clone(), |all, met| &all & &self.before(&self.until(safe, &(kept & met))))
            }
            false => safe & &self.before(kept),
        })
    }

    /// The states that count.
    pub fn fair(&self) -> States {
        if self.is_fair { self.always(&self.states) } else { self.states.clone() }
    }

    /// Where the first `members` agents after the environment can force the next state into `targets`.
    fn forcing(&self, members: usize, targets: &States) -> States {
        self.such_that(|state| {
            let edges = &self.edges[state];
            let wins = |choice: &Vec<u8>| {
                edges.iter().all(|(joint, next)| joint[1..=members] != choice[..] || targets.contains(next))
            };
            let choices = product(&Vec::from_iter((1..=members).map(|agent| self.actions(agent, state))));
            (0..3).all(|agent| !self.actions(agent, state).is_empty()) && choices.iter().any(wins)
        })
    }

    /// Right on the fair states.
    pub fn meaning(&self, claim: &Claim) -> States {
        let fair = self.fair();
        let not = |set: &States| &fair - set;
        let (operator, [first, last]) = match claim {
            Claim::Atom(atom) => {
                return &fair & &self.such_that(|state| state[self.atoms[*atom].0] == self.atoms[*atom].1);
            }
            Claim::Not(operand) => return not(&self.meaning(operand)),
            Claim::Modal(operator, operands) => (*operator, operands.each_ref().map(|operand| self.meaning(operand))),
        };
        let knowing = |seen: &[usize], fact: &States| {
            let doubts = not(fact);
            &fair & &self.such_that(|state| !doubts.iter().any(|other| seen.iter().all(|&at| other[at] == state[at])))
        };
        let everybody = |fact: &States| &knowing(SEES[1], fact) & &knowing(SEES[2], fact);
        let holds = match operator {
            "and" => &first & &last,
            "->" => &not(&first) | &last,
            "EX" => self.before(&last),
            "AX" => not(&self.before(&not(&last))),
            "EF" => self.until(&fair, &last),
            "AG" => not(&self.until(&fair, &not(&last))),
            "EG" => self.always(&last),
            "AF" => not(&self.always(&not(&last))),
            "E" => self.until(&first, &last),
            "A" => not(&(&self.until(&not(&last), &not(&(&first | &last))) | &self.always(&not(&last)))),
            "K" => knowing(SEES[2], &last),
            "GK" => everybody(&last),
            "DK" => knowing(&[0, 1, 2, 3], &last),
            "GCK" => fixpoint(last, everybody),
            "O" => knowing(&[], &(&last | &self.such_that(|state| state[self.red.0] == self.red.1))),
            "<one>X" => self.forcing(1, &last),
            "<one>G" => fixpoint(last.clone(), |kept| &last & &self.forcing(1, kept)),
            _ => fixpoint(last, |won| won | &(&first & &self.forcing(2, won))),
        };
        &holds & &fair
    }
}
