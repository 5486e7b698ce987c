//! Holds the engine to the reference, and checks shaping, plans and saved state.

mod against_reference;
mod aggregates;
mod fast_paths;
pub(crate) mod generate;
mod index_size;
mod leaps;
mod pieces;
mod plans;
mod reference;
mod retention;
mod shaping;
mod timed;
mod waves;

use std::sync::Arc;

use hypermon_outcome::{Finding, Verdict};
use hypermon_specs::{Batch, Spec, Value};

use crate::{Monitor, Options};

pub(crate) const KINDS: &[crate::Appoint] = &[crate::trace_properties];

/// Those of a live monitor, of a replay of a pipe or of files, or of a live monitor that soon drops its indexes.
pub(crate) fn options(choice: usize) -> Options {
    match choice % 4 {
        0 => Options::live([0; 32]),
        1 => Options::replay([0; 32]),
        2 => Options { judging: crate::Judging::AtEnd, ..Options::replay([0; 32]) },
        _ => Options { most_index_bytes: Some(300), ..Options::live([0; 32]) },
    }
}

/// `HYPERMON_SEEDS` multiplies the number of cases.
pub(crate) fn seeds(cases: u64) -> std::ops::Range<u64> {
    0..cases * std::env::var("HYPERMON_SEEDS").map_or(1, |factor| factor.parse().unwrap())
}

pub(crate) type Record = Vec<(&'static str, Value)>;

pub(crate) fn spec(text: &str) -> Arc<Spec> {
    Arc::new(Spec::parse("test.hyper", text).unwrap_or_else(|error| panic!("{error}")))
}

/// Records written as `t=1 x=a; t=2`.
pub(crate) fn records(text: &'static str) -> Vec<Record> {
    let field = |pair: &'static str| pair.split_once('=').map(|(name, value)| (name, Value::parse(value)));
    text.split(';').map(|record| record.split_whitespace().filter_map(field).collect()).collect()
}

fn field(record: &Record, name: &str) -> Value {
    record.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone()).unwrap_or_default()
}

/// A monitor with all that it has found.
pub(crate) struct Session {
    pub(crate) monitor: Monitor,
    pub(crate) findings: Vec<Finding>,
    lines: u64,
}

impl Session {
    pub(crate) fn new(text: &str, options: Options) -> Self {
        Self { monitor: Monitor::new(spec(text), options, KINDS), findings: Vec::new(), lines: 0 }
    }

    pub(crate) fn live(text: &str) -> Self {
        Self::new(text, Options::default())
    }

    pub(crate) fn prepare(&mut self, records: &[Record]) -> crate::Prepared {
        let fields = &self.monitor.spec().fields;
        let values =
            records.iter().flat_map(|record| fields.iter().map(|wanted| field(record, &wanted.path))).collect();
        let lines = (1..=records.len() as u64).map(|line| self.lines + line).collect();
        self.lines += records.len() as u64;
        self.monitor.preparer().prepare(Batch {
            source: "log".into(),
            lines,
            values,
            seen: vec![true; fields.len()],
            ..Batch::default()
        })
    }

    pub(crate) fn push(&mut self, records: &[Record]) -> &mut Self {
        let prepared = self.prepare(records);
        self.monitor.push(prepared);
        self.findings.extend(self.monitor.take_findings());
        self
    }

    fn push_wave<'a>(&mut self, batches: impl Iterator<Item = &'a [Record]>) {
        let mut wave: Vec<_> = batches.map(|records| self.prepare(records)).collect();
        self.monitor.push_wave(&mut wave);
        self.findings.extend(self.monitor.take_findings());
    }

    fn say(&mut self, text: &'static str) -> &mut Self {
        self.push(&records(text))
    }

    fn reload(&mut self, text: &str) -> &mut Self {
        if self.monitor.options.judging != crate::Judging::Promptly {
            self.verdict();
        }
        self.monitor = self.monitor.under(spec(text));
        self
    }

    pub(crate) fn verdict(&mut self) -> Verdict {
        self.monitor.settle();
        self.findings.extend(self.monitor.take_findings());
        self.monitor.verdicts().remove(0)
    }

    pub(crate) fn finish(&mut self) -> Verdict {
        self.monitor.finish();
        self.verdict()
    }
}
