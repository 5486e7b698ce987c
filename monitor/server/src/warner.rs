//! Logs the audit's concerns, and the checks that gave up, without saying the same again and again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hypermon_audit::{Warning, warnings};
use hypermon_outcome::Verdict;
use hypermon_specs::ConcernKind;

/// How long a count may grow between warnings, and the input may take to put a property to the test.
const PATIENCE: Duration = Duration::from_secs(60);

/// A concern's kind, property, and message less its numbers.
type Topic = (ConcernKind, Option<Arc<str>>, String);

pub struct Warner {
    started: Instant,
    /// What was last said, and when.
    said: HashMap<Topic, (String, Instant)>,
    given_up: HashSet<String>,
}

impl Default for Warner {
    fn default() -> Self {
        Self { started: Instant::now(), said: HashMap::new(), given_up: HashSet::new() }
    }
}

impl Warner {
    /// Takes audited verdicts. With `is_last`, nothing is put off.
    pub fn warn(&mut self, verdicts: &[Verdict], is_last: bool) {
        for warning in warnings(verdicts) {
            let may_pass = warning.property.is_some() || warning.concern.kind == ConcernKind::NoEvents;
            if is_last || !may_pass || self.started.elapsed() > PATIENCE {
                self.say(warning, is_last);
            }
        }
        for verdict in verdicts {
            let Some(reason) = &verdict.gave_up else { continue };
            let text = format!("`{}` is no longer checked in full: {reason}", verdict.property);
            if self.given_up.insert(text.clone()) {
                tracing::warn!("{text}");
            }
        }
    }

    fn say(&mut self, warning: Warning, is_last: bool) {
        let message = &warning.concern.message;
        // Without the plural's `s` too, so that "1 line" and "2 lines" are one topic.
        let topic = message.chars().filter(|c| !c.is_ascii_digit() && !matches!(c, ',' | 's')).collect();
        let key = (warning.concern.kind, warning.property.clone(), topic);
        let is_news = |(said, at): &(String, Instant)| said != message && (is_last || at.elapsed() > PATIENCE);
        if self.said.get(&key).is_none_or(is_news) {
            tracing::warn!("{warning}");
            self.said.insert(key, (message.clone(), Instant::now()));
        }
    }
}
