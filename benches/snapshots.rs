//! Times `hypermon check` on one generated log, without a model and with one of about 100,000 states.
//!
//! `cargo bench --bench snapshots`. It fails if a model more than doubles the time.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

const SESSIONS: u64 = 100_000;
const STEPS: u64 = 20;
const ROUNDS: usize = 5;
const TRACES_ONLY: &str =
    "trace by session\nproperty p: forall p, q: G (p.request == q.request -> p.response == q.response)\n";
const MODEL: &str =
    "model seen learned {\nstate request, response\nagent watcher sees response\n}\nproperty k on seen: ";

/// Overlapping sessions. Ten share a script of requests.
fn write_log(path: &Path) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    for n in 0..SESSIONS * STEPS {
        let (session, step) = (n / (1000 * STEPS) * 1000 + n % 1000, n / 1000 % STEPS);
        let item = fastrand::Rng::with_seed(session % (SESSIONS / 10) * STEPS + step).u32(..125_000);
        let rest = format!(r#""request":"GET /item/{item}","response":"r{}""#, item % 977);
        writeln!(out, r#"{{"n":{n},"level":"info","message":"request served","session":"s{session}",{rest}}}"#)?;
    }
    Ok(out.flush()?)
}

/// The wall time and the last verdict.
fn check(folder: &Path, spec: &str) -> Result<(f64, serde_json::Value)> {
    fs::write(folder.join("spec.hyper"), spec)?;
    let (started, mut command) = (Instant::now(), Command::new(env!("CARGO_BIN_EXE_hypermon")));
    let output = command.args(["check", "spec.hyper", "log.jsonl", "--output", "json"]).current_dir(folder).output()?;
    let seconds = started.elapsed().as_secs_f64();
    let last = output.stdout.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().context("no verdict")?;
    Ok((seconds, serde_json::from_slice(last)?))
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    write_log(&folder.path().join("log.jsonl"))?;
    for formula in [r#"!K[watcher] (request == "GET /item/7")"#, r#"K[watcher] (request == "GET /item/7")"#] {
        let (mut without, mut with, mut verdict) = (f64::MAX, f64::MAX, serde_json::Value::Null);
        for _ in 0..ROUNDS {
            without = without.min(check(folder.path(), TRACES_ONLY)?.0);
            let (seconds, last) = check(folder.path(), &format!("{TRACES_ONLY}{MODEL}{formula}"))?;
            (with, verdict) = (with.min(seconds), last);
        }
        let [states, violating, snapshots] = ["states", "involved", "snapshot"].map(|key| &verdict[key]);
        let ratio = with / without;
        println!("{formula}: {states} states, {violating} violating, {snapshots} snapshots");
        println!("  {with:.2} s with the model and {without:.2} s without: {ratio:.2} times");
        ensure!(ratio <= 2.0, "the model more than doubles the time");
    }
    Ok(())
}
