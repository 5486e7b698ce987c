//! Tests through the crate's public API.

#[cfg(feature = "parquet")]
mod columnar;
mod damage;
mod files;
mod formats;
mod json;
mod lists;
mod logs;
mod spellings;
mod stated;
mod tables;
mod tail;
mod tracks;

use hypermon_adapters::{Error, Request, Source};
use hypermon_specs::{Batch, Format, Input};

/// How many seeds a random test tries; `HYPERMON_FUZZ_ROUNDS` sets another number.
fn rounds(usual: u64) -> u64 {
    std::env::var("HYPERMON_FUZZ_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}

fn request(format: Option<Format>, fields: &str) -> Request {
    let fields: Vec<String> = fields.split(',').map(String::from).collect();
    Request::new(&Input { format, ..Input::default() }, &fields)
}

/// `line: value|value` for each record, then `line! reason` for each rejection.
fn show(batches: impl IntoIterator<Item = Batch>) -> Vec<String> {
    let (mut records, mut rejections) = (Vec::new(), Vec::new());
    for batch in batches {
        assert_eq!(batch.values.len(), batch.lines.len() * batch.seen.len());
        for (line, values) in batch.lines.iter().zip(batch.values.chunks(batch.seen.len())) {
            records.push(format!(
                "{line}: {}",
                values.iter().map(|value| value.to_string()).collect::<Vec<_>>().join("|")
            ));
        }
        rejections.extend(batch.rejected.iter().map(|rejected| format!("{}! {}", rejected.line, rejected.reason)));
    }
    [records, rejections].concat()
}

fn decode(source: &Source, request: &Request) -> Result<Vec<String>, Error> {
    Ok(show(source.open(request)?.map(|chunk| Ok(chunk?.decode())).collect::<Result<Vec<_>, Error>>()?))
}

/// Reads text as a file of this name, with no format named.
fn try_read(name: &str, bytes: impl AsRef<[u8]>, fields: &str) -> Result<Vec<String>, String> {
    decode(&Source::from_bytes(name, bytes.as_ref()), &request(None, fields)).map_err(|error| error.to_string())
}

fn read(name: &str, bytes: impl AsRef<[u8]>, fields: &str) -> Vec<String> {
    try_read(name, bytes, fields).unwrap()
}

fn without_lines(records: Vec<String>) -> Vec<String> {
    records.iter().map(|record| record.split_once(": ").map_or(&record[..], |(_, values)| values).into()).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}
