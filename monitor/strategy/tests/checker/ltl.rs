//! Random LTL formulas, and their meaning on a run that ends in a loop.

use std::fmt;

use fastrand::Rng;

pub enum Ltl {
    P,
    Q,
    Unary(&'static str, Box<Ltl>),
    Binary(&'static str, Box<[Ltl; 2]>),
}

/// Its states, and the position that follows the last.
pub struct Lasso(pub Vec<usize>, pub usize);

impl Lasso {
    /// Continues a history with steps that depend only on the state.
    pub fn after(history: &[usize], next: impl Fn(usize) -> usize) -> Self {
        let mut states = history.to_vec();
        loop {
            let state = next(states[states.len() - 1]);
            if let Some(first) = states.iter().position(|&earlier| earlier == state) {
                return Self(states, first);
            }
            states.push(state);
        }
    }
}

impl Ltl {
    /// It starts with a temporal operator.
    pub fn goal(rng: &mut Rng, depth: usize) -> Self {
        loop {
            let formula = Self::random(rng, depth);
            if formula.to_string().contains(['X', 'F', 'G', 'U', 'W', 'R']) {
                return formula;
            }
        }
    }

    fn random(rng: &mut Rng, depth: usize) -> Self {
        match rng.u8(0..10) {
            kind if depth == 0 || kind == 0 => [Self::P, Self::Q].into_iter().nth(rng.usize(0..2)).unwrap(),
            ..5 => Self::Unary(["!", "X", "F", "G", "F", "G"][rng.usize(0..6)], Box::new(Self::random(rng, depth - 1))),
            _ => Self::Binary(
                ["&", "|", "->", "<->", "U", "W", "R"][rng.usize(0..7)],
                Box::new([(); 2].map(|()| Self::random(rng, depth - 1))),
            ),
        }
    }

    pub fn holds(&self, run: &Lasso, p: &[bool], q: &[bool]) -> bool {
        self.along(run, p, q)[0]
    }

    fn along(&self, run: &Lasso, p: &[bool], q: &[bool]) -> Vec<bool> {
        let Lasso(states, back) = run;
        let parts: Vec<Vec<bool>> = match self {
            Self::P => return states.iter().map(|&state| p[state]).collect(),
            Self::Q => return states.iter().map(|&state| q[state]).collect(),
            Self::Unary(_, part) => vec![part.along(run, p, q)],
            Self::Binary(_, parts) => parts.iter().map(|part| part.along(run, p, q)).collect(),
        };
        let (Self::Unary(operator, _) | Self::Binary(operator, _)) = self else { unreachable!() };
        let (first, last) = (&parts[0], &parts[parts.len() - 1]);
        let at = |now: usize| {
            let mut future = (now..states.len()).chain(*back..states.len());
            match *operator {
                "!" => !last[now],
                "&" => first[now] && last[now],
                "|" => first[now] || last[now],
                "->" => !first[now] || last[now],
                "<->" => first[now] == last[now],
                "X" => last[future.nth(1).unwrap()],
                "F" => future.any(|then| last[then]),
                "G" => future.all(|then| last[then]),
                "U" => future.find(|&then| last[then] || !first[then]).is_some_and(|then| last[then]),
                "W" => future.find(|&then| last[then] || !first[then]).is_none_or(|then| last[then]),
                _ => future.find(|&then| first[then] || !last[then]).is_none_or(|then| last[then]),
            }
        };
        (0..states.len()).map(at).collect()
    }
}

impl fmt::Display for Ltl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::P => write!(out, "p"),
            Self::Q => write!(out, "q"),
            Self::Unary(operator, part) => write!(out, "({operator} {part})"),
            Self::Binary(operator, parts) => write!(out, "({} {operator} {})", parts[0], parts[1]),
        }
    }
}
