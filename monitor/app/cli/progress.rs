//! Progress bars, which appear on a terminal once a run has proved long.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const QUIET_START: Duration = Duration::from_millis(500);

/// `total` is unknown for a pipe.
pub(super) fn bytes(total: Option<u64>) -> ProgressBar {
    match total {
        Some(_) => bar(total, "{wide_bar} {bytes} of {total_bytes}, {eta} left"),
        None => bar(total, "{spinner} {bytes} read"),
    }
}

pub(super) fn bar(total: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style)
}

pub(super) fn advance(bar: &ProgressBar, amount: u64) {
    if bar.is_hidden() && bar.elapsed() > QUIET_START {
        bar.set_draw_target(ProgressDrawTarget::stderr());
    }
    bar.inc(amount);
}

/// Names the work that follows the reading, whose length is not known.
pub(super) fn stage(bar: &ProgressBar, name: &'static str) {
    bar.set_style(ProgressStyle::default_spinner());
    bar.set_message(name);
    advance(bar, 0);
}
