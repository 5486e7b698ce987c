//! Feeds a program's own `tracing` events to a monitor.

use std::cell::Cell;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use super::{Finding, Monitor, Verdict, now};

/// A `tracing` layer that gives each event to a [`Monitor`].
///
/// A spec sees the event's fields, those of the spans around it, and `timestamp`, `level` and `target`. Findings cite
/// the lines of code that logged the events. Each event is judged on the thread that logs it, under one lock, so
/// use [`Layer::with_filter`] to keep out those that the spec ignores. Clones share the monitor.
///
/// ```
/// use hypermon::{Monitor, MonitorLayer, Spec};
/// use tracing_subscriber::prelude::*;
///
/// let spec = Spec::parse("trace by $row\nproperty isolated: tenant_isolation(tenant, object)")?;
/// let layer = MonitorLayer::new(Monitor::new(&spec)?, |finding| eprintln!("{finding}"));
/// tracing_subscriber::registry().with(layer.clone()).init();
///
/// for tenant in ["red", "blue"] {
///     let _request = tracing::info_span!("request", tenant).entered();
///     tracing::info!(object = 7, "read");
/// }
/// assert!(layer.verdicts()[0].is_violated());
/// # Ok::<(), hypermon::Error>(())
/// ```
#[derive(Clone)]
pub struct MonitorLayer {
    monitor: Arc<Mutex<Monitor>>,
    on_finding: Arc<dyn Fn(Finding) + Send + Sync>,
}

impl MonitorLayer {
    /// `on_finding` runs outside the lock. Events that it logs are not monitored.
    pub fn new(monitor: Monitor, on_finding: impl Fn(Finding) + Send + Sync + 'static) -> Self {
        Self { monitor: Arc::new(Mutex::new(monitor)), on_finding: Arc::new(on_finding) }
    }

    /// See [`Monitor::verdicts`].
    pub fn verdicts(&self) -> Vec<Verdict> {
        self.lock().verdicts()
    }

    /// See [`Monitor::warnings`].
    pub fn warnings(&self) -> Vec<String> {
        self.lock().warnings()
    }

    fn lock(&self) -> MutexGuard<'_, Monitor> {
        self.monitor.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for MonitorLayer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("MonitorLayer").finish_non_exhaustive()
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for MonitorLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        self.on_record(id, &Record::new(attributes.values()), context);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        // A value may log as it is formatted, so the span is not locked meanwhile.
        let mut fields = Fields::default();
        values.record(&mut fields);
        let mut extensions = span.extensions_mut();
        match extensions.get_mut::<Fields>() {
            Some(earlier) => earlier.0.extend(fields.0),
            None => extensions.insert(fields),
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let metadata = event.metadata();
        if is_own(metadata.target()) {
            return;
        }
        let Some(_busy) = Busy::enter() else { return };
        let mut fields = Fields::default();
        fields.set("timestamp", now());
        fields.set("level", metadata.level().as_str());
        fields.set("target", metadata.target());
        for span in context.event_scope(event).into_iter().flat_map(|scope| scope.from_root()) {
            fields.0.extend(span.extensions().get::<Fields>().into_iter().flat_map(|own| own.0.clone()));
        }
        event.record(&mut fields);
        let (source, line) = (metadata.file().unwrap_or(metadata.target()).into(), metadata.line().unwrap_or(0));
        let findings = self.lock().push_from(&source, line.into(), &Value::Object(fields.0));
        // An event that cannot be read is counted, and shows among the warnings.
        findings.into_iter().flatten().for_each(|finding| (self.on_finding)(finding));
    }
}

/// The crates that a monitor runs.
const MEMBERS: [&str; 4] = ["adapters", "models", "strategy", "traces"];

/// Whether hypermon itself logged the event, perhaps on another thread while the monitor is locked.
fn is_own(target: &str) -> bool {
    let package = target.split("::").next().unwrap_or_default();
    package == "hypermon" || package.strip_prefix("hypermon_").is_some_and(|member| MEMBERS.contains(&member))
}

/// Marks this thread as judging an event, so that what is logged meanwhile does not come round again.
struct Busy;

thread_local!(static BUSY: Cell<bool> = const { Cell::new(false) });

impl Busy {
    fn enter() -> Option<Self> {
        if BUSY.replace(true) { None } else { Some(Self) }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY.set(false);
    }
}

#[derive(Default)]
struct Fields(Map<String, Value>);

impl Fields {
    fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.strip_prefix("r#").unwrap_or(name).to_owned(), value.into());
    }
}

impl Visit for Fields {
    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field.name(), value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field.name(), value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.set(field.name(), value);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field.name(), value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field.name(), format!("{value:?}"));
    }
}
