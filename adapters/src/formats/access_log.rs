//! The common and combined log formats of Apache and nginx.

use hypermon_specs::{TIME, Value};
use memchr::memchr_iter;
use percent_encoding::percent_decode_str;

use super::{logfmt, quoted, word};
use crate::names::Fields;

pub(super) fn parse(line: &str, fields: &mut Fields) -> Result<(), String> {
    let (who, time, tail) = split(line).ok_or("expected an access log line: client - user [time] \"request\" ...")?;
    let (mut client, mut rest) = word(who);
    let (second, after_second) = word(rest);
    if client.ends_with(',') {
        // A forwarded-for list begins with the client.
        let mut proxy = client;
        while proxy.ends_with(',') {
            (proxy, rest) = word(rest);
        }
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

/// The client chooses its user name, which may hold brackets and even a time. But servers escape its quotes, so the
/// real time is the one that the request's quote follows.
fn split(line: &str) -> Option<(&str, &str, &str)> {
    let mut start = 0;
    for end in memchr_iter(b']', line.as_bytes()) {
        let open = memchr::memrchr(b'[', &line.as_bytes()[start..end]).map(|at| start + at);
        start = end;
        let Some(open) = open else { continue };
        let (time, tail) = (&line[open + 1..end], line[end + 1..].trim_ascii_start());
        let is_time = time.starts_with(|c: char| c.is_ascii_digit()) && time.len() >= 19 && time.contains(':');
        if is_time && (tail.is_empty() || tail.starts_with('"')) {
            let who = line[..open].strip_suffix(' ')?;
            // Apache writes an empty name as `""`. Any other quote shows that this is a later field.
            let is_first = !who.trim_end_matches("\"\"").contains(" \"");
            return (is_first && !who.is_empty()).then_some((who, time, tail));
        }
    }
    None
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
            fields.offer_text(key, value.text(), |_| value.read());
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
    let url = url.trim_ascii_end();
    let (path, query) = split_target(url);
    fields.text("method", method);
    fields.text("url", url);
    fields.text("path", path);
    fields.put("resolved_path", || Value::parse(&resolve(path)));
    fields.text_or_null("query", query);
    fields.text_or_dash("protocol", protocol);
}

/// The path and the query. A client may put a scheme and a host before them, and a fragment after.
fn split_target(target: &str) -> (&str, Option<&str>) {
    let mut rest = target.split_once('#').map_or(target, |(before, _)| before);
    let mut empty_path = "";
    if !rest.starts_with('/')
        && let Some((scheme, from_host)) = rest.split_once("://")
        && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    {
        rest = &from_host[from_host.find(['/', '?']).unwrap_or(from_host.len())..];
        empty_path = "/";
    }
    let (path, query) = rest.split_once('?').map_or((rest, None), |(path, query)| (path, Some(query)));
    (if path.is_empty() { empty_path } else { path }, query)
}

/// The path that a server looks up, as nginx's `$uri`: unescaped, and without empty, `.` or `..` segments.
fn resolve(path: &str) -> String {
    // Escapes of bytes that are no text stay, so that they differ.
    let unescaped = percent_decode_str(path).decode_utf8().unwrap_or(path.into());
    let Some(relative) = unescaped.strip_prefix('/') else { return unescaped.into() };
    let mut segments = Vec::new();
    for segment in relative.split('/') {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            name => segments.push(name),
        }
    }
    if matches!(relative.rsplit('/').next(), Some("" | "." | "..")) {
        segments.push("");
    }
    format!("/{}", segments.join("/"))
}
