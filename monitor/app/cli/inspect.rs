//! `hypermon inspect`: a first look at a file.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hypermon_adapters::{Request, Source, Survey, discover};
use hypermon_inspect::{Profile, starter, summary};
use hypermon_specs::{Format, Input};

use super::{Status, stdout_style};

/// A pipe can be read only once, so this much of it is kept in memory.
const PIPE_BYTES: u64 = 128 << 20;

#[derive(Args)]
pub(super) struct Inspect {
    /// A file, a folder (its first file is read), or `-` for standard input.
    file: PathBuf,
    /// Read it in this format, instead of the detected one.
    #[arg(long, value_name = "FORMAT", value_parser = format_parser())]
    input: Option<Format>,
    /// Look at about this many records.
    #[arg(long, value_name = "COUNT", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..))]
    records: u32,
    /// Write a starter spec to this new file; `-` prints it instead of the summary.
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
}

pub(super) fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::NAMED.iter().map(|(name, _)| name)).try_map(|given| {
        Format::NAMED.iter().find(|(name, _)| *name == given).map(|(_, format)| format.clone()).ok_or("no such format")
    })
}

impl Inspect {
    pub(super) fn run(self) -> Result<Status> {
        let profile = self.profile()?;
        let mut out = io::stdout().lock();
        if self.spec.as_deref() == Some(Path::new("-")) {
            out.write_all(starter(&profile).as_bytes())?;
            return Ok(Status::Clean);
        }
        summary(&profile, stdout_style(), &mut out)?;
        if let Some(path) = &self.spec {
            File::create_new(path)
                .and_then(|mut file| file.write_all(starter(&profile).as_bytes()))
                .with_context(|| format!("cannot write the new spec {}", path.display()))?;
            tracing::info!("wrote {0}; run it with `hypermon check {0} {1}`", path.display(), self.file.display());
        }
        Ok(Status::Clean)
    }

    fn profile(&self) -> Result<Profile> {
        let mut input = Input { format: self.input.clone(), ..Input::default() };
        let source = self.source(&input)?;
        let survey = Survey::of(&source, &input, self.records as usize)?;
        if survey.records.lines.is_empty() {
            let (name, format) = (source.name(), survey.format.name());
            match survey.records.rejected.first() {
                Some(first) => bail!("{name}: no line parses as {format}; line {}: {}", first.line, first.reason),
                None => bail!("{name}: has no records"),
            }
        }
        let profile = Profile::new(&survey, Vec::new());
        input.nested = profile.structured_fields();
        if input.nested.is_empty() {
            return Ok(profile);
        }
        Ok(Profile::new(&Survey::of(&source, &input, self.records as usize)?, input.nested))
    }

    fn source(&self, input: &Input) -> Result<Source> {
        let mut sources = discover(std::slice::from_ref(&self.file), &Request::new(input, &[]))?;
        if sources.len() > 1 {
            tracing::info!("{} holds {} files; this is the first", self.file.display(), sources.len());
        }
        let source = sources.swap_remove(0);
        if source.size().is_some() {
            return Ok(source);
        }
        Ok(Source::from_bytes(source.name(), source.first_bytes(PIPE_BYTES)?))
    }
}
