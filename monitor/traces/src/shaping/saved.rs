//! The ordered stage as it is stored.

use hypermon_stored as stored;

use super::identity::Remap;
use super::reorder::{Due, HeldRecord};
use super::run::Run;
use super::stepper::Stepper;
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
            runs: self.runs.iter().map(Run::save).collect(),
            expired: self.runs.save_expired(),
            next_trace: self.runs.next_trace,
            stepper: self.stepper.as_ref().map(Stepper::save),
        }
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
        for run in saved.runs {
            self.runs.restore(Run::restore(run, &cells), self.program.clock.end_after);
        }
    }
}
