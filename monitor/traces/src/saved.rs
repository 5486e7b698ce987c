//! Saving a monitor, and restoring it under the same spec or another.
//!
//! A scope keeps its traces if it shapes them as before. Each examiner decides what it keeps of its own past.

use std::sync::Arc;
use std::time::Instant;

use hypermon_specs::Spec;
use hypermon_stored::{self as stored, TraceId};

use crate::examiner::{Appoint, Past};
use crate::monitor::Monitor;
use crate::options::Options;
use crate::panel::{FrozenTraces, Panel};
use crate::shaping::identity::Remap;

/// How a scope takes over the traces of a saved one.
struct Succession {
    saved_scope: u32,
    columns: Remap,
    /// For each examiner of the saved scope, the traces that it involved.
    involved: Vec<Vec<TraceId>>,
}

impl Monitor {
    /// Everything but the retained traces, and the findings that have not been taken.
    /// A monitor that judges in bulk must [settle](Monitor::settle) first.
    pub fn save(&self) -> stored::Monitor {
        let mut scopes = Vec::new();
        for (shaper, panel) in self.shapers.iter().zip(&self.panels) {
            scopes.push(stored::Scope {
                identity: shaper.program.identity.clone(),
                columns: shaper.program.columns.clone(),
                kept: shaper.program.kept,
                held_since: panel.traces.held_since.clone(),
                shaper: shaper.save(),
                silence: panel.traces.store.silence.save(),
            });
        }
        stored::Monitor { counters: self.counters.clone(), scopes, examiners: self.save_examiners(|_| true) }
    }

    /// The states of the examiners that have one of these properties, for [`Monitor::recall`].
    pub fn save_examiners(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<stored::Examiner> {
        let mut saved = Vec::new();
        for (place, panel) in self.panels.iter().enumerate() {
            let scope = (place < self.shapers.len()).then_some(place as u32);
            for examiner in &panel.examiners {
                let properties = examiner.identities(&panel.traces);
                if properties.is_empty() || properties.iter().any(|(name, _)| is_wanted(name)) {
                    saved.push(stored::Examiner { scope, name: examiner.name(), state: examiner.save(&panel.traces) });
                }
            }
        }
        saved
    }

    /// Takes over what replaying events does not tell, between [`Monitor::restore`] and the first [`Monitor::settle`].
    pub fn recall(&mut self, saved: &[stored::Examiner]) {
        for examiner in self.panels.iter_mut().flat_map(|panel| &mut panel.examiners) {
            if let Some(later) = saved.iter().find(|saved| saved.name == examiner.name()) {
                examiner.recall(&later.state);
            }
        }
    }

    /// The retained traces, each with the number of its scope.
    pub fn saved_traces(&self) -> impl Iterator<Item = (u32, stored::Trace)> {
        let panels = (0..).zip(&self.panels);
        panels.flat_map(|(scope, panel)| panel.traces.store.indexes().map(move |index| (scope, panel.export(index))))
    }

    /// Does some of the work of [`Monitor::freeze_traces`]. Says whether little is left.
    pub fn prepare_to_freeze(&mut self, deadline: Instant) -> bool {
        self.panels.iter_mut().fold(true, |is_ready, panel| panel.prepare_to_freeze(deadline) & is_ready)
    }

    /// [`Monitor::saved_traces`] as they are now, for another thread to read while the monitor goes on.
    pub fn freeze_traces(&mut self) -> impl Iterator<Item = (u32, stored::Trace)> + Send + use<> {
        let frozen: Vec<FrozenTraces> = self.panels.iter_mut().map(Panel::freeze).collect();
        (0..).zip(frozen).flat_map(|(scope, traces)| traces.into_saved().map(move |trace| (scope, trace)))
    }

    /// Each property's name, with a text that stays the same exactly as long as a restore keeps its counts.
    pub fn identities(&self) -> impl Iterator<Item = (Arc<str>, String)> {
        self.examiners().flat_map(|(examiner, traces)| examiner.identities(traces))
    }

    /// The same state under another spec.
    pub fn under(&self, spec: Arc<Spec>) -> Self {
        Self::restore(spec, self.options.clone(), self.kinds, &self.save(), self.saved_traces())
    }

    /// Models are next checked on [`Monitor::settle`].
    pub fn restore(
        spec: Arc<Spec>,
        options: Options,
        kinds: &'static [Appoint],
        saved: &stored::Monitor,
        traces: impl IntoIterator<Item = (u32, stored::Trace)>,
    ) -> Self {
        let mut monitor = Self::new(spec, options, kinds);
        monitor.counters = saved.counters.clone();
        let mut successions: Vec<_> = (0..monitor.panels.len()).map(|place| monitor.succeed(place, saved)).collect();
        for (saved_scope, trace) in traces {
            for (panel, succession) in monitor.panels.iter_mut().zip(&mut successions) {
                let Some(succession) = succession.as_mut().filter(|one| one.saved_scope == saved_scope) else {
                    continue;
                };
                let mut trace = trace.clone();
                trace.steps.iter_mut().for_each(|step| step.values = succession.columns.apply(&step.values));
                panel.import(&trace);
                for &examiner in &trace.involved_in {
                    succession.involved.get_mut(examiner as usize).into_iter().for_each(|ids| ids.push(trace.id));
                }
            }
        }
        for (panel, succession) in monitor.panels.iter_mut().zip(&successions) {
            panel.finish_import();
            for place in 0..panel.examiners.len() {
                let examiner = &mut panel.examiners[place];
                let past = past_of(&examiner.name(), saved, succession.as_ref());
                examiner.restore(past, &panel.traces, &mut panel.outbox);
                panel.limit_indexes();
            }
        }
        monitor
    }

    /// Of the saved scopes that shape alike, a scope succeeds the one that had the most of its examiners.
    fn succeed(&mut self, place: usize, saved: &stored::Monitor) -> Option<Succession> {
        let shaper = self.shapers.get_mut(place)?;
        let panel = &mut self.panels[place];
        let is_here = |old: &&stored::Examiner| panel.examiners.iter().any(|examiner| examiner.name() == old.name);
        let alike = (0..).zip(&saved.scopes).filter(|(_, scope)| scope.identity == shaper.program.identity);
        let (saved_scope, scope) =
            alike.max_by_key(|&(place, _)| examiners_of(saved, place).filter(is_here).count())?;
        shaper.restore(scope.shaper.clone(), &scope.columns, scope.kept);
        panel.traces.store.silence.restore(&scope.silence);
        let columns = Remap::new(&scope.columns[..scope.kept], &shaper.program.columns[..shaper.program.kept]);
        let since = |from: &Option<usize>| from.map_or(shaper.next_trace(), |from| scope.held_since[from]);
        panel.traces.held_since = columns.0.iter().map(since).collect();
        Some(Succession { saved_scope, columns, involved: vec![Vec::new(); examiners_of(saved, saved_scope).count()] })
    }
}

fn examiners_of(saved: &stored::Monitor, scope: u32) -> impl Iterator<Item = &stored::Examiner> {
    saved.examiners.iter().filter(move |examiner| examiner.scope == Some(scope))
}

fn past_of<'a>(name: &str, saved: &'a stored::Monitor, succession: Option<&'a Succession>) -> Past<'a> {
    if let Some(succession) = succession {
        for (examiner, involved) in examiners_of(saved, succession.saved_scope).zip(&succession.involved) {
            if *examiner.name == *name {
                return Past { saved: Some(&examiner.state), has_same_traces: true, involved };
            }
        }
    }
    let elsewhere = saved.examiners.iter().find(|examiner| *examiner.name == *name);
    Past { saved: elsewhere.map(|examiner| &examiner.state), has_same_traces: false, involved: &[] }
}
