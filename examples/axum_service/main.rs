//! Runs the service with the monitor embedded, or with `--log` for a sidecar to read. See the README beside this file.

mod service;

use hypermon::{Monitor, MonitorLayer, Spec};
use tracing_subscriber::prelude::*;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    if std::env::args().any(|argument| argument == "--log") {
        tracing_subscriber::fmt().json().flatten_event(true).init();
    } else {
        let monitor = Monitor::new(&Spec::parse(include_str!("reset.hyper"))?)?;
        let layer = MonitorLayer::new(monitor, |finding| println!("{finding}\n"));
        tracing_subscriber::registry().with(layer).init();
    }
    let port = std::env::var("PORT").map_or(Ok(3000), |port| port.parse::<u16>())?;
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    eprintln!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, service::router()).await?)
}
