use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::{SPEC, Scratch, clash, event, eventually, json_lines};

#[test]
fn a_stop_answers_the_request_under_way_and_reads_the_files_to_their_end() {
    let scratch = Scratch::new(SPEC);
    let mut daemon = scratch.watch(&["log.jsonl"]);
    let mut stream = TcpStream::connect(&daemon.address).unwrap();
    let length = clash(0).len();
    write!(
        stream,
        "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {length}\r\n\r\n"
    )
    .unwrap();
    stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    scratch.write("log.jsonl", (1..500).map(clash).collect::<String>());
    daemon.process.signal("TERM");
    eventually("the port to close", || TcpStream::connect(&daemon.address).err());
    stream.write_all(clash(0).as_bytes()).unwrap();
    assert!(std::io::read_to_string(stream).unwrap().starts_with("HTTP/1.1 200"));
    assert_eq!(daemon.exit_status(), 1);
    let output = json_lines(&daemon.stdout());
    assert_eq!((output.len(), &output[500]["involved"]), (501, &1000.into()));
}

#[test]
fn a_broken_spec_leaves_the_old_one_running() {
    let scratch = Scratch::new(SPEC);
    let daemon = scratch.watch(&[]);
    daemon.post(&event("a", 1, 1));
    for broken in [
        "property oops: forall p: G (",
        &format!("order by time\n{SPEC}"),
        "model m from \"absent.stv\"\nproperty p on m: true",
    ] {
        scratch.write("spec.hyper", broken);
        daemon.reload();
        assert_eq!(daemon.metric("reload_failed"), 1, "{broken}");
    }
    daemon.says("spec.hyper:1");
    daemon.post(&event("b", 1, 2));
    assert_eq!(daemon.verdict()["involved"], 2);
}

#[test]
fn unchanged_properties_keep_their_state_under_a_new_spec() {
    for by_restart in [false, true] {
        let scratch =
            Scratch::new(&format!("{SPEC}property odd: forall p: G (p.response != 1)\nproperty gone: exists p: true"));
        let start = || scratch.watch(&["log.jsonl", "--state", "state"]);
        let mut daemon = start();
        scratch.append("log.jsonl", &(clash(1) + &event("c", 2, 1)));
        daemon.has_read(3);
        let added = "property odd: forall p: G (p.request != 1)\nproperty paid: forall p: G (p.price != 0)";
        scratch.write("spec.hyper", format!("{SPEC}{added}"));
        if by_restart {
            drop(daemon);
            daemon = start();
        } else {
            daemon.reload();
        }
        daemon.says("changed, so counted afresh: odd; kept: same; new: paid; removed: gone");
        scratch.append("log.jsonl", "{\"session\":\"d\",\"request\":2,\"response\":2,\"price\":0}\n");
        daemon.has_read(4);
        drop(daemon);

        let daemon = start();
        let counts: Vec<_> =
            daemon.verdicts().iter().map(|one| ["involved", "evicted"].map(|key| one[key].clone())).collect();
        assert_eq!(counts, [[4, 0], [2, 0], [1, 3]]);
        let ids: Vec<_> = daemon.findings().iter().map(|finding| finding["id"].as_str().unwrap().to_owned()).collect();
        assert_eq!(ids.iter().filter(|id| id.starts_with("same")).count(), 2);
        assert!(["odd-0@2", "odd-1@2", "paid-3"].iter().all(|id| ids.contains(&id.to_string())), "{ids:?}");
    }
}
