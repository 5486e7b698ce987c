//! Holds what the library logs, on whatever thread, until Python asks for it.

use std::fmt::{self, Write};
use std::sync::{Mutex, Once, PoisonError};

use pyo3::prelude::*;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// Whether each is a warning, and its text.
static REMARKS: Mutex<Vec<(bool, String)>> = Mutex::new(Vec::new());

/// Not done on import, since the command logs in its own way.
pub fn listen() {
    static LISTENING: Once = Once::new();
    let subscriber = || tracing_subscriber::registry().with(LevelFilter::INFO).with(Keeper);
    LISTENING.call_once(|| _ = tracing::subscriber::set_global_default(subscriber()));
}

#[pyfunction]
pub fn take_remarks() -> Vec<(bool, String)> {
    std::mem::take(&mut REMARKS.lock().unwrap_or_else(PoisonError::into_inner))
}

struct Keeper;

impl<S: Subscriber> Layer<S> for Keeper {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut text = String::new();
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| _ = write!(text, "{value:?}"));
        REMARKS.lock().unwrap_or_else(PoisonError::into_inner).push((*event.metadata().level() <= Level::WARN, text));
    }
}
