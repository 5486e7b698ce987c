//! Follows files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::Sender;
use hypermon_adapters::tail::{Tailer, Update};
use hypermon_server::handle::{Handle, Submission};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use tokio_util::sync::CancellationToken;

use super::{Pipeline, on_thread};
use crate::engine::Engine;
use crate::store::Entry;

/// Notifications get lost and some file systems have none, so they only cut this wait short.
const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// Lets lines gather, so that a busy writer does not cause a commit for each.
const LEAST_WAIT: Duration = Duration::from_millis(2);
/// How long a backlog is still read after a stop.
const DRAIN_TIME: Duration = Duration::from_secs(5);

pub(crate) fn follow(
    patterns: Vec<PathBuf>,
    engine: &mut Engine,
    handle: Handle,
    stopping: CancellationToken,
) -> Result<impl Future<Output = Result<()>> + use<>> {
    let mut reading = handle.reading();
    let mut tailer = Tailer::new(&patterns, &reading.request, engine.offsets())?;
    let mut offsets = Some(tailer.checkpoint());
    engine.start_files_at(tailer.checkpoint())?;
    let is_stored = engine.is_stored();
    let ahead = engine.files_ahead();
    Ok(on_thread(move || {
        let (hint, hints) = crossbeam_channel::bounded(1);
        let _watcher = notifications(&patterns, hint.clone());
        let (mut pipeline, mut stopped_at) = (Pipeline::new(handle.clone()), None);
        let mut told_behind = None;
        loop {
            if stopped_at.is_none() && stopping.is_cancelled() {
                stopped_at = Some(Instant::now());
                tailer.expect_changes();
            }
            if stopped_at.is_some_and(|at| at.elapsed() > DRAIN_TIME) {
                tracing::warn!("stopping before the end of the files; with --state the next start reads on from here");
                return Ok(());
            }
            if !Arc::ptr_eq(&reading, &handle.reading()) {
                reading = handle.reading();
                tailer = Tailer::new(&patterns, &reading.request, offsets.clone())?;
            }
            let paused = ahead.files();
            let update = tailer.poll_except(&|name| paused.contains(name));
            let update =
                update.or_else(|| stopped_at.filter(|_| paused.is_empty()).and_then(|_| tailer.stop(is_stored)));
            let behind = tailer.behind();
            let is_news = told_behind.as_ref() != Some(&behind);
            let update =
                update.or_else(|| is_news.then(|| Update { batches: Vec::new(), checkpoint: tailer.checkpoint() }));
            handle.meters.open_files.set(tailer.open_files() as u64);
            match update {
                Some(Update { batches, checkpoint }) => {
                    let batches = batches.into_iter().map(|batch| reading.preparer.prepare(batch)).collect();
                    offsets = Some(checkpoint);
                    told_behind = Some(behind.clone());
                    let mut submission =
                        Submission { batches, offsets: offsets.clone(), behind, ..Submission::default() };
                    if is_stored {
                        Entry::encode_files(&mut submission);
                    }
                    if !pipeline.submit(submission) {
                        return Ok(());
                    }
                }
                // What the engine has yet to take may let a paused file go on.
                None if !paused.is_empty() && (pipeline.wait() || ahead.files() != paused) => {}
                None if stopped_at.is_some() && paused.is_empty() => return Ok(()),
                None => {
                    std::thread::sleep(LEAST_WAIT);
                    let _ = hints.recv_timeout(POLL_INTERVAL);
                }
            }
        }
    }))
}

/// Watches the folder nearest to each pattern.
fn notifications(patterns: &[PathBuf], hint: Sender<()>) -> Option<RecommendedWatcher> {
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if event.is_ok_and(|event| !matches!(event.kind, EventKind::Access(_))) {
            let _ = hint.try_send(());
        }
    })
    .inspect_err(|error| tracing::debug!("no file notifications: {error}"))
    .ok()?;
    for pattern in patterns {
        let folder = pattern.ancestors().find(|path| path.is_dir()).unwrap_or(Path::new("."));
        if let Err(error) = watcher.watch(folder, RecursiveMode::NonRecursive) {
            tracing::debug!("no file notifications for {}: {error}", folder.display());
        }
    }
    Some(watcher)
}
