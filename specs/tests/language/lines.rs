//! Shaping lines, scopes and files.

use std::fs;

use hypermon_specs::{Clock, Format, Spec};

use crate::{compile, spell_lines};

fn fields(spec: &Spec) -> Vec<&str> {
    spec.fields.iter().map(|field| field.path.as_str()).collect()
}

#[test]
fn fields_come_first_and_each_let_is_a_new_slot() {
    let spec = compile(
        "input CSV\nparse log as json\nlet url = lower(url)\nrepeat n ?? 1\ntrace by a, b\nstart when url == 1\n\
         end when last\noptional n\nreport by a, floor(b)\nretain 1d\nproperty x: forall p: p.url == p.z",
    );
    assert_eq!(fields(&spec), ["url", "n", "a", "b", "last", "z"]);
    assert_eq!(
        spell_lines(&spec.scopes[0]),
        [
            "let url#6 = lower(url#0)",
            "repeat n#1 ?? 1",
            "trace by a#2, b#3",
            "start when url#6 == 1",
            "end when last#4",
            "let floor(b)#7 = floor(b#3)"
        ]
    );
    assert_eq!(spec.scopes[0].report_by, [2, 7]);
    assert_eq!(spec.fields.iter().filter(|field| field.optional).map(|field| &field.path).collect::<Vec<_>>(), ["n"]);
    assert_eq!(spec.input.format, Some(Format::Csv));
    assert_eq!(spec.input.nested, [("log".into(), Format::Jsonl)]);
    assert_eq!(spec.retain, Some(86_400.0));
}

#[test]
fn no_word_is_reserved() {
    let words = "X F G U W R WX next always not if in forall exists time trace end scope property first length by use";
    for word in words.split(' ') {
        let spec = compile(&format!(
            "where {word} != null &\n {word} > 1\nlet d = {word} - max({word}, 1)\ntrace by {word}\n\
             end when {word}\nproperty {word}: forall p: G p.{word}"
        ));
        assert_eq!(fields(&spec), [word]);
    }
}

#[test]
fn time_is_the_newest_time_line_or_else_a_field() {
    let spec =
        compile("time day, hour format \"%F %T\"\ntrace by $row\nstep every 1m\nproperty x: forall p: p.$time > 0");
    assert_eq!(fields(&spec), ["day", "hour"]);
    assert_eq!(spell_lines(&spec.scopes[0]), ["$time#2 = day#0, hour#1 as Some(\"%F %T\")", "trace by row"]);
    assert_eq!(spec.scopes[0].clock, Clock { time: Some(2), step_every: Some(60.0), ..Clock::default() });

    let spec = compile("trace by t\norder by time\nend after 10m\nwindow 1h\nproperty x: forall p: p.$row > 0");
    assert_eq!(fields(&spec), ["t", "$row", "$time"]);
    let (end_after, window, lateness) = (Some(600.0), Some(3600.0), Some(f64::INFINITY));
    assert_eq!(spec.scopes[0].clock, Clock { time: Some(2), end_after, window, lateness, ..Clock::default() });
    assert_eq!(compile("trace by t\nproperty x: forall p: p.t").scopes[0].clock, Clock::default());
}

#[test]
fn remembered_values_become_lines() {
    let spec = compile(
        "trace by t\nlet gap = at - previous(at)\nwhere gap > 0\ndrop repeats\n\
         property x: forall p, q: G (latest(p.a) == latest(q.a) & previous(p.at) < p.gap)",
    );
    assert_eq!(
        spell_lines(&spec.scopes[0]),
        [
            "trace by t#0",
            "#3 = Previous at#1",
            "let gap#4 = at#1 - previous(at)#3",
            "where gap#4 > 0",
            "drop repeats of at#1, a#2, gap#4",
            "#5 = Latest a#2",
            "#6 = Previous at#1"
        ]
    );
}

#[test]
fn a_scope_inherits_the_lines_above_it() {
    let spec = compile(
        "where a\ntrace by t\nscope rows {\n  trace by $row\n  property one: forall p: p.b\n}\n\
         property two: forall p: p.b\nwhere c\nscope outer { scope inner {\nwhere d\nproperty three: forall p: p.b } }",
    );
    let scopes: Vec<_> =
        spec.scopes.iter().map(|scope| (scope.name.as_deref(), spell_lines(scope).join("; "))).collect();
    assert_eq!(
        scopes,
        [
            (Some("rows"), "where a#0; trace by row".into()),
            (None, "where a#0; trace by t#1; where c#3".into()),
            (Some("inner"), "where a#0; trace by t#1; where c#3; where d#4".into())
        ]
    );
}

#[test]
fn files_are_read_as_people_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let text = "\u{feff}# Größe\r\nwhere\tgröße > 1\r\ntrace by t\r\nproperty x:\r\n\tforall p: p.a";
    let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [text.as_bytes().to_vec(), little, big, text.replace("\r\n", "\r").into_bytes()] {
        let path = folder.path().join("spec.hyper");
        fs::write(&path, bytes).unwrap();
        assert_eq!(fields(&compile(&Spec::read_text(&path).unwrap())), ["größe", "t", "a"]);
    }
    assert_eq!(fields(&compile(text)), ["größe", "t", "a"]);
}

#[test]
fn use_brings_in_a_file_once_and_refuses_a_cycle() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let parse = |text: &str| Spec::parse(&folder.path().join("main.hyper").to_string_lossy(), text);
    fs::create_dir(folder.path().join("lib")).unwrap();
    write("lib/base.hyper", "trace by t\ndefine same(x) = p.x == q.x");
    write("lib/web.hyper", "use \"base.hyper\"\nwhere ok");
    let spec = parse("use \"lib/web.hyper\"\nuse \"lib/base.hyper\"\nproperty x: forall p, q: same(a)").unwrap();
    assert_eq!(spell_lines(&spec.scopes[0]), ["trace by t#0", "where ok#1"]);

    write("lib/base.hyper", "use \"web.hyper\"");
    let error = parse("use \"lib/web.hyper\"").unwrap_err();
    assert!(error.message.ends_with("web.hyper uses itself") && error.span.path().ends_with("base.hyper"), "{error}");
    assert!(parse("use \"absent.hyper\"").unwrap_err().message.starts_with("cannot read"));
}

#[test]
fn a_literal_keeps_its_spelling_beside_a_field_that_is_read_as_text() {
    let spec = compile(
        "let code = lower(area)\nwhere code == \"1.10\" | area in [1.50, 2] | [other, area] == [\"1.10\", 1.10]\n\
         read area, zip as text\ntrace by $row\nproperty x: forall p: p.other",
    );
    assert_eq!(fields(&spec), ["area", "other", "zip"]);
    assert_eq!(
        spell_lines(&spec.scopes[0])[1],
        r#"where (code#3 == "1.10") | (area#0 in ["1.50", 2]) | ((other#1 == 1.1) & (area#0 == "1.10"))"#
    );
}

#[test]
fn identifiers_are_compared_for_equality_and_never_used_as_numbers() {
    let spec = compile(
        "let place = area\ntrace by who\n\
         property x: forall p, q: p.place == q.place & p.kind == 1 & p.lat == q.lat -> p.lat < 50",
    );
    assert_eq!(spec.input.identifiers, ["area", "who"]);
}
