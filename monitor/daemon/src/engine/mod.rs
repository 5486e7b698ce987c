//! The thread that owns the monitor. It takes what has queued up, stores it together with the findings that came
//! of it in one write, and only then answers and announces.

mod backlog;
mod bounds;
mod keys;
mod pace;
mod problems;
mod recovery;
mod state;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use crossbeam_channel::Receiver;
use hypermon_adapters::tail::Checkpoint;
use hypermon_outcome::words::counted;
use hypermon_outcome::{Finding, Kind};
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
use super::store::{Entry, Folder, Store};
pub(crate) use backlog::Ahead;
use bounds::Bounds;
use pace::Pace;
use state::State;

const TICK: Duration = Duration::from_millis(25);
/// How long commands are gathered into one write while more are waiting.
const LONGEST_ROUND: Duration = Duration::from_millis(10);
/// How long no event must have come before event time moves on by itself.
const QUIET: Duration = Duration::from_secs(1);
/// How long a query waits for the model checkers, before it gets verdicts that say they are pending.
const PATIENCE: Duration = Duration::from_secs(2);
/// A shorter log is not worth compacting.
const LEAST_LOG_BYTES: u64 = 16 << 20;

pub(super) struct Engine {
    state: State,
    store: Option<Store>,
    spec_path: PathBuf,
    baseline_path: Option<PathBuf>,
    reading: watch::Sender<Arc<Reading>>,
    health: Health,
    meters: Arc<Meters>,
    pulse: Arc<Pulse<Report>>,
    has_webhook: bool,
    bounds: Bounds,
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

fn open(spec: Arc<Spec>, baseline: Baseline, folder: Option<Folder>) -> Result<(State, Option<Store>)> {
    let Some(folder) = folder else { return Ok((State::fresh(spec, baseline)?, None)) };
    let Some(mut reader) = folder.read()? else {
        let state = State::fresh(spec, baseline)?;
        let store = Store::create(folder, state.snapshot())?;
        return Ok((state, Some(store)));
    };
    let recovery::Recovered { mut state, revisions, news } = recovery::recover(spec, baseline, &mut reader)?;
    let is_outdated = reader.is_outdated();
    let (mut store, loss) = Store::resume(folder, reader)?;
    if let Some(loss) = loss {
        tracing::warn!("{loss}; if there is a whole copy, stop the daemon and put that in its place");
        let entry = Entry::Batches(Cow::Owned(vec![reading::loss(state.monitor.preparer(), "<state>", 0, loss)]));
        store.log(&entry);
        state.apply(entry);
    }
    tracing::info!("resuming after {}", counted(state.monitor.counters().records, "record"));
    if state.revisions != revisions {
        tracing::info!("the spec has changed; {}", state.revisions.describe(&revisions));
        state.forget_changed(&revisions);
    }
    for finding in news {
        let entry = state.number(finding);
        store.log(&entry);
        state.apply(entry);
    }
    // A file holds one version, so an older one is replaced before anything is added to it.
    if is_outdated || state.revisions != revisions {
        store.compact(state.snapshot())?;
    }
    Ok((state, Some(store)))
}

impl Engine {
    pub fn start(
        config: &Config,
        spec: Arc<Spec>,
        folder: Option<Folder>,
    ) -> Result<(Self, Handle, Receiver<Command>)> {
        let baseline = Baseline::read_or_empty(config.baseline.as_deref(), &spec)?;
        let (state, store) = open(spec, baseline, folder)?;
        let reading = watch::Sender::new(reading_of(&config.spec, &state));
        let (handle, commands) = Handle::new(reading.subscribe(), state.feed.clone());
        let mut engine = Self {
            store,
            spec_path: config.spec.clone(),
            baseline_path: config.baseline.clone(),
            reading,
            health: handle.health.clone(),
            meters: handle.meters.clone(),
            pulse: handle.pulse.clone(),
            has_webhook: config.webhook.is_some(),
            bounds: Bounds::new(config.max_memory),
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
        self.store.is_some()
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
            self.record(Entry::Offsets(Cow::Owned(offsets)));
        }
        self.commit()
    }

    /// Runs until it is told to stop. After an error, nothing more is acknowledged.
    pub fn run(&mut self, commands: Receiver<Command>) -> Result<()> {
        let mut outcome = Ok(true);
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
        let first = commands.recv_timeout(if self.reports.is_empty() { TICK } else { Duration::ZERO }).ok();
        let started = Instant::now();
        for command in first.into_iter().chain(commands.try_iter()) {
            match command {
                Command::Submit(submission, reply) => {
                    let outcome = self.take(submission);
                    self.outcomes.push((reply, outcome));
                }
                Command::Report(reply) => self.reports.push((reply, Instant::now())),
                Command::ReplaceModel { name, text, reply } => _ = reply.send(self.replace_model(&name, &text)?),
                Command::ChangeProblem { id, action, reply } => _ = reply.send(self.change_problem(&id, action)?),
                Command::Reload => self.reload()?,
                Command::Stop => return self.stop().map(|()| false),
            }
            if started.elapsed() > LONGEST_ROUND {
                break;
            }
        }
        if commands.is_empty() {
            self.pass_idle_time();
            self.settling.run(|| self.state.monitor.settle());
        }
        self.commit()?;
        if self.keep_bounds()? | !self.state.feed.trim() {
            self.wait_for_printer();
        }
        let mut auditing = self.auditing;
        if let Some(report) = auditing.run(|| self.report()) {
            self.warner.warn(&report.verdicts, false);
            self.pulse.say(report);
        }
        self.auditing = auditing;
        Ok(true)
    }

    fn record(&mut self, entry: Entry<'_>) {
        self.store.iter_mut().for_each(|store| store.log(&entry));
        self.state.apply(entry);
    }

    fn take(&mut self, Submission { mut batches, key, offsets, behind, bookmark, room: _room }: Submission) -> Outcome {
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
        }
        let skipped_before = self.skipped();
        self.record(Entry::Clock { wall: wall_time(), idle: 0.0 });
        match offsets {
            Some(_) => self.record(Entry::Files { batches, behind }),
            None => self.record(Entry::Batches(Cow::Owned(batches))),
        }
        if self.bounds.is_outgrown_by(&self.state.backlog) {
            self.flush_backlog();
        }
        let rest = key.map(Entry::Key).into_iter().chain(offsets.map(|offsets| Entry::Offsets(Cow::Owned(offsets))));
        rest.chain(bookmark.map(Entry::Bookmark)).for_each(|entry| self.record(entry));
        Outcome::Taken { skipped: self.skipped() - skipped_before }
    }

    /// Takes the records that wait, as if no file were behind.
    fn flush_backlog(&mut self) {
        if !self.state.backlog.is_empty() {
            self.record(Entry::Files { batches: Vec::new(), behind: Vec::new() });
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
        // Without event time only `retain` reads the clock, and an eviction is stored as a snapshot.
        let matters = self.state.monitor.spec().scopes.iter().any(|scope| scope.clock.time.is_some());
        if matters { self.record(entry) } else { self.state.apply(entry) }
    }

    fn note(&mut self, findings: Vec<Finding>) {
        let on_models = findings.iter().filter(|finding| finding.kind == Kind::Model);
        let properties: HashSet<&str> = on_models.map(|finding| &*finding.property).collect();
        if self.store.is_some() && !properties.is_empty() {
            self.record(Entry::Examiners(self.state.monitor.save_examiners(|property| properties.contains(property))));
        }
        for finding in findings {
            let entry = self.state.number(finding);
            self.record(entry);
        }
    }

    /// Stores what has happened, then lets the world know.
    fn commit(&mut self) -> Result<()> {
        let soon = Some(Instant::now() + Duration::from_millis(2));
        let reports_are_due =
            self.reports.first().is_some_and(|(_, at)| self.state.monitor.catch_up(soon) || at.elapsed() > PATIENCE);
        let findings = self.state.monitor.take_findings();
        self.note(findings);
        let feed = &self.state.feed;
        if !self.has_webhook {
            feed.posted.set(feed.printed.get());
        }
        let (printed, posted) = (feed.printed.get(), feed.posted.get());
        if std::mem::replace(&mut self.delivered, (printed, posted)) != (printed, posted) {
            self.record(Entry::Delivered { printed, posted });
        }
        self.store.as_mut().map_or(Ok(()), Store::commit)?;
        self.state.feed.publish(std::mem::take(&mut self.state.unpublished));
        self.outcomes.drain(..).for_each(|(reply, outcome)| _ = reply.send(outcome));
        if reports_are_due {
            let report = self.report();
            self.reports.drain(..).for_each(|(reply, _)| _ = reply.send(report.clone()));
        }
        Ok(())
    }

    /// Evictions, reloads and new models are not logged: a snapshot takes the place of all before them.
    fn compact(&mut self) -> Result<()> {
        self.state.monitor.settle();
        let findings = self.state.monitor.take_findings();
        self.note(findings);
        self.store.as_mut().map_or(Ok(()), |store| store.compact(self.state.snapshot()))?;
        self.commit()
    }

    /// Returns whether that held the engine up.
    fn keep_bounds(&mut self) -> Result<bool> {
        let evicted = self.bounds.enforce(&mut self.state.monitor);
        let is_bloated = |store: &Store| {
            let log_bytes = store.bytes() - store.snapshot_bytes();
            log_bytes > LEAST_LOG_BYTES.max(2 * store.snapshot_bytes().max(self.state.monitor.memory() as u64))
        };
        let is_due = evicted || self.store.as_ref().is_some_and(is_bloated);
        if is_due { self.compact().map(|()| true) } else { Ok(false) }
    }

    /// No finding is dropped before it is printed, so a stuck standard output holds the inputs back.
    fn wait_for_printer(&mut self) {
        let (started, mut sensor) = (Instant::now(), self.health.sensor());
        while !self.state.feed.trim() && !self.state.feed.is_closed() {
            if started.elapsed() > PATIENCE {
                sensor.report("standard output is not read, so no events are taken");
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        // The inputs may have been waiting all this time.
        self.quiet_since = Instant::now();
    }

    fn reload(&mut self) -> Result<()> {
        self.state.monitor.settle();
        self.commit()?;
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
                self.compact()?;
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
        let replaced = self.state.monitor.replace_model(name, text);
        if replaced.is_ok() {
            self.compact()?;
        }
        Ok(replaced)
    }

    fn stop(&mut self) -> Result<()> {
        // With a store the input only pauses; without one it is over, as at the end of `check`.
        if self.store.is_some() {
            self.state.monitor.catch_up(Some(Instant::now() + PATIENCE));
        } else {
            self.flush_backlog();
            self.state.monitor.finish();
        }
        self.commit()
    }

    fn report(&self) -> Report {
        let monitor = &self.state.monitor;
        Report {
            verdicts: monitor.verdicts(),
            problems: self.state.problems(),
            counters: monitor.counters().clone(),
            memory: monitor.memory(),
            memory_budget: self.bounds.budget,
            stored_bytes: self.store.as_ref().map_or(0, Store::bytes),
            reload_failure: self.reload_failure.clone(),
            id_suffixes: self.state.revisions.suffixes(),
        }
    }

    /// Stores how far the alerts got, and gives the final verdicts and problems.
    pub fn close(mut self) -> Result<Run> {
        self.commit()?;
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
