//! The connection to NATS, and what the server says over it.

use std::fmt::Display;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use async_nats::{Client, ConnectOptions, Event, ServerAddr};
use hypermon_server::health::{Health, Sensor};
use percent_encoding::percent_decode_str;
use tokio::sync::{Semaphore, watch};

/// After two pings with no answer, the connection counts as lost.
const PING_EVERY: Duration = Duration::from_secs(10);
/// For how long a complaint of the server is taken for the cause of a failure.
const COMPLAINT_LIFETIME: Duration = Duration::from_secs(10);

/// The servers of one NATS cluster. Their URLs may hold a password, so only host and port are ever shown.
#[derive(Clone)]
pub struct Servers(Vec<ServerAddr>);

#[derive(Clone)]
pub(super) struct Link {
    pub client: Client,
    status: watch::Receiver<Status>,
}

#[derive(Default)]
struct Status {
    outages: u64,
    is_down: bool,
    /// The server's newest. A request that it does not permit gets one, and no answer.
    complaint: Option<(String, Instant)>,
    /// The complaint about a subscription on this connection.
    denial: Option<String>,
}

impl Servers {
    pub fn parse(urls: &str) -> Result<Self> {
        let servers = urls.split(',').map(|url| url.trim().parse().ok()).collect::<Option<_>>();
        servers.map(Self).context("--nats takes URLs such as nats://127.0.0.1:4222, with commas between them")
    }

    /// After a first success it reconnects for ever.
    pub(super) async fn connect(&self, health: &Health) -> Result<Link> {
        let first = &self.0[0];
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let options = match (first.username(), first.password()) {
            (Some(user), Some(password)) => ConnectOptions::with_user_and_password(decoded(user), decoded(password)),
            (Some(token), None) => ConnectOptions::with_token(decoded(token)),
            (None, _) => ConnectOptions::new(),
        };
        let (news, status) = watch::channel(Status::default());
        let sensor = Mutex::new(health.obstacle_sensor());
        let options = options
            .name("hypermon")
            .ping_interval(PING_EVERY)
            // At its own limit the client drops messages, and then most of its notices of that. So readers set the limits.
            .subscription_capacity(Semaphore::MAX_PERMITS)
            .reconnect_delay_callback(|attempts| Duration::from_millis(100 * attempts.saturating_sub(1).min(10) as u64))
            .event_callback(move |event| {
                if let Ok(mut sensor) = sensor.lock() {
                    news.send_modify(|status| status.note(event, &mut sensor));
                }
                std::future::ready(())
            });
        let connected = options.connect(&self.0[..]).await.map_err(|error| anyhow::anyhow!("{error}"));
        let client =
            connected.with_context(|| format!("cannot connect to NATS at {}:{}", first.host(), first.port()))?;
        Ok(Link { client, status })
    }
}

impl Status {
    fn note(&mut self, event: Event, sensor: &mut Sensor) {
        const LOST: &str = "lost the connection to NATS, and will keep trying";
        match event {
            Event::Connected => {
                tracing::info!("connected to NATS");
                self.is_down = false;
                sensor.clear();
            }
            Event::Disconnected => {
                *self = Self { outages: self.outages + 1, is_down: true, ..Self::default() };
                sensor.report(LOST);
            }
            Event::ClientError(error) if self.is_down => sensor.report(format!("{LOST}: {}", plain(error))),
            Event::ServerError(error) => {
                let complaint = plain(error);
                tracing::debug!("NATS says: {complaint}");
                if complaint.to_lowercase().contains("permissions violation for subscription") {
                    self.denial = Some(complaint.clone());
                }
                self.complaint = Some((complaint, Instant::now()));
            }
            _ => {}
        }
    }
}

fn plain(error: impl Display) -> String {
    error.to_string().trim_start_matches("nats: ").into()
}

impl Link {
    /// How often the connection has been lost. That number names the present connection.
    pub fn outages(&self) -> u64 {
        self.status.borrow().outages
    }

    /// Waits for a connection, and gives its number.
    pub async fn up(&self) -> u64 {
        self.wait_for(|status| (!status.is_down).then_some(status.outages)).await
    }

    /// Waits until this connection has been lost.
    pub async fn lost(&self, connection: u64) {
        self.wait_for(|status| (status.outages > connection).then_some(())).await;
    }

    /// Waits until the server refuses or ends a subscription, and gives its words. The client never asks again.
    pub async fn denied(&self) -> String {
        self.wait_for(|status| status.denial.clone()).await
    }

    pub fn is_denied(&self) -> bool {
        self.status.borrow().denial.is_some()
    }

    /// What the server has lately complained of.
    pub fn complaint(&self) -> Option<String> {
        let status = self.status.borrow();
        let recent = status.complaint.as_ref().filter(|(_, at)| at.elapsed() < COMPLAINT_LIFETIME);
        status.denial.clone().or_else(|| recent.map(|(complaint, _)| complaint.clone()))
    }

    /// A failure in words, with the server's complaint if there is one.
    pub fn explain(&self, error: impl Display) -> String {
        match self.complaint() {
            Some(complaint) => format!("{error}; NATS says: {complaint}"),
            None => error.to_string(),
        }
    }

    async fn wait_for<T>(&self, look: impl Fn(&Status) -> Option<T>) -> T {
        let mut status = self.status.clone();
        loop {
            if let Some(found) = look(&status.borrow_and_update()) {
                return found;
            }
            if status.changed().await.is_err() {
                return std::future::pending().await;
            }
        }
    }
}
