//! Values, arithmetic and functions.

use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};

use hypermon_specs::{Arithmetic, Line, Value, haversine};

use crate::compile;

/// The value of an expression in which every field is null.
fn evaluate(expression: &str) -> String {
    let spec = compile(&format!("let x = {expression}\ntrace by t\nproperty x: forall p: p.x"));
    let Line::Let(_, expr) = &spec.scopes[0].lines[0] else { panic!("the first line is a let") };
    expr.evaluate(&|_| Value::Null).literal()
}

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    for (expression, value) in cases {
        assert_eq!(evaluate(expression), *value, "{expression}");
    }
}

#[test]
fn only_plain_decimals_are_numbers() {
    for text in ["007", "16475e81", "1.", ".5", "+1", "-", "1,000", " 1", "0x10", "NaN", "", "null", "1.2.3"] {
        assert!(matches!(Value::parse(text), Value::Text(_)), "{text}");
    }
    assert_eq!(Value::parse("-0"), Value::Int(0));
    assert_eq!(Value::parse("-0.50"), Value::Float(-0.5));
    assert_eq!(Value::parse("TRUE"), Value::Bool(true));
    assert_ne!(Value::parse("12345678901234567890123"), Value::parse("12345678901234567890124"));
}

#[test]
fn equal_numbers_have_one_form() {
    let hasher = RandomState::new();
    for (a, b) in [
        (Value::parse("200.00"), Value::from(200.0)),
        (Value::parse("18446744073709551615"), Value::from(u64::MAX)),
        (Value::parse("100000000000000000000.0"), Value::from(1e20)),
        (Value::Null, Value::from(f64::NAN)),
    ] {
        assert_eq!((&a, hasher.hash_one(&a)), (&b, hasher.hash_one(&b)));
    }
}

#[test]
fn the_total_order_extends_the_order_of_comparisons() {
    let texts = "false true -100000000000000000000 -99999999999999999999 -3 -2.5 0 9007199254740992 9007199254740993 \
                 99999999999999999999 100000000000000000000 007 B a";
    let ascending: Vec<_> = std::iter::once(Value::Null).chain(texts.split(' ').map(Value::parse)).collect();
    for (i, a) in ascending.iter().enumerate() {
        for (j, b) in ascending.iter().enumerate() {
            assert_eq!(a.total_order(b), i.cmp(&j), "{a} and {b}");
            assert!(a.order(b).is_none_or(|order| order == i.cmp(&j)));
        }
    }
    assert_eq!(Value::Int(1).order(&"a".into()), None::<Ordering>);
}

#[test]
fn integer_arithmetic_matches_wider_integers() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut operand = || i128::from(random.i64(..) >> random.u32(..64));
    for _ in 0..2000 {
        let (a, b) = (operand(), operand());
        let value = |int: i128| Value::parse(&int.to_string());
        assert_eq!(Arithmetic::Add.apply(&value(a), &value(b)), value(a + b));
        assert_eq!(Arithmetic::Subtract.apply(&value(a), &value(b)), value(a - b));
        assert_eq!(Arithmetic::Multiply.apply(&value(a), &value(b)), value(a * b));
        assert_eq!(Arithmetic::Remainder.apply(&value(a), &value(b)), a.checked_rem(b).map_or(Value::Null, value));
        assert_eq!(Arithmetic::Divide.apply(&value(a * b), &value(b)), if b == 0 { Value::Null } else { value(a) });
    }
}

#[test]
fn operators_handle_null_and_mixed_kinds() {
    assert_values(&[
        ("7 / 2", "3.5"),
        ("-7 % 2", "-1"),
        ("1 / 0", "null"),
        ("0.5 + 0.5", "1"),
        ("-9223372036854775808 / -1", "9223372036854775808"),
        ("\"a\" + 1", "null"),
        ("absent + 1", "null"),
        ("absent == null", "true"),
        ("absent < 1 | absent >= 1", "false"),
        ("!absent", "true"),
        ("absent ?? 0 ?? 1", "0"),
        ("\"200\" == 200", "true"),
        ("absent -> false", "true"),
        ("absent <-> false", "true"),
    ]);
}

#[test]
fn functions_give_their_documented_values() {
    assert_values(&[
        ("abs(-2.5)", "2.5"),
        ("abs(-9223372036854775808)", "9223372036854775808"),
        ("abs(\"a\")", "null"),
        ("floor(-2.5)", "-3"),
        ("min(3, 1.5, 2)", "1.5"),
        ("max(\"a\", \"b\")", "\"b\""),
        ("max(1, absent)", "null"),
        ("lower(\"ÄB\")", "\"äb\""),
        ("matches(404, `^4`)", "true"),
        ("matches(absent, ``)", "null"),
        ("capture(\"id=42;\", `id=(\\d+)`)", "42"),
        ("capture(\"x\", `(y)`)", "null"),
        ("replace(\"1,138,000\", \",\", \"\")", "1138000"),
        ("replace(\"ab\", `(a)(b)`, \"$2$1\")", "\"ba\""),
        ("geohash(57.64911, 10.40744, 11)", "\"u4pruydqqvj\""),
        ("geohash(91, 0, 5)", "null"),
        ("floor(distance(0, 0, 0, 1))", "111195"),
        ("distance(0, 0, absent, 1)", "null"),
    ]);
    assert_eq!(haversine(90.0, 0.0, -90.0, 0.0).round(), 20_015_114.0);
}

#[test]
fn networks() {
    assert_values(&[
        (r#"in_network("10.1.2.3", "10.0.0.0/8")"#, "true"),
        (r#"in_network("11.1.2.3", "10.9.9.9/8")"#, "false"),
        (r#"in_network("10.1.2.3", "10.1.2.3")"#, "true"),
        (r#"in_network("::ffff:10.1.2.3", "10.0.0.0/8")"#, "true"),
        (r#"in_network("2001:DB8::7", "2001:db8::/32")"#, "true"),
        (r#"in_network("fe80::1%eth0", "fe80::/10")"#, "true"),
        (r#"in_network("2001:db8::7", "0.0.0.0/0")"#, "false"),
        (r#"in_network("10.1.2", "10.0.0.0/8")"#, "null"),
        (r#"in_network(missing, "10.0.0.0/8")"#, "null"),
        (r#"network("10.1.2.3", 24)"#, r#""10.1.2.0/24""#),
        (r#"network("10.1.2.3", 0)"#, r#""0.0.0.0/0""#),
        (r#"network("2001:db9::7", 31)"#, r#""2001:db8::/31""#),
        (r#"network("10.1.2.3", 33)"#, "null"),
        (r#"network("localhost", 24)"#, "null"),
    ]);
}

#[test]
fn the_calendar_follows_the_zone_and_its_summer_time() {
    assert_values(&[
        (r#"hour("2026-03-29T00:30:00Z", "Europe/Berlin")"#, "1"),
        (r#"hour("2026-03-29T01:30:00Z", "Europe/Berlin")"#, "3"),
        (r#"weekday("2026-03-29T23:30:00Z")"#, "7"),
        (r#"weekday("2026-03-29T23:30:00Z", "Asia/Tokyo")"#, "1"),
        (r#"date(1767225600, "America/New_York")"#, r#""2025-12-31""#),
        ("date(-0.5)", r#""1969-12-31""#),
        (r#"hour("soon")"#, "null"),
        ("hour(missing)", "null"),
    ]);
}

#[test]
fn text_lists_and_urls() {
    assert_values(&[
        (r#"contains("superadmin", "admin")"#, "true"),
        (r#"contains(`["superadmin", 7]`, "admin")"#, "false"),
        (r#"contains(`["superadmin", 7]`, 7)"#, "true"),
        (r#"contains("[warn] disk", "warn")"#, "true"),
        (r#"contains("v1.2", "1.0")"#, "false"),
        (r#"contains(missing, "a")"#, "null"),
        (r#"starts_with(404, "4")"#, "true"),
        (r#"ends_with("a.php", ".php")"#, "true"),
        (r#"length("häuser")"#, "6"),
        ("length(`[1, [2, 3], null]`)", "3"),
        (r#"length(split("a,b,,c", ","))"#, "4"),
        (r#"length(split("", ","))"#, "0"),
        (r#"split("/shop/42/edit", "/", 2)"#, "42"),
        (r#"split("a.b.c", ".", -1)"#, r#""c""#),
        (r#"split("a.b.c", ".", 3)"#, "null"),
        (r#"split("a.b.c", ".", -4)"#, "null"),
        (r#"url_path("https://shop.example:8443/a%20b/c?x=1#top")"#, r#""/a b/c""#),
        (r#"url_path("https://shop.example?x=/1")"#, r#""/""#),
        (r#"url_path("/go/https://x/y")"#, r#""/go/https://x/y""#),
        (r#"url_parameter("/a?uid=1&id=42&id=43", "id")"#, "42"),
        (r#"url_parameter("/a?q=x+y%26z#id=1", "q")"#, r#""x y&z""#),
        (r#"url_parameter("/a?q=x#id=1", "id")"#, "null"),
    ]);
}

#[test]
fn halves_round_away_from_zero() {
    assert_values(&[
        ("round(2.5)", "3"),
        ("round(-2.5)", "-3"),
        ("round(1.005, 2)", "1.01"),
        ("round(1250, -2)", "1300"),
        ("round(9007199254740993)", "9007199254740993"),
        (r#"round("a")"#, "null"),
    ]);
}
