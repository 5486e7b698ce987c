//! Judges one job, load after load.

use anyhow::{Result, bail, ensure};
use hypermon_outcome::{Truth, Verdict};

use super::blocks::{self, Block, Part, Weighed};
use super::depot::pile_in_turn;
use super::gatherer::{Gatherer, Shared, bit_of, lock};
use super::job::{Job, Together};
use super::load::Load;
use super::lots::Lots;
use super::piles::Piles;
use super::surveying::Surveying;
use crate::TraceId;
use crate::adding_up::merge;
use crate::compare::{plan_of, premise_plan};
use crate::engine::shortlist::Shortlister;
use crate::examiner::{Appoint, Occasion};
use crate::join::arrival::Participant;
use crate::ltl::Automaton;
use crate::options::{Judging, Options};
use crate::outbox::Outbox;
use crate::panel::Panel;
use crate::plan::Plan;
use crate::store::TraceSet;
use crate::thresholds;

/// A first guess at what a trace and a step take in the store and an index, besides the step's values.
const TRACE_BYTES: f64 = 150.0;
const STEP_BYTES: f64 = 20.0;
/// After a load that did not fit, the guess grows by this factor.
const CAUTION: f64 = 1.4;
/// A load that is surveyed gets one part in so many of the room. Its sightings need the rest.
const SURVEYED_SHARE: usize = 2;
/// Piles that need not meet gain nothing by a large load, and the allocator may still hold what came before it. So unless
/// all of them fit, a load gets one part in so many of the room.
const APART_SHARE: f64 = 4.0;
/// Violations are dense if they involve one in so many traces.
const TRACES_PER_DENSE_VIOLATION: u64 = if thresholds::ARE_TINY { 1 } else { 8 };

pub(super) struct Bench<'a> {
    job: &'a Job,
    piles: &'a mut Piles,
    options: Options,
    kinds: &'static [Appoint],
    /// The bytes for a load.
    room: usize,
    gatherer: Shared,
    /// While there is one, the ids of the only traces that are loaded.
    shortlist: Option<TraceSet>,
}

impl<'a> Bench<'a> {
    pub fn new(job: &'a Job, piles: &'a mut Piles, options: &Options, kinds: &'static [Appoint], room: usize) -> Self {
        // An engine that waited for the end of a load would outgrow the room unseen.
        let options = Options { judging: Judging::InBulk, most_index_bytes: None, ..options.clone() };
        Self { job, piles, options, kinds, room, gatherer: Shared::default(), shortlist: None }
    }

    pub fn judge(mut self, outbox: &mut Outbox) -> Result<Vec<Verdict>> {
        std::mem::swap(&mut lock(&self.gatherer).outbox, outbox);
        let verdicts = self.judge_all();
        let mut gatherer = lock(&self.gatherer);
        std::mem::swap(&mut gatherer.outbox, outbox);
        let verdicts = verdicts?;
        if verdicts.len() > 1 && verdicts.iter().any(|verdict| verdict.meetings.is_some()) {
            tracing::warn!(
                "`{}` is judged in parts under `--max-memory`, so its meetings are not listed",
                self.job.name
            );
        }
        Ok(merge(&self.job.spec, verdicts).into_iter().map(|verdict| with_tuples(verdict, &gatherer)).collect())
    }

    fn traces(&self) -> u64 {
        self.piles.list[self.job.piles.clone()].iter().map(|pile| pile.traces).sum()
    }

    fn panel(&self) -> Panel {
        Panel::new(&self.job.spec, Some(0), &self.options, self.kinds)
    }

    fn weigh(&self) -> Vec<Weighed> {
        let mut counts: Vec<u64> = self.piles.list[self.job.piles.clone()].iter().map(|pile| pile.traces).collect();
        if let Some(shortlist) = &self.shortlist {
            counts.fill(0);
            for id in (0..self.traces()).filter(|&id| shortlist.contains(bit_of(id))) {
                counts[pile_in_turn(TraceId(id))] += 1;
            }
        }
        let columns = self.job.columns.iter().filter(|&&is_read| is_read).count();
        let step_bytes = STEP_BYTES + (size_of::<u64>() * columns) as f64;
        let mut weighed = Vec::new();
        for (place, count) in self.job.piles.clone().zip(counts) {
            let pile = &self.piles.list[place];
            let steps_per_trace = pile.steps as f64 / pile.traces.max(1) as f64;
            if count > 0 || self.shortlist.is_none() {
                weighed.push((place, count as f64 * (TRACE_BYTES + steps_per_trace * step_bytes)));
            }
        }
        weighed
    }

    /// Returns verdicts that count each trace once.
    fn judge_all(&mut self) -> Result<Vec<Verdict>> {
        let most = Participant::MOST_TRACES;
        ensure!(self.traces() < most, "`--max-memory` takes fewer than {most} traces");
        let weighed = self.weigh();
        let Together::Tuples(size) = self.job.together else {
            return self.judge_piles(&weighed, self.job.together, None);
        };
        if weighed.iter().map(|(_, weight)| weight).sum::<f64>() <= self.room as f64
            && let Some(verdicts) = self.judge_load(&blocks::cut(&weighed, f64::MAX)[0], self.room, None)?
        {
            return Ok(verdicts);
        }
        let scope = &self.job.spec.scopes[0];
        let property = &scope.properties[0];
        let mut layout = (*self.panel().traces.store.layout).clone();
        let goal = plan_of(scope, property, &self.options, &mut layout);
        let mut verdicts = self.judge_by_shortlist(&goal, size, |gatherer| &gatherer.involved)?;
        let counts_tested =
            |verdict: &Verdict| verdict.coverage.as_ref().is_some_and(|coverage| coverage.premise.is_some());
        let is_count_open = {
            let gatherer = lock(&self.gatherer);
            gatherer.score.findings == 0 && gatherer.tested_count < self.traces()
        };
        if is_count_open && verdicts.iter().all(counts_tested) {
            let premise = premise_plan(scope, property, &self.options, &mut layout);
            let again = self.judge_by_shortlist(&premise, size, |gatherer| &gatherer.tested)?;
            note_giving_up(&mut verdicts, &again);
        }
        Ok(verdicts)
    }

    /// Judges and surveys all traces, a load at a time. Then it judges together those that may meet the plan's goal,
    /// unless all of them are `known` to.
    fn judge_by_shortlist(
        &mut self,
        (plan, automata): &(Plan, Vec<Automaton>),
        size: usize,
        known: fn(&Gatherer) -> &TraceSet,
    ) -> Result<Vec<Verdict>> {
        let mut lots = Lots::new(Shortlister::new(plan, automata), self.piles);
        let mut verdicts = self.judge_piles(&self.weigh(), Together::TuplesOfAPile(1), Some(&mut lots))?;
        self.shortlist =
            Some(lots.shortlist(known(&lock(&self.gatherer)), self.room, &self.options.crew, self.piles)?);
        let of_shortlist = self.judge_piles(&self.weigh(), Together::Tuples(size), None)?;
        self.shortlist = None;
        note_giving_up(&mut verdicts, &of_shortlist);
        Ok(verdicts)
    }

    /// With `lots`, each trace is surveyed too.
    fn judge_piles(
        &mut self,
        mut rest: &[Weighed],
        together: Together,
        mut lots: Option<&mut Lots<'_>>,
    ) -> Result<Vec<Verdict>> {
        let room = if lots.is_some() { self.room / SURVEYED_SHARE } else { self.room };
        let mut verdicts = Vec::new();
        let mut most = room as f64;
        while !rest.is_empty() {
            if let Some(lots) = lots.as_deref_mut().filter(|_| self.is_sparsely_violated(&verdicts)) {
                let surveying = Surveying { job: self.job, options: &self.options, kinds: self.kinds, room };
                rest = surveying.survey(rest, lots, self.piles, &mut verdicts)?;
                if rest.is_empty() {
                    break;
                }
            }
            let mut fitting = blocks::fitting(rest, most);
            if lots.is_none() && (fitting < rest.len() || !verdicts.is_empty()) {
                fitting = blocks::fitting(rest, most / APART_SHARE);
            }
            let (taken, size) = match together {
                Together::Tuples(size) => (rest, size),
                Together::TuplesOfAPile(size) => (&rest[..fitting], size),
                Together::WholePiles => (&rest[..fitting], 0),
            };
            let is_one_block = size == 0 || taken.iter().map(|(_, weight)| weight).sum::<f64>() <= most;
            let blocks = blocks::cut(taken, if is_one_block { f64::MAX } else { most / size as f64 });
            match self.judge_blocks(&blocks, size, room, lots.as_deref_mut())? {
                Some(of_blocks) => {
                    verdicts.extend(of_blocks);
                    rest = &rest[taken.len()..];
                }
                None if size == 0 && taken.len() == 1 => {
                    bail!("`{}` needs more traces at once than fit in `--max-memory`; raise it", self.job.name)
                }
                None => most /= CAUTION,
            }
        }
        Ok(verdicts)
    }

    /// If so, judging further loads alone would neither count the premise nor shorten the shortlist much.
    fn is_sparsely_violated(&self, so_far: &[Verdict]) -> bool {
        let involved = lock(&self.gatherer).score.involved;
        involved > 0 && involved * TRACES_PER_DENSE_VIOLATION < so_far.iter().map(|verdict| verdict.traces).sum()
    }

    /// Judges each block alone, and then each `size` of them together. `None` if a load did not fit.
    fn judge_blocks(
        &mut self,
        blocks: &[Block],
        size: usize,
        room: usize,
        mut lots: Option<&mut Lots<'_>>,
    ) -> Result<Option<Vec<Verdict>>> {
        let mut verdicts = Vec::new();
        // Blocks that are too large show here, before most of the work is done.
        let alone_room = if blocks.len() > 1 { room / size } else { room };
        for block in blocks {
            let Some(of_block) = self.judge_load(block, alone_room, lots.as_deref_mut())? else { return Ok(None) };
            verdicts.extend(of_block);
        }
        let mut choice: Vec<usize> = (0..size.min(blocks.len())).collect();
        if choice.len() > 1 {
            tracing::info!(
                "`{}` is judged in {} blocks, any {} at a time; a larger `--max-memory` would be quicker",
                self.job.name,
                blocks.len(),
                choice.len()
            );
        }
        while choice.len() > 1 {
            let parts: Block = choice.iter().flat_map(|&place| blocks[place].clone()).collect();
            // A little more is better than beginning again.
            let Some(of_load) = self.judge_load(&parts, room + room / 8, None)? else { return Ok(None) };
            note_giving_up(&mut verdicts, &of_load);
            if !blocks::next_choice(&mut choice, blocks.len()) {
                break;
            }
        }
        Ok(Some(verdicts))
    }

    /// `None` if it does not fit in `room`.
    fn judge_load(&mut self, parts: &[Part], room: usize, lots: Option<&mut Lots<'_>>) -> Result<Option<Vec<Verdict>>> {
        let renumbers = self.job.piles.len() > 1;
        let mut load = Load::new(self.panel(), &self.gatherer, &self.job.columns, self.shortlist.as_ref(), renumbers);
        for part in parts {
            if !load.add(part, room, self.piles)? {
                self.refuse_long_traces(&mut load.panel)?;
                return Ok(None);
            }
        }
        let mut panel = load.panel;
        panel.judge(Occasion::End);
        for examiner in &mut panel.examiners {
            examiner.wait(None, &mut panel.outbox);
            lock(&self.gatherer).note_tested(examiner.tested());
        }
        lock(&self.gatherer).take(std::mem::take(&mut panel.outbox.findings));
        let verdicts = panel.examiners.drain(..).flat_map(|examiner| examiner.verdicts()).collect();
        if let Some(lots) = lots {
            let surveyed = lots.survey(&panel.traces.store, &lock(&self.gatherer).ids, &self.options.crew);
            drop(panel);
            lots.add(surveyed, self.piles)?;
        }
        Ok(Some(verdicts))
    }

    /// Smaller blocks cannot help if one trace fills most of one.
    fn refuse_long_traces(&self, panel: &mut Panel) -> Result<()> {
        panel.tell_news();
        lock(&self.gatherer).take(std::mem::take(&mut panel.outbox.findings));
        let lengths = || panel.traces.store.traces.iter().map(|trace| u64::from(trace.steps));
        let is_lopsided = 2 * lengths().max().unwrap_or(0) >= lengths().sum::<u64>();
        ensure!(
            !is_lopsided || self.job.together == Together::WholePiles,
            "`{}` needs more steps of one trace at once than fit in `--max-memory`; raise it",
            self.job.name
        );
        Ok(())
    }
}

/// For verdicts on traces that have been counted already.
fn note_giving_up(verdicts: &mut [Verdict], others: &[Verdict]) {
    if let Some(first) = verdicts.first_mut().filter(|first| first.gave_up.is_none()) {
        first.gave_up = others.iter().find_map(|other| other.gave_up.clone());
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
