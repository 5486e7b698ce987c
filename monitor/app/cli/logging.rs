//! Diagnostics on standard error, as `warning: ...` lines.

use std::fmt::{self, Write};
use std::io;

use hypermon_specs::printable;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

pub(super) fn start(verbosity: u8) {
    let level = [Level::INFO, Level::DEBUG, Level::TRACE][usize::from(verbosity).min(2)];
    let colour = super::wants_colour(&io::stderr());
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(io::stderr)
        .with_ansi(colour)
        // It would tell of a closed standard error on standard error, and panic.
        .log_internal_errors(false)
        .event_format(Plain)
        .init();
}

struct Plain;

impl<S, N> FormatEvent<S, N> for Plain
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, _: &FmtContext<'_, S, N>, mut out: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        // The client's own chatter would show the bodies of messages.
        if event.metadata().target().starts_with("async_nats") {
            return Ok(());
        }
        let (label, colour) = match *event.metadata().level() {
            Level::ERROR => ("error", 31),
            Level::WARN => ("warning", 33),
            Level::INFO => ("note", 36),
            _ => ("debug", 2),
        };
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        // Later lines are indented, so that text from a log cannot pass for a diagnostic of its own.
        let text = text.lines().map(printable).collect::<Vec<_>>().join("\n  ");
        if out.has_ansi_escapes() {
            writeln!(out, "\x1b[1;{colour}m{label}\x1b[0m: {text}")
        } else {
            writeln!(out, "{label}: {text}")
        }
    }
}
