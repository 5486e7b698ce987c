//! `each` lines.

use hypermon_adapters::{MAX_RECORD_BYTES, Request, Source};
use hypermon_specs::{Each, Input};
use serde_json::json;

use crate::{decode, rounds, without_lines};

fn request(lists: &[(&str, &str)], fields: &str) -> Request {
    let lists = lists.iter().map(|&(list, item)| Each { list: list.into(), item: item.into() }).collect();
    Request::new(&Input { lists, ..Input::default() }, &fields.split(',').map(String::from).collect::<Vec<_>>())
}

fn read(name: &str, text: &str, lists: &[(&str, &str)], fields: &str) -> Result<Vec<String>, String> {
    decode(&Source::from_bytes(name, text.as_bytes()), &request(lists, fields)).map_err(|error| error.to_string())
}

#[test]
fn each_item_is_a_record_with_the_fields_around_it() {
    let log = r#"{"id":1,"cart":[{"sku":"a","n":2},{"sku":"b"}]}
{"id":2,"cart":[]}
{"id":3}
{"id":4,"cart":7}
"#;
    assert_eq!(
        read("a.jsonl", log, &[("cart", "item")], "id,item.sku,item.n").unwrap(),
        [
            "1: 1|a|2",
            "1: 1|b|null",
            "3! `each` finds no list `cart` here",
            "4! `cart` is no JSON list, as `each` needs"
        ]
    );
    let table = "id,tags\n1,\"[\"\"x\"\", 2]\"\n";
    assert_eq!(read("a.csv", table, &[("tags", "tag")], "id,tag").unwrap(), ["2: 1|x", "2: 1|2"]);
}

#[test]
fn a_document_that_is_cut_gives_the_records_of_one_that_is_read_whole() {
    let lists = [("Sessions", "s"), ("s.Cards", "card")];
    for seed in 0..rounds(100) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut sessions = Vec::new();
        let mut expected = Vec::new();
        for id in 0..random.usize(..6) {
            let marks: Vec<&str> =
                (0..random.usize(..4)).map(|_| ["a", "}]", "\"{", "Sessions"][random.usize(..4)]).collect();
            expected.extend(marks.iter().map(|mark| format!("{id}|{mark}")));
            sessions
                .push(json!({"Id": id, "Cards": marks.iter().map(|mark| json!({"Mark": mark})).collect::<Vec<_>>()}));
        }
        let document = json!({"Other": [{"Sessions": [{"Id": -1}]}], "Sessions": sessions, "Version": "Sessions"});
        let text = if random.bool() { format!("{document:#}") } else { document.to_string() };
        assert_eq!(without_lines(read("a.json", &text, &lists, "s.Id,card.Mark").unwrap()), expected, "{text}");
        expected.iter_mut().for_each(|record| *record += "|Sessions");
        assert_eq!(without_lines(read("a.json", &text, &lists, "s.Id,card.Mark,Version").unwrap()), expected, "{text}");
    }
}

#[test]
fn a_document_may_be_larger_than_a_record() {
    let session = format!("{{\"Id\":1,\"Image\":\"{}\"}}", "x".repeat(1 << 20));
    let count = (MAX_RECORD_BYTES >> 20) + 1;
    let text = format!("{{\"Sessions\":[{}]}}", vec![session; count].join(","));
    assert_eq!(read("a.json", &text, &[("Sessions", "s")], "s.Id").unwrap().len(), count);
}

#[test]
fn a_document_without_the_list_is_an_error() {
    for (text, message) in [
        ("{\n\"sessions\": [{}]\n}", "a.json:3: `each` finds no list `Sessions`"),
        ("{\n\"Sessions\": {\"a\": {}}\n}", "a.json:2: expected `Sessions` to be a list of objects"),
        ("{\n\"Sessions\": null\n}", "a.json:2: expected `Sessions` to be a list of objects"),
    ] {
        let error = read("a.json", text, &[("Sessions", "s")], "s.Id").unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_span_has_its_events_and_links_as_lists() {
    let event =
        r#"{"name":"miss","timeUnixNano":"1500000000","attributes":[{"key":"db.rows","value":{"intValue":"3"}}]}"#;
    let own = r#"{"key":"links","value":{"intValue":"9"}}"#;
    let spans = format!(r#"{{"events":[{event}],"links":[{{"spanId":"AB"}}]}},{{"attributes":[{own}]}}"#);
    let export = format!(r#"{{"resourceSpans":[{{"scopeSpans":[{{"spans":[{spans}]}}]}}]}}"#);
    let records = crate::read("a.otlp", export, "events.0.name,events.0.time,events.0.db.rows,links");
    assert_eq!(records, [r#"1: miss|1.5|3|[{"span_id":"ab","trace_id":null}]"#, "1: null|null|null|9"]);
}
