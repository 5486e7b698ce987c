//! Finds the slots that could give a secret away, and refuses what cannot be computed on their hashes.

use std::collections::HashSet;

use super::positions;
use super::record::Draft;
use crate::secrets::{Exposure, Secrets, ancestors};
use crate::{
    Comparison, Diagnostic, Each, Expr, Format, Function, Input, Line, ROW, Slot, SlotId, Span, Summary, TEXT, Value,
};

/// The fields of an access log that repeat one another, each with those that it holds.
const REQUEST_PARTS: [(&str, &[&str]); 2] = [("request", &["url", "path", "query"]), ("url", &["path", "query"])];

impl Secrets {
    pub(super) fn new(names: Vec<(String, Span)>, input: &Input) -> Result<Self, Diagnostic> {
        let parsed_again = || input.nested.iter().map(|(path, _)| path.to_lowercase());
        let otlp_holders = ["resource", "scope", "attributes"].map(String::from);
        let prefixes = parsed_again().chain(otlp_holders).map(|holder| holder + ".").collect();
        let mut secrets = Self { named: HashSet::new(), containers: HashSet::new(), prefixes };
        let may_be_access_log = input.format.as_ref().is_none_or(|format| *format == Format::AccessLog);
        for (written, span) in names {
            let name = secrets.plain_name(&written);
            if parsed_again().any(|path| secrets.plain_name(&path) == name) {
                let error = Diagnostic::new(format!("the fields parsed from `{written}` would stay readable"), span);
                return Err(error.with_help(format!("redact the secret ones among them; that hides `{written}` too")));
            }
            for (whole, parts) in REQUEST_PARTS.into_iter().filter(|_| may_be_access_log) {
                secrets.containers.extend(parts.contains(&name.as_str()).then(|| whole.to_owned()));
                secrets.named.extend(parts.iter().filter(|_| name == whole).map(|&part| part.to_owned()));
            }
            let holders = ancestors(&written).map(str::to_owned).chain(parsed_again()).chain([TEXT.to_owned()]);
            let holders: Vec<String> = holders.map(|holder| secrets.plain_name(&holder)).collect();
            secrets.containers.extend(holders);
            secrets.named.insert(name);
        }
        secrets.follow_lists(&input.lists);
        Ok(secrets)
    }

    /// A list holds the secrets of its items, and the items of a secret list are secret.
    fn follow_lists(&mut self, lists: &[Each]) {
        for Each { list, item } in lists.iter().rev() {
            if self.exposure(item) != Exposure::Plain {
                let holders: Vec<String> = ancestors(list).chain([&**list]).map(|name| self.plain_name(name)).collect();
                self.containers.extend(holders);
            }
        }
        for Each { list, item } in lists {
            if self.exposure(list) == Exposure::Secret {
                self.named.insert(self.plain_name(item));
            }
        }
    }

    /// Notes what the scope's redacted `let`s are cut from.
    pub(super) fn trace_back(&mut self, draft: &Draft, slots: &[Slot]) {
        for (line, _) in draft.lines.iter().rev() {
            if let Line::Let(slot, expr) | Line::Remember(slot, _, expr) = line
                && self.exposure(&slots[*slot].name) != Exposure::Plain
            {
                sources(expr, false, &mut |source, _| {
                    self.containers.insert(self.plain_name(&slots[source].name));
                });
            }
        }
    }

    pub(super) fn apply(&self, draft: &mut Draft, slots: &mut Vec<Slot>) -> Result<(), Diagnostic> {
        let mut exposures: Vec<_> = slots.iter().map(|slot| self.exposure(&slot.name)).collect();
        for (line, _) in &draft.lines {
            if let Line::Let(slot, expr) | Line::Remember(slot, _, expr) = line {
                exposures[*slot] = exposures[*slot].max(exposure_of(expr, &exposures));
            }
            if let Line::Join(join) = line {
                let key = exposure_of(&join.key, &exposures);
                join.columns.iter().for_each(|&(slot, _)| exposures[slot] = exposures[slot].max(key));
            }
        }
        for (slot, exposure) in slots.iter_mut().zip(&exposures) {
            slot.redacted = *exposure != Exposure::Plain;
        }
        check_lines(draft, slots, &exposures)?;
        positions::keep_usable(draft, slots);
        draft.atoms.iter().try_for_each(|(atom, span)| check(atom, slots, span).map(drop))
    }
}

/// Visits the slots whose values can show in that of `expr`, and says whether `capture` cuts them.
fn sources(expr: &Expr<SlotId>, cut: bool, visit: &mut impl FnMut(SlotId, bool)) {
    match expr {
        Expr::Leaf(slot) => visit(*slot, cut),
        Expr::Not(_) | Expr::And(_) | Expr::Or(_) | Expr::Compare(..) | Expr::In(..) => {}
        Expr::Call(function, _) if function.is_test() => {}
        Expr::If(parts) => parts[1..].iter().for_each(|branch| sources(branch, cut, visit)),
        other => {
            let cut = cut || matches!(other, Expr::Call(Function::Capture(_), _));
            other.operands().for_each(|operand| sources(operand, cut, visit));
        }
    }
}

fn exposure_of(expr: &Expr<SlotId>, exposures: &[Exposure]) -> Exposure {
    let mut most = Exposure::Plain;
    sources(expr, false, &mut |slot, cut| {
        if !(cut && exposures[slot] == Exposure::Contains) {
            most = most.max(exposures[slot]);
        }
    });
    most
}

fn check_lines(draft: &Draft, slots: &[Slot], exposures: &[Exposure]) -> Result<(), Diagnostic> {
    // `$row` is known only once records are in order, which is after redaction.
    let mut remembered: Vec<bool> = slots.iter().map(|slot| slot.name == ROW).collect();
    for (line, span) in &draft.lines {
        let (target, exprs) = match line {
            Line::Let(slot, expr) | Line::Remember(slot, _, expr) => (Some(*slot), std::slice::from_ref(expr)),
            Line::Where(expr) | Line::Repeat(expr) | Line::StartWhen(expr) | Line::EndWhen(expr) => {
                (None, std::slice::from_ref(expr))
            }
            Line::Time { slot, parts, .. } => (Some(*slot), &parts[..]),
            Line::TraceBy(exprs) | Line::DropRepeats(exprs) => (None, &exprs[..]),
            Line::TraceByRow => continue,
            Line::Summarise(..) | Line::Join(_) => {
                check_summary_or_join(line, slots, &mut remembered, span)?;
                continue;
            }
        };
        let exposed = |expr: &&Expr<SlotId>| exposure_of(expr, exposures) != Exposure::Plain;
        let refuse = |message, help| Err(Diagnostic::new(message, span.clone()).with_help(help));
        match line {
            Line::Time { slot, .. } if slots[*slot].redacted || exprs.iter().any(|expr| exposed(&expr)) => {
                return refuse(
                    "the time cannot be redacted",
                    "findings show it; take it from a field that is not secret",
                );
            }
            Line::TraceBy(_) if exprs.iter().filter(exposed).any(|key| !matches!(key, Expr::Leaf(_))) => {
                return refuse(
                    "this key would show a redacted value",
                    "name it with `let`, which is then redacted too",
                );
            }
            _ => {}
        }
        let looks_back = matches!(line, Line::Remember(..) | Line::DropRepeats(_))
            || exprs.iter().flat_map(Expr::leaves).any(|slot| remembered[*slot]);
        if looks_back {
            for expr in exprs {
                let form = check(expr, slots, span)?;
                if target.is_some_and(|slot| slots[slot].redacted) && matches!(form, Form::Clear) {
                    return refuse("a remembered value cannot be redacted", "redact the field that it is made of");
                }
            }
            target.into_iter().for_each(|slot| remembered[slot] = true);
        }
    }
    Ok(())
}

/// Conditions and keys that need only the record are computed before redaction, so they may read anything.
fn check_summary_or_join(line: &Line, slots: &[Slot], remembered: &mut [bool], span: &Span) -> Result<(), Diagnostic> {
    let refuse = |message, help| Err(Diagnostic::new(message, span.clone()).with_help(help));
    let is_redacted = |expr: &Expr<SlotId>| expr.leaves().into_iter().any(|&slot| slots[slot].redacted);
    let mut late = line.operands();
    late.retain(|expr| expr.leaves().into_iter().any(|&slot| remembered[slot]));
    match line {
        Line::Join(_) if late.is_empty() => return Ok(()),
        Line::Join(join) if is_redacted(&join.key) => {
            return refuse("only the hash of this key is left here", "join on a value of the record alone");
        }
        Line::Summarise(_, Summary::Aggregate(aggregate))
            if aggregate.measure.reads_numbers() && is_redacted(&aggregate.of) =>
        {
            return refuse(
                "a redacted value is kept only as a hash, which is no number",
                "`count` and `distinct` can read it",
            );
        }
        _ => {}
    }
    for expr in late {
        check(expr, slots, span)?;
    }
    for slot in line.targets() {
        if slots[slot].redacted {
            return refuse("a remembered value cannot be redacted", "redact the field that it is made of");
        }
        remembered[slot] = true;
    }
    Ok(())
}

/// What an expression yields once redacted slots hold hashes.
#[derive(Clone, Copy)]
enum Form {
    Null,
    Clear,
    HashOf(SlotId),
}

fn check(expr: &Expr<SlotId>, slots: &[Slot], span: &Span) -> Result<Form, Diagnostic> {
    let refuse = |slot: SlotId| {
        let name = &slots[slot].name;
        Diagnostic::new(
            format!(
                "`{name}` is redacted, so here it can only be tested for equality with null or another redacted value"
            ),
            span.clone(),
        )
        .with_help(
            "only its hash is kept; compute the test in a `let` from the record alone, or redact the other side too",
        )
    };
    let mut forms = Vec::new();
    for operand in expr.operands() {
        forms.push(check(operand, slots, span)?);
    }
    let hash =
        |forms: &[Form]| forms.iter().find_map(|form| if let Form::HashOf(slot) = form { Some(*slot) } else { None });
    let alike = |forms: &[Form]| match (hash(forms), forms.iter().any(|form| matches!(form, Form::Clear))) {
        (Some(slot), true) => Err(refuse(slot)),
        (Some(slot), false) => Ok(Form::HashOf(slot)),
        (None, _) => Ok(Form::Clear),
    };
    match expr {
        Expr::Constant(Value::Null) => Ok(Form::Null),
        Expr::Leaf(slot) if slots[*slot].redacted => Ok(Form::HashOf(*slot)),
        Expr::Compare(Comparison::Equal | Comparison::NotEqual, _) | Expr::In(..) => alike(&forms).map(|_| Form::Clear),
        Expr::Coalesce(_) => alike(&forms),
        Expr::If(_) if hash(&forms[..1]).is_none() => alike(&forms[1..]),
        _ => hash(&forms).map_or(Ok(Form::Clear), |slot| Err(refuse(slot))),
    }
}
