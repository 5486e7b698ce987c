//! Calls of the built-in functions: their names, their arguments, and the mistakes that show before any input does.

use super::{Names, check_arguments, value};
use crate::function::network;
use crate::syntax::{Kind, Name, Node};
use crate::{CalendarPart, Diagnostic, Expr, Function, Pattern, Value, Zone};

/// Each function's name and parameters. One in brackets may be left out.
const SIGNATURES: &[(&str, &[&str])] = &[
    ("abs", &["number"]),
    ("floor", &["number"]),
    ("round", &["number", "[digits]"]),
    ("min", &["a", "b"]),
    ("max", &["a", "b"]),
    ("lower", &["text"]),
    ("length", &["text"]),
    ("contains", &["text", "part"]),
    ("starts_with", &["text", "start"]),
    ("ends_with", &["text", "end"]),
    ("split", &["text", "separator", "[place]"]),
    ("matches", &["text", "pattern"]),
    ("capture", &["text", "pattern"]),
    ("replace", &["text", "pattern", "with"]),
    ("url_path", &["url"]),
    ("url_parameter", &["url", "name"]),
    ("in_network", &["ip", "network"]),
    ("network", &["ip", "bits"]),
    ("hour", &["time", "[zone]"]),
    ("weekday", &["time", "[zone]"]),
    ("date", &["time", "[zone]"]),
    ("distance", &["lat1", "lon1", "lat2", "lon2"]),
    ("geohash", &["lat", "lon", "length"]),
];

pub(super) fn call<N: Names>(name: &Name, node: &Node, names: &mut N) -> Result<Expr<N::Leaf>, Diagnostic> {
    let Some((known, parameters)) = SIGNATURES.iter().find(|(known, _)| **known == *name.text) else {
        return Err(unknown_function(name, names.callable()));
    };
    check_arguments(known, parameters, node)?;
    check_constants(known, &node.operands)?;
    let function = function(known, node, names)?;
    let mut arguments = Vec::new();
    for (place, operand) in node.operands.iter().enumerate() {
        match &operand.kind {
            _ if place == 1 && function.setting().is_some() => {}
            // As a value, "1.0" would be the number 1, and so be spelt otherwise.
            Kind::Text(text) if place == 1 && function.reads_second_as_text() => {
                arguments.push(Expr::Constant(Value::Text((**text).into())));
            }
            _ => arguments.push(value(operand, names)?),
        }
    }
    Ok(Expr::Call(function, arguments))
}

fn function(name: &str, node: &Node, names: &mut impl Names) -> Result<Function, Diagnostic> {
    Ok(match name {
        "abs" => Function::Abs,
        "floor" => Function::Floor,
        "round" => Function::Round,
        "min" => Function::Min,
        "max" => Function::Max,
        "lower" => Function::Lower,
        "length" => Function::Length,
        "contains" => Function::Contains,
        "starts_with" => Function::StartsWith,
        "ends_with" => Function::EndsWith,
        "split" => Function::Split,
        "matches" => Function::Matches(pattern(&node.operands[1], names)?),
        "replace" => Function::Replace(pattern(&node.operands[1], names)?),
        "capture" => match pattern(&node.operands[1], names)? {
            pattern if pattern.0.captures_len() > 1 => Function::Capture(pattern),
            _ => {
                return Err(node.operands[1]
                    .error("this pattern has no group, so `capture` would always give null")
                    .with_help("put brackets around the part to keep, as in `id=(\\d+)`"));
            }
        },
        "url_path" => Function::UrlPath,
        "url_parameter" => Function::UrlParameter,
        "in_network" => Function::InNetwork,
        "network" => Function::Network,
        "hour" => Function::Calendar(CalendarPart::Hour, zone(node)?),
        "weekday" => Function::Calendar(CalendarPart::Weekday, zone(node)?),
        "date" => Function::Calendar(CalendarPart::Date, zone(node)?),
        "distance" => Function::Distance,
        "geohash" => Function::Geohash,
        other => unreachable!("`{other}` has a signature but no function"),
    })
}

fn pattern(written: &Node, names: &mut impl Names) -> Result<Pattern, Diagnostic> {
    match &written.kind {
        Kind::Text(source) => names.patterns().compile(source, &written.span),
        _ => Err(written.error("a pattern must be written out").with_help("put it between backticks")),
    }
}

fn zone(call: &Node) -> Result<Zone, Diagnostic> {
    const HELP: &str = "name one of this machine's time zone database, such as \"Europe/Berlin\" or \"UTC\"";
    let written = call.operands.get(1);
    let name = match written.map(|zone| &zone.kind) {
        None => "UTC",
        Some(Kind::Text(name)) => &**name,
        Some(_) => return Err(call.operands[1].error("a time zone must be written out").with_help(HELP)),
    };
    let unknown = || written.unwrap_or(call).error(format!("unknown time zone \"{name}\"")).with_help(HELP);
    Zone::named(name).ok_or_else(unknown)
}

/// Refuses a constant with which the function could only give null.
fn check_constants(name: &str, arguments: &[Node]) -> Result<(), Diagnostic> {
    for (place, argument) in arguments.iter().enumerate() {
        let constant = match &argument.kind {
            Kind::Constant(constant) => constant.clone(),
            Kind::Text(text) => Value::parse(text),
            _ => continue,
        };
        let message = match (name, place) {
            ("geohash", 2) if !matches!(constant, Value::Int(1..=12)) && !matches!(argument.kind, Kind::Text(_)) => {
                "a geohash has 1 to 12 characters"
            }
            ("round", 1) if !matches!(constant, Value::Int(-15..=15)) => "expected a number of digits, up to 15",
            ("split", 1) if constant.as_text().is_none_or(|text| text.is_empty()) => "the separator is empty",
            ("split", 2) if !matches!(constant, Value::Int(_)) => "expected the place of a piece, from 0",
            ("network", 1) if !matches!(constant, Value::Int(0..=128)) => "expected a number of bits, such as 24",
            ("in_network", 1) if network::parse(&constant).is_none() => {
                "expected a network, such as \"10.0.0.0/8\" or \"2001:db8::/32\""
            }
            _ => continue,
        };
        return Err(argument.error(message));
    }
    Ok(())
}

/// Refuses `weekday($time) == "Sunday"` and `date($time) == "31.01.2026"`, which would never hold.
pub(super) fn check_calendar_literals(comparison: &Node) -> Result<(), Diagnostic> {
    let calls = |function: &str| {
        comparison.operands.iter().any(|side| matches!(&side.kind, Kind::Call(name) if *name.text == *function))
    };
    for item in comparison.operands.iter().flat_map(Node::items) {
        let (is_no_weekday, is_no_date) = match &item.kind {
            Kind::Text(text) => (Value::parse(text).as_f64().is_none(), !begins_as_a_date(text)),
            Kind::Constant(Value::Int(number)) => (*number == 0, true),
            _ => continue,
        };
        if is_no_weekday && calls("weekday") {
            return Err(item.error("a weekday is a number from 1 to 7").with_help("Monday is 1, and Sunday is 7"));
        }
        if is_no_date && calls("date") {
            return Err(item.error("`date` gives a text such as \"2026-01-31\"").with_help("spell the date that way"));
        }
    }
    Ok(())
}

/// A year and a month are enough, since they order as their days do.
fn begins_as_a_date(text: &str) -> bool {
    let fits = |(byte, model): (u8, u8)| if model == b'-' { byte == b'-' } else { byte.is_ascii_digit() };
    (text.len() == "2026-01".len() || text.len() >= "2026-01-31".len()) && text.bytes().zip(*b"2026-01-31").all(fits)
}

fn unknown_function(name: &Name, callable: Vec<&str>) -> Diagnostic {
    let error = Diagnostic::new(format!("unknown function `{}`", name.text), name.span.clone());
    let built_in: Vec<_> = SIGNATURES.iter().map(|(known, _)| *known).collect();
    match &*name.text {
        known if callable.contains(&known) => error.with_help("a definition can only call those above it"),
        past @ ("Y" | "once" | "historically") => {
            error.with_help(format!("`{past}` takes one formula; a period comes first, as in `once within 5s (...)`"))
        }
        "avg" | "average" => error.with_help("write `mean`"),
        run if run.chars().all(|c| matches!(c, 'F' | 'G' | 'X')) => {
            error.with_help("put a space between temporal operators, as in `G F`")
        }
        other => error
            .with_help(format!("the functions are {}; `define` adds your own, above its use", built_in.join(", ")))
            .suggesting(other, built_in.into_iter().chain(callable).chain(["always", "eventually", "next", "not"])),
    }
}
