//! Drafts rules of each kind, and ranks them.
//!
//! Each kind rules out most of its guesses on a sample, and counts the rest on all records.

mod determinism;
mod differences;
pub(crate) mod draft;
pub(crate) mod excuses;
mod identifiers;
mod inputs;
mod leak_remark;
mod leaks;
mod ownership;
mod places;
mod rank;
mod reuse;
mod tally;

use anyhow::Result;
use rayon::prelude::*;

use self::draft::Draft;
use self::places::Places;
use crate::log::Log;

/// The best first.
pub(crate) fn run(log: &Log, notes: &mut Vec<String>, begin: &dyn Fn(&'static str)) -> Result<Vec<Draft>> {
    let mut drafts = Vec::new();
    if let Some(secret) = log.secret {
        begin("searching for leaks");
        drafts = leaks::drafts(log, secret, notes)?;
    }
    begin("searching for owners");
    let operations = places::by_operations(log);
    let values: Vec<_> = log.table.fields().filter(|&field| ownership::can_be_owned(log, field)).collect();
    let of_value = |value| {
        let places = Places::of(log, value, &operations);
        [ownership::drafts(log, value, &places), reuse::drafts(log, value, &places)].into_iter().flatten()
    };
    drafts.par_extend(values.into_par_iter().flat_map_iter(of_value));
    begin("searching for determinism");
    drafts.extend(determinism::drafts(log));
    begin("searching for identifiers");
    drafts.extend(identifiers::drafts(log, notes));
    Ok(rank::ranked(drafts, notes))
}
