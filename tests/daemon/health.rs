//! The daemon's own failures, and what it says of them.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use crate::support::{BINARY, Client, Daemon, Process, SPEC, Scratch, clash, event, eventually};

#[test]
fn nothing_is_acknowledged_once_the_state_file_is_not_the_one_written() {
    let harms: [fn(&Scratch); 4] = [
        |scratch| fs::remove_dir_all(scratch.path("state")).unwrap(),
        |scratch| fs::rename(scratch.path("state"), scratch.path("moved")).unwrap(),
        |scratch| scratch.write("state/hypermon.state", ""),
        |scratch| {
            fs::copy(scratch.path("state/hypermon.state"), scratch.path("copy")).unwrap();
            fs::rename(scratch.path("copy"), scratch.path("state/hypermon.state")).unwrap();
        },
    ];
    for harm in harms {
        let scratch = Scratch::new(SPEC);
        let mut daemon = scratch.watch(&["--state", "state"]);
        daemon.post(&event("a", 1, 1));
        harm(&scratch);
        let reply = daemon.try_send("POST /v1/events", &[], clash(2).as_bytes());
        assert!(!reply.is_ok_and(|reply| reply.status == 200));
        assert_eq!(daemon.exit_status(), 2);
        daemon.says("hypermon.state was deleted, moved or changed");
    }
}

/// A daemon whose standard output is a pipe that no one reads.
fn piped(scratch: &Scratch) -> (Process, Client) {
    let mut command = scratch.watch_command(&[]);
    command.stdout(Stdio::piped()).stderr(File::create(scratch.path("stderr")).unwrap());
    let process = Process(command.spawn().unwrap());
    let address = || Some(scratch.read("stderr").split_once("http://")?.1.split_once('\n')?.0.to_owned());
    (process, Client::new(&eventually("the daemon to listen", address)))
}

#[test]
fn a_closed_standard_output_is_named() {
    for has_finding in [true, false] {
        let scratch = Scratch::new(SPEC);
        let (mut process, client) = piped(&scratch);
        drop(process.0.stdout.take());
        if has_finding {
            client.post(&clash(1));
        } else {
            process.signal("TERM");
        }
        assert_eq!(eventually("the end", || process.0.try_wait().unwrap()).code(), Some(2));
        assert!(scratch.read("stderr").contains("cannot write to standard output"), "{}", scratch.read("stderr"));
    }
}

#[test]
fn an_unread_standard_output_is_a_trouble_until_it_is_read() {
    let scratch = Scratch::new(SPEC);
    let (mut process, client) = piped(&scratch);
    let long = "x".repeat(1 << 20);
    let clashes = (0..9).flat_map(|pair| [1, 2].map(|side| event(&format!("{pair}{side}{long}"), pair, side)));
    client.post(&clashes.collect::<String>());
    let health = || client.send("GET /healthz", &[], "");
    let reply = eventually("the trouble", || Some(health()).filter(|reply| reply.status == 503));
    assert!(reply.text().contains("standard output is not read"), "{}", reply.text());
    let mut stdout = process.0.stdout.take().unwrap();
    std::thread::spawn(move || std::io::copy(&mut stdout, &mut std::io::sink()));
    eventually("health", || (health().status == 200).then_some(()));
}

#[test]
fn a_daemon_that_is_held_up_gives_stale_verdicts_and_still_stops() {
    let scratch = Scratch::new(SPEC);
    let (mut process, client) = piped(&scratch);
    let long = "x".repeat(1 << 20);
    let clashes = (0..9).flat_map(|pair| [1, 2].map(|side| event(&format!("{pair}{side}{long}"), pair, side)));
    client.post(&clashes.collect::<String>());
    let verdict = client.verdict();
    assert!(verdict["concerns"].as_array().unwrap().iter().any(|concern| concern["kind"] == "stale"), "{verdict}");
    process.signal("TERM");
    assert_eq!(eventually("the end", || process.0.try_wait().unwrap()).code(), Some(2));
    assert!(scratch.read("stderr").contains("unread standard output held it up"), "{}", scratch.read("stderr"));
}

#[test]
fn running_out_of_file_descriptors_is_a_trouble_that_only_the_token_shows() {
    let scratch = Scratch::new(SPEC);
    let script = "ulimit -n 40; exec \"$0\" watch spec.hyper --listen 127.0.0.1:0";
    let mut command = scratch.command("sh");
    let daemon = Daemon::spawn(command.args(["-c", script, BINARY]).env("HYPERMON_TOKEN", "sesame")).ready();
    let mut idle: Vec<_> = (0..50).map(|_| TcpStream::connect(&daemon.address).unwrap()).collect();
    daemon.says("out of file descriptors");
    let mut ask = |connection: usize, header: &str| {
        write!(idle[connection], "GET /healthz HTTP/1.1\r\nhost: localhost\r\n{header}\r\n").unwrap();
        let mut reply = [0; 1024];
        let length = idle[connection].read(&mut reply).unwrap();
        String::from_utf8_lossy(&reply[..length]).into_owned()
    };
    let (anonymous, known) = (ask(0, ""), ask(1, "authorization: Bearer sesame\r\n"));
    assert!(anonymous.starts_with("HTTP/1.1 503") && !anonymous.contains("descriptors"), "{anonymous}");
    assert!(known.starts_with("HTTP/1.1 503") && known.contains("descriptors"), "{known}");
    drop(idle);
    eventually("health", || (daemon.send("GET /healthz", &[], "").status == 200).then_some(()));
}

#[test]
fn an_export_of_20_mib_is_taken() {
    let scratch = Scratch::new(SPEC);
    let daemon = scratch.watch(&[]);
    let mut export =
        br#"{"resourceLogs": [{"scopeLogs": [{"logRecords": [{"body": {"stringValue": "a"}}]}]}]}"#.to_vec();
    export.resize(20 << 20, b' ');
    assert_eq!(daemon.send("POST /v1/logs", &[("content-type", "application/json")], export).status, 200);
    daemon.has_read(1);
}

#[test]
fn no_route_passes_on_what_could_steer_a_terminal() {
    let scratch = Scratch::new(&format!("report by session\n{SPEC}"));
    let daemon = scratch.watch(&[]);
    daemon.post(&(event("a\u{9b}\u{202e}", 1, 1) + &event("b", 1, 2)));
    let printed = eventually("the finding", || Some(daemon.stdout()).filter(|text| text.ends_with('\n')));
    let routes = ["/v1/findings", "/v1/findings?follow=true&limit=1", "/v1/verdicts"];
    let refusal = daemon.send("PUT /v1/models/a%C2%9B%E2%80%AE", &[], "").text();
    for text in routes.map(|route| daemon.get(route).text()).into_iter().chain([printed, refusal]) {
        assert!(text.is_ascii() && text.contains(r"a\u009b\u202e"), "{text}");
    }
}
