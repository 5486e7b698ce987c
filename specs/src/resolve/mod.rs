//! From statements to a [`Spec`]: expands definitions, gives names their slots and checks what the grammar cannot.

mod each;
mod expand;
mod independence;
mod join;
mod lines;
mod logic;
mod model;
mod one_trace;
mod positions;
mod property;
mod record;
mod redact;
mod spelling;
mod summary;
mod timed;
mod triage;
mod value;

use std::collections::{HashMap, HashSet};

use expand::Definitions;
use record::Draft;
use triage::Severities;

use crate::patterns::Patterns;
use crate::secrets::Secrets;
use crate::syntax::{Kind, Name, Statement, StatementKind, Timer};
use crate::{ConcernKind, Diagnostic, Field, Input, ModelSpec, Scope, Slot, SlotId, Span, Spec, TIME, Table};

pub(crate) fn spec(statements: &[Statement], whole: &Span) -> Result<Spec, Diagnostic> {
    // The fields come first among the slots, so one pass counts them and a second numbers the rest.
    let counted = Resolver::run(statements, SlotId::MAX / 2, Patterns::default())?;
    Resolver::run(statements, counted.fields.len(), counted.patterns)?.finish(whole)
}

#[derive(Default)]
struct Resolver {
    input: Input,
    retain: Option<f64>,
    allowed: Vec<ConcernKind>,
    severities: Severities,
    fields: Vec<Field>,
    tables: Vec<Table>,
    field_slots: HashMap<String, SlotId>,
    /// The first slot that is not a field's.
    first_local: SlotId,
    optional: Vec<(String, Span)>,
    secrets: Vec<(String, Span)>,
    definitions: Definitions,
    patterns: Patterns,
    property_names: HashSet<String>,
    order: Vec<String>,
    scope_names: HashSet<String>,
    model_names: HashSet<String>,
    /// The scope being resolved.
    draft: Draft,
    finished: Vec<Draft>,
}

impl Resolver {
    fn run(statements: &[Statement], first_local: SlotId, patterns: Patterns) -> Result<Self, Diagnostic> {
        let mut resolver = Self { first_local, patterns, ..Self::default() };
        // The lines above a `read` line need to know of it too.
        let mut as_text = Vec::new();
        for statement in statements {
            if let StatementKind::ReadAsText(names) = &statement.kind {
                as_text.extend(names);
            }
        }
        resolver.input.as_text = as_text.iter().map(|name| name.text.to_string()).collect();
        resolver.block(statements)?;
        // Each is asked for, so that a misspelt one shows.
        for name in as_text {
            if !resolver.ask_tables_for(&name.text, &name.span) {
                resolver.field(&name.text, &name.span);
            }
        }
        // A secret that the spec does not otherwise read is asked for all the same, so that a misspelt one shows.
        let locals: HashSet<_> = resolver.finished.iter().flat_map(|draft| draft.locals.clone()).collect();
        for (name, span) in resolver.secrets.clone() {
            if !locals.contains(&name) && !resolver.ask_tables_for(&name, &span) {
                resolver.field(&name, &span);
            }
        }
        Ok(resolver)
    }

    /// A block's properties see all of its lines; an inner scope sees those above it.
    fn block(&mut self, statements: &[Statement]) -> Result<(), Diagnostic> {
        let (mut properties, mut models) = (Vec::new(), Vec::new());
        let mut place = None;
        let mut unused_line = None;
        let mut seen = Vec::new();
        let first_property = self.order.len();
        for statement in statements {
            self.check_place(statement, &mut seen)?;
            match &statement.kind {
                StatementKind::Input(format) => self.input.format = Some(format.clone()),
                StatementKind::Parse(path, format) => self.input.nested.push((path.clone(), format.clone())),
                StatementKind::Allow(_) if self.draft.name.is_some() => {
                    let error = Diagnostic::new("`allow` holds for the whole spec", statement.span.clone());
                    return Err(error.with_help("move it out of the scope"));
                }
                StatementKind::Allow(kinds) => self.allowed.extend(kinds),
                StatementKind::Each(each) => self.each(each, &statement.span)?,
                StatementKind::ReadAsText(_) => {}
                StatementKind::Encoding(encoding) => self.input.encoding = Some(*encoding),
                StatementKind::Decimal(mark) => self.input.decimal = Some(*mark),
                StatementKind::Severity(words) => self.severity_line(words)?,
                StatementKind::Define(definition) => self.definitions.add(definition),
                StatementKind::Scope(name, inner) => {
                    self.scope(name, inner)?;
                    unused_line = None;
                }
                StatementKind::Property(name, model) => {
                    place.get_or_insert(self.finished.len());
                    self.order.push(name.text.to_string());
                    properties.push((name, model, &statement.operands[0]));
                }
                StatementKind::Model(model) => {
                    place.get_or_insert(self.finished.len());
                    self.order.extend(model::conformance(model));
                    models.push(model);
                }
                StatementKind::Optional | StatementKind::Redact | StatementKind::Timer(Timer::Retain) => {
                    self.line(statement)?;
                }
                _ => {
                    self.line(statement)?;
                    unused_line.get_or_insert(&statement.span);
                }
            }
        }
        self.severities.give_default(&self.order[first_property..], self.draft.severity);
        let Some(place) = place else {
            return match unused_line.filter(|_| statements.iter().any(is_scope)) {
                Some(span) => Err(Diagnostic::new("this line applies to no property", span.clone())
                    .with_help("a scope inherits only the lines above it; move this one up")),
                None => Ok(()),
            };
        };
        models.into_iter().try_for_each(|model| self.model(model))?;
        for (name, model, formula) in properties {
            self.check_property(name)?;
            if let Some(model) = model {
                self.model_property(name, model, formula)?;
                continue;
            }
            self.require_traces(name)?;
            let expanded = self.definitions.expand(formula)?;
            if matches!(expanded.kind, Kind::Independent) {
                self.independence(name, &expanded)?;
                continue;
            }
            let property = self.property(name, &expanded)?;
            let property = self.within_epochs(property)?;
            self.draft.properties.push(property);
        }
        self.refuse_unused_models()?;
        self.close_scope(place)
    }

    /// Refuses a second line of a kind that a block has once, and spec-wide lines within a scope.
    fn check_place(&self, statement: &Statement, seen: &mut Vec<&'static str>) -> Result<(), Diagnostic> {
        let keyword = match &statement.kind {
            StatementKind::Input(_) => "input",
            StatementKind::Parse(..) => "parse",
            StatementKind::Each(_) => "each",
            StatementKind::ReadAsText(_) => "read",
            StatementKind::Encoding(_) => "encoding",
            StatementKind::Decimal(_) => "decimal",
            StatementKind::TraceBy => "trace by",
            StatementKind::ReportBy => "report by",
            StatementKind::EpochBy => "epoch by",
            StatementKind::ProblemBy => "problem by",
            StatementKind::Severity(words) if words.len() == 1 => "severity",
            StatementKind::DropRepeats if statement.operands.is_empty() => "drop repeats",
            StatementKind::Timer(Timer::StepEvery) => "step every",
            StatementKind::Timer(Timer::EndAfter) => "end after",
            StatementKind::Timer(Timer::Window) => "window",
            StatementKind::Timer(Timer::OrderByTime) => "order by time",
            StatementKind::Timer(Timer::Retain) => "retain",
            _ => return Ok(()),
        };
        let refuse = |message, help| Err(Diagnostic::new(message, statement.span.clone()).with_help(help));
        let spec_wide = matches!(keyword, "input" | "parse" | "each" | "read" | "encoding" | "decimal" | "retain");
        if spec_wide && self.draft.name.is_some() {
            return refuse(format!("`{keyword}` holds for the whole spec"), "move it out of the scope");
        }
        if seen.contains(&keyword) {
            let help = if spec_wide {
                "keep one"
            } else {
                "keep one, or put each in a `scope NAME { ... }` with its properties"
            };
            return refuse(format!("there is already a line with `{keyword}`"), help);
        }
        seen.extend((!matches!(keyword, "parse" | "each" | "read")).then_some(keyword));
        Ok(())
    }

    fn check_property(&mut self, Name { text, span }: &Name) -> Result<(), Diagnostic> {
        if !self.property_names.insert(text.to_string()) {
            return Err(Diagnostic::new(format!("two properties are called `{text}`"), span.clone())
                .with_help("verdicts go by name, so rename one"));
        }
        Ok(())
    }

    fn require_traces(&self, Name { text, span }: &Name) -> Result<(), Diagnostic> {
        if self.draft.trace_by().is_none() {
            return Err(Diagnostic::new(format!("nothing says what the traces of `{text}` are"), span.clone()).with_help(
                "add `trace by FIELD` with the field that names a session or user, or `trace by $row` to compare single records",
            ));
        }
        Ok(())
    }

    fn scope(&mut self, name: &Name, statements: &[Statement]) -> Result<(), Diagnostic> {
        if !self.scope_names.insert(name.text.to_string()) {
            return Err(Diagnostic::new(format!("two scopes are called `{}`", name.text), name.span.clone()));
        }
        self.definitions.spend(self.draft.size, &name.span)?;
        let outside = self.draft.clone();
        let (definitions, scopes) = (self.definitions.len(), self.finished.len());
        self.draft.name = Some(name.text.to_string());
        self.block(statements)?;
        if self.finished.len() == scopes {
            return Err(Diagnostic::new(format!("the scope `{}` has no property", name.text), name.span.clone())
                .with_help("its lines apply only to the properties between its braces"));
        }
        self.definitions.truncate(definitions);
        self.draft = outside;
        Ok(())
    }

    fn close_scope(&mut self, place: usize) -> Result<(), Diagnostic> {
        self.fill_drop_repeats()?;
        if let Some(line) = self.draft.clock_line.clone() {
            self.slot(TIME, &line)?;
        }
        self.finished.insert(place, std::mem::take(&mut self.draft));
        Ok(())
    }

    fn finish(mut self, whole: &Span) -> Result<Spec, Diagnostic> {
        match &mut self.finished[..] {
            [] => {
                let end = whole.as_str().trim_end().len();
                return Err(Diagnostic::new("the spec has no property", whole.part(end..end))
                    .with_help("add one, such as `property no_leak: forall p, q: G (p.status == q.status)`"));
            }
            [draft] if self.property_names.len() == 1 => {
                let on_models = draft.models.iter_mut().flat_map(|model| &mut model.properties);
                let on_traces = draft.properties.iter_mut().map(|property| &mut property.description);
                let on_samples = draft.independences.iter_mut().map(|property| &mut property.description);
                for only in on_traces.chain(on_samples).chain(on_models.map(|property| &mut property.description)) {
                    *only = only.take().or_else(|| whole.opening_comment());
                }
            }
            _ => {}
        }
        for (path, _) in &self.optional {
            if let Some(&slot) = self.field_slots.get(path) {
                self.fields[slot].optional = true;
            }
        }
        self.mark_optional_columns();
        let mut secrets = Secrets::new(self.secrets, &self.input)?;
        let mut drafts = Vec::new();
        for draft in self.finished {
            self.definitions.spend(self.fields.len(), &whole.part(0..0))?;
            let names = self.fields.iter().map(|field| &field.path).chain(&draft.locals);
            let slots: Vec<_> =
                names.map(|name| Slot { name: name.clone(), redacted: false, measured: false }).collect();
            secrets.trace_back(&draft, &slots);
            drafts.push((draft, slots));
        }
        let (mut scopes, mut all_models) = (Vec::new(), Vec::new());
        for (mut draft, mut slots) in drafts {
            secrets.apply(&mut draft, &mut slots)?;
            let Draft { name, lines, clock, report_by, triage, properties, independences, models, observed, .. } =
                draft;
            let placed = |model: ModelSpec| ModelSpec { scope: model.slots().first().map(|_| scopes.len()), ..model };
            all_models.extend(models.into_iter().map(placed));
            if properties.is_empty() && independences.is_empty() && observed.is_empty() {
                continue;
            }
            let lines = lines.into_iter().map(|(line, _)| line).collect();
            scopes.push(Scope { name, slots, lines, clock, report_by, triage, properties, independences, observed });
        }
        self.input.identifiers = spelling::identifiers(&self.fields, &scopes);
        Ok(Spec {
            input: self.input,
            fields: self.fields,
            scopes,
            models: all_models,
            severities: self.severities.finish(&self.order)?,
            tables: self.tables,
            order: self.order,
            retain: self.retain,
            allowed: self.allowed,
            secrets,
            used_files: Vec::new(),
        })
    }
}

fn is_scope(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Scope(..))
}
