//! The daemon. Inputs and routes reach the engine, which owns the monitor and the store, only through a handle.

mod alerts;
mod engine;
mod inputs;
mod preview;
mod revisions;
mod store;

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use hypermon_output::{Printer, Tally};
use hypermon_server::pager::Pager;
use hypermon_server::signals::Signals;
use hypermon_server::{Input, Token, http, reading, supervise};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use alerts::Alerts;
pub use alerts::Webhook;
use engine::Engine;
pub use preview::preview;
use store::Folder;

pub struct Config {
    pub spec: PathBuf,
    pub files: Vec<PathBuf>,
    pub standard_input: bool,
    pub listen: Option<SocketAddr>,
    pub syslog: Option<SocketAddr>,
    pub other_inputs: Vec<Box<dyn Input>>,
    pub state: Option<PathBuf>,
    pub max_memory: usize,
    pub max_body: usize,
    pub token: Option<Token>,
    pub tls: Option<http::Tls>,
    pub webhook: Option<Webhook>,
    pub pager: Option<Pager>,
    pub baseline: Option<PathBuf>,
}

/// Runs until a signal or the end of the last input, and returns the final verdicts.
pub fn run(mut config: Config, printer: Box<dyn Printer + Send>) -> Result<Vec<Tally>> {
    let is_idle = config.files.is_empty() && !config.standard_input && config.listen.or(config.syslog).is_none();
    if is_idle && config.other_inputs.is_empty() {
        bail!("there is nothing to watch: name a file, give `-` for standard input, or drop --no-listen");
    }
    // Decoding is all that blocks, and more threads than cores would only hold more bodies in memory.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let runtime = tokio::runtime::Builder::new_multi_thread().max_blocking_threads(cores).enable_all().build()?;
    let _context = runtime.enter();
    let signals = Signals::install()?;
    let spec = reading::load(&config.spec, hypermon_core::OnChange::ReadAgain)?;
    let folder = config.state.as_deref().map(Folder::lock).transpose()?;
    let token = config.token.as_ref();
    let listener =
        config.listen.map(|address| runtime.block_on(http::bind(address, token, config.tls.clone()))).transpose()?;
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
    for input in config.other_inputs {
        tasks.spawn(input.start(&runtime, handle.clone(), engine.bookmarks(), stopping.clone())?);
    }
    if let Some(listener) = listener {
        tracing::info!("listening on {}", listener.url());
        if let Some(pager) = &mut config.pager {
            pager.link_to(listener.address, listener.url());
        }
        let settings = http::Settings::new(config.token, config.max_body, config.max_memory);
        tasks.spawn(http::serve(listener, handle.clone(), settings, stopping.clone()));
    }
    let alerts = Alerts::start(&handle, printer, config.webhook, &stopping);
    let paging = config.pager.map(|pager| pager.start(handle.clone(), stopping.clone(), || true));
    let pulse = handle.pulse.clone();
    let supervisor = runtime.spawn(supervise(tasks, signals, handle, stopping.clone()));

    let outcome = engine.run(commands);
    stopping.cancel();
    pulse.rest();
    let input_outcome = runtime.block_on(supervisor)?;
    pulse.beat();
    let printer = alerts.finish();
    pulse.rest();
    outcome?;
    if let Some(paging) = paging {
        engine.send_last_alerts(paging.join().map_err(|_| anyhow!("sending the alerts failed"))?)?;
    }
    let run = engine.close()?;
    pulse.beat();
    printer?.finish(&run).map_err(alerts::cannot_print)?;
    input_outcome.map(|()| run.tallies)
}
