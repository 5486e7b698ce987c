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
    present: BTreeMap<Trouble, usize>,
    warned: HashMap<String, Instant>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Trouble {
    words: String,
    is_obstacle: bool,
}

/// Reports one trouble at a time, until it is cleared or dropped.
pub struct Sensor {
    health: Health,
    for_obstacles: bool,
    trouble: Option<Trouble>,
}

impl Health {
    pub fn sensor(&self) -> Sensor {
        Sensor { health: self.clone(), for_obstacles: false, trouble: None }
    }

    /// For obstacles: troubles that keep a broker from taking events.
    pub fn obstacle_sensor(&self) -> Sensor {
        Sensor { health: self.clone(), for_obstacles: true, trouble: None }
    }

    /// All present troubles in one line, or `None` if all is well.
    pub fn trouble(&self) -> Option<String> {
        self.describe(|_| true)
    }

    pub fn obstacle(&self) -> Option<String> {
        self.describe(|trouble| trouble.is_obstacle)
    }

    fn describe(&self, is_wanted: impl Fn(&Trouble) -> bool) -> Option<String> {
        let troubles = self.lock();
        let present: Vec<_> = troubles.present.keys().filter(|one| is_wanted(one)).map(|one| &*one.words).collect();
        (!present.is_empty()).then(|| present.join("; "))
    }

    fn lock(&self) -> MutexGuard<'_, Troubles> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sensor {
    pub fn report(&mut self, words: impl Into<String>) {
        let trouble = Trouble { words: words.into(), is_obstacle: self.for_obstacles };
        let mut troubles = self.health.lock();
        *troubles.present.entry(trouble.clone()).or_default() += 1;
        troubles.warned.retain(|_, at| at.elapsed() < WARN_EVERY);
        let is_news = !troubles.warned.contains_key(&trouble.words);
        troubles.warned.entry(trouble.words.clone()).or_insert_with(Instant::now);
        drop(troubles);
        if is_news {
            tracing::warn!("{}", trouble.words);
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
