//! JSON Lines and JSON documents.

use hypermon_adapters::{LineDecoder, MAX_NESTING, Request};
use hypermon_specs::{Format, Input};

use crate::{read, request, show, try_read};

#[test]
fn values_and_paths() {
    let text = r#"{"a":{"b":1},"a.b":"very","n":123456789012345678901234567890,"t":[1,{"x":2}],"f":1e3,"s":"00\u0037"}
web-1  | {"a":{"b":"2.50"},"n":NaN,"f":-0.5,"s":"x","s":"last"},
[1]
{"a":1} trailing"#;
    assert_eq!(
        read("a.jsonl", text, "a.b,n,t,t.1.x,f,s,prefix"),
        [
            r#"1: very|123456789012345678901234567890|[1,{"x":2}]|2|1000|007|null"#,
            "2: 2.5|null|null|null|-0.5|last|web-1",
            "3! expected a JSON object",
            "4! invalid JSON at byte 9: trailing characters",
        ]
    );
}

#[test]
fn a_time_that_cannot_be_read_names_its_field_and_the_fix() {
    let records = read("a.jsonl", "{\"ts\":\"01/02/2024\"}\n{\"time\":\"3ms\",\"date\":\"1970-01-02\"}\n{}", "$time");
    assert_eq!(records[..2], ["2: 86400", "3: null"]);
    assert!(records[2].starts_with("1! `ts`: dates of this form") && records[2].contains("%d/%m/%Y"));
}

#[test]
fn arrays_and_indented_objects_stream_over_many_chunks() {
    let records: Vec<String> =
        (0..9_000).map(|n| format!("{{\n \"n\": {n},\n \"s\": \"]}}\\\"{:40}\"\n}}", "")).collect();
    let expected: Vec<String> = (0..9_000).map(|n| format!("{}: {n}", n * 4 + 1)).collect();
    assert_eq!(read("a.json", format!("[{}]", records.join(",\n")), "n"), expected);
    assert_eq!(read("a.json", records.join("\n"), "n"), expected);
    assert_eq!(
        try_read("a.json", "[{\"n\":1},\n{\"n\"", "n").unwrap_err(),
        "a.json:2: the JSON document is cut off here"
    );
    assert_eq!(try_read("a.json", "[{\"n\":1},\n2]", "n").unwrap_err(), "a.json:2: expected a JSON object");
}

#[test]
fn a_first_line_that_was_cut_short_costs_only_itself() {
    assert_eq!(read("a.jsonl", "{\"n\":\n{\"n\":2}\n", "n")[0], "2: 2");
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth: usize| format!("{{\"n\":1,\"a\":{}{}}}\n", "[".repeat(depth - 1), "]".repeat(depth - 1));
    assert_eq!(
        read("a.jsonl", [2, MAX_NESTING, MAX_NESTING + 1, 100_000].map(nested).concat(), "n"),
        [
            "1: 1",
            "2: 1",
            "3! this record is nested deeper than the limit of 100 levels",
            "4! this record is nested deeper than the limit of 100 levels"
        ]
    );
}

const VALUES: [&str; 28] = [
    "0",
    "-0",
    "7",
    "-12",
    "12345678",
    "1234567890123456789012345678",
    "0.5",
    "45.775812",
    "99999999999.999",
    "-1.250",
    "1e3",
    "2.5E-2",
    "null",
    "true",
    "false",
    "NaN",
    "\"\"",
    "\"a\"",
    "\"exactly8\"",
    "\"200\"",
    "\"é€ and more ! # text\"",
    r#""q\"\\""#,
    r#""\u00e9\n""#,
    "[]",
    "[1, {\"b\":2}]",
    "{}",
    "{\"b\":3}",
    "{\"b\":{\"c\":\"x\"},\"d\":4}",
];

/// A line that is pushed alone and without its line end always takes the general parser.
#[test]
fn the_fast_path_agrees_with_the_general_parser() {
    for seed in 0..crate::rounds(300) {
        let mut random = fastrand::Rng::with_seed(seed);
        let names = ["a", "b", "a.b", "a.b.c", "a.0", "a_key_of_more_than_sixteen_bytes", "é", "prefix", "$text"];
        let request = request(Some(Format::Jsonl), &random.choose_multiple(names, 3).join(","));
        let mut members: Vec<_> = (0..random.usize(..6))
            .map(|_| (random.choice(&names[..7]).unwrap(), random.choice(VALUES).unwrap()))
            .collect();
        let (prefix, gap, end) =
            (["", "", "web | "][random.usize(..3)], ["", " "][random.usize(..2)], ["\n", "\r\n"][random.usize(..2)]);
        let mut text = String::new();
        for _ in 0..60 {
            if !members.is_empty() {
                let changed = random.usize(..members.len());
                members[changed].1 = random.choice(VALUES).unwrap();
                members.swap(changed, if random.u8(..12) == 0 { 0 } else { changed });
            }
            let written: Vec<String> = members.iter().map(|(key, value)| format!("\"{key}\":{gap}{value}")).collect();
            let mut line: Vec<char> = format!("{prefix}{{{}}}", written.join(&format!(",{gap}"))).chars().collect();
            if random.u8(..3) == 0 {
                let at = random.usize(..line.len());
                line.splice(
                    at..at + random.usize(..2),
                    random.choice("\"\\\n\t 0.e-,:{}[]é".chars().collect::<Vec<_>>()).filter(|_| random.u8(..4) > 0),
                );
            }
            text.extend(line);
            text.push_str(end);
        }
        let mut decoder = LineDecoder::new(&request, "a").unwrap();
        let plain = show((1..).zip(text.lines()).map(|(number, line)| decoder.push(line.as_bytes(), number)));
        assert_eq!(show([decoder.push(text.as_bytes(), 1)]), plain, "seed {seed}:\n{text}");
    }
}

#[test]
fn the_fast_path_reads_numbers_of_every_length() {
    let request = request(Some(Format::Jsonl), "n");
    for seed in 0..crate::rounds(30) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut line = || {
            let mut digits = |most: usize| (0..random.usize(..most)).map(|_| random.digit(10)).collect::<String>();
            let (whole, fraction) = (digits(18), digits(12));
            let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
            let (sign, point) = (["", "-"][random.usize(..2)], if fraction.is_empty() { "" } else { "." });
            format!("{{\"n\":{sign}{whole}{point}{fraction}}}\n")
        };
        let text: String = (0..200).map(|_| line()).collect();
        let mut decoder = LineDecoder::new(&request, "a").unwrap();
        let plain = show((1..).zip(text.lines()).map(|(number, line)| decoder.push(line.as_bytes(), number)));
        assert_eq!(show([decoder.push(text.as_bytes(), 1)]), plain, "seed {seed}");
    }
}

/// Every value is a beginning of the usual one, which may or may not be a value itself.
#[test]
fn the_fast_path_reads_long_series_of_values_that_end_early() {
    let usual = [("ts", "1706709909.25"), ("id", "-4500.50"), ("s", "\"a é\u{fffd}\""), ("t", r#""\ud83d\ude00""#)];
    for seed in 0..crate::rounds(40) {
        let mut random = fastrand::Rng::with_seed(seed);
        let fields = ["id", "s", "t", ["ts", "$time"][random.usize(..2)]].map(String::from);
        let request = Request::new(&Input { identifiers: vec!["id".into()], ..Input::default() }, &fields);
        let rarity = random.u8(2..100);
        let mut member = |(key, value): (&str, &str)| {
            let kept = if random.u8(..rarity) == 0 { random.usize(..value.len()) } else { value.len() };
            let start = &value[..value.floor_char_boundary(kept)];
            let quote = if start.starts_with('"') && kept < value.len() && random.u8(..8) > 0 { "\"" } else { "" };
            format!("\"{key}\":{start}{quote}")
        };
        let text: String = (0..300).map(|_| format!("{{{}}}\n", usual.map(&mut member).join(","))).collect();
        let mut decoder = LineDecoder::new(&request, "a.jsonl").unwrap();
        let plain: Vec<_> =
            (1..).zip(text.lines()).map(|(number, line)| decoder.push(line.as_bytes(), number)).collect();
        let fast = decoder.push(text.as_bytes(), 1);
        assert_eq!(fast.doubts, plain.iter().flat_map(|batch| batch.doubts.clone()).collect::<Vec<_>>(), "seed {seed}");
        for spelled in plain.iter().flat_map(|batch| &batch.spellings) {
            let noted =
                fast.spellings.iter().find(|noted| (noted.shape, noted.style) == (spelled.shape, spelled.style));
            assert!(noted.is_some_and(|noted| noted.numbers.may_overlap(&spelled.numbers)), "seed {seed}");
        }
        assert_eq!(show([fast]), show(plain), "seed {seed}");
    }
}
