//! Says beforehand what a change of the spec would do to a stored state.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use hypermon_core::{KINDS, Monitor};
use hypermon_server::reading;
use hypermon_specs::{ListOrders, Spec};
use hypermon_stored as stored;
use hypermon_traces::Options;

use crate::store::read_head;

/// In lines for people. It changes nothing.
pub fn preview(spec: &Path, state: &Path) -> Result<Vec<String>> {
    let (spec, head) = (reading::load(spec, hypermon_core::OnChange::Warn)?, read_head(state)?);
    let monitor = Monitor::new(ordered_as(spec, &head.list_orders).0, Options::default(), KINDS);
    monitor.validate()?;
    let mut lines = vec![head.revisions.succeed(monitor.identities()).describe(&head.revisions)];
    lines.extend(losses(&monitor, &head.monitor));
    if lines.len() == 1 {
        lines.push("no property loses a trace".into());
    }
    Ok(lines)
}

/// The spec with its lists as they were, so that reordering one changes no property.
pub(crate) fn ordered_as(mut spec: Arc<Spec>, earlier: &ListOrders) -> (Arc<Spec>, ListOrders) {
    let orders = Arc::make_mut(&mut spec).order_lists_as(earlier);
    (spec, orders)
}

pub(crate) fn losses(monitor: &Monitor, earlier: &stored::Monitor) -> Vec<String> {
    let say = |(property, reason)| format!("`{property}` goes without the traces so far, since {reason}");
    monitor.losses_after(earlier).into_iter().map(say).collect()
}
