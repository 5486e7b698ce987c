//! The common and combined log formats of Apache and nginx.

use hypermon_specs::TIME;

use super::{logfmt, quoted, word};
use crate::names::Fields;

pub(super) fn parse(line: &str, fields: &mut Fields) -> Result<(), String> {
    let (who, time, tail) = split(line).ok_or("expected an access log line: client - user [time] \"request\" ...")?;
    let (mut client, mut rest) = word(who);
    let (second, after_second) = word(rest);
    if client.ends_with(',') {
        // A forwarded-for list begins with the client.
        rest = word(who.rsplit(", ").next().unwrap_or(who)).1;
        client = client.trim_end_matches(',');
    } else if second != "-" && after_second.starts_with("- ") {
        fields.text("host", client);
        (client, rest) = (second, after_second);
    }
    let (ident, user) = word(rest);
    fields.text("client", client);
    fields.text_or_dash("ident", ident);
    fields.text_or_dash("user", user);
    fields.text("time", time);
    fields.text(TIME, time);
    // A damaged tail keeps the fields before it.
    parse_tail(tail, fields);
    Ok(())
}

fn split(line: &str) -> Option<(&str, &str, &str)> {
    let (who, rest) = line.split_once('[')?;
    let (time, tail) = rest.split_once(']')?;
    let (who, tail) = (who.strip_suffix(' ')?, tail.trim_ascii_start());
    let is_time = time.starts_with(|c: char| c.is_ascii_digit()) && time.len() >= 19 && time.contains(':');
    (is_time && !who.is_empty() && (tail.is_empty() || tail.starts_with('"'))).then_some((who, time, tail))
}

fn parse_tail(tail: &str, fields: &mut Fields) -> Option<()> {
    let (request, mut rest) = quoted(tail)?;
    parse_request(request, fields);
    for name in ["status", "bytes"] {
        let number;
        (number, rest) = word(rest);
        if number != "-" && (number.is_empty() || !number.bytes().all(|byte| byte.is_ascii_digit())) {
            return None;
        }
        fields.text_or_dash(name, number);
    }
    for name in ["referer", "user_agent"] {
        if !rest.starts_with('"') {
            break;
        }
        let text;
        (text, rest) = quoted(rest)?;
        fields.text_or_dash(name, text);
    }
    if !rest.is_empty() {
        fields.text("extra", rest);
        for (key, value) in logfmt::pairs(rest).map_while(Result::ok).filter(|(_, value)| value.is_written()) {
            fields.offer(key, || value.read());
        }
    }
    Some(())
}

fn parse_request(request: &str, fields: &mut Fields) {
    fields.text_or_dash("request", request);
    let (method, target) = word(request);
    if target.is_empty() || !method.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte)) {
        return;
    }
    let versioned = target.rsplit_once(' ').filter(|(_, protocol)| protocol.starts_with("HTTP/"));
    let (url, protocol) = versioned.unwrap_or((target, "-"));
    let (path, query) = url.split_once('?').unzip();
    fields.text("method", method);
    fields.text("url", url);
    fields.text("path", path.unwrap_or(url));
    fields.put("query", || query.into());
    fields.text_or_dash("protocol", protocol);
}
