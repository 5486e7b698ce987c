//! The connection to NATS.

use std::time::Duration;

use anyhow::{Context, Result};
use async_nats::{Client, ConnectOptions, Event, ServerAddr};
use percent_encoding::percent_decode_str;

/// The servers of one NATS cluster. Their URLs may hold a password, so only host and port are ever shown.
#[derive(Clone)]
pub struct Servers(Vec<ServerAddr>);

impl Servers {
    pub fn parse(urls: &str) -> Result<Self> {
        let servers = urls.split(',').map(|url| url.trim().parse().ok()).collect::<Option<_>>();
        servers.map(Self).context("--nats takes URLs such as nats://127.0.0.1:4222, with commas between them")
    }

    /// After a first success it reconnects for ever. `on_drop` hears of each message that came faster than it was read.
    pub(super) async fn connect(&self, on_drop: impl Fn() + Send + Sync + 'static) -> Result<Client> {
        let first = &self.0[0];
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let options = match (first.username(), first.password()) {
            (Some(user), Some(password)) => ConnectOptions::with_user_and_password(decoded(user), decoded(password)),
            (Some(token), None) => ConnectOptions::with_token(decoded(token)),
            (None, _) => ConnectOptions::new(),
        };
        let options = options
            .name("hypermon")
            .reconnect_delay_callback(|attempts| Duration::from_millis(100 * attempts.saturating_sub(1).min(10) as u64))
            .event_callback(move |event| {
                match event {
                    Event::Connected => tracing::info!("connected to NATS"),
                    Event::Disconnected => tracing::warn!("lost the connection to NATS, and will keep trying"),
                    Event::ServerError(error) => tracing::warn!("NATS says: {error}"),
                    Event::SlowConsumer(_) => on_drop(),
                    _ => {}
                }
                std::future::ready(())
            });
        let connected = options.connect(&self.0[..]).await.map_err(|error| anyhow::anyhow!("{error}"));
        connected.with_context(|| format!("cannot connect to NATS at {}:{}", first.host(), first.port()))
    }
}
