//! Where the findings and verdicts of a replay go: standard output, a report and a baseline.

use std::collections::HashMap;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, ValueEnum};
use hypermon_outcome::{Finding, Kind, Verdict};
use hypermon_output::csv::Csv;
use hypermon_output::json::JsonLines;
use hypermon_output::text::{Showing, Terminal};
use hypermon_output::{Printer, Run, Tally, words};
use hypermon_problems::Ledger;
use hypermon_report::baseline::{Baseline, Terms};
use hypermon_report::html::{self, Report};
use hypermon_report::junit::Junit;
use hypermon_report::open_findings::OpenFindings;
use hypermon_report::outline::Outline;
use hypermon_report::sarif::Sarif;
use hypermon_specs::Spec;

use super::Status;

#[derive(Args)]
#[command(next_help_heading = "Results")]
pub(super) struct Destinations {
    /// What to write to standard output.
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t = Format::Text)]
    output: Format,
    /// How many findings of each property to show; JSON and CSV have them all [default: one for each problem; 3 in JUnit, 1000 in SARIF].
    #[arg(long, value_name = "N")]
    show: Option<u64>,
    /// Also write one self-contained page.
    #[arg(long, value_name = "FILE.html", value_parser = html::html_path)]
    report: Option<PathBuf>,
    /// Fail only on findings that this file does not accept.
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept this run's findings, and write them to a file for `--baseline`.
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
    /// Why the new entries of that file are accepted.
    #[arg(long, value_name = "TEXT", requires = "write_baseline")]
    reason: Option<String>,
    /// The last day on which they are, such as 2030-06-30. It renews expired entries too.
    #[arg(long, value_name = "DATE", requires = "write_baseline")]
    expires: Option<jiff::civil::Date>,
    /// End with status 2 if nothing is violated, but a verdict has a concern.
    #[arg(long)]
    deny_concerns: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// The first findings with their traces side by side, then the verdicts.
    Text,
    /// JSON Lines: findings as they are decided, then one verdict per property.
    Json,
    /// JUnit XML: one test case per property.
    Junit,
    /// SARIF 2.1.0: one result per finding.
    Sarif,
    /// A table for a spreadsheet: a row for each trace of a finding, then the verdicts.
    Csv,
}

pub(super) struct Results {
    /// The report comes first, so that it is whole even if standard output is closed before the verdicts.
    printers: Vec<Box<dyn Printer + Send>>,
    baseline: Option<Baseline>,
    new_baseline: Option<PathBuf>,
    deny_concerns: bool,
    accepted: HashMap<Arc<str>, u64>,
    /// The same, for each problem.
    accepted_of_problems: HashMap<Arc<str>, u64>,
    open_findings: OpenFindings,
    spec: Arc<Spec>,
}

impl Destinations {
    pub fn is_text(&self) -> bool {
        self.output == Format::Text
    }

    pub fn shows_checksums(&self) -> bool {
        self.report.is_some() || matches!(self.output, Format::Junit | Format::Sarif)
    }

    pub fn open(self, spec: &Arc<Spec>, spec_path: &Path) -> Result<Results> {
        let baseline = match (&self.baseline, &self.write_baseline) {
            (Some(path), _) => Some(Baseline::read(path, spec)?),
            (_, Some(path)) => {
                Some(Baseline::to_replace(path, spec, Terms { reason: self.reason, expires: self.expires })?)
            }
            _ => None,
        };
        let title = spec_path.to_string_lossy();
        let mut printers: Vec<Box<dyn Printer + Send>> = Vec::new();
        if let Some(path) = &self.report {
            printers.push(Box::new(Report::create(path, &Outline::of_spec(&title, spec))?));
        }
        let out = BufWriter::with_capacity(1 << 16, io::stdout());
        let show = self.show.unwrap_or(if self.output == Format::Sarif { 1000 } else { 3 });
        printers.push(match self.output {
            Format::Text => {
                Box::new(Terminal::new(out, super::stdout_style(), self.show.map_or(Showing::Problems, Showing::First)))
            }
            Format::Json => Box::new(JsonLines(out)),
            Format::Csv => Box::new(Csv::new(out, spec)),
            Format::Junit => Box::new(Junit::new(out, &title, show)),
            Format::Sarif => Box::new(Sarif::new(out, spec, show)),
        });
        Ok(Results {
            printers,
            baseline,
            new_baseline: self.write_baseline,
            deny_concerns: self.deny_concerns,
            accepted: HashMap::new(),
            accepted_of_problems: HashMap::new(),
            open_findings: OpenFindings::default(),
            spec: spec.clone(),
        })
    }
}

impl Results {
    pub fn findings(&mut self, findings: &[Finding]) -> Result<()> {
        for finding in findings {
            if finding.kind != Kind::Model {
                self.deliver(finding, |_| true)?;
                continue;
            }
            self.open_findings.note(finding);
            if finding.model.as_ref().is_some_and(|model| !model.renewed) {
                let accepted =
                    self.new_baseline.is_some() || self.baseline.as_ref().is_some_and(|known| known.has(finding));
                let mut historians = self.printers.iter_mut().filter(|printer| printer.keeps_history());
                historians.try_for_each(|printer| printer.finding(finding, accepted))?;
            }
        }
        Ok(self.printers.iter_mut().try_for_each(|printer| printer.flush())?)
    }

    fn deliver(&mut self, finding: &Finding, is_for: impl Fn(&dyn Printer) -> bool) -> io::Result<()> {
        let accepted = match &mut self.baseline {
            Some(baseline) if finding.kind != Kind::Exists && !finding.cleared => {
                if self.new_baseline.is_some() {
                    baseline.add(finding);
                }
                baseline.accepts(finding)
            }
            _ => false,
        };
        if accepted {
            *self.accepted.entry(finding.property.clone()).or_default() += 1;
            finding.problem.iter().for_each(|id| *self.accepted_of_problems.entry(id.clone()).or_default() += 1);
        }
        let mut printers = self.printers.iter_mut().filter(|printer| is_for(printer.as_ref()));
        printers.try_for_each(|printer| printer.finding(finding, accepted))
    }

    /// `read` tells of the input; the problems and tallies are added to it.
    pub fn finish(mut self, verdicts: Vec<Verdict>, ledger: &Ledger, read: Run) -> Result<Status> {
        for finding in std::mem::take(&mut self.open_findings).into_findings() {
            self.deliver(&finding, |printer| !printer.keeps_history())?;
        }
        match (&self.baseline, &self.new_baseline) {
            (Some(baseline), Some(path)) => baseline.write(path)?,
            (Some(baseline), None) if baseline.unused() > 0 => tracing::info!(
                "{} of the baseline did not recur; `--write-baseline` renews it",
                words::counted(baseline.unused(), "finding")
            ),
            _ => {}
        }
        let tally =
            |verdict: Verdict| Tally { accepted: self.accepted.remove(&verdict.property).unwrap_or(0), verdict };
        let mut problems = crate::ending::problems(ledger, &self.spec);
        for problem in &mut problems {
            if let Some(baseline) = &self.baseline
                && self.accepted_of_problems.get(&problem.id) == Some(&problem.findings)
            {
                baseline.mark_accepted(problem);
            }
        }
        problems.sort_by_key(|problem| problem.status);
        let run = Run { problems, tallies: verdicts.into_iter().map(tally).collect(), ..read };
        self.printers.iter_mut().try_for_each(|printer| printer.finish(&run))?;
        let status = Status::of(&run.tallies);
        if status != Status::Violated && self.deny_concerns && run.tallies.iter().any(Tally::is_in_doubt) {
            tracing::error!("{}", super::CONCERNS_DENIED);
            return Ok(Status::Failed);
        }
        Ok(status)
    }
}
