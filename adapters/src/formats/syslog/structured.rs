//! The structured data of RFC 5424: `[origin@123 ip="a"]` is the field `origin.ip`.

use hashbrown::HashMap;

use crate::formats::quoted;
use crate::names::Fields;

pub(super) struct Parameter<'a> {
    element: &'a str,
    name: &'a str,
    /// With its escapes.
    value: &'a str,
}

/// The parameters at the start of `text`, and the rest of it.
pub(super) fn split(text: &str) -> Option<(Vec<Parameter<'_>>, &str)> {
    let mut parameters = Vec::new();
    let mut rest = text.strip_prefix('[')?;
    loop {
        let (id, inside) = rest.split_at(rest.find([' ', ']'])?);
        let element = id.split('@').next()?;
        rest = inside.trim_ascii_start();
        while !rest.starts_with(']') {
            let (name, after) = rest.split_once('=')?;
            let value;
            (value, rest) = quoted(after)?;
            parameters.push(Parameter { element, name, value });
        }
        match rest[1..].strip_prefix('[') {
            Some(next) => rest = next,
            None => return Some((parameters, &rest[1..])),
        }
    }
}

/// A parameter that is repeated is an array, as in JSON.
pub(super) fn put(parameters: &[Parameter], fields: &mut Fields) {
    let mut values = HashMap::<String, Vec<String>>::new();
    for Parameter { element, name, value } in parameters {
        if fields.names.wanted(element).children {
            let field = format!("{element}.{name}");
            fields.names.note(&field);
            values.entry(field).or_default().push(unescape(value));
        }
    }
    for (field, values) in values {
        if fields.names.wanted(&field).children && !fields.names.is_survey() {
            for (index, value) in values.iter().enumerate() {
                fields.text(&format!("{field}.{index}"), value);
            }
        }
        match &values[..] {
            [only] => fields.text(&field, only),
            _ => fields.text(&field, &serde_json::Value::from(values).to_string()),
        }
    }
}

fn unescape(text: &str) -> String {
    let parts: Vec<String> = text.split(r"\\").map(|part| part.replace("\\\"", "\"").replace(r"\]", "]")).collect();
    parts.join("\\")
}
