//! The ordered stage as it is stored.

use hypermon_stored as stored;

use super::identity::Remap;
use super::reorder::{Due, HeldRecord};
use super::run::Run;
use super::stepper::Stepper;
use super::summary::Tally;
use super::{ClockState, Shaper};

impl Shaper {
    pub fn save(&self) -> stored::Shaper {
        let ClockState { newest, now, wall } = self.clock;
        let mut held = Vec::new();
        for Due { time, number: row, item: HeldRecord { source, line, frame } } in self.held.iter().cloned() {
            held.push(stored::HeldRecord { time, row, source, line, frame });
        }
        stored::Shaper {
            clock: stored::Clock { newest, now, wall },
            leaps: self.leaps.save(),
            held,
            cells: self.program.cells.clone(),
            runs: self.runs.save(),
            expired: self.runs.save_expired(),
            next_trace: self.runs.next_trace,
            stepper: self.stepper.as_ref().map(Stepper::save),
            aggregates: self.save_aggregates(),
        }
    }

    fn save_aggregates(&self) -> stored::Aggregates {
        let mut saved = stored::Aggregates::default();
        for (place, (identity, _)) in self.program.trace_tallies.iter().enumerate() {
            saved.of_traces.push((identity.clone(), self.runs.iter().map(|run| run.tallies[place].save()).collect()));
        }
        for ((identity, _), keyed) in self.program.keyed_tallies.iter().zip(&self.runs.aggregates.keyed) {
            saved.keyed.push(keyed.save(identity));
        }
        saved
    }

    /// `columns` are those of the frame under which it was saved, of which `kept` were kept.
    pub fn restore(&mut self, saved: stored::Shaper, columns: &[String], kept: usize) {
        let stored::Clock { newest, now, wall } = saved.clock;
        self.clock = ClockState { newest, now, wall };
        self.leaps.restore(saved.leaps);
        self.runs.next_trace = saved.next_trace;
        let step_columns = Remap::new(&columns[..kept], &self.program.columns[..self.program.kept]);
        self.stepper = saved.stepper.map(|stepper| Stepper::restore(stepper, &step_columns, self.program.clock.time));
        let frame_columns = Remap::new(columns, &self.program.columns);
        for stored::HeldRecord { time, row, source, line, frame } in saved.held {
            let item = HeldRecord { source, line, frame: frame_columns.apply(&frame) };
            self.held.add(Due { time, number: row, item });
        }
        self.runs.restore_expired(saved.expired);
        let cells = Remap::new(&saved.cells, &self.program.cells);
        // An aggregate that is new to the spec starts from nothing.
        let stored::Aggregates { of_traces, keyed: saved_keyed } = saved.aggregates;
        for (place, run) in saved.runs.into_iter().enumerate() {
            let mut tallies = Vec::new();
            for (identity, method) in &self.program.trace_tallies {
                let known = of_traces.iter().find(|(known, _)| known == identity).and_then(|(_, all)| all.get(place));
                tallies.push(known.cloned().map_or_else(|| Tally::new(*method), Tally::restore));
            }
            let restored = Run::restore(&run, &cells, tallies.into());
            self.runs.restore(&self.program, run.key.into_iter().collect(), restored);
        }
        for ((identity, _), keyed) in self.program.keyed_tallies.iter().zip(&mut self.runs.aggregates.keyed) {
            if let Some(known) = saved_keyed.iter().find(|known| known.identity == *identity) {
                keyed.restore(known.clone());
            }
        }
    }
}
