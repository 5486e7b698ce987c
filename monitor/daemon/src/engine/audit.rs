//! Warns of whatever would make the daemon's silence mislead.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use hypermon_core::{Monitor, describe_skipped};
use hypermon_outcome::SkipKind;
use hypermon_outcome::words::counted;

/// How long a count may grow between warnings, and the input may take to begin.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Audit {
    started: Instant,
    /// The concerns that have been voiced.
    voiced: Vec<String>,
    skips: BTreeMap<SkipKind, (u64, Instant)>,
}

impl Audit {
    pub fn new(monitor: &Monitor) -> Self {
        monitor.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
        Self { started: Instant::now(), voiced: Vec::new(), skips: BTreeMap::new() }
    }

    /// With `last`, nothing is put off.
    pub fn look(&mut self, monitor: &Monitor, last: bool) {
        let (traces, spec) = (monitor.traces(), monitor.spec());
        for skipped in traces.skipped() {
            let is_due = |&(count, at): &(u64, Instant)| count < skipped.count && (last || at.elapsed() > PATIENCE);
            if self.skips.get(&skipped.kind).is_none_or(is_due) {
                tracing::warn!("{}", describe_skipped(skipped));
                self.skips.insert(skipped.kind, (skipped.count, Instant::now()));
            }
        }
        let (records, is_overdue) = (counted(traces.records(), "record"), last || self.started.elapsed() > PATIENCE);
        if traces.records() == 0 {
            return self.voice(is_overdue, "no record has come, so nothing has been checked".into(), "");
        }
        let so_far = format!(" in {records}");
        for field in traces.unseen_fields() {
            self.voice(true, format!("the field `{}` has not appeared", field.path), &so_far);
        }
        for (_, scope) in spec.scopes.iter().enumerate().filter(|&(scope, _)| traces.events(scope) == 0) {
            let place = scope.name.as_ref().map(|name| format!(" in scope `{name}`")).unwrap_or_default();
            self.voice(is_overdue, format!("shaping{place} has left no event"), &so_far);
        }
        for verdict in monitor.verdicts() {
            let property = verdict.property;
            if let Some(reason) = verdict.gave_up {
                self.voice(true, format!("`{property}` is no longer checked in full: {reason}"), "");
            }
            let concern = format!("no two traces have been comparable for `{property}`");
            self.voice(is_overdue && verdict.vacuous, concern, &so_far);
        }
    }

    fn voice(&mut self, is_due: bool, concern: String, detail: &str) {
        if is_due && !self.voiced.contains(&concern) {
            tracing::warn!("{concern}{detail}");
            self.voiced.push(concern);
        }
    }
}
