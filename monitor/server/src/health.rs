//! What keeps the process from doing its job right now. `/healthz` and standard error both tell of it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long the same trouble is not warned of again.
const WARN_EVERY: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
pub struct Health(Arc<Mutex<Troubles>>);

#[derive(Default)]
struct Troubles {
    /// Each with how many sensors report it.
    present: BTreeMap<String, usize>,
    warned: HashMap<String, Instant>,
}

/// Reports one trouble at a time, until it is cleared or dropped.
pub struct Sensor {
    health: Health,
    trouble: Option<String>,
}

impl Health {
    pub fn sensor(&self) -> Sensor {
        Sensor { health: self.clone(), trouble: None }
    }

    /// All present troubles in one line, or `None` if all is well.
    pub fn trouble(&self) -> Option<String> {
        let present: Vec<_> = self.lock().present.keys().cloned().collect();
        (!present.is_empty()).then(|| present.join("; "))
    }

    fn lock(&self) -> MutexGuard<'_, Troubles> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sensor {
    pub fn report(&mut self, trouble: impl Into<String>) {
        let trouble = trouble.into();
        let mut troubles = self.health.lock();
        *troubles.present.entry(trouble.clone()).or_default() += 1;
        troubles.warned.retain(|_, at| at.elapsed() < WARN_EVERY);
        let is_news = !troubles.warned.contains_key(&trouble);
        troubles.warned.entry(trouble.clone()).or_insert_with(Instant::now);
        drop(troubles);
        if is_news {
            tracing::warn!("{trouble}");
        }
        self.clear();
        self.trouble = Some(trouble);
    }

    pub fn clear(&mut self) {
        let Some(trouble) = self.trouble.take() else { return };
        let present = &mut self.health.lock().present;
        match present.get_mut(&trouble) {
            Some(sensors @ 2..) => *sensors -= 1,
            _ => _ = present.remove(&trouble),
        }
    }
}

impl Drop for Sensor {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Running out of file descriptors stalls listeners, files and webhooks alike, and some of them cannot tell.
pub(crate) async fn watch_descriptors(mut sensor: Sensor) {
    loop {
        match std::io::pipe() {
            Ok(_) => sensor.clear(),
            Err(error) => sensor.report(format!(
                "out of file descriptors, so new connections and files wait; raise `ulimit -n`: {error}"
            )),
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trouble_lasts_while_any_sensor_reports_it() {
        let health = Health::default();
        let (mut first, mut second) = (health.sensor(), health.sensor());
        first.report("full");
        second.report("full");
        second.report("full");
        assert_eq!(health.trouble().as_deref(), Some("full"));
        first.report("down");
        assert_eq!(health.trouble().as_deref(), Some("down; full"));
        drop(second);
        assert_eq!(health.trouble().as_deref(), Some("down"));
        first.clear();
        assert_eq!(health.trouble(), None);
    }
}
