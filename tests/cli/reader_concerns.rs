//! The concerns that come of reading, and the sound inputs beside them that raise none.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::Value;

use crate::support::Scratch;

const CROWD: &str = "allow undecidable\ntrace by $row\nproperty crowd: k_anonymity(1, area)";

fn kinds_in(verdict: &Value) -> Vec<String> {
    verdict["concerns"].as_array().unwrap().iter().map(|concern| concern["kind"].as_str().unwrap().into()).collect()
}

/// The verdict of `check` on these files, in this order.
fn verdict(spec: &str, files: &[(&str, &[u8])]) -> Value {
    let scratch = Scratch::with(&[("s.hyper", spec)]);
    for (name, bytes) in files {
        std::fs::write(scratch.path().join(name), bytes).unwrap();
    }
    let names: Vec<&str> = files.iter().map(|(name, _)| *name).collect();
    scratch.run(&format!("check s.hyper --output json {}", names.join(" "))).last_json()
}

fn kinds(spec: &str, files: &[(&str, &[u8])]) -> Vec<String> {
    kinds_in(&verdict(spec, files))
}

fn of_table(spec: &str, table: &str) -> Vec<String> {
    kinds(spec, &[("t.csv", table.as_bytes())])
}

#[test]
fn a_copy_is_known_however_it_was_saved() {
    let table = b"n,area\n1,x\n2,y\n";
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(table).unwrap();
    let packed = packed.finish().unwrap();
    for copy in [("a.csv", &table[..]), ("b.csv", table), ("b.csv.gz", &packed), ("b.csv", b"n,area\r\n2,y\r\n1,x")] {
        assert_eq!(kinds(CROWD, &[("a.csv", table), copy]), ["same_content"], "{}", copy.0);
    }
    assert!(kinds(CROWD, &[("a.csv", table), ("b.csv", b"n,area\n3,x\n4,y\n")]).is_empty());

    let log: String = (0..20_000).map(|n| format!("{{\"n\":{n},\"area\":\"x\"}}\n")).collect();
    let beside = |other: String| kinds(CROWD, &[("a.jsonl", log.as_bytes()), ("b.jsonl", other.as_bytes())]);
    assert_eq!(beside(log.replace('\n', "\r\n")), ["same_content"]);
    assert!(beside(log.replace("19998", "29998")).is_empty());
}

#[test]
fn runs_that_agree_are_no_copies_unless_they_make_a_crowd() {
    let run = &b"{\"in\":1,\"out\":2}\n"[..];
    let of = |policy| kinds(&format!("trace by $file\nproperty p: {policy}"), &[("a.jsonl", run), ("b.jsonl", run)]);
    assert!(!of("forall p, q: p.out == q.out").contains(&"same_content".into()));
    assert!(of("k_anonymity(2, out)").contains(&"same_content".into()));
}

#[test]
fn two_spellings_of_a_number_matter_only_where_they_tell_things_apart() {
    let table = |areas: &[&str]| format!("n;area\n1;{}\n", areas.join("\n2;"));
    for merged in [["32.1", "32.10"], ["7.0", "7"], ["7.0", "7.00"], ["1000", "1e+3"], ["-3", "3-"], ["2,5", "2,50"]] {
        assert_eq!(of_table(CROWD, &table(&merged)), ["merged_spellings"], "{merged:?}");
        assert!(of_table(&format!("read area as text\n{CROWD}"), &table(&merged)).is_empty(), "{merged:?}");
        assert!(of_table("trace by $row\nproperty low: forall p: p.area < 2000", &table(&merged)).is_empty());
    }
    for apart in [["32.10", "32.10"], ["32.10", "5.5"], ["007", "7"], ["1.0", "2"]] {
        assert!(of_table(CROWD, &table(&apart)).is_empty(), "{apart:?}");
    }
    assert_eq!(of_table(CROWD, &table(&["1700000000.123456788", "1700000000.123456789"])), ["merged_spellings"]);
    assert_eq!(
        of_table("allow unread_events\ntrace by area\nproperty p: forall p: p.n > 0", &table(&["1.1", "1.10"])),
        ["merged_spellings"]
    );
}

#[test]
fn spellings_meet_across_files_and_formats() {
    let log = "{\"area\":2.25}\n".repeat(50) + "{\"area\":1.10}\n" + &"{\"area\":2.25}\n".repeat(50);
    let verdict = verdict(CROWD, &[("a.jsonl", log.as_bytes()), ("b.logfmt", b"area=1.1\n")]);
    assert_eq!(kinds_in(&verdict), ["merged_spellings"]);
    assert!(verdict["concerns"][0]["message"].as_str().unwrap().contains("`read area as text`"));
}

#[test]
fn damaged_text_matters_only_in_a_field_that_is_read() {
    let table = &b"name,area\nx,K\xf6ln\ny,K\xe4ln\n"[..];
    assert_eq!(kinds(CROWD, &[("t.csv", table)]), ["damaged_text"]);
    assert_eq!(kinds(CROWD, &[("t.jsonl", br#"{"area":"K\ufffdln"}"#)]), ["damaged_text"]);
    assert!(kinds(&format!("encoding \"latin1\"\n{CROWD}"), &[("t.csv", table)]).is_empty());
    assert!(kinds(&CROWD.replace("area", "name"), &[("t.csv", table)]).is_empty());
}

#[test]
fn rows_of_totals_and_units_are_no_people() {
    for table in [
        "n,area\n1,x\n2,x\nTotal,x\n",
        "name,area,votes\na,x,1\nb,x,2\nGrand Total:,x,3\n",
        "name,area,votes\nTOTAL,x,3\na,x,1\nb,x,2\n",
        "area,name,votes\nx,a,1\nx,b,2\nx,Total,3\ny,a,4\ny,b,5\ny,Total,9\n",
        "area,name,votes\nx,a,1\nx,b,2\nTotal votes,,3\n",
        "area,height\nname,cm\nx,170\ny,180\n",
        "area,height\n[-],[cm]\n",
    ] {
        assert_eq!(of_table(CROWD, table), ["summary_row"], "{table}");
    }
    for table in [
        "area,litres\nShell,30\nTotal,41\nEsso,20\nTotal,35\n",
        "n,area\n1,partial\n2,total\n",
        "area,year\nAlien,1979\nTotal Recall,1990\n",
        "area,height\nx,n/a\nx,170\ny,180\n",
    ] {
        assert!(!of_table(CROWD, table).contains(&"summary_row".into()), "{table}");
    }
    let left_out = of_table(&format!("where n != \"Total\"\n{CROWD}"), "n,area\n1,x\n2,x\nTotal,x\n");
    assert!(!left_out.contains(&"summary_row".into()));
}

#[test]
fn waypoints_are_a_concern_until_they_are_read() {
    let file = br#"<gpx><wpt lat="50" lon="8"/><trk><trkseg><trkpt lat="47" lon="8"/></trkseg></trk></gpx>"#;
    let spec = "trace by $row\nproperty south: forall p: p.lat < 48";
    assert_eq!(kinds(spec, &[("t.gpx", file)]), ["unread_places"]);
    let all = verdict(&format!("input gpx_all\n{spec}"), &[("t.gpx", file)]);
    assert_eq!((&all["involved"], kinds_in(&all).len()), (&1.into(), 0));
}

#[test]
fn the_daemon_keeps_what_it_needs_over_a_restart() {
    let scratch = crate::daemon::Scratch::new("trace by $row\nproperty same: noninterference(area, n)");
    scratch.write("a.csv", "n,area\n1,32.1\n");
    let mut daemon = scratch.watch(&["*.csv", "--state", "state"]);
    daemon.has_read(1);
    daemon.stop();
    scratch.write("b.csv", "n,area\n1,32.1\n");
    scratch.write("c.csv", "n,area\n1,32.10\n");
    let daemon = scratch.watch(&["*.csv", "--state", "state"]);
    let both = || Some(kinds_in(&daemon.verdict())).filter(|kinds| kinds.len() > 1);
    assert_eq!(crate::daemon::eventually("both concerns", both), ["same_content", "merged_spellings"]);
}

#[test]
fn a_copy_is_noticed_though_its_original_was_followed_alone_and_has_gone() {
    let scratch = crate::daemon::Scratch::new("trace by $row\nproperty same: noninterference(area, n)");
    let table = "n,area\n1,32.1\n";
    scratch.write("a.csv", table);
    let mut daemon = scratch.watch(&["a.csv", "--state", "state"]);
    daemon.has_read(1);
    daemon.stop();
    scratch.write("b.csv", table);
    std::fs::remove_file(scratch.path("a.csv")).unwrap();
    let daemon = scratch.watch(&["b.csv", "--state", "state"]);
    daemon.has_read(2);
    assert_eq!(kinds_in(&daemon.verdict()), ["same_content"]);
}

#[test]
fn a_folded_syslog_message_is_a_concern_until_it_is_counted_out() {
    let log = b"Jan  5 10:00:00 gate sshd[1]: message repeated 3 times: [ no]\nJan  5 10:00:01 gate su[2]: up\n";
    let of = |line: &str| {
        let spec = format!("input syslog\n{line}\ntrace by pid\nproperty p: forall p: G p.message != \"bad\"");
        let verdict = verdict(&spec, &[("a.log", log)]);
        (verdict["events"].as_u64().unwrap(), kinds_in(&verdict))
    };
    assert_eq!(of(""), (2, vec!["folded_repeats".to_owned()]));
    assert_eq!(of(r"repeat capture(message, `^message repeated (\d+) times`) ?? 1"), (4, vec![]));
    assert_eq!(of("where program == \"su\""), (1, vec![]));
}
