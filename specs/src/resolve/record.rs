//! What names mean in a record: fields, `let`s and remembered values.

use std::collections::HashMap;

use super::Resolver;
use super::summary::past;
use super::value::{Names, check_arguments, value};
use crate::patterns::Patterns;
use crate::severity::Severity;
use crate::spec::Triage;
use crate::syntax::{Kind, Node, Segment};
use crate::{
    Clock, Diagnostic, Expr, FILE, Field, Join, Line, Measure, Memory, ModelSpec, Property, ROW, SlotId, Span, Summary,
    TEXT, TIME,
};

/// A scope under construction. An inner scope starts as a copy of the one around it.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub name: Option<String>,
    /// The names of the slots that follow the fields.
    pub locals: Vec<String>,
    pub bindings: HashMap<String, SlotId>,
    pub lines: Vec<(Line, Span)>,
    /// The operators and operands in the lines.
    pub size: usize,
    pub clock: Clock,
    /// The first line that needs the time.
    pub clock_line: Option<Span>,
    pub report_by: Vec<SlotId>,
    pub triage: Triage,
    pub epoch_line: Option<Node>,
    pub severity: Option<Severity>,
    pub properties: Vec<Property>,
    pub independences: Vec<crate::Independence>,
    pub models: Vec<ModelSpec>,
    pub observed: Vec<SlotId>,
    /// The formulas' atoms over slots, for the check on redacted values.
    pub atoms: Vec<(Expr<SlotId>, Span)>,
    /// The values remembered since the last line that could drop an event.
    pub remembered: HashMap<(Memory, Expr<SlotId>), SlotId>,
    /// The same for aggregates and past operators.
    pub summarised: HashMap<Summary, SlotId>,
}

impl Draft {
    pub fn trace_by(&self) -> Option<usize> {
        self.lines.iter().position(|(line, _)| matches!(line, Line::TraceBy(_) | Line::TraceByRow))
    }

    pub fn joins(&self) -> impl Iterator<Item = &Join> {
        self.lines.iter().filter_map(|(line, _)| if let Line::Join(join) = line { Some(join) } else { None })
    }
}

pub(super) fn memory(function: &str) -> Option<Memory> {
    match function {
        "first" => Some(Memory::First),
        "previous" => Some(Memory::Previous),
        "latest" => Some(Memory::Latest),
        _ => None,
    }
}

impl Resolver {
    /// The slot that `path` means here: the newest `let` or joined column of that name, or else a field.
    pub(super) fn slot(&mut self, path: &str, span: &Span) -> Result<SlotId, Diagnostic> {
        if let Some(&slot) = self.draft.bindings.get(path) {
            return Ok(slot);
        }
        if let Some(slot) = self.joined_slot(path, span) {
            return Ok(slot);
        }
        let built_in = [ROW, TEXT, FILE, TIME];
        if span.as_str().ends_with(path) && path.starts_with('$') && !built_in.contains(&path) {
            return Err(Diagnostic::new(format!("unknown built-in field `{path}`"), span.clone())
                .with_help(format!("there are {}; a field of the input is `[\"{path}\"]`", built_in.join(", "))));
        }
        let slot = self.field(path, span);
        if path == TIME {
            self.draft.clock.time = Some(slot);
        }
        Ok(slot)
    }

    pub(super) fn field(&mut self, path: &str, span: &Span) -> SlotId {
        *self.field_slots.entry(path.to_owned()).or_insert_with(|| {
            self.fields.push(Field { path: path.to_owned(), optional: false, span: span.clone() });
            self.fields.len() - 1
        })
    }

    pub(super) fn new_slot(&mut self, name: String) -> SlotId {
        self.draft.locals.push(name);
        self.first_local + self.draft.locals.len() - 1
    }

    pub(super) fn slot_name(&self, slot: SlotId) -> &str {
        slot.checked_sub(self.first_local).map_or_else(|| &self.fields[slot].path, |local| &self.draft.locals[local])
    }

    /// A slot that holds `expr`: its own if it is a field, or else a new one named by its spelling.
    pub(super) fn slot_for(&mut self, expr: Expr<SlotId>, span: &Span) -> SlotId {
        if let Expr::Leaf(slot) = expr {
            return slot;
        }
        let slot = self.new_slot(self.spell(&expr));
        self.draft.lines.push((Line::Let(slot, expr), span.clone()));
        slot
    }

    fn spell(&self, expr: &Expr<SlotId>) -> String {
        expr.spell(&|slot| self.slot_name(*slot).to_owned())
    }

    /// Lifts `call`, which is `function(of)`, into a line of its own.
    pub(super) fn remember(&mut self, function: &str, of: Expr<SlotId>, call: &Node) -> Result<SlotId, Diagnostic> {
        let key = (memory(function).expect("callers pass a function that remembers"), of);
        if let Some(&slot) = self.draft.remembered.get(&key) {
            return Ok(slot);
        }
        if self.draft.trace_by().is_none() {
            return Err(call
                .error(format!("`{function}` looks back within a trace, but there are no traces yet"))
                .with_help("put `trace by` above this line"));
        }
        let slot = self.new_slot(format!("{function}({})", self.spell(&key.1)));
        self.draft.lines.push((Line::Remember(slot, key.0, key.1.clone()), call.span.clone()));
        self.draft.remembered.insert(key, slot);
        Ok(slot)
    }
}

impl Names for Resolver {
    type Leaf = SlotId;

    fn special(&mut self, node: &Node) -> Result<Option<Expr<SlotId>>, Diagnostic> {
        let slot = match &node.kind {
            Kind::Path(segments) => self.slot(&Segment::join(segments), &node.span)?,
            Kind::Call(name) if memory(&name.text).is_some() => {
                check_arguments(&name.text, &["value"], node)?;
                let of = value(&node.operands[0], self)?;
                self.remember(&name.text, of, node)?
            }
            Kind::Call(name) if let Some(measure) = Measure::named(&name.text) => {
                self.aggregate_in_line(measure, node)?
            }
            _ if let Some(past) = past(node) => return self.past_in_line(past, node).map(Some),
            Kind::Call(name) if &*name.text == "last" => {
                return Err(node
                    .error(format!("`{}` is about a whole trace, so only a property can use it", name.text))
                    .with_help("a line can look back with `first`, `previous` or `latest`"));
            }
            Kind::On(variable) => {
                return Err(node
                    .error(format!("expected a field of the record, found one of the trace `{variable}`"))
                    .with_help(format!("drop the `{variable}.`")));
            }
            _ => return Ok(None),
        };
        Ok(Some(Expr::Leaf(slot)))
    }

    fn keeps_spelling(&self, slot: &SlotId) -> bool {
        self.is_read_as_text(*slot)
    }

    fn patterns(&mut self) -> &mut Patterns {
        &mut self.patterns
    }

    fn callable(&self) -> Vec<&str> {
        self.definitions
            .callable()
            .chain(["first", "previous", "latest", "last"])
            .chain(Measure::ALL.map(Measure::name))
            .collect()
    }
}
