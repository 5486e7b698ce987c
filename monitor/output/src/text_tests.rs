use serde_json::{Value, from_value, json};

use super::Style;

fn trace(variable: &str, key: &str, steps: &[(u64, &str, u64)]) -> Value {
    let event = |&(step, page, status): &(u64, &str, u64)| json!({"step": step, "file": "web.log", "line": 10 * step + key.len() as u64, "values": [page, status]});
    let last = steps.last().unwrap().0;
    json!({"variable": variable, "key": [key], "length": last + 1, "step": last, "steps": Vec::from_iter(steps.iter().map(event))})
}

fn shown(witness: &[Value], width: usize) -> String {
    let finding = json!({"property": "no_leak", "step": 5, "fields": ["page", "status"], "witness": witness});
    let mut out = Vec::new();
    super::finding(&mut out, &from_value(finding).unwrap(), Style { colour: false, width }).unwrap();
    String::from_utf8(out).unwrap()
}

fn pair() -> [Value; 2] {
    [trace("p", "ann", &[(0, "/", 200), (5, "/pay", 200)]), trace("q", "bo", &[(0, "/", 200), (5, "/pay", 403)])]
}

#[test]
fn a_step_takes_one_line_where_it_fits() {
    let expected = "\
no_leak: violated by 2 traces at step 5
          p = ann                   q = bo
    step  page  status  source      page  status  source
       0  /     200     web.log:3   /     200     web.log:2
       …  4 steps not shown
  >    5  /pay  200     web.log:53  /pay  403     web.log:52  <- status differs

";
    assert_eq!(shown(&pair(), 100), expected);
}

#[test]
fn a_narrow_terminal_gets_a_line_for_each_field() {
    let expected = "\
no_leak: violated by 2 traces at step 5
    step          p = ann     q = bo
       0  source  web.log:3   web.log:2
          page    /           /
          status  200         200
       …  4 steps not shown
  >    5  source  web.log:53  web.log:52
          page    /pay        /pay
          status  200         403         <- differs

";
    assert_eq!(shown(&pair(), 78), expected);
}

#[test]
fn long_values_are_cut_around_their_difference() {
    let page = |middle: &str| format!("{}{middle}{}", "/界".repeat(500), "z".repeat(500));
    let text = shown(&[trace("p", "a", &[(0, &page("LEFT"), 1)]), trace("q", "b", &[(0, &page("RIGHT"), 1)])], 80);
    assert!(text.contains("界LEFTz") && text.contains("界RIGHTz"), "{text}");
    assert!(text.lines().all(|line| unicode_width::UnicodeWidthStr::width(line) <= 80), "{text}");
}

#[test]
fn log_text_cannot_steer_the_terminal() {
    let text = shown(&[trace("p", "\x1b[2J", &[(0, "a\nok    b\u{202e}", 1)])], 100);
    assert!(!text.contains(['\x1b', '\u{202e}']) && text.contains(r"a\nok"), "{text}");
}

#[test]
fn verdicts_are_in_plain_words() {
    let cases = [
        (json!({}), "ok    x: no violation in 1,736 traces (1 event)\n"),
        (json!({"kind": "exists"}), "none  x: no example in 1,736 traces (1 event)\n"),
        (
            json!({"verdict": "false", "involved": 12, "evicted": 2, "groups": [{"key": ["a", 1], "involved": 10}, {"key": [null, ""], "involved": 2}]}),
            "FAIL  x: violated, involving 12 of 1,736 traces (1 event)\n      2 traces evicted, and not compared with later ones\n      10  a, 1\n       2  null, \"\"\n",
        ),
        (
            json!({"verdict": "false", "kind": "counting", "involved": 6, "partner_counts": [0, 6, 0, 1730]}),
            "FAIL  x: violated by 6 of 1,736 traces (1 event)\n      traces by number of partners: 6 with 1, 1,730 with 3 or more\n",
        ),
        (
            json!({"gave_up": "too big"}),
            "STUCK x: undecided after 1,736 traces (1 event)\n      the check gave up: too big\n",
        ),
    ];
    for (mut verdict, expected) in cases {
        (verdict["property"], verdict["traces"], verdict["events"]) = (json!("x"), json!(1736), json!(1));
        let mut out = Vec::new();
        super::verdict(&mut out, &from_value(verdict).unwrap(), 0, Style { colour: false, width: 80 }).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
