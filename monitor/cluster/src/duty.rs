//! Of the nodes that can send alerts, one at a time does.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::watch;
use tokio::time::sleep;

use super::Node;
use super::broker::BEATS_PER_LEASE;

const SUBJECT: &str = "pager";

/// Returns what tells whether this node is on duty.
pub(super) fn apply(node: Arc<Node>) -> impl Fn() -> bool + Send + 'static {
    let (extend, until) = watch::channel(Instant::now());
    tokio::spawn(keep_applying(node, extend));
    move || Instant::now() < *until.borrow()
}

/// The holder renews its record. Whoever sees it unchanged for a whole lease takes it over.
async fn keep_applying(node: Arc<Node>, extend: watch::Sender<Instant>) {
    let (state, lease) = (&node.broker.state, node.broker.settings.lease);
    let mut unchanged = (0, Instant::now());
    for beat in 0_u64.. {
        let asked = Instant::now();
        let found: Option<((String, u64), u64)> = state.get(SUBJECT).await.unwrap_or_default();
        let (holder, revision) = found.map_or((None, 0), |((holder, _), revision)| (Some(holder), revision));
        if revision != unchanged.0 {
            unchanged = (revision, Instant::now());
        }
        let is_free = holder.is_none_or(|holder| holder == node.id) || unchanged.1.elapsed() > lease;
        if is_free && let Ok(Some(_)) = state.swap(SUBJECT, &(&node.id, beat), revision).await {
            extend.send_replace(asked + lease);
        }
        sleep(lease / BEATS_PER_LEASE).await;
    }
}
