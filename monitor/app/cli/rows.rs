//! Writes the records of the traces that violate a property, or of the others, with all their columns.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use hypermon_adapters::{Request, Source, all_field_names, quietly};
use hypermon_core::Monitor;
use hypermon_outcome::{Finding, Kind};
use hypermon_output::csv::{Sheet, cell};
use hypermon_output::words::counted;
use hypermon_specs::{Input, Spec};

#[derive(Args)]
#[command(next_help_heading = "Results")]
pub(super) struct RowFiles {
    /// Write the records of the traces that violate a property, with all their columns.
    #[arg(long, value_name = "FILE.csv", value_parser = csv_path)]
    write_involved: Option<PathBuf>,
    /// Write the records of the other traces.
    #[arg(long, value_name = "FILE.csv", value_parser = csv_path)]
    write_remaining: Option<PathBuf>,
}

fn csv_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("csv")) {
        Ok(path)
    } else {
        Err("its name ends in .csv")
    }
}

/// Where a record belongs. One that belongs to both is involved.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Remaining,
    Involved,
}

pub(super) struct Rows {
    files: Vec<(Side, PathBuf)>,
    /// The numbers of the violating traces of each property.
    violators: HashMap<Arc<str>, HashSet<u64>>,
}

impl RowFiles {
    /// `None` if no file is asked for.
    pub fn plan(self, spec: &Spec, sources: &[Source]) -> Result<Option<Rows>> {
        let mut files = Vec::new();
        files.extend(self.write_involved.map(|path| (Side::Involved, path)));
        files.extend(self.write_remaining.map(|path| (Side::Remaining, path)));
        if files.is_empty() {
            return Ok(None);
        }
        let judges_traces =
            |name: &String| spec.scopes.iter().flat_map(|scope| &scope.properties).any(|it| it.name == *name);
        if let Some(name) = spec.order.iter().find(|name| !judges_traces(name)) {
            bail!(
                "`{name}` is statistical or about a model, so it does not sort rows into involved and remaining ones"
            );
        }
        if let Some(pipe) = sources.iter().find(|source| source.size().is_none()) {
            bail!("writing rows reads the input again, so {} must be a file", pipe.name());
        }
        let read =
            sources.iter().map(|source| Path::new(&**source.name())).chain(spec.tables.iter().map(|it| &*it.path));
        let mut taken: HashSet<PathBuf> = read.map(one_name).collect();
        for (_, path) in &files {
            ensure!(taken.insert(one_name(path)), "{} is read or written already; name another file", path.display());
        }
        Ok(Some(Rows { files, violators: HashMap::new() }))
    }
}

fn one_name(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.into())
}

impl Rows {
    pub fn note(&mut self, finding: &Finding) {
        // The partners in a counting finding need not fail themselves.
        let count = match finding.kind {
            Kind::Forall => finding.witness.len(),
            Kind::Counting => 1,
            _ => 0,
        };
        let violators = self.violators.entry(finding.property.clone()).or_default();
        violators.extend(finding.witness.iter().take(count).map(|trace| trace.trace));
    }

    fn sides(&self, monitor: &Monitor) -> HashMap<(Arc<str>, u64), Side> {
        let mut sides = HashMap::new();
        for (place, scope) in monitor.spec().scopes.iter().enumerate() {
            let sets: Vec<_> = scope.properties.iter().filter_map(|it| self.violators.get(it.name.as_str())).collect();
            monitor.for_each_event(place, |trace, file, line| {
                let side = if sets.iter().any(|set| set.contains(&trace.0)) { Side::Involved } else { Side::Remaining };
                let known = sides.entry((file.clone(), line)).or_insert(side);
                *known = side.max(*known);
            });
        }
        sides
    }

    pub fn write(&self, monitor: &Monitor, sources: &[Source]) -> Result<()> {
        if let Some(verdict) = monitor.verdicts().iter().find(|verdict| verdict.gave_up.is_some()) {
            bail!("no rows are written, since the check of `{}` gave up", verdict.property);
        }
        let spec = monitor.spec();
        let (secret, columns): (Vec<_>, Vec<_>) =
            all_field_names(sources, &spec.input)?.into_iter().partition(|name| spec.secrets.cover(name));
        if !secret.is_empty() {
            tracing::info!("the rows leave out what `redact` covers: {}", secret.join(", "));
        }
        ensure!(!columns.is_empty(), "no rows are written, since no column is left");
        let request = Request::new(&Input { as_text: columns.clone(), ..spec.input.clone() }, &columns);
        let sides = self.sides(monitor);
        for (side, path) in &self.files {
            let wanted = |file: &Arc<str>, line| sides.get(&(file.clone(), line)).map(|known| known == side);
            let written = quietly(|| write_file(path, sources, (&request, &columns), wanted));
            let counts = written.with_context(|| format!("cannot write {}", path.display()))?;
            tracing::info!("wrote {} to {}", counted(counts.written, "row"), path.display());
            if counts.in_no_trace > 0 {
                tracing::info!(
                    "{} in no trace went unchecked, and into no file",
                    counted(counts.in_no_trace, "record")
                );
            }
            if counts.sharing_a_line > 0 && !self.violators.is_empty() {
                tracing::warn!("records that begin on one line go together, so some involved rows may be sound");
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Counts {
    written: u64,
    in_no_trace: u64,
    sharing_a_line: u64,
}

/// `wanted` gives `None` for a record that is in no trace.
fn write_file(
    path: &Path,
    sources: &[Source],
    (request, columns): (&Request, &[String]),
    wanted: impl Fn(&Arc<str>, u64) -> Option<bool>,
) -> Result<Counts> {
    let mut sheet = Sheet::new(BufWriter::new(File::create(path)?));
    let mut counts = Counts::default();
    sheet.row(columns)?;
    for source in sources {
        for chunk in source.open(request)? {
            let batch = chunk?.decode();
            counts.sharing_a_line += batch.lines.array_windows().filter(|[line, next]| line == next).count() as u64;
            for (values, &line) in batch.values.chunks_exact(columns.len()).zip(&batch.lines) {
                match wanted(&batch.source, line) {
                    Some(true) => {
                        sheet.row(values.iter().map(cell))?;
                        counts.written += 1;
                    }
                    Some(false) => {}
                    None => counts.in_no_trace += 1,
                }
            }
        }
    }
    sheet.flush()?;
    Ok(counts)
}
