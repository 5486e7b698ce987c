//! The thread that owns the monitor. It takes what has queued up, and has it stored together with the findings
//! that came of it. Answers and announcements go out only after that.

mod announcer;
mod backlog;
mod chores;
mod keys;
mod pace;
mod problems;
mod recovery;
mod state;
mod told;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use crossbeam_channel::Receiver;
use hypermon_adapters::tail::Checkpoint;
use hypermon_output::{Run, Tally};
use hypermon_report::baseline::Baseline;
use hypermon_server::Warner;
use hypermon_server::handle::{Bookmark, Command, Handle, Outcome, Report, Submission};
use hypermon_server::health::Health;
use hypermon_server::meters::Meters;
use hypermon_server::pulse::Pulse;
use hypermon_server::reading::{self, Reading};
use hypermon_specs::{ConcernKind, Diagnostic, Spec};
use tokio::sync::{oneshot, watch};

use super::Config;
use super::store::{Entry, Folder, Journal};
pub(crate) use backlog::Ahead;
use chores::Chores;
use pace::Pace;
use state::State;

const TICK: Duration = Duration::from_millis(25);
/// How long commands are gathered into one write while more are waiting.
const LONGEST_ROUND: Duration = Duration::from_millis(10);
/// How long no event must have come before event time moves on by itself.
const QUIET: Duration = Duration::from_secs(1);
/// How long a query waits for the model checkers, before it gets verdicts that say they are pending.
const PATIENCE: Duration = Duration::from_secs(2);
/// The least time that a chore gets in a round. It gets more when events take more, or it would never catch up.
const CHORE_TIME: Duration = Duration::from_millis(1);
/// Records that wait for a merge by time may take this share of the traces' budget, on top of it. So may the events
/// that `repeat` makes in one round.
const EXTRA_SHARE: f64 = 0.5;

pub(super) struct Engine {
    state: State,
    spec_path: PathBuf,
    baseline_path: Option<PathBuf>,
    reading: watch::Sender<Arc<Reading>>,
    health: Health,
    meters: Arc<Meters>,
    pulse: Arc<Pulse<Report>>,
    has_webhook: bool,
    chores: Chores,
    /// How long the round before this one took, without its chores.
    last_round: Duration,
    /// Of the looks at how much waits in the backlog.
    weighing: Pace,
    warner: Warner,
    auditing: Pace,
    settling: Pace,
    quiet_since: Instant,
    /// The delivery cursors that the store has.
    delivered: (u64, u64),
    reload_failure: Option<String>,
    /// Answers that wait for the next commit.
    outcomes: Vec<(oneshot::Sender<Outcome>, Outcome)>,
    reports: Vec<(oneshot::Sender<Report>, Instant)>,
}

fn reading_of(path: &std::path::Path, state: &State) -> Arc<Reading> {
    let monitor = &state.monitor;
    let mut reading = Reading::new(path, monitor.spec().clone(), monitor.preparer().clone(), state.secret);
    reading.generation += &format!("-{}", wall_time());
    Arc::new(reading)
}

/// Says first what is odd about the spec.
fn warner_for(state: &State) -> Warner {
    state.monitor.spec_warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
    Warner::default()
}

impl Engine {
    pub fn start(
        config: &Config,
        spec: Arc<Spec>,
        folder: Option<Folder>,
    ) -> Result<(Self, Handle, Receiver<Command>)> {
        let baseline = Baseline::read_or_empty(config.baseline.as_deref(), &spec)?;
        let chores = Chores::new(config.max_memory);
        let state = recovery::open(spec, baseline, chores.most_index_bytes(), folder)?;
        let reading = watch::Sender::new(reading_of(&config.spec, &state));
        let (handle, commands) = Handle::new(reading.subscribe(), state.feed.clone());
        let mut engine = Self {
            spec_path: config.spec.clone(),
            baseline_path: config.baseline.clone(),
            reading,
            health: handle.health.clone(),
            meters: handle.meters.clone(),
            pulse: handle.pulse.clone(),
            has_webhook: config.webhook.is_some(),
            chores,
            last_round: Duration::ZERO,
            weighing: Pace::every(Duration::from_millis(100)),
            warner: warner_for(&state),
            auditing: Pace::every(Duration::from_secs(1)),
            settling: Pace::every(Duration::ZERO),
            quiet_since: Instant::now(),
            delivered: (state.feed.printed.get(), state.feed.posted.get()),
            reload_failure: None,
            outcomes: Vec::new(),
            reports: Vec::new(),
            state,
        };
        if config.files.is_empty() {
            engine.flush_backlog();
        }
        Ok((engine, handle, commands))
    }

    pub fn offsets(&self) -> Option<Checkpoint> {
        self.state.offsets.clone()
    }

    /// Whether the next start goes on from where this run stops.
    pub fn is_stored(&self) -> bool {
        self.state.announcer.lock().journal.is_some()
    }

    pub fn files_ahead(&self) -> Ahead {
        self.state.backlog.ahead.clone()
    }

    pub fn bookmarks(&self) -> &[Bookmark] {
        &self.state.bookmarks
    }

    /// Without this, a file that is rotated after a very early crash would pass for history.
    pub fn start_files_at(&mut self, offsets: Checkpoint) -> Result<()> {
        if self.state.offsets.is_none() {
            self.state.record(Entry::Offsets(Cow::Owned(offsets)));
        }
        self.flush()
    }

    /// Runs until it is told to stop. After an error, nothing more is acknowledged.
    pub fn run(&mut self, commands: Receiver<Command>) -> Result<()> {
        let mut outcome = Ok(true);
        self.open_outlet();
        self.pulse.say(self.report());
        while let Ok(true) = outcome {
            self.pulse.beat();
            outcome = self.round(&commands);
        }
        self.outcomes.clear();
        self.reports.clear();
        outcome.map(drop)
    }

    /// Returns whether to go on.
    fn round(&mut self, commands: &Receiver<Command>) -> Result<bool> {
        let has_work = !self.reports.is_empty() || self.chores.is_busy();
        let first = commands.recv_timeout(if has_work { Duration::ZERO } else { TICK }).ok();
        let started = Instant::now();
        let mut room_for_repeats = self.extra_room();
        for command in first.into_iter().chain(commands.try_iter()) {
            match command {
                Command::Submit(submission, reply) => {
                    let replies_early = submission.replies_early;
                    let outcome = self.take(submission, &mut room_for_repeats);
                    if replies_early { _ = reply.send(outcome) } else { self.outcomes.push((reply, outcome)) }
                }
                Command::Report(reply) => self.reports.push((reply, Instant::now())),
                Command::ReplaceModel { name, text, reply } => _ = reply.send(self.replace_model(&name, &text)?),
                Command::ChangeProblem { id, action, reply } => _ = reply.send(self.change_problem(&id, action)?),
                Command::Reload => self.reload()?,
                Command::Stop => return self.stop().map(|()| false),
            }
            if started.elapsed() > LONGEST_ROUND || room_for_repeats < self.extra_room() {
                break;
            }
        }
        if commands.is_empty() {
            self.pass_idle_time();
            self.settling.run(|| self.state.monitor.settle());
        }
        self.commit()?;
        let committed = Instant::now();
        let took = started.elapsed().min(LONGEST_ROUND);
        // One slow round is a hiccup, which a long chore after it would only make worse.
        let steadily = took.min(std::mem::replace(&mut self.last_round, took));
        self.chores.work(&mut self.state, committed + CHORE_TIME.max(2 * steadily))?;
        announcer::wait_for_printer(&self.state.feed, &self.health);
        // The inputs may have been waiting all this time.
        if started.elapsed() > QUIET / 4 {
            self.quiet_since = Instant::now();
        }
        let mut auditing = self.auditing;
        if let Some(report) = auditing.run(|| self.report()) {
            self.warner.warn(&report.verdicts, false);
            self.pulse.say(report);
        }
        self.auditing = auditing;
        Ok(true)
    }

    /// From now on, findings that pile up are announced at once. The printer must be running.
    fn open_outlet(&mut self) {
        self.state.monitor.set_outlet(Some(self.state.announcer.outlet(self.health.clone())));
    }

    fn extra_room(&self) -> u64 {
        (self.chores.budget as f64 * EXTRA_SHARE) as u64
    }

    fn take(&mut self, submission: Submission, room_for_repeats: &mut u64) -> Outcome {
        let Submission { mut batches, key, offsets, behind, mut encoded, bookmark, room: _room, .. } = submission;
        if let Some(outcome) = key.and_then(|key| self.state.keys.recall(&key)) {
            return outcome;
        }
        if batches.iter().any(|batch| self.state.monitor.first_time(batch).is_some()) {
            self.quiet_since = Instant::now();
        }
        let mut row = self.state.monitor.counters().records + 1;
        for batch in &mut batches {
            batch.cite_from(row);
            row += batch.records() as u64;
            if let Some(line) = self.state.monitor.preparer().limit_repeats(batch, room_for_repeats) {
                encoded = None;
                tracing::warn!(
                    "{}:{line}: `repeat` makes more events at once than --max-memory has room for",
                    batch.source()
                );
            }
        }
        let skipped_before = self.skipped();
        let mut entries = vec![Entry::Clock { wall: wall_time(), idle: 0.0 }];
        entries.push(if offsets.is_some() {
            Entry::Files { batches, behind }
        } else {
            Entry::Batches(Cow::Owned(batches))
        });
        entries.extend(key.map(Entry::Key));
        entries.extend(offsets.map(|offsets| Entry::Offsets(Cow::Owned(offsets))));
        entries.extend(bookmark.map(Entry::Bookmark));
        // A lot of findings is committed in the middle of a batch, and must not part that from its key.
        if let Some(journal) = &mut self.state.announcer.lock().journal {
            for entry in &entries {
                match encoded.take_if(|_| matches!(entry, Entry::Files { .. })) {
                    Some(encoded) => journal.log_encoded(encoded),
                    None => journal.log(entry),
                }
            }
        }
        entries.into_iter().for_each(|entry| self.state.apply(entry));
        if self.weighing.run(|| self.state.backlog.bytes()).unwrap_or(0) as u64 > self.extra_room() {
            tracing::warn!(
                "too many files are behind to merge them by time within --max-memory, so their events may count as late"
            );
            self.flush_backlog();
        }
        Outcome::Taken { skipped: self.skipped() - skipped_before }
    }

    /// Takes the records that wait, as if no file were behind.
    fn flush_backlog(&mut self) {
        if !self.state.backlog.is_empty() {
            self.state.record(Entry::Files { batches: Vec::new(), behind: Vec::new() });
        }
    }

    fn skipped(&self) -> u64 {
        let joined_no_trace = [ConcernKind::NoKey, ConcernKind::NoTime, ConcernKind::BadRepeat, ConcernKind::TooLong];
        joined_no_trace.into_iter().map(|kind| self.state.monitor.counters().doubted(kind)).sum()
    }

    fn pass_idle_time(&mut self) {
        if !self.state.backlog.is_empty() {
            self.quiet_since = Instant::now();
        }
        let idle = self.quiet_since.elapsed();
        if idle < QUIET {
            return;
        }
        self.quiet_since += idle;
        let entry = Entry::Clock { wall: wall_time(), idle: idle.as_secs_f64() };
        // Without event time only `retain` reads the clock, and an eviction is logged with its own cutoff.
        let matters = self.state.monitor.spec().scopes.iter().any(|scope| scope.clock.time.is_some());
        if matters { self.state.record(entry) } else { self.state.apply(entry) }
    }

    /// Has what has happened stored, and then told to the world.
    fn commit(&mut self) -> Result<()> {
        let soon = Some(Instant::now() + Duration::from_millis(2));
        let reports_are_due =
            self.reports.first().is_some_and(|(_, at)| self.state.monitor.catch_up(soon) || at.elapsed() > PATIENCE);
        self.state.note_findings();
        let feed = &self.state.feed;
        if !self.has_webhook {
            feed.posted.set(feed.printed.get());
        }
        let (printed, posted) = (feed.printed.get(), feed.posted.get());
        if std::mem::replace(&mut self.delivered, (printed, posted)) != (printed, posted) {
            self.state.record(Entry::Delivered { printed, posted });
        }
        let outcomes = std::mem::take(&mut self.outcomes);
        let reports = reports_are_due.then(|| (self.report(), std::mem::take(&mut self.reports)));
        self.state.announcer.lock().commit(move || {
            outcomes.into_iter().for_each(|(reply, outcome)| _ = reply.send(outcome));
            if let Some((report, askers)) = reports {
                askers.into_iter().for_each(|(reply, _)| _ = reply.send(report.clone()));
            }
        })
    }

    /// Commits, and waits for that.
    fn flush(&mut self) -> Result<()> {
        self.commit()?;
        self.state.announcer.lock().flush()
    }

    /// Reloads and new models are not logged: a snapshot takes the place of all before them. The engine must have
    /// flushed before the change.
    fn store_afresh(&mut self) -> Result<()> {
        self.state.monitor.settle();
        self.state.note_findings();
        self.state.store_afresh()?;
        self.flush()
    }

    fn reload(&mut self) -> Result<()> {
        self.state.monitor.settle();
        self.flush()?;
        let changed = reading::load(&self.spec_path, hypermon_core::OnChange::ReadAgain).and_then(|spec| {
            let baseline = Baseline::read_or_empty(self.baseline_path.as_deref(), &spec)?;
            self.state.change_spec(spec, baseline)
        });
        self.reload_failure = None;
        match changed {
            Ok(changes) => {
                self.reading.send_replace(reading_of(&self.spec_path, &self.state));
                self.meters.problem_changes.add(1);
                self.warner = warner_for(&self.state);
                self.chores.begin_again();
                self.store_afresh()?;
                self.open_outlet();
                self.quiet_since = Instant::now();
                tracing::info!("reloaded the spec; {changes}");
            }
            Err(error) => {
                let failure = match error.downcast_ref::<Diagnostic>() {
                    Some(diagnostic) => diagnostic.to_string().trim_start_matches("error: ").to_owned(),
                    None => format!("{error:#}"),
                };
                tracing::error!("{}", self.reload_failure.insert(failure));
                tracing::warn!("the spec was not reloaded, and the old one goes on");
            }
        }
        Ok(())
    }

    /// The inner error is the model's fault.
    fn replace_model(&mut self, name: &str, text: &str) -> Result<Result<()>> {
        self.flush()?;
        self.state.monitor.set_outlet(None);
        let replaced = self.state.monitor.replace_model(name, text);
        if replaced.is_ok() {
            self.store_afresh()?;
        }
        self.open_outlet();
        Ok(replaced)
    }

    fn stop(&mut self) -> Result<()> {
        // With a store the input only pauses; without one it is over, as at the end of `check`.
        if self.is_stored() {
            self.state.monitor.catch_up(Some(Instant::now() + PATIENCE));
        } else {
            self.flush_backlog();
            self.state.monitor.finish();
        }
        self.flush()
    }

    fn report(&self) -> Report {
        let monitor = &self.state.monitor;
        let problems = self.state.problems();
        let announcer = self.state.announcer.lock();
        Report {
            verdicts: monitor.verdicts(),
            problems,
            counters: monitor.counters().clone(),
            memory: monitor.memory(),
            memory_budget: self.chores.budget,
            stored_bytes: announcer.journal.as_ref().map_or(0, Journal::bytes),
            reload_failure: self.reload_failure.clone(),
            id_suffixes: announcer.revisions.suffixes(),
        }
    }

    /// Stores how far the alerts got, and gives the final verdicts and problems.
    pub fn close(mut self) -> Result<Run> {
        self.flush()?;
        self.state.announcer.lock().journal.iter_mut().for_each(Journal::stop_compacting);
        let verdicts = self.state.monitor.verdicts();
        self.warner.warn(&verdicts, true);
        let problems = self.state.problems();
        let tallies = Tally::all(verdicts, &problems);
        // The process is about to end, and freeing millions of traces one by one would only delay that.
        std::mem::forget(self.state);
        Ok(Run { inputs: Vec::new(), checksums: Vec::new(), problems, tallies, warnings: Vec::new() })
    }
}

fn wall_time() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}
