//! JSON Lines, as `docs/output.schema.json` describes them.

use std::io::{self, Write};

use hypermon_outcome::Finding;
use serde::Serialize;

use super::{Printer, Run, Tally, is_default};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Entry<'a> {
    Finding {
        #[serde(flatten)]
        finding: &'a Finding,
        #[serde(skip_serializing_if = "is_default")]
        accepted: bool,
    },
    Verdict(&'a Tally),
}

pub fn write_line(out: &mut impl Write, entry: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, entry)?;
    out.write_all(b"\n")
}

pub struct JsonLines<W>(pub W);

impl<W: Write> Printer for JsonLines<W> {
    fn finding(&mut self, finding: &Finding, accepted: bool) -> io::Result<()> {
        write_line(&mut self.0, &Entry::Finding { finding, accepted })
    }

    fn keeps_history(&self) -> bool {
        true
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }

    fn finish(&mut self, run: &Run) -> io::Result<()> {
        run.tallies.iter().try_for_each(|tally| write_line(&mut self.0, &Entry::Verdict(tally)))?;
        self.0.flush()
    }
}
