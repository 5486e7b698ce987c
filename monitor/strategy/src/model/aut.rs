//! Aldebaran `.aut` files: labelled transition systems with no agents or variables.

use hashbrown::HashMap;

use super::table::Draft;
use super::{Edge, Label, Model};
use crate::source::Source;
use crate::{Error, GaveUp, Limits};

pub(super) fn read(source: &Source<'_>, limits: &Limits) -> Result<Model, Error> {
    let mut scanner = source.scanner();
    let header = scanner.position();
    scanner.expect("des")?;
    scanner.expect("(")?;
    let initial = scanner.number("the initial state", u64::MAX)?;
    scanner.expect(",")?;
    let promised = scanner.number("the number of transitions", u64::MAX)? as usize;
    scanner.expect(",")?;
    let states = scanner.number("the number of states", u64::MAX)?;
    scanner.expect(")")?;
    if initial >= states {
        return Err(scanner.since(header, format!("the initial state must be below {states}")).into());
    }
    if states > limits.states {
        return Err(GaveUp::states(limits.states).into());
    }
    if 4 * states as usize + 20 * promised.min(source.text.len()) > limits.memory {
        return Err(GaveUp::memory("the model", limits.memory).into());
    }
    let header = header..scanner.position();

    let mut draft = Draft { states: states as usize, initial: vec![initial], ..Draft::default() };
    let mut labels = HashMap::new();
    let mut edges = Vec::new();
    while !scanner.is_done() {
        scanner.expect("(")?;
        let from = scanner.number("a state", states.into())?;
        scanner.expect(",")?;
        let event = if scanner.take("\"") {
            let quoted = scanner.until_last('"', ends_transition)?;
            scanner.expect(",")?;
            quoted
        } else {
            scanner.until(',')?.trim()
        };
        let target = scanner.number("a state", states.into())?;
        scanner.expect(")")?;
        let label = *labels.entry(event).or_insert_with(|| {
            draft.labels.label(Label { event: event.to_owned(), choices: Vec::new(), costs: Vec::new() })
        });
        edges.push(Edge { source: from, label, target });
    }
    if edges.len() != promised {
        let message = format!("the header promises {promised} transitions, but the file has {}", edges.len());
        return Err(source.error_at(source.text[header].trim_end(), message).into());
    }
    Ok(draft.finish(edges))
}

/// Whether a quote that this text follows closes its label. Other tools write quotes in a label with no escape.
fn ends_transition(rest: &str) -> bool {
    let Some(target) = rest.trim_ascii_start().strip_prefix(',') else { return false };
    let after_target = target.trim_ascii_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let Some(next) = after_target.trim_ascii_start().strip_prefix(')') else { return false };
    let next = next.trim_start_matches([' ', '\t']);
    next.is_empty() || next.starts_with(['\n', '\r', '#', '('])
}
