//! Measures the figures of `docs/cluster.md`, on generated sessions.

use std::fmt::Write;

use crate::support::{Process, Site};

const SPEC: &str = "trace by session\nend when last\n\
    property no_leak: forall p, q: p.tenant == q.tenant -> (p.status == q.status) W (p.page != q.page)\n";
const EVENTS: u64 = if cfg!(debug_assertions) { 300_000 } else { 4_000_000 };
const BATCH: u64 = 10_000;
const STEPS: u64 = 10;
const MIB: f64 = (1 << 20) as f64;

/// The steps of a thousand sessions, in turns.
fn batch(number: u64, rng: &mut fastrand::Rng) -> String {
    let (sessions, mut body) = (BATCH / STEPS, String::new());
    for event in 0..BATCH {
        let (session, last) = (number * sessions + event % sessions, event / sessions == STEPS - 1);
        let (tenant, page) = (session % 997, rng.u32(..50));
        let fields = format!(r#""session":"s{session}","tenant":"t{tenant}","page":"/page/{page}""#);
        writeln!(body, r#"{{{fields},"status":200,"last":{last}}}"#).unwrap();
    }
    body
}

/// What is resident and not mapped from a file, in bytes.
fn heap(process: &Process) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.child.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0
}

fn cpu_microseconds(process: &Process) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", process.child.id())).unwrap();
    let ticks = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap() * 10_000.0).sum()
}

#[test]
#[ignore = "a measurement"]
fn memory_and_time_per_worker() {
    println!("{EVENTS} events");
    println!(
        "| Workers | Largest, MiB | Idle, MiB | State, B/event | Checkpoint, B/event | Ingest, µs | Workers, µs | Broker, µs |"
    );
    for count in [1, 2, 4] {
        let site = Site::new(SPEC);
        let ingest = site.serve("cluster spec.hyper --ingest-only --checkpoint-every 5s");
        let workers: Vec<_> = (0..count).map(|_| site.serve("cluster spec.hyper --checkpoint-every 5s")).collect();
        workers.iter().for_each(|worker| worker.sees_workers(count));
        std::thread::sleep(std::time::Duration::from_secs(3));
        ingest.verdicts();
        let largest = || workers.iter().map(|worker| heap(&worker.process)).fold(0.0, f64::max) / MIB;
        let cpu = || {
            let working = workers.iter().map(|worker| cpu_microseconds(&worker.process)).sum();
            [cpu_microseconds(&ingest.process), working, cpu_microseconds(&site.broker)]
        };
        let (idle, before, mut rng) = (largest(), cpu(), fastrand::Rng::with_seed(1));
        for number in 0..EVENTS / BATCH {
            ingest.post(&batch(number, &mut rng));
            if number % 5 == 4 {
                ingest.verdicts();
            }
        }
        assert_eq!(ingest.verdicts()[0]["events"], EVENTS);
        let (after, memory, events) = (cpu(), largest(), EVENTS as f64);
        let [taking, working, passing] = [0, 1, 2].map(|place| (after[place] - before[place]) / events);
        let state = ingest.metric("memory_bytes") / events;
        // Workers checkpoint as they leave, and their heir reports the size.
        for mut worker in workers {
            worker.process.signal("TERM");
            worker.process.exit_code();
        }
        let stored = site.serve("cluster spec.hyper").metric("stored_bytes") / events;
        println!(
            "| {count} | {memory:.0} | {idle:.0} | {state:.0} | {stored:.0} | {taking:.1} | {working:.1} | {passing:.1} |"
        );
    }
}
