//! Models, and the properties on them.

use std::path::Path;

use super::Resolver;
use super::logic::model_formula;
use super::value::value;
use crate::logic::{self, ModelFormula, Operator};
use crate::syntax::{Kind, ModelLine, ModelLineKind, Name, Node, Segment, WrittenModel};
use crate::{
    Diagnostic, Expr, Learning, ModelProperty, ModelSettings, ModelSource, ModelSpec, SlotId, Span, Tracking, Unlogged,
    Value,
};

/// Each has a thread of its own.
const MAX_MODELS: usize = 64;

/// The name under which a tracked model reports the events that it cannot make.
pub(super) fn conformance(model: &WrittenModel) -> Option<String> {
    lines(model, ModelLineKind::Track).next().map(|_| format!("{}.conformance", model.name.text))
}

fn lines(model: &WrittenModel, kind: ModelLineKind) -> impl Iterator<Item = &ModelLine> {
    model.lines.iter().filter(move |line| line.kind == kind)
}

impl Resolver {
    pub(super) fn model(&mut self, written: &WrittenModel) -> Result<(), Diagnostic> {
        let Name { text: name, span } = &written.name;
        if !self.model_names.insert(name.to_string()) {
            return Err(Diagnostic::new(format!("two models are called `{name}`"), span.clone()));
        }
        if self.model_names.len() > MAX_MODELS {
            return Err(Diagnostic::new(format!("a spec may have at most {MAX_MODELS} models"), span.clone()));
        }
        check_lines(written)?;
        if written.file.is_none() || conformance(written).is_some() {
            self.require_traces(&written.name)?;
        }
        let source = match &written.file {
            None => ModelSource::Learned(self.learning(written)?),
            Some(file) => ModelSource::Given {
                path: Path::new(span.path()).parent().unwrap_or(Path::new("")).join(file),
                tracking: self.tracking(written)?,
            },
        };
        let (name, span, settings) = (name.to_string(), span.clone(), settings(written)?);
        let model = ModelSpec { name, span, scope: None, source, settings, properties: Vec::new() };
        self.draft.observed.extend(model.slots());
        self.draft.models.push(model);
        Ok(())
    }

    fn learning(&mut self, written: &WrittenModel) -> Result<Learning, Diagnostic> {
        let mut learning = Learning::default();
        for line in lines(written, ModelLineKind::State) {
            for (name, span) in self.field_names(line)? {
                if learning.state.iter().any(|(known, _)| *known == name) {
                    return Err(Diagnostic::new(format!("`{name}` is in the state already"), span));
                }
                let slot = self.slot(&name, &span)?;
                learning.state.push((name, slot));
            }
        }
        if learning.state.is_empty() {
            return Err(Diagnostic::new("nothing says what this model's states are", written.name.span.clone())
                .with_help("add a line such as `state precinct, vote`"));
        }
        for line in lines(written, ModelLineKind::Agent) {
            let Name { text, span } = &line.words[0];
            if learning.agents.iter().any(|(known, _)| **known == **text) {
                return Err(Diagnostic::new(format!("two agents are called `{text}`"), span.clone()));
            }
            let names = || learning.state.iter().map(|(name, _)| name.as_str());
            let place = |(name, span): (String, Span)| {
                names().position(|known| known == name).ok_or_else(|| {
                    Diagnostic::new(format!("`{name}` is not part of the state"), span)
                        .with_help("an agent sees state fields; add this one to the `state` line")
                        .suggesting(&name, names())
                })
            };
            let sees = match line.operands.is_empty() {
                true => (0..learning.state.len()).collect(),
                false => self.field_names(line)?.into_iter().map(place).collect::<Result<_, _>>()?,
            };
            // The only word that may follow the agent's name is `remembers`.
            if line.words.len() > 1 {
                learning.remembering.push(learning.agents.len());
            }
            learning.agents.push((text.to_string(), sees));
        }
        for line in lines(written, ModelLineKind::Move) {
            let slots = self.clear_slots(line)?;
            learning.moves.push((slots.get(1).map(|_| slots[0]), slots[slots.len() - 1]));
        }
        for line in lines(written, ModelLineKind::Cost) {
            learning.costs = self.clear_slots(line)?;
        }
        Ok(learning)
    }

    fn tracking(&mut self, written: &WrittenModel) -> Result<Option<Tracking>, Diagnostic> {
        let Some((line, conformance)) = lines(written, ModelLineKind::Track).next().zip(conformance(written)) else {
            return Ok(None);
        };
        super::expand::refuse_constant(&line.operands[0])?;
        let named = |name: &Name| logic::Name { text: name.text.to_string(), span: name.span.clone() };
        let unlogged = || lines(written, ModelLineKind::Unlogged);
        let unlogged = match unlogged().any(|line| line.words.is_empty()) {
            true => Unlogged::Any,
            false => Unlogged::Only(unlogged().flat_map(|line| &line.words).map(named).collect()),
        };
        Ok(Some(Tracking { event: self.clear_slots(line)?[0], unlogged, conformance }))
    }

    fn field_names(&mut self, line: &ModelLine) -> Result<Vec<(String, Span)>, Diagnostic> {
        let mut names = Vec::new();
        for operand in &line.operands {
            for item in self.definitions.expand(operand)?.items() {
                let Kind::Path(segments) = &item.kind else {
                    return Err(item.error("expected a field's name").with_help("name a computed value with `let`"));
                };
                names.push((Segment::join(segments), item.span.clone()));
            }
        }
        Ok(names)
    }

    /// The slots of a line whose values are read as they are, and so cannot be hashes.
    fn clear_slots(&mut self, line: &ModelLine) -> Result<Vec<SlotId>, Diagnostic> {
        let mut slots = Vec::new();
        for operand in &line.operands {
            let expr = value(&self.definitions.expand(operand)?, self)?;
            let slot = self.slot_for(expr, &operand.span);
            self.draft.atoms.push((Expr::Not(Box::new(Expr::Leaf(slot))), operand.span.clone()));
            slots.push(slot);
        }
        Ok(slots)
    }

    pub(super) fn model_property(&mut self, name: &Name, on: &Name, written: &Node) -> Result<(), Diagnostic> {
        let mut as_text = self.input.as_text.clone();
        let bindings = self.draft.bindings.iter().filter(|(_, slot)| self.is_read_as_text(**slot));
        as_text.extend(bindings.map(|(name, _)| name.clone()));
        let formula = model_formula(&self.definitions.expand(written)?, &mut self.patterns, &as_text)?;
        let Some(place) = self.draft.models.iter().position(|model| *model.name == *on.text) else {
            return Err(Diagnostic::new(format!("there is no model `{}` here", on.text), on.span.clone())
                .with_help(
                    "declare it beside this property, with `model NAME learned { ... }` or `model NAME from \"FILE\"`",
                )
                .suggesting(&on.text, self.draft.models.iter().map(|model| model.name.as_str())));
        };
        let model = &mut self.draft.models[place];
        if let ModelSource::Learned(learning) = &model.source {
            atoms(&formula, learning, &mut self.draft.atoms)?;
        }
        let (description, span) = (name.span.comment_above(), name.span.clone());
        model.properties.push(ModelProperty { name: name.text.to_string(), description, span, formula });
        Ok(())
    }

    pub(super) fn refuse_unused_models(&self) -> Result<(), Diagnostic> {
        match self.draft.models.iter().find(|model| model.properties.is_empty() && model.tracking().is_none()) {
            Some(ModelSpec { name, span, .. }) => {
                Err(Diagnostic::new(format!("no property is on the model `{name}`"), span.clone())
                    .with_help(format!("add one beside it, as in `property NAME on {name}: FORMULA`")))
            }
            None => Ok(()),
        }
    }
}

/// Lists the formula's atoms over slots, for the check on redacted values.
fn atoms(formula: &ModelFormula, learning: &Learning, list: &mut Vec<(Expr<SlotId>, Span)>) -> Result<(), Diagnostic> {
    if let Operator::Freeze(freeze) = &formula.operator {
        return Err(Diagnostic::new("a learned model has no clocks", freeze.clock.span.clone())
            .with_help("give the model as a file with a `Clocks` section"));
    }
    if let Operator::Wallet(wallet) = &formula.operator
        && let Some(&(_, slot)) =
            learning.state.iter().find(|(name, _)| *name == logic::Wallet::variable(&wallet.agent.text))
    {
        let sides = [Expr::Leaf(slot), Expr::Constant(wallet.threshold.number.into())];
        list.push((Expr::Compare(wallet.threshold.comparison, Box::new(sides)), formula.span.clone()));
    }
    let Operator::Atom(expr) = &formula.operator else {
        return formula.operands().iter().try_for_each(|operand| atoms(operand, learning, list));
    };
    let slot = |name: &logic::Name| learning.state.iter().find(|(known, _)| *known == name.text).map(|found| found.1);
    if let Some(name) = expr.leaves().into_iter().find(|name| slot(name).is_none()) {
        return Err(Diagnostic::new(format!("`{}` is not part of the model's state", name.text), name.span.clone())
            .with_help("add it to the `state` line, or put text in quotes")
            .suggesting(&name.text, learning.state.iter().map(|(known, _)| known.as_str())));
    }
    list.push((expr.map(|name| slot(name).unwrap_or_default()), formula.span.clone()));
    Ok(())
}

/// Refuses the lines of the other kind of model, and a second line of a kind that a model has once.
fn check_lines(model: &WrittenModel) -> Result<(), Diagnostic> {
    use ModelLineKind::{Agent, Cost, Move, Pace, State, Track, Unlogged};
    for line in &model.lines {
        let keyword = line.span.as_str().split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        let (problem, help) = match line.kind {
            State | Agent | Move | Cost if model.file.is_some() => {
                ("is for learned models", "a given model takes this from its file")
            }
            Track | Unlogged if model.file.is_none() => {
                ("is for given models", "a learned model has every step of the traces already")
            }
            Unlogged | Pace if model.file.is_some() && conformance(model).is_none() => {
                ("needs traces to follow", "add `track FIELD`, with the field that names the model's event")
            }
            Cost | Track | Pace if lines(model, line.kind).next().is_some_and(|first| !std::ptr::eq(first, line)) => {
                ("may stand only once in a model", "keep one")
            }
            _ => continue,
        };
        return Err(Diagnostic::new(format!("`{keyword}` {problem}"), line.span.clone()).with_help(help));
    }
    Ok(())
}

fn settings(model: &WrittenModel) -> Result<ModelSettings, Diagnostic> {
    let mut settings = ModelSettings::default();
    for line in lines(model, ModelLineKind::Pace) {
        settings.pace = Some(line.operands.first().map_or(Ok(1), count)?);
    }
    for line in lines(model, ModelLineKind::Limit) {
        let Name { text, span } = &line.words[0];
        let (limit, unit) = match text.to_lowercase().as_str() {
            "steps" => (&mut settings.max_work, 1),
            "states" => (&mut settings.max_states, 1),
            "kib" => (&mut settings.max_bytes, 1 << 10),
            "mib" => (&mut settings.max_bytes, 1 << 20),
            "gib" => (&mut settings.max_bytes, 1 << 30),
            _ => {
                return Err(Diagnostic::new(format!("unknown unit `{text}`"), span.clone())
                    .with_help("a limit is in `steps` of work, `states`, or `KiB`, `MiB` or `GiB` of memory"));
            }
        };
        if limit.replace(count(&line.operands[0])?.saturating_mul(unit)).is_some() {
            return Err(Diagnostic::new("the model has such a limit already", line.span.clone()).with_help("keep one"));
        }
    }
    for Name { text, span } in lines(model, ModelLineKind::Strategies).flat_map(|line| &line.words) {
        match &**text {
            "owned" => settings.owned = true,
            "subjective" => settings.subjective = true,
            _ => {
                return Err(Diagnostic::new(format!("unknown kind of strategy `{text}`"), span.clone())
                    .with_help("write `strategies owned`, `strategies subjective`, or both with a comma"));
            }
        }
    }
    Ok(settings)
}

fn count(node: &Node) -> Result<u64, Diagnostic> {
    match node.kind {
        Kind::Constant(Value::Int(count @ 1..)) if !node.span.as_str().ends_with(char::is_alphabetic) => {
            Ok(count as u64)
        }
        _ => Err(node.error("expected a whole number, from 1 up")),
    }
}
