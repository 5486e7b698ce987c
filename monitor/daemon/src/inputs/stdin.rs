//! Reads lines from standard input.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hypermon_adapters::{LineDecoder, MAX_RECORD_BYTES};
use hypermon_server::handle::{Handle, Submission};
use hypermon_specs::{Batch, Rejected};
use tokio_util::sync::CancellationToken;

use super::{Pipeline, on_thread};

const NAME: &str = "<stdin>";
const BUFFER_BYTES: usize = 256 << 10;
/// A read cannot be interrupted, so after a stop the thread gets this long to empty the pipe.
const DRAIN_TIME: Duration = Duration::from_millis(250);

pub(crate) async fn read(handle: Handle, stopping: CancellationToken) -> Result<()> {
    tokio::select! {
        outcome = on_thread(move || read_lines(BufReader::with_capacity(BUFFER_BYTES, io::stdin()), handle)) => outcome,
        () = async { stopping.cancelled().await; tokio::time::sleep(DRAIN_TIME).await } => Ok(()),
    }
}

fn read_lines(mut input: BufReader<impl Read>, handle: Handle) -> Result<()> {
    let mut reading = handle.reading();
    let mut decoder = LineDecoder::new(&reading.request, NAME)?;
    let (mut pipeline, mut lines, mut line) = (Pipeline::new(handle.clone()), Vec::new(), 1);
    // The first lines, from which the decoder for a reloaded spec learns the format and the header.
    let mut opening = Vec::new();
    loop {
        let fits = next_lines(&mut input, &mut lines).context("cannot read standard input")?;
        let mut batches = Vec::new();
        if !Arc::ptr_eq(&reading, &handle.reading()) {
            batches.push(reading.preparer.prepare(decoder.finish()));
            reading = handle.reading();
            decoder = LineDecoder::new(&reading.request, NAME)?;
            decoder.push(&opening, 1);
            decoder.finish();
        }
        let batch = match (fits, lines.is_empty()) {
            (false, _) => too_long(line),
            (true, true) => decoder.finish(),
            (true, false) => decoder.push(&lines, line),
        };
        batches.push(reading.preparer.prepare(batch));
        if !pipeline.submit(Submission { batches, ..Submission::default() }) || lines.is_empty() {
            return Ok(());
        }
        if fits && opening.len() < BUFFER_BYTES {
            opening.extend_from_slice(&lines);
        }
        line += (memchr::memchr_iter(b'\n', &lines).count() as u64).max(1);
    }
}

/// Waits for a line, and takes with it the whole lines that have come too. Returns whether it is within the limit.
fn next_lines(input: &mut BufReader<impl Read>, lines: &mut Vec<u8>) -> io::Result<bool> {
    lines.clear();
    input.by_ref().take(MAX_RECORD_BYTES as u64).read_until(b'\n', lines)?;
    if lines.len() == MAX_RECORD_BYTES && !lines.ends_with(b"\n") {
        return input.skip_until(b'\n').map(|_| false);
    }
    let whole = memchr::memrchr(b'\n', input.buffer()).map_or(0, |last| last + 1);
    lines.extend_from_slice(&input.buffer()[..whole]);
    input.consume(whole);
    Ok(true)
}

fn too_long(line: u64) -> Batch {
    let reason = format!("this record is longer than the limit of {} MiB", MAX_RECORD_BYTES >> 20);
    Batch { source: NAME.into(), rejected: vec![Rejected { line, reason }], ..Batch::default() }
}
