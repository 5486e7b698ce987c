//! Writes the dining cryptographers in ISPL: `cargo run --example dining -- DINERS`.

mod model;

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let diners = std::env::args().nth(1).and_then(|count| count.parse().ok()).filter(|&diners| diners >= 3);
    let diners = diners.context("give the number of diners, which is at least 3")?;
    Ok(model::write(&mut std::io::stdout().lock(), diners)?)
}
