//! Reads the tables that a spec joins, and reads them again when their files change.

use std::io;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hypermon_adapters::{CHUNK_BYTES, Chunk, Error, Reader, Request, Source, discover, sample_field_names};
use hypermon_specs::{Batch, Diagnostic, Field, Input, Rows, Spec, Table, nearest};
use hypermon_traces::Crew;

/// A changed file is read once it has looked the same twice, so that one that is still being written is not.
const LOOK_EVERY: Duration = Duration::from_millis(250);

const CHUNKS_PER_THREAD: usize = 2;

/// What tells one version of a file from the next. `None` while there is no such file.
type Stamp = Option<(u64, SystemTime)>;

/// What becomes of a table whose file has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnChange {
    ReadAgain,
    /// The nodes of a cluster could not all change their rows between the same two events.
    Warn,
}

/// The tables of a spec, as they were read.
pub struct Tables(Vec<Stamps>);

struct Stamps {
    read: Stamp,
    last_seen: Stamp,
}

impl Tables {
    /// Hands each table its rows.
    pub fn read(spec: &Spec, crew: &Crew) -> Result<Self> {
        let mut all = Vec::new();
        for table in &spec.tables {
            let stamp = stamp(table);
            table.replace_rows(read_rows(table, &spec.input, crew)?);
            all.push(Stamps { read: stamp, last_seen: stamp });
        }
        Ok(Self(all))
    }

    /// Watches their files, on a thread that ends with the last copy of the spec.
    pub fn follow(mut self, spec: &Spec, on_change: OnChange) -> io::Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let spec = spec.clone();
        let follow = move || {
            while spec.tables[0].has_other_copies() {
                self.look(&spec, on_change);
                std::thread::sleep(LOOK_EVERY);
            }
        };
        std::thread::Builder::new().name("tables".into()).spawn(follow).map(drop)
    }

    fn look(&mut self, spec: &Spec, on_change: OnChange) {
        for (table, stamps) in spec.tables.iter().zip(&mut self.0) {
            let now = stamp(table);
            let is_still = std::mem::replace(&mut stamps.last_seen, now) == now;
            if !is_still || stamps.read == now {
                continue;
            }
            if on_change == OnChange::Warn {
                stamps.read = now;
                tracing::warn!(
                    "the table `{}` has changed, but a cluster keeps the rows that it began with",
                    table.name
                );
                continue;
            }
            let rows = read_rows(table, &spec.input, &Crew::new(1));
            if stamp(table) != now {
                continue;
            }
            stamps.read = now;
            match rows {
                Ok(rows) => {
                    table.replace_rows(rows);
                    tracing::info!("read the table `{}` again", table.name);
                }
                Err(error) => {
                    let cause = error
                        .downcast_ref()
                        .map_or_else(|| format!("{error:#}"), |cause: &Diagnostic| cause.message.clone());
                    tracing::warn!("the table `{}` keeps its old rows: {cause}", table.name);
                }
            }
        }
    }
}

fn stamp(table: &Table) -> Stamp {
    let file = table.path.metadata().ok()?;
    Some((file.len(), file.modified().ok()?))
}

fn read_rows(table: &Table, input: &Input, crew: &Crew) -> Result<Rows> {
    let input = table.input(input);
    let columns: Vec<String> = table.columns.iter().map(|column| column.path.clone()).collect();
    let request = Request::new(&input, &columns);
    let source = open(table, &request)?;
    let file = source.name();
    let key = &columns[0];

    let mut values = Vec::new();
    let mut lines = Vec::new();
    let mut keyless_lines = Vec::new();
    let mut seen = vec![false; columns.len()];
    for batch in decode(source.open(&request)?, crew) {
        let mut batch = batch?;
        if let Some(bad) = batch.rejected.first() {
            bail!("{file}:{}: this row of the table `{}` does not parse: {}", bad.line, table.name, bad.reason);
        }
        if values.is_empty() {
            // Growing step by step would touch twice the memory. Room that stays empty costs nothing.
            let chunks = source.size().unwrap_or(0) as usize / CHUNK_BYTES + 1;
            _ = values.try_reserve(2 * chunks * batch.values.len());
        }
        seen.iter_mut().zip(&batch.seen).for_each(|(seen, here)| *seen |= here);
        for (row, &line) in batch.values.chunks_exact_mut(columns.len()).zip(&batch.lines) {
            if row[0].is_null() {
                keyless_lines.push(line);
            } else {
                values.extend(row.iter_mut().map(std::mem::take));
                lines.push(line);
            }
        }
    }
    let has_rows = lines.len() + keyless_lines.len() > 0;
    if let Some((column, _)) =
        table.columns.iter().zip(seen).find(|(column, seen)| has_rows && !seen && !column.optional)
    {
        return Err(no_such_column(table, column, &sample_field_names(&source, &input)).into());
    }
    if let [first, ..] = keyless_lines[..] {
        let count = keyless_lines.len();
        tracing::warn!("{file}:{first}: a row with no `{key}` matches no record; the table has {count} of them");
    }
    Rows::new(table, values).map_err(|numbers| {
        let [earlier, line] = numbers.map(|number| lines[number]);
        anyhow!("{file}:{line}: this row has the same `{key}` as line {earlier}, and a key may stand in only one row")
    })
}

fn decode(mut chunks: Reader, crew: &Crew) -> impl Iterator<Item = Result<Batch, Error>> {
    let next_batches = move || {
        let some: Vec<_> = chunks.by_ref().take(CHUNKS_PER_THREAD * crew.threads()).collect();
        Some(crew.map(some, |chunk| chunk.map(Chunk::decode))).filter(|batches| !batches.is_empty())
    };
    std::iter::from_fn(next_batches).flatten()
}

fn open(table: &Table, request: &Request) -> Result<Source> {
    let path = table.path.display();
    let file = table.path.metadata().map_err(|cause| {
        Diagnostic::new(format!("cannot read {path}: {cause}"), table.span.clone())
            .with_help("the path is relative to this file")
    })?;
    ensure!(file.is_file(), "the table {path} is not a plain file");
    // That is how a file looks between being opened for writing and being written.
    ensure!(file.len() > 0, "the table {path} is an empty file; one with no rows has its header, or `[]`");
    discover(std::slice::from_ref(&table.path), request)?.pop().with_context(|| format!("cannot read {path}"))
}

fn no_such_column(table: &Table, column: &Field, known: &[String]) -> Diagnostic {
    let help = match nearest(&column.path, known.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("`hypermon inspect {}` lists its columns", table.path.display()),
    };
    Diagnostic::new(format!("{} has no column `{}`", table.path.display(), column.path), column.span.clone())
        .with_help(help)
}
