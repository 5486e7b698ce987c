//! The one monitor that `check`, `watch`, the library and each shard of a cluster drive.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use hypermon_outcome::{Explanation, Finding, Verdict};
use hypermon_specs::Spec;
use hypermon_stored::{Counters, Model, TraceId};

use crate::crew::Crew;
use crate::examiner::{Appoint, Examiner, Occasion};
use crate::news::Traces;
use crate::options::{Judging, Options};
use crate::outbox::Outlet;
use crate::panel::Panel;
use crate::shaping::{Prepared, Preparer, Shaper};
use crate::spill::{Disk, Spill};

pub struct Monitor {
    pub(crate) spec: Arc<Spec>,
    pub(crate) options: Options,
    pub(crate) kinds: &'static [Appoint],
    preparer: Preparer,
    /// One for each scope.
    pub(crate) shapers: Vec<Shaper>,
    /// One for each scope, and a last for the examiners that read no traces.
    pub(crate) panels: Vec<Panel>,
    pub(crate) counters: Counters,
    /// If there is one, it takes the traces in the place of the scopes' panels.
    pub(crate) spill: Option<Spill>,
}

impl Monitor {
    /// Examiners may read files, so follow it with [`Monitor::validate`].
    pub fn new(spec: Arc<Spec>, options: Options, kinds: &'static [Appoint]) -> Self {
        let preparer = Preparer::new(&spec, options.secret);
        let shapers = preparer.programs.iter().map(|program| Shaper::new(program.clone(), &options)).collect();
        let places = (0..spec.scopes.len()).map(Some).chain([None]);
        let panels = places.map(|place| Panel::new(&spec, place, &options, kinds)).collect();
        Self { spec, options, kinds, preparer, shapers, panels, counters: Counters::default(), spill: None }
    }

    /// Fails if a model cannot be read, or lacks what the spec names. Its verdicts would say that they gave up.
    pub fn validate(&self) -> Result<()> {
        self.examiners().try_for_each(|(examiner, _)| examiner.validate())
    }

    /// For a replay that has not begun: keeps traces on `disk`, and judges them at the end within `limit` bytes.
    pub fn spill_onto(&mut self, disk: Box<dyn Disk>, limit: usize) {
        self.spill = Some(Spill::new(&self.spec, &self.options, limit, disk));
    }

    /// Fails if a monitor that spills cannot go on, or could not finish. Its verdicts then mean nothing.
    pub fn validate_spill(&mut self) -> Result<()> {
        let Some(spill) = &mut self.spill else { return Ok(()) };
        spill.validate(self.shapers.iter().map(Shaper::bytes).sum())
    }

    pub fn spec(&self) -> &Arc<Spec> {
        &self.spec
    }

    pub fn crew(&self) -> &Crew {
        &self.options.crew
    }

    pub fn preparer(&self) -> &Preparer {
        &self.preparer
    }

    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    pub(crate) fn examiners(&self) -> impl Iterator<Item = (&dyn Examiner, &Traces)> {
        self.panels.iter().flat_map(|panel| panel.examiners.iter().map(|examiner| (&**examiner, &panel.traces)))
    }

    pub fn push(&mut self, mut prepared: Prepared) {
        self.push_until(&mut prepared, f64::INFINITY);
    }

    /// Takes a batch up to its first record that is later than `until`, and returns that record's time.
    pub fn push_until(&mut self, prepared: &mut Prepared, until: f64) -> Option<f64> {
        let first_row = *prepared.first_row.get_or_insert(self.counters.records + 1);
        if let Some(counts) = prepared.counts.take() {
            self.counters.count(&counts);
        }
        let lacking = self.preparer.adopt(&mut prepared.scopes);
        // Only this call knows which columns the batch lacks, so it takes all of it.
        let until = if lacking.is_empty() { until } else { f64::INFINITY };
        for (scope, column) in lacking {
            self.panels[scope].traces.held_since[column] = TraceId::NEVER;
        }
        for (scope, (shaper, frames)) in self.shapers.iter_mut().zip(&mut prepared.scopes).enumerate() {
            let panel = &mut self.panels[scope];
            let doubts = self.counters.of_scope(&panel.traces.identity);
            if let Some(spill) = &mut self.spill {
                shaper.take(
                    (&prepared.source, &prepared.lines, first_row),
                    frames,
                    until,
                    &mut spill.stream(scope),
                    doubts,
                );
                continue;
            }
            shaper.take((&prepared.source, &prepared.lines, first_row), frames, until, panel, doubts);
            if panel.traces.held_since.contains(&TraceId::NEVER) {
                // No trace so far holds the column in full, but the next one will.
                panel.tell_news();
                panel.traces.held_since.iter_mut().for_each(|since| *since = shaper.next_trace().min(*since));
            }
        }
        if self.options.judging == Judging::Promptly {
            self.judge(Occasion::Batch);
        }
        self.first_time(prepared)
    }

    /// When a batch's next record is due. One that has no time, or was prepared for another spec, is due at once.
    pub fn first_time(&self, prepared: &Prepared) -> Option<f64> {
        if !self.preparer.fits(&prepared.scopes) {
            return Some(f64::NEG_INFINITY);
        }
        self.shapers
            .iter()
            .zip(&prepared.scopes)
            .filter_map(|(shaper, frames)| shaper.next_time(frames))
            .reduce(f64::min)
    }

    /// Tells the wall clock's time, and moves event time on by the `idle` seconds in which nothing came.
    pub fn advance(&mut self, wall: f64, idle: f64) {
        for (shaper, panel) in self.shapers.iter_mut().zip(&mut self.panels) {
            let doubts = self.counters.of_scope(&panel.traces.identity);
            shaper.advance(wall, idle, panel, doubts);
        }
        self.judge(Occasion::Batch);
    }

    pub(crate) fn judge(&mut self, occasion: Occasion) {
        self.panels.iter_mut().for_each(|panel| panel.judge(occasion));
    }

    /// Brings the verdicts up to date with all that was pushed, but waits for no other thread.
    pub fn settle(&mut self) {
        self.judge(Occasion::Lull);
    }

    /// Settles, and has every model checked as it is now. Says whether that was done before the deadline.
    pub fn catch_up(&mut self, deadline: Option<Instant>) -> bool {
        self.judge(Occasion::Question);
        self.wait(deadline)
    }

    fn wait(&mut self, deadline: Option<Instant>) -> bool {
        let mut is_done = true;
        for panel in &mut self.panels {
            for examiner in &mut panel.examiners {
                is_done &= examiner.wait(deadline, &mut panel.outbox);
            }
        }
        is_done
    }

    /// Says, once, that the input is over.
    pub fn finish(&mut self) {
        for (scope, (shaper, panel)) in self.shapers.iter_mut().zip(&mut self.panels).enumerate() {
            let doubts = self.counters.of_scope(&panel.traces.identity);
            match &mut self.spill {
                Some(spill) => shaper.finish(self.options.end_traces, &mut spill.stream(scope), doubts),
                None => shaper.finish(self.options.end_traces, panel, doubts),
            }
        }
        if let Some((spill, last)) = self.spill.as_mut().zip(self.panels.last_mut()) {
            self.shapers.clear();
            spill.failure = spill.judge(&self.options, self.kinds, &mut last.outbox).err();
        }
        self.judge(Occasion::End);
        self.wait(None);
    }

    /// Puts `text` in the place of a given model, until its file changes. On an error, the old model stays.
    pub fn replace_model(&mut self, name: &str, text: &str) -> Result<()> {
        let wanted = Model::examiner_name(name);
        let find = |panel: &Panel| panel.examiners.iter().position(|examiner| examiner.name() == wanted);
        let found = self.panels.iter_mut().find_map(|panel| Some((find(panel)?, panel)));
        let (place, panel) = found.with_context(|| format!("the spec has no model `{name}`"))?;
        panel.tell_news();
        panel.examiners[place].replace_file(text, &panel.traces, &mut panel.outbox)
    }

    /// The findings since the last call.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        self.panels.iter_mut().flat_map(|panel| panel.outbox.findings.drain(..)).collect()
    }

    /// Findings that pile up within one call then go there, and [`Monitor::take_findings`] gives those after them.
    pub fn set_outlet(&mut self, outlet: Option<Outlet>) {
        self.panels.iter_mut().for_each(|panel| panel.outbox.outlet = outlet.clone());
    }

    /// Audited, and in written order.
    pub fn verdicts(&self) -> Vec<Verdict> {
        let mut verdicts = self.unaudited_verdicts();
        self.preparer.audit(&self.spec, &self.counters, &mut verdicts);
        verdicts
    }

    /// For a shard, which has seen only a part of the input.
    pub fn unaudited_verdicts(&self) -> Vec<Verdict> {
        let mut verdicts: Vec<Verdict> = self.examiners().flat_map(|(examiner, _)| examiner.verdicts()).collect();
        if let Some(spill) = &self.spill {
            verdicts.retain(|own| spill.verdicts.iter().all(|judged| judged.property != own.property));
            verdicts.extend_from_slice(&spill.verdicts);
        }
        self.spec.sort(&mut verdicts, |verdict| &verdict.property);
        verdicts
    }

    /// Tells the trace, file and line of each retained event of a scope.
    pub fn for_each_event(&self, scope: usize, mut visit: impl FnMut(TraceId, &Arc<str>, u64)) {
        let store = &self.panels[scope].traces.store;
        for index in store.indexes() {
            for row in store.rows(index) {
                let (file, line) = store.position(row);
                visit(store.trace(index).id, file, line);
            }
        }
    }

    /// In written order.
    pub fn explain(&self) -> Vec<Explanation> {
        let mut all: Vec<_> = self.examiners().flat_map(|(examiner, traces)| examiner.explain(traces)).collect();
        self.spec.sort(&mut all, |explanation| &explanation.property);
        all
    }

    /// Ways in which the spec probably does not mean what its author does.
    pub fn spec_warnings(&self) -> Vec<String> {
        self.explain().into_iter().flat_map(|explanation| explanation.warnings).collect()
    }

    /// An estimate of the bytes that grow with the input.
    pub fn memory(&self) -> usize {
        self.shapers.iter().map(Shaper::bytes).chain(self.panels.iter().map(Panel::bytes)).sum()
    }
}
