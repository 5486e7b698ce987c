//! `hypermon explain`: validates a spec and shows how each property will be checked.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use hypermon_core::{KINDS, Monitor, load_spec};
use hypermon_specs::printable;
use hypermon_traces::Options;

use super::Status;

#[derive(Args)]
pub(super) struct Explain {
    /// The `.hyper` file with the properties.
    spec: PathBuf,
    /// Plan as `check --end-traces` would.
    #[arg(long)]
    end_traces: bool,
}

impl Explain {
    pub(super) fn run(self) -> Result<Status> {
        let monitor =
            Monitor::new(load_spec(&self.spec)?, Options { end_traces: self.end_traces, ..Options::default() }, KINDS);
        monitor.validate()?;
        let mut out = io::stdout().lock();
        let fields: Vec<&str> = monitor.spec().fields.iter().map(|field| field.path.as_str()).collect();
        writeln!(
            out,
            "reads {}",
            if fields.is_empty() { "no field".into() } else { printable(&fields.join(", ")).into_owned() }
        )?;
        for explanation in monitor.explain() {
            writeln!(out, "\nproperty {}", printable(&explanation.property))?;
            let mut row = |label: &str, text: &str| writeln!(out, "  {label:<9} {}", printable(text));
            row("formula", &explanation.formula)?;
            row("verdict", &explanation.verdicts)?;
            row("cost", &explanation.cost)?;
            row("shard", &explanation.shard)?;
            for (place, line) in explanation.plan.iter().enumerate() {
                row(if place == 0 { "plan" } else { "" }, line)?;
            }
        }
        monitor.spec_warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(Status::Clean)
    }
}
