//! A draft as a spec that `check` runs as it stands.

use hypermon_specs::printable;
use hypermon_specs::spell_field;

use super::sentence::names;
use crate::log::Log;
use crate::search::draft::{ABSENT, Claim, Draft, Rule};
use crate::table::FieldId;

pub(super) fn spec(log: &Log, draft: &Draft) -> String {
    let input = &log.table.input;
    let mut lines = Vec::new();
    lines.extend(input.format.iter().map(|format| format!("input {}", format.name())));
    for (field, format) in &input.nested {
        lines.push(format!("parse {} as {}", spell_field(field), format.name().replace("jsonl", "json")));
    }
    if let [rule] = &draft.rules[..] {
        lines.extend(Writer::new(log).rule(rule, ""));
        return lines.join("\n") + "\n";
    }
    // The conditions that all the scopes have are written once.
    let mut common = draft.rules[0].scope.conditions.clone();
    common.retain(|condition| draft.rules.iter().all(|rule| rule.scope.conditions.contains(condition)));
    lines.extend(common.iter().map(|condition| format!("where {condition}")));
    for (rule, number) in draft.rules.iter().zip(1..) {
        let mut rule = rule.clone();
        rule.scope.conditions.retain(|condition| !common.contains(condition));
        lines.push(format!("scope part_{number} {{"));
        lines.extend(Writer::new(log).rule(&rule, &format!("_{number}")).iter().map(|line| format!("  {line}")));
        lines.push("}".into());
    }
    lines.join("\n") + "\n"
}

struct Writer<'a> {
    log: &'a Log,
    /// The pieces of fields that the property reads, with the names that `let` gives them.
    bindings: Vec<(FieldId, String)>,
}

impl<'a> Writer<'a> {
    fn new(log: &'a Log) -> Self {
        Self { log, bindings: Vec::new() }
    }

    fn rule(mut self, rule: &Rule, suffix: &str) -> Vec<String> {
        let mut lines = Vec::new();
        let mut conditions = rule.scope.conditions.clone();
        for field in rule.claim.fields() {
            let Some(piece) = &self.log.column(field).piece else { continue };
            let name = self.unused_name();
            lines.push(format!("let {name} = {}", piece.expression));
            for condition in &mut conditions {
                if let Some(rest) = condition.strip_prefix(&piece.expression) {
                    *condition = format!("{name}{rest}");
                }
            }
            conditions.extend(piece.conditions.iter().cloned());
            self.bindings.push((field, name));
        }
        for (place, condition) in conditions.iter().enumerate() {
            if !conditions[..place].contains(condition) {
                lines.push(format!("where {condition}"));
            }
        }
        let (name, description, formula) = self.property(&rule.claim);
        lines.push("trace by $row".into());
        lines.push(format!("# {}", printable(&description)));
        lines.push(format!("property {name}{suffix}: {formula}"));
        lines
    }

    /// Its name, the comment above it, and its formula.
    fn property(&self, claim: &Claim) -> (&'static str, String, String) {
        let named = |fields: &[FieldId]| names(self.log, fields);
        let same = |fields: &[FieldId]| {
            let equal = |&field: &FieldId| format!("{} == {}", self.on("p", field), self.on("q", field));
            fields.iter().map(equal).collect::<Vec<_>>().join(" & ")
        };
        match claim {
            &Claim::Owned { value, owner } => (
                "one_owner",
                format!("Each {} goes with one {}.", named(&[value]), named(&[owner])),
                format!("forall p, q: {} -> {}", same(&[value]), same(&[owner])),
            ),
            &Claim::Once { value } => (
                "used_once",
                format!("Each {} is used once.", named(&[value])),
                format!("forall p, q: p != q -> {} != {}", self.on("p", value), self.on("q", value)),
            ),
            Claim::Follows { inputs, output } if inputs.is_empty() => (
                "same_answer",
                format!("{} is always the same.", named(&[*output])),
                format!("forall p, q: {}", same(&[*output])),
            ),
            Claim::Follows { inputs, output } => (
                "same_answer",
                format!("{} follows from {}.", named(&[*output]), named(inputs)),
                format!("forall p, q: {} -> {}", same(inputs), same(&[*output])),
            ),
            &Claim::Independent { observed, secret, given, is_sparse } => {
                let seen =
                    if is_sparse { format!("({} ?? {ABSENT:?})", self.name(observed)) } else { self.name(observed) };
                let given = given.map(|given| format!(" given {}", self.name(given))).unwrap_or_default();
                (
                    "no_leak",
                    format!("{} says nothing about {}.", named(&[observed]), named(&[secret])),
                    format!("{seen} independent of {}{given}", self.name(secret)),
                )
            }
            Claim::Anonymous { fields, person } => {
                let by = person.map(|person| format!(" by {}", self.name(person))).unwrap_or_default();
                (
                    "anonymous",
                    format!("Nobody is alone in {}.", named(fields)),
                    format!("forall p exists 2 q{by}: {}", same(fields)),
                )
            }
        }
    }

    fn name(&self, field: FieldId) -> String {
        let bound = self.bindings.iter().find(|(bound, _)| *bound == field);
        bound.map_or_else(|| self.log.column(field).expression(), |(_, name)| name.clone())
    }

    fn on(&self, variable: &str, field: FieldId) -> String {
        let name = self.name(field);
        if name.starts_with('[') { format!("{variable}{name}") } else { format!("{variable}.{name}") }
    }

    /// A `let` would hide a field of the same name.
    fn unused_name(&self) -> String {
        let mut name = "id".to_owned();
        let is_taken = |name: &str| {
            self.log.table.columns.iter().any(|column| column.name.split('.').next() == Some(name))
                || self.bindings.iter().any(|(_, bound)| bound == name)
        };
        while is_taken(&name) {
            name.insert_str(0, "path_");
        }
        name
    }
}
