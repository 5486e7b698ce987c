//! Binary decision diagrams over a part's propositions and its obligations for the next step.

use hashbrown::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Bdd(u32);

pub(crate) const FALSE: Bdd = Bdd(0);
pub(crate) const TRUE: Bdd = Bdd(1);

/// Smaller variables are nearer the root.
pub(crate) type Variable = u32;

/// A conjunction of variables, each with its value.
pub(crate) type Cube = Vec<(Variable, bool)>;

const NO_VARIABLE: Variable = Variable::MAX;

#[derive(Clone, Copy)]
struct Node {
    variable: Variable,
    low: Bdd,
    high: Bdd,
    /// The smallest proposition at or below this node.
    first_proposition: Variable,
}

/// Past its budget every result is meaningless, so callers ask [`Bdds::is_exhausted`] before they trust one.
#[derive(Clone)]
pub(crate) struct Bdds {
    nodes: Vec<Node>,
    unique: HashMap<(Variable, Bdd, Bdd), Bdd>,
    choices: HashMap<(Bdd, Bdd, Bdd), Bdd>,
    is_proposition: Vec<bool>,
    budget: usize,
    exhausted: bool,
}

impl Bdds {
    /// `budget` bounds the nodes, and the work of one operation.
    pub fn new(budget: usize) -> Self {
        let leaf = |bdd| Node { variable: NO_VARIABLE, low: bdd, high: bdd, first_proposition: NO_VARIABLE };
        Self {
            nodes: vec![leaf(FALSE), leaf(TRUE)],
            unique: HashMap::new(),
            choices: HashMap::new(),
            is_proposition: vec![],
            budget,
            exhausted: false,
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.exhausted
    }

    /// Gives up once `work` passes the budget.
    pub fn charge(&mut self, work: usize) {
        self.exhausted |= work > self.budget;
    }

    pub fn add_variable(&mut self, is_proposition: bool) -> Variable {
        self.is_proposition.push(is_proposition);
        self.is_proposition.len() as Variable - 1
    }

    pub fn literal(&mut self, variable: Variable, value: bool) -> Bdd {
        if value { self.node(variable, FALSE, TRUE) } else { self.node(variable, TRUE, FALSE) }
    }

    fn node(&mut self, variable: Variable, low: Bdd, high: Bdd) -> Bdd {
        self.charge(self.nodes.len());
        if low == high || self.exhausted {
            return low;
        }
        *self.unique.entry((variable, low, high)).or_insert_with(|| {
            let below = [low, high].map(|bdd| self.nodes[bdd.0 as usize].first_proposition);
            let first_proposition =
                if self.is_proposition[variable as usize] { variable } else { below[0].min(below[1]) };
            self.nodes.push(Node { variable, low, high, first_proposition });
            Bdd(self.nodes.len() as u32 - 1)
        })
    }

    /// The top variable with the low and high branch; `None` for a constant.
    pub fn branches(&self, bdd: Bdd) -> Option<(Variable, Bdd, Bdd)> {
        let node = self.nodes[bdd.0 as usize];
        (bdd > TRUE).then_some((node.variable, node.low, node.high))
    }

    fn top(&self, bdds: &[Bdd]) -> Variable {
        bdds.iter().map(|bdd| self.nodes[bdd.0 as usize].variable).min().unwrap_or(NO_VARIABLE)
    }

    fn branch(&self, bdd: Bdd, variable: Variable, value: bool) -> Bdd {
        match self.branches(bdd) {
            Some((top, low, high)) if top == variable => [low, high][usize::from(value)],
            _ => bdd,
        }
    }

    /// If `test` then `yes` else `no`.
    pub fn choose(&mut self, test: Bdd, yes: Bdd, no: Bdd) -> Bdd {
        if self.choices.len() > self.budget {
            self.choices.clear();
        }
        self.choose_within_budget(test, yes, no)
    }

    fn choose_within_budget(&mut self, test: Bdd, yes: Bdd, no: Bdd) -> Bdd {
        self.charge(self.choices.len() / 2);
        match (test, yes, no) {
            _ if test == TRUE || yes == no || self.exhausted => return yes,
            (FALSE, ..) => return no,
            (_, TRUE, FALSE) => return test,
            key if let Some(&known) = self.choices.get(&key) => return known,
            _ => {}
        }
        let variable = self.top(&[test, yes, no]);
        let [low, high] = [false, true].map(|value| {
            let [test, yes, no] = [test, yes, no].map(|bdd| self.branch(bdd, variable, value));
            self.choose_within_budget(test, yes, no)
        });
        let result = self.node(variable, low, high);
        self.choices.insert((test, yes, no), result);
        result
    }

    pub fn and(&mut self, a: Bdd, b: Bdd) -> Bdd {
        self.choose(a, b, FALSE)
    }

    pub fn or(&mut self, a: Bdd, b: Bdd) -> Bdd {
        self.choose(a, TRUE, b)
    }

    fn without(&mut self, a: Bdd, b: Bdd) -> Bdd {
        self.choose(b, FALSE, a)
    }

    pub fn cube(&mut self, cube: impl DoubleEndedIterator<Item = (Variable, bool)>) -> Bdd {
        cube.rev().fold(TRUE, |rest, (variable, value)| {
            let literal = self.literal(variable, value);
            self.and(literal, rest)
        })
    }

    /// Fixes the propositions that `value` knows.
    pub fn restrict(&mut self, bdd: Bdd, value: &impl Fn(Variable) -> Option<bool>) -> Bdd {
        self.eliminate(bdd, &mut HashMap::new(), &|variable| match value(variable) {
            Some(value) => Elimination::Fix(value),
            None => Elimination::Keep,
        })
    }

    /// Holds where some values of the propositions make `bdd` hold.
    pub fn for_some_letter(&mut self, bdd: Bdd) -> Bdd {
        self.eliminate(bdd, &mut HashMap::new(), &|_| Elimination::Either)
    }

    fn eliminate(&mut self, bdd: Bdd, done: &mut HashMap<Bdd, Bdd>, how: &impl Fn(Variable) -> Elimination) -> Bdd {
        let Node { variable, low, high, first_proposition } = self.nodes[bdd.0 as usize];
        if first_proposition == NO_VARIABLE {
            return bdd;
        }
        if let Some(&known) = done.get(&bdd) {
            return known;
        }
        let elimination = if first_proposition == variable { how(variable) } else { Elimination::Keep };
        let result = match elimination {
            Elimination::Fix(value) => self.eliminate(if value { high } else { low }, done, how),
            elimination => {
                let [low, high] = [low, high].map(|branch| self.eliminate(branch, done, how));
                if elimination == Elimination::Keep { self.node(variable, low, high) } else { self.or(low, high) }
            }
        };
        done.insert(bdd, result);
        result
    }

    /// Every distinct outcome of fixing all propositions in all of `functions` at once.
    /// The first `conjuncts` of them stand or fall together: if one is false, all are.
    pub fn outcomes(&mut self, functions: Vec<Bdd>, conjuncts: usize, limit: usize) -> Option<Vec<Vec<Bdd>>> {
        let mut outcomes = Vec::new();
        let mut seen = HashSet::new();
        let mut pending = vec![functions];
        while let Some(mut functions) = pending.pop() {
            if functions[..conjuncts].contains(&FALSE) {
                functions[..conjuncts].fill(FALSE);
            }
            if !seen.insert(functions.clone()) {
                continue;
            }
            if seen.len() > limit || self.exhausted {
                return None;
            }
            let first = functions.iter().map(|bdd| self.nodes[bdd.0 as usize].first_proposition).min();
            let Some(proposition) = first.filter(|&first| first != NO_VARIABLE) else {
                outcomes.push(functions);
                continue;
            };
            for value in [false, true] {
                let fix = |&bdd: &Bdd| match self.nodes[bdd.0 as usize] {
                    node if node.first_proposition != proposition => bdd,
                    node if node.variable == proposition => self.branch(bdd, proposition, value),
                    _ => self.restrict(bdd, &|variable| (variable == proposition).then_some(value)),
                };
                pending.push(functions.iter().map(fix).collect());
            }
        }
        Some(outcomes)
    }

    /// An irredundant cover by prime cubes (Minato and Morreale), unless it needs more than `limit`.
    pub fn cover(&mut self, bdd: Bdd, limit: usize) -> Option<Vec<Cube>> {
        let mut cubes = Vec::new();
        self.cover_between(bdd, bdd, &mut Vec::new(), &mut cubes, limit)?;
        Some(cubes)
    }

    fn cover_between(
        &mut self,
        lower: Bdd,
        upper: Bdd,
        path: &mut Cube,
        cubes: &mut Vec<Cube>,
        limit: usize,
    ) -> Option<Bdd> {
        if cubes.len() > limit || self.exhausted {
            return None;
        }
        if lower == FALSE {
            return Some(FALSE);
        }
        if upper == TRUE {
            cubes.push(path.clone());
            return Some(TRUE);
        }
        let variable = self.top(&[lower, upper]);
        let [lowers, uppers] = [lower, upper].map(|bdd| [false, true].map(|value| self.branch(bdd, variable, value)));
        let mut covered = [FALSE; 2];
        let mut left_over = FALSE;
        for side in 0..2 {
            let only_here = self.without(lowers[side], uppers[1 - side]);
            path.push((variable, side == 1));
            covered[side] = self.cover_between(only_here, uppers[side], path, cubes, limit)?;
            path.pop();
            let missed = self.without(lowers[side], covered[side]);
            left_over = self.or(left_over, missed);
        }
        let allowed_in_both = self.and(uppers[0], uppers[1]);
        let shared = self.cover_between(left_over, allowed_in_both, path, cubes, limit)?;
        let [low, high] = covered.map(|covered| self.or(covered, shared));
        Some(self.node(variable, low, high))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Elimination {
    Keep,
    Fix(bool),
    Either,
}
