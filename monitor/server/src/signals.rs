//! What signals ask of the daemon.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{self, SignalKind};

/// The exit status.
const COULD_NOT_DO_THE_JOB: i32 = 2;

pub enum Signal {
    Reload,
    Stop,
}

pub struct Signals {
    #[cfg(unix)]
    streams: [unix::Signal; 3],
}

impl Signals {
    /// From here on signals wait to be taken, and no longer end the process.
    pub fn install() -> io::Result<Self> {
        Ok(Self {
            #[cfg(unix)]
            streams: [
                unix::signal(SignalKind::hangup())?,
                unix::signal(SignalKind::terminate())?,
                unix::signal(SignalKind::interrupt())?,
            ],
        })
    }

    #[cfg(unix)]
    pub async fn next(&mut self) -> Signal {
        let [hangup, terminate, interrupt] = &mut self.streams;
        tokio::select! {
            _ = hangup.recv() => Signal::Reload,
            _ = terminate.recv() => Signal::Stop,
            _ = interrupt.recv() => Signal::Stop,
        }
    }

    #[cfg(not(unix))]
    pub async fn next(&mut self) -> Signal {
        let _ = tokio::signal::ctrl_c().await;
        Signal::Stop
    }

    /// For the user who does not want to wait for the drain.
    pub async fn exit_at_next_stop(mut self) {
        while !matches!(self.next().await, Signal::Stop) {}
        exit_at_once("stopped without draining");
    }
}

pub(crate) fn exit_at_once(cause: &'static str) -> ! {
    // Standard error may be stuck too.
    let (said, heard) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        tracing::error!("{cause}");
        _ = said.send(());
    });
    _ = heard.recv_timeout(std::time::Duration::from_secs(1));
    std::process::exit(COULD_NOT_DO_THE_JOB)
}
