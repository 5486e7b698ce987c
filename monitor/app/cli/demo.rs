//! `hypermon demo`: the election tour, from files built into the binary.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, Parser};
use hypermon_output::grid::Tone;
use hypermon_specs::printable;

use super::{CommandLine, Status};

const SPEC: (&str, &str) = ("election.hyper", include_str!("../../../examples/election/election.hyper"));
const LEAKY: (&str, &str) = ("leaky.jsonl", include_str!("../../../examples/election/leaky.jsonl"));
const FIXED: (&str, &str) = ("fixed.jsonl", include_str!("../../../examples/election/fixed.jsonl"));

const OPENING: &str = "\
An online election must not let anyone learn how a person voted. This one has two leaks, and no single
session in its (generated) log shows either. The spec says what should hold:";

const TWO_LEAKS: &str = "\
Comparing sessions found the first leak: voters who click alike get responses of different sizes.
The second shows only in a model that joins the steps of all sessions: someone who is handed a receipt
has a way to click on to the vote, though nobody in the log has taken it. Now the mended service:";

#[derive(Args)]
pub(super) struct Demo {
    /// Where to put the spec, the logs and the report.
    #[arg(default_value = "hypermon-demo")]
    folder: PathBuf,
}

impl Demo {
    pub(super) fn run(self) -> Result<Status> {
        let [spec, leaky, fixed] = [self.unpack(SPEC)?, self.unpack(LEAKY)?, self.unpack(FIXED)?];
        let report = self.folder.join("report.html");
        let quoted: String = SPEC.1.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect();
        say(&format!("{OPENING}\n\n{quoted}"))?;
        check(&[&spec, &leaky, Path::new("--show=1"), Path::new("--report"), &report])?;
        say(&format!("\n{TWO_LEAKS}\n"))?;
        let status = check(&[&spec, &fixed])?;
        say(&format!("\nOpen {} to see both leaks drawn.", printable(&report.to_string_lossy())))?;
        say("To start on a log of your own, run `hypermon inspect FILE`.")?;
        Ok(status)
    }

    /// A file that the user has changed since an earlier demo is left alone.
    fn unpack(&self, (name, text): (&str, &str)) -> Result<PathBuf> {
        let path = self.folder.join(name);
        if fs::read(&path).is_ok_and(|there| there != text.as_bytes()) {
            bail!("{} is not the demo's own; name another folder, as in `hypermon demo FOLDER`", path.display());
        }
        fs::create_dir_all(&self.folder)
            .and_then(|()| fs::write(&path, text))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

fn say(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

/// Shows the command and runs it.
fn check(arguments: &[&Path]) -> Result<Status> {
    let words = ["hypermon", "check"].map(OsString::from).into_iter().chain(arguments.iter().map(OsString::from));
    let words: Vec<_> = words.collect();
    let shown = format!("$ {}", words.join(OsStr::new(" ")).to_string_lossy());
    say(&Tone::Strong.paint(&shown, super::stdout_style().colour))?;
    super::run(CommandLine::try_parse_from(words)?.command)
}
