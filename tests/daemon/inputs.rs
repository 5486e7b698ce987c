use std::fs;
use std::io::Write;
use std::net::{TcpStream, UdpSocket};
use std::process::Stdio;

use crate::support::{Daemon, SPEC, Scratch, clash, essence, event, eventually, json_lines};

#[test]
fn files_are_followed_through_rotation_while_up_and_down() {
    let scratch = Scratch::new(SPEC);
    let start = || scratch.watch(&["logs/*.log", "--state", "state"]);
    let daemon = start();
    fs::create_dir(scratch.path("logs")).unwrap();
    let late = event("half", 1, 3);
    scratch.append("logs/app.log", &(clash(1) + &late[..20]));
    daemon.has_read(2);
    scratch.append("logs/app.log", &late[20..]);
    fs::rename(scratch.path("logs/app.log"), scratch.path("logs/app.log.1")).unwrap();
    scratch.append("logs/app.log", &clash(2));
    daemon.has_read(5);
    drop(daemon);

    scratch.append("logs/app.log", &clash(3));
    fs::rename(scratch.path("logs/app.log.1"), scratch.path("logs/app.log.2")).unwrap();
    fs::copy(scratch.path("logs/app.log"), scratch.path("logs/app.log.1")).unwrap();
    scratch.write("logs/app.log", clash(4));
    let daemon = start();
    daemon.has_read(9);
    assert_eq!(essence(&daemon.verdicts()), scratch.check(&["logs/app.log.2", "logs/app.log.1", "logs/app.log"]));
    assert_eq!(daemon.metric("skipped_records_total{reason=\"unparsed\"}"), 0);
    fs::remove_dir_all(scratch.path("logs")).unwrap();
    eventually("the files to be closed", || (daemon.metric("open_files") == 0).then_some(()));
}

#[test]
fn what_is_rotated_after_a_crash_at_the_first_start_is_not_history() {
    let scratch = Scratch::new(SPEC);
    scratch.write("app.log.2", clash(1));
    drop(scratch.watch(&["app.log", "--state", "state"]));
    std::thread::sleep(std::time::Duration::from_millis(20));
    scratch.write("app.log.1", clash(2));
    scratch.write("app.log", clash(3));
    scratch.watch(&["app.log", "--state", "state"]).has_read(4);
}

#[test]
fn a_last_line_without_a_line_end_is_read_or_said_at_a_stop() {
    let scratch = Scratch::new("trace by $row\nproperty positive: forall p: p.id > 0");
    scratch.write("a.logfmt", "id=1\nid=-1");
    assert_eq!(scratch.watch(&["a.logfmt"]).stop(), 1);
    let mut daemon = scratch.watch(&["a.logfmt", "--state", "state"]);
    assert_eq!(daemon.stop(), 0);
    daemon.says("a.logfmt:2: the last record has no end yet");
}

#[test]
fn what_the_spec_says_of_its_input_holds_for_posts_and_files_through_a_restart() {
    let scratch = Scratch::new(
        "input csv\nread area as text\nencoding \"windows-1252\"\ndecimal \",\"\ntrace by $row
         where town == \"Köln\" & share < 2\nproperty same: forall p, q: p.area == q.area -> p.share == q.share",
    );
    let table =
        |area: &str, share: &str| [b"town;area;share\nK\xf6ln;", format!("{area};{share}\n").as_bytes()].concat();
    scratch.write("a.csv", table("32.10", "1,001"));
    let start = || scratch.watch(&["a.csv", "--state", "state"]);
    start().has_read(1);
    let daemon = start();
    for (area, involved) in [("32.1", 0), ("32.10", 2)] {
        assert_eq!(daemon.send("POST /v1/events", &[], table(area, "1,002")).status, 200);
        assert_eq!(daemon.verdict()["involved"], involved);
    }
}

#[test]
fn files_are_merged_by_time_as_check_does() {
    let scratch = Scratch::new("trace by who\nstep every 10s\nproperty apart: forall p, q: p != q -> G (p.at != q.at)");
    for (who, places) in [("a", [1, 2, 3]), ("b", [4, 2, 5])] {
        let line = |(step, at)| format!("{{\"who\":\"{who}\",\"at\":{at},\"ts\":{}}}\n", 1_700_000_000 + step * 10);
        scratch.write(&format!("{who}.jsonl"), (0..).zip(places).map(line).collect::<String>());
    }
    let mut daemon = scratch.watch(&["a.jsonl", "b.jsonl"]);
    assert_eq!(daemon.stop(), 1);
    assert_eq!(essence(&json_lines(&daemon.stdout())), scratch.check(&["a.jsonl", "b.jsonl"]));
}

#[test]
fn the_end_of_standard_input_stops_all_but_a_listener() {
    let scratch = Scratch::new(SPEC);
    scratch.write("log", clash(1) + clash(2).trim_end());
    let start =
        |arguments| Daemon::spawn(scratch.watch_command(arguments).stdin(fs::File::open(scratch.path("log")).unwrap()));
    let mut filter = start(&["-", "--no-listen"]);
    assert_eq!(filter.exit_status(), 1);
    assert_eq!(essence(&json_lines(&filter.stdout())), scratch.check(&["log"]));
    let listener = start(&["-"]).ready();
    listener.has_read(4);
    listener.post(&clash(3));
    listener.has_read(6);
    start(&[]).ready().has_read(0);
}

#[test]
fn a_table_on_standard_input_keeps_its_header_through_a_reload() {
    let scratch = Scratch::new(&format!("input csv\n{SPEC}"));
    let mut daemon = Daemon::spawn(scratch.watch_command(&["-"]).stdin(Stdio::piped())).ready();
    let mut input = daemon.process.0.stdin.take().unwrap();
    input.write_all(b"session,request,response\na,1,1\n").unwrap();
    daemon.has_read(1);
    daemon.reload();
    input.write_all(b"b,1,2\n").unwrap();
    daemon.has_read(2);
    assert_eq!(daemon.verdict()["involved"], 2);
}

#[test]
fn syslog_comes_over_udp_and_both_framings() {
    let daemon = Scratch::new("trace by pid\nproperty same: forall p, q: G (p.message == q.message)")
        .watch(&["--syslog", "127.0.0.1:0"]);
    let address = daemon.address_after("syslog on ").unwrap();
    let message = |pid, text: &str| format!("<13>Jan  1 00:00:00 host app[{pid}]: {text}");
    UdpSocket::bind("127.0.0.1:0").unwrap().send_to(message(1, "one\ntwo\n").as_bytes(), &address).unwrap();
    let lines = [message(2, "plain\r"), message(9, &"x".repeat(300_000)), message(3, "unended")].join("\n");
    let counted = format!("{} {}", message(4, "three\nfour").len(), message(4, "three\nfour"));
    for stream in [lines, counted] {
        TcpStream::connect(&address).unwrap().write_all(stream.as_bytes()).unwrap();
    }
    daemon.has_read(4);
    let findings = daemon.get("/v1/findings").text();
    assert!(
        ["one#012two\"", "plain\"", "unended", "three#012four"].iter().all(|text| findings.contains(text)),
        "{findings}"
    );
    daemon.says("longer than 256 KiB");
}

#[test]
fn what_needs_the_end_of_the_input_is_refused() {
    let counting = Scratch::new("trace by $row\nproperty crowd: forall p exists 2 q: p.zip == q.zip");
    assert!(counting.refusal(&[]).contains("window 1h"));
    assert!(Scratch::new(&format!("order by time\n{SPEC}")).refusal(&[]).contains("order by time within"));
    assert!(Scratch::new(SPEC).refusal(&["--no-listen"]).contains("nothing to watch"));
}

#[test]
fn an_unseen_field_and_a_lack_of_events_are_warnings() {
    let mut daemon = Scratch::new(SPEC).watch(&[]);
    assert_eq!(daemon.stop(), 0);
    daemon.says("no record has come");
    let daemon = Scratch::new(SPEC).watch(&[]);
    daemon.post("{\"session\": 1, \"request\": 1}");
    daemon.says("no event has had the field `response`");
    assert_eq!(daemon.metric("unseen_field{field=\"response\"}"), 1);
}

#[test]
fn an_idle_clock_closes_windows_and_that_survives_a_crash() {
    let scratch = Scratch::new("trace by $row\nwindow 1s\nproperty crowd: forall p exists 2 q: p.zip == q.zip");
    let daemon = scratch.watch(&["--state", "state"]);
    daemon.post(&[1, 1, 2].map(|zip| format!("{{\"zip\":{zip},\"ts\":1700000000.5}}\n")).concat());
    let findings = eventually("the window to close", || Some(daemon.findings()).filter(|found| !found.is_empty()));
    drop(daemon);
    let daemon = scratch.watch(&["--state", "state"]);
    assert_eq!(daemon.verdict()["involved"], 1);
    assert_eq!(daemon.findings(), findings);
}
