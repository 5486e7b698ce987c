//! What a spec says of its files: `read ... as text`, `encoding` and `decimal`.

use hypermon_adapters::{LineDecoder, Request, Source};
use hypermon_specs::{DecimalMark, Format, Input};

use crate::{decode, read, show, without_lines};

/// The field `a`, which a whole file and pushed lines must agree on.
fn field(input: &Input, name: &str, bytes: &[u8]) -> Vec<String> {
    let request = Request::new(input, &["a".into()]);
    let whole = decode(&Source::from_bytes(name, bytes), &request).unwrap();
    let mut decoder = LineDecoder::new(&request, name).unwrap();
    assert_eq!(show([decoder.push(bytes, 1), decoder.finish()]), whole);
    without_lines(whole)
}

#[test]
fn a_field_that_is_read_as_text_keeps_its_spelling_in_every_format() {
    let input =
        Input { as_text: vec!["a".into()], nested: vec![("message".into(), Format::Logfmt)], ..Input::default() };
    // So many lines also take the fast path of JSON.
    let spellings = ["1.1", "1.10", "1.0", "1.5e3", "-0"].repeat(20);
    for (name, header, line) in [
        ("a.jsonl", "", r#"{"a":"@"}"#),
        ("a.jsonl", "", r#"{"a":@}"#),
        ("a.csv", "a,b\n", " @ ,x"),
        ("a.logfmt", "", "a=@"),
        ("a.log", "", "Jan  5 10:00:00 gate app: a=\"@\""),
        ("a.otlp", "", r#"{"scopeLogs":[{"logRecords":[{"attributes":[{"key":"a","value":{"stringValue":"@"}}]}]}]}"#),
    ] {
        let lines: String = spellings.iter().map(|spelling| line.replace('@', spelling) + "\n").collect();
        assert_eq!(field(&input, name, (header.to_owned() + &lines).as_bytes()), spellings, "{line}");
    }
}

#[test]
fn a_named_encoding_yields_only_to_a_byte_order_mark() {
    let input = Input { encoding: Some(encoding_rs::WINDOWS_1252), ..Input::default() };
    assert_eq!(field(&input, "a.csv", b"a,b\nK\xf6ln \x80,1\n"), ["Köln €"]);
    assert_eq!(field(&input, "a.csv", "\u{feff}a,b\nKöln,1\n".as_bytes()), ["Köln"]);
    let wide = Request::new(&Input { encoding: Some(encoding_rs::UTF_16LE), ..input }, &["a".into()]);
    assert_eq!(decode(&Source::from_bytes("a.csv", *b"a\0\n\0\xf6\0"), &wide).unwrap(), ["2: ö"]);
    assert!(LineDecoder::new(&wide, "a.csv").err().unwrap().to_string().contains("hypermon check"));
}

#[test]
fn xml_declares_its_own_encoding() {
    for label in ["ISO-8859-1", "windows-1252"] {
        let head = format!("<?xml version='1.0' encoding='{label}'?><gpx><trk><name>Z");
        let file = [head.as_bytes(), b"\xfcrich</name><trkpt lat='1' lon='2'/></trk></gpx>"].concat();
        assert_eq!(read("a.gpx", file, "track_name"), ["1: Zürich"]);
    }
}

#[test]
fn a_named_decimal_mark_settles_what_a_table_cannot() {
    let with = |mark| Input { decimal: Some(mark), ..Input::default() };
    let table = b"a;b\n1,234;x\n1.234;x\n";
    assert_eq!(field(&with(DecimalMark::Comma), "a.csv", table), ["1.234", "1234"]);
    assert_eq!(field(&with(DecimalMark::Point), "a.csv", table), ["1234", "1.234"]);
    assert_eq!(field(&with(DecimalMark::Comma), "a.csv", b"a\n12,5\n3,25\n"), ["12.5", "3.25"]);
    assert_eq!(field(&with(DecimalMark::Comma), "a.csv", b"b,a\n1,\"1,234\"\n"), ["1.234"]);
}
