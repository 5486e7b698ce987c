//! A discovery as one self-contained page, which has no script and loads nothing.

use std::io::{self, Write};

use hypermon_output::grid::cut;
use hypermon_output::words::{self, number};
use hypermon_specs::printable;

use super::{conclusion, extent, listed};
use crate::candidate::{Candidate, Discovery, Record, Standing};

const EXCEPTIONS_SHOWN: usize = 200;
const LONGEST_VALUE: usize = 500;
const HEAD: &str = concat!(
    r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>hypermon discover</title>
<style>"#,
    include_str!("page.css"),
    "</style>"
);

pub fn write_page(discovery: &Discovery, out: &mut impl Write) -> io::Result<()> {
    let inputs: Vec<String> = discovery.inputs.iter().map(|input| input.to_string()).collect();
    writeln!(out, "{HEAD}\n<h1>{}</h1>", prose(&conclusion(discovery)))?;
    writeln!(out, "<p class=\"faint\">{}</p>", prose(&format!("{}: {}.", listed(&inputs), extent(discovery))))?;
    for note in &discovery.notes {
        writeln!(out, "<p><b>Note:</b> {}</p>", prose(note))?;
    }
    let sections = [
        (Standing::Lead, "Worth a look", "class=\"lead\" open"),
        (Standing::Weak, "Probably harmless", "class=\"weak\""),
        (Standing::Holds, "Rules that hold", "class=\"holds\""),
    ];
    for (standing, heading, attributes) in sections {
        for (place, candidate) in discovery.standing(standing).enumerate() {
            if place == 0 {
                writeln!(out, "<h2>{heading}</h2>")?;
            }
            writeln!(out, "<details {attributes}>")?;
            write_candidate(candidate, out)?;
            writeln!(out, "</details>")?;
        }
    }
    Ok(())
}

fn write_candidate(candidate: &Candidate, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "<summary><b>{}. {}:</b> {}</summary>", candidate.rank, candidate.kind, prose(&candidate.sentence))?;
    for remark in &candidate.remarks {
        writeln!(out, "<p>{}</p>", prose(remark))?;
    }
    if !candidate.exceptions.is_empty() {
        let titles: String = candidate.fields.iter().map(|field| format!("<th>{}</th>", escaped(field))).collect();
        writeln!(out, "<div class=\"records\" tabindex=\"0\"><table><tr><th></th>{titles}<th>source</th></tr>")?;
        for exception in candidate.exceptions.iter().take(EXCEPTIONS_SHOWN) {
            write_record("exception", &exception.record, exception.usual.as_ref(), out)?;
            if let Some(usual) = &exception.usual {
                write_record("usual", usual, None, out)?;
            }
        }
        writeln!(out, "</table></div>")?;
    }
    if candidate.exception_count > EXCEPTIONS_SHOWN {
        let count = number(candidate.exception_count as u64);
        writeln!(out, "<p class=\"faint\">These are the first {EXCEPTIONS_SHOWN} of {count}.</p>")?;
    }
    let spec: Vec<String> = candidate.spec.lines().map(escaped).collect();
    writeln!(out, "<pre title=\"A spec for hypermon check\">{}</pre>", spec.join("\n"))
}

fn write_record(role: &str, record: &Record, usual: Option<&Record>, out: &mut impl Write) -> io::Result<()> {
    write!(out, "<tr class=\"{role}\"><td>{role}</td>")?;
    for (place, value) in record.values.iter().enumerate() {
        let class = if usual.is_some_and(|usual| usual.values[place] != *value) { " class=\"differs\"" } else { "" };
        write!(out, "<td{class}>{}</td>", escaped(&cut(&words::value(value), LONGEST_VALUE, 0)))?;
    }
    writeln!(out, "<td>{}:{}</td></tr>", escaped(&record.file), record.line)
}

fn escaped(text: &str) -> String {
    quick_xml::escape::escape(printable(text)).into_owned()
}

/// What stands between backticks is set as code.
fn prose(sentence: &str) -> String {
    let set = |(place, piece): (usize, &str)| match place % 2 {
        0 => escaped(piece),
        _ => format!("<code>{}</code>", escaped(piece)),
    };
    sentence.split('`').enumerate().map(set).collect()
}
