//! Names by which saved state recognises slots, scopes and properties in another spec.
//!
//! They follow from what is computed, not from what it is called or where it is written. Stores hold them, so they must not change.

use hypermon_specs::{Bound, Expr, Line, Memory, Property, Quantifier, Scope, SlotId, TraceTerm};

/// A short name for a text, which is the same in every run.
pub fn digest(text: &str) -> String {
    format!("#{}", &blake3::hash(text.as_bytes()).to_hex()[..16])
}

fn memory_number(memory: Memory) -> u8 {
    match memory {
        Memory::First => 0,
        Memory::Previous => 1,
        Memory::Latest => 2,
    }
}

pub(crate) struct Identities {
    pub slots: Vec<String>,
    pub scope: String,
}

impl Identities {
    pub fn new(scope: &Scope) -> Self {
        let marked =
            |slot: SlotId, name: String| if scope.slots[slot].redacted { format!("{name} redacted") } else { name };
        let slots = (0..scope.slots.len()).map(|slot| marked(slot, scope.slots[slot].name.clone())).collect();
        let mut this = Self { slots, scope: String::new() };
        for line in &scope.lines {
            let list =
                |exprs: &[Expr<SlotId>]| exprs.iter().map(|expr| this.spell(expr)).collect::<Vec<_>>().join(", ");
            let (slot, text) = match line {
                Line::Let(slot, expr) => (Some(*slot), this.spell(expr)),
                Line::Time { slot, parts, pattern } => {
                    (Some(*slot), format!("time {} {}", list(parts), pattern.as_deref().unwrap_or("")))
                }
                // What is remembered depends on which events the lines before it let through.
                Line::Remember(slot, memory, expr) => {
                    (Some(*slot), format!("{}remember {} {}", this.scope, memory_number(*memory), this.spell(expr)))
                }
                Line::Summarise(slot, summary) => (
                    Some(*slot),
                    format!("{}{}", this.scope, summary.spell(&|&slot| format!("[{}]", this.slots[slot]))),
                ),
                Line::Join(join) => {
                    let text = format!("{} = {}", join.heading, this.spell(&join.key));
                    for slot in line.targets() {
                        this.slots[slot] = marked(slot, digest(&format!("{text}: {}", scope.slots[slot].name)));
                    }
                    continue;
                }
                Line::Where(expr) => (None, format!("where {}", this.spell(expr))),
                Line::Repeat(expr) => (None, format!("repeat {}", this.spell(expr))),
                Line::TraceBy(exprs) => (None, format!("trace by {}", list(exprs))),
                Line::TraceByRow => (None, "trace by $row".into()),
                Line::StartWhen(expr) => (None, format!("start when {}", this.spell(expr))),
                Line::EndWhen(expr) => (None, format!("end when {}", this.spell(expr))),
                Line::DropRepeats(exprs) => (None, format!("drop repeats of {}", list(exprs))),
            };
            match slot {
                Some(slot) => this.slots[slot] = marked(slot, digest(&text)),
                None => this.scope += &format!("{text}\n"),
            }
        }
        let clock = &scope.clock;
        let time = clock.time.filter(|_| clock.is_running()).map_or("", |slot| &this.slots[slot]);
        let durations =
            [clock.step_every, clock.end_after, clock.lateness].map(|seconds| seconds.unwrap_or(0.0).to_string());
        this.scope = digest(&format!("{}{time} {}", this.scope, durations.join(" ")));
        this
    }

    pub fn spell(&self, expr: &Expr<SlotId>) -> String {
        expr.spell(&|&slot| format!("[{}]", self.slots[slot]))
    }

    pub fn independence(&self, property: &hypermon_specs::Independence) -> String {
        digest(&property.spell(&|slot| format!("[{}]", self.slots[slot])))
    }

    pub fn property(&self, scope: &Scope, property: &Property) -> String {
        let quantifier = match &property.quantifier {
            Quantifier::Forall => "forall".into(),
            Quantifier::Exists => "exists".into(),
            Quantifier::Counting { bound, by } => {
                let (by, window) = (by.map_or("", |slot| &self.slots[slot]), scope.clock.window.unwrap_or(0.0));
                match bound {
                    Bound::AtLeast(count) => format!("AtLeast({count}) by {by} in {window}"),
                    Bound::AtMost(count) => format!("AtMost({count}) by {by} in {window}"),
                }
            }
        };
        let body = property.body.spell(&|term| match *term {
            TraceTerm::Field(var, slot) => format!("{var}[{}]", self.slots[slot]),
            TraceTerm::Last(var, slot) => format!("last({var}[{}])", self.slots[slot]),
            TraceTerm::Length(var) => format!("length({var})"),
            TraceTerm::Identity(var) => format!("trace({var})"),
        });
        let groups: String = scope.report_by.iter().map(|&slot| format!(" by [{}]", self.slots[slot])).collect();
        digest(&format!("{quantifier} {}: {body}{groups}", property.variables.len()))
    }
}

/// Where the values that go by one list of names are in another.
pub(crate) struct Remap(pub Vec<Option<usize>>);

impl Remap {
    pub fn new(from: &[String], to: &[String]) -> Self {
        Self(to.iter().map(|name| from.iter().position(|known| known == name)).collect())
    }

    /// What is missing becomes null.
    pub fn apply(&self, values: &[hypermon_specs::Value]) -> Vec<hypermon_specs::Value> {
        self.0.iter().map(|place| place.and_then(|place| values.get(place).cloned()).unwrap_or_default()).collect()
    }
}
