use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, RwLock};
use std::thread;
use std::time::Duration;

use crate::support::{Client, Daemon, Scratch, essence, eventually, json_lines};

const KILLS: usize = 100;
const SPEC: &str = "trace by session
end when response == 5
property same: forall p, q: G (p.request == q.request -> p.response == q.response)
property ordered: forall p, q: G (p.request == q.request & p.price < q.price -> p.response <= q.response)
property first_five: exists p: p.response == 5
";

/// Each producer has its own sessions, so the order between producers does not matter.
fn batch(producer: &str, number: u64, random: &mut fastrand::Rng) -> String {
    let line = |_| {
        let (session, request, price) = (number + random.u64(..3), random.u32(..300), random.u8(..));
        format!(
            "{{\"session\":\"{producer}{session}\",\"request\":{request},\"response\":{},\"price\":{price}}}\n",
            random.u8(..6)
        )
    };
    (0..8).map(line).collect()
}

#[test]
fn a_hundred_kills_under_load_end_with_the_verdicts_of_check() {
    let scratch = Scratch::new(SPEC);
    let arguments = ["tailed.log", "--state", "state"];
    let (client, done, printed) = (RwLock::new(None::<Client>), AtomicBool::new(false), Mutex::new(Vec::new()));
    let acknowledged = AtomicU64::new(0);
    let keep_printed = |daemon: &mut Daemon| {
        let text = daemon.stdout();
        printed.lock().unwrap().extend(json_lines(&text[..text.rfind('\n').map_or(0, |end| end + 1)]));
    };
    let produce = |producer: &str, send: &dyn Fn(u64, &str)| {
        let mut random = fastrand::Rng::with_seed(producer.len() as u64);
        for number in (0..).take_while(|_| !done.load(Ordering::Relaxed)) {
            let lines = batch(producer, number, &mut random);
            send(number, &lines);
            scratch.append(&format!("{producer}.jsonl"), &lines);
        }
    };
    let post = |producer: &str| {
        produce(producer, &|number, lines| {
            let key = format!("{producer}{number}");
            let attempt = || {
                client
                    .read()
                    .unwrap()
                    .clone()?
                    .try_send("POST /v1/events", &[("idempotency-key", &key)], lines.as_bytes())
                    .ok()
            };
            eventually("an acknowledgement", || attempt().filter(|reply| reply.status == 200));
            acknowledged.fetch_add(1, Ordering::Relaxed);
            thread::sleep(Duration::from_millis(8));
        });
    };
    let write = || {
        produce("written", &|number, lines| {
            if number % 50 == 49 {
                std::fs::rename(scratch.path("tailed.log"), scratch.path(&format!("tailed.log-{number:08}"))).unwrap();
            }
            let (head, tail) = lines.split_at(70);
            scratch.append("tailed.log", head);
            thread::sleep(Duration::from_millis(10));
            scratch.append("tailed.log", tail);
            // The load waits for the daemon, so that a slow machine does not make each restart slower still.
            eventually("the daemon", || client.read().unwrap().as_ref().map(drop));
        });
    };
    let mut daemon = thread::scope(|scope| {
        let producers = [scope.spawn(|| post("a")), scope.spawn(|| post("bb")), scope.spawn(write)];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..KILLS {
            let mut daemon = Daemon::spawn(&mut scratch.watch_command(&arguments));
            // Some kills land in recovery, and some in the snapshot that a reload writes.
            if random.u8(..5) > 0 {
                daemon = daemon.ready();
                *client.write().unwrap() = Some(daemon.client.clone());
                let wanted = acknowledged.load(Ordering::Relaxed) + random.u64(..3);
                eventually("the load", || (acknowledged.load(Ordering::Relaxed) >= wanted).then_some(()));
                if random.u8(..4) == 0 {
                    if random.bool() { daemon.reload() } else { daemon.process.signal("HUP") }
                }
            }
            thread::sleep(Duration::from_micros(random.u64(..30_000)));
            daemon.process.0.kill().unwrap();
            *client.write().unwrap() = None;
            assert_eq!(daemon.process.0.wait().unwrap().code(), None, "{}", daemon.stderr());
            keep_printed(&mut daemon);
        }
        let daemon = scratch.watch(&arguments);
        *client.write().unwrap() = Some(daemon.client.clone());
        done.store(true, Ordering::Relaxed);
        producers.into_iter().for_each(|producer| producer.join().unwrap());
        daemon
    });
    assert_eq!(daemon.stop(), 1);
    keep_printed(&mut daemon);
    let (printed, expected) = (printed.into_inner().unwrap(), scratch.check(&["a.jsonl", "bb.jsonl", "written.jsonl"]));
    assert_eq!(essence(&printed), expected);
    assert!(expected[0][3].as_u64().unwrap() > 1_000);

    // A finding may be printed again after a kill, but only as it was; and each involved trace is new in just one.
    let findings: HashSet<_> = printed.iter().filter(|entry| entry["type"] == "finding").collect();
    assert_eq!(findings.iter().map(|finding| &finding["id"]).collect::<HashSet<_>>().len(), findings.len());
    for verdict in &expected {
        let of_property = findings.iter().filter(|finding| finding["property"] == verdict[0]);
        let traces = of_property.flat_map(|finding| finding["witness"].as_array().unwrap());
        assert_eq!(verdict[4], traces.filter(|trace| trace["new"] == true).count());
    }
}
