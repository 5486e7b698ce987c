//! Merges sources by time. Each keeps its own order, and is open only while its records are due, or about to be.

use anyhow::Result;
use hypermon_core::Turns;
use hypermon_traces::Prepared;

use super::run::Run;

pub(super) fn read(run: &mut Run<'_>) -> Result<()> {
    let (count, mut turns) = (run.sources.len(), Turns::default());
    for place in 0..count {
        run.look_ahead(place..count);
        // A pipe cannot be read twice, so it is not looked into first.
        turns.add(place, if run.sources[place].size().is_some() { run.first_time(place)? } else { None });
    }
    let first_turns: Vec<usize> = turns.clone().map(|(place, _)| place).collect();
    let mut unopened = &first_turns[..];
    let mut begun: Vec<Option<Prepared>> = (0..count).map(|_| None).collect();
    while let Some((place, until)) = turns.next() {
        if unopened.first() == Some(&place) {
            run.look_ahead(unopened.iter().copied());
            unopened = &unopened[1..];
        }
        if let Some(time) = push_until(run, place, &mut begun[place], until)? {
            turns.add(place, Some(time));
        }
    }
    Ok(())
}

/// Returns the time of the source's next record, if it has one.
fn push_until(run: &mut Run<'_>, place: usize, begun: &mut Option<Prepared>, until: f64) -> Result<Option<f64>> {
    loop {
        let prepared = match begun {
            Some(prepared) => prepared,
            None => {
                let Some(prepared) = run.take(place, 1)? else { return Ok(None) };
                begun.insert(prepared)
            }
        };
        let next = run.monitor.push_until(prepared, until);
        run.pass_on_findings()?;
        if next.is_some() {
            return Ok(next);
        }
        *begun = None;
    }
}
