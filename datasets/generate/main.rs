//! Generates the data sets. The same arguments always give the same bytes.

mod billing;
mod election;
mod mobility;
mod web;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand};

/// 2026-01-05T00:00:00Z, a Monday.
const START: i64 = 1_767_571_200;

/// Writes a generated data set into a folder.
#[derive(Parser)]
struct CommandLine {
    folder: PathBuf,
    #[command(subcommand)]
    set: Set,
}

#[derive(Subcommand)]
enum Set {
    /// The log of a shop whose password reset tells which accounts exist.
    Web(web::Web),
    /// The log of a billing site that shows a few invoices to the wrong user, and is slow to refuse real accounts.
    Billing(billing::Billing),
    /// A ranked election with a few signed ballots and one tiny precinct.
    Election(election::Election),
    /// GPS tracks of commuters, two of whom meet for lunch.
    Mobility(mobility::Mobility),
}

fn main() -> io::Result<()> {
    generate(&CommandLine::parse())
}

fn generate(CommandLine { folder, set }: &CommandLine) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    match set {
        Set::Web(web) => web.write(folder),
        Set::Billing(billing) => billing.write(folder),
        Set::Election(election) => election.write(folder),
        Set::Mobility(mobility) => mobility.write(folder),
    }
}

fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    write(&mut out)?;
    out.flush()
}

fn timestamp(seconds_from_start: i64) -> jiff::Timestamp {
    jiff::Timestamp::constant(START + seconds_from_start, 0)
}

#[test]
fn the_bundled_sets_are_what_the_generators_write() {
    for set in ["web", "billing", "election", "mobility"] {
        let scratch = tempfile::tempdir().unwrap();
        generate(&CommandLine::parse_from(["generate", scratch.path().to_str().unwrap(), set])).unwrap();
        let bundled = Path::new(env!("CARGO_MANIFEST_DIR")).join("datasets").join(set);
        assert_eq!(scratch.path().read_dir().unwrap().count(), bundled.read_dir().unwrap().count());
        for entry in bundled.read_dir().unwrap().map(Result::unwrap) {
            let generated = fs::read(scratch.path().join(entry.file_name())).unwrap();
            assert!(generated == fs::read(entry.path()).unwrap(), "{} differs", entry.path().display());
        }
    }
}
