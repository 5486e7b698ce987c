//! What each format gives.

use hypermon_adapters::{Request, Source, decode_json, decode_otlp, sample_field_names};
use hypermon_specs::{Format, Input, Pattern};

use crate::{decode, read, request, show, try_read};

pub const ACCESS_LOG: &str = r#"192.0.2.1 - ann [31/Jan/2024:15:05:09 +0100] "GET /a b?x=1 HTTP/1.1" 200 - "-" "say \"hi\"" rt=0.25
example.org:443 192.0.2.2 - - [31/Jan/2024:14:05:10 +0000] "POST /b HTTP/2.0" 302 17 "/a" "cut sho
192.0.2.3 - - [31/Jan/2024:14:05:11 +0000] "\x16\x03" 400 0
192.0.2.4 - - [31/Jan/2024:14:05:12 +0000] "GET /cu
not a request
"#;

pub const SYSLOG: &str = r#"Jan  5 10:00:00 gate sshd[42]: Failed password: again
<34>Jan  5 10:00:01 su: no host
2024-01-31T14:05:09.5+00:00 gate kernel: [1.5] up
<165>1 2024-01-31T14:05:09Z gate app 7 ID4 [who@1 user="a \"b\" \]" n="2"][x@1] hello
Jan  5 10:00:02 gate last message repeated 2 times
nonsense
"#;

pub const LOGFMT: &str = "ts=5 level=info msg=\"a \\\"b\\\"\" n=1e-05 level=3 debug empty=\nplain words\nmsg=\"open\n";

pub const GPX: &str = r#"<?xml version="1.0"?>
<gpx version="1.1"><metadata><time>2000-01-01T00:00:00Z</time></metadata>
<wpt lat="1" lon="1"><name>no event</name></wpt>
<trk><name>A &amp; B</name><trkseg>
<trkpt lon="-8.5"
  lat="+52.250"><ele/><time>2024-01-31T14:05:09Z</time>
  <extensions><x:ext><x:hr>147</x:hr></x:ext></extensions></trkpt>
</trkseg><trkseg><trkpt lat="1" lon="2"/>
<trkpt lat="91" lon="2"/></trkseg></trk></gpx>
"#;

pub const PLT: &str = "Geolife trajectory\nWGS 84\nAltitude is in Feet\nReserved 3\n0,2,255,My Track,0,0,2,8421376\n0\n\
                       39.9,116.3,0,-777,45322.5,2024-01-31,14:05:09\n39.9,116.3\n";

pub const BLT: &str =
    "3 1\n-2\n2 1 3 0\n(b7) 1 3=2 - 1 0 # tied\n4 0\n1 9 0\n0\n\"Ash\"\n\"Birch\"\nCedar (Ind)\n\"Title\"\n";

pub const PREFLIB: &str = "# NUMBER ALTERNATIVES: 3\n# ALTERNATIVE NAME 1: Ash\n2: 1\n1: {3, 2},1\n1: {1\n";

pub const OTLP: &str = r#"{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}},
{"key":"zone","value":{"stringValue":"outer"}}]},"scopeSpans":[{"spans":[{"traceId":"AB12","name":"GET","kind":2,
"startTimeUnixNano":"1706709909000000000","endTimeUnixNano":1706709909250000000,"status":{"code":"STATUS_CODE_ERROR"},
"attributes":[{"key":"zone","value":{"intValue":"7"}}]}]}]}],"resource_logs":[{"scope_logs":[{"log_records":[{"traceId":"",
"timeUnixNano":"0","observed_time_unix_nano":"5000000000","body":{"kvlistValue":{"values":[{"key":"a","value":{"boolValue":true}}]}}}]}]}]}"#;

pub const DOCKER: &str = r#"{"log":"{\"user\":","stream":"stdout","time":"2024-01-31T14:05:09Z"}
{"log":"oops\n","stream":"stderr","time":"2024-01-31T14:05:10Z"}
{"log":"\"ann\",\"stream\":1}\n","stream":"stdout","time":"2024-01-31T14:05:11Z"}
{"log":"unended","stream":"stdout","time":"2024-01-31T14:05:12Z"}
"#;

pub const CRI: &str =
    "2024-01-31T14:05:09Z stdout P a \n2024-01-31T14:05:09Z stdout P  b\n2024-01-31T14:05:10Z stdout F\nbad\n";

#[test]
fn access_log() {
    assert_eq!(
        read("access.log", ACCESS_LOG, "client,user,method,url,path,status,bytes,referer,user_agent,rt,$time"),
        [
            r#"1: 192.0.2.1|ann|GET|/a b?x=1|/a b|200|null|null|say \"hi\"|0.25|1706709909"#,
            "2: 192.0.2.2|null|POST|/b|/b|302|17|/a|null|null|1706709910",
            "3: 192.0.2.3|null|null|null|null|400|0|null|null|null|1706709911",
            "4: 192.0.2.4|null|null|null|null|null|null|null|null|null|1706709912",
            "5! expected an access log line: client - user [time] \"request\" ...",
        ]
    );
}

#[test]
fn syslog() {
    assert_eq!(
        read("messages", SYSLOG, "host,program,pid,severity,who.user,message"),
        [
            "1: gate|sshd|42|null|null|Failed password: again",
            "2: null|su|null|2|null|no host",
            "3: gate|kernel|null|null|null|[1.5] up",
            "4: gate|app|7|5|a \"b\" ]|hello",
            "5: gate|app|7|5|a \"b\" ]|hello",
            "5: gate|app|7|5|a \"b\" ]|hello",
            "6! expected a syslog line: time host program[pid]: message",
        ]
    );
}

#[test]
fn syslog_times_run_on_over_new_year() {
    let times = read("messages", "Dec 31 23:59:59 a b: c\nJan  1 00:00:01 a b: c\n", "$time");
    let seconds: Vec<i64> = times.iter().map(|record| record[3..].parse().unwrap()).collect();
    assert_eq!(seconds[1] - seconds[0], 2);
}

#[test]
fn logfmt() {
    assert_eq!(
        read("a.logfmt", LOGFMT, "$time,level,msg,n,debug,empty"),
        ["1: 5|3|a \"b\"|0.00001|true|null", "2! expected key=value pairs", "3! a quote is not closed"]
    );
}

#[test]
fn lines_and_regex() {
    assert_eq!(
        read("notes", "one two \r\n\nthree", "line,$text,$file,$row"),
        ["1: one two|one two|notes|null", "3: three|three|notes|null"]
    );
    let pattern = Pattern(regex::Regex::new(r"^(?<ts>\d+) (?<who>\w+)(?: (?<n>\d))?$").unwrap().into());
    let records = decode(
        &Source::from_bytes("x", *b"9 ann 3\r\n10 bob\n?\n"),
        &request(Some(Format::Regex(pattern)), "who,n,$time"),
    );
    assert_eq!(records.unwrap(), ["1: ann|3|9", "2: bob|null|10", "3! the line does not match the pattern"]);
}

#[test]
fn gpx() {
    assert_eq!(
        read("a.GPX", GPX, "lat,lon,ele,hr,$time,track_name,segment"),
        [
            "5: 52.25|-8.5|null|147|1706709909|A & B|1",
            "8: 1|2|null|null|null|A & B|2",
            "9! `lat` is not a number of degrees from -90 to 90"
        ]
    );
    assert_eq!(
        read("a.gpx", &GPX[..GPX.find("</trkseg>").unwrap()], "lat"),
        ["5: 52.25", "8! the file is cut off before </gpx>"]
    );
    assert!(try_read("a.gpx", "<kml/>", "lat").unwrap_err().starts_with("a.gpx:1: expected GPX"));
    assert!(try_read("a.gpx", "<gpx>".repeat(200), "lat").unwrap_err().contains("limit of 100 levels"));
}

#[test]
fn a_gpx_point_has_its_own_elements_and_any_decimal() {
    let point = |inside: &str, fields| {
        let file =
            format!("<gpx><trk><trkseg><trkpt lat='1' lon='2'>{inside}</trkpt></trkseg><name>A</name></trk></gpx>");
        read("a.gpx", file, fields)
    };
    let link = "<link href='a'><type>image/png</type></link><extensions><type>x</type><lat>9</lat></extensions>";
    assert_eq!(point(&format!("{link}<type>home</type>"), "type,link.type,lat"), ["1: home|image/png|1"]);
    assert_eq!(point("<link href='a'><type>image/png</type></link>", "type"), ["1: null"]);
    for (written, number) in [("+12.5", 12.5), (".5", 0.5), (" 012. ", 12.0), ("-1.5E1", -15.0)] {
        let inside = format!("<ele>{written}</ele><name>007</name><extensions><depth>{written}</depth></extensions>");
        assert_eq!(point(&inside, "ele,depth,name"), [format!("1: {number}|{number}|007")]);
    }
}

#[test]
fn plt() {
    assert_eq!(
        read("a.plt", PLT, "lat,lon,altitude,$time"),
        ["7: 39.9|116.3|null|1706709909", "8! expected lat,lon,0,feet,days,date,time"]
    );
}

#[test]
fn blt() {
    assert_eq!(
        read("a.blt", BLT, "ballot,rank,choice,candidate"),
        [
            "3: 1|1|1|Ash",
            "3: 1|2|3|Cedar (Ind)",
            "3: 2|1|1|Ash",
            "3: 2|2|3|Cedar (Ind)",
            "4: 3|1|2=3|Birch=Cedar (Ind)",
            "4: 3|2|null|null",
            "4: 3|3|1|Ash",
            "6! a candidate is not one of the 3 that the header declares",
        ]
    );
    assert!(read("a.blt", "2 1\n999999999999 1 0\n0\n", "ballot")[0].contains("limit"));
    assert_eq!(read("a.blt", "2 1\n5000 1 0\n1 2 0\n0\n", "ballot,choice").last().unwrap(), "3: 5001|2");
}

#[test]
fn blt_names_are_counted_and_never_slip() {
    let names = |end: &str| try_read("a.blt", format!("2 1\n1 1 2 0\n0\n{end}"), "candidate");
    for end in [
        "\"Ash\" \"Blue\"\n\"Birch\" \"Red\"\n\"Title\"\n",
        "# names\n\"Ash\" # one\nBirch # two\nTitle\n",
        "\"Ash\" \"Birch\" \"Title\"",
        "\"Ash\", \"Birch\"\n\"Title\"\n",
        "0\n\"Ash\" Blue\n\"Birch\"\n\"\"\n",
    ] {
        assert_eq!(names(end).unwrap(), ["2: Ash", "2: Birch"], "{end}");
    }
    assert_eq!(names("\"A \"\"B\"\" #1\"\n\"C \"D\" E\"\nTitle").unwrap(), ["2: A \"B\" #1", "2: C \"D\" E"]);
    assert_eq!(names("1 2 0\n0\nAsh\nBirch\nTitle").unwrap(), ["2: Ash", "2: Birch", "4: Birch"]);
    assert!(names("Title").unwrap_err().starts_with("a.blt:4: the header declares 2 candidates"));
    for end in ["Birch\nTitle", "Names\nAsh\nBirch\nTitle"] {
        assert!(names(end).unwrap()[2].ends_with("the names may have slipped"), "{end}");
    }
    assert!(names("Ash\nBirch\nTitle\n1 2 0").unwrap()[2].starts_with("7! a ballot stands among the names"));
}

#[test]
fn preflib_in_both_layouts() {
    assert_eq!(
        read("a.toi", PREFLIB, "ballot,rank,choice,candidate"),
        ["3: 1|1|1|Ash", "3: 2|1|1|Ash", "4: 3|1|2=3|2=3", "4: 3|2|1|Ash", "5! a `{` is not closed"]
    );
    assert_eq!(
        read("a.soi", "2\n1,Ash \n2,Birch\n2,2,2\n1,2,1\n1,1\n", "ballot,candidate"),
        ["5: 1|Birch", "5: 1|Ash", "6: 2|Ash"]
    );
}

#[test]
fn otlp_as_a_line_a_document_and_a_value() {
    let fields = "signal,name,trace_id,kind,duration,status.code,service.name,zone,resource.zone,body.a,$time";
    let (span, log) = (
        "span|GET|ab12|server|0.25|error|shop|7|outer|null|1706709909",
        "log|null|null|null|null|null|null|null|null|true|5",
    );
    let in_one_line = [format!("1: {span}"), format!("1: {log}")];
    assert_eq!(read("a.jsonl", OTLP.replace('\n', "") + "\n{\"resourceMetrics\":[]}\n", fields), in_one_line);
    let export = serde_json::from_str(OTLP).unwrap();
    assert_eq!(show([decode_otlp(&request(None, fields), &"post".into(), 1, &export)]), in_one_line);
    assert_eq!(read("a.json", OTLP.replacen('{', "{\n", 1), fields), [format!("2: {span}"), format!("5: {log}")]);
    assert_eq!(read("a.otlp", OTLP.replace('\n', "").replace(":2,", ":\"2\","), "kind")[0], "1: server");
    assert!(read("a.otlp", "{\"user\":1}\n", fields)[0].starts_with("1! expected OTLP"));
}

#[test]
fn otlp_ignores_what_it_does_not_know_and_refuses_another_shape() {
    let export = |record: &str| {
        format!(r#"{{"later":{{"a":[1]}},"resourceLogs":[{{}},{{"scopeLogs":[{{"logRecords":[{record}]}}]}}]}}"#)
    };
    let record = r#"{"traceId":"0000","spanId":"aB+c","severityNumber":"SEVERITY_NUMBER_INFO2","timeUnixNano":"5e9",
                     "body":{"added":1,"stringValue":"pay"}}"#
        .replace('\n', "");
    for end in ["", "\n"] {
        let fields = "trace_id,span_id,severity_number,$time,body";
        assert_eq!(read("a.json", export(&record) + end, fields), ["1: null|aB+c|10|5|pay"]);
        for wrong in [
            export(r#"{"attributes":{"user":"ann"}}"#),
            export(r#"{"timeUnixNano":"2024-01-31"}"#),
            export("7"),
            r#"{"resourceLogs":[{"scopeLogs":{"logRecords":[{}]}}]}"#.into(),
            r#"{"resourceLogs":["x"]}"#.into(),
            r#"{"resourceLogs":7}"#.into(),
            r#"{"user":1}"#.into(),
        ] {
            let said = try_read("a.otlp", wrong.clone() + end, "body").map_or_else(|error| error, |all| all.concat());
            assert!(said.contains("OTLP"), "{wrong}: {said}");
        }
    }
}

#[test]
fn container_lines_are_joined_and_can_be_parsed_again() {
    let input = Input { nested: vec![("message".into(), Format::Jsonl)], ..Input::default() };
    let fields = ["stream", "message.stream", "user", "$time"].map(String::from);
    let source = Source::from_bytes("id-json.log", DOCKER.as_bytes());
    assert_eq!(
        decode(&source, &Request::new(&input, &fields)).unwrap(),
        ["2: stderr|null|null|1706709910", "1: stdout|1|ann|1706709909", "4: stdout|null|null|1706709912"]
    );
    assert_eq!(sample_field_names(&source, &input), ["time", "stream", "message", "log", "user"]);
    assert_eq!(read("a.json", r#"{"stream":"stdout","log":"hi\n"}"#, "message"), ["1: hi"]);
    assert_eq!(read("0.log", CRI, "message"), ["1: a  b", "4! expected a CRI line: time stream F|P message"]);
}

#[test]
fn a_parsed_value_is_one_record() {
    let record = serde_json::json!({"a": {"b": "7"}, "ts": "2024-01-31T14:05:09Z"});
    let batch = decode_json(&request(None, "a.b,$time,absent"), &"post".into(), 9, &record);
    assert_eq!(batch.seen, [true, true, false]);
    assert_eq!(show([batch]), ["9: 7|1706709909|null"]);
}
