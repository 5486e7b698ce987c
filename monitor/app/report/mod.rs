//! One self-contained HTML page, which either holds a finished run or asks the daemon that serves it.

mod outline;
mod page;

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;
use hypermon_specs::Spec;
use hypermon_traces::Finding;
pub(crate) use outline::Outline;

use crate::output::json::{self, Entry};
use crate::output::{Printer, Run};

/// The findings of one property that a report holds. The page says when there were more.
pub(crate) const MOST_FINDINGS: u64 = 100_000;
/// The page unpacks this much to open a finding.
const BLOCK_BYTES: usize = 512 << 10;

/// The page that shows a daemon's `v1/verdicts` and `v1/findings`. It carries its own content security policy.
pub(crate) fn live_page(title: &str, spec: &Spec) -> String {
    page::head(&Outline::of_spec(title, spec).live()) + &page::tail()
}

/// Writes the page as findings arrive, in compressed blocks, so that neither side holds them all.
pub(crate) struct Report<W> {
    out: W,
    block: Vec<u8>,
    counts: HashMap<Arc<str>, u64>,
}

impl<W: Write> Report<W> {
    pub fn start(mut out: W, outline: &Outline) -> io::Result<Self> {
        out.write_all(page::head(outline).as_bytes())?;
        Ok(Self { out, block: Vec::new(), counts: HashMap::new() })
    }

    fn write_block(&mut self) -> io::Result<()> {
        if self.block.is_empty() {
            return Ok(());
        }
        let mut packer = GzEncoder::new(Vec::new(), Compression::new(2));
        packer.write_all(&std::mem::take(&mut self.block))?;
        self.out.write_all(page::findings(&packer.finish()?).as_bytes())
    }
}

impl<W: Write> Printer for Report<W> {
    fn finding(&mut self, finding: &Finding, accepted: bool) -> io::Result<()> {
        let count = self.counts.entry(finding.property.clone()).or_default();
        *count += 1;
        if *count <= MOST_FINDINGS {
            json::write_line(&mut self.block, &Entry::Finding { finding, accepted })?;
        }
        if self.block.len() < BLOCK_BYTES { Ok(()) } else { self.write_block() }
    }

    fn finish(&mut self, run: &Run) -> io::Result<()> {
        self.write_block()?;
        self.out.write_all((page::run(run) + &page::tail()).as_bytes())?;
        self.out.flush()
    }
}
