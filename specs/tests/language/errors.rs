//! What newcomers type, and what they are told.

use crate::refusal;

#[test]
fn errors_underline_the_place_and_suggest_the_fix() {
    for case in include_str!("errors.txt").trim_end().split("\n\n").skip(1) {
        let (spec, expected) = case.split_once("\n=> ").expect("a case has both parts");
        let error = match spec.strip_prefix(": ") {
            Some(body) => refusal(&format!("trace by t\nproperty x: forall p, q: {body}\n")),
            None => refusal(spec),
        };
        let underlined = Some(error.span.as_str()).filter(|text| !text.is_empty()).unwrap_or("-");
        assert_eq!([underlined, &error.message, error.help.as_deref().unwrap_or("-")].join("\n"), expected, "{spec}");
    }
}

#[test]
fn an_error_renders_with_its_line() {
    let expected = "\
error: `=` is not an operator
 --> test.hyper:2:14
  |
2 | where method = \"GET\"
  |              ^
  |
  = help: write `==` to compare";
    assert_eq!(refusal("input csv\r\nwhere method = \"GET\"\r\n").to_string(), expected);
}

#[test]
fn a_spec_cannot_steer_the_terminal() {
    assert!(!refusal("where a == '\u{1b}[2J'").to_string().contains('\u{1b}'));
}
