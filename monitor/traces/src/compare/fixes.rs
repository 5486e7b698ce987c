//! "Fixed as of now": which of a property's tuples are no longer compared, because their problem was resolved.

use hypermon_outcome::Finding;
use hypermon_problems::{Causes, id_of, site_of};
use hypermon_specs::Spec;
use hypermon_stored::{Cut, Fix, TraceId};

use crate::store::Store;

#[derive(Default)]
pub(super) struct Fixes {
    /// The newest for each problem, oldest first.
    pub list: Vec<Fix>,
    /// Only once there is a fix.
    causes: Option<Causes>,
}

impl Fixes {
    pub fn add(&mut self, spec: &Spec, fix: Fix) {
        self.list.retain(|earlier| earlier.problem != fix.problem);
        self.list.push(fix);
        self.causes.get_or_insert_with(|| Causes::new(spec));
    }

    /// Whether a tuple's finding stands. It does not if it sets a trace from before a fix against one from after it.
    pub fn admits(&self, finding: &mut Finding, store: &Store) -> bool {
        let Some(causes) = &self.causes else { return true };
        let cause = causes.of(finding);
        let problem = id_of(&finding.property, &cause);
        let own = self.list.iter().find(|fix| fix.problem == problem);
        let site = site_of(&cause);
        for fix in self.list.iter().rev().filter(|fix| own.is_none() || fix.problem == problem) {
            let older: Vec<_> = finding.witness.iter().filter(|one| fix.cut.is_older(TraceId(one.trace))).collect();
            let is_reached = own.is_some()
                || (!fix.reach.spared.contains(&problem)
                    && fix.reach.site.as_ref().is_none_or(|(shared, groups)| {
                        // In other groups, only the traces that the bug had already spoilt are excused.
                        *shared == site.0 && (*groups == site.1 || older.iter().all(|trace| !trace.new))
                    }));
            if !is_reached || older.is_empty() {
                continue;
            }
            if older.len() < finding.witness.len() {
                return false;
            }
            let is_lone = older.iter().all(|trace| trace.trace == older[0].trace);
            let has_gone_on =
                store.find(TraceId(older[0].trace)).is_some_and(|at| store.trace(at).touched > fix.cut.clock);
            // A trace that fails by itself has no one to blame, however old it is.
            finding.before_fix |= (own.is_some() || fix.reach.site.is_none()) && !(is_lone && has_gone_on);
        }
        true
    }

    /// Whether a counting finding is of a window that had begun when its problem was resolved.
    pub fn precedes(&self, finding: &Finding, window_start: f64) -> bool {
        let Some(causes) = &self.causes else { return false };
        let problem = id_of(&finding.property, &causes.of(finding));
        let is_its =
            |fix: &Fix| fix.problem == problem || (fix.reach.site.is_none() && !fix.reach.spared.contains(&problem));
        self.list.iter().any(|fix| is_its(fix) && window_start <= fix.cut.clock)
    }
}

/// Parts the traces so far from those to come. `next` is the first id that the monitor's own shaper has not used.
pub(crate) fn cut_now(store: &Store, senders: usize, next: TraceId) -> Cut {
    let mut cut = Cut { first_new: vec![next; senders], clock: f64::MIN };
    for trace in &store.traces {
        let first_new = &mut cut.first_new[(trace.id.0 % senders as u64) as usize];
        *first_new = trace.id.next().max(*first_new);
        cut.clock = cut.clock.max(trace.touched);
    }
    cut
}
