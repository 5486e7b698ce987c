//! Looks for reasons why a replay's all-clear would be false.

use std::collections::HashSet;
use std::sync::Arc;

use crate::monitor::Monitor;
use anyhow::{Result, bail};
use hypermon_adapters::{Source, sample_field_names};
use hypermon_outcome::words::counted;
use hypermon_outcome::{SkipKind, Skipped};
use hypermon_specs::{Diagnostic, Field, ROW, Spec, TIME, nearest};
use hypermon_traces::Prepared;

/// The sources whose fields are sampled for a suggestion.
const SAMPLED_SOURCES: usize = 5;
const LISTED_FIELDS: usize = 20;

/// What each source gave.
#[derive(Default)]
pub struct Audit(Vec<Yield>);

struct Yield {
    source: Source,
    records: u64,
    first_unparsed: Option<(u64, String)>,
    fields: HashSet<Arc<str>>,
}

impl Audit {
    pub fn new(sources: &[Source]) -> Self {
        Self(
            sources
                .iter()
                .map(|source| Yield {
                    source: source.clone(),
                    records: 0,
                    first_unparsed: None,
                    fields: HashSet::new(),
                })
                .collect(),
        )
    }

    pub fn count(&mut self, place: usize, prepared: &Prepared) {
        let given = &mut self.0[place];
        given.records += prepared.records() as u64;
        given.fields.extend(prepared.seen().iter().cloned());
        if given.first_unparsed.is_none() {
            given.first_unparsed = prepared.unparsed().first().cloned();
        }
    }

    /// Warns of what was skipped, returns those warnings, and fails if the verdicts cannot be trusted. With `strict`, any skip is such a reason.
    pub fn conclude(&self, monitor: &Monitor, strict: bool) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        let mut warn = |warning: String| {
            tracing::warn!("{warning}");
            warnings.push(warning);
        };
        let (spec, traces) = (monitor.spec(), monitor.traces());
        for Yield { source, first_unparsed, .. } in self.0.iter().filter(|given| given.records == 0) {
            let name = source.name();
            match first_unparsed {
                Some((line, reason)) => bail!(
                    "no line of {name} parses\n{name}:{line}: {reason}\nan `input` line in the spec names the format"
                ),
                None if traces.records() > 0 => warn(format!("{name} holds no records")),
                None => {}
            }
        }
        if traces.records() == 0 && !spec.scopes.is_empty() {
            bail!("the input holds no records, so nothing was checked");
        }
        if let Some(field) = traces.unseen_fields().next() {
            return Err(self.unseen(field, spec, traces.records()).into());
        }
        for doubt in traces.skipped().iter().map(describe_skipped).chain(self.fields_that_files_lack(spec)) {
            if strict {
                bail!("{doubt}");
            }
            warn(doubt);
        }
        if let Some((_, scope)) = spec.scopes.iter().enumerate().find(|&(scope, _)| traces.events(scope) == 0) {
            let place = scope.name.as_ref().map(|name| format!(" in scope `{name}`")).unwrap_or_default();
            let records = counted(traces.records(), "record");
            bail!(
                "no event is left of {records} after shaping{place}, so nothing was checked\nlook at the `where`, `start when` and `trace by` lines"
            );
        }
        for verdict in monitor.verdicts().iter().filter(|verdict| verdict.vacuous) {
            warn(format!("no two traces were ever comparable for `{}`, so its pass is vacuous", verdict.property));
        }
        Ok(warnings)
    }

    /// One file that spells a field differently would pass with nulls in it.
    fn fields_that_files_lack(&self, spec: &Spec) -> Vec<String> {
        let describe = |field: &Field| {
            let mut lacking =
                self.0.iter().filter(|given| given.records > 0 && !given.fields.contains(field.path.as_str()));
            let first = lacking.next()?.source.name();
            let more = Some(lacking.count() as u64)
                .filter(|&more| more > 0)
                .map(|more| format!(" and {}", counted(more, "more file")));
            Some(format!(
                "the field `{}` never appears in {first}{}; if that is expected, mark it `optional`",
                field.path,
                more.unwrap_or_default()
            ))
        };
        spec.fields.iter().filter(|field| !field.optional && field.path != ROW).filter_map(describe).collect()
    }

    fn unseen(&self, field: &Field, spec: &Spec, records: u64) -> Diagnostic {
        let (path, records) = (&field.path, counted(records, "record"));
        if path == TIME {
            let error = Diagnostic::new(
                format!("the spec needs each event's time, and there is none in {records}"),
                field.span.clone(),
            );
            return error.with_help("name the field that holds it in a line such as `time created_at`");
        }
        let sampled =
            self.0.iter().take(SAMPLED_SOURCES).flat_map(|given| sample_field_names(&given.source, &spec.input));
        let mut names: Vec<String> = sampled.collect();
        names.sort();
        names.dedup();
        let hint = match nearest(path, names.iter().map(String::as_str)) {
            Some(meant) => format!("did you mean `{meant}`? "),
            None if names.is_empty() => String::new(),
            None if names.len() > LISTED_FIELDS => "`hypermon inspect` lists the input's fields. ".into(),
            None => format!("the input has {}. ", names.join(", ")),
        };
        Diagnostic::new(format!("the field `{path}` never appears in {records}"), field.span.clone())
            .with_help(format!("{hint}If it may be absent, add the line `optional {}`", spelled(path)))
    }
}

fn spelled(path: &str) -> String {
    let is_plain =
        path.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.')) && !path.starts_with(char::is_numeric);
    if is_plain { path.into() } else { format!("[{path:?}]") }
}

pub fn describe_skipped(skipped: &Skipped) -> String {
    let events = counted(skipped.count, "event");
    let mut text = match skipped.kind {
        SkipKind::Unparsed => format!("{} did not parse", counted(skipped.count, "line")),
        SkipKind::NoKey => format!("{events} had no trace key, and joined no trace"),
        SkipKind::NoTime => format!("{events} had no readable time, and joined no trace"),
        SkipKind::BadRepeat => format!("{events} had no usable `repeat` count, and joined no trace"),
        SkipKind::OutOfOrder => format!("{events} came out of time order, and stayed so"),
        SkipKind::NotANumber => {
            format!("{events} had text where the spec needs a number, so that comparisons with it fail")
        }
        _ => format!("{events} came too late to be compared"),
    };
    text.extend(skipped.examples.iter().map(|record| format!("\n{}:{}: {}", record.file, record.line, record.reason)));
    text
}
