//! A baseline as a file.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use hypermon_output::json;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::signature::Signature;

const VERSION: u64 = 2;

/// An accepted problem. A misspelt `expires` would accept it for ever, so no other key may stand in it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    pub property: Arc<str>,
    pub problem: Arc<str>,
    /// Only for its readers.
    #[serde(default)]
    pub summary: String,
    pub symptoms: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The last day on which it holds, in UTC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires: Option<Date>,
}

#[derive(Default)]
pub(super) struct Contents {
    pub entries: Vec<Entry>,
    /// The entries of version 1.
    pub signatures: HashSet<String>,
}

pub(super) fn read(path: &Path) -> anyhow::Result<Contents> {
    #[derive(Deserialize)]
    struct Stored {
        version: u64,
        accepted: serde_json::Value,
    }
    let read = || {
        let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path)?);
        let Stored { version, accepted } = serde_json::from_reader(BufReader::new(text))?;
        match version {
            1 => {
                let signatures = Vec::<Signature>::deserialize(accepted)?.into_iter().map(Signature::canonical);
                Ok(Contents { signatures: signatures.collect(), ..Contents::default() })
            }
            VERSION => Ok(Contents { entries: entries(accepted)?, ..Contents::default() }),
            _ => bail!("it has version {version}, and this hypermon reads up to version {VERSION}"),
        }
    };
    read().with_context(|| format!("cannot read the baseline {}", path.display()))
}

fn entries(accepted: serde_json::Value) -> anyhow::Result<Vec<Entry>> {
    let list = accepted.as_array().with_context(|| format!("it has version {VERSION}, but `accepted` is no list"))?;
    let mut entries: Vec<Entry> = Vec::new();
    let mut problems = HashSet::new();
    for (entry, number) in list.iter().zip(1..) {
        let entry = Entry::deserialize(entry).with_context(|| format!("in entry {number}"))?;
        if !problems.insert(entry.problem.clone()) {
            bail!("entry {number} is the second for the problem {}", entry.problem);
        }
        entries.push(entry);
    }
    Ok(entries)
}

/// Sorted, with a symptom on each line, so that changes are easy to review.
pub(super) fn write(path: &Path, mut accepted: Vec<&Entry>) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Stored<'a> {
        version: u64,
        accepted: Vec<&'a Entry>,
    }
    accepted.sort_by_key(|entry| (&entry.property, &entry.summary, &entry.problem));
    let text = serde_json::to_string_pretty(&Stored { version: VERSION, accepted })?;
    fs::write(path, format!("{}\n", json::escape(&text)))
        .with_context(|| format!("cannot write the baseline {}", path.display()))
}
