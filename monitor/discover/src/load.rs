//! Reads the sources into a table, within limits that it reports.

use anyhow::{Result, bail};
use crossbeam_channel::{Sender, bounded};
use hypermon_adapters::{Error, Request, Source, Survey, quietly, spaced_field_names};
use hypermon_inspect::Profile;
use hypermon_output::words::{counted, number};
use hypermon_specs::{Batch, Format, Input};
use rayon::prelude::*;

use crate::lists::listed;
use crate::table::{Code, Dictionary, Row, Table};

pub(crate) const MOST_FIELDS: usize = 120;
pub(crate) const MOST_RECORDS: usize = 2_000_000;
const MOST_CELLS: usize = 36_000_000;
/// For the distinct values of all fields together.
const MOST_VALUE_BYTES: usize = 450 << 20;
const RECORDS_FOR_NESTING: usize = 1_000;
const BATCHES_AT_ONCE: usize = 8;

struct Growing {
    name: String,
    /// Its place in each record of a batch.
    place: usize,
    dictionary: Dictionary,
    codes: Vec<Code>,
}

struct Loader<'a> {
    table: Table,
    columns: Vec<Growing>,
    width: usize,
    most_records: usize,
    secret: Option<&'a str>,
    unparsed: u64,
    first_unparsed: Option<String>,
    too_large: Vec<String>,
    /// Where the first record past the limit stands.
    stopped_at: Option<String>,
}

/// How to read the sources so that what their messages hold becomes fields too.
pub(crate) fn input_for(sources: &[Source], format: Option<Format>) -> Result<Input, Error> {
    let mut input = Input { format, ..Input::default() };
    if let Some(first) = sources.iter().find(|source| source.size() != Some(0)) {
        let survey = quietly(|| Survey::of(first, &input, RECORDS_FOR_NESTING))?;
        input.nested = Profile::new(&survey, Vec::new()).structured_fields();
    }
    Ok(input)
}

/// What to read of the sources.
pub(crate) struct Extent<'a> {
    pub input: Input,
    pub most_records: usize,
    /// This field is kept whatever the limits.
    pub secret: Option<&'a str>,
}

pub(crate) fn read(
    sources: &[Source],
    extent: Extent<'_>,
    notes: &mut Vec<String>,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Table> {
    let names = field_names(sources, &extent, notes)?;
    let request = Request::new(&extent.input, &names);
    let mut loader = Loader::new(extent, names);
    std::thread::scope(|scope| {
        let (sender, lots) = bounded(1);
        let reading = scope.spawn(|| decode(sources, &request, sender, progress));
        for lot in lots {
            loader.add(lot);
            if loader.stopped_at.is_some() {
                break;
            }
        }
        reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    loader.finish(notes)
}

fn field_names(sources: &[Source], extent: &Extent, notes: &mut Vec<String>) -> Result<Vec<String>> {
    let (mut names, surveyed_all) = spaced_field_names(sources, &extent.input, extent.most_records)?;
    if !surveyed_all {
        notes.push("Field names were taken from a sample of the records, so a very rare field may be left out.".into());
    }
    // A spec would take these for its built-in fields.
    names.retain(|name| !name.starts_with('$'));
    if names.len() > MOST_FIELDS {
        names.sort_by_key(|name| Some(name.as_str()) != extent.secret);
        let rest = names.split_off(MOST_FIELDS);
        notes.push(format!("Only the first {MOST_FIELDS} fields were read, and not {}.", listed(&rest)));
    }
    Ok(names)
}

/// Ends early if nobody listens any more.
fn decode(
    sources: &[Source],
    request: &Request,
    lots: Sender<Vec<Batch>>,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<(), Error> {
    for source in sources {
        let mut reader = source.open(request)?;
        loop {
            let chunks = reader.by_ref().take(BATCHES_AT_ONCE).collect::<Result<Vec<_>, _>>()?;
            if chunks.is_empty() {
                break;
            }
            progress(chunks.iter().map(|chunk| chunk.bytes_on_disk()).sum());
            if lots.send(chunks.into_par_iter().map(|chunk| chunk.decode()).collect()).is_err() {
                return Ok(());
            }
        }
    }
    Ok(())
}

impl<'a> Loader<'a> {
    fn new(Extent { input, most_records, secret }: Extent<'a>, names: Vec<String>) -> Self {
        let start = |(place, name)| Growing { name, place, dictionary: Dictionary::default(), codes: Vec::new() };
        Self {
            table: Table { input, columns: Vec::new(), files: Vec::new(), lines: Vec::new() },
            width: names.len(),
            most_records: most_records.min(MOST_CELLS / names.len().max(1)),
            columns: names.into_iter().enumerate().map(start).collect(),
            secret,
            unparsed: 0,
            first_unparsed: None,
            too_large: Vec::new(),
            stopped_at: None,
        }
    }

    fn add(&mut self, mut lot: Vec<Batch>) {
        for batch in &mut lot {
            self.place(batch);
        }
        let width = self.width;
        self.columns.par_iter_mut().for_each(|column| {
            for record in lot.iter().flat_map(|batch| batch.values.chunks_exact(width)) {
                column.codes.push(column.dictionary.code(&record[column.place]));
            }
        });
        while self.columns.iter().map(|column| column.dictionary.bytes()).sum::<usize>() > MOST_VALUE_BYTES {
            let others = (0..self.columns.len()).filter(|&at| Some(self.columns[at].name.as_str()) != self.secret);
            let largest = others.max_by_key(|&at| self.columns[at].dictionary.bytes()).unwrap_or(0);
            self.too_large.push(self.columns.remove(largest).name);
        }
    }

    /// Notes where the batch's records stand, and drops those past the limit.
    fn place(&mut self, batch: &mut Batch) {
        let records = self.table.records();
        let room = self.most_records - records;
        if let Some(line) = batch.lines.get(room) {
            self.stopped_at.get_or_insert(format!("{}:{line}", batch.source));
            batch.lines.truncate(room);
            batch.values.truncate(room * self.width);
        }
        if self.table.files.last().is_none_or(|(name, _)| *name != batch.source) {
            self.table.files.push((batch.source.clone(), Row::new(records)));
        }
        self.table.lines.extend(&batch.lines);
        self.unparsed += batch.rejected.len() as u64;
        if let Some(first) = batch.rejected.first() {
            self.first_unparsed.get_or_insert(format!("{}:{}: {}", batch.source, first.line, first.reason));
        }
    }

    fn finish(mut self, notes: &mut Vec<String>) -> Result<Table> {
        match (self.table.records(), &self.first_unparsed) {
            (0, Some(first)) => bail!("no line parses, so nothing was searched\n{first}\n`--input` names the format"),
            (0, None) => bail!("the input holds no records, so nothing was searched"),
            (_, Some(first)) => {
                notes.push(format!("{} did not parse; the first is {first}.", counted(self.unparsed, "line")))
            }
            (_, None) => {}
        }
        if let Some(place) = &self.stopped_at {
            let most = number(self.most_records as u64);
            notes.push(format!("Only the first {most} records were read, and nothing from {place} on."));
        }
        if !self.too_large.is_empty() {
            notes.push(format!("Left out for having too many different values: {}.", listed(&self.too_large)));
        }
        let close = |column: Growing| column.dictionary.into_column(column.name, column.codes);
        self.table.columns = self.columns.into_par_iter().map(close).collect();
        Ok(self.table)
    }
}
