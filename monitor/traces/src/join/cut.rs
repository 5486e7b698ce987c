//! Chooses the value along which a k-d tree splits its points.

use smallvec::SmallVec;

use crate::cell::{Cell, Interner};
use crate::plan::constraint::{Constraint, METRES_PER_DEGREE};

/// The dimension along which cutting a box helps probes most. `None` if it is a point.
pub(super) fn best_cut(constraints: &[Constraint], low: &[Cell], high: &[Cell], values: &Interner) -> Option<usize> {
    // Per dimension: the range that a probe covers, and how soon to cut if none is narrower than the box.
    let mut windows: SmallVec<[(f64, f64, u8); 4]> =
        smallvec::smallvec![(f64::NEG_INFINITY, f64::INFINITY, 3); low.len()];
    let mut narrow = |dimension: usize, low: f64, high: f64, rank: u8| {
        let window = &mut windows[dimension];
        *window = (window.0.max(low), window.1.min(high), window.2.min(rank));
    };
    for constraint in constraints {
        match *constraint {
            Constraint::Differ { own, .. } => narrow(own, f64::NEG_INFINITY, f64::INFINITY, 1),
            Constraint::Order { own, above: true, .. } => narrow(own, 0.0, f64::INFINITY, 0),
            Constraint::Order { own, .. } => narrow(own, f64::NEG_INFINITY, 0.0, 0),
            Constraint::Band { own, low, high, inside: true, .. } => {
                narrow(own, low, high, if (high - low).is_finite() { 2 } else { 0 })
            }
            Constraint::Band { own, .. } => narrow(own, f64::NEG_INFINITY, f64::INFINITY, 0),
            Constraint::Distance { own, metres, .. } => {
                for own in own {
                    narrow(own, -metres / METRES_PER_DEGREE, metres / METRES_PER_DEGREE, 2);
                }
            }
        }
    }
    let spread = (0..low.len()).filter(|&dimension| low[dimension] != high[dimension]);
    let windows_across = |dimension: usize| {
        let extent = values.number(high[dimension]) - values.number(low[dimension]);
        let width = windows[dimension].1 - windows[dimension].0;
        match width.is_finite() {
            // Values that are no numbers blind the probe, so they are cut off first.
            true if extent.is_nan() => f64::INFINITY,
            true => extent / width.max(f64::MIN_POSITIVE),
            false => 0.0,
        }
    };
    let widest = spread.clone().max_by(|&a, &b| windows_across(a).total_cmp(&windows_across(b)))?;
    if windows_across(widest) > 1.0 {
        return Some(widest);
    }
    spread.min_by(|&a, &b| windows[a].2.cmp(&windows[b].2).then(windows_across(b).total_cmp(&windows_across(a))))
}
