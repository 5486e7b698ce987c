//! Judges one property, or one model, on the traces in some piles.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail, ensure};
use hypermon_outcome::{Truth, Verdict};
use hypermon_specs::{Quantifier, Scope, Spec, Value};

use super::blocks::{self, Block, Part};
use super::depot::{Dealing, Depot};
use super::gatherer::Gatherer;
use super::piles::{Item, Piles};
use crate::adding_up::merge;
use crate::division::Division;
use crate::examiner::{Appoint, Occasion};
use crate::options::Options;
use crate::outbox::Outbox;
use crate::panel::Panel;
use crate::spread::Spread;
use crate::{Step, Stream, TraceId, kept_slots};

/// A first guess at what a trace and a step take in the store and an index, besides the step's values.
const TRACE_BYTES: f64 = 150.0;
const STEP_BYTES: f64 = 20.0;
/// After a load that did not fit, the guess grows by this factor.
const CAUTION: f64 = 1.4;
/// Sets of traces have a bit for each.
const MOST_TRACES: u64 = u32::MAX as u64;

/// Which traces must be in memory together.
#[derive(Clone, Copy, PartialEq)]
enum Together {
    /// Any so many that are in one pile.
    TuplesOfAPile(usize),
    /// Any so many.
    Tuples(usize),
    /// All of a pile.
    WholePiles,
}

pub(super) struct Job {
    /// It has one scope.
    spec: Arc<Spec>,
    name: String,
    piles: Range<usize>,
    /// The places of the values that it reads, among those of a step.
    columns: Vec<usize>,
    together: Together,
}

/// What a job works with.
pub(super) struct Bench<'a> {
    pub piles: &'a mut Piles,
    pub options: &'a Options,
    pub kinds: &'static [Appoint],
    /// The bytes for a load.
    pub room: usize,
}

type Shared = Arc<Mutex<Gatherer>>;

fn lock(gatherer: &Shared) -> MutexGuard<'_, Gatherer> {
    gatherer.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
    /// Those of all that reads traces. Has the depots deal as these need.
    pub fn all(spec: &Arc<Spec>, depots: &mut [Depot], piles: &mut Piles) -> Vec<Self> {
        let mut jobs = Vec::new();
        for division in Division::all(spec, 1) {
            let Some(place) = division.scope else { continue };
            let kept = kept_slots(&spec.scopes[place]);
            let column = |slot: &usize| kept.binary_search(slot).expect("a scope keeps what each property reads");
            let mut add = |spec: Arc<Spec>, name: &str, dealing, together| {
                let columns = kept_slots(&spec.scopes[0]).iter().map(column).collect();
                let piles = depots[place].piles_for(dealing, piles);
                jobs.push(Self { spec, name: name.into(), piles, columns, together });
            };
            let scope = &division.spec.scopes[0];
            let models = division.spec.models.iter().map(|model| &model.name);
            for name in models.chain(scope.independences.iter().map(|property| &property.name)) {
                add(division.spec.clone(), name, Dealing::InOrder, Together::WholePiles);
            }
            for property in &scope.properties {
                let variables = property.variables.len();
                let by_key = || Dealing::ByKey(division.spread.key().iter().map(|part| part.map(column)).collect());
                let (dealing, together) =
                    match (&division.spread, matches!(property.quantifier, Quantifier::Counting { .. })) {
                        // A step's number depends on the intervals of all traces.
                        _ if scope.clock.step_every.is_some() => (Dealing::InOrder, Together::WholePiles),
                        (Spread::Freely, false) => (Dealing::InTurn, Together::TuplesOfAPile(1)),
                        (Spread::Freely, true) => (Dealing::InTurn, Together::WholePiles),
                        (Spread::ByKey(_), false) => (by_key(), Together::TuplesOfAPile(variables)),
                        (Spread::ByKey(_), true) => (by_key(), Together::WholePiles),
                        (Spread::Whole(_), false) => (Dealing::InTurn, Together::Tuples(variables)),
                        (Spread::Whole(_), true) => (Dealing::InOrder, Together::WholePiles),
                    };
                let alone = Scope { properties: vec![property.clone()], ..scope.clone() };
                let spec = Spec { scopes: vec![alone], ..(*division.spec).clone() };
                add(Arc::new(spec), &property.name, dealing, together);
            }
        }
        jobs
    }

    pub fn judge(&self, mut bench: Bench<'_>, outbox: &mut Outbox) -> Result<Vec<Verdict>> {
        let gatherer: Shared = Arc::default();
        std::mem::swap(&mut lock(&gatherer).outbox, outbox);
        let verdicts = self.judge_piles(&mut bench, &gatherer);
        let mut gatherer = lock(&gatherer);
        std::mem::swap(&mut gatherer.outbox, outbox);
        Ok(merge(&self.spec, verdicts?).into_iter().map(|verdict| with_tuples(verdict, &gatherer)).collect())
    }

    /// Returns verdicts that count each trace once.
    fn judge_piles(&self, bench: &mut Bench<'_>, gatherer: &Shared) -> Result<Vec<Verdict>> {
        let mut weighed = Vec::new();
        for place in self.piles.clone() {
            let pile = &bench.piles.list[place];
            let step_bytes = STEP_BYTES + (size_of::<u64>() * self.columns.len()) as f64;
            weighed.push((place, pile.traces as f64 * TRACE_BYTES + pile.steps as f64 * step_bytes));
        }
        let traces: u64 = bench.piles.list[self.piles.clone()].iter().map(|pile| pile.traces).sum();
        ensure!(traces < MOST_TRACES, "`--max-memory` takes fewer than {MOST_TRACES} traces");
        let mut verdicts = Vec::new();
        let mut rest = &weighed[..];
        let mut most = bench.room as f64;
        while !rest.is_empty() {
            let fitting = blocks::fitting(rest, most);
            let (taken, size) = match self.together {
                Together::Tuples(size) => (rest, size),
                Together::TuplesOfAPile(size) => (&rest[..fitting], size),
                Together::WholePiles => (&rest[..fitting], 0),
            };
            let is_one_block = size == 0 || taken.iter().map(|(_, weight)| weight).sum::<f64>() <= most;
            let blocks = blocks::cut(taken, if is_one_block { f64::MAX } else { most / size as f64 });
            match self.judge_blocks(&blocks, size, bench, gatherer)? {
                Some(of_blocks) => {
                    verdicts.extend(of_blocks);
                    rest = &rest[taken.len()..];
                }
                None if size == 0 && taken.len() == 1 => {
                    bail!("`{}` needs more traces at once than fit in `--max-memory`; raise it", self.name)
                }
                None => most /= CAUTION,
            }
        }
        if verdicts.len() > 1 && verdicts.iter().any(|verdict| verdict.meetings.is_some()) {
            tracing::warn!("`{}` is judged in parts under `--max-memory`, so its meetings are not listed", self.name);
        }
        Ok(verdicts)
    }

    /// Judges each block alone, and then each `size` of them together. `None` if a load did not fit.
    fn judge_blocks(
        &self,
        blocks: &[Block],
        size: usize,
        bench: &mut Bench<'_>,
        gatherer: &Shared,
    ) -> Result<Option<Vec<Verdict>>> {
        let mut verdicts = Vec::new();
        // Blocks that are too large show here, before most of the work is done.
        let alone_room = if blocks.len() > 1 { bench.room / size } else { bench.room };
        for block in blocks {
            let Some(of_block) = self.judge_load(block, alone_room, bench, gatherer)? else { return Ok(None) };
            verdicts.extend(of_block);
        }
        let mut choice: Vec<usize> = (0..size.min(blocks.len())).collect();
        if choice.len() > 1 {
            tracing::info!(
                "`{}` is judged in {} blocks, any {} at a time; a larger `--max-memory` would be much quicker",
                self.name,
                blocks.len(),
                choice.len()
            );
        }
        while choice.len() > 1 {
            let load: Block = choice.iter().flat_map(|&place| blocks[place].clone()).collect();
            // A little more is better than beginning again.
            let room = bench.room + bench.room / 8;
            let Some(of_load) = self.judge_load(&load, room, bench, gatherer)? else { return Ok(None) };
            verdicts[0].gave_up = verdicts[0].gave_up.take().or_else(|| of_load[0].gave_up.clone());
            if !blocks::next_choice(&mut choice, blocks.len()) {
                break;
            }
        }
        Ok(Some(verdicts))
    }

    /// `None` if it does not fit in `room`.
    fn judge_load(
        &self,
        load: &[Part],
        room: usize,
        bench: &mut Bench<'_>,
        gatherer: &Shared,
    ) -> Result<Option<Vec<Verdict>>> {
        let mut panel = Panel::new(&self.spec, Some(0), bench.options, bench.kinds);
        let outlet = gatherer.clone();
        panel.outbox.outlet = Some(Arc::new(move |findings| lock(&outlet).take(findings)));
        lock(gatherer).ids.clear();
        let mut values = Vec::new();
        for part in load {
            let first = lock(gatherer).ids.len() as u64;
            for stretch in 0..bench.piles.stretches(part.pile) {
                bench.piles.read((part.pile, stretch), |item, stored, sources| {
                    self.enter(item, (stored, sources), (part, first), (&mut panel, &mut values), gatherer);
                })?;
                if panel.bytes() > room {
                    self.refuse_long_traces(&mut panel)?;
                    return Ok(None);
                }
            }
        }
        panel.judge(Occasion::End);
        for examiner in &mut panel.examiners {
            examiner.wait(None, &mut panel.outbox);
            lock(gatherer).note_tested(examiner.tested());
        }
        lock(gatherer).take(std::mem::take(&mut panel.outbox.findings));
        Ok(Some(panel.examiners.iter().flat_map(|examiner| examiner.verdicts()).collect()))
    }

    /// `first` is the load's number for the part's first trace.
    fn enter(
        &self,
        item: Item,
        (stored, sources): (&[Value], &[Arc<str>]),
        (part, first): (&Part, u64),
        (panel, values): (&mut Panel, &mut Vec<Value>),
        gatherer: &Shared,
    ) {
        let in_load = |trace: u64| match part.slices {
            1 => Some(TraceId(first + trace)),
            slices => (trace % slices == part.slice).then(|| TraceId(first + trace / slices)),
        };
        match item {
            Item::Begin { trace, id } => {
                let Some(trace) = in_load(trace) else { return };
                if self.piles.len() > 1 {
                    lock(gatherer).ids.push(TraceId(id));
                }
                panel.begin(trace, stored);
            }
            Item::Step { trace, source, line, interval } => {
                let Some(trace) = in_load(trace) else { return };
                values.clear();
                values.extend(self.columns.iter().map(|&place| stored[place].clone()));
                let source = &sources[source as usize];
                panel.step(&Step { trace, source, line, interval, time: 0.0, values, prints: &[] });
            }
            Item::End { trace } => in_load(trace).into_iter().for_each(|trace| panel.end(trace)),
            Item::Pad { interval } => panel.pad(interval),
        }
    }

    /// Smaller blocks cannot help if one trace fills most of one.
    fn refuse_long_traces(&self, panel: &mut Panel) -> Result<()> {
        panel.tell_news();
        let lengths = || panel.traces.store.traces.iter().map(|trace| u64::from(trace.steps));
        let is_lopsided = 2 * lengths().max().unwrap_or(0) >= lengths().sum::<u64>();
        ensure!(
            !is_lopsided || self.together == Together::WholePiles,
            "`{}` needs more steps of one trace at once than fit in `--max-memory`; raise it",
            self.name
        );
        Ok(())
    }
}

/// Puts what all loads have found of a tuple property in the place of what the single blocks have.
fn with_tuples(mut verdict: Verdict, gatherer: &Gatherer) -> Verdict {
    if gatherer.score.findings > 0 {
        let Verdict { verdict: truth, involved, findings, groups, .. } =
            gatherer.score.verdict(&verdict.property, verdict.kind);
        let concerns = if verdict.verdict == truth { verdict.concerns } else { Vec::new() };
        return Verdict {
            verdict: truth,
            involved,
            findings,
            groups,
            concerns,
            vacuous: false,
            coverage: None,
            ..verdict
        };
    }
    if let Some(tested) = verdict.coverage.as_mut().and_then(|coverage| coverage.tested.as_mut()) {
        *tested = gatherer.tested_count.max(*tested);
    }
    verdict.vacuous &= gatherer.tested_count == 0 && verdict.verdict == Truth::Unknown;
    verdict
}
