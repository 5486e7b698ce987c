//! Times a statistical property against only reading the same fields of the same generated log.
//!
//! `cargo bench --bench statistics [-- BINARY]`. It fails if a property takes more than twice the CPU time of reading.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use wait4::Wait4;

const RECORDS: u64 = 2_000_000;
const ROUNDS: usize = 5;
/// All but a few records are dropped as soon as they are parsed.
const PARSING: &str = "where ms < 15.001\ntrace by $row\nproperty p: forall p: p.known != p.route";
/// Each record becomes a trace, and next to nothing is asked of it.
const READING: &str = "trace by $row\nproperty p: forall p: p.known != p.route & p.ms != null";
const PROPERTIES: [&str; 3] =
    ["ms independent of known", "ms independent of known given route", "ms independent of known given route within 1"];

fn write_log(path: &Path) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    let mut random = fastrand::Rng::with_seed(1);
    for n in 0..RECORDS {
        let (route, known, ms) = (random.u8(..8), random.bool(), 15.0 - 5.0 * (1.0 - random.f64()).ln());
        let fixed = r#""level":"info","message":"request served","method":"POST","status":200"#;
        writeln!(out, r#"{{"n":{n},{fixed},"route":"/api/v{route}","known":{known},"ms":{ms:.3}}}"#)?;
    }
    Ok(out.flush()?)
}

/// The least wall time, CPU time and megabytes of several runs.
fn measure(folder: &Path, spec: &str) -> Result<[f64; 3]> {
    fs::write(folder.join("spec.hyper"), spec)?;
    let given = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let binary = fs::canonicalize(given.as_deref().unwrap_or(env!("CARGO_BIN_EXE_hypermon")))?;
    let mut least = [f64::MAX; 3];
    for _ in 0..ROUNDS {
        let (started, mut command) = (Instant::now(), Command::new(&binary));
        command.args(["check", "spec.hyper", "log.jsonl"]).current_dir(folder).stdout(Stdio::null());
        let usage = command.spawn()?.wait4()?;
        ensure!(usage.status.success(), "{spec} did not pass");
        let cpu = (usage.rusage.utime + usage.rusage.stime).as_secs_f64();
        let run = [started.elapsed().as_secs_f64(), cpu, (usage.rusage.maxrss >> 20) as f64];
        least = std::array::from_fn(|place| least[place].min(run[place]));
    }
    Ok(least)
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    write_log(&folder.path().join("log.jsonl"))?;
    let show = |name: &str, spec: &str| -> Result<f64> {
        let [wall, cpu, megabytes] = measure(folder.path(), spec)?;
        println!("{name}: {wall:.2} s, {cpu:.2} s of CPU, {megabytes} MB");
        Ok(cpu)
    };
    let parsing = show("parsing alone", PARSING)?;
    let reading = show("reading into traces", READING)?;
    let mut slowest: f64 = 0.0;
    for property in PROPERTIES {
        let cpu = show(property, &format!("trace by $row\nproperty p: {property}"))?;
        println!("  {:.2} times the CPU time of reading, and {:.2} of parsing", cpu / reading, cpu / parsing);
        slowest = slowest.max(cpu);
    }
    ensure!(slowest <= 2.0 * reading, "a property more than doubles the time");
    Ok(())
}
