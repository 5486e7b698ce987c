//! Reads sources for a merge by time. Each is open only while its records are due, or about to be.

use anyhow::Result;
use hypermon_core::{Merge, Queue};

use super::run::Run;

pub(super) fn read(run: &mut Run<'_>) -> Result<()> {
    let count = run.sources.len();
    let mut merge = Merge::default();
    for place in 0..count {
        run.look_ahead(place..count);
        // A pipe cannot be read twice, so it is not looked into first.
        let time = if run.sources[place].size().is_some() { run.first_time(place)? } else { None };
        merge.add(Queue { has_more: true, ..Queue::default() }, time);
    }
    let first_turns = merge.order();
    let mut unopened = &first_turns[..];
    let crew = run.monitor.crew().clone();
    while let Some(place) = crew.in_series(|| merge.run(run.monitor)) {
        run.pass_on_findings()?;
        if unopened.first() == Some(&place) {
            run.look_ahead(unopened.iter().copied());
            unopened = &unopened[1..];
        }
        match run.take(place, 1)? {
            Some(batch) => merge.queue(place).batches.push_back(batch),
            None => merge.queue(place).has_more = false,
        }
    }
    Ok(())
}
