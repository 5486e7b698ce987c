//! A batch after the stateless stage: filtered, redacted and cut down to what is still needed.

use std::borrow::Cow;
use std::sync::Arc;

use hypermon_specs::{Rejected, Value};
use hypermon_stored::{self as stored, BatchCounts, Doubts};

use crate::cell::Print;

/// It names its columns, so a monitor for a later version of the spec can take it too.
#[derive(Clone, Debug, Default)]
pub struct Prepared {
    pub(crate) source: Arc<str>,
    /// Per record, its line.
    pub(crate) lines: Vec<u64>,
    /// `None` once the monitor has counted them.
    pub(crate) counts: Option<BatchCounts>,
    /// For the answer to their sender. They are among the counts too.
    pub(crate) unparsed: Vec<Rejected>,
    pub(crate) scopes: Vec<Frames>,
    /// The `$row` of the first record, if it is not to follow those pushed before.
    pub(crate) first_row: Option<u64>,
    /// Whether its lines are those of one message among many, which all begin at 1.
    pub(crate) is_message: bool,
}

/// The records that go on in one scope.
#[derive(Clone, Debug, Default)]
pub(crate) struct Frames {
    pub identity: Arc<str>,
    pub columns: Arc<[String]>,
    /// Per frame, its record.
    pub records: Vec<u32>,
    pub values: Vec<Value>,
    pub doubts: Doubts,
    /// How many frames have been taken.
    pub taken: usize,
    /// One for each value. They mean nothing to another process, which works them out again.
    pub prints: Vec<Print>,
    /// Only a plain program passes echoes on.
    pub wants_echoes: bool,
    /// For each value, whether it is an echo. It is empty until [`Prepared::note_echoes`].
    pub echoes: Vec<bool>,
    /// For the first frames, where the run of each most likely is.
    pub guesses: Vec<u32>,
}

impl Frames {
    pub fn work_out_prints(&mut self) {
        if self.prints.len() != self.values.len() {
            self.prints = self.values.iter().map(Print::of).collect();
        }
    }
}

impl Prepared {
    pub fn source(&self) -> &Arc<str> {
        &self.source
    }

    /// The records that parsed, whether or not a scope kept them.
    pub fn records(&self) -> usize {
        self.lines.len()
    }

    /// The lines that did not parse.
    pub fn unparsed(&self) -> &[Rejected] {
        &self.unparsed
    }

    /// For a source that is no input of its own, and so need not have every field: a file of code that logs, say.
    pub fn count_as_part_of(&mut self, input: &Arc<str>) {
        self.counts.iter_mut().for_each(|counts| counts.input = input.clone());
    }

    /// An *echo* is a value too long for a cell that the frame before has too, in the same column. Noting them spares the
    /// monitor's thread their look-ups.
    pub fn note_echoes(&mut self) {
        for frames in self.scopes.iter_mut().filter(|frames| frames.wants_echoes) {
            let Frames { values, prints, columns, .. } = &*frames;
            let mut echoes = vec![false; prints.len()];
            for (above, place) in (columns.len()..prints.len()).enumerate() {
                echoes[place] =
                    !prints[place].is_exact() && prints[place] == prints[above] && values[place] == values[above];
            }
            frames.echoes = echoes;
        }
    }

    /// A copy without the frames that a monitor has taken, which it can go on with after a restart.
    pub fn rest(&self) -> Self {
        let mut rest = self.clone();
        for frames in &mut rest.scopes {
            let taken = std::mem::take(&mut frames.taken);
            frames.records.drain(..taken);
            frames.values.drain(..taken * frames.columns.len());
            frames.prints.clear();
            frames.echoes.clear();
            frames.guesses.clear();
        }
        rest
    }

    /// An estimate of the memory that it takes.
    pub fn bytes(&self) -> usize {
        let values = self.scopes.iter().flat_map(|frames| &frames.values);
        let text = |value: &Value| if let Value::Text(text) = value { text.len() } else { 0 };
        size_of_val(&self.lines[..]) + values.map(|value| size_of::<(Value, Print)>() + text(value)).sum::<usize>()
    }

    pub fn of_message(self) -> Self {
        Self { is_message: true, ..self }
    }

    /// Gives the records of a message their `$row` as their position, which tells them from those of other messages.
    pub fn cite_from(&mut self, first_row: u64) {
        if std::mem::take(&mut self.is_message) {
            self.lines.iter_mut().zip(first_row..).for_each(|(line, row)| *line = row);
        }
    }

    pub fn save(&self) -> stored::Batch<'_> {
        let mut scopes = Vec::new();
        for frames in &self.scopes {
            scopes.push(stored::Frames {
                identity: frames.identity.clone(),
                columns: frames.columns.clone(),
                records: Cow::Borrowed(&frames.records),
                values: Cow::Borrowed(&frames.values),
                doubts: Cow::Borrowed(&frames.doubts),
                taken: frames.taken,
            });
        }
        let counts = Cow::Borrowed(&self.counts);
        let lines = Cow::Borrowed(&self.lines[..]);
        stored::Batch { source: self.source.clone(), lines, counts, scopes, first_row: self.first_row }
    }

    pub fn restore(saved: stored::Batch<'_>) -> Self {
        let mut scopes = Vec::new();
        for frames in saved.scopes {
            scopes.push(Frames {
                identity: frames.identity,
                columns: frames.columns,
                records: frames.records.into_owned(),
                values: frames.values.into_owned(),
                doubts: frames.doubts.into_owned(),
                taken: frames.taken,
                ..Frames::default()
            });
        }
        Self {
            source: saved.source,
            lines: saved.lines.into_owned(),
            counts: saved.counts.into_owned(),
            unparsed: Vec::new(),
            scopes,
            first_row: saved.first_row,
            is_message: false,
        }
    }
}

/// As [`stored::PackedBatch`].
impl serde::Serialize for Prepared {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.save().pack().serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for Prepared {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let batch = stored::PackedBatch::deserialize(deserializer)?.unpack();
        batch.map(Self::restore).ok_or_else(|| serde::de::Error::custom("a batch is damaged"))
    }
}
