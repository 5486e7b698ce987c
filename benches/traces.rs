//! Times `hypermon check` on generated logs that are hard for it, and plots time against the number of traces.
//!
//! `cargo bench --bench traces [-- NAME...]`. The name `growth` redraws `docs/growth.svg`.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use plotters::prelude::*;
use wait4::Wait4;

/// The fields of the n-th event, as the inside of a JSON object.
type Event = fn(u64, &mut Rng) -> String;

struct Workload {
    name: &'static str,
    spec: &'static str,
    events: u64,
    event: Event,
}

const DETERMINISM: &str = "trace by t\nproperty p: forall p, q: (p.o == q.o) W (p.i != q.i)";
const EACH_STEP: &str = "trace by t\nproperty p: forall p, q: G (p.i == q.i -> p.o == q.o)";
const MONOTONE: &str = "trace by t\nproperty p: forall p, q: G (p.i < q.i -> p.o <= q.o)";
/// No index narrows a product.
const FALLBACK: &str = "trace by t\nproperty p: forall p, q: (p.o * q.o >= 0) W (p.i < q.i)";

fn step(trace: u64, input: u64, output: u64) -> String {
    format!(r#""t":{trace},"i":{input},"o":{output}"#)
}

/// Traces of 20 steps, a thousand of them at a time.
fn trace(n: u64) -> u64 {
    n / 20_000 * 1000 + n % 1000
}

fn ordinary(n: u64, rng: &mut Rng) -> String {
    let input = rng.u64(..1_000_000);
    step(trace(n), input, input / 10)
}

fn identical(n: u64, _: &mut Rng) -> String {
    step(trace(n), n / 1000 % 20, 1)
}

const fn workload(name: &'static str, spec: &'static str, event: Event) -> Workload {
    Workload { name, spec, events: 2_000_000, event }
}

const HARD: &[Workload] = &[
    workload("identical", DETERMINISM, identical),
    workload("identical_fallback", FALLBACK, identical),
    workload("held_ordering", "trace by t\nproperty p: forall p, q: (p.o == q.o) W (p.i < q.i)", |n, rng| {
        step(trace(n), rng.u64(..1_000_000), u64::from(n == 1_005_000))
    }),
    workload("two_ways", "trace by t\nproperty p: forall p, q: (p.o == q.o) W (p.i != q.i & p.j != q.j)", |n, rng| {
        format!(r#"{},"j":{}"#, ordinary(n, rng), rng.u64(..1_000_000))
    }),
    workload("nested_waits", "trace by t\nproperty p: forall p, q: G (p.i == q.i -> G (p.o == q.o))", |n, rng| {
        step(trace(n), rng.u64(..1_000_000_000), rng.u64(..1000))
    }),
    workload("hot_key", "trace by $row\nproperty p: forall p, q: p.i == q.i -> p.o == q.o", |n, _| {
        step(n, 7, u64::from(n == 1_999_999))
    }),
    workload("mostly_violations", EACH_STEP, |n, rng| step(trace(n), rng.u64(..20_000), u64::from(rng.u8(..10) == 0))),
    workload("mostly_violations_ordered", MONOTONE, |n, rng| {
        step(trace(n), rng.u64(..1_000_000), rng.u64(..1_000_000))
    }),
    Workload {
        events: 10_000_000,
        ..workload("ten_long_traces", DETERMINISM, |n, _| step(n % 10, n / 10, n / 10 + u64::from(n == 9_999_999)))
    },
    workload(
        "one_far_ahead",
        EACH_STEP,
        |n, rng| if n < 1_000_000 { step(u64::MAX, n, n / 10) } else { ordinary(n, rng) },
    ),
    workload(
        "dense_crowd",
        "trace by t\nproperty p: forall p, q: G (p.t != q.t -> distance(p.y, p.x, q.y, q.x) > 10)",
        |n, rng| {
            format!(r#""t":{},"y":{:.7},"x":{:.7}"#, trace(n), 47.0 + rng.f64() / 1000.0, 8.0 + rng.f64() / 1000.0)
        },
    ),
    workload(
        "two_crowds_apart",
        "trace by $row\nproperty p: forall p, q: p.t != q.t -> distance(p.y, p.x, q.y, q.x) > 10",
        |n, rng| {
            let mut near = |centre: f64| centre + (n % 2) as f64 * 12e-5 + rng.f64() * 4e-5;
            format!(r#""t":{},"y":{:.9},"x":{:.9}"#, n % 2, near(47.0), near(8.0))
        },
    ),
    workload("time_band", "trace by $row\nproperty p: forall p, q: abs(p.i - q.i) <= 100 -> p.o - q.o < 50", |n, _| {
        step(0, n, n / 10)
    }),
    workload(
        "late_starters",
        "time i\ntrace by t\nstep every 1s\nproperty p: forall p, q: G (p.o == q.o -> p.v == q.v)",
        |n, _| format!(r#"{},"v":1"#, step(n / 20, n / 20 + n % 20, n % 20)),
    ),
    Workload {
        events: 5_000_000,
        ..workload(
            "million_ballots",
            "trace by t\nproperty p: forall p exists 5 q: length(p) == length(q) & G (p.i == q.i)",
            |n, rng| step(n / 5, rng.u64(..8), 0),
        )
    },
];

struct Measure {
    involved: u64,
    wall: f64,
    cpu: f64,
    megabytes: u64,
}

fn measure(workload: &Workload) -> Result<Measure> {
    let folder = tempfile::tempdir()?;
    let (spec, log) = (folder.path().join("spec.hyper"), folder.path().join("log.jsonl"));
    std::fs::write(&spec, workload.spec)?;
    let (mut out, mut rng) = (BufWriter::new(File::create(&log)?), Rng::with_seed(1));
    (0..workload.events).try_for_each(|n| writeln!(out, "{{{}}}", (workload.event)(n, &mut rng)))?;
    out.flush()?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_hypermon"));
    command.arg("check").args([spec, log]).args(["--output", "json"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let (start, mut child) = (Instant::now(), command.spawn()?);
    let output = BufReader::with_capacity(1 << 16, child.stdout.take().context("no output")?);
    let last = output.split(b'\n').last().context("no verdict")??;
    let (usage, wall) = (child.wait4()?, start.elapsed().as_secs_f64());
    ensure!(usage.status.code().is_some_and(|code| code < 2), "{} failed", workload.name);
    let involved = serde_json::from_slice::<serde_json::Value>(&last)?["involved"].as_u64().context("no count")?;
    Ok(Measure {
        involved,
        wall,
        cpu: (usage.rusage.utime + usage.rusage.stime).as_secs_f64(),
        megabytes: usage.rusage.maxrss >> 20,
    })
}

fn plot_growth(path: &Path) -> Result<()> {
    let curves = [
        ("equalities (hash index)", EACH_STEP, 1_000_000, RGBColor(0, 114, 178)),
        ("two orderings (tree)", MONOTONE, 1_000_000, RGBColor(0, 158, 115)),
        ("fallback", FALLBACK, 10_000, RGBColor(213, 94, 0)),
    ];
    let area = SVGBackend::new(path, (680, 400)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut builder = ChartBuilder::on(&area);
    builder.margin(16).margin_right(40).x_label_area_size(44).y_label_area_size(60);
    let mut chart = builder.build_cartesian_2d((1e3..1e6).log_scale(), (5e-3..50.0).log_scale())?;
    let font = ("sans-serif", 15);
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("generated traces of 20 steps")
        .y_desc("CPU seconds")
        .label_style(font)
        .light_line_style(TRANSPARENT)
        .draw()?;
    for (name, spec, most, colour) in curves {
        let mut points = Vec::new();
        for traces in
            [1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000].into_iter().filter(|&traces| traces <= most)
        {
            let cpu = measure(&Workload { name, spec, events: traces * 20, event: ordinary })?.cpu;
            println!("{name:28} {traces:>9} traces {cpu:>7.3} s of CPU");
            points.push((traces as f64, cpu));
        }
        let line = LineSeries::new(points, colour.filled().stroke_width(2)).point_size(3);
        chart
            .draw_series(line)?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2)));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::LowerRight)
        .label_font(font)
        .background_style(WHITE)
        .draw()?;
    Ok(area.present()?)
}

fn main() -> Result<()> {
    let names: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for workload in HARD.iter().filter(|workload| names.is_empty() || names.iter().any(|name| name == workload.name)) {
        let (Workload { name, events, .. }, Measure { involved, wall, cpu, megabytes }) =
            (workload, measure(workload)?);
        println!(
            "{name:26} {events:>9} events {involved:>8} involved {wall:>6.2} s {cpu:>6.2} s of CPU {megabytes:>5} MB"
        );
    }
    if names.iter().any(|name| name == "growth") {
        plot_growth(&Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/growth.svg"))?;
    }
    Ok(())
}
