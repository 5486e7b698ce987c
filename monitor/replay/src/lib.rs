//! Replays files and pipes through a monitor.

mod feed;
mod merge;
mod pool;
mod run;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use crossbeam_channel::{Sender, bounded};
use hypermon_adapters::Source;
use hypermon_core::{Merge, Monitor};
use hypermon_outcome::Finding;
use hypermon_problems::{Causes, Ledger};
use hypermon_traces::{Judging, Options, Outlet};
use run::{Listener, Run};

/// The lots of findings that may wait to be written before the monitor waits too.
const UNWRITTEN_LOTS: usize = 8;
const MOST_INDEX_BYTES: usize = 1 << 30;

/// For a monitor that is to replay `sources`. A pipe may never end, so its findings do not wait for that.
pub fn options(sources: &[Source], secret: [u8; 32]) -> Options {
    if sources.iter().all(|source| source.size().is_some()) {
        return Options { judging: Judging::AtEnd, ..Options::replay(secret) };
    }
    Options { most_index_bytes: Some(MOST_INDEX_BYTES), ..Options::replay(secret) }
}

/// What a replay leaves besides the monitor.
pub struct Replayed {
    /// It has noted every finding.
    pub ledger: Ledger,
    /// The sources that hold no record.
    pub empty_sources: Vec<Source>,
}

/// Reads all of `sources` and ends the input. What is found does not depend on the size of the monitor's crew.
///
/// `write` gets the findings in order, each with its problem, on a thread of its own. `progress` hears how many more bytes
/// have been read.
pub fn replay(
    monitor: &mut Monitor,
    sources: &[Source],
    mut write: impl FnMut(&mut [Finding]) -> Result<()> + Send,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Replayed> {
    let ledger = Arc::new(Mutex::new(Ledger::default()));
    let empty_sources = std::thread::scope(|scope| {
        let (lots, unwritten) = bounded::<Vec<Finding>>(UNWRITTEN_LOTS);
        let writer = scope.spawn(move || unwritten.iter().try_for_each(|mut findings| write(&mut findings)));
        let outlet = outlet(Causes::new(monitor.spec()), ledger.clone(), lots);
        let monitor = Connected(monitor);
        monitor.0.set_outlet(Some(outlet.clone()));
        let pass_on = |findings: Vec<Finding>| {
            ensure!(!writer.is_finished(), "writing has failed");
            if !findings.is_empty() {
                outlet(findings);
            }
            Ok(())
        };
        let crew = monitor.0.crew().clone();
        let empty_sources = crew.lead(|| read(Run::new(monitor.0, sources, Listener { findings: &pass_on, progress })));
        drop((monitor, outlet));
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(empty_sources)
    })?;
    let ledger = std::mem::take(&mut *ledger.lock().unwrap_or_else(PoisonError::into_inner));
    Ok(Replayed { ledger, empty_sources })
}

/// The monitor's thread tells each finding its problem, since in a flood the writer's is the busier.
fn outlet(causes: Causes, ledger: Arc<Mutex<Ledger>>, lots: Sender<Vec<Finding>>) -> Outlet {
    Arc::new(move |mut findings| {
        let mut ledger = ledger.lock().unwrap_or_else(PoisonError::into_inner);
        findings.iter_mut().for_each(|finding| ledger.note(&causes, finding, None));
        // This fails only after the writer has, whose error ends the run.
        _ = lots.send(findings);
    })
}

/// Takes the outlet away again, even in a panic, since the writer waits for as long as there is one.
struct Connected<'a>(&'a mut Monitor);

impl Drop for Connected<'_> {
    fn drop(&mut self) {
        self.0.set_outlet(None);
    }
}

fn read(mut run: Run<'_>) -> Result<Vec<Source>> {
    // It tells which dates are in the future.
    run.monitor.advance(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(), 0.0);
    let by_time = run.sources.len() > 1 && Merge::is_needed(run.monitor);
    if by_time { merge::read(&mut run) } else { run.read_in_order() }?;
    let crew = run.monitor.crew().clone();
    crew.in_series(|| run.monitor.finish());
    tracing::debug!("{:.0}% of the work could not be shared among threads", 100.0 * crew.serial_share());
    run.pass_on_findings()?;
    Ok(run.empty_sources())
}
