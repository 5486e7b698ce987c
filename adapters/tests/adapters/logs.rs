//! Access logs, syslog and container logs, as their writers and their clients really fill them.

use std::fs::{self, File};
use std::time::{Duration, UNIX_EPOCH};

use hypermon_adapters::{LineDecoder, discover};
use hypermon_specs::{Format, TimeReader};

use crate::{decode, gzip, read, request, show, without_lines};

#[test]
fn a_client_cannot_hide_its_path() {
    for (target, expected) in [
        ("http://shop.example/cart?a=1", "/cart|/cart|a=1"),
        ("HTTPS://ann@shop.example:443", "/|/|null"),
        ("http://shop.example?to=/x", "/|/|to=/x"),
        ("/go?to=http://x/y", "/go|/go|to=http://x/y"),
        ("/cart#x?y ", "/cart|/cart|null"),
        ("//a/../%63art/.", "//a/../%63art/.|/cart/|null"),
        ("/%ff", "/%ff|/%ff|null"),
        ("*", "*|*|null"),
    ] {
        let line = format!("192.0.2.1 - - [31/Jan/2024:14:05:09 +0000] \"GET {target} HTTP/1.1\" 200 1");
        assert_eq!(without_lines(read("access.log", line, "path,resolved_path,query")), [expected]);
    }
}

#[test]
fn a_client_cannot_forge_a_line_with_its_name() {
    for user in ["helper[bot]", "a] [b", "a, b", "\"\"", "x [01/Jan/2000:00:00:00 +0000] \\\"GET /\\\" 200"] {
        for proxies in ["", ", 192.0.2.9"] {
            let line = format!("192.0.2.1{proxies} - {user} [31/Jan/2024:14:05:09 +0000] \"GET /cart HTTP/1.1\" 403 1");
            let expected = format!("1: 192.0.2.1|{user}|1706709909|/cart|403");
            assert_eq!(read("access.log", line, "client,user,$time,path,status"), [expected]);
        }
    }
}

#[test]
fn a_syslog_message_keeps_its_start() {
    for message in [
        "{\"url\":\"/cart\"}",
        "http://x/y failed",
        "404: not found",
        "items[0] is bad",
        "1 apple",
        "WARNING:root:up",
        "a=b: c",
    ] {
        assert_eq!(read("log", format!("<14>{message}"), "program,message"), [format!("1: null|{message}")]);
    }
    for (rest, expected) in [
        ("{\"a\": 1}", "null|null|{\"a\": 1}"),
        ("gate {\"a\":1}", "gate|null|{\"a\":1}"),
        ("gate http://x failed", "gate|null|http://x failed"),
        ("gate postfix/smtpd[7] up", "gate|postfix/smtpd|up"),
        ("::1 app:up", "::1|app|up"),
    ] {
        assert_eq!(without_lines(read("log", format!("Jan  5 10:00:00 {rest}"), "host,program,message")), [expected]);
    }
}

#[test]
fn a_cisco_sequence_number_is_no_program() {
    for (header, expected) in [
        ("<189>12: *Mar  1 18:46:11.123 UTC:", "12|null|Mar  1 18:46:11.123 UTC"),
        ("<189>12: gate: 000045: Mar  1 2024 18:46:11:", "45|gate|Mar  1 2024 18:46:11"),
        ("Jan  5 10:00:00 192.0.2.1 12: .Mar  1 18:46:11:", "12|192.0.2.1|Jan  5 10:00:00"),
        ("<166>Jan 05 2024 10:00:00 gate :", "null|gate|Jan 05 2024 10:00:00"),
    ] {
        let records = read("log", format!("{header} %SYS-5-CONFIG_I: by: ann"), "sequence,host,time,program,message");
        assert_eq!(records, [format!("1: {expected}|%SYS-5-CONFIG_I|by: ann")]);
    }
}

#[test]
fn a_repeated_parameter_is_an_array() {
    let line = r#"<14>1 - - - - - [origin ip="a" ip="b" by="c"] up"#;
    assert_eq!(read("log", line, "origin.ip,origin.ip.1,origin.by,origin.by.0"), [r#"1: ["a","b"]|b|c|c"#]);
}

#[test]
fn each_repeat_of_the_last_message_is_an_event() {
    let log = "Jan  5 10:00:00 gate sshd[1]: message repeated 2 times: [ no]\n\
               Jan  5 10:00:01 gate sshd[1]: user message repeated 9 times: [ x]\n\
               Jan  5 10:00:02 gate su: up\n\
               Jan  5 10:00:03 gate last message repeated 1 time\n\
               Jan  5 10:00:04 --- last message repeated 1 time ---\n\
               Jan  5 10:00:05 other last message repeated 3 times\n\
               Jan  5 10:00:06 gate last message repeated 99999999 times\n";
    let records = read("log", log, "program,message");
    let user = "2: sshd|user message repeated 9 times: [ x]";
    assert_eq!(records[..5], ["1: sshd|message repeated 2 times: [ no]", user, "3: su|up", "4: su|up", "5: su|up"]);
    assert!(records[5].starts_with("6! this repeats") && records[6].contains("limit"), "{records:?}");

    let mut decoder = LineDecoder::new(&request(Some(Format::Syslog), "program,message"), "log").unwrap();
    assert_eq!(show((1..).zip(log.lines()).map(|(line, text)| decoder.push(text.as_bytes(), line))), records);
    let long = "Jan  5 10:00:02 gate su: up\n".to_owned()
        + &"Jan  5 10:00:03 gate last message repeated 1 time\n".repeat(12_000);
    assert_eq!(without_lines(read("log", long, "message")), vec!["up"; 12_001]);
}

#[test]
fn times_without_a_year_follow_the_file() {
    let seconds = |date: &str| TimeReader::default().read_text(date).unwrap();
    let check = |modified: &str, dates: &[(&str, u32)]| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("messages");
        let line = |(date, _): &(&str, u32)| format!("{date} 00:00:00 gate su: {}\n", "x".repeat(9_000));
        fs::write(&path, dates.iter().map(line).collect::<String>()).unwrap();
        let file = File::options().write(true).open(&path).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_secs_f64(seconds(modified))).unwrap();
        let times = request(None, "$time");
        let found = without_lines(decode(&discover(&[path], &times).unwrap()[0], &times).unwrap());
        let expected: Vec<_> =
            dates.iter().map(|(date, year)| seconds(&format!("{date} {year}")).to_string()).collect();
        assert_eq!(found, expected, "{dates:?}");
    };
    check("2026-12-29", &[("Dec 27", 2025), ("Jan 9", 2026)]);
    check("2026-12-29", &[("Feb 28", 2024), ("Feb 29", 2024), ("Mar 1", 2024)]);
    check("2026-08-09", &[("Aug 1", 2026), ("Jul 30", 2026), ("Aug 2", 2026)]);
    let months = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let days: Vec<String> = months.iter().flat_map(|month| [1, 15].map(|day| format!("{month} {day}"))).collect();
    let two_years: Vec<_> =
        [2025, 2026].iter().flat_map(|&year| days.iter().map(move |day| (&day[..], year))).collect();
    check("2026-12-29", &two_years);
}

#[test]
fn a_character_may_be_split_over_two_parts() {
    let log = b"2024-01-31T14:05:09Z stdout P K\xc3\n2024-01-31T14:05:09Z stdout F \xb6ln\n";
    assert_eq!(read("0.log", log, "message"), ["1: Köln"]);
}

#[test]
fn a_message_is_joined_across_a_rotation() {
    let cri = |parts: &[&str]| parts.iter().map(|part| format!("2024-01-31T14:05:09Z {part}\n")).collect::<String>();
    let docker = |text: &str| format!("{{\"log\":\"{text}\",\"stream\":\"stdout\"}}\n");
    let check = |files: &[(&str, Vec<u8>)], expected: &[&str]| {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
        let messages = request(None, "message");
        let sources = discover(&[folder.path().into()], &messages).unwrap();
        let found: Vec<_> = sources.iter().flat_map(|source| decode(source, &messages).unwrap()).collect();
        assert_eq!(without_lines(found), expected);
    };
    let (older, newer) = (cri(&["stdout F one", "stdout P sec", "stderr P oops"]), cri(&["stdout F ret"]));
    let packed = gzip(older.as_bytes());
    check(&[("0.log", newer.clone().into()), ("0.log.20240131-140509.gz", packed)], &["secret", "oops", "one"]);
    check(&[("0.log", older.clone().into()), ("1.log", newer.into())], &["one", "sec", "oops", "ret"]);
    check(&[("0.log", Vec::new()), ("0.log.1", older.into())], &["one", "sec", "oops"]);
    check(&[("a.log", docker("ret\\n").into()), ("a.log.1", docker("sec").into())], &["secret"]);
}
