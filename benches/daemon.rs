//! Measures the daemon on a generated service log. It reads `/proc`, so it needs Linux.
//!
//!     cargo bench --bench daemon [-- tail http latency latency-retain memory limit post]

#[path = "../tests/daemon/support.rs"]
mod support;

use std::fmt::Write as _;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use support::{BINARY, Client, Daemon, SPEC, Scratch, clash, eventually};

const STEPS: u64 = 20;
const OPEN_SESSIONS: u64 = 500;
/// By the log's own clock.
const EVENTS_PER_SECOND: u64 = 200_000;
const BATCH: u64 = 1_000;
/// Each times `check` and then the daemon, since the machine's speed drifts.
const TAIL_ROUNDS: usize = 21;
const STATE: [&str; 2] = ["--state", "state"];

/// Overlapping sessions, of which ten share a script. About one response in 50,000 slips.
fn events(numbers: Range<u64>) -> String {
    let mix = |seed: u64| fastrand::Rng::with_seed(seed).u64(..);
    let mut text = String::new();
    for number in numbers {
        let session = number / (STEPS * OPEN_SESSIONS) * OPEN_SESSIONS + number % OPEN_SESSIONS;
        let item = mix(session / 10 * STEPS + number / OPEN_SESSIONS % STEPS) % 100_000;
        let response = item % 977 + u64::from(mix(!number) % 50_000 == 0);
        let (time, account) = (1_767_225_600 + number / EVENTS_PER_SECOND, session / 4);
        let _ = writeln!(
            text,
            r#"{{"ts":{time},"level":"info","message":"request served","session":"s{session}","account":"u{account}","request":"GET /item/{item}","response":"r{response}","bytes":{}}}"#,
            item * 7
        );
    }
    text
}

/// The seconds of CPU time in two fields of a process's `stat`: its own from 11, its ended children's from 13.
fn cpu_seconds(process: &str, field: usize) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    fields.skip(field).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

fn cpu(daemon: &Daemon) -> f64 {
    cpu_seconds(&daemon.process.0.id().to_string(), 11)
}

fn peak_mebibytes(daemon: &Daemon) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", daemon.process.0.id())).unwrap();
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10
}

/// Posts the numbered batches over several connections.
fn post_all<B: AsRef<str>>(client: &Client, batches: Range<u64>, connections: usize, body: impl Fn(u64) -> B + Sync) {
    let next = AtomicU64::new(batches.start);
    let post = || {
        while let Some(batch) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|batch| batches.contains(batch)) {
            let key = batch.to_string();
            let reply = client.send("POST /v1/events", &[("idempotency-key", &key)], body(batch).as_ref());
            assert_eq!(reply.status, 200);
        }
    };
    thread::scope(|scope| (0..connections).for_each(|_| _ = scope.spawn(post)));
}

fn tail() {
    const EVENTS: u64 = 3_000_000;
    let scratch = Scratch::new(SPEC);
    (0..EVENTS).step_by(100_000).for_each(|first| scratch.append("log.jsonl", &events(first..first + 100_000)));
    std::fs::File::open(scratch.path("log.jsonl")).unwrap().sync_all().unwrap();
    let replay = || {
        let (started, before) = (Instant::now(), cpu_seconds("self", 13));
        scratch.command(BINARY).args(["check", "spec.hyper", "log.jsonl", "--output", "json"]).output().unwrap();
        (started.elapsed().as_secs_f64(), cpu_seconds("self", 13) - before)
    };
    for arguments in [&["log.jsonl"][..], &["log.jsonl", STATE[0], STATE[1]]] {
        let (mut walls, mut by_wall, mut by_cpu) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..TAIL_ROUNDS {
            _ = std::fs::remove_dir_all(scratch.path(STATE[1]));
            let (replay_wall, replay_cpu) = replay();
            let started = Instant::now();
            let daemon = scratch.watch(arguments);
            eventually("the end of the file", || (daemon.verdict()["events"] == EVENTS).then_some(()));
            let wall = started.elapsed().as_secs_f64();
            walls.push(wall);
            by_wall.push(replay_wall / wall);
            by_cpu.push(replay_cpu / cpu(&daemon));
        }
        let rounds: Vec<String> = by_wall.iter().map(|ratio| format!("{ratio:.2}")).collect();
        let [wall, by_wall, by_cpu] = [walls, by_wall, by_cpu].map(median);
        println!("watch {}: {wall:.2} s; {by_wall:.2} of the replay speed, {by_cpu:.2} by CPU", arguments.join(" "));
        println!("  round by round: {}", rounds.join(" "));
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn http() {
    const EVENTS: u64 = 2_000_000;
    let bodies: Vec<_> = (0..EVENTS / BATCH).map(|batch| events(batch * BATCH..(batch + 1) * BATCH)).collect();
    let scratch = Scratch::new(SPEC);
    let (daemon, started) = (scratch.watch(&STATE), Instant::now());
    post_all(&daemon, 0..EVENTS / BATCH, 4, |batch| &bodies[batch as usize]);
    let (wall, cpu, stored) = (started.elapsed().as_secs_f64(), cpu(&daemon), daemon.metric("stored_bytes"));
    daemon.has_read(EVENTS);
    let (rate, rate_by_cpu) = (EVENTS as f64 / wall, EVENTS as f64 / cpu);
    println!("http: {rate:.0} events/s, {rate_by_cpu:.0} per second of CPU, {} stored bytes each", stored / EVENTS);
    drop(daemon);
    let (started, daemon) = (Instant::now(), scratch.watch(&STATE));
    println!("restart after kill -9: {:.2?}, {:.2} s of CPU", started.elapsed(), self::cpu(&daemon));
}

/// Each batch holds one violation. Time runs from when the batch was due, so a stall counts for all that it delays.
fn latency(retain: &str) {
    const BATCHES: u64 = 4_000;
    let body = |batch| events(batch * BATCH..(batch + 1) * BATCH - 2) + &clash(batch);
    let bodies: Vec<_> = (0..BATCHES).map(body).collect();
    let scratch = Scratch::new(&format!("{retain}\n{SPEC}"));
    let daemon = scratch.watch(&STATE);
    let stream = daemon.agent.get(format!("http://{}/v1/findings?follow=true", daemon.address)).call().unwrap();
    let started = Instant::now();
    let due = move |batch: u64| started + Duration::from_micros(batch * BATCH * 1_000_000 / EVENTS_PER_SECOND);
    let listener = thread::spawn(move || {
        let delay =
            |line: String| Some(due(line.split_once(r#""key":["a"#)?.1.split_once('"')?.0.parse().ok()?).elapsed());
        let lines = BufReader::new(stream.into_body().into_reader()).lines().map(Result::unwrap);
        lines.filter_map(delay).take(BATCHES as usize).collect::<Vec<_>>()
    });
    post_all(&daemon, 0..BATCHES, 4, |batch| {
        thread::sleep(due(batch).saturating_duration_since(Instant::now()));
        &bodies[batch as usize]
    });
    let mut delays = listener.join().unwrap();
    delays.sort();
    let [median, p99, most] = [50, 99, 100].map(|percent| delays[(delays.len() - 1) * percent / 100]);
    let (wall, cpu) = (started.elapsed(), cpu(&daemon));
    println!("latency {retain}: median {median:.1?}, p99 {p99:.1?}, most {most:.1?}; {wall:.1?}, {cpu:.1} s of CPU");
}

fn memory(events_in_all: u64, lines: &str, mebibytes: u64) {
    let limit = &format!("{mebibytes}MiB");
    let scratch = Scratch::new(&format!("{lines}\n{SPEC}"));
    let (daemon, started) = (scratch.watch(&[STATE[0], STATE[1], "--max-memory", limit]), Instant::now());
    let fifth = events_in_all / BATCH / 5;
    println!("memory with {lines:?} and --max-memory {limit}:");
    for part in 0..5 {
        post_all(&daemon, part * fifth..(part + 1) * fifth, 2, |batch| events(batch * BATCH..(batch + 1) * BATCH));
        println!(
            "  {} events: peak {} MiB, {} MiB stored, {} traces evicted; {:.0?}, {:.0} s of CPU",
            daemon.verdict()["events"],
            peak_mebibytes(&daemon),
            daemon.metric("stored_bytes") >> 20,
            daemon.verdict()["evicted"],
            started.elapsed(),
            cpu(&daemon)
        );
    }
    assert!(peak_mebibytes(&daemon) <= mebibytes, "the limit did not hold");
}

/// One post of 15 MB, in which every event is in a violation.
fn post() {
    let (mut body, mut events) = (String::new(), 0);
    while body.len() < 15_000_000 {
        let _ = writeln!(body, r#"{{"session":{events},"request":1,"response":{events}}}"#);
        events += 1;
    }
    let scratch = Scratch::new(SPEC);
    let (daemon, started) = (scratch.watch(&[STATE[0], STATE[1], "--max-memory", "256MiB"]), Instant::now());
    daemon.post(&body);
    assert_eq!(daemon.verdict()["involved"], events);
    println!("post of {events} events: peak {} MiB; {:.1?}", peak_mebibytes(&daemon), started.elapsed());
    assert!(peak_mebibytes(&daemon) <= 256, "the limit did not hold");
}

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let benchmarks: [(&str, fn()); 7] = [
        ("tail", tail),
        ("http", http),
        ("latency", || latency("")),
        ("latency-retain", || latency("retain 5s")),
        ("memory", || memory(50_000_000, "time ts\nretain 5s", 1024)),
        ("limit", || memory(10_000_000, "", 256)),
        ("post", post),
    ];
    benchmarks
        .iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|one| one == name))
        .for_each(|(_, run)| run());
}
