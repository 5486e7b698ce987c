//! A node of a cluster on NATS JetStream. It stands behind the daemon's routes in place of the engine.
//!
//! Every partition has a log, a lease and a checkpoint in the broker, and nodes keep nothing else.

mod broker;
mod checkpoint;
mod cursor;
mod duty;
mod findings;
mod gate;
mod ingest;
mod lease;
mod link;
mod members;
mod post;
mod pulse;
mod queries;
mod reader;
mod reserve;
mod shelf;
mod stage;
mod stamps;
pub mod stream;
pub mod subject;
mod wire;
mod worker;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::future::OptionFuture;
use hypermon_core::{KINDS, Monitor, fresh_secret};
use hypermon_report::baseline::Baseline;
use hypermon_server::handle::{Command, Handle};
use hypermon_server::health::Health;
use hypermon_server::pager::Pager;
use hypermon_server::reading::{self, Reading};
use hypermon_server::signals::Signals;
use hypermon_server::{Token, http, supervise};
use hypermon_specs::Spec;
use hypermon_traces::shard::Sharding;
use hypermon_traces::{Crew, Options, Preparer};
use tokio::sync::{Mutex, Notify, mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use broker::Broker;
pub use broker::Wishes;
pub use link::Servers;
use wire::Partition;

/// Sizes the queue of request bodies, as `--max-memory` does for the daemon.
const MEMORY_FOR_QUEUES: usize = 1 << 30;

pub struct Config {
    pub spec: PathBuf,
    pub servers: Servers,
    pub wishes: Wishes,
    pub listen: Option<SocketAddr>,
    pub works: bool,
    pub checkpoint_every: Duration,
    pub max_body: usize,
    pub token: Option<Token>,
    pub tls: Option<http::Tls>,
    pub pager: Option<Pager>,
    pub baseline: Option<PathBuf>,
}

/// What all the tasks of a node share.
struct Node {
    /// New at each start.
    id: String,
    broker: Broker,
    spec: Arc<Spec>,
    sharding: Sharding,
    preparer: Preparer,
    crew: Crew,
    baseline: Baseline,
    checkpoint_every: Duration,
    turn_at_reserve: Mutex<()>,
    published_bytes: AtomicUsize,
    log_has_grown: Notify,
}

impl Node {
    /// Lets the reserve keep up with a burst.
    fn note_growth(&self, bytes: usize) {
        const STEP_BYTES: usize = 128 << 10;
        if self.published_bytes.fetch_add(bytes, Ordering::Relaxed) % STEP_BYTES + bytes >= STEP_BYTES {
            self.log_has_grown.notify_one();
        }
    }

    fn options(&self) -> Options {
        Options { crew: self.crew.clone(), ..Options::live(self.broker.settings.secret) }
    }

    fn dispatchers(&self) -> impl Iterator<Item = Partition> {
        let of_scope =
            |scope| (0..self.sharding.dispatchers(scope)).map(move |number| Partition::Dispatcher(scope, number));
        (0..self.spec.scopes.len()).flat_map(of_scope)
    }

    fn shards(&self) -> impl Iterator<Item = Partition> {
        let divisions = self.sharding.divisions.iter().enumerate();
        divisions.flat_map(|(place, division)| (0..division.shards).map(move |number| Partition::Shard(place, number)))
    }
}

/// Runs until a signal.
pub fn run(mut config: Config) -> Result<()> {
    if config.listen.is_none() && config.pager.is_some() {
        bail!("only a node that listens can send alerts; drop --no-listen, or give --alert to other nodes");
    }
    if config.listen.is_none() && !config.works {
        bail!("with both --ingest-only and --no-listen a node has nothing to do");
    }
    // Two more than the cores, since name look-ups and waits for a model's checker block too.
    let threads = std::thread::available_parallelism().map_or(1, usize::from) + 2;
    let runtime = tokio::runtime::Builder::new_multi_thread().max_blocking_threads(threads).enable_all().build()?;
    let _context = runtime.enter();
    let signals = Signals::install()?;
    let spec = reading::load(&config.spec, hypermon_core::OnChange::Warn)?;
    let baseline = Baseline::read_or_empty(config.baseline.as_deref(), &spec)?;
    let listener = config
        .listen
        .map(|at| runtime.block_on(http::bind(at, config.token.as_ref(), config.tls.clone())))
        .transpose()?;
    let trial = Monitor::new(spec.clone(), Options::default(), KINDS);
    trial.validate()?;
    trial.spec_warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
    drop(trial);

    let health = Health::default();
    let (broker, sharding) = runtime.block_on(Broker::join(&config.servers, &config.wishes, &spec, &health))?;
    let secret = broker.settings.secret;
    let preparer = Preparer::new(&spec, secret);
    let reading = watch::Sender::new(Arc::new(Reading::new(&config.spec, spec.clone(), preparer.clone(), secret)));
    let id = blake3::Hash::from(fresh_secret()?).to_hex()[..12].into();
    let node = Arc::new(Node {
        id,
        broker,
        spec,
        sharding,
        preparer,
        crew: Crew::default(),
        baseline,
        checkpoint_every: config.checkpoint_every,
        turn_at_reserve: Mutex::default(),
        published_bytes: AtomicUsize::default(),
        log_has_grown: Notify::new(),
    });
    tracing::info!("node {} has joined the cluster `{}`", node.id, config.wishes.name);

    let (mut handle, commands) = Handle::new(reading.subscribe(), Arc::default());
    handle.health = health.clone();
    let (mut tasks, stopping, leaving) = (JoinSet::new(), CancellationToken::new(), CancellationToken::new());
    let (submissions, queue) = mpsc::unbounded_channel();
    let (reports, questions) = mpsc::unbounded_channel();
    match listener {
        Some(listener) => {
            tracing::info!("listening on {}", listener.url());
            runtime.spawn(ingest::run(node.clone(), queue));
            runtime.spawn(findings::mirror(node.clone(), handle.feed.clone()));
            runtime.spawn(queries::run(node.clone(), handle.feed.clone(), questions));
            if let Some(mut pager) = config.pager.take() {
                pager.link_to(listener.address, listener.url());
                pager.start(handle.clone(), stopping.clone(), duty::apply(node.clone()));
            }
            let settings = http::Settings::new(config.token, config.max_body, MEMORY_FOR_QUEUES);
            tasks.spawn(http::serve(listener, handle.clone(), settings, stopping.clone()))
        }
        None => {
            let stopped = stopping.clone().cancelled_owned();
            tasks.spawn(async {
                stopped.await;
                Ok(())
            })
        }
    };
    runtime.spawn(reserve::keep(node.clone()));
    runtime.spawn(pulse::watch_workers(node.clone()));
    let (tell_of_wipe, wiped) = oneshot::channel();
    runtime.spawn({
        let (node, stops_the_node) = (node.clone(), stopping.clone().drop_guard());
        async move {
            let wiped = pulse::until_wiped(&node.broker).await;
            let _ = tell_of_wipe.send(wiped);
            drop(stops_the_node);
        }
    });
    let work = config.works.then(|| runtime.spawn(members::work(node.clone(), leaving.clone(), stopping.clone())));
    let supervisor = runtime.spawn(supervise(tasks, signals, handle, stopping));
    for command in commands {
        match command {
            Command::Submit(submission, reply) => post::submit(&submissions, &health, submission, reply),
            Command::Report(reply) => _ = reports.send(post::relay(&health, reply)),
            Command::ReplaceModel { name, text, reply } => {
                runtime.spawn(queries::replace_model(node.clone(), name, text, post::relay(&health, reply)));
            }
            Command::ChangeProblem { id, action, reply } => {
                let (node, reply) = (node.clone(), post::relay(&health, reply));
                runtime.spawn(async move {
                    match queries::change_problem(&node, &id, action).await {
                        Ok(outcome) => _ = reply.send(outcome),
                        Err(error) => tracing::warn!("the problem {id} may not have changed: {error:#}"),
                    }
                });
            }
            Command::Reload => tracing::warn!("a cluster keeps its spec; start the new one under another --name"),
            Command::Stop => break,
        }
    }
    leaving.cancel();
    let worked = runtime.block_on(async {
        tokio::select! {
            biased;
            wiped = wiped => Err(wiped?),
            worked = OptionFuture::from(work) => worked.unwrap_or(Ok(Ok(())))?,
        }
    });
    let served = runtime.block_on(supervisor)?;
    runtime.shutdown_background();
    worked.and(served)
}

/// Runs what takes CPU time away from the threads that keep the lease alive.
async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    Ok(tokio::task::spawn_blocking(work).await?)
}

fn wall_time() -> f64 {
    std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}
