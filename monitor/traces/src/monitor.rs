//! The trace monitor: shaping and comparison for every scope of a spec.

use std::sync::Arc;

use hashbrown::HashSet;
use hypermon_outcome::{Finding, SkipKind, Skipped, Verdict};
use hypermon_specs::{Field, Spec};

use crate::compare::{Comparer, Outlet};
use crate::observer::Both;
use crate::shaping::identity::Remap;
use crate::shaping::{Frames, Shaper, Skips};
use crate::{Observer, Prepared, Preparer, TraceId};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether [`Monitor::finish`] ends every trace.
    pub end_traces: bool,
    /// Whether the input is known to end. Intervals and windows then stay open until it does, so no event is too late.
    /// It keeps nothing that only models read, so one with a model cannot be saved, and cannot evict.
    pub replay: bool,
    /// Keys the hash that stands for redacted values.
    pub secret: [u8; 32],
}

pub struct Monitor {
    pub(crate) spec: Arc<Spec>,
    pub(crate) options: Options,
    preparer: Preparer,
    pub(crate) scopes: Vec<(Shaper, Comparer)>,
    pub(crate) records: u64,
    pub(crate) seen: HashSet<Arc<str>>,
    pub(crate) skips: Skips,
}

impl Monitor {
    pub fn new(spec: Arc<Spec>, options: Options) -> Self {
        let preparer = Preparer::new(&spec, options.secret);
        let scopes = spec.scopes.iter().zip(&preparer.programs);
        let scopes = scopes
            .map(|(scope, program)| (Shaper::new(program.clone(), &options), Comparer::new(scope, &options)))
            .collect();
        Self { spec, options, preparer, scopes, records: 0, seen: HashSet::new(), skips: Skips::default() }
    }

    pub fn spec(&self) -> &Arc<Spec> {
        &self.spec
    }

    pub fn preparer(&self) -> &Preparer {
        &self.preparer
    }

    /// Takes a batch up to its first record that is later than `until`, and returns that record's time.
    /// With an infinite `until` that is the whole batch; with others, several inputs can be merged by time.
    pub fn push(&mut self, prepared: &mut Prepared, until: f64, observer: &mut impl Observer) -> Option<f64> {
        let Prepared { source, lines, seen, unparsed, scopes: all_frames, first_row } = prepared;
        let first_row = *first_row.get_or_insert_with(|| {
            self.records += lines.len() as u64;
            self.records + 1 - lines.len() as u64
        });
        self.seen.extend(seen.drain(..));
        unparsed.drain(..).for_each(|(line, reason)| self.skips.note(SkipKind::Unparsed, source, line, &reason));
        let blinded = self.adopt(all_frames);
        let mut next: Option<f64> = None;
        for (scope, ((shaper, comparer), frames)) in self.scopes.iter_mut().zip(all_frames).enumerate() {
            shaper.take(
                (source, lines, first_row),
                frames,
                until,
                &mut Both::new(comparer, observer.listener(scope)),
                &mut self.skips,
            );
            // A replay reads in batches of its own, so that its witnesses do not depend on how the input was cut.
            if !self.options.replay {
                comparer.settle(false);
            }
            next = next.into_iter().chain(shaper.next_time(frames)).reduce(f64::min);
        }
        for (scope, property) in blinded {
            let (shaper, comparer) = &mut self.scopes[scope];
            comparer.properties[property].standing.first_trace = shaper.next_trace();
        }
        for (shaper, comparer) in &mut self.scopes {
            comparer.held_since.iter_mut().for_each(|since| *since = shaper.next_trace().min(*since));
        }
        next
    }

    /// The time of a batch's first record. One that has none is due at once.
    pub fn first_time(&self, prepared: &Prepared) -> Option<f64> {
        self.scopes
            .iter()
            .zip(&prepared.scopes)
            .filter_map(|((shaper, _), frames)| shaper.next_time(frames))
            .reduce(f64::min)
    }

    /// Fits frames that were prepared for another spec to this one. Returns the (scope, property) pairs
    /// that lack a field in them, and so are set to read none of their traces.
    fn adopt(&mut self, all_frames: &mut Vec<Frames>) -> Vec<(usize, usize)> {
        let programs = &self.preparer.programs;
        let fits = |(program, frames): (&Arc<crate::shaping::Program>, &Frames)| {
            (Arc::ptr_eq(&program.columns, &frames.columns) || program.columns == frames.columns)
                && program.identity == frames.identity
        };
        let mut blinded = Vec::new();
        if programs.len() == all_frames.len() && programs.iter().zip(&*all_frames).all(fits) {
            return blinded;
        }
        let adopt = |(scope, program): (usize, &Arc<crate::shaping::Program>)| {
            let (identity, columns) = (program.identity.clone(), program.columns.clone());
            let shared = |frames: &&Frames| columns.iter().filter(|column| frames.columns.contains(column)).count();
            let Some(frames) = all_frames.iter().filter(|frames| frames.identity == identity).max_by_key(shared) else {
                return Frames { identity, columns, ..Frames::default() };
            };
            let (remap, width) = (Remap::new(&frames.columns, &columns), frames.columns.len());
            for property in crate::saved::lacking(&self.spec.scopes[scope], &remap) {
                self.scopes[scope].1.properties[property].standing.first_trace = TraceId::NEVER;
                blinded.push((scope, property));
            }
            let lacking = self.scopes[scope].1.held_since.iter_mut().zip(&remap.0).filter(|(_, from)| from.is_none());
            lacking.for_each(|(since, _)| *since = TraceId::NEVER);
            let values = (0..frames.records.len())
                .flat_map(|frame| remap.apply(&frames.values[frame * width..][..width]))
                .collect();
            Frames {
                identity,
                columns,
                values,
                records: frames.records.clone(),
                untimed: frames.untimed.clone(),
                taken: frames.taken,
                ..Frames::default()
            }
        };
        *all_frames = programs.iter().enumerate().map(adopt).collect();
        blinded
    }

    /// Tells the wall clock's time, and moves event time on by the `idle` seconds in which nothing came.
    pub fn advance(&mut self, wall: f64, idle: f64, observer: &mut impl Observer) {
        for (scope, (shaper, comparer)) in self.scopes.iter_mut().enumerate() {
            shaper.advance(wall, idle, &mut Both::new(comparer, observer.listener(scope)), &mut self.skips);
            comparer.settle(false);
        }
    }

    /// Brings the verdicts up to date with all that was pushed. Only a replay, or a property that falls back, ever lags.
    pub fn settle(&mut self) {
        self.scopes.iter_mut().for_each(|(_, comparer)| comparer.settle(true));
    }

    /// Says, once, that the input is over.
    pub fn finish(&mut self, observer: &mut impl Observer) {
        for (scope, (shaper, comparer)) in self.scopes.iter_mut().enumerate() {
            shaper.finish(self.options.end_traces, &mut Both::new(comparer, observer.listener(scope)), &mut self.skips);
            comparer.finish();
        }
    }

    /// The findings since the last call.
    pub fn take_findings(&mut self) -> impl Iterator<Item = Finding> {
        self.scopes.iter_mut().flat_map(|(_, comparer)| comparer.outbox.findings.drain(..))
    }

    /// Findings that pile up within one call then go there, and [`Monitor::take_findings`] gives those after them.
    pub fn set_outlet(&mut self, outlet: Option<Outlet>) {
        self.scopes.iter_mut().for_each(|(_, comparer)| comparer.outbox.outlet = outlet.clone());
    }

    /// One per trace property, scope by scope.
    pub fn verdicts(&self) -> Vec<Verdict> {
        self.scopes.iter().flat_map(|(_, comparer)| &comparer.properties).map(|property| property.verdict()).collect()
    }

    /// The records that have parsed.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// The steps that shaping has made in a scope.
    pub fn events(&self, scope: usize) -> u64 {
        self.scopes[scope].1.events
    }

    /// The first trace of a scope that holds all of these kept columns. Earlier ones came under another spec.
    pub fn first_trace_with(&self, scope: usize, columns: &[usize]) -> TraceId {
        columns.iter().map(|&column| self.scopes[scope].1.held_since[column]).max().unwrap_or(TraceId::FIRST)
    }

    /// It is the same in two specs if the scope keeps its traces from one to the other.
    pub fn scope_identity(&self, scope: usize) -> &str {
        &self.scopes[scope].0.program.identity
    }

    pub fn skipped(&self) -> &[Skipped] {
        self.skips.list()
    }

    /// The fields that the spec needs and that no record has had.
    pub fn unseen_fields(&self) -> impl Iterator<Item = &Field> {
        let is_set_here = |field: &Field| field.path == hypermon_specs::ROW;
        self.spec
            .fields
            .iter()
            .filter(move |field| !field.optional && !is_set_here(field) && !self.seen.contains(field.path.as_str()))
    }

    /// An estimate of the bytes that grow with the input.
    pub fn memory(&self) -> usize {
        self.scopes.iter().map(|(shaper, comparer)| shaper.bytes() + comparer.bytes()).sum()
    }
}
