//! Merges sources by time. Each keeps its own order, and is open only while its records are due, or about to be.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use hypermon_traces::Prepared;

use super::run::Run;

/// A source's time, as an integer that orders as it does, then its place and the bits of that time.
type Turn = (i64, usize, u64);

fn turn(time: f64, place: usize) -> Turn {
    let bits = (time + 0.0).to_bits() as i64;
    (if bits < 0 { bits ^ i64::MAX } else { bits }, place, time.to_bits())
}

pub(super) fn read(run: &mut Run<'_>) -> Result<()> {
    let mut first_turns = (0..run.sources.len()).map(|place| first_turn(run, place)).collect::<Result<Vec<Turn>>>()?;
    first_turns.sort_unstable();
    let mut unopened = &first_turns[..];
    let mut due: BinaryHeap<_> = first_turns.iter().copied().map(Reverse).collect();
    let mut begun: Vec<Option<Prepared>> = run.sources.iter().map(|_| None).collect();
    while let Some(Reverse((_, place, _))) = due.pop() {
        if unopened.first().is_some_and(|&(_, next, _)| next == place) {
            run.look_ahead(unopened.iter().map(|&(_, place, _)| place));
            unopened = &unopened[1..];
        }
        let until = due.peek().map_or(f64::INFINITY, |&Reverse((_, next, bits))| {
            // At equal times, the source that was given first goes first.
            if place < next { f64::from_bits(bits) } else { f64::from_bits(bits).next_down() }
        });
        due.extend(push_until(run, place, &mut begun[place], until)?.map(|time| Reverse(turn(time, place))));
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

fn first_turn(run: &mut Run<'_>, place: usize) -> Result<Turn> {
    let mut time = None;
    // A pipe cannot be read twice, so it is not looked into first.
    if run.sources[place].size().is_some() {
        run.look_ahead(place..run.sources.len());
        time = run.first_time(place)?;
    }
    Ok(turn(time.unwrap_or(f64::NEG_INFINITY), place))
}
