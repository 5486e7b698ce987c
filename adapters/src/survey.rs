//! A look at the first records of a source, with every field that they have.

use hypermon_specs::{Batch, Format, Input, TIME};

use crate::names::Noted;
use crate::{Error, Request, Source};

const RECORDS_FOR_NAMES: usize = 2_000;
/// Very wide records get a shorter sample.
const MAX_VALUES: usize = 4_000_000;

pub struct Survey {
    pub format: Format,
    /// In order of first appearance.
    pub fields: Vec<String>,
    pub records: Batch,
    /// `$time` alone, apart from the records, so that a time that cannot be read hides no field.
    pub times: Batch,
    /// Whether the records are all that the source has.
    pub complete: bool,
}

impl Survey {
    /// Reads about `limit` records, several times over, so the source must not be a pipe.
    pub fn of(source: &Source, input: &Input, limit: usize) -> Result<Self, Error> {
        let fields = field_names(source, input, limit)?;
        let limit = limit.min(MAX_VALUES / fields.len().max(1));
        let (format, records, complete) = first_records(source, &Request::new(input, &fields), limit)?;
        let (_, times, _) = quietly(|| first_records(source, &Request::new(input, &[TIME.into()]), limit))?;
        Ok(Self { format, fields, records, times, complete })
    }
}

/// The fields of a file's first records; none for a pipe or a file that cannot be read.
pub fn sample_field_names(source: &Source, input: &Input) -> Vec<String> {
    source.size().and_then(|_| field_names(source, input, RECORDS_FOR_NAMES).ok()).unwrap_or_default()
}

/// The fields in about the first `limit` records, and whether all of those were looked at: past the first chunks, only
/// some are. No source may be a pipe.
pub fn spaced_field_names(sources: &[Source], input: &Input, limit: usize) -> Result<(Vec<String>, bool), Error> {
    const FIRST_CHUNKS: usize = 100;
    const SPACING: usize = 25;
    let noted = Noted::default();
    let request = Request::noting(input, &[], Some(noted.clone()));
    let (mut chunks, mut records, mut records_per_chunk, mut complete) = (0, 0, 0, true);
    quietly(|| {
        for source in sources {
            for (place, chunk) in source.open(&request)?.enumerate() {
                let chunk = chunk?;
                if records > limit {
                    return Ok(());
                } else if chunks < FIRST_CHUNKS || place % SPACING == 0 {
                    let batch = chunk.decode();
                    records_per_chunk = batch.lines.len() + batch.rejected.len();
                } else {
                    complete = false;
                }
                chunks += 1;
                records += records_per_chunk;
            }
        }
        Ok::<_, Error>(())
    })?;
    Ok((noted.in_order().into_iter().filter(|name| name != TIME).collect(), complete))
}

/// The fields of all records, in order of first appearance. No source may be a pipe.
pub fn all_field_names(sources: &[Source], input: &Input) -> Result<Vec<String>, Error> {
    let noted = Noted::default();
    let request = Request::noting(input, &[], Some(noted.clone()));
    for source in sources {
        quietly(|| source.open(&request)?.try_for_each(|chunk| chunk.map(|chunk| drop(chunk.decode()))))?;
    }
    Ok(noted.in_order().into_iter().filter(|name| name != TIME).collect())
}

fn field_names(source: &Source, input: &Input, limit: usize) -> Result<Vec<String>, Error> {
    let noted = Noted::default();
    let request = Request::noting(input, &[], Some(noted.clone()));
    quietly(|| first_records(source, &request, limit))?;
    Ok(noted.in_order().into_iter().filter(|name| name != TIME).collect())
}

/// Only one reading of a source gives its warnings.
pub fn quietly<T>(read: impl FnOnce() -> T) -> T {
    tracing::subscriber::with_default(tracing::subscriber::NoSubscriber::new(), read)
}

fn first_records(source: &Source, request: &Request, limit: usize) -> Result<(Format, Batch, bool), Error> {
    let mut reader = source.open(request)?;
    let mut all = Batch { source: source.name().clone(), seen: vec![false; request.0.requested], ..Batch::default() };
    while all.lines.len() + all.rejected.len() < limit {
        let Some(chunk) = reader.next() else { return Ok((reader.format().clone(), all, true)) };
        let batch = chunk?.decode();
        all.lines.extend(batch.lines);
        all.values.extend(batch.values);
        all.rejected.extend(batch.rejected);
        all.seen.iter_mut().zip(batch.seen).for_each(|(all, seen)| *all |= seen);
    }
    Ok((reader.format().clone(), all, reader.next().is_none()))
}
