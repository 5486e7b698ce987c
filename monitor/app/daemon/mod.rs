//! The daemon. Inputs and routes reach the engine, which owns the monitor and the store, only through a [`Handle`].

mod alerts;
pub(crate) mod counters;
mod engine;
pub(crate) mod feed;
pub(crate) mod handle;
pub(crate) mod http;
pub(crate) mod inputs;
pub(crate) mod reading;
pub(crate) mod signals;
mod store;
mod token;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use hypermon_traces::Verdict;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::output::{Printer, Run, Tally};
use alerts::Alerts;
pub(crate) use alerts::Webhook;
use engine::Engine;
use handle::Handle;
use signals::{Signal, Signals};
use store::Folder;
pub(crate) use token::Token;

/// How long the inputs get to hand over what they have when the daemon stops.
const DRAIN_TIME: Duration = Duration::from_secs(8);

pub(crate) struct Config {
    pub spec: PathBuf,
    pub files: Vec<PathBuf>,
    pub standard_input: bool,
    pub listen: Option<SocketAddr>,
    pub syslog: Option<SocketAddr>,
    #[cfg(feature = "nats")]
    pub subject: Option<crate::cluster::subject::Subject>,
    pub state: Option<PathBuf>,
    pub max_memory: usize,
    pub max_body: usize,
    pub token: Option<Token>,
    pub webhook: Option<Webhook>,
}

/// Runs until a signal or the end of the last input, and returns the final verdicts.
pub(crate) fn run(config: Config, printer: Box<dyn Printer + Send>) -> Result<Vec<Verdict>> {
    let is_idle = config.files.is_empty() && !config.standard_input && config.listen.or(config.syslog).is_none();
    #[cfg(feature = "nats")]
    let is_idle = is_idle && config.subject.is_none();
    if is_idle {
        bail!("there is nothing to watch: name a file, give `-` for standard input, or drop --no-listen");
    }
    // Decoding is all that blocks, and more threads than cores would only hold more bodies in memory.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let runtime = tokio::runtime::Builder::new_multi_thread().max_blocking_threads(cores).enable_all().build()?;
    let _context = runtime.enter();
    let signals = Signals::install()?;
    let spec = reading::load(&config.spec)?;
    let folder = config.state.as_deref().map(Folder::lock).transpose()?;
    let token = config.token.as_ref();
    let listener = config.listen.map(|address| runtime.block_on(http::bind(address, token))).transpose()?;
    let syslog = config.syslog.map(|address| runtime.block_on(inputs::syslog::bind(address, token))).transpose()?;
    let (mut engine, handle, commands) = Engine::start(&config, spec, folder)?;

    let (mut tasks, stopping) = (JoinSet::new(), CancellationToken::new());
    if !config.files.is_empty() {
        tasks.spawn(inputs::files::follow(config.files, &mut engine, handle.clone(), stopping.clone())?);
    }
    if config.standard_input {
        tasks.spawn(inputs::stdin::read(handle.clone(), stopping.clone()));
    }
    if let Some(sockets) = syslog {
        tracing::info!("taking syslog on {}", sockets.address());
        tasks.spawn(sockets.serve(config.token.clone(), handle.clone(), stopping.clone()));
    }
    #[cfg(feature = "nats")]
    if let Some(subject) = config.subject {
        tasks.spawn(runtime.block_on(subject.follow(handle.clone(), stopping.clone()))?);
    }
    if let Some(listener) = listener {
        tracing::info!("listening on http://{}", listener.local_addr()?);
        let settings = http::Settings::new(config.token, config.max_body, config.max_memory);
        tasks.spawn(http::serve(listener, handle.clone(), settings, stopping.clone()));
    }
    let alerts = Alerts::start(&handle, printer, config.webhook, &stopping);
    let supervisor = runtime.spawn(supervise(tasks, signals, handle, stopping.clone()));

    let outcome = engine.run(commands);
    stopping.cancel();
    let input_outcome = runtime.block_on(supervisor)?;
    let printer = alerts.finish();
    outcome?;
    let verdicts = engine.close()?;
    let tallies = verdicts.iter().map(|verdict| Tally { verdict: verdict.clone(), accepted: 0 }).collect();
    printer?.finish(&Run { inputs: Vec::new(), tallies, warnings: Vec::new() })?;
    input_outcome.map(|()| verdicts)
}

/// Passes signals on until it is time to stop; then drains the inputs, and stops the engine after them.
pub(crate) async fn supervise(
    mut tasks: JoinSet<Result<()>>,
    mut signals: Signals,
    handle: Handle,
    stopping: CancellationToken,
) -> Result<()> {
    let flatten = |ended: Result<Result<()>, _>| ended.context("an input failed")?;
    let mut outcome = Ok(());
    while outcome.is_ok() {
        tokio::select! {
            signal = signals.next() => match signal {
                Signal::Reload => handle.reload(),
                Signal::Stop => break,
            },
            ended = tasks.join_next() => match ended {
                Some(ended) => outcome = flatten(ended),
                None => break,
            },
            () = stopping.cancelled() => break,
        }
    }
    stopping.cancel();
    tokio::spawn(signals.exit_at_next_stop());
    let drained = tokio::time::timeout(DRAIN_TIME, async {
        while let Some(ended) = tasks.join_next().await {
            outcome = std::mem::replace(&mut outcome, Ok(())).and(flatten(ended));
        }
    });
    if drained.await.is_err() {
        tracing::warn!("some input was still busy {} s after the stop, and is cut off", DRAIN_TIME.as_secs());
    }
    handle.stop();
    outcome
}
