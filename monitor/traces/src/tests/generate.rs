//! Seeded random formulas and values.

use fastrand::Rng;
use hypermon_specs::Value;

pub const VARIABLES: [&str; 3] = ["p", "q", "r"];

pub struct Generator {
    pub rng: Rng,
    pub variables: usize,
}

impl Generator {
    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    /// Two different variables, if there are two.
    fn pair(&mut self) -> (&'static str, &'static str) {
        let first = self.rng.usize(..self.variables);
        (VARIABLES[first], VARIABLES[(first + self.rng.usize(1..self.variables.max(2))) % self.variables])
    }

    fn equality(&mut self) -> String {
        let (field, (p, q)) = (self.pick(&["x", "y"]), self.pair());
        match self.rng.u8(..6) {
            _ if self.variables == 3 && self.rng.bool() => format!("(p.{field} == q.{field} & q.{field} == r.{field})"),
            0 => format!("({p}.x == {q}.y)"),
            1 => format!("({p}.a <-> {q}.a)"),
            _ => format!("({p}.{field} == {q}.{field})"),
        }
    }

    fn atom(&mut self) -> String {
        let ((p, q), field, order) =
            (self.pair(), self.pick(&["x", "y"]), self.pick(&["<", "<=", ">", ">=", "!=", "!="]));
        match self.rng.u8(..20) {
            0..4 => format!("{p}.a"),
            4..6 => format!("({p}.{field} {order} 1)"),
            6..11 => self.equality(),
            11..16 => format!("({p}.{field} {order} {q}.{field})"),
            16 => format!("({p}.x + 1 {order} {q}.y)"),
            17 => format!("({p}.x - {q}.x {order} 1)"),
            18 if p != q => format!("({p} != {q})"),
            _ => self.pick(&["true", "false"]).into(),
        }
    }

    pub fn formula(&mut self, size: usize) -> String {
        if size == 0 {
            return self.atom();
        }
        if self.rng.u8(..5) < 2 {
            return format!("({} {})", self.pick(&["!", "X", "WX", "F", "G", "G"]), self.formula(size - 1));
        }
        let left = self.rng.usize(..size);
        format!(
            "({} {} {})",
            self.formula(left),
            self.pick(&["&", "|", "->", "<->", "U", "W", "R"]),
            self.formula(size - 1 - left)
        )
    }

    /// The shapes that real policies have, which random formulas seldom do.
    pub fn policy(&mut self) -> String {
        let (key, other_key, a, b, c) = (self.equality(), self.equality(), self.atom(), self.atom(), self.atom());
        let (p, q) = self.pair();
        match self.rng.u8(..14) {
            0 => format!("({a} | {b}) W !{key}"),
            1 => format!("{key} -> G ({a} -> {b})"),
            2 => format!("G ({key} & {a} -> {b} & {c})"),
            3 => format!("G ({key} & X {other_key} -> X {a})"),
            4 => format!("{a} -> G ({b} -> X {c})"),
            5 => format!("G {key} -> G {a}"),
            6 => format!("G ({a} -> G {b})"),
            7 => format!("F {p}.a & {key} -> G {a} & !F ({q}.x == 2)"),
            8 => format!("length({p}) == length({q}) -> F !{key}"),
            9 => format!("last({p}.x) <= last({q}.x) -> G {a}"),
            10 => format!("{key} & {a} -> {b} & {c}"),
            11 => format!("!({key} U ({a} & WX {b}))"),
            12 => format!("G ({key} -> {a} | {b} | {c})"),
            _ => format!("G {a} <-> F {b}"),
        }
    }

    pub fn nested_waits(&mut self) -> String {
        let (key, other_key, a, b) = (self.equality(), self.equality(), self.atom(), self.atom());
        match self.rng.u8(..6) {
            0 => format!("G ({key} -> G {other_key})"),
            1 => format!("G ({key} & {a} -> G {other_key})"),
            2 => format!("G ({key} -> G {a})"),
            3 => format!("G ({key} -> G ({other_key} -> G {a}))"),
            4 => format!("G ({key} -> X ({a} W !{other_key}))"),
            _ => format!("F p.a -> G ({key} & {a} -> G {b})"),
        }
    }

    pub fn body(&mut self) -> String {
        let size = self.rng.usize(1..6);
        if self.rng.bool() { self.policy() } else { self.formula(size) }
    }

    pub fn value(&mut self, field: &str) -> Value {
        match (field, self.rng.u8(..24)) {
            (_, 0) => Value::Null,
            ("a", _) => self.rng.bool().into(),
            (_, 1) => self.pick(&["b", "a long text", "1.5", "18446744073709551616"]).into(),
            _ => self.rng.i64(0..3).into(),
        }
    }
}
